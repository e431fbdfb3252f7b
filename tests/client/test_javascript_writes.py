"""The JavaScript client's writes: their options, their findings, and replies that are lost."""

import json
from contextlib import suppress

import pytest
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

import wsserver
from tests.client.drivers import javascript
from tests.client.test_javascript import script
from tests.proxy import Proxy
from tests.timing import seconds
from wsserver.access import tokens

IN_DOUBT = {"error": {"code": 5003, "message": "No word of the commit", "data": {"inDoubt": True}}}
AWAY = {"error": {"code": 5003, "message": "The store is away"}}
CONFLICT = {"error": {"code": 4009, "message": "Conflict"}}
REVOKED = {"error": {"code": 4001, "message": "Revoked"}}
MADE = {"result": {"revision": 7, "changes": []}}


@pytest.fixture
async def writer(node, tmp_path):
    client = await node(tmp_path / "store.db")
    for text in ("One", "Two"):
        await client.publish("p", text)
    return client


@pytest.fixture
async def js(writer, stack):
    return await stack.enter_async_context(javascript(writer.server.url))


@pytest.fixture
async def scripted(stack):
    """A server that gives its `replies` in turn, and the last one for ever. It notes `calls`."""

    async def handle(connection):
        with suppress(ConnectionClosed):
            await answer(connection)

    async def answer(connection):
        async for message in connection:
            call, reply = json.loads(message), {"result": {}}
            if call["method"] != "wsserver/heartbeat":
                reply = server.replies[min(len(server.calls), len(server.replies) - 1)]
                server.calls.append(call)
            if reply and "id" in call:
                await connection.send(json.dumps({"jsonrpc": "2.0", "id": call["id"], **reply}))

    server = await stack.enter_async_context(serve(handle, "127.0.0.1", 0))
    server.url, server.calls = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}", []
    return server


async def test_a_slip_is_named_and_nothing_is_sent(writer):
    slips = {
        'promote("p@1", "production", {dry_run: true})': "no option dry_run; did you mean dryRun?",
        'promote("p@1", "production", {share: 10})': "no option share; did you mean percent?",
        'promote("p@1", "production", {percentage: 5})': "did you mean percent?",
        'promote("p@1", "production", {percent: "5"})': "percent is a number",
        'promote("p@1", "production", 10)': "such as { percent: … }, not a Number",
        'promote("p@1", "production", {label: "staging"})': "no option label; it takes queue, ",
        'promoteAll("staging", "production", {name: "p"})': "no option name",
        'publish("p", "x", "staging")': "such as { label: … }, not a String",
        'publish("p", "x", {lable: "staging"})': "did you mean label?",
        'publish("p", "x", {percent: 5})': "no option percent",
        'publish("p", "x", {revision: NaN})': "revision cannot be NaN",
        'publish("p", "x", {dryRun: () => true})': "dryRun cannot be",
        'publish("p", "x", {queue: "false"})': "queue cannot be",
        'publish("p", "x", Promise.resolve({dryRun: true}))': "not a Promise",
        'push({}, {prune: true, prefix: "a/"})': "did you mean prefixes?",
        'rollback("p", new Map([["dryRun", true]]))': "not a Map",
        'unlabel("p", "production", true)': "not a Boolean",
        'archive("p", {label: "staging"})': "no option label",
        'rollback("p", {label: "production"}, {dryRun: true})': "in one object",
        'revert({label: "production"}, {dryRun: true})': "in one object",
        "revert(undefined)": "Give a revision's number",
        'revert(NaN, {message: "Why"})': "Give a revision's number",
        'revert("staging")': "revert({ label })",
        "revert({revision: 2})": "as revert(12)",
    }
    calls = ", ".join(f"client.{call}.catch(String)" for call in slips)
    errors, sent = await script(
        writer.server.url,
        f"const errors = await Promise.all([{calls}]); await client.status();"
        "return [errors, sent.map((each) => each.method)];",
    )
    for error, words in zip(errors, slips.values(), strict=True):
        assert error.startswith("TypeError: ")
        assert words in error
    assert sent == ["wsserver/status"]


async def test_every_write_takes_the_common_options(js, writer):
    common = {"message": "Why", "revision": 2, "queue": True, "writeId": "a" * 16, "diff": True}
    common |= dict.fromkeys(["dryRun", "allowBreaking", "skipTests", "overwrite"], True)
    common["accept"] = ["undone"]
    draft = {"label": "staging", "base": "p@1", "preferLabel": True, "basedOn": 0, "merged": [2]}
    for *call, own in [
        ("push", {"p.md": "New"}, {"label": "staging", "prune": True, "prefixes": ["p"]}),
        ("publish", "p", "New", draft),
        ("promote", "p@1", "production", {"percent": 5, "guard": False}),
        ("promoteAll", "production", "staging", {"prune": True}),
        ("rollback", "p", {"label": "production"}),
        ("revert", 2, {"prune": True}),
        ("unlabel", "p", "production", {}),
        ("archive", "p", {}),
    ]:
        plan = (await js.call(*call, common | own))["plan"]
        assert (await js.call(*call, common | own | {"plan": plan}))["changes"]
    assert (await writer.status())["revision"] == 2


