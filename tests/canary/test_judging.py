"""What the judge makes of seeded traffic, through the real guard and its tables."""

from contextlib import ExitStack, closing
from statistics import median

import pytest

from tests.canary.ramp_simulation import KEYS, STEPS, ZIPF, RampSimulation, ramp
from wsserver.canary import failures, needs, outcomes, verdicts
from wsserver.canary.buckets import Sample, Samples
from wsserver.canary.comparisons import Comparison, compare_all
from wsserver.canary.limits import parse_limit
from wsserver.canary.outcomes import LastStep
from wsserver.errors import Unavailable
from wsserver.prompt.canary import chosen_hash, key_sha256
from wsserver.sources.store.steps import Keys, Step

SOME = KEYS[:3200]


@pytest.fixture
def start():
    """By default, a ramp that is at its last step."""
    with ExitStack() as stack:

        def start(*limits, steps=(5000,)):
            return stack.enter_context(closing(RampSimulation(0, limits, steps)))

        yield start


def play(canary, base=None, candidate=None, keys=SOME, **options):
    """One good call for each key. Its metrics are within a tenth of those given for its side."""
    for key in keys:
        given = candidate if candidate is not None and canary.is_candidates(key) else base
        noisy = {name: n * canary.chance.uniform(0.9, 1.1) for name, n in (given or {}).items()}
        canary.report(key, **options, **noisy)


def own(canary, keys=SOME):
    return [key for key in keys if canary.is_candidates(key)]


async def metrics_of(canary):
    await canary.guard.save()
    standing = (await outcomes.standings(canary.database, [canary.split]))[canary.split]
    return {each.metric: each.as_json() for each in compare_all(canary.split, standing)}


async def summary_of(canary):
    await canary.guard.save()
    standing = (await outcomes.standings(canary.database, [canary.split]))[canary.split]
    step = Step("changed", 2, canary.split, Keys("", 1))
    return verdicts.stats_of(LastStep("p", "l", 1, step, 1, "", 1), standing, True)["summary"]


def choose(canary, keys):
    chosen = frozenset(chosen_hash(canary.split.salt, key_sha256(key)) for key in keys)
    canary.plan = canary.plan._replace(chosen=chosen)
    canary.set_share(canary.split.share)


async def need_of(canary):
    judgement = await canary.judged()
    assert (judgement.is_past, judgement.may_advance, canary.ending) == (False, False, None)
    return judgement.need


async def test_a_harmless_ramp_completes_and_one_at_a_limit_does_not():
    runs = [await ramp(seed) for seed in range(3)]
    assert {each.end for each in runs} == {"completed"}
    assert median(each.calls for each in runs) <= 12_000
    for candidate in {"tokens": 1.25}, {"failures": 2}:
        assert (await ramp(0, most_calls=15_000, **candidate)).end != "completed"


@pytest.mark.parametrize("weights", [None, ZIPF], ids=["even", "skewed"])
async def test_one_that_doubles_its_tokens_is_soon_ended(weights):
    runs = [await ramp(seed, tokens=2, weights=weights) for seed in range(5)]
    assert {each.end for each in runs} == {"ended"}
    assert median(each.calls for each in runs) <= 3000


@pytest.mark.parametrize(("limit", "is_ended"), [("failures<+2", True), ("failures<+30", False)])
async def test_the_guard_allows_the_failures_that_the_limit_does(start, limit, is_ended):
    canary = start(limit)
    for key in SOME:
        canary.report(key, canary.chance.random() > (0.15 if canary.is_candidates(key) else 0.02))
    assert (await canary.judged()).may_advance != is_ended
    assert bool(canary.ending) == is_ended


async def test_nothing_is_better_that_heavy_keys_make_worse(start):
    canary = start()
    for key in [*SOME, *SOME[:40] * 100]:
        own = 900 if key in SOME[:40] else 80
        tokens = own if canary.is_candidates(key) else 100
        canary.report(key, True, output_tokens=tokens + canary.chance.random())
    assert (await metrics_of(canary))["output_tokens"]["verdict"] != "better"


async def test_a_verdict_follows_the_name_or_else_the_limit(start):
    canary = start("input_tokens>-1000", "words<+1000")
    names = ["seconds", "words", "score", "cost", "input_tokens", "other"]
    play(canary, {**dict.fromkeys(names, 1), "same": 1}, {**dict.fromkeys(names, 2), "same": 1})
    found = {name: each["verdict"] for name, each in (await metrics_of(canary)).items()}
    assert found == {
        **dict.fromkeys(["failures", "same"], "cannot tell yet"),
        "score": "better",
        **dict.fromkeys(["seconds", "words", "cost", "input_tokens"], "worse"),
        "other": "higher",
    }


