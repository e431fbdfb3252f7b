"""The evidence that a candidate is worse, over a whole canary. No I/O.

Keys are assigned at random. So if the candidate is no worse, each different key that fails is the
candidate's with a probability of at most its share. A *round* counts the different keys that have
failed since it began, and asks how much likelier they are if the candidate fails several times as
often. For a harmless candidate, that ever reaches x at most one time in x (Ville's inequality).

New rounds keep beginning, so that harmless failures cannot bury a late fault. Their weights add up
to 1, so that together they have one allowance. Each round counts a key for itself. If a key counted
once for them all, the guard would go blind once every user had failed, and the last users to fail,
who are those of a better candidate, would condemn it.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import orjson

from wsserver.prompt.canary import WHOLE

ENOUGH = 20
TIMES_AS_OFTEN = (1.5, 2, 4, 8)
# The next round begins when the newest has counted this many.
KEYS_PER_ROUND = 16
# No round lasts longer, so no key that last failed before then is needed.
ROUNDS_KEPT = 6250
# It keeps the evidence a number that JSON can hold.
_MOST_LOGARITHM = math.log(1e12)


class Failed(NamedTuple):
    """How many different keys failed."""

    base: int = 0
    candidate: int = 0


@dataclass(slots=True)
class Round:
    number: int
    # By the share that the candidate had when they did.
    failed: dict[int, Failed] = field(default_factory=dict)

    @property
    def keys(self) -> int:
        return sum(map(sum, self.failed.values()))

    @property
    def weight(self) -> float:
        if self.number == 0:
            return 0.5
        return math.log(2) / 2 * (1 / math.log(self.number + 1) - 1 / math.log(self.number + 2))

    def lasts_until(self, newest: int) -> bool:
        """Every other round lasts twice as long, so that a few dozen cover all lengths of time."""
        rounds = 4 * (self.number & -self.number) or ROUNDS_KEPT
        return newest - self.number < min(rounds, ROUNDS_KEPT)


def likelihood_ratio(failed: Mapping[int, Failed]) -> float:
    """`failed` is by share."""
    logarithms = [
        sum(
            keys.candidate * math.log(k) - sum(keys) * math.log1p(share / WHOLE * (k - 1))
            for share, keys in failed.items()
        )
        for k in TIMES_AS_OFTEN
    ]
    return sum(math.exp(min(each, _MOST_LOGARITHM)) for each in logarithms) / len(logarithms)


class Evidence:
    def __init__(self, rounds: Iterable[Round] = ()) -> None:
        # The oldest first.
        self._rounds = [*rounds] or [Round(0)]

    @staticmethod
    def decode(text: str) -> "Evidence":
        return Evidence(
            Round(number, {share: Failed(*keys) for share, *keys in failed})
            for number, failed in orjson.loads(text)
        )

    def encode(self) -> str:
        rounds = [(r.number, [(s, *keys) for s, keys in r.failed.items()]) for r in self._rounds]
        return orjson.dumps(rounds).decode()

    @property
    def oldest_round(self) -> int:
        return self._rounds[0].number

    def add(self, share: int, is_candidates: bool, last_round: int | None) -> int:
        """Count a key that failed. Returns its `last_round` for the next time that it does."""
        if self._rounds[-1].keys >= KEYS_PER_ROUND:
            newest = self._rounds[-1].number + 1
            self._rounds = [each for each in self._rounds if each.lasts_until(newest)]
            self._rounds.append(Round(newest))
        for each in reversed(self._rounds):
            if last_round is not None and each.number <= last_round:
                break
            base, candidate = each.failed.get(share, (0, 0))
            each.failed[share] = Failed(base + (not is_candidates), candidate + is_candidates)
        return self._rounds[-1].number

    def strongest(self) -> tuple[float, Round]:
        weighed = [(each.weight * likelihood_ratio(each.failed), each) for each in self._rounds]
        return max(weighed, key=lambda pair: pair[0])
