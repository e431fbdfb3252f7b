import pytest

import wsserver
from tests import wires
from tests.support import request, until
from wsserver.registry import node_of


@pytest.fixture
def agent(stack):
    """Connects a named client, and returns its replica, which has the client as `client`."""

    async def agent(url, name, label="production", **options):
        client = await stack.enter_async_context(wsserver.connect(url, name=name, **options))
        replica = await client.replica(label)
        replica.client = client
        return replica

    return agent


@pytest.fixture
def by_hand(stack):
    """Opens a watch that confirms nothing by itself, and reads its first update."""

    async def by_hand(server, **params):
        wire = await stack.enter_async_context(wires.websocket(server))
        wire.first = (await wire.ask(request("wsserver/watch", params, "watch")))["params"]
        return wire

    return by_hand


async def rows_of_others(client):
    return [node for _, node in await node_of(client.registry).fleet._rows()]


async def given_up(client):
    """Whether there are other nodes, and no new write waits for any."""
    others = await rows_of_others(client)
    return others and all(node.about.given_up_at is not None for node in others)


async def states_become(client, expected):
    def states(found):
        return sorted((each["name"], each["state"]) for each in found["clients"])

    return await until(client.clients, lambda found: states(found) == sorted(expected))
