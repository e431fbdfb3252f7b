"""One key gets one version, wherever it asks."""

import re
import uuid

import pytest

import wsserver
from tests import wires
from tests.canary.conftest import KEYS, chosen, chosen_by
from tests.client import drivers
from tests.support import ROOT, eventually, free_port, request
from wsserver.prompt.canary import WHOLE, as_key, hash_of


def test_the_manuals_vectors():
    page = (ROOT / "docs/reference/methods.md").read_text()
    vectors = re.findall(r"^\| `(\w{16})` \| `(.+)` \| (\d+) \|$", page, re.MULTILINE)
    assert len(vectors) >= 3
    assert [hash_of(salt, key) % WHOLE for salt, key, _ in vectors] == [int(v[2]) for v in vectors]


def test_a_key_is_text_an_integer_or_a_uuid():
    given = uuid.UUID(int=1)
    assert [*map(as_key, (7, 0, "é", given, "", None))] == ["7", "0", "é", str(given), None, None]
    for bad in (True, 1.5, b"x", ["secret"], "secret" * 200, "\ud800"):
        with pytest.raises(wsserver.InvalidArguments, match="Invalid key") as caught:
            as_key(bad)
        assert "secret" not in str(caught.value)


async def test_nodes_replicas_caches_and_javascript_agree(client, node, store, connect, tmp_path):
    early = await (await connect()).replica(cache=tmp_path / "early")
    for percent in (20, 45.5):
        receipt = await client.promote("a@staging", "production", percent=percent)
        assert (await client.wait(receipt))["complete"]
        expected = await chosen(client)
        assert chosen_by(early) == expected != set()
    other = await node(store)
    late = await other.replica(cache=tmp_path / "late")
    assert await chosen(other) == chosen_by(late) == expected
    assert (late.render("a").version, late.render("a@3").version) == (2, 3)
    assert late.render("a@2", key=min(expected)).version == 2
    [batched] = await other.batch([("a", {})], key=min(expected))
    assert (batched.version, batched.key) == (3, min(expected))

    offline = await connect(f"ws://127.0.0.1:{free_port()}")
    assert chosen_by(await offline.replica(cache=tmp_path / "late")) == expected
    async with wsserver.Registry(store=store) as registry:
        assert await chosen(registry) == expected
    async with drivers.javascript(other.server.url) as driver:
        texts = {key: (await driver.call("get", "a", {}, {"key": key}))["text"] for key in KEYS}
    assert {key for key in KEYS if texts[key] == "New"} == expected


async def test_a_cache_drops_a_canary_that_ended_while_it_was_away(client, tmp_path):
    await client.promote("a@staging", "production", percent=50)
    async with wsserver.connect(client.server.url) as before:
        assert chosen_by(await before.replica(cache=tmp_path / "cache"))
    await client.rollback("a")
    assert chosen_by(await client.replica(cache=tmp_path / "cache")) == set()


async def test_each_step_reaches_replicas_and_those_who_watch(client, connect):
    agent = await connect()
    replica, changes = await agent.replica(), agent.changes()
    await anext(changes)
    await client.promote("a@staging", "production", percent=50)
    assert [each.name for each in (await anext(changes)).put] == ["a"]
    await eventually(lambda: chosen_by(replica))
    await client.promote("a@staging", "production")
    await eventually(lambda: chosen_by(replica) == set(KEYS))
    await changes.aclose()


async def test_live_follows_its_keys_side(client):
    await client.promote("a@staging", "production", percent=50)
    inside = await chosen(client)
    async with drivers.javascript(client.server.url) as driver:
        theirs, others = (
            driver.begin("liveFor", "a", min(k)) for k in (inside, set(KEYS) - inside)
        )
        assert ((await theirs())["version"], (await others())["version"]) == (3, 2)
        await client.rollback("a")
        assert (await theirs())["version"] == 2
        await client.promote("a@1", "production", accept=["discards"])
        # The end of the canary changed nothing for it, so this is the next that it gets.
        assert (await others())["version"] == 1


async def test_the_tool_takes_a_key_as_a_get_does(client, node, store):
    await client.promote("a@staging", "production", percent=50)
    meta = {"wsserver/prompt": {"key": min(await chosen(client))}}
    params = {"name": "get_prompt", "arguments": {"name": "a"}, "_meta": meta}
    async with wires.websocket((await node(store, tools=True)).server) as wire:
        reply = await wire.ask(request("tools/call", params))
    assert reply["result"]["content"] == [{"type": "text", "text": "New"}]
