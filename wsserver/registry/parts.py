"""Contents in pieces, as uploads, updates and replica caches carry them."""

from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from wsserver.errors import InvalidArguments
from wsserver.registry.files import File, is_digest

# A multiple of three, so that the base64 of the parts joins into that of the whole.
PART_BYTES = 96 * 1024


class Part(NamedTuple):
    digest: str
    start: int
    data: bytes


def split(file: File, size: int = PART_BYTES) -> Iterator[dict[str, Any]]:
    """Text that fits in one part stays readable."""
    if file.is_text and len(file.data) <= size:
        yield {"digest": file.digest, "start": 0, "text": file.text()}
        return
    for start in range(0, len(file.data) or 1, size):
        encoded = b64encode(file.data[start : start + size]).decode()
        yield {"digest": file.digest, "start": start, "base64": encoded}


def read_part(fields: object) -> Part:
    match fields:
        case {"digest": digest, "start": int(start), **rest} if is_digest(digest):
            if 0 <= start < 2**40 and (data := content_in(rest)) is not None:
                return Part(digest, int(start), data)
    raise InvalidArguments('Invalid params: a part needs "digest", "start", and "text" or "base64"')


def content_in(fields: Mapping[Any, Any]) -> bytes | None:
    match fields:
        case {"text": str(text)}:
            return text.encode()
        case {"base64": str(encoded)}:
            with suppress(ValueError):
                return b64decode(encoded, validate=True)
    return None


def join(parts: Iterable[object]) -> dict[str, bytes]:
    """Each content by its digest, from parts that are in order."""
    pieces: dict[str, list[bytes]] = defaultdict(list)
    for part in map(read_part, parts):
        pieces[part.digest].append(part.data)
    return {digest: b"".join(each) for digest, each in pieces.items()}
