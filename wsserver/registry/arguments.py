"""A prompt's arguments, and the binding of a caller's values to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wsserver.errors import InvalidArguments
from wsserver.registry.values import ABSENT, TYPES, as_text


@dataclass(frozen=True, slots=True)
class Argument:
    name: str
    description: str | None = None
    type: str = "string"
    required: bool = True
    default: Any = None
    choices: tuple[Any, ...] = ()
    suggestions: tuple[str, ...] = ()

    def convert(self, value: Any) -> Any:
        """`value` as this argument's type. Raises InvalidArguments."""
        kind = TYPES[self.type]
        try:
            value = kind.convert(value)
        except (ValueError, TypeError):
            raise self._invalid(kind.expected) from None
        if self.choices and not self._is_chosen(value):
            each = "a list with items from" if self.type == "list" else "one of"
            raise self._invalid(f"{each}: {', '.join(map(as_text, self.choices))}")
        return value

    def complete(self, typed: str) -> list[str]:
        """The known values that start with `typed`, then those that merely hold it."""
        known = self.choices or self.suggestions
        if not known and self.type == "boolean":
            known = (True, False)
        typed = typed.casefold()
        matches = [text for text in map(as_text, known) if typed in text.casefold()]
        return sorted(matches, key=lambda text: not text.casefold().startswith(typed))

    def _is_chosen(self, value: Any) -> bool:
        if self.type == "list":
            return set(map(as_text, value)) <= set(self.choices)
        return value in self.choices

    def _invalid(self, expected: str) -> InvalidArguments:
        return InvalidArguments(
            f"Invalid argument: {self.name} must be {expected}", data={"argument": self.name}
        )


def bind(
    declared: Sequence[Argument], given: Mapping[str, Any]
) -> tuple[dict[str, Any], tuple[str, ...]]:
    """A value for each declared argument, and the names that were given but not declared."""
    values: dict[str, Any] = {}
    for argument in declared:
        value = given.get(argument.name)
        if value is None or (value == "" and not argument.required):
            if argument.required:
                raise _missing(argument)
            value = ABSENT if argument.default is None else argument.default
        elif type(value) is not str or argument.type != "string" or argument.choices:
            try:
                value = argument.convert(value)
            except InvalidArguments:
                # A missing argument is reported first, wherever it is declared.
                for other in declared:
                    if other.required and given.get(other.name) is None:
                        raise _missing(other) from None
                raise
        values[argument.name] = value
    if given.keys() <= values.keys():
        return values, ()
    return values, tuple(name for name in given if name not in values)


def _missing(argument: Argument) -> InvalidArguments:
    return InvalidArguments(f"Missing required argument: {argument.name}")
