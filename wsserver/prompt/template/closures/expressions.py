"""Works out what stands inside `{{ }}`, or after `if` and `in`."""

from collections.abc import Callable
from typing import Any

from jinja2 import Undefined

from wsserver.prompt.arguments import ABSENT, as_text
from wsserver.prompt.problems import Location
from wsserver.prompt.template.closures.builder import Builder, Builders, fixed
from wsserver.prompt.template.containers import Row
from wsserver.prompt.template.data_as_text import GIVEN_TEXT
from wsserver.prompt.template.methods import has_method
from wsserver.prompt.template.operators import (
    ARITHMETIC,
    COMPARISONS,
    Operator,
    pay_for_comparison,
    search_factor,
    size_of,
)
from wsserver.prompt.template.rendering import Expression, FullRendering, Rendering
from wsserver.prompt.template.runtime import (
    OPERAND_ERRORS,
    AbsentKey,
    Function,
    look_up,
    materialized,
    type_mismatch,
    weigh,
    without_paths,
)
from wsserver.prompt.template.tree import Node


def _name(node: Node, build: Builder) -> Expression:
    name = node["name"]
    return lambda rendering: rendering.values[name]


def _not(node: Node, build: Builder) -> Expression:
    operand = build.one(node["value"])
    return lambda rendering: not operand(rendering)


def _or(node: Node, build: Builder) -> Expression:
    left, right = build.one(node["left"]), build.one(node["right"])
    return lambda rendering: left(rendering) or right(rendering)


def _and(node: Node, build: Builder) -> Expression:
    left, right = build.one(node["left"]), build.one(node["right"])
    if node["printed"]:
        return _printed_and(left, right)
    return lambda rendering: left(rendering) and right(rendering)


def _printed_and(left: Expression, right: Expression) -> Expression:
    def both(rendering: Rendering) -> Any:
        if tested := left(rendering):
            return right(rendering)
        return without_paths(tested) if rendering.has_paths else tested

    return both


def _operation(node: Node, build: Builder) -> Expression:
    work, location = OPERATIONS[node["operator"]], build.location(node)
    operands = build.each(node["operands"])

    def operate(rendering: FullRendering) -> Any:
        try:
            values = [each(rendering) for each in operands]
            return rendering.made_from(values, work(rendering, *values))
        except OPERAND_ERRORS as reason:
            raise type_mismatch(location, reason) from None

    return operate


def _arithmetic(apply: Operator) -> Callable[..., Any]:
    return lambda rendering, left, right: apply(rendering.budget, left, right)


def _format(rendering: FullRendering, pattern: Any, *values: Any) -> Any:
    return ARITHMETIC["%"](rendering.budget, pattern, values)


def _object(rendering: FullRendering, *keys_and_values: Any) -> dict[Any, Any]:
    keys = keys_and_values[::2]
    for key in keys:
        weigh(rendering.budget, key)
    return dict(zip(keys, keys_and_values[1::2], strict=True))


def _slice(rendering: FullRendering, value: Any, *ends: Any) -> Any:
    value = value.in_order if type(value) is Row else value
    if not isinstance(value, str | list | tuple | range):
        if not rendering.dialect.has_undefined:
            return ABSENT
        if isinstance(value, dict):
            raise TypeError("an object cannot be sliced")
        return value[slice(*ends)]  # raises, and says why
    count = len(range(len(value))[slice(*ends)])
    rendering.budget.scan(count * size_of(value[:1]))
    return value[slice(*ends)]


OPERATIONS: dict[str, Callable[..., Any]] = {
    **{operator: _arithmetic(apply) for operator, apply in ARITHMETIC.items()},
    "~": lambda rendering, *values: "".join(map(rendering.text_of, values)),
    "negate": lambda rendering, value: -value,
    "plus": lambda rendering, value: +value,
    "format": _format,
    "object": _object,
    "slice": _slice,
}


def _tuple(node: Node, build: Builder) -> Expression:
    items = build.each(node["items"])
    if all(each["is"] in _CONSTANTS for each in node["items"]):
        return fixed(tuple(item(None) for item in items))
    return lambda rendering: tuple([item(rendering) for item in items])


