"""What one share of a canary has measured, and when its metrics are looked at. No I/O.

A report is *stray* if it names the version that its key does not have now. Most are late, from
before the share changed. To drop them takes the late reports of one side only, and to keep them
waters a difference down. So each metric is sampled both ways, and a verdict must hold in both.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson

from wsserver.canary.buckets import Sample, Samples
from wsserver.canary.per_call import Totals
from wsserver.prompt.means import Sum

# Of the candidate's traffic, from one look to the next.
GROWTH = 1.5
# Of the candidate's reports. With more, both ways can hide the same harm, so none is ruled out.
MOST_STRAY = 0.1


def stray_part(ways: Sequence[Samples]) -> float:
    whole = ways[-1].candidate.traffic if ways else 0
    return 1 - ways[0].candidate.traffic / whole if whole else 0


class Series(NamedTuple):
    """One metric. Each list begins without the stray reports, and ends with them, if any."""

    now: Sequence[Samples] = (Samples(),)
    # As they were at the last look.
    seen: Sequence[Samples] = ()
    looks: int = 0
    # At the canary's earlier shares.
    earlier_looks: int = 0
    earlier_totals: Totals = Totals()

    @property
    def totals(self) -> Totals:
        """Over all the canary's shares."""
        return self.earlier_totals.plus(self.now[0])

    def for_next_share(self) -> "Series":
        return Series(earlier_looks=self.earlier_looks + self.looks, earlier_totals=self.totals)

    def scaled(self, base: float, candidate: float) -> "Series":
        """Of failures, for sides that have this many reports for each call."""
        now, seen = (
            [Samples(each.base.scaled(base), each.candidate.scaled(candidate)) for each in ways]
            for ways in (self.now, self.seen)
        )
        return self._replace(
            now=now, seen=seen, earlier_totals=self.earlier_totals.scaled(base, candidate)
        )

    def as_reported(self) -> "Series":
        """With no outlier of the candidate's pulled in."""
        now, seen = (
            [Samples(base, candidate.as_reported()) for base, candidate in ways]
            for ways in (self.now, self.seen)
        )
        return self._replace(now=now, seen=seen)

    def updated(self, now: Sequence[Samples]) -> "Series":
        """Only the traffic decides when to look. The values must not, or the bounds would fail."""
        due_at = GROWTH * self.seen[0].candidate.traffic if self.seen else 0
        if now[0].are_enough and now[0].candidate.traffic >= due_at:
            return self._replace(now=now, seen=now, looks=self.looks + 1)
        return self._replace(now=now)


@dataclass(slots=True)
class Measured:
    series: dict[str, Series] = field(default_factory=dict)
    # By metric, for the chosen keys.
    chosen: dict[str, Sum] = field(default_factory=dict)

    def of(self, metric: str) -> Series:
        return self.series.get(metric, Series())

    def reported(self) -> list[str]:
        """The metrics that either side has at this share."""
        return [name for name, each in self.series.items() if any(s.buckets for s in each.now[0])]

    def for_next_share(self) -> "Measured":
        kept = {name: each.for_next_share() for name, each in self.series.items()}
        return Measured({name: each for name, each in kept.items() if each != Series()})

    def encode(self) -> str:
        return orjson.dumps([self.series, self.chosen], default=tuple).decode()

    @staticmethod
    def decode(text: str) -> "Measured":
        series, chosen = orjson.loads(text)
        decoded = {
            name: Series(_samples(now), _samples(seen), looks, earlier, Totals(*totals))
            for name, (now, seen, looks, earlier, totals) in series.items()
        }
        return Measured(decoded, chosen)


def _samples(encoded: list[list[list[Any]]]) -> list[Samples]:
    return [Samples(Sample(*base), Sample(*candidate)) for base, candidate in encoded]
