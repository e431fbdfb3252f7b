"""Whether a candidate plainly fails its chosen keys. No I/O.

They are no random sample, so they can hold a ramp, and never end a canary.
"""

import math

from wsserver.canary.buckets import FEWEST_BUCKETS
from wsserver.canary.comparisons import limits_of
from wsserver.canary.figures import Standing
from wsserver.canary.intervals import rate_interval
from wsserver.canary.limits import Limit
from wsserver.canary.per_call import Totals
from wsserver.prompt.canary import Split
from wsserver.prompt.means import FAILURES, figure

FEWEST_FAILURES = 3
FEWEST_CALLS = 10
# In standard deviations of the base's keys, since the chosen ones may all be of one unusual kind.
SLACK = 2


def how_they_fail(split: Split, standing: Standing) -> str | None:
    for metric, limit in limits_of(split).items():
        if how := (_failures if metric == FAILURES else _mean)(standing, limit):
            return f"they are past {limit}, with {how}"
    return None


def _failures(standing: Standing, limit: Limit) -> str | None:
    chosen, base = standing.sides["chosen"], standing.sides["base"]
    if chosen.failures < FEWEST_FAILURES or base.calls is None:
        return None
    calls = chosen.calls or chosen.failures
    if rate_interval(chosen.failures, calls)[0] <= limit.bound(base.rate):
        return None
    bases = figure(base.rate, is_rate=True)
    return f"{chosen.failures:,} failures in {calls:,} calls, against {bases} for the base"


def _mean(standing: Standing, limit: Limit) -> str | None:
    calls, total = standing.measured.chosen.get(limit.metric, (0, 0))
    base = standing.measured.of(limit.metric).now[0].base
    if calls < FEWEST_CALLS or base.buckets < FEWEST_BUCKETS:
        return None
    return Totals(calls, total, calls * base.mean).how_past(limit, SLACK * math.sqrt(base.variance))
