"""What only the JavaScript client has."""

import base64
import os

import pytest

import wsserver
from tests.client.drivers import javascript
from tests.proxy import Proxy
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
    monkeypatch.setattr(follower, "POLL_SECONDS", 1000)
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
