"""Where a WebSocket frame starts and ends (RFC 6455, section 5.2)."""

from struct import pack

# The first byte of a whole text or binary message, with no extension.
WHOLE_MESSAGES = (0x81, 0x82)
MASKED = 0x80
MASK_BYTES = 4


def payload_span(buffer: bytearray) -> tuple[int, int] | None:
    """Of the frame at the start of `buffer`, or None until its whole header is there."""
    if len(buffer) < 2:
        return None
    start, length = 2, buffer[1] & ~MASKED
    if length >= 126:
        start = 4 if length == 126 else 10
        length = int.from_bytes(buffer[2:start])
    if buffer[1] & MASKED:
        start += MASK_BYTES
    return (start, start + length) if len(buffer) >= start else None


def text_header(length: int) -> bytes:
    if length < 126:
        return pack("!BB", 0x81, length)
    if length < 2**16:
        return pack("!BBH", 0x81, 126, length)
    return pack("!BBQ", 0x81, 127, length)
