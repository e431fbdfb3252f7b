"""What a folder has had of a prompt, and so which side has changed a file since then."""

from collections.abc import Sequence

from wsserver.db.database import Transaction
from wsserver.results import ChangedSide
from wsserver.sources.base import LocalFile, PullRecord
from wsserver.sources.store import lineage, queries
from wsserver.sources.store.lineage import Lineage
from wsserver.sources.store.past import PastMove
from wsserver.sources.store.version import Version
from wsserver.tasks import paced


def is_own_push(move: PastMove, record: PullRecord) -> bool:
    """Folders that have never pulled have no id, and are taken for clones of one repository."""
    is_own = move.folder == record.id or (move.folder is None and move.revision <= record.since)
    return move.action == "push" and is_own


class Acquaintance:
    """The versions of one prompt that a folder has had."""

    def __init__(self, known: Lineage, record: PullRecord) -> None:
        self._lineage = known
        pushes = [move for move in known.moves if move.action == "push"]
        pulled = {n for n, version in known.versions.items() if version.digest in record.pulled}
        # Those that this very folder had, and not just some clone.
        self.surely_had = pulled | {
            m.to for m in pushes if m.to and m.folder and m.folder == record.id
        }
        had = pulled | {move.to for move in pushes if move.to and is_own_push(move, record)}
        if record.id is None:
            # A push that brings the same text as an edit makes no move.
            moved = {move.to for move in pushes}
            had |= {n for n, v in known.versions.items() if not (v.is_unpushed or n in moved)}
        self.had = known.ancestors(known.versions[number] for number in had)

    def base_of(self, version: Version) -> Version | None:
        """Its newest ancestor that the folder has had."""
        shared = self._lineage.ancestors([version]).keys() & self.had.keys()
        return self.had[max(shared)] if shared else None


def copy_in(version: Version | None, path: str) -> str | None:
    return dict(version.files()).get(path) if version else None


async def changed_sides(
    transaction: Transaction, label: str, record: PullRecord, files: Sequence[LocalFile]
) -> list[ChangedSide]:
    lineages = await lineage.of_prompts(transaction, {file.name for file in files})
    folders = {name: Acquaintance(known, record) async for name, known in paced(lineages.items())}
    return [
        await _changed_side(
            transaction, label, record, file, lineages[file.name], folders[file.name]
        )
        async for file in paced(files)
    ]


async def _changed_side(
    transaction: Transaction,
    label: str,
    record: PullRecord,
    file: LocalFile,
    known: Lineage,
    folder: Acquaintance,
) -> ChangedSide:
    served, moves = known.versions.get(file.version), [m for m in known.moves if m.label == label]
    if file.digest is None:
        return "local" if file.version in folder.surely_had else "server"
    if served is None:
        return "both"
    theirs = copy_in(served, file.path)
    left_behind = known.ancestors([served]).keys() | {move.to for move in moves if move.to}
    matches = [n for n in left_behind if copy_in(known.versions[n], file.path) == file.digest]
    if not matches:
        is_had = any(copy_in(version, file.path) == theirs for version in folder.had.values())
        return "local" if is_had else "both"
    if max(matches) > served.number:
        # The label went back from the folder's copy.
        is_own = bool(record.id and moves and moves[-1].folder == record.id)
        is_shared = file.path != served.files()[0][0]
        is_in_use = is_shared and await queries.serves_content(transaction, label, file.digest)
        return "local" if is_own or is_in_use else "server"
    base = folder.base_of(served)
    if base and base.number in folder.surely_had and base.number > max(matches):
        # The folder went back to an earlier text.
        return "local" if copy_in(base, file.path) == theirs else "both"
    return "server"
