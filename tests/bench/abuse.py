"""How long a well-behaved client waits, beside each badly behaved one."""

import asyncio
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import wsserver
from tests import extremes
from tests.bench import servers
from tests.bench.changes import p99
from tests.bench.load import Caller, Tally, open_connection
from tests.bench.workload import Workload
from tests.support import ROOT, write

# On a schedule, and timed from it: a client that waited for each reply would hide a stall.
INTERVAL = 0.005
FOLDER, STORE = ["{folder}"], ["--store", "{folder}.db"]
# Each abuser, with what its server is started with, and under what.
CASES = {
    "floods": (FOLDER, []),
    "never_reads": (FOLDER, []),
    "dribbles": (FOLDER, []),
    "says_nothing": (FOLDER, []),
    "tries_every_limit": (FOLDER, []),
    "saves_1000": (FOLDER, []),
    "pushes_1000": (STORE, []),
    "reconnects_5000": (FOLDER, []),
    "overfills the limit": ([*FOLDER, "--max-connections", "500"], []),
    "overfills the files": (FOLDER, ["prlimit", "--nofile=628"]),
}


class Bystander(Caller):
    def __init__(self):
        super().__init__(Tally(Workload()), None)
        self.tally.is_running = False
        self.due, self.waits = [], []

    def on_message(self, message):
        super().on_message(message)
        if "id" in message:
            self.waits.append(time.perf_counter() - self.due[len(self.waits)])

    async def call_until(self, end):
        due = time.perf_counter()
        # A percentile needs two samples.
        while not end.done() or len(self.due) < 2:
            self.due.append(due)
            self.call()
            due += INTERVAL
            await asyncio.sleep(due - time.perf_counter())
        async with asyncio.timeout(30):
            while self.unanswered:
                await asyncio.sleep(0.01)
        assert self.tally.wrong is None, self.tally.wrong


async def abuse(report, settings):
    for name, (arguments, wrapper) in CASES.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = shutil.copytree(ROOT / "prompts", Path(scratch, "p"))
            if name == "tries_every_limit":
                write(folder, extremes.FILES)
            command = [*wrapper, *servers.OURS, *(each.format(folder=folder) for each in arguments)]
            async with servers.running(command) as server:
                extremes.cap_memory(server.pid)
                if arguments is STORE:
                    async with wsserver.connect(server.url) as client:
                        await client.push(folder)
                waits = await waits_beside(name.split()[0], server, folder, settings)
                peak = server.peak_bytes()
        worst = p99(waits) * 1000
        note = f"longest {max(waits) * 1000:,.0f} ms; peak memory {peak / 2**20:.0f} MiB"
        what = f"p99 beside one that {name.replace('_', ' ')}"
        report.target(what, f"{worst:.1f} ms", "under 50 ms", worst < 50, note)


async def waits_beside(abuser, server, operand, settings, token=""):
    """`operand` is a folder, or the number of a worst case."""
    bystander = await open_connection(server.url, Bystander(), token)
    command = [sys.executable, "-m", "tests.bench.abusers", abuser, str(server.port), str(operand)]
    command += [token, *["--smoke"] * settings.is_smoke]
    child = await asyncio.create_subprocess_exec(*command, cwd=ROOT, stdout=subprocess.PIPE)
    await child.stdout.readline()
    await bystander.call_until(asyncio.create_task(child.stdout.readline()))
    bystander.close()
    if await child.wait():
        sys.exit(f"The abuser {abuser} did not get what it should")
    return bystander.waits
