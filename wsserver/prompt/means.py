"""The counts and sums of reported metrics, as both versions and canaries keep them."""

from collections.abc import Collection, Mapping, Sequence

from wsserver.results import Mean

# The metric that a report's `ok` makes: 1 for a call that failed, and 0 for any other.
FAILURES = "failures"
# Of a version or a canary, besides failures.
MAX_METRICS = 32

# A count and a sum.
Sum = Sequence[float]


def has_room(name: str, kept: Collection[str], limited: Collection[str] = (FAILURES,)) -> bool:
    """Room is held for `limited`, which includes failures, however many others come first."""
    return name in kept or name in limited or len({*kept, *limited}) <= MAX_METRICS


def add_sums(
    sums: dict[str, Sum], more: Mapping[str, Sum], limited: Collection[str] = (FAILURES,)
) -> None:
    for name, (count, total) in more.items():
        if has_room(name, sums, limited):
            known = sums.get(name, (0, 0))
            sums[name] = known[0] + count, known[1] + total


def means_of(sums: Mapping[str, Sum]) -> dict[str, Mean]:
    return {
        name: {"count": int(count), "mean": total / count}
        for name, (count, total) in sorted(sums.items())
    }


def is_rate_known(renders: float, reports: float, failures: float) -> bool:
    """Not for an app that reports its failures and next to none of its successes."""
    successes = reports - failures
    return successes > min(failures, max(renders, reports) / 10)


def figure(value: float, *, is_rate: bool = False, is_change: bool = False) -> str:
    """For people. A change of a rate is in points."""
    sign = "+" * is_change
    if is_rate:
        return f"{100 * value:{sign}.2f}{' points' if is_change else '%'}"
    return f"{value:{sign},.0f}" if abs(value) >= 1000 else f"{value:{sign}.4g}"
