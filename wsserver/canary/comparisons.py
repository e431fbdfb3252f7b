"""Each metric on the two sides of a canary: its verdict, and how it stands to its limit. No I/O."""

import math
from functools import lru_cache
from typing import Literal, NamedTuple

from wsserver.canary import fairness
from wsserver.canary.buckets import Samples
from wsserver.canary.figures import Standing
from wsserver.canary.intervals import allowance_at, margins
from wsserver.canary.limits import FAILURES_BY_DEFAULT, Limit, is_lower_better, parse_limits
from wsserver.canary.looks import MOST_STRAY, Series, stray_part
from wsserver.prompt.canary import Split
from wsserver.prompt.means import FAILURES, figure, is_rate_known
from wsserver.results import MetricStats

# For each end of the interval that people are shown.
INTERVAL_ALLOWANCE = 0.025
# For each limit, since a candidate is completed only if it is within them all.
WITHIN_ALLOWANCE = 0.05
# For all the limits and all the shares together.
PAST_ALLOWANCE = 0.025

Shown = Literal["within", "past", "unknown"]


class Comparison(NamedTuple):
    metric: str
    samples: Samples
    limit: Limit | None
    # Of the difference. None before the first look, and for sides that cannot be compared.
    interval: tuple[float, float] | None = None
    shown: Shown = "unknown"
    # The figures, if the plain mean of all calls is past the limit.
    past_per_call: str | None = None

    def __str__(self) -> str:
        base, candidate = (figure(side.mean, is_rate=self.is_rate) for side in self.samples)
        return f"{self.metric} {candidate} against {base}"

    @property
    def is_rate(self) -> bool:
        return self.metric == FAILURES

    @property
    def has_both_sides(self) -> bool:
        return all(side.buckets for side in self.samples)

    def as_json(self) -> MetricStats:
        base, candidate = self.samples
        stats: MetricStats = {"name": self.metric, "verdict": "cannot tell yet"}
        if base.buckets:
            stats["base"] = {"count": int(base.calls), "mean": base.mean}
        if candidate.buckets:
            stats["candidate"] = {"count": int(candidate.calls), "mean": candidate.mean}
        if self.has_both_sides:
            stats["difference"] = candidate.mean - base.mean
        if self.interval:
            low, high = stats["low"], stats["high"] = self.interval
            # A few heavy keys can turn the mean of all calls the other way.
            per_call = candidate.total * base.calls - base.total * candidate.calls
            if (low > 0 and per_call >= 0) or (high < 0 and per_call <= 0):
                stats["verdict"] = self._verdict(is_lower=high < 0)
        if self.limit:
            stats["limit"], stats["standing"] = str(self.limit), self.shown
            if base.buckets:
                stats["margin"] = self.limit.bound(base.mean) - base.mean
        return stats

    def _verdict(self, *, is_lower: bool) -> Literal["better", "worse", "higher", "lower"]:
        wants_lower = is_lower_better(self.metric)
        # More tokens are never better, even under a limit that keeps answers from getting short.
        if self.limit and wants_lower is None:
            wants_lower = self.limit.is_upper
        if wants_lower is None:
            return "lower" if is_lower else "higher"
        return "better" if is_lower == wants_lower else "worse"


@lru_cache(256)
def _parsed(texts: tuple[str, ...]) -> dict[str, Limit]:
    return {each.metric: each for each in (FAILURES_BY_DEFAULT, *parse_limits(texts))}


def limits_of(split: Split) -> dict[str, Limit]:
    """By metric, with that of failures first."""
    return _parsed(split.plan.limits)


def has_successes(standing: Standing) -> bool:
    sides = standing.sides["base"], standing.sides["candidate"]
    renders, reports = sum(side.renders for side in sides), sum(side.reports for side in sides)
    # By bucket, or one key that fails without end would drown the others' successes.
    samples = standing.measured.of(FAILURES).now[0]
    buckets = sum(side.buckets for side in samples)
    rate = sum(side.mean * side.buckets for side in samples) / max(buckets, 1)
    return is_rate_known(renders, reports, rate * reports)


def compare(split: Split, standing: Standing, metric: str) -> Comparison:
    limits, series = limits_of(split), standing.series_of(metric)
    limit = limits.get(metric)
    if metric == FAILURES and not has_successes(standing):
        return Comparison(metric, Samples(), limit)
    if (
        not series.looks
        or fairness.uneven_sides(standing, split.share)
        or fairness.uneven_metric(standing, metric)
    ):
        return Comparison(metric, series.now[0], limit)
    # Renders only suggest which reports are second ones, so a verdict must also hold without them.
    by_report = standing.measured.of(metric)
    tail = allowance_at(series.looks, INTERVAL_ALLOWANCE)
    ends = [end for each in (series, by_report) for end in _excess(each, tail, None)]
    widest = 1.0 if metric == FAILURES else math.inf
    interval = max(min(ends), -widest), min(max(ends), widest)
    shown = _shown(series, by_report, limit, len(limits)) if limit else "unknown"
    past_per_call = series.totals.how_past(limit) if limit else None
    if past_per_call and shown == "within":
        shown = "unknown"
    return Comparison(metric, series.now[0], limit, interval, shown, past_per_call)


def compare_limited(split: Split, standing: Standing) -> list[Comparison]:
    return [compare(split, standing, metric) for metric in limits_of(split)]


def compare_all(split: Split, standing: Standing) -> list[Comparison]:
    """Those that were reported at this share, or have a limit. Failures are first."""
    others = sorted({*standing.measured.reported(), *limits_of(split)} - {FAILURES})
    return [compare(split, standing, metric) for metric in (FAILURES, *others)]


def _shown(series: Series, by_report: Series, limit: Limit, limits: int) -> Shown:
    def is_beyond(ways: tuple[Series, ...], tail: float, *, is_above: bool) -> bool:
        bounds = (_excess(each, tail, limit) for each in ways)
        return all(low > 0 if is_above else high < 0 for low, high in bounds)

    # To pull in an outlier may save a candidate, and must not complete it.
    tail = allowance_at(series.looks, WITHIN_ALLOWANCE)
    is_within = is_beyond((series, by_report.as_reported()), tail, is_above=not limit.is_upper)
    if is_within and stray_part(by_report.seen) <= MOST_STRAY:
        return "within"
    # One key's extra reports raise its whole side's rate for each call, and must not end it.
    tail = allowance_at(series.earlier_looks + series.looks, PAST_ALLOWANCE / limits)
    return "past" if is_beyond((series, by_report), tail, is_above=limit.is_upper) else "unknown"


def _excess(series: Series, tail: float, limit: Limit | None) -> tuple[float, float]:
    """Bounds on the candidate's mean less the limit, or less the base's mean if there is none.

    They are those of the last look, widened to take in the estimate from the reports since then.
    """

    def estimate(samples: Samples) -> float:
        base, candidate = samples
        return candidate.mean - (limit.bound(base.mean) if limit else base.mean)

    ends = [estimate(samples) for samples in series.now]
    for samples in series.seen:
        below, above = margins(samples, tail, limit.slope(samples.base.mean) if limit else 1.0)
        ends += estimate(samples) - below, estimate(samples) + above
    return min(ends), max(ends)
