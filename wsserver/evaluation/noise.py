"""Whether two sides differ by more than their own repeats do. Each test allows 5%.

Both take a pair for each case: its values on one side, and on the other.
"""

from collections.abc import Sequence
from statistics import fmean

Pairs = Sequence[tuple[Sequence[float], Sequence[float]]]

_NORMAL_BOUND = 1.96


def passes_differ(pairs: Pairs) -> bool:
    """Cochran, Mantel and Haenszel's test. Each value is 1 for a pass, or else 0."""
    excess = variance = 0.0
    for before, after in pairs:
        runs, rate = len(before) + len(after), fmean([*before, *after])
        excess += sum(after) - rate * len(after)
        variance += len(before) * len(after) * rate * (1 - rate) / (runs - 1)
    return excess**2 > _NORMAL_BOUND**2 * variance > 0


def means_differ(pairs: Pairs) -> bool:
    """Welch's test, on the sum of the cases' means. Each side of a case has two values or more."""
    difference = sum(fmean(after) - fmean(before) for before, after in pairs)
    spreads = [(_variance(side) / len(side), len(side) - 1) for pair in pairs for side in pair]
    variance = sum(spread for spread, _ in spreads)
    if variance < 1e-24:
        return abs(difference) > 1e-12
    freedom = variance**2 / sum(spread**2 / count for spread, count in spreads)
    # Within 7% of Student's 97.5th percentile.
    bound = _NORMAL_BOUND + 2.4 / freedom + 3 / freedom**2 + 5.4 / freedom**3
    return difference**2 > bound**2 * variance


def _variance(values: Sequence[float]) -> float:
    mean = fmean(values)
    return sum((value - mean) ** 2 for value in values) / (len(values) - 1)
