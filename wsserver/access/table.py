"""A store's tokens and policy: reading them as one state, and changing them."""

import secrets
from collections.abc import Awaitable, Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

import orjson

from wsserver.access import audit
from wsserver.access.identity import Identity
from wsserver.access.policy import Policy
from wsserver.access.tokens import SCOPES, Token
from wsserver.db import schema
from wsserver.db.database import Database, Lane, Row, Transaction, incomplete
from wsserver.tasks import paced

_Value = TypeVar("_Value")

COLUMNS = (
    "name, scope, sha256, created, prefixes, label, may_report, expires, is_replaced, "
    "person, claims"
)


@dataclass(frozen=True)
class State:
    # Differs after each change.
    edition: Hashable = None
    policy: Policy = field(default_factory=Policy)
    demands_token: bool = False
    # By the hash of the secret.
    identities: Mapping[Hashable, Identity] = field(default_factory=dict)


async def edition(transaction: Transaction) -> Hashable:
    """With the count of rows, since a restore may fill the two tables at different times."""
    query = "SELECT edition, (SELECT COUNT(*) FROM wsserver_tokens) FROM wsserver_access"
    if not (found := await transaction.rows(query)):
        raise incomplete()
    return (*found[0],)


async def read(transaction: Transaction, known: State | None = None) -> State:
    """It is `known` itself if nothing has changed."""
    current = await edition(transaction)
    if known and known.edition == current:
        return known
    query = "SELECT policy, demands_token FROM wsserver_access"
    [(stored, demands_token)] = await transaction.rows(query)
    policy, identities = Policy.decode(stored), dict[Hashable, Identity]()
    query = f"SELECT {COLUMNS} FROM wsserver_tokens WHERE is_ended = 0"
    async for row in paced(await transaction.rows(query)):
        token = token_in(row)
        if identity := identity_of(token, policy):
            identities[token.sha256] = identity
    return State(current, policy, bool(demands_token), identities)


def identity_of(token: Token, policy: Policy) -> Identity | None:
    # A later release may add a scope. That must not keep this node from hearing of revocations.
    if token.scope not in SCOPES:
        return None
    if token.claims is None:
        return token.identity
    return policy.sign_in.grant(token.identity, token.claims)


def token_in(row: Row) -> Token:
    name, scope, sha256, created, prefixes, label, may_report, *rest = row
    expires, is_replaced, person, claims = rest
    return Token(
        *(name, scope, sha256, created, (*orjson.loads(prefixes),)),
        label=label,
        may_report=bool(may_report),
        expires=expires,
        is_replaced=bool(is_replaced),
        person=person,
        claims=claims and orjson.loads(claims),
    )


async def change(
    database: Database,
    work: Callable[[Transaction], Awaitable[_Value]],
    # A revocation is as urgent as a rollback. A sign-in is not, and must evict no writer.
    lane: Lane = Lane.ROLLBACKS,
) -> _Value:
    """Under the head's lock, so that each write sees all of the change or none of it."""

    async def locked(transaction: Transaction) -> _Value:
        await transaction.rows("UPDATE wsserver_head SET revision = revision")
        await schema.check_known(transaction)
        outcome = await work(transaction)
        await transaction.rows("UPDATE wsserver_access SET edition = ?", secrets.token_hex(8))
        return outcome

    return await database.write(lane, locked)


async def add_token(transaction: Transaction, token: Token) -> None:
    claims = None if token.claims is None else orjson.dumps(token.claims).decode()
    await transaction.rows(
        f"INSERT INTO wsserver_tokens ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(token.name, token.scope, token.sha256, token.created),
        *(orjson.dumps(token.prefixes).decode(), token.label, int(token.may_report)),
        *(token.expires, int(token.is_replaced), token.person, claims),
    )
    await demand_tokens(transaction)


async def demand_tokens(transaction: Transaction) -> None:
    """For good, so that revoking the last token does not let everyone in."""
    await transaction.rows("UPDATE wsserver_access SET demands_token = 1")


async def change_policy(database: Database, actor: str, edit: Callable[[Policy], Policy]) -> Policy:
    async def work(transaction: Transaction) -> Policy:
        before = (await read(transaction)).policy
        if (after := edit(before)) != before:
            old, new = before.as_json(), after.as_json()
            await transaction.rows(
                "UPDATE wsserver_access SET policy = ?", orjson.dumps(new).decode()
            )
            changes = {
                key: {"from": old[key], "to": to} for key, to in new.items() if to != old[key]
            }
            await audit.record(transaction, "policy", actor, ", ".join(changes), changes)
        if after.sign_in.rules:
            await demand_tokens(transaction)
        return after

    return await change(database, work)
