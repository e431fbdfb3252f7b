"""What a folder has only pulled from another label is not its change."""

import pytest

from tests.support import write
from tests.writes.test_clones import commit, git
from tests.writes.test_merging import files_in, served
from wsserver import Conflict

USES = '{% include "_t.md" %}'
RELEASED = {"g": "G Released", "h": "H"}


@pytest.fixture
async def client(node, store, tmp_path):
    client = await node(store)
    author = write(tmp_path / "author", {"g.md": f"G {USES}", "h.md": "H", "_t.md": "Released"})
    await client.push(author)
    await client.push(write(author, {"_t.md": "Staged", "n.md": f"N {USES}"}), label="staging")
    return client


@pytest.fixture
async def checkout(client, tmp_path):
    await git(tmp_path, "init", "repository")
    await client.pull(folder := tmp_path / "repository/prompts")
    await commit(folder, {})
    await client.pull(folder, label="staging")
    return folder


@pytest.fixture
async def plain(client, tmp_path):
    for label in ("production", "staging"):
        await client.pull(tmp_path / "plain", label=label)
    return tmp_path / "plain"


@pytest.fixture(params=["plain", "checkout"])
def work(request, plain, checkout):
    return {"plain": plain, "checkout": checkout}[request.param]


async def test_an_edit_does_not_ship_the_borrowed_partial_that_it_uses(client, work):
    write(work, {"g.md": f"Mine {USES}"})
    for label in ("staging", "preview"):
        await client.push(work, label=label)
    with pytest.raises(Conflict, match=r"g@production: .* ship _t\.md, .* pull production"):
        await client.push(work)
    assert (await client.pull(work))["updated"] == ["_t.md"]
    await client.push(work)
    assert await served(client) == RELEASED | {"g": "Mine Released"}


async def test_a_borrowed_partial_can_be_used_once_it_is_released(client, work):
    await client.promote("g@staging", "production")
    await client.push(write(work, {"x.md": f"X {USES}"}))
    assert await served(client) == {"g": "G Staged", "h": "H", "x": "X Staged"}


async def test_an_edited_file_is_the_folders_own(client, work):
    write(work, {"_t.md": "Mine"})
    await client.push(work)
    assert await served(client) == RELEASED | {"g": "G Mine"}


async def test_overwrite_ships_what_is_borrowed(client, work):
    await client.push(work, overwrite=True)
    assert (await served(client))["n"] == "N Staged"


async def test_a_pull_replaces_it_and_git_does_not_make_it_forget_the_rest(client, checkout):
    assert (await client.pull(checkout))["updated"] == ["_t.md"]
    await git(checkout, "restore", ".")
    assert (await client.push(checkout))["changes"] == []


async def test_it_is_still_borrowed_after_a_stash(client, checkout):
    await git(checkout, "stash", "--include-untracked")
    await client.pull(checkout)
    await client.push(checkout)
    await git(checkout, "stash", "pop")
    assert (await client.push(checkout))["changes"] == []


async def test_a_first_pull_into_a_repository_borrows_too(client, tmp_path):
    await git(tmp_path, "init", "new")
    await client.pull(tmp_path / "new/prompts", label="staging")
    assert (await client.push(tmp_path / "new/prompts"))["changes"] == []


async def test_a_folder_with_no_edits_goes_between_labels_that_have_diverged(client, plain):
    await client.publish("h", "Hotfix", base="h@1")
    await client.publish("h", "Draft", label="staging", base="h@1")
    for label, text in [("production", "Hotfix"), ("staging", "Draft")] * 2:
        await client.pull(plain, label=label)
        assert files_in(plain)["h.md"] == text


async def test_a_label_can_be_copied_to_another_server(plain, node, tmp_path):
    other = await node(str(tmp_path / "other.db"))
    await other.push(plain)
    assert await served(other) == {"g": "G Staged", "h": "H", "n": "N Staged"}


async def test_a_push_leaves_out_what_was_pulled_and_then_rolled_back(client, work):
    await client.publish("h", "Bad", base="h")
    await client.pull(work)
    await client.rollback("h")
    receipt = await client.push(write(work, {"x.md": "X"}))
    assert any("rolled back" in each and "pull" in each for each in receipt["warnings"])
    assert await served(client) == RELEASED | {"x": "X"}
    await client.push(work, accept=["undone"])
    assert (await served(client))["h"] == "Bad"
