"""One write: the moves that an operation asks for, checked together and saved together."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import orjson

from wsserver.clock import timestamp
from wsserver.errors import BreakingChange, Conflict, WsserverError
from wsserver.registry.compatibility import breaks
from wsserver.registry.names import LATEST
from wsserver.registry.packing import files_of, pack, present, unpack_arguments
from wsserver.registry.problems import MOST_REASONS_SHOWN, summary
from wsserver.registry.prompt import SourcedPrompt
from wsserver.store import contents, log, records
from wsserver.store.database import Transaction
from wsserver.store.records import Label, Version


@dataclass(frozen=True, kw_only=True)
class Intent:
    """Who is writing and why, and what they will accept."""

    action: str
    author: str
    message: str | None = None
    # The labels that this author may not move, each with the refusal to give.
    barred: dict[str, WsserverError] = field(default_factory=dict)
    # The newest revision that the author has seen. A label that moved after it is a conflict.
    revision: int | None = None
    allow_breaking: bool = False
    dry_run: bool = False


@dataclass(frozen=True, slots=True)
class Move:
    name: str
    label: str
    before: Label
    to: Version | None
    back: int | None
    rejected: tuple[int, ...]

    def breaks(self) -> list[str]:
        if self.before.version is None or self.to is None:
            return []
        return breaks(unpack_arguments(self.before.version.entry), unpack_arguments(self.to.entry))


class Write:
    def __init__(self, transaction: Transaction, intent: Intent, head: int) -> None:
        self.transaction = transaction
        self.intent = intent
        self.revision = head
        self.labels: dict[str, dict[str, Label]] = {}
        self._newest: dict[str, int] = {}
        self._created: dict[str, tuple[Version, SourcedPrompt]] = {}
        self._moves: list[Move] = []

    @classmethod
    async def begin(cls, transaction: Transaction, intent: Intent) -> "Write":
        await transaction.rows("UPDATE wsserver_head SET revision = revision")  # takes the lock
        [(head,)] = await transaction.rows("SELECT revision FROM wsserver_head")
        return cls(transaction, intent, head)

    async def load(self, names: Iterable[str]) -> None:
        """Read the state of the prompts that the operation is about."""
        names = list(names)
        self.labels = await records.labels(self.transaction, names)
        self._newest = await records.newest_numbers(self.transaction, self.labels)

    def label(self, name: str, label: str) -> Label:
        return self.labels[name].get(label, Label())

    def create(self, prompt: SourcedPrompt, *, is_unpushed: bool) -> Version:
        number = self._newest[prompt.name] = self._newest.get(prompt.name, 0) + 1
        entry = orjson.dumps(pack(prompt)).decode()
        version = Version(prompt.name, number, prompt.digest, entry, is_unpushed)
        self._created[prompt.name] = version, prompt
        return version

    def move(self, name: str, label: str, to: Version | None) -> None:
        before = self.label(name, label)
        if (before.version and before.version.number) != (to and to.number):
            self._moves.append(Move(name, label, before, to, before.last_move, ()))

    def move_back(self, label: str, to: Version, back: int | None) -> None:
        before = self.label(to.name, label)
        rejected = (*before.rejected, before.version.number) if before.version else ()
        self._moves.append(Move(to.name, label, before, to, back, rejected))

    async def check_unmoved(self, labels: Iterable[tuple[str, str]]) -> None:
        """Compare-and-set, on revisions: version numbers repeat after a rollback."""
        seen = self.intent.revision
        moved = [key for key in labels if seen is not None and self.label(*key).revision > seen]
        reasons, changes = [], []
        for name, label in moved[:MOST_REASONS_SHOWN]:
            last_move = self.label(name, label).last_move
            [(_, change)] = await log.changes(
                self.transaction, name, last_move and last_move + 1, 1
            )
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
                data={"changes": changes, "revision": self.revision},
            )

    async def finish(self) -> dict[str, Any]:
        """Check the moves and save them. Returns the receipt."""
        intent = self.intent
        # Unless it is all there is to tell, `latest` is left out of the log and the receipt.
        told = [move for move in self._moves if move.label != LATEST] or self._moves
        for move in told:
            if move.label in intent.barred:
                raise intent.barred[move.label]
        await self.check_unmoved((move.name, move.label) for move in told)
        changes = [self._change(move) for move in told]
        reasons = [
            f"{change['name']}@{change['label']}: {reason}"
            for change in changes
            for reason in change.get("breaks", ())
        ]
        if reasons and not intent.allow_breaking:
            raise BreakingChange(
                f"This would break callers: {summary(reasons)}. To go ahead, pass --allow-breaking",
                data={"changes": [change for change in changes if "breaks" in change]},
            )
        if told and not intent.dry_run:
            self.revision += 1
            await self._save(told)
        return {"revision": self.revision, "changes": changes}

    def _change(self, move: Move) -> dict[str, Any]:
        return present(
            name=move.name,
            label=move.label,
            **{"from": move.before.version and move.before.version.number},
            to=move.to and move.to.number,
            created=move.name in self._created,
            breaks=move.breaks() or None,
        )

    async def _save(self, told: list[Move]) -> None:
        run, run_for_each = self.transaction.rows, self.transaction.for_each
        intent, revision, stamp = self.intent, self.revision, secrets.token_hex(8)
        await run("UPDATE wsserver_head SET revision = ?, stamp = ?", revision, stamp)
        await run(
            "INSERT INTO wsserver_writes VALUES (?, ?, ?, ?, ?, ?)",
            *(revision, stamp, timestamp(), intent.author, intent.action, intent.message),
        )
        created = self._created.values()
        await contents.keep(
            self.transaction, (f for _, prompt in created for f in files_of(prompt))
        )
        await run_for_each(
            "INSERT INTO wsserver_versions VALUES (?, ?, ?, ?, ?)",
            [(v.name, v.number, v.digest, v.encoded_entry, int(v.is_unpushed)) for v, _ in created],
        )

        [(last_id,)] = await run("SELECT COALESCE(MAX(id), 0) FROM wsserver_moves")
        moves = []
        # The version, last move and rejected versions of each label to set.
        labels: dict[tuple[str, str], tuple[int | None, int | None, str]] = {
            (move.name, LATEST): (None, None, "[]") for move in self._moves if move.label == LATEST
        }
        for move_id, move in enumerate(told, last_id + 1):
            name, to = move.name, move.to.number if move.to else None
            origin = move.before.version and move.before.version.number
            is_new = int(name in self._created)
            moves.append((move_id, revision, name, move.label, origin, to, is_new, move.back))
            labels[name, move.label] = to, move_id, orjson.dumps(move.rejected).decode()
            # Any label at all brings a prompt back from the archive.
            if to and (is_new or not self.label(name, LATEST).version):
                labels[name, LATEST] = self._newest[name], None, "[]"
        await run_for_each("INSERT INTO wsserver_moves VALUES (?, ?, ?, ?, ?, ?, ?, ?)", moves)
        await run_for_each(
            "INSERT INTO wsserver_labels (name, label, version, last_move, rejected, revision) "
            "VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (name, label) DO UPDATE SET "
            "version = excluded.version, last_move = excluded.last_move, "
            "rejected = excluded.rejected, revision = excluded.revision",
            [(*key, *state, revision) for key, state in labels.items()],
        )
