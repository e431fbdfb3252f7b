"""The check that a move replaces no work that its version was made without."""

from wsserver.prompt.names import is_label
from wsserver.sources.store import lineage, past, queries
from wsserver.sources.store.commit import Commit, Findings
from wsserver.sources.store.lineage import Lineage
from wsserver.sources.store.moves import Move
from wsserver.sources.store.past import PastMove
from wsserver.sources.store.undone import pieces_of, taken_from
from wsserver.sources.store.version import Version
from wsserver.tasks import paced


async def check_discards(commit: Commit, moves: list[Move]) -> Findings:
    suspects = await _suspects(commit, moves)
    lineages = await lineage.of_prompts(commit.transaction, {move.name for move in suspects})
    async for move in paced(suspects):
        held, to, known = move.before.version, move.to, lineages[move.name]
        if not (choice := _choice_in(known, move)):
            continue
        replaced = known.versions.get(choice.origin or 0)
        if to is None:
            if held and _prunes_work(commit, move, held, choice, known):
                yield move.finding("discards", f"this removes {known.credit(held)}")
        elif held and not known.builds_on(to, held):
            if held.is_unpushed or not _is_meant(commit, move, choice, known):
                lacks = f"{commit.name_of(to)} does not build on {known.credit(held)}"
                yield move.finding("discards", lacks)
        elif _takes_back(move, replaced) and not _is_meant(commit, move, choice, known):
            yield move.finding("discards", f"this takes back the {choice.action} {choice.credit}")


async def _suspects(commit: Commit, moves: list[Move]) -> list[Move]:
    """Nearly every move is to a child of the label's version, and needs no more of the history."""
    # A running canary's candidate was checked when it started.
    moves = [m for m in moves if not (m.key in commit.knowingly_replaced or m.before.canary)]
    lasts = await past.by_id(commit.transaction, (move.before.last_move for move in moves))
    keys = [(last.name, last.origin) for last in lasts.values() if last.origin]
    replaced = {each.key: each for each in await queries.versions(commit.transaction, keys)}

    def is_plain(move: Move, last: PastMove) -> bool:
        parents = (move.to.entry or {}).get("parents", ()) if move.to else ()
        if last.is_undoing or move.ends[0] not in parents:
            return False
        return not _takes_back(move, replaced.get((move.name, last.origin or 0)))

    return [
        move
        async for move in paced(moves)
        if (last := lasts.get(move.before.last_move)) and not is_plain(move, last)
    ]


def _choice_in(known: Lineage, move: Move) -> PastMove | None:
    """The move that chose what the label holds: not a rollback to it, or a canary beside it."""
    forward = (m for m in reversed(known.moves) if m.label == move.label and not m.is_undoing)
    return next((m for m in forward if m.to == move.ends[0] != m.origin), None)


def _takes_back(move: Move, replaced: Version | None) -> bool:
    """Whether it has a file again that the label's own version took the place of."""
    taken = taken_from(replaced, move.before.version) if replaced else set()
    return not taken.isdisjoint(pieces_of(move.to))


def _is_meant(commit: Commit, move: Move, choice: PastMove, known: Lineage) -> bool:
    """Whether older text was chosen after the label's own, as by a revert in git."""
    origin, folder, held = commit.origins.get(move.name), commit.options.folder[:2], move.ends[0]
    if origin and is_label(origin):
        # That label had it too, by another write, and has moved on from it since.
        moves = [m for m in known.moves if m.label == origin and m.origin != m.to]
        came = [m.revision for m in moves if m.to == held]
        left = [m.revision for m in moves if m.origin == held]
        return bool(came and left) and came[-1] != choice.revision and left[-1] > choice.revision
    served = {m.to for m in known.moves if m.label == move.label}
    if not (move.to and (move.name in commit.created or move.to.number in served)):
        return False
    if origin:
        return True
    # Git knows nothing of edits, so a revert there cannot be meant to take one back.
    passed = known.ancestors(filter(None, [move.before.version]))
    makings = [m for n, m in known.makings.items() if n in passed and (n or 0) > move.to.number]
    if any(making.action == "publish" for making in makings):
        return False
    # A promotion of the folder's next version is as good as a push of it.
    pushes = known.pushes.get(held, []) if (held or 0) > (choice.origin or 0) else [choice]
    return choice.author == commit.options.author and any(m.is_push_from(*folder) for m in pushes)


def _prunes_work(
    commit: Commit, move: Move, held: Version, choice: PastMove, known: Lineage
) -> bool:
    """An edit that the source never had, or a version chosen after the source lost the prompt."""
    origin = commit.origins.get(move.name)
    if held.is_unpushed and not any((m.label, m.to) == (origin, held.number) for m in known.moves):
        return True
    return bool(origin and choice.revision > commit.label(move.name, origin).revision > 0)
