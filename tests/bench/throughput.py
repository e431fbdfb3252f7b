"""Calls a second, beside the peers, in interleaved rounds."""

from contextlib import AsyncExitStack
from statistics import median

from tests.bench import servers
from tests.bench.load import Load, measure

# Each run is a server and its load. Each case is one of our runs over a peer's, and a target.
RUNS = {
    "wsserver": (servers.OURS, Load()),
    "mcp 1.x": (servers.MCP1, Load()),
}
CASES = [("wsserver", "mcp 1.x", 5)]


async def throughput(report, rounds, seconds):
    rates = {name: [] for name in RUNS}
    async with AsyncExitStack() as stack:
        started = {}
        for command, _ in RUNS.values():
            if id(command) not in started:
                started[id(command)] = await stack.enter_async_context(servers.running(command))
        for turn in range(rounds):
            for name in list(RUNS)[:: -1 if turn % 2 else 1]:
                command, load = RUNS[name]
                rates[name].append(await measure(started[id(command)], load, seconds))

    for name, each in rates.items():
        report.figure(
            name,
            f"{median(rate.calls_per_second for rate in each):,.0f} calls/s",
            f"server {median(rate.server_busy for rate in each):.0%} busy, "
            f"load {median(rate.load_busy for rate in each):.0%}",
        )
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
