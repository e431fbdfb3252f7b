"""Drafts that bring partials, and publishing a partial with all the prompts that use it."""

import pytest

import wsserver
from tests import wires
from tests.support import request, texts, write
from wsserver.access import tokens
from wsserver.prompt.files import File
from wsserver.writes import edited_files

TONE = "_tone.md"
INCLUDE = f'{{% include "{TONE}" %}}'
FILES = {TONE: "Be kind.", "a.md": f"A {INCLUDE}", "team/b.md": f"B {INCLUDE}", "plain.md": "Plain"}
BRIEF = {TONE: "Be brief."}


def digest(text):
    return File("", text.encode()).digest


@pytest.fixture
def serving(node, tmp_path, stack):
    """A client of a store with FILES. `ask` gives a call's result, and `refusal` its error."""

    async def serving(store=tmp_path / "store.db", files=FILES, token=None, **options):
        client = await node(store, token, **options)
        if files:
            await client.push(write(tmp_path / "work", files))
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        connecting = wires.websocket(client.server, additional_headers=headers)
        wire = await stack.enter_async_context(connecting)

        async def answer(key, method, params):
            reply = await wire.ask(request(f"wsserver/{method}", params))
            assert key in reply, reply
            return reply[key]

        client.ask = lambda method, **params: answer("result", method, params)
        client.refusal = lambda method, **params: answer("error", method, params)
        return client

    return serving


def moves(receipt):
    return [(each["name"], each["label"], each.get("to")) for each in receipt["changes"]]


async def served(client, *references):
    return [(await client.get(each)).text for each in references]


async def test_one_revision_changes_every_user_and_can_be_pulled_and_undone(
    serving, store, tmp_path
):
    client = await serving(store)
    [copy] = (await client.ask("partial", path=TONE))["copies"]
    assert copy["text"] == "Be kind."
    assert [user["name"] for user in copy["users"]] == ["a", "team/b"]
    edit = {"files": BRIEF, "replaces": {TONE: [copy["digest"]]}}

    plan = await client.ask("publishFiles", **edit, dryRun=True, diff=True)
    assert [[file["path"] for file in move["diff"]] for move in plan["changes"]] == [[TONE], [TONE]]
    receipt = await client.ask("publishFiles", **edit, plan=plan["plan"], writeId="once")
    assert moves(receipt) == [("a", "production", 2), ("team/b", "production", 2)]
    assert (receipt["revision"], receipt.get("warnings")) == (2, None)
    assert await served(client, "a", "team/b@latest") == ["A Be brief.", "B Be brief."]
    assert moves(await client.ask("publishFiles", **edit, writeId="once")) == moves(receipt)
    assert moves(await client.ask("publishFiles", **edit)) == []

    # A push of the folder, which lacks the edit, keeps it.
    await client.push(tmp_path / "work")
    assert await served(client, "a") == ["A Be brief."]
    await client.pull(tmp_path / "pulled")
    assert (tmp_path / "pulled" / TONE).read_text() == "Be brief."
    assert (await client.push(tmp_path / "pulled"))["changes"] == []

    await client.revert(2)
    assert await served(client, "a", "team/b") == ["A Be kind.", "B Be kind."]
    again = await client.refusal("publishFiles", **edit)
    assert {each["code"] for each in again["data"]["findings"]} == {"undone"}


async def test_a_draft_publishes_only_the_files_that_it_uses(serving):
    client = await serving(
        files=FILES | {"_other.md": "Other", "c.md": '{% include "_other.md" %}'}
    )
    files = {TONE: 'Be {% include "_new.md" %}.', "_new.md": "new", "_other.md": "Unrelated"}
    assert (await client.ask("preview", name="a", files=files))["files"] == ["_new.md", TONE]
    receipt = await client.ask("publish", name="a", text=f"Edited {INCLUDE}", base="a", files=files)
    assert moves(receipt) == [("a", "production", 2), ("team/b", "production", 2)]
    assert await served(client, "a@latest", "team/b", "c") == [
        "Edited Be new.",
        "B Be new.",
        "Other",
    ]

    unused = await client.refusal("publishFiles", files={"_lonely.md": "Lost"})
    assert "Cannot publish _lonely.md" in unused["message"]


