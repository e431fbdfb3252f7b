"""Tells which API an entry's parts belong to, and reads an entry of any API into parts."""

import json
import posixpath
import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal
from urllib.parse import unquote

from wsserver.prompt.media import text_in
from wsserver.prompt.providers.parts import (
    Json,
    Media,
    Part,
    Text,
    ToolCall,
    ToolResult,
    Untranslatable,
)

Api = Literal["chat", "responses", "anthropic"]

ROLES = ("system", "developer", "user", "assistant")
# Keys that say how an API made or stores something, and nothing to the model.
_BOOKKEEPING = frozenset(
    {"type", "id", "status", "phase", "index", "annotations", "citations", "logprobs", "_meta"}
    | {"parsed", "parsed_arguments", "parsed_output", "cache_control", "prompt_cache_breakpoint"}
)
# Where servers that imitate Chat Completions put a model's reasoning.
_REASONING_KEYS = ("reasoning", "reasoning_content", "reasoning_details", "thinking_blocks")
_REASONING_TYPES = ("reasoning", "thinking", "redacted_thinking")
_SIGNATURE_KEYS = ("thought_signature", "extra_content", "provider_specific_fields")
_TEXT_TYPE = re.compile(r"text/.*|application/(.*[+-])?(json|xml|yaml)")
_DATA_URL = re.compile(r"data:([^;,]*)[^,]*;base64,", re.IGNORECASE)


def apis_of(part: object) -> tuple[Api, ...]:
    """Those that take this content part as it is."""
    match part:
        case {"type": "text", "citations": _}:
            return ("anthropic",)
        case {"type": "text", "prompt_cache_breakpoint": _}:
            return ("chat",)
        case {"type": "text"}:
            return ("chat", "anthropic")
        case {"type": "refusal"}:
            return ("chat", "responses")
        case {"type": "file"} | {"type": "input_audio", "input_audio": _}:
            return ("chat",)
        case {"type": "resource" | "resource_link" | "audio"} | {"type": "image", "mimeType": _}:
            return ()
        case {"type": str(kind)} if kind.endswith("_url"):
            return ("chat",)
        case {"type": str(kind)}:
            # Anthropic often adds kinds of block, and its own replies must still go back to it.
            return ("responses",) if kind.startswith(("input_", "output_")) else ("anthropic",)
    return ()


def has_content_of(api: Api, entry: Json) -> bool:
    content = entry.get("content")
    if not isinstance(content, list):
        return isinstance(content, str)
    if not content or not all(api in apis_of(part) for part in content):
        return False
    media = ("image", "document", "image_url", "file", "input_image", "input_file", "input_audio")
    return entry.get("role") == "user" or not any(part["type"] in media for part in content)


def read_entry(entry: Json, drop_reasoning: bool) -> tuple[str, list[Part]]:
    """Its role and its parts. A tool's result is the user's."""
    match entry:
        case {"role": "tool", "tool_call_id": str(call_id)}:
            _check_keys(entry, "role", "tool_call_id", "content", "name")
            return "user", [ToolResult(call_id, _result_content(entry.get("content")))]
        case {"role": "tool"}:
            raise Untranslatable("tool message without a tool_call_id")
        case {"role": role} if role not in ROLES:
            raise Untranslatable(f"role '{role}'")
        case {"role": role}:
            return role, list(_message_parts(entry, drop_reasoning))
        case {"type": "function_call" | "custom_tool_call" as kind}:
            is_custom = kind == "custom_tool_call"
            return "assistant", [_call(entry.get("call_id"), entry, is_custom)]
        case {"type": "function_call_output" | "custom_tool_call_output", "call_id": str(call_id)}:
            _check_keys(entry, "call_id", "output", "name")
            return "user", [ToolResult(call_id, _result_content(entry.get("output")))]
        case {"type": "reasoning"}:
            _check_reasoning(drop_reasoning)
            return "assistant", []
    raise Untranslatable(f"'{entry.get('type')}' item")


