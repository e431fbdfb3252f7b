"""The change log as one webhook's outbox: its cursor, and the lease on moving it.

A node holds the lease only while there is something to deliver, so an idle webhook writes nothing.
"""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from wsserver.db.database import Database, Lane, Transaction
from wsserver.proposals import table
from wsserver.proposals.table import Proposal
from wsserver.results import Move
from wsserver.sources.store import queries

LEASE_SECONDS = 10
MOST_MOVES = 1000


@dataclass(frozen=True, slots=True)
class Cursor:
    """A revision of one history. Its time shows what is newer in another, after a restore."""

    revision: int = 0
    stamp: str = ""
    time: str = ""

    @property
    def columns(self) -> tuple[int, str]:
        return self.revision, f"{self.stamp} {self.time}"

    @classmethod
    def from_columns(cls, revision: int, stamp_and_time: str) -> Self:
        stamp, _, time = stamp_and_time.partition(" ")
        return cls(revision, stamp, time)


@dataclass(frozen=True, slots=True)
class Entry:
    """One revision of the change log."""

    cursor: Cursor
    author: str
    action: str
    message: str | None
    accepted: list[str]
    # The first MOST_MOVES of `move_count`.
    moves: list[Move]
    move_count: int
    # The one that it makes, approves or rejects.
    proposal: Proposal | None = None
    approver: str | None = None
    # If it makes or rejects one: the first MOST_MOVES of those that were asked for.
    proposed: Sequence[Move] = ()

    @property
    def type(self) -> str:
        if self.action == "wait":
            return "ramp.waiting"
        if self.proposal is None or self.approver:
            return "revision.created"
        return "proposal.rejected" if self.action == "reject" else "proposal.created"


@dataclass(frozen=True, slots=True)
class Claim:
    # The next to deliver, for which this node now holds the lease.
    entry: Entry | None = None
    # The cursor as it was, if the history no longer had it and it was moved back.
    lost: Cursor | None = None


