"""Reports, and the guard that reads them."""

import asyncio
import logging

import pytest

import wsserver
from tests import wires
from tests.canary.conftest import KEYS, canary_of, chosen, chosen_by
from tests.client import drivers
from tests.support import eventually, free_port, request, until
from tests.timing import NEVER, seconds
from wsserver.canary.outcomes import OutcomeTable
from wsserver.client import reporting
from wsserver.protocol import spec
from wsserver.protocol.params import checker_of


def figures(canary, side):
    return [canary[side][key] for key in ("renders", "reports", "failures", "failedKeys")]


async def test_a_worse_candidate_is_ended_once_whatever_node_hears(client, node, store, caplog):
    caplog.set_level(logging.INFO, "wsserver")
    nodes = [client, await node(store)]
    start = await client.promote_all("staging", "production", percent=10)
    await client.wait(start)
    replicas = [await each.replica() for each in nodes]
    for key in KEYS:
        for each, replica in zip(nodes, replicas, strict=True):
            result = replica.render("b", key=key)
            each.report(result, ok=result.text == "Base")
    await eventually(lambda: not any(chosen_by(each, "a") for each in replicas))
    [ending, *_] = await client.revisions()
    assert (ending["revision"], ending["author"]) == (start["revision"] + 1, "guard")
    assert "The candidate is worse: it has 10% of the keys" in ending["message"]
    assert [each["canary"]["event"] for each in ending["changes"]] == ["ended", "ended"]
    canary = await canary_of(client)
    assert (canary["state"], canary["verdict"], canary["author"]) == ("ended", "worse", "guard")
    assert (await client.get("a")).version == 2
    assert "user-" not in caplog.text


async def test_one_key_counts_once_and_each_share_has_its_own_figures(client, node, store, connect):
    await client.wait(await client.promote("a@staging", "production", percent=10))
    other, inside = await node(store), await chosen(client)
    key, outside = min(inside), min(set(KEYS) - inside)
    for each in (client, other):
        for _ in range(50):
            await each.report("a@3", key=key, ok=False)
        each.report(await each.get("a"), ok=False)
    client.report("a@2", key=outside, ok=True)
    # None of these is what the canary gave, so no side's rate has them.
    for version, its_key in [(3, outside), (2, key), (1, max(inside))]:
        client.report(f"a@{version}", key=its_key, ok=False)
    client.report(await client.get("a@staging", key=key), ok=False)

    def has_all(canary):
        keyless = canary["keylessRenders"], canary["keylessReports"]
        failures = canary["base"]["failedKeys"], canary["candidate"]["failures"]
        return (*keyless, *failures) == (2, 2, 1, 100)

    canary = await until(lambda: canary_of(client), has_all)
    assert figures(canary, "candidate") == [len(inside), 100, 100, 1]
    assert figures(canary, "base") == [len(KEYS) - len(inside), 1, 0, 1]
    assert (canary["state"], canary["verdict"]) == ("running", "not worse")
    assert canary["base"]["low"] == 0 < canary["base"]["high"] < 0.05

    await client.promote("a@3", "production", percent=20)
    canary = await canary_of(client)
    assert (figures(canary, "candidate"), canary["verdict"]) == ([0] * 4, "no reports")


@pytest.mark.parametrize("before", [50, 90, None], ids=["narrowed", "much narrowed", "other label"])
async def test_late_feedback_does_not_bias_the_guard(client, before):
    if before:
        await client.promote("a@staging", "production", percent=before)
    replica = await client.replica("production" if before else "staging")
    results = [replica.render("a", key=key) for key in range(600)]
    receipt = await client.promote("a@staging", "production", percent=10, guard=False)
    assert ("does not widen" in str(receipt.get("warnings"))) == bool(before)
    for result in results:
        client.report(f"a@{result.version}", key=result.key, ok=False)

    def has_all(canary):
        return canary["base"]["failedKeys"] + canary["candidate"]["failedKeys"] == len(results)

    # Every key has failed, so the candidate has about its share of them, whatever the salt.
    assert (await until(lambda: canary_of(client), has_all))["candidate"]["failedKeys"] < 110


async def test_after_the_guard_has_ended_it(client, monkeypatch):
    start = await client.promote("a@staging", "production", percent=10)
    await client.wait(start)
    monkeypatch.setattr(reporting, "REPORT_SECONDS", NEVER)
    async with wsserver.connect(client.server.url) as slow:
        inside = chosen_by(await slow.replica())
        for key in inside:
            client.report("a@3", key=key, ok=False)
        canary = await until(lambda: canary_of(client), lambda each: each["state"] == "ended")
    assert "rate" not in canary["candidate"]
    assert "calls" not in (await client.revisions())[0]["message"].partition("against")[0]
    canary = await until(lambda: canary_of(client), lambda each: "rate" in each["candidate"])
    assert canary["candidate"]["renders"] == len(inside)

    with pytest.raises(wsserver.Conflict, match="rollback by guard"):
        await client.promote("a@3", "production", percent=50, revision=start["revision"])
    with pytest.raises(wsserver.Conflict, match="already ended as a canary by guard"):
        await client.rollback("a")
    assert (await client.rollback("a", overwrite=True))["changes"][0]["to"] == 1


