"""A file that a prompt is made of: its own source, a partial or an attachment."""

import hashlib
import posixpath
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from urllib.parse import quote

from wsserver.prompt.messages import Audio, Content, Image, Resource
from wsserver.prompt.names import is_hidden
from wsserver.prompt.problems import Location

_DIGEST = re.compile("[0-9a-f]{64}")
# Our own table, since `mimetypes` answers differently from one machine to the next.
_BINARY_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".wav": "audio/wav",
    ".mp3": "audio/mpeg",
    ".m4a": "audio/mp4",
    ".ogg": "audio/ogg",
    ".flac": "audio/flac",
    ".pdf": "application/pdf",
}
_TEXT_TYPES = {
    ".md": "text/markdown",
    ".csv": "text/csv",
    ".html": "text/html",
    ".json": "application/json",
    ".xml": "application/xml",
    ".yaml": "application/yaml",
    ".yml": "application/yaml",
    ".svg": "image/svg+xml",
}


class Unreadable(Exception):
    """A file cannot be had. The text completes "cannot read FILE: ..."."""


class File:
    """Text is held without a BOM and with LF line ends, so how it was saved changes no digest."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.suffix = posixpath.splitext(path)[1].lower()
        self.data = data
        self.is_text = self.suffix not in _BINARY_TYPES and b"\0" not in data
        self._first_bad_line = 1
        if self.is_text:
            try:
                text = data.decode().lstrip("\ufeff")
            except UnicodeDecodeError as error:
                self.is_text = False
                self._first_bad_line = error.object.count(b"\n", 0, error.start) + 1
            else:
                self.data = text.replace("\r\n", "\n").replace("\r", "\n").encode()
        self.digest = hashlib.sha256(self.data).hexdigest()

    def text(self) -> str:
        if not self.is_text:
            raise Location(self.path, self._first_bad_line).error(
                "the file is not UTF-8 text; save it with the UTF-8 encoding"
            )
        return self.data.decode()

    @cached_property
    def attachment(self) -> Content:
        uri = f"wsserver:///{quote(self.path)}"
        if self.is_text:
            return Resource(uri, self.text(), _TEXT_TYPES.get(self.suffix, "text/plain"))
        mime_type = _BINARY_TYPES.get(self.suffix, "application/octet-stream")
        if mime_type.startswith("image/"):
            return Image(self.data, mime_type)
        if mime_type.startswith("audio/"):
            return Audio(self.data, mime_type)
        return Resource(uri, self.data, mime_type)


# Takes a path that `inside_path` returned, and raises Unreadable.
Reader = Callable[[str], File]


def reader_of(files: Mapping[str, File]) -> Reader:
    def read(path: str) -> File:
        if path not in files:
            raise Unreadable("there is no such file")
        return files[path]

    return read


def is_digest(value: object) -> bool:
    return isinstance(value, str) and _DIGEST.fullmatch(value) is not None


def inside_path(written: str) -> str:
    """The one spelling of a path from the folder's root. Refuses any that leaves or is hidden."""
    if not written.isprintable():
        raise Unreadable("the path holds a control character")
    path = posixpath.normpath(written.replace("\\", "/"))
    if path.startswith(("/", "../")) or path == ".." or path[1:2] == ":":
        raise Unreadable("it is outside the prompt folder; paths start at the folder's root")
    if is_hidden(path):
        raise Unreadable("hidden files are never served")
    return path
