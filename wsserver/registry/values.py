"""Argument values: how each type is read from what a caller sent, and how values print."""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import orjson

from wsserver.registry.history import is_history


class _Absent(str):
    __slots__ = ()


# An optional argument with no value, or a key that data lacks: empty, false, and told
# apart from "" by the `default` filter.
ABSENT = _Absent()

_INTEGER = re.compile(r"[+-]?[0-9]{1,20}")
_DECIMAL = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)
# orjson's range: it cannot write an integer outside it.
_INTEGERS = range(-(2**63), 2**64)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def as_json_data(value: Any) -> Any:
    """A copy made only of what JSON has, with no part shared. Raises TypeError."""
    return orjson.loads(orjson.dumps(value))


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


def _data_that(fits: Callable[[Any], bool]) -> Callable[[Any], Any]:
    def convert(value: Any) -> Any:
        data = orjson.loads(value) if isinstance(value, str) else value
        # Refuses deep nesting: orjson writes 254 levels, and the brackets stand for a reply's own.
        orjson.dumps([[[[[[[[data]]]]]]]])
        if not fits(data):
            raise ValueError
        return data

    return convert


class ValueType(NamedTuple):
    # Takes JSON data. Raises ValueError or TypeError for a value that does not fit.
    convert: Callable[[Any], Any]
    expected: str


TYPES = {
    "string": ValueType(as_text, "a string"),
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
        _data_that(is_history), 'a list of messages, such as [{"role": "user", "content": "Hi"}]'
    ),
}
