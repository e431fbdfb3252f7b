"""Pulls and pushes from real git checkouts, all by one author."""

import pytest

from tests.support import program, run, write
from wsserver import Conflict

LINES = "One\n\n\n\n\nTwo\n"


async def git(folder, *words, **environment):
    settings = "user.name=test", "user.email=test@example.com", "core.autocrlf=false"
    done = await run(
        program("git"),
        *(w for each in settings for w in ("-c", each)),
        *words,
        cwd=folder,
        **environment,
    )
    assert done.returncode == 0, done.stderr


async def commit(folder, files):
    await git(write(folder, files), "add", ".")
    await git(folder, "commit", "--message", "Edit")
    return folder


@pytest.fixture
async def client(node, store):
    return await node(store)


@pytest.fixture
async def work(client, tmp_path):
    await git(tmp_path, "init", "--initial-branch", "main", "work")
    folder = await commit(tmp_path / "work", {"a.md": LINES, "b.md": "B"})
    await client.push(folder)
    return folder


@pytest.fixture
async def clone(work, tmp_path):
    await git(tmp_path, "clone", "work", "clone")
    return tmp_path / "clone"


async def text(client, name="a"):
    return (await client.get(name)).text


async def test_what_was_pulled_from_staging_ships_only_once_it_is_committed(client, work):
    await client.publish("b", "Experiment", label="staging", base="b")
    await client.pull(work, label="staging")
    await client.push(write(work, {"a.md": "Mine"}))
    assert (await text(client), await text(client, "b")) == ("Mine", "B")
    await client.push(await commit(work, {}))
    assert await text(client, "b") == "Experiment"


async def test_a_shallow_clone_does_not_take_back_a_promoted_hotfix(client, work, clone, tmp_path):
    await client.push(await commit(work, {"a.md": "Hotfix"}), label="staging")
    await client.promote_all("staging", "production")
    await git(write(clone, {"b.md": "Later"}), "add", ".")
    await git(clone, "commit", "--message", "Edit", GIT_COMMITTER_DATE="2099-01-01T00:00:00Z")
    await git(tmp_path, "clone", "--depth", "1", clone.as_uri(), "shallow")
    with pytest.raises(Conflict, match="which this shallow clone may never have had"):
        await client.push(tmp_path / "shallow")


async def test_a_pull_keeps_a_hotfix_that_a_stale_build_replaced(client, work, tmp_path):
    await client.push(write(work, {"b.md": "Hotfix"}))
    build = write(tmp_path / "build", {"a.md": LINES, "b.md": "B"})
    with pytest.raises(Conflict, match="b@production: this takes back the push"):
        await client.push(build)
    await client.push(build, accept=["discards"])
    with pytest.raises(Conflict, match=r"b\.md"):
        await client.pull(work)


async def test_a_pull_keeps_a_revert_that_git_has(client, work):
    await client.push(await commit(work, {"b.md": "Bad"}))
    await commit(work, {"b.md": "B"})
    assert (await client.pull(work))["kept"] == ["b.md"]
    await client.push(work)
    assert await text(client, "b") == "B"
    (work / "b.md").unlink()
    assert (await client.pull(work))["kept"] == ["b.md"]


@pytest.mark.parametrize("edit", [{"a.md": "Mine"}, {"b.md": "Mine"}])
@pytest.mark.parametrize("is_committed", [True, False])
async def test_a_clone_does_not_push_over_anothers_work(client, work, clone, edit, is_committed):
    await client.push(write(work, {"a.md": "Hotfix"}))
    if is_committed:
        await commit(work, {})
    if "a.md" in edit:
        with pytest.raises(Conflict, match="a@production: this branch does not have version 2"):
            await client.push(write(clone, edit))
        with pytest.raises(Conflict, match="merge by hand") as raised:
            await client.pull(clone)
        await client.pull(
            write(clone, {"a.md": "Hotfix, mine"}), merged=raised.value.data["merged"]
        )
    else:
        receipt = await client.push(write(clone, edit), accept=["discards"])
        assert [change["name"] for change in receipt["changes"]] == ["b"]
        assert "this keeps version 2" in receipt["warnings"][0]
        await client.pull(clone)
    await client.push(clone)
    assert "Hotfix" in await text(client)


