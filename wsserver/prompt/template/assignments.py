"""Compiles what a value is given to, in `set`, `with` and `for`."""

from jinja2 import nodes

from wsserver.prompt.problems import Location
from wsserver.prompt.template.context import Context
from wsserver.prompt.template.tree import Node


def compile_target(
    node: nodes.Node, context: Context, location: Location
) -> tuple[list[str], Node]:
    """Also the names that it sets."""
    if isinstance(node, nodes.Name):
        if node.name == "loop" and context.loops:
            raise location.error("'loop' cannot be set inside a loop")
        return [node.name], {"is": "name", "name": node.name}
    context.need_full_language()
    if isinstance(node, nodes.NSRef):
        return [], {"is": "key", "line": location.line, "name": node.name, "key": node.attr}
    assert isinstance(node, nodes.Tuple)
    with context.inside(node):
        context.add_nodes(len(node.items), 1, location)
        parts = [compile_target(item, context, location) for item in node.items]

    unpack = {"is": "unpack", "line": location.line, "targets": [part for _, part in parts]}
    return [name for names, _ in parts for name in names], unpack
