"""The JSON objects in a provider's reply."""

import json
from collections.abc import Iterator
from typing import Any

from wsserver.evaluation.providers.failures import Failure, failure_in
from wsserver.results import Json


class Events:
    """Reads server-sent events, or else the plain JSON of a server that does not stream.

    The SDKs' readers take plain JSON, even an error, for an empty stream. Raises Failure.
    """

    def __init__(self) -> None:
        self.is_done = False
        self._line = bytearray()
        self._data: list[bytes] = []
        self._is_error = False
        # None once it has proved to be a stream.
        self._plain: bytearray | None = bytearray()

    def feed(self, chunk: bytes) -> Iterator[Json]:
        for piece in chunk.splitlines(keepends=True):
            is_rest_of_crlf = piece == b"\n" and self._line.endswith(b"\r")
            if self._line.endswith(b"\r") and not is_rest_of_crlf:
                yield from self._end_line()
            self._line += piece
            if piece.endswith(b"\n"):
                yield from self._end_line()

    def end(self) -> Iterator[Json]:
        if self._plain is None and bytes(self._line[-1:]) not in (b"", b"\r", b"}"):
            # It broke off within an event.
            return
        yield from self.feed(b"\n\n")
        if self._plain and self._plain.strip():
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
        event: Any = json.loads(text)
    except (ValueError, RecursionError):
        event = text
    if is_error or not isinstance(event, dict) or event.get("error"):
        raise failure_in(event) if is_error or event is not text else Failure("unreadable", text)
    if event.get("object") == "error":
        raise failure_in(event)
    return event
