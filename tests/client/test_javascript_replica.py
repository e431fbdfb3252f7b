"""What only JavaScript's replica has. Both clients share test_replica_scenarios.py."""

import hashlib
import json

import pytest
from websockets.asyncio.server import serve

import wsserver
from tests import support
from tests.client.drivers import javascript
from tests.client.test_javascript import script
from tests.proxy import Proxy
from tests.support import ROOT, free_port, run, until
from wsserver.registry import catalog_of


@pytest.fixture
async def writer(node, tmp_path):
    client = await node(tmp_path / "store.db")
    await client.publish("p", "one")
    return client


@pytest.fixture
async def with_bundle(writer):
    """The start of a script that has `fallback`, an `offline` client, and its `warnings`."""
    done = await support.wsserver("bundle", "--url", writer.server.url)
    return f"""
        const fallback = {done.stdout}, warnings = [];
        const down = "127.0.0.1:{free_port()}", up = "{writer.server.url}";
        const offline = connect(down);
        console.warn = (message) => warnings.push(message);
        client.onState((state) => state === "closed" && offline.close());
    """


async def test_a_result_is_the_one_that_get_gives(writer, folder):
    await writer.push(folder)
    head = "---\nconfig: {model: m, stop: [a], tools: [{name: f}]}\n---\n"
    await writer.publish("q", head + "<!-- role: system, cache -->\nA\n<!-- role: user -->\nB")
    compared = await script(
        writer.server.url,
        """
        const { deepStrictEqual } = await import("node:assert");
        const replica = await client.replica();
        const valueOf = ({type, choices}) => choices?.[0] ?? (type === "string" ? "x" : ["x"]);
        for (const prompt of await client.list()) {
          const required = prompt.arguments.filter((each) => each.required);
          const args = {extra: 1, ...Object.fromEntries(required.map((a) => [a.name, valueOf(a)]))};
          for (const name of [prompt.name, `${prompt.name}@${prompt.version}`]) {
            const spoiled = replica.render(name, args);
            for (const list of [spoiled.messages, spoiled.config.stop, spoiled.settings.stop]) {
              list?.push("changed by the program");
            }
            const ours = replica.render(name, args, {key: 7});
            const theirs = await client.get(name, args, {key: 7});
            deepStrictEqual(ours, theirs);
            const more = ({key, request, toOpenAI, traceAttributes}) =>
              [key, request("openai", {model: "m"}), toOpenAI(), traceAttributes];
            deepStrictEqual(more(ours), more(theirs));
          }
        }
        deepStrictEqual(replica.list(), await client.list());
        return replica.list().length;
        """,
    )
    assert compared == len(await writer.list())


async def test_its_sha256_is_right_at_every_length():
    texts = ["x" * length for length in range(200)] + ["é😀" * 40_000]
    source = f"""
        import {{ digestOf }} from "{(ROOT / "web/client/replica/sha256.js").as_uri()}";
        import {{ json }} from "node:stream/consumers";
        console.log((await json(process.stdin)).map(digestOf).join(" "));"""
    command = *support.node(), "--input-type=module", "-e", source
    done = await run(*command, stdin=json.dumps(texts).encode())
    assert done.stdout.split() == [hashlib.sha256(text.encode()).hexdigest() for text in texts]


async def test_a_thawed_process_is_not_live_until_it_has_asked_again(writer):
    seen = await script(
        writer.server.url,
        """
        const quick = connect(url, {heartbeat: 200}), replica = await quick.replica();
        const {now} = Date, {send} = WebSocket.prototype, seen = [replica.isLive];
        let frozen = 0, heartbeats = 0;
        Date.now = () => now() + frozen;
        // It freezes with a heartbeat on its way, whose answer is old by the time that it is read.
        WebSocket.prototype.send = function (text) {
          send.call(this, text);
          if (!text.includes("heartbeat") || this.url !== `${url}/`) return;
          if (++heartbeats === 1) queueMicrotask(() => { frozen = 60_000; });
          if (heartbeats === 2) seen.push(replica.isLive, replica.staleReason.slice(0, 12));
        };
        await until(() => heartbeats > 1 && replica.isLive);
        frozen = 0;
        seen.push(replica.isLive, replica.render("p").text);
        await quick.close();
        return seen;
        """,
    )
    assert seen == [True, False, "No heartbeat", False, "one"]


