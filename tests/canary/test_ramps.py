"""A ramp's steps, its waits, and how people stop it. The statistics have tests of their own."""

import asyncio
from types import SimpleNamespace

import pytest

import wsserver
from tests.canary.conftest import KEYS, canary_of, chosen
from tests.proposals.support import database_of, held, require_approval
from tests.support import until
from tests.webhooks.support import Receiver
from tests.writes.deployment import run_sql
from wsserver import Conflict, Forbidden, InvalidArguments
from wsserver.access import tokens
from wsserver.canary import ramp
from wsserver.canary.judging import Judgement, Need
from wsserver.canary.ramp_table import RampState
from wsserver.registry import node_of

PLAN = {"ramp": [5, 25, 50], "hold": "1h"}
SIDES = ("base", "candidate")
GOOD = Judgement(False, True, "All is well", None)
LACKING = Judgement(False, False, "", Need("traffic", "more calls"))
# For a test that runs no SQL which the others do not.
ON_SQLITE = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


@pytest.fixture
def figures(monkeypatch):
    """What every ramp's figures say. `looked` waits until each node has acted on that."""
    figures = SimpleNamespace(say=GOOD, looks=0)

    async def judge(transaction, split):
        figures.looks += 1
        return figures.say

    async def looked():
        before = figures.looks
        await until(lambda: asyncio.sleep(0, figures.looks), lambda looks: looks > before + 6)

    monkeypatch.setattr(ramp, "judge", judge)
    figures.looked = looked
    return figures


async def pass_time(client, seconds=7200):
    await run_sql(database_of(client), [f"UPDATE wsserver_ramps SET stepped = stepped - {seconds}"])


async def stats_when(client, condition):
    return await until(lambda: canary_of(client), condition)


async def take_step(client):
    """Lets the hold pass, and returns the figures after the step."""
    before = (await canary_of(client))["revision"]
    await pass_time(client)
    after = await stats_when(client, lambda canary: canary["revision"] > before)
    await node_of(client.registry).catalog.source.catch_up()
    return after


def steps_in(canary):
    return [(each["event"], each["percent"], each["author"]) for each in canary["steps"]]


@ON_SQLITE
async def test_it_completes_on_real_reports(client):
    await client.promote("a@3", "production", ramp=[30, 50], hold=0, limits=["failures<+20"])
    replica = await client.replica()

    async def call():
        for key in range(1000):
            client.report(replica.render("a", key=key), ok=True)
        return await canary_of(client)

    canary = await until(call, lambda canary: canary["state"] != "running")
    assert steps_in(canary)[1:] == [("changed", 50, "ramp"), ("completed", 50, "ramp")]


async def test_each_step_waits_for_its_hold_and_is_made_once(client, node, store, figures):
    for _ in range(2):
        await node(store)
    start = await client.promote_all("staging", "production", **PLAN, limits="score>-5%")
    assert start["changes"][0]["canary"] == {
        "event": "started",
        "version": 3,
        "percent": 5,
        "guard": True,
        "limits": ["score>-5%"],
        "ramp": {"percents": [5, 25, 50], "holdSeconds": 3600},
    }
    await pass_time(client, 3000)
    await figures.looked()
    assert (await canary_of(client))["waitingFor"].endswith(" more of its hold")
    for _ in range(3):
        canary = await take_step(client)
    assert steps_in(canary) == [
        *[("started", 5, "local"), ("changed", 25, "ramp")],
        *[("changed", 50, "ramp"), ("completed", 50, "ramp")],
    ]
    written = (await client.revisions())[:3]
    assert [(each["count"], each["message"]) for each in written] == [(2, "All is well")] * 3
    assert written[0]["revision"] == start["revision"] + 3
    assert await chosen(client, "b") == set(KEYS)
    assert (await client.wait(start))["complete"]
    assert not (await client.promote_all("staging", "production", **PLAN))["changes"]


def test_a_wait_is_news_only_after_the_grace_and_once_for_each_kind():
    def kind(seconds_to_hold, need, announced=(), refusal=()):
        state = RampState(0, False, [*announced], [*refusal])
        return ramp.Outlook(state, seconds_to_hold, need, "").wait_to_announce

    assert [kind(0, "calls"), kind(-60, None), kind(-60, "calls", ["figures"])] == [None] * 3
    assert (kind(-60, "calls"), kind(-60, None, ["figures"], ["x"])) == ("figures", "refusal")


