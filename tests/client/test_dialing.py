"""Which servers the Python client and the commands will talk to, and by which route."""

import asyncio

import orjson
import pytest
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

import wsserver
from tests import support
from tests.timing import seconds
from wsserver.errors import METHOD_NOT_FOUND

TOO_OLD = "too old for this client; upgrade the server"


@pytest.fixture
async def old(stack):
    """A server that has no heartbeat. It notes each `asked` method, and answers once `is_ready`."""

    async def refuse(socket, call):
        await old.is_ready.wait()
        error = {"code": METHOD_NOT_FOUND, "message": "Method not found"}
        await socket.send(orjson.dumps({"jsonrpc": "2.0", "id": call["id"], "error": error}))

    async def handle(socket):
        try:
            async with asyncio.TaskGroup() as replies:
                async for message in socket:
                    call = orjson.loads(message)
                    old.asked.add(call["method"])
                    replies.create_task(refuse(socket, call))
        except* ConnectionClosed:
            pass

    old = await stack.enter_async_context(serve(handle, "127.0.0.1", 0))
    old.url = f"ws://127.0.0.1:{old.sockets[0].getsockname()[1]}"
    old.asked, old.is_ready = set(), asyncio.Event()
    old.is_ready.set()
    return old


async def test_a_server_that_is_too_old_is_refused_and_sent_nothing_else(old, folder):
    with pytest.raises(wsserver.ProtocolError, match=TOO_OLD):
        async with wsserver.connect(old.url):
            pass
    with pytest.raises(wsserver.ProtocolError, match=TOO_OLD):
        await asyncio.to_thread(wsserver.connect_blocking, old.url)
    for arguments in (
        ["get", "p"],
        ["promote", "p@1", "production", "--percent", 5],
        ["push", folder, "--prefix", "s"],
        ["stdio"],
    ):
        done = await support.wsserver(*arguments, "--url", old.url)
        [line] = done.stderr.splitlines()
        assert (done.returncode, done.stdout, line.endswith(TOO_OLD)) == (1, "", True)
    assert old.asked == {"wsserver/heartbeat"}


async def test_no_write_goes_to_a_server_that_is_slow_to_show_its_age(old, monkeypatch):
    monkeypatch.setattr("wsserver.client.connection.OPEN_SECONDS", seconds(0.05))
    old.is_ready.clear()
    async with wsserver.connect(old.url) as client:
        asyncio.get_running_loop().call_later(seconds(0.1), old.is_ready.set)
        with pytest.raises(wsserver.ProtocolError, match=TOO_OLD):
            await client.promote("p@1", "production", percent=5)
        with pytest.raises(wsserver.ProtocolError, match=TOO_OLD):
            await client.status()
    assert old.asked == {"wsserver/heartbeat"}


async def test_a_node_that_is_too_old_is_passed_over(old, server):
    async with wsserver.connect([old.url, server.url]) as client:
        assert (await client.status())["source"] == "folder"
    assert old.asked == {"wsserver/heartbeat"}


async def test_the_environments_proxy_is_used_except_for_loopback(server, stack, monkeypatch):
    asked, was_refused = [], asyncio.Event()

    async def refuse(reader, writer):
        asked.append((await reader.readuntil(b"\r\n\r\n")).split()[:2])
        writer.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
        await reader.read()
        writer.close()
        was_refused.set()

    proxy = await stack.enter_async_context(await asyncio.start_server(refuse, "127.0.0.1", 0))
    monkeypatch.setenv("ws_proxy", f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
    monkeypatch.setenv("no_proxy", "")
    for host in ("localhost", "127.0.0.1"):
        async with wsserver.connect(f"ws://{host}:{server.port}") as client:
            assert (client.is_connected, asked) == (True, [])
    async with wsserver.connect("ws://prompts.invalid"):
        await was_refused.wait()
        assert asked[0] == [b"CONNECT", b"prompts.invalid:80"]
