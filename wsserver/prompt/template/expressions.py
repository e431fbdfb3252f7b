"""Compiles what stands inside `{{ }}`, or after `if` and `in`."""

from collections.abc import Callable
from typing import Any

import orjson
from jinja2 import Undefined, nodes

from wsserver.prompt.arguments import ABSENT, as_text
from wsserver.prompt.problems import Location
from wsserver.prompt.template import calls
from wsserver.prompt.template.calls import fixed
from wsserver.prompt.template.containers import Row
from wsserver.prompt.template.context import Context
from wsserver.prompt.template.data_as_text import GIVEN_TEXT
from wsserver.prompt.template.methods import has_method
from wsserver.prompt.template.operators import (
    ARITHMETIC,
    COMPARISONS,
    MAX_INTEGER_BITS,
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

LOOP_KEYS = ("index", "index0", "revindex", "revindex0", "first", "last", "length")
FULL_LOOP_KEYS = (*LOOP_KEYS, "previtem", "nextitem", "depth", "depth0", "cycle", "changed")


def compile_expression(node: nodes.Node, context: Context, is_printed: bool = False) -> Expression:
    """With `is_printed`, a key that the data lacks is reported, unless it has a fallback."""
    with context.inside(node) as location:
        match node:
            case nodes.Name():
                context.use(node.name, location)
                name = node.name
                return lambda rendering: rendering.values[name]
            case nodes.Const() | nodes.Neg() if _is_constant(node):
                return fixed(_constant(node, context, location))
            case nodes.List() | nodes.Tuple():
                return _sequence(node, context, location)
            case nodes.Getattr():
                return _attribute(node, context, location, is_printed)
            case nodes.Getitem() if not isinstance(node.arg, nodes.Slice):
                return _item(node, context, location, is_printed)
            case nodes.Not():
                operand = compile_expression(node.node, context)
                return lambda rendering: not operand(rendering)
            case nodes.And() | nodes.Or():
                left = compile_expression(node.left, context)
                right = compile_expression(node.right, context, is_printed)
                if isinstance(node, nodes.And) and is_printed:
                    return _printed_and(left, right)
                if isinstance(node, nodes.And):
                    return lambda rendering: left(rendering) and right(rendering)
                return lambda rendering: left(rendering) or right(rendering)
            case nodes.CondExpr():
                return _conditional(node, context, is_printed)
            case nodes.Compare():
                return _comparison(node, context, location)
            case nodes.Filter():
                return compile_filters(node, None, context, location, is_printed)
        context.need_full_language()
        return _full_expression(node, context, location, is_printed)


def _printed_and(left: Expression, right: Expression) -> Expression:
    def both(rendering: Rendering) -> Any:
        if tested := left(rendering):
            return right(rendering)
        return without_paths(tested) if rendering.has_paths else tested

    return both


def compiler_for(context: Context, is_printed: bool = False) -> calls.Compile:
    return lambda node, is_shown: compile_expression(node, context, is_shown and is_printed)


def compile_filters(
    node: nodes.Filter,
    body: Expression | None,
    context: Context,
    location: Location,
    is_printed: bool = False,
) -> Expression:
    """`body` is the value of the first filter, where a block stands in place of one."""
    if node.node is None:
        assert body
        value = body
    elif body and isinstance(node.node, nodes.Filter):
        with context.inside(node.node):
            value = compile_filters(node.node, body, context, location)
    else:
        has_fallback = node.name in ("default", "d")
        value = compile_expression(node.node, context, is_printed and not has_fallback)
    return calls.compile_filter(node, value, context, location, compiler_for(context, is_printed))


def _full_expression(
    node: nodes.Node, context: Context, location: Location, is_printed: bool
) -> Expression:
    def operation(work: Callable[..., Any], *operands: nodes.Node | None) -> Expression:
        compiled = [
            compile_expression(each, context, is_printed) if each else fixed(None)
            for each in operands
        ]

        def operate(rendering: FullRendering) -> Any:
            try:
                values = [each(rendering) for each in compiled]
                return rendering.made_from(values, work(rendering, *values))
            except OPERAND_ERRORS as reason:
                raise type_mismatch(location, reason) from None

        return operate

    match node:
        case nodes.Call():
            return calls.compile_call(node, context, location, compiler_for(context))
        case nodes.Test():
            return calls.compile_test(node, context, location, compiler_for(context))
        case nodes.Mod(right=nodes.Tuple() as values):
            # Our own dialect would read constants in brackets as a list.
            return operation(_format, node.left, *values.items)
        case nodes.BinExpr():
            if isinstance(node, nodes.Add) and any(map(_is_fixed_text, (node.left, node.right))):
                calls.note_text(node.left, context)
                calls.note_text(node.right, context)
            apply = ARITHMETIC[node.operator]
            return operation(
                lambda r, left, right: apply(r.budget, left, right), node.left, node.right
            )
        case nodes.Neg():
            return operation(lambda rendering, value: -value, node.node)
        case nodes.Pos():
            return operation(lambda rendering, value: +value, node.node)
        case nodes.Concat():
            return operation(lambda r, *values: "".join(map(r.text_of, values)), *node.nodes)
        case nodes.Dict():
            return operation(
                _object, *(each for pair in node.items for each in (pair.key, pair.value))
            )
        case nodes.Getitem(arg=nodes.Slice() as cut):
            return operation(_slice, node.node, cut.start, cut.stop, cut.step)
    raise location.error("a slice can stand only by itself in brackets")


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


def _is_constant(node: nodes.Node) -> bool:
    match node:
        case nodes.Const() | nodes.Neg(node=nodes.Const(value=int() | float())):
            return True
    return False


def _is_fixed_text(node: nodes.Node) -> bool:
    return isinstance(node, nodes.Const) and isinstance(node.value, str)


def _constant(node: Any, context: Context, location: Location) -> Any:
    value = node.value if isinstance(node, nodes.Const) else -node.node.value
    try:
        orjson.dumps(value)
    except TypeError as error:
        if not (isinstance(value, int) and value.bit_length() <= MAX_INTEGER_BITS):
            raise location.error(f"invalid constant: {error}") from None
        context.need_full_language()
    return value


def _sequence(node: nodes.List | nodes.Tuple, context: Context, location: Location) -> Expression:
    is_constant = all(map(_is_constant, node.items))
    is_tuple = isinstance(node, nodes.Tuple) and context.dialect.has_tuples
    if not is_constant:
        context.need_full_language()
        items = [compile_expression(item, context) for item in node.items]
        make = tuple if is_tuple else list
        return lambda rendering: make([item(rendering) for item in items])
    constants = [_constant(item, context, location) for item in node.items]
    if is_tuple:
        return fixed(tuple(constants))

    def constant_list(rendering: Rendering) -> list[Any]:
        if not rendering.is_full:
            return constants
        # A copy, since the template may add to it.
        rendering.budget.scan(len(constants) * 4)
        return constants.copy()

    return constant_list


def _attribute(
    node: nodes.Getattr, context: Context, location: Location, is_printed: bool
) -> Expression:
    data, key = compile_expression(node.node, context, is_printed), node.attr
    path: str | None = calls.as_written(node)
    if isinstance(node.node, nodes.Name) and node.node.name == "loop" and key not in LOOP_KEYS:
        may_be_argument = context.dialect.takes_undeclared_arguments and not context.loops
        if key not in FULL_LOOP_KEYS and not may_be_argument:
            raise location.error(f"'loop' has no '{key}'; it has {', '.join(FULL_LOOP_KEYS)}")
        context.need_full_language()
        # The first turn has no `previtem`, which is no mistake.
        path = None
    calls.note_structured(node.node, context)

    def attribute(rendering: Rendering) -> Any:
        holder = data(rendering)
        if type(holder) is dict and key in holder:
            return holder[key]
        return _key_of(rendering, holder, key, path, is_printed, location)

    return attribute


def _item(
    node: nodes.Getitem, context: Context, location: Location, is_printed: bool
) -> Expression:
    data = compile_expression(node.node, context, is_printed)
    index = compile_expression(node.arg, context)
    calls.note_structured(node.node, context)
    path = calls.as_written(node)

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


def _conditional(node: nodes.CondExpr, context: Context, is_printed: bool) -> Expression:
    with context.branch():
        chosen = compile_expression(node.expr1, context, is_printed)
    test = compile_expression(node.test, context)
    if node.expr2 is None:
        other = fixed(
            Undefined("an 'if' with no 'else' gave no value")
            if context.dialect.has_undefined
            else ABSENT
        )
    else:
        with context.branch():
            other = compile_expression(node.expr2, context, is_printed)
    return lambda rendering: chosen(rendering) if test(rendering) else other(rendering)


def _comparison(node: nodes.Compare, context: Context, location: Location) -> Expression:
    first = compile_expression(node.expr, context)
    chain = [
        (
            COMPARISONS[operand.op],
            operand.op in ("in", "notin"),
            compile_expression(operand.expr, context),
        )
        for operand in node.ops
    ]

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
