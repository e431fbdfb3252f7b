"""What a model said, whichever provider it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import orjson

from wsserver import results
from wsserver.errors import ModelError

# Of a call's arguments. orjson reads deeper JSON than it can write into a reply.
MAX_DEPTH = 100


def object_in(text: str) -> results.Json | None:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError:
        return None
    return value if isinstance(value, dict) and _is_within(value, MAX_DEPTH) else None


def _is_within(value: object, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return True
    inner = value.values() if isinstance(value, dict) else value
    return depth > 0 and all(_is_within(each, depth - 1) for each in inner)


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    # As the model wrote them, which need not be JSON.
    arguments: str

    def as_json(self) -> results.ToolCall:
        arguments = object_in(self.arguments or "{}")
        return {
            "id": self.id,
            "name": self.name,
            "args": self.arguments if arguments is None else arguments,
        }


@dataclass(frozen=True, slots=True)
class Reply:
    # With no reasoning, and no tool call.
    text: str
    # "end", "length", "tool_calls", or else the provider's own word.
    stop: str
    seconds: float
    input_tokens: int | None = None
    output_tokens: int | None = None
    # In US dollars.
    cost: float | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    # Whether it was our limit that cut it short, and not the prompt's own.
    is_cut_by_limit: bool = False
    # False if the provider gave no finish reason, and `stop` is from the count of tokens.
    is_stop_said: bool = True
    # Whether it quoted one of our keys, and so is not quite as the model gave it.
    is_redacted: bool = False
    # As the provider wants it back in a later turn, with its reasoning. It is never shown.
    message: results.Json = field(default_factory=dict, repr=False, compare=False)


class Turn(NamedTuple):
    """A reply, a result for each of its calls, and what the user then said."""

    reply: Reply
    results: Sequence[str]
    message: str | None = None


class NoAnswer(ModelError):
    """The model ran, and never got to an answer. The prompt is to blame, and not the provider."""


class Unusable(ModelError):
    """Every other call to this model would fail in the same way, as with a wrong key."""
