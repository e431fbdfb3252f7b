"""Reads the `ModelMessage`s and `UIMessage`s of Vercel's AI SDK."""

from collections.abc import Iterator
from typing import Any

from wsserver.prompt.providers.histories import entries, pieces
from wsserver.prompt.providers.histories.pieces import Piece, Text, as_list, as_object, as_text
from wsserver.prompt.providers.parts import Json

_ROLES = ("system", "user", "assistant", "tool")
_OWN_TYPES = ("tool-call", "tool-result", "tool-approval-request", "tool-approval-response")
_OWN_KEYS = frozenset({"providerOptions", "mediaType", "image"})
# Providers' options that are carried over, and those that say nothing to the model.
_KNOWN_OPTIONS = frozenset(
    {"cacheControl", "cache_control", "imageDetail", "itemId", "phase", "thoughtSignature"}
    | {"annotations", "citations", "logprobs", "promptCacheBreakpoint", "cachePoint"}
)
_DENIED = "The user did not allow this call."


def is_model_message(entry: object) -> bool:
    """One with only text is also an entry of Chat Completions, and needs no reading."""
    match entry:
        case {"role": role, "content": content, **rest} if role in _ROLES:
            if rest.keys() - {"providerOptions", "summary", "id"}:
                return False
            has_own_key = "providerOptions" in rest or isinstance(rest.get("summary"), bool)
            return has_own_key or any(map(_is_own_part, as_list(content)))
    return False


def _is_own_part(part: object) -> bool:
    match part:
        case {"type": "reasoning", "text": _} | {"type": "custom", "kind": _}:
            return True
        case {"type": kind, **rest}:
            return kind in _OWN_TYPES or not _OWN_KEYS.isdisjoint(rest)
    return False


def is_ui_message(entry: object) -> bool:
    match entry:
        case {"role": role, "parts": list(parts)} if role in _ROLES:
            return all(isinstance(as_object(part).get("type"), str) for part in parts)
    return False


def answered_calls(history: list[Any]) -> set[str]:
    parts = (
        as_object(part) for each in history for part in as_list(as_object(each).get("content"))
    )
    return {str(part.get("toolCallId")) for part in parts if part.get("type") == "tool-result"}


def read_model_message(message: Json, answered: set[str]) -> Iterator[Json]:
    role = message["role"]
    parts = [
        {"type": "text", "text": part} if isinstance(part, str) else as_object(part)
        for part in as_list(message["content"])
    ]
    found: list[Piece] = [*_unknown_options(message)]
    for index, part in enumerate(parts, 1):
        cache = _cache_control(part) or (_cache_control(message) if index == len(parts) else None)
        match part.get("type"):
            case "tool-result" if role == "tool":
                content, is_error = _output(as_object(part.get("output")))
                cache = cache or _cache_control(as_object(part.get("output")))
                content += _unknown_options(part)
                yield entries.result(part.get("toolCallId"), content, is_error, cache)
            case "tool-approval-request" if str(part.get("toolCallId")) not in answered:
                found.append(pieces.refused("tool-approval-request with no result yet"))
            case "tool-approval-request" | "tool-approval-response":
                pass  # The call's result says what came of it.
            case "custom" if part.get("kind") == "anthropic.message_start":
                pass  # Every streamed reply has it, with only its id, model and usage.
            case _:
                found += _pieces(part, cache)
    yield from entries.said("user" if role == "tool" else role, found)


def _pieces(part: Json, cache: object) -> Iterator[Piece]:
    options = _options(part)
    piece = _piece(part, options)
    piece.cache_control, piece.item_id = cache, options.get("itemId")
    if isinstance(piece, pieces.Call):
        piece.thought_signature = options.get("thoughtSignature")
    elif isinstance(piece, Text) and options.get("thoughtSignature"):
        yield pieces.foreign_reasoning()
    yield piece
    if part.get("type") != "reasoning":
        yield from _unknown_options(part)


def _piece(part: Json, options: Json) -> Piece:
    match part:
        case {"type": "text", "text": str(text)}:
            return Text(text, options.get("phase"))
        case {"type": "reasoning"}:
            return _reasoning(part.get("text") or "", as_object(part.get("providerOptions")))
        case {"type": "reasoning-file"}:
            return pieces.foreign_reasoning()
        case {"type": "tool-call", "providerExecuted": True} | {"type": "tool-result"}:
            return pieces.refused(f"provider-executed {part['type']} of {part.get('toolName')}")
        case {"type": "tool-call"}:
            return pieces.call(part.get("toolCallId"), part.get("toolName"), part.get("input"))
        case {"type": str(kind)} if kind.partition("-")[0] in ("image", "file"):
            return _file(part, options.get("imageDetail"))
    return pieces.refused(part.get("kind") or part.get("type"))


