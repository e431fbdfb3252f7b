"""How often each version was rendered."""

import asyncio
from contextlib import suppress

import pytest

import wsserver
from tests import wires
from tests.client import drivers
from tests.production.test_operating import samples
from tests.proxy import Proxy
from tests.support import eventually, request, until, write
from tests.support import wsserver as command
from tests.timing import seconds
from wsserver.canary.outcomes import OutcomeTable
from wsserver.db.database import unavailable
from wsserver.fleet.render_table import RenderTable


def counts(stats):
    return {
        (prompt["name"], each.get("version")): (each["servers"], each["replicas"], "last" in each)
        for prompt in stats["prompts"]
        for each in prompt["versions"]
    }


async def test_every_nodes_and_replicas_renders_are_summed_and_kept(node, store, agent):
    first = await node(store)
    await first.publish("p", "one {{ x }}")
    await first.publish("unused", "never")
    async with wsserver.serve(wsserver.Registry(store=store), port=0) as second:
        replica = await agent(second.url, "agent")
        await replica.client.batch([("p", {"x": 1}), ("p", {"x": 2}), ("p", {})])
        replica.render("p", {"x": 3})
        await first.wait(await first.publish("p", "two {{ x }}"))
        for _ in range(3):
            replica.render("p", {"x": 4})
        await first.get("p@1", {"x": 5})
        await replica.client.__aexit__()
    async with wsserver.Registry(store=store) as embedded:
        await embedded.get("p", {"x": 6})
    expected = {("p", 2): (1, 3, True), ("p", 1): (3, 1, True), ("unused", 1): (0, 0, False)}
    assert counts(await first.stats()) == expected
    await first.archive("p")
    assert [prompt["name"] for prompt in (await first.stats())["prompts"]] == ["unused"]
    assert (await first.stats("p"))["prompts"][0]["servers"] == 4
    with pytest.raises(wsserver.NotFound):
        await first.stats("nope")


async def test_a_node_that_stops_during_a_save_counts_nothing_twice(node, tmp_path, monkeypatch):
    client, committed, add = await node(tmp_path / "store.db"), asyncio.Event(), RenderTable.add
    await client.publish("p", "one")

    async def add_and_linger(table, tallies):
        await add(table, tallies)
        committed.set()
        await stopping.wait()

    stopping = asyncio.Event()
    monkeypatch.setattr(RenderTable, "add", add_and_linger)
    async with wsserver.Registry(store=tmp_path / "store.db") as embedded:
        await embedded.get("p")
        await committed.wait()
        asyncio.get_running_loop().call_later(seconds(0.05), stopping.set)
    assert counts(await client.stats()) == {("p", 1): (1, 0, True)}


async def test_no_value_leaves_a_replica_and_counts_outlast_an_outage(node, tmp_path, agent, stack):
    client = await node(tmp_path / "store.db")
    await client.publish("p", "{{ x }}")
    proxy = await stack.enter_async_context(Proxy(client.server.port))
    replica = await agent(proxy.url, "agent")
    proxy.is_down = True
    proxy.cut()
    await eventually(lambda: not replica.client.is_connected)
    replica.render("p", {"x": "a secret"})
    sent = []
    with pytest.MonkeyPatch.context() as patch:
        answer = wsserver.protocol.session.Session.answer
        patch.setattr(
            "wsserver.protocol.session.Session.answer",
            lambda self, data: (sent.append(data), answer(self, data))[1],
        )
        proxy.is_down = False
        await until(client.stats, lambda stats: counts(stats) == {("p", 1): (0, 1, True)})
    assert any(b"wsserver/report" in each for each in sent)
    assert not any(b"secret" in each for each in sent)


async def test_a_report_of_what_does_not_exist_is_dropped(node, store):
    client = await node(store)
    await client.publish("p", "one")
    digest = (await client.get("p")).digest
    renders = [["p", "0" * 64, 5], ["nope", digest, 5], ["p", "\0", 5], ["p", digest, 2]]
    async with wires.websocket(client.server) as wire:
        assert "result" in await wire.ask(request("wsserver/report", {"renders": renders}))
        assert "error" in await wire.ask(
            request("wsserver/report", {"renders": [["p", digest, -1]]})
        )
    assert counts(await client.stats()) == {("p", 1): (1, 2, True)}


