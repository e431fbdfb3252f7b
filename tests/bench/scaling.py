"""How the cost of a get grows with the library, and with its arguments."""

import shutil
import tempfile
from contextlib import AsyncExitStack
from statistics import median

from tests.bench import servers
from tests.bench.changes import library
from tests.bench.load import Load, measure
from tests.bench.workload import Workload
from tests.support import ROOT

SIZES = {"1 KB": 2**10, "10 KB": 10 * 2**10, "100 KB": 100 * 2**10, "1 MB": 2**20}


async def scaling(report, settings):
    async with AsyncExitStack() as stack:
        runs = {}
        for count in (10, settings.prompts):
            folder = library(stack.enter_context(tempfile.TemporaryDirectory()), count - 1)
            shutil.copy(ROOT / "prompts/code-review.md", folder)
            server = await stack.enter_async_context(servers.running(servers.OURS, folder))
            runs[f"{count:,} prompts"] = server, Load()
        for name, size in SIZES.items():
            runs[f"{name} of arguments"] = server, Load(connections=8, workload=Workload(size))
        costs = {name: [] for name in runs}
        for turn in range(settings.rounds):
            for name in list(runs)[:: -1 if turn % 2 else 1]:
                rate = await measure(*runs[name], settings.seconds / 2)
                costs[name].append(rate.server_busy / rate.calls_per_second)

    for name, each in costs.items():
        report.figure(f"processor time of a get, {name}", f"{median(each) * 1e6:,.0f} µs")
    for large, small, most in [
        (f"{settings.prompts:,} prompts", "10 prompts", 1.2),
        ("100 KB of arguments", "10 KB of arguments", 12),
        ("1 MB of arguments", "100 KB of arguments", 12),
    ]:
        ratio = median(a / b for a, b in zip(costs[large], costs[small], strict=True))
        report.target(f"{large} / {small}", f"{ratio:.2f}x", f"at most {most}x", ratio <= most)
