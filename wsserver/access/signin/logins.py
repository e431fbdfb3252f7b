"""`wsserver login`: a command line waits, with a short code, until a person confirms that code.

It gets its token at the start. The token works only once it has been confirmed.
"""

import asyncio
import secrets
from time import time

import orjson

from wsserver.access.signin import sign_ins
from wsserver.access.signin.gate import Gate
from wsserver.access.tokens import hash_of
from wsserver.db.database import Lane, Transaction
from wsserver.errors import NotFound, Unauthorized
from wsserver.formatting import one_line, timestamp
from wsserver.results import Json

WAIT_SECONDS = 600
# Anyone can begin a login. The oldest make way, so that filling the table blocks no one.
MAX_LOGINS = 10_000
# With no vowels, so that it spells no word.
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"


class Logins:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        # So that a flood of them is never ahead of a real write by more than one.
        self._one_at_a_time = asyncio.Lock()

    async def begin(self, machine: str, address: str | None) -> Json:
        code = "-".join("".join(secrets.choice(_LETTERS) for _ in range(5)) for _ in range(2))
        token, now = sign_ins.new_secret(), int(time())
        asker = {"machine": one_line(machine)[:64], "address": address, "began": timestamp()}
        data = orjson.dumps({"sha256": hash_of(token), "asker": asker}).decode()

        async def work(transaction: Transaction) -> None:
            await transaction.rows(
                "DELETE FROM wsserver_logins WHERE expires <= ? OR expires <= "
                "(SELECT expires FROM wsserver_logins ORDER BY expires DESC LIMIT 1 OFFSET ?)",
                *(now, MAX_LOGINS - 1),
            )
            await transaction.rows(
                "INSERT INTO wsserver_logins (id, expires, data) VALUES (?, ?, ?)",
                *(hash_of(code), now + WAIT_SECONDS, data),
            )

        async with self._one_at_a_time:
            await self._gate.database.write(Lane.UPKEEP, work)
        return {"code": code, "url": f"{self._gate.public_url}/#login={code}", "token": token}

    async def poll(self, code: str, token: str) -> Json:
        """Empty while it waits."""
        login = await self._read(code)
        if login["sha256"] != hash_of(token):
            raise _unknown()
        if "refusal" in login:
            raise Unauthorized(login["refusal"])
        return dict(login.get("caller", {}))

    async def describe(self, code: str, confirmer: str) -> Json:
        await self._check_person(confirmer)
        return dict(_waiting(await self._read(code))["asker"])

    async def confirm(self, code: str, confirmer: str) -> None:
        """The new sign-in ends when the confirmer's does, so that none can renew itself."""
        await self.describe(code, confirmer)

        async def work(transaction: Transaction) -> None:
            login = _waiting(await _find(transaction, code))
            if not (found := await sign_ins.find(transaction, hash_of(confirmer))):
                raise Unauthorized("Unauthorized: the sign-in has ended")
            person, expires = found
            added = await sign_ins.add(transaction, person, login["sha256"], expires, "login")
            if not added:
                raise Unauthorized(person.refusal)
            caller = {"name": added.name, "scope": str(added.scope), "expires": expires}
            await _save(transaction, code, login | {"caller": caller})

        await self._gate.change(work)

    async def deny(self, code: str, refusal: str) -> None:
        async def work(transaction: Transaction) -> None:
            login = _waiting(await _find(transaction, code))
            await _save(transaction, code, login | {"refusal": refusal})

        _waiting(await self._read(code))
        async with self._one_at_a_time:
            await self._gate.database.write(Lane.UPKEEP, work)

    async def _read(self, code: str) -> Json:
        async with self._gate.database.reading(Lane.READERS) as transaction:
            return await _find(transaction, code)

    async def _check_person(self, secret: str) -> None:
        """A JWT will not do: whoever holds one must not be able to trade it for another token."""
        is_ours = secret.startswith(sign_ins.PREFIX)
        if not (is_ours and (who := await self._gate.access.identify(secret)) and who.is_signed_in):
            raise Unauthorized("Unauthorized: only a person who has signed in can confirm a login")


async def _find(transaction: Transaction, code: str) -> Json:
    query = "SELECT data FROM wsserver_logins WHERE id = ? AND expires > ?"
    for (data,) in await transaction.rows(query, hash_of(code), int(time())):
        return dict(orjson.loads(data))
    raise _unknown()


async def _save(transaction: Transaction, code: str, login: Json) -> None:
    """With time for the command line to hear of it."""
    await transaction.rows(
        "UPDATE wsserver_logins SET data = ?, expires = expires + 60 WHERE id = ?",
        *(orjson.dumps(login).decode(), hash_of(code)),
    )


def _waiting(login: Json) -> Json:
    if "caller" in login or "refusal" in login:
        raise _unknown()
    return login


def _unknown() -> NotFound:
    return NotFound("That code is unknown, used or expired; run 'wsserver login' again")
