"""The tokens and the policy that a running node goes by. It follows their file and their store."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from time import monotonic, time

from wsserver.access import audit, table
from wsserver.access.identity import Identity
from wsserver.access.policy import Policy
from wsserver.access.tokens import TokenFile, hash_of
from wsserver.access.uses import Uses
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
# A node records the use of one token at most this often.
USE_SECONDS = 60.0
# It saves those of all tokens together at most this often, and less often after a failure.
SAVE_SECONDS = 1.0
SAVE_RETRY_SECONDS = 10.0
MAX_LOOKED_UP = 1024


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
        # Called after a change, when a token expires, and every USE_SECONDS. Each asks `current`
        # about its open connections, which counts as a use of their tokens.
        self.listeners: list[Callable[[], None]] = []
        # Stores an unknown secret as a sign-in, if a trusted issuer made it.
        self.admit: Callable[[str], Awaitable[None]] | None = None
        self._state = table.State()
        self._problem: str | None = None
        self._has_store_demanded = False
        self._has_shared_flags = False
        self._uses = Uses()
        # The hashes of secrets that the store did not have. Polling finds one that comes later.
        self._looked_up: set[str] = set()
        self._wanted = asyncio.Event()
        # Set at the end of the next read to begin.
        self._next_read = asyncio.Event()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            if self.store:
                await self._open(self.store)
                await stack.enter_async_context(in_background("Following access", self._follow))
                stack.push_async_callback(self._save_last_uses, self.store)
                await stack.enter_async_context(in_background("Saving access", self._save))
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
        key = hash_of(secret.strip())
        if self.store and not (self._problem or self._find(key) or key in self._looked_up):
            await self.catch_up()
            if len(self._looked_up) >= MAX_LOOKED_UP:
                self._looked_up.clear()
            self._looked_up.add(key)
        if self.admit and not self._find(key):
            await self.admit(secret.strip())
        if identity := self._valid(key):
            return identity
        if not self.demands_token:
            return None
        if self._problem and self._has_store_demanded and not self._find(key):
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

    async def policy_in_force(self, transaction: Transaction) -> Policy:
        """Likewise, for a write that has no caller."""
        return self._with_flags((await table.read(transaction, self._state)).policy)

    async def catch_up(self) -> None:
        """Callers that wait together share one read, begun after they all asked."""
        self._wanted.set()
        await self._next_read.wait()

    def _find(self, key: Hashable) -> Identity | None:
        return (self._file and self._file.identities.get(key)) or self._state.identities.get(key)

    def _valid(self, key: Hashable) -> Identity | None:
        if not (identity := self._find(key)) or identity.has_expired:
            return None
        self._uses.note(key)
        return identity

    def _with_flags(self, policy: Policy) -> Policy:
        return policy.adding(self._flags.protected, self._flags.requires_tests)

    async def _open(self, store: Store) -> None:
        try:
            await self._read(store)
        except Unavailable as error:
            raise SetupError(f"Cannot read the tokens and the policy: {error.message}") from None
        try:
            await self._tighten(store)
        except Unavailable as error:
            # As on a standby, or with a role that can only read.
            logger.warning(
                "--protect and --require-tests hold only on this node for now. %s", error.message
            )

    async def _tighten(self, store: Store) -> None:
        """Give the store what this node knows that every node must hold to."""
        if not self._has_shared_flags and self.policy != self._state.policy:
            await table.change_policy(store.database, audit.administrator(), self._with_flags)
            logger.info("Added to the store's policy, for every node; 'wsserver policy' shows it")
        self._has_shared_flags = True
        if self._has_store_demanded and not self._state.demands_token:
            await table.change(store.database, _demand_again)
            logger.warning(
                "The store was restored to a time before its first token. It still demands one; "
                "'wsserver token create' makes them again"
            )

    async def _read(self, store: Store) -> None:
        async with store.database.reading(Lane.ACCESS) as transaction:
            try:
                async with asyncio.timeout(READ_SECONDS):
                    if await table.edition(transaction) == self._state.edition:
                        return
            except TimeoutError:
                raise unavailable("no answer") from None
            state = await table.read(transaction)
        self._state, self.policy = state, self._with_flags(state.policy)
        self._has_store_demanded |= state.demands_token
        self.demands_token |= state.demands_token

    async def _save(self) -> None:
        assert self.store
        while True:
            await asyncio.sleep(SAVE_SECONDS)
            try:
                await self._tighten(self.store)
                await self._uses.save(self.store.database, self._state.identities)
            except Unavailable:
                await asyncio.sleep(SAVE_RETRY_SECONDS)

    async def _save_last_uses(self, store: Store) -> None:
        with suppress(Unavailable, TimeoutError):
            async with asyncio.timeout(SAVE_SECONDS):
                await self._uses.save(store.database, self._state.identities)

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
        next_expiry = next_period = 0.0
        while True:
            if self._file:
                self._file.refresh()
            in_file, in_store = self._file.identities if self._file else None, self._state
            now = time()
            if self.store and monotonic() >= next_period:
                self._uses.start_period()
                applied, next_period = (None, None), monotonic() + USE_SECONDS
            if applied[0] is not in_file or applied[1] is not in_store or now >= next_expiry:
                for listener in self.listeners:
                    listener()
                applied = in_file, in_store
                held = [*(in_file or {}).values(), *in_store.identities.values()]
                ends = (each.expires for each in held if each.expires and each.expires > now)
                next_expiry = min(ends, default=float("inf"))
            await asyncio.sleep(POLL_SECONDS)


async def _demand_again(transaction: Transaction) -> None:
    await table.demand_tokens(transaction)
    change = {"requireToken": {"from": False, "to": True}}
    await audit.record(transaction, "policy", audit.administrator(), "requireToken", change)
