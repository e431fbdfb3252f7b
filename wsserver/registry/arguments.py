"""A prompt's arguments, and the binding of a caller's values to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wsserver.errors import InvalidArguments
from wsserver.registry.values import ABSENT, TYPES, as_json_data, as_text


@dataclass(frozen=True, slots=True)
class Argument:
    name: str
    description: str | None = None
    type: str = "string"
    required: bool = True
    default: Any = None
    choices: tuple[Any, ...] = ()
    suggestions: tuple[str, ...] = ()


def convert(argument: Argument, value: Any) -> Any:
    """`value` as the argument's type. Raises InvalidArguments."""
    kind = TYPES[argument.type]
    try:
        value = kind.convert(value)
    except (ValueError, TypeError):
        raise _invalid(argument, kind.expected) from None
    if argument.choices and not _is_chosen(argument, value):
        each = "a list with items from" if argument.type == "list" else "one of"
        raise _invalid(argument, f"{each}: {', '.join(map(as_text, argument.choices))}")
    return value


def complete(argument: Argument, typed: str) -> list[str]:
    """The known values that start with `typed`, then those that merely hold it."""
    known = argument.choices or argument.suggestions
    if not known and argument.type == "boolean":
        known = (True, False)
    typed = typed.casefold()
    matches = [text for text in map(as_text, known) if typed in text.casefold()]
    return sorted(matches, key=lambda text: not text.casefold().startswith(typed))


def _is_chosen(argument: Argument, value: Any) -> bool:
    if argument.type == "list":
        return set(map(as_text, value)) <= set(argument.choices)
    return value in argument.choices


def _invalid(argument: Argument, expected: str) -> InvalidArguments:
    return InvalidArguments(
        f"Invalid argument: {argument.name} must be {expected}", data={"argument": argument.name}
    )


def as_if_sent(given: Mapping[str, Any]) -> Mapping[str, Any]:
    """A Python caller's values as a server would get them, so a template sees no Python object."""
    for key, value in given.items():
        # Other text may hold half of a surrogate pair, which cannot be sent.
        if type(value) is not str or type(key) is not str or not value.isascii():
            break
    else:
        return given
    try:
        received: dict[str, Any] = as_json_data(dict(given))
    except TypeError as error:
        raise not_json(error) from None
    return received


def not_json(error: TypeError) -> InvalidArguments:
    return InvalidArguments(f"Invalid arguments: they must be JSON data ({error})")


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
                value = convert(argument, value)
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
