"""wsserver/watch, frame by frame."""

import asyncio

import pytest

import wsserver
from tests import wires
from tests.support import encode, request, write
from tests.timing import NEVER
from wsserver.sources.store import follower


def watch(**params):
    return request("wsserver/watch", params, "w")


async def next_update(wire):
    frames = [(await wire.receive())["params"]]
    while frames[-1].get("more"):
        frames.append((await wire.receive())["params"])
    merged = {key: [x for f in frames for x in f.get(key, ())] for key in ("put", "contents")}
    return {**frames[-1], **merged, "names": [entry["name"] for entry in merged["put"]]}


async def test_an_update_holds_only_what_the_client_lacks(ws, folder):
    listed = (await ws.ask(request("prompts/list")))["result"]["prompts"]
    have = {each["name"]: each["_meta"]["wsserver/prompt"]["digest"] for each in listed}
    await ws.send(watch(have={**have, "summarize": "stale", "gone": "x"}))
    first = await next_update(ws)
    assert (first["names"], first["delete"], "reset" in first) == (["summarize"], ["gone"], False)
    write(folder, {"_partials/engineer.md": "New"})
    second = await next_update(ws)
    assert "commit-message" in second["names"]
    assert [part["text"] for part in second["contents"]] == ["New"]
    assert second["revision"] == first["revision"] + 1


async def test_a_broken_file_is_told_and_so_is_its_mending(ws, folder):
    await ws.send(watch(contents=False))
    assert (await next_update(ws))["contents"] == []
    write(folder, {"summarize.md": "\n{{ broken"})
    update = await next_update(ws)
    assert (update["names"], [p["line"] for p in update["problems"]]) == ([], [2])
    write(folder, {"summarize.md": "Mended"})
    assert (await next_update(ws))["problems"] == []


async def test_it_works_over_http_too(http):
    async with http.session.post(http.url, data=encode(watch(contents=False))) as stream:
        assert (await wires.next_event(stream))["params"]["revision"] == 1


async def test_another_labels_writes_are_told_only_on_request(node, tmp_path, stack):
    client = await node(tmp_path / "store.db")
    quiet, eager = [await stack.enter_async_context(wires.websocket(client.server)) for _ in "12"]
    for wire, every in ((quiet, False), (eager, True)):
        await wire.send(watch(everyRevision=every))
        await next_update(wire)
    await client.publish("p", "x", label="staging")
    assert (await next_update(eager))["revision"] == 1
    await client.publish("p", "x")
    assert (await next_update(quiet))["revision"] == 2


async def test_a_node_that_is_behind_catches_up_or_says_to_try_again(node, tmp_path, monkeypatch):
    monkeypatch.setattr(follower, "POLL_SECONDS", NEVER)
    behind, ahead = await node(tmp_path / "store.db"), await node(tmp_path / "store.db")
    await ahead.publish("p", "x")

    async def fail(_):
        raise wsserver.Unavailable("The store's database is unavailable")

    async with wires.websocket(behind.server) as wire:
        with monkeypatch.context() as patch:
            patch.setattr(follower.Follower, "_read_head", fail)
            assert (await wire.ask(watch(revision=1)))["error"]["code"] == 5003
        await wire.send(watch(revision=1))
        update = await next_update(wire)
        assert (update["revision"], "reset" in update) == (1, False)


@pytest.mark.parametrize("position", [{"revision": 9}, {"revision": 1, "stamp": "other"}])
async def test_a_client_from_another_history_gets_a_reset(node, tmp_path, position):
    client = await node(tmp_path / "store.db")
    await client.publish("p", "x")
    async with wires.websocket(client.server) as wire:
        await wire.send(watch(have={"p": (await client.get("p")).digest}, **position))
        update = await next_update(wire)
        assert (update["reset"], update["names"]) == (True, ["p"])


@pytest.mark.slow
async def test_ten_thousand_prompts_load_in_small_frames(start, tmp_path):
    def fill():
        for n in range(10_000):
            (tmp_path / "many" / f"p{n}.md").write_text(f"{n} {'x' * 500}")

    (tmp_path / "many").mkdir()
    await asyncio.to_thread(fill)
    server = await start(wsserver.Registry(tmp_path / "many"))
    async with wires.websocket(server) as wire:
        wire.socket.protocol.max_message_size = 2**20
        await wire.send(watch())
        assert len((await next_update(wire))["put"]) == 10_000
    async with wsserver.connect(server.url) as client:
        assert (await client.replica()).render("p9999").text.startswith("9999 x")