async def test_fewer_failures_are_better(start):
    canary = start()
    for key in SOME:
        canary.report(key, canary.chance.random() > (0.05 if canary.is_candidates(key) else 0.2))
    rate = (await metrics_of(canary))["failures"]
    assert (rate["verdict"], rate["standing"], rate["margin"]) == (
        "better",
        "within",
        pytest.approx(0.02),
    )
    assert rate["low"] < -0.15 < rate["high"] < 0
    assert (await summary_of(canary)).startswith("The candidate is better in failures: ")
    play(canary, {"seconds": 1}, {"seconds": 2})
    assert "better in failures and worse in seconds, though" in await summary_of(canary)


@pytest.mark.parametrize(("candidate", "is_past"), [(-2.2, True), (-2.05, False), (-1, False)])
async def test_a_percentage_of_a_negative_base_keeps_its_direction(start, candidate, is_past):
    canary = start("score>-5%")
    play(canary, {"score": -2}, {"score": candidate})
    judgement = await canary.judged()
    assert (judgement.is_past, judgement.may_advance) == (is_past, not is_past)
    assert (canary.ending == judgement.figures) is is_past
    assert "score>-5%: " in judgement.figures


async def test_it_says_what_it_lacks(start):
    canary = start("output_token<+25%")
    assert (await need_of(canary)).code == "no-reports"
    canary.report(None)
    assert (await need_of(canary)).code == "no-keys"
    play(canary, {"output_tokens": 9}, keys=SOME[:20])
    assert (await need_of(canary)).code == "traffic"
    play(canary, {"output_tokens": 9})
    need = await need_of(canary)
    assert (need.code, need.words[-29:]) == ("no-metric", "did you mean 'output_tokens'?")


async def test_a_percentage_of_zero_asks_for_another_limit(start):
    canary = start("retries<+10%")
    play(canary, {"retries": 0})
    assert (await need_of(canary)).code == "zero-base"


async def test_failures_alone_give_no_rate(start):
    canary = start()
    canary.report("one success")
    play(canary, ok=False, is_rendered=False)
    assert (await need_of(canary)).code == "no-successes"
    assert not {"base", "candidate"} & (await metrics_of(canary))["failures"].keys()


@pytest.mark.parametrize(("metric", "part"), [("score", 0), ("score", 0.4), ("cost", 0.9)])
async def test_a_metric_of_different_parts_of_the_calls_is_not_compared(start, metric, part):
    canary = start("score>-10%" if metric == "score" else "cost<+10%")
    for key in SOME:
        value = {metric: 2 if canary.is_candidates(key) else 1}
        is_measured = not canary.is_candidates(key) or canary.chance.random() < part
        canary.report(key, input_tokens=5, **(value if is_measured else {}))
    assert (await need_of(canary)).code == "uneven-metric"
    assert (await metrics_of(canary))[metric]["verdict"] == "cannot tell yet"


@pytest.mark.parametrize(
    ("crashing", "rounds", "is_rendered"),
    [(1, 1, False), (0.4, 1, False), (0.3, 8, False), (0.06, 1, True)],
)
async def test_calls_that_crash_before_they_report_hold_it(start, crashing, rounds, is_rendered):
    canary = start()
    for key in SOME * rounds:
        if not canary.is_candidates(key) or canary.chance.random() >= crashing:
            canary.report(key, is_rendered=is_rendered)
        elif is_rendered:
            canary.guard.add_renders(canary.split.salt, canary.split.since, "candidate", 1)
    assert (await need_of(canary)).code == "uneven-sides"


async def test_a_second_report_of_each_call_does_not_hide_those_that_crash(start):
    canary = start()
    for key in SOME:
        if canary.is_candidates(key) and canary.chance.random() < 0.06:
            canary.guard.add_renders(canary.split.salt, canary.split.since, "candidate", 1)
        else:
            canary.report(key)
            canary.report(key, is_rendered=False, score=1)
    assert "match the renders" in (await need_of(canary)).words


@pytest.mark.parametrize("tokens", [100, 200])
@pytest.mark.parametrize("is_candidates", [False, True])
@pytest.mark.parametrize(
    "odd", [{"tokens": 1e12}, {"tokens": -1e12}, {"tokens": 900, "ok": False, "count": 2**31}]
)
async def test_one_huge_value_or_heavy_key_neither_ends_nor_saves_it(
    start, odd, is_candidates, tokens
):
    canary = start("tokens<+25%")
    canary.report(next(k for k in SOME if canary.is_candidates(k) == is_candidates), **odd)
    for keys in SOME[:100], SOME[100:]:
        play(canary, {"tokens": 100}, {"tokens": tokens}, keys)
        judgement = await canary.judged()
    assert judgement.is_past == (tokens == 200)
    # It holds the ramp if it is the candidate's, or drags down the base's mean of all calls.
    assert judgement.may_advance == (tokens == 100 and not is_candidates and odd["tokens"] > 0)


