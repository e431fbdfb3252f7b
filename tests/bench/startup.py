"""How long a short program takes from start to exit, against one that only imports libraries."""

import subprocess
import sys
import tempfile
import time
from statistics import median

from tests.bench import servers
from tests.support import ROOT, clean_environment
from tests.timing import DEADLINE

BARE = "import asyncio, orjson, websockets.asyncio.client"
SCRIPT = """
import wsserver

with wsserver.connect_blocking() as client:
    print(client.replica().render("summarize", {"text": "A long read"}).text)
"""
# The arguments of Python, and the most that each may take as a multiple of the bare program.
PROGRAMS = {
    "connect, render from a replica and exit": (["-c", SCRIPT], 3),
    "wsserver get": (["-m", "wsserver", "get", "summarize", "-a", "text=A long read"], 4),
}


async def startup(report, settings, python=sys.executable):
    async with servers.running(servers.OURS, ROOT / "prompts") as server:
        # In an empty folder, each program imports the wsserver that `python` has installed.
        with tempfile.TemporaryDirectory() as scratch:
            # An installed package has its bytecode, so the first turn writes it and is not counted.
            environment = clean_environment(
                WSSERVER_URL=server.url, PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=scratch
            )

            def timed(arguments, expected):
                began = time.perf_counter()
                printed = subprocess.check_output(
                    [python, *arguments], cwd=scratch, env=environment, timeout=DEADLINE
                )
                assert printed.endswith(expected), printed
                return time.perf_counter() - began

            turns = {name: [] for name in PROGRAMS}
            for _ in range(1 + settings.rounds):
                for name, (arguments, _) in PROGRAMS.items():
                    turns[name].append(
                        (timed(arguments, b"A long read\n"), timed(["-c", BARE], b""))
                    )

    for name, (_, most) in PROGRAMS.items():
        counted = turns[name][1:]
        ratio = median(ours / bare for ours, bare in counted)
        ours, bare = map(median, zip(*counted, strict=True))
        note = f"{ours * 1000:,.0f} ms against {bare * 1000:,.0f} ms"
        report.target(f"{name} / bare", f"{ratio:.2f}x", f"at most {most}x", ratio <= most, note)
