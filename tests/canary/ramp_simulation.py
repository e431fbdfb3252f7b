"""Seeded traffic through a whole ramp: the real guard, buckets, looks and `judge`, with no hold."""

import math
from contextlib import closing
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from tests.canary.simulation import USERS, Simulation
from wsserver.canary.judging import judge
from wsserver.prompt.canary import Plan

STEPS = (500, 2500, 5000)
LIMITS = ("output_tokens<+25%",)
# The key of rank r has 1/r of the calls of the first.
ZIPF = [*accumulate(1 / (rank + 1) for rank in USERS)]
KEYS = [str(user) for user in USERS]
HEAVY = frozenset(KEYS[:20])
# Those make a third of the calls.
A_FEW_HEAVY = [*accumulate(124.5 if key in HEAVY else 1 for key in KEYS)]
FAILURE_RATE = 0.02
# The judge is asked each time that a step's calls have grown by this much.
GROWTH = 1.2
FIRST_CALLS = 400


class Run(NamedTuple):
    # "completed", "ended" or "waits"
    end: str
    calls: int


class RampSimulation(Simulation):
    def __init__(self, seed, limits=LIMITS, steps=STEPS):
        super().__init__(seed, steps[0], Plan(steps, limits=limits))

    def set_share(self, share):
        super().set_share(share)
        self._side_of = cache(self.split.side_of)

    def is_candidates(self, key):
        return self._side_of(key) == "candidate"

    def report(
        self,
        key,
        ok=True,
        *,
        count=1,
        version=None,
        is_rendered=True,
        name="p",
        label=None,
        **metrics,
    ):
        """`count` like calls of one key, with the version that it has now unless one is given."""
        side = self._side_of(key)
        if is_rendered:
            self.guard.add_renders(self.split.salt, self.split.since, side, count)
        version = version or (2 if side in ("candidate", "chosen") else 1)
        sums = {metric: (count, count * value) for metric, value in metrics.items()}
        self.guard.add_outcomes(name, version, label, key, ok, count, sums)

    async def judged(self):
        await self.guard.check()
        return await judge(self.database, self.split)


async def ramp(
    seed, *, tokens=1.0, failures=1.0, runaways=0, heavy_tokens=1, weights=None, most_calls=60_000
):
    """The candidate uses `tokens` times the base's tokens, and fails `failures` times as often.

    `runaways` of its calls use 640 times the usual tokens, and its HEAVY keys `heavy_tokens` times.
    """
    with closing(RampSimulation(seed)) as canary:
        chance, calls = canary.chance, 0
        # Some keys have longer answers, and fail more. Its mean is 1.
        traits = {key: chance.lognormvariate(-0.125, 0.5) for key in KEYS}
        for share in STEPS:
            if share != canary.split.share:
                canary.set_share(share)
            began, may_advance = calls, False
            while not may_advance:
                if calls >= most_calls:
                    return Run("waits", calls)
                more = max(FIRST_CALLS, round((calls - began) * (GROWTH - 1)))
                for key in chance.choices(KEYS, cum_weights=weights, k=more):
                    length, risk = (tokens, failures) if canary.is_candidates(key) else (1, 1)
                    ok = chance.random() >= FAILURE_RATE * risk * traits[key]
                    used = 200 * length * traits[key] * math.exp(chance.gauss(0, 0.5))
                    if canary.is_candidates(key):
                        used *= heavy_tokens if key in HEAVY else 1
                        used *= 640 if runaways and chance.random() < runaways else 1
                    canary.report(key, ok, output_tokens=used)
                calls += more
                may_advance = (await canary.judged()).may_advance
                if canary.ending:
                    return Run("ended", calls)
        return Run("completed", calls)
