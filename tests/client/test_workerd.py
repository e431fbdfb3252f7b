"""The manual's Worker, in Cloudflare's own runtime."""

import asyncio
import json
import shutil
from contextlib import asynccontextmanager

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests import support
from tests.proxy import Proxy
from tests.support import ROOT, process, run, until, write
from tests.test_docs import BLOCK, TEXT

pytestmark = pytest.mark.slow

TOOLS = ROOT / "tests/node/node_modules/.bin"
CONFIG = """
using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  services = [
    (name = "main", worker = (
      modules = [(name = "built.js", esModule = embed "built.js")],
      compatibilityDate = "2026-01-01",
      bindings = [(name = "WSSERVER_URL", text = "%s"), (name = "PROMPTS", kvNamespace = "kv")],
    )),
    (name = "kv", external = (address = "127.0.0.1:%d", http = ())),
    (name = "internet", network = (allow = ["127.0.0.1/32"])),
  ],
  sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
);
"""
# The manual advises against it. Its socket and its timers end with the first request.
KEEPS_ITS_REPLICA = """
import { connect, fromBundle } from "wsserver";
import bundle from "./prompts.json";

const bundled = fromBundle(bundle);
const { now } = Date;
let replica;

export default {
  async fetch(request, env) {
    replica ??= await connect(env.WSSERVER_URL).replica();
    if (request.url.endsWith("later")) Date.now = () => now() + 10_000;
    const texts = [bundled, replica].map((each) => each.render("greet", { name: "Ada" }).text);
    await new Promise((resume) => setTimeout(resume, 1));
    return Response.json([...texts, replica.isLive]);
  },
};
"""


@pytest.fixture
async def writer(node, tmp_path):
    """Of a store that has changed since `prompts.json` was made."""
    client = await node(tmp_path / "store.db")
    await client.publish("greet", "Bundled, {{ name }}")
    done = await support.wsserver("bundle", "--url", client.server.url)
    write(tmp_path, {"prompts.json": done.stdout})
    await client.publish("greet", "Served, {{ name }}")
    return client


@asynccontextmanager
async def key_value_service(stored):
    """What workerd's KV binding talks to."""

    async def handle(request):
        if request.method == "PUT":
            stored[request.path] = await request.read()
        is_stored = request.path in stored
        return web.Response(body=stored.get(request.path), status=200 if is_stored else 404)

    service = web.Application()
    service.router.add_route("*", "/{key}", handle)
    async with TestServer(service, host="127.0.0.1") as server:
        yield server.port


@asynccontextmanager
async def worker(folder, source, url, stored):
    """Gives the function that requests a path."""
    support.node()
    shutil.copy(ROOT / "web/dist/client.js", folder)
    write(folder, {"worker.js": source})
    flags = "--bundle", "--format=esm", "--alias:wsserver=./client.js", "--outfile=built.js"
    built = await run(TOOLS / "esbuild", "worker.js", *flags, cwd=folder)
    assert built.returncode == 0, built.stderr
    async with key_value_service(stored) as port, aiohttp.ClientSession() as session:
        write(folder, {"config.capnp": CONFIG % (url, port)})
        command = TOOLS / "workerd", "serve", "config.capnp", "--control-fd=1"
        async with process(*command, cwd=folder) as workerd:
            listening = await workerd.stdout.readline()
            assert listening, await workerd.stderr.read()

            async def ask(path=""):
                address = f"http://127.0.0.1:{json.loads(listening)['port']}/{path}"
                async with session.get(address) as response:
                    assert response.ok, await workerd.stderr.read(10_000)
                    return await response.text()

            yield ask


async def test_the_manuals_worker_starts_cold_and_then_from_its_cache(writer, stack, tmp_path):
    blocks = BLOCK.findall(TEXT["outages.md"])
    [source] = [body for _, _, title, body in blocks if title == "worker.js"]
    proxy, stored = await stack.enter_async_context(Proxy(writer.server.port)), {}
    ask = await stack.enter_async_context(worker(tmp_path, source, proxy.url, stored))
    assert await ask() == "Bundled, Ada"
    await support.eventually(lambda: stored)
    assert await asyncio.gather(ask(), ask()) == ["Served, Ada"] * 2
    await until(writer.stats, lambda stats: stats["prompts"][0]["replicas"] == 3)
    await until(writer.clients, lambda now: all(each["state"] == "gone" for each in now["clients"]))
    proxy.is_down = True
    assert await ask() == "Served, Ada"


async def test_a_replica_that_outlasts_its_request_renders_and_is_not_live(writer, stack, tmp_path):
    running = worker(tmp_path, KEEPS_ITS_REPLICA, writer.server.url, {})
    ask = await stack.enter_async_context(running)
    assert json.loads(await ask()) == ["Bundled, Ada", "Served, Ada", True]
    assert json.loads(await ask("later")) == ["Bundled, Ada", "Served, Ada", False]
