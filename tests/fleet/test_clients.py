"""Who runs what, and waiting for a write to arrive."""

import asyncio
import json
import os
import signal
import sys

import pytest

import wsserver
from tests import wires
from tests.fleet.conftest import given_up, states_become
from tests.proxy import Proxy
from tests.support import WSSERVER, notification, process, request, server_process, until, write
from tests.support import wsserver as command
from wsserver.fleet import nodes, sightings, watchers


def acknowledgement(**params):
    return notification("wsserver/acknowledge", {"id": "1", **params})


async def test_clients_of_every_node_are_listed_and_waited_for(node, store, agent):
    first, second = await node(store), await node(store)
    await first.publish("p", "one")
    replicas = [await agent(first.server.url, "near"), await agent(second.server.url, "far")]
    found = await states_become(first, [("near", "current"), ("far", "current")])
    assert [each["state"] for each in found["nodes"]] == ["current", "current"]
    far = found["clients"][0]
    assert far["node"].endswith(f":{second.server.port}")
    assert (far["pid"], far["token"], far["label"]) == (os.getpid(), "local", "production")
    assert (far["revision"], far["release"]) == (1, (await first.status())["version"])

    for writer, text in [(first, "two"), (second, "three")]:
        rollout = await first.wait(await writer.publish("p", text))
        assert (rollout["complete"], rollout["applied"], rollout["nodes"]) == (True, 2, 2)
        assert [each.render("p").text for each in replicas] == [text, text]


async def test_a_write_to_another_label_needs_no_confirmation(node, store, agent):
    client = await node(store)
    await client.publish("p", "one")
    await agent(client.server.url, "agent")
    rollout = await client.wait(await client.publish("p", "two", label="staging"))
    assert (rollout["complete"], rollout["clients"]) == (True, 0)
    found = await states_become(client, [("agent", "current")])
    assert found["clients"][0]["revision"] == 2


async def test_only_a_confirmation_counts_and_a_rejection_is_none(node, store, by_hand):
    client = await node(store)
    await client.publish("p", "one")
    wire = await by_hand(client.server, client={"id": "1", "name": "slow"})
    await wire.replies_to(acknowledgement(revision=1))
    receipt = await client.publish("p", "two")
    await wire.replies_to(acknowledgement(revision=99))
    rollout = await client.wait(receipt, timeout=0)
    assert not rollout["complete"]
    assert [(c["name"], c["state"], c["revision"]) for c in rollout["waiting"]] == [
        ("slow", "behind", 1)
    ]

    await wire.replies_to(acknowledgement(revision=2, error="It cannot be compiled"))
    rollout = await client.wait(receipt, timeout=3600)
    assert (rollout["complete"], rollout["failed"]) == (False, 1)
    assert rollout["waiting"][0]["error"] == "It cannot be compiled"
    await wire.replies_to(acknowledgement(revision=2))
    assert (await client.wait(receipt))["complete"]


async def test_a_client_that_leaves_blocks_only_the_write_that_it_missed(
    node, store, by_hand, agent
):
    client = await node(store)
    await client.publish("p", "one")
    closing = await agent(client.server.url, "closing")
    wire = await by_hand(client.server, client={"id": "1", "name": "dying"})
    closing.close()
    missed = await client.publish("p", "two")
    await wire.socket.close()
    await states_become(client, [("closing", "gone"), ("dying", "gone")])
    assert [each["name"] for each in (await client.wait(missed, timeout=0))["waiting"]] == ["dying"]
    later = await client.wait(await client.publish("p", "three"))
    assert (later["complete"], later["clients"], later["lost"]) == (True, 0, 1)


async def test_the_closed_are_forgotten(node, tmp_path, agent, monkeypatch):
    client = await node(tmp_path / "store.db")
    (await agent(client.server.url, "brief")).close()
    await states_become(client, [("brief", "gone")])
    monkeypatch.setattr(watchers, "REMEMBERED_SECONDS", 0)
    await states_become(client, [])


async def test_a_client_that_changes_node_is_listed_once(node, store, agent, stack):
    first, second = await node(store), await node(store)
    await first.publish("p", "one")
    proxy = await stack.enter_async_context(Proxy(second.server.port, first.server.port))
    await agent(proxy.url, "roaming", heartbeat=0.3)
    await states_become(second, [("roaming", "current")])
    # The first node goes on believing in the connection.
    proxy.stall()
    port = f":{second.server.port}"
    await until(first.clients, lambda found: found["clients"][0]["node"].endswith(port))
    rollout = await first.wait(await first.publish("p", "two"))
    assert (rollout["complete"], rollout["clients"]) == (True, 1)


