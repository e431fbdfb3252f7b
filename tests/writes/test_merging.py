"""Pull and push merge file by file."""

import os
import random
import shutil

import pytest

from tests.support import until, write, wsserver
from wsserver import Conflict, connect
from wsserver.access import tokens

USES = '{% include "_legal.md" %}\n'


@pytest.fixture
async def client(node, store):
    return await node(store)


@pytest.fixture
async def work(client, tmp_path):
    folder = write(tmp_path / "work", {"a.md": "A", "b.md": "B"})
    await client.push(folder)
    return folder


async def served(client):
    return {prompt.name: (await client.get(prompt.name)).text for prompt in await client.list()}


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("[!.]*.*")}


@pytest.mark.parametrize("order", [("pull", "push"), ("push", "pull")])
async def test_what_changed_on_one_side_is_kept(client, work, order):
    await client.publish("a", "Theirs", base="a")
    write(work, {"b.md": "Mine"})
    for command in order:
        await getattr(client, command)(work)
    assert await served(client) == {"a": "Theirs", "b": "Mine"}
    assert files_in(work) == {"a.md": "Theirs", "b.md": "Mine"}


async def test_an_edit_of_what_was_pulled_and_then_undone_is_a_conflict(client, work):
    await client.publish("a", "Bad", base="a")
    await client.pull(work)
    await client.revert()
    write(work, {"a.md": "Bad\nMine"})
    with pytest.raises(Conflict, match="an edit of version 2, which was reverted"):
        await client.push(work)
    with pytest.raises(Conflict, match=r"a\.md") as raised:
        await client.pull(work)
    await client.pull(write(work, {"a.md": "A\nMine"}), merged=raised.value.data["merged"])
    await client.push(work)
    assert (await served(client))["a"] == "A\nMine"


async def test_an_edit_of_an_undone_version_does_not_ship_by_staging(client, work, tmp_path):
    for each in ("Good\n\nx", "Bad\n\nx"):
        await client.push(write(work, {"a.md": each}))
    await client.pull(other := tmp_path / "other")
    await client.rollback("a")
    await client.push(write(other, {"a.md": "Bad\n\ny"}), label="staging")
    with pytest.raises(Conflict, match="still has the whole change of version 3"):
        await client.promote("a@staging", "production")
    await client.push(write(other, {"a.md": "Fixed\n\ny"}), label="staging")
    await client.promote("a@staging", "production")


async def test_an_undone_deletion_does_not_ship_with_the_next_edit(client, work):
    for each in ("Help\nNo refunds\nBe brief", "Help\nBe brief"):
        await client.push(write(work, {"a.md": each}))
    await client.revert()
    with pytest.raises(Conflict, match="still has the whole change of version 3"):
        await client.push(write(work, {"a.md": "Help\nBe brief\nSign off"}))
    await client.push(write(work, {"a.md": "Help\nNo refunds\nBe brief\nSign off"}))


async def test_an_undone_line_stays_out_after_a_clean_release(client, work):
    await client.push(write(work, {"a.md": "A\nRefund"}))
    await client.revert()
    await client.push(write(work, {"a.md": "A\nSign off"}))
    with pytest.raises(Conflict, match="still has the whole change of version 2"):
        await client.push(write(work, {"a.md": "A\nRefund\nSign off"}))


async def test_an_edit_that_equals_a_text_taken_back_is_kept(client, work, tmp_path):
    for each in ("Two", "A"):
        await client.push(write(work, {"a.md": each}))
    await client.pull(other := tmp_path / "other")
    assert (await client.pull(write(other, {"a.md": "Two"})))["kept"] == ["a.md"]


async def test_an_undone_sentence_stays_out_when_its_line_is_edited(client, work):
    for each in ("Helo. Be polite.", "Helo. Be polite. Promise a refund."):
        await client.push(write(work, {"a.md": each}))
    await client.revert()
    with pytest.raises(Conflict, match="still has the whole change of version 3"):
        await client.push(write(work, {"a.md": "Hello. Be polite. Promise a refund."}))


