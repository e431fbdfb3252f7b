"""The check that a move replaces no work that its version was made without."""

from wsserver.prompt.names import is_label
from wsserver.sources.store import lineage, past
from wsserver.sources.store.commit import Commit, Findings
from wsserver.sources.store.moves import Move
from wsserver.sources.store.past import PastMove
from wsserver.sources.store.version import Version
from wsserver.tasks import paced


async def check_discards(commit: Commit, moves: list[Move]) -> Findings:
    # A running canary's candidate was checked when it started.
    moves = [
        move
        async for move in paced(moves)
        if not (move.key in commit.knowingly_replaced or move.before.canary)
    ]
    lasts = await past.by_id(commit.transaction, (move.before.last_move for move in moves))
    suspects = [
        (move, last)
        async for move in paced(moves)
        if (last := lasts.get(move.before.last_move)) and not _is_plainly_newer(move, last)
    ]
    lineages = await lineage.of_prompts(commit.transaction, {move.name for move, _ in suspects})
    async for move, last in paced(suspects):
        held, known = move.before.version, lineages[move.name]
        if move.to is None:
            if held and _prunes_work(commit, move, held, known.moves):
                yield move.finding("discards", f"this removes {known.credit(held)}")
        elif held and (_is_baseless(commit, move.to) or not known.builds_on(move.to, held)):
            if held.is_unpushed or not _is_meant(commit, move, last, known.moves):
                lacks = f"{commit.name_of(move.to)} does not build on {known.credit(held)}"
                yield move.finding("discards", lacks)
        elif _takes_back(move, last) and not _is_meant(commit, move, last, known.moves):
            yield move.finding("discards", f"this takes back the {last.action} {last.credit}")


def _is_baseless(commit: Commit, version: Version) -> bool:
    return version.name in commit.created and not (version.entry or {}).get("parents")


def _is_plainly_newer(move: Move, last: PastMove) -> bool:
    """As in nearly every write, which then reads no more of the history."""
    held, to = move.before.version, move.to
    is_child = held and to and held.number in (to.entry or {}).get("parents", ())
    return bool(is_child) and not _takes_back(move, last)


def _takes_back(move: Move, last: PastMove) -> bool:
    """What an undoing took away is found as `undone` instead."""
    return bool(move.to and move.to.number == last.origin and not last.is_undoing)


def _is_meant(commit: Commit, move: Move, last: PastMove, made: list[PastMove]) -> bool:
    """Whether an older version was chosen after the label's own, as by a revert in git."""
    held, to = move.before.version, move.to
    # A rollback to the label's version, or a canary beside it, is not what chose it.
    forward = (m for m in reversed(made) if m.label == move.label and not m.is_undoing)
    last = next((m for m in forward if m.to == move.ends[0] != m.origin), last)
    origin = commit.origins.get(move.name)
    if origin and is_label(origin):
        has_had_it = held and any(m.label == origin and m.to == held.number for m in made)
        return bool(has_had_it) and commit.label(move.name, origin).revision > last.revision
    was_served = to and any(m.label == move.label and m.to == to.number for m in made)
    folder = commit.options.folder
    is_own = last.author == commit.options.author and (
        not folder.id or last.is_push_from(*folder[:2])
    )
    return bool(was_served and (origin or is_own))


def _prunes_work(commit: Commit, move: Move, held: Version, made: list[PastMove]) -> bool:
    """An edit that the source never had, or a version set after the source lost the prompt."""
    origin = commit.origins.get(move.name)
    if held.is_unpushed and not any((m.label, m.to) == (origin, held.number) for m in made):
        return True
    return bool(origin and move.before.revision > commit.label(move.name, origin).revision > 0)
