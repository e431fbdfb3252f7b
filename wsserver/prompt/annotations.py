"""What a Python annotation means for an argument: its type, and how pydantic is to read it."""

import dataclasses
import re
import typing
from collections import abc
from collections.abc import Callable
from contextlib import suppress
from dataclasses import is_dataclass, replace
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cache, partial
from inspect import isabstract
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network
from itertools import repeat
from numbers import Real
from pathlib import PurePath
from types import GenericAlias, NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin
from uuid import UUID

import orjson
import pydantic
from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, TypeAdapter

from wsserver.prompt import media
from wsserver.prompt.arguments import Argument, as_text, to_number
from wsserver.prompt.conversations import to_message
from wsserver.prompt.messages import Audio, Image, Message, Resource, ResourceLink

# Takes JSON data, and raises one of these for data that does not fit.
Reader = Callable[[Any], Any]
DOES_NOT_FIT = (ValueError, TypeError, ArithmeticError, LookupError)

_SCALARS = {bool: "boolean", int: "integer", float: "number", str: "string"}
# Not every class that pydantic can read from text: a parameter of another is hidden from callers.
_SENT_AS_TEXT = (
    *(date, time, timedelta, Decimal, Fraction, complex, UUID, PurePath),
    *(IPv4Address, IPv6Address, IPv4Network, IPv6Network),
)
_MEDIA = (Image, Audio, Resource, ResourceLink, bytes)
_JSON_TYPES = {"array": "list"} | {name: name for name in (*_SCALARS.values(), "object")}
_SECRET_MASK = "**********"


class Unsupported(TypeError):
    """No JSON data stands for a value of this annotation."""


def parts_of(hint: Any) -> tuple[Any, tuple[Any, ...], list[Any]]:
    """Of `Annotated[list[int], "Ids"]`: `list`, `(int,)` and `["Ids"]`. Any union is `Union`."""
    notes: list[Any] = []
    while True:
        kind = get_origin(hint) or hint
        if kind in (Annotated, typing.Required, typing.NotRequired):
            hint, *more = get_args(hint)
            notes += more
        elif type(hint).__name__ in ("NewType", "TypeAliasType"):
            hint = getattr(hint, "__supertype__", None) or hint.__value__
        else:
            return Union if kind is UnionType else kind, get_args(hint), notes


def describe(argument: Argument, hint: Any) -> Argument:
    """The argument, with the type, choices and description that the annotation gives it."""
    kind, members, notes = parts_of(hint)
    if description := next(filter(None, map(_description_in, notes)), None):
        argument = replace(argument, description=description)
    if kind is Union:
        return _describe_union(argument, [each for each in members if each is not NoneType])
    if kind is Literal or _is_subclass(kind, Enum):
        values = [getattr(each, "value", each) for each in members or kind if each is not None]
        if len(kinds := set(map(type, values))) == 1 and (only := kinds.pop()) in _SCALARS:
            return replace(argument, type=_SCALARS[only], choices=tuple(values))
        return replace(argument, type="any")
    if _is_list(kind) and not _is_record(kind):
        item = parts_of(members[0])[0] if members else Any
        if item is Message:
            return replace(argument, type="messages")
        has_choices = (item is Literal or _is_subclass(item, Enum)) and kind is not tuple
        choices = describe(Argument(""), members[0]).choices if has_choices else ()
        return replace(argument, type="list", choices=tuple(map(as_text, choices)))
    return replace(argument, type=_type_of(kind))


def _description_in(note: object) -> str | None:
    found = getattr(note, "description", None) or getattr(note, "documentation", note)
    return found if isinstance(found, str) else None


def _describe_union(argument: Argument, members: list[Any]) -> Argument:
    described = [describe(argument, each) for each in members]
    types = {each.type for each in described}
    if len(described) == 1:
        return described[0]
    if len(types) == 1 and all(each.choices for each in described):
        return replace(described[0], choices=tuple(c for each in described for c in each.choices))
    for narrow, wide in (("integer", "number"), ("image", "file")):
        types = {wide} if types == {narrow, wide} else types
    return replace(argument, type=types.pop() if len(types) == 1 else "any")