async def test_what_was_staged_before_an_undoing_is_no_fix(client, work):
    await client.push(write(work, {"a.md": "Bad\n\nx"}), label="staging")
    await client.promote("a@staging", "production")
    await client.push(write(work, {"a.md": "Bad\n\nx\nMore"}), label="staging")
    await client.rollback("a")
    with pytest.raises(Conflict, match="still has the whole change of version 2"):
        await client.promote_all("staging", "production")
    with pytest.raises(Conflict, match="still has the whole change of version 2"):
        await client.push(write(work, {"a.md": "Bad\n\nx\nUnrelated"}))
    await client.push(write(work, {"a.md": "Fixed\n\nx\nMore"}), label="staging")
    await client.promote_all("staging", "production")


async def test_an_old_text_does_not_take_back_the_removal_of_a_hotfix(client, work):
    await client.push(work, label="staging")
    await client.publish("a", "Hotfix", base="a")
    await client.unlabel("a", "production")
    for write_again in (client.push(work), client.promote_all("staging", "production")):
        with pytest.raises(Conflict, match="takes back the unlabel"):
            await write_again


async def test_a_push_points_out_a_conflict_that_git_left(client, work):
    text = "A\n<<<<<<< HEAD\nMine\n=======\nTheirs\n>>>>>>> main\n"
    [problem] = (await client.push(write(work, {"a.md": text}), dry_run=True))["problems"]
    assert (problem["line"], "unmerged" in problem["message"]) == (2, True)


async def test_a_copy_of_a_folder_is_another_folder(client, work, tmp_path):
    await client.pull(work)
    copy = shutil.copytree(work, tmp_path / "copy")
    await client.push(write(work, {"a.md": "Mine"}))
    await client.push(write(copy, {"b.md": "Theirs"}))
    await client.pull(work)
    assert await served(client) == {"a": "Mine", "b": "Theirs"}
    assert files_in(work) == {"a.md": "Mine", "b.md": "Theirs"}
    await client.push(write(work.rename(tmp_path / "moved"), {"a.md": "Again"}))
    assert await served(client) == {"a": "Again", "b": "Theirs"}


@pytest.mark.parametrize("is_published", [False, True])
async def test_a_look_at_another_label_is_no_edit(client, work, tmp_path, is_published):
    if is_published:
        await client.publish("a", "Experiment", label="staging", base="a")
    else:
        await client.push(write(work, {"a.md": "Experiment"}), label="staging")
    await client.pull(other := tmp_path / "other")
    await client.pull(other, label="staging")
    assert (await client.pull(other))["updated"] == ["a.md"]
    for label in ("production", "staging"):
        await client.push(write(other, {"c.md": "C"}), label=label)
    assert [(await client.get(name)).text for name in ("a", "a@staging")] == ["A", "Experiment"]


async def test_a_push_does_not_ship_what_was_only_pulled_from_staging(client, work, tmp_path):
    await client.push(write(work, {"a.md": "Staged", "new.md": "Staged"}), label="staging")
    await client.pull(other := tmp_path / "other", label="staging")
    receipt = await client.push(write(other, {"b.md": "Mine"}))
    assert await served(client) == {"a": "A", "b": "Mine"}
    assert sum("only pulled from another label" in each for each in receipt["warnings"]) == 2


async def test_two_folders_that_never_pull_lose_no_edit(client, work, tmp_path):
    copy = shutil.copytree(work, tmp_path / "copy")
    await client.push(write(work, {"a.md": "First"}))
    with pytest.raises(Conflict, match=r"a\.md changed both"):
        await client.push(write(copy, {"a.md": "Second"}))
    await client.push(write(copy, {"a.md": "A", "b.md": "Second"}))
    await client.push(write(work, {"a.md": "First again"}))
    assert await served(client) == {"a": "First again", "b": "Second"}


@pytest.mark.parametrize("text", ["Written apart", "A"])
async def test_a_pull_keeps_a_push_that_a_blind_one_replaced(client, work, tmp_path, text):
    await client.push(write(work, {"a.md": "Mine"}))
    with pytest.raises(Conflict, match="a@production: this takes back the push"):
        await client.push(write(tmp_path / "build", {"a.md": text}))
    await client.push(tmp_path / "build", accept=["discards"])
    with pytest.raises(Conflict, match=r"a\.md"):
        await client.pull(work)
    assert (await client.pull(work, accept=["discards"]))["updated"] == ["a.md"]


