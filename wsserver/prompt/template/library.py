"""Jinja's filters and tests. Jinja's own functions do the work, once its cost has been paid."""

import inspect
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Any

from jinja2 import Environment, Undefined
from jinja2.nodes import EvalContext

from wsserver.limits import Budget
from wsserver.prompt.arguments import ABSENT
from wsserver.prompt.template import filters
from wsserver.prompt.template.containers import Row
from wsserver.prompt.template.dialect import JINJA
from wsserver.prompt.template.methods import Arguments, Keywords, pay_for_text_method
from wsserver.prompt.template.operators import (
    ARITHMETIC,
    COMPARISONS,
    MAX_INTEGER_BITS,
    pay_for_comparison,
    percent_format,
)
from wsserver.prompt.template.originals import Original, is_plain_member
from wsserver.prompt.template.rendering import FullRendering
from wsserver.prompt.template.runtime import (
    ITEM_BYTES,
    OWN_CODE_HINT,
    Function,
    Lazy,
    Namespace,
    TypeMismatch,
    is_absent,
    is_undefined,
    items_of,
    look_up,
    materialized,
    measure,
    weigh,
    without_paths,
)


class _Environment(Environment):
    """What `attribute=` of a filter goes through. Jinja's own would fall back on `getattr`."""

    def getitem(self, obj: Any, argument: Any) -> Any:
        return look_up(obj, argument, JINJA)


_ENVIRONMENT = _Environment()
_EVALUATION = EvalContext(_ENVIRONMENT)

# These look at no more than one item.
_QUICK = {"count", "d", "default", "first", "items", "last", "length"}
# These copy a list, and do not look inside its items.
_SHALLOW = {"batch", "list", "reverse", "slice"}
_SELECTING = {"select", "reject", "selectattr", "rejectattr"}
# The rest read all of their value. Those written in Python are this many times as slow as a scan.
_SLOWNESS = {
    **dict.fromkeys(("abs", "capitalize", "center", "filesizeformat", "float", "int", "round"), 1),
    **dict.fromkeys(("format", "join", "lower", "replace", "safe", "string", "trim", "upper"), 1),
    **dict.fromkeys(("e", "escape", "forceescape", "indent", "truncate", "tojson"), 2),
    **dict.fromkeys(("max", "min", "sum", "unique", "dictsort", "groupby", "sort"), 4),
    **dict.fromkeys(("pprint", "striptags", "title", "urlencode", "wordcount", "xmlattr"), 32),
    "wordwrap": 64,
}
FILTER_NAMES = {*_QUICK, *_SHALLOW, *_SELECTING, *_SLOWNESS, "map", "fence"}
# These show that their value is a list or an object.
STRUCTURED_FILTERS = {*_SELECTING, "map", "items", "dictsort", "groupby", "sort", "sum", "join"}
# These give one of their items, and make no text from the others.
_PICKING = {"first", "last", "max", "min"}
# These would hand on a value that only prints as text, where Jinja's give text.
_MAKING_TEXT = {"string", "lower", "truncate"}
_ALIASES = {"d": "default", "count": "length"}


def apply_filter(
    rendering: FullRendering, name: Any, value: Any, args: Arguments, kwargs: Keywords
) -> Any:
    outcome = _apply_filter(rendering, name, value, args, kwargs)
    if not rendering.has_paths or name in _PICKING:
        return outcome
    if name in ("default", "d"):
        return without_paths(outcome) if outcome is value else outcome
    return rendering.made_from((value, args, kwargs), outcome)


def apply_to_attribute(
    rendering: FullRendering, name: str, value: Any, args: Arguments, kwargs: Keywords, path: str
) -> Any:
    """For `map` or `join` with an `attribute`. `path` is reported for an item that lacks it."""
    if name == "map":
        found = [
            rendering.with_path(each, path) if is_undefined(each) else each
            for each in apply_filter(rendering, name, value, args, kwargs)
        ]
        return Lazy(found) if rendering.dialect.has_lazy_filters else found
    items = materialized(rendering.as_data(value))
    text = _apply_filter(rendering, name, items, args, kwargs)
    if (attribute := _by_name(name, args, kwargs)["attribute"]) is not None:
        items = apply_to_attribute(rendering, "map", items, [], {"attribute": attribute}, path)
    return rendering.made_from(items, text)


