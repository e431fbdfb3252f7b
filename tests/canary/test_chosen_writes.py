"""How the writes keep a canary's chosen keys."""

import json
import logging

import pytest

from tests.canary.conftest import KEYS, chosen
from tests.client.test_javascript import script
from tests.proposals.support import database_of
from tests.writes.deployment import run_sql
from wsserver import Conflict, InvalidArguments
from wsserver.prompt.canary import key_sha256
from wsserver.protocol import spec
from wsserver.registry import node_of

STAFF = KEYS[:3]


async def stored(client):
    [rows] = await run_sql(database_of(client), ["SELECT data FROM wsserver_chosen"])
    return [len(data) // 8 for (data,) in rows]


@pytest.mark.parametrize("finish", ["rollback", "complete"])
async def test_they_stay_until_given_again_and_go_with_the_canary(client, finish):
    step = (await client.promote("a@3", "production", keys=STAFF))["changes"][0]["canary"]
    assert (step["percent"], step["keys"], await chosen(client)) == (0, 3, {*STAFF})
    assert not (await client.promote("a@3", "production", keys=STAFF[::-1] * 2))["changes"]
    await client.promote("a@3", "production", keys=KEYS[2:4])
    assert (await chosen(client), await stored(client)) == ({*KEYS[2:4]}, [2])
    await client.promote("a@3", "production", percent=0.01)
    assert await chosen(client) >= {*KEYS[2:4]}
    await (client.rollback("a") if finish == "rollback" else client.promote("a@3", "production"))
    assert await stored(client) == []


async def test_no_key_is_sent_and_an_empty_list_takes_them_away(client, caplog):
    caplog.set_level(logging.DEBUG)
    await client.promote("a@3", "production", percent=1, keys=["a-secret"])
    assert "a-secret" not in caplog.text + json.dumps(await client.history("a"))
    receipt = await client.promote("a@3", "production", percent=1, keys=[])
    assert ("keys" in receipt["changes"][0]["canary"], await stored(client)) == (False, [])


async def test_the_most_keys_are_one_set_for_every_prompt_and_step(client, node, store):
    def sets(holder):
        candidates = node_of(holder.registry).catalog.snapshot.candidates["production"]
        return [each.split.plan.chosen for each in candidates.values()]

    await client.promote_all("staging", "production", keys=range(10_000))
    before = sets(client)
    await client.promote_all("staging", "production", percent=5)
    assert len({*map(id, before + sets(client))}) == 1
    assert [*map(len, sets(await node(store)))] == [10_000] * 2


async def test_a_dry_runs_plan_is_for_those_keys_alone(client):
    plan = (await client.promote("a@3", "production", keys=["x"], dry_run=True))["plan"]
    assert await stored(client) == []
    with pytest.raises(Conflict, match="its dry run"):
        await client.promote("a@3", "production", keys=["y"], plan=plan)
    await client.promote("a@3", "production", keys=["x"], plan=plan)


async def test_javascript_asks_for_the_same_plan(client):
    options = {"ramp": [0.5, 25, 100], "hold": "2h", "limits": "cost<+0%", "keys": ["é", 7, 2**60]}
    plan = (await client.promote("a@3", "production", **options, dry_run=True))["plan"]
    *slips, paused = await script(
        client.server.url,
        f"""const promote = (options) => client.promote("a@3", "production", options);
        const slips = [{{ramp: [25, 5]}}, {{ramp: "5,25"}}, {{ramp: null}}, {{keys: null}},
          {{ramp: [5], hold: "10"}}, {{ramp: [5], percent: 5}}, {{keys: ["k"], percent: 100}},
          {{hold: "1h", percent: 100}}];
        const names = await Promise.all(slips.map((each) => promote(each).catch((e) => e.name)));
        await promote({{ramp: [0.5, 25, 100], hold: "2h", limits: "cost<+0%",
          keys: new Set(["é", 7, 2n ** 60n]), plan: "{plan}"}});
        return [...names, (await client.pause("a")).changes[0].canary.ramp.paused];""",
    )
    assert (set(slips), paused) == ({"TypeError"}, True)


@pytest.mark.parametrize(
    "params",
    [
        *({"ramp": each} for each in ([], [2500, 500], [500, 500], [0], [10_000], [5.5], [True])),
        *(
            {"ramp": [500], **more}
            for more in ({"share": 5}, {"guard": False}, {"holdSeconds": -1})
        ),
        {"share": 500, "holdSeconds": 5},
        {"share": 500, "limits": ["score"]},
        {"share": 500, "limits": [5]},
        {"limits": ["score>-5%"]},
        {"keys": []},
        {"limits": []},
        {"holdSeconds": 5},
        {"share": 0},
        {"keys": ["raw"]},
        {"share": 10_000, "keys": [key_sha256("k")]},
    ],
    ids=str,
)
@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
async def test_the_server_refuses_a_plan_that_makes_no_sense(client, params):
    with pytest.raises(InvalidArguments):
        await client._connection.call(
            spec.PROMOTE, {"name": "a@3", "label": "production", **params}
        )