async def test_a_folder_with_no_base_does_not_replace_someone_elses_push(
    client, work, tmp_path, node, store
):
    file = tmp_path / "tokens.json"
    build = await node(store, tokens.create(file, "build", "promote"), tokens=file)
    await client.push(write(work, {"a.md": "Edit", "b.md": "Edit"}))
    with pytest.raises(Conflict, match="a@production: this takes back the push by local"):
        await build.push(write(tmp_path / "first", {"a.md": "Written apart", "b.md": "Edit"}))
    await build.push(tmp_path / "first", accept=["discards"])
    # Its later copies have had what it left in place.
    await build.push(write(tmp_path / "second", {"a.md": "Next", "b.md": "Next"}))
    assert await served(build) == {"a": "Next", "b": "Next"}


async def test_an_edit_of_a_stale_copy_with_no_record_takes_nothing_back(client, work, tmp_path):
    await client.push(write(work, {"a.md": "Mine"}))
    with pytest.raises(Conflict, match=r"a@production: this takes back the push"):
        await client.push(write(tmp_path / "stale", {"a.md": "A", "b.md": "Theirs"}))


async def test_a_first_pull_does_not_take_another_folders_push_for_its_own(client, work, tmp_path):
    other = write(tmp_path / "other", {"a.md": "Written apart"})
    with pytest.raises(Conflict, match=r"a\.md"):
        await client.pull(other)
    await client.pull(other, prefixes="b")
    with pytest.raises(Conflict, match=r"a\.md changed both"):
        await client.push(other)


async def test_a_partial_that_two_folders_add_is_a_conflict(client, work, tmp_path):
    for folder in (work, other := tmp_path / "other"):
        await client.pull(folder)
    await client.push(write(work, {"_legal.md": "Ours", "x.md": USES}))
    write(other, {"_legal.md": "Theirs", "y.md": USES})
    with pytest.raises(Conflict, match=r"copy of _legal\.md that is in x"):
        await client.push(other)
    with pytest.raises(Conflict, match=r"_legal\.md") as raised:
        await client.pull(other)
    await client.pull(write(other, {"_legal.md": "Both"}), merged=raised.value.data["merged"])
    await client.push(other)
    assert await served(client) == {"a": "A", "b": "B", "x": "Both", "y": "Both"}


async def test_the_commands_say_what_they_kept(client, work):
    await client.publish("a", "Theirs", base="a")
    write(work, {"b.md": "Mine"})
    url = "--url", client.server.url
    pushed = await wsserver("push", work, "--dry-run", *url)
    assert "a@production: this keeps version 2, published by local in revision 2" in pushed.stderr
    assert f"kept     {work}/b.md" in (await wsserver("pull", work, *url)).stdout


@pytest.mark.parametrize(("command", "winner"), [("pull", "Theirs"), ("push", "Mine")])
async def test_only_what_changed_on_both_is_a_conflict(client, work, command, winner):
    await client.push(write(work, {"c.md": "C"}))
    for name in "ab":
        await client.publish(name, "Theirs", base=name)
    before = files_in(write(work, {"a.md": "Mine", "c.md": "Mine"}))
    for attempt in (client.pull, client.push):
        with pytest.raises(Conflict, match=r"a\.md") as raised:
            await attempt(work)
        assert not any(other in raised.value.message for other in ("b.md", "c.md", "b@", "c@"))
    assert files_in(work) == before
    await getattr(client, command)(work, accept=["discards"])
    await client.pull(work)
    await client.push(work)
    assert await served(client) == {"a": winner, "b": "Theirs", "c": "Mine"}


async def test_overwrite_makes_one_side_match_the_other(client, work):
    await client.publish("a", "Theirs", base="a")
    assert [each["code"] for each in (await client.push(work, overwrite=True))["findings"]] == [
        "discards"
    ]
    await client.pull(write(work, {"b.md": "Mine"}), overwrite=True)
    assert (await served(client), files_in(work)) == (
        {"a": "A", "b": "B"},
        {"a.md": "A", "b.md": "B"},
    )


async def test_a_prune_keeps_a_prompt_that_the_folder_never_had(client, work):
    await client.publish("new", "Theirs")
    assert (await client.push(work, prune=True))["changes"] == []
    await client.pull(work)
    (work / "new.md").unlink()
    assert (await client.pull(work))["kept"] == ["new.md"]
    assert len((await client.push(work, prune=True))["changes"]) == 1


async def test_a_pulled_edit_is_built_on_through_staging(client, work):
    await client.publish("a", "Hotfix", base="a")
    await client.pull(work)
    await client.push(write(work, {"a.md": "Hotfix, and more"}), label="staging")
    assert "findings" not in await client.promote_all("staging", "production")


