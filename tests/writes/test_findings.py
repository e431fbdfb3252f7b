"""What refuses a write, how it is accepted, and what the history then says."""

import asyncio
import os
import pty
import subprocess
from datetime import UTC, datetime, timedelta

import orjson
import pytest

from tests import wires
from tests.proxy import Proxy
from tests.support import WSSERVER, request, write, wsserver
from tests.timing import DEADLINE
from wsserver import Conflict, InvalidArguments, NotFound, Unavailable, WsserverError, connect
from wsserver.access import tokens
from wsserver.client import connection


@pytest.fixture
async def client(node, store):
    return await node(store)


@pytest.fixture
async def other(client, node, store, tmp_path):
    """A second author, on a second node."""
    file = tmp_path / "tokens.json"
    return await node(store, tokens.create(file, "other", "promote"), tokens=file)


@pytest.fixture
def push(client, tmp_path):
    return lambda files, **options: client.push(write(tmp_path / "work", files), **options)


@pytest.fixture
def command(client):
    return lambda *arguments: wsserver(*arguments, "--url", client.server.url)


async def refused(call):
    with pytest.raises(WsserverError) as raised:
        await call
    return [each["code"] for each in raised.value.findings]


async def text(client, name="p"):
    return (await client.get(name)).text


async def test_a_fix_does_not_make_it_forget_the_bad_version(client, push):
    for each in ("Good", "Bad"):
        await push({"p.md": each})
    await client.rollback("p")
    await push({"p.md": "Fixed"})
    for call in (
        push({"p.md": "Bad"}),
        client.publish("p", "Bad"),
        client.promote("p@2", "production"),
    ):
        assert await refused(call) == ["undone"]


@pytest.mark.parametrize(
    "again",
    [
        "Bad\nnews",
        "Bad\nnews\n\n",
        "Bad \nnews\t\n",
        "---\ndescription: New\ntests:\n- assert: [{type: contains, value: a}]\n---\nBad\nnews\n",
    ],
)
async def test_what_no_model_sees_is_no_fix(client, push, again):
    for each in ("Good", "Bad\nnews\n"):
        await push({"p.md": each})
    await client.rollback("p")
    assert await refused(push({"p.md": again})) == ["undone"]
    await push({"p.md": "Good\nnews\n"})


@pytest.mark.parametrize(
    "front", ["config: { model: m, top_p: 1.0 }", 'config:\n  model: "m"  # Cheap\n  top_p: 1']
)
async def test_a_formatter_fixes_nothing(client, push, front):
    for each in ("Good", "Bad news"):
        await push({"p.md": "---\nconfig: {model: m, top_p: 1}\n---\n" + each})
    await client.revert()
    assert await refused(push({"p.md": f"---\n{front}\n---\n\nBad\nnews{{# Sic #}}"})) == ["undone"]


@pytest.mark.parametrize("again", ["<!-- role: user -->\nBad {{ x }}", "Bad {{-x-}}"])
async def test_another_spelling_of_a_template_fixes_nothing(client, push, again):
    for each in ("Good {{ x }}", "Bad {{ x }}"):
        await push({"p.md": each})
    await client.revert()
    assert await refused(push({"p.md": again})) == ["undone"]
    await push({"p.md": "Better {{ x }}"})


async def test_a_bare_revert_undoes_all_of_an_archive(client, push):
    await push({"p.md": "Text"})
    await client.promote("p@1", "eu")
    await client.archive("p")
    await client.revert()
    assert (await client.get("p@eu")).text == "Text"


async def test_a_text_with_no_base_replaces_no_one_elses_edit(client, other):
    for author, text in ((client, "One"), (other, "Two"), (client, "Three")):
        await author.publish("p", text)
    await other.publish("p", "Three, edited", base="p@3")
    assert await refused(client.publish("p", "Four")) == ["discards"]
    await client.publish("p", "Four", based_on=4)


