"""Compiles what stands inside `{{ }}`, or after `if` and `in`."""

from typing import Any

import orjson
from jinja2 import nodes

from wsserver.prompt.problems import Location
from wsserver.prompt.template import calls
from wsserver.prompt.template.context import Context
from wsserver.prompt.template.operators import (
    MAX_INTEGER_BITS,
)
from wsserver.prompt.template.tree import Node, constant

LOOP_KEYS = ("index", "index0", "revindex", "revindex0", "first", "last", "length")
FULL_LOOP_KEYS = (*LOOP_KEYS, "previtem", "nextitem", "depth", "depth0", "cycle", "changed")


def compile_expression(node: nodes.Node, context: Context, is_printed: bool = False) -> Node:
    """With `is_printed`, a key that the data lacks is reported, unless it has a fallback."""
    with context.inside(node) as location:
        match node:
            case nodes.Name():
                context.use(node.name, location)
                return {"is": "name", "name": node.name}
            case nodes.Const() | nodes.Neg() if _is_constant(node):
                return _constant(node, context, location)
            case nodes.List() | nodes.Tuple():
                return _sequence(node, context, location)
            case nodes.Getattr():
                return _attribute(node, context, location, is_printed)
            case nodes.Getitem() if not isinstance(node.arg, nodes.Slice):
                return _item(node, context, location, is_printed)
            case nodes.Not():
                return {"is": "not", "value": compile_expression(node.node, context)}
            case nodes.And() | nodes.Or():
                left = compile_expression(node.left, context)
                right = compile_expression(node.right, context, is_printed)
                if isinstance(node, nodes.And):
                    return {"is": "and", "left": left, "right": right, "printed": is_printed}
                return {"is": "or", "left": left, "right": right}
            case nodes.CondExpr():
                return _conditional(node, context, is_printed)
            case nodes.Compare():
                return _comparison(node, context, location)
            case nodes.Filter():
                return compile_filters(node, None, context, location, is_printed)
        context.need_full_language()
        return _full_expression(node, context, location, is_printed)


def compiler_for(context: Context, is_printed: bool = False) -> calls.Compile:
    return lambda node, is_shown: compile_expression(node, context, is_shown and is_printed)


def compile_filters(
    node: nodes.Filter,
    body: Node | None,
    context: Context,
    location: Location,
    is_printed: bool = False,
) -> Node:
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
) -> Node:
    def operation(operator: str, *operands: nodes.Node | None) -> Node:
        compiled = [
            compile_expression(each, context, is_printed) if each else constant(None)
            for each in operands
        ]
        return {
            "is": "operation",
            "line": location.line,
            "operator": operator,
            "operands": compiled,
        }

    match node:
        case nodes.Call():
            return calls.compile_call(node, context, location, compiler_for(context))
        case nodes.Test():
            return calls.compile_test(node, context, location, compiler_for(context))
        case nodes.Mod(right=nodes.Tuple() as values):
            # Our own dialect would read constants in brackets as a list.
            return operation("format", node.left, *values.items)
        case nodes.BinExpr():
            if isinstance(node, nodes.Add) and any(map(_is_fixed_text, (node.left, node.right))):
                calls.note_text(node.left, context)
                calls.note_text(node.right, context)
            return operation(node.operator, node.left, node.right)
        case nodes.Neg():
            return operation("negate", node.node)
        case nodes.Pos():
            return operation("plus", node.node)
        case nodes.Concat():
            return operation("~", *node.nodes)
        case nodes.Dict():
            return operation(
                "object", *(each for pair in node.items for each in (pair.key, pair.value))
            )
        case nodes.Getitem(arg=nodes.Slice() as cut):
            return operation("slice", node.node, cut.start, cut.stop, cut.step)
    raise location.error("a slice can stand only by itself in brackets")


def _is_constant(node: nodes.Node) -> bool:
    match node:
        case nodes.Const() | nodes.Neg(node=nodes.Const(value=int() | float())):
            return True
    return False


def _is_fixed_text(node: nodes.Node) -> bool:
    return isinstance(node, nodes.Const) and isinstance(node.value, str)


def _constant(node: Any, context: Context, location: Location) -> Node:
    value = node.value if isinstance(node, nodes.Const) else -node.node.value
    try:
        orjson.dumps(value)
    except TypeError as error:
        if not (isinstance(value, int) and value.bit_length() <= MAX_INTEGER_BITS):
            raise location.error(f"invalid constant: {error}") from None
        context.need_full_language()
    return constant(value)


def _sequence(node: nodes.List | nodes.Tuple, context: Context, location: Location) -> Node:
    is_constant = all(map(_is_constant, node.items))
    if is_constant:
        items = [_constant(item, context, location) for item in node.items]
    else:
        context.need_full_language()
        items = [compile_expression(item, context) for item in node.items]
    if isinstance(node, nodes.Tuple) and context.dialect.has_tuples:
        return {"is": "tuple", "items": items}
    return {"is": "list", "items": items, "isConstant": is_constant}


def _attribute(node: nodes.Getattr, context: Context, location: Location, is_printed: bool) -> Node:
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
    return {
        "is": "attribute",
        "line": location.line,
        "of": data,
        "key": key,
        "path": path,
        "printed": is_printed,
    }


def _item(node: nodes.Getitem, context: Context, location: Location, is_printed: bool) -> Node:
    data = compile_expression(node.node, context, is_printed)
    index = compile_expression(node.arg, context)
    calls.note_structured(node.node, context)
    path = calls.as_written(node)
    return {
        "is": "item",
        "line": location.line,
        "of": data,
        "key": index,
        "path": path,
        "printed": is_printed,
    }


def _conditional(node: nodes.CondExpr, context: Context, is_printed: bool) -> Node:
    with context.branch():
        chosen = compile_expression(node.expr1, context, is_printed)
    test = compile_expression(node.test, context)
    with context.branch():
        other = node.expr2 and compile_expression(node.expr2, context, is_printed)
    return {"is": "choose", "test": test, "value": chosen, "otherwise": other}


def _comparison(node: nodes.Compare, context: Context, location: Location) -> Node:
    first = compile_expression(node.expr, context)
    rest = [(operand.op, compile_expression(operand.expr, context)) for operand in node.ops]
    return {"is": "compare", "line": location.line, "first": first, "rest": rest}
