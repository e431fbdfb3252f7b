"""One write: the label moves that an operation asks for, the rules on them, and their saving."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self, cast

import orjson

from wsserver import results
from wsserver.errors import (
    BreakingChange,
    Conflict,
    InvalidArguments,
    InvalidPrompt,
    NotFound,
    WsserverError,
)
from wsserver.formatting import timestamp
from wsserver.limits import Budget
from wsserver.prompt.diff import breaking_changes
from wsserver.prompt.files import folders_of, why_no_folder_holds
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.names import LATEST, SUFFIX
from wsserver.prompt.packing import files_of, unpack_arguments, without_none
from wsserver.prompt.problems import MOST_REASONS_SHOWN, summary
from wsserver.sources.store import contents, queries, write_ids
from wsserver.sources.store.database import Transaction
from wsserver.sources.store.queries import Label
from wsserver.sources.store.version import Version, damage_in, encode_entry
from wsserver.tasks import paced


@dataclass(frozen=True)
class Diffs:
    """Asks a dry run for the diffs of its first moves."""

    count: int
    budget: Budget


@dataclass(frozen=True, kw_only=True)
class WriteOptions:
    """Who is writing and why, and which rules they have waived."""

    author: str
    message: str | None = None
    # The labels that this author may not move, each with the error to raise.
    forbidden_labels: Mapping[str, WsserverError] = field(default_factory=dict)
    # The newest revision that the author has seen. A label that moved after it is a conflict.
    revision: int | None = None
    allow_breaking: bool = False
    dry_run: bool = False
    diffs: Diffs | None = None
    # From the receipt of a dry run, whose moves are then the only ones allowed.
    plan: str | None = None
    write_id: str | None = None
    # For a publish: the version that the label must hold, or 0 for none.
    based_on: int | None = None
    # For a push: whether it may undo a rollback or a published edit,
    overwrite: bool = False
    # and the digests of the published edits that its folder has pulled, and so builds on.
    pulled: Collection[str] = ()


@dataclass(frozen=True, slots=True)
class Move:
    name: str
    label: str
    before: Label
    to: Version | None
    # The move that a rollback from here starts looking at.
    back: int | None
    rejected: tuple[int, ...]


class Commit:
    """An operation calls `load`, then `create` and `move`. Nothing is written until `finish`."""

    def __init__(
        self, transaction: Transaction, action: str, options: WriteOptions, head: int
    ) -> None:
        self.transaction = transaction
        self.action = action
        self.options = options
        self.head = head
        self.labels: dict[str, dict[str, Label]] = {}
        # The labels that the operation took versions from, by name and label.
        self.origins: list[tuple[str, str]] = []
        # By name: the versions that this write makes, and those that it writes again.
        self.created: dict[str, tuple[Version, FilePrompt]] = {}
        self.repaired: dict[str, tuple[Version, FilePrompt]] = {}
        # The moves as the receipt gives them, once `finish` has begun.
        self.changes: list[results.Move] = []
        # For a dry run that asks for diffs: the prompts that it would make, by name.
        self.drafts: dict[str, FilePrompt] = {}
        self._last_versions: dict[int | None, Version] = {}
        self._newest: dict[str, int] = {}
        self._pushed: list[Version] = []
        self._moves: list[Move] = []

    @classmethod
    async def begin(cls, transaction: Transaction, action: str, options: WriteOptions) -> Self:
        await transaction.rows("UPDATE wsserver_head SET revision = revision")  # takes the lock
        head, _ = await queries.head(transaction)
        return cls(transaction, action, options, head)

    async def load(self, names: Iterable[str]) -> None:
        """Read the state of the prompts that the operation is about."""
        self.labels = await queries.labels(self.transaction, names)
        self._newest = await queries.newest_numbers(self.transaction, self.labels)

    def label(self, name: str, label: str) -> Label:
        return self.labels[name].get(label, Label())

    def create(
        self, prompt: FilePrompt, *, is_unpushed: bool, parents: Collection[int] = ()
    ) -> Version:
        number = self._newest[prompt.name] = self._newest.get(prompt.name, 0) + 1
        if parents and max(parents) >= number:
            raise NotFound(f"Unknown version: {prompt.name}@{max(parents)}")
        entry = encode_entry(prompt, parents)
        version = Version(prompt.name, number, prompt.digest, entry, is_unpushed)
        self.created[prompt.name] = version, prompt
        return version

    async def find_and_repair(
        self, digests: Mapping[str, str], prompts: Mapping[str, FilePrompt]
    ) -> dict[str, Version]:
        """The stored version of each name and digest. A damaged one is repaired from `prompts`."""
        known = await queries.with_digests(self.transaction, digests.items())
        repairable = [version for name, version in known.items() if name in prompts]
        async for name, _ in paced(await damage_in(self.transaction, repairable)):
            if known[name].entry is None:
                known[name] = replace(known[name], encoded_entry=encode_entry(prompts[name]))
            self.repaired[name] = known[name], prompts[name]
        return known

    def mark_pushed(self, versions: Iterable[Version]) -> None:
        self._pushed += [version for version in versions if version.is_unpushed]

    def move(self, name: str, label: str, to: Version | None) -> None:
        before = self.label(name, label)
        if (before.version and before.version.number) != (to and to.number):
            self._moves.append(Move(name, label, before, to, before.last_move, ()))

    def move_back(self, label: str, to: Version, back: int | None) -> None:
        before = self.label(to.name, label)
        rejected = (*before.rejected, before.version.number) if before.version else ()
        self._moves.append(Move(to.name, label, before, to, back, rejected))

    def _describe(self, move: Move) -> results.Move:
        before, last = move.before.version, self._last_versions.get(move.before.last_move)
        # The callers of a removed label were written for the last version that it had.
        known, breaks = before or last, None
        if known and known.entry and move.to and move.to.entry:
            arguments = unpack_arguments(known.entry), unpack_arguments(move.to.entry)
            breaks = breaking_changes(*arguments)
        described = without_none(
            name=move.name,
            label=move.label,
            **{"from": before and before.number},
            to=move.to and move.to.number,
            created=move.name in self.created,
            last=last and last.number,
            breaks=breaks or None,
        )
        return cast(results.Move, described)

    async def finish(self) -> results.Receipt:
        """Check the moves against every rule, and save them unless this is a dry run."""
        # `latest` is left out of the history and the receipt, unless nothing else moves.
        logged = [move for move in self._moves if move.label != LATEST] or self._moves
        self._last_versions = await queries.last_versions(
            self.transaction, (move.before for move in logged)
        )
        self.changes = [self._describe(move) async for move in paced(logged)]
        for rule in RULES:
            await rule(self, logged)
        revision = self.head
        if not self.options.dry_run:
            await self.transaction.for_each(
                "UPDATE wsserver_versions SET is_unpushed = 0 WHERE name = ? AND version = ?",
                (version.key for version in self._pushed),
            )
            await self._save_versions()
            if logged:
                revision += 1
                await self._save_revision(revision)
                await self._save_moves(revision, logged)
        receipt: results.Receipt = {"revision": revision, "changes": self.changes}
        if self.options.dry_run:
            receipt["plan"] = await _plan_of(logged)
        if self.options.diffs:
            names = {move.name for move in logged[: self.options.diffs.count]}
            self.drafts = {name: self.created[name][1] for name in names if name in self.created}
        if self.repaired:
            receipt["repaired"] = sorted(f"{v.name}@{v.number}" for v, _ in self.repaired.values())
        del logged
        await self._release()
        return receipt

    async def _release(self) -> None:
        """Freed all at once, the state of 10,000 prompts holds the event loop for 50 ms."""
        async for _ in paced(range(len(self._moves))):
            self._moves.pop()
        for held in (self.labels, self.created):
            async for _ in paced(range(len(held))):
                held.popitem()

    async def _save_revision(self, revision: int) -> None:
        run, options = self.transaction.rows, self.options
        stamp = write_ids.new_stamp(options.author, options.write_id)
        await run("UPDATE wsserver_head SET revision = ?, stamp = ?", revision, stamp)
        await run(
            "INSERT INTO wsserver_writes (revision, stamp, time, author, action, message) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            *(revision, stamp, timestamp(), options.author, self.action, options.message),
        )

    async def _save_versions(self) -> None:
        created, repaired = self.created.values(), self.repaired.values()
        data = {
            file.digest: file.data
            async for _, prompt in paced([*created, *repaired])
            for file in files_of(prompt)
        }
        await contents.save(self.transaction, data)
        await self.transaction.for_each(
            "INSERT INTO wsserver_versions (name, version, digest, entry, is_unpushed) "
            "VALUES (?, ?, ?, ?, ?)",
            ((*v.key, v.digest, v.encoded_entry, int(v.is_unpushed)) for v, _ in created),
        )
        await self.transaction.for_each(
            "UPDATE wsserver_versions SET entry = ? WHERE name = ? AND version = ?",
            ((version.encoded_entry, *version.key) for version, _ in repaired),
        )

    async def _save_moves(self, revision: int, logged: list[Move]) -> None:
        transaction = self.transaction
        [(last_id,)] = await transaction.rows("SELECT COALESCE(MAX(id), 0) FROM wsserver_moves")
        moves = []
        # The version, last move and rejected versions of each label to set.
        labels: dict[tuple[str, str], tuple[int | None, int | None, str]] = {
            (move.name, LATEST): (None, None, "[]") for move in self._moves if move.label == LATEST
        }
        async for move_id, move in paced(enumerate(logged, last_id + 1)):
            name, to = move.name, move.to.number if move.to else None
            origin = move.before.version and move.before.version.number
            is_new = int(name in self.created)
            moves.append((move_id, revision, name, move.label, origin, to, is_new, move.back))
            labels[name, move.label] = to, move_id, orjson.dumps(move.rejected).decode()
            # Setting any label brings a prompt back from the archive.
            if to and (is_new or not self.label(name, LATEST).version):
                labels[name, LATEST] = self._newest[name], None, "[]"
        await transaction.for_each(
            "INSERT INTO wsserver_moves "
            "(id, revision, name, label, from_version, to_version, is_new_version, back) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            moves,
        )
        await transaction.for_each(
            "INSERT INTO wsserver_labels (name, label, version, last_move, rejected, revision) "
            "VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (name, label) DO UPDATE SET "
            "version = excluded.version, last_move = excluded.last_move, "
            "rejected = excluded.rejected, revision = excluded.revision",
            ((*key, *state, revision) for key, state in labels.items()),
        )


async def _plan_of(moves: list[Move]) -> str:
    """With digests, since a restored store can give the same number to another text."""
    plan = hashlib.sha256()
    async for move in paced(moves):
        ends = [end and (end.number, end.digest) for end in (move.before.version, move.to)]
        plan.update(orjson.dumps([move.name, move.label, move.before.revision, ends]))
    return plan.hexdigest()[:32]


async def _check_scope(commit: Commit, moves: list[Move]) -> None:
    """The author may move each label."""
    for move in moves:
        if refusal := commit.options.forbidden_labels.get(move.label):
            raise refusal


async def _check_paths(commit: Commit, moves: list[Move]) -> None:
    """A folder can hold the files of each new version, so that it can be pulled."""
    created = commit.created.values()
    new = {file.path async for _, prompt in paced(created) for file in files_of(prompt)}
    if not new:
        return
    # The other prompts whose file could be a folder of these, or could lie under one of these.
    names = {
        folder[: -len(SUFFIX)]
        async for name in paced(commit.created)
        for folder in folders_of(name)
        if folder.lower().endswith(SUFFIX)
    }
    names.update(await queries.names_in_folders_like_files(commit.transaction))
    stored = await queries.labels(commit.transaction, names - commit.created.keys())
    newest = (labels.get(LATEST, Label()).version for labels in stored.values())
    others = {path async for each in paced(newest) if each for path, _ in each.files()}
    if reasons := await asyncio.to_thread(why_no_folder_holds, new, others):
        raise InvalidArguments(
            f"Invalid path: {summary(reasons)}. No folder could hold that, so rename it"
        )


async def _check_not_damaged(commit: Commit, moves: list[Move]) -> None:
    """No label moves to a version that cannot be served."""
    sound = commit.created.keys() | commit.repaired.keys()
    versions = [move.to for move in moves if move.to and move.name not in sound]
    if problems := await damage_in(commit.transaction, versions):
        raise InvalidPrompt(summary(list(problems.values())))


async def _check_undoes_nothing(commit: Commit, moves: list[Move]) -> None:
    """A push brings back nothing that was rolled back, and replaces no published edit."""
    if commit.action != "push" or commit.options.overwrite:
        return
    undone = [
        f"{move.name}@{move.label} {what}"
        async for move in paced(moves)
        if (what := await _undone_by(commit, move))
    ]
    if undone:
        raise Conflict(
            f"This push would undo other work: {summary(undone)}. "
            f"Pull first to keep it, or pass --overwrite"
        )


async def _undone_by(commit: Commit, move: Move) -> str | None:
    current = move.before.version
    if current is None:
        return None
    if move.to and move.before.rejected:
        kept, pushed = _digests_by_path(current), _digests_by_path(move.to)
        keys = [(move.name, number) for number in move.before.rejected]
        for rejected in await queries.versions(commit.transaction, keys):
            # A file that the rollback reverted has come back as it was. A fix would differ.
            if any(
                digest == pushed.get(path) and kept.get(path, digest) != digest
                for path, digest in _digests_by_path(rejected).items()
            ):
                return f"was rolled back from version {rejected.number}"
    if current.is_unpushed and current.digest not in commit.options.pulled:
        return f"was edited in the playground or imported, as version {current.number}"
    return None


def _digests_by_path(version: Version) -> dict[str, str]:
    entry = version.entry
    return {"": entry["source"], **entry["files"]} if entry else {}


async def _check_no_conflict(commit: Commit, moves: list[Move]) -> None:
    """No label that is read or moved has moved since the revision that the author saw.

    Compare-and-set, on revisions: version numbers repeat after a rollback.
    """
    seen = commit.options.revision
    if seen is None:
        return
    involved = dict.fromkeys([*commit.origins, *((move.name, move.label) for move in moves)])
    # A label that has never existed is at revision 0.
    moved = [key async for key in paced(involved) if commit.label(*key).revision > max(seen, 0)]
    reasons, changes = [], []
    for name, label in moved[:MOST_REASONS_SHOWN]:
        last_move = commit.label(name, label).last_move
        before = last_move and last_move + 1
        [(_, change)] = await queries.history(commit.transaction, name, before, 1)
        where = f"moved to version {change['to']}" if "to" in change else "was removed"
        why = f" ({change['message']})" if "message" in change else ""
        reasons.append(
            f"{name}@{label} {where}, in a {change['action']} by {change['author']}{why}"
        )
        changes.append(change)
    if moved:
        reasons += [""] * (len(moved) - len(reasons))
        raise Conflict(
            f"Conflict: since revision {seen}, {summary(reasons)}. Nothing was changed",
            data={"changes": changes, "revision": commit.head},
        )


async def _check_based_on(commit: Commit, moves: list[Move]) -> None:
    """The label holds the version that the author's edit builds on."""
    expected = commit.options.based_on
    if expected is None:
        return
    for move in moves:
        holds = move.before.version.number if move.before.version else 0
        if holds != expected:
            found, wanted = (f"version {each}" if each else "nothing" for each in (holds, expected))
            raise Conflict(
                f"Conflict: {move.name}@{move.label} holds {found}, and this edit is based on "
                f"{wanted}. Nothing was changed",
                data={"changes": [], "revision": commit.head, "holds": holds},
            )