def _apply_filter(
    rendering: FullRendering, name: Any, value: Any, args: Arguments, kwargs: Keywords
) -> Any:
    budget, dialect = rendering.budget, rendering.dialect
    budget.spend_steps(1)
    if not (isinstance(name, str) and (name in FILTER_NAMES or name in filters.FILTERS)):
        raise TypeMismatch(f"unknown filter {rendering.text_of(name)[:80]!r}. {OWN_CODE_HINT}")
    name = _ALIASES.get(name, name)
    if name in STRUCTURED_FILTERS:
        value = rendering.as_data(value)
    elif type(value) is Original and name in _MAKING_TEXT:
        value = str(value)
    if name == "map" or name in _SELECTING:
        each_of = _mapped if name == "map" else _selected
        outcome: Any = each_of(rendering, name, items_of(budget, value or ()), args, kwargs)
    elif name == "fence" or (dialect.prefers_our_filters and _is_ours(name, args, kwargs)):
        if name not in _QUICK:
            weigh(budget, [value := materialized(value), *args, *kwargs.values()])
        return filters.FILTERS[name](budget, value, *args, **kwargs)
    else:
        outcome = _call_jinja_filter(rendering, name, value, args, kwargs)
    if isinstance(outcome, Iterator) and type(outcome) is not Lazy:
        outcome = Lazy([*outcome]) if dialect.has_lazy_filters else [*outcome]
    return ABSENT if isinstance(outcome, Undefined) and not dialect.has_undefined else outcome


def _is_ours(name: str, args: Arguments, kwargs: Keywords) -> bool:
    return name in filters.FILTERS and fits_ours(name, len(args), tuple(kwargs))


@cache
def signature_of(name: str) -> inspect.Signature:
    return inspect.signature(filters.FILTERS[name])


@lru_cache(maxsize=256)
def fits_ours(name: str, count: int, keywords: tuple[str, ...]) -> bool:
    """Whether our own filter of this name takes such arguments. Jinja's takes more."""
    try:
        signature_of(name).bind(None, None, *[None] * count, **dict.fromkeys(keywords))
    except TypeError:
        return False
    return True


def _call_jinja_filter(
    rendering: FullRendering, name: str, value: Any, args: Arguments, kwargs: Keywords
) -> Any:
    budget = rendering.budget
    if name == "string" and rendering.dialect.prints_json:
        return rendering.text_of(value)
    if name == "format":
        if args and kwargs:
            raise TypeMismatch("'format' takes values by position or by name, and not both")
        return percent_format(budget, rendering.text_of(value), kwargs or tuple(args))
    if name == "int" and type(value) is Original and value.kind in ("decimal", "number"):
        return int(value)
    if name == "items" and is_absent(value):
        return []
    if name not in _QUICK:
        value, args = materialized(value), [*map(materialized, args)]
        given = _by_name(name, args, kwargs)
        if name in _SHALLOW:
            budget.scan(len(value) * ITEM_BYTES * 2)
        else:
            size, depth = measure(budget, value)
            budget.scan(size * (_SLOWNESS[name] - 1))
            weigh(budget, [*given.values()])
            _pay_for_depth(budget, name, size, depth, given)
        _pay_for_growth(rendering, name, value, given)
    try:
        return _ENVIRONMENT.call_filter(name, value, args, kwargs, eval_ctx=_EVALUATION)
    except (AttributeError, AssertionError) as error:
        raise TypeMismatch(f"'{name}' cannot take this value ({error})") from None


@cache
def _jinja_signature(name: str) -> inspect.Signature:
    """Of the parameters that come after the value."""
    parameters = [*inspect.signature(_ENVIRONMENT.filters[name]).parameters.values()]
    takes_setting = parameters[0].name in ("env", "environment", "eval_ctx", "context")
    return inspect.Signature(parameters[1 + takes_setting :])


def why_arguments_do_not_fit(name: str, count: int, keywords: tuple[str, ...]) -> str | None:
    """Why a filter cannot be given this many arguments, and these by name."""
    try:
        if name == "fence":
            signature_of(name).bind(None, None, *[None] * count, **dict.fromkeys(keywords))
        else:
            _jinja_signature(name).bind_partial(*[None] * count, **dict.fromkeys(keywords))
    except TypeError as error:
        return str(error)
    return None


def _by_name(name: str, args: Arguments, kwargs: Keywords) -> Keywords:
    return dict(zip(_jinja_signature(name).parameters, args, strict=False)) | kwargs


def _amount(value: Any) -> int:
    """Of a width that is given as a number, or as the text to repeat."""
    return len(value) if isinstance(value, str) else abs(value) if isinstance(value, int) else 0


