"""Live means current: a replica holds the newest state, or says why it is not live."""

import asyncio
import json
import sys

import pytest

import wsserver
from tests import postgres, wires
from tests.client import drivers
from tests.proxy import Proxy
from tests.support import eventually, free_port, process, request, server_process, until, write
from tests.timing import seconds
from wsserver.client import channel, watch
from wsserver.client.cache import load
from wsserver.prompt.template import filters
from wsserver.protocol import updates
from wsserver.registry import catalog_of
from wsserver.sources.base import Freshness

CUT_OFF = Freshness(4, "The store's database is unavailable: no answer")

FORKING = """
import json, os, sys, time, wsserver

def report(who):
    while not (replica.is_live and replica.render("p").text == "two"):
        time.sleep(0.01)
    print(json.dumps([who, client.get("p").text]), flush=True)

with wsserver.connect_blocking(sys.argv[1]) as client:
    replica = client.replica(cache=sys.argv[2])
    # A child that leaves at once must take nothing of its parent's with it.
    if not (child := os.fork()):
        sys.exit()
    os.waitpid(child, 0)
    if not (child := os.fork()):
        if not (grandchild := os.fork()):
            print("[]", flush=True)
            report("grandchild")
            sys.exit()
        os.waitpid(grandchild, 0)
        report("child")
        sys.exit()
    os.waitpid(child, 0)
    report("parent")
"""
FORKING_ASYNC = """
import asyncio, os, sys, wsserver

async def main():
    async with wsserver.connect(sys.argv[1]) as client:
        replica = await client.replica()
        if not (child := os.fork()):
            print(replica.is_live, replica.stale_reason, flush=True)
            os._exit(0)
        os.waitpid(child, 0)
        print(replica.is_live, (await client.get("p")).text)

asyncio.run(main())
"""


@pytest.fixture(autouse=True)
def _quick_heartbeats(monkeypatch):
    monkeypatch.setattr(channel, "HEARTBEAT_INTERVAL", seconds(0.05))


@pytest.fixture
def nodes(start, tmp_path):
    """Starts a node, and gives its server and its source."""

    async def begin(name="store.db"):
        registry = wsserver.Registry(store=tmp_path / name)
        server = await start(registry)
        return server, catalog_of(registry).source

    return begin


def cut_off(source):
    async def fail():
        raise wsserver.Unavailable(CUT_OFF.problem)

    source.freshness, source.catch_up = (lambda: CUT_OFF), fail


def reconnect(source):
    del source.freshness, source.catch_up


@pytest.fixture
async def writer(node, tmp_path):
    client = await node(tmp_path / "store.db")
    await client.publish("p", "one")
    return client


async def test_forked_children_follow_by_themselves(writer, tmp_path):
    command = [sys.executable, "-W", "ignore", "-c", FORKING, writer.server.url, tmp_path / "cache"]
    async with process(*command) as program:
        assert await program.stdout.readline() == b"[]\n"
        await writer.publish("p", "two")
        printed, errors = await program.communicate()
    reports = [json.loads(line) for line in printed.splitlines()]
    assert reports == [["grandchild", "two"], ["child", "two"], ["parent", "two"]], errors


async def test_an_async_replica_in_a_forked_child_says_that_it_is_not_live(writer):
    async with process(sys.executable, "-c", FORKING_ASYNC, writer.server.url) as program:
        child, parent = (await program.communicate())[0].decode().splitlines()
    assert child.startswith("False This process was forked")
    assert parent == "True one"


async def test_a_replica_of_a_node_that_is_cut_off_is_not_live(writer, nodes, stack):
    server, source = await nodes()
    client = await stack.enter_async_context(wsserver.connect(server.url))
    replica = await client.replica()
    assert (replica.is_live, replica.stale_reason, replica.stale_since) == (True, None, None)
    cut_off(source)
    await eventually(lambda: not replica.is_live)
    assert replica.stale_reason == CUT_OFF.problem
    # The node still serves what it has, also to a replica that starts now.
    assert (await client.get("p")).text == (await client.replica()).render("p").text == "one"
    reconnect(source)
    await eventually(lambda: replica.is_live)


