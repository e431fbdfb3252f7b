"""The scope use: what a public page can reach, what it learns, and what it can sway."""

from contextlib import AsyncExitStack
from dataclasses import replace

import aiohttp
import orjson
import pytest
from mcp import Client, MCPError, types
from websockets.exceptions import ConnectionClosed

import wsserver
from tests import wires
from tests.client import drivers
from tests.sources.store.support import execute
from tests.support import OURS, get, modern, request, texts, until, write
from wsserver.access import tokens
from wsserver.access.identity import Identity, Scope
from wsserver.protocol.mcp_versions import SERVER_INFO
from wsserver.registry import catalog_of
from wsserver.sources.base import Freshness

KEYS = [f"user-{number}" for number in range(60)]
WATCH = request("wsserver/watch", {"contents": False, "canaries": True, "everyRevision": True}, "w")
LISTEN = modern(request("subscriptions/listen", {"notifications": {"promptsListChanged": True}}))
DESCRIBED = {"name", "digest", "version", "tags", "arguments"}
TRANSPORTS = pytest.mark.parametrize("transport", ["websocket", "http"])


def greeting(word):
    return (
        f"---\narguments:\n  - name: who\n    suggestions: [{word}]\n    default: you\n---\n{word}"
    )


@pytest.fixture
def file(tmp_path):
    return tmp_path / "tokens.json"


@pytest.fixture
def make_token(file):
    def make_token(name="page", scope="use", prefixes=None, **options):
        token, secret = tokens.new(name, scope, prefixes, **options)
        with tokens.editing(file) as held:
            tokens.add(held, token)
        return secret

    return make_token


@pytest.fixture
async def owner(node, tmp_path, file, make_token):
    """Of a store in which `greet` has two labels, and each of them has one more prompt."""
    secret = make_token("owner", "promote")
    owner = await node(tmp_path / "store.db", secret, tokens=file, tools=True)
    await owner.publish("greet", greeting("Live"))
    await owner.publish("greet", greeting("Staged"), label="staging")
    await owner.publish("shipped", "Shipped")
    await owner.publish("team/next", "Next", label="staging")
    owner.secret = secret
    return owner


@pytest.fixture
def page(make_token):
    return make_token(label="staging")


@pytest.fixture
def dial(stack):
    def dial(server, secret, transport="websocket"):
        headers = {"Authorization": f"Bearer {secret}"}
        if transport == "http":
            return stack.enter_async_context(wires.http(server, headers))
        return stack.enter_async_context(wires.websocket(server, additional_headers=headers))

    return dial


def complete(name):
    ref = {"type": "ref/prompt", "name": name}
    return request("completion/complete", {"ref": ref, "argument": {"name": "who"}})


def tool(tool_name, **arguments):
    return request("tools/call", {"name": tool_name, "arguments": arguments})


def keyed(name, key, **arguments):
    params = {"name": name, "arguments": arguments, "_meta": {OURS: {"key": key}}}
    return request("prompts/get", params)


async def sent_so_far(wire):
    """A heartbeat is answered after all that the connection's feeds have."""
    *messages, _ = await wire.replies_to(request("wsserver/heartbeat"))
    return messages


@TRANSPORTS
async def test_a_bare_name_means_the_tokens_label(owner, page, dial, transport):
    wire = await dial(owner.server, page, transport)
    assert [prompt.name for prompt in await owner.list()] == ["greet", "shipped"]
    for name in ("greet", "greet@staging"):
        assert texts(await wire.ask(get(name))) == ["Staged"]
        assert (await wire.ask(complete(name)))["result"]["completion"]["values"] == ["Staged"]
        called = await wire.ask(tool("get_prompt", name=name))
        assert called["result"]["content"][0]["text"] == "Staged"
    listed = (await wire.ask(request("prompts/list")))["result"]
    found = (await wire.ask(tool("list_prompts")))["result"]["content"][0]["text"]
    for each in (listed, orjson.loads(found)):
        assert [prompt["name"] for prompt in each["prompts"]] == ["greet", "team/next"]
    assert [prompt.name for prompt in await owner.list()] == ["greet", "shipped"]