def _reasoning(text: object, options: Json) -> Piece:
    match options:
        case {"anthropic": {"signature": str(signature)}}:
            return pieces.thinking(text, signature)
        case {"anthropic": {"redactedData": str(data)}}:
            return pieces.redacted_thinking(data)
        case {"openai": dict(own)} | {"azure": dict(own)}:
            item_id, encrypted = own.get("itemId"), own.get("reasoningEncryptedContent")
            if item_id or encrypted:
                return pieces.openai_reasoning(item_id, text, encrypted)
    return pieces.foreign_reasoning(text)


def _file(part: Json, detail: object) -> Piece:
    mime_type = part.get("mediaType") or part["type"].partition("-")[0]
    name = part.get("filename")
    keys = ("providerReference", "fileId", "image", "data", "url")
    match next((part[key] for key in keys if part.get(key)), ""):
        case str(file_id) if part.get("fileId"):
            return pieces.refused(f"file {file_id}, stored at an unnamed provider")
        case str(source) | {"type": "data", "data": str(source)} | {"url": str(source)}:
            return pieces.file_at(source, mime_type, name, detail)
        case {"type": "text", "text": str(text)}:
            return pieces.file_of_bytes(text.encode(), mime_type, name)
        case {"type": "reference", "reference": dict(ids)} | dict(ids) if "type" not in ids:
            provider = "openai" if "openai" in ids else next(iter(ids), None)
            return pieces.stored_file(provider, ids.get(provider), mime_type)
    return pieces.refused("file that is neither base64 nor a URL")


def _output(output: Json) -> tuple[list[Piece], bool]:
    """A result's content, and whether the tool failed."""
    kind, value = output.get("type"), output.get("value")
    match kind:
        case "text" | "error-text" | "json" | "error-json":
            return [Text(as_text(value))], kind.startswith("error")
        case "execution-denied":
            return [Text(as_text(output.get("reason") or _DENIED))], False
        case "content":
            parts = map(as_object, as_list(value))
            return [piece for each in parts for piece in _pieces(each, _cache_control(each))], False
    return [pieces.refused(f"tool output of type {kind}")], False


def _options(holder: Json) -> Json:
    """Of all providers together."""
    sections = as_object(holder.get("providerOptions")).values()
    return {key: value for section in sections for key, value in as_object(section).items()}


def _cache_control(holder: Json) -> object:
    options = _options(holder)
    return options.get("cacheControl") or options.get("cache_control")


def _unknown_options(holder: Json) -> Iterator[Piece]:
    for key, value in _options(holder).items():
        if value and key not in _KNOWN_OPTIONS and (key, value) != ("caller", {"type": "direct"}):
            is_reasoning = key == "reasoning_details"
            yield pieces.foreign_reasoning() if is_reasoning else pieces.refused(f"option {key}")


def read_ui_message(message: Json, *, is_last: bool) -> Iterator[Json]:
    """Each step becomes a message, and then the results of its calls."""
    steps: list[list[Json]] = [[]]
    for part in message["parts"]:
        if part["type"] == "step-start":
            steps.append([])
        elif part["type"] == "steering-message":
            steps += [[part], []]
        elif not part["type"].startswith(("data-", "source-")):  # These are only for the page.
            steps[-1].append(part)
    for step in steps:
        role = message["role"]
        if step and step[0]["type"] == "steering-message":
            role, step = "user", [*map(as_object, as_list(step[0].get("parts")))]
        parts = [each for part in step for each in _model_parts(part, is_last)]
        results = [part for part in parts if part.get("type") == "tool-result"]
        content = [part for part in parts if part.get("type") != "tool-result"]
        yield from read_model_message({"role": role, "content": content}, set())
        yield from read_model_message({"role": "tool", "content": results}, set())


def _model_parts(part: Json, is_last: bool) -> Iterator[Json]:
    kind, state = str(part.get("type")), part.get("state")
    if kind != "dynamic-tool" and not kind.startswith("tool-"):
        yield {**part, "providerOptions": part.get("providerMetadata")}
        return
    # The SDK leaves these out too: a call that was cut short, or one that the user passed over.
    if state == "input-streaming" or (state == "approval-requested" and not is_last):
        return
    call = {
        "toolCallId": part.get("toolCallId"),
        "toolName": part.get("toolName") if kind == "dynamic-tool" else kind.removeprefix("tool-"),
    }
    yield call | {
        "type": "tool-call",
        "input": part.get("input") or part.get("rawInput"),
        "providerExecuted": part.get("providerExecuted"),
        "providerOptions": part.get("callProviderMetadata"),
    }
    approval, result = as_object(part.get("approval")), call | {"type": "tool-result"}
    if state == "output-available":
        yield result | {"output": {"type": "json", "value": part.get("output")}}
    elif state == "output-error":
        yield result | {"output": {"type": "error-text", "value": part.get("errorText")}}
    elif state == "output-denied" or approval.get("approved") is False:
        yield result | {"output": {"type": "execution-denied", "reason": approval.get("reason")}}
    elif approval:
        yield call | {"type": "tool-approval-request"}
    elif state != "input-available":
        yield {"type": f"{kind} in state {state}"}
