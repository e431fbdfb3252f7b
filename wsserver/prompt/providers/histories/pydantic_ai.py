"""Reads pydantic-ai's messages, from the fields of its objects or from its own JSON."""

from collections.abc import Iterator
from typing import Any

from wsserver.prompt.providers.histories import entries, pieces
from wsserver.prompt.providers.histories.pieces import Piece, Text, as_list, as_object, as_text
from wsserver.prompt.providers.parts import Json

# How the agent was set up for an earlier run, as a request's `instructions` are. The prompt that
# takes the history says all that anew.
_SET_UP = (
    *("system-prompt", "instruction-baseline", "instruction-delta"),
    *("model-settings-delta", "tool-availability-delta", "capability-load-delta"),
)
_URL_KINDS = ("image-url", "audio-url", "video-url", "document-url")


def is_message(entry: object) -> bool:
    match entry:
        case {"kind": "request" | "response", "parts": list(parts)}:
            return all(isinstance(part, dict) and "part_kind" in part for part in parts)
    return False


def read(message: Json) -> Iterator[Json]:
    if message["kind"] == "response":
        answer = [piece for part in message["parts"] for piece in _answer(part)]
        yield from entries.said("assistant", answer)
        return
    # A result must follow its call, wherever it stands in the request.
    for part in sorted(message["parts"], key=lambda part: not part.get("tool_name")):
        call_id, content = part.get("tool_call_id"), part.get("content")
        match part["part_kind"]:
            case "user-prompt":
                yield from entries.said("user", _prompt(content))
            case "tool-return":
                is_error = part.get("outcome") in ("failed", "retried")
                yield entries.result(call_id, _returned(content), is_error)
            case "retry-prompt" if part.get("tool_name"):
                yield entries.result(call_id, [_feedback(content)], is_error=True)
            case "retry-prompt" | "retry-feedback":
                yield from entries.said("user", [_feedback(content)])
            case kind if kind not in _SET_UP:
                yield from entries.said("user", [pieces.refused(kind)])


def _feedback(problem: object) -> Text:
    return Text(f"That was not accepted, so correct it and try again:\n{as_text(problem)}")


def _prompt(content: object) -> list[Piece]:
    found: list[Piece] = []
    for item in as_list(content):
        match item:
            case str(text) | {"kind": "text-content" | "structured-content", "content": str(text)}:
                found.append(Text(text))
            case {"kind": "cache-point"} if found:
                lifetime = {"ttl": "1h"} if item.get("ttl") == "1h" else {}
                found[-1].cache_control = {"type": "ephemeral", **lifetime}
            case _:
                found.append(_file(item) or pieces.refused(as_object(item).get("kind")))
    return found


def _returned(content: object) -> list[Piece]:
    items = as_list(content)
    files = [*map(_file, items)]
    if any(files):
        return [file or Text(as_text(item)) for file, item in zip(files, items, strict=True)]
    return [Text("null" if content is None else as_text(content))]


def _file(item: Any) -> Piece | None:
    detail = as_object(as_object(item).get("vendor_metadata")).get("detail")
    match item:
        case {"kind": "binary", "data": str(data), "media_type": str(mime_type)}:
            # Only its own JSON has an identifier, and there the data is base64. An object's bytes
            # have become a data URL, or the text that they hold.
            if "identifier" in item or data.startswith("data:"):
                return pieces.file_at(data, mime_type, detail=detail)
            return pieces.file_of_bytes(data.encode(), mime_type, detail=detail)
        case {"kind": str(kind), "url": str(url)} if kind in _URL_KINDS:
            return pieces.file_at(url, kind.removesuffix("-url"), detail=detail)
        case {"kind": "uploaded-file", "file_id": file_id, "provider_name": provider}:
            return pieces.stored_file(provider, file_id, item.get("media_type"))
    return None


def _answer(part: Json) -> Iterator[Piece]:
    details = as_object(part.get("provider_details"))
    signature = details.get("thought_signature")
    match part:
        case {"part_kind": "text", "content": str(text)}:
            if signature:
                yield pieces.foreign_reasoning()
            yield Text(text, details.get("phase"), item_id=part.get("id"))
        case {"part_kind": "tool-call"} if details.get("namespace"):
            yield pieces.refused("tool call in a namespace")
        case {"part_kind": "tool-call"}:
            call = pieces.call(part.get("tool_call_id"), part.get("tool_name"), part.get("args"))
            if isinstance(call, pieces.Call):
                call.item_id, call.thought_signature = part.get("id"), signature
            yield call
        case {"part_kind": "thinking"}:
            yield _thinking(part, details)
        case {"part_kind": "file", "content": content} if file := _file(content):
            yield file
        case {"part_kind": kind, "tool_name": name}:
            yield pieces.refused(f"{kind} of {name}")
        case _:
            yield pieces.refused(part["part_kind"])


def _thinking(part: Json, details: Json) -> Piece:
    text, signature = part.get("content") or "", part.get("signature")
    match part.get("provider_name"), part.get("id"), signature:
        case "anthropic", "redacted_thinking", str(data):
            return pieces.redacted_thinking(data)
        case "anthropic", _, str(signed):
            return pieces.thinking(text, signed)
        case _, "reasoning" | "reasoning_content" as key, _:
            # The key of the Chat Completions message that it came in.
            return pieces.Native("chat", {key: text})
        case _, str(item_id), _ if item_id.startswith("rs_"):
            item = pieces.openai_reasoning(item_id, text, signature)
            if raw := as_list(details.get("raw_content")):
                item.fields["content"] = [{"type": "reasoning_text", "text": each} for each in raw]
            return item
    return pieces.foreign_reasoning(text)
