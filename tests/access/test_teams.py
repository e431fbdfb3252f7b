"""Tokens that are confined to prefixes, and protected labels."""

import asyncio
import hashlib
import json

import pytest

import wsserver
from tests import wires
from tests.proposals.support import held, require_approval
from tests.support import encode, eventually, modern, request, write
from wsserver.access import tokens
from wsserver.prompt.files import File
from wsserver.protocol import listing
from wsserver.protocol.spec import METHODS

# All that is the other team's has this word in it, in any letter case.
SECRET = "secret"
PARTIAL = "A secret partial"
PARTIAL_DIGEST = File("", PARTIAL.encode()).digest
OTHERS = {
    "_other/voice.md": PARTIAL,
    "other/secret.md": '---\ndescription: Secret\n---\n{% include "_other/voice.md" %}{{ x }}',
    "other/archived-secret.md": "Secret",
    "other/tested-secret.md": "---\ntests: [{description: Secret}]\n---\nSecret",
    "Billing/secret.md": "Secret",
    "billing-secret.md": "Secret",
}
OWN = {"billing/a.md": "A", "billing/b.md": "B"}
THEFT = '{% include "_other/voice.md" %}'


@pytest.fixture
def file(tmp_path):
    return tmp_path / "tokens.json"


@pytest.fixture
async def owner(node, store, file, tmp_path, provider):
    token = tokens.create(file, "owner", "promote")
    client = await node(store, token, tokens=file, tools=True, models=["openai:a"])
    await client.push(write(tmp_path / "others", OTHERS), message="Secret plans")
    await client.push(write(tmp_path / "all", OTHERS | OWN))
    await client.publish("other/secret", "Secret {{ x }}", label="secret-label")
    await client.archive("other/archived-secret")
    await client.get("other/secret", {"x": "1"})
    return client


@pytest.fixture
def key(file):
    return tokens.create(file, "billing", "promote", ["billing/"])


@pytest.fixture
async def team(owner, key, stack):
    return await stack.enter_async_context(wsserver.connect(owner.server.url, token=key))


def manifest(text):
    source = hashlib.sha256(text.encode()).hexdigest()
    return [
        {"path": "billing/c.md", "source": source, "files": {"_other/voice.md": PARTIAL_DIGEST}}
    ]