async def test_a_clone_pushes_and_reverts_with_an_old_record(client, work, tmp_path):
    await client.publish("a", "Hotfix", base="a")
    (work / ".git").mkdir()
    await client.pull(work)
    for number, each in enumerate(["Second", "Third", "Hotfix"]):
        await client.push(write(shutil.copytree(work, tmp_path / str(number)), {"a.md": each}))
        assert (await served(client))["a"] == each


async def test_a_pull_never_takes_an_older_copy_of_a_partial(client, tmp_path):
    files = {"_legal.md": "Old", "support/a.md": USES, "billing/b.md": USES}
    work = write(tmp_path / "work", files)
    await client.push(work)
    stale = shutil.copytree(work, tmp_path / "stale")
    receipt = await client.push(write(work, {"_legal.md": "New"}), prefixes="support/")
    assert "two copies of _legal.md" in receipt["warnings"][0]
    for prefixes in ("billing/", None):
        assert (await client.pull(work, prefixes=prefixes))["kept"] == ["_legal.md"]
    assert (await client.pull(stale))["updated"] == ["_legal.md"]
    assert "warnings" not in await client.push(work)
    assert set((await served(client)).values()) == {"New"}


async def test_a_pull_takes_a_rollback_and_leaves_what_is_only_staged(client, work):
    await client.push(write(work, {"a.md": "Bad"}))
    await client.push(write(work, {"b.md": "Staged"}), label="staging")
    await client.rollback("a")
    report = await client.pull(work)
    assert (report["updated"], report["kept"]) == (["a.md"], ["b.md"])


async def test_a_pull_names_a_removed_prompt_and_a_push_does_not_bring_it_back(
    client, work, tmp_path
):
    await client.pull(other := tmp_path / "other")
    await client.archive("a")
    assert (await client.pull(other))["removed"] == ["a.md"]
    for edit in ({}, {"a.md": "Edited"}):
        with pytest.raises(Conflict, match="takes back the archive"):
            await client.push(write(other, edit))


async def test_a_checkout_that_is_reset_after_a_pull_loses_no_edit(client, work):
    (work / ".git").mkdir()
    await client.publish("a", "Theirs", base="a")
    await client.pull(work)
    with pytest.raises(Conflict, match="does not build on version 2"):
        await client.push(write(work, {"a.md": "A"}))
    assert (await client.pull(work))["updated"] == ["a.md"]


async def test_outside_git_a_pulled_line_can_be_taken_out_again(client, work):
    await client.publish("a", "A\nTheirs", base="a")
    await client.pull(work)
    assert (await client.pull(write(work, {"a.md": "A"})))["kept"] == ["a.md"]
    assert "findings" not in await client.push(work)


async def test_an_edit_back_to_a_pulled_text_is_not_pushed_over(client, work):
    await client.publish("a", "Theirs", base="a")
    await client.pull(work)
    await client.push(write(work, {"a.md": "Theirs, and mine"}))
    await client.publish("a", "Theirs", base="a")
    with pytest.raises(Conflict, match="takes back the publish"):
        await client.push(work)


async def test_an_edit_back_to_a_pushed_text_is_a_change_on_the_server(client, work):
    await client.push(write(work, {"a.md": "A\nFree refunds"}))
    await client.push(work, label="staging")
    await client.publish("a", "A", base="a@2")
    await client.push(write(work, {"a.md": "B\nFree refunds"}), label="staging")
    for attempt in (client.push(work), client.promote_all("staging", "production")):
        with pytest.raises(Conflict, match="discard"):
            await attempt
    with pytest.raises(Conflict, match=r"a\.md") as raised:
        await client.pull(work)
    await client.pull(write(work, {"a.md": "B"}), merged=raised.value.data["merged"])
    await client.push(work, label="staging")
    await client.promote_all("staging", "production")


async def test_a_hotfix_that_a_revert_restored_is_protected_again(client, work):
    await client.publish("a", "Hotfix", base="a")
    await client.push(write(work, {"a.md": "Mine"}), accept=["discards"])
    await client.revert()
    with pytest.raises(Conflict, match="changed both"):
        await client.push(write(work, {"a.md": "Mine again"}))


async def test_pulling_a_text_is_not_pulling_another_prompt_that_has_it(client, work):
    await client.publish("a", "Closed", base="a")
    await client.pull(work)
    await client.publish("b", "Closed", base="b")
    with pytest.raises(Conflict, match=r"b\.md changed both"):
        await client.push(write(work, {"b.md": "Mine"}))


