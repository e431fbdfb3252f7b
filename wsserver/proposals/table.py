"""The proposals and their moves, as the store keeps them."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields
from typing import NamedTuple, TypedDict

import orjson

from wsserver import results
from wsserver.db.database import Row, Transaction
from wsserver.errors import NotFound
from wsserver.prompt.names import EVERYTHING, Prefixes
from wsserver.sources.store import chosen
from wsserver.sources.store.moves import Move
from wsserver.sources.store.past import NameAndLabel
from wsserver.sources.store.queries import name_within
from wsserver.sources.store.steps import Step, step_in
from wsserver.tasks import paced


class Details(TypedDict):
    # Those that the proposer accepted.
    findings: list[results.Finding]
    warnings: list[str]
    # The prompts that the warnings may name.
    prefixes: list[str]
    # For a push: its folder's id, and since which revision it has had that.
    folder: tuple[str | None, int]
    place: str | None
    # For a revert: the revision that it undoes.
    target: int | None
    # For a promotion: the label that its versions were taken from, if it was one.
    origin: str | None


@dataclass(frozen=True, kw_only=True)
class Proposal:
    id: int
    # The revision that made it.
    revision: int
    time: str
    author: str
    author_id: str | None
    action: str
    message: str | None
    # The codes of its findings, with spaces between them.
    accepted: str
    plan: str
    move_count: int
    # JSON: for each author of its versions, the name, the id and one such version.
    authors: str
    # `stale` is stored only when the next proposal is made, so an `open` one can be stale too.
    state: results.ProposalState = "open"
    # The revision that approved or rejected it, with who did so and why. If a later push has made
    # it stale, it has only the message.
    decided_revision: int | None = None
    decided_time: str | None = None
    decided_by: str | None = None
    decided_message: str | None = None


class StoredMove(NamedTuple):
    name: str
    label: str
    to: int | None
    back: int | None
    undoes: int | None
    step: Step | None


_COLUMNS = [each.name for each in fields(Proposal)]
_SELECT = f"SELECT {', '.join(_COLUMNS)} FROM wsserver_proposals AS p"
_MOVED = (
    "FROM wsserver_proposed AS moves JOIN wsserver_labels AS labels USING (name, label) "
    "WHERE moves.proposal = p.id AND labels.revision > p.revision"
)
_IN_HISTORY = (
    "EXISTS (SELECT 1 FROM wsserver_writes AS w WHERE w.revision = p.revision AND proposal = p.id)"
)
_STANDS = f"({_IN_HISTORY} AND NOT EXISTS (SELECT 1 {_MOVED}))"


def _proposal(row: Row) -> Proposal:
    return Proposal(**dict(zip(_COLUMNS, row, strict=True)))


def _within(prefixes: Prefixes) -> tuple[str, Prefixes]:
    """A condition and its parameters."""
    if prefixes == EVERYTHING:
        return "TRUE", ()
    outside = f"FROM wsserver_proposed WHERE proposal = p.id AND NOT {name_within(prefixes)}"
    return f"NOT EXISTS (SELECT 1 {outside})", prefixes


async def find(transaction: Transaction, number: int, prefixes: Prefixes = EVERYTHING) -> Proposal:
    condition, values = _within(prefixes)
    for row in await transaction.rows(f"{_SELECT} WHERE id = ? AND {condition}", number, *values):
        return _proposal(row)
    where = f" within {', '.join(prefixes)}" * (prefixes != EVERYTHING)
    raise NotFound(f"Unknown proposal: there is no proposal {number}{where}")


async def newest(
    transaction: Transaction, before: int, limit: int, prefixes: Prefixes, *, only_open: bool
) -> list[Proposal]:
    condition, values = _within(prefixes)
    condition += f" AND state = 'open' AND {_STANDS}" * only_open
    query = f"{_SELECT} WHERE id < ? AND {condition} ORDER BY id DESC LIMIT ?"
    return [*map(_proposal, await transaction.rows(query, before, *values, limit))]


async def still_open(transaction: Transaction) -> list[Proposal]:
    """For a write. It marks the others as stale, so that no one looks at their moves again."""
    await transaction.rows(
        f"UPDATE wsserver_proposals AS p SET state = 'stale' WHERE state = 'open' AND NOT {_STANDS}"
    )
    found = await transaction.rows(f"{_SELECT} WHERE state = 'open' ORDER BY id DESC")
    return [*map(_proposal, found)]


async def open_by(transaction: Transaction, author_id: str | None, action: str) -> list[Proposal]:
    found = await transaction.rows(f"{_SELECT} WHERE state = 'open' AND action = ?", action)
    return [each for each in map(_proposal, found) if each.author_id == author_id]


async def mark_stale(transaction: Transaction, number: int, reason: str) -> None:
    query = "UPDATE wsserver_proposals SET state = 'stale', decided_message = ? WHERE id = ?"
    await transaction.rows(query, reason, number)


async def last_rejected(transaction: Transaction, plan: str) -> Proposal | None:
    query = f"{_SELECT} WHERE state = 'rejected' AND plan = ? ORDER BY id DESC LIMIT 1"
    return next(map(_proposal, await transaction.rows(query, plan)), None)


async def is_in_history(transaction: Transaction, number: int) -> bool:
    query = f"SELECT 1 FROM wsserver_proposals AS p WHERE id = ? AND {_IN_HISTORY}"
    return bool(await transaction.rows(query, number))


async def moved_labels(transaction: Transaction, number: int, limit: int) -> list[NameAndLabel]:
    """Those of its labels that have moved since it was made."""
    moved = _MOVED.replace("FROM", "FROM wsserver_proposals AS p,", 1)
    query = f"SELECT name, label {moved} AND p.id = ? ORDER BY place LIMIT ?"
    return [(name, label) for name, label in await transaction.rows(query, number, limit)]


async def details_of(transaction: Transaction, number: int) -> Details:
    query = "SELECT details FROM wsserver_proposals WHERE id = ?"
    [(encoded,)] = await transaction.rows(query, number)
    details: Details = orjson.loads(encoded)
    return details


async def changes_of(
    transaction: Transaction, number: int, start: int, limit: int
) -> list[results.Move]:
    """Its moves as a receipt gives them."""
    query = (
        "SELECT shown FROM wsserver_proposed "
        "WHERE proposal = ? AND place >= ? AND shown IS NOT NULL ORDER BY place LIMIT ?"
    )
    found = await transaction.rows(query, number, start, limit)
    return [orjson.loads(shown) async for (shown,) in paced(found)]


async def moves_of(transaction: Transaction, number: int) -> list[StoredMove]:
    query = "SELECT name, label, way FROM wsserver_proposed WHERE proposal = ? ORDER BY place"
    moves = []
    given = "SELECT fingerprint, data FROM wsserver_proposed_keys WHERE proposal = ?"
    [(fingerprint, data)] = await transaction.rows(given, number) or [("", b"")]
    hashes = chosen.decode(data)
    async for name, label, way in paced(await transaction.rows(query, number)):
        to, back, undoes, columns = orjson.loads(way)
        step = step_in(columns) if columns else None
        if step and step.keys and hashes:
            keys = step.keys._replace(fingerprint=fingerprint)
            step = chosen.with_hashes(step, hashes)._replace(keys=keys)
        moves.append(StoredMove(name, label, to, back, undoes, step))
    return moves


async def next_id(transaction: Transaction) -> int:
    [(last,)] = await transaction.rows("SELECT COALESCE(MAX(id), 0) FROM wsserver_proposals")
    return int(last) + 1


async def add(
    transaction: Transaction,
    proposal: Proposal,
    details: Details,
    moves: Iterable[tuple[Move, results.Move | None]],
) -> None:
    """Each move comes with its form in a receipt. Those that have none come last."""
    await transaction.rows(
        f"INSERT INTO wsserver_proposals ({', '.join(_COLUMNS)}, details) "
        f"VALUES ({'?, ' * len(_COLUMNS)}?)",
        *(*astuple(proposal), orjson.dumps(details).decode()),
    )
    await transaction.for_each(
        "INSERT INTO wsserver_proposed (proposal, place, name, label, way, shown) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        (
            (proposal.id, place, *move.key, _way_of(move), shown and orjson.dumps(shown).decode())
            for place, (move, shown) in enumerate(moves)
        ),
    )


async def keep_keys(transaction: Transaction, number: int, moves: Iterable[Move]) -> None:
    """If these moves give a canary chosen keys. One write can do so for only one."""
    async for move in paced(moves):
        if (step := move.step) and step.keys and step.keys.fingerprint:
            await transaction.rows(
                "INSERT INTO wsserver_proposed_keys (proposal, fingerprint, data) VALUES (?, ?, ?)",
                *(number, step.keys.fingerprint, chosen.encode(step.split.plan.chosen)),
            )
            return


async def forget_keys(transaction: Transaction) -> None:
    """Of the proposals that are no longer open."""
    await transaction.rows(
        "DELETE FROM wsserver_proposed_keys AS kept WHERE NOT EXISTS (SELECT 1 FROM "
        f"wsserver_proposals AS p WHERE id = kept.proposal AND state = 'open' AND {_STANDS})"
    )


def _way_of(move: Move) -> str:
    step = move.step and move.step.as_row()
    way = move.to and move.to.number, move.back, move.undoes and move.undoes.id, step
    return orjson.dumps(way).decode()


async def decide(
    transaction: Transaction, number: int, state: str, decider: str, message: str | None
) -> None:
    """Once the revision that does so has been saved."""
    await transaction.rows(
        "UPDATE wsserver_proposals SET state = ?, decided_by = ?, decided_message = ?, "
        "(decided_revision, decided_time) = "
        "(SELECT revision, time FROM wsserver_head JOIN wsserver_writes USING (revision)) "
        "WHERE id = ?",
        *(state, decider, message, number),
    )
    await forget_keys(transaction)