def _type_of(kind: Any) -> str:
    if kind in (Any, object) or isinstance(kind, TypeVar):
        return "any"
    if kind in _MEDIA:
        return "image" if kind is Image else "file"
    for scalar, name in _SCALARS.items():
        if _is_subclass(kind, scalar):
            return name
    if _is_subclass(kind, _SENT_AS_TEXT):
        return "string"
    if _is_of_pydantic(kind):
        with suppress(Exception):  # a model may hold what has no schema
            return _JSON_TYPES[TypeAdapter(kind).json_schema()["type"]]
        return "object" if hasattr(kind, "model_validate") or is_dataclass(kind) else "any"
    if _is_subclass(kind, abc.Mapping) or _is_record(kind):
        return "object"
    raise Unsupported


def reader_for(hint: Any) -> Reader | None:
    """None if the JSON data is already what the annotation asks for."""
    readable = _readable(hint, ())
    return None if readable is Any else TypeAdapter(readable).validate_python


def _readable(hint: Any, enclosing: tuple[type, ...]) -> Any:
    """The annotation to give pydantic. It is `Any` for plain data, which passes unchecked."""
    kind, members, notes = parts_of(hint)
    if _is_of_pydantic(kind) or any(map(_is_constraint, notes)):
        adapter = TypeAdapter(hint)
        return _read_by(lambda value: _validate(adapter, _ModelInput().of(hint, value)))
    if kind is Union:
        return _readable_union(members, enclosing)
    if kind in _MEDIA:
        return _read_by(partial(_as_media, kind))
    if kind is Message:
        return Annotated[dict, AfterValidator(to_message)]
    if _is_subclass(kind, (date, time)):
        # pydantic would take "20300102" for a number of seconds since 1970.
        return _read_by(kind.fromisoformat)
    if kind is timedelta:
        return Annotated[timedelta, BeforeValidator(_as_duration)]
    if kind is Decimal:
        return Annotated[Decimal, Field(allow_inf_nan=True)]
    if kind in _SENT_AS_TEXT:
        return kind
    if _is_subclass(kind, (Enum, *_SCALARS, *_SENT_AS_TEXT)):
        return Any if kind in _SCALARS else _read_by(kind)
    if _is_record(kind):
        fields = () if kind in enclosing else _hints_of(kind).values()
        is_plain = issubclass(kind, dict) and all(
            _readable(each, (*enclosing, kind)) is Any for each in fields
        )
        return Any if is_plain else _read_by(partial(_as_record, kind))
    if _is_list(kind) or _is_subclass(kind, abc.Mapping):
        return _readable_collection(kind, members, enclosing)
    return Any


def _readable_collection(kind: type, members: tuple[Any, ...], enclosing: tuple[type, ...]) -> Any:
    first, second, *_ = items = [*(_readable(each, enclosing) for each in members), Any, Any]
    make = kind if not isabstract(kind) else set if issubclass(kind, abc.Set) else list
    if issubclass(kind, abc.Mapping):
        first, make = int if int in members[:1] else first, dict
    if make in (list, dict) and first is second is Any:
        return Any
    # Reading stops at the first bad item, since an error for each would hold up the event loop.
    if make is dict:
        entry: Any = GenericAlias(dict, (first, second | None))
        read = TypeAdapter(entry).validate_python
        return Annotated[dict, BeforeValidator(_decoded), AfterValidator(partial(_by_entry, read))]
    sent = GenericAlias(list, first | None)
    if make is tuple and members and ... not in members:
        sent = GenericAlias(tuple, tuple(each | None for each in items[: len(members)]))
    return Annotated[sent, Field(fail_fast=True), BeforeValidator(_decoded), AfterValidator(make)]


def _by_entry(read: Reader, entries: dict[str, Any]) -> dict[Any, Any]:
    return dict(read({key: value}).popitem() for key, value in entries.items())


def _readable_union(members: tuple[Any, ...], enclosing: tuple[type, ...]) -> Any:
    """The first member that the value fits. pydantic's own unions would prefer `str` to an enum."""
    options = [(each, _readable(each, enclosing)) for each in members if each is not NoneType]
    if len(options) == 1 or all(readable is Any for _, readable in options):
        return options[0][1]
    adapters = [TypeAdapter(_only_checked(each) if read is Any else read) for each, read in options]
    kinds = {parts_of(each)[0] for each in members}

    def read_any(value: Any) -> Any:
        # Text can stand for bytes, but is more likely meant as text.
        if str in kinds and not kinds.isdisjoint(_MEDIA) and media.is_plain_text(value):
            return value
        for adapter in adapters:
            with suppress(*DOES_NOT_FIT):
                return adapter.validate_python(value)
        raise ValueError("it fits none of the types that the prompt takes")

    return _read_by(read_any)


