"""The tokens and the policy that a running node goes by. It follows their file and their store."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from time import time

from wsserver.access import table
from wsserver.access.identity import Identity
from wsserver.access.policy import Policy
from wsserver.access.tokens import TokenFile, hash_of
from wsserver.db.database import Lane, Transaction, unavailable
from wsserver.errors import SetupError, Unauthorized, Unavailable
from wsserver.formatting import timestamp
from wsserver.sources.base import Source
from wsserver.sources.store.store import Store
from wsserver.tasks import in_background

logger = logging.getLogger("wsserver")

POLL_SECONDS = 0.25
# A connection that takes longer to give the edition is taken to be silent.
READ_SECONDS = 3.0


class Access:
    """While the store cannot be read, what was read last stays in force."""

    def __init__(
        self,
        source: Source,
        token_file: Path | None = None,
        protect: Iterable[str] = (),
        requires_tests: bool = False,
    ) -> None:
        self.store = source if isinstance(source, Store) else None
        if requires_tests and not self.store:
            raise SetupError("--require-tests needs --store, since a folder has no labels to move")
        self._file = TokenFile(token_file) if token_file else None
        self.policy = self._flags = Policy().adding(protect, requires_tests)
        # It never goes back, even if an older backup is restored.
        self.demands_token = token_file is not None
        # Called after a change, and when a token expires.
        self.listeners: list[Callable[[], None]] = []
        # Stores an unknown secret as a sign-in, if a trusted issuer made it.
        self.admit: Callable[[str], Awaitable[None]] | None = None
        self._state = table.State()
        self._problem: str | None = None
        self._wanted = asyncio.Event()
        # Set at the end of the next read to begin.
        self._next_read = asyncio.Event()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            if self.store:
                await self._open(self.store)
                await stack.enter_async_context(in_background("Following access", self._follow))
            if self.store or self._file:
                await stack.enter_async_context(in_background("Applying access", self._apply))
            yield

    def known(self, secret: str) -> Identity | None:
        """What `identify` would give, if that takes no wait."""
        return self._valid(hash_of(secret.strip()))

    async def identify(self, secret: str) -> Identity | None:
        """None if this server ignores tokens, so that the same code runs in development."""
        if identity := self.known(secret):
            return identity
        # A token works from the moment that it is made.
        if self._file:
            self._file.refresh()
        if self.store and not (self._problem or self.known(secret)):
            await self.catch_up()
        key = hash_of(secret.strip())
        if self.admit and not self._find(key):
            await self.admit(secret.strip())
        if identity := self._valid(key):
            return identity
        if not self.demands_token:
            return None
        if self._problem and self._state.demands_token and not self._find(key):
            raise Unavailable(self._problem)
        raise self._refusal(key)

    def current(self, identity: Identity) -> Identity | None:
        """The same caller with the access that they have now, or None if they have none."""
        if identity.has_token:
            return self._valid(identity.key)
        return None if self.demands_token else identity

    def refusal_of(self, caller: Identity) -> Unauthorized:
        """For one to whom `current` gives nothing."""
        if caller.has_token:
            return self._refusal(caller.key)
        return Unauthorized("Unauthorized: this server now needs a token")

    def _refusal(self, key: Hashable) -> Unauthorized:
        if (identity := self._find(key)) and identity.expires:
            what = "sign-in" if identity.is_signed_in else "token"
            return Unauthorized(
                f"Unauthorized: the {what} expired at {timestamp(identity.expires)}"
            )
        return Unauthorized("Unauthorized: the token is unknown, or has been revoked")

    async def in_force(self, transaction: Transaction, caller: Identity) -> tuple[Policy, Identity]:
        """For a write that holds the head's lock: as the store has them, and not a moment ago."""
        state = await table.read(transaction, self._state)
        identity: Identity | None = None if state.demands_token else self.current(caller)
        if caller.has_token:
            in_file = self._file and self._file.identities.get(caller.key)
            identity = in_file or state.identities.get(caller.key)
        if not identity or identity.has_expired:
            raise self.refusal_of(caller)
        return self._with_flags(state.policy), identity

    async def catch_up(self) -> None:
        """Callers that wait together share one read, begun after they all asked."""
        self._wanted.set()
        await self._next_read.wait()

    def _find(self, key: Hashable) -> Identity | None:
        return (self._file and self._file.identities.get(key)) or self._state.identities.get(key)

    def _valid(self, key: Hashable) -> Identity | None:
        identity = self._find(key)
        return None if not identity or identity.has_expired else identity

    def _with_flags(self, policy: Policy) -> Policy:
        return policy.adding(self._flags.protected, self._flags.requires_tests)

    async def _open(self, store: Store) -> None:
        try:
            await self._read(store)
        except Unavailable as error:
            raise SetupError(f"Cannot read the tokens and the policy: {error.message}") from None
        if self.policy == self._state.policy:
            return
        try:
            await table.change_policy(store.database, "serve", self._with_flags)
        except Unavailable as error:
            raise SetupError(f"Cannot add to the store's policy: {error.message}") from None
        logger.info("Added to the store's policy, for every node; 'wsserver policy' shows it")

    async def _read(self, store: Store) -> None:
        async with store.database.reading(Lane.ACCESS) as transaction:
            try:
                async with asyncio.timeout(READ_SECONDS):
                    state = await table.read(transaction, self._state)
            except TimeoutError:
                raise unavailable("no answer") from None
        if state is not self._state:
            self._state, self.policy = state, self._with_flags(state.policy)
            self.demands_token |= state.demands_token

    async def _follow(self) -> None:
        assert self.store
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await self._wanted.wait()
            self._wanted.clear()
            this_read, self._next_read = self._next_read, asyncio.Event()
            try:
                await self._read(self.store)
                self._problem = None
            except Unavailable as error:
                self._problem = error.message
            finally:
                this_read.set()

    async def _apply(self) -> None:
        """Apart from `_follow`, so that tokens expire on time while the database is silent."""
        applied: tuple[object, object] = None, None
        next_expiry = 0.0
        while True:
            if self._file:
                self._file.refresh()
            in_file, in_store = self._file.identities if self._file else None, self._state
            now = time()
            if applied[0] is not in_file or applied[1] is not in_store or now >= next_expiry:
                for listener in self.listeners:
                    listener()
                applied = in_file, in_store
                held = [*(in_file or {}).values(), *in_store.identities.values()]
                ends = (each.expires for each in held if each.expires and each.expires > now)
                next_expiry = min(ends, default=float("inf"))
            await asyncio.sleep(POLL_SECONDS)
