"""What the guard makes of a canary, and the figures that people are shown. No I/O."""

from collections import defaultdict
from collections.abc import Sequence
from typing import cast

from wsserver.canary import chosen_keys
from wsserver.canary.comparisons import Comparison, compare_all, compare_limited, limits_of
from wsserver.canary.evidence import ENOUGH, Round
from wsserver.canary.figures import Figures, Standing
from wsserver.canary.intervals import rate_interval
from wsserver.canary.outcomes import LastStep
from wsserver.prompt.canary import Split, percent_of
from wsserver.prompt.means import FAILURES, means_of
from wsserver.results import CanarySide, CanaryStats, GuardVerdict


def verdict_on(split: Split, standing: Standing) -> GuardVerdict:
    if standing.evidence >= ENOUGH and not _may_be_allowed(split, standing):
        return "worse"
    base, candidate = standing.sides["base"], standing.sides["candidate"]
    has_any = any(side.reports or side.failed_keys for side in (base, candidate))
    return "not worse" if has_any else "no reports"


def _may_be_allowed(split: Split, standing: Standing) -> bool:
    """A ramp, or a limit that was given, allows some more failures than the base has."""
    plan, base, candidate = split.plan, standing.sides["base"], standing.sides["candidate"]
    if not (plan.shares or plan.limit_on_failures) or (calls := candidate.calls) is None:
        return False
    least = rate_interval(candidate.failures, calls)[0] if calls else 0
    return least <= limits_of(split)[FAILURES].bound(base.rate)


def why_worse(split: Split, standing: Standing) -> str | None:
    verdict = verdict_on(split, standing)
    return _why_worse(split, standing, verdict, compare_limited(split, standing))


def _why_worse(
    split: Split, standing: Standing, verdict: GuardVerdict, compared: Sequence[Comparison]
) -> str | None:
    if verdict == "worse":
        reason = f"The candidate is worse: {_failed_in(standing.round, split)}{_failures(standing)}"
        if standing.measured.reported() and compared[0].as_json()["verdict"] != "worse":
            reason += ". This is the guard's test of failed keys, which tells sooner than the rate"
        return reason
    if past := [each for each in compared if each.shown == "past"]:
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


def _summary(
    split: Split,
    standing: Standing,
    verdict: GuardVerdict,
    compared: Sequence[Comparison],
    is_saved: bool,
) -> str:
    base, candidate = standing.sides["base"], standing.sides["candidate"]
    if reason := _why_worse(split, standing, verdict, compared):
        return reason
    if not is_saved:
        return "No verdict: some of its figures are not saved"
    if not split.share:
        return "No verdict: only chosen keys have the candidate, and they are no random sample"
    if verdict == "no reports":
        return "No verdict: no outcome has been reported with a key since its share was set"
    if not (candidate.renders or candidate.reports or candidate.failed_keys):
        return "No verdict: the candidate has had no calls"
    beyond = " than its limit allows" * (standing.evidence >= ENOUGH)
    found = _what_is_shown(compared) or f"has not been shown to be worse{beyond}"
    doubts = "".join(
        f". The mean of all calls is past {each.limit}: it is {each.past_per_call}"
        for each in compared
        if each.past_per_call
    )
    return (
        f"The candidate {found}: it has "
        f"{percent_of(split.share):g}% of the keys, and {candidate.failed_keys:,} of the "
        f"{base.failed_keys + candidate.failed_keys:,} that failed{_failures(standing)}{doubts}"
    )


def _what_is_shown(compared: Sequence[Comparison]) -> str | None:
    metrics = defaultdict(list)
    for each in compared:
        metrics[each.as_json()["verdict"]].append(each.metric)
    ways = [f"{way} in {', '.join(metrics[way])}" for way in ("better", "worse") if metrics[way]]
    allowed = ", though not shown to be past a limit" * bool(metrics["worse"])
    return f"is {' and '.join(ways)}{allowed}" if ways else None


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
    verdict, compared = verdict_on(split, standing), compare_all(split, standing)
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
        "verdict": verdict,
        "summary": _summary(split, standing, verdict, compared, is_saved or not step.is_running),
    }
    if split.plan.limits or standing.measured.reported():
        stats["metrics"] = [each.as_json() for each in compared]
    if step.keys:
        if how := chosen_keys.how_they_fail(split, standing):
            stats["summary"] += f". It fails its chosen keys: {how}"
        chosen = sides["chosen"]
        stats["chosen"] = {
            "keys": step.keys.size,
            "renders": chosen.renders,
            "reports": chosen.reports,
            "failures": chosen.failures,
            "metrics": means_of(standing.measured.chosen),
        }
    return stats


def _tally(figures: Figures) -> str:
    calls = figures.calls
    return f"{figures.failures:,}" + ("" if calls is None else f" in {calls:,} calls")


def _side(version: int, figures: Figures) -> CanarySide:
    side: dict[str, float] = {
        "version": version,
        "renders": figures.renders,
        "reports": figures.reports,
        "failures": figures.failures,
        "failedKeys": figures.failed_keys,
    }
    if figures.reports and (calls := figures.calls):
        rates = figures.rate, *rate_interval(figures.failures, calls)
        side |= zip(("rate", "low", "high"), (round(each, 6) for each in rates), strict=True)
    return cast(CanarySide, side)
