"""What each write does to a canary."""

import pytest

from tests.canary.conftest import KEYS, canary_of, chosen
from tests.support import WSSERVER, process, write, wsserver
from wsserver import BreakingChange, Conflict, Forbidden, InvalidArguments
from wsserver.access import tokens


def events(receipt):
    return [(each["name"], each.get("canary", {}).get("event")) for each in receipt["changes"]]


async def test_it_starts_widens_with_its_users_and_completes(client):
    receipt = await client.promote("a@staging", "production", percent=20)
    step = {"event": "started", "version": 3, "percent": 20, "guard": True}
    move = {"name": "a", "label": "production", "from": 2, "to": 2, "created": False}
    assert receipt["changes"] == [move | {"canary": step}]
    few = await chosen(client)
    assert 10 < len(few) < 80
    assert (await client.get("a")).version == (await client.get("a@2", key=min(few))).version == 2
    result = await client.get("a@production", key=min(few))
    assert result.trace_attributes["gen_ai.prompt.version"] == "3"
    assert min(few) not in f"{result!r} {result.trace_attributes}"
    assert (await client.history("a"))["canaries"] == {"production": step}

    assert events(await client.promote("a@3", "production", percent=20)) == []
    assert events(await client.promote("a@3", "production", percent=60)) == [("a", "changed")]
    assert few < await chosen(client)
    assert events(await client.promote("a@3", "production")) == [("a", "completed")]
    assert await chosen(client) == set(KEYS)
    for version in (2, 1):
        await client.rollback("a", accept=["further-back"] * (version == 1))
        assert (await client.get("a", key=min(few))).version == version


async def test_a_rollback_ends_it_and_what_it_undid_stays_undone(client, tmp_path):
    start = await client.promote("a@staging", "production", percent=50)
    first = await chosen(client)
    ending = await client.rollback("a")
    assert events(ending) == [("a", "ended")]
    assert (await chosen(client), (await client.get("a")).version) == (set(), 2)
    assert (await client.wait(start))["replacedBy"]["revision"] == ending["revision"]
    with pytest.raises(Conflict, match="version 3 was ended as a canary"):
        await client.promote_all("staging", "production")
    with pytest.raises(Conflict, match="version 3 was ended as a canary"):
        await client.push(write(tmp_path / "work", {"a.md": "New"}))
    with pytest.raises(InvalidArguments, match="ended a canary"):
        await client.revert(ending["revision"])
    assert events(await client.revert(start["revision"])) == []

    with pytest.raises(Conflict, match="version 3 was ended as a canary"):
        await client.promote("a@staging", "production", percent=50)
    again = await client.promote("a@staging", "production", percent=50, accept=["undone"])
    assert "findings" not in await client.promote("a@3", "production", percent=60, guard=True)
    assert await chosen(client) != first
    with pytest.raises(Conflict, match="is running a canary of version 3"):
        await client.revert(start["revision"])
    assert events(await client.revert(again["revision"])) == [("a", "ended")]
    further = await client.rollback("a", dry_run=True, accept=["further-back"])
    assert further["changes"][0]["to"] == 1
    # The release before it can still be reverted.
    assert (await client.revert(3))["changes"][0]["to"] == 1


async def test_no_other_write_ends_or_completes_it(client, tmp_path):
    await client.promote("a@staging", "production", percent=50)
    before = await chosen(client)
    work = write(tmp_path / "work", {"a.md": "New"})
    for attempt in (
        client.push(work, overwrite=True),
        client.push(write(tmp_path / "other", {"b.md": "Base"}), prune=True, overwrite=True),
        client.publish("a", "New"),
        client.publish("a", "Hotfix"),
        client.promote("a@1", "production"),
        client.promote("a@1", "production", percent=5),
        client.revert(3),
        client.unlabel("a", "production"),
        client.archive("a"),
    ):
        with pytest.raises(Conflict, match="is running a canary of version 3, at 50%"):
            await attempt
    same = await client.push(write(work, {"a.md": "Base"}))
    assert same["warnings"] == ["a@production: its canary of version 3 runs on"]
    await client.publish("a", "Newer", label="staging")
    with pytest.raises(Conflict, match="is running a canary"):
        await client.promote_all("staging", "production")
    assert await chosen(client) == before


