"""Decodes an uploaded manifest a piece at a time, since one call cannot be interrupted."""

import re
from typing import Any

import orjson

from wsserver.errors import InvalidArguments, LimitExceeded
from wsserver.json_size import count_values

PIECE_BYTES = 64 * 1024
MAX_PIECE_VALUES = 50_000
_BETWEEN_OBJECTS = re.compile(rb"\}\s*,\s*\{")


def decode_manifest(data: bytes, most_values: int, too_large: LimitExceeded) -> list[Any]:
    """The items of a JSON list. Each piece is counted before it is decoded."""
    items: list[Any] = []
    start, size = 0, PIECE_BYTES
    while True:
        cut = _BETWEEN_OBJECTS.search(data, start + size)
        piece = data[start : cut.start()] + b"}]" if cut else data[start:]
        allowed = min(most_values, MAX_PIECE_VALUES)
        if (values := count_values(piece, allowed)) > allowed:
            raise too_large
        try:
            decoded = orjson.loads(b"[" + piece if start else piece)
        except orjson.JSONDecodeError:
            if cut is None:
                raise InvalidArguments("Invalid push: the manifest is not JSON") from None
            size *= 2  # the cut may have been inside a string or an item
            continue
        if not isinstance(decoded, list):
            raise InvalidArguments("Invalid push: the manifest is not a list")
        items += decoded
        if cut is None:
            return items
        start, size, most_values = cut.end() - 1, PIECE_BYTES, most_values - values