THEM = {"name": "other/secret"}
FORBIDDEN = 4003
# For each method, calls that reach for the other team, and the code of the error, if one is due.
ATTEMPTS = {
    "prompts/get": [
        ({"name": f"other/secret{at}"}, FORBIDDEN) for at in ("", "@1", "@latest", "x")
    ],
    "prompts/list": [({}, None)],
    "completion/complete": [
        ({"ref": {"type": "ref/prompt", **THEM}, "argument": {"name": "x"}}, FORBIDDEN)
    ],
    "tools/list": [({}, None)],
    "tools/call": [
        ({"name": "list_prompts"}, None),
        ({"name": "list_prompts", "arguments": {"query": "secret"}}, None),
        ({"name": "get_prompt", "arguments": {**THEM, "arguments": {"x": "1"}}}, None),
    ],
    "initialize": [({}, None)],
    "ping": [({}, None)],
    "server/discover": [({}, None)],
    "subscriptions/listen": [({"notifications": {"promptsListChanged": True}}, None)],
    "notifications/initialized": [({}, None)],
    "notifications/cancelled": [({}, None)],
    "wsserver/authenticate": [({"token": ""}, 4001)],
    "wsserver/status": [({}, None)],
    "wsserver/heartbeat": [({}, None)],
    "wsserver/watch": [({"label": label}, None) for label in ("production", "latest")],
    "wsserver/acknowledge": [({"id": "1", "error": "Not mine"}, None)],
    "wsserver/report": [({"renders": []}, None)],
    "wsserver/clients": [({}, None)],
    "wsserver/rollout": [({"revision": 4}, None)],
    "wsserver/stats": [({}, None), (THEM, FORBIDDEN)],
    "wsserver/revisions": [({}, None)],
    "wsserver/compare": [({"from": "production", "to": "latest"}, None)],
    "wsserver/pull": [
        ({}, None),
        ({"prefixes": ["b"]}, None),
        ({"prefixes": ["other/"]}, FORBIDDEN),
    ],
    "wsserver/history": [
        ({}, None),
        ({"label": "production", "since": "1h"}, None),
        (THEM, FORBIDDEN),
    ],
    "wsserver/diff": [
        ({"from": "billing/a", "to": "other/secret"}, FORBIDDEN),
        ({"from": "other/secret", "to": "billing/a"}, FORBIDDEN),
    ],
    "wsserver/ancestor": [({**THEM, "a": 1, "b": 1}, FORBIDDEN)],
    "wsserver/archived": [({}, None)],
    "wsserver/edit": [({"text": THEFT}, None)],
    "wsserver/source": [(THEM, FORBIDDEN)],
    "wsserver/partial": [({"path": path}, None) for path in ("_other/voice.md", "other/secret.md")],
    "wsserver/missing": [({"digests": [PARTIAL_DIGEST]}, None)],
    "wsserver/changed": [
        ({"files": [["billing/a", 1, "_other/voice.md", PARTIAL_DIGEST]]}, None),
        ({"files": [["other/secret", 1, "other/secret.md", None]]}, FORBIDDEN),
    ],
    "wsserver/preview": [
        ({**THEM, "text": "x"}, FORBIDDEN),
        ({"name": "billing/a", "text": THEFT}, 4022),
        ({"name": "billing/a", "text": THEFT, "base": "other/secret"}, FORBIDDEN),
    ],
    "wsserver/run": [
        (THEM, FORBIDDEN),
        ({"name": "billing/a", "text": THEFT}, 4022),
        ({"name": "billing/a", "text": THEFT, "base": "other/secret"}, FORBIDDEN),
    ],
    "wsserver/test": [
        (THEM, FORBIDDEN),
        ({"name": "billing/a", "casesOf": THEM["name"]}, FORBIDDEN),
        ({"name": "billing/a", "on": THEM["name"]}, FORBIDDEN),
        ({"name": "billing/a", "text": THEFT}, 4022),
        ({"name": "billing/a", "text": "---\ntests: file://_other/voice.md\n---\nx"}, None),
    ],
    "wsserver/suites": [({}, None), (THEM, FORBIDDEN)],
    "wsserver/outcomes": [({**THEM, "digest": PARTIAL_DIGEST, "model": "openai:a"}, FORBIDDEN)],
    "wsserver/comparison": [
        (THEM, FORBIDDEN),
        ({"name": "billing/a", "against": THEM["name"]}, FORBIDDEN),
        ({"name": "billing/a", "text": THEFT}, 4022),
    ],
    "wsserver/cases": [
        (THEM, FORBIDDEN),
        ({"name": "billing/a", "text": THEFT, "base": "other/secret"}, FORBIDDEN),
        (
            {
                "name": "billing/a",
                "text": "---\ntests: {vars: {x: file://_other/voice.md}}\n---\nx",
            },
            None,
        ),
    ],
    "wsserver/upload": [
        ({"parts": [{"digest": manifest(THEFT)[0]["source"], "start": 0, "text": THEFT}]}, None)
    ],
    "wsserver/push": [
        ({"files": {"other/secret.md": "Mine"}}, FORBIDDEN),
        ({"files": OWN, "prefixes": ["other/"], "prune": True}, FORBIDDEN),
        ({"files": OWN, "prune": True}, None),
        ({"prompts": manifest(THEFT)}, -32602),
    ],
    "wsserver/publish": [
        ({**THEM, "text": "Mine"}, FORBIDDEN),
        ({"name": "billing/a", "text": THEFT}, 4022),
        ({"name": "billing/a", "text": THEFT, "base": "other/secret"}, FORBIDDEN),
        ({"name": "billing/a", "text": "A", "label": "mine"}, None),
    ],
    "wsserver/publishFiles": [
        ({"files": {"_other/voice.md": "Mine"}}, -32602),
        ({"files": {"billing/a.md": THEFT}}, 4022),
    ],
    "wsserver/promote": [
        ({"name": "other/secret@1", "label": "mine"}, FORBIDDEN),
        ({"from": "mine", "label": "production", "prune": True}, None),
        ({"from": "latest", "label": "production", "accept": ["discards"]}, None),
    ],
    "wsserver/pause": [(THEM, FORBIDDEN)],
    "wsserver/rollback": [(THEM, FORBIDDEN)],
    "wsserver/revert": [({"target": n, "prune": True}, FORBIDDEN) for n in (1, 3, 4)]
    + [({}, None)],
    "wsserver/unlabel": [({**THEM, "label": "production"}, FORBIDDEN)],
    "wsserver/archive": [(THEM, FORBIDDEN)],
    "wsserver/proposals": [({}, None), ({"all": True}, None)],
    "wsserver/proposal": [({"id": n}, -32602) for n in (1, 2)],
    "wsserver/approve": [({"id": n}, -32602) for n in (1, 2)],
    "wsserver/reject": [({"id": n, "message": "No"}, -32602) for n in (1, 2)],
}


