"""One write: the label moves that an operation asks for, their receipt, and their saving."""

import hashlib
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self, cast

import orjson

from wsserver import results
from wsserver.db import schema
from wsserver.db.database import Row, Transaction
from wsserver.errors import (
    Conflict,
    NotFound,
)
from wsserver.formatting import timestamp
from wsserver.limits import Budget
from wsserver.prompt.arguments import Argument
from wsserver.prompt.diff import breaking_changes
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.names import EVERYTHING, LATEST, Prefixes
from wsserver.prompt.packing import files_of, unpack_arguments, without_none
from wsserver.prompt.problems import MOST_REASONS_SHOWN, summary
from wsserver.sources.store import contents, queries, steps, write_ids
from wsserver.sources.store.queries import Label
from wsserver.sources.store.steps import Step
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
    # Raises for a label that this author may not move.
    check_may_move: Callable[[str], None] = lambda label: None
    # The prompts that a write about a whole label, or a whole revision, may touch.
    prefixes: Prefixes = EVERYTHING
    # The newest revision that the author has seen. A label that moved after it is a conflict.
    revision: int | None = None
    allow_breaking: bool = False
    skip_tests: bool = False
    dry_run: bool = False
    diffs: Diffs | None = None
    # From the receipt of a dry run, whose moves are then the only ones allowed.
    plan: str | None = None
    write_id: str | None = None
    # For a publish: the version that the label must hold, or 0 for none.
    based_on: int | None = None
    # Whether it may undo a rollback or, for a push, a published edit.
    overwrite: bool = False
    # For a push: the digests of the published edits that its folder has pulled, and so builds on.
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
    # While a canary runs, `to` is its candidate, so that every rule checks that.
    step: Step | None = None

    @property
    def ends(self) -> tuple[int | None, int | None]:
        """The versions that the history gives as `from` and `to`."""
        before = self.before.version.number if self.before.version else None
        to = self.to.number if self.to else None
        if self.step is None or self.step.event == "completed":
            return before, to
        return (before if self.step.is_running else self.step.candidate), before


