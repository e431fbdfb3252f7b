"""Containers that became a list or an object. Each prints as that, and acts as it did before.

Where it cannot, it raises an error that names its argument.
"""

import operator
from collections.abc import Callable, Iterator, Set
from contextlib import suppress
from functools import cached_property
from typing import Any

from wsserver.prompt.template.data_as_text import GIVEN_TEXT
from wsserver.prompt.template.originals import Origin


def _ordering(compare: Callable[[Any, Any], bool]) -> Any:
    def order(self: "_Collection", other: Any) -> bool:
        with suppress(TypeError):
            other = tuple(other) if type(other) is list else _original(other)
            return compare(self.original, other)
        return bool(self.refuse("put in order with the other value"))

    return order


class _Collection:
    kind: str
    origin: Origin

    def __init__(self, items: Any, kind: str, origin: Origin) -> None:
        super().__init__(items)  # type: ignore[call-arg]
        self.kind, self.origin = kind, origin

    # These are kept, since a template pays for a look-up and not for the size of what it reads.
    @cached_property
    def original(self: Any) -> Any:
        return frozenset(self) if self.kind == "set" else tuple(self)

    @cached_property
    def _hash(self) -> int:
        return hash(self.original)

    def refuse(self, what: str) -> Any:
        self.origin.refuse(self.kind, what)

    def refuse_arithmetic(self, _: object) -> Any:
        self.refuse("compute with in this way")

    def __eq__(self, other: Any) -> bool:
        if isinstance(other, _Collection | tuple | Set):
            try:
                is_same = bool(self.original == _original(other))
            except TypeError:
                return bool(self.refuse("compare"))
            # Databases' rows differ on whether they equal a tuple.
            kinds = {self.kind, getattr(other, "kind", "tuple")}
            if is_same and "row" in kinds and not (len(kinds) == 1 and super().__eq__(other)):
                self.refuse("compare with a tuple, or a row of other columns")
            return is_same
        if isinstance(self, Row) and type(other) is list:
            return self.in_order == other
        if is_same := super().__eq__(other) is True:
            self.origin.check_may_equal_json(self.kind)
        return is_same

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return self._hash

    __lt__, __le__ = _ordering(operator.lt), _ordering(operator.le)
    __gt__, __ge__ = _ordering(operator.gt), _ordering(operator.ge)
    __sub__ = __rsub__ = refuse_arithmetic


def _original(value: Any) -> Any:
    return value.original if isinstance(value, _Collection) else value


class Listed(_Collection, list[Any]):  # type: ignore[misc]
    """A tuple or a set."""

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Listed(found, "tuple", self.origin) if type(index) is slice else found

    def _joined(self, left: Any, right: Any) -> Any:
        if not (isinstance(left, list | tuple) and isinstance(right, list | tuple)):
            return NotImplemented
        items = [*left, *right]
        return items if list in (type(left), type(right)) else Listed(items, "tuple", self.origin)

    def __add__(self, other: Any) -> Any:
        return self._joined(self, other)

    def __radd__(self, other: Any) -> Any:
        return self._joined(other, self)

    def __mul__(self, count: Any) -> Any:
        return Listed(super().__mul__(count), "tuple", self.origin)

    __rmul__ = __mul__


class Row(_Collection, dict[Any, Any]):  # type: ignore[misc]
    """A named tuple or a database's row: a sequence of values, which also have names."""

    @cached_property
    def in_order(self) -> Listed:
        if self.kind == "partial row":
            self.refuse("read by position, since two of its columns have one name")
        return Listed(self.values(), "tuple", self.origin)

    def __getitem__(self, key: Any) -> Any:
        return self.in_order[key] if isinstance(key, int) else super().__getitem__(key)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.in_order)

    def __reversed__(self) -> Iterator[Any]:
        return reversed(self.in_order)

    def __contains__(self, item: object) -> bool:
        return item in self.in_order

    __add__ = __radd__ = __mul__ = __rmul__ = _Collection.refuse_arithmetic


class Keyed(dict[Any, Any]):
    """An object with keys that are not text. JSON made text of them, so that finds them too."""

    def __init__(self, items: Any, by_text: dict[str, Any], origin: Origin) -> None:
        super().__init__(items)
        self._by_text = by_text
        self._origin = origin

    def _own(self, key: Any) -> Any:
        if type(key) not in GIVEN_TEXT or key not in self._by_text or super().__contains__(key):
            return key
        self._origin.check_may_equal_json("a key that is not text")
        return self._by_text[key]

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(self._own(key))

    def __contains__(self, key: object) -> bool:
        return super().__contains__(self._own(key))

    def get(self, key: Any, default: Any = None) -> Any:
        return super().get(self._own(key), default)


class Defaulting(Keyed):
    """A `Counter`, or another mapping that has a value for any key."""

    def __init__(self, items: dict[Any, Any], missing: list[Any], origin: Origin) -> None:
        super().__init__(items, items._by_text if isinstance(items, Keyed) else {}, origin)
        self._missing = missing

    def __missing__(self, key: Any) -> Any:
        match self._missing:
            case [list() | dict() as empty]:
                return type(empty)()
            case [value]:
                return value
        return self._origin.refuse("a mapping with defaults", "read a missing key of")

    def _refuse(self, _: object) -> Any:
        self._origin.refuse("a mapping with defaults", "compute with in this way")

    __add__ = __sub__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse
