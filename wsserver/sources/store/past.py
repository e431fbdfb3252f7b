"""The moves that labels have made, each with the write that made it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import orjson

from wsserver.db.database import Row, Transaction, rows_for
from wsserver.prompt.canary import RAMP
from wsserver.sources.store import steps
from wsserver.sources.store.steps import Step, step_in
from wsserver.tasks import paced

NameAndLabel = tuple[str, str]

_COLUMNS = (
    "name, label, id, revision, action, author, message, folder, folder_since, from_version, "
    f"to_version, back, is_new_version = 1, is_undoing = 1, author_id, proposal, place, "
    "is_blind = 1, "
    f"{steps.COLUMNS}"
)
_DETAILS = "JOIN wsserver_writes USING (revision) LEFT JOIN wsserver_steps USING (id)"
_PUSHES = "WHERE label = ? AND action = 'push'"


class PastMove(NamedTuple):
    name: str
    label: str
    id: int
    revision: int
    action: str
    author: str
    message: str | None
    # For a push: the id of its folder, if that has one, and since which revision.
    folder: str | None
    folder_since: int | None
    origin: int | None
    to: int | None
    # The move that a rollback from here starts looking at.
    back: int | None
    is_new_version: bool
    is_undoing: bool
    author_id: str | None
    # If its revision made or approved one.
    proposal: int | None
    # For a push from a folder with no id: where that was.
    place: str | None
    is_blind: bool | None
    step: Step | None

    @property
    def replaced(self) -> int | None:
        """A proposal's new version has taken the place of nothing, whatever `latest` held."""
        return None if self.proposal and self.is_new_version else self.origin

    @property
    def shipped(self) -> int | None:
        """The version that it gave to everyone, or to a canary's share."""
        return self.step.candidate if self.step and self.step.is_running else self.to

    @property
    def height(self) -> tuple[int, bool]:
        """A forward move rises. An undoing takes the height of the move that it returns to."""
        return self.back or 0, self.to is not None

    @property
    def is_edit_back(self) -> bool:
        """An edit that gave an earlier text again, and so made no version of its own."""
        return self.action == "publish" and (self.origin or 0) > (self.to or 0)

    @property
    def goes_back(self) -> bool:
        """Whether it gave the label an older version, as a push after a revert in git does."""
        return not self.step and 0 < (self.to or 0) < (self.origin or 0)

    def takes_back_any(self, versions: Iterable[int]) -> bool:
        """Whether it is an edit that went back past one of these."""
        passed = range((self.to or 0) + 1, (self.origin or 0) + 1)
        return self.is_edit_back and any(number in passed for number in versions)

    @property
    def pusher(self) -> tuple[str | None, int | None]:
        return self.folder, self.folder_since

    def is_push_from(self, folder: str | None, since: int | None, place: str | None = None) -> bool:
        """Folders with no id are taken for clones of one repository, unless `place` tells."""
        if self.action != "push" or self.folder:
            return self.action == "push" and self.folder == folder
        is_elsewhere = place and self.place and place != self.place
        return (folder is None or self.revision <= (since or 0)) and not is_elsewhere

    @property
    def credit(self) -> str:
        return f"by {self.author} in revision {self.revision}"

    @property
    def as_undoing(self) -> str:
        verb = "reverted" if self.action == "revert" else "rolled back"
        return f"{'ended as a canary' if self.step else verb} {self.credit}"


def _move(row: Row) -> PastMove:
    fields: Row = [*row[:18], step_in(row[18:])]
    return PastMove(*fields)


async def by_id(transaction: Transaction, ids: Iterable[int | None]) -> dict[int | None, PastMove]:
    query = f"SELECT {_COLUMNS} FROM wanted JOIN wsserver_moves USING (id) {_DETAILS}"
    found = rows_for(transaction, ((each,) for each in ids if each), {"id": "BIGINT"}, query)
    return {row[2]: _move(row) async for row in found}


async def of_prompts(transaction: Transaction, names: Iterable[str]) -> dict[str, list[PastMove]]:
    """Of all their labels, the oldest first."""
    query = f"SELECT {_COLUMNS} FROM wanted JOIN wsserver_moves USING (name) {_DETAILS} ORDER BY id"
    found = defaultdict(list)
    async for row in rows_for(transaction, ((name,) for name in names), {"name": "TEXT"}, query):
        found[row[0]].append(_move(row))
    return found


async def since_first_undoing(
    transaction: Transaction, labels: Iterable[NameAndLabel]
) -> list[PastMove]:
    """Each label's oldest first. Most labels have had no undoing, and cost one look at an index."""
    columns = {"name": "TEXT", "label": "TEXT"}
    query = (
        "SELECT name, label, MIN(id) FROM wanted JOIN wsserver_moves USING (name, label) "
        "WHERE is_undoing = 1 GROUP BY name, label"
    )
    firsts = [row async for row in rows_for(transaction, labels, columns, query)]
    query = (
        f"SELECT {_COLUMNS} FROM wanted JOIN wsserver_moves USING (name, label) {_DETAILS} "
        "WHERE id >= first_id ORDER BY id"
    )
    found = rows_for(transaction, firsts, {**columns, "first_id": "BIGINT"}, query)
    return [_move(row) async for row in found]


async def moved_by_people(
    transaction: Transaction, labels: Iterable[NameAndLabel], since: int
) -> set[NameAndLabel]:
    """Those that have moved after a revision, other than by a ramp going forward."""
    query = (
        "SELECT DISTINCT name, label FROM wanted JOIN wsserver_moves USING (name, label) "
        f"{_DETAILS} WHERE revision > {since:d} "
        f"AND (author <> '{RAMP}' OR is_undoing = 1 OR event IS NULL)"
    )
    found = rows_for(transaction, labels, {"name": "TEXT", "label": "TEXT"}, query)
    return {(name, label) async for name, label in found}


async def undoings_under(transaction: Transaction, label: str) -> list[PastMove]:
    """The oldest first."""
    query = f"SELECT {_COLUMNS} FROM wsserver_moves {_DETAILS} WHERE is_undoing = 1 AND label = ?"
    found = await transaction.rows(f"{query} ORDER BY id", label)
    return [_move(row) async for row in paced(found)]


async def lacked_by(transaction: Transaction, push: PastMove) -> set[str]:
    query = "SELECT lacked FROM wsserver_writes WHERE revision = ?"
    [(lacked,)] = await transaction.rows(query, push.revision)
    return {*orjson.loads(lacked or "[]")}


async def first_push_or_last_build(transaction: Transaction, label: str, author: str) -> int:
    """The revision of the author's last blind push to the label, or of its first push, or 0.

    A first push from outside git does not count: it left a record, which any copy would have.
    """
    pushes = f"SELECT revision FROM wsserver_moves JOIN wsserver_writes USING (revision) {_PUSHES}"
    # Earlier releases, and pushes of files that are in no folder, say nothing of their place.
    builds = f"{pushes} AND author = ? AND (is_blind = 1 OR place IS NULL AND folder IS NULL)"
    own = await transaction.rows(f"{builds} ORDER BY id DESC LIMIT 1", label, author)
    if own:
        return int(own[0][0])
    first = (await first_and_last_push_to(transaction, label))[:1]
    return first[0].revision if first and not first[0].is_blind else 0


async def first_and_last_push_to(transaction: Transaction, label: str) -> list[PastMove]:
    query = f"SELECT {_COLUMNS} FROM wsserver_moves {_DETAILS} {_PUSHES}"
    return [
        _move(row)
        for order in ("ASC", "DESC")
        for row in await transaction.rows(f"{query} ORDER BY id {order} LIMIT 1", label)
    ]
