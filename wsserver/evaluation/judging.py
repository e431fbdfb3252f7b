"""What is judged, and what judging it gives."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from wsserver.evaluation.answers import ToolCall
from wsserver.evaluation.thoughts import tag_of_thought, without_thoughts

FINISH_REASONS = ("stop", "length", "tool_calls", "content_filter")


class Undecided(Exception):
    """An assertion could not be judged. That is no pass, with `not-` or without."""


@dataclass(frozen=True)
class Judged:
    """A model's answer to a case, or with `provider: echo`, the rendered prompt."""

    # Of the last turn. With `echo` nothing has stopped.
    text: str
    stop: str | None = None
    # Those of the last turn, which got no result.
    open_calls: tuple[ToolCall, ...] = ()
    # Of all turns.
    calls: tuple[ToolCall, ...] = ()
    seconds: float = 0
    cost: float | None = 0
    # The prompt's, by name: the schema of each one's arguments, or None for a built-in tool.
    tools: Mapping[str, Any] | None = None
    # What it said beside its calls, in the turns before the last.
    earlier_text: str = ""

    @cached_property
    def thought_tag(self) -> str | None:
        return tag_of_thought(self.text)

    @cached_property
    def without_thoughts(self) -> "Judged":
        return replace(self, text=without_thoughts(self.text))


class Finding(NamedTuple):
    """Of an assertion's type, before any `not-`."""

    holds: bool
    # What was found instead.
    detail: str = ""
    # If it is not simply 1 or 0.
    score: float | None = None