def _message_parts(entry: Json, drop_reasoning: bool) -> Iterator[Part]:
    role = entry["role"]
    if any(entry.get(key) for key in _REASONING_KEYS):
        _check_reasoning(drop_reasoning)
    # A name on instructions names no speaker.
    name = ["name"] if role in ("system", "developer") else []
    calls = ["tool_calls", "refusal"] if role == "assistant" else []
    entry = _without_signature(entry, drop_reasoning)
    _check_keys(entry, "role", "content", *name, *calls, *_REASONING_KEYS)
    if role != "assistant" and entry.get("content") is None:
        raise Untranslatable(f"{role} message without content")
    for block in _blocks(entry.get("content")):
        match block, role:
            case {"type": kind}, _ if kind in _REASONING_TYPES:
                _check_reasoning(drop_reasoning)
            case {"type": "tool_use", "id": str(call_id), "name": str(tool)}, "assistant":
                _check_keys(block, "name", "input")
                given = block.get("input", {})
                arguments = json.dumps(given, ensure_ascii=False, separators=(",", ":"))
                yield ToolCall(call_id, tool, arguments, cache_control=block.get("cache_control"))
            case {"type": "tool_result", "tool_use_id": str(call_id)}, "user":
                yield _tool_result(call_id, block)
            case _:
                yield from _content(block)
    if isinstance(refusal := entry.get("refusal"), str):
        yield Text(refusal)
    for call in _blocks(entry.get("tool_calls")):
        match call:
            case {"function": dict(fields)} | {"custom": dict(fields)}:
                _check_keys(_without_signature(call, drop_reasoning), "function", "custom")
                yield _call(call.get("id"), fields, fields is call.get("custom"))
            case _:
                raise Untranslatable("tool call without an id, a name and arguments")


def _call(call_id: object, fields: Json, is_custom: bool) -> ToolCall:
    key = "input" if is_custom else "arguments"
    _check_keys(fields, "call_id", "name", key)
    match call_id, fields.get("name"), fields.get(key):
        case str(call_id), str(name), str(arguments):
            return ToolCall(call_id, name, arguments, is_custom)
    raise Untranslatable("tool call without an id, a name and arguments")


def _tool_result(call_id: str, block: Json) -> ToolResult:
    _check_keys(block, "tool_use_id", "content", "is_error")
    if block.get("status") == "running":
        raise Untranslatable("result of a tool that is still running")
    is_error = bool(block.get("is_error")) or block.get("status") == "failed"
    content = _result_content(block.get("content"))
    return ToolResult(call_id, content, is_error, cache_control=block.get("cache_control"))


def _result_content(content: object) -> list[Text | Media]:
    return [part for block in _blocks(content) for part in _content(block)]


def _blocks(content: object) -> list[Any]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return content if isinstance(content, list) else [] if content is None else [content]


def _content(block: Any) -> list[Text | Media]:
    parts = _document(block) or _as_text_if_document(_text_or_media(block))
    parts[-1].cache_control = block.get("cache_control")
    return parts


def _as_text_if_document(part: Text | Media) -> list[Text | Media]:
    """A file that holds UTF-8 text becomes that text, after its title."""
    match part:
        case Media("file", str(mime_type), str(data)) if _TEXT_TYPE.fullmatch(mime_type):
            with suppress(ValueError):
                if (text := text_in(b64decode(data, validate=True))) is not None:
                    title = [Text(part.title)] if part.title else []
                    return [*title, Text(text.removeprefix("\ufeff"))]
    return [part]


def _text_or_media(block: Any) -> Text | Media:
    match block:
        case {"type": "text" | "input_text" | "output_text", "text": str(text)}:
            _check_keys(block, "text")
            return Text(text)
        case {"type": "refusal", "refusal": str(text)}:
            return Text(text)
        case {"type": "image_url", "image_url": {"url": str(url)} as image}:
            return _at_url(Media("image", detail=image.get("detail")), url)
        case {"type": "input_image", "image_url": str(url)}:
            return _at_url(Media("image", detail=block.get("detail")), url)
        case {"type": "input_image", "file_id": str(file_id)}:
            return Media("image", openai_file_id=file_id, detail=block.get("detail"))
        case {"type": "file", "file": dict(fields)} | ({"type": "input_file"} as fields):
            return _openai_file(fields)
        case {"type": "input_audio", "input_audio": {"data": str(data), "format": str(format)}}:
            return Media("audio", "audio/mpeg" if format == "mp3" else f"audio/{format}", data)
        case {"type": "input_audio", "audio_url": str(url)}:
            _check_keys(block, "audio_url")
            return _at_url(Media("audio"), url)
        case {"type": "image", "source": source}:
            _check_keys(block, "source")
            return _from_source(Media("image"), source)
        case {"type": "image" | "audio" as kind, "data": str(data), "mimeType": str(mime_type)}:
            return Media(kind, mime_type, data)
        case {"type": "resource", "resource": {"text": str(text)}}:
            return Text(text)
        case {"type": "resource", "resource": {"uri": str(uri), "blob": str(data)} as resource}:
            name = unquote(posixpath.basename(uri)) if "/" in uri else None
            return _by_mime_type(Media("file", resource.get("mimeType"), data, filename=name))
        case {"type": "resource_link", "uri": str(uri), "name": str(name)}:
            return Text(f"{name}: {uri}")
        case {"type": str(kind)}:
            raise Untranslatable(f"'{kind}' part like this one")
    raise Untranslatable("content that is neither text nor parts with a type")