async def test_a_folder_its_functions_and_its_old_replicas(
    start, tmp_path, agent, by_hand, monkeypatch
):
    monkeypatch.setattr("wsserver.fleet.usage.PROMPTS_PER_PAGE", 1)
    folder = write(tmp_path / "work", {"p.md": "one"})
    registry = wsserver.Registry(folder)
    registry.prompt(name="f")(lambda: "From Python")
    server = await start(registry)
    replica = await agent(server.url, "agent")
    old = replica.render("p").digest
    write(folder, {"p.md": "two"})
    await eventually(lambda: replica.revision == 2)
    await replica.client.get("f")
    with suppress(wsserver.NotFound):
        replica.render("nope")
    await by_hand(server)
    stats = await until(replica.client.stats, lambda stats: stats["prompts"][1]["replicas"])
    function, file = stats["prompts"]
    assert (function["servers"], stats["uncounted"]) == (1, 1)
    assert [(each["labels"], each["replicas"]) for each in file["versions"]] == [
        *((["production"], 0), ([], 1))
    ]
    assert file["versions"][1]["digest"] == old


async def test_a_prompt_with_many_versions_comes_in_pages(node, store, monkeypatch):
    client = await node(store)
    for name, versions in [("a", 2), ("many", 8), ("z", 2)]:
        for version in range(1, versions + 1):
            await client.publish(name, f"Version {version}")
            await client.get(name)
    await client.promote("many@2", "old")
    whole = await client.stats()
    monkeypatch.setattr("wsserver.fleet.usage.VERSIONS_PER_PAGE", 3)

    def versions_in(stats):
        return [[each["version"] for each in prompt["versions"]] for prompt in stats["prompts"]]

    pages, params = [], {}
    async with wires.websocket(client.server) as wire:
        while params.get("cursor", "") is not None:
            page = (await wire.ask(request("wsserver/stats", params)))["result"]
            pages.append(versions_in(page))
            params = {"cursor": page.get("nextCursor")}
        assert "error" in await wire.ask(request("wsserver/stats", {"cursor": "many@x"}))
    assert pages == [[[2, 1]], [[8, 7, 6, 2]], [[5, 4, 3]], [[1]], [[2, 1]]]
    assert await client.stats() == whole
    async with drivers.javascript(client.server.url) as driver:
        assert await driver.call("stats") == whole
        few = await driver.call("stats", "many", {"versions": 2})
    assert (versions_in(few), few["prompts"][0]["servers"]) == ([[8, 7, 2]], 8)


@pytest.mark.parametrize("table", [RenderTable, OutcomeTable])
async def test_figures_that_are_not_saved_are_said_to_be(node, tmp_path, stack, table):
    client, other = await node(tmp_path / "store.db"), await node(tmp_path / "store.db")
    http = await stack.enter_async_context(wires.http(client.server))
    await client.publish("p", "one")
    await client.publish("p", "two", label="staging")
    await client.promote("p@staging", "production", percent=10)
    await client.replica()

    async def fail(*_):
        raise unavailable("database or disk is full")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(table, "add", fail)
        await client.get("p")
        stats = await client.stats()
        assert "disk is full" in stats["unsaved"]
        assert "not saved" in stats["prompts"][0]["canaries"][0]["summary"]
        assert (await samples(http))["wsserver_figures_saved",] == 0
        done = await command("stats", "--url", client.server.url)
        assert ("not saved" in done.stderr, "unused" in done.stdout) == (True, False)
        await until(other.stats, lambda stats: "cannot write" in stats.get("unsaved", ""))
    stats = await client.stats()
    assert ("unsaved" in stats, stats["prompts"][0]["servers"]) == (False, 1)
    assert (await samples(http))["wsserver_figures_saved",] == 1
