"""One write: the label moves that an operation asks for, their receipt, and their saving."""

from collections import defaultdict
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Collection,
    Iterable,
    Mapping,
    Sequence,
)
from dataclasses import replace
from typing import Self, cast

import orjson

from wsserver import results
from wsserver.db import schema
from wsserver.db.database import Row, Transaction
from wsserver.errors import NotFound, WsserverError
from wsserver.findings import ACCEPTABLE, codes_of, describe, finding, refusal
from wsserver.formatting import timestamp
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.names import LATEST
from wsserver.prompt.packing import files_of, without_none
from wsserver.prompt.problems import MOST_REASONS_SHOWN
from wsserver.results import Finding, Json
from wsserver.sources.base import HistoryFilter
from wsserver.sources.store import chosen, contents, past, queries, steps, write_ids
from wsserver.sources.store.lasting import fingerprint_of
from wsserver.sources.store.moves import Move, WriteOptions, plan_of
from wsserver.sources.store.past import NameAndLabel, PastMove
from wsserver.sources.store.queries import Label
from wsserver.sources.store.version import Version, damage_in, encode_entry
from wsserver.tasks import paced

Findings = AsyncIterator[Finding]
Check = Callable[["Commit", list[Move]], Findings]
# Says whether a write that has passed its checks must wait for approval.
Hold = Callable[["Commit"], Awaitable[bool]]