def _document(block: Any) -> list[Text | Media]:
    """The parts of one of Anthropic's documents. Empty for any other block."""
    if not (isinstance(block, dict) and block.get("type") == "document"):
        return []
    _check_keys(block, "source", "title", "context")
    title, context = (str(block.get(key) or "") for key in ("title", "context"))
    body: list[Text | Media]
    match block.get("source"):
        case {"type": "text", "data": content} | {"type": "content", "content": content}:
            notes, body = [title, context], _result_content(content) or [Text("")]
        case source:
            name = title if title.lower().endswith(".pdf") else f"{title}.pdf"
            media = Media("file", filename=name if title else None, title=title or None)
            notes, body = [context], [_from_source(media, source)]
    return [*(Text(note) for note in notes if note), *body]


def _from_source(media: Media, source: object) -> Media:
    match source:
        case {"type": "base64", "media_type": str(mime_type), "data": str(data)}:
            media.mime_type, media.base64 = mime_type, data
            return media
        case {"type": "url", "url": str(url)}:
            return _at_url(media, url)
    raise Untranslatable(f"{media.kind} from Anthropic's file store, or with no source")


def _openai_file(fields: Json) -> Media:
    name = fields.get("filename")
    media = Media("file", filename=name, title=name)
    match fields:
        case {"file_id": str(file_id)}:
            media.openai_file_id = file_id
        case {"file_url": str(url)}:
            _at_url(media, url)
        case {"file_data": str(data)} if _DATA_URL.match(data):
            _at_url(media, data)
        case {"file_data": str(data)}:
            # The base64 of "%PDF-".
            media.mime_type = "application/pdf" if data.startswith("JVBERi") else None
            media.base64 = data
        case _:
            raise Untranslatable("file without data, a URL or an id")
    return _by_mime_type(media)


def _at_url(media: Media, url: str) -> Media:
    if found := _DATA_URL.match(url):
        media.mime_type, media.base64 = found[1].lower(), url[found.end() :]
    elif url[:5].lower() == "data:":
        raise Untranslatable("data URL that is not base64")
    else:
        media.url = url
    return media


def _by_mime_type(media: Media) -> Media:
    """A picture or a sound that came as a file is not taken as a document."""
    match str(media.mime_type).partition("/")[0]:
        case "image":
            media.kind = "image"
        case "audio":
            media.kind = "audio"
    return media


def _check_keys(fields: Json, *translated: str) -> None:
    for key, value in fields.items():
        is_default = not value or (key == "caller" and value == {"type": "direct"})
        if not (is_default or key in translated or key in _BOOKKEEPING):
            raise Untranslatable(f"'{key}'")


def _without_signature(fields: Json, drop_reasoning: bool) -> Json:
    """Gemini signs its reasoning on a call or a message. Gateways move the signature about."""
    kept = {}
    for key, value in fields.items():
        if key in _SIGNATURE_KEYS and _is_signature(key, value):
            _check_reasoning(drop_reasoning)
        else:
            kept[key] = value
    return kept


def _is_signature(key: str, value: object) -> bool:
    if isinstance(value, dict) and len(value) == 1:
        return _is_signature(*next(iter(value.items())))
    return key in ("thought_signature", "thought_signatures") and bool(value)


def _check_reasoning(drop_reasoning: bool) -> None:
    if not drop_reasoning:
        raise Untranslatable(
            "reasoning from another API; to leave it out, pass drop_reasoning=True"
        )
