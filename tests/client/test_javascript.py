"""What only the JavaScript client has."""

import base64
import json
import os
import socket
import tomllib

import pytest
from websockets.asyncio.server import serve

import wsserver
from tests.client.drivers import javascript
from tests.proxy import Proxy
from tests.support import ROOT, run, until
from tests.support import node as node_command
from tests.timing import NEVER
from wsserver.prompt.media import DOCUMENT_ENDINGS
from wsserver.sources.store import follower


@pytest.fixture
async def writer(node, tmp_path):
    return await node(tmp_path / "store.db")


@pytest.fixture
async def js(writer, stack):
    return await stack.enter_async_context(javascript(writer.server.http_url))


async def test_a_result_has_its_roles_and_history_back(js, writer, folder):
    await writer.push(folder)
    assert [each["name"] for each in await js.call("list")] == [p.name for p in await writer.list()]
    result = await js.call("get", "commit-message", {"diff": "+x", "extra": 1})
    expected = await writer.get("commit-message", {"diff": "+x"})
    assert result["messages"] == [{"role": m.role, "content": m.content} for m in expected.messages]
    assert (result["messages"][0]["role"], result["ignored"]) == ("system", ["extra"])
    assert await js.call("complete", "code-review", "language", "pyth") == ["python"]
    assert await js.call("state") == "open"


async def test_half_an_emoji_is_made_well_formed(js, writer):
    await writer.publish("echo", "{{ x }}")
    assert await js.text("echo", {"x": "\ud83d \\ud83d 😀", "\udc00": ""}) == "\ufffd \\ud83d 😀"


async def test_live_calls_back_on_each_real_change_only(js, writer):
    await writer.publish("p", "one {{ x }}")
    next_result = js.begin("live", "p", {"x": "!"})
    assert (await next_result())["text"] == "one !"
    await writer.publish("other", "unrelated")
    await writer.publish("p", "staged {{ x }}", label="staging")
    await writer.unlabel("p", "production")
    with pytest.raises(wsserver.NotFound):
        await next_result()
    for number in range(3, 30):
        await writer.publish("p", str(number))
    versions = [0]
    while versions[-1] < 29:
        versions.append((await next_result())["version"])
    assert versions == sorted(set(versions))


async def test_live_takes_nothing_from_a_node_that_is_behind(node, tmp_path, stack, monkeypatch):
    monkeypatch.setattr(follower, "POLL_SECONDS", NEVER)
    ahead = await node(tmp_path / "store.db")
    await ahead.publish("p", "old")
    behind = await node(tmp_path / "store.db")
    await ahead.publish("p", "new")
    proxy = await stack.enter_async_context(Proxy(behind.server.port, ahead.server.port))
    proxy.cuts_at = lambda data: b"messages" in data
    js = await stack.enter_async_context(javascript(proxy.url))
    assert (await js.begin("live", "p", {})())["text"] == "new"
    assert proxy.accepted == 2


async def test_the_stores_operations(js):
    image = {"base64": base64.b64encode(os.urandom(400_000)).decode()}
    files = {"p.md": "One\n<!-- attach: _i.png -->", "_i.png": image}
    await js.call("push", files, {"label": "staging", "message": "why"})
    await js.call("promoteAll", "staging", "production")
    assert await js.call("pull") == files
    assert (await js.call("preview", "p", "{{ a }}", {"a": "Two"}))["result"]["text"] == "Two"
    await js.call("publish", "p", "Two")
    await js.call("promote", "p@2", "canary")
    assert "+Two" in (await js.call("diff", "p@1", "p@canary"))["files"][0]["diff"]
    await js.call("rollback", "p")
    assert (await js.call("source", "p"))["text"] == files["p.md"]
    await js.call("unlabel", "p", "canary")
    await js.call("archive", "p")
    assert (await js.call("history", "p"))["changes"][-1]["message"] == "why"
    assert (await js.call("status"))["revision"] == 7