@TRANSPORTS
async def test_a_refusal_is_the_same_whether_or_not_it_exists(owner, page, dial, transport):
    wire = await dial(owner.server, page, transport)
    digest = (await owner.get("greet")).digest
    selectors = ["production", "nowhere", "1", "2", "99", "latest", digest, "", "staging@1"]
    references = [f"{name}@{each}" for name in ("greet", "absent") for each in selectors]
    for call in (get, complete, lambda name: tool("get_prompt", name=name)):
        [refusal] = {str(await wire.ask(call(each))) for each in references}
        assert "reaches only the label staging" in refusal
        unknown = [str(await wire.ask(call(each))) for each in ("shipped", "absent")]
        assert unknown[0].replace("shipped", "absent") == unknown[1]
        assert "Unknown prompt: absent" in unknown[1]
    for label in ("production", "nowhere", "latest"):
        reply = await wire.ask(request("wsserver/watch", {"contents": False, "label": label}))
        assert "reaches only the label staging" in reply["error"]["message"]


async def test_it_combines_with_prefixes(owner, make_token, dial):
    wire = await dial(owner.server, make_token(prefixes=["team/"], label="staging"))
    assert texts(await wire.ask(get("team/next"))) == ["Next"]
    assert (await wire.ask(get("greet")))["error"]["code"] == 4003
    listed = (await wire.ask(request("prompts/list")))["result"]["prompts"]
    watched = (await wire.ask(WATCH))["params"]["put"]
    assert [each["name"] for each in listed + watched] == ["team/next"] * 2
    await wire.initialize()
    await owner.publish("greet", greeting("Again"), label="staging")
    assert await sent_so_far(wire) == []


async def test_it_hears_only_of_its_own_label(owner, page, dial):
    wire = await dial(owner.server, page)
    await wire.initialize()
    await wire.ask(LISTEN)
    await wire.ask(WATCH)
    await owner.publish("greet", greeting("Fixed"))
    await owner.publish("other", "Other", label="dev")
    assert await sent_so_far(wire) == []
    await owner.unlabel("team/next", "staging")
    *notices, update = await sent_so_far(wire)
    assert [each["method"] for each in notices] == ["notifications/prompts/list_changed"] * 2
    assert (update["params"]["put"], update["params"]["delete"]) == ([], ["team/next"])


async def test_an_event_stream_hears_only_of_its_own_label(
    owner, page, dial, file, tmp_path, stack
):
    stopping = await stack.enter_async_context(AsyncExitStack())
    registry = wsserver.Registry(store=tmp_path / "store.db")
    server = await stopping.enter_async_context(wsserver.serve(registry, port=0, tokens=file))
    http, fence = await dial(server, page, "http"), await dial(server, owner.secret)
    stream = await http.session.get(http.url, headers={"Accept": "text/event-stream"})
    await fence.initialize()
    for label in ("production", "staging"):
        await owner.publish("new", label, label=label)
        await fence.receive()
    assert (await wires.next_event(stream))["method"] == "notifications/prompts/list_changed"
    await stopping.aclose()
    assert await wires.next_event(stream) is None


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
async def test_the_official_client(owner, page, mode):
    import httpx2
    from mcp.client.streamable_http import streamable_http_client

    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {page}"}, trust_env=False) as http,
        Client(
            streamable_http_client(f"{owner.server.http_url}/mcp", http_client=http), mode=mode
        ) as host,
    ):
        assert [each.name for each in (await host.list_prompts()).prompts] == ["greet", "team/next"]
        assert (await host.get_prompt("greet")).messages[0].content.text == "Staged"
        reference = types.PromptReference(name="greet")
        completed = await host.complete(reference, {"name": "who", "value": ""})
        assert completed.completion.values == ["Staged"]
        assert (await host.call_tool("get_prompt", {"name": "greet"})).content[0].text == "Staged"
        with pytest.raises(MCPError, match="only the label staging"):
            await host.get_prompt("greet@production")
        if mode != "legacy":
            async with host.listen(prompts_list_changed=True) as changes:
                await owner.publish("new", "New", label="staging")
                await anext(changes)


async def test_a_watch_has_descriptions_and_no_more_of_a_canary_than_its_steps(owner, page, dial):
    await owner.promote("greet@1", "staging", percent=50, overwrite=True)
    update = (await (await dial(owner.server, page)).ask(WATCH))["params"]
    assert {*update} == {"_meta", "revision", "stamp", "put", "delete", "candidates"}
    assert [{*each} for each in update["put"]] == [DESCRIBED] * 2
    [candidate] = update["candidates"]
    assert ({*candidate}, candidate["canary"]) == ({*DESCRIBED, "canary"}, {"since": 5})


