"""Seeded traffic through the real guard and its real tables, in a database in memory."""

import random
import sqlite3
from contextlib import asynccontextmanager, closing
from itertools import accumulate

from wsserver.canary.guard import Guard
from wsserver.canary.outcomes import OutcomeTable
from wsserver.db import schema
from wsserver.prompt.canary import Canary, Candidate, Split
from wsserver.prompt.model import Prompt
from wsserver.sources.base import Snapshot

BASE, CANDIDATE = (Prompt(name="p", digest=str(number), version=number) for number in (1, 2))
USERS = range(5000)
# A few keys make most calls.
SKEWED = [*accumulate(1 / (rank + 1) ** 1.5 for rank in USERS)]


class InMemory:
    """A database that is also its own one transaction. It spares the threads and the syncs."""

    def __init__(self, connection):
        self.connection = connection
        for migration in schema.MIGRATIONS:
            connection.executescript(migration.format(bytes="BLOB", now="0"))

    async def rows(self, sql, *values):
        return self.connection.execute(sql, values).fetchall()

    async def for_each(self, sql, rows):
        self.connection.executemany(sql, rows)

    async def write(self, lane, work):
        return await work(self)

    @asynccontextmanager
    async def reading(self, lane):
        yield self


async def calls_until_ended(seed, rate, calls, *, share=1000, base_rate=0.02, weights=None):
    """None if the guard lets it run. The guard checks after every failure."""
    chance, endings = random.Random(seed), []
    candidate = Candidate(CANDIDATE, Split(f"{chance.getrandbits(64):016x}", share, 1, True))
    canary, guard = Canary(BASE, candidate), Guard(lambda: None)

    async def end(split, message):
        endings.append(message)
        return {"revision": 2, "changes": []}

    labels = {"production": {"p": BASE}}
    guard.use_snapshot(Snapshot(labels=labels, candidates={"production": {"p": candidate}}))
    with closing(sqlite3.connect(":memory:")) as connection:
        guard.start(OutcomeTable(InMemory(connection)), end)
        for number, user in enumerate(chance.choices(USERS, cum_weights=weights, k=calls), 1):
            prompt = canary.pick(str(user)).prompt
            ok = chance.random() >= (rate if prompt is CANDIDATE else base_rate)
            guard.add_outcomes("p", prompt.version, None, str(user), ok, 1)
            if not ok:
                await guard.check()
                if endings:
                    return number
    return None
