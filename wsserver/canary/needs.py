"""What a ramp still needs before its next step, in words for people. No I/O."""

import math
from collections.abc import Sequence

from wsserver.canary import chosen_keys, fairness, per_call
from wsserver.canary.buckets import FEWEST_BUCKETS, Samples
from wsserver.canary.comparisons import Comparison, has_successes, limits_of
from wsserver.canary.figures import Need, Standing
from wsserver.canary.looks import MOST_STRAY, stray_part
from wsserver.prompt.canary import Split
from wsserver.prompt.means import FAILURES, figure
from wsserver.prompt.problems import did_you_mean, summary

BUCKETS_PER_STEP = 100
# Of the candidate, for each prompt of a canary that has several.
BUCKETS_PER_PROMPT = 10


def is_last_step(split: Split) -> bool:
    return all(share <= split.share for share in split.plan.shares)


def first_need(split: Split, standing: Standing, limited: Sequence[Comparison]) -> Need | None:
    """What a person can put right comes before what only more calls can."""
    needs = [_chosen(split, standing), _reports(split, standing)]
    if sum(side.buckets for side in standing.measured.of(FAILURES).now[0]) >= FEWEST_BUCKETS:
        needs += [_arrival(standing, each.metric) for each in limited]
    needs.append(_traffic(split, standing))
    needs += [_on_both_sides(each) for each in limited]
    if is_last_step(split):
        needs += [_comparable(standing, each) for each in limited]
        needs += [_seems_past(each) or _per_call(each) for each in limited]
        needs += [*map(_proof, limited), _calls(standing)]
    return next(filter(None, needs), None)


def unused_prompts(names: Sequence[str]) -> Need:
    return Need(
        "unused-prompt",
        f"reports on {summary([*names])}: each of the canary's prompts needs them from "
        f"{BUCKETS_PER_PROMPT} of the candidate's keys",
    )


def prompt_past(split: Split, standing: Standing, tallies: per_call.PromptTallies) -> Need | None:
    for name, metrics in sorted(tallies.items()):
        for metric, limit in limits_of(split).items():
            numbers = metrics.get(metric)
            if how := numbers and per_call.how_prompt_is_past(
                numbers, limit, standing.reports_per_call
            ):
                return Need(
                    "prompt-past", f"{name} to come within {limit}: by itself, it has {how}"
                )
    return None


def prompt_unmeasured(split: Split, tallies: per_call.PromptTallies) -> Need | None:
    """In the sums of several prompts, what one of them fails to report does not show."""
    reports = {name: per_call.calls_in(each.get(FAILURES)) for name, each in tallies.items()}
    in_all = sum(each[0] for each in reports.values()), sum(each[1] for each in reports.values())
    for name in sorted(tallies) if len(tallies) > 1 else ():
        for metric in limits_of(split):
            calls = per_call.calls_in(tallies[name].get(metric))
            what = "reports" if metric == FAILURES else metric
            has = f"the candidate has {calls[1]:,.0f}, and the base {calls[0]:,.0f}"
            if any(calls) and min(calls) < per_call.CALLS_PER_PROMPT:
                words = f"{what} from {per_call.CALLS_PER_PROMPT} calls of {name} on each side"
                return Need("prompt-traffic", f"{words}; {has}")
            if per_call.is_short(calls, in_all if metric == FAILURES else reports[name]):
                return Need("uneven-prompt", f"{what} of {name} from both sides alike; {has}")
    return None


def _chosen(split: Split, standing: Standing) -> Need | None:
    if not (how := chosen_keys.how_they_fail(split, standing)):
        return None
    return Need(
        "chosen-keys",
        f"its chosen keys to do better: {how}. Roll it back, or go on by promoting with --no-keys",
    )


def _reports(split: Split, standing: Standing) -> Need | None:
    base, candidate, keyless = (standing.sides[side] for side in ("base", "candidate", "keyless"))
    if not (base.reports or candidate.reports):
        if keyless.reports:
            words = f"reports with a key: {keyless.reports:,} came with none. Give each call a key"
            return Need("no-keys", words)
        feedback = ", except feedback with no `ok`" * bool(standing.measured.reported())
        return Need(
            "no-reports", "reports: none has come with a key since its share was set" + feedback
        )
    if not has_successes(standing):
        return Need(
            "no-successes",
            "reports of the calls that went well: failures alone do not give a rate",
        )
    margin = limits_of(split)[FAILURES].bound(0)
    return fairness.uneven_sides(standing, split.share) or fairness.unreported(standing, margin)


