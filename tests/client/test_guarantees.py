"""Replicas on two nodes, through a bad network, while writes and restarts go on."""

import asyncio
import random
from contextlib import AsyncExitStack
from itertools import pairwise

import pytest

import wsserver
from tests.proxy import Proxy
from tests.support import eventually, free_port, write
from tests.timing import seconds
from wsserver.client import watch

NAMES = ("a", "b", "c")


def served(state):
    return {name: prompt.version for name, prompt in state.prompts.items()}


def check_converges(histories, truth):
    for states in histories:
        assert served(states[-1]) == truth[max(truth)]


def check_atomic_per_revision(histories, truth):
    for states in histories:
        for state in states:
            assert served(state) == truth[state.revision]


def check_never_goes_backwards_without_reset(histories, truth):
    for states in histories:
        assert [state.resets for state in states] == [0] * len(states)
        assert all(earlier.revision <= later.revision for earlier, later in pairwise(states))


def check_may_skip_states_in_between(histories, truth):
    """Skipping is allowed, so this shows that the faults were bad enough to cause it."""
    steps = [b.revision - a.revision for states in histories for a, b in pairwise(states)]
    assert max(steps) > 1


@pytest.mark.slow
@pytest.mark.timeout(240)
async def test_the_four_guarantees(store, node, stack, tmp_path, monkeypatch):
    chance = random.Random(1)
    histories = {}

    def record(self, name, value):
        if name == "state" and value.stamp:
            histories.setdefault(self, []).append(value)
        object.__setattr__(self, name, value)

    monkeypatch.setattr(watch.Watch, "__setattr__", record)
    ports = [free_port(), free_port()]
    nodes = {port: await stack.enter_async_context(AsyncExitStack()) for port in ports}

    async def restart(port):
        await nodes[port].aclose()
        await nodes[port].enter_async_context(
            wsserver.serve(wsserver.Registry(store=store), port=port)
        )

    writer, truth = await node(store), {0: {}}

    async def note(writing):
        receipt = await writing
        moved = {change["name"]: change["to"] for change in receipt["changes"]}
        truth[receipt["revision"]] = truth[max(truth)] | moved

    async def push(turn):
        files = {f"{name}.md": f"{turn} " + "x" * 60_000 * len(name) for name in NAMES}
        # Large, so that an update spans frames and a cut can fall inside it.
        files["a.md"] += "y" * 300_000
        await note(writer.push(write(tmp_path / "work", files), overwrite=True))

    await push("first")
    for port in ports:
        await restart(port)
    proxy = await stack.enter_async_context(Proxy(*ports))
    replicas = []
    for _ in range(6):
        client = await stack.enter_async_context(
            wsserver.connect(proxy.url, heartbeat=seconds(0.2))
        )
        replicas.append(await client.replica())

    for turn in range(30):
        await push(turn)
        if chance.random() < 0.4:
            await note(writer.rollback(chance.choice(NAMES)))
        fault = chance.choice(["cut", "cut inside", "stall", "down", "restart", "heal"])
        proxy.is_down = fault == "down"
        if fault in ("cut", "down"):
            proxy.cut()
        elif fault == "cut inside":
            proxy.cuts_at = lambda data: b'"more":true' in data
        elif fault == "stall":
            proxy.stall()
        elif fault == "restart":
            await restart(chance.choice(ports))
        else:
            await eventually(lambda: any(each.revision == max(truth) for each in replicas))
    proxy.is_down = False
    await eventually(lambda: all(r.is_live and r.revision == max(truth) for r in replicas))

    for check in (
        check_converges,
        check_atomic_per_revision,
        check_never_goes_backwards_without_reset,
        check_may_skip_states_in_between,
    ):
        check(list(histories.values()), truth)
    expected = await asyncio.gather(*(writer.get(name) for name in NAMES))
    assert all([replica.render(name) for name in NAMES] == expected for replica in replicas)
