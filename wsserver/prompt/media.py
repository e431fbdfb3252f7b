"""Pictures and files that a caller gives as arguments. A URL is passed on, and never fetched."""

import posixpath
import re
from base64 import b64decode, b64encode
from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote, unquote_to_bytes, urlsplit

from wsserver.prompt.files import mime_type_of
from wsserver.prompt.messages import (
    Audio,
    Image,
    Message,
    Resource,
    ResourceLink,
    from_block,
    to_block,
)

Media = Image | Audio | Resource | ResourceLink

# Of a resource that is only bytes, with no name and no type.
BYTES_URI = "wsserver:bytes"
_UNKNOWN = "application/octet-stream"
_URL = re.compile(r"(?!file:)[a-z][a-z0-9+.-]*://\S+", re.IGNORECASE)
# One line that is more likely a mistaken path, URL, id or base64 than a document.
_REFERENCE = re.compile(r"[\w./\\:~+=%@?&#-]*|(?:/|\w+:[/\\]).*|.*\.[a-z]\w{0,4}", re.IGNORECASE)
_DATA_URL = re.compile(r"data:([^,;\s]{0,200})((?:;[^,;]{0,1000}){0,10}),", re.IGNORECASE)
# How the names of files end, beyond those that `mime_type_of` knows. web/client has them too.
DOCUMENT_ENDINGS = (
    *("doc", "docx", "odt", "rtf", "pages", "epub", "tex", "rst", "markdown", "htm", "eml", "msg"),
    *("xls", "xlsx", "xlsm", "ods", "numbers", "tsv", "parquet", "ppt", "pptx", "odp", "key"),
    *("jsonl", "ndjson", "toml", "ini", "log", "sql", "ipynb", "ics", "vcf", "srt", "vtt"),
    *("py", "js", "ts", "java", "c", "cpp", "h", "cs", "go", "rs", "rb", "sh", "css"),
    *("zip", "tar", "gz", "tgz", "7z", "rar", "mp4", "mov", "webm", "avi", "mkv", "aac", "opus"),
)
_SIGNATURES = {
    rb"\x89PNG\r\n\x1a\n": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8[79]a": "image/gif",
    rb"RIFF....WEBP": "image/webp",
    rb"RIFF....WAVE": "audio/wav",
    rb"ID3[\x02-\x04]|\xff[\xfb\xf3\xf2]": "audio/mpeg",
    rb"%PDF-": "application/pdf",
}


class Empty(ValueError):
    """No provider takes a file of no bytes."""


class Attachment(str):
    """The value of such an argument. To a template it is only a short text, and true."""

    content: Media
    is_image: bool
    # The JSON data that it was made from, since a text file's content has lost any BOM.
    given: Any = None

    def message(self, role: str) -> Message:
        """MCP has only a link for a URL, so the providers' form of it goes along."""
        if not isinstance(self.content, ResourceLink):
            return Message(role, self.content)
        part: dict[str, Any] = {"type": "input_file", "file_url": self.content.uri}
        if self.is_image:
            part = {"type": "image_url", "image_url": {"url": self.content.uri}}
        return Message(role, self.content, {"role": role, "content": [part]})


def to_image(value: Any) -> Attachment:
    """Like the next two, it raises ValueError for a value that does not fit."""
    content = _content_of(value)
    if not isinstance(content, Image | ResourceLink):
        raise ValueError("it is not a picture")
    return _attachment(content, is_image=True)


def to_file(value: Any) -> Attachment:
    content = _content_of(value)
    attachment = _attachment(content, is_image=_is_of_image(content.mime_type))
    attachment.given = value
    return attachment


def to_either(value: Any) -> Attachment:
    """For an item of a list or an object. A URL is a picture's, unless its ending says not."""
    if isinstance(value, Attachment):
        return value
    # Nested bytes that are text come as that text.
    if is_plain_text(value) and not _REFERENCE.fullmatch(value.strip()):
        value = bytes_block(value.encode())
    content = _content_of(value)
    if isinstance(content, ResourceLink) and not content.mime_type:
        return _attachment(content, is_image=not _is_document(path_of(content.uri)))
    return _attachment(content, is_image=_is_of_image(content.mime_type))


def is_plain_text(value: Any) -> bool:
    """Text that is no URL of any kind."""
    return type(value) is str and not (_DATA_URL.match(value) or _URL.fullmatch(value.strip()))


def bytes_in_data_url(value: Any) -> bytes | None:
    """None for any other value. Raises ValueError for bad base64."""
    if isinstance(value, str) and (found := _DATA_URL.match(value)):
        return _payload(found, value[found.end() :])
    return None


def exact_bytes(value: Any) -> bytes | None:
    """Of a data URL or of binary content. None for any other value."""
    match value.given if isinstance(value, Attachment) else value:
        case {"type": "resource", "resource": {"blob": str(blob)}}:
            return b64decode(blob)
        case given:
            return bytes_in_data_url(given)


