"""A client that is shut out keeps trying, and recovers when the token file is mended."""

import sys
from types import SimpleNamespace

import pytest

import wsserver
from tests import wires
from tests.proxy import Proxy
from tests.support import eventually, get, process, request, write
from tests.timing import NEVER, seconds
from wsserver.access import tokens
from wsserver.client import connection

# The command, with a short pause after a rejection.
COMMAND = f"""
from wsserver.client import connection
from wsserver.cli import main
connection.REJECTED_RETRY_SECONDS = {seconds(0.05)}
main()
"""
FORKING = f"""
import os, sys, time, wsserver
from wsserver.client import connection
connection.REJECTED_RETRY_SECONDS = {seconds(0.05)}

def wait_until(condition):
    while not condition():
        time.sleep(0.01)
    print(replica.is_live, flush=True)

with wsserver.connect_blocking() as client:
    replica = client.replica()
    wait_until(lambda: replica.is_live)
    wait_until(lambda: "Unauthorized" in (replica.stale_reason or ""))
    if not os.fork():
        wait_until(lambda: "Unauthorized" in (replica.stale_reason or ""))
        wait_until(lambda: replica.is_live)
        sys.exit()
    os.wait()
"""


@pytest.fixture
async def site(start, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "REJECTED_RETRY_SECONDS", seconds(0.05))
    file = tmp_path / "tokens.json"
    token, backup = tokens.create(file, "agent", "read"), file.read_bytes()
    write(folder, {"p.md": "one"})
    server = await start(tokens=file)

    def shut_out():
        file.unlink()
        tokens.create(file, "another", "read")

    def mend():
        write(folder, {"p.md": "two"})
        write(tmp_path, {file.name: backup})

    settings = {"WSSERVER_URL": server.url, "WSSERVER_TOKEN": token}
    return SimpleNamespace(
        server=server, token=token, shut_out=shut_out, mend=mend, settings=settings
    )


async def test_calls_fail_at_once_and_a_replica_says_why_until_it_is_let_in(
    site, stack, tmp_path, caplog
):
    proxy, cache = await stack.enter_async_context(Proxy(site.server.port)), tmp_path / "cache"
    async with wsserver.connect(proxy.url, token=site.token, timeout=NEVER) as client:
        replica = await client.replica(cache=cache)
        site.shut_out()
        await eventually(lambda: proxy.accepted > 3)
        for call in (client.get("p"), client.publish("p", "x"), client.replica()):
            with pytest.raises(wsserver.Unauthorized):
                await call
        replicas = [replica, await client.replica(cache=cache)]
        for each in replicas:
            assert (each.is_live, each.render("p").text) == (False, "one")
            assert "revoked" in each.stale_reason
        site.mend()
        await eventually(lambda: all(r.is_live and r.render("p").text == "two" for r in replicas))
        assert (await client.get("p")).text == "two"
    assert caplog.text.count("will keep trying") == 1


async def test_a_client_that_fails_to_enter_leaves_nothing_trying(site):
    client = wsserver.connect(site.server.url, token="wrong")
    with pytest.raises(wsserver.Unauthorized):
        async with client:
            pass
    await eventually(client._connection._connecting.done)


async def test_a_child_that_is_forked_meanwhile_recovers_too(site):
    async with process(sys.executable, "-W", "ignore", "-c", FORKING, **site.settings) as program:
        assert await program.stdout.readline() == b"True\n"
        site.shut_out()
        assert [await program.stdout.readline() for _ in range(2)] == [b"False\n"] * 2
        site.mend()
        assert (await program.communicate())[0] == b"True\n"


@pytest.mark.slow
async def test_watch_says_so_and_goes_on(site):
    async with process(sys.executable, "-c", COMMAND, "watch", **site.settings) as watching:
        assert b"Watching" in await watching.stdout.readline()
        site.shut_out()
        assert b"revoked. The client will keep trying" in await watching.stderr.readline()
        site.mend()
        assert b"p is now" in await watching.stdout.readline()


@pytest.mark.slow
async def test_the_bridge_refuses_calls_and_then_tells_its_host_to_list_again(site):
    async with process(sys.executable, "-c", COMMAND, "stdio", **site.settings) as child:
        host = wires.StdioWire(child)
        await host.ask(request("initialize", {"protocolVersion": "2025-06-18"}))
        assert "result" in await host.ask(get("p"))
        site.shut_out()
        assert b"will keep trying" in await child.stderr.readline()
        assert (await host.ask(get("p")))["error"]["code"] == wsserver.Unauthorized.code
        site.mend()
        assert (await host.receive())["method"] == "notifications/prompts/list_changed"
        reply = await host.ask(get("p"))
        while "method" in reply:  # the edit of the prompt may bring a second notification
            reply = await host.receive()
        assert "result" in reply
