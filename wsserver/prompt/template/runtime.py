"""The values that a template can hold besides JSON data, and what handling any value costs.

No attribute of a Python object is ever read for a template: `look_up` knows only keys and indexes.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, MappingView, Sized
from itertools import chain
from typing import Any

import orjson
from jinja2 import TemplateError, Undefined

from wsserver.errors import InvalidArguments, LimitExceeded
from wsserver.limits import Budget
from wsserver.prompt.arguments import ABSENT, own_digits
from wsserver.prompt.problems import Location
from wsserver.prompt.template.data_as_text import GIVEN_TEXT
from wsserver.prompt.template.dialect import Dialect
from wsserver.prompt.template.originals import HAVE_ATTRIBUTES

# Handling one item or line in Python costs about as much as scanning this many bytes.
ITEM_BYTES = 32
# Python hashes a tuple by recursion with no guard, and orjson writes 254 levels.
MAX_VALUE_DEPTH = 250
_UNPAID_BYTES = 4096
OWN_CODE_HINT = "If it is your app's own, apply it there, and pass the result as an argument"


class TypeMismatch(Exception):
    """A value that an operation cannot take. The text says what it takes."""


# What an operation raises for values that do not suit it.
OPERAND_ERRORS = (TypeMismatch, TemplateError, TypeError, ValueError, ArithmeticError, LookupError)


def type_mismatch(location: Location, reason: object) -> InvalidArguments:
    if isinstance(reason, KeyError):
        reason = f"there is no key {reason}"
    return InvalidArguments(
        f"Invalid arguments for the template at {location}: {str(reason)[:300]}"
    )


class Function:
    """A macro, or anything else that a template can call. It takes a list and a dict."""

    __slots__ = ("call", "name")

    def __init__(self, name: str, call: Callable[[list[Any], dict[str, Any]], Any]) -> None:
        self.name = name
        self.call = call

    def __repr__(self) -> str:
        return f"<Macro {self.name!r}>"


class Namespace(dict[str, Any]):
    """The one kind of object whose keys `set` can assign. An imported template is one too."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"<Namespace {super().__repr__()}>"

    def __bool__(self) -> bool:
        return True


class Lazy(Iterator[Any]):
    """What Jinja's `map` and `select` give: always true, with no length, and good for one pass."""

    __slots__ = ("_remaining", "all_items")

    def __init__(self, items: list[Any]) -> None:
        self.all_items = items
        self._remaining = iter(items)

    def __next__(self) -> Any:
        return next(self._remaining)

    def __repr__(self) -> str:
        return "<generator>"


class IncompleteText(str):
    """Text that was made from keys that the data lacks. They are reported if it is printed."""

    paths: tuple[str, ...]


class AbsentKey(IncompleteText):
    """Stands for ABSENT in the full language, where a value may be printed far from its look-up."""


class UndefinedKey(Undefined):
    """The same in Jinja's dialect. It equals any other Undefined."""

    __slots__ = ("paths",)
    paths: tuple[str, ...]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Undefined)

    def __hash__(self) -> int:
        return hash(Undefined())


def is_absent(value: Any) -> bool:
    return value is ABSENT or type(value) is AbsentKey


def is_undefined(value: Any) -> bool:
    return value is ABSENT or isinstance(value, (AbsentKey, Undefined))


def without_paths(value: Any) -> Any:
    """For a value that the template has tested, so that printing it reports nothing."""
    if type(value) is UndefinedKey:
        return Undefined(value._undefined_hint, value._undefined_obj, value._undefined_name)
    if type(value) is AbsentKey:
        return ABSENT
    return str(value) if type(value) is IncompleteText else value


def missing_paths_in(budget: Budget, value: Any) -> tuple[str, ...]:
    """Of the keys that the value, or anything that it holds, was made from."""
    paths: dict[str, None] = {}
    seen: set[int] = set()
    queue = deque([value])
    while queue:
        each = queue.popleft()
        if isinstance(each, (IncompleteText, UndefinedKey)):
            paths |= dict.fromkeys(each.paths)
        elif type(each) is Lazy:
            queue.append(each.all_items)
        elif isinstance(each, _CONTAINERS) and id(each) not in seen:
            seen.add(id(each))
            budget.scan(len(each) * ITEM_BYTES)
            queue.extend(chain.from_iterable(_held_by(each)))
    return tuple(paths)