@ON_SQLITE
async def test_a_pause_keeps_its_share_and_figures_until_it_is_given_again(client, figures):
    await client.promote("a@3", "production", **PLAN)
    await take_step(client)
    assert not (await client.promote("a@3", "production", **PLAN))["changes"]
    client.report(await client.get("a", key="someone"), ok=True)
    await stats_when(client, lambda now: now["base"]["reports"] + now["candidate"]["reports"])
    assert (await client.pause("a"))["changes"][0]["canary"]["ramp"]["paused"]
    assert not (await client.pause("a"))["changes"]
    canary = await canary_of(client)
    assert (canary["waitingFor"], canary["prompts"]) == ("a person, since it is paused", 1)
    await client.promote("a@3", "production", ramp=PLAN["ramp"])
    canary = await canary_of(client)
    assert (canary["percent"], canary["ramp"]["holdSeconds"]) == (25, 3600)
    assert canary["base"]["reports"] + canary["candidate"]["reports"] == 1
    assert (await take_step(client))["percent"] == 50


@ON_SQLITE
@pytest.mark.parametrize(
    ("options", "is_paused"),
    [
        ({"percent": 30}, False),
        ({"limits": ["score>-5%"], "hold": "2m"}, False),
        ({"percent": 1}, True),
        ({"percent": 30, "guard": False}, True),
        ({"keys": ["staff"]}, False),
    ],
)
async def test_only_narrowing_or_dropping_the_guard_pauses_it(client, figures, options, is_paused):
    await client.promote("a@3", "production", **PLAN, limits=["score>-5%"])
    step = (await client.promote("a@3", "production", **options))["changes"][0]["canary"]
    assert (step["ramp"].get("paused", False), step["limits"]) == (is_paused, ["score>-5%"])
    if not is_paused:
        assert (await take_step(client))["percent"] == (50 if "percent" in options else 25)


@ON_SQLITE
async def test_chosen_keys_keep_its_share_and_a_pause_is_shown_as_one(client):
    await client.promote("a@3", "production", **PLAN)
    assert not (await client.promote("a@3", "production", keys=["staff"])).get("warnings")
    await client.pause("a")
    await client.promote("a@3", "production", **PLAN)
    shown = [step[:2] for step in steps_in(await canary_of(client))]
    assert shown == [("started", 5), ("changed", 5), ("paused", 5), ("resumed", 5)]


@ON_SQLITE
async def test_a_promotion_done_twice_changes_nothing(client):
    await client.promote("a@3", "production", **PLAN)
    assert not (await client.promote("a@3", "production", percent=5))["changes"]
    plans = [{"percent": 30}, {"hold": "2h"}, {"limits": "cost<+5%"}, {"keys": "k"}, {"keys": []}]
    for options in [*plans, {"percent": 10}]:
        assert not (await canary_of(client))["ramp"].get("paused")
        assert (await client.promote("a@3", "production", **options))["changes"]
        assert not (await client.promote("a@3", "production", **options))["changes"]


async def test_a_limit_or_a_hold_alone_changes_only_that(client):
    start = (await client.promote("a@3", "production", **PLAN))["changes"][0]["canary"]
    client.report(await client.get("a", key="someone"), ok=True)
    before = await stats_when(client, lambda now: now["verdict"] != "no reports")
    await pass_time(client, 3000)
    await client.promote("a@3", "production", limits=["score>-5%"])
    [move] = (await client.promote_all("staging", "production", hold="55m"))["changes"]
    changed = {"event": "changed", "limits": ["score>-5%"]}
    assert move["canary"] == start | changed | {"ramp": start["ramp"] | {"holdSeconds": 3300}}
    after = await canary_of(client)
    assert [after[side]["reports"] - before[side]["reports"] for side in SIDES] == [0, 0]
    assert after["waitingFor"][:2] in ("4m", "5m")


