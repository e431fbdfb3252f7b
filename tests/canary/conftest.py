import pytest

import wsserver

KEYS = [f"user-{number}" for number in range(200)]


@pytest.fixture
async def client(node, store):
    """Of a store where `a` and `b` have v1 and then v2 in production, and v3 in staging."""
    client = await node(store)
    for label, word in [("production", "Old"), ("production", "Base"), ("staging", "New")]:
        for name in "ab":
            await client.publish(name, word, label=label)
    return client


@pytest.fixture
def connect(client, stack):
    def connect(url=None, **options):
        return stack.enter_async_context(wsserver.connect(url or client.server.url, **options))

    return connect


async def chosen(client, name="a"):
    """The keys that get the candidate."""
    return {key for key in KEYS if (await client.get(name, key=key)).text == "New"}


def chosen_by(replica, name="a"):
    return {key for key in KEYS if replica.render(name, key=key).text == "New"}


async def canary_of(client, name="a"):
    [canary] = (await client.stats(name))["prompts"][0]["canaries"]
    return canary
