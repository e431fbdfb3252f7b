"""The methods of text, lists and objects that a template can call, and the global functions."""

from collections.abc import Callable, Sized
from itertools import chain, cycle, repeat
from typing import Any

from jinja2 import Undefined

from wsserver.prompt.template.containers import Defaulting, Keyed, Listed, Row
from wsserver.prompt.template.operators import brace_format, size_of
from wsserver.prompt.template.rendering import FullRendering
from wsserver.prompt.template.runtime import (
    ITEM_BYTES,
    OWN_CODE_HINT,
    Function,
    Namespace,
    TypeMismatch,
    is_absent,
    items_of,
    materialized,
    weigh,
)

Arguments = list[Any]
Keywords = dict[str, Any]

_SEARCHES = {"count", "find", "index", "partition", "replace", "rfind", "rindex", "rpartition"}
_SPLITS = {"split", "rsplit", "splitlines"}
_STRIPS = {"strip", "lstrip", "rstrip"}
_PADS = {"center", "ljust", "rjust", "zfill"}
TEXT_METHODS = {
    *(*_SEARCHES, *_SPLITS, *_STRIPS, *_PADS),
    *("capitalize", "casefold", "lower", "swapcase", "title", "upper", "expandtabs", "format"),
    *("startswith", "endswith", "removeprefix", "removesuffix", "join", "isalnum", "isalpha"),
    *("isascii", "isdecimal", "isdigit", "isidentifier", "islower", "isnumeric", "isspace"),
    *("istitle", "isupper", "isprintable"),
}
# A template that has one of these is given copies of its arguments.
CHANGING_METHODS = {
    *("append", "extend", "insert", "pop", "remove", "reverse", "sort", "clear"),
    *("update", "setdefault", "popitem"),
}
_LIST_METHODS = {"copy", "count", "index", *CHANGING_METHODS} - {"update", "setdefault", "popitem"}
OBJECT_METHODS = {"get", "items", "keys", "values", "copy"}
_METHODS_BY_TYPE: dict[type, set[str]] = {
    str: TEXT_METHODS,
    list: _LIST_METHODS,
    dict: OBJECT_METHODS | {"pop", "clear", "update", "setdefault", "popitem"},
    tuple: {"count", "index"},
}
_PRINTED_AS: dict[type, type] = {Keyed: dict, Defaulting: dict, Row: dict, Listed: list}
# Those of `loop` and of a cycler are keys that hold a Function.
METHODS = set[str]().union(*_METHODS_BY_TYPE.values(), ("cycle", "changed", "next", "reset"))


def has_method(value: Any, name: str) -> bool:
    kind = str if isinstance(value, str) else _PRINTED_AS.get(type(value), type(value))
    return name in _METHODS_BY_TYPE.get(kind, ())


def call_method(
    rendering: FullRendering, value: Any, name: str, args: Arguments, kwargs: Keywords
) -> Any:
    budget = rendering.budget
    budget.spend_steps(1)
    if isinstance(value, dict) and type(function := value.get(name)) is Function:
        return function.call(args, kwargs)
    if name not in METHODS:
        raise TypeMismatch(f"unknown method '{name}'. {OWN_CODE_HINT}")
    if type(value) is Row and name in _METHODS_BY_TYPE[tuple]:
        value = value.in_order
    if not has_method(value, name):
        value = {} if is_absent(value) else rendering.as_data(value)
    if isinstance(value, Undefined):
        value[name]  # raises, and says which variable or key it was
    if not has_method(value, name):
        raise TypeMismatch(f"{kind_of(value)} has no method '{name}'")
    args = [*map(materialized, args)]
    if isinstance(value, str):
        outcome = _call_text_method(rendering, value, name, args, kwargs)
        return rendering.made_from((value, args, kwargs), outcome)
    _pay_for_container_method(rendering, value, name, args, kwargs)
    return getattr(value, name)(*args, **kwargs)


def _call_text_method(
    rendering: FullRendering, text: str, name: str, args: Arguments, kwargs: Keywords
) -> Any:
    if name == "format":
        return brace_format(rendering.budget, text, args, kwargs, rendering.dialect)
    if name in ("startswith", "endswith") and args and isinstance(args[0], list | Row):
        args[0] = tuple(args[0])
    pay_for_text_method(rendering, text, name, [*args, *kwargs.values()])
    return getattr(text, name)(*args, **kwargs)


