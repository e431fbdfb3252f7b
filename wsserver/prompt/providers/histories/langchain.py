"""Reads the messages of LangChain and LangChain.js, in each form that they are written in."""

from collections.abc import Iterator
from typing import Any

from wsserver.prompt.providers.histories import entries, pieces
from wsserver.prompt.providers.histories.pieces import Call, Piece, Text, as_list, as_object
from wsserver.prompt.providers.parts import Json

_ROLES = {
    **dict.fromkeys(("human", "user"), "user"),
    **dict.fromkeys(("ai", "assistant"), "assistant"),
    **{role: role for role in ("system", "developer", "tool", "function")},
}
# Messages that name their own role.
_GENERIC = ("chat", "generic")
_CALL_TYPES = ("tool_call", "tool_call_chunk", "invalid_tool_call", "tool_use", "function_call")
# Of `additional_kwargs`, what a model said that cannot be carried. Other keys are the app's notes.
_REFUSED_KEYS = ("audio", "tool_outputs")
_GEMINI_SIGNATURES = "__gemini_function_call_thought_signatures__"
_OPENAI_ITEM_IDS = "__openai_function_call_ids__"


def kind_and_fields(entry: Any) -> tuple[str, Json] | None:
    """None if it is not one of LangChain's messages."""
    fields: Json
    match entry:
        case [str(name), str() | list() as content] if name in _ROLES:
            fields = {"content": content}
        case {"lc": 1, "type": "constructor", "id": [*_, str(name)], "kwargs": dict(fields)}:
            pass
        case {"type": str(name), "data": dict(fields)}:
            pass
        case {"type": str(name), "content": _} if "role" not in entry or name in _GENERIC:
            fields = dict(entry)
        case {"type": "ChatMessageChunk" as name}:
            fields = dict(entry)
        case _:
            return None
    kind = name.removesuffix("Chunk").removesuffix("Message").lower()
    is_known = kind in _ROLES or (kind in _GENERIC and isinstance(fields.get("role"), str))
    return (kind, fields) if is_known else None


def read(kind: str, fields: Json) -> Iterator[Json]:
    named: str = fields["role"] if kind in _GENERIC else kind
    role = _ROLES.get(named, named)
    extra = as_object(fields.get("additional_kwargs"))
    if role == "system" and extra.get("__openai_role__") == "developer":
        role = "developer"
    provider = as_object(fields.get("response_metadata")).get("model_provider")
    blocks = as_list(fields.get("content_blocks") or fields.get("content"))
    if role == "tool":
        content = [piece for block in blocks for piece in _returned(block)]
        yield entries.result(fields.get("tool_call_id"), content, fields.get("status") == "error")
        return
    found = [piece for block in blocks for piece in _pieces(block, provider)]
    if role == "assistant":
        found = _with_calls([*_extra_pieces(extra), *found], fields, extra)
    # LangGraph writes its agent's name on each reply, and only Chat Completions takes a name.
    name = {} if role == "assistant" else pieces.present(name=fields.get("name"))
    for entry in entries.said(role, found):
        is_text = "original" not in entry and not isinstance(entry.get("content"), dict)
        yield entry | name if is_text else entry


def _returned(block: object) -> Iterator[Piece]:
    """A tool can return a list of plain data."""
    if isinstance(as_object(block).get("type"), str):
        yield from _pieces(block, None)
    else:
        yield Text(pieces.as_text(block))


def _extra_pieces(extra: Json) -> Iterator[Piece]:
    for key in ("reasoning", "reasoning_content"):
        match extra.get(key):
            case str(text) if text:
                yield pieces.Native("chat", {key: text})
            case dict(item):
                yield _reasoning(item, "openai")
    if isinstance(refusal := extra.get("refusal"), str):
        yield Text(refusal)
    yield from (pieces.refused(key) for key in _REFUSED_KEYS if extra.get(key))


def _with_calls(found: list[Piece], fields: Json, extra: Json) -> list[Piece]:
    """A call can be in the content as well, which gives its place but not its arguments."""
    listed = [*as_list(fields.get("tool_calls")), *as_list(fields.get("invalid_tool_calls"))]
    calls = [_call(as_object(each)) for each in listed or as_list(extra.get("tool_calls"))]
    placed = {piece.call_id: piece for piece in found if isinstance(piece, Call)}
    for call in calls:
        if isinstance(call, Call) and (same := placed.get(call.call_id)):
            same.name, same.arguments = call.name, call.arguments
        else:
            found.append(call)
    for piece in found:
        if isinstance(piece, Call):
            signature = as_object(extra.get(_GEMINI_SIGNATURES)).get(piece.call_id)
            piece.thought_signature = piece.thought_signature or signature
            item_id = as_object(extra.get(_OPENAI_ITEM_IDS)).get(piece.call_id)
            piece.item_id = piece.item_id or item_id
    if extra.get("function_call") and not calls:
        found.append(pieces.refused("function_call"))
    return found