async def test_two_folders_that_push_the_same_text_can_both_go_on(client, work, tmp_path):
    await client.pull(other := tmp_path / "other")
    for folder in (work, other):
        await client.push(write(folder, {"a.md": "Same"}))
    await client.push(write(other, {"a.md": "Same, and more"}))


async def test_a_partial_that_an_edit_starts_to_use_is_no_conflict(client, work):
    await client.push(write(work, {"b.md": USES, "_legal.md": "Old"}))
    await client.publish("a", USES, base="a")
    await client.push(write(work, {"_legal.md": "New"}))
    report = await client.pull(work)
    assert (report["updated"], report["kept"]) == (["a.md"], ["_legal.md"])
    with pytest.raises(Conflict, match="differ on _legal"):
        await client.pull(work, overwrite=True)


async def test_a_file_keeps_the_spelling_of_its_name(client, work):
    await client.push(write(work, {"my file.md": "Mine"}))
    await client.publish("my-file", "Theirs", base="my-file")
    assert (await client.pull(work))["updated"] == ["my file.md"]
    assert (await client.push(work))["changes"] == []


async def test_two_copies_that_each_begin_with_a_pull_are_two_folders(client, work, tmp_path):
    other = shutil.copytree(work, tmp_path / "other")
    for folder in (work, other):
        await client.pull(folder)
    await client.push(write(work, {"a.md": "Mine"}))
    with pytest.raises(Conflict, match="changed both"):
        await client.push(write(other, {"a.md": "Yours"}))


@pytest.mark.parametrize(("is_in_git", "outcome"), [(True, "updated"), (False, "kept")])
async def test_an_earlier_text_is_a_stale_clone_in_git_and_a_change_elsewhere(
    client, work, is_in_git, outcome
):
    await client.pull(work)
    if is_in_git:
        (work / ".git").mkdir()
    await client.push(write(work, {"a.md": "Later"}))
    assert (await client.pull(write(work, {"a.md": "A"})))[outcome] == ["a.md"]


async def test_a_pull_that_keeps_a_file_has_not_merged_a_clones_hotfix(
    client, work, node, store, tmp_path
):
    file = tmp_path / "tokens.json"
    other = await node(store, tokens.create(file, "other", "promote"), tokens=file)
    await client.push(work, label="staging")
    await other.push(write(tmp_path / "branch", {"a.md": "Hotfix"}), accept=["discards"])
    await until(lambda: served(client), lambda texts: texts["a"] == "Hotfix")
    (work / ".git").mkdir()
    await client.pull(write(work, {"a.md": "Next"}))
    await client.push(work, label="staging")
    with pytest.raises(Conflict, match="pushed by other"):
        await client.promote_all("staging", "production")
    with pytest.raises(Conflict, match="merge by hand") as raised:
        await client.pull(work)
    await client.pull(write(work, {"a.md": "Hotfix, and next"}), merged=raised.value.data["merged"])
    await client.push(work, label="staging")
    await client.promote_all("staging", "production")


async def test_an_old_checkout_does_not_go_back_past_an_edit(client, work, tmp_path):
    await client.pull(work)
    old = shutil.copytree(work, tmp_path / "old")
    await client.publish("a", "Edit", base="a")
    await client.pull(work)
    for each in ("Edit, and more", "Edit, and still more"):
        await client.push(write(work, {"a.md": each}))
    assert "this keeps version 4" in (await client.push(old))["warnings"][0]
    assert (await served(client))["a"] == "Edit, and still more"
    await client.push(write(work, {"a.md": "A"}))


async def test_a_merge_by_hand_covers_no_later_edit(client, work):
    await client.publish("a", "Theirs", base="a")
    with pytest.raises(Conflict) as first:
        await client.pull(write(work, {"a.md": "Mine"}))
    await client.publish("a", "Theirs, and more", base="a")
    with pytest.raises(Conflict, match="a@3") as second:
        await client.pull(work, merged=first.value.data["merged"])
    [mark] = second.value.data["merged"]
    done = await wsserver("pull", work, "--merged", work / mark, "--url", client.server.url)
    assert done.returncode == 0
    assert "findings" not in await client.push(work)


