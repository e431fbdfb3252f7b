"""Counts calls, in plain numbers. A metrics library's own counters take a lock on each call."""

from bisect import bisect_left
from collections import Counter, defaultdict

# In seconds.
BOUNDS = (0.00005, 0.0001, 0.00025, 0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0)
# Stands for every method that the table lacks, so that no caller can make up a label.
OTHER = "other"


class Timings:
    __slots__ = ("counts", "seconds")

    def __init__(self) -> None:
        # One for each bound, and one for what is slower than them all.
        self.counts = [0] * (len(BOUNDS) + 1)
        self.seconds = 0.0

    def add(self, seconds: float) -> None:
        self.counts[bisect_left(BOUNDS, seconds)] += 1
        self.seconds += seconds


class CallMetrics:
    def __init__(self) -> None:
        self.timings: defaultdict[str, Timings] = defaultdict(Timings)
        # By method and code.
        self.errors: Counter[tuple[str, int]] = Counter()
