"""How often a ramp is right, how soon, and what its metrics cost."""

import asyncio
import random
import time
from contextlib import AsyncExitStack
from itertools import cycle, islice
from statistics import median
from timeit import timeit

import wsserver
from tests import postgres
from tests.bench.fleet import ARGUMENTS, Confirming, log_position, two_nodes
from tests.bench.load import open_connection
from tests.canary.ramp_simulation import A_FEW_HEAVY, FAILURE_RATE, ZIPF, ramp
from tests.support import ROOT, notification

SUMMARIZE = (ROOT / "prompts/summarize.md").read_text()
TRAFFIC = {"even": None, "skewed": ZIPF}


async def ramps(report, settings):
    with postgres.cluster() as cluster:
        await _cost_of_a_report(report, cluster, settings)
        few, many = [await _writes(cluster, count, settings) for count in (10, settings.hosts)]
    note = f"{few[1]:,.0f} and {many[1]:,.0f} KiB of log"
    name = f"database writes a second, with 10 and {settings.hosts:,} reporting clients"
    # A window can catch one more turn of the clock, or one fewer.
    is_met = many[0] <= few[0] * (1 + 1 / settings.fleet_seconds)
    report.target(name, f"{few[0]:.1f} and {many[0]:.1f}", "no more", is_met, note)
    for traffic in TRAFFIC:
        await _simulating(report, settings, traffic)


async def _with_a_canary(stack, store):
    nodes, writer = await two_nodes(stack, store)
    await writer.publish("summarize", f"{SUMMARIZE}\nBe brief.", label="staging")
    await writer.promote("summarize@staging", "production", percent=50, limits=["score>-5%"])
    return nodes, writer


async def _cost_of_a_report(report, cluster, settings):
    async with AsyncExitStack() as stack:
        nodes, _ = await _with_a_canary(stack, cluster.new_database())
        client = await stack.enter_async_context(wsserver.connect(nodes[0].url))
        replica = await client.replica()
        results = cycle([replica.render("summarize", ARGUMENTS, key=key) for key in range(1000)])

        def work():
            metrics = {"score": 0.9, "seconds": 1.2, "output_tokens": 180}
            client.report(next(results), ok=True, metrics=metrics)

        samples = []
        for _ in range(settings.rounds):
            samples.append(timeit(work, number=settings.renders) / settings.renders * 1e6)
            await asyncio.sleep(settings.seconds)
    took = median(samples)
    report.target("client.report with three metrics", f"{took:.1f} µs", "under 10 µs", took < 10)


async def _writes(cluster, count, settings):
    """Write transactions and KiB of PostgreSQL's log, for each second in which all report."""
    store, chance = cluster.new_database(), random.Random(0)
    # PostgreSQL's own upkeep also takes transaction ids.
    for statement in "ALTER SYSTEM SET autovacuum = off", "SELECT pg_reload_conf()":
        await asyncio.to_thread(cluster.sql, store, statement)

    async def keep_reporting(versions):
        while True:
            for start in range(10):
                for number in range(start, count, 10):
                    metrics = {"score": [1, chance.random()], "seconds": [1, chance.random()]}
                    metrics["output_tokens"] = [1, chance.randrange(400)]
                    ok = chance.random() >= FAILURE_RATE
                    entry = ["summarize", versions[number], None, str(number), ok, 1, metrics, None]
                    clients[number].send(notification("wsserver/report", {"outcomes": [entry]}))
                await asyncio.sleep(0.1)

    async with AsyncExitStack() as stack:
        nodes, writer = await _with_a_canary(stack, store)
        replica, clients = await writer.replica(), []
        versions = [replica.render("summarize", ARGUMENTS, key=key).version for key in range(count)]
        for number, node in enumerate(islice(cycle(nodes), count)):
            clients.append(await open_connection(node.url, Confirming()))
            stack.callback(clients[-1].close)
            clients[-1].watch(number)
        stack.callback(asyncio.create_task(keep_reporting(versions)).cancel)
        await asyncio.sleep(settings.fleet_seconds / 5)
        before, began = await log_position(cluster, store), time.monotonic()
        await asyncio.sleep(settings.fleet_seconds)
        after, took = await log_position(cluster, store), time.monotonic() - began
        [canary] = (await writer.stats("summarize"))["prompts"][0]["canaries"]
        assert canary["base"]["reports"] + canary["candidate"]["reports"] >= count / 2
        assert (canary["state"], len(canary["metrics"])) == ("running", 4), canary
    return (after[0] - before[0] - 1) / took, (after[1] - before[1]) / 1024 / took


async def _simulating(report, settings, traffic):
    async def simulate(runs, **candidate):
        options = {"weights": TRAFFIC[traffic], "most_calls": 3 * settings.renders}
        return [await ramp(seed, **options | candidate) for seed in range(max(runs, 1))]

    def part(runs, end):
        return sum(each.end == end for each in runs) / len(runs)

    def target(name, *figures):
        report.target(f"{traffic} traffic: {name}", *figures)

    runs = await simulate(settings.simulations)
    completed, ended = part(runs, "completed"), part(runs, "ended")
    calls = median(each.calls for each in runs)
    target("harmless, completed", f"{completed:.1%}", "at least 90%", completed >= 0.9)
    target("harmless, ended", f"{ended:.1%}", "at most 5%", ended <= 0.05)
    is_soon = traffic != "even" or calls <= 12_000
    target("harmless, median calls", f"{calls:,.0f}", "12,000 if even", is_soon)
    # Nearly all of these wait until the calls run out, so there are fewer.
    harms = {
        "tokens at the limit": {"tokens": 1.25},
        "failures at the limit": {"failures": 2},
    }
    shorter = {"most_calls": settings.renders}
    if traffic == "even":
        harms["one runaway answer in 500"] = {"runaways": 0.002, **shorter}
    else:
        harms["20 heavy keys at five times the tokens"] = {
            "heavy_tokens": 5,
            "weights": A_FEW_HEAVY,
            **shorter,
        }
    for name, candidate in harms.items():
        completed = part(await simulate(settings.simulations // 4, **candidate), "completed")
        target(f"{name}, completed", f"{completed:.1%}", "at most 5%", completed <= 0.05)
    runs = await simulate(settings.simulations, tokens=2)
    soon = sum(each.end == "ended" and each.calls <= 3000 for each in runs) / len(runs)
    calls = sorted(each.calls for each in runs)
    note = f"{part(runs, 'ended'):.1%} ended; median {median(calls):,.0f}, most {calls[-1]:,}"
    target("twice the tokens, ended within 3,000 calls", f"{soon:.1%}", "all", soon == 1, note)
