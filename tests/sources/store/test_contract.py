"""What every store does, whichever database holds it."""

import asyncio
import os

import pytest

import wsserver
from tests import wires
from tests.support import request, write
from wsserver import BreakingChange, Conflict, InvalidArguments, InvalidPrompt, NotFound


def moves(receipt):
    return [(c["name"], c["label"], c.get("from"), c.get("to")) for c in receipt["changes"]]


async def text(client, name):
    return (await client.get(name)).text


async def publish_each(client, *texts, **options):
    for each in texts:
        await client.publish("p", each, **options)


def taking(*arguments):
    return f"---\narguments: [{', '.join(arguments)}]\n---\nText"


async def test_a_push_serves_what_the_folder_would(client, folder):
    receipt = await client.push(folder)
    assert receipt["revision"] == 1
    async with wsserver.Registry(folder) as files:
        for stored, file in zip(await client.list(), await files.list(), strict=True):
            assert vars(stored) == {key: getattr(file, key) for key in vars(stored)} | {
                "version": 1
            }
        arguments = {"code": "x", "language": "c"}
        got, expected = [await each.get("code-review", arguments) for each in (client, files)]
        assert (got.messages, got.digest, got.version) == (expected.messages, expected.digest, 1)


async def test_a_push_publishes_only_what_changed_and_reuses_equal_content(client, work):
    await client.push(work)
    assert await client.push(work) == {"revision": 1, "changes": [], "problems": []}
    write(work, {"_voice.md": "Be kind.\n"})
    assert moves(await client.push(work)) == [
        ("greet", "production", 1, 2),
        ("team/thank", "production", 1, 2),
    ]
    write(work, {"_voice.md": b"\xef\xbb\xbfBe brief.\r\n"})
    receipt = await client.push(work)
    assert [(c["to"], c["created"]) for c in receipt["changes"]] == [(1, False)] * 2
    assert await text(client, "team/thank@2") == await text(client, "team/thank@latest")
    assert await text(client, "team/thank@2") == "Be kind.\nSay thanks."


async def test_a_dry_run_and_a_push_with_one_bad_file_change_nothing(client, work):
    assert len(moves(await client.push(work, dry_run=True))) == 2
    write(work, {"bad.md": "\n{{ open"})
    with pytest.raises(InvalidPrompt, match=r"bad\.md:2"):
        await client.push(work)
    assert await client.history() == {"changes": []}
    assert await client.list() == []


async def test_prune_takes_only_its_own_label(client, work):
    await client.push(work)
    await client.push(work, label="staging")
    (work / "team/thank.md").unlink()
    assert moves(await client.push(work)) == []
    assert moves(await client.push(work, prune=True)) == [("team/thank", "production", 1, None)]
    with pytest.raises(NotFound, match="no label production; its labels are latest, staging"):
        await client.get("team/thank")


async def test_a_push_does_not_undo_a_rollback_but_may_bring_a_fix(client, work):
    await client.push(work)
    write(work, {"team/thank.md": "Bad"})
    await client.push(work)
    await client.rollback("team/thank")
    write(work, {"greet.md": "Unrelated"})
    with pytest.raises(Conflict, match="team/thank@production: version 2 was rolled back"):
        await client.push(work)
    assert (await client.get("greet", {"name": "x"})).version == 1
    assert len(moves(await client.push(work, overwrite=True, dry_run=True))) == 2
    write(work, {"team/thank.md": "Fixed"})
    await client.push(work)
    assert await text(client, "team/thank") == "Fixed"


async def test_a_push_does_not_undo_an_edit_until_it_has_been_pulled(client, work):
    await client.push(work)
    await client.publish("team/thank", "Edited")
    assert moves(await client.push(work)) == []
    assert (await client.pull(work))["updated"] == ["team/thank.md"]
    write(work, {"team/thank.md": "Edited, and more"})
    assert moves(await client.push(work)) == [("team/thank", "production", 2, 3)]


async def test_contents_larger_than_a_message_go_up_and_come_down_in_parts(node, store, tmp_path):
    client = await node(store, limits=wsserver.Limits(max_message_bytes=20_000))
    image = os.urandom(700_000)
    files = {f"p{n}.md": f"Prompt {n}" for n in range(200)}
    files |= {"a b.md": "\1é" * 30_000 + "\n<!-- attach: _i.png -->", "_i.png": image}
    await client.push(write(tmp_path / "big", files))
    assert (await client.get("a-b")).messages[1].content.data == image
    assert (await client.pull(tmp_path / "copy"))["created"] == sorted(files)
    assert moves(await client.push(tmp_path / "copy", prune=True)) == []


async def test_uploads_are_bounded(node, store, tmp_path):
    client = await node(store, limits=wsserver.Limits(max_upload_bytes=1000))
    with pytest.raises(wsserver.LimitExceeded, match="max_upload_bytes"):
        await client.push(write(tmp_path / "big", {"p.md": "x" * 1001}))


