"""Who may call what, over each network transport."""

import re
from dataclasses import replace

import aiohttp
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

import wsserver
from tests import wires
from tests.support import encode, get, modern, request
from tests.timing import NEVER
from wsserver.access import table, tokens
from wsserver.access.identity import Scope
from wsserver.protocol.spec import METHODS
from wsserver.registry import catalog_of
from wsserver.transports import websocket

SCOPES = ["read", "write", "promote"]
P = {"name": "p"}
DRAFT = {**P, "text": "Draft"}
# For each method, the least scope that it takes, and params with which it succeeds. The calls are
# made in this order, on the store that `test_every_method_takes_its_scope` fills.
CALLS = {
    "wsserver/authenticate": ("none", {}),
    "prompts/get": ("use", P),
    "prompts/list": ("use", {}),
    "completion/complete": ("use", {"ref": {"type": "ref/prompt", **P}, "argument": {"name": "x"}}),
    "tools/list": ("use", {}),
    "tools/call": ("use", {"name": "list_prompts"}),
    "initialize": ("use", {}),
    "ping": ("use", {}),
    "server/discover": ("use", {}),
    "subscriptions/listen": ("use", {"notifications": {"promptsListChanged": True}}),
    "notifications/initialized": ("use", {}),
    "notifications/cancelled": ("use", {"requestId": 7}),
    "wsserver/status": ("use", {}),
    "wsserver/heartbeat": ("use", {}),
    "wsserver/watch": ("use", {"contents": False}),
    "wsserver/acknowledge": ("use", {"id": "1"}),
    "wsserver/report": ("use", {"outcomes": [["p", 2, None, "key", True, 1]]}),
    "wsserver/clients": ("read", {}),
    "wsserver/rollout": ("read", {"revision": 1}),
    "wsserver/stats": ("read", {}),
    "wsserver/revisions": ("read", {}),
    "wsserver/compare": ("read", {"from": "production", "to": "hidden"}),
    "wsserver/pull": ("read", {}),
    "wsserver/history": ("read", {}),
    "wsserver/diff": ("read", {"from": "p@1", "to": "p@2"}),
    "wsserver/ancestor": ("read", {**P, "a": 1, "b": 2}),
    "wsserver/archived": ("read", {}),
    "wsserver/source": ("read", P),
    "wsserver/partial": ("read", {"path": "_tone.md"}),
    "wsserver/missing": ("read", {"digests": ["0" * 64]}),
    "wsserver/changed": ("read", {"files": [["p", 1, "p.md", None]]}),
    "wsserver/suites": ("read", {}),
    "wsserver/outcomes": ("read", {**P, "digest": "0" * 64, "model": "openai:a"}),
    "wsserver/comparison": ("read", P),
    "wsserver/cases": ("read", P),
    "wsserver/edit": ("read", {"text": "Hi"}),
    "wsserver/proposals": ("read", {}),
    "wsserver/proposal": ("read", {"id": 1}),
    "wsserver/approve": ("promote", {"id": 1}),
    "wsserver/reject": ("write", {"id": 2, "message": "No"}),
    "wsserver/preview": ("write", DRAFT),
    "wsserver/run": ("write", P),
    "wsserver/test": ("write", P),
    "wsserver/upload": ("write", {"parts": []}),
    "wsserver/pause": ("undo", {"name": "ramping"}),
    "wsserver/rollback": ("undo", P),
    "wsserver/revert": ("undo", {"target": 5}),
    "wsserver/push": ("write", {"files": {"new.md": "New"}, "label": "hidden"}),
    "wsserver/publish": ("write", {**DRAFT, "label": "hidden"}),
    "wsserver/publishFiles": ("write", {"files": {"new.md": "Newer"}, "label": "hidden"}),
    "wsserver/promote": ("write", {"name": "p@hidden", "label": "dev"}),
    "wsserver/unlabel": ("write", {**P, "label": "hidden"}),
    "wsserver/archive": ("write", {"name": "new"}),
}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "tokens.json"


@pytest.fixture
def keys(file):
    return {scope: tokens.create(file, f"{scope}-bot", scope) for scope in SCOPES}


@pytest.fixture
async def owner(node, tmp_path, file, keys):
    return await node(tmp_path / "store.db", keys["promote"], tokens=file)


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


