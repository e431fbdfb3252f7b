"""All that is known of one share of a canary, summed over all nodes. No I/O."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from wsserver.canary.evidence import Round
from wsserver.canary.looks import Measured, Series
from wsserver.prompt.canary import SIDES, Side
from wsserver.prompt.means import FAILURES


def calls_among(renders: int, reports: int, failures: float) -> int:
    """A render is one call. But with more failures than renders, some renders were not counted."""
    return min(renders, reports) if renders and failures <= renders else reports


@dataclass(slots=True)
class Figures:
    renders: int = 0
    reports: int = 0
    failures: int = 0
    failed_keys: int = 0

    @property
    def calls(self) -> int | None:
        """None if an app reports only failures, and of more renders than have been counted."""
        renders, reports, failures = self.renders, self.reports, self.failures
        is_unknown = renders < failures == reports
        return None if is_unknown else max(renders, calls_among(renders, reports, failures))

    @property
    def rate(self) -> float:
        """Of failures for each call, or 0 if that is unknown."""
        return self.failures / (self.calls or math.inf)

    @property
    def reports_per_call(self) -> float:
        return (
            self.reports / calls_among(self.renders, self.reports, self.failures)
            if self.reports
            else 1
        )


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
        return series.scaled(*self.reports_per_call) if metric == FAILURES else series


class Need(NamedTuple):
    """What a ramp lacks. The words complete "Waiting for", and their figures change."""

    code: str
    words: str
