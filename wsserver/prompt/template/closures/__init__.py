"""Builds the closures that run a tree. All that can be checked was checked when it was made."""

from wsserver.prompt.template.closures import (
    calls,
    expressions,
    loops,
    macros,
    markers,
    partials,
    statements,
)
from wsserver.prompt.template.closures.builder import Builder, Builders
from wsserver.prompt.template.tree import Piece

BUILDERS: Builders = {
    **statements.BUILDERS,
    **loops.BUILDERS,
    **macros.BUILDERS,
    **partials.BUILDERS,
    **markers.BUILDERS,
    **expressions.BUILDERS,
    **calls.BUILDERS,
}


def builder_for(piece: Piece) -> Builder:
    return Builder(piece, BUILDERS)
