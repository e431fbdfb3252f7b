"""Writes the `system` and `messages` of Anthropic's Messages API."""

import json
import math
import re
from typing import Any

from wsserver.prompt.media import path_of, rules_out_pdf
from wsserver.prompt.messages import Message
from wsserver.prompt.providers.parts import (
    PDF,
    Json,
    Media,
    Text,
    ToolCall,
    ToolResult,
    Untranslatable,
    only_text,
)
from wsserver.prompt.providers.reader import has_content_of
from wsserver.prompt.providers.turns import Target, Turn, plain_entries, to_turns

_INSTRUCTIONS = ("system", "developer")
_IMAGE_TYPES = ("image/jpeg", "image/png", "image/gif", "image/webp")
_NOT_IN_AN_ID = re.compile(r"[^a-zA-Z0-9_-]")


def _is_own(entry: Json) -> bool:
    is_turn = len(entry) == 2 and entry.get("role") in ("user", "assistant")
    return is_turn and has_content_of("anthropic", entry)


_TARGET = Target("Anthropic's API", _is_own, has_breakpoints=True)


def to_anthropic(messages: list[Message], drop_reasoning: bool = False) -> Json:
    if plain := plain_entries(messages):
        said = [entry for entry in plain if entry["role"] not in _INSTRUCTIONS]
        texts = [entry["content"] for entry in plain if entry["role"] in _INSTRUCTIONS]
        return {"system": "\n\n".join(texts), "messages": said} if texts else {"messages": said}
    system: list[Json] = []
    written: list[Json] = []
    results: list[Json] = []
    turns = to_turns(messages, _TARGET, drop_reasoning)
    _rename_repeated_calls(turns)
    for turn in turns:
        if turn.role in _INSTRUCTIONS:
            system += _blocks(turn.parts, turn.role)
            _mark_last(system, turn.cache_control)
        else:
            message = _own_message(turn.own) if turn.own else _message(turn)
            if results and _starts_with_result(message):
                # All the results of one turn's calls must be in one message.
                results += message["content"]
                written[-1]["content"] = results
            elif not _is_blank(message) or (turn.own and _is_prefill(turn, messages)):
                written.append(message)
            if turn.cache_control and written:
                written[-1] = _with_breakpoint(written[-1], turn.cache_control)
        if results := _without_blanks(_blocks(turn.results, "user")):
            written.append({"role": "user", "content": results})
    if written and written[-1]["role"] == "assistant":
        _check_ends_with_assistant(messages)
    return {"system": _system(system), "messages": written} if system else {"messages": written}


def _check_ends_with_assistant(messages: list[Message]) -> None:
    """With the user's blank message left out, the model would go on with its last answer."""
    last = max(at for at, message in enumerate(messages) if message.role not in _INSTRUCTIONS)
    if messages[last].role == "user":
        with _TARGET.naming(last):
            raise Untranslatable("blank last message from the user")


def _rename_repeated_calls(turns: list[Turn]) -> None:
    """Some servers number each turn's calls afresh, and Anthropic takes an id only once."""
    seen: set[str] = set()
    for turn in turns:
        calls = [part for part in turn.parts if isinstance(part, ToolCall)]
        ids = {call.call_id for call in calls}
        repeated = ids & seen
        parts: list[ToolCall | ToolResult] = [*calls, *turn.results]
        for part in parts:
            if part.call_id in repeated:
                part.call_id += f"_at_{turn.index}"
        seen |= ids


def _system(blocks: list[Json]) -> str | list[Json]:
    if any("cache_control" in block for block in blocks):
        return _without_blanks(blocks)
    return "\n\n".join(block["text"] for block in blocks)


def _message(turn: Turn) -> Json:
    blocks = _without_blanks(_blocks(turn.parts, turn.role))
    is_plain = len(blocks) == 1 and blocks[0].keys() == {"type", "text"}
    return {"role": turn.role, "content": blocks[0]["text"] if is_plain else blocks}


def _own_message(entry: Json) -> Json:
    content = entry["content"]
    return entry if isinstance(content, str) else {**entry, "content": _without_blanks(content)}


def _is_blank(message: Json) -> bool:
    content = message["content"]
    return not (content.strip() if isinstance(content, str) else content)