async def test_a_pull_keeps_local_edits_and_refuses_two_copies_of_a_partial(client, work):
    await client.push(work)
    write(work, {"greet.md": "Mine"})
    assert (await client.pull(work))["kept"] == ["greet.md"]
    assert (work / "greet.md").read_text() == "Mine"
    assert (await client.pull(work, overwrite=True))["updated"] == ["greet.md"]
    write(work, {"_voice.md": "Other"})
    await client.push(work)
    await client.rollback("greet")
    with pytest.raises(Conflict, match=r"greet and team/thank differ on _voice\.md"):
        await client.pull(work / "new")
    assert not (work / "new").exists()


async def test_a_pull_follows_no_link_out_of_its_folder(client, work, tmp_path):
    await client.push(work)
    for name in ("target", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "target/team").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(wsserver.SetupError, match="outside the folder"):
        await client.pull(tmp_path / "target")
    assert [*(tmp_path / "elsewhere").iterdir(), *(tmp_path / "target").glob("*.md")] == []


async def test_promoting_a_set_is_one_revision_and_all_or_nothing(client, work):
    await client.push(work, label="staging")
    assert await client.list() == []
    assert (await client.promote_all("staging", "production"))["revision"] == 2
    write(work, {"_voice.md": "New", "team/thank.md": "{{ whom }}"})
    await client.push(work, label="staging", allow_breaking=True)
    with pytest.raises(BreakingChange, match="team/thank@production: 'whom' is a new required"):
        await client.promote_all("staging", "production")
    assert [prompt.version for prompt in await client.list()] == [1, 1]


async def test_rollback_walks_back_and_a_new_move_starts_from_there(client):
    await publish_each(client, "one", "two", "three")
    assert moves(await client.rollback("p")) == [("p", "production", 3, 2)]
    await client.publish("p", "four")
    for expected in ("two", "one"):
        await client.rollback("p", accept="further-back")
        assert await text(client, "p") == expected
    with pytest.raises(InvalidArguments, match="no earlier version"):
        await client.rollback("p")
    assert await text(client, "p@latest") == "four"


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        ("a", "a, b", "'b' is a new required argument"),
        ("{name: a, default: x}", "a", "'a' is now required"),
        ("a", "{name: a, type: integer}", "'a' changes from string to integer"),
        ("a", "{name: a, choices: [x]}", "'a' now takes only: x"),
        ("{name: a, choices: [x, y]}", "{name: a, choices: [x]}", "'a' no longer takes: y"),
    ],
)
async def test_a_breaking_move_is_refused_but_a_rollback_only_warns(client, before, after, reason):
    await client.publish("p", taking(before))
    with pytest.raises(BreakingChange, match=reason):
        await client.publish("p", taking(after))
    await client.publish("p", taking(after), allow_breaking=True)
    await client.promote("p@1", "production", accept=["discards"])
    assert (await client.rollback("p"))["changes"][0]["breaks"] == [reason]


async def test_unlabel_and_archive_stop_serving_and_erase_nothing(client):
    await publish_each(client, "one", "two")
    await client.promote("p@1", "canary")
    await client.unlabel("p", "canary")
    with pytest.raises(NotFound, match="Unknown label: p@canary"):
        await client.get("p@canary")
    await client.archive("p")
    for name in ("p", "p@latest", "p@1"):
        with pytest.raises(NotFound):
            await client.get(name)
    assert (await client.source("p@1"))["text"] == "one"
    await client.rollback("p")
    assert [await text(client, name) for name in ("p", "p@1")] == ["two", "one"]


async def test_history_says_who_when_what_and_why_a_page_at_a_time(client):
    await publish_each(client, "one", "two", message="'); DROP TABLE x; -- ?")
    await client.publish("other", "x")
    page = await client.history("p", limit=1)
    assert page["labels"] == {"latest": 2, "production": 2}
    [change] = page["changes"]
    assert change.pop("time").endswith("Z")
    assert change == {
        "name": "p",
        "label": "production",
        "from": 1,
        "to": 2,
        "created": True,
        "revision": 2,
        "author": "local",
        "action": "publish",
        "message": "'); DROP TABLE x; -- ?",
    }
    rest = await client.history("p", cursor=page["nextCursor"])
    assert ([c["to"] for c in rest["changes"]], "nextCursor" in rest) == ([1], False)


async def test_a_diff_includes_partials(client, work):
    await client.push(work)
    write(work, {"_voice.md": "Be kind.\n"})
    await client.push(work)
    found = await client.diff("greet@1", "greet")
    assert found["files"] == [{"path": "_voice.md", "diff": "@@ -1 +1 @@\n-Be brief.\n+Be kind.\n"}]