async def test_a_partial_that_was_pulled_with_one_prefix_can_be_built_on(client, tmp_path):
    work = write(tmp_path / "work", {"_legal.md": "Old", "s/a.md": USES, "t/b.md": USES})
    await client.push(work)
    await client.pull(other := tmp_path / "other")
    await client.push(write(work, {"_legal.md": "New"}))
    await client.pull(other, prefixes="s/")
    await client.pull(write(other, {"_legal.md": "New, and more"}))
    assert len((await client.push(other))["changes"]) == 2
    await client.rollback("s/a")
    await client.publish("s/a", USES + "With its own copy")


async def test_a_stale_publish_does_not_replace_a_push_by_the_same_author(client, work):
    await client.push(write(work, {"a.md": "A, fixed"}))
    with pytest.raises(Conflict, match="does not build on version 2"):
        await client.publish("a", "A, edited", base="a@1")


async def test_an_edit_after_a_rollback_brings_no_older_partial(client, work):
    for legal in ("Old", "New"):
        await client.push(write(work, {"g.md": USES, "h.md": USES, "_legal.md": legal}))
    await client.rollback("g")
    await client.publish("g", USES + "Edited", base="g@1")
    report = await client.pull(work)
    assert (report["updated"], report["kept"]) == (["g.md"], ["_legal.md"])


@pytest.mark.parametrize("is_staged", [False, True])
async def test_an_edit_that_was_taken_back_unseen_is_no_change(client, work, is_staged):
    await client.push(work, label="staging")
    await client.publish("a", "A, briefly", base="a")
    await client.publish("a", "A", base="a")
    write(work, {"a.md": "Mine"})
    if is_staged:
        await client.push(work, label="staging")
        await client.promote_all("staging", "production")
    else:
        assert (await client.pull(work))["kept"] == ["a.md"]
        await client.push(work)
    assert (await served(client))["a"] == "Mine"


async def test_a_first_draft_on_a_label_is_no_conflict(client, work):
    await client.publish("a", "Draft", label="staging")
    assert (await client.pull(work, label="staging"))["updated"] == ["a.md"]


async def test_in_git_a_pull_that_brings_nothing_writes_nothing(client, work):
    (work.parent / ".git").mkdir()
    (work / ".wsserver-pulled").unlink()
    await client.push(work)
    await client.pull(work)
    assert sorted(path.name for path in work.iterdir()) == ["a.md", "b.md"]


@pytest.mark.parametrize(
    ("path", "content", "name"),
    [
        ("fix.toml", 'prompt = "Fix {{args}}"', "fix"),
        ("fix.prompt.md", "Fix ${input:what}", "fix"),
        ("fix.prompty", "---\nname: Fix\n---\nuser:\nFix {{what}}", "fix"),
        (".claude/commands/fix.md", "Fix $ARGUMENTS", "fix"),
        ("fix/SKILL.md", "---\nname: fix\ndescription: Fix\n---\nFix it", "fix"),
    ],
)
async def test_another_tools_file_is_left_or_refused(client, tmp_path, path, content, name):
    file = write(tmp_path / "work", {path: content}) / path
    work = file.parent if path.startswith(".") else tmp_path / "work"
    await client.push(work)
    before = files_in(work)
    assert (await client.pull(work))["unchanged"] == [str(file.relative_to(work))]
    await client.publish(name, (await client.source(name))["text"] + "Edited", base=name)
    for overwrite in (False, True):
        with pytest.raises(Conflict, match=f"{file.name}.*delete the file and pull again"):
            await client.pull(work, overwrite=overwrite)
    assert files_in(work) == before
    file.unlink()
    assert (await client.pull(work))["created"] == ["fix.md"]
    assert (await client.push(work))["changes"] == []


async def test_a_pull_writes_no_file_that_the_folder_would_read_otherwise(client, tmp_path):
    await client.publish("greet", "Greet {{ name }}")
    with pytest.raises(Conflict, match=r"greet\.md as claude"):
        await client.pull(tmp_path / ".claude/commands")


async def test_a_pull_from_a_folder_server_overwrites_nothing(server, tmp_path):
    async with connect(server.url) as client:
        await client.pull(tmp_path / "copy")
        with pytest.raises(Conflict, match=r"summarize\.md"):
            await client.pull(write(tmp_path / "copy", {"summarize.md": "Mine"}))


