import pytest

from tests.support import MODERN_META, OURS, get, modern, notification, request, write
from tests.wires import websocket
from wsserver import Audio, Registry, ResourceLink

LEGACY = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId"


def listen(request_id, **wanted):
    return modern(request("subscriptions/listen", {"notifications": wanted}, request_id))


@pytest.mark.parametrize("asked", [*LEGACY, "2026-07-28", "1999-01-01"])
async def test_initialize_echoes_a_revision_that_has_a_handshake(ws, asked):
    result = (await ws.initialize(asked))["result"]
    assert result["protocolVersion"] == (asked if asked in LEGACY else "2025-11-25")
    assert ("completions" in result["capabilities"]) == (asked != "2024-11-05")


@pytest.mark.parametrize("version", LEGACY)
async def test_results_hold_only_what_the_revision_has(start, folder, version):
    registry = Registry(folder)
    media = [Audio(b"a", "audio/wav"), ResourceLink("file:///notes", "Notes")]
    registry.prompt(name="media")(lambda: media)
    async with websocket(await start(registry)) as ws:
        await ws.initialize(version)
        listing = (await ws.ask(request("prompts/list")))["result"]
        audio, link = (m["content"] for m in (await ws.ask(get("media")))["result"]["messages"])
        unreadable = await ws.ask("{")
    assert list(listing) == ["prompts"]
    assert ({"title", "_meta"} & listing["prompts"][0].keys() != set()) == (version >= "2025-06-18")
    assert audio["type"] == ("audio" if version >= "2025-03-26" else "text")
    assert link["type"] == ("resource_link" if version >= "2025-06-18" else "text")
    assert "file:///notes" in str(link)
    assert ("id" in unreadable) == (version < "2025-11-25")


async def test_the_era_is_decided_for_each_message(ws):
    found = (await ws.ask(modern(request("server/discover"))))["result"]
    assert found["supportedVersions"] == ["2026-07-28"]
    assert found["_meta"]["io.modelcontextprotocol/serverInfo"]["name"] == "wsserver"
    assert "result" in await ws.initialize()
    old, new = await ws.ask([request("prompts/list"), modern(request("prompts/list"))])
    assert "resultType" not in old["result"]
    assert (new["result"]["resultType"], new["result"]["ttlMs"]) == ("complete", 0)
    result = (await ws.ask(modern(get("summarize", text="x"))))["result"]
    assert "ttlMs" not in result
    assert OURS in result["_meta"]


async def test_a_progress_token_is_no_sign_of_the_modern_era(ws):
    assert (await ws.ask(request("ping", {"_meta": {"progressToken": 1}})))["result"] == {}


async def test_modern_requests_are_checked_in_order(ws):
    version, _ = MODERN_META
    half = await ws.ask(request("nope", {"_meta": {version: "1999"}}))
    assert half["error"]["code"] == -32602
    old = await ws.ask(request("nope", {"_meta": {**MODERN_META, version: "1999"}}))
    assert old["error"]["code"] == -32022
    assert old["error"]["data"] == {"supported": ["2026-07-28"], "requested": "1999"}
    for removed in ("ping", "initialize"):
        assert (await ws.ask(modern(request(removed))))["error"]["code"] == -32601


async def test_each_subscription_gets_its_own_copy_until_it_is_cancelled(ws, folder):
    for request_id, wanted in ((1, True), ("1", True), ("deaf", False)):
        acknowledged = await ws.ask(listen(request_id, promptsListChanged=wanted, other=True))
        assert acknowledged["params"] == {
            "notifications": {"promptsListChanged": True} if wanted else {},
            "_meta": {SUBSCRIPTION: request_id},
        }
    write(folder, {"new.md": "1"})
    assert [(await ws.receive())["params"]["_meta"][SUBSCRIPTION] for _ in range(2)] == [1, "1"]
    assert await ws.replies_to(notification("notifications/cancelled", {"requestId": 1})) == []
    write(folder, {"new.md": "2"})
    assert (await ws.receive())["params"]["_meta"][SUBSCRIPTION] == "1"
    assert await ws.replies_to(notification("ping")) == []


async def test_a_stopping_server_ends_a_subscription_with_a_result_and_then_a_notice(folder):
    import wsserver

    running = wsserver.serve(Registry(folder), port=0)
    async with websocket(await running.__aenter__()) as ws:
        await ws.ask(listen("s", promptsListChanged=True))
        await running.__aexit__(None, None, None)
        assert (await ws.receive())["result"]["_meta"][SUBSCRIPTION] == "s"
        assert await ws.receive() == notification("notifications/cancelled", {"requestId": "s"})
        await ws.socket.wait_closed()
        assert ws.socket.close_code == 1001