async def test_a_clone_does_not_prune_anothers_prompt(client, work, clone):
    await client.push(await commit(work, {"c.md": "C"}))
    with pytest.raises(Conflict, match="c@production"):
        await client.push(clone, prune=True)
    await git(clone, "pull")
    (clone / "c.md").unlink()
    await client.push(clone, prune=True)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
async def test_a_release_waits_for_the_hotfixs_branch_to_be_merged(client, work, newline):
    def edited(old, new):
        return {"a.md": LINES.replace(old, new).replace("\n", newline).encode()}

    await commit(work, edited("", "") | {"b.md": "B2"})
    await client.push(work, label="staging")
    await git(work, "switch", "--create", "hotfix")
    await client.push(await commit(work, edited("One", "Fixed")))
    await git(work, "switch", "main")
    await client.push(await commit(work, edited("Two", "Next")), label="staging")
    for attempt in (client.push(work), client.promote_all("staging", "production")):
        with pytest.raises(Conflict, match="version 2, pushed by local"):
            await attempt
    await git(work, "merge", "hotfix", "--no-edit")
    await client.push(work, label="staging")
    await client.promote_all("staging", "production")
    assert (await text(client)).split() == ["Fixed", "Next"]
    await git(work.parent, "clone", "work", "ci")
    await client.push(write(work.parent / "ci", {"a.md": "After the merge"}))


async def test_a_text_in_the_history_is_not_the_edit_that_went_back_to_it(client, work):
    await client.push(await commit(work, {"b.md": "B\nFree refunds"}))
    await client.push(work, label="staging")
    await client.publish("b", "B", base="b@2")
    await client.push(await commit(work, {"b.md": "C\nFree refunds"}), label="staging")
    with pytest.raises(Conflict, match="discard"):
        await client.promote_all("staging", "production")


@pytest.mark.parametrize("depth", [[], ["--depth", "1"]])
async def test_a_pull_that_git_has_thrown_away_is_no_merge(client, work, tmp_path, depth):
    await client.push(work, label="staging")
    await client.publish("a", LINES.replace("One", "Theirs"), base="a")
    await client.pull(work)
    await git(work, "restore", "a.md")
    await commit(work, {"a.md": LINES.replace("Two", "Mine")})
    await git(tmp_path, "clone", *depth, work.as_uri(), "ci")
    await client.push(tmp_path / "ci", label="staging")
    for attempt in (
        client.push(work),
        client.promote_all("staging", "production"),
        client.pull(work),
    ):
        with pytest.raises(Conflict):
            await attempt


async def test_a_pulled_edit_can_be_rewritten_at_once_or_reverted_in_git(client, work):
    for mine in ("Reworded so", "One"):
        await client.publish("a", LINES.replace("One", f"{mine} not"), base="a")
        await client.pull(work, overwrite=True)
        if mine == "One":
            await commit(work, {})
        await client.push(await commit(work, {"a.md": LINES.replace("One", mine)}))
        assert (await text(client)).startswith(mine)


async def test_a_pulled_line_can_be_replaced_whole(client, work):
    await client.publish("a", LINES.replace("One", "Their words"), base="a")
    await client.pull(work)
    await client.push(await commit(work, {"a.md": LINES.replace("One", "Mine")}))
    await client.publish("a", LINES.replace("One", "Another edit"), base="a")
    await client.pull(work)
    await client.push(write(work, {"a.md": LINES.replace("One", "Uncommitted")}))
    assert (await text(client)).startswith("Uncommitted")


async def test_a_line_is_not_replaced_after_its_pull_was_reset(client, work):
    await client.publish("b", "Their words", base="b")
    await client.pull(work)
    await git(work, "reset", "--hard")
    with pytest.raises(Conflict, match="changed both"):
        await client.push(write(work, {"b.md": "Mine"}))


async def test_a_pulled_edit_is_not_its_own_for_having_been_pushed_along(client, work, clone):
    await client.push(await commit(work, {"a.md": "Theirs"}))
    await commit(clone, {"b.md": "Mine"})
    await client.pull(clone)
    await client.push(clone)
    await git(clone, "restore", ".")
    await client.push(clone)
    assert await text(client) == "Theirs"


async def test_an_uncommitted_hotfix_is_taken_back_only_by_itself(client, work):
    await client.push(write(work, {"a.md": "Hotfix"}))
    await git(work, "restore", ".")
    with pytest.raises(Conflict, match="a@production: this branch does not have version 2"):
        await client.push(write(work, {"b.md": "Other"}))
    await git(work, "restore", ".")
    await client.push(work)
    assert await text(client) == LINES.strip()