async def test_the_status_is_only_of_the_caller(owner, page, dial):
    status = (await (await dial(owner.server, page)).ask(request("wsserver/status")))["result"]
    assert status == {
        "version": SERVER_INFO["version"],
        "source": "store",
        "revision": 4,
        "tokens": True,
        "name": "page",
        "scope": "use",
        "why": "the token page has the scope use",
        "label": "staging",
        "labels": ["staging"],
        "protected": [],
        "models": [],
        "limits": {},
    }


@TRANSPORTS
async def test_a_folder_shows_no_file_or_word_of_a_template(
    start, tmp_path, file, make_token, dial, transport
):
    files = {
        "sum.md": "---\narguments: [{name: data, type: object}]\n"
        "tests: [{vars: {data: {a: 1}}, assert: [{type: contains, value: hidden}]}]\n---\n"
        "{% include '_hidden.md' %}",
        "_hidden.md": "Sum {{ data.hidden }}{{ data.a + 1 }}",
        "hidden-broken.md": "{% hidden %}",
    }
    reader, page = make_token("reader", "read"), make_token(label="staging")
    registry = wsserver.Registry(write(tmp_path / "prompts", files))
    registry.prompt(name="function")(lambda: "Called")
    server = await start(registry, tokens=file, tools=True)
    telling = [
        get("sum", data={"a": 1}),
        get("sum", data={"a": "x"}),
        tool("get_prompt", name="sum", arguments={"data": {"a": "x"}}),
    ]
    for secret, is_told in [(reader, True), (page, False)]:
        wire = await dial(server, secret, transport)
        replies = [await wire.ask(message) for message in telling]
        replies.append(await (await dial(server, secret)).ask(WATCH))
        assert ["hidden" in str(each) for each in replies] == [is_told] * 4
    assert texts(replies[0]) == ["Sum 2"]
    assert replies[1]["error"]["message"].startswith("Invalid arguments for the template;")
    assert "Missing required argument: data" in str(await wire.ask(get("sum")))
    assert texts(await wire.ask(get("function"))) == ["Called"]
    assert "hidden" not in str(await wire.ask(request("prompts/list")))
    assert (await wire.ask(get("sum@production")))["error"]["code"] == 4003


async def test_it_is_not_told_what_is_wrong_with_the_store(
    owner, page, node, dial, file, tmp_path, request, monkeypatch
):
    store = str(tmp_path / "store.db")
    await execute(store, request, "DELETE FROM wsserver_contents")
    late = await node(store, owner.secret, tokens=file)
    with pytest.raises(wsserver.InvalidPrompt, match="damaged"):
        await late.get("greet@staging")
    wire = await dial(late.server, page)
    assert (await wire.ask(get("greet")))["error"] == {
        "code": 4022,
        "message": "The server could not answer; a token with the scope read is told why",
    }
    assert "damaged" not in str(await wire.ask(WATCH))
    source = catalog_of(late.registry).source
    monkeypatch.setattr(source, "freshness", lambda: Freshness(60, "db.internal refused"))
    beat = await wire.ask({"jsonrpc": "2.0", "id": 1, "method": "wsserver/heartbeat"})
    assert beat["result"]["problem"] == "The server may not have the newest prompts"


async def test_the_python_client(owner, page):
    async with wsserver.connect(owner.server.url, token=page) as client:
        result = await client.get("greet")
        assert (result.text, result.label) == ("Staged", "staging")
        for label in (None, "staging"):
            assert [each.name for each in await client.list(label)] == ["greet", "team/next"]
        for attempt in (client.list("production"), anext(client.changes("production"))):
            with pytest.raises(wsserver.Forbidden, match="only the label staging"):
                await attempt
        with pytest.raises(wsserver.Forbidden, match=r"a replica.*takes the scope read"):
            await client.replica("staging")
        changes = client.changes()
        assert [each.name for each in (await anext(changes)).put] == ["greet", "team/next"]
        for percent in (10, 50):
            await owner.promote("greet@1", "staging", percent=percent, overwrite=True)
            assert [each.name for each in (await anext(changes)).put] == ["greet"]