async def test_a_release_keeps_a_user_on_one_side_and_moves_as_one(client):
    await client.publish("c", "Only in staging", label="staging")
    receipt = await client.promote_all("staging", "production", percent=30)
    assert events(receipt) == [("a", "started"), ("b", "started")]
    assert "c: no version has production yet" in receipt["warnings"][0]
    assert await chosen(client, "a") == await chosen(client, "b") != set()
    assert (await canary_of(client))["prompts"] == 2
    widened = await client.promote("b@3", "production", percent=70, guard=False)
    assert events(widened) == [("a", "changed"), ("b", "changed")]
    assert await chosen(client, "a") == await chosen(client, "b")
    assert events(await client.rollback("a", dry_run=True)) == [("a", "ended"), ("b", "ended")]
    whole = await client.promote_all("staging", "production", percent=100)
    assert events(whole) == [("a", "completed"), ("b", "completed"), ("c", None)]
    assert whole["warnings"] == ["this completes the canary of a; b"]
    await client.revert(whole["revision"])
    assert await chosen(client, "b") == set()


async def test_rolling_back_each_prompt_of_a_release_stops_at_the_base(client):
    await client.promote_all("staging", "production", percent=30)
    await client.rollback("a")
    with pytest.raises(Conflict, match="b@production: version 3 was already ended"):
        await client.rollback("b")
    assert (await client.rollback("b", overwrite=True))["changes"][0]["to"] == 1


async def test_the_second_of_two_people_to_roll_back_is_stopped(client, node, store, tmp_path):
    await client.promote("a@staging", "production", percent=30)
    file = tmp_path / "tokens.json"
    other = await node(store, tokens.create(file, "other", "promote"), tokens=file)
    await client.rollback("a")
    with pytest.raises(Conflict, match="already ended as a canary by local"):
        await other.rollback("a")


async def test_a_step_says_what_else_it_changes(client):
    start = await client.promote("a@staging", "production", percent=5)
    receipt = await client.promote_all("staging", "production", percent=10, guard=False)
    assert "adds b to the running canary of a" in receipt["warnings"][0]
    assert receipt["warnings"][1] == "this turns the guard off"
    with pytest.raises(Conflict, match="had its canary of version 3 changed, in a promote"):
        await client.promote("a@3", "production", revision=start["revision"])


async def test_it_takes_the_checks_of_any_promotion(client):
    await client.publish("a", "{{ required }}", label="staging", allow_breaking=True)
    with pytest.raises(BreakingChange):
        await client.promote("a@staging", "production", percent=5)
    with pytest.raises(InvalidArguments, match="no base"):
        await client.promote("a@1", "fresh", percent=5)
    with pytest.raises(InvalidArguments, match="no base"):
        await client.promote_all("staging", "fresh", percent=5)
    for percent in (0, -1, 101, 0.001, float("nan"), "5", True):
        with pytest.raises(InvalidArguments, match="percent= is a number from"):
            await client.promote("a@3", "production", percent=percent)
    with pytest.raises(InvalidArguments, match="prune"):
        await client.promote_all("staging", "production", percent=5, prune=True)
    for name in "ab":
        await client.promote(f"{name}@3", "other")
        await client.promote(f"{name}@3", "production", percent=5)
    with pytest.raises(Conflict, match="run 2 canaries"):
        await client.promote_all("other", "production", percent=10)


@pytest.mark.parametrize("undo", [("rollback", "a"), ("revert",)])
async def test_a_team_can_end_a_shared_canary_and_not_advance_it(
    client, node, store, tmp_path, undo
):
    await client.promote_all("staging", "production", percent=30)
    file = tmp_path / "tokens.json"
    team = await node(store, tokens.create(file, "team", "promote", ["a"]), tokens=file)
    with pytest.raises(Forbidden, match="move together"):
        await team.promote("a@3", "production")
    assert events(await getattr(team, undo[0])(*undo[1:])) == [("a", "ended")]
    assert (await client.history("b"))["canaries"] == {}


async def test_the_commands(client):
    url = "--url", client.server.url
    done = await wsserver(
        "promote", "a@staging", "production", "--percent", "12.5", "--no-guard", *url
    )
    assert done.stdout.startswith(
        "a@production  v2, and v3 for 12.5%: canary started, with no guard"
    )
    key = min(await chosen(client))
    assert (await wsserver("get", "a", "--key", key, *url)).stdout == "New\n"
    shown = (await wsserver("stats", "a", *url)).stdout
    assert "Guard (off): No verdict: no outcome has been reported with a key" in shown
    for command in (["list"], ["diff", "--all", "production", "staging"]):
        assert "a@production gives v3 to 12.5% of keys" in (await wsserver(*command, *url)).stderr
    async with process(*WSSERVER, "watch", *url) as watching:
        await watching.stdout.readline()
        done = await wsserver("rollback", "a", *url)
        for said in (done.stdout, (await watching.stdout.readline()).decode()):
            assert "back to v2 for everyone: canary of v3 ended at 12.5%" in said
