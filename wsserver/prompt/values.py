"""A Python program's values as JSON data, which is all that a server or a template ever sees.

Other packages' types are known by their methods, so that none of them has to be installed.
"""

import copy
import io
import ipaddress
import marshal
import os
from collections import UserString, deque
from collections.abc import Iterable, Iterator, Mapping, MappingView, Sequence, Set
from contextlib import suppress
from dataclasses import fields, is_dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from itertools import islice
from types import SimpleNamespace
from typing import Any

import orjson

from wsserver.errors import InvalidArguments
from wsserver.prompt import media
from wsserver.prompt.messages import Audio, Image, Resource, to_block
from wsserver.prompt.shapes import SHAPES_KEY, ShapeFinder

# An iterator may have no end. No server takes this many values.
MAX_ITEMS = 1_000_000

_OPTIONS = orjson.OPT_NON_STR_KEYS | orjson.OPT_PASSTHROUGH_DATACLASS
_BYTES = (bytes, bytearray, memoryview)
_PRINTED = (
    *(Decimal, Fraction, complex, UserString),
    *(ipaddress.IPv4Address, ipaddress.IPv6Address, ipaddress.IPv4Network, ipaddress.IPv6Network),
)
_PROVIDERS = ("openai.", "anthropic.")


def as_json_data(value: Any) -> Any:
    """A copy made only of what JSON has, with no part shared. Raises TypeError."""
    return _data_and_shape(value)[0]


def _data_and_shape(value: Any) -> tuple[Any, Any]:
    steps: dict[int, tuple[Any, Any]] = {}

    def step(part: Any) -> Any:
        # With the part itself, so that no other gets its id.
        steps[id(part)] = part, (simpler := _simpler(part))
        return simpler

    try:
        data = orjson.loads(orjson.dumps(value, default=step, option=_OPTIONS))
    except TypeError as error:
        raise TypeError(str(error.__cause__ or error)) from None
    if not steps and _is_built_in(value) and data == value:
        return data, None
    return data, ShapeFinder(steps, _in_order).shape_of(value, data)


def _is_built_in(value: Any) -> bool:
    """Whether it holds no subclass, such as an enum that equals its value. This is quick."""
    try:
        return bool(marshal.dumps(value))
    except ValueError:
        return False


def as_json_arguments(given: Any) -> Mapping[str, Any]:
    """A caller's arguments as a server would get them. Raises InvalidArguments."""
    if type(given) is not dict:
        given = _simpler(given) if is_dataclass(given) else dict(given or ())
    for key, value in given.items():
        if type(value) is str:
            # Other text may hold half of a surrogate pair, which cannot be sent.
            is_plain = value.isascii()
        else:
            is_plain = type(value) is bool or (type(value) is int and value.bit_length() < 64)
        if not is_plain or type(key) is not str:
            return _converted(given)
    return given  # type: ignore[no-any-return]


def _converted(given: Mapping[Any, Any]) -> dict[str, Any]:
    arguments, shapes = {}, {}
    for key, value in given.items():
        name = _as_name(key)
        arguments[name], shape = _as_argument(name, value)
        if shape:
            shapes[name] = shape
    return arguments | {SHAPES_KEY: shapes} if shapes else arguments


def not_json(error: Exception) -> InvalidArguments:
    return InvalidArguments(f"Invalid arguments: they must be JSON data ({error})")


def _as_name(key: object) -> str:
    if not isinstance(key, str):
        raise not_json(TypeError(f"the name {key!r} is not a string"))
    return str(_as_argument("a name", key)[0])


def _as_argument(name: str, value: Any) -> tuple[Any, Any]:
    """Its JSON and its shape."""
    if type(value) is bool or (type(value) is str and value.isascii()):
        return value, None
    try:
        if type(value) is str:
            value.encode()
            return value, None
        if isinstance(value, _BYTES):
            # Only the prompt knows whether these are a file or text.
            return media.bytes_block(bytes(value)), None
        return _data_and_shape(value)
    except UnicodeEncodeError:
        raise not_json(TypeError(f"in {name}, text has half of a surrogate pair")) from None
    except TypeError as error:
        raise not_json(TypeError(f"in {name}, {error}")) from None


