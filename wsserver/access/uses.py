"""When each of a store's tokens was last used."""

from collections.abc import Container, Hashable
from time import time

from wsserver.db.database import Database, Lane, Transaction

_SAVE = "UPDATE wsserver_tokens SET last_used = ? WHERE sha256 = ? AND COALESCE(last_used, 0) < ?"


class Uses:
    """Only a token's first use in each period is recorded."""

    def __init__(self) -> None:
        self._noted: set[Hashable] = set()
        self._unsaved: dict[Hashable, int] = {}

    def note(self, key: Hashable) -> None:
        if key not in self._noted:
            self._noted.add(key)
            self._unsaved[key] = int(time())

    def start_period(self) -> None:
        self._noted.clear()

    async def save(self, database: Database, stored: Container[Hashable]) -> None:
        """It takes no lock that a write needs, and makes no edition for the nodes to read."""
        taken, self._unsaved = self._unsaved, {}
        taken = {key: at for key, at in taken.items() if key in stored}

        async def work(transaction: Transaction) -> None:
            # In one order on every node, so that no two wait for each other.
            rows = ((taken[key], key, taken[key]) for key in sorted(taken, key=str))
            await transaction.for_each(_SAVE, rows)

        try:
            if taken:
                await database.write(Lane.UPKEEP, work)
        except BaseException:
            self._unsaved = taken | self._unsaved
            raise
