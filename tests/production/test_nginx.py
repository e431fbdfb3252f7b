"""The manual's nginx configuration, in front of two nodes on PostgreSQL."""

import asyncio
import os
import shutil
import signal
import socket
from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest

import wsserver
from tests.support import eventually, free_port, lacking, process, server_process
from tests.test_docs import BLOCK, TEXT
from wsserver.access import tokens

PATHS = ["/prompts/", "/"]
AROUND = """daemon off; master_process off; pid nginx.pid; error_log error.log;
events {}
http {
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    %s
}"""


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


async def start_site(path, cluster, tmp_path, stack):
    """Serves under `path`, with the certificate that is in `tmp_path`."""
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin") or lacking("nginx")
    front, *ports = (free_port() for _ in range(3))
    [config] = [
        body for _, kind, _, body in BLOCK.findall(TEXT["deployment.md"]) if kind == "nginx"
    ]
    for shown, here in {
        ":8081 ": f":{ports[0]} ",
        ":8082 ": f":{ports[1]} ",
        " 443 ": f" 127.0.0.1:{front} ",
        "/etc/wsserver": str(tmp_path),
        "/prompts/": path,
    }.items():
        config = config.replace(shown, here)
    (tmp_path / "nginx.conf").write_text(AROUND % config)
    token = tokens.create(tmp_path / "tokens", "me", "promote")
    flags = "--store", cluster.new_database(), "--tokens", tmp_path / "tokens"
    running = await stack.enter_async_context(AsyncExitStack())

    def start_node(port):
        return running.enter_async_context(server_process(*flags, port=port))

    nodes = [await start_node(port) for port in ports]
    await running.enter_async_context(
        process(nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "error.log")
    )
    await eventually(lambda: is_listening(front))
    url = f"https://localhost:{front}{path}"
    return SimpleNamespace(url=url, token=token, nodes=nodes, start_node=start_node)


@pytest.mark.slow
@pytest.mark.parametrize("path", PATHS)
@pytest.mark.usefixtures("certificate")
async def test_restarting_each_node_in_turn_fails_no_read(path, cluster, tmp_path, stack):
    site = await start_site(path, cluster, tmp_path, stack)

    def connect():
        return stack.enter_async_context(wsserver.connect(site.url, token=site.token))

    writer = await connect()
    await writer.publish("p", "0 {{ x }}")
    readers = [await connect() for _ in range(4)]
    replicas = [await reader.replica() for reader in readers]
    await eventually(lambda: all(replica.revision == 1 for replica in replicas))
    is_restarting, counts = True, [0] * len(readers)

    async def keep_reading(index):
        while is_restarting:
            value = str(counts[index])
            assert (await readers[index].get("p", {"x": value})).text.endswith(f" {value}")
            counts[index] += 1
            await asyncio.sleep(0.001)

    reading = asyncio.gather(*map(keep_reading, range(len(readers))))
    for turn, node in enumerate(site.nodes, 1):
        node.send_signal(signal.SIGTERM)
        assert await node.wait() == 0
        await writer.status()
        await writer.publish("p", f"{turn} {{{{ x }}}}")
        await site.start_node(node.port)
    is_restarting = False
    await reading
    assert min(counts) > 0
    await eventually(lambda: all(r.render("p", {"x": ""}).text == "2 " for r in replicas))
