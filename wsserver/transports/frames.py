"""WebSocket frames: where one starts and ends (RFC 6455, 5.2), and the library's part."""

from collections.abc import Sequence
from struct import pack

from websockets.frames import CloseCode
from websockets.protocol import OPEN
from websockets.server import ServerProtocol
from websockets.typing import Subprotocol

from wsserver.limits import Limits, exceeded

MCP = Subprotocol("mcp")
# The first byte of a whole text or binary message, with no extension.
WHOLE_MESSAGES = (0x81, 0x82)
MASKED = 0x80
MASK_BYTES = 4


class Framing(ServerProtocol):
    def __init__(self, limits: Limits) -> None:
        # OPEN, because aiohttp has already read the opening request.
        super().__init__(state=OPEN, max_size=limits.max_message_bytes)
        self._limits = limits

    def select_subprotocol(self, subprotocols: Sequence[Subprotocol]) -> Subprotocol | None:
        return MCP if MCP in subprotocols else None

    def fail(self, code: CloseCode | int, reason: str = "") -> None:
        if code == CloseCode.MESSAGE_TOO_BIG:
            reason = exceeded(self._limits, "max_message_bytes", "The message is too large").message
        super().fail(code, reason)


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
