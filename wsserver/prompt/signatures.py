"""The arguments of a Python callable, and the call that a set of their values makes."""

import inspect
import logging
import sys
import typing
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from inspect import Parameter
from types import NoneType, SimpleNamespace
from typing import Annotated, Any, Union

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from wsserver.errors import InvalidArguments
from wsserver.prompt.annotations import (
    DOES_NOT_FIT,
    Reader,
    Unsupported,
    describe,
    parts_of,
    reader_for,
)
from wsserver.prompt.arguments import ABSENT, MEDIA_TYPES, TYPES, Argument
from wsserver.prompt.values import as_json_data

logger = logging.getLogger("wsserver")


@dataclass(frozen=True, slots=True)
class _Slot:
    parameter: Parameter
    # None for a parameter that no caller can give, and that keeps its default.
    argument: Argument | None
    read: Reader | None = None
    # pydantic's `Field`, which holds the default in place of the signature.
    field: FieldInfo | None = None
    # Whether it has no default, and None is among its values.
    may_be_none: bool = False


class Signature:
    def __init__(self, function: Callable[..., Any]) -> None:
        """Raises TypeError for a parameter that must be given, and cannot be."""
        parameters = inspect.signature(function).parameters.values()
        # What a partial has bound is its author's business, and may be a secret.
        bound = function.keywords if isinstance(function, partial) else {}
        self.takes_any_name = any(each.kind is each.VAR_KEYWORD for each in parameters)
        self._slots = [
            _slot(each, function)
            for each in parameters
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD) and each.name not in bound
        ]
        self._taken = {each.name for each in parameters if each.kind is not each.VAR_KEYWORD}
        self._taken |= {*bound, *_filled_by_position(function)}
        self.arguments = tuple(slot.argument for slot in self._slots if slot.argument)
        self._nullable = [slot.parameter.name for slot in self._slots if slot.may_be_none]

    def arguments_for(self, given: Mapping[str, Any]) -> tuple[Argument, ...]:
        """To bind these values with. A None for `int | None` is a value, and not a missing one."""
        nulls = [name for name in self._nullable if given.get(name, ABSENT) is None]
        if not nulls:
            return self.arguments
        return tuple(
            replace(each, required=False) if each.name in nulls else each for each in self.arguments
        )

    def extras_among(self, names: tuple[str, ...]) -> list[str]:
        """Of names that are not arguments, those that `**kwargs` takes."""
        return [name for name in names if self.takes_any_name and name not in self._taken]

    def call_for(self, values: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """The positional and keyword arguments. Raises InvalidArguments."""
        positional, keywords = [], {}
        for slot in self._slots:
            parameter, argument = slot.parameter, slot.argument
            value = values[argument.name] if argument else ABSENT
            # The function's own default applies, as the very object that it wrote.
            if value is ABSENT or (
                argument and not argument.required and value is argument.default
            ):
                value = None if slot.may_be_none else _default_of(parameter, slot.field)
            elif slot.read:
                value = _read(parameter.name, slot.read, value)
            if parameter.kind is parameter.POSITIONAL_ONLY:
                positional.append(value)
            else:
                keywords[parameter.name] = value
        return positional, keywords


def written_function(function: Callable[..., Any]) -> Any:
    """What has the callable's name and docstring: for a partial its function, or else its class."""
    while isinstance(function, partial) and not hasattr(function, "__name__"):
        function = function.func
    return function if hasattr(function, "__name__") else type(function)


def _filled_by_position(function: Callable[..., Any]) -> set[str]:
    if not isinstance(function, partial):
        return set()
    return set([*inspect.signature(function.func).parameters][: len(function.args)])


def _slot(parameter: Parameter, function: Callable[..., Any]) -> _Slot:
    hint = _hint_of(parameter, function)
    kind, members, notes = parts_of(hint)
    field = next(
        (each for each in (parameter.default, *notes) if isinstance(each, FieldInfo)), None
    )
    if field is not None and field is parameter.default:
        hint = Annotated[hint, field]
    default = _default_of(parameter, field)
    try:
        argument = describe(Argument(parameter.name), hint)
    except Unsupported:
        if default is not parameter.empty:
            return _Slot(parameter, None, None, field)
        raise TypeError(
            f"no caller can give the parameter '{parameter.name}', which is a {hint!r}; "
            f"bind it with functools.partial, or give it a default"
        ) from None
    if default is not parameter.empty:
        argument = replace(argument, required=False, default=_shown(parameter, argument, default))
    may_be_none = argument.required and kind is Union and NoneType in members
    return _Slot(parameter, argument, reader_for(hint), field, may_be_none)


def _hint_of(parameter: Parameter, function: Callable[..., Any]) -> Any:
    """One at a time, so that a name that only type checkers import spoils no other."""
    if parameter.annotation is parameter.empty:
        return str
    written = inspect.unwrap(written_function(function))
    names = getattr(written, "__globals__", None) or vars(sys.modules[written.__module__])
    with suppress(TypeError, ValueError):
        names = {**names, **inspect.getclosurevars(written).nonlocals}
    holder = SimpleNamespace(__annotations__={"hint": parameter.annotation})
    try:
        return typing.get_type_hints(holder, names, include_extras=True)["hint"]
    except NameError as error:
        logger.warning(
            "The parameter '%s' of %s gets plain JSON data, since in its annotation %s",
            *(parameter.name, written.__name__, error),
        )
        return Any


def _default_of(parameter: Parameter, field: FieldInfo | None) -> Any:
    if field is not None and not field.is_required():
        return field.get_default(call_default_factory=True)
    is_only_field = field is not None and field is parameter.default
    return parameter.empty if is_only_field else parameter.default


def _shown(parameter: Parameter, argument: Argument, default: Any) -> Any:
    """The default as a listing gives it, or None if it has no such form."""
    if default is None or argument.type in ("messages", *MEDIA_TYPES):
        return None
    try:
        data = as_json_data(default)
    except TypeError:
        return None
    try:
        return TYPES[argument.type].convert(data)
    except (ValueError, TypeError):
        raise TypeError(f"the default of '{parameter}' is not of its type") from None


def _read(name: str, read: Reader, value: Any) -> Any:
    try:
        return read(value)
    except DOES_NOT_FIT as error:
        if isinstance(error, ValidationError):
            first = error.errors()[0]
            place, cause = (
                ".".join(map(str, first["loc"])),
                first["msg"].removeprefix("Value error, "),
            )
            reason = f"{place}: {cause}" if place else cause
        else:
            reason = str(error)
        raise InvalidArguments(
            f"Invalid argument: {name} does not fit its type ({reason[:300]})",
            data={"argument": name},
        ) from None
