"""`wsserver bundle`, and Python replicas that start from what it prints."""

import asyncio
import json
import os
import socket
import sqlite3
from contextlib import closing

import pytest

import wsserver
from tests import generate, support
from tests.proxy import Proxy
from tests.support import eventually, free_port, until, write
from tests.timing import NEVER
from wsserver.prompt.features import KNOWN
from wsserver.prompt.javascript_features import IN_JAVASCRIPT
from wsserver.registry import catalog_of
from wsserver.sources.base import Freshness

NUMBER = "---\narguments:\n  - {name: n, type: number, default: 1.0}\n---\né {{ n }}"


@pytest.fixture
def bundle(tmp_path):
    """Runs the command, and gives the path of what it printed."""

    async def bundle(*arguments):
        done = await support.wsserver("bundle", *arguments)
        assert done.returncode == 0, done.stderr
        bundle.notes, path = done.stderr, tmp_path / "bundle.json"
        path.write_text(done.stdout, encoding="ascii")
        return path

    return bundle


@pytest.fixture
def replica_of(stack):
    async def replica_of(url=None, **options):
        client = wsserver.connect(url or f"ws://127.0.0.1:{free_port()}")
        return await (await stack.enter_async_context(client)).replica(**options)

    return replica_of


@pytest.fixture
async def writer(node, tmp_path):
    writer = await node(tmp_path / "store.db")
    await writer.publish("p", "one")
    return writer