# `sent` has each frame that `client` has sent, and `until` waits for a state that has no event.
PRELUDE = """
const {connect} = await import(process.env.MODULE);
const url = process.env.URL, sent = [], uncaught = [];
process.on("uncaughtException", (error) => uncaught.push(error.message));
const onFrame = (direction, text) => direction === "sent" && sent.push(JSON.parse(text));
const client = connect(url, {name: "agent", onFrame}), writer = connect(url);
const paramsOf = (method) => sent.filter((each) => each.method === method).map((e) => e.params);
const acknowledged = () => paramsOf("wsserver/acknowledge").map(({id, ...rest}) => rest);
const until = async (isSo) => {
  while (!(await isSo())) await new Promise((resume) => setTimeout(resume, 5));
};
"""


async def script(url, body):
    """What `body` returns, as the inside of an async function in Node."""
    source = f"""{PRELUDE}
        const outcome = await (async () => {{ {body} }})().catch((error) => error.stack);
        console.log(JSON.stringify(outcome));
        client.close();
        writer.close();"""
    module = (ROOT / "web/dist/client.js").as_uri()
    done = await run(*node_command(), "--input-type=module", "-e", source, MODULE=module, URL=url)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


async def listed(writer, *states):
    """The named clients, once they are in these states."""
    found = await until(
        writer.clients, lambda now: [each["state"] for each in now["clients"]] == [*states]
    )
    return found["clients"]


async def test_a_watch_says_who_it_is_and_is_the_same_client_after_a_cut(writer, stack):
    proxy = await stack.enter_async_context(Proxy(writer.server.port))
    js = await stack.enter_async_context(javascript(proxy.url))
    await js.call("watch", "production")
    assert (await writer.clients())["nameless"] == 1
    await js.call("rename", "support-api")
    await js.call("watch", "production")
    [before] = await listed(writer, "current")
    release = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert (before["name"], before["release"]) == ("support-api", release)
    assert (before["host"], before["pid"]) == (socket.gethostname(), js.child.pid)
    proxy.is_down = True
    proxy.cut()
    await listed(writer, "gone")
    proxy.is_down = False
    # The update on resuming changes nothing, and is confirmed all the same.
    assert await listed(writer, "current") == [before]

    await js.call("close")
    await listed(writer, "gone")
    rollout = await writer.wait(await writer.publish("p", "One"))
    assert (rollout["complete"], rollout["clients"], rollout["lost"]) == (True, 0, 0)


async def test_an_update_is_confirmed_only_when_every_callback_has_had_it(writer):
    await writer.publish("p", "One")
    early, late = await script(
        writer.server.url,
        """let finish;
        const slow = new Promise((resolve) => { finish = resolve; }), texts = [];
        const stops = [
          client.watch(() => {}),
          client.live("p", {}, ({text}) => texts.push(text) > 1 && slow),
        ];
        await until(() => acknowledged().length);
        await writer.publish("p", "Two");
        await until(() => texts.length === 2);
        await client.status();
        const early = acknowledged();
        finish();
        await until(() => acknowledged().length === 2);
        for (const stop of stops) stop();
        await client.status();
        return [early, acknowledged()];""",
    )
    assert early == [{"revision": 1}]
    assert late == [{"revision": 1}, {"revision": 2}, {"closed": True}]


