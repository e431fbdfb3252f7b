"""The turns from which a caller has a conversation go on."""

import hashlib
from collections.abc import Sequence

import orjson

from wsserver.errors import InvalidArguments
from wsserver.evaluation.answers import Reply, ToolCall, Turn
from wsserver.evaluation.providers.base import Provider
from wsserver.prompt.model import Result
from wsserver.results import Json

MAX_TURNS = 100
MAX_HELD_BYTES = 8 * 1024 * 1024


class EarlierTurns:
    """Some providers need the reasoning of a reply back with the results of its calls. A caller is
    never sent reasoning, so the latest of those replies are held here."""

    def __init__(self) -> None:
        # The oldest first.
        self._held: dict[bytes, bytes] = {}
        self._held_bytes = 0

    def note(self, reply: Reply, model: str, prompt: Result, earlier: Sequence[Turn]) -> None:
        if not reply.tool_calls:
            return
        key = _key_after(_first_key(model, prompt), earlier)
        key = _key_of_reply(key, reply.text, reply.tool_calls)
        self._held_bytes -= len(self._held.pop(key, b""))
        self._held[key] = orjson.dumps(reply.message)
        self._held_bytes += len(self._held[key])
        while self._held_bytes > MAX_HELD_BYTES:
            self._held_bytes -= len(self._held.pop(next(iter(self._held))))

    def read(
        self, given: Sequence[Json], model: str, provider: Provider, prompt: Result
    ) -> list[Turn]:
        """Raises InvalidArguments."""
        if len(given) > MAX_TURNS:
            raise InvalidArguments(f"Invalid params: 'turns' can have {MAX_TURNS} items")
        turns, key = [], _first_key(model, prompt) if given else b""
        for number, each in enumerate(given, 1):
            try:
                text, calls, results, said = _parts_of(each)
            except ValueError as reason:
                raise InvalidArguments(f"Invalid params: turn {number} {reason}") from None
            held = self._held.get(_key_of_reply(key, text, calls))
            message = orjson.loads(held) if held else provider.message_of(text, calls)
            stop = "tool_calls" if calls else "end"
            turns.append(
                Turn(Reply(text, stop, 0, tool_calls=calls, message=message), results, said)
            )
            key = _key_after(key, turns[-1:])
        return turns


def _parts_of(turn: Json) -> tuple[str, tuple[ToolCall, ...], list[str], str]:
    text, said = turn.get("text", ""), turn.get("message", "")
    calls, results = turn.get("toolCalls", []), turn.get("results", [])
    if not (isinstance(text, str) and isinstance(said, str)):
        raise ValueError("needs text for 'text' and 'message'")
    if not (isinstance(calls, list) and isinstance(results, list)):
        raise ValueError("needs lists for 'toolCalls' and 'results'")
    if len(results) != len(calls) or not all(isinstance(each, str) for each in results):
        raise ValueError("needs a text in 'results' for each of its 'toolCalls'")
    if not (calls or (text.strip() and said.strip())):
        raise ValueError("has no 'toolCalls', so it needs a 'text' and a 'message'")
    return text, tuple(map(_call_in, calls)), results, said if said.strip() else ""


def _call_in(call: object) -> ToolCall:
    match call:
        case {"id": str(call_id), "name": str(name), "args": str(arguments)}:
            return ToolCall(call_id, name, arguments)
        case {"id": str(call_id), "name": str(name), "args": dict(arguments)}:
            try:
                return ToolCall(call_id, name, orjson.dumps(arguments).decode())
            except orjson.JSONEncodeError:
                raise ValueError("has a call whose 'args' are nested too deeply") from None
    raise ValueError("needs an 'id', a 'name' and 'args' in each of its 'toolCalls'")


def _first_key(model: str, prompt: Result) -> bytes:
    """Ids can be guessed, so a reply is found only by whoever knows all that led to it."""
    return _chained(b"", model, prompt.digest, prompt.text)


def _key_of_reply(key: bytes, text: str, calls: Sequence[ToolCall]) -> bytes:
    """With no arguments, whose numbers a caller's JSON may have spelt anew."""
    return _chained(key, text, [(call.id, call.name) for call in calls])


def _key_after(key: bytes, turns: Sequence[Turn]) -> bytes:
    for reply, results, said in turns:
        key = _chained(_key_of_reply(key, reply.text, reply.tool_calls), results, said)
    return key


def _chained(key: bytes, *parts: object) -> bytes:
    return hashlib.sha256(key + orjson.dumps(parts)).digest()