def _only_checked(hint: Any) -> Any:
    """For a plain member of a union, which takes what is of its kind and converts nothing."""
    kind = parts_of(hint)[0]
    if kind is Any or not isinstance(kind, type):
        return hint
    kind = Real if kind is float else dict if _is_record(kind) else kind
    return pydantic.InstanceOf[kind]  # type: ignore[misc, valid-type]


def _read_by(read: Reader) -> Any:
    return Annotated[Any, PlainValidator(lambda value: read(value))]


def _is_constraint(note: object) -> bool:
    # A `Field` with no metadata only describes.
    is_field = _is_of_pydantic(type(note)) and bool(getattr(note, "metadata", True))
    return is_field or type(note).__module__ == "annotated_types"


def _validate(adapter: TypeAdapter[Any], data: Any) -> Any:
    """A model is sent with its fields' names, and not with their aliases."""
    try:
        text = orjson.dumps(data)
    except TypeError:
        # It holds bytes, so it is not JSON. A strict model would refuse a date as text.
        return adapter.validate_python(data, strict=False, by_name=True)
    return adapter.validate_json(text, by_name=True)


class _ModelInput:
    """Undoes what sending did to a model, wherever pydantic would not."""

    def __init__(self) -> None:
        # Each member of a union reads the value, which in nested unions would be exponential.
        self._of_unions: dict[tuple[int, ...], Any] = {}

    def of(self, hint: Any, value: Any) -> Any:
        kind, members, _ = parts_of(hint)
        if kind is Union:
            if (key := (id(value), *map(id, members))) not in self._of_unions:
                self._of_unions[key] = self._of_union(members, value)
            return self._of_unions[key]
        if kind in _MEDIA and (isinstance(value, media.Attachment) or media.is_binary(value)):
            return _as_media(kind, value)
        if kind is bytes and (data := media.bytes_in_data_url(value)) is not None:
            return data
        if value == _SECRET_MASK and hasattr(kind, "get_secret_value"):
            raise ValueError("a secret is sent as its mask; to send the secret, pass it as text")
        if getattr(kind, "__pydantic_root_model__", False):
            return self.of(kind.model_fields["root"].annotation, value)
        if isinstance(value, list) and _is_list(kind) and members:
            is_fixed = kind is tuple and ... not in members and len(members) == len(value)
            return [*map(self.of, members if is_fixed else repeat(members[0]), value)]
        if not isinstance(value, dict):
            return value
        if hasattr(kind, "__pydantic_decorators__"):
            return self._of_model(kind, value)
        if _is_subclass(kind, abc.Mapping) and len(members) == 2:
            return {name: self.of(members[1], each) for name, each in value.items()}
        hints = _hints_of(kind) if _is_record(kind) else {}
        return {name: self.of(hints[name], v) if name in hints else v for name, v in value.items()}

    def _of_union(self, members: tuple[Any, ...], value: Any) -> Any:
        """As the first member that then takes it."""
        inputs = [(each, self.of(each, value)) for each in members if each is not NoneType]
        if all(data == inputs[0][1] for _, data in inputs[1:]):
            return inputs[0][1]
        for member, data in inputs:
            with suppress(ValueError):
                _validate(TypeAdapter(member), data)
                return data
        return value

    def _of_model(self, model: Any, value: dict[str, Any]) -> dict[str, Any]:
        """Each field under the key that validation reads first, and without the computed ones."""
        fields = model.__pydantic_fields__
        config = getattr(model, "model_config", None) or getattr(model, "__pydantic_config__", {})
        by_alias = config.get("serialize_by_alias") and not is_dataclass(model)
        computed = {
            (by_alias and each.info.alias) or name
            for name, each in model.__pydantic_decorators__.computed_fields.items()
        }
        aliases = {
            field.validation_alias: name
            for name, field in fields.items()
            if isinstance(field.validation_alias, str) and config.get("validate_by_alias", True)
        }
        sent = {(by_alias and f.serialization_alias) or name: name for name, f in fields.items()}
        # One field's alias can be another's name. A caller who writes aliases means the former.
        has_aliases = any(key in aliases and key not in sent for key in value)
        names = sent | aliases if has_aliases else aliases | sent
        read_first = {name: alias for alias, name in aliases.items()}
        data = {}
        for key, each in value.items():
            if name := names.get(key):
                data[read_first.get(name, name)] = self.of(fields[name].annotation, each)
            elif key not in computed:
                data[key] = each
        return data