class Story:
    """Everyone only adds lines, each of them new, so a side has changed if it has one more."""

    NAMES = "a", "b", "c"

    def __init__(self, client, root, seed):
        self.client, self.root, self.random = client, root, random.Random(seed)
        self.seed = seed
        self.prefix = f"s{seed}/"
        self.paths = [f"{self.prefix}{name}.md" for name in (*self.NAMES, "_shared")]
        self.written = {path: set() for path in self.paths}
        self.conflicts = 0

    async def on_server(self):
        copy = self.root / "copy"
        shutil.rmtree(copy, ignore_errors=True)
        await self.client.pull(copy, prefixes=self.prefix)
        return self.lines_in(copy)

    def lines_in(self, folder):
        return {path: set((folder / path).read_text().splitlines()) for path in self.paths}

    def with_new_line(self, path, text):
        # It sorts last, so the same lines always make the same file.
        line = f"~{sum(map(len, self.written.values())):04}"
        self.written[path].add(line)
        return f"{text}{line}\n"

    async def edit(self, folder):
        path = self.random.choice(self.paths)
        write(folder, {path: self.with_new_line(path, (folder / path).read_text())})

    async def publish(self, _):
        path = self.random.choice(self.paths[:-1])
        name = path.removesuffix(".md")
        text = self.with_new_line(path, (await self.client.source(name))["text"])
        await self.client.publish(name, text, base=name)

    async def pull(self, folder):
        mine, theirs = self.lines_in(folder), await self.on_server()
        both = [p for p in self.paths if mine[p] - theirs[p] and theirs[p] - mine[p]]
        if not both:
            await self.client.pull(folder, prefixes=self.prefix)
            assert self.lines_in(folder) == {path: mine[path] | theirs[path] for path in self.paths}
            return
        with pytest.raises(Conflict) as raised:
            await self.client.pull(folder, prefixes=self.prefix)
        assert (raised.value.data["files"], self.lines_in(folder)) == (sorted(both), mine)
        self.conflicts += 1
        merged = {p: "".join(f"{line}\n" for line in sorted(mine[p] | theirs[p])) for p in both}
        await self.client.pull(
            write(folder, merged), prefixes=self.prefix, merged=raised.value.data["merged"]
        )
        assert self.lines_in(folder) == {path: mine[path] | theirs[path] for path in self.paths}

    async def release(self, folder):
        """Through a label of its own. It goes through only if it loses nothing."""
        mine, theirs = self.lines_in(folder), await self.on_server()
        label = f"{folder.name}-{self.seed}"
        await self.client.push(folder, label=label)
        try:
            await self.client.promote_all(label, "production")
        except Conflict:
            assert any(theirs[path] - mine[path] for path in self.paths)
        else:
            assert all(theirs[path] <= mine[path] for path in self.paths)

    async def push(self, folder):
        mine, theirs = self.lines_in(folder), await self.on_server()
        prompts = [(path, self.paths[-1]) for path in self.paths[:2]] + [(self.paths[2],)]
        is_behind = any(
            any(mine[p] - theirs[p] for p in files) and any(theirs[p] - mine[p] for p in files)
            for files in prompts
        )
        if is_behind:
            with pytest.raises(Conflict, match="discard"):
                await self.client.push(folder)
            assert await self.on_server() == theirs
        else:
            await self.client.push(folder)
            assert await self.on_server() == {
                path: mine[path] | theirs[path] for path in self.paths
            }

    async def run(self, steps):
        uses = f'{{% include "{self.paths[-1]}" %}}\n'
        first = write(
            self.root / "first", dict(zip(self.paths, [uses, uses, "C\n", "S\n"], strict=True))
        )
        await self.client.push(first)
        await self.client.pull(self.root / "second", prefixes=self.prefix)
        folders = first, self.root / "second"
        for _ in range(steps):
            step = self.random.choice(
                [self.edit, self.edit, self.publish, self.pull, self.push, self.release]
            )
            await step(self.random.choice(folders))
        for folder in (*folders, first):
            await self.pull(folder)
            await self.push(folder)
        for lines in (await self.on_server(), *map(self.lines_in, folders)):
            assert all(self.written[path] <= lines[path] for path in self.paths)


@pytest.mark.slow
@pytest.mark.timeout(600)
async def test_no_line_is_lost(client, tmp_path):
    stories = [
        Story(client, tmp_path / str(seed), seed)
        for seed in range(int(os.environ.get("MODEL_HISTORIES", 8)))
    ]
    for story in stories:
        await story.run(steps=30)
    assert sum(story.conflicts for story in stories) > 5