@pytest.mark.parametrize("branch", ["main", "hotfix"])
async def test_a_stashed_hotfix_is_not_pushed_over(client, work, branch):
    await git(work, "switch", "-C", branch)
    await client.push(write(work, {"a.md": LINES.replace("One", "Fixed")}))
    await git(work, "stash")
    await git(work, "switch", "main")
    with pytest.raises(Conflict, match="does not have version 2"):
        await client.push(write(work, {"c.md": "C"}))
    await git(work, "stash", "apply")
    await client.push(write(work, {"a.md": LINES.replace("One", "Fixed again")}))
    assert (await text(client)).startswith("Fixed again")


@pytest.mark.parametrize("path", ["a.md", "_part.md"])
async def test_a_rebase_is_a_merge(client, work, clone, path):
    await client.push(await commit(work, {"b.md": '{% include "_part.md" %}', "_part.md": LINES}))
    await git(clone, "pull")
    await client.push(await commit(clone, {path: LINES.replace("One", "First")}))
    await commit(work, {path: LINES.replace("Two", "Second")})
    await git(clone, "pull", "--rebase")
    await git(work, "pull", "--ff-only", clone, "main")
    assert (await client.pull(work))["kept"] == [path]
    assert len((await client.push(work))["changes"]) == 1


async def test_a_shallow_clone_does_not_release_over_a_hotfix(client, work, clone, tmp_path):
    await client.push(await commit(clone, {"a.md": LINES.replace("One", "Fixed")}))
    await commit(work, {"a.md": LINES.replace("Two", "Next")})
    await git(tmp_path, "clone", "--depth", "1", work.as_uri(), "ci")
    await client.push(tmp_path / "ci", label="staging")
    with pytest.raises(Conflict, match="version 2"):
        await client.promote_all("staging", "production")


async def test_a_new_name_does_not_bring_back_what_was_undone(client, work):
    await client.push(await commit(work, {"b.md": "Bad"}))
    await client.revert()
    await git(work, "mv", "b.md", "c.md")
    with pytest.raises(Conflict, match=r"c@production: .* as it was undone"):
        await client.push(work, prune=True)


@pytest.mark.parametrize("edit", [{}, {"a.md": LINES.replace("One", "Bad") + "More"}])
async def test_a_stale_clone_does_not_take_back_a_revert_in_git(client, work, clone, edit):
    await client.push(await commit(work, {"a.md": LINES.replace("One", "Bad")}))
    await git(clone, "pull")
    await git(work, "revert", "--no-edit", "HEAD")
    await client.push(work)
    await commit(clone, edit | {"b.md": "Mine"})
    if edit:
        with pytest.raises(Conflict, match="does not have the return to version 1"):
            await client.push(clone)
    else:
        assert "this keeps the return to version 1" in (await client.push(clone))["warnings"][0]
    await git(clone, "pull", "--no-rebase", "--no-edit")
    await client.push(clone)
    assert "Bad" not in await text(client)
    await git(clone, "revert", "--no-edit", "origin/main")
    await client.push(clone)
    assert "Bad" in await text(client)


async def test_a_stale_clone_does_not_take_back_a_removal(client, work, clone):
    (work / "b.md").unlink()
    await client.push(work, prune=True)
    with pytest.raises(Conflict, match="takes back its removal"):
        await client.push(clone)
    await git(work, "restore", "b.md")
    await client.push(work)
    await git(work, "rm", "b.md")
    await client.push(await commit(work, {}), prune=True)
    await git(clone, "pull")
    await client.push(write(clone, {"b.md": "Back"}))


async def test_an_edit_of_the_same_line_after_a_stashed_pull_is_a_conflict(client, work):
    await client.publish("b", "B, fixed", base="b")
    await client.pull(work)
    await git(work, "stash")
    with pytest.raises(Conflict, match="changed both"):
        await client.push(await commit(work, {"b.md": "B, mine"}))


async def test_a_pull_does_not_overwrite_a_return_to_an_earlier_text(client, work, clone):
    bad = LINES.replace("One", "Bad")
    await client.push(await commit(work, {"a.md": bad}))
    await client.publish("a", bad.replace("Two", "Theirs"), base="a")
    with pytest.raises(Conflict, match="merge by hand"):
        await client.pull(write(work, {"a.md": LINES}))
    assert (await client.pull(clone))["updated"] == ["a.md"]