def _is_prefill(turn: Turn, messages: list[Message]) -> bool:
    """The only message that may be empty."""
    return turn.role == "assistant" and turn.index == len(messages) - 1


def _starts_with_result(message: Json) -> bool:
    match message["content"]:
        case [{"type": "tool_result"}, *_]:
            return True
    return False


def _without_blanks(blocks: list[Json]) -> list[Json]:
    """The API refuses blank text. Its breakpoint moves to the block before it."""
    kept: list[Json] = []
    for block in blocks:
        match block:
            case {"type": "text", "text": str(text)} if not text.strip():
                _mark_last(kept, block.get("cache_control"))
            case {"type": "tool_result"}:
                kept.append(_result_without_blanks(block))
            case _:
                kept.append(block)
    return kept


def _result_without_blanks(result: Json) -> Json:
    """The API also refuses a failure with no content."""
    if isinstance(content := result.get("content"), list):
        result = {**result, "content": (content := _without_blanks(content))}
    is_empty = not (content.strip() if isinstance(content, str) else content)
    return {**result, "content": "Error"} if is_empty and result.get("is_error") else result


def _with_breakpoint(message: Json, cache_control: Json) -> Json:
    if _is_blank(message):
        return message
    content = message["content"]
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else [*content]
    _mark_last(blocks, cache_control)
    return {**message, "content": blocks}


def _mark_last(blocks: list[Json], cache_control: Json | None) -> None:
    """Replaces the block, which may be the caller's. Thinking cannot hold a breakpoint."""
    for at in reversed(range(len(blocks) if cache_control else 0)):
        if (block := blocks[at])["type"] not in ("thinking", "redacted_thinking"):
            blocks[at] = {**block, "cache_control": block.get("cache_control") or cache_control}
            return


def _blocks(parts: list[Any], role: str) -> list[Json]:
    blocks = []
    for part in parts:
        with _TARGET.naming(part.index):
            blocks.append(_block(part, role))
    return blocks


def _block(part: Text | Media | ToolCall | ToolResult, role: str) -> Json:
    block: Json
    match part:
        case Text(text):
            block = {"type": "text", "text": text}
        case ToolCall(call_id, name):
            block = {"type": "tool_use", "id": _id(call_id), "name": name, "input": _input(part)}
        case ToolResult(call_id, content):
            block = {"type": "tool_result", "tool_use_id": _id(call_id)}
            plain = None if any(each.cache_control for each in content) else only_text(content)
            if plain is None:
                block["content"] = [_block(each, "tool") for each in content]
            elif plain:
                block["content"] = plain
            if part.is_error:
                block["is_error"] = True
        case Media():
            block = _media(part, role)
    return {**block, "cache_control": part.cache_control} if part.cache_control else block


def _media(media: Media, role: str) -> Json:
    mime_types = {"image": _IMAGE_TYPES, "file": (PDF,)}.get(media.kind)
    if not mime_types or role not in ("user", "tool"):
        raise media.refusal(role)
    if media.url:
        names = (path_of(media.url), media.filename or "")
        if media.kind == "file" and any(map(rules_out_pdf, names)):
            raise Untranslatable("file given by URL that is not a PDF")
        source: Json = {"type": "url", "url": media.url}
    elif media.mime_type in mime_types:
        source = {"type": "base64", "media_type": media.mime_type, "data": media.base64}
    else:
        raise media.refusal(role)
    if media.kind == "image":
        return {"type": "image", "source": source}
    return {"type": "document", "source": source, **({"title": media.title} if media.title else {})}


def _id(call_id: str) -> str:
    """Escaped rather than replaced, so that two ids stay different."""
    return _NOT_IN_AN_ID.sub(lambda found: f"_{ord(found[0]):x}_", call_id)


def _input(call: ToolCall) -> Json:
    if call.is_custom:
        raise Untranslatable("call of a custom tool, whose input is free text")
    try:
        parsed = json.loads(
            call.arguments.strip() or "{}", parse_constant=_finite, parse_float=_finite
        )
    except (ValueError, RecursionError):
        parsed = None
    if not isinstance(parsed, dict):
        raise Untranslatable(f"call of '{call.name}' whose arguments are not a JSON object")
    return parsed


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not JSON")
    return number
