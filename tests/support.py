"""Small tools that many tests share."""

import asyncio
import os
import shutil
import socket
import subprocess
import sys
from contextlib import asynccontextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import aiohttp
import orjson
import pytest

from tests.timing import DEADLINE

ROOT = Path(__file__).resolve().parent.parent
WSSERVER = [sys.executable, "-m", "wsserver"]
OURS = "wsserver/prompt"
MODERN_META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


def lacking(what):
    """Skip for want of a program, except in CI, which must have them all."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def program(name):
    return shutil.which(name) or lacking(f"{name} on the PATH")


@cache
def _node_version(path):
    return int(subprocess.check_output([path, "--version"], text=True)[1:].split(".")[0])


def node(at_least=20):
    """The command that runs Node with a WebSocket client."""
    path = program("node")
    if _node_version(path) < at_least:
        lacking(f"Node {at_least} or later")
    if not (ROOT / "tests/node/node_modules").is_dir():
        lacking("the npm packages that 'make test' installs")
    return [path] if _node_version(path) >= 22 else [path, "--experimental-websocket"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def write(folder, files):
    """Save files as editors do, by rename, so that a watcher never sees half of one."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(".draft")
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        draft.replace(path)
    return folder


def request(method, params=None, request_id=1):
    message = {"jsonrpc": "2.0", "id": request_id, "method": method}
    return message if params is None else {**message, "params": params}


def notification(method, params=None):
    return {"jsonrpc": "2.0", "method": method, "params": params or {}}


def get(prompt, request_id=1, /, **arguments):
    return request("prompts/get", {"name": prompt, "arguments": arguments}, request_id)


def modern(message):
    return {**message, "params": {**message.get("params", {}), "_meta": MODERN_META}}


def encode(message):
    if isinstance(message, str):
        return message.encode()
    return message if isinstance(message, bytes) else orjson.dumps(message)


def texts(reply):
    return [message["content"]["text"] for message in reply["result"]["messages"]]


async def eventually(condition):
    """For a state that nothing announces."""
    async with asyncio.timeout(DEADLINE):
        while not condition():
            await asyncio.sleep(0.005)


async def until(ask, condition):
    """Asks again until the answer meets the condition, and returns that answer."""
    async with asyncio.timeout(DEADLINE):
        while True:
            # A change of access cuts the HTTP requests that were admitted before it.
            with suppress(aiohttp.ServerDisconnectedError, aiohttp.ClientOSError):
                if condition(answer := await ask()):
                    return answer
            await asyncio.sleep(0.02)


def clean_environment(**more):
    kept = {key: value for key, value in os.environ.items() if not key.startswith("WSSERVER_")}
    return {**kept, "NO_PROXY": "*", "no_proxy": "*", **more}


async def run(*command, stdin=b"", cwd=None, **environment):
    """Run a program to its end, without blocking a server in this event loop."""
    done = await asyncio.to_thread(
        subprocess.run,
        [str(part) for part in command],
        input=stdin,
        cwd=cwd,
        env=clean_environment(**environment),
        capture_output=True,
        timeout=DEADLINE,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


async def check_with_mypy(*arguments):
    """Not through `run`, whose deadline is too near for a first reading of the model SDKs."""
    if not find_spec("mypy"):
        lacking("mypy")
    async with process(sys.executable, "-m", "mypy", "--strict", *arguments, cwd=ROOT) as child:
        printed = await child.communicate()
    assert child.returncode == 0, printed


async def wsserver(*arguments, cwd=None, **options):
    """Run a command to its end: in this process, unless it needs one of its own."""
    from tests import commands  # not at the top, since the benchmark has no use for it

    arguments = [str(each) for each in arguments]
    takes_signals = arguments[:1] in (["serve"], ["stdio"], ["watch"])
    has_only_our_settings = all(name.startswith("WSSERVER_") for name in options)
    if takes_signals or not has_only_our_settings or not commands.occupied.acquire(blocking=False):
        return await run(*WSSERVER, *arguments, cwd=cwd, **options)
    return await asyncio.to_thread(commands.run_here, arguments, cwd, options)


@asynccontextmanager
async def process(*command, cwd=None, **environment):
    started = await asyncio.create_subprocess_exec(
        *map(str, command),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=cwd,
        env=clean_environment(**environment),
        limit=2**25,
    )
    try:
        yield started
    finally:
        if started.returncode is None:
            started.kill()
        await started.communicate()
        started.stdin.close()


@asynccontextmanager
async def server_process(*arguments, port=0, **options):
    """A real `wsserver serve`, with its `summary`, `url`, `http_url` and `port` set."""
    async with process(*WSSERVER, "serve", "--port", port, *arguments, **options) as server:
        lines = [(await server.stdout.readline()).decode() for _ in range(4)]
        assert lines[-1], (await server.stderr.read()).decode()
        server.summary = lines[0].strip()
        server.http_url, server.url = lines[1].split()[-1], lines[2].split()[-1]
        server.port = int(server.url.rpartition(":")[2])
        yield server
