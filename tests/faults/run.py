"""One fault run: two nodes on one PostgreSQL, their replicas, and the faults of a plan."""

import asyncio
import random
import time
from contextlib import AsyncExitStack, suppress
from itertools import islice

import wsserver
from tests.faults import checkers, plan
from tests.faults.callers import Callers
from tests.faults.database import Database
from tests.faults.history import History
from tests.faults.injection import Injector
from tests.faults.network import Link
from tests.faults.nodes import Node
from tests.faults.replicas import Replicas

# For what should happen once no fault is left.
SETTLE_SECONDS = 30
# Only such a run waits at its end for a ramp to finish.
FAULTS_OF_A_LONG_RUN = 500


async def run(cluster, folder, *, faults, seed, on_episode=lambda history: None):
    """Whole episodes, until that many faults have been injected. Logs are left in `folder`."""
    history, database = History(), Database(cluster)
    callers = Callers(history, folder, random.Random(seed))
    replicas = Replicas(history, folder)
    nodes = {name: Node(name, history, folder, database) for name in plan.NODES}
    async with AsyncExitStack() as stack:
        for node in nodes.values():
            await stack.enter_async_context(node.running())
        first = nodes[plan.NODES[0]]
        await callers.publish_a_prompt_that_is_slow_to_compare(first)
        await callers.publish_for_canaries(first, "production")
        await callers.push(first)
        await database.start_recording()
        for _ in range(5):
            await callers.push(first)
        await database.dump()
        await callers.push(first)

        links = {name: [node.link] for name, node in nodes.items()}
        for number, name in enumerate(plan.REPLICAS):
            links[name] = [
                await stack.enter_async_context(Link(lambda node=node: node.port))
                for node in [*nodes.values()][:: 1 if number % 2 else -1]
            ]
        urls = {name: [link.url for link in links[name]] for name in plan.REPLICAS}
        await stack.enter_async_context(replicas.running(urls))
        await _settle(history, database, replicas)
        for name in plan.REPLICAS:
            if "blocking" in name and name.endswith("-0"):
                await replicas.fork_for_good(name)

        history.began = time.time()
        injector = Injector(history, database, nodes, replicas, links)
        async with asyncio.TaskGroup() as group:
            work = [callers.keep_pushing, callers.keep_rolling_back, callers.keep_running_canaries]
            calling = [group.create_task(each(node)) for node in nodes.values() for each in work]
            await _inject(history, injector, database, faults, seed, on_episode)
            callers.is_stopping = True
            for task in (await asyncio.wait(calling, timeout=SETTLE_SECONDS))[1]:
                task.cancel()
        if faults >= FAULTS_OF_A_LONG_RUN:
            try:
                await asyncio.wait_for(callers.finish_a_ramp(first), 3 * SETTLE_SECONDS)
            except TimeoutError:
                history.has_stuck_ramp = True
        # A replica that is right only because nothing has changed must not pass.
        with suppress(wsserver.WsserverError):
            await callers.push(first)
        await _settle(history, database, replicas)
        history.ended = time.time()
    return history


async def _inject(history, injector, database, faults, seed, on_episode):
    most_episodes = 1 + 2 * faults // plan.SMALL_FAULTS_PER_EPISODE
    async with asyncio.TaskGroup() as group:
        for episode in islice(plan.episodes(seed), most_episodes):
            storm = [fault for fault in episode if fault.at < plan.STORM_SECONDS]
            started = await _start_each(storm, 0, injector, group)
            # Otherwise a slow start of a node would shorten the time for which it is spared.
            restarts = [task for fault, task in started if fault.kind in plan.RESTARTS]
            await asyncio.wait(restarts, timeout=SETTLE_SECONDS)
            await _start_each(episode[len(storm) :], plan.STORM_SECONDS, injector, group)
            on_episode(history)
            if history.injected.total() >= faults:
                break
            group.create_task(database.dump())
        history.last_fault_at = time.time()
        injector.calm.set()


async def _start_each(faults, now, injector, group):
    began, started = time.monotonic() - now, []
    for fault in faults:
        await asyncio.sleep(began + fault.at - time.monotonic())
        started.append((fault, group.create_task(injector.inject(fault))))
    return started


async def _settle(history, database, replicas):
    """Wait for the replicas to converge. The checker says so if they do not."""
    deadline = time.monotonic() + SETTLE_SECONDS
    while True:
        history.store, history.survivors = await database.states(), replicas.survivors()
        if not any(checkers.check_converges(history)) or time.monotonic() > deadline:
            return
        await asyncio.sleep(0.2)
