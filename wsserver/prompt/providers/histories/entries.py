"""Writes a message's pieces as a conversation's entries."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import orjson

from wsserver.prompt.messages import Content, to_block
from wsserver.prompt.providers.histories.pieces import (
    Block,
    Call,
    Native,
    Piece,
    Text,
    present,
    refused,
)
from wsserver.prompt.providers.parts import Json


def said(role: str, pieces: Sequence[Piece]) -> Iterator[Json]:
    """A picture or a file gets a message of its own, which is how MCP can show it."""
    if role == "assistant":
        yield from _answer(pieces)
        return
    for is_text, run in groupby(pieces, lambda piece: isinstance(piece, Text)):
        if is_text:
            yield {"role": role, "content": _text_content([*run])}
        else:
            yield from (_alone(role, piece) for piece in run)


def result(call_id: object, pieces: Sequence[Piece], is_error: bool, cache: Any = None) -> Json:
    if not isinstance(call_id, str):
        return _alone("user", refused("tool result without an id"))
    if not is_error and all(isinstance(piece, Text) for piece in pieces):
        entry = {"role": "tool", "tool_call_id": call_id, "content": _text_content(pieces) or ""}
        return entry | present(cache_control=cache)
    block = {"type": "tool_result", "tool_use_id": call_id, "content": [*map(_block, pieces)]}
    block |= present(is_error=is_error, cache_control=cache)
    texts = [piece.text if isinstance(piece, Text) else "[file]" for piece in pieces]
    shown = "Error: " * is_error + "\n\n".join(texts)
    return _shown_as("tool", shown, _for_no_api("user", block))


def _answer(pieces: Sequence[Piece]) -> Iterator[Json]:
    """In the shape of the API whose reasoning it holds, so that it goes back there unchanged."""
    yield from (_alone("assistant", piece) for piece in pieces if isinstance(piece, Block))
    pieces = [piece for piece in pieces if not isinstance(piece, Block) and not _is_blank(piece)]
    apis = {piece.api for piece in pieces if isinstance(piece, Native)}
    if len(apis) > 1:
        yield _alone("assistant", refused("message from several providers"))
    elif apis == {"anthropic"}:
        yield from _for_anthropic(pieces)
    elif apis == {"responses"}:
        yield from _for_responses(pieces)
    elif pieces:
        yield _for_chat(pieces)


def _is_blank(piece: Piece) -> bool:
    return isinstance(piece, Text) and not piece.text.strip()


def _for_chat(pieces: Sequence[Piece]) -> Json:
    texts = [piece for piece in pieces if isinstance(piece, Text)]
    calls = [piece for piece in pieces if isinstance(piece, Call)]
    entry: Json = {"role": "assistant", "content": _text_content(texts) or (None if calls else "")}
    for key, run in groupby(_keys_for_chat(pieces), lambda pair: pair[0]):
        entry[key] = "\n\n".join(str(text) for _, text in run)
    cache = next((each.cache_control for each in calls if each.cache_control), None)
    return entry | present(tool_calls=[*map(_chat_call, calls)], cache_control=cache)


def _keys_for_chat(pieces: Sequence[Piece]) -> list[tuple[str, object]]:
    pairs = [pair for each in pieces if isinstance(each, Native) for pair in each.fields.items()]
    return sorted(pairs, key=lambda pair: pair[0])


def _chat_call(call: Call) -> Json:
    function = {"name": call.name, "arguments": call.arguments}
    google = present(google=present(thought_signature=call.thought_signature))
    written = {"id": call.call_id, "type": "function", "function": function}
    return written | present(extra_content=google)


def _for_anthropic(pieces: Sequence[Piece]) -> Iterator[Json]:
    blocks, malformed = [], []
    for piece in pieces:
        if isinstance(piece, Native):
            blocks.append(piece.fields)
        elif not isinstance(piece, Call):
            blocks.append(_block(piece))
        elif isinstance(given := _parsed(piece.arguments), dict):
            block = {"type": "tool_use", "id": piece.call_id, "name": piece.name, "input": given}
            blocks.append(block | present(cache_control=piece.cache_control))
        else:
            malformed.append(piece)
    entry = {"role": "assistant", "content": blocks}
    texts = [piece.text for piece in pieces if isinstance(piece, Text)]
    has_calls = any(isinstance(piece, Call) for piece in pieces)
    yield entry if has_calls or not texts else _shown_as("assistant", "\n\n".join(texts), entry)
    if malformed:
        yield _for_chat(malformed)


def _parsed(arguments: str) -> object:
    try:
        return orjson.loads(arguments)
    except ValueError:
        return None


def _for_responses(pieces: Sequence[Piece]) -> list[Json]:
    items: list[Json] = []
    for item in map(_item, pieces):
        last = items[-1] if items else {}
        if not item.get("id") or any(item.get(key) != last.get(key) for key in ("id", "type")):
            items.append(item)
            continue
        # Frameworks make a part of each summary and each text of one item.
        for key, value in item.items():
            if isinstance(value, list) and isinstance(last.get(key), list):
                last[key] += value
            else:
                last[key] = value
    return items


def _item(piece: Piece) -> Json:
    match piece:
        case Call(call_id, name, arguments):
            call = {"call_id": call_id, "name": name, "arguments": arguments}
            return {"type": "function_call", **present(id=piece.item_id), **call}
        case Text(text, phase) if piece.item_id:
            content = [{"type": "output_text", "text": text, "annotations": []}]
            message = {"type": "message", "id": piece.item_id, "status": "completed"}
            return message | {"role": "assistant", "content": content} | present(phase=phase)
        case Native(_, fields):
            # Its lists may be added to, and they are the caller's.
            return {k: [*v] if isinstance(v, list) else v for k, v in fields.items()}
    return {"role": "assistant", "content": _text_content([piece])}


def _text_content(texts: Sequence[Piece]) -> str | list[Json]:
    match texts:
        case [Text(text, cache_control=None)]:
            return text
    return [*map(_block, texts)]


def _block(piece: Piece) -> Json:
    match piece:
        case Text(text):
            fields = {"type": "text", "text": text}
        case Block(fields):
            pass
        case _:
            fields = refused("reasoning or tool call that is not the assistant's").fields
    return fields | present(cache_control=piece.cache_control)


def _alone(role: str, piece: Piece) -> Json:
    block, shown = _block(piece), piece.shown if isinstance(piece, Block) else None
    if shown is None:
        return _for_no_api(role, block)
    if block == to_block(shown):
        return {"role": role, "content": block}
    return _shown_as(role, shown, _for_no_api(role, block))


def _for_no_api(role: str, block: Json) -> Json:
    """With this type and such a part, no API takes it unchanged, so each reads and checks it."""
    return {"type": "message", "role": role, "content": [block]}


def _shown_as(role: str, content: Content, original: Json) -> Json:
    """The fields of a Message."""
    shown = content if isinstance(content, str) else to_block(content)
    return {"role": role, "content": shown, "original": original}
