"""The JSON objects in a provider's reply."""

import asyncio
import json
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, suppress
from time import monotonic
from typing import Any

from wsserver.evaluation.providers.failures import Failure, failure_in
from wsserver.results import Json

# A connection can be used again only if its response is read to the end.
DRAIN_SECONDS = 1


class TooLong(Exception):
    pass


class Events:
    """Reads server-sent events, or else the plain JSON of a server that does not stream.

    The SDKs' readers take plain JSON, even an error, for an empty stream.
    """

    def __init__(self, max_bytes: int) -> None:
        # Whether the server has said that there is no more.
        self.is_done = False
        self.ended_at = 0.0
        self._room = max_bytes
        self._line = bytearray()
        self._data: list[bytes] = []
        self._is_error = False
        # None once it has proved to be a stream.
        self._plain: bytearray | None = bytearray()

    async def of(self, response: Any) -> AsyncGenerator[Json]:
        """Raises Failure, TooLong, and whatever the SDK does."""
        async with aclosing(response.iter_bytes()) as chunks:
            async for chunk in chunks:
                self._room -= len(chunk)
                if self._room < 0:
                    raise TooLong
                for event in self._feed(chunk):
                    yield event
                if self.is_done:
                    break
            self.ended_at = monotonic()
            with suppress(Exception):
                async with asyncio.timeout(DRAIN_SECONDS):
                    await anext(chunks, None)
        for event in self._end():
            yield event

    def _feed(self, chunk: bytes) -> Iterator[Json]:
        for piece in chunk.splitlines(keepends=True):
            is_rest_of_crlf = piece == b"\n" and self._line.endswith(b"\r")
            if self._line.endswith(b"\r") and not is_rest_of_crlf:
                yield from self._end_line()
            self._line += piece
            if piece.endswith(b"\n"):
                yield from self._end_line()

    def _end(self) -> Iterator[Json]:
        if self._plain is None and bytes(self._line[-1:]) not in (b"", b"\r", b"}"):
            # It broke off within an event.
            return
        yield from self._feed(b"\n\n")
        if self._plain and self._plain.strip():
            self.is_done = True
            yield _event(bytes(self._plain), is_error=False)

    def _end_line(self) -> Iterator[Json]:
        line, self._line = bytes(self._line).removeprefix(b"\xef\xbb\xbf").strip(), bytearray()
        field, _, value = line.partition(b":")
        if self.is_done:
            return
        if value.strip() == b"[DONE]":
            self.is_done = True
        # llama.cpp has sent its errors in a field of their own.
        elif field in (b"data", b"error"):
            self._plain = None
            self._data.append(value)
            self._is_error |= field == b"error"
        elif field == b"event":
            self._is_error = value.strip() == b"error"
        elif field and self._plain is not None:
            self._plain += line + b"\n"
        if (self.is_done or not line) and self._data:
            data, self._data = b"\n".join(self._data), []
            if data.strip():
                yield _event(data, self._is_error)


def _event(data: bytes, is_error: bool) -> Json:
    text = data.decode(errors="replace")
    try:
        # orjson refuses half of a surrogate pair, which a token can be.
        event = json.loads(text)
    except (ValueError, RecursionError):
        raise Failure("reported" if is_error else "unreadable", text) from None
    if (
        is_error
        or not isinstance(event, dict)
        or event.get("error")
        or event.get("object") == "error"
    ):
        raise failure_in(event)
    return event