class Outbox:
    """One node's view of it. Every async method raises Unavailable if the database does."""

    def __init__(self, database: Database, webhook_id: str) -> None:
        # The last revision that any node delivered, as far as this one knows.
        self.cursor = Cursor()
        self._database = database
        self._id = webhook_id
        self._holder = secrets.token_hex(8)
        # True from before a claim is sent, since one whose reply is lost may have been made.
        self._may_hold = False
        # A move of the cursor, from and to, that the database has yet to confirm.
        self._unsaved: tuple[Cursor, Cursor] | None = None

    async def open(self) -> None:
        """A webhook that is new to the store starts after the present revision."""
        async with self._database.reading(Lane.UPKEEP) as transaction:
            row = await self._row(transaction)
            head, _ = await queries.head(transaction)
            self.cursor = row[0] if row else await _cursor_at(transaction, head)
        if not row:
            await self._database.write(Lane.UPKEEP, self._insert_if_missing)

    async def claim(self) -> Claim:
        """Save the last delivery and take the next entry. With none, give up the lease."""
        if not (self._may_hold or await self.refresh()):
            return Claim()
        self._may_hold = True
        self.cursor, claim = await self._database.write(Lane.UPKEEP, self._claim)
        self._may_hold, self._unsaved = claim.entry is not None, None
        return claim

    def mark_delivered(self, entry: Entry) -> None:
        """The next `claim` or `release` saves it, so a database outage repeats no event."""
        self._unsaved, self.cursor = (self.cursor, entry.cursor), entry.cursor

    async def renew(self) -> None:
        """Does nothing if another node has taken the lease."""

        async def work(transaction: Transaction) -> None:
            await transaction.rows(
                f"UPDATE wsserver_webhooks SET expires = {transaction.now} + ? "
                f"WHERE id = ? AND holder = ?",
                *(LEASE_SECONDS, self._id, self._holder),
            )

        await self._database.write(Lane.UPKEEP, work)

    async def release(self) -> None:
        async def work(transaction: Transaction) -> None:
            await self._save_delivery(transaction)
            await self._give_up_lease(transaction)

        if self._may_hold:
            await self._database.write(Lane.UPKEEP, work)
            self._may_hold, self._unsaved = False, None

    async def refresh(self) -> bool:
        """Read the cursor. Returns whether there is work that no node holds the lease for."""
        async with self._database.reading(Lane.UPKEEP) as transaction:
            head = await queries.head(transaction)
            row = await self._row(transaction)
        if row is None:
            return True
        self.cursor, is_free = row
        return is_free and (self.cursor.revision, self.cursor.stamp) != head

    async def _claim(self, transaction: Transaction) -> tuple[Cursor, Claim]:
        await queries.head(transaction)  # raises if a restore has left it incomplete
        # A backup from before this webhook was added has no row for it.
        await self._insert_if_missing(transaction)
        await self._save_delivery(transaction)
        # `<` and not `<=`: the clock counts whole seconds, and a lease lasts all of its last one.
        await transaction.rows(
            f"UPDATE wsserver_webhooks SET holder = ?, expires = {transaction.now} + ? "
            f"WHERE id = ? AND (holder = ? OR expires < {transaction.now})",
            *(self._holder, LEASE_SECONDS, self._id, self._holder),
        )
        query = "SELECT holder, revision, stamp FROM wsserver_webhooks WHERE id = ?"
        [(holder, *columns)] = await transaction.rows(query, self._id)
        cursor, lost = Cursor.from_columns(*columns), None
        if holder != self._holder:
            return cursor, Claim()
        if cursor != await _cursor_at(transaction, cursor.revision):
            lost, cursor = cursor, await _last_before(transaction, cursor.time)
            await self._move_cursor(transaction, lost, cursor)
        entry = await _entry_after(transaction, cursor.revision)
        if entry is None:
            await self._give_up_lease(transaction)
        return cursor, Claim(entry, lost)

    async def _row(self, transaction: Transaction) -> tuple[Cursor, bool] | None:
        """The cursor, and whether the lease is free."""
        found = await transaction.rows(
            f"SELECT revision, stamp, expires < {transaction.now} FROM wsserver_webhooks "
            f"WHERE id = ?",
            self._id,
        )
        return (Cursor.from_columns(found[0][0], found[0][1]), bool(found[0][2])) if found else None

    async def _insert_if_missing(self, transaction: Transaction) -> None:
        await transaction.rows(
            "INSERT INTO wsserver_webhooks (id, revision, stamp, holder, expires) "
            "VALUES (?, ?, ?, '', 0) ON CONFLICT (id) DO NOTHING",
            *(self._id, *self.cursor.columns),
        )

    async def _save_delivery(self, transaction: Transaction) -> None:
        if self._unsaved:
            await self._move_cursor(transaction, *self._unsaved)

    async def _move_cursor(self, transaction: Transaction, before: Cursor, to: Cursor) -> None:
        """Compare-and-set, so that a node that lost its lease cannot undo another's progress."""
        await transaction.rows(
            "UPDATE wsserver_webhooks SET revision = ?, stamp = ? "
            "WHERE id = ? AND revision = ? AND stamp = ?",
            *(*to.columns, self._id, *before.columns),
        )

    async def _give_up_lease(self, transaction: Transaction) -> None:
        await transaction.rows(
            "UPDATE wsserver_webhooks SET holder = '', expires = 0 WHERE id = ? AND holder = ?",
            *(self._id, self._holder),
        )


async def _cursor_at(transaction: Transaction, revision: int) -> Cursor:
    """The start of the history, if it has no such revision."""
    query = "SELECT revision, stamp, time FROM wsserver_writes WHERE revision = ?"
    found = await transaction.rows(query, revision)
    return Cursor(*found[0]) if found else Cursor()


async def _last_before(transaction: Transaction, time: str) -> Cursor:
    """Where to go on in a restored history: before all that was written since `time`."""
    # One statement, so that a write that commits meanwhile is in both halves or in neither.
    [(revision,)] = await transaction.rows(
        "SELECT COALESCE((SELECT MIN(revision) - 1 FROM wsserver_writes WHERE time >= ?), "
        "(SELECT MAX(revision) FROM wsserver_head))",
        time,
    )
    return await _cursor_at(transaction, revision)


async def _entry_after(transaction: Transaction, after: int) -> Entry | None:
    found = await transaction.rows(
        "SELECT revision, stamp, time, author, action, message, accepted, proposal, approver "
        "FROM wsserver_writes WHERE revision > ? ORDER BY revision LIMIT 1",
        after,
    )
    if not found:
        return None
    [(revision, stamp, time, author, action, message, accepted, number, approver)] = found
    query = "SELECT COUNT(*) FROM wsserver_moves WHERE revision = ?"
    [(count,)] = await transaction.rows(query, revision)
    moves = await queries.moves_of(transaction, revision, MOST_MOVES)
    cursor = Cursor(revision, stamp, time)
    entry = Entry(cursor, author, action, message, (accepted or "").split(), moves, count)
    if number is None:
        return entry
    proposed = [] if approver else await table.changes_of(transaction, number, 0, MOST_MOVES)
    proposal = await table.find(transaction, number)
    return replace(entry, proposal=proposal, approver=approver, proposed=proposed)