async def test_no_method_shows_or_changes_another_teams_prompts(owner, key, file, stack):
    assert ATTEMPTS.keys() == METHODS.keys()
    theirs = tokens.create(file, "secret-team", "read", ["other/"])
    watching = wsserver.connect(owner.server.url, token=theirs, name="secret-agent")
    await (await stack.enter_async_context(watching)).replica()
    # One proposal is all theirs, and one partly. They stay open when the policy is turned off.
    await require_approval(owner)
    for files in ({"other/new-secret.md": "Secret"}, {"billing/new.md": "New"}):
        await held(owner.push(write(file.parent / "proposed", files)))
    await require_approval(owner, False)
    before = (await owner.history())["changes"]
    headers = {"Authorization": f"Bearer {key}"}
    for method, attempts in ATTEMPTS.items():
        for params, code in attempts:
            message = request(method, params)
            is_modern = method in ("server/discover", "subscriptions/listen")
            async with wires.websocket(owner.server, additional_headers=headers) as wire:
                reply = await wire.ask(modern(message) if is_modern else message)
            assert reply.get("error", {}).get("code") == code, (method, reply)
            # A refusal repeats the name that was asked for, whether or not it exists.
            shown = encode(reply).decode().replace("Forbidden: other/secret", "")
            assert SECRET not in shown.lower(), (method, reply)
            if method == "wsserver/missing":
                assert reply["result"]["missing"] == [PARTIAL_DIGEST]
    after = (await owner.history())["changes"]
    assert [each for each in after if not each["name"].startswith("billing/")] == [
        each for each in before if not each["name"].startswith("billing/")
    ]


async def test_a_team_works_in_a_shared_folder(owner, team, tmp_path):
    replica = await team.replica()
    shared = write(tmp_path / "all", {"billing/a.md": THEFT, "other/secret.md": "{{ broken"})
    (shared / "billing/b.md").unlink()
    for client in (owner, team):
        receipt = await client.push(shared, prefixes=["billing/"], prune=True, dry_run=True)
        assert [move["name"] for move in receipt["changes"]] == ["billing/a", "billing/b"]
    with pytest.raises(wsserver.Forbidden, match="prefixes="):
        await team.push(write(tmp_path / "all", OTHERS))
    assert (await team.wait(await team.push(shared, prefixes="billing/", prune=True)))["applied"]
    assert [(p.name, replica.render(p.name).text) for p in replica.list()] == [
        ("billing/a", PARTIAL)
    ]

    pulled = await owner.pull(tmp_path / "pulled", prefixes=["billing/"])
    assert pulled["created"] == ["_other/voice.md", "billing/a.md"]
    # The file is an older version's, and so no local edit.
    await team.publish("billing/a", "Newer")
    assert (await team.pull(tmp_path / "pulled"))["updated"] == ["billing/a.md"]
    await team.revert(replica.revision)
    with pytest.raises(wsserver.InvalidPrompt):
        await team.push(write(shared, {"_other/voice.md": "{{"}), prefixes=["billing/"])