async def test_feedback_is_no_call(start):
    canary = start("score>-5%")
    for key in SOME:
        canary.report(key, None, is_rendered=False, score=1)
    assert (await need_of(canary)).words.endswith("except feedback with no `ok`")
    play(canary)
    metrics = await metrics_of(canary)
    assert metrics["failures"]["base"]["count"] == metrics["score"]["base"]["count"]
    assert (await canary.judged()).may_advance


async def test_more_reports_than_renders_do_not_dilute_failures(start):
    canary = start()
    for number, key in enumerate(KEYS * 3):
        canary.report(key, number % 101 >= (23 if canary.is_candidates(key) else 20))
        canary.report(key, count=5, is_rendered=False)
    rate = (await metrics_of(canary))["failures"]
    means = rate["base"]["mean"], rate["candidate"]["mean"]
    assert means == pytest.approx((0.2, 0.23), abs=0.015)
    assert not (await canary.judged()).may_advance


async def test_one_keys_extra_reports_do_not_end_it(start):
    canary = start()
    for number, key in enumerate(SOME):
        canary.report(key, number % 50 > 0)
    canary.report(own(canary)[0], count=50_000, is_rendered=False)
    assert await need_of(canary)


async def test_a_runaway_answer_at_an_early_share_holds_the_last(start):
    canary = start("tokens<+25%", steps=(500, 5000))
    play(canary, {"tokens": 100})
    canary.report(own(canary)[0], tokens=64_000)
    assert (await canary.judged()).may_advance
    canary.set_share(5000)
    play(canary, {"tokens": 100})
    assert (await need_of(canary)).code == "per-call"
    play(canary, {"tokens": 100})
    assert (await canary.judged()).may_advance


async def test_pulling_in_an_outlier_does_not_complete_it(start):
    canary = start("tokens<+25%")
    play(canary, {"tokens": 100}, keys=SOME[1:])
    canary.report(own(canary, KEYS[len(SOME) :])[0], tokens=30_000)
    assert "far from the rest" in (await need_of(canary)).words


async def test_heavy_keys_that_raise_the_bill_hold_it(start):
    canary = start("tokens<+25%")
    play(canary, {"tokens": 100})
    for key in SOME[:20]:
        canary.report(key, count=80, tokens=500 if canary.is_candidates(key) else 100)
    assert (await need_of(canary)).code == "per-call"
    assert (await metrics_of(canary))["tokens"]["standing"] == "unknown"
    assert "The mean of all calls is past tokens<+25%" in await summary_of(canary)


async def test_a_drift_on_both_sides_does_not_hold_it(start):
    canary = start("tokens<+25%", steps=(500, 5000))
    play(canary, {"tokens": 100}, keys=SOME * 3)
    await canary.guard.save()
    canary.set_share(5000)
    play(canary, {"tokens": 300})
    assert (await canary.judged()).may_advance


async def test_it_takes_enough_calls_for_a_rare_fault_to_show(start):
    canary = start()
    play(canary, keys=SOME[:2000])
    assert (await need_of(canary)).code == "calls"
    play(canary, keys=SOME[2000:])
    assert (await canary.judged()).may_advance


@pytest.mark.parametrize("tokens", [100, 300])
async def test_each_prompt_is_held_to_the_limits(start, tokens):
    canary = start("tokens<+25%")
    canary.guard._by_name["small"] = canary.guard._by_name["p"]
    play(canary, {"tokens": 100})
    play(canary, {"tokens": 100}, {"tokens": tokens}, SOME[:160], name="small")
    # So few failures may be chance, though they are over 2% of its calls.
    for key in own(canary)[:2]:
        canary.report(key, False, name="small")
    need = (await canary.judged()).need
    expected = "small to come within tokens<+25%" if tokens == 300 else None
    assert (need and need.words.partition(":")[0]) == expected


def test_an_interval_past_the_limit_does_not_ask_for_proof():
    samples = Samples(Sample(50, 50, 100), Sample(50, 50, 140))
    compared = Comparison("tokens", samples, parse_limit("tokens<+25%"), (26, 54))
    assert "seems to be past tokens<+25%" in needs._seems_past(compared).words
    assert needs._seems_past(compared._replace(interval=(24, 56))) is None


async def test_reports_sent_again_prove_nothing_more(start):
    canary = start()
    for _ in range(12):
        play(canary, keys=SOME[:250])
        assert (await need_of(canary)).code == "proof"


