"""What a folder has had of a prompt, and so which side has changed a file since then."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import pairwise

from wsserver.db.database import Transaction
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.names import name_of
from wsserver.prompt.packing import files_of
from wsserver.results import Changed, ChangedSide
from wsserver.sources.base import LocalFile, PullRecord
from wsserver.sources.store import lineage, queries
from wsserver.sources.store.lineage import Lineage
from wsserver.sources.store.past import PastMove
from wsserver.sources.store.version import Version
from wsserver.tasks import paced


class Acquaintance:
    """The versions of one prompt that a folder has had."""

    def __init__(self, known: Lineage, record: PullRecord) -> None:
        self.lineage = known
        pushes = [
            m for moves in known.pushes.values() for m in moves if m.is_push_from(*record.pusher)
        ]
        self.pulled = {
            n for n, each in known.versions.items() if record.has_pulled(each.name, each.digest)
        }
        # Under its own id, and so not from just any folder that has never pulled.
        self.pushed = {move.to for move in pushes if move.folder}
        self.pushed_by_clones = {move.to for move in pushes if move.to}
        had = self.pulled | self.pushed_by_clones
        if record.id is None:
            # A push that brings the same text as an edit makes no move.
            had |= {
                n for n, v in known.versions.items() if not (v.is_unpushed or n in known.pushes)
            }
        # A version that was staged has what its folder had released, and does not name that.
        served = {move.label: known.versions.get(move.to or 0) for move in known.moves}
        for version in filter(None, served.values()):
            if any(known.builds_on(known.versions[number], version) for number in self.pulled):
                had.add(version.number)
        self.had = known.ancestors(known.versions[number] for number in had)
        # To have had the text once is not to have had an edit that went back to it.
        chosen = {m.to: m for m in known.moves if m.is_edit_back or m.is_push_from(*record.pusher)}
        for number, move in chosen.items():
            if number and number not in self.pulled and move.takes_back_any(self.had):
                self.had.pop(number, None)

    def base_of(self, version: Version) -> Version | None:
        """Its newest ancestor that the folder has had, or else the newest before them all."""
        ancestors = self.lineage.ancestors([version]).keys()
        # The first version under a label has no parent, and yet was made from something.
        shared = ancestors & self.had.keys() or {n for n in self.had if n < min(ancestors)}
        return self.had[max(shared)] if shared else None

    def undoing_of_pulled(self, label: str) -> PastMove | None:
        """The label's last move, if it undid a version that the folder pulled and did not push."""
        last = next((m for m in reversed(self.lineage.moves) if m.label == label), None)
        is_pulled = last and last.is_undoing and last.origin in self.pulled - self.pushed_by_clones
        return last if is_pulled else None

    def unseen_undoing(self, label: str) -> PastMove | None:
        """Such a move, if the folder has not pulled since."""
        last = self.undoing_of_pulled(label)
        return last if last and last.to not in self.pulled else None

    def has_had(self, path: str, digest: str | None) -> bool:
        return any(copy_in(version, path) == digest for version in self.had.values())


def files_in(prompt: Version | FilePrompt) -> list[tuple[str, str]]:
    """The path and digest of each, its own file first."""
    if isinstance(prompt, Version):
        return prompt.files()
    return [(file.path, file.digest) for file in files_of(prompt)]


def copy_in(version: Version | None, path: str) -> str | None:
    """A prompt's own file is the same file under any spelling of its name."""
    if not (version and version.entry):
        return None
    is_own = False
    with suppress(ValueError):
        is_own = name_of(path) == version.name
    return version.entry["source"] if is_own else dict(version.files()).get(path)


async def _acquaintances(
    transaction: Transaction, record: PullRecord, names: Collection[str]
) -> dict[str, Acquaintance]:
    lineages = await lineage.of_prompts(transaction, names)
    return {name: Acquaintance(known, record) async for name, known in paced(lineages.items())}


async def has_had_copy(
    transaction: Transaction, record: PullRecord, path: str, digest: str
) -> bool:
    """Of a shared file, in any of the prompts that hold it."""
    names = await queries.names_with_file(transaction, path, digest)
    holders = await _acquaintances(transaction, record, names)
    return any(each.has_had(path, digest) for each in holders.values())