async def ask(transport, server, token, message):
    if transport == "http":
        async with wires.http(server, bearer(token)) as wire:
            routing = {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": message["method"]}
            headers = routing if "_meta" in message.get("params", {}) else None
            async with wire.session.post(wire.url, data=encode(message), headers=headers) as got:
                is_stream = got.content_type == "text/event-stream"
                return await (wires.next_event(got) if is_stream else got.json())
    headers = bearer(token) if transport == "header" else {}
    async with wires.websocket(server, additional_headers=headers) as wire:
        if transport == "message" and token:
            await wire.ask(request("wsserver/authenticate", {"token": token}))
        return await wire.ask(message)


def test_every_method_has_a_call():
    assert {name: scope for name, (scope, _) in CALLS.items()} == {
        name: str(method.scope) for name, method in METHODS.items()
    }


@pytest.mark.parametrize("transport", ["http", "header", "message"])
@pytest.mark.parametrize("scope", ["none", "use", "read", "undo", "promote"])
async def test_every_method_takes_its_scope(node, tmp_path, file, keys, provider, scope, transport):
    token = None
    if scope != "none":
        made, token = tokens.new("caller", scope, reports=scope == "use")
        with tokens.editing(file) as held:
            tokens.add(held, made)
    options = {"tokens": file, "tools": True, "models": ["openai:a"]}
    owner = await node(tmp_path / "store.db", keys["promote"], **options)
    # All that a public page must not see has this word in it.
    front = "---\ntests: [{description: hidden}]\n---\n{% if false %}hidden{% endif %}"
    for label, word in [("production", "One"), ("production", "Two"), ("hidden", "hidden")]:
        await owner.publish("p", front + word, label=label, message="hidden")
    for word in ("One", "Two"):
        await owner.publish("q", word)
    for label in ("production", "latest"):
        await owner.publish("ramping", label, label=label)
    await owner.promote("ramping@2", "production", ramp=[5])
    database = catalog_of(owner.registry).source.database
    await table.change_policy(database, "test", lambda p: replace(p, requires_approval=True))
    for name in ("hidden-1", "hidden-2"):
        proposing = request("wsserver/publish", {"name": name, "text": "hidden"})
        await ask("http", owner.server, keys["write"], proposing)

    for name, (least, params) in CALLS.items():
        message = request(name, {"token": token or ""} if least == "none" else params)
        if name in ("server/discover", "subscriptions/listen"):
            message = modern(message)
        before = (await owner.status())["revision"]
        reply = await ask(transport, owner.server, token, message)
        is_allowed = scope != "none" and Scope[scope.upper()] >= Scope[least.upper()]
        due = None if is_allowed else 4001 if scope == "none" else 4003
        assert reply.get("error", {}).get("code") == due, (name, reply)
        makes_revision = is_allowed and METHODS[name].is_write and name != "wsserver/upload"
        assert (await owner.status())["revision"] == before + makes_revision, name
        if scope == "use":
            assert not re.search(r"hidden|-bot|openai|\.md", str(reply)), name


async def test_changing_production_takes_promote_by_whatever_means(owner, keys, folder):
    await owner.publish("p", "one")
    await owner.publish("p", "two")
    async with wsserver.connect(owner.server.url, token=keys["write"]) as writer:
        await writer.publish("p", "three", label="staging", base="p@2")
        for attempt in (
            writer.push(folder),
            writer.publish("p", "four"),
            writer.promote("p@staging", "production"),
            writer.promote_all("staging", "production"),
            writer.rollback("p"),
            writer.unlabel("p", "production"),
            writer.archive("p"),
        ):
            with pytest.raises(wsserver.Forbidden, match="write-bot has the scope write"):
                await attempt
        assert (await writer.promote("p@3", "production", dry_run=True))["changes"]
    authors = [change["author"] for change in (await owner.history())["changes"]]
    assert authors == ["write-bot", "promote-bot", "promote-bot"]


async def test_http_statuses_and_challenges(owner, keys):
    async with wires.http(owner.server) as http:
        for headers, path, status, challenge in [
            ({}, f"/?access_token={keys['promote']}", 401, "Bearer"),
            (bearer("wrong"), "", 401, 'Bearer error="invalid_token"'),
            (bearer(keys["read"]), "", 403, 'Bearer error="insufficient_scope", scope="write"'),
        ]:
            got = await http.post(request("wsserver/archive", {"name": "p"}), headers, path)
            assert (got.status, got.headers["WWW-Authenticate"]) == (status, challenge)
        async with http.session.get(http.url, headers={"Accept": "text/event-stream"}) as stream:
            assert stream.status == 401
        async with http.session.get(http.url) as page:
            assert page.status == 200
    with pytest.raises(InvalidStatus, match="401"):
        await ask("header", owner.server, "wrong", request("ping"))


@pytest.mark.parametrize("first", [None, request("wsserver/authenticate", {"token": "x"})])
async def test_a_socket_that_does_not_authenticate_is_closed(owner, monkeypatch, first):
    monkeypatch.setattr(websocket, "AUTHENTICATE_SECONDS", NEVER if first else 0.01)
    async with wires.websocket(owner.server) as wire:
        if first:
            assert (await wire.ask(first))["error"]["code"] == 4001
        with pytest.raises(ConnectionClosed, match="1008"):
            await wire.receive()


async def test_a_stranger_cannot_make_the_server_read_a_large_message(owner):
    async with wires.websocket(owner.server) as wire:
        with pytest.raises(ConnectionClosed, match="1008"):
            await wire.ask(get("p", text="x" * 5000))


async def test_revoking_closes_sockets_and_streams_and_spares_the_rest(owner, keys, file, stack):
    headers = bearer(keys["read"])
    wire = await stack.enter_async_context(
        wires.websocket(owner.server, additional_headers=headers)
    )
    http = await stack.enter_async_context(wires.http(owner.server, headers))
    stream = await http.session.get(http.url, headers={"Accept": "text/event-stream"})
    tokens.revoke(file, "read-bot")
    with pytest.raises(ConnectionClosed, match=r"1008.*revoked"):
        await wire.receive()
    with pytest.raises(aiohttp.ClientPayloadError):
        await stream.read()
    assert (await owner.status())["name"] == "promote-bot"


async def test_a_new_token_works_at_once_and_a_bad_save_locks_no_one_out(owner, file, caplog):
    token = tokens.create(file, "new", "read")
    assert "result" in await ask("http", owner.server, token, request("ping"))
    file.write_text("{")
    assert "error" in await ask("http", owner.server, "unknown", request("ping"))
    assert "result" in await ask("http", owner.server, token, request("ping"))
    assert "stay in force" in caplog.text
    assert token not in caplog.text


@pytest.mark.parametrize("transport", [wires.http, wires.websocket])
@pytest.mark.parametrize(
    ("options", "headers", "reason"),
    [
        ({"public": True}, {}, "--public"),
        ({"allow_hosts": ["prompts.example"]}, {}, "--allow-host"),
        ({"allow_origins": ["https://app.example"]}, {}, "--allow-origin"),
        ({}, {"X-Forwarded-For": "127.0.0.1"}, "proxy"),
        ({}, {"Forwarded": "for=127.0.0.1"}, "proxy"),
        ({}, {"Origin": "http://localhost:1"}, "not the server's own"),
    ],
)
async def test_without_tokens_only_local_use_writes(
    node, tmp_path, transport, options, headers, reason
):
    server = (await node(tmp_path / "store.db", **options)).server
    keyword = "headers" if transport is wires.http else "additional_headers"
    async with transport(server, **{keyword: headers}) as wire:
        reply = await wire.ask(request("wsserver/publish", {"name": "p", "text": "x"}))
        assert reply["error"]["code"] == 4003
        assert reason in reply["error"]["message"]
        assert (await wire.ask(get("p")))["error"]["message"] == "Unknown prompt: p"


async def test_the_servers_own_page_writes(node, tmp_path):
    server = (await node(tmp_path / "store.db")).server
    async with wires.websocket(server, origin=server.http_url) as wire:
        assert "result" in await wire.ask(request("wsserver/publish", {"name": "p", "text": "x"}))


async def test_binding_beyond_loopback_must_be_meant(start):
    with pytest.raises(wsserver.SetupError, match=r"tokens=.*public=True"):
        await start(host="0.0.0.0")


async def test_a_proxy_that_adds_no_header_is_known_by_its_version_of_http(node, tmp_path):
    server = (await node(tmp_path / "store.db")).server
    async with aiohttp.ClientSession(version=aiohttp.HttpVersion10) as session:
        write = request("wsserver/publish", {"name": "p", "text": "x"})
        async with session.post(server.http_url, json=write) as response:
            assert "HTTP/1.0, as from a proxy" in (await response.json())["error"]["message"]
