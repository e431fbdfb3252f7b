"""Our own dialect's filters. Each pays for the text that it reads or adds, before the work."""

import json
import re
from collections.abc import Callable, Collection
from typing import Any

from jinja2.filters import do_indent

from wsserver.limits import BYTES_PER_STEP, Budget
from wsserver.prompt.arguments import ABSENT
from wsserver.prompt.template.runtime import (
    ITEM_BYTES,
    AbsentKey,
    TypeMismatch,
    as_json_text,
    is_absent,
)

MAX_INDENT = 1000
_BACKTICKS = re.compile("```+")


def _read(budget: Budget, value: Any) -> str:
    text = value if type(value) is str else str(as_json_text(value))
    if len(text) >= BYTES_PER_STEP:
        budget.spend_steps(len(text) // BYTES_PER_STEP)
    return text


def _width(width: Any) -> int:
    if type(width) is not int or not 0 <= width <= MAX_INDENT:
        raise TypeMismatch(f"an indent is a whole number from 0 to {MAX_INDENT}")
    return width


def default(budget: Budget, value: Any, /, default_value: Any = "", boolean: Any = False) -> Any:
    falls_back = not value and (value is ABSENT or boolean or type(value) is AbsentKey)
    return default_value if falls_back else value


def join(budget: Budget, value: Any, /, d: Any = "") -> str:
    if (isinstance(value, str) or not isinstance(value, Collection)) and not is_absent(value):
        raise TypeMismatch("'join' takes a list")
    separator = _read(budget, d)
    budget.scan(len(value) * (len(separator) + ITEM_BYTES))
    items = [as_json_text(item) for item in value]
    budget.scan(sum(map(len, items)))
    return separator.join(items)


def length(budget: Budget, value: Any, /) -> int:
    if not isinstance(value, Collection):
        raise TypeMismatch("'length' takes text, a list or an object")
    return len(value)


def lower(budget: Budget, value: Any, /) -> str:
    return _read(budget, value).lower()


def upper(budget: Budget, value: Any, /) -> str:
    return _read(budget, value).upper()


def trim(budget: Budget, value: Any, /) -> str:
    return _read(budget, value).strip()


def indent(
    budget: Budget, value: Any, /, width: Any = 4, first: Any = False, blank: Any = False
) -> str:
    text = _read(budget, value)
    prefix = width if isinstance(width, str) else " " * _width(width)
    budget.scan((len(text.splitlines()) + 1) * (len(prefix) + ITEM_BYTES))
    return do_indent(text, prefix, first, blank)


def tojson(budget: Budget, value: Any, /, indent: Any = None) -> str:
    if is_absent(value):
        return "null"
    if indent is None:
        return _read(budget, [value])[1:-1]
    # Indenting multiplies the size of nested data, so it is charged piece by piece.
    pieces = []
    unpaid = 0
    for piece in json.JSONEncoder(
        ensure_ascii=False, indent=_width(indent), default=list
    ).iterencode(value):
        pieces.append(piece)
        unpaid += len(piece) + ITEM_BYTES
        if unpaid > 4096:
            budget.scan(unpaid)
            unpaid = 0
    budget.scan(unpaid)
    return "".join(pieces)


def fence(budget: Budget, value: Any, /, language: Any = "") -> str:
    code = value if type(value) is str else as_json_text(value)
    tag = language if type(language) is str else as_json_text(language)
    if steps := (len(code) + len(tag)) // BYTES_PER_STEP:
        budget.spend_steps(steps)
    text, scanned = fenced(code, tag)
    budget.scan(scanned)
    return text


def fenced(code: str, tag: str = "") -> tuple[str, int]:
    """The block, and what its runs of backticks cost, as bytes scanned."""
    if not tag.isalnum():
        # A line break or a backtick in the tag would end the opening fence.
        tag = " ".join(tag.replace("`", "").split())
    ticks, scanned = "```", 0
    # Looking for one character is several times faster than for three.
    if "`" in code and ticks in code:
        runs = _BACKTICKS.findall(code)
        ticks, scanned = max(runs) + "`", len(runs) * ITEM_BYTES // 4
    line_end = "" if code[-1:] == "\n" else "\n"
    return f"{ticks}{tag}\n{code}{line_end}{ticks}", scanned


FILTERS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (default, fence, indent, join, length, lower, tojson, trim, upper)
}
# The level of the language that has each. One that is not listed here is sent to no replica.
FILTER_LEVELS = dict.fromkeys(
    ("default", "fence", "indent", "join", "length", "lower", "tojson", "trim", "upper"), 1
)
