"""The fleet's check on a write: all who compile a prompt for themselves can compile the new one."""

from wsserver.fleet.census import Viewer
from wsserver.fleet.fleet import Fleet
from wsserver.sources.store.commit import Commit, Findings
from wsserver.sources.store.moves import Move
from wsserver.tasks import paced


async def check_all_can_compile(
    fleet: Fleet, viewer: Viewer, commit: Commit, moves: list[Move]
) -> Findings:
    # Everyone compiles the first level, so most writes need not ask who is connected.
    if not any([move.to.level > 1 async for move in paced(moves) if move.to]):
        return
    compilers = await fleet.compilers(viewer, commit.transaction)
    async for move in paced(moves):
        for each in compilers:
            is_theirs = each.label in (None, move.label) and move.name.startswith(each.prefixes)
            if is_theirs and move.to and move.to.level > each.level:
                reason = f"{each.who} cannot compile it without a later release of wsserver"
                yield move.finding("breaking", reason)