async def test_any_key_value_store_is_a_cache(writer, with_bundle):
    seen = await script(
        writer.server.url,
        with_bundle
        + """
        const kinds = [["get", "set"], ["get", "put"], ["getItem", "setItem"]], seen = [];
        const online = connect([down, up]);
        for (const [get, set] of kinds) {
          const cache = {
            held: {},
            writes: 0,
            async [get](key) { return this.held[key] ?? null; },
            async [set](key, text) { this.held[key] = text; this.writes++; },
          };
          for (const label of ["production", "latest", "production"]) {
            await (await online.replica({cache, label})).close();
          }
          const replica = await offline.replica({cache});
          const keys = Object.keys(cache.held).map((key) => key.replace(down, "DOWN"));
          seen.push([replica.render("p").text, keys, cache.writes]);
        }
        await online.close();
        return [...seen, await client.replica({cache: {}}).catch(({name}) => name), warnings];
        """,
    )
    keys = ["wsserver:production:DOWN/", "wsserver:latest:DOWN/"]
    assert seen == [*[["one", keys, 2]] * 3, "TypeError", []]


async def test_a_shared_store_serves_no_other_servers_prompts(writer, with_bundle):
    await writer.publish("p", "two")
    text = await script(
        writer.server.url,
        with_bundle
        + """
        const cache = new Map();
        await (await client.replica({cache})).close();
        return (await offline.replica({cache, fallback})).render("p").text;
        """,
    )
    assert text == "one"


@pytest.mark.slow
async def test_a_store_that_fails_or_hangs_stops_nothing(writer, with_bundle):
    await writer.publish("p", "two")
    texts, late = await script(
        writer.server.url,
        with_bundle
        + """
        const faults = [
          () => { throw new Error("Full"); },
          () => Promise.reject(new Error("Down")),
          () => new Promise(() => {}),
          () => ({not: "ours"}),
        ];
        const texts = await Promise.all(faults.map(async (fault) => {
          const cache = {get: fault, set: fault};
          const both = [offline.replica({cache, fallback}), client.replica({cache})];
          return (await Promise.all(both)).map((replica) => replica.render("p").text);
        }));
        const map = new Map(), answer = Promise.withResolvers();
        await client.replica({cache: map});
        const slow = {get: () => answer.promise, set() {}};
        const late = await offline.replica({cache: slow, fallback});
        const before = late.render("p").text;
        answer.resolve([...map.values()][0]);
        await until(() => late.revision === 2);
        return [texts, [before, late.render("p").text, ...uncaught]];
        """,
    )
    assert (texts, late) == ([["one", "two"]] * 4, ["one", "two"])


async def test_a_file_that_appears_later_is_left_alone(writer, with_bundle, tmp_path):
    kept, [warning] = await script(
        writer.server.url,
        with_bundle + f"const cache = {json.dumps(str(tmp_path / 'cache'))};"
        """
        const fs = await import("node:fs"), replica = await client.replica({cache});
        fs.writeFileSync(cache, "Mine");
        await writer.wait(await writer.publish("p", "two"));
        await replica.close();
        return [fs.readFileSync(cache, "utf8"), warnings];
        """,
    )
    assert kept == "Mine"
    assert "is not a cache" in warning


async def test_a_short_script_catches_up_is_counted_and_exits(writer, with_bundle):
    await writer.publish("p", "two")
    seen = await script(
        writer.server.url,
        with_bundle
        + """
        const seen = [];
        for (const each of [offline, connect(url, {counted: false}), connect(url)]) {
          const replica = await each.replica({fallback, cache: new Map()});
          seen.push(replica.render("p").text);
          seen.push(await replica.whenLive(each === offline ? {timeout: 10} : {timeout: 60_000}));
          seen.push(replica.render("p").text);
          await each.close();
        }
        for (const slip of ["staging", {lable: "staging"}]) {
          seen.push(await client.replica(slip).catch(({name}) => name));
        }
        return [...seen, ...warnings];
        """,
    )
    assert seen == ["one", False, "one", *["one", True, "two"] * 2, "TypeError", "TypeError"]
    await until(writer.stats, lambda stats: stats["prompts"][0]["replicas"] == 2)


