"""A watch for a client that lists its features, and is sent trees."""

import hashlib
import sqlite3
import threading
from contextlib import closing

import pytest

import wsserver
from tests import wires
from tests.support import eventually, request, write
from wsserver.prompt import trees
from wsserver.prompt.features import KNOWN
from wsserver.prompt.levels import FILE_FEATURES, KEYS
from wsserver.prompt.packing import join_parts
from wsserver.prompt.template import filters, partials
from wsserver.prompt.template.context import LANGUAGE_LEVEL
from wsserver.protocol import spec, updates
from wsserver.registry import catalog_of

ALL_BUT_UPPER = ["tree", *sorted(KNOWN - {"filter:upper"})]
UPPER = "{{ 'a' | upper }}"
JINJA = "---\ntemplate: jinja\n---\nb"


@pytest.fixture
def watching(stack):
    """Opens a watch, and sends its request."""

    async def watching(server, features=ALL_BUT_UPPER, **params):
        wire = await stack.enter_async_context(wires.websocket(server))
        await wire.send(request("wsserver/watch", {"features": features, **params}, "watch"))
        return wire

    return watching


@pytest.fixture
async def client(node, tmp_path):
    return await node(tmp_path / "store.db")


@pytest.fixture
def compiling(monkeypatch):
    """Notes the thread that makes each tree, which waits while `may_go_on` is clear."""
    made_from = trees._made_from

    def noted(*arguments):
        noted.threads.append(threading.current_thread())
        noted.may_go_on.wait()
        return made_from(*arguments)

    noted.threads, noted.may_go_on = [], threading.Event()
    noted.may_go_on.set()
    monkeypatch.setattr(trees, "_made_from", noted)
    yield noted
    noted.may_go_on.set()


async def update_on(wire):
    update = (await wire.receive())["params"]
    return update | {"put": {entry["name"]: entry for entry in update["put"]}}


async def test_a_shared_partial_is_compiled_once_for_a_view(
    client, watching, tmp_path, monkeypatch
):
    files = {f"p{n}.md": f'{n}{{% include "_end.md" %}}' for n in range(5)}
    await client.push(write(tmp_path / "work", files | {"_end.md": "!"}))
    parsed, parse = [], partials.parse
    monkeypatch.setattr(partials, "parse", lambda *given: parsed.append(given[0]) or parse(*given))
    assert len((await update_on(await watching(client.server)))["put"]) == 5
    assert parsed == ["!"]


async def test_each_prompt_is_a_tree_or_says_what_it_needs(start, watching, tmp_path):
    tested = '---\ntests:\n  - description: a private case\n---\n{% include "_end.md" %}'
    files = {"a.md": tested, "b.md": 'b{% include "_end.md" %}', "_end.md": "!", "up.md": UPPER}
    registry = wsserver.Registry(write(tmp_path / "own", files))
    registry.prompt(name="code")(lambda: "text")
    wire = await watching(await start(registry))
    first = await update_on(wire)
    a, b, up, code = (first["put"][name] for name in ("a", "b", "up", "code"))
    assert (first["trees"], up["needs"], code["needs"]) == (True, ["filter:upper"], ["python"])
    assert not {"source", "files", "needs"} & a.keys()
    contents = join_parts(first["contents"])
    assert len(first["contents"]) == len({*a["pieces"], *b["pieces"]} & contents.keys()) == 3
    assert all(hashlib.sha256(data).hexdigest() == digest for digest, data in contents.items())
    assert b"private" not in b"".join(contents.values())

    write(tmp_path / "own", {"b.md": 'c{% include "_end.md" %}'})
    second = await update_on(wire)
    assert [part["digest"] for part in second["contents"]] == [second["put"]["b"]["program"]]
    assert second["time"] > first["time"]


