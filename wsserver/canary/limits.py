"""How far a candidate's mean may be from the base's, such as `output_tokens<+25%`. No I/O."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from wsserver.errors import InvalidArguments
from wsserver.prompt.means import FAILURES

MAX_LIMITS = 16

_NUMBER = r"(?:[0-9]{1,12}(?:\.[0-9]{1,12})?|\.[0-9]{1,12})"
_LIMIT = re.compile(rf" *([a-z][a-z0-9_]{{0,39}}) *([<>]) *([+-]{_NUMBER}) *(%?) *")

_IS_LOWER_BETTER = {FAILURES: True, "cost": True, "seconds": True, "score": False}


def is_lower_better(metric: str) -> bool | None:
    """None if its name does not tell."""
    return True if metric.endswith("tokens") else _IS_LOWER_BETTER.get(metric)


class Limit(NamedTuple):
    metric: str
    # Whether the candidate must stay below it.
    is_upper: bool
    # As it was written: in percent if it is relative, and for failures in points.
    margin: Decimal
    is_relative: bool

    def __str__(self) -> str:
        return (
            f"{self.metric}{'<' if self.is_upper else '>'}{self.margin:+f}{'%' * self.is_relative}"
        )

    def bound(self, base: float) -> float:
        """The candidate's mean at the limit. A percentage is of the base without its sign."""
        if self.is_relative:
            return base + abs(base) * float(self.margin) / 100
        return base + float(self.margin) / (100 if self.metric == FAILURES else 1)

    def slope(self, base: float) -> float:
        """How far the bound moves for each unit that the base's mean does."""
        return 1 + math.copysign(1, base) * float(self.margin) / 100 if self.is_relative else 1.0


FAILURES_BY_DEFAULT = Limit(FAILURES, True, Decimal(2), False)


def parse_limit(text: str) -> Limit:
    if not (match := _LIMIT.fullmatch(text)):
        raise InvalidArguments(
            f"Invalid limit {text[:80]!r}: give a metric, < or >, and a change from the base with "
            f"its sign, such as 'output_tokens<+25%', 'score>-5%' or 'seconds<+0.5'"
        )
    metric, side, margin, percent = match.groups()
    # Adding 0 makes -0 into +0.
    limit = Limit(metric, side == "<", Decimal(margin).normalize() + 0, bool(percent))
    if metric == FAILURES and not (limit.is_upper and not percent and 0 < limit.margin <= 100):
        raise InvalidArguments(
            f"Invalid limit {text!r}: that of failures is a rise of up to 100 points, with no %. "
            f"'failures<+2' lets a rate of 5% become 7%"
        )
    demands_change = limit.margin <= 0 if limit.is_upper else limit.margin >= 0
    if demands_change and is_lower_better(metric) is (not limit.is_upper):
        raise InvalidArguments(
            f"Invalid limit {text!r}: only a worse candidate could meet it. A limit says where the "
            f"candidate must stay; did you mean '{limit._replace(is_upper=not limit.is_upper)}'?"
        )
    # Tokens are not among these, since answers can also get too short.
    if _IS_LOWER_BETTER.get(metric) is (not limit.is_upper):
        meant = limit._replace(is_upper=not limit.is_upper, margin=-limit.margin)
        raise InvalidArguments(
            f"Invalid limit {text!r}: it would let {metric} {'fall' if limit.is_upper else 'rise'} "
            f"without end; did you mean '{meant}'?"
        )
    return limit


def parse_limits(texts: Iterable[str]) -> list[Limit]:
    """All those of one canary, sorted by metric."""
    limits = sorted({parse_limit(text) for text in texts})
    if len(limits) > MAX_LIMITS:
        raise InvalidArguments(f"Invalid limits: a canary can have up to {MAX_LIMITS}")
    for metric, count in Counter(limit.metric for limit in limits).items():
        if count > 1:
            raise InvalidArguments(f"Invalid limits: {metric} has {count}, and can have one")
    return limits