async def test_an_edit_of_anothers_undone_version_is_refused(client, other):
    for each in ("Good", "Bad"):
        await client.publish("p", each)
    await client.revert()
    assert await refused(other.publish("p", "Bad and more", base="p@2")) == ["discards"]
    await client.publish("p", "Fixed", base="p@2")


async def test_an_unset_variable_is_not_the_current_folder(command):
    done = await command("push", "", "--prune")
    assert (done.returncode, "it is empty" in done.stderr) == (2, True)


async def test_an_undone_description_can_be_written_anew(client, push):
    for each in ("Good", "Bad"):
        await push({"p.md": f"---\ndescription: {each}\n---\nText"})
    await client.rollback("p")
    await push({"p.md": "---\ndescription: Better\n---\nText"})


@pytest.mark.parametrize("through_staging", [False, True])
@pytest.mark.parametrize(
    "edit",
    [
        {"q.md": "Other"},
        {"_tone.md": "Kinder"},
        {"p.md": '---\ndescription: New\n---\nBad{% include "_tone.md" %}'},
    ],
)
@pytest.mark.parametrize(
    "by_hand", [("promote", "p@1", "production"), ("unlabel", "p", "production")]
)
async def test_no_other_edit_takes_back_a_move_made_by_hand(
    client, push, by_hand, edit, through_staging
):
    async def release(files):
        await push(files, label="staging" if through_staging else "production")
        if through_staging:
            await client.promote_all("staging", "production")

    for each in ("Good", "Bad"):
        await release({"p.md": each + '{% include "_tone.md" %}', "_tone.md": "Kind"})
    await getattr(client, by_hand[0])(*by_hand[1:])
    assert {*await refused(release(edit))} == {"discards"}
    await release({"p.md": "Fixed"})


async def test_a_prompt_is_pruned_and_added_again_through_staging(client, push, tmp_path):
    async def release(files, **options):
        await push(files, label="staging", prune=True)
        return await client.promote_all("staging", "production", prune=True, **options)

    for _ in range(2):
        await release({"p.md": "P", "q.md": "Q"})
        (tmp_path / "work/q.md").unlink()
        await release({})
    assert (await push({"q.md": "Q"}, dry_run=True))["findings"] == []
    (tmp_path / "work/q.md").unlink()
    await client.revert()
    assert await refused(release({})) == ["undone"]


async def test_reverting_an_older_revision_does_not_lead_to_what_was_undone(client, push):
    for each in ("Good", "Bad", "Good", "Bad"):
        await push({"p.md": each})
    await client.rollback("p")
    assert await refused(client.revert(3)) == ["undone"]


async def test_a_revert_that_had_nothing_to_do_does_nothing_when_it_is_sent_again(client):
    for each in ("Good", "Bad"):
        await client.publish("p", each)
    await client.revert()
    async with wires.websocket(client.server) as wire:
        first = await wire.ask(request("wsserver/revert", {"writeId": "late"}))
        await client.publish("p", "Fixed")
        again = await wire.ask(request("wsserver/revert", {"writeId": "late"}))
        slip = await wire.ask(request("wsserver/revert", {"revision": 2}))
    assert again["result"] == first["result"] | {"replayed": True}
    assert 'is "target"' in slip["error"]["message"]
    assert await text(client) == "Fixed"


async def test_a_revision_that_does_not_exist_is_no_precondition(client):
    with pytest.raises(NotFound, match="the newest is 0"):
        await client.publish("p", "One", revision=7)


async def test_a_bare_revert_that_leaves_the_change_standing_fails(client, command):
    await client.publish("p", "One")
    done = await command("revert")
    assert (done.returncode, "--prune would remove it" in done.stdout) == (1, True)


async def test_a_revert_of_a_revert_is_undone_and_can_itself_be_undone(client, push):
    for each in ("Good", "Bad"):
        await push({"p.md": each})
    undoing = (await client.revert())["revision"]
    assert await refused(client.revert(undoing)) == ["undone"]
    await client.revert(undoing, accept=["undone"])
    await client.revert()
    assert await text(client) == "Good"


