"""What a model said, whichever provider it came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import orjson

from wsserver import results
from wsserver.errors import ModelError


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    # As the model wrote them, which need not be JSON.
    arguments: str

    def as_json(self) -> results.ToolCall:
        try:
            arguments = orjson.loads(self.arguments)
        except orjson.JSONDecodeError:
            arguments = None
        is_object = isinstance(arguments, dict)
        return {
            "id": self.id,
            "name": self.name,
            "args": arguments if is_object else self.arguments,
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


class Turn(NamedTuple):
    """A reply that called tools, and a result for each of its calls."""

    reply: Reply
    results: Sequence[str]


class Unusable(ModelError):
    """Every other call to this model would fail in the same way, as with a wrong key."""
