"""The state of one rendering: the values in scope and the messages so far."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import orjson
from jinja2 import Undefined

from wsserver.errors import LimitExceeded
from wsserver.limits import Budget
from wsserver.prompt.arguments import ABSENT, as_text
from wsserver.prompt.messages import Message
from wsserver.prompt.template.data_as_text import GIVEN_TEXT
from wsserver.prompt.template.dialect import NATIVE, Dialect
from wsserver.prompt.template.runtime import (
    AbsentKey,
    Function,
    IncompleteText,
    TypeMismatch,
    UndefinedKey,
    as_json_text,
    decoded,
    materialized,
    missing_paths_in,
    weigh,
)

# What a message adds to a reply besides its content.
MESSAGE_OVERHEAD = 64
MAX_MISSING = 20
MAX_CALL_DEPTH = 64
NOT_IN_A_VALUE = "a marker cannot be inside a macro, or anything else whose output is a value"
_PIECE = 256 * 1024


class Literal(str):
    """The template's own text. Only this is ever trimmed; a value never is."""

    __slots__ = ()


class Rendering:
    """Of a template that only reads its arguments, as most do."""

    is_full = False
    dialect = NATIVE
    # Whether any value holds the path of a missing key. Until one does, none is searched.
    has_paths = False

    __slots__ = (
        *("budget", "cached_from", "messages", "missing", "parts"),
        *("role", "sets_cache", "size", "values"),
    )

    def __init__(self, values: dict[str, Any], budget: Budget) -> None:
        self.values = values
        self.budget = budget
        self.role = "user"
        self.parts: list[str] = []
        # The length of the parts together, which is charged before they are joined.
        self.size = 0
        self.messages: list[Message] = []
        # While a role marker with `cache` is in force: how many messages came before it.
        self.cached_from: int | None = None
        self.sets_cache = False
        self.missing: tuple[str, ...] = ()

    def text_of(self, value: Any) -> str:
        """A value as it prints, paid for."""
        text = as_text(value)
        self.budget.scan(len(text))
        return text

    def take_text(self) -> str:
        """The text written since the last call, less the template's blank lines around it."""
        parts, size, budget = self.parts, self.size, self.budget
        self.parts, self.size = [], 0
        is_small = budget.bytes - size > budget.small_output_floor
        if is_small:
            budget.bytes -= size
        else:
            budget.spend_output(size)
        text = "".join(parts)
        if not is_small:
            _charge_encoding(text, budget)
        elif not text.isascii():
            budget.spend_output(len(text.encode(errors="replace")) - len(text))
        return text if text.strip() == text else trimmed(text, parts)

    def end_message(self) -> None:
        if text := self.take_text():
            self.messages.append(Message(self.role, text))

    def note_missing(self, path: str) -> None:
        if len(self.missing) < MAX_MISSING and path not in self.missing:
            self.missing += (path,)

    def note_printed(self, value: Any) -> None:
        for path in missing_paths_in(self.budget, value):
            self.note_missing(path)

    def start_cached(self) -> None:
        """The template's marks replace a history's, which would otherwise grow by one each turn."""
        if not self.sets_cache:
            self.sets_cache = True
            for message in self.messages:
                message.cache = False
        self.cached_from = len(self.messages)

    def end_cached(self) -> None:
        if self.cached_from is not None and len(self.messages) > self.cached_from:
            self.messages[-1].cache = True
        self.cached_from = None

    def add(self, message: Message, size: int) -> None:
        self.budget.spend_output(size + MESSAGE_OVERHEAD)
        self.messages.append(message)


# Each takes a Rendering. One that only the full language has is always given a FullRendering.
Step = Callable[[Any], None]
Expression = Callable[[Any], Any]


class Scope(dict[str, Any]):
    """The variables of a template that can set them, where any name may be without a value."""

    __slots__ = ()

    def __missing__(self, name: str) -> Any:
        return ABSENT

    def copy(self) -> "Scope":
        return type(self)(self)


class JinjaScope(Scope):
    __slots__ = ()

    def __missing__(self, name: str) -> Any:
        return Undefined(name=name)