async def test_an_undone_partial_does_not_come_back_in_a_new_prompt(client, push):
    uses = '{% include "_tone.md" %}'
    await push({"p.md": uses, "_tone.md": "Polite"})
    await push({"_tone.md": "Rude"})
    await client.revert()
    await push({"new.md": uses}, label="staging")
    assert await refused(client.promote("new@staging", "production")) == ["undone"]
    await client.promote("p@2", "production", percent=5, accept=["undone"])
    assert "findings" not in await client.promote("p@2", "production")


async def test_cases_that_came_with_a_bad_text_may_stay(client, push):
    head, cases = "---\ntests: _cases.yaml\n---\n", "- assert: [{type: contains, value: %s}]"
    await push({"p.md": head + "Good", "_cases.yaml": cases % "a"})
    await push({"p.md": head + "Bad", "_cases.yaml": cases % "b"})
    await client.revert()
    assert "findings" not in await push({"p.md": head + "Fixed"})


async def test_the_second_of_two_rollbacks_goes_no_further(client, other):
    for each in ("Ancient", "Good", "Bad"):
        await client.publish("p", each)
    await client.rollback("p")
    for second in (client, other):
        assert await refused(second.rollback("p")) == ["further-back"]
    assert await text(client) == "Good"


@pytest.mark.parametrize("hotfix", ["publish", "push"])
async def test_an_edit_of_an_older_version_does_not_replace_a_hotfix(client, other, push, hotfix):
    await push({"p.md": "Base"})
    await (client.publish("p", "Hotfix") if hotfix == "publish" else push({"p.md": "Hotfix"}))
    await other.publish("p", "Edit", base="p@1", label="staging")
    assert await refused(other.promote("p@staging", "production")) == ["discards"]
    assert await refused(other.promote("p@staging", "production", percent=5)) == ["discards"]
    await other.publish("p", "Both", base="p@2", label="merged")
    await other.promote("p@merged", "production")


async def test_a_text_that_builds_on_nothing_does_not_replace_its_namesake(client):
    await client.publish("p", "First")
    async with wires.websocket(client.server) as wire:
        draft = {"name": "p", "text": "Second", "label": "staging", "merged": []}
        await wire.ask(request("wsserver/publish", draft))
    assert await refused(client.promote("p@staging", "production")) == ["discards"]


async def test_a_colleagues_pushed_hotfix_outlasts_the_next_release(client, other, push, tmp_path):
    await push({"p.md": "Base"}, label="staging")
    await client.promote_all("staging", "production")
    await other.push(write(tmp_path / "branch", {"p.md": "Hotfix"}))
    await push({"p.md": "Next"}, label="staging")
    assert await refused(client.promote_all("staging", "production")) == ["discards"]
    for each in ("Hotfix", "Hotfix, and next"):
        await push({"p.md": each}, label="staging")
    await client.promote_all("staging", "production")


async def test_a_prune_through_staging_keeps_another_folders_prompt(client, push, tmp_path):
    await push({"p.md": "P", "old.md": "Old"})
    await client.pull(theirs := tmp_path / "theirs")
    await client.push(write(theirs, {"new.md": "Theirs"}))
    (tmp_path / "work/old.md").unlink()
    await push({}, label="staging")
    with pytest.raises(Conflict) as raised:
        await client.promote_all("staging", "production", prune=True)
    assert [each["name"] for each in raised.value.findings] == ["new"]


async def test_renaming_an_undone_partial_is_no_fix(client, push):
    for each in ("Polite", "Rude"):
        await push({"p.md": '{% include "_a.md" %}', "_a.md": each})
    await client.revert()
    assert await refused(push({"p.md": '{% include "_b.md" %}', "_b.md": "Rude"})) == ["undone"]


