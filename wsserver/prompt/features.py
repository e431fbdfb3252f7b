"""What a client must be able to do to run a tree, by name."""

from collections.abc import Iterable, Iterator
from typing import Any
from weakref import WeakKeyDictionary

from wsserver.prompt.arguments import TYPES
from wsserver.prompt.levels import KEYS
from wsserver.prompt.template import library, methods
from wsserver.prompt.template.calls import NAMING
from wsserver.prompt.template.closures import BUILDERS
from wsserver.prompt.template.closures.expressions import OPERATIONS
from wsserver.prompt.template.dialect import DIALECTS
from wsserver.prompt.template.tree import Node, Piece

_NAMES_BY_KIND: dict[str, Iterable[str]] = {
    "dialect": DIALECTS,
    "type": TYPES,
    "node": (*BUILDERS, "unpack", "key"),
    "operator": OPERATIONS,
    "filter": library.FILTER_NAMES,
    "test": library.TEST_NAMES,
    "method": methods.METHODS,
    "function": methods.GLOBALS,
}
# All that a client of trees can list.
KNOWN = frozenset(
    [KEYS, *(f"{kind}:{name}" for kind, names in _NAMES_BY_KIND.items() for name in names)]
)

_KIND_OF_NAME = {"filter": "filter", "own-filter": "filter", "test": "test"}
_KIND_OF_NAME |= {"method": "method", "call": "function"}
_NEEDED: WeakKeyDictionary[Piece, frozenset[str]] = WeakKeyDictionary()


def needed_by(piece: Piece) -> frozenset[str]:
    """With the pieces below it. A name that we lack needs nothing, as it is an error everywhere."""
    if (needed := _NEEDED.get(piece)) is None:
        tree = piece.tree
        named = {f"type:{each['type']}" for each in tree.get("arguments", ())}
        if "body" in tree:
            named.add(f"dialect:{tree['dialect']}")
        named.update(feature for node in _nodes_in(tree) for feature in _features_of(node))
        needed = _NEEDED[piece] = (KNOWN & named).union(*map(needed_by, tree["pieces"]))
    return needed


def _nodes_in(tree: Node) -> Iterator[Node]:
    waiting: list[Any] = [tree]
    while waiting:
        if isinstance(each := waiting.pop(), dict):
            waiting += each.values()
            # A block or an operand may be named `is`, but its value is not text.
            if isinstance(each.get("is"), str):
                yield each
        elif isinstance(each, list | tuple):
            waiting += each


def _features_of(node: Node) -> Iterator[str]:
    yield f"node:{node['is']}"
    if node["is"] == "operation":
        yield f"operator:{node['operator']}"
    elif kind := _KIND_OF_NAME.get(node["is"]):
        name, args = node["name"], node["args"]
        yield f"{kind}:{name}"
        while kind == "filter" and len(args) > (at := NAMING.get(name, len(args))):
            if args[at]["is"] != "constant":
                break
            kind = "filter" if name == "map" else "test"
            name, args = args[at]["value"], args[at + 1 :]
            yield f"{kind}:{name}"