@pytest.mark.parametrize("language", ["python", "javascript"])
@pytest.mark.parametrize("route", ["several URLs", "a load balancer"])
async def test_a_client_leaves_a_node_that_is_cut_off(writer, nodes, stack, language, route):
    # On a store of its own, so that which node has answered can be seen.
    bad, source = await nodes("other.db")
    async with wsserver.connect(bad.url) as other:
        await other.publish("p", "stale")
    if route == "several URLs":
        url = f"ws://127.0.0.1:{free_port()}, {bad.url},{writer.server.url}"
    else:
        url = (await stack.enter_async_context(Proxy(writer.server.port, bad.port))).url
    client = await stack.enter_async_context(
        getattr(drivers, language)(url, heartbeat=seconds(0.5))
    )
    assert await client.text("p") == "stale"
    cut_off(source)
    await until(lambda: client.text("p"), lambda text: text == "one")


@pytest.mark.parametrize("language", ["python", "javascript"])
async def test_one_node_that_rejects_the_token_does_not_stop_a_client(
    writer, start, stack, tmp_path, language
):
    tokens = write(tmp_path, {"tokens.json": '{"format": 1, "tokens": []}'}) / "tokens.json"
    urls = f"{(await start(tokens=tokens)).url},{writer.server.url}"
    client = await stack.enter_async_context(getattr(drivers, language)(urls, token="new"))
    assert await client.text("p") == "one"


async def test_it_stops_being_live_by_the_clock_alone(writer, monkeypatch):
    replica = await writer.replica()
    monkeypatch.setattr(watch, "LIVE_SECONDS", seconds(0.3))
    monkeypatch.setattr(channel.Channel, "_beat", lambda _: asyncio.sleep(0))
    await eventually(lambda: not replica.is_live)
    assert replica.stale_reason.startswith("No heartbeat from ws://")


@pytest.mark.slow
async def test_a_slow_link_is_not_taken_for_a_dead_one(writer, stack):
    async def pump(reader, far, delay):
        while data := await reader.read(4096):
            far.write(data)
            await asyncio.sleep(delay)
        far.close()

    async def accept(reader, near):
        accepted.append(asyncio.current_task())
        far_reader, far = await asyncio.open_connection("127.0.0.1", writer.server.port)
        await asyncio.gather(
            pump(reader, far, 0), pump(far_reader, near, seconds(0.03)), return_exceptions=True
        )

    accepted = []
    await writer.publish("p", "x" * 240_000)
    async with await asyncio.start_server(accept, "127.0.0.1", 0) as slow:
        url = f"ws://127.0.0.1:{slow.sockets[0].getsockname()[1]}"
        async with wsserver.connect(url, heartbeat=seconds(0.4)) as client:
            assert len((await client.replica()).render("p").text) == 240_000
        await asyncio.wait(accepted)
    assert len(accepted) == 1


async def test_a_prompt_of_a_later_language_is_withheld(writer, later_filter, tmp_path):
    replica = await writer.replica(cache=tmp_path / "cache")
    await writer.publish("p", "{{ 'two' | shout }}", allow_breaking=True)
    await writer.publish("new", "{{ 'new' | shout }}", allow_breaking=True)
    await writer.publish("other", "still followed")
    await eventually(lambda: replica.revision == 4)
    assert (replica.render("p").text, replica.render("other").text) == ("one", "still followed")
    assert "p@2 needs a later release" in replica.stale_reason
    with pytest.raises(wsserver.InvalidPrompt, match="new@1 needs a later release"):
        replica.render("new")
    restarted = await writer.replica(cache=tmp_path / "cache")
    assert (restarted.render("p").text, restarted.is_live) == ("one", False)
    await writer.archive("new")
    await writer.archive("p")
    await eventually(lambda: replica.is_live)
    assert [prompt.name for prompt in replica.list()] == ["other"]