async def test_the_javascript_client(owner, page):
    async with drivers.javascript(owner.server.url, page) as client:
        result = await client.call("get", "greet")
        assert (result["text"], result["label"]) == ("Staged", "staging")
        assert [each["name"] for each in await client.call("list")] == ["greet", "team/next"]
        assert [each["name"] for each in (await client.call("watch"))["put"]] == [
            *("greet", "team/next")
        ]
        with pytest.raises(wsserver.Forbidden, match="only the label staging"):
            await client.call("live", "greet@production", {})
        await owner.promote("greet@1", "staging", percent=50, overwrite=True)
        served = {(await owner.get("greet@staging", key=key)).text: key for key in KEYS}
        live = client.begin("liveFor", "greet", served["Live"])
        assert (await live())["text"] == "Live"
        await client.call("getAndReport", "greet", served["Live"], False)
        await owner.rollback("greet", label="staging")
        assert (await live())["text"] == "Staged"


async def figures_of(owner, label):
    [canary] = [
        each
        for each in (await owner.stats("sum"))["prompts"][0]["canaries"]
        if each["label"] == label
    ]
    sides = [canary[side] for side in ("base", "candidate")]
    return [sum(side[figure] for side in sides) for figure in ("renders", "failures")]


@pytest.fixture
async def canaries(owner):
    """`sum` has an unguarded canary under each label. Both versions raise if `n` is text."""
    front = "---\narguments: [{name: data, type: object}]\n---\n"
    await owner.publish("sum", front + "{{ data.n + 1 }}")
    await owner.promote("sum@1", "staging")
    await owner.publish("sum", front + "{{ data.n + 2 }}", label="dev")
    for label in ("production", "staging"):
        await owner.promote("sum@2", label, percent=50, guard=False)


def report(label):
    """A failure of one key. Whichever side the key is on, one of the entries counts."""
    outcomes = [["sum", version, label, "key", False, 1] for version in (1, 2)]
    return request("wsserver/report", {"outcomes": outcomes})


async def test_without_reports_nothing_that_it_sends_counts(owner, canaries, page, dial, caplog):
    before, wire = await owner.stats(), await dial(owner.server, page)
    for key in KEYS[:10]:
        assert "result" in await wire.ask(keyed("sum", key, data={"n": 1}))
        assert "error" in await wire.ask(keyed("sum", key, data={"n": "x"}))
        called = tool("get_prompt", name="sum", arguments={"data": {"n": "x"}})
        called["params"]["_meta"] = {OURS: {"key": key}}
        assert (await wire.ask(called))["result"]["isError"]
    assert "without --reports" in (await wire.ask(report("staging")))["error"]["message"]
    async with wsserver.connect(owner.server.url, token=page) as client:
        client.report(await client.get("sum", {"data": {"n": 1}}, key="key"), ok=False)
    assert "does not count this client's reports" in caplog.text
    assert await owner.stats() == before


async def test_with_reports_it_counts_only_for_its_label(owner, canaries, make_token, dial):
    watched = await (await dial(owner.server, owner.secret)).ask(WATCH)
    [candidate] = watched["params"]["candidates"]
    side = [candidate["canary"]["salt"], candidate["canary"]["since"], "base", 1000]
    wire = await dial(owner.server, make_token(label="staging", reports=True))
    stranger = make_token("team", prefixes=["team/"], label="staging", reports=True)
    await (await dial(owner.server, stranger)).ask(report("staging"))
    for label in ("production", "staging", None):
        assert "result" in await wire.ask(report(label))
    renders = [["sum", candidate["digest"], 1000]]
    await wire.ask(request("wsserver/report", {"sides": [side], "renders": renders}))
    await wire.ask(keyed("sum", "key", data={"n": "x"}))
    assert await figures_of(owner, "staging") == [1, 3]
    assert await figures_of(owner, "production") == [0, 0]
    assert (await owner.stats("sum"))["prompts"][0]["replicas"] == 0


