"""The server's processor time for one run of a prompt's cases."""

import os
import tempfile
from pathlib import Path
from statistics import median
from unittest.mock import patch

import wsserver
from tests.bench import servers
from tests.evaluation.streaming import streaming
from tests.support import write

MOST_SECONDS = 5
ANSWER = "Our policy allows returns within 30 days, if the parcel is unopened. " * 3


async def cases(report, settings):
    rows = [f"Question {n}?,icontains: policy,regex: \\d+ days" for n in range(settings.cases)]
    files = {
        "support.md": "---\ntests: cases.csv\n---\nAnswer this: {{ question }}",
        "cases.csv": "\n".join(["question,__expected1,__expected2", *rows]),
    }
    async with streaming() as provider:
        provider.answer = lambda _: ANSWER
        with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, provider.environment):
            flags = "--store", f"{scratch}/prompts.db", "--model", "openai:gpt-5-mini"
            async with servers.running(servers.OURS, *flags) as server:
                times = await _runs(server, write(Path(scratch), files), min(settings.rounds, 5))
    seconds = median(times)
    name, goal = f"A run of {settings.cases:,} cases", f"at most {MOST_SECONDS} s"
    report.target(
        name, f"{seconds:.2f} s", goal, seconds <= MOST_SECONDS, f"first {times[0]:.2f} s"
    )


async def _runs(server, folder, rounds):
    times = []
    async with wsserver.connect(server.url) as client:
        await client.push(folder)
        for _ in range(rounds):
            before = server.cpu_seconds()
            [verdict] = await client.test()
            times.append(server.cpu_seconds() - before)
            assert verdict["status"] == "passed", verdict["outcomes"][0]
    return times
