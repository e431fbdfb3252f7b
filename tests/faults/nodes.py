"""Real `wsserver serve` processes, which are killed, frozen and started again."""

import asyncio
import signal
import socket
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager, suppress

from tests.faults.network import Link
from tests.support import ROOT, clean_environment


async def start_program(folder, log, *command, stdin=subprocess.DEVNULL):
    with (folder / f"{log}.log").open("ab") as file:
        return await asyncio.create_subprocess_exec(
            *map(str, command),
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=file,
            cwd=folder,
            env=clean_environment(PYTHONPATH=str(ROOT)),
        )


def _if_free(port):
    """Otherwise 0. While a node is down, any connection may be given its port."""
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return 0
    return port


class Node:
    def __init__(self, name, history, folder, database):
        self.name = name
        self.port = None
        # By it the others know that the last process is gone, so that no ramp waits for that.
        self._last_port = 0
        self.link = Link(lambda: database.cluster.port)
        # It has no faults. It is shut on an empty database, so that nothing is written there.
        self.door = Link(lambda: None if self._is_empty else self.port)
        self._history, self._folder, self._database = history, folder, database
        self._process = None
        self._is_empty = False
        self._freezes = 0
        self._turn = asyncio.Lock()

    @asynccontextmanager
    async def running(self):
        async with self.link, self.door:
            try:
                await self._start()
                yield self
            finally:
                await self._kill()

    async def restart(self, while_down):
        async with self._turn:
            await self._kill()
            await while_down()
            await self._start()

    async def run_on_an_empty_database(self, meanwhile):
        async with self._turn:
            await self._kill()
            await self._start(is_empty=True)
            await meanwhile()
            await self._kill()
            await self._start()

    @contextmanager
    def frozen(self):
        self._freezes += 1
        try:
            yield self._signal(signal.SIGSTOP)
        finally:
            self._freezes -= 1
            if not self._freezes:
                self._signal(signal.SIGCONT)

    async def _start(self, is_empty=False):
        """As a supervisor does: a node cannot start while its database is out of reach."""
        self._is_empty = is_empty
        direct = self._database.empty_url if is_empty else self._database.url
        url = direct.replace(f":{self._database.cluster.port}/", f":{self.link.port}/")
        command = [sys.executable, "-m", "wsserver", "serve", "--store", url, "--port"]
        async with asyncio.timeout(120):
            while True:
                port = _if_free(self._last_port)
                self._process = await start_program(self._folder, self.name, *command, port)
                async for line in self._process.stdout:
                    if b"ws://" in line:
                        self.port = self._last_port = int(line.rpartition(b":")[2])
                        self._exit = asyncio.create_task(self._note_crash(self._process))
                        return
                await self._process.wait()
                await asyncio.sleep(0.5)

    async def _note_crash(self, process):
        code = await process.wait()
        if self.port and self._process is process:
            self.port = None
            self._history.crashes.append(f"{self.name} ended with {code}; see {self.name}.log")

    async def _kill(self):
        self.port = None
        if self._process:
            self._signal(signal.SIGKILL)
            await self._process.communicate()

    def _signal(self, number):
        with suppress(ProcessLookupError):
            if self._process.returncode is None:
                self._process.send_signal(number)
                return True
        return False
