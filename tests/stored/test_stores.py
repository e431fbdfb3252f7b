"""A store that any release wrote opens whole, means the same, and takes more writes.

record.py tells what each store was given. Beside release 2's own is `migrated`: release 1's store
after release 2 migrated it and started two canaries, of which a node of release 1 then dropped one.
"""

import shutil

import pytest

import wsserver
from tests.stored.answers import (
    STORED,
    answers_of,
    assert_keeps,
    assert_same_answers,
    fixture_id,
    recorded,
)
from tests.stored.support import (
    MODEL,
    WEBHOOK,
    call_on_the_wire,
    canary_stats,
    restore,
    serving,
    webhook_receiver,
)
from tests.support import until, write


def for_each_dump(pattern="*.sql", having="calls"):
    """`having` is a key of the answers, which a release has only if it stored that kind of data."""
    dumps = [
        pytest.param(dump, id=fixture_id(dump), marks=pytest.mark.slow if is_postgres(dump) else ())
        for dump in recorded(pattern)
        if having in answers_of(dump)
    ]
    assert dumps
    return pytest.mark.parametrize("dump", dumps)


def is_postgres(dump):
    return dump.name.endswith(".postgres.sql")


@pytest.fixture
def empty_store(dump, tmp_path, request):
    if is_postgres(dump):
        return request.getfixturevalue("cluster").new_database()
    return str(tmp_path / "prompts.db")


@pytest.fixture
async def location(dump, empty_store):
    await restore(dump, empty_store)
    return empty_store


@pytest.fixture
async def client(dump, location):
    async with serving(location, dump.parent) as client:
        yield client


@pytest.fixture
def answers(dump):
    return answers_of(dump)


@for_each_dump()
async def test_it_gives_the_recorded_answers(dump, location, answers):
    # The first start may migrate it, and the second reads what the first left.
    async with serving(location, dump.parent):
        pass
    async with serving(location, dump.parent) as client:
        # Once the guard has taken over a canary's failed keys, it keeps half its allowance back.
        await assert_same_answers(client, answers["calls"], [r"/stats/.*/canaries/\d+/evidence"])
        renders = [
            {**call, "method": "render"}
            for call in answers["calls"]
            if call["method"] == "get" and "@" not in call["arguments"][0]
        ]
        await assert_same_answers(await client.replica(), renders)


@for_each_dump()
async def test_its_history_goes_on(client):
    revision = (await client.status())["revision"]
    for tone in ("Tone 2", "Be warm."):
        await client.rollback("greet", overwrite=True)
        assert (await client.get("greet", {"name": "Ada"})).text == f"Greet Ada.\n{tone}"
    with pytest.raises(wsserver.InvalidArguments):
        await client.rollback("greet", overwrite=True)
    await client.rollback("verbatim")
    assert (await client.get("verbatim")).text.startswith("{{ kept }}")
    receipt = await client.publish("greet", "New")
    [move] = receipt["changes"]
    assert (move["from"], move["to"], receipt["revision"]) == (1, 5, revision + 4)


@for_each_dump("store.*.sql")
async def test_the_same_files_make_no_new_version(client, dump):
    folder = dump.parent / "folders/native"
    moves = (await client.push(folder, label="again"))["changes"]
    assert {"greet", "media", "two-words"} <= {move["name"] for move in moves}
    assert {(move["to"], move["created"]) for move in moves} == {(1, False)}


@for_each_dump("store.*.sql")
async def test_a_push_does_not_undo_its_rollback_or_its_edit(client, dump, tmp_path):
    folder = shutil.copytree(dump.parent / "folders/native", tmp_path / "folder")
    with pytest.raises(wsserver.Conflict, match=r"greet@production.*media@production"):
        await client.push(write(folder, {"_tone.md": "Tone 4", "media.md": "Changed here too"}))


@for_each_dump("store.*.sql")
async def test_a_folder_that_was_pulled_from_it(client, dump, tmp_path):
    pulled = shutil.copytree(dump.parent / "pulled", tmp_path / "pulled")
    report = await client.pull(shutil.copytree(pulled, tmp_path / "again"))
    assert report["created"] == report["updated"] == []
    assert (await client.push(pulled, dry_run=True))["changes"] == []

    write(pulled, {"media.md": "Builds on the published edit"})
    unrecorded = shutil.copytree(pulled, tmp_path / "unrecorded")
    (unrecorded / ".wsserver-pulled").unlink()
    with pytest.raises(wsserver.Conflict, match="media@production"):
        await client.push(unrecorded)
    [move] = (await client.push(pulled))["changes"]
    assert (move["name"], move["to"]) == ("media", 3)


@for_each_dump(having="write")
async def test_a_write_is_not_made_twice_and_a_revert_holds(client, answers):
    revision = (await client.status())["revision"]
    receipt = await call_on_the_wire(client, "wsserver/publish", answers["write"]["params"])
    assert (receipt["replayed"], receipt["revision"]) == (True, answers["write"]["revision"])
    with pytest.raises(wsserver.Conflict, match="version 2 was reverted"):
        await client.promote_all("undone", "production")
    assert (await client.status())["revision"] == revision


@for_each_dump(having="canary")
async def test_a_running_canary_counts_on_and_can_be_completed(client, answers):
    def total(canary, figure):
        return canary["base"][figure] + canary["candidate"][figure]

    before, keys = await canary_stats(client, "offer"), [*answers["canary"]["failed keys"], "new"]
    for key in keys:
        client.report(await client.get("offer", key=key), ok=False)
    after = await until(
        lambda: canary_stats(client, "offer"),
        lambda canary: total(canary, "failures") == total(before, "failures") + len(keys),
    )
    # Only the new key had not failed before.
    assert total(after, "failedKeys") == total(before, "failedKeys") + 1 == len(keys)

    await client.promote("offer@next", "production")
    assert {(await client.get("offer", key=key)).text for key in [None, *keys]} == {"Candidate"}


@for_each_dump(having="canary")
async def test_a_running_canary_is_still_guarded(client):
    for key in range(60):
        result = await client.get("offer", key=key)
        client.report(result, ok=result.text == "Base")
    ended = await until(lambda: canary_stats(client, "offer"), lambda c: c["state"] == "ended")
    assert ended["author"] == "guard"


@for_each_dump(having="gate")
async def test_the_gate_honours_its_verdicts(dump, location, answers, provider):
    async with serving(location, dump.parent, models=[MODEL], require_tests=True) as client:
        for name, has_passed in answers["gate"].items():
            if has_passed:
                await client.promote(f"{name}@tested", "production")
                assert (await client.get(name)).text == "Hello"
            else:
                with pytest.raises(wsserver.Untested):
                    await client.promote(f"{name}@tested", "production")


@pytest.mark.parametrize("dump", [STORED / "release-1/store.sqlite.sql"], ids=fixture_id)
async def test_cases_count_in_a_version_stored_before_tests_was_a_key(dump, location):
    async with serving(location, dump.parent, protect=["gated"], require_tests=True) as client:
        with pytest.raises(wsserver.Untested):
            await client.promote("cased@1", "gated")
        await client.test(only=["cased"])
        await client.promote("cased@1", "gated")


@for_each_dump(having="webhook")
async def test_a_webhook_goes_on_from_its_cursor(dump, location, answers):
    async with webhook_receiver() as posts, serving(location, dump.parent, webhooks=[WEBHOOK]):
        first, second = await posts.get(), await posts.get()
    assert_keeps(first, answers["webhook"])
    assert second["event"]["data"]["revision"] == first["event"]["data"]["revision"] + 1