def _pay_for_depth(budget: Budget, name: str, size: int, depth: int, given: Keywords) -> None:
    if name == "pprint":
        budget.scan(size * depth * 4)
    elif name == "tojson" and given.get("indent") is not None:
        # The indent is made even for a value that has no lines to indent.
        budget.scan(size * 8 + (1 + size // ITEM_BYTES * depth * 2) * _amount(given["indent"]))


def _pay_for_growth(rendering: FullRendering, name: str, value: Any, given: Keywords) -> None:
    """For the filters whose work can be far more than the size of what they are given."""
    budget = rendering.budget
    if isinstance(path := given.get("attribute"), str):
        budget.scan(len(value) * (path.count(".") + path.count(",")) * ITEM_BYTES * 4)
    match name:
        case "batch" | "slice":
            budget.scan(_amount(given.get("linecount") or given.get("slices")) * ITEM_BYTES * 4)
        case "center":
            budget.scan(_amount(given.get("width")))
        case "indent":
            lines = len(value.splitlines()) if isinstance(value, str) else 0
            budget.scan((lines + 1) * (_amount(given.get("width", 4)) + ITEM_BYTES) * 6)
        case "join":
            budget.scan(len(value) * (len(str(given.get("d", ""))) + ITEM_BYTES))
        case "replace" | "trim":
            texts = [str(given[key]) for key in ("old", "new", "chars") if key in given]
            pay_for_text_method(rendering, str(value), name.replace("trim", "strip"), texts)
        case "wordwrap" | "striptags":
            # Both copy the rest of the text for each piece that they take from it.
            size = len(str(value))
            pieces = size // max(_amount(given.get("width", 79)), 1)
            pieces = str(value).count("<") if name == "striptags" else pieces
            budget.scan(pieces * size // 64 + size * _amount(given.get("wrapstring")))
        case "sort" | "dictsort" | "groupby" | "unique" | "max" | "min" | "sum":
            budget.scan(len(value) * ITEM_BYTES * 8)
            if not isinstance(given.get("start", 0), int | float):
                budget.scan(len(value) * weigh(budget, [value, given["start"]]) // 8)
        case "round" if _amount(given.get("precision")) > 308:
            raise TypeMismatch("'round' takes a precision of up to 308")
        case "int" if isinstance(value, str) and len(value) > MAX_INTEGER_BITS // 6:
            raise TypeMismatch("this is too long to be a number")


def _getter(rendering: FullRendering, path: Any) -> Callable[[Any], Any]:
    weigh(rendering.budget, path)
    parts = path.split(".") if isinstance(path, str) else [path]
    keys = [int(each) if isinstance(each, str) and each.isdecimal() else each for each in parts]

    def get(item: Any) -> Any:
        rendering.budget.scan(len(keys) * ITEM_BYTES * 2)
        for key in keys:
            item = look_up(item, key, rendering.dialect)
        return item

    return get


def _mapped(
    rendering: FullRendering, name: str, items: list[Any], args: Arguments, kwargs: Keywords
) -> Iterator[Any]:
    if args or "attribute" not in kwargs:
        return (apply_filter(rendering, args[0], item, args[1:], kwargs) for item in items)
    get, default = _getter(rendering, kwargs["attribute"]), kwargs.get("default")
    found = map(get, items)
    return (default if default is not None and is_undefined(each) else each for each in found)


def _selected(
    rendering: FullRendering, name: str, items: list[Any], args: Arguments, kwargs: Keywords
) -> Iterator[Any]:
    tested = items
    if name.endswith("attr"):
        tested, args = [*map(_getter(rendering, args[0]), items)], args[1:]
    if args:
        tested = [apply_test(rendering, args[0], each, args[1:]) for each in tested]
    wanted = name.startswith("select")
    return (item for item, each in zip(items, tested, strict=True) if bool(each) is wanted)


COMPARING_TESTS = {
    **dict.fromkeys(("==", "eq", "equalto"), "eq"),
    **dict.fromkeys(("!=", "ne"), "ne"),
    **dict.fromkeys(("<", "lt", "lessthan"), "lt"),
    **dict.fromkeys((">", "gt", "greaterthan"), "gt"),
    **dict.fromkeys(("<=", "le"), "lteq"),
    **dict.fromkeys((">=", "ge"), "gteq"),
    "in": "in",
}
_TYPE_TESTS = (
    *("boolean", "escaped", "false", "float", "integer", "iterable", "mapping", "none", "number"),
    *("sameas", "sequence", "string", "true"),
)
TEST_NAMES = {
    *(*COMPARING_TESTS, *_TYPE_TESTS, "callable", "defined", "undefined"),
    *("divisibleby", "even", "odd", "lower", "upper"),
}


def apply_test(rendering: FullRendering, name: Any, value: Any, args: Arguments) -> bool:
    budget = rendering.budget
    budget.scan(ITEM_BYTES * 8)
    match name:
        case "defined" | "undefined":
            return is_undefined(value) is (name == "undefined")
        case "callable":
            return isinstance(value, Function | Undefined)
        case "lower" | "upper":
            text = rendering.text_of(value)
            return text.islower() if name == "lower" else text.isupper()
        case "divisibleby" | "even" | "odd":
            [divisor] = args if name == "divisibleby" else [2]
            return bool(ARITHMETIC["%"](budget, value, divisor) == (name == "odd"))
        case str() if name in COMPARING_TESTS:
            [other] = map(materialized, args)
            pay_for_comparison(budget, value, other, is_search=name == "in")
            return bool(COMPARISONS[COMPARING_TESTS[name]](value, other))
        case str() if name in _TYPE_TESTS:
            if type(value) is Original:
                return name == "number" and value.kind in ("decimal", "number")
            if is_plain_member(value) or (type(value) is Row and name == "mapping"):
                return False
            # In our own dialect, what is absent only acts as text. A namespace is no mapping.
            if is_absent(value) or type(value) is Namespace:
                return name == "none" and is_absent(value)
            return bool(_ENVIRONMENT.call_test(name, value, args))
    raise TypeMismatch(f"unknown test {rendering.text_of(name)[:80]!r}. {OWN_CODE_HINT}")