def _arrival(standing: Standing, metric: str) -> Need | None:
    arrived = standing.measured.reported()
    if metric in arrived:
        return fairness.uneven_metric(standing, metric)
    hint = did_you_mean(metric, arrived)
    if metric == "cost":
        hint = ". It needs a response from a model whose price the server knows"
    return Need("no-metric", f"the metric {metric}, which has a limit and is in no report{hint}")


def _traffic(split: Split, standing: Standing) -> Need | None:
    series = standing.measured.of(FAILURES)
    own, with_strays = series.now[0].candidate.buckets, series.now[-1].candidate.buckets
    # A share of 1% has only 100 buckets, and even many keys leave some of them empty.
    needed = min(BUCKETS_PER_STEP, math.ceil(split.share / 3))
    if own >= needed:
        return None
    need = Need("traffic", f"reports from {needed} of the candidate's keys; it has {own}")
    return (with_strays >= needed and _strays(series.now)) or need


def _strays(ways: Sequence[Samples]) -> Need | None:
    if (part := stray_part(ways)) <= MOST_STRAY:
        return None
    return Need(
        "stray-reports",
        f"more reports of the candidate: about {part:.0%} of those from its keys name the base's "
        f"version. They are from before the last step, or from clients that lack the canary",
    )


def _on_both_sides(compared: Comparison) -> Need | None:
    if compared.has_both_sides:
        return None
    side = "base" if compared.samples.candidate.buckets else "candidate"
    return Need("uneven-metric", f"{compared.metric} from the {side}, which has reported none")


def _comparable(standing: Standing, compared: Comparison) -> Need | None:
    limit, (base, candidate) = compared.limit, compared.samples
    if limit is None or compared.shown == "within":
        return None
    if compared.interval is None:
        return Need(
            "traffic",
            f"{compared.metric} from {FEWEST_BUCKETS} keys on each side; the candidate has "
            f"{candidate.buckets:,}, and the base {base.buckets:,}",
        )
    if need := _strays(standing.measured.of(compared.metric).seen):
        return need
    if limit.is_relative and base.mean**2 <= 4 * base.variance / base.buckets:
        return Need(
            "zero-base",
            f"a limit on {compared.metric} with no %: the base's mean is {figure(base.mean)}, "
            f"which is too near 0 for {limit} to be shown",
        )
    return None


def _so_far(compared: Comparison, interval: tuple[float, float]) -> str:
    low, high = (figure(end, is_rate=compared.is_rate, is_change=True) for end in interval)
    return (
        f"so far, {compared}, a difference of {low} to {high}, from "
        f"{compared.samples.candidate.buckets:,} of the candidate's keys"
    )


def _seems_past(compared: Comparison) -> Need | None:
    """To end a canary takes more certainty than the interval that people are shown."""
    limit, interval, base = compared.limit, compared.interval, compared.samples.base.mean
    if not (limit and interval):
        return None
    margin = limit.bound(base) - base
    if not (interval[0] > margin if limit.is_upper else interval[1] < margin):
        return None
    return Need(
        "seems-past",
        f"enough evidence to end it, since it seems to be past {limit}: "
        f"{_so_far(compared, interval)}",
    )


def _per_call(compared: Comparison) -> Need | None:
    if not (how := compared.past_per_call):
        return None
    return Need(
        "per-call",
        f"the mean of all calls to come within {compared.limit}: it is {how}. A few heavy keys or "
        f"extreme values can cause that",
    )


def _proof(compared: Comparison) -> Need | None:
    if not (compared.limit and compared.interval) or compared.shown == "within":
        return None
    has_outlier = bool(compared.samples.candidate.with_outlier)
    outlier = ", one of which is far from the rest and is pulled in here" * has_outlier
    return Need(
        "proof",
        f"proof of {compared.limit}: {_so_far(compared, compared.interval)}{outlier}. "
        f"More keys narrow that",
    )


def _calls(standing: Standing) -> Need | None:
    calls = round(standing.series_of(FAILURES).totals.calls)
    if calls >= per_call.CALLS_TO_COMPLETE:
        return None
    return Need(
        "calls",
        f"{per_call.CALLS_TO_COMPLETE:,} calls of the candidate, so that a rare fault would show; "
        f"it has had {calls:,}",
    )