def _call(block: Json) -> Piece:
    fields = block | as_object(block.get("function"))
    arguments = fields.get("args") or fields.get("input") or fields.get("arguments")
    call = pieces.call(fields.get("call_id") or fields.get("id"), fields.get("name"), arguments)
    extras = as_object(fields.get("extras"))
    call.item_id = fields.get("id") if "call_id" in fields else extras.get("item_id")
    return call


def _pieces(block: object, provider: object) -> Iterator[Piece]:
    fields = {"type": "text", "text": block} if isinstance(block, str) else as_object(block)
    if fields.get("type") == "non_standard":
        fields = as_object(fields.get("value"))
    # A provider's own keys are beside the standard ones, or under `extras`.
    fields = as_object(fields.get("extras")) | fields
    if fields.get("type") == "text" and fields.get("signature"):
        yield pieces.foreign_reasoning()
    if fields.get("type") == "text-plain":
        notes = (fields.get("title"), fields.get("context"))
        yield from (Text(note) for note in notes if isinstance(note, str))
    piece = _piece(fields, provider)
    piece.cache_control = fields.get("cache_control")
    yield piece


def _piece(block: Json, provider: object) -> Piece:
    kind = block.get("type")
    match block:
        case {"type": "text" | "text-plain" | "input_text" | "output_text", "text": str(text)}:
            return Text(text, block.get("phase"), item_id=block.get("id"))
        case {"type": "refusal", "refusal": str(text)}:
            return Text(text)
        case {"type": "thinking", "signature": str(signature)} if provider in ("anthropic", None):
            return pieces.thinking(block.get("thinking") or "", signature)
        case {"type": "redacted_thinking", "data": str(data)}:
            return pieces.redacted_thinking(data)
        case {"type": "thinking" | "reasoning" | "reasoning_content"}:
            return _reasoning(block, provider)
        case {"type": "image_url", "image_url": str(url) | {"url": str(url)} as image}:
            return pieces.file_at(url, "image", detail=as_object(image).get("detail"))
        case {"source": _} | {"file": _} | {"input_audio": _}:
            return pieces.Block(block)
        case {"type": "input_image" | "input_file"}:
            return pieces.Block(block)
        case {"type": "image" | "audio" | "video" | "file" | "text-plain"}:
            return _file(block)
        case _ if kind in _CALL_TYPES:
            return _call(block)
    return _of_built_in_tool(block, provider)


def _of_built_in_tool(block: Json, provider: object) -> Piece:
    """It can go back to its provider if LangChain has kept it as it came."""
    kind = str(block.get("type"))
    fields = {key: value for key, value in block.items() if key != "index"}
    is_anthropics = kind.endswith(("_tool_use", "_tool_result")) and kind != "server_tool_result"
    if provider == "anthropic" and is_anthropics and "partial_json" not in block:
        return pieces.Native("anthropic", fields)
    if provider == "openai" and kind.endswith("_call") and "args" not in block:
        return pieces.Native("responses", fields)
    return pieces.refused(kind)


def _reasoning(block: Json, provider: object) -> Piece:
    text = block.get("reasoning") or block.get("thinking") or ""
    match block:
        case {"signature": str(signature)} if provider == "anthropic":
            return pieces.thinking(text, signature)
        case {"id": str(item_id)} if item_id.startswith("rs_"):
            item = pieces.openai_reasoning(item_id, text, block.get("encrypted_content"))
            summaries = (as_object(each).get("text") for each in as_list(block.get("summary")))
            item.fields["summary"] += [{"type": "summary_text", "text": each} for each in summaries]
            item.fields |= pieces.present(content=block.get("content"))
            return item
    return pieces.foreign_reasoning(text)


def _file(block: Json) -> Piece:
    fields = as_object(block.get("metadata")) | block
    mime_type = fields.get("mime_type") or fields.get("mimeType") or fields["type"]
    name = fields.get("filename")
    match fields:
        case {"source_type": "text", "text": str(text)}:
            return Text(text)
        case {"base64": str(source)} | {"data": str(source)} | {"url": str(source)}:
            return pieces.file_at(source, mime_type, name, fields.get("detail"))
    file_id = str(fields.get("file_id") or fields.get("fileId") or fields.get("id"))
    # LangChain does not say whose store it is. Anthropic's ids begin with "file_".
    provider = "openai" if file_id.startswith("file-") else "another provider"
    return pieces.stored_file(provider, file_id, mime_type)