@pytest.mark.parametrize("kind", ["", "async"])
async def test_a_failure_lasts_until_that_callback_succeeds_and_holds_no_value(writer, kind):
    await writer.publish("p", "One {{ x }}")
    acknowledged, uncaught = await script(
        writer.server.url,
        f"""client.live("p", {{x: "secret"}}, {kind} ({{text}}) => {{
          if (text.startsWith("Bad")) throw new RangeError(text);
        }}, () => {{}});
        const writes = [
          ["p", "Bad {{{{ x }}}}"], ["other", "Text"], ["p", "{{{{ needed }}}}"], ["p", "Good"],
        ];
        for (const [index, write] of writes.entries()) {{
          await until(() => acknowledged().length > index);
          await writer.publish(...write, {{allowBreaking: true}});
        }}
        await until(() => acknowledged().length === 5);
        await writer.unlabel("p", "production");
        await until(() => acknowledged().length === 6);
        return [acknowledged(), uncaught];""",
    )
    threw, unrendered = (
        "p: a callback threw RangeError",
        "p: rendering failed with InvalidArguments",
    )
    errors = [None, threw, threw, unrendered, None, None]
    assert [(each["revision"], each.get("error")) for each in acknowledged] == [
        *enumerate(errors, 1)
    ]
    assert uncaught == ["Bad secret"]


async def test_stopping_the_callback_that_failed_clears_the_failure(writer):
    acknowledged = await script(
        writer.server.url,
        """client.watch(() => {});
        const stop = client.watch(() => { throw "text"; });
        await until(() => acknowledged().length);
        stop();
        await until(() => acknowledged().length === 2);
        return acknowledged();""",
    )
    error = "The watch of production: a callback threw a value"
    assert acknowledged == [{"revision": 0, "error": error}, {"revision": 0}]


async def test_wait_ends_when_all_have_it_or_only_failed_clients_are_left(js, writer):
    await writer.publish("p", "One")
    await js.call("rename", "agent")
    await js.call("liveRefusing", "p", "bad")
    good = await js.call("wait", await js.call("publish", "p", "Two"))
    assert (good["complete"], good["applied"], good["clients"]) == (True, 1, 1)
    bad = await js.call("wait", await js.call("publish", "p", "bad"), {"timeout": 1e9})
    assert (bad["complete"], bad["failed"], bad["waiting"][0]["name"]) == (False, 1, "agent")
    elsewhere = await js.call("wait", await js.call("publish", "p", "Two", {"label": "staging"}))
    assert (elsewhere["complete"], elsewhere["clients"]) == (True, 0)
    again = await js.call("publish", "p", "Two", {"label": "staging"})
    assert (await js.call("wait", again, {"label": "staging"}))["complete"]


async def test_wait_times_out_aborts_and_rides_out_a_lost_connection(writer, stack):
    await writer.publish("p", "One")
    proxy = await stack.enter_async_context(Proxy(writer.server.port))
    proxy.cuts_at = lambda data: b"waitingNodes" in data
    outcomes = await script(
        proxy.url,
        """let finish;
        const slow = new Promise((resolve) => { finish = resolve; });
        client.watch(() => slow);
        await until(async () => (await writer.clients()).clients.length);
        const receipt = await writer.publish("p", "Two"), controller = new AbortController();
        const abort = {signal: controller.signal, onProgress: () => controller.abort("enough")};
        const aborted = await writer.wait(receipt, abort).catch((reason) => reason);
        const late = await writer.wait(receipt, {timeout: 0});
        const done = await writer.wait(receipt, {timeout: Infinity, onProgress: finish});
        const plan = await writer.publish("p", "Three", {dryRun: true});
        const refused = await writer.wait(plan).catch((error) => error.name);
        return [aborted, late.complete, late.waiting.length, done.complete, refused];""",
    )
    assert outcomes == ["enough", False, 1, True, "TypeError"]
    assert proxy.cuts_at is None


async def test_wait_fails_if_the_server_never_answers(writer, stack):
    proxy = await stack.enter_async_context(Proxy(writer.server.port))
    proxy.is_down = True
    js = await stack.enter_async_context(javascript(proxy.url))
    with pytest.raises(wsserver.Unavailable):
        await js.call("wait", {"revision": 0, "changes": []}, {"timeout": 0})


