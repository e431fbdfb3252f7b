"""What an administrator does to a store's tokens, straight in its database."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from time import time

from wsserver.access import audit, table, tokens
from wsserver.access.identity import ANONYMOUS
from wsserver.access.signin.provider import MAX_SIGN_IN_HOURS
from wsserver.access.tokens import Token
from wsserver.db.database import Database, Lane, Transaction
from wsserver.formatting import timestamp
from wsserver.results import Json

_SIGNED_IN = "person IS NOT NULL AND is_ended = 0 AND expires > ?"


async def create(database: Database, token: Token) -> None:
    async def work(transaction: Transaction) -> None:
        async with _editing(transaction) as held:
            tokens.add(held, token)
        await _record(transaction, "token-created", token.name, _terms(token))

    await table.change(database, work)


async def rotate(
    database: Database, name: str, secret: str, grace: int = 0, lifetime: int | None = None
) -> Token | None:
    """None if there is no token of that name."""

    async def work(transaction: Transaction) -> Token | None:
        async with _editing(transaction) as held:
            renewed = tokens.renew(held, name, secret, grace, lifetime)
        if renewed:
            ends = [each.expires or 0 for each in held if each.name == name and each.is_replaced]
            details = _terms(renewed) | ({"graceEnds": timestamp(max(ends))} if ends else {})
            await _record(transaction, "token-rotated", name, details)
        return renewed

    return await table.change(database, work)


async def revoke(database: Database, name: str) -> tuple[bool, int]:
    """Whether a token had that name, and how many sign-ins of a person with it were ended."""

    async def work(transaction: Transaction) -> tuple[bool, int]:
        async with _editing(transaction) as held:
            was_token = tokens.remove(held, name)
        if was_token:
            await _record(transaction, "token-revoked", name)
        query = f"SELECT sha256, name, person FROM wsserver_tokens WHERE {_SIGNED_IN}"
        signed_in = await transaction.rows(query, int(time()))
        # By the person, whose name may have changed between sign-ins.
        names = tokens.folded(name), tokens.folded(f"person:{name}")
        people = {row[2] for row in signed_in if tokens.folded(row[1]) in names}
        if ended := [row[:1] for row in signed_in if row[2] in people]:
            query = "UPDATE wsserver_tokens SET is_ended = 1 WHERE sha256 = ?"
            await transaction.for_each(query, ended)
            for person in people:
                await _bar_earlier_jwts(transaction, person)
            await _record(transaction, "sign-ins-ended", name, {"count": len(ended)})
        return was_token, len(ended)

    return await table.change(database, work)


async def _bar_earlier_jwts(transaction: Transaction, person: str) -> None:
    """They may hold some that no node has seen. A row under their id has the time of the end."""
    await transaction.rows("DELETE FROM wsserver_tokens WHERE sha256 = ?", person)
    until = int(time()) + MAX_SIGN_IN_HOURS * 3600
    mark = Token(person, "read", person, timestamp(), expires=until, person=person, claims={})
    await table.add_token(transaction, mark)
    await transaction.rows("UPDATE wsserver_tokens SET is_ended = 1 WHERE sha256 = ?", person)


async def listing(database: Database) -> tuple[list[Json], list[Json]]:
    """The tokens; and the people who are signed in, each as of their newest sign-in."""
    query = (
        f"SELECT last_used, {table.COLUMNS} FROM wsserver_tokens "
        f"WHERE person IS NULL OR ({_SIGNED_IN}) ORDER BY created, is_replaced DESC, name"
    )
    async with database.reading(Lane.READERS) as transaction:
        policy = (await table.read(transaction)).policy
        rows = await transaction.rows(query, int(time()))
    listed: list[Json] = []
    people: dict[str, Json] = {}
    for last_used, *row in rows:
        token = table.token_in(row)
        used = {"lastUsed": timestamp(last_used)} if last_used else {}
        if token.person is None:
            if not (token.is_replaced and token.has_expired):
                listed.append(token.as_json() | used)
            continue
        # With the access that the rules give now.
        granted = table.identity_of(token, policy) or ANONYMOUS
        now = replace(token, scope=str(granted.scope), prefixes=granted.prefixes)
        entry, earlier = now.as_json() | used | {"id": token.person}, people.get(token.person, {})
        for key in earlier.keys() & {"expires", "lastUsed"}:
            entry[key] = max(entry.get(key, ""), earlier[key])
        people[token.person] = entry | {"signIns": earlier.get("signIns", 0) + 1}
    return listed, [*people.values()]


@asynccontextmanager
async def _editing(transaction: Transaction) -> AsyncIterator[list[Token]]:
    """The tokens, without sign-ins. Of one that stays, only its end can change."""
    query = f"SELECT {table.COLUMNS} FROM wsserver_tokens WHERE person IS NULL"
    held = [table.token_in(row) for row in await transaction.rows(query)]
    before = {token.sha256: token for token in held}
    yield held
    for token in held:
        if (old := before.pop(token.sha256, None)) is None:
            await table.add_token(transaction, token)
        elif old != token:
            await transaction.rows(
                "UPDATE wsserver_tokens SET expires = ?, is_replaced = ? WHERE sha256 = ?",
                *(token.expires, int(token.is_replaced), token.sha256),
            )
    await transaction.for_each("DELETE FROM wsserver_tokens WHERE sha256 = ?", zip(before))


def _terms(token: Token) -> Json:
    return {key: value for key, value in token.as_json().items() if key not in ("name", "created")}


async def _record(
    transaction: Transaction, event: str, name: str, details: Json | None = None
) -> None:
    await audit.record(transaction, event, audit.administrator(), name, details)