@ON_SQLITE
async def test_a_plain_canary_keeps_what_a_promotion_does_not_name(client):
    await client.promote("a@3", "production", percent=10, guard=False)
    for options in {"limits": ["score>-5%"]}, {"keys": ["staff"]}, {"keys": []}:
        step = (await client.promote("a@3", "production", **options))["changes"][0]["canary"]
        assert (step["percent"], step["guard"]) == (10, False)
    with pytest.raises(InvalidArguments, match="so it needs a ramp="):
        await client.promote("a@3", "production", hold="1h")
    await client.promote("a@3", "production", percent=0, keys=["staff"])
    with pytest.raises(InvalidArguments, match="without them no one would"):
        await client.promote("a@3", "production", keys=[])


@ON_SQLITE
async def test_it_warns_of_limits_that_no_longer_protect(client):
    async def warnings(**options):
        return " ".join((await client.promote("a@3", "production", **options))["warnings"])

    await client.promote("a@3", "production", percent=1, limits=["score>-5%", "cost<+5%"])
    assert "this drops cost<+5%; " in await warnings(percent=2, limits=["score>-9%"])
    assert "end nothing" in await warnings(percent=3, guard=False)


@ON_SQLITE
@pytest.mark.parametrize("action", ["pause", "rollback", "narrow"])
async def test_a_step_that_a_person_overtakes_is_not_made(client, figures, monkeypatch, action):
    await client.promote("a@3", "production", **PLAN)
    guard, is_done = node_of(client.registry).guard, asyncio.Event()

    async def overtake():
        monkeypatch.setattr(guard, "try_saving", saving)
        if action == "narrow":
            await client.promote("a@3", "production", ramp=[5, 10], hold="1w")
        else:
            await getattr(client, action)("a")
        is_done.set()

    saving = guard.try_saving
    monkeypatch.setattr(guard, "try_saving", overtake)
    await pass_time(client)
    await is_done.wait()
    # Another ramp shows that the runner has gone on.
    await client.promote("b@3", "production", ramp=[50], hold=0)
    await until(lambda: canary_of(client, "b"), lambda canary: canary["state"] == "completed")
    assert [author for _, _, author in steps_in(await canary_of(client))] == ["local", "local"]


@ON_SQLITE
@pytest.mark.parametrize("steps", [1, 3])
@pytest.mark.parametrize("way", ["rollback", "revert", "revert the start"])
async def test_one_undoing_goes_back_to_the_base_from_any_step(client, figures, steps, way):
    start = (await client.promote("a@3", "production", **PLAN))["revision"]
    for _ in range(steps):
        await take_step(client)
    if way == "rollback":
        receipt = await client.rollback("a", revision=start)
    else:
        receipt = await client.revert(start if way == "revert the start" else None)
    assert "findings" not in receipt
    assert (await chosen(client), (await client.get("a")).version) == (set(), 2)
    assert not (await client.revert())["changes"]
    with pytest.raises(Conflict, match="bring back what was undone"):
        await client.promote("a@3", "production", **PLAN)


async def test_what_it_withdraws_is_undone_and_a_conflict(client):
    start = await client.promote("a@3", "production", ramp=[20], hold="1h")
    for key in KEYS:
        result = await client.get("a", key=key)
        client.report(result, ok=result.version == 2)
    assert (await stats_when(client, lambda now: now["state"] == "ended"))["author"] == "ramp"
    with pytest.raises(Conflict, match="was ended as a canary by ramp"):
        await client.promote("a@3", "production")
    with pytest.raises(Conflict, match="since revision"):
        await client.rollback("a", revision=start["revision"], accept=["further-back"])
    with pytest.raises(InvalidArguments, match="no ramp; its canary was ended by ramp"):
        await client.pause("a")


@ON_SQLITE
async def test_it_takes_no_step_while_figures_are_unsaved(client, figures, monkeypatch):
    await client.promote("a@3", "production", **PLAN)
    with monkeypatch.context() as patch:
        patch.setattr(node_of(client.registry), "why_unsaved", lambda: "The disk is full")
        await pass_time(client)
        await figures.looked()
        canary = await canary_of(client)
        assert canary["percent"] == 5
        assert canary["waitingFor"].startswith("every node to save its figures")
    await stats_when(client, lambda canary: canary["percent"] == 25)