async def test_a_label_is_filled_only_on_request_and_with_what_it_has_never_had(serving):
    client = await serving(files=FILES | {"own.md": INCLUDE, "gone.md": INCLUDE})
    await client.publish("a", f"Staged {INCLUDE}", label="staging")
    await client.publish("own", "No longer includes it", label="staging")
    await client.promote("gone", "staging")
    await client.unlabel("gone", "staging")
    plan = await client.ask("publishFiles", files=BRIEF, label="staging", dryRun=True)
    assert moves(plan) == [("a", "staging", 3)]

    filled = {"label": "staging", "fillFrom": "production"}
    found = await client.ask("partial", path=TONE, **filled)
    assert found["copies"][0]["users"] == [
        {"name": "a", "label": "staging", "version": 2},
        {"name": "team/b", "label": "production", "version": 1},
    ]
    plan = await client.ask("publishFiles", files=BRIEF, **filled, dryRun=True, diff=True)
    assert [[file["path"] for file in move["diff"]] for move in plan["changes"]] == [[TONE], [TONE]]
    receipt = await client.ask("publishFiles", files=BRIEF, **filled)
    assert moves(receipt) == [("a", "staging", 3), ("team/b", "staging", 2)]
    assert await served(client, "a@staging", "team/b") == ["Staged Be brief.", "B Be kind."]
    await client.promote_all("staging", "production")
    assert await served(client, "team/b") == ["B Be brief."]


async def test_an_edit_of_another_copy_is_a_conflict(serving):
    client = await serving()
    await client.ask("publishFiles", files={TONE: "Theirs"})
    for replaces in ([digest("Be kind.")], []):
        edit = {"files": BRIEF, "replaces": {TONE: replaces}, "overwrite": True}
        for method, more in (("publishFiles", {}), ("publish", {"name": "new", "text": INCLUDE})):
            error = await client.refusal(method, **edit, **more)
            assert f"its copy of {TONE} is not the one that this edit started" in error["message"]
    assert await served(client, "a") == ["A Theirs"]


@pytest.mark.parametrize("name", ["a", "newcomer"])
async def test_a_write_that_comes_between_compiling_and_saving_is_not_lost(
    serving, monkeypatch, name
):
    client, rebuild = await serving(), edited_files.rebuild

    async def overtaken(*arguments):
        await client.publish(name, f"Between {INCLUDE}")
        return await rebuild(*arguments)

    monkeypatch.setattr(edited_files, "rebuild", overtaken)
    error = await client.refusal("publishFiles", files=BRIEF)
    assert f"Conflict: {name}@production: since revision 1, it moved" in error["message"]
    assert await served(client, name, "team/b") == ["Between Be kind.", "B Be kind."]


async def test_a_text_that_breaks_one_user_changes_none(serving):
    declared = f"---\narguments: [x]\n---\n{{{{ x }}}} {INCLUDE}"
    client = await serving(files=FILES | {"strict.md": declared})
    error = await client.refusal("publishFiles", files={TONE: "Hello\n{{ who }}"})
    assert f"{TONE}:2: in strict, 'who' is not a declared argument" in error["message"]
    # For the others it is a new argument, which their callers do not give.
    error = await client.refusal("publishFiles", files={TONE: "{{ x }}"})
    assert [(each["code"], each["name"]) for each in error["data"]["findings"]] == [
        ("breaking", "a"),
        ("breaking", "team/b"),
    ]
    assert (await client.status())["revision"] == 1


