"""Sets two versions' outcomes on the same cases side by side."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Literal, NotRequired, TypedDict, cast

from wsserver.evaluation import noise
from wsserver.evaluation.case_run import is_conclusive, is_failure
from wsserver.prompt.packing import without_none
from wsserver.results import ListedCase, Outcome, RecordedVerdict, SuiteHead, Verdict

Measure = Literal["passRate", "inputTokens", "outputTokens", "cost", "seconds"]
_Paid = Literal["inputTokens", "outputTokens", "cost", "seconds"]
_PAID: tuple[_Paid, ...] = "inputTokens", "outputTokens", "cost", "seconds"
# `new` does not fit the earlier version, and `unjudged` shows no change but a provider's errors.
Change = Literal["worse", "better", "same", "new", "unjudged", "dropped"]


class Tally(TypedDict):
    passed: int
    # Without those that ended in a provider's error.
    runs: int
    # Of those runs, the ones that ended in an error which the prompt caused.
    errors: NotRequired[int]


class ComparedCase(TypedDict):
    title: str
    change: Change
    before: Tally
    after: Tally
    withinNoise: NotRequired[bool]
    reason: NotRequired[str]


class Figure(TypedDict):
    """For one run of the cases that both sides were judged on. None is unknown."""

    before: float | None
    after: float | None
    withinNoise: NotRequired[bool]


class Side(TypedDict):
    version: NotRequired[int]
    digest: str
    model: NotRequired[str]
    # When the oldest of its outcomes was stored, if any were reused.
    storedAt: NotRequired[str]
    # From `wsserver/comparison`: how many cases have no stored outcome, if any.
    unrun: NotRequired[int]
    # The rest are from `wsserver/comparison` with `outcomes`.
    warning: NotRequired[str]
    # Whether it ran just its own cases, so that a run of them gives its verdict.
    own: NotRequired[bool]
    verdict: NotRequired[RecordedVerdict]
    # By the digest of each case that fits this side. One that has not been run has none.
    outcomes: NotRequired[dict[str, list[Outcome]]]


class Comparison(TypedDict):
    name: str
    # Absent for a new prompt, and for one that is gone or has lost all its cases.
    before: NotRequired[Side]
    after: NotRequired[Side]
    cases: list[ComparedCase]
    figures: dict[Measure, Figure]


def compare(
    before: Verdict | None, after: Verdict, earlier_cases: Sequence[ListedCase]
) -> Comparison:
    """`before` ran the cases of `after` that fit it. `earlier_cases` are those that it has."""
    old, new = _by_digest(before) if before else {}, _by_digest(after)
    listed = {case["digest"]: case["title"] for case in after["cases"]}
    cases = [_compared(title, old.get(digest, []), new[digest]) for digest, title in listed.items()]
    cases += [_dropped(case) for case in earlier_cases if case["digest"] not in listed]
    judged = [(_judged(old.get(digest, [])), _judged(new[digest])) for digest in listed]
    pairs = [pair for pair in judged if all(pair)]
    comparison: Comparison = {
        "name": after["name"],
        "after": _side(after, after["outcomes"]),
        "cases": cases,
        "figures": _figures(pairs) if pairs else {},
    }
    if before:
        comparison["before"] = _side(before, before["outcomes"])
    return comparison


def of_lost_cases(before: SuiteHead) -> Comparison:
    cases = [*map(_dropped, before["cases"])]
    return {"name": before["name"], "before": _side(before, []), "cases": cases, "figures": {}}


def _side(head: SuiteHead, outcomes: Sequence[Outcome]) -> Side:
    side = without_none(
        version=head.get("version"),
        digest=head["digest"],
        model=head.get("model"),
        storedAt=min((each["storedAt"] for each in outcomes if "storedAt" in each), default=None),
    )
    return cast(Side, side)


def _by_digest(verdict: Verdict) -> dict[str, list[Outcome]]:
    """Of two cases that check the same, a reused outcome counts once."""
    found: dict[str, dict[object, Outcome]] = defaultdict(dict)
    for each in verdict["outcomes"]:
        key = each["attempt"], each.get("storedAt", each["case"])
        found[verdict["cases"][each["case"]]["digest"]][key] = each
    return {digest: [*runs.values()] for digest, runs in found.items()}


def _judged(outcomes: list[Outcome]) -> list[Outcome]:
    return [*filter(is_conclusive, outcomes)]


def _passes(outcomes: list[Outcome]) -> list[float]:
    return [each["status"] == "passed" for each in _judged(outcomes)]


def _tally(outcomes: list[Outcome]) -> Tally:
    statuses = [each["status"] for each in _judged(outcomes)]
    tally: Tally = {"passed": statuses.count("passed"), "runs": len(statuses)}
    if errors := statuses.count("error"):
        tally["errors"] = errors
    return tally


def _compared(title: str, before: list[Outcome], after: list[Outcome]) -> ComparedCase:
    old, new = _passes(before), _passes(after)
    case: ComparedCase = {
        "title": title,
        "change": "same",
        "before": _tally(before),
        "after": _tally(after),
    }
    if not before:
        case["change"] = "new"
    elif old and new and fmean(old) != fmean(new):
        case["change"] = "better" if fmean(new) > fmean(old) else "worse"
        if min(len(old), len(new)) > 1:
            case["withinNoise"] = not noise.passes_differ([(old, new)])
        worse = after if case["change"] == "worse" else before
        case["reason"] = next(each["reasons"][0] for each in worse if is_failure(each))
    elif errors := [each for each in (*after, *before) if not is_conclusive(each)]:
        case["change"], case["reason"] = "unjudged", errors[0]["reasons"][0]
    return case


def _dropped(case: ListedCase) -> ComparedCase:
    none: Tally = {"passed": 0, "runs": 0}
    return {"title": case["title"], "change": "dropped", "before": none, "after": none}


def _figures(pairs: list[tuple[list[Outcome], list[Outcome]]]) -> dict[Measure, Figure]:
    passes = [(_passes(before), _passes(after)) for before, after in pairs]
    old, new = (fmean(map(fmean, side)) for side in zip(*passes, strict=True))
    figures: dict[Measure, Figure] = {"passRate": {"before": old, "after": new}}
    if repeated := _repeated(passes):
        figures["passRate"]["withinNoise"] = not noise.passes_differ(repeated)
    # A case that asked no model, on either side, has nothing to weigh.
    if asked := [pair for pair in pairs if all("seconds" in o for side in pair for o in side)]:
        figures |= {measure: _sum_of(measure, asked) for measure in _PAID}
    return figures


def _sum_of(measure: _Paid, pairs: list[tuple[list[Outcome], list[Outcome]]]) -> Figure:
    sides = [
        [[each[measure] for each in runs] for runs in side]
        if all(measure in each for runs in side for each in runs)
        else None
        for side in zip(*pairs, strict=True)
    ]
    before, after = (sum(map(fmean, side)) if side else None for side in sides)
    figure: Figure = {"before": before, "after": after}
    if sides[0] and sides[1] and (repeated := _repeated([*zip(sides[0], sides[1], strict=True)])):
        figure["withinNoise"] = not noise.means_differ(repeated)
    return figure


def _repeated(pairs: noise.Pairs) -> noise.Pairs:
    """None unless every case has repeats on both sides, since they are what shows the noise."""
    return pairs if all(len(side) > 1 for pair in pairs for side in pair) else []