@pytest.mark.parametrize(("late", "candidate"), [(1, 100), (400, 200)])
async def test_late_reports_from_before_a_step_decide_nothing(start, late, candidate):
    """To drop those of the keys that moved would end the first, and complete the second."""
    canary = start("tokens<+25%", steps=(500, 5000))
    earlier = {key: 2 if canary.is_candidates(key) else 1 for key in SOME}
    canary.set_share(5000)
    for key, version in earlier.items():
        canary.report(key, version=version, is_rendered=False, tokens=late)
    play(canary, {"tokens": 100}, {"tokens": candidate})
    assert (await need_of(canary)).code == "stray-reports"
    for _ in range(12):
        play(canary, {"tokens": 100}, {"tokens": candidate})
    judgement = await canary.judged()
    assert (judgement.may_advance, judgement.is_past) == (candidate == 100, candidate == 200)


async def test_a_prompt_with_no_calls_holds_the_last_step(start):
    canary = start()
    canary.database.connection.executescript("""
        INSERT INTO wsserver_steps SELECT 9, event, candidate, salt, share, since, 1, NULL
            FROM wsserver_steps;
        INSERT INTO wsserver_moves VALUES (9, 1, 'unused', 'production', 1, 1, 0, NULL, 0);
        INSERT INTO wsserver_labels VALUES ('unused', 'production', 1, 1, 9, '[]');
    """)
    play(canary)
    need = await need_of(canary)
    assert (need.code, need.words[:18]) == ("unused-prompt", "reports on unused:")


async def test_chosen_keys_are_no_sample_and_no_evidence(start):
    canary = start()
    choose(canary, SOME)
    play(canary, {"score": 1}, ok=False)
    assert (await need_of(canary)).code == "chosen-keys"
    assert not {"base", "candidate"} & (await metrics_of(canary))["failures"].keys()
    assert await canary.database.rows("SELECT * FROM wsserver_failures") == []


@pytest.mark.parametrize("steps", [(500, 5000), (5000,)], ids=["widening", "completing"])
@pytest.mark.parametrize(
    ("failing", "score", "is_held"), [(0, 0.9, False), (2, 1, False), (10, 1, True), (0, 0.2, True)]
)
async def test_chosen_keys_that_plainly_fail_hold_it(start, steps, failing, score, is_held):
    canary, staff = start("score>-5%", steps=steps), [f"staff-{n}" for n in range(20)]
    choose(canary, staff)
    play(canary, {"score": 1})
    for number, key in enumerate(staff):
        canary.report(key, number >= failing, score=score)
    judgement = await canary.judged()
    assert (judgement.may_advance, canary.ending) == (not is_held, None)
    assert ("It fails its chosen keys" in await summary_of(canary)) == is_held


async def test_limited_metrics_are_kept_however_many_came_first(start):
    canary = start("score>-5%")
    for number in range(40):
        canary.report("key", **{f"m{number}": 1})
        if number == 20:
            await canary.guard.save()
    canary.report(own(canary)[0], score=1)
    kept = await metrics_of(canary)
    assert (len(kept), kept["score"]["candidate"]) == (33, {"count": 1, "mean": 1})


async def test_buckets_go_with_their_share_and_the_last_figures_stay(start):
    async def stored():
        await canary.guard.save()
        query = "SELECT DISTINCT since FROM wsserver_buckets WHERE metric = 'score'"
        return await canary.database.rows(query)

    canary = start(steps=STEPS)
    play(canary, {"score": 1})
    assert await stored() == [(1,)]
    canary.set_share(2500)
    assert await stored() == []
    play(canary, {"score": 1})
    figures = await metrics_of(canary)
    await canary.database.rows("UPDATE wsserver_steps SET event = 'completed'")
    await failures.forget(canary.database, [canary.split.salt])
    canary.report("late", score=1)
    assert (await stored(), (await metrics_of(canary))["score"]) == ([], figures["score"])


async def test_renders_that_come_after_the_end_leave_its_verdict(start):
    canary = start("tokens<+25%")
    play(canary, {"tokens": 100}, {"tokens": 200})
    await canary.judged()
    canary.guard.add_renders(canary.split.salt, canary.split.since, "candidate", 500)
    assert (await metrics_of(canary))["tokens"]["standing"] == "past"


async def test_what_the_store_refuses_is_saved_later(start, monkeypatch):
    async def refuse(*_):
        play(canary, {"score": 1}, keys=own(canary)[:5])
        raise Unavailable("down")

    canary = start()
    play(canary, {"score": 1}, keys=own(canary)[:7])
    with monkeypatch.context() as patch:
        patch.setattr(outcomes.OutcomeTable, "measure", refuse)
        await canary.guard.try_saving()
    assert (await metrics_of(canary))["score"]["candidate"]["count"] == 12
