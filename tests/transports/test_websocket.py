import asyncio

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.frames import Frame, Opcode

import wsserver
from tests.support import encode, eventually, get, request, texts, write
from tests.wires import UPGRADE, tcp, websocket
from wsserver.transports.scheduler import JOBS_PER_TURN, Scheduler


@pytest.mark.parametrize(
    ("offered", "chosen"), [(None, None), (["x", "mcp"], "mcp"), (["x"], None)]
)
async def test_mcp_is_echoed_and_not_demanded(server, offered, chosen):
    async with websocket(server, subprotocols=offered) as ws:
        assert ws.socket.subprotocol == chosen
        assert "Sec-WebSocket-Extensions" not in ws.socket.response.headers
        assert "result" in await ws.ask(request("ping"))


async def test_pipelined_calls_are_answered_in_order(ws):
    async def send():
        for n in range(2000):
            await ws.send(get("summarize", n, text=str(n) * 500))

    sending = asyncio.create_task(send())
    assert [(await ws.receive())["id"] for _ in range(2000)] == list(range(2000))
    await sending


async def test_calls_past_a_time_slice_do_not_wait_for_those_who_come_and_go(monkeypatch):
    turns, calls = Scheduler(), 1000
    monkeypatch.setattr("wsserver.transports.connections.Scheduler", lambda: turns)
    # Enough to outlast the calls even if a turn were to answer only one.
    arrivals = [None] * (2 * calls * JOBS_PER_TURN)
    async with wsserver.serve(wsserver.Registry(), port=0) as server, websocket(server) as ws:
        await ws.ask(request("ping"))
        for _ in arrivals:
            turns.connection_setup.add(arrivals.pop)
        ping = Frame(Opcode.TEXT, encode(request("ping"))).serialize(mask=True)
        ws.socket.transport.write(ping * calls)
        for _ in range(calls):
            assert (await ws.receive())["result"] == {}
        assert arrivals


async def test_binary_fragmented_and_empty_messages(ws):
    ping = encode(request("ping"))
    for message in (ping, [b"", ping[:5], ping[5:]]):
        await ws.socket.send(message)
        assert (await ws.receive())["result"] == {}
    assert (await ws.ask(""))["error"]["code"] == -32700
    await (await ws.socket.ping())


@pytest.mark.parametrize("pieces", [1, 2])
async def test_the_message_limit_is_exact_and_named(ws, pieces):
    largest = encode(request("ping")).ljust(4 * 2**20)
    assert "result" in await ws.ask(largest)
    with pytest.raises(ConnectionClosed) as closed:  # noqa: PT012 (either line may see the close)
        await ws.socket.send(largest + b" " if pieces == 1 else [largest, b" "])
        await ws.receive()
    assert closed.value.rcvd.code == 1009
    assert "--max-message-bytes" in closed.value.rcvd.reason


def flood(folder):
    """Requests for far more than the kernel's buffers hold."""
    write(folder, {"big.md": "x" * 1_000_000})
    return UPGRADE + Frame(Opcode.TEXT, encode(get("big"))).serialize(mask=True) * 200


async def test_a_client_that_stops_reading_is_not_buffered_for_and_is_dropped(
    start, folder, caplog
):
    requests = flood(folder)
    registry = wsserver.Registry(folder, limits=wsserver.Limits(stall_seconds=0.3))
    server = await start(registry)
    async with tcp(server) as (reader, writer), websocket(server) as neighbour:
        writer.write(requests)
        await eventually(lambda: "stopped reading" in caplog.text)
        assert "result" in await neighbour.ask(request("ping"))
        received = 0
        try:
            while chunk := await reader.read(2**20):
                received += len(chunk)
        except ConnectionResetError:
            pass
        assert received < 50_000_000


async def test_a_client_that_reads_again_gets_everything_and_the_changes_as_one(start, folder):
    write(folder, {"big.md": "x" * 1_000_000})
    server = await start()
    async with websocket(server, max_queue=1) as slow, websocket(server) as quick:
        await slow.initialize()
        await quick.initialize()
        for n in range(60):
            await slow.send(get("big", n))
        for n in range(5):
            write(folder, {"new.md": str(n)})
            await quick.receive()
        seen = await slow.replies_to(get("new", 60))
    assert [each["id"] for each in seen if "id" in each] == list(range(61))
    assert 1 <= sum("method" in each for each in seen) < 5


async def test_a_connection_too_many_is_told_the_limit(start):
    server = await start(max_connections=2)
    async with websocket(server), websocket(server):
        with pytest.raises(InvalidStatus) as refused:
            await websocket(server).__aenter__()
        assert refused.value.response.status_code == 503
        assert b"--max-connections" in refused.value.response.body
    async with websocket(server) as ws:
        assert "result" in await ws.ask(request("ping"))


async def test_stopping_answers_the_calls_in_progress():
    registry, entered, released = wsserver.Registry(), asyncio.Event(), asyncio.Event()

    @registry.prompt
    async def slow():
        entered.set()
        await released.wait()
        return "done"

    running = wsserver.serve(registry, port=0)
    async with websocket(await running.__aenter__()) as ws:
        await ws.send(get("slow"))
        await entered.wait()
        asyncio.get_running_loop().call_soon(released.set)
        await running.__aexit__(None, None, None)
        assert texts(await ws.receive()) == ["done"]


async def test_no_client_can_hold_up_a_stop_and_no_task_outlives_it(folder, stack):
    requests = flood(folder)
    before = asyncio.all_tasks()
    registry = wsserver.Registry(folder, limits=wsserver.Limits(drain_seconds=0.05))

    @registry.prompt
    async def endless():
        await asyncio.Event().wait()

    call = encode(get("endless"))
    post = b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(call)
    frame = Frame(Opcode.TEXT, call).serialize(mask=True)
    async with wsserver.serve(registry, port=0) as server:
        for sent in (b"", b"POST / HT", post, post + call, UPGRADE + frame, requests):
            reader, writer = await stack.enter_async_context(tcp(server))
            writer.write(sent)
        await reader.readuntil(b"xxxx")
    await eventually(lambda: asyncio.all_tasks() <= before)