def path_of(url: str) -> str:
    return unquote(re.sub(r"^[^/]*//[^/]*", "", re.split("[?#]", url, maxsplit=1)[0]))


def rules_out_pdf(name: str) -> bool:
    """Whether a file's name ends as that of another kind does."""
    return mime_type_of(name) not in (None, "application/pdf") or _is_document(name)


def _is_document(name: str) -> bool:
    return posixpath.splitext(name)[1][1:].lower() in DOCUMENT_ENDINGS


def bytes_block(data: bytes, name: str | None = None) -> dict[str, Any]:
    return to_block(Resource(f"wsserver:///{quote(name)}" if name else BYTES_URI, data))


def as_plain_value(value: Any) -> Any:
    """For an argument of another type: bytes as the text that they hold. Raises ValueError."""
    match value:
        case {"type": "resource", "resource": {"uri": "wsserver:bytes", "blob": str(blob)}}:
            return b64decode(blob).decode()
    return value


def is_binary(value: Any) -> bool:
    """Whether it is the JSON form of a picture or a file, which would print as base64."""
    match value:
        case {"type": "image" | "audio", "data": str(), "mimeType": str()}:
            return True
        case {"type": "resource", "resource": {"blob": str()}}:
            return True
    return False


def as_text_or_data_url(data: bytes) -> str:
    mime_type, text = _sniff(data), text_in(data)
    # Text that reads as a data URL would be decoded into other bytes.
    if not mime_type and text is not None and not _DATA_URL.match(text):
        return text
    return f"data:{mime_type or _UNKNOWN};base64,{b64encode(data).decode()}"


def _attachment(content: Media, *, is_image: bool) -> Attachment:
    attachment = Attachment(getattr(content, "uri", None) or content.mime_type)
    attachment.content, attachment.is_image = content, is_image
    return attachment


def _content_of(value: Any) -> Media:
    content: object
    match value:
        case str() if found := _DATA_URL.match(value):
            content = _from_data_url(found, value[found.end() :])
        case str() if _URL.fullmatch(url := value.strip()):
            path = unquote(urlsplit(url).path)
            return ResourceLink(url, posixpath.basename(path) or url, mime_type_of(path))
        # The fields of our own dataclasses.
        case {"uri": str(uri), "data": str(text), "mime_type": str() | None as mime_type}:
            return Resource(uri, text, mime_type or "text/plain")
        case {"uri": str(uri), "name": str(name), "mime_type": str() | None as mime_type}:
            content = ResourceLink(uri, name, mime_type)
        case _:
            content = from_block(value)
    match content:
        case Resource(uri, bytes(data), mime_type):
            return _by_kind(uri, data, mime_type)
        case Image(data, mime_type) | Audio(data, mime_type):
            return _by_kind(BYTES_URI, data, mime_type)
        case ResourceLink(uri, name, mime_type):
            return ResourceLink(uri, name, mime_type or mime_type_of(urlsplit(uri).path))
        case Resource():
            return content
    raise ValueError("it is not a picture, a file or a URL")


def _from_data_url(head: re.Match[str], payload: str) -> Resource:
    parameters, data = head[2].split(";"), _payload(head, payload)
    names = [each.removeprefix("name=") for each in parameters if each.startswith("name=")]
    return Resource(f"wsserver:///{names[0]}" if names else BYTES_URI, data, head[1].lower())


def _payload(head: re.Match[str], payload: str) -> bytes:
    data = unquote_to_bytes(payload)
    is_base64 = head[2].lower().endswith(";base64")
    return b64decode(b"".join(data.split()), validate=True) if is_base64 else data


def _by_kind(uri: str, data: bytes, declared: str | None) -> Media:
    if not data:
        raise Empty("it is empty")
    # The content goes first, since providers refuse a picture whose stated type is wrong.
    stated = declared if declared and declared != _UNKNOWN else mime_type_of(uri)
    sniffed = _sniff(data)
    mime_type = sniffed or stated or ""
    if _is_of_image(mime_type):
        return Image(data, mime_type)
    if mime_type.startswith("audio/"):
        return Audio(data, mime_type)
    if uri == BYTES_URI:
        uri = "wsserver:///file" + ".pdf" * (mime_type == "application/pdf")
    if mime_type != "application/pdf" and (text := text_in(data)) is not None:
        return Resource(uri, text.removeprefix("\ufeff"), mime_type or "text/plain")
    return Resource(uri, data, mime_type or _UNKNOWN)


def _is_of_image(mime_type: str | None) -> bool:
    """No provider takes SVG as a picture, and it is text."""
    return bool(mime_type and mime_type.startswith("image/") and mime_type != "image/svg+xml")


def _sniff(data: bytes) -> str | None:
    return next((kind for start, kind in _SIGNATURES.items() if re.match(start, data, re.S)), None)


def text_in(data: bytes) -> str | None:
    with suppress(UnicodeDecodeError):
        return None if b"\0" in data else data.decode()
    return None
