"""What a node's closure is built with."""

from collections.abc import Callable, Mapping
from typing import Any
from weakref import WeakKeyDictionary

from wsserver.prompt.problems import Location
from wsserver.prompt.template.dialect import DIALECTS
from wsserver.prompt.template.rendering import Expression, FullRendering, Step
from wsserver.prompt.template.tree import Node, Piece

# By the kind of node. Each gives a Step or an Expression.
Builders = Mapping[str, Callable[[Node, "Builder"], Callable[[Any], Any]]]

_PARTIALS: WeakKeyDictionary[Piece, list[Step]] = WeakKeyDictionary()


class Builder:
    """For the nodes of one piece."""

    def __init__(self, piece: Piece, builders: Builders) -> None:
        self.dialect = DIALECTS[piece.tree["dialect"]]
        self.pieces: list[Piece] = piece.tree["pieces"]
        self._file: str = piece.tree["file"]
        self._builders = builders

    def location(self, node: Node) -> Location:
        return Location(self._file, node["line"])

    def one(self, node: Node) -> Expression:
        return self._builders[node["is"]](node, self)

    def optional(self, node: Node | None) -> Expression | None:
        return self.one(node) if node else None

    def each(self, nodes: list[Node]) -> list[Expression]:
        return [self.one(node) for node in nodes]

    def template(self, template: Node) -> list[Step]:
        steps = self.each(template["body"])
        blocks = {name: self.each(body) for name, body in template["blocks"].items()}

        def offer_blocks(rendering: FullRendering) -> None:
            for name, block in blocks.items():
                rendering.blocks.setdefault(name, []).append(block)

        return [offer_blocks, *steps] if blocks else steps

    def partial(self, index: int) -> list[Step]:
        """It is built once, for all the prompts that reach it."""
        piece = self.pieces[index]
        if (steps := _PARTIALS.get(piece)) is None:
            steps = _PARTIALS[piece] = Builder(piece, self._builders).template(piece.tree)
        return steps


def fixed(value: Any) -> Expression:
    return lambda rendering: value
