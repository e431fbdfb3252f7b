"""Seeded traffic through the real guard and its real tables, in a database in memory."""

import math
import random
import sqlite3
from contextlib import asynccontextmanager, closing
from itertools import accumulate
from typing import NamedTuple

from wsserver.canary.guard import Guard
from wsserver.canary.outcomes import OutcomeTable
from wsserver.db import schema
from wsserver.prompt.canary import Canary, Candidate, Plan, Split
from wsserver.prompt.model import Prompt
from wsserver.sources.base import Snapshot

BASE, CANDIDATE = (Prompt(name="p", digest=str(number), version=number) for number in (1, 2))
USERS = range(5000)
# A few keys make most calls.
SKEWED = [*accumulate(1 / (rank + 1) ** 1.5 for rank in USERS)]
NO_PLAN = Plan()
FIVE_STEPS = (100, 500, 1000, 2500, 5000)


class Ended(NamedTuple):
    calls: int
    keys: int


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


class Simulation:
    """One canary, whose guard checks after every failure unless told otherwise."""

    def __init__(self, seed, share=1000, plan=NO_PLAN):
        self.chance, self.ending = random.Random(seed), None
        self.database = InMemory(sqlite3.connect(":memory:"))
        self._salt, self._step = f"{self.chance.getrandbits(64):016x}", 0
        self.plan = plan
        self.guard = Guard(lambda: None)
        self.guard.start(OutcomeTable(self.database), self._end)
        self.set_share(share)

    def close(self):
        self.database.connection.close()

    async def _end(self, split, message):
        self.ending = message
        return {"revision": 2, "changes": []}

    def set_share(self, share):
        step = self._step = self._step + 1
        self.database.connection.executescript(f"""
            INSERT INTO wsserver_steps
                VALUES ({step}, 'changed', 2, '{self._salt}', {share}, {step}, 1, NULL);
            INSERT INTO wsserver_moves VALUES ({step}, {step}, 'p', 'production', 1, 1, 0, NULL, 0);
            REPLACE INTO wsserver_labels VALUES ('p', 'production', 1, {step}, {step}, '[]');
        """)
        self.split = Split(self._salt, share, step, True, self.plan)
        candidate = Candidate(CANDIDATE, self.split)
        self._canary = Canary(BASE, candidate)
        labels, candidates = {"production": {"p": BASE}}, {"production": {"p": candidate}}
        self.guard.use_snapshot(Snapshot(labels=labels, candidates=candidates))

    async def play(self, users, rate, base_rate=0.02, *, checks=True):
        """One call for each user. Once it is ended: the calls, and its keys that failed."""
        own = set()
        for number, user in enumerate(map(str, users), 1):
            prompt = self._canary.pick(user).prompt
            if self.chance.random() < (rate if prompt is CANDIDATE else base_rate):
                self.guard.add_outcomes("p", prompt.version, None, user, False, 1)
                if prompt is CANDIDATE:
                    own.add(user)
                    # Only these raise the evidence.
                    if checks:
                        await self.guard.check()
                if self.ending:
                    return Ended(number, len(own))
        await self.guard.save()
        return None


async def until_ended(seed, rate, calls, *, shares=(1000,), users=USERS, weights=None):
    """None if the guard lets it run. The calls are divided among the shares."""
    with closing(Simulation(seed)) as canary:
        for share in shares:
            canary.set_share(share)
            callers = canary.chance.choices(users, cum_weights=weights, k=calls // len(shares))
            if ended := await canary.play(callers, rate):
                return ended
    return None


async def keys_needed_after(seed, harmless_keys):
    """How many of its keys end a candidate that then starts to fail 25 times as often."""
    with closing(Simulation(seed)) as canary:
        await canary.play(range(harmless_keys), 1, 1, checks=False)
        ended = await canary.play(range(harmless_keys, harmless_keys + 20_000), 0.5)
    return ended.keys if ended else math.inf