async def test_a_base_that_is_another_prompt_builds_on_nothing(client):
    for name in "pq":
        await client.publish(name, "First")
    assert await refused(client.publish("p", "Second", base="q@1")) == ["discards"]


async def test_what_was_staged_before_a_hotfix_does_not_replace_it(client, push):
    await push({"p.md": "Base"})
    await push({"p.md": "Staged"}, label="staging")
    await push({"p.md": "Hotfix"})
    assert await refused(client.promote_all("staging", "production")) == ["discards"]


async def test_ordinary_releases_need_nothing(client, other, push):
    for each in ("One", "Two", "One", "Three"):
        await push({"p.md": each}, label="staging")
        await other.promote_all("staging", "production")
    await other.promote("p@1", "production")
    for each in ("Four", "Five"):
        await client.publish("q", each, label="staging")
        await other.promote("q@staging", "production")
    assert not any("accepted" in each for each in await client.revisions())


async def test_all_findings_come_at_once_and_each_code_is_accepted_alone(client, command):
    await client.publish("p", "Base")
    await client.publish("p", "{{ x }}", accept=["breaking"])
    await client.rollback("p")
    await client.publish("p", "Hotfix")
    promote = "promote", "p@2", "production"
    for more in ([], ["--dry-run"], ["--accept", "undone"], ["--overwrite"]):
        done = await command(*promote, "--json", *more)
        findings = orjson.loads(done.stdout)["findings"]
        assert done.returncode == 1
        assert [(f["code"], f["name"], f["label"]) for f in findings] == [
            (code, "p", "production") for code in ("undone", "discards", "breaking")
        ]
    assert done.stderr.endswith("To go ahead, pass --accept breaking\n")
    with pytest.raises(Conflict, match=r"accept=\['undone', 'discards', 'breaking'\]"):
        await client.promote("p@2", "production")

    accepting = "--overwrite", "--accept", "breaking", "--accept", "untested"
    assert (await command(*promote, *accepting)).returncode == 0
    [entry] = await client.revisions(limit=1)
    assert entry["accepted"] == ["undone", "discards", "breaking"]
    assert "accepting undone, discards, breaking" in (await command("history")).stdout


async def test_renaming_an_optional_argument_breaks_its_callers(client):
    await client.publish("p", "---\narguments: [{name: tone, default: kind}]\n---\n{{ tone }}")
    renamed = "---\narguments: [{name: style, default: kind}]\n---\n{{ style }}"
    assert await refused(client.publish("p", renamed)) == ["breaking"]


@pytest.mark.parametrize(("answer", "code", "served"), [("y", 0, "1"), ("", 1, "2")])
async def test_a_terminal_asks(node, tmp_path, answer, code, served):
    client = await node(tmp_path / "store.db")
    for each in "123":
        await client.publish("p", each)
    await client.rollback("p")
    person, terminal = pty.openpty()
    os.write(person, f"{answer}\n".encode())
    line = [*WSSERVER, "rollback", "p", "--url", client.server.url]
    streams = {"stdin": terminal, "stderr": terminal, "stdout": subprocess.DEVNULL}
    done = await asyncio.to_thread(subprocess.run, line, timeout=DEADLINE, **streams)
    shown = os.read(person, 10_000).decode()
    os.close(person), os.close(terminal)
    assert "already rolled back by local" in shown
    assert "Accept 'further-back'" in shown
    assert (done.returncode, await text(client)) == (code, served)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"dry_run": True}, """no "dry_run"; did you mean 'dryRun'?"""),
        ({"percent": 10}, 'no "percent"'),
        ({"guard": False}, 'needs a "share"'),
        ({"accept": ["undon"]}, "did you mean 'undone'?"),
        ({"accept": ["conflict"]}, "cannot be accepted"),
        ({"accept": "undone"}, "must be an array"),
    ],
)
async def test_a_write_refuses_what_it_does_not_know(client, params, message):
    await client.publish("p", "New", label="staging")
    async with wires.websocket(client.server) as wire:
        asked = {"name": "p@staging", "label": "production", **params}
        assert message in (await wire.ask(request("wsserver/promote", asked)))["error"]["message"]
    assert (await client.status())["revision"] == 1