def _simpler(value: Any) -> Any:
    """One step toward JSON, for a value that orjson does not know."""
    kind = type(value)
    match value:
        case Image() | Audio() | Resource(data=bytes()):
            return to_block(value)
        case bytes() | bytearray() | memoryview():
            return media.as_text_or_data_url(bytes(value))
        case type():
            raise TypeError(f"{value.__name__} is a class, and not one of its instances")
        case io.IOBase():
            raise TypeError("an open file is not data; pass what it holds")
        case timedelta():
            return _iso_duration(value)
        case date() | time():
            return value.isoformat()
        case os.PathLike():
            return os.fsdecode(value)
        case float():
            return float(value)
    if isinstance(value, _PRINTED):
        return str(value)
    if hasattr(kind, "model_dump"):
        return _dump_model(value)
    if hasattr(kind, "__pydantic_serializer__") and not kind.__module__.startswith("pydantic_ai"):
        # A dataclass of pydantic's, which may exclude or mask fields.
        mode = "python" if _holds_binary(value) else "json"
        return kind.__pydantic_serializer__.to_python(_with_sorted_sets(value), mode=mode)
    if (found := _public_fields(value)) is not None:
        # The result of a tool in pydantic-ai, as the text that the model was sent.
        if hasattr(kind, "model_response_str") and value.content is not None and not value.files:
            found["content"] = value.model_response_str(wrap_if_error=False)
        return found
    if hasattr(kind, "__fields__") and hasattr(kind, "json"):  # pydantic 1
        return orjson.Fragment(value.json())
    if hasattr(kind, "columns") and hasattr(kind, "to_dict"):  # a table, as its rows
        return value.to_dicts() if hasattr(kind, "to_dicts") else value.to_dict(orient="records")
    if hasattr(kind, "tolist"):  # an array, or one of its numbers
        return _items_of_array(value)
    if isinstance(value, Mapping) or (isinstance(value, Sequence) and hasattr(kind, "keys")):
        return dict(value)
    if isinstance(value, Set) and not isinstance(value, MappingView):
        return _in_order(value)
    if isinstance(value, Sequence | MappingView | Iterator):
        if len(items := [*islice(value, MAX_ITEMS + 1)]) > MAX_ITEMS:  # type: ignore[arg-type]
            raise TypeError(f"a {kind.__name__} has over {MAX_ITEMS:,} items")
        return items
    if kind.__module__.startswith("pydantic") and kind.__name__.endswith(("Url", "Dsn")):
        return str(value)
    raise TypeError(f"{kind.__name__} has no JSON form; pass its data, as a dict or a dataclass")


def _items_of_array(value: Any) -> Any:
    """numpy gives times that are finer than Python's as bare integers."""
    unit = str(getattr(value, "dtype", "")) if type(value).__module__ == "numpy" else ""
    if unit == "datetime64[ns]":
        return value.astype(str).tolist()
    if unit == "timedelta64[ns]":
        return value.astype("timedelta64[us]").tolist()
    return value.tolist()


def _public_fields(value: Any) -> dict[str, Any] | None:
    """Of a record of any kind, or None if it is not one."""
    kind = type(value)
    names: Any
    if isinstance(value, SimpleNamespace):
        names = vars(value)
    elif is_dataclass(value):
        names = [each.name for each in fields(value)] if hasattr(kind, "__slots__") else vars(value)
    elif hasattr(kind, "__attrs_attrs__"):
        names = [each.name for each in kind.__attrs_attrs__]
    elif hasattr(kind, "__struct_fields__"):
        names = kind.__struct_fields__
    elif hasattr(kind, "_asdict"):
        return dict(value._asdict())
    else:
        return None
    return {name: getattr(value, name) for name in names if not name.startswith("_")}


