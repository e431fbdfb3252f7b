"""What counts as a failure, and what is kept of the keys that failed."""

import asyncio
from contextlib import suppress

import pytest

import wsserver
from tests import wires
from tests.canary.conftest import KEYS, canary_of, chosen
from tests.client.test_javascript import script
from tests.support import request, until
from wsserver.canary import guard
from wsserver.db.database import Lane
from wsserver.prompt.canary import hash_of
from wsserver.protocol.mcp_versions import OUR_KEY
from wsserver.registry import node_of

HEAD = "---\narguments: [{name: n, type: integer}]\n---\n"
RAISES = "{{ 1 // n }}"
RAISES_IN_A_THREAD = "{% for _ in range(4000) %}{% endfor %}" + RAISES


async def rows(client, query, *values):
    database = node_of(client.registry).catalog.source.database
    return await database.write(Lane.WRITES, lambda writing: writing.rows(query, *values))


async def hashes_in(client):
    query = "SELECT hash FROM wsserver_failures UNION ALL SELECT hash FROM wsserver_failed_keys"
    return len(await rows(client, query))


def split_of(client):
    return node_of(client.registry).catalog.snapshot.candidates["production"]["a"].split


def has_ended(canary):
    return canary["state"] == "ended"


@pytest.fixture
async def plain(node, tmp_path):
    client = await node(tmp_path / "store.db", tools=True)
    await client.publish("a", HEAD + "{{ n }}")
    return client


async def start(client, text):
    await client.publish("a", HEAD + text, label="staging")
    await client.wait(await client.promote("a@staging", "production", percent=20))


@pytest.mark.parametrize("way", ["get", "thread", "batch", "tool", "registry", "replica"])
async def test_a_candidate_that_raises_is_ended(plain, stack, way):
    await start(plain, RAISES_IN_A_THREAD if way == "thread" else RAISES)
    replica, given = await plain.replica(), {"n": 0}
    wire = await stack.enter_async_context(wires.websocket(plain.server))
    for key in KEYS:
        with suppress(wsserver.InvalidArguments):
            if way == "replica":
                replica.render("a", given, key=key)
            elif way == "batch":
                await plain.batch([("a", given)], key=key)
            elif way == "tool":
                call = {"name": "get_prompt", "arguments": {"name": "a", "arguments": given}}
                await wire.ask(request("tools/call", {**call, "_meta": {OUR_KEY: {"key": key}}}))
            else:
                await (plain.registry if way == "registry" else plain).get("a", given, key=key)
    canary = await until(lambda: canary_of(plain), has_ended)
    assert (canary["author"], canary["base"]["failures"]) == ("guard", 0)


async def test_bad_arguments_fail_both_sides_and_a_strangers_fail_neither(plain, node, tmp_path):
    await start(plain, "{{ n }}!")
    stranger = await node(tmp_path / "store.db", public=True)
    for key in KEYS[:3]:
        for caller in (stranger, plain):
            with pytest.raises(wsserver.InvalidArguments):
                await caller.get("a", key=key)
    await canary_of(stranger)
    canary = await canary_of(plain)
    assert canary["base"]["failures"] + canary["candidate"]["failures"] == 3


async def test_a_report_takes_only_a_boolean(plain):
    for ok in ("false", 0.02, 0, 1, None, [], ValueError()):
        with pytest.raises(wsserver.InvalidArguments, match="True or False"):
            plain.report("a@1", key="k", ok=ok)
    names = await script(
        plain.server.url,
        """const slips = [{ok: "false"}, {ok: 0.02}, {ok: undefined}, {ok: null}, {score: 0},
          {ok: true, user: 1}, new Error("x"), [], null, Promise.resolve(false)];
        const tries = [...slips, {}, {ok: false, key: 1}]
          .map(async (each) => client.report("a@1", each));
        return (await Promise.allSettled(tries)).map(({reason}) => reason?.name ?? "taken");""",
    )
    assert names == ["TypeError"] * 10 + ["taken"] * 2


async def test_the_evidence_spans_shares_and_nodes(client, node, store):
    await client.promote("a@staging", "production", percent=10)
    split = split_of(client)
    keys = [key for key in range(1000) if split.is_candidates(hash_of(split.salt, str(key)))]
    for percent, key in [(11, keys[0]), (12, keys[0]), (13, keys[1])]:
        other = await node(store)
        other.report("a@3", key=key, ok=False)
        await until(lambda: canary_of(client), lambda each: each["candidate"]["failedKeys"])
        await client.wait(await client.promote("a@3", "production", percent=percent))
    assert await hashes_in(client) == 2
    for key in keys[2:4]:
        client.report("a@3", key=key, ok=False)
    canary = await until(lambda: canary_of(client), has_ended)
    assert "it had 10% and then 12% and then 13% of the keys" in canary["summary"]


async def test_a_step_that_comes_before_the_guards_is_refused(client, monkeypatch):
    monkeypatch.setattr(guard.Guard, "check", lambda _: asyncio.sleep(0))
    await client.promote("a@staging", "production", percent=20)
    async with wsserver.connect(client.server.url) as app:
        for key in await chosen(client):
            app.report("a@3", key=key, ok=False)
    for percent in (50, None):
        with pytest.raises(wsserver.Conflict, match="The candidate is worse") as refusal:
            await client.promote("a@3", "production", percent=percent)
        assert [each["code"] for each in refusal.value.findings] == ["undone"]
    await client.promote("a@3", "production", percent=10)
    await client.promote("a@3", "production", accept=["undone"])


@pytest.mark.parametrize("finish", ["rollback", "complete"])
async def test_no_hash_outlasts_its_canary(client, finish):
    await client.promote("a@staging", "production", percent=10, guard=False)
    split, own = split_of(client), node_of(client.registry).guard
    client.report("a@2", key="early", ok=False)
    await until(lambda: hashes_in(client), bool)
    await (client.rollback("a") if finish == "rollback" else client.promote("a@3", "production"))
    assert await hashes_in(client) == 0
    # As on a node that has yet to hear of the end.
    own.add_raised(split, "base", 2)
    await own.save()
    assert await hashes_in(client) == 0
    await rows(client, "INSERT INTO wsserver_failed_keys VALUES (?, ?, 1)", split.salt, split.since)
    await until(lambda: hashes_in(client), lambda count: count == 0)


async def test_failures_that_a_node_of_schema_2_stores_are_weighed(client):
    await client.promote("a@staging", "production", percent=20)
    split = split_of(client)
    for key in await chosen(client):
        row = split.salt, split.since, hash_of(split.salt, key) >> 1
        await rows(client, "INSERT INTO wsserver_failed_keys VALUES (?, ?, ?)", *row)
    assert (await until(lambda: canary_of(client), has_ended))["author"] == "guard"