async def test_a_write_id_is_for_one_write(client):
    async with wires.websocket(client.server) as wire:
        first = {"name": "p", "text": "One", "writeId": "same"}
        await wire.ask(request("wsserver/publish", first))
        again = await wire.ask(request("wsserver/publish", first | {"message": "Again"}))
        another = await wire.ask(request("wsserver/publish", first | {"text": "Two"}))
    assert again["result"]["replayed"]
    assert "another write has it" in another["error"]["message"]


async def test_a_command_finds_out_what_happened_after_a_lost_reply(client):
    for each in "123":
        await client.publish("p", each)
    async with Proxy(client.server.port) as proxy:
        proxy.cuts_at = lambda data: b'"changes"' in data
        done = await wsserver("rollback", "p", "--url", proxy.url)
    assert (done.returncode, proxy.cuts_at, await text(client)) == (0, None, "2")
    assert "v3 -> v2" in done.stdout


async def test_a_receipt_that_is_sent_again_says_all_that_it_said(client, push):
    await push({"p.md": "Good"})
    await push({"p.md": "Bad", "new.md": "New"})
    async with wires.websocket(client.server) as wire:
        for method, params, key in [
            ("revert", {}, "kept"),
            ("promote", {"name": "p@1", "label": "prodution"}, "warnings"),
        ]:
            asked = request(f"wsserver/{method}", {**params, "writeId": method})
            first, again = [(await wire.ask(asked))["result"] for _ in range(2)]
            assert (key in first, again) == (True, first | {"replayed": True})


async def test_a_write_that_cannot_find_out_says_so(client, monkeypatch):
    monkeypatch.setattr(connection, "RESEND_SECONDS", 0.3)
    async with Proxy(client.server.port) as proxy, connect(proxy.url) as far:

        def goes_down(data):
            proxy.is_down = b'"changes"' in data
            return proxy.is_down

        proxy.cuts_at = goes_down
        with pytest.raises(Unavailable, match="the history will show if this write was made"):
            await far.publish("p", "One")


async def test_a_bare_revert_undoes_the_labels_last_change_once(client, other, command, push):
    await push({"p.md": "Ancient", "q.md": "Ancient"})
    await push({"p.md": "Good", "q.md": "Good"})
    await push({"p.md": "Bad", "q.md": "Bad"})
    for each in ("Later", "Last"):
        await push({"p.md": each}, label="staging")
    await other.rollback("q")
    assert (await command("revert")).stdout == (
        "p@production  v3 -> v2\nRevision 7: 1 label moved, to undo revision 3\n"
    )
    await other.rollback("q", accept=["further-back"])
    done = await command("revert")
    assert (done.returncode, done.stdout) == (
        0,
        "Nothing to change: revision 3 is already undone\n",
    )
    assert (await client.revert(label="staging"))["target"] == 5
    assert [await text(client, name) for name in ("p", "p@staging")] == ["Good", "Later"]
    with pytest.raises(NotFound, match="did you mean 'staging'"):
        await client.revert(label="stagign")
    with pytest.raises(InvalidArguments, match="not both"):
        await client.revert(3, label="staging")


async def test_a_bare_revert_ends_a_canary_and_goes_no_further(client):
    for each in ("Ancient", "Base"):
        await client.publish("p", each)
    await client.publish("p", "New", label="staging")
    await client.promote("p@staging", "production", percent=5)
    assert (await client.revert())["changes"][0]["canary"]["event"] == "ended"
    assert (await client.revert())["changes"] == []
    assert await refused(client.promote("p@staging", "production")) == ["undone"]


