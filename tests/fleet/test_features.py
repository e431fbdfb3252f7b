"""Writes that a connected replica lacks the features to render."""

import zlib

import orjson
import pytest

import wsserver
from tests.fleet.conftest import states_become
from tests.protocol.test_trees import ALL_BUT_UPPER, UPPER
from tests.support import notification
from tests.support import wsserver as command
from wsserver.fleet import nodes
from wsserver.fleet.watchers import Introduction, Progress
from wsserver.prompt.levels import features_of


async def confirm(wire, update):
    params = {"id": "1", "revision": update["revision"]}
    await wire.send(notification("wsserver/acknowledge", params))


@pytest.fixture
async def fleet(node, tmp_path, by_hand):
    """A client of one node, and a replica of another that has no `upper`."""
    writer, other = await node(tmp_path / "store.db"), await node(tmp_path / "store.db")
    await writer.publish("p", "one")
    await writer.publish("p", UPPER, label="staging")
    await other.clients()
    who = {"id": "1", "name": "edge"}
    wire = await by_hand(other.server, client=who, features=ALL_BUT_UPPER, canaries=True)
    await confirm(wire, wire.first)
    await states_become(writer, [("edge", "current")])
    return writer, wire


async def test_a_move_to_what_a_replica_cannot_render_is_breaking(fleet):
    writer, _ = fleet
    for write in (
        writer.promote("p@staging", "production"),
        writer.promote("p@staging", "production", percent=5),
        writer.publish("p", UPPER + "!"),
        writer.publish("new", UPPER),
    ):
        with pytest.raises(wsserver.BreakingChange, match=r"edge on .* lacks filter:upper"):
            await write
    await writer.publish("p", "{{ 'A' | lower }}")


async def test_it_is_not_breaking_again_nor_for_an_undoing(fleet):
    writer, _ = fleet
    await writer.promote("p@staging", "production", accept=["breaking"])
    await writer.publish("p", UPPER + "!")
    await writer.publish("p", "three")
    [move] = (await writer.rollback("p"))["changes"]
    assert "breaks" not in move


@pytest.mark.parametrize("percent", [100, 5])
async def test_a_replica_has_not_applied_what_it_cannot_render(fleet, percent):
    writer, wire = fleet
    receipt = await writer.promote("p@staging", "production", percent=percent, accept=["breaking"])
    await confirm(wire, (await wire.receive())["params"])
    rollout = await writer.wait(receipt)
    assert (rollout["complete"], rollout["applied"], rollout["failed"]) == (False, 0, 1)
    assert "p@2 needs filter:upper" in rollout["waiting"][0]["error"]
    await states_become(writer, [("edge", "failed")])

    # A release of another prompt is not held up by it, and the listing still tells.
    receipt = await writer.publish("q", "one")
    await confirm(wire, (await wire.receive())["params"])
    assert (await writer.wait(receipt))["complete"]
    listing = await command("clients", "--url", writer.server.url)
    assert "current, but p@2 needs filter:upper" in listing.stdout


def test_records_hold_each_set_of_features_once_and_a_level_for_older_nodes():
    sets = [frozenset(ALL_BUT_UPPER), features_of(3), frozenset(), frozenset(ALL_BUT_UPPER)]
    records = [
        (Introduction("1", 0, "a", None, None, None, "t", ("",), "production", features), progress)
        for features in sets
        for progress in [Progress(1, None, None, False)]
    ]
    encoded = nodes.encode_records(records)
    assert nodes.decode_records(encoded) == records
    assert zlib.decompress(encoded).count(b'"tree"') == 1
    as_release_2 = [(who[:10], then[:4]) for who, then in orjson.loads(zlib.decompress(encoded))]
    assert [who[-1] for who, _ in as_release_2] == [None, 3, None, None]
    assert nodes.decode_records(zlib.compress(orjson.dumps(as_release_2)))[1:3] == records[1:3]