def look_up(data: Any, key: Any, dialect: Dialect) -> Any:
    """A key of Jinja's Undefined is an error. The caller weighs the key."""
    try:
        if isinstance(data, dict) or (isinstance(key, int) and isinstance(data, _SEQUENCES)):
            return data[key]
        if isinstance(data, tuple) and type(data) is not tuple:
            return data[_GROUP_KEYS[key]]
        if isinstance(data, HAVE_ATTRIBUTES) and isinstance(key, str):
            return data.attribute(key)
    except (LookupError, TypeError):
        pass
    if not dialect.has_undefined:
        return ABSENT
    return data[key] if isinstance(data, Undefined) else Undefined(obj=data, name=key)


# Of the named tuples that `groupby` gives, which are the only ones that a template can hold.
_GROUP_KEYS = {"grouper": 0, "list": 1}
_SEQUENCES = (list, str, tuple, range)
_CONTAINERS = (list, tuple, dict, MappingView, range)


def weigh(budget: Budget, value: Any) -> int:
    """Pay for reading all of a value. Returns about how long its text is."""
    if isinstance(value, str):
        budget.scan(len(value))
        return len(value)
    return measure(budget, value)[0]


def measure(budget: Budget, value: Any) -> tuple[int, int]:
    """Its size and depth. It pays as it goes, since a value may hold another twice, or itself."""
    size = paid = depth = 0
    level: Iterable[Any] = (value,)
    while True:
        below: list[Iterable[Any]] = []
        for each in level:
            if isinstance(each, str):
                size += len(each)
            elif isinstance(each, int):
                size += each.bit_length() // 3
            elif each is not None and type(each) is not float and isinstance(each, _CONTAINERS):
                below += _held_by(each)
                size += (len(each) + 1) * ITEM_BYTES * (1 + isinstance(each, dict))
            if size - paid > _UNPAID_BYTES:
                budget.scan(size - paid)
                paid = size
        if not below:
            budget.scan(size - paid)
            return size, depth
        level, depth = chain.from_iterable(below), depth + 1
        if depth > MAX_VALUE_DEPTH:
            raise LimitExceeded(f"A value is nested over {MAX_VALUE_DEPTH} deep, or holds itself")


def _held_by(container: Any) -> tuple[Collection[Any], ...]:
    return (container.keys(), container.values()) if isinstance(container, dict) else (container,)


def items_of(budget: Budget, value: Any) -> list[Any]:
    """A new list. Raises TypeError for a value that cannot be looped over."""
    if isinstance(value, Sized):
        budget.scan(len(value) * ITEM_BYTES)
    return list(value)


def materialized(value: Any) -> Any:
    """For an operation that reads all of a value, which must be able to weigh it first."""
    return list(value) if type(value) is Lazy else value


def as_json_text(value: Any) -> str:
    """How our own dialect prints. Raises TypeError."""
    if isinstance(value, str):
        return value
    return orjson.dumps(value, default=_as_json, option=orjson.OPT_NON_STR_KEYS).decode()


def _as_json(value: Any) -> Any:
    if isinstance(value, float):
        return own_digits(value)
    return None if isinstance(value, Undefined) else list(value)


def copy_of(value: Any) -> Any:
    """Of a caller's value, for a template that changes lists or objects."""
    is_changeable = isinstance(value, list | dict)
    return orjson.loads(orjson.dumps(value, default=own_digits)) if is_changeable else value


def decoded(budget: Budget, value: Any) -> Any:
    """The list or object in a host's JSON text. Any other value is returned as it is."""
    if type(value) not in GIVEN_TEXT or value.lstrip()[:1] not in ("[", "{"):
        return value
    budget.scan(len(value))
    budget.spend_values(value.encode())
    try:
        return copy_of(orjson.loads(value))  # which refuses deep nesting
    except (ValueError, TypeError):
        return value
