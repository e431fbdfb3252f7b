"""Runs the programs that hold replicas, passes them commands, and records their reports."""

import asyncio
import json
import signal
import subprocess
import sys
from collections import Counter
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from itertools import count
from pathlib import Path

from tests.faults.history import FailedStart, Span
from tests.faults.nodes import start_program
from tests.faults.plan import JAVASCRIPT_REPLICAS, PYTHON_REPLICAS, REPLICAS
from tests.support import ROOT, node


class Replicas:
    def __init__(self, history, folder):
        self._history, self._folder = history, folder
        # The life that each replica is in.
        self._current = {}
        self._lasting_forks = []
        self._processes = {}
        self._freezes = Counter()
        self._commands = {}
        self._ids = count()
        self._is_stopping = False

    @asynccontextmanager
    async def running(self, urls):
        python = sys.executable, "-P", Path(__file__).with_name("agent.py")
        javascript = *node(), ROOT / "tests/node/fault-agent.js"
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(self._agent(python, PYTHON_REPLICAS, urls))
            # Each has a process of its own, which can be frozen.
            for name in JAVASCRIPT_REPLICAS:
                await stack.enter_async_context(self._agent(javascript, [name], urls))
            yield

    @asynccontextmanager
    async def _agent(self, program, names, urls):
        command = *program, self._folder, json.dumps({name: urls[name] for name in names})
        process = await start_program(self._folder, "agent", *command, stdin=subprocess.PIPE)
        self._processes |= dict.fromkeys(names, process)
        recording = asyncio.create_task(self._record(process))
        try:
            yield
        finally:
            # The forked children end with their parent, and the reports end with the last child.
            self._is_stopping = True
            process.stdin.close()
            try:
                await asyncio.wait_for(recording, 20)
            finally:
                if process.returncode is None:
                    process.kill()
                await process.wait()

    @contextmanager
    def frozen(self, replica):
        self._freezes[replica] += 1
        self._processes[replica].send_signal(signal.SIGSTOP)
        try:
            yield True
        finally:
            self._freezes[replica] -= 1
            if not self._freezes[replica]:
                self._processes[replica].send_signal(signal.SIGCONT)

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
        line = json.dumps({"id": number, **command}).encode() + b"\n"
        self._processes[command["replica"]].stdin.write(line)
        life = await asyncio.wait_for(done, 60)
        return life and f"{life} fork {number}"

    async def _record(self, process):
        history = self._history
        async for line in process.stdout:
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
            history.crashes.append("A program that holds replicas ended; see agent.log")
