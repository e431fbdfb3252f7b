"""What both clients' replicas promise, bundles included, as one set of scenarios."""

import json
from datetime import UTC, datetime
from itertools import count

import pytest

import wsserver
from tests import support
from tests.client import drivers
from tests.client.test_liveness import cut_off, reconnect
from tests.proxy import Proxy
from tests.support import free_port, until, write
from tests.timing import DEADLINE, NEVER, seconds
from wsserver.registry import catalog_of

KEYS = [*(f"user-{number}" for number in range(30)), 0, 42, "ユーザー", "k" * 1024]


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


@pytest.fixture
def nowhere():
    return f"ws://127.0.0.1:{free_port()}"


@pytest.fixture
def bundle(writer, tmp_path):
    """Saves a bundle of these files, or else of what the store serves now."""
    numbers = count()

    async def bundle(files=None, label="production", prefix=None):
        path = tmp_path / f"bundle-{next(numbers)}.json"
        of_server = ["--url", writer.server.url, "--label", label]
        source = [write(path.with_suffix(""), files)] if files else of_server
        done = await support.wsserver("bundle", *source, *(["--prefix", prefix] if prefix else []))
        assert done.returncode == 0, done.stderr
        path.write_text(done.stdout)
        return path

    return bundle


def is_live(described):
    return described.is_live


def reaches(replica, receipt):
    return until(replica.describe, lambda now: now.revision == receipt["revision"])


async def start_canary(writer, text, percent=50):
    await writer.publish("p", text, label="staging")
    return await writer.promote("p@staging", "production", percent=percent, allow_breaking=True)


async def test_it_follows_confirms_and_outlives_the_server(connect, writer, proxy):
    replica = await (await connect(proxy.url)).replica()
    assert await replica.describe() == ("production", 1, True, None, None, ["p"], [])
    # Long enough to come in parts, which cut a character in two.
    text = "ユ" * 70_000
    rollout = await writer.wait(await writer.publish("p", text))
    assert (rollout["complete"], await replica.text("p")) == (True, text)
    assert [each["state"] for each in (await writer.clients())["clients"]] == ["current"]

    proxy.is_down = True
    proxy.cut()
    stale = await until(replica.describe, lambda now: not now.is_live)
    assert stale.stale_reason
    assert stale.stale_since <= datetime.now(UTC)
    await writer.publish("q", "new")
    await writer.archive("p")
    assert await replica.text("p") == text
    proxy.is_down = False
    assert (await until(replica.describe, is_live)).names == ["q"]

    await replica.close()
    await until(writer.clients, lambda now: all(each["state"] == "gone" for each in now["clients"]))
    assert "closed" in (await replica.describe()).stale_reason
    assert await replica.text("q") == "new"


async def test_a_push_arrives_whole(connect, writer, tmp_path):
    replica = await (await connect(writer.server.url)).replica()
    files = {"a.md": 'A{% include "_end.md" %}', "b.md": 'B{% include "_end.md" %}'}
    for ending in "!?":
        await reaches(
            replica, await writer.push(write(tmp_path / "f", files | {"_end.md": ending}))
        )
        assert [await replica.text(name) for name in "ab"] == [f"A{ending}", f"B{ending}"]


async def test_it_holds_one_label_and_fails_as_get_does(connect, writer):
    await writer.publish("p", "two {{ x }}", label="staging")
    client = await connect(writer.server.url)
    replica = await client.replica(label="staging")
    assert {await replica.text(name, {"x": 1}) for name in ("p", "p@staging", "p@2")} == {"two 1"}
    for name in ("p@production", "p@1"):
        with pytest.raises(wsserver.NotFound, match=r"only staging; use client\.get"):
            await replica.text(name)
    with pytest.raises(wsserver.NotFound, match="Unknown prompt: constructor"):
        await replica.text("constructor")
    with pytest.raises(wsserver.InvalidArguments, match="Missing required argument: x"):
        await replica.text("p")
    with pytest.raises(wsserver.InvalidArguments, match="Invalid label"):
        await client.replica(label="3")