@pytest.mark.slow
async def test_a_silent_node_is_named_until_it_is_restarted(node, store, agent, monkeypatch):
    client = await node(store)
    await client.publish("p", "one")
    async with server_process("--store", store) as other:
        replica = await agent(other.url, "stranded")
        await states_become(client, [("stranded", "current")])
    monkeypatch.setattr(nodes, "SILENT_SECONDS", 1)
    await states_become(client, [("stranded", "gone")])
    receipt = await client.publish("p", "two")
    rollout = await client.wait(receipt, timeout=0)
    assert [each["state"] for each in rollout["waitingNodes"]] == ["silent"]
    assert [each["name"] for each in rollout["waiting"]] == ["stranded"]

    monkeypatch.setattr(nodes, "SILENT_SECONDS", 10)
    async with server_process("--store", store, port=other.port) as restarted:
        rollout = await client.wait(receipt)
        assert (rollout["complete"], rollout["nodes"], rollout["applied"]) == (True, 2, 1)
        assert replica.render("p").text == "two"
        restarted.terminate()
        await restarted.wait()
    # It stopped on purpose, but its client may be on its way to another node.
    rollout = await client.wait(receipt := await client.publish("p", "three"), timeout=0)
    assert (rollout["nodes"], rollout["complete"]) == (1, False)
    monkeypatch.setattr(sightings, "SILENT_SECONDS", 0.5)
    await until(lambda: given_up(client), bool)
    assert not (await client.wait(receipt, timeout=0))["complete"]
    later = await client.wait(await client.publish("p", "four"))
    assert (later["complete"], later["lostClients"][0]["name"]) == (True, "stranded")


async def test_a_folder_and_clients_with_no_name(start, stack, folder, agent, by_hand):
    server = await start()
    replica = await agent(server.url, "agent")
    await by_hand(server)
    await by_hand(server, contents=False)
    await by_hand(server, client={"id": "1"}, contents=False)
    write(folder, {"new.md": "New"})
    found = await until(replica.client.clients, lambda found: found["revision"] == 2)
    found = await states_become(replica.client, [("agent", "current"), ("unnamed", "unconfirmed")])
    assert (found["nameless"], len(found["nodes"])) == (2, 1)


async def test_the_commands_say_when_a_replica_confirms_and_reports_nothing(
    node, tmp_path, by_hand
):
    client = await node(tmp_path / "store.db")
    await by_hand(client.server)
    work = write(tmp_path / "work", {"p.md": "Hi"})
    for arguments in (["push", work, "--wait"], ["stats"]):
        done = await command(*arguments, "--url", client.server.url)
        assert (done.returncode, "1 unnamed replica" in done.stderr) == (0, True), done


async def test_a_registry_that_is_entered_and_served_is_one_node(stack, tmp_path):
    registry = await stack.enter_async_context(wsserver.Registry(store=tmp_path / "store.db"))
    async with wsserver.serve(registry, port=0) as server, wsserver.connect(server.url) as client:
        await client.publish("p", "Hi")
        assert len((await client.clients())["nodes"]) == 1
    assert (await registry.get("p")).text == "Hi"


async def test_a_reader_of_changes_is_current_once_it_has_taken_them(node, tmp_path):
    client = await node(tmp_path / "store.db")
    changes = client.changes()
    await anext(changes)
    receipt = await client.publish("p", "one")
    assert not (await client.wait(receipt, timeout=0.1))["complete"]
    await anext(changes)
    assert (await client.wait(receipt))["applied"] == 1
    await changes.aclose()


async def test_what_a_client_says_is_bounded(node, tmp_path, by_hand, monkeypatch):
    monkeypatch.setattr(watchers, "MAX_CONNECTED", 1)
    client = await node(tmp_path / "store.db")
    wire = await by_hand(client.server, client={"id": "1", "name": "\x1b[2J" + "n" * 5000})
    await wire.replies_to(acknowledgement(revision=0, error="e" * 5000))
    await by_hand(client.server, client={"id": "2", "name": "one too many"})
    found = await client.clients()
    [listed] = found["clients"]
    assert (len(listed["name"]), len(listed["error"]), found["nameless"]) == (100, 300, 1)
    assert "\x1b" not in (await command("clients", "--url", client.server.url)).stdout
    with pytest.raises(wsserver.SetupError, match="name"):
        wsserver.connect(name=" ")


async def test_a_version_that_a_client_cannot_compile_is_a_breaking_change(
    node, store, agent, later_filter, monkeypatch
):
    for module in ("fleet.fleet", "protocol.methods.watch"):
        monkeypatch.setattr(f"wsserver.{module}.LANGUAGE_LEVEL", 1000)
    first, second = await node(store), await node(store)
    await first.publish("p", "one")
    await agent(second.server.url, "old")
    await states_become(first, [("old", "current")])
    await first.publish("p", "{{ 'two' | shout }}", label="staging")
    with pytest.raises(wsserver.BreakingChange, match=r"old on .* cannot compile it"):
        await first.promote_all("staging", "production")
    receipt = await first.promote("p@staging", "production", allow_breaking=True)
    [failed] = (await first.wait(receipt))["waiting"]
    assert "p@2 needs a later release" in failed["error"]
    assert (await first.wait(await first.rollback("p")))["complete"]


