"""Turns verified people into sign-ins, and admits the JWTs of CI jobs and MCP hosts."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from time import monotonic, time
from typing import TYPE_CHECKING, TypeVar

from wsserver.access import audit, table
from wsserver.access.identity import ANONYMOUS
from wsserver.access.live import Access
from wsserver.access.policy import Policy
from wsserver.access.rules import PEOPLE
from wsserver.access.signin import sign_ins
from wsserver.access.signin.people import Person, person_in
from wsserver.access.signin.provider import MAX_SIGN_IN_HOURS, Provider
from wsserver.access.tokens import hash_of
from wsserver.db.database import Lane, Transaction
from wsserver.errors import SetupError, Unauthorized, Unavailable
from wsserver.formatting import timestamp

if TYPE_CHECKING:
    from wsserver.access.signin.issuer import Issuer

_Value = TypeVar("_Value")

logger = logging.getLogger("wsserver")

# Anyone can get a JWT from GitHub, so a node records one refusal of each person in this time, and
# of only so many people.
REFUSAL_SECONDS = 3600
MAX_REFUSALS = 100
_JWT = re.compile(r"eyJ[\w-]+\.[\w-]+\.[\w=-]*", re.ASCII)
_INSTALL = "Sign-in needs the extra sso on the server: pip install '.[sso]'"


class Gate:
    def __init__(self, access: Access, provider: Provider | None) -> None:
        assert access.store
        self.access = access
        self.database = access.store.database
        self.provider = provider
        # Set once the port is known.
        self.public_url = ""
        self._issuers: dict[str, Issuer] = {}
        self._refused: set[str] = set()
        self._forget_refused_at = 0.0

    async def open(self) -> None:
        self.access.admit = self.admit
        if not (provider := self.provider):
            if self.access.policy.sign_in.rules and not _is_installed():
                logger.warning("%s", _INSTALL)
            return
        if not _is_installed():
            raise SetupError(_INSTALL)

        def naming_it(policy: Policy) -> Policy:
            return replace(policy, sign_in=replace(policy.sign_in, provider=provider.issuer))

        if naming_it(self.access.policy) != self.access.policy:
            try:
                await table.change(self.database, table.demand_tokens)
                await table.change_policy(self.database, "serve", naming_it)
            except Unavailable as error:
                raise SetupError(f"Cannot add to the store's policy: {error.message}") from None
            await self.access.catch_up()
        self.access.demands_token = True
        if not any(rule.issuer == provider.issuer for rule in self.access.policy.sign_in.rules):
            logger.warning("No one can sign in until 'wsserver policy allow' has added a rule")

    async def close(self) -> None:
        for issuer in self._issuers.values():
            await issuer.close()

    def issuer(self, url: str) -> "Issuer":
        from wsserver.access.signin.issuer import Issuer

        return self._issuers.setdefault(url, Issuer(url))

    async def admit(self, secret: str) -> None:
        """Store a trusted issuer's JWT as a sign-in. Any other kind of secret is ignored."""
        rules = self.access.policy.sign_in
        if not (_JWT.fullmatch(secret) and (rules.rules or self.provider)):
            return
        if not _is_installed():
            raise Unauthorized(f"Unauthorized: {_INSTALL}")
        if not self._issuers:
            # The first import is slow enough to hold up the other callers.
            await asyncio.to_thread(import_module, "jwt")
        from wsserver.access.signin.issuer import quoted, refused, unverified

        url = unverified(secret)[1].get("iss")
        if not (audiences := self._audiences(url)):
            raise refused(f"has the issuer {quoted(url)}, which this server does not trust")
        verified = await self.issuer(str(url)).verify(secret, audiences)
        named = [verified["aud"]] if isinstance(verified["aud"], str) else verified["aud"]
        is_for_client = self.provider and self.provider.client_id in named
        if is_for_client or "nonce" in verified or "at_hash" in verified:
            raise refused("is an ID token; send an access token that was made for this server")
        if verified["exp"] > time() + MAX_SIGN_IN_HOURS * 3600:
            raise refused(f"lasts for more than {MAX_SIGN_IN_HOURS // 24} days")
        person = person_in(verified, {a for each in named for a in audiences.get(each, ())}, rules)
        person.claims[sign_ins.SIGNED] = [hash_of(secret.rpartition(".")[0])]
        person.claims[sign_ins.ISSUED] = [timestamp(max(int(verified.get("iat", 0)), 0))]
        await self.sign_in(person, secret, int(verified["exp"]), "JWT")

    async def sign_in(self, person: Person, secret: str, expires: int, how: str) -> None:
        """From now on every node takes `secret` for that person."""
        # First without the lock, which strangers must not be able to keep taking.
        if not (
            self.access.policy.sign_in.grant(ANONYMOUS, person.claims)
            and await self.change(lambda t: sign_ins.add(t, person, hash_of(secret), expires, how))
        ):
            await self._record_refusal(person, how)
            raise Unauthorized(person.refusal)

    async def sign_out(self, secret: str) -> None:
        async with self.database.reading(Lane.READERS) as transaction:
            found = await sign_ins.find(transaction, hash_of(secret))
        if found:
            await self.change(lambda transaction: sign_ins.end(transaction, hash_of(secret)))

    async def change(self, work: Callable[[Transaction], Awaitable[_Value]]) -> _Value:
        outcome = await table.change(self.database, work, Lane.WRITES)
        await self.access.catch_up()
        return outcome

    def _audiences(self, issuer: object) -> dict[str, set[str]]:
        """For each `aud` that is accepted from the issuer, the audiences of its rules."""
        accepted: dict[str, set[str]] = {}
        if self.provider and issuer == self.provider.issuer:
            accepted = {self.public_url + path: {PEOPLE} for path in ("", "/", "/mcp", "/mcp/")}
        for rule in self.access.policy.sign_in.rules:
            if rule.issuer == issuer and rule.audience:
                for spelling in (rule.audience, rule.audience.rstrip("/")):
                    accepted.setdefault(spelling, set()).add(rule.audience)
        return accepted

    async def _record_refusal(self, person: Person, how: str) -> None:
        if monotonic() > self._forget_refused_at:
            self._refused, self._forget_refused_at = set(), monotonic() + REFUSAL_SECONDS
        if person.id not in self._refused and len(self._refused) < MAX_REFUSALS:
            self._refused.add(person.id)
            details = {"id": person.id, "reason": person.refusal}
            await self.change(
                lambda t: audit.record(t, "sign-in-refused", person.name, how, details)
            )


def _is_installed() -> bool:
    return bool(find_spec("jwt") and find_spec("cryptography"))
