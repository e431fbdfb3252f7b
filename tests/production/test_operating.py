"""Probes, metrics, logs, settings, TLS and the rate limit."""

import asyncio
import json
import signal
import ssl

import pytest
import typer
from prometheus_client.parser import text_string_to_metric_families
from websockets.exceptions import ConnectionClosed

import wsserver
from tests import wires
from tests.support import WSSERVER, get, process, request, server_process, write
from tests.test_docs import TEXT
from wsserver.access import tokens
from wsserver.cli import build_app


async def fetch(http, path, **headers):
    async with http.session.get(http.url + path, headers=headers) as response:
        return response.status, await response.text()


async def samples(http):
    families = text_string_to_metric_families((await fetch(http, "/metrics"))[1])
    return {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}


async def test_metrics_count_calls_and_no_caller_can_add_a_label(node, tmp_path, stack):
    client = await node(tmp_path / "store.db")
    http = await stack.enter_async_context(wires.http(client.server))
    await client.publish("p", "x")
    await client.batch([("p", {}), ("p", {}), ("made-up", {})])
    for message in (request("made-up"), request("made-up-too"), "{"):
        await http.ask(message)
    found = await samples(http)
    assert "made-up" not in str(found)
    assert {
        ("wsserver_calls_total", "prompts/get"): 3,
        ("wsserver_calls_total", "wsserver/publish"): 1,
        ("wsserver_call_seconds_count", "prompts/get"): 3,
        ("wsserver_errors_total", "-32602", "prompts/get"): 1,
        ("wsserver_errors_total", "-32601", "other"): 2,
        ("wsserver_errors_total", "-32700", "other"): 1,
        ("wsserver_connections", "websocket"): 1,
        ("wsserver_revision",): 1,
        ("wsserver_store_up",): 1,
    }.items() <= found.items()
    names = {name for name, *_ in found if name.startswith("wsserver") and "seconds" not in name}
    assert [name for name in names if f"`{name}`" not in TEXT["monitoring.md"]] == []


async def test_probes_need_no_token_and_metrics_do(start, tmp_path, stack):
    token = tokens.create(tmp_path / "tokens", "prometheus", "read")
    server = await start(tokens=tmp_path / "tokens", max_connections=1)
    http = await stack.enter_async_context(wires.http(server))
    assert await fetch(http, "/readyz", Host="10.0.0.1") == (200, "ok\n")
    assert (await fetch(http, "/metrics"))[0] == 401
    assert (await fetch(http, "/metrics", Authorization=f"Bearer {token}"))[0] == 200
    async with wires.http(server) as surplus:
        assert [(await fetch(surplus, path))[0] for path in ("/healthz", "/readyz")] == [200, 503]


async def test_logs_as_json_set_by_variables(folder):
    write(folder, {"bad\x1b.md": "x"})
    settings = {"WSSERVER_LOG_FORMAT": "json", "WSSERVER_PORT": "0", "WSSERVER_DIR": str(folder)}
    async with process(*WSSERVER, "serve", **settings) as server:
        assert json.loads(await server.stdout.readline())["url"].startswith("ws://localhost:")
        record = json.loads(await server.stderr.readline())
    assert (record["level"], record["time"][-1]) == ("error", "Z")
    assert record["message"].startswith("bad\\x1b.md:1:")


def test_every_setting_of_a_server_is_a_variable():
    parameters = typer.main.get_command(build_app()).commands["serve"].params
    for each in (each for each in parameters if each.name != "help_all"):
        assert each.envvar == f"WSSERVER_{'DIR' if each.name == 'folder' else each.name.upper()}"


@pytest.mark.parametrize("loop", ["uvloop", "asyncio"])
async def test_tls_for_websockets_and_http(certificate, start, stack, loop):
    key = certificate.with_name("key.pem")
    if loop == "uvloop":
        command = server_process("--tls-cert", certificate, "--tls-key", key)
        server = await stack.enter_async_context(command)
    else:
        server = await start(tls_cert=certificate, tls_key=key)
    async with wires.tcp(server) as (reader, writer):
        writer.write(wires.UPGRADE)
        assert b"HTTP" not in await reader.read()
    async with wsserver.connect(server.url) as client, wires.http(server) as http:
        assert server.url.startswith("wss://")
        assert len((await client.get("summarize", {"text": "x" * 10**6})).text) > 10**6
        trusting = ssl.create_default_context()
        async with http.session.post(http.url, json=request("ping"), ssl=trusting) as response:
            assert (await response.json())["result"] == {}


async def test_a_bad_certificate_names_its_cause(certificate, start):
    with pytest.raises(wsserver.SetupError, match="its own key"):
        await start(tls_cert=certificate)
    with pytest.raises(wsserver.SetupError, match="No such file"):
        await start(tls_cert=certificate, tls_key="absent.pem")


async def test_the_rate_limit_is_per_token_and_counts_batch_members(start, tmp_path, monkeypatch):
    now = [0.0]
    monkeypatch.setattr("wsserver.limits.monotonic", lambda: now[0])
    first, second = (tokens.create(tmp_path / "t", name, "read") for name in ("a", "b"))
    server = await start(tokens=tmp_path / "t", rate_limit=4)
    call = ("summarize", {"text": "x"})
    async with wsserver.connect(server.url, token=first) as client:
        *served, refused = await client.batch([call] * 5)
        assert [type(each) for each in served] == [wsserver.Result] * 4
        assert (refused.data["retryAfter"], "--rate-limit" in refused.message) == (0.25, True)
        async with wires.http(server) as http:
            answers = [
                await http.post(request("ping"), {"Authorization": f"Bearer {token}"})
                for token in (first, second)
            ]
        assert [(a.status, a.headers.get("Retry-After")) for a in answers] == [
            (429, "1"),
            (200, None),
        ]
        now[0] += refused.data["retryAfter"]
        await client.get(*call)


async def test_without_tokens_it_is_per_address(start):
    server = await start(rate_limit=0.001)
    async with wires.websocket(server) as one, wires.websocket(server) as other:
        assert ["result" in await each.ask(request("ping")) for each in (one, other)] == [
            True,
            False,
        ]


async def test_sigterm_sends_clients_elsewhere_and_waits_for_no_idle_socket(stack):
    server = await stack.enter_async_context(server_process("--drain-seconds", 1000))
    wire = await stack.enter_async_context(wires.websocket(server))
    http = await stack.enter_async_context(wires.http(server))
    await stack.enter_async_context(wires.tcp(server))
    reader, writer = await stack.enter_async_context(wires.tcp(server))
    body = json.dumps(get("summarize", text="late")).encode()
    head = (
        b"POST / HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n"
    )
    writer.write(head % len(body))
    await asyncio.gather(reader.readuntil(b"\r\n\r\n"), http.ask(request("ping")))
    server.send_signal(signal.SIGTERM)
    with pytest.raises(ConnectionClosed, match="1001"):
        await wire.receive()
    writer.write(body)
    assert b"late" in await reader.read()
    assert await server.wait() == 0