def edited(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    return path


def test_the_list_of_javascripts_features_is_current():
    for path, text in generate.from_the_engine().items():
        assert path.read_text() == text, f"run {generate.COMMAND}"
    assert IN_JAVASCRIPT <= KNOWN


async def test_a_bundle_renders_what_the_server_does(server, folder, bundle, replica_of):
    live = await replica_of(server.url)
    for source in ([folder], ["--url", server.url]):
        replica = wsserver.from_bundle(await bundle(*source), label="staging")
        assert (bundle.notes, replica.is_live) == ("Bundled 8 prompts\n", False)
        assert [each.digest for each in replica.list()] == [p.digest for p in live.list()]
        for name, given in (("summarize", {"text": "a"}), ("commit-message", {"diff": "a"})):
            assert replica.render(f"{name}@staging", given) == live.render(name, given)
        assert replica.render("summarize", {"text": "a"}).label == "staging"
        with pytest.raises(wsserver.InvalidArguments, match="text"):
            replica.render("summarize")


async def test_it_holds_only_what_a_replica_needs(bundle, tmp_path):
    files = {
        "a/p.md": "---\ntests: file://_cases.yaml\n---\none",
        "a/_cases.yaml": "- description: a secret case",
        "b/q.md": "a secret of another team",
    }
    path = await bundle(write(tmp_path / "own", files), "--prefix", "a/")
    assert [prompt.name for prompt in wsserver.from_bundle(path).list()] == ["a/p"]
    assert "secret" not in path.read_text()
    assert "_cases" not in path.read_text()


async def test_it_names_what_needs_a_server(start, bundle, tmp_path, monkeypatch, replica_of):
    monkeypatch.setattr("wsserver.cli.bundle.IN_JAVASCRIPT", KNOWN - {"filter:upper"})
    registry = wsserver.Registry(write(tmp_path / "own", {"p.md": "{{ 'a' | upper }}"}))
    registry.prompt(name="code")(lambda: "text")
    server = await start(registry)
    path = await bundle("--url", server.url)
    assert "JavaScript cannot render p, which needs filter:upper" in bundle.notes
    assert "code is a Python function" in bundle.notes
    for replica in (wsserver.from_bundle(path), await replica_of(server.url)):
        assert (replica.needs_server, replica.render("p").text) == (["code"], "A")
        with pytest.raises(wsserver.InvalidArguments, match=r"client\.get"):
            replica.render("code")
    later = wsserver.from_bundle(edited(path, features=[["filter:later"]]))
    assert later.needs_server == ["code", "p"]
    with pytest.raises(wsserver.InvalidPrompt, match="p needs filter:later"):
        later.render("p")


async def test_the_command_prints_all_or_nothing(writer, node, tmp_path):
    await writer.publish("q", "two")
    with closing(sqlite3.connect(tmp_path / "store.db")) as database, database:
        database.execute("UPDATE wsserver_versions SET entry = '{}' WHERE name = 'q'")
    url = (await node(tmp_path / "store.db")).server.url
    sound = write(tmp_path / "sound", {"p.md": "one"})
    for arguments, why in (
        ([write(tmp_path / "broken", {"p.md": "one", "q.md": "{% if %}"})], "1 error"),
        ([sound, "--prefix", "p", "--prefix", "x"], "no prompts under x"),
        ([sound, "--label", "staging"], "not both"),
        (["--url", url, "--label", "prod"], "prod has no prompts"),
        (["--url", url], "q@1 is damaged"),
    ):
        done = await support.wsserver("bundle", *arguments)
        assert (bool(done.returncode), done.stdout, why in done.stderr) == (True, "", True), why


async def test_the_command_refuses_a_server_that_serves_old_prompts(start, tmp_path):
    own = write(tmp_path / "own", {"a/p.md": '{% include "_end.md" %}', "_end.md": "one"})
    registry = wsserver.Registry(own)
    server, catalog = await start(registry), catalog_of(registry)

    async def refusal():
        done = await support.wsserver("bundle", "--url", server.url, "--prefix", "a/")
        assert (done.returncode, done.stdout) == (1, "")
        return done.stderr

    write(own, {"_end.md": "{% if"})
    await eventually(lambda: catalog.snapshot.problems)
    assert "_end.md:1" in await refusal()
    write(own, {"_end.md": "two"})
    await eventually(lambda: not catalog.snapshot.problems)
    catalog.source.freshness = lambda: Freshness(4, "the server cannot read its folder")
    assert "cannot read its folder" in await refusal()


async def test_it_speaks_only_for_the_prompts_of_its_token(start, bundle, tmp_path):
    tokens = tmp_path / "tokens"
    made = await support.wsserver("token", "create", "app", "--tokens", tokens, "--prefix", "a/")
    own = write(tmp_path / "own", {"a/p.md": "one", "b/q.md": "two"})
    server = await start(wsserver.Registry(own), tokens=tokens)
    path = await bundle("--url", server.url, "--token", made.stdout.strip())
    assert json.loads(path.read_text())["prefixes"] == ["a/"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_shells_editors_and_formatters_do_it_no_harm(bundle, tmp_path, encoding):
    path = await bundle(write(tmp_path / "own", {"p.md": NUMBER}))
    data = json.loads(path.read_text(), parse_float=lambda text: int(float(text)))
    text = json.dumps(data, indent=2, sort_keys=True, ensure_ascii=False)
    path.write_text(text, encoding=encoding, newline="\r\n")
    assert wsserver.from_bundle(path).render("p").text == "é 1.0"


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda path: edited(path, label="staging"), "of the label staging, not of production"),
        (lambda path: edited(path, format=2, prompts=None), "format 2"),
        (lambda path: edited(path, contents={}), "damaged"),
        (lambda path: edited(path, time="then"), "damaged"),
        (lambda path: edited(path, limits={"max_loop_steps": "many"}), "damaged"),
        (lambda path: path.write_text(path.read_text().replace("one", "two")), "damaged"),
        (lambda path: path.write_text(path.read_text()[:-20]), "damaged"),
        (lambda path: path.write_text(""), "damaged"),
        (lambda path: path.write_text("[]"), "not a bundle"),
        (lambda path: path.unlink(), "Cannot read the bundle"),
    ],
)
async def test_a_bundle_that_cannot_be_used_says_why(bundle, replica_of, tmp_path, spoil, why):
    spoil(path := await bundle(write(tmp_path / "own", {"p.md": "one"})))
    with pytest.raises(wsserver.SetupError, match=why):
        await replica_of(fallback=path)


async def test_a_server_that_hangs_holds_up_no_cold_start(writer, bundle, monkeypatch, stack):
    path = await bundle("--url", writer.server.url)
    monkeypatch.setattr("wsserver.client.client.ENTER_SECONDS", 0.01)
    for module in ("dialing", "connection", "client"):
        monkeypatch.setattr(f"wsserver.client.{module}.OPEN_SECONDS", NEVER)
    silent = stack.enter_context(socket.create_server(("127.0.0.1", 0)))

    def cold_start():
        with wsserver.connect_blocking(f"ws://127.0.0.1:{silent.getsockname()[1]}") as client:
            replica = client.replica(fallback=path)
            return replica.render("p").text, replica.is_live, replica.revision

    assert await asyncio.to_thread(cold_start) == ("one", False, 1)


