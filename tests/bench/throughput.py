"""Calls a second, beside the peers, in interleaved rounds."""

from contextlib import AsyncExitStack
from statistics import median

from tests.bench import servers
from tests.bench.chart import chart
from tests.bench.load import Load, measure
from tests.bench.workload import Workload
from tests.support import ROOT

CHART = ROOT / ".tools/benchmarks.svg"
HTTP = Load(workload=Workload(modern=True), over_http=True)
# Each run is a server and its load. Each case is one of our runs over a peer's, and a target.
RUNS = {
    "wsserver": (servers.OURS, Load()),
    "mcp 1.x": (servers.MCP1, Load()),
    "TypeScript SDK": (servers.TYPESCRIPT, Load()),
    "websockets echo": (servers.ECHO, Load()),
    "wsserver, 16 in flight": (servers.OURS, Load(in_flight=16)),
    "mcp 1.x, 16 in flight": (servers.MCP1, Load(in_flight=16)),
    "wsserver, batches of 50": (servers.OURS, Load(batch=50)),
    "wsserver, HTTP": (servers.OURS, HTTP),
    "mcp 2.x, HTTP": (servers.MCP2, HTTP),
}
CASES = [
    ("wsserver", "mcp 1.x", 12),
    ("wsserver", "TypeScript SDK", 1.7),
    ("wsserver", "websockets echo", 0.65),
    ("wsserver, 16 in flight", "mcp 1.x, 16 in flight", 11),
    ("wsserver, batches of 50", "mcp 1.x", 30),
    ("wsserver, HTTP", "mcp 2.x, HTTP", 3.5),
]


async def throughput(report, settings):
    rates = {name: [] for name in RUNS}
    async with AsyncExitStack() as stack:
        started = {}
        for command, _ in RUNS.values():
            if id(command) not in started:
                started[id(command)] = await stack.enter_async_context(servers.running(command))
        for command, load in RUNS.values():
            warm_up = settings.node_warm_up_seconds if command is servers.TYPESCRIPT else 0.5
            await measure(started[id(command)], load, warm_up)
        for turn in range(settings.rounds):
            for name in list(RUNS)[:: -1 if turn % 2 else 1]:
                command, load = RUNS[name]
                rates[name].append(await measure(started[id(command)], load, settings.seconds))

    for name, each in rates.items():
        report.figure(
            name,
            f"{median(rate.calls_per_second for rate in each):,.0f} calls/s",
            f"server {median(rate.server_busy for rate in each):.0%} busy, "
            f"load {median(rate.load_busy for rate in each):.0%}",
        )
    medians = {name: median(rate.calls_per_second for rate in each) for name, each in rates.items()}
    if not settings.is_smoke:
        CHART.write_text(chart(medians))
    for ours, peer, target in CASES:
        pairs = zip(rates[ours], rates[peer], strict=True)
        ratios = [mine.calls_per_second / theirs.calls_per_second for mine, theirs in pairs]
        report.target(
            f"{ours} / {peer}",
            f"{median(ratios):.2f}x",
            f"at least {target}x",
            median(ratios) >= target,
            f"rounds {min(ratios):.2f} to {max(ratios):.2f}",
        )
