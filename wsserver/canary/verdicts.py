"""What the guard makes of a canary, and the figures that people are shown. No I/O."""

import math
from collections.abc import Sequence
from typing import cast

from wsserver.canary.comparisons import Comparison, compare_all, compare_limited, limits_of
from wsserver.canary.evidence import ENOUGH, Round
from wsserver.canary.figures import Figures, Standing, calls_among
from wsserver.canary.outcomes import LastStep
from wsserver.prompt.canary import Split, percent_of
from wsserver.prompt.means import FAILURES, means_of
from wsserver.results import CanarySide, CanaryStats, GuardVerdict

_Z_95 = 1.96


def verdict_on(split: Split, standing: Standing) -> GuardVerdict:
    if standing.evidence >= ENOUGH and not _may_be_allowed(split, standing):
        return "worse"
    base, candidate = standing.sides["base"], standing.sides["candidate"]
    has_any = any(side.reports or side.failed_keys for side in (base, candidate))
    return "not worse" if has_any else "no reports"


def _may_be_allowed(split: Split, standing: Standing) -> bool:
    """A ramp, or a limit that was given, allows some more failures than the base has."""
    plan, base, candidate = split.plan, standing.sides["base"], standing.sides["candidate"]
    if not (plan.shares or any(each.startswith(f"{FAILURES}<") for each in plan.limits)):
        return False
    if (calls := _calls(candidate)) is None:
        return False
    least = _with_interval(candidate.failures, calls)["low"] if calls else 0
    return least <= limits_of(split)[FAILURES].bound(base.failures / (_calls(base) or math.inf))


def why_worse(split: Split, standing: Standing) -> str | None:
    if verdict_on(split, standing) == "worse":
        return f"The candidate is worse: {_failed_in(standing.round, split)}{_failures(standing)}"
    if past := [each for each in compare_limited(split, standing) if each.shown == "past"]:
        limits = " and ".join(str(each.limit) for each in past)
        return f"The candidate is past the limit {limits}: {_compared(split, past)}"
    return None


def figures_of(split: Split, limited: Sequence[Comparison]) -> str:
    """Of a candidate that is not worse."""
    measured = [each for each in limited if each.has_both_sides]
    if not measured:
        return "The candidate has not been measured"
    is_within = all(each.shown == "within" for each in limited)
    how = "is within" if is_within else "has not been shown to be past"
    limits = (" and " if is_within else " or ").join(str(each.limit) for each in limited)
    return f"The candidate {how} {limits}: {_compared(split, measured)}"


def _compared(split: Split, comparisons: Sequence[Comparison]) -> str:
    calls = max(sum(side.calls for side in each.samples) for each in comparisons)
    figures = ", ".join(map(str, comparisons))
    return f"{figures}, in {calls:,.0f} calls at {percent_of(split.share):g}%"


def _summary(split: Split, standing: Standing, is_saved: bool) -> str:
    base, candidate = standing.sides["base"], standing.sides["candidate"]
    if reason := why_worse(split, standing):
        return reason
    if not is_saved:
        return "No verdict: some of its figures are not saved"
    if not split.share:
        return "No verdict: only chosen keys have the candidate, and they are no random sample"
    if verdict_on(split, standing) == "no reports":
        return "No verdict: no outcome has been reported with a key since its share was set"
    if not (candidate.renders or candidate.reports or candidate.failed_keys):
        return "No verdict: the candidate has had no calls"
    beyond = " than its limit allows" * (standing.evidence >= ENOUGH)
    return (
        f"The candidate has not been shown to be worse{beyond}: it has "
        f"{percent_of(split.share):g}% of the keys, and {candidate.failed_keys:,} of the "
        f"{base.failed_keys + candidate.failed_keys:,} that failed{_failures(standing)}"
    )


def _failed_in(counted: Round, split: Split) -> str:
    percents = " and then ".join(f"{percent_of(share):g}%" for share in counted.failed)
    verb = "has" if [*counted.failed] == [split.share] else "had"
    own, last = (
        sum(keys.candidate for keys in counted.failed.values()),
        "last " * bool(counted.number),
    )
    return (
        f"it {verb} {percents} of the keys, and {own:,} of the {last}{counted.keys:,} that failed"
    )


def _failures(standing: Standing) -> str:
    base, candidate = standing.sides["base"], standing.sides["candidate"]
    figures = f" (failures reported: {_tally(candidate)}, against {_tally(base)})"
    return figures if base.failures or candidate.failures else ""


def stats_of(last: LastStep, standing: Standing, is_saved: bool) -> CanaryStats:
    step, split, sides = last.step, last.step.split, standing.sides
    stats: CanaryStats = {
        "label": last.label,
        "state": "running"
        if step.is_running
        else "ended"
        if step.event == "ended"
        else "completed",
        "percent": percent_of(split.share),
        "guard": split.is_guarded,
        "prompts": last.prompts,
        "revision": last.revision,
        "author": last.author,
        "base": _side(last.base, sides["base"]),
        "candidate": _side(step.candidate, sides["candidate"]),
        "keylessRenders": sides["keyless"].renders,
        "keylessReports": sides["keyless"].reports,
        "evidence": round(standing.evidence, 3),
        "verdict": verdict_on(split, standing),
        "summary": _summary(split, standing, is_saved or not step.is_running),
    }
    if split.plan.limits or standing.measured.reported():
        stats["metrics"] = [each.as_json() for each in compare_all(split, standing)]
    if step.keys:
        chosen = sides["chosen"]
        stats["chosen"] = {
            "keys": step.keys.size,
            "renders": chosen.renders,
            "reports": chosen.reports,
            "failures": chosen.failures,
            "metrics": means_of(standing.measured.chosen),
        }
    return stats


def _calls(figures: Figures) -> int | None:
    """None if an app reports only failures, and of more renders than have been counted."""
    renders, reports, failures = figures.renders, figures.reports, figures.failures
    is_unknown = renders < failures == reports
    return None if is_unknown else max(renders, calls_among(renders, reports, failures))


def _tally(figures: Figures) -> str:
    calls = _calls(figures)
    return f"{figures.failures:,}" + ("" if calls is None else f" in {calls:,} calls")


def _side(version: int, figures: Figures) -> CanarySide:
    side: dict[str, float] = {
        "version": version,
        "renders": figures.renders,
        "reports": figures.reports,
        "failures": figures.failures,
        "failedKeys": figures.failed_keys,
    }
    if figures.reports and (calls := _calls(figures)):
        side |= _with_interval(figures.failures, calls)
    return cast(CanarySide, side)


def _with_interval(failures: int, calls: int) -> dict[str, float]:
    """Wilson's, which holds for few calls and for none that failed."""
    square = _Z_95**2
    middle = (failures + square / 2) / (calls + square)
    half = _Z_95 * math.sqrt(failures * (calls - failures) / calls + square / 4) / (calls + square)
    ends = {
        "rate": failures / calls,
        "low": max(middle - half, 0.0),
        "high": min(middle + half, 1.0),
    }
    return {key: round(value, 6) for key, value in ends.items()}
