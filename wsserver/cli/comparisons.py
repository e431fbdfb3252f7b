"""A comparison of two versions' outcomes in words, for a terminal and for Markdown."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from wsserver.cli.output import count, echo, show_table
from wsserver.evaluation.comparison import (
    Change,
    ComparedCase,
    Comparison,
    Figure,
    Measure,
    Side,
    Tally,
)

_NOISE = "within the noise"
# In the order shown. Cases that stayed the same are only counted.
_CHANGES: dict[Change, tuple[str, str]] = {
    "worse": ("worse", "bold red"),
    "better": ("better", "green"),
    "unjudged": ("not judged", "yellow"),
    "dropped": ("dropped or changed", "yellow"),
    "new": ("new", "dim"),
}
_MEASURES: dict[Measure, tuple[str, Callable[[float], str]]] = {
    "passRate": ("pass rate", lambda rate: f"{_short_of_ends(rate * 100):.3g}%"),
    "inputTokens": ("tokens in", "{:,.0f}".format),
    "outputTokens": ("tokens out", "{:,.0f}".format),
    "cost": ("cost", lambda cost: f"${cost:,.2f}" if cost >= 1 or not cost else f"${cost:.6f}"),
    "seconds": ("time", "{:,.2f} s".format),
}


class Sides(NamedTuple):
    """What the two are called: a label, and a label or a folder."""

    before: str
    after: str


def _short_of_ends(percent: float) -> float:
    """So that rounding hides no failure, and no pass."""
    return percent if percent in (0, 100) else min(max(percent, 0.1), 99.9)


def show(comparisons: Sequence[Comparison], sides: Sides) -> None:
    for comparison in comparisons:
        echo()
        echo((comparison["name"], "bold"), "  ", heading_of(comparison, sides))
        if rows := rows_of(comparison):
            show_table(["", "", *sides, ""], [["", *row] for row in rows])
        for case in changed_cases(comparison):
            word = _CHANGES[case["change"]]
            echo("  ", word, "  ", case["title"], (f"  {tallies_of(case)}".rstrip(), "dim"))
            if case["change"] == "unjudged":
                echo(f"    {case['reason']}")
    echo()
    echo(f"Against {sides.before}: {summary_of(comparisons)}")


def heading_of(comparison: Comparison, sides: Sides) -> str:
    before, after = comparison.get("before"), comparison.get("after")
    if after is None:
        return f"has cases in {sides.before}, and none in {sides.after}"
    if before is None:
        return f"is not in {sides.before}"
    if before["digest"] == after["digest"]:
        return f"is the same in both{_details(after)}"
    return f"{sides.before}{_details(before)} -> {sides.after}{_details(after)}"


def _details(side: Side) -> str:
    details = [f"v{side['version']}"] if "version" in side else []
    details += [side["model"]] if "model" in side else []
    details += [f"reusing {side['storedAt'][:10]}"] if "storedAt" in side else []
    return f" ({', '.join(details)})" if details else ""


def rows_of(comparison: Comparison) -> list[list[str]]:
    """Each figure's name, its two sides, and their difference."""
    rows = []
    for measure, figure in comparison["figures"].items():
        name, spell = _MEASURES[measure]
        values = ["unknown" if v is None else spell(v) for v in (figure["before"], figure["after"])]
        rows.append([name, *values, _difference(measure, figure)])
    return rows


def _difference(measure: Measure, figure: Figure) -> str:
    before, after = figure["before"], figure["after"]
    # A time is shown to a hundredth of a second.
    least = 0.01 if measure == "seconds" else 1e-12
    if before is None or after is None or abs(after - before) < least:
        return ""
    if measure == "passRate":
        words = f"{(after - before) * 100:+.3g} points"
    else:
        words = f"{after / before - 1:+,.0%}" if before else "more"
    return f"{words}, {_NOISE}" if figure.get("withinNoise") else words


def changed_cases(comparison: Comparison) -> Iterator[ComparedCase]:
    # All of a new prompt's cases are new.
    for change in _CHANGES if "before" in comparison else ():
        yield from (case for case in comparison["cases"] if case["change"] == change)


def word_for(case: ComparedCase) -> str:
    return _CHANGES[case["change"]][0]


def tallies_of(case: ComparedCase) -> str:
    def spelt(tally: Tally) -> str:
        errors = tally.get("errors", 0)
        if tally["runs"] > 1:
            of_errors = f" ({count(errors, 'error')})" if errors else ""
            return f"{tally['passed']} of {tally['runs']}{of_errors}"
        return "passed" if tally["passed"] else "failed" if tally["runs"] > errors else "error"

    if case["change"] == "dropped":
        return ""
    if case["change"] == "new":
        return f"{spelt(case['after'])}; it does not fit the earlier version"
    words = f"{spelt(case['before'])} -> {spelt(case['after'])}"
    return f"{words}, {_NOISE}" if case.get("withinNoise") else words


def summary_of(comparisons: Sequence[Comparison]) -> str:
    cases = [case for comparison in comparisons for case in comparison["cases"]]
    changes = Counter(case["change"] for case in cases)
    noisy = Counter(case["change"] for case in cases if case.get("withinNoise"))

    def counted(change: Change, words: str) -> str:
        return words + (f" ({noisy[change]:,} {_NOISE})" if noisy[change] else "")

    parts = [
        counted("worse", f"{count(changes['worse'], 'case')} worse"),
        counted("better", f"{changes['better']:,} better"),
        f"{changes['same']:,} the same",
    ]
    others = [f"{changes[c]:,} {word}" for c, (word, _) in [*_CHANGES.items()][2:] if changes[c]]
    return ", ".join(parts + others)
