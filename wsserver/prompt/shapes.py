"""What a caller's values were before they became JSON, which travels beside them as their shapes.

A shape is one of these, and is left out wherever JSON says it all:

    "decimal"                              the kind of value that a text stands for
    {"enum": NAME, "plain": BOOL}          a member; a plain one does not equal its value
    {"items": [SHAPE], "of": [INDEX]}      a list; with no "of", every item has the first shape
    {"values": {KEY: SHAPE}, "keys": {KEY: SHAPE}}    an object; a key's shape can be "json"

A list or an object can also have a "kind", which is "tuple", "set", "row" (of a database) or
"partial row" (whose columns share a name), or else "missing": a list of what a key that it lacks
gives, which is empty if that is not known.
"""

import ipaddress
import math
import os
from collections import ChainMap, Counter, UserString, defaultdict
from collections.abc import Callable, Mapping, MappingView, Sequence, Set
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, Flag
from numbers import Number
from typing import Any
from uuid import UUID

import orjson

# Among the arguments. No prompt can have an argument of this name.
SHAPES_KEY = "wsserver/shapes"

_KINDS: list[tuple[Any, str | None]] = [
    ((str, UserString, bytes, bytearray, memoryview), None),
    (Decimal, "decimal"),
    (Number, "number"),
    (datetime, "datetime"),
    (date, "date"),
    (time, "time"),
    (timedelta, "duration"),
    (UUID, "uuid"),
    (os.PathLike, "path"),
    ((ipaddress.IPv4Interface, ipaddress.IPv6Interface), "object"),
    ((ipaddress.IPv4Address, ipaddress.IPv6Address), "address"),
]
_PLAIN = frozenset((str, int, bool, type(None)))


class ShapeFinder:
    """Compares a value with its JSON. Raises TypeError where that lost something for good."""

    def __init__(
        self, steps: Mapping[int, tuple[Any, Any]], in_order: Callable[[Any], list[Any]]
    ) -> None:
        """`steps` has, by id, each value that was replaced on its way to JSON, and by what."""
        self._steps = steps
        self._in_order = in_order

    def shape_of(self, value: Any, data: Any) -> Any:
        if type(value) in _PLAIN:
            return None
        shape, own = self._of_contents(value, data), _of_container(value, data)
        return (shape or {}) | own if own else shape

    def _of_contents(self, value: Any, data: Any) -> Any:
        if isinstance(value, Enum):
            if type(data) not in (str, int):
                return self.shape_of(value.value, data)
            return {"enum": value.name, "plain": not isinstance(value, str | int | Flag)}
        if getattr(value, "__pydantic_root_model__", False):
            return self.shape_of(value.root, data)
        is_model = hasattr(type(value), "model_dump") or hasattr(type(value), "__fields__")
        if type(data) is str and not hasattr(value, "tolist"):
            kind = next((kind for kinds, kind in _KINDS if isinstance(value, kinds)), "object")
            return None if is_model else kind
        if id(value) in self._steps and not is_model:
            return self.shape_of(self._steps[id(value)][1], data)
        if data is None and isinstance(value, float) and not math.isfinite(value):
            raise TypeError(f"{value} is not a number that JSON has; pass None, or text")
        if type(data) is dict:
            return self._of_object(value, data)
        return self._of_list(value, data) if type(data) is list else None

    def _of_list(self, value: Any, data: list[Any]) -> Any:
        if isinstance(value, Set) and not isinstance(value, MappingView):
            value = self._in_order(value)
        if not isinstance(value, Sequence) or len(value) != len(data):
            return None
        shapes = [*map(self.shape_of, value, data)]
        if not any(shapes):
            return None
        # Rows mostly have one shape, which is then sent once.
        indexes: dict[bytes, int] = {}
        order = [indexes.setdefault(orjson.dumps(each), len(indexes)) for each in shapes]
        distinct = [*map(orjson.loads, indexes)]
        return {"items": distinct} | ({"of": order} if len(distinct) > 1 else {})

    def _of_object(self, value: Any, data: dict[str, Any]) -> Any:
        keys = {}
        if not isinstance(value, Mapping):
            parts = [_field(value, name) for name in data]
        elif len(value) == len(data):
            parts = [*value.values()]
            pairs = zip(value, data, strict=True)
            keys = {text: self._of_key(key, text) for key, text in pairs if type(key) is not str}
        elif all(isinstance(key, str) for key in value):
            parts = [*map(value.get, data)]
        else:
            raise TypeError("two keys of a mapping have the same text")
        shapes = zip(data, map(self.shape_of, parts, data.values()), strict=True)
        values = {key: shape for key, shape in shapes if shape}
        if keys := {key: shape for key, shape in keys.items() if shape}:
            return {"values": values, "keys": keys}
        return {"values": values} if values else None

    def _of_key(self, key: Any, text: str) -> Any:
        number = key.value if isinstance(key, Enum) else key
        if number is not None and not isinstance(number, int | float):
            return self.shape_of(key, text)
        shape = self.shape_of(key, None if text == "null" else number)
        return shape | {"json": True} if shape else "json"


def _of_container(value: Any, data: Any) -> dict[str, Any] | None:
    if type(value) in (list, dict) or type(data) not in (list, dict):
        return None
    if isinstance(value, tuple | Set):
        return {"kind": "tuple" if isinstance(value, tuple) else "set"}
    if type(data) is list or isinstance(value, ChainMap):
        return None
    if isinstance(value, Sequence) and not isinstance(value, Mapping):
        return {"kind": "row" if len(value) == len(data) else "partial row"}
    # Any other factory is the program's own code, which may have effects.
    make: Any = value.default_factory if isinstance(value, defaultdict) else None
    if isinstance(value, Counter) or make in (int, float, bool, str, list, dict):
        return {"missing": [(make or int)()]}
    has_missing = make if isinstance(value, defaultdict) else hasattr(type(value), "__missing__")
    return {"missing": []} if has_missing else None


def _field(record: Any, key: str) -> Any:
    """A model may have been written with its aliases."""
    if not hasattr(record, key):
        fields = getattr(type(record), "__pydantic_fields__", {})
        key = next((name for name, f in fields.items() if f.serialization_alias == key), key)
    return getattr(record, key, None)
