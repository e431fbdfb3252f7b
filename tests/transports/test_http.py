import asyncio
import base64

import pytest

from tests import wires
from tests.support import (
    encode,
    get,
    modern,
    notification,
    program,
    request,
    run,
    texts,
    write,
)
from tests.wires import next_event, tcp
from wsserver import Registry
from wsserver.bundled import WEB

INITIALIZE = request("initialize", {"protocolVersion": "2025-06-18"})
EVENTS = {"Accept": "text/event-stream"}


def routed(method, name=None):
    headers = {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": method}
    return {**headers, "Mcp-Name": name} if name else headers


@pytest.mark.parametrize(
    "flags", [[], ["--http2"], ["-H", "Transfer-Encoding: chunked"], ["-H", "Expect: 100-continue"]]
)
async def test_curl(server, flags):
    body = encode([get("summarize", text="from curl")]).decode()
    done = await run(program("curl"), "-sS", "-X", "POST", server.http_url, "-d", body, *flags)
    assert "from curl" in done.stdout


@pytest.mark.parametrize(
    ("message", "headers", "status", "code"),
    [
        (request("nope"), {}, 200, -32601),
        (get("nope"), {}, 200, -32602),
        (notification("ping"), {}, 202, None),
        ({"jsonrpc": "2.0", "id": 1, "result": {}}, {}, 202, None),
        ("{", {}, 400, -32700),
        ("", {}, 400, -32700),
        (request("nope"), {"MCP-Protocol-Version": "2025-11-25"}, 200, -32601),
        ([request("ping")], {"MCP-Protocol-Version": "2025-06-18"}, 400, -32600),
        ([modern(request("prompts/list"))], routed("prompts/list"), 400, -32600),
        (request("ping"), {"MCP-Protocol-Version": "1999-01-01"}, 400, -32602),
        (request("ping"), {"Mcp-Session-Id": "someone-elses"}, 404, -32600),
        (request("ping"), {"Content-Encoding": "gzip"}, 415, -32600),
        (modern(request("nope")), routed("nope"), 404, -32601),
        (modern(get("nope")), routed("prompts/get", "nope"), 200, -32602),
        (request("prompts/list"), routed("prompts/list"), 400, -32602),
        (modern(request("prompts/list")), {}, 400, -32020),
        (modern(request("prompts/list")), routed("Prompts/List"), 400, -32020),
        (modern(get("a")), routed("prompts/get"), 400, -32020),
        (modern(get("a")), routed("prompts/get", "b"), 400, -32020),
        (modern(get("a")), routed("prompts/get", "=?base64?***?="), 400, -32020),
        (modern(get("a")), [*routed("prompts/get", "a").items(), ("Mcp-Name", "a")], 400, -32020),
        (modern(notification("x")), {"MCP-Protocol-Version": "2026-07-28"}, 202, None),
    ],
)
async def test_statuses(http, message, headers, status, code):
    response = await http.post(message, headers, "/mcp")
    assert (response.status, response.reply and response.reply["error"]["code"]) == (status, code)


async def test_a_name_in_base64_and_a_stale_session_id_in_the_modern_era(start, folder):
    write(folder, {"résumé.md": "Hi"})
    name = f"=?base64?{base64.b64encode('résumé'.encode()).decode()}?="
    async with wires.http(await start(), {"Mcp-Session-Id": "stale"}) as http:
        response = await http.post(modern(get("résumé")), routed("prompts/get", name))
    assert texts(response.reply) == ["Hi"]
    assert "Mcp-Session-Id" not in response.headers


async def test_any_node_honours_a_session_and_streams_its_changes(http, start, folder):
    session = {"Mcp-Session-Id": (await http.post(INITIALIZE)).headers["Mcp-Session-Id"]}
    async with wires.http(await start(), session) as other:
        assert "title" in (await other.ask(request("prompts/list")))["result"]["prompts"][0]
        async with other.session.delete(other.url + "/mcp") as response:
            assert response.status == 405
        async with other.session.get(other.url + "/mcp", headers=EVENTS) as stream:
            assert stream.headers["X-Accel-Buffering"] == "no"
            write(folder, {"new.md": "Hi"})
            assert (await next_event(stream))["method"] == "notifications/prompts/list_changed"


async def test_listening_is_a_stream_in_reply_to_a_post(http, folder):
    listen = modern(
        request("subscriptions/listen", {"notifications": {"promptsListChanged": True}})
    )
    headers = routed("subscriptions/listen")
    async with http.session.post(http.url, data=encode(listen), headers=headers) as stream:
        assert (await next_event(stream))["method"] == "notifications/subscriptions/acknowledged"
        for text in "ab":
            write(folder, {"new.md": text})
            assert (await next_event(stream))["method"] == "notifications/prompts/list_changed"
    async with http.session.get(http.url + "/mcp", headers=headers | EVENTS) as response:
        assert response.status == 405


@pytest.mark.parametrize("era", ["modern", "legacy"])
async def test_cancelling(start, era):
    registry, entered, cancelled = Registry(), asyncio.Event(), asyncio.Event()

    @registry.prompt
    async def slow():
        entered.set()
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    async with wires.http(await start(registry)) as http:
        session = {"Mcp-Session-Id": (await http.post(INITIALIZE)).headers["Mcp-Session-Id"]}
        call = (modern(get("slow")), routed("prompts/get", "slow"))
        calling = asyncio.create_task(
            http.post(*call if era == "modern" else (get("slow"), session))
        )
        await entered.wait()
        calling.cancel()
        await asyncio.wait([calling])
        if era == "legacy":
            await http.post(request("ping", request_id=2), session)
            assert not cancelled.is_set()
            await http.post(notification("notifications/cancelled", {"requestId": 1}), session)
        await cancelled.wait()


@pytest.mark.parametrize("chunked", [False, True])
async def test_the_message_limit_is_exact_and_named(start, chunked):
    async with wires.http(await start(max_message_bytes=100_000)) as http:
        for size, status in ((100_000, 200), (100_001, 413)):
            body = encode(request("ping")).ljust(size)
            async with http.session.post(http.url, data=body, chunked=chunked or None) as response:
                assert response.status == status
                assert ("--max-message-bytes" in await response.text()) == (status == 413)


@pytest.mark.parametrize(
    ("sent", "answer"),
    [
        (b"", b""),
        (b"POST / HTTP/1.1\r\nHost: loc", b""),
        # aiohttp waits ten seconds for the rest of the body before it closes.
        pytest.param(
            b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{",
            b"HTTP/1.1 408",
            marks=pytest.mark.slow,
        ),
        (b"POST / HTTP/1.1\r\nAuthorization secret\r\n\r\n", b"HTTP/1.0 400"),
    ],
)
async def test_a_request_that_stalls_or_is_not_http_is_closed(start, caplog, sent, answer):
    async with tcp(await start(stall_seconds=0.1)) as (reader, writer):
        writer.write(sent)
        assert (await reader.read())[:12] == answer
    assert "secret" not in caplog.text


@pytest.mark.parametrize(
    ("accepted", "encoding"),
    [("br, gzip", "gzip"), ("GZIP;q=0.5", "gzip"), ("identity", None), ("gzip; q=0.0, br", None)],
)
async def test_a_file_is_compressed_for_a_client_that_accepts_it(server, http, accepted, encoding):
    url, headers = f"{server.http_url}/client.js", {"Accept-Encoding": accepted}
    async with http.session.get(url, headers=headers | {"Origin": server.http_url}) as file:
        assert file.headers.get("Content-Encoding") == encoding
        assert file.headers.getall("Vary") == ["Accept-Encoding", "Origin"]
        assert await file.read() == (WEB / "dist/client.js").read_bytes()


async def test_the_page_is_served_and_nothing_else_is(server, http):
    async with http.session.get(http.url) as page:
        assert page.content_type == "text/html"
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
        assert page.headers["Server"] == "wsserver"
    async with http.session.get(http.url, headers={"If-None-Match": page.headers["ETag"]}) as again:
        assert again.status == 304
    async with tcp(server) as (reader, writer):
        writer.write(b"GET /../pyproject.toml HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert (await reader.readline()).startswith(b"HTTP/1.1 404")
