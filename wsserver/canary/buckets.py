"""One metric's count and sum in each bucket of keys, and the two samples that they make. No I/O.

A bucket's mean counts once, however many calls it had, so a heavy key cannot sway a side.
"""

import math
from array import array
from collections.abc import Mapping
from itertools import compress
from operator import add, gt, mul, truediv
from typing import NamedTuple

from wsserver.prompt.canary import WHOLE
from wsserver.prompt.means import Sum

# With fewer on either side, a mean is too far from normal to be compared.
FEWEST_BUCKETS = 30


class Sample(NamedTuple):
    """The means of one side's buckets."""

    buckets: int = 0
    calls: float = 0
    mean: float = 0.0
    variance: float = 0.0
    # How much the variance would grow if the true mean were higher by 1, and if it were lower.
    growth_above: float = 0.0
    growth_below: float = 0.0
    # The mean and the variance of the logarithm of a bucket's calls.
    depth: float = 0.0
    depth_variance: float = 0.0
    # The sum of its calls' values.
    total: float = 0.0
    # The mean and the variance before its outlier was pulled in, if it has one.
    with_outlier: tuple[float, float] | None = None
    # Of failures: the part of its buckets in which every call failed.
    all_failed: float = 0.0
    # The mean and the variance if each failure came on top of its call's report of a success.
    # None if the buckets show that they do not.
    on_top: tuple[float, float] | None = None

    @property
    def traffic(self) -> float:
        """Its calls, if every bucket had the geometric mean. A heavy key adds next to nothing."""
        return self.buckets * math.exp(self.depth)

    def as_reported(self) -> "Sample":
        mean, variance = self.with_outlier or (self.mean, self.variance)
        return self._replace(mean=mean, variance=variance)

    def scaled(self, reports_per_call: float) -> "Sample":
        """Makes a rate of reports into one of calls.

        A failure that is a second report also adds to its own bucket's count, so it is diluted more
        than the side's reports are. Failures are therefore the first to be taken as second reports.
        """
        if reports_per_call == 1 or not self.calls:
            return self
        calls = self.calls / reports_per_call
        seconds = min(self.calls - calls, self.total) if self.on_top else 0
        part = seconds / self.total if self.on_top else 1
        mean, variance = self.on_top or (self.mean, self.variance)
        spread = (self.calls - seconds) / calls
        if mean:
            spread = min(self.all_failed + (mean - self.all_failed) * spread, 1) / mean
        mean = self.mean + part * (mean * spread - self.mean)
        return self._replace(
            calls=calls,
            mean=mean,
            variance=self.variance + part * (variance * spread**2 - self.variance),
            growth_above=(1 - mean) * spread,
            growth_below=mean * spread,
        )


class Samples(NamedTuple):
    base: Sample = Sample()
    candidate: Sample = Sample()

    @property
    def are_enough(self) -> bool:
        return min(self.base.buckets, self.candidate.buckets) >= FEWEST_BUCKETS


class Buckets:
    def __init__(self, data: bytes | None = None) -> None:
        """`data` is from `encode`."""
        numbers = array("d", data or bytes(2 * WHOLE * 8))
        self._counts, self._sums = numbers[:WHOLE], numbers[WHOLE:]

    def encode(self) -> bytes:
        return (self._counts + self._sums).tobytes()

    def add(self, sums: Mapping[int, Sum]) -> None:
        for bucket, (count, total) in sums.items():
            self._counts[bucket] += count
            self._sums[bucket] += total

    def add_all(self, other: "Buckets") -> None:
        self._counts = array("d", map(add, self._counts, other._counts))
        self._sums = array("d", map(add, self._sums, other._sums))

    @property
    def has_successes(self) -> bool:
        return sum(map(gt, self._counts, self._sums)) >= FEWEST_BUCKETS

    def with_feedback(self, named: "Buckets", *, keeps_lone: bool) -> "Buckets":
        """These failures of results, with those of the reports that only `named` a version.

        Those add no call to a bucket whose calls are reported. In any other, they are *lone*.
        """
        both = Buckets(self.encode())
        for bucket in compress(range(WHOLE), named._counts):
            calls, failed = self._counts[bucket], self._sums[bucket]
            if calls or keeps_lone:
                calls = calls if calls > failed else max(calls, named._counts[bucket])
                both._counts[bucket] = calls
                both._sums[bucket] = min(failed + named._sums[bucket], calls)
        return both

    def samples(self, share: int, *, is_rate: bool) -> Samples:
        counts, means = [], []
        for side in slice(share, None), slice(share):
            counts.append([*filter(None, self._counts[side])])
            means.append(
                [*map(truediv, compress(self._sums[side], self._counts[side]), counts[-1])]
            )
        reported = means
        if not is_rate and min(map(len, means)) >= FEWEST_BUCKETS:
            means = _without_outliers(means)
        is_binary = is_rate or all({0.0, 1.0}.issuperset(side) for side in means)
        found = [_sample(*side, is_binary) for side in zip(counts, means, reported, strict=True)]
        return Samples(*(map(_with_on_top, found, means) if is_rate else found))


def _with_on_top(sample: Sample, rates: list[float]) -> Sample:
    if not sample.total:
        return sample
    # Failures that come on top of successes cannot outnumber them.
    if sum(rate > 0.5 for rate in rates) > rates.count(0.5):
        return sample._replace(all_failed=rates.count(1) / len(rates))
    per_success = [rate / max(rate, 1 - rate) for rate in rates]
    all_failed = per_success.count(1) / len(rates)
    return sample._replace(all_failed=all_failed, on_top=_moments(per_success)[:2])


def _without_outliers(sides: list[list[float]]) -> list[list[float]]:
    """The highest and the lowest may be no further out than all the others are wide.

    Otherwise one absurd value would widen the interval for good, and hide whatever else happens.
    """
    lowest, low, *_, high, highest = sorted([*sides[0], *sides[1]])
    floor, ceiling = low - (high - low), high + (high - low)
    if floor <= lowest and highest <= ceiling:
        return sides
    return [[min(max(mean, floor), ceiling) for mean in side] for side in sides]


def _sample(
    counts: list[float], means: list[float], reported: list[float], is_rate: bool
) -> Sample:
    if not means:
        return Sample()
    mean, variance, skew = _moments(means)
    # Of a rate, the buckets that have not been seen may be all 1, or all 0.
    growths = (1 - mean, mean) if is_rate else (max(skew, 0.0), max(-skew, 0.0))
    depth, depth_variance, _ = _moments([*map(math.log, counts)])
    plain = (
        math.fsum(map(mul, counts, reported)),
        None if means == reported else _moments(reported)[:2],
    )
    return Sample(len(means), sum(counts), mean, variance, *growths, depth, depth_variance, *plain)


def _moments(values: list[float]) -> tuple[float, float, float]:
    """The mean, the variance, and the third central moment over the second."""
    mean = math.fsum(values) / len(values)
    errors = [value - mean for value in values]
    squares = [*map(mul, errors, errors)]
    if not (spread := sum(squares)):
        return mean, 0.0, 0.0
    return mean, spread / max(len(values) - 1, 1), sum(map(mul, squares, errors)) / spread