async def test_a_prompt_that_it_is_sent_and_cannot_compile_is_held_back(
    writer, later_filter, monkeypatch, tmp_path
):
    monkeypatch.setitem(filters.FILTER_LEVELS, "shout", 1)
    files = {"p.md": '{{ "two" | shout }}{% include "_end.md" %}', "_end.md": "!"}
    async with wires.websocket(writer.server) as wire:
        await wire.ask(request("wsserver/push", {"files": files, "label": "staging"}))
        monkeypatch.delitem(filters.FILTERS, "shout")
        replica = await writer.replica()
        await writer.promote("p@staging", "production", accept=["discards"])
        await eventually(lambda: replica.revision == 3)
        assert replica.render("p").text == "one"
        assert "cannot compile p@2" in replica.stale_reason
        # The server does not send the partial again, as the version held back had it.
        files["p.md"] = 'three{% include "_end.md" %}'
        await wire.ask(request("wsserver/push", {"files": files}))
    await eventually(lambda: replica.is_live)
    assert replica.render("p").text == "three!"


async def test_a_new_store_and_a_replica_of_nothing_both_say_so(node, store, tmp_path, caplog):
    client = await node(store)
    for _ in range(2):  # the second starts from the cache
        (await client.replica(cache=tmp_path / "cache")).close()
    await client.publish("p", "one")
    await (await node(store)).replica()
    assert caplog.text.count("Created a new, empty store") == 1
    assert caplog.text.count("has no prompt under the label production") == 2


@pytest.mark.parametrize("lists_its_prompts", [True, False])
async def test_an_empty_source_empties_no_replica(
    writer, nodes, stack, tmp_path, monkeypatch, lists_its_prompts
):
    cache = tmp_path / "cache"
    (await writer.replica(cache=cache)).close()
    if not lists_its_prompts:
        monkeypatch.setattr(watch, "MAX_HAVE_BYTES", 0)
    empty, _ = await nodes("not-mounted.db")
    client = await stack.enter_async_context(wsserver.connect(empty.url))
    replica = await client.replica(cache=cache)
    assert (replica.render("p").text, replica.is_live) == ("one", False)
    assert "none of the prompts of the label production" in replica.stale_reason
    assert b'"one"' in cache.read_bytes()

    both = await stack.enter_async_context(wsserver.connect([empty.url, writer.server.url]))
    moved = await both.replica(cache=cache)
    await eventually(lambda: moved.is_live)

    await client.publish("q", "a new start", label="staging")
    again = await client.replica(cache=cache)
    assert (again.render("p").text, again.is_live) == ("one", False)
    await client.publish("q", "a new start")
    await eventually(lambda: replica.is_live)
    assert [prompt.name for prompt in replica.list()] == ["q"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: bytes(len(data)),
        lambda data: b"\xff" * len(data),
        lambda data: b"x" + data[1:],
        lambda data: bytes(100) + data[100:],
        lambda data: data[:10] + bytes(len(data)),
        lambda data: data[:60] + bytes(len(data)),
        lambda data: data.replace(b'"version":1', b'"version":9'),
    ],
)
async def test_a_damaged_cache_is_replaced(writer, tmp_path, damage):
    cache = tmp_path / "cache"
    async with wsserver.connect(writer.server.url) as client:
        await client.replica(cache=cache)
    whole = cache.read_bytes()
    cache.write_bytes(damage(whole))
    replica = await writer.replica(cache=cache)
    assert (replica.render("p").version, replica.is_live) == (1, True)
    assert load(cache, "production")[0].prompts.keys() == {"p"}


async def test_a_mistyped_label_is_warned_of(writer):
    with pytest.warns(UserWarning, match="'prodution'; the labels are latest, production"):
        await writer.replica("prodution")


@pytest.mark.parametrize("language", ["python", "javascript"])
async def test_one_watch_too_many_gets_the_limits_own_error(start, stack, language):
    server = await start(max_suspended_calls=2)
    client = await stack.enter_async_context(getattr(drivers, language)(server.url))
    watches = [client.changes(label) for label in ("a", "b")]
    for each in watches:
        await each()
    with pytest.raises(wsserver.LimitExceeded, match="max_suspended_calls"):
        await client.changes("c")()