async def test_a_python_function_needs_the_server(connect, start, folder):
    registry = wsserver.Registry(folder)

    @registry.prompt
    def today():
        return "Monday"

    replica = await (await connect((await start(registry)).url)).replica()
    described = await replica.describe()
    assert (described.needs_server, described.is_live) == (["today"], True)
    with pytest.raises(wsserver.WsserverError, match=r"client\.get"):
        await replica.text("today")


async def test_it_has_the_servers_limits(connect, start):
    replica = await (await connect((await start(max_render_bytes=1000)).url)).replica()
    with pytest.raises(wsserver.LimitExceeded, match=r"max.render.bytes"):
        await replica.text("summarize", {"text": "x" * 1000})


async def test_a_node_that_is_cut_off_has_no_live_replica(connect, writer):
    replica = await (await connect(writer.server.url, heartbeat=seconds(0.3))).replica()
    cut_off(source := catalog_of(writer.registry).source)
    await until(replica.describe, lambda now: "database is unavailable" in (now.stale_reason or ""))
    reconnect(source)
    await until(replica.describe, is_live)


async def test_each_key_has_the_servers_side_and_is_counted(connect, writer, nowhere, tmp_path):
    await start_canary(writer, "two")
    replica = await (await connect(writer.server.url)).replica(cache=tmp_path / "cache")
    texts = [await replica.text("p", key=key) for key in KEYS]
    assert (await replica.text("p"), {*texts}) == ("one", {"one", "two"})

    def counts(stats):
        [prompt] = stats["prompts"]
        [canary] = prompt["canaries"]
        sides = canary["base"]["renders"], canary["candidate"]["renders"], canary["keylessRenders"]
        return prompt["replicas"], *sides

    expected = len(KEYS) + 1, texts.count("one"), texts.count("two"), 1
    await until(lambda: writer.stats("p"), lambda stats: counts(stats) == expected)
    assert texts == [(await writer.get("p", key=key)).text for key in KEYS]
    cached = await (await connect(nowhere)).replica(cache=tmp_path / "cache")
    assert texts == [await cached.text("p", key=key) for key in KEYS]
    await reaches(replica, await writer.rollback("p"))
    assert {await replica.text("p", key=key) for key in KEYS} == {"one"}


@pytest.mark.parametrize("percent", [None, 30])
async def test_a_chosen_key_has_the_candidate_everywhere(
    connect, writer, nowhere, tmp_path, percent
):
    client = await connect(writer.server.url)
    following = await client.replica()
    chosen = KEYS[-8:]
    await writer.publish("p", "two", label="staging")
    # So many that their hashes come in parts.
    keys = [*chosen, *(f"staff-{number}" for number in range(9000))]
    await reaches(
        following, await writer.promote("p@staging", "production", percent=percent, keys=keys)
    )
    texts = [await following.text("p", key=key) for key in KEYS]
    assert ({*texts[-8:]}, await following.text("p")) == ({"two"}, "one")
    assert percent or {*texts[:-8]} == {"one"}

    def counts(stats):
        [canary] = stats["prompts"][0]["canaries"]
        return canary["chosen"]["renders"], canary["candidate"]["renders"]

    await until(lambda: writer.stats("p"), lambda it: counts(it) == (8, texts.count("two") - 8))
    assert texts == [await client.text("p", key=key) for key in KEYS]
    assert await client.batch([("p", {})], key=chosen[0]) == ["two"]
    assert counts(await writer.stats("p"))[0] == 17

    late = await client.replica(cache=tmp_path / "cache")
    cached = await (await connect(nowhere)).replica(cache=tmp_path / "cache")
    for replica in (late, cached):
        assert texts == [await replica.text("p", key=key) for key in KEYS]
    # The first step does not send the keys again, and the second replaces them.
    for step in ({}, {"keys": KEYS[:8]}):
        await reaches(
            following,
            await writer.promote("p@staging", "production", percent=0.01 + len(step), **step),
        )
        texts = [await following.text("p", key=key) for key in KEYS]
        assert {*(texts[:8] if step else texts[-8:])} == {"two"}
        assert texts == [await client.text("p", key=key) for key in KEYS]


