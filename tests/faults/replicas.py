"""Runs agent.py, passes it commands, and records its reports."""

import asyncio
import json
import subprocess
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path

from tests.faults.history import FailedStart, Span
from tests.faults.nodes import start_python
from tests.faults.plan import REPLICAS


class Replicas:
    def __init__(self, history, folder):
        self._history, self._folder = history, folder
        # The life that each replica is in.
        self._current = {}
        self._lasting_forks = []
        self._commands = {}
        self._ids = count()
        self._is_stopping = False

    @asynccontextmanager
    async def running(self, urls):
        program = Path(__file__).with_name("agent.py")
        arguments = "-P", program, self._folder, json.dumps(urls)
        self._process = await start_python(self._folder, "agent", *arguments, stdin=subprocess.PIPE)
        recording = asyncio.create_task(self._record())
        try:
            yield
        finally:
            # The forked children end with their parent, and the reports end with the last child.
            self._is_stopping = True
            self._process.stdin.close()
            try:
                await asyncio.wait_for(recording, 20)
            finally:
                if self._process.returncode is None:
                    self._process.kill()
                await self._process.wait()

    def survivors(self):
        return [*(self._current.get(name, name) for name in REPLICAS), *self._lasting_forks]

    async def restart(self, replica, damage=None):
        return bool(await self._command(do="restart", replica=replica, damage=damage))

    async def fork(self, replica, seconds):
        return bool(await self._command(do="fork", replica=replica, seconds=seconds))

    async def fork_for_good(self, replica):
        self._lasting_forks.append(await self._command(do="fork", replica=replica, seconds=1e9))

    async def _command(self, **command):
        """The name of the life that a fork begins, or None if the replica is not running."""
        number = next(self._ids)
        done = self._commands[number] = asyncio.get_running_loop().create_future()
        self._process.stdin.write(json.dumps({"id": number, **command}).encode() + b"\n")
        life = await asyncio.wait_for(done, 60)
        return life and f"{life} fork {number}"

    async def _record(self):
        history = self._history
        async for line in self._process.stdout:
            report = json.loads(line)
            match report.pop("event"):
                case "span":
                    spans = history.lives.setdefault(report.pop("life"), [])
                    if spans and spans[-1].since == report["since"]:
                        spans.pop()
                    spans.append(Span(**report))
                case "began":
                    self._current[report["replica"]] = report["life"]
                case "ended":
                    del self._current[report["replica"]]
                case "failed start":
                    history.failed_starts.append(FailedStart(**report))
                case "crash":
                    history.crashes.append(report["what"])
                case "done":
                    if not (done := self._commands.pop(report["id"])).done():
                        done.set_result(report["life"])
        if not self._is_stopping:
            history.crashes.append("The program that holds the replicas ended; see agent.log")