AGENT = """
import os, sys, wsserver
replica = wsserver.connect_blocking(sys.argv[1]).replica()
replica.render("p")
if child := os.fork():
    print(child, flush=True)
    os.wait()
else:
    replica.render("p")
    sys.stdin.read()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
async def test_the_command_names_who_has_not_applied_a_write(node, tmp_path):
    client = await node(tmp_path / "store.db")
    where, work = ["--url", client.server.url], write(tmp_path / "work", {"p.md": "one"})
    done = await command("push", work, "--wait", *where)
    assert (done.returncode, "No client is watching production" in done.stdout) == (0, True)

    write(tmp_path, {"agent.py": AGENT})
    async with process(sys.executable, tmp_path / "agent.py", client.server.url) as parent:
        child = int(await parent.stdout.readline())
        await states_become(client, [("agent.py", "current")] * 2)
        os.kill(child, signal.SIGSTOP)
        try:
            write(work, {"p.md": "two"})
            done = await command("push", work, "--wait", "--timeout", 0.3, "--json", *where)
        finally:
            os.kill(child, signal.SIGCONT)
        assert (done.returncode, json.loads(done.stdout)["revision"]) == (3, 2)
        assert f"(pid {child}) is behind, at revision 1" in done.stderr
        # Run again, the job changes nothing and still waits.
        done = await command("push", work, "--wait", *where)
        assert (done.returncode, "2 of 2 clients" in done.stdout) == (0, True)
        parent.stdin.close()
        await parent.wait()

    # Neither closed its client, and both took their leave at exit.
    await states_become(client, [("agent.py", "gone")] * 2)
    assert (await client.wait(await client.rollback("p")))["lost"] == 0
    assert (await client.stats("p"))["prompts"][0]["replicas"] == 2
    done = await command("promote", "p@2", "production", "--wait", "--dry-run", *where)
    assert (done.returncode, "dry run" in done.stderr) == (1, True)


async def test_watch_gives_the_author_of_the_write_to_its_own_label(node, tmp_path):
    client = await node(tmp_path / "store.db")
    await client.publish("p", "one", message="Mine")
    await client.publish("p", "two", label="staging", message="Another label's")
    async with process(*WSSERVER, "watch", "--json", "--url", client.server.url) as watching:
        lines = [json.loads(await watching.stdout.readline())]
        await client.promote("p@staging", "production")
        lines.append(json.loads(await watching.stdout.readline()))
    assert [(each["author"], each["message"]) for each in lines] == [
        *(("local", "Mine"), ("local", None))
    ]


async def test_a_wait_outlasts_its_connection(node, tmp_path, by_hand, stack):
    client = await node(tmp_path / "store.db")
    wire = await by_hand(client.server, client={"id": "1", "name": "slow"})
    proxy = await stack.enter_async_context(Proxy(client.server.port))
    waiter = await stack.enter_async_context(wsserver.connect(proxy.url))
    progress = asyncio.Queue()
    receipt = await client.publish("p", "one")
    waiting = asyncio.create_task(waiter.wait(receipt, on_progress=progress.put_nowait))
    assert (await progress.get())["applied"] == 0
    proxy.cut()
    await wire.replies_to(acknowledgement(revision=1))
    assert (await waiting)["complete"]
    async with wires.http(client.server) as http:
        reply = await http.ask(request("wsserver/rollout", {"revision": 2}))
    assert reply["error"]["message"] == "Unknown revision: 2; the newest is 1"


async def test_a_write_that_was_undone_meanwhile_has_not_arrived(node, store, agent):
    client = await node(store)
    await client.publish("p", "one")
    await agent(client.server.url, "agent")
    receipt = await client.publish("p", "two")
    await client.publish("other", "Unrelated")
    assert (await client.wait(receipt))["complete"]
    await client.rollback("p", message="Too late")
    rollout = await client.wait(receipt, timeout=3600)
    assert (rollout["complete"], rollout["replacedBy"]["message"]) == (False, "Too late")


async def test_a_command_that_is_run_again_waits_for_the_same_clients(node, tmp_path, by_hand):
    client = await node(tmp_path / "store.db")
    where = ["--url", client.server.url, "--timeout", 0]
    await client.publish("p", "one")
    stuck = await by_hand(client.server, label="latest", client={"id": "1", "name": "stuck"})
    receipt = await client.publish("p", "two")
    assert not (await client.wait(receipt, timeout=0))["complete"]
    assert [(await command("revert", 2, *where)).returncode for _ in range(2)] == [0, 0]
    await client.promote("p@1", "canary")
    done = await command("revert", 4, *where)
    assert ("nothing was reverted" in done.stderr, "have it" in done.stdout) == (True, False)

    await stuck.socket.close()
    dying = await by_hand(client.server, label="canary", client={"id": "2", "name": "dying"})
    await client.promote("p@2", "canary")
    await dying.socket.close()
    await states_become(client, [("stuck", "gone"), ("dying", "gone")])
    await client.promote("p@2", "unrelated")
    assert (await command("promote", "p@2", "canary", *where)).returncode == 3
