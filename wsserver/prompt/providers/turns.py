"""Turns messages into the turns that an API's module writes, each with its tools' results."""

from bisect import bisect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise

from wsserver.prompt.messages import Message, to_block
from wsserver.prompt.providers.parts import Json, Part, Text, ToolCall, ToolResult, Untranslatable
from wsserver.prompt.providers.reader import ROLES, read_entry


@dataclass
class Turn:
    index: int
    role: str
    # The entry, if the API takes it unchanged. Then there are no parts.
    own: Json | None = None
    parts: list[Part] = field(default_factory=list)
    # Translated results that must come straight after this turn.
    results: list[ToolResult] = field(default_factory=list)
    # A breakpoint at its end, when no part holds it.
    cache_control: Json | None = None


@dataclass(frozen=True)
class Target:
    """An API that messages are converted for."""

    name: str
    is_own: Callable[[Json], bool]
    has_breakpoints: bool = False

    @contextmanager
    def naming(self, index: int) -> Iterator[None]:
        try:
            yield
        except Untranslatable as error:
            raise ValueError(f"messages[{index}]: {self.name} takes no {error}") from None


def plain_entries(messages: list[Message]) -> list[Json] | None:
    """A fast path for a result that is only text, as most are. None for any other."""
    entries = []
    for message in messages:
        role, text = message.role, message.content
        is_text = type(text) is str and text and not text.isspace()
        if not is_text or message.original or message.cache or role not in ROLES:
            return None
        entries.append({"role": role, "content": text})
    return entries


def to_turns(messages: list[Message], target: Target, drop_reasoning: bool) -> list[Turn]:
    turns: list[Turn] = []
    turn_of_call: dict[str, Turn] = {}
    for index, message in enumerate(messages):
        turn = _read(index, message, target, drop_reasoning)
        results = [part for part in turn.parts if isinstance(part, ToolResult)]
        turn.parts = [part for part in turn.parts if not isinstance(part, ToolResult)]
        for result in results:
            if not turns:
                turns.append(Turn(index, "user"))
            turn_of_call.get(result.call_id, turns[-1]).results.append(result)
        call_ids = _call_ids(turn)
        if turns and _continues(turns[-1], turn):
            turns[-1].parts += turn.parts
        elif turn.own or turn.parts or turn.cache_control:
            turns.append(turn)
        for call_id in call_ids:
            turn_of_call[call_id] = turns[-1]
    _keep_order(turns)
    return turns


def _keep_order(turns: list[Turn]) -> None:
    """A translated result does not overtake the rest of a reply's calls, or an earlier result."""
    for turn, following in pairwise(turns):
        own, next_own = turn.own or {}, following.own or {}
        are_calls = own.get("type") == next_own.get("type") == "function_call"
        if are_calls or next_own.get("role") == "tool":
            earlier = bisect(turn.results, following.index, key=lambda result: result.index)
            following.results[:0] = turn.results[earlier:]
            del turn.results[earlier:]


def _read(index: int, message: Message, target: Target, drop_reasoning: bool) -> Turn:
    entry = _entry_of(message)
    cache_control = entry.get("cache_control") or ({"type": "ephemeral"} if message.cache else None)
    entry = _without_breakpoint(entry)
    if not target.has_breakpoints:
        cache_control = None
        if isinstance(content := entry.get("content"), list):
            entry["content"] = [
                _without_breakpoint(block) if isinstance(block, dict) else block
                for block in content
            ]
    if target.is_own(entry):
        return Turn(index, message.role, entry, cache_control=cache_control)
    with target.naming(index):
        role, parts = read_entry(entry, drop_reasoning)
    if role == "assistant":
        # Models often put blank text before a tool call, and Anthropic refuses it.
        parts = [part for part in parts if not isinstance(part, Text) or part.text.strip()]
    for part in parts:
        part.index = index
    if not parts:
        return Turn(index, role, cache_control=cache_control)
    parts[-1].cache_control = parts[-1].cache_control or cache_control
    return Turn(index, role, parts=parts)


def _entry_of(message: Message) -> Json:
    match message.original:
        case {"type": "message", "role": role, "content": content, "model": _}:
            # A whole response of Anthropic's.
            return {"role": role, "content": content}
        case dict(original) if original:
            return original
    content = message.content
    return {
        "role": message.role,
        "content": content if isinstance(content, str) else [to_block(content)],
    }


def _without_breakpoint(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if key != "cache_control"}


def _continues(last: Turn, turn: Turn) -> bool:
    """The Responses API makes an item of each call, where the others have one message for all."""
    if not (last.role == turn.role == "assistant" and last.parts and turn.parts) or last.results:
        return False
    return any(isinstance(part, ToolCall) for part in (last.parts[-1], *turn.parts))


def _call_ids(turn: Turn) -> list[str]:
    found: list[object] = [part.call_id for part in turn.parts if isinstance(part, ToolCall)]
    if turn.own and turn.role == "assistant":
        for calls in turn.own.get("tool_calls"), turn.own.get("content"):
            if isinstance(calls, list):
                found += [call.get("id") for call in calls if isinstance(call, dict)]
        found.append(turn.own.get("call_id"))
    return [call_id for call_id in found if isinstance(call_id, str)]
