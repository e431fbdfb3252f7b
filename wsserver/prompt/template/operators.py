"""Arithmetic, comparison and formatting as Python does them. Each pays before it works."""

import operator
import re
from collections.abc import Callable, Mapping, Sequence, Set
from string import Formatter
from typing import Any

from wsserver.errors import LimitExceeded
from wsserver.limits import Budget
from wsserver.prompt.template.containers import Listed, Row
from wsserver.prompt.template.dialect import Dialect
from wsserver.prompt.template.originals import Original
from wsserver.prompt.template.runtime import (
    ITEM_BYTES,
    TypeMismatch,
    is_absent,
    look_up,
    materialized,
    weigh,
)

MAX_INTEGER_BITS = 4096
_SEQUENCES = (str, list, tuple)
_PERCENT_FIELD = re.compile(r"%(?:\([^)]{0,200}\))?([^a-zA-Z%(]*)")
_DIGITS = re.compile(r"\d+")
_FIELD_PART = re.compile(r"[^.[\]]+")

Operator = Callable[[Budget, Any, Any], Any]


def size_of(value: Any) -> int:
    """Of text, or of a list's own items, without what they hold."""
    return len(value) * (1 if isinstance(value, str) else ITEM_BYTES)


def _check_bits(budget: Budget, bits: int) -> None:
    if bits > MAX_INTEGER_BITS:
        raise LimitExceeded(f"A number is too large: the limit is {MAX_INTEGER_BITS:,} bits")
    budget.scan(bits // 2)


def _add(budget: Budget, left: Any, right: Any) -> Any:
    if isinstance(left, _SEQUENCES) and isinstance(right, _SEQUENCES):
        # What `tojson` or `escape` gave escapes any text that is added to it.
        budget.scan((size_of(left) + size_of(right)) * (1 if type(left) is type(right) else 6))
    return _bounded(budget, left + right)


def _multiply(budget: Budget, left: Any, right: Any) -> Any:
    for sequence, count in ((left, right), (right, left)):
        is_repeated = isinstance(sequence, _SEQUENCES) and type(sequence) is not Original
        if is_repeated and isinstance(count, int):
            budget.scan(size_of(sequence) * count)
    return _bounded(budget, left * right)


def _power(budget: Budget, left: Any, right: Any) -> Any:
    if isinstance(left, int) and isinstance(right, int):
        _check_bits(budget, max(max(left.bit_length() - 1, 0) * right, right.bit_length()))
    return _bounded(budget, left**right)


def _modulo(budget: Budget, left: Any, right: Any) -> Any:
    is_pattern = isinstance(left, str) and type(left) is not Original
    return percent_format(budget, left, right) if is_pattern else left % right


def _bounded(budget: Budget, value: Any) -> Any:
    """The operands were within the limit too, so working it out was quick."""
    if type(value) is int:
        _check_bits(budget, value.bit_length())
    return value


def _subtract(budget: Budget, left: Any, right: Any) -> Any:
    # Python would take the difference of two objects' keys, as a set.
    if isinstance(left, Set) or isinstance(right, Set):
        raise TypeMismatch("'-' takes numbers")
    return _bounded(budget, left - right)


ARITHMETIC: dict[str, Operator] = {
    "+": _add,
    "-": _subtract,
    "*": _multiply,
    "/": lambda budget, left, right: left / right,
    "//": lambda budget, left, right: left // right,
    "%": _modulo,
    "**": _power,
}


def percent_format(budget: Budget, pattern: str, values: Any) -> str:
    if isinstance(values, Listed | Row) and values.kind == "tuple" and "%(" not in pattern:
        # With one field for several items, it is printed whole.
        values = tuple(values) if len(values) <= pattern.count("%") else values
    values = tuple(map(materialized, values)) if isinstance(values, tuple) else materialized(values)
    budget.scan(len(pattern) + pattern.count("%") * ITEM_BYTES * 8)
    fields = _PERCENT_FIELD.findall(pattern)
    if any("*" in field for field in fields):
        raise TypeMismatch("a format's width is written in it, and not given with '*'")
    # A field with a name can print its value again and again.
    size = weigh(budget, values)
    budget.scan(sum(map(_width_in, fields)) + size * (pattern.count("%(") + 1) * 6)
    return _whole(pattern % values)


class _Formatter(Formatter):
    """`str.format`, whose fields reach keys and indexes, and no attribute."""

    def __init__(self, budget: Budget, dialect: Dialect) -> None:
        self._budget = budget
        self._dialect = dialect

    def get_field(self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        self._budget.spend_steps(1 + len(field_name) // 8)
        parts = [
            int(each) if each.isdecimal() else each for each in _FIELD_PART.findall(field_name)
        ]
        value = self.get_value(parts[0], args, kwargs)
        for key in parts[1:]:
            value = look_up(value, key, self._dialect)
        weigh(self._budget, value)
        return value, parts[0]

    def format_field(self, value: Any, format_spec: str) -> Any:
        self._budget.scan(len(format_spec) + _width_in(format_spec))
        return super().format_field(value, format_spec)


def brace_format(
    budget: Budget, pattern: str, args: Sequence[Any], kwargs: Mapping[str, Any], dialect: Dialect
) -> str:
    budget.scan(len(pattern) + (pattern.count("{") + pattern.count("}")) * ITEM_BYTES * 4)
    return _whole(_Formatter(budget, dialect).vformat(pattern, args, kwargs))


def _width_in(field: str) -> int:
    # A float that is printed in full has up to 309 digits.
    return 309 + sum(int(digits[-18:]) for digits in _DIGITS.findall(field))


def _whole(text: str) -> str:
    """`%c` can make half of a surrogate pair, which no reply can carry. Raises ValueError."""
    text.encode()
    return text


def search_factor(needle: Any, text: Any) -> int:
    """How many times over `needle in text` may read the text, if it nearly matches everywhere.

    CPython's search is linear only for a long text (Objects/stringlib/fastsearch.h).
    """
    if not (isinstance(needle, str) and isinstance(text, str)) or len(text) >= 30_000:
        return 1
    if len(text) >= 2500 and len(needle) >= 100:
        # It starts as for a short text, but changes method once that proves slow.
        return 4
    return 1 + max(min(len(needle), len(text) - len(needle)), 0) // 16


def pay_for_comparison(budget: Budget, left: Any, right: Any, is_search: bool) -> None:
    """In the full language, where a value can be far larger than the memory that it takes."""
    if isinstance(right, str):
        budget.scan(len(right) * (search_factor(left, right) if is_search else 1))
    elif is_search and isinstance(right, dict) and type(right) is not Row:
        weigh(budget, left)
    elif is_search and isinstance(right, list | tuple) and isinstance(left, str | int):
        budget.scan(len(right) * (4 + (len(left) if isinstance(left, str) else 0) // 4))
    elif is_search or not isinstance(left, str | int):
        weigh(budget, left)
        weigh(budget, right)


# What is absent is false, and these test that first because it is quicker.
def _is_in(item: Any, container: Any) -> bool:
    if not container and is_absent(container):
        return False
    if not item and is_absent(item) and isinstance(container, str):
        return False
    return item in container


def _ordering(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def ordered(left: Any, right: Any) -> Any:
        if (not left and is_absent(left)) or (not right and is_absent(right)):
            return False
        return compare(left, right)

    return ordered


COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": _ordering(operator.lt),
    "lteq": _ordering(operator.le),
    "gt": _ordering(operator.gt),
    "gteq": _ordering(operator.ge),
    "in": _is_in,
    "notin": lambda item, container: not _is_in(item, container),
}
