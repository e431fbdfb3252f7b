"""A token bucket for each caller."""

import time
from collections import OrderedDict
from collections.abc import Hashable

MAX_CALLERS = 50_000


class RateLimiter:
    """Allows each caller `rate` calls a second, of which a second's worth may come at once."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        # When each caller's bucket will be full again, the least recent caller first.
        self._full_at: OrderedDict[Hashable, float] = OrderedDict()

    def wait_for(self, caller: Hashable) -> float:
        """Count a call and return 0, or return the seconds until one will be allowed."""
        now = time.monotonic()
        backlog = max(self._full_at.get(caller, now) - now, 0)
        wait = backlog + 1 / self._rate - 1
        if backlog and wait > 0:
            return wait
        self._full_at[caller] = now + backlog + 1 / self._rate
        self._full_at.move_to_end(caller)
        if len(self._full_at) > MAX_CALLERS:
            self._full_at.popitem(last=False)
        return 0