class FullRendering(Rendering):
    """Of a template that can build values and call macros, so that it must weigh what it reads."""

    is_full = True

    def __init__(
        self,
        values: Mapping[str, Any],
        budget: Budget,
        decoded_texts: Mapping[int, tuple[Any, str]],
        dialect: Dialect,
    ) -> None:
        # Each argument that was JSON text, and that text, by the id of the first.
        self._decoded_texts = decoded_texts
        self.empty = JinjaScope() if dialect.has_undefined else Scope()
        super().__init__(type(self.empty)(values), budget)
        self.dialect = dialect
        # The top level of the template that is running, which its blocks see.
        self.root = self.values
        # The steps of each block by its name: the child's first, and then those of its parents.
        self.blocks: dict[str, list[list[Step]]] = {}
        # How deep it is in macros, and others whose output becomes a value.
        self.captures = 0
        self._given_texts = {id(each): each for each in values.values() if type(each) in GIVEN_TEXT}

    def text_of(self, value: Any) -> str:
        # It may have been meant as text, so it prints as it was given.
        value = self._decoded_texts[id(value)][1] if id(value) in self._decoded_texts else value
        value = materialized(value)
        weigh(self.budget, value)
        return as_json_text(value) if self.dialect.prints_json else str(value)

    def with_path(self, undefined: Any, path: str) -> AbsentKey | UndefinedKey:
        """What a look-up gave for a missing key, as a value that says which key that was."""
        self.has_paths = True
        value: AbsentKey | UndefinedKey = AbsentKey()
        if isinstance(undefined, Undefined):
            value = UndefinedKey(
                undefined._undefined_hint, undefined._undefined_obj, undefined._undefined_name
            )
        value.paths = (path,)
        return value

    def made_from(self, operands: Any, outcome: Any) -> Any:
        """An operation's outcome. If it is text, it takes on the paths that its operands hold."""
        if not (self.has_paths and isinstance(outcome, str)) or outcome is ABSENT:
            return outcome
        if type(outcome) is not str:
            # Escaped text must keep its type, so its keys are reported now.
            if not isinstance(outcome, IncompleteText):
                self.note_printed(operands)
        elif paths := missing_paths_in(self.budget, operands):
            outcome = IncompleteText(outcome)
            outcome.paths = paths[:MAX_MISSING]
        return outcome

    def as_data(self, value: Any) -> Any:
        """For a value that is used as a list or an object, and may be a host's JSON text."""
        return decoded(self.budget, value) if id(value) in self._given_texts else value

    def run(self, steps: Iterable[Step], values: dict[str, Any]) -> None:
        outer, self.values = self.values, values
        try:
            for step in steps:
                step(self)
        finally:
            self.values = outer

    def block_function(self, name: str, generation: int) -> Function:
        """For `self.name()`, and with a later generation, for `super()`."""

        def call(args: list[Any], kwargs: dict[str, Any]) -> str:
            if generation >= len(self.blocks.get(name, ())):
                raise TypeMismatch(f"there is no such block '{name}' to call")
            return self.capture(self.blocks[name][generation], self.block_scope(name, generation))

        return Function(name, call)

    def block_scope(
        self, name: str, generation: int, outer: dict[str, Any] | None = None
    ) -> dict[str, Any]:
        values = new_scope(self, self.root if outer is None else outer)
        values["super"] = self.block_function(name, generation + 1)
        return values

    def capture(self, steps: Iterable[Step], values: dict[str, Any]) -> str:
        """Run steps, and return what they write."""
        self.budget.spend_steps(2)
        if self.captures == MAX_CALL_DEPTH:
            raise too_deep()
        before, self.parts, self.size = (self.parts, self.size), [], 0
        self.captures += 1
        try:
            self.run(steps, values)
            self.budget.scan(self.size)
            return "".join(self.parts)
        finally:
            self.parts, self.size = before
            self.captures -= 1


def too_deep() -> LimitExceeded:
    return LimitExceeded(f"The template's calls nest too deeply: the limit is {MAX_CALL_DEPTH}")


def new_scope(rendering: FullRendering, values: dict[str, Any]) -> dict[str, Any]:
    """A copy, so that what is set in it stays in it."""
    rendering.budget.scan(len(values) * 2)
    return values.copy()


def _charge_encoding(text: str, budget: Budget) -> None:
    """For the bytes beyond one a character: in UTF-8, and in escapes such as `\\u0001`."""
    # In pieces, so that the event loop can run between them.
    for start in range(0, len(text), _PIECE):
        piece = text[start : start + _PIECE]
        budget.spend_output(len(orjson.dumps(piece)) - len(piece) - len('""'))


def without_margin(text: str, front: bool) -> tuple[Literal, str]:
    """Text that is not blank, less what `trimmed` would cut at one end; and what that is."""
    parts = [Literal(text), "."] if front else [".", Literal(text)]
    cut = len(text) + 1 - len(trimmed("".join(parts), parts))
    at = cut if front else len(text) - cut
    return (Literal(text[at:]), text[:at]) if front else (Literal(text[:at]), text[at:])


def trimmed(text: str, parts: Sequence[str]) -> str:
    leading = _margin(parts, front=True) if text[0].isspace() else 0
    if leading == len(text):
        return ""
    # Whole lines only, so the first keeps its indent and the last its trailing spaces.
    start = text.rfind("\n", 0, leading) + 1
    end = text.find("\n", len(text) - _margin(reversed(parts), front=False))
    return text[start:] if end < 0 else text[start:end]


def _margin(parts: Iterable[str], front: bool) -> int:
    """How many of the characters at one end are the template's own white space."""
    width = 0
    for part in parts:
        if type(part) is Literal:
            kept = len(part.lstrip() if front else part.rstrip())
            width += len(part) - kept
            if kept:
                break
        # Not its truth: a `0` that was given for a string is false.
        elif len(part):
            break
    return width