async def changed_sides(
    transaction: Transaction, label: str, record: PullRecord, files: Sequence[LocalFile]
) -> Changed:
    folders, sides = await _acquaintances(transaction, record, {f.name for f in files}), []
    # A shared file has a past in other prompts too. Each of its copies is looked up once.
    settled: dict[tuple[ChangedSide, str, str | None, str], bool] = {}
    async for file in paced(files):
        folder = folders[file.name]
        side, went_back = _changed_side(folder, label, record, file)
        served = folder.lineage.versions.get(file.version)
        theirs = served and served.entry and served.entry["files"].get(file.path)
        if theirs and file.digest and (went_back or side == "both"):
            key = side, file.path, file.digest, theirs
            if key not in settled and went_back:
                settled[key] = await queries.serves_file(transaction, label, file.path, file.digest)
            elif key not in settled:
                settled[key] = await has_had_copy(transaction, record, file.path, theirs)
            side = "local" if settled[key] else side
        sides.append(side)
    own = {file.name for file in files if file.version in folders[file.name].pushed_by_clones}
    return {"sides": sides, "own": sorted(own)}


def _changed_side(
    folder: Acquaintance, label: str, record: PullRecord, file: LocalFile
) -> tuple[ChangedSide, bool]:
    """Also whether the label has gone back from the folder's copy."""
    known = folder.lineage
    served, moves = known.versions.get(file.version), [m for m in known.moves if m.label == label]
    if file.digest is None:
        is_restored = bool(moves) and moves[-1].is_undoing and not moves[-1].origin
        if is_restored or file.version not in folder.pulled | folder.pushed_by_clones:
            return "server", False
        is_sure = file.version in folder.pulled | (set() if record.is_in_git else folder.pushed)
        return "local" if is_sure else "earlier", False
    if served is None:
        return "both", False
    theirs = copy_in(served, file.path)
    ancestors = known.ancestors([served])
    left_behind = ancestors.keys() | {move.to for move in moves if move.to}
    if known.has_no_base(ancestors[min(ancestors)]):
        left_behind.update(n for n in folder.had if n < min(ancestors))
    matches = [n for n in left_behind if copy_in(known.versions[n], file.path) == file.digest]
    if not matches:
        is_behind = served.number not in folder.pulled and _was_staged_without(known, served, file)
        if undoing := folder.unseen_undoing(label):
            is_behind |= copy_in(known.versions.get(undoing.origin or 0), file.path) != theirs
        is_only_local = folder.has_had(file.path, theirs) and not is_behind
        return "local" if is_only_local else "both", False
    if served.number not in folder.pulled and _was_pushed_over(moves, record, max(matches)):
        return "both", False
    if served.number in folder.pulled and folder.had.keys().isdisjoint(matches):
        # It has pulled what is served, and never this text, so someone has typed that since.
        return "local", False
    if max(matches) > served.number:
        is_own = record.id and moves and moves[-1].folder == record.id and not record.is_in_git
        return ("local", False) if is_own else ("server", True)
    if max(matches) not in ancestors and any(
        copy_in(each, file.path) == theirs for n, each in ancestors.items() if n < max(matches)
    ):
        # An edit of a version that was rolled back to still has that version's other files.
        return "server", True
    base = folder.base_of(served)
    if not (base and base.number > max(matches)):
        return "server", False
    # The folder has gone back to an earlier text, or it is a clone that is behind.
    is_unchanged = copy_in(base, file.path) == theirs
    if base.number in folder.pushed | folder.pulled and not record.is_in_git:
        return "local" if is_unchanged else "both", False
    return "earlier" if is_unchanged else "server", False


def _was_pushed_over(moves: list[PastMove], record: PullRecord, number: int) -> bool:
    """Whether the folder's own push was replaced by another, which may never have seen it."""
    return any(
        own.to == number
        and own.is_push_from(*record.pusher)
        and following.is_blind
        and following.place != own.place
        # To a clone, one build's push is as much its own as the next one's.
        and not (own.is_blind and own.place != record.place)
        for own, following in pairwise(moves)
    )


def _was_staged_without(known: Lineage, served: Version, file: LocalFile) -> bool:
    """Whether the folder's copy is already in versions that went round the served one, a hotfix."""
    later = [each for number, each in known.versions.items() if number > served.number]
    staged = [each for each in later if copy_in(each, file.path) == file.digest]
    theirs = copy_in(served, file.path)
    is_changed = all(copy_in(parent, file.path) != theirs for parent in known.parents(served))
    return bool(staged) and is_changed and not any(known.builds_on(each, served) for each in staged)
