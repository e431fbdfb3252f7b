"""Bounds on the difference between two sides' means, which hold over every look. No I/O."""

import math
from statistics import NormalDist, median

from wsserver.canary.buckets import Samples

# Of the means. A smaller difference may be only the rounding of their sums.
_ROUNDING = 1e-9
_Z_95 = 1.96
# Any less makes no difference, and would be lost in the rounding of a cube root.
_LEAST_SKEW = 1e-6


def rate_interval(failures: int, calls: int) -> tuple[float, float]:
    """Wilson's at 95%, which holds for few calls and for none that failed."""
    square = _Z_95**2
    middle = (failures + square / 2) / (calls + square)
    half = _Z_95 * math.sqrt(failures * (calls - failures) / calls + square / 4) / (calls + square)
    return max(middle - half, 0.0), min(middle + half, 1.0)


def allowance_at(look: int, allowance: float) -> float:
    """Over the looks 1, 2, 3 and so on, these add up to the allowance."""
    return allowance / (look * (look + 1))


def student_quantile(tail: float, freedom: int) -> float:
    """By Fisher's expansion, which is within 0.01% from 29 degrees of freedom."""
    z = -NormalDist().inv_cdf(tail)
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return math.fsum(term / freedom**power for power, term in enumerate(terms))


def margins(samples: Samples, tail: float, scale: float = 1.0) -> tuple[float, float]:
    """How far below and above its estimate `candidate - scale * base` may be, each but for `tail`.

    A small sample often lacks its rare large values, and then has both a low mean and a low
    variance. So the candidate has at least the base's variance, and, as in Wilson's interval, each
    end takes the variance that there would be if the truth were at that end.

    On the side away from the candidate's long tail, Student's margin is far too wide, since a high
    mean brings a high variance with it. That side is corrected for the skew.
    """
    base, candidate = samples
    t = student_quantile(tail, min(base.buckets, candidate.buckets) - 1)
    spread = scale**2 * base.variance
    variance = max(candidate.variance, spread) / candidate.buckets + spread / base.buckets
    rounding = _ROUNDING * (abs(base.mean) + abs(candidate.mean))

    def margin(own: float, bases: float, bases_opposite: float) -> float:
        growth = max(
            max(own, abs(scale) * bases) / candidate.buckets,
            abs(scale) * bases_opposite / base.buckets,
        )
        # Wilson has t squared here. This is exact for a sample with none of some rare event.
        half = -math.log(tail) * growth / 2
        return half + math.sqrt(half**2 + t**2 * variance)

    skew = _third_moment(samples, scale) / variance**1.5 if variance**1.5 else 0.0
    below = margin(candidate.growth_below, base.growth_below, base.growth_above)
    above = margin(candidate.growth_above, base.growth_above, base.growth_below)
    return below * _narrowing(t, skew) + rounding, above * _narrowing(t, -skew) + rounding


def _third_moment(samples: Samples, scale: float) -> float:
    """Of the estimate. The base's skew may only take from the candidate's, and a rate has none."""
    base, candidate = samples
    if any(side.growth_above and side.growth_below for side in samples):
        return 0.0
    own, bases = (
        (side.growth_above - side.growth_below) * side.variance / side.buckets**2
        for side in (candidate, base)
    )
    return median([0.0, own, own - scale**3 * bases])


def _narrowing(t: float, skew: float) -> float:
    """What is left of the quantile `t` after Hall's transformation of the statistic."""
    if skew < _LEAST_SKEW:
        return 1.0
    return 3 * (math.cbrt(1 + skew * (t - skew / 6)) - 1) / (skew * t)
