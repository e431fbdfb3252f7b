"""All that is known of one share of a canary, summed over all nodes. No I/O."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from wsserver.canary.evidence import Round
from wsserver.canary.looks import Measured, Series
from wsserver.prompt.canary import SIDES, Side
from wsserver.prompt.means import FAILURES


@dataclass(slots=True)
class Figures:
    renders: int = 0
    reports: int = 0
    failures: int = 0
    failed_keys: int = 0
    # How many renders from before this share may have been reported at it.
    late: int = 0

    def calls_among(self, reports: float, failures: float) -> float:
        """A render is one call. But with more failures than renders, some were not counted."""
        most = self.renders + self.late
        return min(most, reports) if self.renders and failures <= most else reports

    def per_call(self, reports: float, failures: float) -> float:
        """How many of these reports there are for each call."""
        return reports / self.calls_among(reports, failures) if reports else 1

    @property
    def calls(self) -> int | None:
        """None if an app reports only failures, and of more renders than have been counted."""
        renders, reports, failures = self.renders, self.reports, self.failures
        is_unknown = renders < failures == reports
        return None if is_unknown else max(renders, int(self.calls_among(reports, failures)))

    @property
    def rate(self) -> float:
        """Of failures for each call, or 0 if that is unknown."""
        return self.failures / (self.calls or math.inf)

    @property
    def reports_per_call(self) -> float:
        return self.per_call(self.reports, self.failures)


Sides = dict[Side, Figures]


def no_figures() -> Sides:
    return {side: Figures() for side in SIDES}


class Standing(NamedTuple):
    """The figures of one share of a canary, and the evidence from all its shares."""

    sides: Sides
    evidence: float
    # The round that the evidence is from.
    round: Round
    measured: Measured

    @property
    def reports_per_call(self) -> tuple[float, float]:
        return self.sides["base"].reports_per_call, self.sides["candidate"].reports_per_call

    def series_of(self, metric: str) -> Series:
        """Failures are for each call, however many reports a call has."""
        series = self.measured.of(metric)
        if metric != FAILURES:
            return series
        base, candidate = series.now[0]
        return series.scaled(
            self.sides["base"].per_call(base.calls, base.total),
            self.sides["candidate"].per_call(candidate.calls, candidate.total),
        )


class Need(NamedTuple):
    """What a ramp lacks. The words complete "Waiting for", and their figures change."""

    code: str
    words: str
