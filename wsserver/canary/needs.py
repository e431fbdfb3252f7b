"""What a ramp still needs before its next step, in words for people. No I/O."""

import math
from collections.abc import Sequence

from wsserver.canary import fairness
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
    needs = [_reports(split, standing)]
    if sum(side.buckets for side in standing.measured.of(FAILURES).now[0]) >= FEWEST_BUCKETS:
        needs += [_arrival(standing, each.metric) for each in limited]
    needs.append(_traffic(split, standing))
    needs += [_on_both_sides(each) for each in limited]
    if is_last_step(split):
        needs += [_proof(standing, each) for each in limited]
    return next(filter(None, needs), None)


def unused_prompts(names: Sequence[str]) -> Need:
    return Need(
        "unused-prompt",
        f"reports on {summary([*names])}: each of the canary's prompts needs them from "
        f"{BUCKETS_PER_PROMPT} of the candidate's keys",
    )


def _reports(split: Split, standing: Standing) -> Need | None:
    base, candidate, keyless = (standing.sides[side] for side in ("base", "candidate", "keyless"))
    if not (base.reports or candidate.reports):
        if keyless.reports:
            words = f"reports with a key: {keyless.reports:,} came with none. Give each call a key"
            return Need("no-keys", words)
        return Need("no-reports", "reports: none has come with a key since its share was set")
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


def _proof(standing: Standing, compared: Comparison) -> Need | None:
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
    low, high = (figure(end, is_rate=compared.is_rate, is_change=True) for end in compared.interval)
    return Need(
        "proof",
        f"proof of {limit}: so far, {compared}, a difference of {low} to {high}, from "
        f"{candidate.buckets:,} of the candidate's keys. More keys narrow that",
    )