async def test_a_feed_that_raises_ends_only_its_own_watch(writer, monkeypatch, caplog):
    await writer.publish("p", "one", label="staging")
    suffering, other = await writer.replica("staging"), await writer.replica()
    pack = updates.pack
    with monkeypatch.context() as patch:
        patch.setattr(updates, "pack", lambda prompt: pack(prompt) if prompt.name == "p" else {1j})
        await writer.publish("bad", "x", label="staging")
        await eventually(lambda: not suffering.is_live)
        await writer.publish("p", "two")
        await eventually(lambda: other.render("p").text == "two")
        assert (other.is_live, suffering.is_live) == (True, False)
        assert "not JSON serializable" in caplog.text
    await writer.publish("bad", "y", label="staging")
    await eventually(lambda: suffering.is_live)
    assert suffering.render("bad").text == "y"


async def test_a_tag_that_is_not_text_stops_nothing(start, stack, tmp_path):
    registry = wsserver.Registry()
    client = await stack.enter_async_context(wsserver.connect((await start(registry)).url))
    replica = await client.replica()
    registry.prompt(name="tagged", tags=[tmp_path])(lambda: "x")
    await eventually(replica.list)
    assert replica.list()[0].tags == (await client.list())[0].tags == (str(tmp_path),)


@pytest.mark.parametrize("language", ["python", "javascript"])
async def test_a_new_client_passes_over_a_node_that_is_cut_off(writer, nodes, stack, language):
    bad, source = await nodes("other.db")
    cut_off(source)
    urls = f"{bad.url},{writer.server.url}"
    client = await stack.enter_async_context(getattr(drivers, language)(urls))
    await client.publish("p", "two")
    assert (await writer.get("p")).text == "two"


async def test_a_client_with_nowhere_to_go_says_that_its_node_is_cut_off(nodes, stack, caplog):
    server, source = await nodes()
    js = await stack.enter_async_context(drivers.javascript(server.url, heartbeat=seconds(0.5)))
    next_reason = js.begin("onStale")
    await js.call("status")
    cut_off(source)
    assert await next_reason() == CUT_OFF.problem
    async with wsserver.connect(server.url) as client:
        await client.list()
    assert f"may serve old prompts: {CUT_OFF.problem}" in caplog.text
    reconnect(source)
    assert await next_reason() is None


@pytest.mark.slow
async def test_a_restart_on_a_broken_or_missing_folder_loses_nothing(stack, tmp_path):
    port, folder = free_port(), write(tmp_path / "prompts", {"p.md": "one", "q.md": "other"})
    client = await stack.enter_async_context(wsserver.connect(f"ws://127.0.0.1:{port}"))
    async with server_process(port=port, cwd=tmp_path):
        replica = await client.replica()
    write(folder, {"p.md": "{{ broken", "never-good.md": "{{ broken"})
    async with server_process(port=port, cwd=tmp_path):
        await eventually(lambda: "p on the server is broken" in (replica.stale_reason or ""))
        assert replica.render("p").text == "one"
        assert (await client.replica()).is_live
        write(folder, {"p.md": "two"})
        await eventually(lambda: replica.is_live)
    folder.rename(tmp_path / "elsewhere")
    async with server_process(port=port, cwd=tmp_path) as server:
        assert "starter library" in server.summary
        await eventually(lambda: "none of the prompts" in (replica.stale_reason or ""))
    assert replica.render("p").text == "two"


@pytest.mark.slow
async def test_a_replica_of_a_standby_is_not_live():
    with postgres.cluster() as cluster:
        url = cluster.new_database()
        async with (
            wsserver.serve(wsserver.Registry(store=url), port=0) as server,
            wsserver.connect(server.url) as client,
        ):
            await client.publish("p", "one")
            replica = await client.replica()
            cluster.stop()
            (cluster.folder / "data/standby.signal").touch(0o666)
            cluster.start()
            await eventually(lambda: "standby" in (replica.stale_reason or ""))
            assert (await client.get("p")).text == "one"