NEW_TEXT = "the new text"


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
        # By name: the label, or the number, that the operation took its version from.
        self.origins: dict[str, str] = {}
        # For a push or a publish: its label, its prompts, and whether it wants no others.
        self.pushed_to: str | None = None
        self.pushed: Collection[str] = ()
        self.prunes = False
        # The labels whose present version the author has pulled, edited, or asked to be rid of.
        self.knowingly_replaced: set[NameAndLabel] = set()
        # By name: the versions that this write makes, and those that it writes again.
        self.created: dict[str, tuple[Version, FilePrompt]] = {}
        self.repaired: dict[str, tuple[Version, FilePrompt]] = {}
        # The moves as the receipt gives them, once `finish` has begun.
        self.changes: list[results.Move] = []
        # For a dry run that asks for diffs: the prompts that it would make, by name.
        self.drafts: dict[str, FilePrompt] = {}
        # By name: the version that a diff starts from if the label has had none.
        self.made_from: dict[str, int | None] = {}
        # What stands in the operation's way. The checks add theirs.
        self.findings: list[Finding] = []
        # The fingerprints of those that a person accepted ahead of this write.
        self.accepted_earlier: Collection[str] = ()
        self.warnings: list[str] = []
        # For a revert: the revision that it undoes.
        self.target: int | None = None
        self.kept: list[results.KeptLabel] = []
        # The proposal that this write makes, approves or rejects.
        self.proposal: int | None = None
        # The name and the id of whoever approves it.
        self.approver: tuple[str | None, str | None] = None, None
        # True for any write that moves a label. Making or rejecting a proposal need not move one.
        self.makes_revision = False
        self.after_saving: list[Callable[[], Awaitable[None]]] = []
        self._last_versions: dict[int | None, Version] = {}
        self._newest: dict[str, int] = {}
        self._pushed: list[Version] = []
        self.moves: list[Move] = []

    @classmethod
    async def begin(cls, transaction: Transaction, action: str, options: WriteOptions) -> Self:
        await transaction.rows("UPDATE wsserver_head SET revision = revision")  # takes the lock
        head, _ = await queries.head(transaction)
        await schema.check_known(transaction)
        return cls(transaction, action, options, head)

    @property
    def logged(self) -> list[Move]:
        """`latest` is left out of the history and the receipt, unless nothing else moves."""
        return [move for move in self.moves if move.label != LATEST] or self.moves

    async def load(self, names: Iterable[str]) -> None:
        """Read the state of the prompts that the operation is about."""
        found = await queries.labels(self.transaction, names)
        self.labels.update(found)
        self._newest.update(await queries.newest_numbers(self.transaction, found))

    def label(self, name: str, label: str) -> Label:
        return self.labels[name].get(label, Label())

    def create(
        self,
        prompt: FilePrompt,
        *,
        is_unpushed: bool,
        parents: Collection[int] | None,
        lacks: Collection[int] = (),
        is_baseless: bool = False,
    ) -> Version:
        number = self._newest[prompt.name] = self._newest.get(prompt.name, 0) + 1
        if parents and max(parents) >= number:
            raise NotFound(f"Unknown version: {prompt.name}@{max(parents)}")
        entry = encode_entry(prompt, parents, lacks, is_baseless=is_baseless)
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
            self.moves.append(Move(name, label, before, to, before.last_move))
        elif before.canary:
            self.warnings.append(
                f"{name}@{label}: its canary of version {before.canary.candidate} runs on"
            )

    def add(self, move: Move) -> None:
        self.moves.append(move)

    def move_back(
        self, name: str, label: str, to: Version | None, back: int | None, undoes: PastMove | None
    ) -> None:
        """With no `undoes`, it does again what an undoing took back."""
        self.knowingly_replaced.add((name, label))
        self.moves.append(Move(name, label, self.label(name, label), to, back, undoes=undoes))

    def explain(self, message: str) -> None:
        """For a write whose reason is known only under the lock."""
        self.options = replace(self.options, message=message)

    def keep(self, name: str, label: str) -> None:
        """Say in the receipt that a label stays as it is."""
        if version := self.label(name, label).version:
            self.kept.append({"name": name, "label": label, "version": version.number})

    def hold_back(self, proposal: int, *, is_new: bool) -> None:
        """Drop the moves, and save only the new versions, so that they can be read and tested."""
        self.proposal, self.makes_revision, self.after_saving = proposal, is_new, []
        self.findings, self.moves = [], []
        for name, (version, _) in self.created.items():
            self.move(name, LATEST, version)
        # Sent again, the write must find its proposal, and not this revision.
        self.options = replace(self.options, write_id=None)

    async def conflicts(self, seen: int, moved: Sequence[NameAndLabel]) -> list[Finding]:
        """For labels that have moved since a revision. Each says who moved it."""
        lasts = await past.by_id(self.transaction, (self.label(*key).last_move for key in moved))
        found = []
        async for key in paced(moved):
            what = "moved"
            if last := lasts.get(self.label(*key).last_move):
                what = f"moved to version {last.to}" if last.to else "was removed"
                if last.step:
                    what = f"had its canary of version {last.step.candidate} {last.step.event}"
                what += (
                    f", in {'an' if last.action[0] in 'au' else 'a'} {last.action} {last.credit}"
                )
                what += f" ({last.message})" * bool(last.message)
            found.append(finding("conflict", *key, f"since revision {seen}, it {what}"))
        return found

    def name_of(self, version: Version) -> str:
        """A version that this write makes has no number unless the write goes through."""
        return NEW_TEXT if version.name in self.created else f"version {version.number}"

    def version_before(self, move: Move) -> Version | None:
        """The callers of a removed label were written for the last version that it had."""
        return move.before.version or self._last_versions.get(move.before.last_move)

    def _describe(self, move: Move) -> results.Move:
        (origin, to), last = move.ends, self._last_versions.get(move.before.last_move)
        described = without_none(
            name=move.name,
            label=move.label,
            **{"from": origin},
            to=to,
            created=move.name in self.created,
            canary=move.step and move.step.as_json(),
            last=last and last.number,
        )
        return cast(results.Move, described)

    async def check(self, checks: Iterable[Check]) -> None:
        """Afterwards, `findings` has only those that count."""
        logged = self.logged
        self._last_versions = await queries.last_versions(
            self.transaction, (move.before for move in logged)
        )
        for check in checks:
            self.findings += [each async for each in check(self, logged)]
        self.findings = await self._weigh(logged)

    async def finish(self, checks: Iterable[Check], hold: Hold | None = None) -> results.Receipt:
        """Refuse the moves for what the checks find, or save them unless this is a dry run."""
        await self.check(checks)
        accepted = set(self.options.accept).intersection(ACCEPTABLE)
        refused = [
            each
            async for each in paced(self.findings)
            if each["code"] not in accepted and fingerprint_of(each) not in self.accepted_earlier
        ]
        if refused:
            raise await self._refusal(refused, self.findings, self.logged)
        is_held = hold and await hold(self)
        revision, logged, findings = self.head, self.logged, self.findings
        self.makes_revision |= bool(logged)
        if not self.options.dry_run:
            await self.transaction.for_each(
                "UPDATE wsserver_versions SET is_unpushed = 0 WHERE name = ? AND version = ?",
                (version.key for version in self._pushed),
            )
            await self._save_versions()
            if self.makes_revision:
                revision += 1
                await self._save_revision(revision, codes_of(findings))
                await self._save_moves(revision, logged)
            for work in self.after_saving:
                await work()
        receipt: results.Receipt = {"revision": revision, "changes": self.changes}
        if findings or self.options.dry_run:
            receipt["findings"] = findings
        if is_held:
            receipt["needsApproval"] = True
        if self.proposal:
            receipt["proposal"] = self.proposal
        if self.target:
            receipt["target"] = self.target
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
        await self.release()
        return receipt

    async def _weigh(self, moves: list[Move]) -> list[Finding]:
        """The findings that count. It fills in `changes` and `warnings` from them all."""
        described = {move.key: (move, self._describe(move)) async for move in paced(moves)}
        counted = []
        async for each in paced(self.findings):
            code, message = each["code"], each["message"]
            # Ending a canary can move another team's prompts too.
            if each["name"] and not each["name"].startswith(self.options.prefixes):
                if code in ACCEPTABLE or code == "advice":
                    continue
                each = finding(code, "", each["label"], "another team's prompt is in the way")
            move, change = described.get((each["name"], each["label"]), (None, None))
            if change and code == "breaking":
                change.setdefault("breaks", []).append(message)
            if change and code == "untested":
                change["untested"] = message
            if code == "advice":
                self.warnings += [describe(each)] * (each["label"] != LATEST)
            elif not (move and code in ACCEPTABLE and move.excuses(code)):
                counted.append(each)
        prefixes = self.options.prefixes
        self.changes = [each for _, each in described.values() if each["name"].startswith(prefixes)]
        return counted

    async def _refusal(
        self, refused: list[Finding], findings: list[Finding], moves: list[Move]
    ) -> WsserverError:
        code = codes_of(refused)[0]
        keys = {(each["name"], each["label"]): None for each in refused if each["code"] == code}
        changes: list[results.Move] = [c for c in self.changes if (c["name"], c["label"]) in keys]
        if code == "conflict":
            changes = [
                entry
                for name, label in [*keys][:MOST_REASONS_SHOWN]
                for _, entry in await queries.history(
                    self.transaction, HistoryFilter(name=name, label=label), None, 1
                )
            ]
        data: Json = {"findings": findings, "changes": changes, "revision": self.head}
        if code == "forbidden":
            data["scope"] = "promote"
        return refusal(refused, data | {"plan": await plan_of(moves)})

    async def release(self) -> None:
        """Freed all at once, the state of 10,000 prompts holds the event loop for 50 ms."""
        async for _ in paced(range(len(self.moves))):
            self.moves.pop()
        for held in (self.labels, self.created):
            async for _ in paced(range(len(held))):
                held.popitem()

    async def _save_revision(self, revision: int, accepted: Sequence[str]) -> None:
        run, options, write_id = self.transaction.rows, self.options, self.options.write_id
        stamp, folder = write_ids.new_stamp(write_id), options.folder
        message = ((options.message or "") + " [tests skipped]" * ("untested" in accepted)).strip()
        await run("UPDATE wsserver_head SET revision = ?, stamp = ?", revision, stamp)
        await run(
            "INSERT INTO wsserver_writes "
            "(revision, stamp, time, author, action, message, accepted, request, folder, "
            "folder_since, author_id, proposal, approver, approver_id, lacked, place, is_blind) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(revision, stamp, timestamp(), options.author, self.action, message or None),
            *(" ".join(accepted) or None, write_id and write_id.request),
            *((folder.id, folder.since) if folder.id else (None, None)),
            *(options.author_id, self.proposal, *self.approver),
            orjson.dumps(sorted(lacked)).decode() if (lacked := folder.lacked) else None,
            None if folder.id else folder.place,
            # An approval knows too little of the folder to say.
            int(folder.is_blind and not self.proposal),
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
        moves, stepped, by_salt = [], [], {}
        # The version and last move of each label to set.
        labels: dict[NameAndLabel, tuple[int | None, int | None]] = {
            (move.name, LATEST): (None, None) for move in self.moves if move.label == LATEST
        }
        async for move_id, move in paced(enumerate(logged, last_id + 1)):
            name, (origin, to) = move.name, move.ends
            if move.step:
                stepped.append((move_id, *move.step.as_row()))
                by_salt[move.step.split.salt] = move.step
            is_new = int(name in self.created)
            kind = is_new, int(move.is_undoing)
            moves.append((move_id, revision, name, move.label, origin, to, move.back, *kind))
            labels[move.key] = to, move_id
            # Setting any label brings a prompt back from the archive.
            if to and (is_new or not self.label(name, LATEST).version):
                labels[name, LATEST] = self._newest[name], None
        await transaction.for_each(
            "INSERT INTO wsserver_moves "
            "(id, revision, name, label, from_version, to_version, back, is_new_version, "
            "is_undoing) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            moves,
        )
        await self._save_steps(last_id, stepped)
        await chosen.save(transaction, by_salt.values())
        await transaction.for_each(
            "INSERT INTO wsserver_labels (name, label, version, last_move, revision, rejected) "
            "VALUES (?, ?, ?, ?, ?, '[]') ON CONFLICT (name, label) DO UPDATE SET "
            "version = excluded.version, last_move = excluded.last_move, "
            "revision = excluded.revision",
            ((*key, *state, revision) for key, state in labels.items()),
        )

    async def _save_steps(self, last_id: int, rows: Sequence[Row]) -> None:
        # Restoring a backup of schema 1 leaves this table as it was, with another history's ids.
        await self.transaction.rows("DELETE FROM wsserver_steps WHERE id > ?", last_id)
        await self.transaction.for_each(
            f"INSERT INTO wsserver_steps (id, {steps.COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            rows,
        )
