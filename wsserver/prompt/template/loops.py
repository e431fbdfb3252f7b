"""Compiles `for`, `break` and `continue`."""

from jinja2 import nodes

from wsserver.limits import NODES_PER_STEP
from wsserver.prompt.problems import Location
from wsserver.prompt.template.assignments import compile_target
from wsserver.prompt.template.calls import note_structured
from wsserver.prompt.template.context import BlockCompiler, Context
from wsserver.prompt.template.expressions import compile_expression
from wsserver.prompt.template.tree import Node


def compile_jump(node: nodes.Node, context: Context, location: Location) -> Node:
    if not context.breakable_loops:
        raise location.error("'break' and 'continue' belong inside a loop")
    return {"is": "break" if isinstance(node, nodes.Break) else "continue"}


def compile_for(
    node: nodes.For, context: Context, location: Location, compile_block: BlockCompiler
) -> Node:
    if isinstance(node.iter, nodes.Name):
        context.require(_check_iterable, node.iter.name, location)
    note_structured(node.iter, context)
    items = compile_expression(node.iter, context)
    if node.test or node.recursive:
        context.need_full_language()

    nodes_before, uses_before = context.node_count, context.uses_of_loop
    context.loops += 1
    names, target = compile_target(node.target, context, location)
    assignments_before = context.assignments
    with context.scope(names):
        test = node.test and compile_expression(node.test, context)
        context.breakable_loops += 1
        body = compile_block(node.body, context)
        context.breakable_loops -= 1
    context.loops -= 1
    steps_per_turn = 1 + (context.node_count - nodes_before) // NODES_PER_STEP
    uses_loop = context.uses_of_loop > uses_before
    sets_variables = context.assignments > assignments_before
    nodes_before = context.node_count
    with context.scope():
        otherwise = compile_block(node.else_, context)
    return {
        "is": "for",
        "line": location.line,
        "target": target,
        "items": items,
        "test": test,
        "recursive": node.recursive,
        "body": body,
        "otherwise": otherwise,
        "stepsPerTurn": steps_per_turn,
        "stepsOtherwise": (context.node_count - nodes_before) // NODES_PER_STEP,
        "usesLoop": uses_loop,
        "setsVariables": sets_variables,
    }


def _check_iterable(context: Context, name: str, location: Location) -> None:
    is_collection = context.declared_type(name) in ("list", "object", "messages", "any")
    is_own = context.is_bound(name) or name in context.traits.assigned
    if not (is_collection or is_own or context.dialect.decodes_json_text):
        raise location.error(f"to loop over '{name}', declare it with 'type: list'")
