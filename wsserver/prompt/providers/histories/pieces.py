"""What a framework's message is read into."""

from base64 import b64decode, b64encode
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import orjson

from wsserver.prompt import media
from wsserver.prompt.messages import Content, Resource, ResourceLink, to_block
from wsserver.prompt.providers.parts import Json
from wsserver.prompt.providers.reader import Api


@dataclass(kw_only=True)
class Piece:
    cache_control: Any = None
    # OpenAI takes its reasoning back only with the ids of the items that followed it.
    item_id: Any = None


@dataclass
class Text(Piece):
    text: str
    phase: Any = None


@dataclass
class Call(Piece):
    call_id: str
    name: str
    # JSON text, which a model may have got wrong.
    arguments: str
    thought_signature: Any = None


@dataclass
class Block(Piece):
    """A content part, which the conversions translate or refuse by its type."""

    fields: Json
    # What a host that speaks only MCP gets.
    shown: Content | None = None


@dataclass
class Native(Piece):
    """What only this API takes back: Anthropic's block, a Responses item, or a message's keys."""

    api: Api
    fields: Json


def refused(name: object) -> Block:
    return Block({"type": str(name)}, f"[{name}]")


def foreign_reasoning(text: object = "") -> Block:
    """No API takes it, so converting it raises unless reasoning is dropped."""
    return Block({"type": "reasoning", "text": text}, f"[reasoning] {text}".strip())


def thinking(text: object, signature: str) -> Native:
    return Native("anthropic", {"type": "thinking", "thinking": text, "signature": signature})


def redacted_thinking(data: str) -> Native:
    return Native("anthropic", {"type": "redacted_thinking", "data": data})


def openai_reasoning(item_id: object, summary: object, encrypted: object) -> Native:
    summaries = [{"type": "summary_text", "text": summary}] if summary else []
    optional = present(id=item_id, encrypted_content=encrypted)
    return Native("responses", {"type": "reasoning", "summary": summaries, **optional})


def call(call_id: object, name: object, arguments: object) -> Call | Block:
    if not (isinstance(call_id, str) and isinstance(name, str)):
        return refused("tool call without an id and a name")
    return Call(call_id, name, as_text(arguments or {}))


def file_of_bytes(data: bytes, mime_type: object, name: object = None, detail: Any = None) -> Block:
    if not data:
        return refused("empty file")
    uri = f"wsserver:///{quote(str(name))}" if name else media.BYTES_URI
    stated = mime_type if isinstance(mime_type, str) else None
    content = media.to_file(to_block(Resource(uri, data, stated))).content
    block = to_block(content)
    if block["type"] == "image" and detail:
        url = f"data:{block['mimeType']};base64,{block['data']}"
        block = {"type": "image_url", "image_url": {"url": url, "detail": detail}}
    elif isinstance(content, Resource) and name:
        url = f"data:{content.mime_type};base64,{b64encode(data).decode()}"
        block = {"type": "file", "file": {"filename": str(name), "file_data": url}}
    return Block(block, content)


def file_at(source: str, mime_type: object, name: object = None, detail: Any = None) -> Block:
    """`source` is a URL, a data URL, or base64 in either alphabet."""
    try:
        if source[:5].lower() == "data:":
            data = media.bytes_in_data_url(source) or b""
            if not mime_type or "/" not in str(mime_type) or "*" in str(mime_type):
                mime_type = source[5:].partition(",")[0].partition(";")[0]
        elif ":" in source:
            return _link(source, str(mime_type or ""), name, detail)
        else:
            data = b64decode("".join(source.split()), b"-_", validate=True)
    except ValueError:
        return refused("file that is neither base64 nor a URL")
    return file_of_bytes(data, mime_type, name, detail)


def _link(url: str, mime_type: str, name: object, detail: object) -> Block:
    kind = mime_type.partition("/")[0]
    block: Json
    if kind == "image":
        block = {"type": "image_url", "image_url": present(url=url, detail=detail)}
    elif kind in ("audio", "video"):
        block = {"type": f"{kind} given by URL"}
    else:
        block = {"type": "file", "file": present(file_url=url, filename=name)}
    return Block(block, ResourceLink(url, str(name or url)))


def stored_file(provider: object, file_id: object, mime_type: object) -> Block:
    if provider != "openai" or not isinstance(file_id, str):
        return refused(f"file stored at {provider}")
    if str(mime_type).startswith("image"):
        return refused("picture given by an OpenAI file id")
    return Block({"type": "file", "file": {"file_id": file_id}}, f"[file {file_id}]")


def as_text(value: object) -> str:
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def present(**fields: object) -> Json:
    return {key: value for key, value in fields.items() if value}
