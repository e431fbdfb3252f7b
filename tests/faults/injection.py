"""Carries out each kind of fault in the plan."""

import asyncio
import random
import time
from contextlib import ExitStack, suppress
from functools import partial

from tests.faults.callers import WRITE_MARKER, read_greedily
from tests.faults.history import Outage
from tests.faults.plan import DATABASE, NODES

UPDATE_MARKER = b'"put":[{'
# How long a fault waits for a write or an update to fall in.
TRAP_SECONDS = 3
# A write makes about this many more requests after the one that holds its message.
REST_OF_A_WRITE = 6


class Injector:
    def __init__(self, history, database, nodes, replicas, links):
        """`links` has those of each node and each replica."""
        self._history, self._database, self._nodes = history, database, nodes
        self._replicas, self._links = replicas, links
        # Ends every fault early.
        self.calm = asyncio.Event()

    async def inject(self, fault):
        since = time.time()
        has_hit = await self._carry_out(fault, random.Random(fault.seed))
        (self._history.injected if has_hit else self._history.missed)[_title(fault)] += 1
        if has_hit and fault.target in (*NODES, DATABASE) and fault.kind != "greedy reader":
            self._history.outages.append(Outage(fault.target, fault.kind, since, time.time()))

    async def _carry_out(self, fault, chance):
        node, lasting = self._nodes.get(fault.target), partial(self._last, fault.seconds)
        match fault.kind:
            case "kill":
                await node.restart(lasting)
            case "empty database":
                await node.run_on_an_empty_database(lasting)
            case "database restart":
                await self._database.restart(lasting)
            case "restore":
                return await self._database.restore(chance)
            case "freeze":
                with node.frozen() if node else self._replicas.frozen(fault.target) as has_hit:
                    await lasting()
                return has_hit
            case "greedy reader":
                return await read_greedily(node)
            case "fork":
                return await self._replicas.fork(fault.target, fault.seconds)
            case "restart":
                return await self._replicas.restart(fault.target)
            case "damaged cache":
                return await self._replicas.restart(fault.target, damage=fault.seed)
            case kind if " in " in kind:
                return await self._interrupt(fault, chance)
            case _:
                return await self._disturb(fault, chance)
        return True

    async def _disturb(self, fault, chance):
        links = self._links[fault.target]
        if chance.random() < 0.15:
            links = [chance.choice(links)]
        delay, rate = chance.uniform(0.01, 0.4), chance.choice([20e3, 200e3, 2e6])
        with_new = chance.random() < 0.5
        begin = {
            "partition": lambda link: link.partition(),
            "slow link": lambda link: link.slow(delay, rate),
            "black hole": lambda link: link.black_hole(new=with_new),
            "black hole for new connections": lambda link: link.black_hole(False, new=True),
            "refusal": lambda link: link.refusal(),
            "cut": lambda link: link.refusal(new=False),
        }[fault.kind]
        with ExitStack() as faults:
            met = [faults.enter_context(begin(link)) for link in links]
            await self._last(0 if fault.kind == "cut" else fault.seconds)
        return any(met)

    async def _interrupt(self, fault, chance):
        action, node = fault.kind.split()[0], self._nodes.get(fault.target)
        if node and fault.seconds > 10:
            # The worst place: the store's lock is held, and the database has half of a request.
            where = WRITE_MARKER.encode(), 0, 0.5
        elif node:
            skipped = chance.randint(0, REST_OF_A_WRITE)
            where = WRITE_MARKER.encode(), skipped, chance.choice([0.5, 1])
        else:
            where = UPDATE_MARKER, 0, chance.random()
        caught = asyncio.Event()
        with ExitStack() as effects:

            def act(flow):
                if caught.is_set():
                    return
                caught.set()
                effects.callback(flow.abort if action != "freeze" else lambda: None)
                if action == "cut":
                    flow.abort()
                elif action == "freeze":
                    effects.enter_context(node.frozen())
                else:
                    flow.is_silent = True

            with ExitStack() as traps, suppress(TimeoutError):
                for link in self._links[fault.target]:
                    traps.enter_context(link.trap(*where, act))
                async with asyncio.timeout(max(TRAP_SECONDS, fault.seconds / 2)):
                    await caught.wait()
            if caught.is_set() and action == "kill":
                await node.restart(partial(self._last, fault.seconds))
            elif caught.is_set() and action != "cut":
                await self._last(fault.seconds)
        return caught.is_set()

    async def _last(self, seconds):
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.calm.wait()


def _title(fault):
    place = (
        "node" if fault.target in NODES else "database" if fault.target == DATABASE else "replica"
    )
    return place, fault.kind
