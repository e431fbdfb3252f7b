"""How soon a bad canary is gone, what a key costs, and how often the guard is right."""

import asyncio
import time
from contextlib import AsyncExitStack
from functools import partial
from itertools import count, cycle, islice
from statistics import median
from timeit import timeit

import wsserver
from tests import postgres
from tests.bench.changes import report_time
from tests.bench.fleet import ARGUMENTS, two_nodes
from tests.canary.simulation import FIVE_STEPS, SKEWED, keys_needed_after, until_ended
from tests.support import ROOT

SUMMARIZE = (ROOT / "prompts/summarize.md").read_text()
# With a share of 10% and no failure on the base, the fourth key that fails decides.
DECIDING_KEYS = 4


async def canaries(report, settings):
    with postgres.cluster() as cluster:
        await _ending(report, cluster, settings)
    await _simulating(report, settings)


async def _ending(report, cluster, settings):
    async with AsyncExitStack() as stack:
        nodes, writer = await two_nodes(stack, cluster.new_database())
        clients = [await stack.enter_async_context(wsserver.connect(nodes[1].url))]
        replicas, samples = [await clients[0].replica()], []
        await _cost_of_a_key(report, writer, replicas[0], settings)
        for node in islice(cycle(nodes), settings.replicas - 1):
            clients.append(await stack.enter_async_context(wsserver.connect(node.url)))
            replicas.append(await clients[-1].replica())
        for turn in range(settings.rounds):
            version = await _start(writer, turn)
            results = (replicas[0].render("summarize", ARGUMENTS, key=key) for key in count())
            *early, last = islice((r for r in results if r.version == version), DECIDING_KEYS)
            for client, result in zip(clients, early, strict=False):
                client.report(result, ok=False)
            await asyncio.sleep(settings.seconds * 1.5)
            render = partial(wsserver.Replica.render, name="summarize", arguments=ARGUMENTS)
            assert {render(each, key=last.key).version for each in replicas} == {version}
            revision, began = replicas[0].revision, time.perf_counter()
            clients[-1 - turn].report(last, ok=False)
            while any(each.revision == revision for each in replicas):
                await asyncio.sleep(0.005)
            samples.append(time.perf_counter() - began)
            assert version not in {render(each, key=last.key).version for each in replicas}
            assert (await writer.revisions(limit=1))[0]["author"] == "guard"
    name = f"from a report to {settings.replicas:,} replicas on the base, slowest"
    report_time(report, name, samples, 3000)


async def _start(writer, turn):
    await writer.publish("summarize", f"{SUMMARIZE}\nTurn {turn}", label="staging")
    receipt = await writer.promote("summarize@staging", "production", percent=10)
    assert (await writer.wait(receipt))["complete"]
    return receipt["changes"][0]["canary"]["version"]


async def _cost_of_a_key(report, writer, replica, settings):
    """Against the same prompt with no canary, so that all of a canary's cost counts."""
    await writer.publish("twin", SUMMARIZE)
    await _start(writer, "of keys")
    keys = cycle(f"user-{number:08}" for number in range(1000))

    def without():
        next(keys)
        replica.render("twin", ARGUMENTS)

    def with_key():
        replica.render("summarize", ARGUMENTS, key=next(keys))

    ratios = []
    for _ in range(10 * settings.rounds):
        plain, keyed = (timeit(each, number=settings.renders // 20) for each in (without, with_key))
        ratios.append(keyed / plain)
        await asyncio.sleep(0)
    ratio = median(ratios)
    report.target("replica.render with a key, to without", f"{ratio:.2f}x", "1.5x", ratio <= 1.5)
    await writer.rollback("summarize")


async def _simulating(report, settings):
    seeds, calls = range(settings.simulations), settings.renders
    for name, rate, options in [
        ("harmless", 0.02, {}),
        ("harmless, a few keys making most calls", 0.02, {"weights": SKEWED}),
        ("harmless, across five steps", 0.02, {"shares": FIVE_STEPS}),
        ("better, and every key fails in time", 0.005, {"users": range(100)}),
    ]:
        runs = [await until_ended(seed, rate, calls, **options) for seed in seeds]
        ended = sum(each is not None for each in runs) / len(runs)
        report.target(f"ended, if {name}", f"{ended:.1%}", "at most 5%", ended <= 0.05)
    runs = [await until_ended(seed, 0.5, calls) for seed in seeds]
    middle = median(each.calls if each else calls for each in runs)
    report.target("calls until ended, if half fail", f"{middle:g}", "at most 100", middle <= 100)
    for harmless, runs in [
        (0, len(seeds)),
        (calls, len(seeds) // 10),
        (5 * calls, len(seeds) // 20),
    ]:
        needed = [await keys_needed_after(seed, harmless) for seed in range(max(runs, 1))]
        name = f"its keys until ended, after {harmless:,} harmless failed keys"
        figure = f"{median(needed):g} (at most {max(needed):g})"
        report.target(name, figure, "at most 30", median(needed) <= 30)
