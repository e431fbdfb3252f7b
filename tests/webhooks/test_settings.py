"""URLs and secrets: what is accepted, how it is used, and that it is never shown."""

import asyncio
import base64
import traceback

import pytest
from standardwebhooks import Webhook

import wsserver
from tests import support
from tests.support import eventually, server_process
from tests.webhooks.support import HIDDEN, Receiver, metrics_text, settled, sql
from wsserver.webhooks import receiver as posting


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        (f"ftp://127.0.0.1/{HIDDEN}", "must start with http:// or https://"),
        (HIDDEN, "must start with http:// or https://"),
        ("", "must start with http:// or https://"),
        (f"http:///{HIDDEN}", "needs a valid host and port"),
        (f"http://127.0.0.1:{HIDDEN}/", "needs a valid host and port"),
        (f"http://127.0.0.1:99999/{HIDDEN}", "needs a valid host and port"),
        (f"http://[{HIDDEN}/", "needs a valid host and port"),
        (f"http://127.0.0.1/a {HIDDEN}", "has a space"),
        (f"http://127.0.0.1/\udcff{HIDDEN}", "percent-encoded"),
    ],
)
async def test_a_bad_url_is_named_by_its_position(node, file, receiver, url, cause):
    with pytest.raises(wsserver.SetupError, match=f"webhooks= number 2 .*{cause}") as caught:
        await node(file, receiver.url, url)
    assert HIDDEN not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("secret", "cause"),
    [("", "is empty"), ("whsec_", "is empty"), (f"whsec_{HIDDEN}", "must have base64")],
)
async def test_a_bad_secret_is_refused_and_not_shown(node, file, receiver, secret, cause):
    with pytest.raises(wsserver.SetupError, match=f"webhook_secret= {cause}") as caught:
        await node(file, receiver.url, secret=secret)
    assert HIDDEN not in "".join(traceback.format_exception(caught.value))


async def test_one_string_is_not_taken_for_a_list(start, receiver):
    with pytest.raises(wsserver.SetupError, match="a list of URLs"):
        await start(webhooks=receiver.url)


async def test_a_folder_has_no_webhooks(folder, receiver):
    done = await support.wsserver("serve", folder, "--port", 0, "--webhook", receiver.url)
    assert done.returncode == 1
    assert "use --store" in done.stderr
    assert HIDDEN not in done.stdout + done.stderr


async def test_a_url_given_twice_is_one_webhook(node, file, receiver):
    client = await node(file, receiver.url, receiver.url)
    assert (await metrics_text(client.server)).count("wsserver_webhook_failures_total{") == 1


async def test_variables_give_urls_and_the_secret_and_help_shows_neither(file, receiver):
    variables = {
        "WSSERVER_WEBHOOK": f"{receiver.url}/a {receiver.url}/b",
        "WSSERVER_WEBHOOK_SECRET": HIDDEN,
    }
    async with server_process("--store", file, **variables) as server:
        async with wsserver.connect(server.url) as client:
            await client.publish("p", "x")
        posts = await receiver.has(2)
        server.terminate()
        output = b"".join(await server.communicate()).decode()
    assert server.returncode == 0
    assert sorted(post.target[-1] for post in posts) == ["a", "b"]
    assert all(Webhook(HIDDEN.encode()).verify(post.body, post.headers) for post in posts)
    helped = (await support.wsserver("serve", "--help-all", **variables)).stdout
    assert "--webhook" in helped
    assert "Webhook 2-" in output
    assert HIDDEN not in output + helped


async def test_a_url_is_sent_as_written_and_its_password_as_basic_auth(node, file, receiver):
    query = "?sp=%2Frun%7e&sig=a%2Bb%3D"
    client = await node(file, receiver.url.replace("//", "//ada:p%40ss@") + query + "#2")
    await client.publish("p", "x")
    [post] = await receiver.has(1)
    assert post.target == f"/{HIDDEN}{query}"
    assert post.headers["Authorization"] == f"Basic {base64.b64encode(b'ada:p@ss').decode()}"


async def test_a_proxy_is_used_except_for_loopback(node, file, receiver, stack, monkeypatch):
    proxy = await stack.enter_async_context(Receiver())
    client = await node(file, receiver.url)
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.port}")
    monkeypatch.setenv("no_proxy", "")
    await client.publish("p", "a")
    await settled(file, 1)
    monkeypatch.setattr(posting, "_is_local", lambda host: False)
    await client.publish("p", "b")
    await settled(file, 2)
    assert (receiver.revisions, proxy.revisions) == ([1], [2])


@pytest.mark.parametrize(
    ("start", "reply", "reason"),
    [
        ("http://", f"HTTP/1.1 404 {HIDDEN}\r\nSet-Cookie: ,{HIDDEN}\r\n\r\n{HIDDEN}", "404"),
        ("http://", f"{HIDDEN}\r\n\r\n", "its reply is not valid HTTP"),
        ("http://", f"HTTP/1.1 200 OK\r\nLong: {HIDDEN * 2000}\r\n\r\n", "not valid HTTP"),
        ("http://", "", "it closed the connection"),
        ("https://", f"HTTP/1.1 400 {HIDDEN}\r\n\r\n", "TLS failed"),
        (f"http://a%3Ab:{HIDDEN}@", "", "ValueError"),
    ],
    ids=["echo", "garbage", "long header", "hang-up", "no TLS", "unexpected error"],
)
async def test_no_failure_shows_the_url(node, store, stack, caplog, start, reply, reason):
    async def answer(reader, writer):
        try:
            await reader.read(1)
            writer.write(reply.encode())
        finally:
            writer.close()

    server = await stack.enter_async_context(await asyncio.start_server(answer, "127.0.0.1", 0))
    address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
    caplog.set_level("DEBUG")
    client = await node(store, f"{start}{address}/{HIDDEN}")
    await client.publish("p", "x")
    await eventually(lambda: "did not take" in caplog.text)
    assert reason in next(line for line in caplog.messages if "did not take" in line)
    row = await sql(store, "SELECT * FROM wsserver_webhooks")
    shown = f"{caplog.text} {await metrics_text(client.server)} {row}"
    assert HIDDEN not in shown
    assert address not in shown