async def test_with_no_guard_it_only_says_so(client, tmp_path, store):
    await client.promote("a@staging", "production", percent=20, guard=False)
    async with drivers.javascript(client.server.url) as driver:
        for key in await chosen(client):
            await driver.call("getAndReport", "a", key, False)
        canary = await until(lambda: canary_of(client), lambda each: each["verdict"] == "worse")
    assert (canary["state"], canary["guard"]) == ("running", False)
    assert not any(b"user-" in path.read_bytes() for path in tmp_path.glob("prompts.db*"))
    for percent in (50, None):
        plan = await client.promote("a@3", "production", percent=percent, dry_run=True)
        assert plan["warnings"][0].startswith("The candidate is worse")


async def test_a_job_that_only_reports_and_closes_is_heard(client):
    await client.promote("a@staging", "production", percent=20)
    async with drivers.javascript(client.server.url) as driver:
        await driver.call("reportAndClose", "a@3", min(await chosen(client)))
    assert (await canary_of(client))["candidate"]["failedKeys"] == 1


async def test_closing_in_an_outage_says_that_reports_are_lost(caplog):
    async with wsserver.connect(f"ws://127.0.0.1:{free_port()}") as client:
        client.report("a@3", key="k", ok=False)
    assert "reports that it could not send" in caplog.text
    client.report("a@3", key="k", ok=False)
    assert "The client is closed, so reports are lost" in caplog.text


async def test_the_guard_ends_only_the_canary_that_it_judged(client, node, store):
    await client.promote("a@staging", "production", percent=10)
    async with wsserver.Registry(store=store) as registry:
        guarding = wsserver.registry.node_of(registry)
        judged = guarding.catalog.snapshot.candidates["production"]["a"].split
        for percent in (20, 100):
            await client.promote("a@3", "production", percent=percent)
            assert (await guarding.end_canary(judged, "Late"))["changes"] == []


async def test_a_node_that_stops_during_a_save_adds_no_figure_twice(client, store, monkeypatch):
    await client.promote("a@staging", "production", percent=10)
    committed, stopping, add = asyncio.Event(), asyncio.Event(), OutcomeTable.add

    async def add_and_linger(table, split, unsaved):
        await add(table, split, unsaved)
        committed.set()
        await stopping.wait()

    monkeypatch.setattr(OutcomeTable, "add", add_and_linger)
    async with wsserver.Registry(store=store) as embedded:
        await embedded.get("a")
        await committed.wait()
        asyncio.get_running_loop().call_later(seconds(0.05), stopping.set)
    assert (await canary_of(client))["keylessRenders"] == 1


async def test_strangers_cannot_report(client, node, store, caplog):
    await client.promote("a@staging", "production", percent=10)
    public = await node(store, public=True)
    for key in await chosen(client):
        public.report("a@3", key=key, ok=False)
    await eventually(lambda: "count only in local use" in caplog.text)
    assert (await canary_of(public))["verdict"] == "no reports"


async def test_reports_wait_out_an_outage(client, store, stack):
    await client.promote("a@staging", "production", percent=50, guard=False)
    port = free_port()
    blocking = await asyncio.to_thread(wsserver.connect_blocking, f"ws://127.0.0.1:{port}")
    stack.push_async_callback(asyncio.to_thread, blocking.close)
    for key in [*await chosen(client)][:5]:
        blocking.report("a@3", key=key, ok=True)
        blocking.report("a@3", key=key, ok=False)
    await stack.enter_async_context(wsserver.serve(wsserver.Registry(store=store), port=port))
    canary = await until(lambda: canary_of(client), lambda each: each["candidate"]["failures"])
    assert figures(canary, "candidate")[1:] == [10, 5, 5]
    with pytest.raises(wsserver.InvalidArguments, match="greet@7"):
        blocking.report("a", ok=False)


BAD_SUMS = [1, "ab", [1], [1, 2, 3], [0, 1], [2, 1], [1.0, 1], [1, "1"], [1, None], [1, -2e12]]
BAD_METRICS = [{"Cost": [1, 1]}, *({"cost": each} for each in BAD_SUMS)]


@pytest.mark.parametrize("metrics", BAD_METRICS)
def test_a_malformed_metric_is_refused(metrics):
    with pytest.raises(wsserver.InvalidArguments):
        checker_of(spec.ReportParams)({"outcomes": [["a", 3, None, "k", True, 1, metrics, None]]})


@pytest.mark.parametrize("entry", [["a", 3, None, 1.5, False, 1], ["a", 3, None, "k", 0, 1], "a"])
async def test_a_malformed_outcome_is_refused(server, entry):
    async with wires.websocket(server) as wire:
        reply = await wire.ask(request("wsserver/report", {"outcomes": [entry]}))
    assert reply["error"]["code"] == -32602