async def test_shared_clients_are_shown_only_to_writers_and_without_their_errors(owner, team, file):
    async with wires.websocket(owner.server) as wire:
        await wire.ask(
            request("wsserver/authenticate", {"token": tokens.create(file, "all", "read")})
        )
        await wire.ask(request("wsserver/watch", {"client": {"id": "1", "name": "shared"}}, "w"))
        await wire.ask(request("wsserver/acknowledge", {"id": "1", "error": "other/secret broke"}))
        [listed] = (await team.clients())["clients"]
        assert (listed["state"], SECRET in listed["error"]) == ("failed", False)
        page = tokens.create(file, "page", "read", ["billing/"])
        async with wsserver.connect(owner.server.url, token=page) as reader:
            assert (await reader.clients())["clients"] == []


async def test_a_listing_of_several_prefixes_in_small_pages(start, file, tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "PAGE_BYTES", 500)
    files = {f"{team}/{number}.md": "Text" for team in "abcd" for number in range(5)}
    key = tokens.create(file, "two", "read", ["d/", "b/", "b/1", "none/"])
    folder = write(tmp_path / "work", files | {"a/broken.md": "{{", "b/broken.md": "{{"})
    server = await start(wsserver.Registry(folder), tokens=file)
    async with wsserver.connect(server.url, token=key) as client:
        assert [p.name for p in await client.list()] == [f"{t}/{n}" for t in "bd" for n in range(5)]
    async with wires.websocket(
        server, additional_headers={"Authorization": f"Bearer {key}"}
    ) as wire:
        update = (await wire.ask(request("wsserver/watch")))["params"]
    assert ([p["file"] for p in update["problems"]], update["broken"]) == (
        ["b/broken.md"],
        ["b/broken"],
    )


async def test_narrowing_a_token_narrows_its_open_watches(owner, team, file):
    replica = await team.replica()
    write(file.parent, {file.name: file.read_text().replace('"billing/"', '"billing/a"')})
    await eventually(lambda: len(replica.list()) == 1)


def test_a_prefix_that_is_not_one_is_refused(file):
    tokens.create(file, "team", "read", ["a/"])
    text = file.read_text()
    assert json.loads(text)["format"] == 2
    for old, new in [('"a/"', '""'), ('"a/"', ""), ('"a/"', "1")]:
        file.write_text(text.replace(old, new))
        with pytest.raises(wsserver.SetupError, match="prefix"):
            tokens.read(file)
    with pytest.raises(wsserver.InvalidArguments, match="no wildcard"):
        tokens.create(file, "star", "read", ["billing/*"])


async def test_protected_labels_take_promote_by_whatever_means(node, tmp_path, file, folder):
    keys = [tokens.create(file, scope, scope) for scope in ("promote", "write")]
    owner = await node(tmp_path / "store.db", keys[0], tokens=file, protect=["production*", "eu"])
    await owner.publish("p", "one", label="production-eu")
    await owner.publish("p", "two", label="production-eu")
    async with wsserver.connect(owner.server.url, token=keys[1]) as writer:
        assert (await writer.status())["protected"] == ["production", "production*", "eu"]
        await writer.publish("p", "three", label="eu-test")
        writes = [
            writer.push(folder, label="production-us"),
            writer.publish("p", "three", label="eu"),
            writer.promote("p@3", "production-eu"),
            writer.promote_all("eu-test", "production-eu"),
            writer.rollback("p", label="production-eu"),
            writer.revert(2),
            writer.unlabel("p", "production-eu"),
            writer.archive("p"),
        ]
        outcomes = await asyncio.gather(*writes, return_exceptions=True)
    assert {type(each) for each in outcomes} == {wsserver.Forbidden}
    for mistake in ("a,b", "latest", ""):
        with pytest.raises(wsserver.SetupError, match="protect="):
            await node(tmp_path / "store.db", protect=[mistake])
