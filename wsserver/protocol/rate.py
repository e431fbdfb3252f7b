"""A token bucket for each caller."""

import math
from collections import OrderedDict
from collections.abc import Hashable
from functools import partial
from time import monotonic

from wsserver.limits import Limits, exceeded

MAX_CALLERS = 50_000


class RateLimiter:
    """Holds each caller to a limit on calls a second. A second's worth may come at once."""

    def __init__(self, limits: Limits, name: str, what: str) -> None:
        self._rate: float = getattr(limits, name)
        self._refusal = partial(exceeded, limits, name)
        self._what = what
        # When each caller's bucket will be full again, the least recent caller first.
        self._full_at: OrderedDict[Hashable, float] = OrderedDict()

    def spend(self, caller: Hashable) -> None:
        """Count a call, or raise LimitExceeded with the seconds until one will be allowed."""
        now = monotonic()
        backlog = max(self._full_at.get(caller, now) - now, 0)
        wait = backlog + 1 / self._rate - 1
        if backlog and wait > 0:
            wait = math.ceil(wait * 1000) / 1000
            refusal = self._refusal(f"Too many {self._what} a second; retry in {wait:g} s")
            refusal.data["retryAfter"] = wait
            raise refusal
        self._full_at[caller] = now + backlog + 1 / self._rate
        self._full_at.move_to_end(caller)
        if len(self._full_at) > MAX_CALLERS:
            self._full_at.popitem(last=False)