async def _check_plan(commit: Commit, moves: list[Move]) -> None:
    """The moves are those of the dry run that the author looked at."""
    if commit.options.plan is not None and commit.options.plan != await _plan_of(moves):
        raise Conflict(
            "Conflict: this write would no longer do what its dry run showed. Nothing was changed",
            data={"changes": [], "revision": commit.head},
        )


async def _check_not_breaking(commit: Commit, moves: list[Move]) -> None:
    """Every call that a label accepts now, or last accepted, it accepts afterwards."""
    # A rollback must always go through, and `latest` is not stable. Their receipts still warn.
    if commit.options.allow_breaking or commit.action == "rollback":
        return
    changes = [change for change in commit.changes if change["label"] != LATEST]
    if breaking := [change for change in changes if "breaks" in change]:
        reasons = [
            f"{change['name']}@{change['label']}: {reason}"
            for change in breaking
            for reason in change["breaks"]
        ]
        raise BreakingChange(
            f"This would break callers: {summary(reasons)}. To go ahead, pass --allow-breaking",
            data={"changes": breaking},
        )


# Every rule on moving a label, in the order checked. Each raises to refuse the whole write.
RULES: list[Callable[[Commit, list[Move]], Awaitable[None]]] = [
    _check_scope,
    _check_paths,
    _check_undoes_nothing,
    _check_no_conflict,
    _check_based_on,
    _check_plan,
    _check_not_damaged,
    _check_not_breaking,
]
