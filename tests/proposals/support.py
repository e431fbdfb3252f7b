"""What the tests of proposals share."""

from dataclasses import replace

import pytest

import wsserver
from tests.support import until
from wsserver.access import table
from wsserver.registry import node_of


def database_of(client):
    return node_of(client.registry).catalog.source.database


async def require_approval(client, is_required=True, **more):
    """`client` is from the fixture `node`."""
    await table.change_policy(
        database_of(client),
        "admin",
        lambda now: replace(now, requires_approval=is_required, **more),
    )
    await until(client.status, lambda status: status["requiresApproval"] == is_required)


async def held(write):
    """The proposal that a write becomes."""
    with pytest.raises(wsserver.ApprovalRequired) as raised:
        await write
    return raised.value.proposal


async def ship(team, write):
    """Has `second` approve a write. Returns the approval's receipt."""
    receipt = await team.second.approve((await held(write))["id"])
    await node_of(team.founder.registry).catalog.source.catch_up()
    return receipt


async def labels(client, name="p"):
    return (await client.history(name))["labels"]
