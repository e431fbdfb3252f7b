"""The check that an edit of an undone version was made by someone who knew of the undoing."""

from wsserver.sources.store import contents, lineage, past
from wsserver.sources.store.commit import Commit, Findings
from wsserver.sources.store.lineage import Lineage
from wsserver.sources.store.moves import Move
from wsserver.sources.store.past import PastMove
from wsserver.sources.store.undone import VERSION, pieces_of
from wsserver.sources.store.version import Version
from wsserver.tasks import paced


async def check_undoing_seen(commit: Commit, moves: list[Move]) -> Findings:
    """For a publish or a promotion. A push is judged by what its folder has pulled."""
    edits = [
        move
        async for move in paced(moves)
        if move.to and (_is_promotion(commit, move) or move.name in commit.created)
        if commit.action != "push" and not (move.before.canary or move.excuses("discards"))
    ]
    lasts = await past.by_id(commit.transaction, (move.before.last_move for move in edits))
    undoings = {(last.name, last.label): last for last in lasts.values() if last.is_undoing}
    lineages = await lineage.of_prompts(commit.transaction, {name for name, _ in undoings})
    async for move in paced(edits):
        if not (move.to and (undoing := undoings.get(move.key))):
            continue
        known = lineages[move.name]
        if not _descends_from_undone(move.to, undoing, known):
            continue
        if _is_a_fix(commit, move.to, undoing, known):
            continue
        if _is_promotion(commit, move) and not await _keeps_lines(commit, move.to, undoing, known):
            continue
        what = f"version {undoing.origin}, which was {undoing.as_undoing}"
        yield move.finding("discards", f"this is an edit of {what}")


def _is_promotion(commit: Commit, move: Move) -> bool:
    return move.name in commit.origins


def _descends_from_undone(edit: Version, undoing: PastMove, known: Lineage) -> bool:
    since = [v for number, v in known.ancestors([edit]).items() if number > (undoing.origin or 0)]
    return any(parent.number == undoing.origin for v in since for parent in known.parents(v))


def _is_a_fix(commit: Commit, edit: Version, undoing: PastMove, known: Lineage) -> bool:
    """Whether whoever made or undid the version has made this since."""
    undone, making = known.makings.get(undoing.origin), known.makings.get(edit.number)
    if undone is None:
        return True
    if making is None:
        return commit.options.author in (undone.author, undoing.author)
    is_other_folder = making.action == undone.action == "push" and making.pusher != undone.pusher
    is_theirs = making.author in (undone.author, undoing.author) and not is_other_folder
    return is_theirs and making.revision > undoing.revision


async def _keeps_lines(commit: Commit, edit: Version, undoing: PastMove, known: Lineage) -> bool:
    """Whether it still has every line that the undone version brought."""

    async def lines_of(number: int | None) -> set[bytes]:
        pieces = pieces_of(known.versions.get(number or 0))
        digests = {digest for path, digest in pieces if path != VERSION}
        files = await contents.unchecked(commit.transaction, digests)
        return {line.strip() for data in files.values() for line in data.splitlines()} - {b""}

    brought = await lines_of(undoing.origin) - await lines_of(undoing.to)
    return bool(brought) and brought <= await lines_of(edit.number)
