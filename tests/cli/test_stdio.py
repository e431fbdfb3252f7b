import orjson
import pytest

from tests.support import (
    encode,
    free_port,
    get,
    modern,
    request,
    server_process,
    texts,
    write,
    wsserver,
)
from tests.timing import seconds
from tests.wires import stdio
from wsserver import Registry, serve

APP = """
import asyncio, wsserver
registry = wsserver.Registry()
print("noise at import")

@registry.prompt
async def chatty():
    print("noise in a call")
    await asyncio.sleep(0)
    return "Hi"
"""
CHANGED = "notifications/prompts/list_changed"


async def test_all_input_is_answered_and_only_replies_reach_the_output(tmp_path):
    lines = [
        b"\xef\xbb\xbf" + encode(request("ping", request_id=1)) + b"\r",
        b" ",
        b"x" * 1001,
        b"x" * 5000,
        encode(request("ping", request_id=2)).ljust(1000),
        encode(get("chatty", 3)),
    ]
    done = await wsserver(
        *("stdio", "--app", "app:registry", "--max-message-bytes", 1000),
        stdin=b"\n".join(lines),
        cwd=write(tmp_path, {"app.py": APP}),
    )
    replies = [orjson.loads(line) for line in done.stdout.splitlines()]
    assert [reply["id"] for reply in replies] == [1, None, None, 2, 3]
    assert "--max-message-bytes" in replies[1]["error"]["message"]
    assert (done.returncode, done.stderr.count("noise")) == (0, 2)


async def test_a_signal_stops_it_while_its_input_is_open(folder):
    async with stdio(folder) as host:
        await host.initialize()
        host.process.terminate()
        assert (await host.process.wait(), await host.process.stderr.read()) == (0, b"")


@pytest.mark.parametrize("stop", ["terminate", pytest.param("kill", marks=pytest.mark.slow)])
async def test_the_bridge_rides_out_a_restart(folder, stop):
    listen = request("subscriptions/listen", {"notifications": {"promptsListChanged": True}}, "s")
    async with server_process(folder) as first, stdio("--url", first.url) as host:
        assert "tools" not in (await host.initialize("2025-06-18"))["result"]["capabilities"]
        await host.ask(modern(listen))
        getattr(first, stop)()
        await first.wait()
        write(folder, {"new.md": "Added meanwhile"})
        assert await host.replies_to(get("new", "waits")) == []

        async with server_process(folder, port=first.port):
            heard = [await host.receive() for _ in range(3)]
            assert [texts(each) for each in heard if "id" in each] == [["Added meanwhile"]]
            assert [each["method"] for each in heard if "id" not in each] == [CHANGED] * 2
            assert "title" in (await host.ask(request("prompts/list")))["result"]["prompts"][0]
            replies = await host.ask([get("new", n) for n in range(200)] + [get("nope", 200)])
            assert [texts(reply) for reply in replies[:-1]] == [["Added meanwhile"]] * 200
            assert replies[-1]["error"] == {"code": -32602, "message": "Unknown prompt: nope"}


async def test_the_bridge_starts_while_the_server_is_down(folder):
    port = free_port()
    async with stdio("--url", f"ws://127.0.0.1:{port}", "--call-seconds", seconds(0.1)) as host:
        assert "result" in await host.initialize()
        assert "Cannot reach" in (await host.ask(request("prompts/list")))["error"]["message"]
        async with serve(Registry(folder), port=port):
            assert (await host.receive())["method"] == CHANGED
