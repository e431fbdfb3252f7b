"""What both clients promise, as one set of scenarios."""

import asyncio

import pytest

import wsserver
from tests.client import drivers
from tests.proxy import Proxy
from tests.support import free_port, write
from tests.timing import seconds
from wsserver.access import tokens


@pytest.fixture(params=[drivers.python, drivers.javascript])
def connect(request, stack):
    return lambda url, **options: stack.enter_async_context(request.param(url, **options))


@pytest.fixture
async def writer(node, tmp_path):
    client = await node(tmp_path / "store.db")
    await client.publish("p", "one")
    return client


@pytest.fixture
async def proxy(writer, stack):
    return await stack.enter_async_context(Proxy(writer.server.port))


async def test_calls_share_a_socket_and_errors_have_their_kinds(connect, writer, proxy):
    await writer.publish("echo", "{{ x }}")
    client = await connect(proxy.url)
    values = [str(n) for n in range(200)]
    assert await asyncio.gather(*(client.text("echo", {"x": x}) for x in values)) == values
    gets = [("p", {}), ("absent", {}), ("echo", {})]
    assert await client.batch(gets) == ["one", "NotFound", "InvalidArguments"]
    assert await client.batch([]) == []
    assert proxy.accepted == 1


async def test_a_read_that_is_cut_off_is_sent_again(connect, proxy):
    client = await connect(proxy.url)
    proxy.cuts_at = lambda data: b"messages" in data
    assert await client.text("p") == "one"
    assert proxy.accepted == 2


async def test_a_write_that_is_cut_off_is_made_once_and_gives_its_receipt(connect, writer, proxy):
    client = await connect(proxy.url)
    await writer.publish("p", "two")
    proxy.cuts_at = lambda data: b"changes" in data
    receipt = await client.publish("p", "three")
    assert (receipt["revision"], receipt["changes"][0]["to"], proxy.accepted) == (3, 3, 2)
    # Unlike a publish, a rollback that was made twice would move the label twice.
    proxy.cuts_at = lambda data: b"changes" in data
    receipt = await client.rollback("p")
    assert (receipt["revision"], receipt["changes"][0]["to"], proxy.accepted) == (4, 2, 3)
    assert ((await writer.status())["revision"], await client.text("p")) == (4, "two")


async def test_a_write_whose_outcome_cannot_be_learned_is_in_doubt(connect, writer, proxy):
    client = await connect(proxy.url, timeout=seconds(1))
    await client.text("p")
    proxy.is_down, proxy.cuts_at = True, lambda data: b"changes" in data
    with pytest.raises(wsserver.Unavailable, match="history will show") as caught:
        await client.publish("p", "two")
    assert (caught.value.data, (await writer.get("p")).text) == ({"inDoubt": True}, "two")


async def test_a_watch_comes_back_with_what_it_missed_as_one_change(connect, writer, proxy):
    await writer.publish("steady", "x")
    next_change = (await connect(proxy.url)).changes()
    assert await next_change() == (["p", "steady"], [], False)
    proxy.is_down = True
    proxy.cut()
    await writer.publish("q", "new")
    await writer.archive("p")
    proxy.is_down = False
    assert await next_change() == (["q"], ["p"], False)


async def test_a_dead_link_is_noticed_by_heartbeat(connect, writer, proxy):
    next_change = (await connect(proxy.url, heartbeat=seconds(0.1))).changes()
    await next_change()
    proxy.stall()
    await writer.publish("p", "two")
    assert await next_change() == (["p"], [], False)


async def test_a_restarted_folder_server_says_reset(connect, folder):
    port = free_port()
    client = await connect(f"localhost:{port}")
    async with wsserver.serve(wsserver.Registry(folder), port=port):
        next_change = client.changes()
        await next_change()
    write(folder, {"summarize.md": "Edited while it was down"})
    (folder / "classify.md").unlink()
    async with wsserver.serve(wsserver.Registry(folder), port=port):
        assert await next_change() == (["summarize"], ["classify"], True)


async def test_a_call_times_out_and_is_cancelled_on_the_server(connect, start):
    registry, cancelled = wsserver.Registry(), asyncio.Event()

    @registry.prompt
    async def slow():
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    client = await connect((await start(registry)).url, timeout=seconds(0.5))
    with pytest.raises(wsserver.TimedOut):
        await client.text("slow")
    await cancelled.wait()


async def test_with_no_server_a_call_says_so(connect):
    client = await connect(f"ws://127.0.0.1:{free_port()}", timeout=seconds(0.1))
    with pytest.raises(wsserver.Unavailable, match="Cannot reach"):
        await client.text("p")


async def test_what_is_too_large_fails_alone_and_is_not_sent_again(connect, start, folder):
    write(folder, {f"many/p{n}.md": "x" for n in range(100)})
    client = await connect((await start(max_message_bytes=3000, max_batch_calls=2)).url)
    next_change = client.changes()
    await next_change()
    with pytest.raises(wsserver.LimitExceeded, match="max_batch_calls"):
        await client.batch([("many/p1", {})] * 3)
    with pytest.raises(wsserver.LimitExceeded, match="max_message_bytes"):
        await client.text("summarize", {"text": "x" * 20_000})
    # The watch's own list of digests is too large as well, and it comes back without it.
    (folder / "many/p1.md").unlink()
    assert await next_change() == ([], ["many/p1"], False)


async def test_a_rejected_token_fails_every_call(connect, start, stack, tmp_path):
    file = tmp_path / "tokens.json"
    token = tokens.create(file, "agent", "read")
    proxy = await stack.enter_async_context(Proxy((await start(tokens=file)).port))

    async def use(token):
        await (await connect(proxy.url, token=token)).text("summarize", {"text": "x"})

    for rejected in ("wrong", None):
        with pytest.raises(wsserver.Unauthorized):
            await use(rejected)
    assert proxy.accepted == 2
    client = await connect(proxy.url, token=token)
    next_change = client.changes()
    await next_change()
    tokens.revoke(file, "agent")
    with pytest.raises(wsserver.Unauthorized, match="revoked"):
        await next_change()
    with pytest.raises(wsserver.Unauthorized):
        await client.text("summarize")


async def test_a_watch_on_what_is_no_label_fails(connect, writer):
    with pytest.raises(wsserver.InvalidArguments, match="Invalid label"):
        await (await connect(writer.server.url)).changes("3")()
