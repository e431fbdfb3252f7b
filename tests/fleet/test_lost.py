"""Clients and nodes that went without a word."""

import pytest

import wsserver
from tests.fleet.conftest import given_up, rows_of_others, states_become
from tests.proxy import Proxy
from tests.support import request, until
from tests.support import wsserver as command
from wsserver.access import tokens
from wsserver.db.database import Lane
from wsserver.fleet import fleet, sightings, watchers
from wsserver.registry import node_of


@pytest.fixture
def short_memory(monkeypatch):
    monkeypatch.setattr(fleet, "TIDY_SECONDS", 0)
    monkeypatch.setattr(sightings, "LISTED_SECONDS", -1)


def names(listed):
    return [each["name"] for each in listed]


async def age_rows(client, seconds):
    query = "UPDATE wsserver_nodes SET heard = heard - ?"
    database = node_of(client.registry).catalog.source.database
    await database.write(Lane.WRITES, lambda writing: writing.rows(query, seconds))


async def test_one_that_never_confirmed_stays_named(node, tmp_path, by_hand, agent, short_memory):
    client = await node(tmp_path / "store.db")
    await client.publish("p", "one")
    await agent(client.server.url, "fine")
    earlier = await by_hand(client.server, client={"id": "1", "name": "earlier"})
    await earlier.ask(request("wsserver/acknowledge", {"id": "1", "revision": 1}))
    await earlier.socket.close()
    frozen = await by_hand(client.server, client={"id": "2", "name": "frozen"})
    receipt = await client.publish("p", "two")
    await frozen.socket.close()

    async def remembered():
        return {who.name for who, _ in node_of(client.registry).fleet.watchers.records()}

    await states_become(client, [("fine", "current")])
    await until(remembered, lambda found: found == {"fine", "frozen"})
    rollout = await client.wait(receipt, timeout=0)
    assert (rollout["complete"], rollout["clients"]) == (False, 2)
    assert names(rollout["waiting"]) == ["frozen"]
    assert (await client.wait(await client.publish("p", "three")))["complete"]


async def test_a_crowd_of_closed_clients_does_not_push_it_out(
    node, tmp_path, by_hand, agent, monkeypatch
):
    monkeypatch.setattr(watchers, "MAX_GONE", 10)
    client = await node(tmp_path / "store.db")
    frozen = await by_hand(client.server, client={"id": "1", "name": "frozen"})
    receipt = await client.publish("p", "one")
    await frozen.socket.close()
    for _ in range(15):
        async with wsserver.connect(client.server.url, name="job") as job:
            await job.replica()
    assert len((await client.clients())["clients"]) <= 11
    assert names((await client.wait(receipt, timeout=0))["waiting"]) == ["frozen"]


async def test_a_silent_node_stays_named_for_the_write_that_it_missed(
    node, store, by_hand, monkeypatch
):
    client, other = await node(store), await node(store)
    await by_hand(other.server, client={"id": "1", "name": "stranded"})
    await states_become(client, [("stranded", "behind")])
    await until(client.clients, lambda found: len({each["name"] for each in found["nodes"]}) == 2)
    silenced = node_of(other.registry).fleet
    monkeypatch.setattr(silenced, "_table", None)
    receipt = await client.publish("p", "one")
    await age_rows(client, 7 * 24 * 3600)
    await until(lambda: given_up(client), bool)
    rollout = await client.wait(receipt, timeout=0)
    assert (len(rollout["waitingNodes"]), names(rollout["waiting"])) == (1, ["stranded"])
    later = await client.wait(await client.publish("p", "two"))
    assert (later["complete"], later["nodes"]) == (True, 1)
    assert "unsaved" not in await client.stats()


async def test_one_that_moved_to_another_node_leaves_no_trace(node, store, stack, monkeypatch):
    monkeypatch.setattr(sightings, "SILENT_SECONDS", -1)
    client = await node(store)
    await client.publish("p", "one")
    async with wsserver.serve(wsserver.Registry(store=store), port=0) as first:
        proxy = await stack.enter_async_context(Proxy(first.port, client.server.port))
        roaming = await stack.enter_async_context(wsserver.connect(proxy.url, name="roaming"))
        await roaming.replica()
    await until(lambda: rows_of_others(client), lambda others: not others)
    await states_become(client, [("roaming", "current")])


async def test_a_revoked_client_is_told_from_one_that_exited(node, tmp_path, agent):
    file = tmp_path / "tokens.json"
    owner, reader = tokens.create(file, "owner", "promote"), tokens.create(file, "app", "read")
    client = await node(tmp_path / "store.db", owner, tokens=file)
    await client.publish("p", "one")
    await agent(client.server.url, "revoked", token=reader)
    await (await agent(client.server.url, "exited", token=owner)).client.__aexit__()
    tokens.revoke(file, "app")
    found = await states_become(client, [("exited", "gone"), ("revoked", "gone")])
    assert [(each["name"], each["closed"]) for each in found["clients"]] == [
        *(("revoked", False), ("exited", True))
    ]
    shown = (await command("clients", "--url", client.server.url, "--token", owner)).stdout
    assert "may still serve old prompts" in shown
    assert "Clients: 1 lost, 1 closed" in shown