async def test_a_candidate_is_a_tree_or_says_what_it_needs(client, watching):
    for name, candidate in (("p", "two"), ("q", UPPER)):
        await client.publish(name, "one")
        await client.publish(name, candidate, label="staging")
    await client.promote_all("staging", "production", percent=10)
    first = await update_on(await watching(client.server, canaries=True))
    p, q = sorted(first["candidates"], key=lambda entry: entry["name"])
    assert p["program"] in join_parts(first["contents"])
    assert (q["needs"], q["canary"]["share"]) == (["filter:upper"], 1000)


async def test_a_level_names_a_set_of_features(client, watching):
    assert FILE_FEATURES[LANGUAGE_LEVEL:] == (KEYS,)
    await client.publish("p", JINJA)
    for level in range(1, LANGUAGE_LEVEL + 1):
        by_name = await update_on(await watching(client.server, [], level=level))
        listed = await update_on(await watching(client.server, FILE_FEATURES[:level]))
        assert by_name | {"time": 0} == listed | {"time": 0}
        assert ("withheld" in listed) == (level < 3)


@pytest.mark.parametrize("features", [["x"] * (spec.MAX_FEATURES + 1), ["x" * 101], [1], [[]], "x"])
async def test_what_a_client_lists_is_bounded(server, watching, features):
    refusal = await (await watching(server, features)).receive()
    assert '"features"' in refusal["error"]["message"]


async def test_clients_with_the_same_known_features_share_a_view(server, watching, monkeypatch):
    encoded, frames = [], updates._frames
    monkeypatch.setattr(updates, "_frames", lambda *given: encoded.append(1) or frames(*given))
    for more in ([], ["filter:of-a-later-release"], ["tree"]):
        await update_on(await watching(server, more + ALL_BUT_UPPER))
    assert len(encoded) == 1


async def test_trees_are_made_once_in_a_thread_and_only_for_who_asks(client, watching, compiling):
    await client.publish("p", "one")
    await client.replica()
    await client.publish("q", "one")
    await client.clients()
    assert compiling.threads == []
    for features in (ALL_BUT_UPPER, ["tree"]):
        await update_on(await watching(client.server, features))
    assert len(compiling.threads) == 2
    assert threading.current_thread() not in compiling.threads
    assert catalog_of(client.registry).snapshot.prompts["p"].compiled is None


async def test_a_heartbeat_tells_of_an_update_that_is_being_made(
    server, folder, watching, compiling
):
    wire = await watching(server)
    await update_on(wire)
    compiling.may_go_on.clear()
    made = len(compiling.threads)
    write(folder, {"p.md": "one"})
    await eventually(lambda: len(compiling.threads) > made)
    assert (await wire.ask(request("wsserver/heartbeat")))["result"]["sending"]
    # One that comes meanwhile is given nothing older than the server has by then.
    write(folder, {"q.md": "one"})
    async with wsserver.connect(server.url) as client:
        async for change in client.changes():
            if "q" in [prompt.name for prompt in change.put]:
                break
    late = await watching(server)
    await late.ask(request("ping"))
    compiling.may_go_on.set()
    assert "q" in (await update_on(late))["put"]
    while "q" not in (await update_on(wire))["put"]:
        pass
    assert "sending" not in (await wire.ask(request("wsserver/heartbeat")))["result"]


async def test_a_version_with_no_tree_is_withheld(
    client, node, watching, later_filter, monkeypatch, tmp_path
):
    await client.publish("later", "{{ 'a' | shout }}", accept=["breaking"])
    await client.publish("damaged", "one")
    await client.publish("sound", "two")
    monkeypatch.delitem(filters.FILTERS, "shout")
    with closing(sqlite3.connect(tmp_path / "store.db")) as database, database:
        database.execute("UPDATE wsserver_versions SET entry = '{}' WHERE name = 'damaged'")
    first = await update_on(await watching((await node(tmp_path / "store.db")).server))
    assert [*first["put"]] == ["sound"]
    assert "cannot compile later@1" in first["withheld"]["later"]
    assert "damaged@1 is damaged" in first["withheld"]["damaged"]