class Commit:
    """An operation calls `load`, then `create` and `move`. Nothing is written until `finish`."""

    def __init__(
        self, transaction: Transaction, action: str, options: WriteOptions, head: int
    ) -> None:
        self.transaction = transaction
        self.action = action
        self.options = options
        self.head = head
        self.labels: dict[str, dict[str, Label]] = defaultdict(dict)
        # The labels that the operation took versions from, by name and label.
        self.origins: list[tuple[str, str]] = []
        # By name: the versions that this write makes, and those that it writes again.
        self.created: dict[str, tuple[Version, FilePrompt]] = {}
        self.repaired: dict[str, tuple[Version, FilePrompt]] = {}
        # The moves as the receipt gives them, once `finish` has begun.
        self.changes: list[results.Move] = []
        # For a dry run that asks for diffs: the prompts that it would make, by name.
        self.drafts: dict[str, FilePrompt] = {}
        # If it promotes all that a label serves, that label.
        self.promotes_all_of: str | None = None
        self.warnings: list[str] = []
        # What the history must say of this write, after its author's message.
        self.notes: list[str] = []
        self.kept: list[results.KeptLabel] = []
        self._last_versions: dict[int | None, Version] = {}
        self._newest: dict[str, int] = {}
        self._pushed: list[Version] = []
        self._moves: list[Move] = []

    @classmethod
    async def begin(cls, transaction: Transaction, action: str, options: WriteOptions) -> Self:
        await transaction.rows("UPDATE wsserver_head SET revision = revision")  # takes the lock
        head, _ = await queries.head(transaction)
        await schema.check_known(transaction)
        return cls(transaction, action, options, head)

    async def load(self, names: Iterable[str]) -> None:
        """Read the state of the prompts that the operation is about."""
        found = await queries.labels(self.transaction, names)
        self.labels.update(found)
        self._newest.update(await queries.newest_numbers(self.transaction, found))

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
        elif before.canary:
            self.warnings.append(
                f"{name}@{label}: its canary of version {before.canary.candidate} runs on"
            )

    def add(self, move: Move) -> None:
        self._moves.append(move)

    def move_back(self, name: str, label: str, to: Version | None, back: int | None) -> None:
        before = self.label(name, label)
        rejected = (*before.rejected, before.version.number) if before.version else ()
        rejected = tuple(number for number in rejected if number != (to and to.number))
        self._moves.append(Move(name, label, before, to, back, rejected))

    def keep(self, name: str, label: str) -> None:
        """Say in the receipt that a label stays as it is."""
        if version := self.label(name, label).version:
            self.kept.append({"name": name, "label": label, "version": version.number})

    async def conflict(self, seen: int, moved: Sequence[tuple[str, str]]) -> Conflict:
        """The error for these names and labels having moved since a revision. It says who did."""
        reasons, changes = [], []
        for name, label in moved[:MOST_REASONS_SHOWN]:
            last_move = self.label(name, label).last_move
            before = last_move and last_move + 1
            [(_, change)] = await queries.history(self.transaction, name, before, 1)
            where = f"moved to version {change['to']}" if "to" in change else "was removed"
            if step := change.get("canary"):
                where = f"had its canary of version {step['version']} {step['event']}"
            why = f" ({change['message']})" if "message" in change else ""
            reasons.append(
                f"{name}@{label} {where}, in a {change['action']} by {change['author']}{why}"
            )
            changes.append(change)
        reasons += [""] * (len(moved) - len(reasons))
        return Conflict(
            f"Conflict: since revision {seen}, {summary(reasons)}. Nothing was changed",
            data={"changes": changes, "revision": self.head},
        )

    def version_before(self, move: Move) -> Version | None:
        """The callers of a removed label were written for the last version that it had."""
        return move.before.version or self._last_versions.get(move.before.last_move)

    def arguments_around(self, move: Move) -> tuple[Sequence[Argument], Sequence[Argument]] | None:
        """Those that the label's callers were written for, and the new ones, if they differ."""
        known = self.version_before(move)
        old, new = known and known.entry, move.to and move.to.entry
        if old and new and old["arguments"] != new["arguments"]:
            return unpack_arguments(old), unpack_arguments(new)
        return None

    def _describe(self, move: Move) -> results.Move:
        (origin, to), last = move.ends, self._last_versions.get(move.before.last_move)
        arguments = self.arguments_around(move)
        breaks = breaking_changes(*arguments) if arguments else []
        described = without_none(
            name=move.name,
            label=move.label,
            **{"from": origin},
            to=to,
            created=move.name in self.created,
            canary=move.step and move.step.as_json(),
            last=last and last.number,
            breaks=breaks or None,
        )
        return cast(results.Move, described)

    async def finish(self, rules: Iterable["Rule"]) -> results.Receipt:
        """Check the moves against every rule, and save them unless this is a dry run."""
        # `latest` is left out of the history and the receipt, unless nothing else moves.
        logged = [move for move in self._moves if move.label != LATEST] or self._moves
        self._last_versions = await queries.last_versions(
            self.transaction, (move.before for move in logged)
        )
        self.changes = [self._describe(move) async for move in paced(logged)]
        for rule in rules:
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
        if self.warnings:
            receipt["warnings"] = self.warnings
        if self.kept:
            receipt["kept"] = self.kept
        if self.options.dry_run:
            receipt["plan"] = await plan_of(logged)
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
        message = " ".join([options.message or "", *(f"[{note}]" for note in self.notes)]).strip()
        await run("UPDATE wsserver_head SET revision = ?, stamp = ?", revision, stamp)
        await run(
            "INSERT INTO wsserver_writes (revision, stamp, time, author, action, message) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            *(revision, stamp, timestamp(), options.author, self.action, message or None),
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
        moves, stepped = [], []
        # The version, last move and rejected versions of each label to set.
        labels: dict[tuple[str, str], tuple[int | None, int | None, str]] = {
            (move.name, LATEST): (None, None, "[]") for move in self._moves if move.label == LATEST
        }
        async for move_id, move in paced(enumerate(logged, last_id + 1)):
            name, (origin, to) = move.name, move.ends
            if move.step:
                stepped.append((move_id, *move.step.as_row()))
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
        await self._save_steps(last_id, stepped)
        await transaction.for_each(
            "INSERT INTO wsserver_labels (name, label, version, last_move, rejected, revision) "
            "VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (name, label) DO UPDATE SET "
            "version = excluded.version, last_move = excluded.last_move, "
            "rejected = excluded.rejected, revision = excluded.revision",
            ((*key, *state, revision) for key, state in labels.items()),
        )

    async def _save_steps(self, last_id: int, rows: Sequence[Row]) -> None:
        # Restoring a backup of schema 1 leaves this table as it was, with another history's ids.
        await self.transaction.rows("DELETE FROM wsserver_steps WHERE id > ?", last_id)
        await self.transaction.for_each(
            f"INSERT INTO wsserver_steps (id, {steps.COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)", rows
        )


async def plan_of(moves: list[Move]) -> str:
    """With digests, since a restored store can give the same number to another text."""
    plan = hashlib.sha256()
    async for move in paced(moves):
        ends = [end and (end.number, end.digest) for end in (move.before.version, move.to)]
        plan.update(orjson.dumps([move.name, move.label, move.before.revision, ends]))
        if move.step:
            plan.update(orjson.dumps(move.step.as_json()))
    return plan.hexdigest()[:32]


Rule = Callable[[Commit, list[Move]], Awaitable[None]]