async def test_a_release_is_compared_promoted_and_reverted(js, monkeypatch):
    await js.call("push", {"a/p.md": "One", "a/old.md": "Old", "b/q.md": "One"})
    files = {"a/p.md": "Two", "b/q.md": "Two"}
    await js.call("push", files, {"label": "staging", "prefixes": ["a/"]})
    assert await js.call("pull", {"prefixes": ["b/"]}) == {"b/q.md": "One"}
    changes = (await js.call("compare", "production", "staging"))["changes"]
    assert changes[1] == {"name": "a/p", "from": 1, "to": 2}
    shipped = await js.call("promoteAll", "staging", "production", {"prune": True})
    assert len(shipped["changes"]) == 3
    await js.call("revert", shipped["revision"], {"message": "Why"})
    [newest] = (await js.call("revisions", {"limit": 1}))["revisions"]
    assert (newest["action"], newest["message"], newest["count"]) == ("revert", "Why", 3)
    with pytest.raises(wsserver.Conflict):
        await js.call("promoteAll", "staging", "production")
    await js.call("promoteAll", "staging", "production", {"overwrite": True})
    assert await js.text("a/p") == "Two"
    monkeypatch.setattr("wsserver.fleet.usage.PROMPTS_PER_PAGE", 2)
    stats = await js.call("stats")
    assert [each["name"] for each in stats["prompts"]] == ["a/old", "a/p", "b/q"]


async def test_a_slip_cannot_ship_to_everyone_or_hide_a_failure(writer):
    errors = await script(
        writer.server.url,
        """const slips = await Promise.allSettled([
          client.promote("p@2", "production", {percentage: 5}),
          (async () => client.report("p@2", false))(),
        ]);
        return slips.map(({reason}) => reason.name);""",
    )
    assert errors == ["TypeError", "TypeError"]


@pytest.fixture
async def old_server(stack):
    """One that has no heartbeat. It notes the `methods` that it is sent."""

    async def handle(connection):
        async for message in connection:
            call = json.loads(message)
            server.methods.append(call["method"])
            reply = {"result": {}}
            if call["method"] == "wsserver/heartbeat":
                reply = {"error": {"code": -32601, "message": "Method not found"}}
            await connection.send(json.dumps({"jsonrpc": "2.0", "id": call.get("id"), **reply}))

    server = await stack.enter_async_context(serve(handle, "127.0.0.1", 0))
    server.url, server.methods = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}", []
    return server


async def test_a_server_with_no_heartbeat_is_sent_no_call(old_server):
    errors, state = await script(
        old_server.url,
        """const withToken = connect(url, {token: "secret"});
        const early = await Promise.allSettled([
          client.push({}, {prefixes: ["a/"], prune: true}),
          client.pull({prefixes: ["a/"]}),
          client.promoteAll("staging", "production", {prune: true}),
          withToken.promoteAll("staging", "production", {percent: 5}),
          new Promise((_, onError) => client.live("p", {}, () => {}, onError)),
        ]);
        const late = await Promise.allSettled([
          client.get("p"),
          new Promise((_, onError) => client.watch(() => {}, {onError})),
        ]);
        return [[...early, ...late].map(({reason}) => String(reason)), client.state];""",
    )
    too_old = f"{old_server.url} runs a release that is too old for this client; upgrade the server"
    assert (errors, state) == ([f"ProtocolError: {too_old}"] * 7, "closed")
    assert {*old_server.methods} == {"wsserver/authenticate", "wsserver/heartbeat"}


async def test_one_node_with_no_heartbeat_does_not_stop_a_client(old_server, writer, stack):
    js = await stack.enter_async_context(javascript(f"{old_server.url},{writer.server.url}"))
    await js.publish("p", "One")
    assert ((await writer.get("p")).text, old_server.methods) == ("One", ["wsserver/heartbeat"])


