"""Replicas in processes of their own, which say when each came to hold a new revision."""

import asyncio
import json
import subprocess
import sys
import time
from contextlib import AsyncExitStack, asynccontextmanager

import uvloop

import wsserver
from tests.support import ROOT


class Holders:
    def __init__(self, children):
        self._children = children

    async def expect(self, ending):
        """Returns once every replica is waiting for a `code-review` that ends so."""
        await self._ask(ending)

    async def moments(self):
        """By `time.monotonic`, which all processes share."""
        # Asked for only afterwards, since checking a render would hold up the other processes.
        await self._hear()
        return [moment for some in await self._ask("") for moment in some]

    async def _ask(self, line):
        for child in self._children:
            child.stdin.write(f"{line}\n".encode())
        return await self._hear()

    async def _hear(self):
        return [json.loads(await child.stdout.readline()) for child in self._children]


@asynccontextmanager
async def holders(url, count):
    children = []
    try:
        for share in _shares(count):
            command = [sys.executable, "-m", __name__, url, str(share)]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            children.append(await asyncio.create_subprocess_exec(*command, cwd=ROOT, **pipes))
        yield Holders(children)
    finally:
        for child in children:
            child.stdin.close()
        for child in children:
            await child.wait()


def _shares(count):
    """About 100 each."""
    processes = max(2, count // 100)
    return [len(range(start, count, processes)) for start in range(processes)]


async def _hold(url, count):
    async def moment_of(replica, before):
        await replica._watch.wait_until(lambda: replica.revision > before)
        return time.monotonic()

    asked = asyncio.StreamReader()
    protocol = asyncio.StreamReaderProtocol(asked)
    await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, sys.stdin)
    async with AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(wsserver.connect(url)) for _ in range(count)]
        replicas = [await client.replica() for client in clients]
        while ending := (await asked.readline()).decode().strip():
            waits = asyncio.gather(*(moment_of(each, each.revision) for each in replicas))
            await asyncio.sleep(0)
            print("null", flush=True)
            moments = await waits
            print("null", flush=True)
            await asked.readline()
            for replica in replicas:
                rendered = replica.render("code-review", {"code": "x", "language": "c"})
                assert rendered.text.endswith(ending)
            print(json.dumps(moments), flush=True)


if __name__ == "__main__":
    uvloop.run(_hold(sys.argv[1], int(sys.argv[2])))
