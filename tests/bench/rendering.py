"""`replica.render` beside Langfuse's `compile`, on one text, in turns on one core."""

import asyncio
import json
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median
from subprocess import PIPE, Popen
from time import process_time
from timeit import timeit

import wsserver
from tests.bench import servers
from tests.bench.workload import SUMMARY, SUMMARY_ARGUMENTS
from tests.support import ROOT, clean_environment

LANGFUSE = [ROOT / ".tools/langfuse/bin/python", "-m", "tests.bench.peers.langfuse_compile"]
OFFLINE = {"LANGFUSE_TRACING_ENABLED": "false", "OTEL_SDK_DISABLED": "true"}


async def rendering(report, settings):
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "summary.md").write_text(SUMMARY)
        server = await stack.enter_async_context(servers.running(servers.OURS, folder))
        client = await stack.enter_async_context(wsserver.connect(server.url))
        replica = await client.replica()
        environment = clean_environment(**OFFLINE)
        peer = stack.enter_context(
            Popen(LANGFUSE, stdin=PIPE, stdout=PIPE, text=True, cwd=ROOT, env=environment)
        )

        def render():
            return replica.render("summary", SUMMARY_ARGUMENTS).text

        ours, theirs = [], []
        for _ in range(3 * settings.rounds):
            print(settings.renders, file=peer.stdin, flush=True)
            text, seconds = json.loads(await asyncio.to_thread(peer.stdout.readline))
            assert text == render(), text
            theirs.append(seconds)
            ours.append(timeit(render, number=settings.renders, timer=process_time))

    for name, each in (("replica.render", ours), ("Langfuse's compile", theirs)):
        report.figure(f"{name}, two variables", f"{median(each) / settings.renders * 1e6:.2f} µs")
    ratios = [mine / other for mine, other in zip(ours, theirs, strict=True)]
    report.target(
        "replica.render / Langfuse's compile",
        f"{median(ratios):.2f}x",
        "at most 1x",
        median(ratios) <= 1,
        f"rounds {min(ratios):.2f} to {max(ratios):.2f}",
    )