def _dump_model(model: Any) -> Any:
    if not any(each.__module__.startswith(_PROVIDERS) for each in type(model).__mro__):
        return _dump_own_model(_with_sorted_sets(model))
    # As the SDKs do when one of their objects is sent back: the APIs refuse the other fields.
    return model.model_dump(
        mode="json",
        by_alias=True,
        exclude_unset=True,
        exclude=getattr(model, "__api_exclude__", None),
        warnings=False,
    )


def _dump_own_model(model: Any) -> Any:
    try:
        return model.model_dump(mode="json")
    except ValueError:
        # pydantic writes bytes as UTF-8. Fields that hold other bytes are left to `_simpler`.
        binary = {name for name, value in _parts_of(model) if _holds_binary(value)}
        if not binary:
            raise
    if getattr(model, "__pydantic_root_model__", False):
        return model.model_dump()
    return model.model_dump() | model.model_dump(mode="json", exclude=binary)


def _parts_of(value: Any) -> Iterable[tuple[Any, Any]]:
    """What a model, or a value in one, holds: each with its name, key or index."""
    if isinstance(value, dict):
        return value.items()
    if isinstance(value, (list, tuple, deque, set, frozenset)):
        return enumerate(value)
    if hasattr(value, "__pydantic_extra__"):
        return [*vars(value).items(), *(value.__pydantic_extra__ or {}).items()]
    if is_dataclass(value) and not isinstance(value, type):
        return [(each.name, getattr(value, each.name)) for each in fields(value)]
    return ()


def _holds_binary(value: Any) -> bool:
    if isinstance(value, bytes):
        return value.decode(errors="replace").encode() != value
    return any(_holds_binary(part) for _, part in _parts_of(value))


class _SortedSet(set[Any]):
    def __iter__(self) -> Iterator[Any]:
        return iter(_in_order(super().__iter__()))


class _SortedFrozenset(frozenset[Any]):
    def __iter__(self) -> Iterator[Any]:
        return iter(_in_order(super().__iter__()))


def _with_sorted_sets(value: Any) -> Any:
    """An equal value for pydantic to write. Only what holds a set is copied."""
    if type(value) in (str, int, float, bool):
        return value
    if isinstance(value, (set, frozenset)):
        kind = _SortedSet if isinstance(value, set) else _SortedFrozenset
        return kind(map(_with_sorted_sets, value))
    changed = {
        key: new for key, part in _parts_of(value) if (new := _with_sorted_sets(part)) is not part
    }
    if not changed:
        return value
    if isinstance(value, tuple):
        make = getattr(value, "_make", tuple)
        return make(changed.get(index, part) for index, part in enumerate(value))
    other = copy.copy(value)
    for key, part in changed.items():
        if isinstance(other, (dict, list, deque)):
            other[key] = part
        elif key in (extra := getattr(other, "__pydantic_extra__", None) or {}):
            extra[key] = part
        else:
            object.__setattr__(other, key, part)
    return other


def _in_order(items: Iterable[Any]) -> list[Any]:
    """A set's own order differs between processes, and a prompt must not."""
    # By their JSON text first, which settles the order of items that cannot be compared.
    ordered = sorted(items, key=_sort_text)
    with suppress(TypeError, ArithmeticError):
        return sorted(ordered, key=lambda item: item.value if isinstance(item, Enum) else item)
    return ordered


def _sort_text(item: Any) -> bytes:
    try:
        return orjson.dumps(item, default=_simpler, option=_OPTIONS)
    except TypeError:
        # A model may know how to write it. If not, it is refused when it is written.
        return repr(item).encode()


def _iso_duration(span: timedelta) -> str:
    sign, span = "-" * (span < timedelta(0)), abs(span)
    minutes, seconds = divmod(span.seconds, 60)
    exact = f"{seconds}.{span.microseconds:06}".rstrip("0").removesuffix(".")
    parts = [(str(minutes // 60), "H"), (str(minutes % 60), "M"), (exact, "S")]
    clock = "".join(number + unit for number, unit in parts if number != "0")
    if span.days:
        return f"{sign}P{span.days}D" + (clock and f"T{clock}")
    return f"{sign}PT{clock or '0S'}"
