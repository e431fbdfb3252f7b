"""Checks a call's params against the TypedDict that the table of methods gives for them.

A key's type may be `Annotated` with text for the reference page, and with functions that take the
value and raise InvalidArguments. The items of a list or a dict are checked only by those.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import (
    Annotated,
    Any,
    NamedTuple,
    NotRequired,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

from wsserver.errors import InvalidArguments
from wsserver.prompt.problems import did_you_mean
from wsserver.results import Json

JSON_TYPES: dict[type, str] = {
    str: "a string",
    dict: "an object",
    list: "an array",
    int: "an integer",
    bool: "a boolean",
    float: "a number",
}


class Field(NamedTuple):
    key: str
    # As declared, such as `list[str]`.
    hint: Any
    # What a decoded value must be an instance of. `object` allows any value.
    json_type: type
    is_required: bool
    checks: tuple[Callable[[Any], None], ...]
    description: str
    # All that it is annotated with.
    notes: tuple[object, ...]


@cache
def fields_of(shape: type) -> tuple[Field, ...]:
    fields = []
    for key, hint in get_type_hints(shape, include_extras=True).items():
        is_required = get_origin(hint) is not NotRequired
        hint = hint if is_required else get_args(hint)[0]
        hint, *notes = get_args(hint) if get_origin(hint) is Annotated else (hint,)
        checks = [note for note in notes if callable(note)]
        json_type = dict if is_typeddict(hint) else get_origin(hint) or hint
        description = next((note for note in notes if isinstance(note, str)), "")
        fields.append(
            Field(key, hint, json_type, is_required, tuple(checks), description, tuple(notes))
        )
    return tuple(fields)


def _checks_of(field: Field) -> tuple[Callable[[Any], None], ...]:
    return (*field.checks, checker_of(field.hint)) if is_typeddict(field.hint) else field.checks


def checker_of(shape: type, *, is_closed: bool = False) -> Callable[[Json], None]:
    """A function that raises InvalidArguments, and removes each null given for an optional key.

    With `is_closed`, it also refuses a key that the shape lacks.
    """
    fields = [
        (each.key, each.json_type, each.is_required, _checks_of(each)) for each in fields_of(shape)
    ]
    for key, json_type, _, _ in fields:
        if json_type not in (str, int, bool, list, dict, object):
            raise TypeError(f"{shape.__name__}.{key} must be a str, int, bool, list or dict")

    def check(params: Json) -> None:
        for key, json_type, is_required, checks in fields:
            value = params.get(key)
            # By exact type, since True is an int to Python.
            if type(value) is json_type:
                for each in checks:
                    each(value)
            elif value is None and not is_required:
                params.pop(key, None)
            elif json_type is not object:
                raise InvalidArguments(f'Invalid params: "{key}" must be {JSON_TYPES[json_type]}')

    def check_closed(params: Json) -> None:
        known = [key for key, *_ in fields]
        for key in params:
            if key not in known and key != "_meta":
                hint = did_you_mean(key, known) or f"; it takes {', '.join(known)}"
                raise InvalidArguments(f'Invalid params: this write has no "{key[:80]}"{hint}')
        check(params)

    return check_closed if is_closed else check


def marked_values(shape: type, mark: object, params: Json) -> Iterator[Any]:
    """The values, in params that have been checked, of the keys that are annotated with `mark`."""
    for field in fields_of(shape):
        if field.key in params:
            if mark in field.notes:
                yield params[field.key]
            elif is_typeddict(field.hint):
                yield from marked_values(field.hint, mark, params[field.key])