async def test_the_history_is_filtered(client, other, command):
    await client.publish("p", "One")
    await other.publish("p", "Two", label="staging")
    await other.publish("q", "Three")

    async def revisions(*name, **only):
        return [each["revision"] for each in (await client.history(*name, **only))["changes"]]

    now = datetime.now(UTC)
    assert await revisions(label="production") == [3, 1]
    assert await revisions(author="other") == await revisions(since=1) == [3, 2]
    assert await revisions("p", author="other", since="2h") == [2]
    assert await revisions(since=str(now.date() - timedelta(days=1))) == [3, 2, 1]
    assert await revisions(since=now + timedelta(minutes=5)) == []
    shown = await command("history", "--label", "staging", "--since", "1d", "--author", "other")
    assert shown.stdout.count("Revision") == 1
    assert (await command("history", "--author", "nobody")).stdout == "No move matches\n"
    assert "did you mean 'other'?" in (await command("history", "--author", "Other")).stdout
    with pytest.raises(InvalidArguments, match="such as 30m"):
        await client.history(since="last night")
    with pytest.raises(NotFound, match="did you mean 'production'"):
        await client.history(label="prodution")


@pytest.mark.parametrize("way", ["promote", "push", "publish"])
async def test_a_second_person_does_not_undo_a_return_to_an_older_version(client, other, push, way):
    await push({"p.md": "Good"})
    await push({"p.md": "Bad"})
    await {
        "promote": lambda: client.promote("p@1", "production"),
        "push": lambda: push({"p.md": "Good"}),
        "publish": lambda: client.publish("p", "Good", base="p"),
    }[way]()
    for undoing in (other.rollback("p"), other.revert()):
        assert await refused(undoing) == ["further-back"]
    await client.rollback("p")
    assert await text(client) == "Bad"


async def test_an_undone_change_is_known_after_many_other_undoings(client, push):
    await push({"p.md": "Good."})
    for number in range(8):
        await push({"p.md": f"Good.\nBad {number}."})
        await client.revert()
    assert await refused(push({"p.md": "Good.\nBad 0.\nThanks."})) == ["undone"]


async def test_a_strangers_folder_does_not_replace_the_first_push(other, push, tmp_path):
    await push({"p.md": "Mine"})
    assert await refused(other.push(write(tmp_path / "theirs", {"p.md": "Theirs"}))) == ["discards"]


@pytest.mark.parametrize("again", ["- Be blunt.", "**Be blunt.**", "Be blunt! Sign off."])
async def test_an_undone_sentence_is_known_in_other_formatting(client, push, again):
    await push({"p.md": "Greet."})
    await push({"p.md": "Greet.\nBe blunt"})
    await client.rollback("p")
    assert await refused(push({"p.md": f"Greet.\n{again}"})) == ["undone"]


async def test_an_edit_does_not_bring_back_what_a_promotion_went_back_from(other, push):
    await push({"p.md": "Good."})
    await push({"p.md": "Good. Bad."})
    await other.promote("p@1", "production")
    assert await refused(push({"p.md": "Good. Bad. More."})) == ["discards"]
    await push({"p.md": "Good. Mended."})


async def test_a_conflict_names_every_file_that_accepting_it_takes_back(other, push, tmp_path):
    await push({"p.md": 'One {% include "_t.md" %}', "_t.md": "T1"})
    await other.pull(theirs := tmp_path / "theirs")
    await other.push(write(theirs, {"p.md": 'Two {% include "_t.md" %}', "_t.md": "T2"}))
    with pytest.raises(Conflict, match=r"p\.md changed both.* takes back its change to _t\.md"):
        await push({"p.md": 'Mine {% include "_t.md" %}'})


async def test_a_value_is_not_taken_for_the_number_of_a_list_item(client, push):
    for value in (0, 1):
        await push({"p.md": f"1. Count.\n2. Stop at:\n{value}"})
    await client.rollback("p")
    await push({"p.md": "1. Count.\n2. Stop at:\n2"})
    assert (await text(client)).endswith("2")
