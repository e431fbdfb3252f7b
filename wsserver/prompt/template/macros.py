"""Compiles the parts of a template that run later, or elsewhere: macros and blocks."""

from collections.abc import Iterable

from jinja2 import nodes

from wsserver.limits import NODES_PER_STEP
from wsserver.prompt.problems import Location
from wsserver.prompt.template.calls import compile_call
from wsserver.prompt.template.context import BlockCompiler, Context
from wsserver.prompt.template.expressions import compile_expression, compiler_for
from wsserver.prompt.template.rendering import (
    NOT_IN_A_VALUE,
)
from wsserver.prompt.template.tree import Node

# A macro has each of these only if it uses it.
_SPECIAL = ("varargs", "kwargs", "caller")


def _paid_for(
    body: Iterable[nodes.Node], context: Context, compile_block: BlockCompiler
) -> list[Node]:
    """For steps that can be run any number of times, with no loop around them."""
    nodes_before, breakable = context.node_count, context.breakable_loops
    context.breakable_loops = 0
    steps = compile_block(body, context)
    context.breakable_loops = breakable
    cost = 1 + (context.node_count - nodes_before) // NODES_PER_STEP
    return [{"is": "pay", "steps": cost}, *steps]


def _as_value(
    body: Iterable[nodes.Node], context: Context, location: Location, compile_block: BlockCompiler
) -> list[Node]:
    markers_before = context.markers
    steps = _paid_for(body, context, compile_block)
    if context.markers > markers_before:
        raise location.error(NOT_IN_A_VALUE)
    return steps


def compile_captured(
    body: Iterable[nodes.Node], context: Context, location: Location, compile_block: BlockCompiler
) -> Node:
    with context.scope():
        return {"is": "captured", "body": _as_value(body, context, location, compile_block)}


def compile_macro(
    node: nodes.Macro, context: Context, location: Location, compile_block: BlockCompiler
) -> Node:
    name = node.name
    context.assign([name])
    context.traits.defined.add(name)
    macro = _function(name, node, context, location, compile_block)
    return {"is": "set", "target": {"is": "name", "name": name}, "value": macro}


def compile_call_block(
    node: nodes.CallBlock, context: Context, location: Location, compile_block: BlockCompiler
) -> Node:
    caller = _function("caller", node, context, location, compile_block)
    return compile_call(node.call, context, location, compiler_for(context), caller)


def _function(
    name: str,
    node: nodes.Macro | nodes.CallBlock,
    context: Context,
    location: Location,
    compile_block: BlockCompiler,
) -> Node:
    parameters = [each.name for each in node.args]
    mentioned = {each.name for each in node.find_all(nodes.Name)}
    special = [each for each in _SPECIAL if each in mentioned and each not in parameters]
    nodes_before = context.node_count
    context.add_nodes(len(parameters), 1, location)
    with context.scope([*parameters, *special]):
        optional = parameters[len(parameters) - len(node.defaults) :]
        compiled = [compile_expression(each, context) for each in node.defaults]
        defaults = dict(zip(optional, compiled, strict=True))
        cost = (context.node_count - nodes_before) // NODES_PER_STEP
        body = _as_value(node.body, context, location, compile_block)
    return {
        "is": "macro",
        "name": name,
        "parameters": parameters,
        "special": special,
        "defaults": defaults,
        "steps": cost,
        "body": body,
    }


def compile_named_block(
    node: nodes.Block, context: Context, location: Location, compile_block: BlockCompiler
) -> Node:
    name = node.name
    if name in context.blocks:
        raise location.error(f"there is already a block named '{name}'")
    context.blocks[name] = []
    with context.scope(["super"]):
        context.blocks[name] = _paid_for(node.body, context, compile_block)
    if node.scoped:
        context.uses_of_loop += 1
    return {
        "is": "block",
        "line": location.line,
        "name": name,
        "scoped": node.scoped,
        "required": node.required,
    }