async def test_its_watches_are_only_counted_so_no_write_waits_for_one(owner, page, dial):
    wire = await dial(owner.server, page)
    client = {"id": "a", "name": "never-confirms"}
    await wire.ask(request("wsserver/watch", {"contents": False, "client": client}, "w"))
    replica = await wire.ask(request("wsserver/watch", {"client": client, "level": 1}))
    assert replica["error"]["data"] == {"scope": "read"}
    await wire.ask(request("wsserver/acknowledge", {"id": "a", "error": "Broken"}))
    later_syntax = "{% set word = 'Hi' %}{{ word }}"
    receipt = await owner.publish("team/next", later_syntax, label="staging")
    assert (await owner.wait(receipt))["complete"]
    found = await owner.clients(label="staging")
    assert (found["clients"], found["nameless"]) == ([], 1)


@TRANSPORTS
@pytest.mark.parametrize(
    ("limit", "message"),
    [({"rate_limit": 0.001}, request("ping")), ({"max_completion_rate": 0.001}, complete("debug"))],
)
async def test_each_visitor_has_a_rate_limit(start, file, make_token, transport, limit, message):
    secrets = make_token(), make_token("agent", "read")
    server = await start(tokens=file, **limit)

    async def is_limited(secret, address):
        headers, local = {"Authorization": f"Bearer {secret}"}, (address, 0)
        if transport == "websocket":
            async with wires.websocket(server, additional_headers=headers, local_addr=local) as ws:
                return "retryAfter" in str(await ws.ask(message))
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(local_addr=local)) as http:
            got = await http.post(server.http_url, json=message, headers=headers)
            return got.status == 429

    addresses = ["127.0.0.1", "127.0.0.1", "127.0.0.2"]
    assert [await is_limited(secrets[0], each) for each in addresses] == [False, True, False]
    assert [await is_limited(secrets[1], each) for each in addresses] == [False, True, True]


@pytest.mark.parametrize("begun", [WATCH, LISTEN, request("initialize", {})])
async def test_a_socket_with_a_feed_keeps_its_token(owner, page, make_token, dial, file, begun):
    first = make_token("first", "read")
    wire = await dial(owner.server, page)
    assert "result" in await wire.ask(request("wsserver/authenticate", {"token": first}))
    await wire.ask(begun)
    again = [request("wsserver/authenticate", {"token": each}, 2) for each in (first, page)]
    assert (await wire.ask(again[0]))["result"]["name"] == "first"
    assert "keeps its token" in (await wire.ask(again[1]))["error"]["message"]
    tokens.revoke(file, "first")
    with pytest.raises(ConnectionClosed, match="revoked"):
        await wire.receive()


async def test_a_call_cannot_have_one_tokens_scope_and_anothers_prefixes(
    owner, page, make_token, dial
):
    wire = await dial(owner.server, make_token("team", "read", ["team/"]))
    # In one write, so that the second is taken before the first has run.
    for message in (
        request("wsserver/history"),
        request("wsserver/authenticate", {"token": page}, 2),
    ):
        wire.socket.protocol.send_text(orjson.dumps(message))
    wire.socket.transport.write(b"".join(wire.socket.protocol.data_to_send()))
    replies = {(reply := await wire.receive())["id"]: reply for _ in range(2)}
    assert {each["name"] for each in replies[1]["result"]["changes"]} == {"team/next"}


def lower(file, name, **changes):
    with tokens.editing(file) as held:
        held[:] = [replace(each, **changes) if each.name == name else each for each in held]


async def test_a_token_that_is_lowered_to_use_loses_its_replica(owner, make_token, file):
    async with wsserver.connect(owner.server.url, token=make_token("app", "read")) as client:
        replica = await client.replica()
        lower(file, "app", scope="use", label="production", may_report=False)

        async def reason():
            return replica.stale_reason or ""

        await until(reason, lambda why: "takes the scope read" in why)
        await owner.publish("greet", greeting("Secret"))
        assert (replica.render("greet").text, (await client.get("greet")).text) == (
            "Live",
            "Secret",
        )


async def test_a_token_that_may_no_longer_run_prompts_loses_its_socket(
    owner, make_token, file, dial
):
    wire = await dial(owner.server, make_token("editor", "write"))
    lower(file, "editor", scope="read")
    with pytest.raises(ConnectionClosed, match="The token has changed"):
        await wire.receive()


def test_exactly_the_scope_use_has_a_label():
    """As when a rule gives a person a scope."""
    lowered = replace(Identity("a", Scope.READ, "key"), scope=Scope.USE)
    assert (lowered.label, replace(lowered, scope=Scope.READ).label) == ("production", None)