async def test_a_result_says_which_prompt_it_was_and_is_still_plain_data(writer):
    head = "---\narguments: [{name: who, type: object}]\n---\n"
    await writer.publish("p", head + "<!-- role: system, cache -->\nHi {{ who.nmae }}!")
    await writer.promote("p", "staging")
    names = ["p", "p@staging", "p@1"]
    seen = await script(
        writer.server.url,
        f"""
        const args = {{who: {{name: "Ada"}}}}, names = {names};
        const batched = await client.batch(names.map((name) => [name, args]));
        const results = [await client.get("p", args), ...batched];
        const isPlain = Object.getPrototypeOf(results[0]) === Object.prototype;
        const traces = results.map((each) => each.traceAttributes);
        return [traces, Object.keys({{...results[0]}}), results[0], isPlain];
        """,
    )
    traces, keys, result, is_plain = seen
    expected = [await writer.get(name, {"who": {"nmae": ""}}) for name in ["p", *names]]
    assert traces == [each.trace_attributes for each in expected]
    assert is_plain
    assert {*keys} == {
        *("name", "description", "version", "digest", "config", "ignored", "messages", "text"),
        "settings",
        *("missing", "label"),
    }
    assert result["messages"] == [{"role": "system", "content": "Hi !", "cache": True}]
    assert (result["missing"], result["label"]) == (["who.nmae"], "production")


def resource(uri, blob, **more):
    return {"type": "resource", "resource": {"uri": uri, "blob": blob, **more}}


async def test_values_that_json_lacks_are_sent_as_data(writer):
    await writer.publish("p", "x")
    got, batched, previewed, large = await script(
        writer.server.url,
        """
        const png = Buffer.from("89504e470d0a1a0a00", "hex"), shared = {a: 1};
        const args = {
          view: new Uint8Array([0, 104, 105, 0]).subarray(1, 3),
          buffer: new Uint8Array([104, 105]).buffer,
          foreign: (await import("node:vm")).runInNewContext("new Uint8Array([104, 105])"),
          blob: new Blob(["hi"]),
          file: new File(["hi"], "a b.txt", {type: "text/plain"}),
          nested: [png, new Blob(["hi"], {type: "text/plain"}), {deep: new Uint8Array([0])}],
          map: new Map([["a", new Set([1n, 2n ** 64n])], [2, new Date(0)], ["__proto__", 1]]),
          rest: [new Float32Array([0.5]), shared, shared, undefined, new URL("http://a.test/")],
          empty: [{}, Object.create(null), new (class Filters {})()],
        };
        await client.get("p", args);
        await client.batch([["p", args]]);
        await client.preview("p", "x", args);
        const bytes = Buffer.alloc(100_001, "abcdefg");
        await client.get("p", {bytes});
        const all = sent.flat().map((each) => each.params.arguments);
        return [...all.slice(0, 3), all[3].bytes.resource.blob === bytes.toString("base64")];
        """,
    )
    assert {name: value for name, value in got.items() if name != "wsserver/shapes"} == {
        **dict.fromkeys(["view", "buffer", "foreign", "blob"], resource("wsserver:bytes", "aGk=")),
        "file": resource("wsserver:///a%20b.txt", "aGk=", mimeType="text/plain"),
        "nested": [
            "data:image/png;base64,iVBORw0KGgoA",
            "data:text/plain;base64,aGk=",
            {"deep": "data:application/octet-stream;base64,AA=="},
        ],
        "map": {"a": [1, str(2**64)], "2": "1970-01-01T00:00:00.000Z", "__proto__": 1},
        "rest": [[0.5], {"a": 1}, {"a": 1}, None, "http://a.test/"],
        "empty": [{}, {}, {}],
    }
    assert (batched, previewed, large) == (got, got, True)