async def test_a_script_exits_though_its_link_has_died(writer, stack):
    support.node(at_least=22)
    proxy = await stack.enter_async_context(Proxy(writer.server.port))
    # From when it confirms the second version.
    proxy.stalls_after = lambda _: catalog_of(writer.registry).snapshot.revision == 2
    body = f"""
        const other = connect("{proxy.url}"), replica = await other.replica();
        await writer.publish("p", "two");
        await until(() => replica.revision === 2);
        await other.close();
        return replica.render("p").text;"""
    assert await script(writer.server.url, body) == "two"


async def test_what_needs_the_server_is_refused_and_is_no_failure(writer, stack):
    js = await stack.enter_async_context(javascript(writer.server.url))
    replica = await js.replica()
    await writer.publish("p", "---\ntemplate: jinja\n---\n{{ 2 | pprint }}", label="staging")
    with pytest.raises(wsserver.BreakingChange, match=r"driver\.js"):
        await writer.promote("p@staging", "production")
    await writer.promote("p@staging", "production", percent=50, allow_breaking=True)
    described = await until(replica.describe, lambda now: now.needs_server == ["p"])
    assert described.is_live
    for key in range(20):
        if (await writer.get("p", key=key)).version == 1:
            assert await replica.text("p", key=key) == "one"
        else:
            with pytest.raises(wsserver.InvalidPrompt, match=r"filter:pprint.*client\.get"):
                await replica.text("p", key=key)


async def test_only_a_failure_that_the_server_shares_is_reported(writer):
    head = "---\ntemplate: jinja\narguments: [{name: n, type: integer}]\n---\n"
    await writer.publish("q", head + "{{ n }}")
    await writer.publish("q", head + "{{ n * n * n // n }}", label="staging")
    await writer.promote("q@staging", "production", percent=99.99)
    names, outcomes = await script(
        writer.server.url,
        """
        const replica = await client.replica(), names = [];
        for (const [key, n] of [["refused", 2 ** 52], ["no JSON", NaN], ["failed", 0], ["", 0]]) {
          try { replica.render("q", {n}, {key}); } catch ({name}) { names.push(name); }
        }
        await client.close();
        return [names, paramsOf("wsserver/report").flatMap((each) => each.outcomes ?? [])];
        """,
    )
    assert names == ["InvalidPrompt", "TypeError", "InvalidArguments"]
    assert outcomes == [["q", 2, "production", "failed", False, 1]]


async def test_a_server_that_has_no_trees_is_named_once(with_bundle, stack):
    async def handle(connection):
        async for message in connection:
            call = json.loads(message)
            reply = {"id": call.get("id"), "result": {"revision": 1, "age": 0}}
            if call["method"] == "wsserver/watch":
                tag = {"io.modelcontextprotocol/subscriptionId": call["id"]}
                update = {"_meta": tag, "put": [], "delete": [], "revision": 1, "stamp": "s"}
                reply = {"method": "wsserver/update", "params": update}
            if "id" in call:
                await connection.send(json.dumps({"jsonrpc": "2.0", **reply}))

    server = await stack.enter_async_context(serve(handle, "127.0.0.1", 0))
    error, text, reason, warnings = await script(
        f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}",
        with_bundle
        + """
        const error = await client.replica().catch(String);
        const replica = await client.replica({fallback});
        await replica.whenLive({timeout: 60_000});
        return [error, replica.render("p").text, replica.staleReason, warnings];
        """,
    )
    assert reason == "The server is too old for a JavaScript replica; upgrade the server"
    assert (error, text, len(warnings)) == (f"ProtocolError: {reason}", "one", 1)
