"""Plain means of calls, which is what a bill is made of. No I/O.

One heavy key or one absurd value can move them. So they can hold a ramp, and never end a canary.
"""

import math
from collections.abc import Collection, Mapping
from operator import add
from typing import NamedTuple

from wsserver.canary.buckets import Samples
from wsserver.canary.limits import Limit
from wsserver.prompt.means import FAILURES, Sum, figure

# Of the candidate. An event of one call in 500 is among them 19 times in 20.
CALLS_TO_COMPLETE = 1500
# On each side, before one of a canary's prompts is judged by itself.
CALLS_PER_PROMPT = 30
MAX_PROMPTS = 200
# In standard errors. Without it, one of many small prompts would always be past a limit.
PROMPT_SLACK = 3


class Totals(NamedTuple):
    """One metric's sums over the candidate's calls."""

    calls: float = 0
    candidate: float = 0
    # What those calls would have come to at the base's mean of the time. The base's own sum would
    # be mostly from the early shares, and the candidate's from the late ones.
    base: float = 0

    def plus(self, samples: Samples) -> "Totals":
        base, candidate = samples
        if not base.calls:
            return self
        more = candidate.calls, candidate.total, candidate.calls * base.total / base.calls
        return Totals(*map(add, self, more))

    def scaled(self, base: float, candidate: float) -> "Totals":
        """Of failures, for sides that have this many reports for each call."""
        return Totals(self.calls / candidate, self.candidate, self.base * base / candidate)

    def how_past(self, limit: Limit, slack: float = 0) -> str | None:
        if not self.calls:
            return None
        means = self.candidate / self.calls, self.base / self.calls
        excess = means[0] - limit.bound(means[1])
        if (excess if limit.is_upper else -excess) <= slack:
            return None
        own, bases = (figure(mean, is_rate=limit.metric == FAILURES) for mean in means)
        return f"{own} against {bases}, over {self.calls:,.0f} of the candidate's calls"


class Tally(NamedTuple):
    """One metric, on one side of one prompt. A client sends sums, each of one or more calls."""

    calls: float = 0
    total: float = 0
    sums: float = 0
    # Of each sum's square over its calls.
    squares: float = 0

    @property
    def variance(self) -> float:
        return max(self.squares - self.total**2 / self.calls, 0) / max(self.sums - 1, 1)


# By prompt and metric: the base's tally and then the candidate's, in one list.
PromptTallies = dict[str, dict[str, list[float]]]
_WIDTH = len(Tally._fields)


def tallies_of(
    metrics: Mapping[str, Sum], limited: Collection[str], *, is_candidates: bool
) -> dict[str, list[float]]:
    none = Tally()
    found = ((name, Tally(n, total, 1, total**2 / n)) for name, (n, total) in metrics.items())
    return {
        name: [*none, *tally] if is_candidates else [*tally, *none]
        for name, tally in found
        if name in limited
    }


def add_tallies(tallies: PromptTallies, more: PromptTallies) -> None:
    for prompt, metrics in more.items():
        if prompt in tallies or len(tallies) < MAX_PROMPTS:
            known = tallies.setdefault(prompt, {})
            for name, numbers in metrics.items():
                known[name] = [*map(add, known[name], numbers)] if name in known else numbers


def how_prompt_is_past(
    numbers: list[float], limit: Limit, scales: tuple[float, float]
) -> str | None:
    """`scales` are as for `Totals.scaled`."""
    base, candidate = Tally(*numbers[:_WIDTH]), Tally(*numbers[_WIDTH:])
    if min(base.calls, candidate.calls) < CALLS_PER_PROMPT:
        return None
    totals = Totals(candidate.calls, candidate.total, candidate.calls * base.total / base.calls)
    # The base's, so that a candidate's runaway answers do not excuse themselves.
    variance = base.variance
    if limit.metric == FAILURES:
        rate = (base.total + candidate.total) / (base.calls + candidate.calls)
        totals, variance = totals.scaled(*scales), rate * (1 - rate) * max(scales) ** 2
    error = math.sqrt(variance / base.calls + variance / candidate.calls)
    return totals.how_past(limit, PROMPT_SLACK * error)


def calls_in(numbers: list[float] | None) -> tuple[float, float]:
    """The base's and the candidate's."""
    return (numbers[0], numbers[_WIDTH]) if numbers else (0, 0)


def is_short(calls: tuple[float, float], expected: tuple[float, float]) -> bool:
    """Whether the candidate's part of these calls is well below its part of the `expected` ones."""
    count, part = sum(calls), expected[1] / (sum(expected) or 1)
    lack = count * part - calls[1]
    return lack > max(count * part / 10, PROMPT_SLACK * math.sqrt(count * part * (1 - part)))