def _list(node: Node, build: Builder) -> Expression:
    items = build.each(node["items"])
    if not node["isConstant"]:
        return lambda rendering: [item(rendering) for item in items]
    constants = [item(None) for item in items]

    def constant_list(rendering: Rendering) -> list[Any]:
        if not rendering.is_full:
            return constants
        # A copy, since the template may add to it.
        rendering.budget.scan(len(constants) * 4)
        return constants.copy()

    return constant_list


def _attribute(node: Node, build: Builder) -> Expression:
    data, key, location = build.one(node["of"]), node["key"], build.location(node)
    path, is_printed = node["path"], node["printed"]

    def attribute(rendering: Rendering) -> Any:
        holder = data(rendering)
        if type(holder) is dict and key in holder:
            return holder[key]
        return _key_of(rendering, holder, key, path, is_printed, location)

    return attribute


def _item(node: Node, build: Builder) -> Expression:
    data, index, location = build.one(node["of"]), build.one(node["key"]), build.location(node)
    path, is_printed = node["path"], node["printed"]

    def item(rendering: Rendering) -> Any:
        holder, key = data(rendering), index(rendering)
        if isinstance(key, str) or rendering.is_full:
            weigh(rendering.budget, key)
        return _key_of(rendering, holder, key, path, is_printed, location)

    return item


def _key_of(
    rendering: Any, holder: Any, key: Any, path: str | None, is_printed: bool, location: Location
) -> Any:
    if (
        type(holder) in GIVEN_TEXT
        and rendering.dialect.decodes_json_text
        and not isinstance(key, int)
    ):
        holder = rendering.as_data(holder)
    try:
        value = look_up(holder, key, rendering.dialect)
    except OPERAND_ERRORS as reason:
        raise type_mismatch(location, reason) from None
    if value is not ABSENT and type(value) is not Undefined:
        return value
    if holder is ABSENT or type(holder) is AbsentKey:
        return holder
    if path and is_printed:
        rendering.note_missing(path)
    elif rendering.dialect.has_method_values and isinstance(key, str) and has_method(holder, key):
        return Function(key, _only_by_name)
    elif path and rendering.is_full:
        return rendering.with_path(value, path)
    return value


def _only_by_name(args: list[Any], kwargs: dict[str, Any]) -> Any:
    raise TypeError("a method is called where it is named, as in text.upper()")


def _choose(node: Node, build: Builder) -> Expression:
    test, chosen = build.one(node["test"]), build.one(node["value"])
    other = build.optional(node["otherwise"]) or fixed(
        Undefined("an 'if' with no 'else' gave no value") if build.dialect.has_undefined else ABSENT
    )
    return lambda rendering: chosen(rendering) if test(rendering) else other(rendering)


def _compare(node: Node, build: Builder) -> Expression:
    first, location = build.one(node["first"]), build.location(node)
    chain = [(COMPARISONS[op], op in ("in", "notin"), build.one(each)) for op, each in node["rest"]]

    def comparison(rendering: Rendering) -> bool:
        left = first(rendering)
        for compare, is_search, operand in chain:
            right = operand(rendering)
            if type(right) is int:
                pass
            elif rendering.is_full:
                right = materialized(right) if is_search else right
                pay_for_comparison(rendering.budget, left, right, is_search)
            else:
                # No comparison reads more than the whole of its right side.
                size = len(as_text(right))
                rendering.budget.scan(size * search_factor(left, right) if is_search else size)
            try:
                if not compare(left, right):
                    return False
            except TypeError:
                raise type_mismatch(location, "these kinds of value cannot be compared") from None
            except OPERAND_ERRORS as reason:
                raise type_mismatch(location, reason) from None
            left = right
        return True

    return comparison


_CONSTANTS: Builders = {
    "constant": lambda node, build: fixed(node["value"]),
    "integer": lambda node, build: fixed(int(node["digits"])),
    "float": lambda node, build: fixed(float(node["digits"])),
}
BUILDERS: Builders = {
    **_CONSTANTS,
    "name": _name,
    "list": _list,
    "tuple": _tuple,
    "attribute": _attribute,
    "item": _item,
    "not": _not,
    "and": _and,
    "or": _or,
    "choose": _choose,
    "compare": _compare,
    "operation": _operation,
}
