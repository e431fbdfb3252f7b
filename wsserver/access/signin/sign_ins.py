"""Sign-ins as rows of the table of tokens. Each function runs inside `table.change`."""

import secrets
from dataclasses import replace
from time import time

import orjson

from wsserver.access import audit, table
from wsserver.access.identity import Identity, Scope
from wsserver.access.policy import Policy
from wsserver.access.signin.people import Person
from wsserver.access.tokens import Token
from wsserver.db.database import Transaction
from wsserver.errors import Unauthorized
from wsserver.formatting import timestamp

# A CI job signs in once for each command. No row makes way for a new one, since a JWT whose row
# is gone could not be ended.
MAX_PER_PERSON = 500
MAX_CLAIMS_BYTES = 64 * 1024
# An expired row stays this long, in case another node's clock is behind.
GRACE_SECONDS = 300
# Among the claims of a JWT's row: a hash of the part that is signed.
SIGNED = "wsserver:signed"
# And when it was issued, as a timestamp.
ISSUED = "wsserver:issued"
# How the token of a sign-in starts. The playground also knows it by this.
PREFIX = "wss_person_"


def new_secret() -> str:
    return PREFIX + secrets.token_urlsafe(32)


async def add(
    transaction: Transaction, person: Person, sha256: str, expires: int, how: str
) -> Identity | None:
    """None if no rule allows the person."""
    token = Token(
        *(person.name, str(Scope.READ), sha256, timestamp()),
        expires=expires,
        person=person.id,
        claims=person.claims,
    )
    [(policy,)] = await transaction.rows("SELECT policy FROM wsserver_access")
    rules = Policy.decode(policy).sign_in
    if not (identity := rules.grant(token.identity, person.claims)):
        return None
    if len(orjson.dumps(person.claims)) > MAX_CLAIMS_BYTES:
        raise Unauthorized(f"Unauthorized: the claims are over {MAX_CLAIMS_BYTES:,} bytes")
    await transaction.rows(
        "DELETE FROM wsserver_tokens WHERE person IS NOT NULL AND expires < ?",
        int(time()) - GRACE_SECONDS,
    )
    held = await transaction.rows(
        "SELECT sha256, claims, is_ended FROM wsserver_tokens WHERE person = ?", person.id
    )
    # A signature can be written in several ways, so a JWT is known by what is signed.
    for signed in person.claims.get(SIGNED, ()):
        for other, claims, is_ended in held:
            if signed in claims:
                if is_ended or other != sha256:
                    raise Unauthorized("Unauthorized: that sign-in has been ended, or was altered")
                # A new rule may need a claim that was not kept the first time.
                query = "UPDATE wsserver_tokens SET claims = ? WHERE sha256 = ?"
                await transaction.rows(query, orjson.dumps(person.claims).decode(), sha256)
                return identity
    query = "SELECT created FROM wsserver_tokens WHERE sha256 = ?"
    for (ended_at,) in await transaction.rows(query, person.id):
        if any(issued <= ended_at for issued in person.claims.get(ISSUED, ())):
            raise Unauthorized("Unauthorized: the JWT was issued before its holder was signed out")
    if len(held) >= MAX_PER_PERSON:
        raise Unauthorized(
            f"Unauthorized: {person.name} has {MAX_PER_PERSON} sign-ins; wait until some expire"
        )
    await table.add_token(transaction, replace(token, scope=str(identity.scope)))
    details = {
        "id": person.id,
        "issuer": person.claims["iss"][0],
        "scope": str(identity.scope),
        "prefixes": [prefix for prefix in identity.prefixes if prefix],
        "expires": timestamp(expires),
    }
    if "ref" in person.claims:
        details["ref"] = person.claims["ref"][0]
    await audit.record(transaction, "sign-in", person.name, how, details)
    return identity


async def find(transaction: Transaction, sha256: str) -> tuple[Person, int] | None:
    """The holder of a sign-in that has not ended, and its expiry."""
    for person, name, claims, expires in await transaction.rows(
        "SELECT person, name, claims, expires FROM wsserver_tokens "
        "WHERE sha256 = ? AND person IS NOT NULL AND is_ended = 0 AND expires > ?",
        *(sha256, int(time())),
    ):
        return Person(person, name, orjson.loads(claims), ()), expires
    return None


async def end(transaction: Transaction, sha256: str) -> None:
    if found := await find(transaction, sha256):
        person = found[0]
        await transaction.rows("UPDATE wsserver_tokens SET is_ended = 1 WHERE sha256 = ?", sha256)
        await audit.record(transaction, "sign-out", person.name, person.name, {"id": person.id})
