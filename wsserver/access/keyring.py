"""The tokens that a running server accepts. It follows their file."""

import asyncio
import logging
from collections.abc import Callable, Hashable
from pathlib import Path

from wsserver.access import tokens
from wsserver.access.identity import Identity
from wsserver.errors import SetupError, Unauthorized

logger = logging.getLogger("wsserver")

POLL_SECONDS = 0.2


class Keyring:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._signature = self._stat()
        self._identities = self._read()
        self._has_changed = False

    def identify(self, secret: str) -> Identity:
        key = tokens.hash_of(secret.strip())
        if key not in self._identities:
            # A token works from the moment that it is made.
            self._refresh()
        if identity := self._identities.get(key):
            return identity
        raise Unauthorized("Unauthorized: the token is unknown, or has been revoked")

    def current(self, identity: Identity) -> Identity | None:
        """The same token as the file has it now, or None if it has been revoked."""
        return self._identities.get(identity.key)

    async def follow(self, on_change: Callable[[], None]) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            self._refresh()
            if self._has_changed:
                self._has_changed = False
                on_change()

    def _refresh(self) -> None:
        signature = self._stat()
        if signature == self._signature:
            return
        self._signature = signature
        try:
            self._identities = self._read()
            self._has_changed = True
        except SetupError as error:
            # Clients stop for good on a rejected token, so a bad save must not reject them all.
            logger.error("%s. The tokens read before stay in force.", error.message)

    def _stat(self) -> Hashable:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _read(self) -> dict[Hashable, Identity]:
        return {
            token.sha256: Identity(
                token.name,
                tokens.SCOPES[token.scope],
                token.sha256,
                f"the token {token.name} has the scope {token.scope}",
            )
            for token in tokens.read(self._path)
        }
