"""Messages as the OpenAI and Anthropic SDKs take them. A conversation's entries pass unchanged."""

import posixpath
from base64 import b64encode
from typing import Any
from urllib.parse import unquote

from wsserver.prompt.messages import Audio, Content, Image, Message, Resource, ResourceLink

_Json = dict[str, Any]

_PDF = "application/pdf"
_OPENAI_AUDIO = {"audio/wav": "wav", "audio/x-wav": "wav", "audio/mpeg": "mp3", "audio/mp3": "mp3"}


def to_openai(messages: list[Message]) -> list[_Json]:
    converted = []
    for message in messages:
        text = _as_text(message.content)
        content = text if text is not None else [_openai_part(message)]
        converted.append(message.original or {"role": message.role, "content": content})
    return converted


def to_anthropic(messages: list[Message]) -> _Json:
    system, converted = [], []
    for message in messages:
        text = _as_text(message.content)
        if message.role in ("system", "developer") and text is not None:
            system.append(text)
        else:
            content = text if text is not None else [_anthropic_block(message)]
            converted.append(message.original or {"role": message.role, "content": content})
    if system:
        return {"system": "\n\n".join(system), "messages": converted}
    return {"messages": converted}


def _as_text(content: Content) -> str | None:
    match content:
        case str(text) | Resource(data=str(text)):
            return text
        case ResourceLink():
            return f"{content.name}: {content.uri}"
    return None


def _openai_part(message: Message) -> _Json:
    match message.role, message.content:
        case "user", Image(data, mime_type):
            return {"type": "image_url", "image_url": {"url": _data_url(data, mime_type)}}
        case "user", Audio(data, mime_type) if mime_type in _OPENAI_AUDIO:
            audio = {"data": b64encode(data).decode(), "format": _OPENAI_AUDIO[mime_type]}
            return {"type": "input_audio", "input_audio": audio}
        case "user", Resource(uri, bytes(data), mime_type) if mime_type == _PDF:
            name = unquote(posixpath.basename(uri))
            return {"type": "file", "file": {"filename": name, "file_data": _data_url(data, _PDF)}}
    raise _unsupported("OpenAI", message)


def _anthropic_block(message: Message) -> _Json:
    match message.content:
        case Image(data, mime_type) if message.role != "system":
            kind = "image"
        case Resource(_, bytes(data), str(mime_type)) if (
            mime_type == _PDF and message.role != "system"
        ):
            kind = "document"
        case _:
            raise _unsupported("Anthropic", message)
    source = {"type": "base64", "media_type": mime_type, "data": b64encode(data).decode()}
    return {"type": kind, "source": source}


def _data_url(data: bytes, mime_type: str) -> str:
    return f"data:{mime_type};base64,{b64encode(data).decode()}"


def _unsupported(provider: str, message: Message) -> ValueError:
    mime_type = getattr(message.content, "mime_type", None) or "binary content"
    return ValueError(f"{provider}'s API takes no {mime_type} in a {message.role} message")
