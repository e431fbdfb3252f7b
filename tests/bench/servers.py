"""Starts each server on a core of its own, and reads what it costs."""

import asyncio
import os
import socket
import subprocess
import sys
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support import ROOT, WSSERVER, clean_environment, free_port

CORES = sorted(os.sched_getaffinity(0))
SERVER_CORE, LOAD_CORE = CORES[0], CORES[-1]
PORT = "{port}"

OURS = [*WSSERVER, "serve", "--port", PORT]
MCP1 = [ROOT / ".tools/mcp1/bin/python", "-m", "tests.bench.peers.mcp1", PORT, "websockets-sansio"]
MCP2 = [ROOT / ".tools/mcp2/bin/python", "-m", "tests.bench.peers.mcp2", PORT]
ECHO = [ROOT / ".tools/mcp2/bin/python", "-m", "tests.bench.peers.echo", PORT]
TYPESCRIPT = ["node", ROOT / "tests/node/sdk-server.js", PORT]


@dataclass
class Running:
    pid: int
    port: int

    @property
    def url(self):
        return f"ws://127.0.0.1:{self.port}"

    @property
    def http_url(self):
        return f"http://127.0.0.1:{self.port}"

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def open_files(self):
        return len(os.listdir(f"/proc/{self.pid}/fd"))

    def peak_bytes(self):
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024

    def reset_peak(self):
        Path(f"/proc/{self.pid}/clear_refs").write_text("5")

    def resident_bytes(self):
        pages = Path(f"/proc/{self.pid}/statm").read_text().split()[1]
        return int(pages) * os.sysconf("SC_PAGE_SIZE")


@asynccontextmanager
async def running(command, *more):
    port = free_port()
    child = subprocess.Popen(
        [str(part).replace(PORT, str(port)) for part in (*command, *more)],
        cwd=ROOT,
        env=clean_environment(WSSERVER_LOG_LEVEL="error", NODE_ENV="production"),
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, {SERVER_CORE}),
    )
    try:
        while not _is_listening(port):
            if child.poll() is not None:
                sys.exit(f"This did not start: {command}")
            await asyncio.sleep(0.01)
        yield Running(child.pid, port)
    finally:
        child.kill()
        child.wait()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