def _hints_of(kind: type) -> dict[str, Any]:
    with suppress(NameError):
        return typing.get_type_hints(kind, include_extras=True)
    return {}


@cache
def _field_readers(kind: type) -> dict[str, Reader | None]:
    """Made at a record's first use, since it may hold itself."""
    return {name: reader_for(hint) for name, hint in _hints_of(kind).items()}


def _as_record(kind: type, value: Any) -> Any:
    """pydantic cannot read attrs classes, `init=False` fields, or Python 3.11's TypedDict."""
    readers, value = _field_readers(kind), _decoded(value)
    if issubclass(kind, tuple) and isinstance(value, list):
        value = dict(zip(readers, value, strict=False))
    if not isinstance(value, dict):
        raise ValueError(f"a {kind.__name__} is given as an object")
    values = {
        name: read(each) if (read := readers.get(name)) and each is not None else each
        for name, each in value.items()
    }
    declared: Any = (
        dataclasses.fields(kind) if is_dataclass(kind) else getattr(kind, "__attrs_attrs__", ())
    )
    set_later = {f.name: values.pop(f.name) for f in declared if not f.init and f.name in values}
    record = kind(**values)
    for name, each in set_later.items():
        object.__setattr__(record, name, each)
    return record


def _decoded(value: Any) -> Any:
    """Hosts send only text, so a list or an object may come as JSON."""
    return orjson.loads(value) if isinstance(value, str) else value


def _as_duration(value: Any) -> Any:
    with suppress(ValueError):
        return to_number(value)
    text = as_text(value).strip().upper()
    # pydantic would guess the length of a month or a year, and whether "1:30" has hours.
    if not re.fullmatch(r"-?P[^YM]*(T.*)?", text):
        raise ValueError("give seconds, or an ISO 8601 duration with no months or years")
    return text


def _as_media(kind: type, value: Any) -> Any:
    if kind in (bytes, Resource) and media.is_plain_text(value):
        # Nested bytes that are text come as that text.
        if kind is bytes:
            return value.encode()
        value = media.bytes_block(value.encode())
    elif kind is bytes and (data := media.exact_bytes(value)) is not None:
        return data
    content = media.to_either(value).content
    if isinstance(content, kind):
        return content
    if isinstance(content, ResourceLink):
        raise ValueError("this prompt needs the content itself, and a URL is never fetched")
    if kind is bytes:
        return content.data.encode() if isinstance(content.data, str) else content.data
    if kind is Resource:
        return Resource(media.BYTES_URI, content.data, content.mime_type)
    raise ValueError(f"it is {content.mime_type}")


def _is_subclass(kind: Any, of: type | tuple[type, ...]) -> bool:
    return isinstance(kind, type) and issubclass(kind, of)


def _is_list(kind: Any) -> bool:
    is_collection = _is_subclass(kind, (abc.Sequence, abc.Set)) and not issubclass(
        kind, str | bytes
    )
    return is_collection or kind in (abc.Iterable, abc.Collection)


def _is_record(kind: Any) -> bool:
    """A dataclass, a named tuple, a TypedDict, or a class of attrs or msgspec."""
    marks = ("_asdict", "__required_keys__", "__attrs_attrs__", "__struct_fields__")
    return is_dataclass(kind) or any(hasattr(kind, mark) for mark in marks)


def _is_of_pydantic(kind: Any) -> bool:
    packages = {each.__module__.partition(".")[0] for each in getattr(kind, "__mro__", ())}
    marks = ("__get_pydantic_core_schema__", "__pydantic_validator__")
    return "pydantic" in packages or any(hasattr(kind, mark) for mark in marks)