async def test_live_follows_the_choice_of_its_key(writer):
    await writer.publish("p", "two", label="staging")
    async with drivers.javascript(writer.server.url) as client:
        next_result = client.begin("liveFor", "p", "ada")
        assert (await next_result())["text"] == "one"
        for key, text in (("ada", "two"), ("bob", "one")):
            await writer.promote("p@staging", "production", keys=[key])
            assert (await next_result())["text"] == text


async def test_it_can_be_waited_for_until_it_is_live(connect, proxy, bundle):
    proxy.is_down = True
    client, fallback = await connect(proxy.url), await bundle()
    replica = await client.replica(fallback=fallback)
    assert await replica.when_live(0.01) is False
    proxy.is_down = False
    assert await replica.when_live(DEADLINE) is True
    await replica.close()
    for never_live in (replica, await client.from_bundle(fallback)):
        assert await never_live.when_live(NEVER) is False


async def test_an_empty_cache_does_not_beat_a_fallback(connect, node, bundle, nowhere, tmp_path):
    fallback, cache = await bundle(), tmp_path / "cache"
    empty = (await node(tmp_path / "new.db")).server
    await (await (await connect(empty.url)).replica(cache=cache)).close()
    assert cache.exists()
    replica = await (await connect(nowhere)).replica(cache=cache, fallback=fallback)
    assert await replica.text("p") == "one"


async def test_a_mistyped_label_is_named(connect, writer, bundle):
    client = await connect(writer.server.url)
    replica = await client.replica(label="prodution", fallback=await bundle({"p.md": "one"}))
    await until(replica.describe, lambda now: "of the label prodution" in now.stale_reason)
    with pytest.raises(wsserver.SetupError, match="production, not of staging"):
        await client.from_bundle(await bundle(), label="staging")


async def test_javascript_refuses_a_key_that_it_would_miss(writer):
    async with drivers.javascript(writer.server.url) as client:
        replica = await client.replica()
        for options in ({"kye": 4}, 4, "user-1"):
            for call in (
                ("renderWith", replica.number, "p"),
                ("get", "p", {}),
                ("batch", [["p"]]),
            ):
                with pytest.raises(TypeError, match="Give the key as"):
                    await client.call(*call, options)


async def test_javascript_names_an_unknown_option(nowhere):
    async with drivers.javascript(nowhere) as client:
        with pytest.raises(TypeError, match='not "lable"'):
            await client.replica(lable="staging")


async def test_a_candidate_that_raises_is_ended(connect, writer):
    head = "---\narguments: [{name: n, type: integer}]\n---\n"
    await writer.publish("p", head + "{{ n }}", allow_breaking=True)
    await start_canary(writer, head + "{{ 1 // n }}", percent=20)
    replica = await (await connect(writer.server.url)).replica()
    failures = 0
    for key in range(200):
        try:
            await replica.text("p", {"n": 0}, key)
        except wsserver.InvalidArguments:
            failures += 1
    assert failures
    await until(writer.revisions, lambda revisions: revisions[0]["author"] == "guard")


async def test_a_broken_file_leaves_its_last_version(connect, start, bundle, tmp_path):
    fallback = await bundle({"p.md": "bundled", "q.md": "bundled"})
    folder = write(tmp_path / "served", {"p.md": "{% if", "q.md": "served"})
    server = await start(wsserver.Registry(folder))
    replica = await (await connect(server.url)).replica(fallback=fallback)
    await until(replica.describe, lambda now: "p on the server is broken" in now.stale_reason)
    assert (await replica.text("p"), await replica.text("q")) == ("bundled", "served")
    write(folder, {"p.md": "mended"})
    await until(replica.describe, is_live)
    assert await replica.text("p") == "mended"


async def test_a_cache_is_private_and_is_mended(connect, writer, nowhere, tmp_path):
    cache = tmp_path / "new folder/cache"
    client, offline = await connect(writer.server.url), await connect(nowhere, timeout=seconds(0.1))
    await (await client.replica(cache=cache)).close()
    assert (cache.stat().st_mode & 0o777, [*cache.parent.iterdir()]) == (0o600, [cache])
    data = cache.read_bytes()
    for damaged in (
        *(b"", bytes(len(data)), b"\xff" * len(data), data[:10] + bytes(99)),
        *(bytes(100) + data[100:], data[:-60], data.replace(b'"version":1', b'"version":9')),
    ):
        cache = cache.with_name(f"{cache.name}+")
        cache.write_bytes(damaged)
        with pytest.raises(wsserver.Unavailable):
            await offline.replica(cache=cache)
        await (await client.replica(cache=cache)).close()
        replica = await offline.replica(cache=cache)
        assert (await replica.text("p"), (await replica.describe()).is_live) == ("one", False)


