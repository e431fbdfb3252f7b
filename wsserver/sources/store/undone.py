"""The one definition of "undone": what an undoing took from a label, until it is given again."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from wsserver.db.database import Transaction
from wsserver.sources.store import past, queries
from wsserver.sources.store.past import NameAndLabel, PastMove
from wsserver.sources.store.version import Key, Version
from wsserver.tasks import paced

# A file's path and digest; or one of these marks, and a digest or a version's number.
Piece = tuple[str, str]
# Not by its path, as a rename of it changes nothing.
OWN_FILE = ""
VERSION = "@"
REMOVAL = VERSION, "none"


def piece_for(version: Version | None) -> Piece:
    return (VERSION, str(version.number)) if version else REMOVAL


def pieces_of(version: Version | None) -> set[Piece]:
    """Its cases are left out, since they are never served."""
    pieces = {piece_for(version)}
    if version and (entry := version.entry):
        cases = entry.get("suite", {}).get("files", ())
        pieces.add((OWN_FILE, entry["source"]))
        pieces.update(file for file in entry["files"].items() if file[0] not in cases)
    return pieces


def taken_from(origin: Version | None, to: Version | None) -> set[Piece]:
    """What a move took away. If one of these comes back as it was, so may the fault."""
    paths = {OWN_FILE, *(path for path, _ in pieces_of(to))}
    return {piece for piece in pieces_of(origin) - pieces_of(to) if piece[0] in paths}


def _taken(undoing: PastMove, versions: dict[Key, Version]) -> set[Piece]:
    return taken_from(*(versions.get((undoing.name, n or 0)) for n in (undoing.origin, undoing.to)))


async def _versions(transaction: Transaction, moves: Collection[PastMove]) -> dict[Key, Version]:
    keys = {(m.name, n) async for m in paced(moves) for n in (m.origin, m.shipped) if n}
    return {version.key: version for version in await queries.versions(transaction, keys)}


async def of_labels(
    transaction: Transaction, labels: Iterable[NameAndLabel]
) -> dict[NameAndLabel, dict[Piece, PastMove]]:
    """Each piece, with the undoing that took it."""
    moves = await past.since_first_undoing(transaction, labels)
    versions = await _versions(transaction, moves)
    found: dict[NameAndLabel, dict[Piece, PastMove]] = defaultdict(dict)
    async for move in paced(moves):
        undone = found[move.name, move.label]
        # A removal is of what the label held then, so any later move makes the next a new one.
        for piece in (REMOVAL, *pieces_of(versions.get((move.name, move.shipped or 0)))):
            undone.pop(piece, None)
        if move.is_undoing:
            undone.update(dict.fromkeys(_taken(move, versions), move))
    return found


async def of_shared_files(
    transaction: Transaction, label: str, files: set[Piece]
) -> dict[Piece, PastMove]:
    """Those that an undoing took from any prompt of the label, and that none has had since."""
    undoings = await past.undoings_under(transaction, label) if files else []
    versions = await _versions(transaction, undoings)
    taken = {file: u async for u in paced(undoings) if u.to for file in _taken(u, versions) & files}
    query = (
        "SELECT 1 FROM wsserver_moves AS moves JOIN wsserver_labels USING (name, label) "
        "LEFT JOIN wsserver_steps AS step ON step.id = moves.id AND event = 'started' "
        "JOIN wsserver_versions AS v ON v.name = moves.name "
        "AND v.version IN (to_version, candidate) WHERE label = ? "
        "AND (moves.revision > ? OR moves.id = last_move AND v.version = to_version) "
        "AND entry LIKE ? LIMIT 1"
    )
    return {
        file: undoing
        for file, undoing in taken.items()
        if not await transaction.rows(
            query, label, undoing.revision, queries.like_file(file[0] or "source", file[1])
        )
    }