async def test_of_two_racing_edits_one_wins_and_the_other_learns_what_changed(client, node, store):
    other = await node(store)
    seen = (await client.publish("p", "base"))["revision"]
    outcomes = await asyncio.gather(
        client.publish("p", "left", revision=seen, message="mine"),
        other.publish("p", "right", revision=seen, message="mine"),
        return_exceptions=True,
    )
    [conflict] = [each for each in outcomes if isinstance(each, Conflict)]
    assert "it moved to version 2, in a publish by local in revision 2 (mine)" in conflict.message
    await client.rollback("p")
    with pytest.raises(Conflict):
        await client.publish("p", "the version is the same again, but it moved", revision=seen)
    await client.publish("unrelated", "x", revision=seen)


async def test_writers_on_two_nodes_lose_nothing_and_both_tell_their_clients(
    client, node, store, stack
):
    other = await node(store)
    host = await stack.enter_async_context(wires.websocket(other.server))
    await host.initialize()
    await client.publish("first", "x")
    assert (await host.receive())["method"] == "notifications/prompts/list_changed"
    writes = [each.publish("p", f"{id(each)} {n}") for n in range(15) for each in (client, other)]
    receipts = await asyncio.gather(*writes)
    assert sorted(receipt["revision"] for receipt in receipts) == list(range(2, 32))
    assert sorted(receipt["changes"][0]["to"] for receipt in receipts) == list(range(1, 31))


async def test_the_writes_of_a_batch_are_made_in_order(client, stack):
    wire = await stack.enter_async_context(wires.websocket(client.server))
    await wire.ask(
        [
            request("wsserver/publish", {"name": "p", "text": "x" * 99999, "label": "staging"}),
            request("wsserver/promote", {"name": "p@staging", "label": "production"}, 2),
        ]
    )
    assert (await client.get("p")).version == 1


async def test_a_draft_reaches_only_what_is_served(client, work):
    write(work, {"_unused.md": "secret"})
    await client.push(work)
    await client.publish("new", '{% include "_voice.md" %}')
    assert await text(client, "new") == "Be brief."
    with pytest.raises(InvalidPrompt, match="only the files that served prompts already use"):
        await client.publish("new", '{% include "_unused.md" %}')


BAD_CALLS = [
    ("promote", {"name": "p@1", "label": "3"}, "Invalid label"),
    ("promote", {"name": "p@1", "label": "v3"}, "Invalid label"),
    ("promote", {"name": "p@1", "label": "latest"}, "Invalid label"),
    ("promote", {"name": "p@9", "label": "a"}, "Unknown version"),
    ("promote", {"name": "p\0@1", "label": "a"}, "Unknown prompt"),
    ("promote", {"from": "nothing", "label": "a"}, "Unknown label"),
    ("promote", {"label": "a"}, "Invalid params"),
    ("publish", {"name": "../p", "text": "x"}, "Invalid name"),
    ("publish", {"name": "p", "text": "x", "message": "\0"}, "Invalid message"),
    ("rollback", {"name": "p@staging"}, "Invalid name"),
    ("rollback", {"name": "p", "label": "staging"}, "Unknown label"),
    ("archive", {"name": "q"}, "Unknown prompt"),
    ("history", {"cursor": "²"}, "Invalid params"),
    ("history", {"name": "\0"}, "Unknown prompt"),
    ("pull", {"label": "nothing"}, "Unknown label"),
    ("missing", {"digests": [1]}, "Invalid params"),
    ("upload", {"parts": [{"digest": "a" * 64, "start": 2**63, "text": ""}]}, "Invalid params"),
    ("push", {"files": {"a b.md": "x", "a-b.md": "y"}}, "Invalid push"),
    ("push", {"files": {"a.md": {"base64": "?"}}}, "Invalid push"),
    ("push", {"files": {"a.md": '{% include "../x" %}', "../x": ""}}, "Invalid prompt"),
    ("push", {"prompts": []}, "Invalid push"),
    ("push", {"manifest": "a" * 64}, "Invalid push"),
    ("push", {"prompts": [{"path": "../p.md", "source": "a" * 64, "files": {}}]}, "Invalid push"),
    ("push", {"prompts": [{"path": "p.md", "source": "a" * 64, "files": {}}]}, "Invalid push"),
]


async def test_bad_calls_are_explained_and_write_nothing(client, stack):
    await client.publish("p", "one")
    wire = await stack.enter_async_context(wires.websocket(client.server))
    forged = {"digest": "a" * 64, "start": 0, "text": "not what the digest says"}
    await wire.ask(request("wsserver/upload", {"parts": [forged]}))
    for method, params, start in BAD_CALLS:
        reply = await wire.ask(request(f"wsserver/{method}", params))
        assert reply["error"]["message"].startswith(start), (method, params)
    assert (await client.status())["revision"] == 1


async def test_a_folder_server_refuses_writes_and_says_why(server, work):
    async with wsserver.connect(server.url) as client:
        for write_call in (client.push(work), client.rollback("summarize"), client.history()):
            with pytest.raises(wsserver.Forbidden, match=r"serves a folder.*store="):
                await write_call


async def test_a_label_that_never_existed_is_no_conflict(client):
    assert (await client.publish("new", "text", revision=-1))["revision"] == 1
