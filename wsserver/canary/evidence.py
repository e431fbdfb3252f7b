"""Whether a candidate is worse, and the figures that people are shown. No I/O.

Keys are assigned at random. So if the candidate is no worse, each distinct key that fails is the
candidate's with a probability of at most its share. The evidence is how much likelier the keys seen
are if the candidate fails several times as often. It may be read after every report, and for a
harmless candidate still reaches ENOUGH at most one time in that many (Ville's inequality).
"""

import math
from typing import cast

from wsserver.canary.outcomes import MAX_FAILED_KEYS, Figures, LastStep, Sides
from wsserver.prompt.canary import WHOLE, Split, percent_of
from wsserver.results import CanarySide, CanaryStats, GuardVerdict

ENOUGH = 20
TIMES_AS_OFTEN = (1.5, 2, 4, 8)
# It keeps the evidence a number that JSON can hold.
_MOST_LOGARITHM = math.log(1e12)
_Z_95 = 1.96


def evidence_in(split: Split, sides: Sides) -> float:
    share, own = split.share / WHOLE, sides["candidate"].failed_keys
    failed = own + sides["base"].failed_keys
    logarithms = [own * math.log(k) - failed * math.log1p(share * (k - 1)) for k in TIMES_AS_OFTEN]
    return sum(math.exp(min(each, _MOST_LOGARITHM)) for each in logarithms) / len(logarithms)


def verdict_on(split: Split, sides: Sides) -> GuardVerdict:
    base, candidate = sides["base"], sides["candidate"]
    if not any(side.reports or side.failed_keys for side in (base, candidate)):
        return "no reports"
    if evidence_in(split, sides) >= ENOUGH:
        return "worse"
    return "full" if base.failed_keys + candidate.failed_keys >= MAX_FAILED_KEYS else "not worse"


def describe(split: Split, sides: Sides) -> str:
    base, candidate = sides["base"], sides["candidate"]
    figures = (
        f"it has {percent_of(split.share):g}% of the keys, and {candidate.failed_keys:,} of the "
        f"{base.failed_keys + candidate.failed_keys:,} that failed "
        f"(failures reported: {_tally(candidate)}, against {_tally(base)})"
    )
    match verdict_on(split, sides):
        case "no reports":
            return "No verdict: no outcome has been reported with a key and one of its versions"
        case "worse":
            return f"The candidate is worse: {figures}"
        case "full":
            return "No more verdicts: too many keys have failed; change the share to count afresh"
    if not (candidate.renders or candidate.reports or candidate.failed_keys):
        return "No verdict: the candidate has had no calls"
    return f"The candidate has not been shown to be worse: {figures}"


def why_worse(split: Split, sides: Sides) -> str | None:
    return describe(split, sides) if verdict_on(split, sides) == "worse" else None


def stats_of(last: LastStep, sides: Sides) -> CanaryStats:
    step, split = last.step, last.step.split
    return {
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
        "evidence": round(evidence_in(split, sides), 3),
        "verdict": verdict_on(split, sides),
        "summary": describe(split, sides),
    }


def _calls(figures: Figures) -> int | None:
    """None if an app reports only failures, and of more renders than have been counted."""
    is_unknown = figures.renders < figures.failures == figures.reports
    return None if is_unknown else max(figures.renders, figures.reports)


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