async def test_it_passes_only_the_findings_that_a_person_accepted(client, figures):
    text = "---\ntests: [{assert: [{type: contains, value: x}]}]\n---\nx {{ needed }}"
    await client.publish("a", text, label="staging", accept=["breaking"])
    await client.promote("a@4", "production", **PLAN, accept=["breaking"])
    assert (await take_step(client))["percent"] == 25
    await require_approval(client, False, requires_tests=True)
    await pass_time(client)
    canary = await stats_when(client, lambda canary: "refused" in canary["waitingFor"])
    assert "as untested: a@production: version 4 has cases" in canary["waitingFor"]
    await client.pause("a")
    with pytest.raises(wsserver.BreakingChange):
        await client.promote("a@4", "production", **PLAN)
    await client.promote("a@4", "production", **PLAN, accept=["breaking", "untested"])
    assert (await take_step(client))["percent"] == 50
    assert (await client.revisions())[0]["accepted"] == ["breaking", "untested"]


async def test_a_wait_is_told_once_and_disturbs_no_write(client, node, store, stack, figures):
    figures.say = LACKING
    receiver = await stack.enter_async_context(Receiver())
    for _ in range(2):
        await node(store, webhooks=[receiver.url])
    start = await client.promote("a@3", "production", **PLAN)
    await pass_time(client)
    event = (await receiver.has(2))[1].event
    assert (event["type"], event["data"]["moves"]) == ("ramp.waiting", [])
    assert event["data"]["message"] == "a@production stays at 5%. Waiting for: more calls"
    await node(store, webhooks=[receiver.url])
    await figures.looked()
    assert (await client.status())["revision"] == start["revision"] + 1
    assert (await client.wait(start))["complete"]
    await client.promote("a@3", "production", percent=10, revision=start["revision"])
    await pass_time(client)
    await receiver.has(4)
    assert (await client.revert())["changes"][0]["canary"]["event"] == "ended"


@pytest.fixture
async def people(client, connect, node, store, tmp_path):
    file = tmp_path / "tokens.json"
    scopes = {"ann": ["promote"], "bob": ["promote"], "eve": ["undo"], "of_b": ["undo", ["b"]]}
    secrets = {name: tokens.create(file, name, *scope) for name, scope in scopes.items()}
    url = (await node(store, secrets["ann"], tokens=file)).server.url
    return SimpleNamespace(**{n: await connect(url, token=s) for n, s in secrets.items()})


async def test_an_approval_covers_its_steps_and_no_other_plan(client, people, figures):
    await require_approval(client)
    plan = {**PLAN, "limits": ["score>-5%"], "keys": ["staff"]}
    await people.bob.approve((await held(people.ann.promote("a@3", "production", **plan)))["id"])
    await node_of(client.registry).catalog.source.catch_up()
    assert (await take_step(client))["percent"] == 25
    assert (await client.get("a", key="staff")).version == 3
    changes = [{"ramp": [25]}, {"hold": 0}, {"limits": []}, {"keys": ["x"]}, {"keys": ["y"]}]
    proposals = [await held(people.ann.promote("a@3", "production", **plan | c)) for c in changes]
    assert len({each["id"] for each in proposals}) == len(changes)
    await held(people.ann.promote("a@3", "production", percent=1, limits=["score>-50%"]))
    looser = ["score>-5%", "failures<+100"]
    await held(people.ann.promote("a@3", "production", percent=1, limits=looser))
    await held(people.ann.promote("a@3", "production", percent=1, hold=1))
    await people.eve.pause("a")
    resuming = await held(people.ann.promote("a@3", "production", **plan))
    assert await run_sql(database_of(client), ["SELECT 1 FROM wsserver_proposed_keys"]) == [[]]
    await people.bob.approve(resuming["id"])
    await take_step(client)
    assert (await take_step(client))["state"] == "completed"


@ON_SQLITE
async def test_one_that_was_not_approved_waits_once_that_is_required(client, figures):
    await client.promote("a@3", "production", **PLAN)
    await require_approval(client)
    await pass_time(client)
    canary = await stats_when(client, lambda canary: "needs approval" in canary["waitingFor"])
    assert canary["percent"] == 5


@ON_SQLITE
async def test_whoever_may_undo_one_prompt_pauses_all_and_cannot_resume(people):
    await people.ann.promote_all("staging", "production", **PLAN)
    assert [each["name"] for each in (await people.of_b.pause("b"))["changes"]] == ["b"]
    assert (await canary_of(people.ann))["ramp"]["paused"]
    with pytest.raises(Forbidden):
        await people.eve.promote("a@3", "production", **PLAN)
