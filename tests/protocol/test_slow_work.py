"""Work that is too slow for one turn of the event loop still gives the same answers, in order."""

import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosed
from websockets.frames import Frame, Opcode

import wsserver
from tests import wires, worst_cases
from tests.client import drivers
from tests.support import encode, get, request, texts, write
from wsserver import tasks
from wsserver.json_size import count_values
from wsserver.protocol import spec

REPEAT = {"repeat.md": worst_cases.library(0)["repeat.md"]}
JSON = st.recursive(
    st.integers() | st.text('\\",:[]{}a'),
    lambda inner: (
        st.lists(inner, min_size=1) | st.dictionaries(st.text('\\",a'), inner, min_size=1)
    ),
)


def values_in(data):
    if isinstance(data, dict):
        return 1 + sum(1 + values_in(each) for each in data.values())
    return 1 + sum(map(values_in, data)) if isinstance(data, list) else 1


@given(JSON)
def test_values_are_counted_without_decoding(data):
    inside = values_in(data) - 1
    encoded = json.dumps(data).encode()
    assert count_values(encoded, inside + 1) <= inside + 1
    assert inside == 0 or count_values(encoded, inside - 1) > inside - 1


def test_every_method_has_a_worst_case():
    assert {case.method for case in worst_cases.CASES} == spec.METHODS.keys()


@pytest.mark.parametrize("transport", ["websocket", "stdio"])
async def test_replies_keep_their_order(transport, folder, start):
    write(folder, REPEAT)
    slow = get("repeat", 1, items=[0] * 20_000, text="a")
    messages = [
        slow,
        request("ping", request_id=2),
        [request("ping", request_id=3), {**slow, "id": 4}, request("ping", request_id=5)],
        get("repeat", 6, items=[0], text="b" * 500_000),
        request("ping", request_id=7),
    ]
    async with getattr(wires, transport)(folder if transport == "stdio" else await start()) as wire:
        for message in messages:
            await wire.send(message)
        first, second, batch, *rest = [await wire.receive() for _ in messages]
    assert [reply["id"] for reply in (first, second, *batch, *rest)] == [1, 2, 3, 4, 5, 6, 7]
    assert texts(first) == texts(batch[1]) == ["a" * 20_000]


async def test_a_batchs_members_share_one_budget_across_threads(folder, start):
    write(folder, REPEAT)
    async with wires.websocket(await start()) as wire:
        replies = await wire.ask([get("repeat", n, items=[0] * 40_000, text="") for n in range(3)])
    assert ["error" in reply for reply in replies] == [False, False, True]


async def test_every_member_of_a_batch_waits_its_turn(node, store, start, stack):
    writer = await node(store)
    for text in ("one", "two"):
        await writer.publish("p", text)
    registry, running, most = wsserver.Registry(store=store), set(), 0

    @registry.prompt
    async def function(number: int):
        nonlocal most
        running.add(number)
        most = max(most, len(running))
        await asyncio.sleep(0.01)
        running.remove(number)
        return "one"

    client = await stack.enter_async_context(wsserver.connect((await start(registry)).url))
    batches = [[("p@1", {})] * 100, [("function", {"number": n}) for n in range(200)]]
    results = await asyncio.gather(*map(client.batch, batches))
    assert [result.text for each in results for result in each] == ["one"] * 300
    assert most <= wsserver.Limits().max_suspended_calls


@pytest.mark.parametrize("language", ["python", "javascript"])
async def test_a_message_with_too_many_values_fails_only_its_own_call(language, start, stack):
    server = await start(max_message_values=1000)
    client = await stack.enter_async_context(getattr(drivers, language)(server.url))
    large = {"text": "x", "more": [0] * 1000}
    for call in (client.text("summarize", large), client.batch([("summarize", large)] * 2)):
        with pytest.raises(wsserver.LimitExceeded, match="max_message_values"):
            await call
    assert "," * 5000 in await client.text("summarize", {"text": "," * 5000})


async def test_readers_that_fill_their_threads_hold_up_no_write(node, store):
    client, other = await node(store), await node(store)
    for text in ("one", "two"):
        await client.publish("p", text)
    replica, release = await other.replica(), asyncio.Event()
    loop = asyncio.get_running_loop()

    def block():
        asyncio.run_coroutine_threadsafe(release.wait(), loop).result()

    blocked = asyncio.gather(*(tasks.in_reader_thread(block) for _ in range(64)))
    diffs = asyncio.gather(*(client.diff("p@1", "p@2") for _ in range(20)))
    try:
        # One at a time: together they change nothing, and the replica might get no update.
        for move in (lambda: client.publish("p", "three"), lambda: client.rollback("p")):
            revision = (await move())["revision"]
            while replica.revision < revision:
                await asyncio.sleep(0.01)
        assert not diffs.done()
    finally:
        release.set()
        await asyncio.gather(blocked, diffs)


async def test_a_background_task_that_dies_is_logged_and_started_again(monkeypatch, caplog):
    monkeypatch.setattr(tasks, "RESTART_SECONDS", 0)
    outcomes, finished = [None, ValueError("the cause")], asyncio.Event()

    async def work():
        if error := outcomes.pop():
            raise error
        finished.set()

    async with tasks.in_background("The work", work):
        await finished.wait()
    assert "The work failed" in caplog.text
    assert "the cause" in caplog.text


@pytest.mark.parametrize("transport", ["websocket", "http"])
@pytest.mark.parametrize("more", [{"data": {1}}, {"data": ["a"]}, {"code": {}}])
async def test_an_error_with_odd_contents_still_gets_its_reply(start, transport, more):
    registry = wsserver.Registry(limits=wsserver.Limits(max_suspended_calls=1))

    @registry.prompt
    async def failing():
        raise wsserver.LimitExceeded("No \ud83d" if "code" in more else "No", **more)

    async with getattr(wires, transport)(await start(registry)) as wire:
        for number in range(3):
            assert (await wire.ask(get("failing", number)))["error"]["message"].startswith("No")


@pytest.mark.parametrize("pieces", [[b'"\xff"'], [b'"\xed\xa0\x80"'], [b'"\xc3', b'"']])
async def test_a_text_message_that_is_not_utf_8_closes_with_1007(ws, pieces):
    for index, piece in enumerate(pieces):
        frame = Frame(Opcode.CONT if index else Opcode.TEXT, piece, index == len(pieces) - 1)
        ws.socket.transport.write(frame.serialize(mask=True))
    with pytest.raises(ConnectionClosed, match="1007"):
        await ws.receive()


async def test_a_character_may_span_two_fragments(ws):
    first, second = encode(get("summarize", text="é")).split(b"\xa9")
    await ws.socket.send([first, b"\xa9" + second], text=True)
    assert texts(await ws.receive())[0].endswith("é")


async def test_an_integer_past_64_bits_is_a_float_that_no_integer_takes(ws):
    def with_long_number(**arguments):
        return encode(get("summarize", **arguments)).replace(b'"N"', b"123456789" * 3)

    assert texts(await ws.ask(with_long_number(text="N")))[0].endswith("1.2345678912345679e+26")
    reply = await ws.ask(with_long_number(text="x", max_length="N"))
    assert reply["error"]["message"] == "Invalid argument: max_length must be an integer"
