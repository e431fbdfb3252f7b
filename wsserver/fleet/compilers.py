"""The fleet's check on a write: all who compile a prompt for themselves can compile the new one."""

from wsserver.fleet.census import Viewer
from wsserver.fleet.fleet import Fleet
from wsserver.sources.store.commit import Commit, Move
from wsserver.tasks import paced


async def note_who_cannot_compile(
    fleet: Fleet, viewer: Viewer, commit: Commit, moves: list[Move]
) -> None:
    """Adds to the `breaks` of each change."""
    # Everyone compiles the first level, so most writes need not ask who is connected.
    if not any([move.to.level > 1 async for move in paced(moves) if move.to]):
        return
    compilers = await fleet.compilers(viewer, commit.transaction)
    async for move, change in paced(zip(moves, commit.changes, strict=True)):
        for each in compilers:
            is_theirs = each.label in (None, move.label) and move.name.startswith(each.prefixes)
            if is_theirs and move.to and move.to.level > each.level:
                reason = f"{each.who} cannot compile it without a later release of wsserver"
                change.setdefault("breaks", []).append(reason)
