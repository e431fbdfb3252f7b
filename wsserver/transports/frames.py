"""WebSocket frames: where one starts and ends (RFC 6455, 5.2), and the library's parser."""

from collections.abc import Sequence
from struct import Struct, pack

from websockets.frames import CloseCode
from websockets.protocol import State
from websockets.server import ServerProtocol
from websockets.typing import Subprotocol

from wsserver.limits import Limits, exceeded

MCP = Subprotocol("mcp")
# The first byte of a whole text or binary message, with no extension.
WHOLE_TEXT = 0x81
WHOLE_MESSAGES = (WHOLE_TEXT, 0x82)
MASKED = 0x80
MASK_BYTES = 4
_SHORT_LENGTH, _LONG_LENGTH = Struct("!H"), Struct("!Q")


class Framing(ServerProtocol):
    def __init__(self, limits: Limits) -> None:
        # OPEN, because aiohttp has already read the opening request.
        super().__init__(state=State.OPEN, max_size=limits.max_message_bytes)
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
    second = buffer[1]
    length, start = second & ~MASKED, 2 + MASK_BYTES if second & MASKED else 2
    if length >= 126:
        extension = _SHORT_LENGTH if length == 126 else _LONG_LENGTH
        start += extension.size
    if len(buffer) < start:
        return None
    return start, start + (length if length < 126 else extension.unpack_from(buffer, 2)[0])


def text_header(length: int) -> bytes:
    if length < 126:
        return pack("!BB", 0x81, length)
    if length < 2**16:
        return pack("!BBH", 0x81, 126, length)
    return pack("!BBQ", 0x81, 127, length)
