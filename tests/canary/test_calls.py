"""A call counts once in the rate of failures, however late or often it is reported."""

import asyncio
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.canary.ramp_simulation import KEYS, RampSimulation
from tests.canary.test_judging import metrics_of
from wsserver.canary import outcomes
from wsserver.client import reporting
from wsserver.client.outcomes import Outcome

# The label of a report of a result, and of one that names a version.
RESULT, NAMED = "production", None


@pytest.fixture
def canary():
    with closing(RampSimulation(0, (), (5000,))) as canary:
        yield canary


def rates(row):
    return row["base"]["mean"], row["candidate"]["mean"]


@pytest.mark.parametrize("label", [RESULT, NAMED])
@pytest.mark.parametrize("calls", [1, 5])
@pytest.mark.parametrize("share", [0, 1000], ids=["before the canary", "before a step"])
async def test_late_reports_are_calls(canary, label, calls, share):
    def report(key, **options):
        for _ in range(calls):
            canary.report(key, canary.chance.random() > 0.2, label=label, **options)

    canary.set_share(share)
    late = {key: 1 + canary.is_candidates(key) for key in KEYS[:2000]}
    for key in late if share else ():
        side = canary.split.side_of(key)
        canary.guard.add_renders(canary.split.salt, canary.split.since, side, calls)
    canary.set_share(5000)
    for key, version in late.items():
        report(key, version=version, is_rendered=False)
    for key in KEYS[2000:3000]:
        report(key)
    row = (await metrics_of(canary))["failures"]
    sides = (await outcomes.standings(canary.database, [canary.split]))[canary.split].sides
    assert row["verdict"] == "cannot tell yet"
    assert (*rates(row), sides["base"].rate) == pytest.approx([0.2] * 3, abs=0.04)


@pytest.mark.parametrize("labels", [(RESULT, NAMED), (RESULT, RESULT), (NAMED, NAMED)], ids=str)
@pytest.mark.parametrize("seconds", [{False}, {True}, {False, True}], ids=str)
async def test_a_second_report_is_no_second_call(canary, labels, seconds):
    for number, key in enumerate(KEYS):
        ok = number % (10 if canary.is_candidates(key) else 20) > 0
        canary.report(key, ok or False in seconds, label=labels[0])
        if ok in seconds:
            canary.report(key, ok, label=labels[1], is_rendered=False)
    assert rates((await metrics_of(canary))["failures"]) == pytest.approx((0.05, 0.1), rel=0.15)


async def test_feedback_needs_no_renders_and_leaves_out_earlier_calls(canary):
    for number, key in enumerate(KEYS):
        if number < 3000:
            canary.report(key, label=RESULT, is_rendered=False)
        if number % 10 == 0:
            canary.report(key, False, is_rendered=False)
    assert rates((await metrics_of(canary))["failures"]) == pytest.approx((0.1, 0.1), rel=0.2)


async def test_a_rates_interval_is_within_100_points_and_the_guard_says_its_test(canary):
    for key in KEYS[:80]:
        canary.report(key, not canary.is_candidates(key), label=RESULT)
    assert (await metrics_of(canary))["failures"]["high"] == 1
    canary.set_share(1000)
    for key in KEYS[:200]:
        canary.report(key, not canary.is_candidates(key), label=RESULT)
    assert "the guard's test of failed keys" in (await canary.judged()).figures


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
async def test_a_paused_ramps_new_hold_is_told(client):
    await client.promote("a@3", "production", ramp=[10, 50])
    await client.pause("a")
    receipt = await client.promote("a@3", "production", hold=120)
    assert "sets its hold to 2" in receipt["warnings"][0]


@pytest.mark.parametrize("answers", [0, 3])
async def test_closing_goes_on_while_the_server_answers(monkeypatch, caplog, answers):
    sent = []

    async def call(_, params):
        if len(sent) == answers:
            await asyncio.Event().wait()
        sent.append(params)
        # The first wait is over at any suspension.
        if len(sent) > 1:
            await asyncio.sleep(0)
        return {}

    monkeypatch.setattr(reporting, "LAST_REPORT_SECONDS", 0)
    reporter, channel = reporting.Reporter(), SimpleNamespace(call=call)
    for key in KEYS[:600]:
        reporter.add(Outcome("p", 1, None, key, True), [2], is_closed=False)
    connection = SimpleNamespace(is_connected=True, run=lambda send, **_: send(channel))
    await reporter.report_before_closing(connection)
    assert len(sent) == answers
    assert ("could not send: 1,200" in caplog.text) == (not answers)