async def test_a_rejection_that_comes_after_entering_is_raised_by_the_first_call(
    writer, start, replica_of, monkeypatch, tmp_path
):
    await replica_of(writer.server.url, cache=tmp_path / "cache")
    await support.wsserver("token", "create", "app", "--tokens", tmp_path / "tokens")
    server = await start(tokens=tmp_path / "tokens")
    monkeypatch.setattr("wsserver.client.client.ENTER_SECONDS", 0)

    async def once_rejected(client):
        await eventually(lambda: client._connection.failure)
        await client.replica(cache=tmp_path / "cache")

    for call in (
        lambda c: c.get("p"),
        lambda c: c.replica(cache=tmp_path / "cache"),
        once_rejected,
    ):
        async with wsserver.connect(server.url, token="wrong") as client:
            with pytest.raises(wsserver.Unauthorized):
                await call(client)


async def test_the_first_update_replaces_it_and_only_that_is_cached(
    writer, bundle, replica_of, tmp_path
):
    path = await bundle(write(tmp_path / "own", {"p.md": "one", "gone.md": "two"}))
    cache = tmp_path / "cache"
    async with Proxy(writer.server.port) as proxy:
        replica = await replica_of(proxy.url, fallback=path, cache=cache)
        assert (replica.is_live, replica.revision, replica.render("p").version) == (False, 0, None)
        await eventually(lambda: replica.is_live and cache.exists())
    for each in (replica, await replica_of(cache=cache)):
        assert [(prompt.name, prompt.version) for prompt in each.list()] == [("p", 1)]
        assert each.render("p").version == 1


async def test_a_bundled_prompt_outlasts_a_broken_one_and_is_not_cached(
    start, bundle, replica_of, tmp_path
):
    own, cache = write(tmp_path / "own", {"p.md": "one", "q.md": "two"}), tmp_path / "cache"
    path = await bundle(own)
    server = await start(wsserver.Registry(write(own, {"q.md": "{% if %}"})))
    replica = await replica_of(server.url, fallback=path, cache=cache)
    await eventually(cache.exists)
    assert (replica.render("q").text, replica.is_live) == ("two", False)
    assert [prompt.name for prompt in (await replica_of(cache=cache)).list()] == ["p"]
    write(own, {"q.md": "three"})
    await eventually(lambda: replica.is_live and replica.render("q").text == "three")


@pytest.mark.parametrize("is_of_a_folder", [True, False])
async def test_an_empty_server_does_not_empty_it(
    writer, node, bundle, replica_of, tmp_path, is_of_a_folder
):
    own = write(tmp_path / "own", {"p.md": "one"})
    path = await bundle(*([own] if is_of_a_folder else ["--url", writer.server.url]))
    empty = await node(tmp_path / "empty.db")
    replica = await replica_of(empty.server.url, fallback=path, cache=tmp_path / "cache")
    await eventually(lambda: "none of the prompts" in replica.stale_reason)
    assert (replica.render("p").text, (tmp_path / "cache").exists()) == ("one", False)
    found = await until(empty.clients, lambda found: found["clients"])
    assert "revision" not in found["clients"][0]


async def test_the_newer_of_a_bundle_and_a_cache_wins(writer, node, bundle, replica_of, tmp_path):
    cache = tmp_path / "cache"

    async def save_cache(url):
        async with wsserver.connect(url) as client:
            await client.replica(cache=cache)

    async def cold_text(path):
        return (await replica_of(cache=cache, fallback=path)).render("p").text

    await save_cache(writer.server.url)
    await writer.publish("p", "two")
    path = await bundle("--url", writer.server.url)
    os.utime(cache)  # as when it is copied into an image
    assert await cold_text(path) == "two"

    await writer.publish("p", "three")
    await save_cache(writer.server.url)
    os.utime(cache, (0, 0))
    assert await cold_text(path) == "three"

    restored = await node(tmp_path / "restored.db")
    await restored.publish("p", "of a lower revision")
    await save_cache(restored.server.url)
    assert await cold_text(path) == "of a lower revision"
    assert await cold_text(await bundle(write(tmp_path / "own", {"p.md": "five"}))) == "five"