def kind_of(value: Any) -> str:
    kinds = {str: "text", list: "a list", dict: "an object", type(None): "null"}
    return kinds.get(str if isinstance(value, str) else type(value)) or (
        "a number" if isinstance(value, int | float) else "this value"
    )


def pay_for_text_method(rendering: FullRendering, text: str, name: str, args: Arguments) -> None:
    budget, first = rendering.budget, args[0] if args else None
    given = sum(weigh(budget, each) for each in args)
    if name in ("startswith", "endswith"):
        return
    # Text from `tojson` or `escape` escapes what it is given.
    growth = 1 if type(text) is str else 6
    budget.scan(len(text) * growth)
    if isinstance(first, str) and (name in _SEARCHES or name in _SPLITS or name in _STRIPS):
        # At worst, each character is compared with all of the first argument.
        budget.scan(len(text) * (len(first) // 32))
    if name in _PADS and isinstance(first, int):
        budget.scan(first)
    elif name == "expandtabs":
        budget.scan(text.count("\t") * (first if isinstance(first, int) else 8))
    elif name == "join" and isinstance(first, Sized):
        budget.scan((len(first) * (len(text) + ITEM_BYTES) + given) * growth)
    elif name == "replace" and isinstance(first, str):
        budget.scan(text.count(first) * (given * growth + 8))
    elif name in _SPLITS:
        # Exactly if there is a separator, and otherwise as if every eighth character were a blank.
        pieces = text.count(first) if isinstance(first, str) else len(text) // 8
        budget.scan(pieces * ITEM_BYTES)


def _pay_for_container_method(
    rendering: FullRendering, value: Any, name: str, args: Arguments, kwargs: Keywords
) -> None:
    budget = rendering.budget
    if name in ("count", "index", "remove", "sort"):
        # A sort compares each item about as often as the length has bits.
        budget.scan(weigh(budget, value) * (len(value).bit_length() // 4 if name == "sort" else 0))
    elif name in ("copy", "reverse", "insert") or (
        name == "pop" and args and isinstance(value, list)
    ):
        budget.scan(len(value) * 4)
    if name == "extend" and args:
        args[0] = items_of(budget, args[0])
    elif name == "update":
        args[:] = [_pairs_in(rendering, each) for each in args]
        budget.scan(size_of(kwargs))
    elif name not in ("append", "insert") and args:
        weigh(budget, args[0])


def _pairs_in(rendering: FullRendering, value: Any) -> dict[Any, Any]:
    items = items_of(rendering.budget, value.items() if isinstance(value, dict) else value)
    pairs = {}
    for key, item in items:
        weigh(rendering.budget, key)
        pairs[key] = item
    return pairs


def _range(rendering: FullRendering, args: Arguments, kwargs: Keywords) -> Any:
    numbers = range(*args, **kwargs)
    rendering.budget.scan(size_of(numbers))
    return numbers


def _dict(rendering: FullRendering, args: Arguments, kwargs: Keywords) -> Any:
    return dict(*(_pairs_in(rendering, each) for each in args), **kwargs)


def _joiner(rendering: FullRendering, args: Arguments, kwargs: Keywords) -> Any:
    separators = chain([""], repeat(args[0] if args else kwargs.get("sep", ", ")))
    return Function("joiner", lambda args, kwargs: next(separators))


def _cycler(rendering: FullRendering, items: Arguments, kwargs: Keywords) -> Any:
    if not items:
        raise TypeMismatch("'cycler' takes at least one value")

    coming = cycle(items)

    def reset(*_: object) -> None:
        nonlocal coming
        coming = cycle(items)
        cycler["current"] = next(coming)

    def advance(*_: object) -> Any:
        given, cycler["current"] = cycler["current"], next(coming)
        return given

    cycler = Namespace(next=Function("next", advance), reset=Function("reset", reset))
    reset()
    return cycler


GLOBALS: dict[str, Callable[[FullRendering, Arguments, Keywords], Any]] = {
    "range": _range,
    "dict": _dict,
    "namespace": lambda rendering, args, kwargs: Namespace(_dict(rendering, args, kwargs)),
    "joiner": _joiner,
    "cycler": _cycler,
}
