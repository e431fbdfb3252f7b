"""Our reading of frames, held to the library's own."""

import asyncio
from itertools import pairwise
from types import SimpleNamespace
from unittest.mock import Mock

from hypothesis import example, given, settings
from hypothesis import strategies as st
from websockets.frames import DATA_OPCODES, Frame, Opcode

from wsserver import Limits
from wsserver.access.identity import LOCAL
from wsserver.transports.connections import Connections
from wsserver.transports.frames import Framing, text_header
from wsserver.transports.websocket import WebSocket

LIMITS = Limits(max_message_bytes=66_000)
LENGTHS = [0, 1, 125, 126, 127, 65_535, 65_536, 66_000, 66_001]


@st.composite
def frame(draw):
    first = draw(st.sampled_from([0x81] * 6 + [0x82, 0x01, 0x00, 0x80, 0x89, 0x8A, 0xC1, 0x83]))
    # Text is ASCII here, since the library's parser leaves UTF-8 to its caller.
    payload = bytes([draw(st.integers(0, 255 if first in (0x82, 0x89, 0x8A) else 127))]) * draw(
        st.sampled_from([3] * 9 + LENGTHS)
    )
    is_masked = draw(st.sampled_from([True] * 20 + [False]))
    return bytes([first]) + Frame(Opcode.TEXT, payload).serialize(mask=is_masked)[1:]


def as_the_library_reads(stream):
    framing, messages, pieces = Framing(LIMITS), [], b""
    framing.receive_data(stream)
    for each in framing.events_received():
        if each.opcode in DATA_OPCODES:
            pieces += each.data
            if each.fin:
                messages, pieces = [*messages, pieces], b""
    return messages, b"".join(framing.data_to_send())


async def as_we_read(stream, cuts):
    messages, written = [], bytearray()
    socket = WebSocket(Framing(LIMITS), SimpleNamespace(limits=LIMITS), Connections(LIMITS), LOCAL)
    socket.connection_made(Mock(write=written.extend, is_closing=lambda: False))
    socket.session = SimpleNamespace(receive=messages.append, busy_with=None)
    ends = sorted({cut % len(stream) for cut in cuts} | {0, len(stream)})
    for start, end in pairwise(ends):
        socket.data_received(stream[start:end])
        # A transport may read several times in one turn.
        while socket._is_behind or (socket._is_scheduled and (end % 2 or end == len(stream))):
            await asyncio.sleep(0)
    return messages, bytes(written)


def masked(opcode, payload, fin):
    return Frame(opcode, payload, fin).serialize(mask=True)


@settings(max_examples=400)
@example([masked(Opcode.TEXT, b"", False), masked(Opcode.TEXT, b"x", True)], [])
@given(st.lists(frame(), min_size=1, max_size=6), st.lists(st.integers(0, 200_000), max_size=8))
def test_any_stream_cut_anywhere_gives_the_same_messages_pongs_and_close(frames, cuts):
    stream = b"".join(frames)
    assert asyncio.run(as_we_read(stream, cuts)) == as_the_library_reads(stream)


def test_headers():
    for length in LENGTHS:
        payload = b"x" * length
        assert text_header(length) + payload == Frame(Opcode.TEXT, payload).serialize(mask=False)