async def test_a_canary_of_one_user_stops_the_edit_of_all(serving):
    client = await serving()
    await client.publish("a", f"Candidate {INCLUDE}", label="staging")
    await client.promote("a@staging", "production", percent=5)
    error = await client.refusal("publishFiles", files=BRIEF, overwrite=True)
    assert [(each["code"], each["name"]) for each in error["data"]["findings"]] == [("canary", "a")]
    assert await served(client, "team/b") == ["B Be kind."]


async def test_the_gate_takes_the_verdict_on_a_draft_with_no_text(serving):
    cases = "---\ntests: [{provider: echo, assert: [{type: contains, value: Be}]}]\n---\n"
    client = await serving(files=None, require_tests=True)
    draft = {"name": "p", "text": cases + INCLUDE, "files": {TONE: "Be kind."}}
    await client.ask("test", **draft)
    await client.ask("publish", **draft)
    assert "untested" in (await client.refusal("publishFiles", files=BRIEF))["message"]
    assert (await client.ask("test", name="p", files={TONE: "No"}))["status"] == "failed"
    assert (await client.ask("test", name="p", files=BRIEF))["status"] == "passed"
    assert moves(await client.ask("publishFiles", files=BRIEF)) == [("p", "production", 2)]


async def test_a_token_with_prefixes_changes_and_sees_only_its_own(serving, tmp_path):
    file = tmp_path / "tokens.json"
    owner_key = tokens.create(file, "owner", "promote")
    key = tokens.create(file, "team", "promote", ["team/"])
    owner = await serving(token=owner_key, tokens=file)
    team = await serving(files=None, token=key, tokens=file)
    [copy] = (await team.ask("partial", path=TONE))["copies"]
    assert [user["name"] for user in copy["users"]] == ["team/b"]
    receipt = await team.ask("publishFiles", files=BRIEF)
    assert moves(receipt) == [("team/b", "production", 2)]
    assert "another stays in prompts outside this write" in receipt["warnings"][0]
    assert await served(owner, "a") == ["A Be kind."]
    copies = (await owner.ask("partial", path=TONE))["copies"]
    assert [each["text"] for each in copies] == ["Be kind.", "Be brief."]


async def test_a_prompt_that_another_includes_is_changed_with_it(serving):
    client = await serving(files={"inner.md": "In", "outer.md": 'Out {% include "inner.md" %}'})
    await client.ask("publishFiles", files={"inner.md": "New"})
    assert await served(client, "inner", "outer") == ["New", "Out New"]


async def test_a_folder_previews_a_partial_and_keeps_its_files(start, tmp_path):
    server = await start(wsserver.Registry(write(tmp_path / "work", FILES)))
    async with wires.websocket(server) as wire:
        found = await wire.ask(request("wsserver/partial", {"path": TONE}))
        assert found["result"]["copies"][0]["users"][0] == {"name": "a", "label": "production"}
        preview = await wire.ask(request("wsserver/preview", {"name": "a", "files": BRIEF}))
        assert texts(preview["result"]) == ["A Be brief."]
        refused = await wire.ask(request("wsserver/publishFiles", {"files": BRIEF}))
        assert "takes no writes" in refused["error"]["message"]


async def test_bad_files_are_refused(serving):
    client = await serving()
    bad = {
        "outside the prompt folder": {"../_a.md": ""},
        "hidden files": {".git/config": ""},
        "write it as '_a.md'": {"./_a.md": ""},
        "texts, by path": {TONE: 1},
        "up to 100": {f"_{number}.md": "" for number in range(101)},
    }
    for reason, files in bad.items():
        assert reason in (await client.refusal("preview", name="a", files=files))["message"]
        assert reason in (await client.refusal("publishFiles", files=files))["message"]
    error = await client.refusal("publishFiles", files=BRIEF, replaces={TONE: "0" * 64})
    assert "a list of digests" in error["message"]
    assert '"text" must be' in (await client.refusal("preview", name="a"))["message"]
    assert "Unknown prompt" in (await client.refusal("preview", name="x", files=BRIEF))["message"]