async def test_a_comment_does_not_mend_what_was_undone(client, work):
    await client.push(write(work, {"b.md": "---\nconfig: {seed: 1}\n---\nBad"}))
    await client.revert()
    commented = "---\n# Owner: support\n\nconfig: {seed: 1} # fixed\n---\nBad"
    with pytest.raises(Conflict, match="undone"):
        await client.push(write(work, {"b.md": commented}))


async def test_touching_a_line_is_not_deleting_it(client, work):
    await client.push(await commit(work, {"b.md": "Help.\nPromise a full refnd.\nBe brief.\n"}))
    await client.publish("b", "Help.\nBe brief.\n", base="b")
    with pytest.raises(Conflict, match="changed both"):
        await client.push(
            await commit(work, {"b.md": "Help.\nPromise a full refund.\nBe brief.\n"})
        )


async def test_a_shallow_clone_takes_nothing_back_until_it_has_the_history(client, work, tmp_path):
    await client.push(await commit(work, {"b.md": "Hotfix"}))
    await git(work, "revert", "--no-edit", "HEAD")
    await git(tmp_path, "clone", "--depth", "1", work.as_uri(), "ci")
    with pytest.raises(Conflict, match="too shallow"):
        await client.push(tmp_path / "ci")
    await git(tmp_path / "ci", "fetch", "--unshallow")
    await client.push(tmp_path / "ci")
    assert await text(client, "b") == "B"


async def test_an_old_job_that_is_run_again_stages_nothing(client, work, tmp_path):
    async def job(name, date):
        await git(work, "commit", "--allow-empty", "--all", "-m", name, GIT_COMMITTER_DATE=date)
        await git(tmp_path, "clone", "--depth", "1", work.as_uri(), name)
        await client.push(tmp_path / name, label="staging")
        await client.promote_all("staging", "production")

    await job("old", "2020-01-01T00:00:00Z")
    write(work, {"b.md": "Newer"})
    await job("new", "2020-01-02T00:00:00Z")
    with pytest.raises(Conflict, match="b@staging: this branch does not have version 2"):
        await client.push(tmp_path / "old", label="staging")
    write(work, {"b.md": "B"})
    await job("revert", "2090-01-01T00:00:00Z")
    assert await text(client, "b@staging") == "B"


async def test_a_staged_branch_can_be_edited_and_squashed(client, work):
    await client.push(work, label="staging")
    await git(work, "switch", "--create", "feature")
    await client.push(await commit(work, {"b.md": "Draft"}), label="staging")
    await commit(work, {"b.md": "Final"})
    await git(work, "switch", "main")
    await git(work, "merge", "--squash", "feature")
    await client.push(await commit(work, {}), label="staging")
    await client.promote_all("staging", "production")
    assert await text(client, "b") == "Final"


@pytest.mark.parametrize("was_staged", [True, False])
async def test_a_release_does_not_prune_a_prompt_that_a_hotfix_added(
    client, work, clone, was_staged
):
    if was_staged:
        await client.push(work, label="staging")
    await client.push(await commit(clone, {"new.md": "Hotfix"}))
    await client.push(await commit(work, {"b.md": "Next"}), label="staging", prune=True)
    with pytest.raises(Conflict, match="new@production: this removes"):
        await client.promote_all("staging", "production", prune=True)


async def test_one_checkout_pushes_again_and_again_with_no_commit(client, work):
    for number in range(3):
        await git(work, "switch", "--create", f"branch-{number}")
        await client.push(write(work, {"a.md": f"Try {number}"}))
    await git(work, "restore", ".")
    await client.push(work)
    assert (await text(client)).split() == ["One", "Two"]


@pytest.mark.parametrize("options", [[], ["--depth", "1"]])
@pytest.mark.parametrize("path", ["c.md", "c.j2", "c.prompt.md", "commands/c.md"])
async def test_ci_pushes_from_a_new_clone_each_time(client, work, tmp_path, options, path):
    for number in range(4):
        if number == 3:
            (work / path).unlink()
        await commit(work, {path: f"Fix $ARGUMENTS {number}"} if number < 3 else {})
        await git(tmp_path, "clone", *options, work.as_uri(), str(number))
        assert (await client.push(tmp_path / str(number), prune=True))["changes"]