async def test_a_refusal_has_every_finding_and_names_the_option(writer):
    await writer.publish("p", "{{ needed }}", accept=["breaking"])
    await writer.rollback("p")
    message, findings, receipt, others = await script(
        writer.server.url,
        """const {message, findings} = await client.promote("p@3", "production").catch((e) => e);
        const accept = findings.map(({code}) => code);
        const receipt = await client.promote("p@3", "production", {accept});
        return [message, findings, receipt, await client.get("q").catch((e) => e.findings)];""",
    )
    assert message.endswith('(in JavaScript, accept: ["undone", "breaking"])')
    assert [each["code"] for each in findings] == ["undone", "breaking"]
    assert (receipt["findings"], others) == (findings, [])


async def test_revert_needs_no_revision_and_history_is_filtered(js, writer):
    for text in ("Three", "Four"):
        await writer.publish("p", text, label="staging")
    first, again = [await js.call("revert") for _ in range(2)]
    assert (first["target"], await js.text("p"), again["changes"]) == (2, "One", [])
    assert (await js.call("revert", {"label": "staging"}))["target"] == 4
    found = await script(
        writer.server.url,
        """const pages = await Promise.all([
          client.history("p", {label: "staging"}),
          client.history(undefined, {since: 4}),
          client.history({since: new Date(0), label: "production"}),
          client.history({author: "nobody"}),
        ]);
        return pages.map(({changes}) => changes.map(({revision}) => revision));""",
    )
    assert found == [[6, 4, 3], [6, 5], [5, 2, 1], []]


async def test_a_history_that_was_not_filtered_is_an_error(scripted, stack):
    scripted.replies = [{"result": {"changes": []}}]
    js = await stack.enter_async_context(javascript(scripted.url))
    assert await js.call("history") == {"changes": []}
    with pytest.raises(wsserver.ProtocolError, match="too old"):
        await js.call("history", "p", {"since": 0})


@pytest.mark.parametrize(
    ("replies", "outcome"),
    [
        ([IN_DOUBT, AWAY, MADE], 7),
        ([IN_DOUBT, CONFLICT], ("Conflict", False)),
        ([AWAY], ("Unavailable", False)),
        ([REVOKED], ("Unauthorized", False)),
        ([IN_DOUBT, REVOKED], ("Unavailable", True)),
        ([IN_DOUBT, AWAY], ("Unavailable", True)),
        ([None], ("TimedOut", True)),
    ],
)
async def test_a_write_is_sent_until_its_outcome_is_known(scripted, stack, replies, outcome):
    scripted.replies = replies
    is_late = replies in ([IN_DOUBT, AWAY], [None])
    js = await stack.enter_async_context(
        javascript(scripted.url, timeout=seconds(1 if is_late else 30))
    )
    try:
        got = (await js.call("rollback", "p"))["revision"]
    except wsserver.WsserverError as error:
        got = type(error).__name__, error.data == {"inDoubt": True}
    tries = [each["params"] for each in scripted.calls if each["method"] == "wsserver/rollback"]
    assert (got, len({each["writeId"] for each in tries})) == (outcome, 1)


async def test_a_client_that_was_let_in_outlasts_a_lost_token(node, tmp_path, stack):
    file = tmp_path / "tokens.json"
    token, owner = (tokens.create(file, name, "promote") for name in ("agent", "owner"))
    writer, saved = await node(tmp_path / "store.db", owner, tokens=file), file.read_bytes()
    await writer.publish("p", "One")
    proxy = await stack.enter_async_context(Proxy(writer.server.port))
    js = await stack.enter_async_context(javascript(proxy.url, token, heartbeat=seconds(0.3)))
    next_result = js.begin("live", "p", {})
    await next_result()
    tokens.revoke(file, "agent")
    with pytest.raises(wsserver.Unauthorized):
        await next_result()
    await writer.publish("p", "Two")
    for call in [("get", "p"), ("publish", "p", "Never")]:
        with pytest.raises(wsserver.Unauthorized):
            await js.call(*call)
    assert await js.call("state") == "unauthorized"
    file.write_bytes(saved)
    assert (await next_result())["text"] == "Two"
    assert (await js.call("state"), await js.text("p")) == ("open", "Two")