async def test_a_value_with_no_json_form_is_named(writer):
    messages = await script(
        writer.server.url,
        """
        const loop = {};
        loop.self = loop;
        const values = [Promise.resolve(), [new Map().keys()], new Map([[{}, 1]]), loop];
        const { Readable, Writable } = await import("node:stream");
        class Account { #id = 1; get id() { return this.#id; } }
        class Savings extends Account {}
        values.push(Readable.from(["a"]), new Writable(), new Blob([]).stream(), [new Savings()]);
        return Promise.all(values.map((x) => client.get("p", {x}).catch(String)));
        """,
    )
    assert messages == [
        "TypeError: In x, this Promise has no JSON form; pass its data",
        "TypeError: In x.0, this Map Iterator has no JSON form; pass its data",
        "TypeError: In x, a Map has an object as a key",
        "TypeError: In x.self, a value contains itself",
        "TypeError: In x, this Readable has no JSON form; pass its data",
        "TypeError: In x, this Writable has no JSON form; pass its data",
        "TypeError: In x, this ReadableStream has no JSON form; pass its data",
        "TypeError: In x.0, this Savings has no JSON form; pass its data",
    ]


async def test_a_value_acts_as_what_it_was_or_is_refused(writer):
    body = "{{ price * 2 }} {{ rows[1].at.year }} {{ 1 in names }} {{ big > 5 if big is defined }}"
    await writer.publish("p", f"---\ntemplate: jinja\n---\n{body}")
    text, *refusals = await script(
        writer.server.url,
        """
        const rows = [{}, {at: new Date(0)}];
        const given = {price: {toJSON: () => "19.90"}, rows, names: new Map([[1, "a"]])};
        const values = [undefined, 2n ** 64n, Infinity, [NaN], new Date("x")];
        const gets = values.map((big) => client.get("p", {...given, big}));
        return Promise.all(gets.map((get) => get.then((r) => r.text, (e) => e.message)));
        """,
    )
    assert text == "39.80 1970 True "
    assert [each[:28] for each in refusals] == [
        *("Invalid argument: big holds ", "In big, Infinity is not a nu"),
        *("In big.0, NaN is not a numbe", "In big, a Date is invalid"),
    ]


async def test_anthropic_is_given_no_url_that_python_knows_is_not_a_pdfs(writer):
    await writer.publish(
        "p", "---\narguments: [{name: f, type: file}]\n---\n<!-- attach: {{ f }} -->"
    )
    endings = [*DOCUMENT_ENDINGS, "csv", "md", "pdf", "12345"]
    taken = await script(
        writer.server.url,
        f"const endings = {endings};"
        """
        const convert = (ending) => client
          .get("p", {f: `https://files.invalid/a.${ending}`})
          .then((result) => result.toAnthropic() && [ending])
          .catch(() => []);
        return (await Promise.all(endings.map(convert))).flat();
        """,
    )
    assert taken == ["pdf", "12345"]


async def test_an_integer_in_a_tool_call_is_never_rounded(writer):
    await writer.publish(
        "p", "---\narguments: [{name: h, type: messages}]\n---\n<!-- messages: h -->"
    )
    kept, refused = await script(
        writer.server.url,
        """
        const convert = (text) => client
          .get("p", {h: [{type: "function_call", call_id: "a", name: "f", arguments: text}]})
          .then((result) => result.toAnthropic().messages[0].content[0].input)
          .catch(String);
        const texts = ['{"a":"9007199254740993","b":6e23}', '{"a":9007199254740993}'];
        return Promise.all(texts.map(convert));
        """,
    )
    assert kept == {"a": "9007199254740993", "b": 6e23}
    assert "an integer that JavaScript would round" in refused


async def test_the_environments_token_goes_only_to_the_environments_server(writer):
    outcome = await script(
        writer.server.url,
        """
        Object.assign(process.env, {WSSERVER_URL: url, WSSERVER_TOKEN: "from-the-environment"});
        const tokens = [], {send} = WebSocket.prototype;
        WebSocket.prototype.send = function (text) {
          tokens.push(...[JSON.parse(text).params.token ?? []].flat());
          send.call(this, text);
        };
        const tokensOf = async (...given) => {
          const each = connect(...given);
          await each.list().catch(() => {});
          each.close();
          return tokens.splice(0);
        };
        return [await tokensOf(), await tokensOf(url), await tokensOf(undefined, {token: "mine"})];
        """,
    )
    assert outcome == [["from-the-environment"], [], ["mine"]]