async def test_what_is_not_its_cache_is_left_alone(connect, writer, stack, tmp_path):
    client = await connect(writer.server.url)
    other = drivers.javascript if isinstance(client, drivers.Python) else drivers.python
    other = await stack.enter_async_context(other(writer.server.url))
    await (await other.replica(cache=tmp_path / "the other client's")).close()
    await (await client.replica(cache=tmp_path / "another label's", label="latest")).close()
    write(tmp_path, {"notes": "Mine\n"})
    for name in ("the other client's", "another label's", "notes"):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(wsserver.SetupError, match=name):
            await client.replica(cache=tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize("start_from", ["cache", "fallback"])
async def test_an_empty_source_empties_no_replica(
    connect, writer, node, bundle, tmp_path, start_from
):
    await (await (await connect(writer.server.url)).replica(cache=tmp_path / "cache")).close()
    kept = {start_from: tmp_path / "cache" if start_from == "cache" else await bundle()}
    empty = (await node(tmp_path / "not-mounted.db")).server
    replica = await (await connect(empty.url)).replica(**kept)
    await until(replica.describe, lambda now: "none of the prompts" in now.stale_reason)
    assert await replica.text("p") == "one"
    moved = await (await connect(f"{empty.url},{writer.server.url}")).replica(**kept)
    await until(moved.describe, is_live)


async def test_a_fallback_serves_until_the_server_replaces_it(connect, proxy, bundle):
    fallback = await bundle({"p.md": "bundled", "gone.md": "x"})
    proxy.is_down = True
    replica = await (await connect(proxy.url)).replica(fallback=fallback)
    described = await replica.describe()
    assert (await replica.text("p"), described.is_live) == ("bundled", False)
    made = datetime.fromisoformat(json.loads(fallback.read_text())["time"])
    assert described.stale_since == made
    proxy.is_down = False
    assert (await until(replica.describe, is_live)).names == ["p"]
    assert await replica.text("p") == "one"


async def test_the_newer_of_a_bundle_and_a_cache_wins(connect, writer, bundle, nowhere, tmp_path):
    client, offline = await connect(writer.server.url), await connect(nowhere)
    cache = tmp_path / "cache"

    async def served_with(fallback):
        replica = await offline.replica(cache=cache, fallback=fallback)
        return {await replica.text("p", key=key) for key in KEYS}

    older = [await bundle(), await bundle({"p.md": "an older folder"})]
    await start_canary(writer, "two")
    await (await client.replica(cache=cache)).close()
    # The last two have the cache's own prompts, and lack its canary.
    for fallback in [*older, await bundle(), await bundle({"p.md": "one"})]:
        assert await served_with(fallback) == {"one", "two"}
    await writer.promote("p@staging", "production")
    assert await served_with(await bundle()) == {"two"}
    assert await served_with(await bundle({"p.md": "a newer folder"})) == {"a newer folder"}


async def test_a_newer_bundle_replaces_only_what_it_knows_to_have_changed(
    connect, writer, bundle, nowhere, tmp_path
):
    offline, cache = await connect(nowhere), tmp_path / "cache"
    for name in ("q", "team/a", "team/gone"):
        await writer.publish(name, "old")
    for name in "pq":
        await writer.publish(name, "candidate", label="staging")
    await writer.promote_all("staging", "production", percent=50)
    await (await (await connect(writer.server.url)).replica(cache=cache)).close()
    sides = [(await writer.get("p", key=key)).text for key in KEYS]
    assert {*sides} == {"one", "candidate"}

    async def served_with(fallback):
        replica = await offline.replica(cache=cache, fallback=fallback)
        names = (await replica.describe()).names
        others = {name: await replica.text(name) for name in names if name != "p"}
        return [await replica.text("p", key=key) for key in KEYS], others

    await writer.publish("team/a", "new")
    await writer.archive("team/gone")
    others = {"q": "old", "team/a": "new"}
    files = {"p.md": "one", "q.md": "old", "team/a.md": "new"}
    for source in ({}, {"prefix": "team/"}, {"files": files}, {"files": files, "prefix": "team/"}):
        fallback = await bundle(**source)
        assert await served_with(fallback) == (sides, others), source
        assert "candidate" not in fallback.read_text()

    withdrawn = ["one"] * len(KEYS), others
    await writer.rollback("p")
    assert await served_with(await bundle()) == withdrawn
    await start_canary(writer, "another canary of the same base")
    assert await served_with(await bundle()) == withdrawn


async def test_a_mix_is_only_served_until_the_first_update(
    connect, writer, node, proxy, bundle, tmp_path
):
    # Of another history, in which the same text is another version.
    other, cache = await node(tmp_path / "other.db"), tmp_path / "cache"
    for name, text in (("p", "zero"), ("p", "one"), ("gone", "x")):
        await other.publish(name, text)
    await start_canary(other, "two")
    await (await (await connect(other.server.url)).replica(cache=cache)).close()
    await writer.publish("team/a", "new")
    saved, fallback = cache.read_bytes(), await bundle(prefix="team/")
    proxy.is_down = True
    client = await connect(proxy.url)
    await (await client.replica(cache=cache, fallback=fallback)).close()
    assert cache.read_bytes() == saved

    replica = await client.replica(cache=cache, fallback=fallback)
    mixed = await replica.describe()
    assert (mixed.names, mixed.is_live) == (["gone", "p", "team/a"], False)
    assert mixed.stale_since < datetime.fromisoformat(json.loads(fallback.read_text())["time"])
    assert await replica.text("p@2") == "one"
    proxy.is_down = False
    assert (await until(replica.describe, is_live)).names == ["p", "team/a"]
    assert {await replica.text("p", key=key) for key in KEYS} == {await replica.text("p@1")}


async def test_a_bundle_alone_is_a_replica(connect, bundle, nowhere):
    client = await connect(nowhere)
    files = {"p.md": '{{ x }}{% include "_end.md" %}', "_end.md": "!"}
    replica = await client.from_bundle(await bundle(files))
    described = await replica.describe()
    assert (described.names, described.is_live, described.needs_server) == (["p"], False, [])
    assert await replica.text("p", {"x": "Hi"}) == "Hi!"
    await replica.close()
    assert (await (await client.from_bundle(await bundle(label="latest"))).describe())[:2] == (
        "latest",
        1,
    )


async def test_a_bundled_prompt_of_a_later_release_is_named(connect, bundle, nowhere):
    path = await bundle({"p.md": "one", "q.md": "two"})
    data = json.loads(path.read_text())
    data["prompts"][0]["features"] = len(data["features"])
    data["features"].append(["filter:shout"])
    path.write_text(json.dumps(data))
    replica = await (await connect(nowhere)).from_bundle(path)
    assert ((await replica.describe()).needs_server, await replica.text("q")) == (["p"], "two")
    with pytest.raises(wsserver.InvalidPrompt, match=r"filter:shout.*client\.get"):
        await replica.text("p")


async def test_a_bundle_that_cannot_be_used_says_why(connect, bundle, nowhere):
    client, path = await connect(nowhere), await bundle()
    data = json.loads(path.read_text())
    changed = {digest: text.replace("one", "two") for digest, text in data["contents"].items()}
    for change, reason in [
        ({"format": 2}, "format 2"),
        ({"label": "staging"}, "staging, not of production"),
        ({"contents": {}}, "damaged"),
        ({"contents": changed}, "damaged"),
        ({"prompts": None}, "damaged"),
        ({"limits": None}, "damaged"),
        ({"prefixes": "p"}, "damaged"),
        ({"canaries": 1}, "damaged"),
        ({"format": None}, "bundle"),
    ]:
        path.write_text(json.dumps(data | change))
        with pytest.raises((wsserver.SetupError, wsserver.InvalidPrompt), match=reason):
            await (await client.replica(fallback=path)).text("p")
