"""Whether the two sides' reports can be compared at all. No I/O.

A gap counts only if it is both large and beyond chance. Traffic is taken bucket by bucket, since
in a sum of calls one heavy key would make any canary look uneven.
"""

import math

from wsserver.canary.buckets import Sample
from wsserver.canary.figures import Figures, Need, Standing
from wsserver.prompt.canary import WHOLE, percent_of
from wsserver.prompt.means import FAILURES

# In standard errors.
BEYOND_CHANCE = 3.5
# The least that one side may have of the other's traffic, for its share.
LEAST_TRAFFIC = 0.9
# The same, of the part of its reports that have a metric. Many apps measure only the successes.
LEAST_MEASURED = 2 / 3
# The same, of the part of its calls with tokens that have a price.
LEAST_PRICED = 0.98


def uneven_sides(standing: Standing, share: int) -> Need | None:
    base, candidate = standing.measured.of(FAILURES).now[-1]
    if not (0 < share < WHOLE and _is_lopsided(base, candidate, share)):
        return None
    part = candidate.traffic / (base.traffic + candidate.traffic)
    return Need(
        "uneven-sides",
        f"reports that match the shares: the candidate has {percent_of(share):g}% of the keys, "
        f"and about {part:.1%} of the reports. Do one side's calls crash before they report?",
    )


def unreported(standing: Standing, failures_margin: float) -> Need | None:
    """`failures_margin` is how much more of its calls the candidate may fail, from 0 to 1.

    It holds a ramp, but withholds no verdict: renders are counted on after a canary has finished.
    """
    sides = standing.sides["base"], standing.sides["candidate"]
    if not _has_unreported(*sides, failures_margin):
        return None
    bases, own = (f"{side.reports:,} of {side.renders:,}" for side in sides)
    return Need(
        "uneven-sides",
        f"reports that match the renders: {own} were reported for the candidate, and {bases} "
        f"for the base. Do one side's calls crash before they report?",
    )


def _is_lopsided(base: Sample, candidate: Sample, share: int) -> bool:
    """In how many of their buckets have reports, or in how many reports each has."""
    sizes = WHOLE - share, share
    if _parts_differ((base.buckets / sizes[0], candidate.buckets / sizes[1]), sizes, LEAST_TRAFFIC):
        return True
    if min(base.buckets, candidate.buckets) < 2:
        return False
    variance = max(base.depth_variance, candidate.depth_variance)
    error = math.sqrt(variance / base.buckets + variance / candidate.buckets)
    # The logarithms have a long tail, so chance and the tolerance are added, not compared.
    return abs(base.depth - candidate.depth) > BEYOND_CHANCE * error - math.log(LEAST_TRAFFIC)


def _has_unreported(base: Figures, candidate: Figures, failures_margin: float) -> bool:
    """Where nearly every render is reported, one that is not may be a failure."""
    if not (base.renders and candidate.renders):
        return False
    bases, own = (side.reports / side.renders for side in (base, candidate))
    # An app may report each call twice, first its outcome and then its score.
    is_whole = abs(bases - round(bases)) < 0.1 and round(own) == round(bases)
    per_call = max(round(bases), 1) if is_whole else 1
    parts = min(bases / per_call, 1), min(own / per_call, 1)
    most = max(parts)
    # Where only some are, the part also depends on which keys a side happens to have.
    is_large = most - min(parts) > failures_margin + most * (1 - most)
    return is_large and _parts_differ(parts, (base.renders, candidate.renders), 1)


def uneven_metric(standing: Standing, metric: str) -> Need | None:
    """Its means would be of different kinds of call."""
    own = standing.measured.of(metric).now[0]
    wholes = [(FAILURES, LEAST_MEASURED, "reports")]
    if metric == "cost":
        wholes.append(("input_tokens", LEAST_PRICED, "calls that have tokens"))
    for name, least, what in wholes:
        base, candidate = standing.measured.of(name).now[0]
        if not (base.buckets and candidate.buckets):
            continue
        parts = min(own[0].traffic / base.traffic, 1), min(own[1].traffic / candidate.traffic, 1)
        if _parts_differ(parts, (base.buckets, candidate.buckets), least):
            return Need(
                "uneven-metric",
                f"{metric} from both sides alike: it came with about {parts[1]:.0%} of the "
                f"candidate's {what}, and {parts[0]:.0%} of the base's",
            )
    return None


def _parts_differ(parts: tuple[float, float], sizes: tuple[int, int], least: float) -> bool:
    pooled = (parts[0] * sizes[0] + parts[1] * sizes[1]) / sum(sizes)
    error = math.sqrt(pooled * (1 - pooled) * (1 / sizes[0] + 1 / sizes[1]))
    low, high = sorted(parts)
    # Half a bucket, since a few of them are far from normal.
    return low < least * high and high - low - 0.5 / min(sizes) > BEYOND_CHANCE * error
