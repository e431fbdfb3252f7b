"""A prompt's arguments: their types, and the binding of a caller's values to them."""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson

from wsserver.errors import InvalidArguments
from wsserver.limits import BYTES_PER_STEP, VALUES_PER_STEP, Budget
from wsserver.prompt import media
from wsserver.prompt.conversations import to_conversation
from wsserver.prompt.shapes import SHAPES_KEY


class _Absent(str):
    __slots__ = ()


# An optional argument with no value, or a key that data lacks: empty, false, and told
# apart from "" by the `default` filter.
ABSENT = _Absent()

_INTEGER = re.compile(r"[+-]?[0-9]{1,20}")
_MANY_DIGITS = re.compile(r"[0-9]{19}")
_DECIMAL = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)
# orjson's range: it cannot write an integer outside it.
_INTEGERS = range(-(2**63), 2**64)


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    try:
        return orjson.dumps(value).decode()
    except TypeError:
        # Not at first, as it is slower.
        return orjson.dumps(value, default=own_digits, option=orjson.OPT_NON_STR_KEYS).decode()


def own_digits(value: Any) -> orjson.Fragment:
    """For orjson, which writes no subclass of float."""
    if not isinstance(value, float):
        raise TypeError
    return orjson.Fragment(str(value))


def to_number(value: Any) -> int | float:
    if isinstance(value, str):
        text = value.strip()
        if _INTEGER.fullmatch(text):
            value = int(text)
        elif _DECIMAL.fullmatch(text):
            value = float(text)
    if type(value) is int and value in _INTEGERS:
        return value
    if type(value) is float and math.isfinite(value):
        return value
    raise ValueError


def _to_integer(value: Any) -> int:
    number = to_number(value)
    # Past 2**53 a float no longer says which integer was meant.
    if isinstance(number, float) and not (number.is_integer() and abs(number) <= 2**53):
        raise ValueError
    return int(number)


def to_boolean(value: Any) -> bool:
    answer = _BOOLEANS.get(as_text(value).strip().lower())
    if answer is None:
        raise ValueError
    return answer


def _not_too_deep(data: Any) -> Any:
    # orjson writes 254 levels, and the brackets stand for a reply's own.
    orjson.dumps([[[[[[[[data]]]]]]]])
    return data


def _to_string(value: Any) -> str:
    if media.is_binary(value):
        raise ValueError
    return as_text(value)


class _TooLarge(ValueError):
    pass


def _parsed(text: str) -> Any:
    """orjson would round an integer of over 64 bits."""
    data = orjson.loads(text)
    if _MANY_DIGITS.search(text):
        with suppress(RecursionError):
            json.loads(text, parse_int=_check_fits)
    return data


def _check_fits(digits: str) -> None:
    if not -(2**63) <= int(digits[:22]) < 2**64:
        raise _TooLarge


def _data_that(fits: Callable[[Any], bool]) -> Callable[[Any], Any]:
    def convert(value: Any) -> Any:
        data = _parsed(value) if isinstance(value, str) else value
        if not fits(_not_too_deep(data)):
            raise ValueError
        return data

    return convert


def _to_messages(value: Any) -> Any:
    data = _parsed(value) if isinstance(value, str) else value
    return _not_too_deep(to_conversation(_not_too_deep(data)))


class ValueType(NamedTuple):
    # Takes JSON data. Raises ValueError or TypeError for a value that does not fit.
    convert: Callable[[Any], Any]
    expected: str
    # Of the template language that has it.
    level: int = 1


TYPES = {
    "string": ValueType(_to_string, "a string"),
    "integer": ValueType(_to_integer, "an integer"),
    "number": ValueType(to_number, "a number"),
    "boolean": ValueType(to_boolean, "a boolean (true or false)"),
    "list": ValueType(
        _data_that(lambda data: isinstance(data, list)), 'a list, as JSON such as ["a", "b"]'
    ),
    "object": ValueType(
        _data_that(lambda data: isinstance(data, dict)), 'an object, as JSON such as {"a": 1}'
    ),
    "messages": ValueType(
        _to_messages,
        'a list of messages, such as [{"role": "user", "content": "Hi"}]',
    ),
    "any": ValueType(_not_too_deep, "JSON data", 2),
    "image": ValueType(
        media.to_image, "a picture: the bytes of a PNG, JPEG, GIF or WebP, a data URL or a URL", 2
    ),
    "file": ValueType(media.to_file, "a file: its bytes, a data URL or a URL", 2),
}
MEDIA_TYPES = ("image", "file")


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
        is_plain = type(value) is dict and argument.type not in MEDIA_TYPES
        value = kind.convert(media.as_plain_value(value) if is_plain else value)
    except (ValueError, TypeError) as reason:
        if isinstance(reason, media.Empty):
            raise invalid_argument(argument, "a file that is not empty") from None
        if isinstance(reason, _TooLarge):
            raise invalid_argument(argument, "JSON whose integers fit in 64 bits") from None
        is_misplaced = media.is_binary(value) and argument.type not in MEDIA_TYPES
        hint = "; for a picture or a file, the prompt must declare 'type: image' or 'type: file'"
        raise invalid_argument(argument, kind.expected + hint * is_misplaced) from None
    if argument.choices and not _is_chosen(argument, value):
        each = "a list with items from" if argument.type == "list" else "one of"
        raise invalid_argument(argument, f"{each}: {', '.join(map(as_text, argument.choices))}")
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


def invalid_argument(argument: Argument, expected: str) -> InvalidArguments:
    return InvalidArguments(
        f"Invalid argument: {argument.name} must be {expected}", data={"argument": argument.name}
    )


def bind(
    declared: Sequence[Argument], given: Mapping[str, Any], budget: Budget
) -> tuple[dict[str, Any], tuple[str, ...]]:
    """A value for each declared argument, and the names that were given but not declared."""
    values: dict[str, Any] = {}
    found = 0
    for argument in declared:
        value = given.get(argument.name)
        found += value is not None
        if value is None or (not argument.required and value == ""):
            if argument.required:
                raise _missing(argument)
            value = ABSENT if argument.default is None else argument.default
        elif type(value) is not str or argument.type != "string" or argument.choices:
            _charge(argument, value, budget)
            try:
                value = convert(argument, value)
            except InvalidArguments:
                # A missing argument is reported first, wherever it is declared.
                for other in declared:
                    if other.required and given.get(other.name) is None:
                        raise _missing(other) from None
                raise
        values[argument.name] = value
    if found == len(given):
        return values, ()
    return values, tuple(name for name in given if name not in values and name != SHAPES_KEY)


def _charge(argument: Argument, value: Any, budget: Budget) -> None:
    if argument.type in MEDIA_TYPES:
        budget.take_time(len(as_text(value)) // BYTES_PER_STEP)
    elif argument.type in ("list", "object", "messages"):
        with suppress(ValueError):
            if type(text := media.as_plain_value(value)) is str:
                budget.spend_values(text.encode())
    budget.take_time(len(argument.choices) // VALUES_PER_STEP)


def _missing(argument: Argument) -> InvalidArguments:
    return InvalidArguments(f"Missing required argument: {argument.name}")
