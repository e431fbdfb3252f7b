import csv
import io

import pytest

from tests.access.stores import as_json, create_token, printed, refused, sql
from tests.support import write, wsserver
from wsserver.access import audit, table
from wsserver.access.tokens import hash_of
from wsserver.cli.store import opened_store


async def events(store, *flags):
    found = (await as_json("audit", "--store", store, *flags))["events"]
    return [(each["revision"], each["event"], each["subject"]) for each in found]


@pytest.mark.parametrize("page", [1, 2, 200])
async def test_writes_and_events_come_in_one_order(store, node, monkeypatch, page):
    monkeypatch.setattr(audit, "PAGE", page)
    client = await node(store, await create_token(store, "ci", "promote"))
    await client.publish("p", "one")
    await client.publish("p", "two")
    await printed("policy", "--store", store, "--protect", "eu")
    await printed("policy", "--store", store, "--protect", "eu")
    await printed("token", "rotate", "ci", "--grace", "1h", "--store", store)
    await client.rollback("p")
    await printed("token", "revoke", "ci", "--store", store)
    expected = [
        (0, "token-created", "ci"),
        (1, "write", "publish"),
        (2, "write", "publish"),
        (2, "policy", "protected"),
        (2, "token-rotated", "ci"),
        (3, "write", "rollback"),
        (3, "token-revoked", "ci"),
    ]
    assert await events(store) == await events(store, "--since", "1h") == expected
    assert await events(store, "--since", "2") == expected[3:]
    assert await events(store, "--since", "2999-01-01") == []
    await sql(store, "UPDATE wsserver_writes SET time = '2020-01-01T00:00:00Z' WHERE revision = 2")
    assert await events(store, "--since", "1h") == expected[:2] + expected[3:]
    assert "Unknown revision" in await refused("audit", "--store", store, "--since", "2026")


async def test_a_write_has_all_its_moves_and_what_was_accepted(store, node, tmp_path):
    client = await node(store, secret := await create_token(store, "ci", "promote"))
    await client.push(write(tmp_path / "prompts", {f"p{n}.md": "x" for n in range(30)}))
    await client.publish("p0", "---\narguments: [a]\n---\n{{ a }}", allow_breaking=True)
    created, push, publish = (await as_json("audit", "--store", store))["events"]
    assert (created["actor"], push["actor"]) == (audit.administrator(), "ci")
    assert sum(move["label"] == "production" for move in push["details"]["changes"]) == 30
    assert publish["details"]["accepted"] == ["breaking"]
    for form in ([], ["--csv"], ["--json"]):
        text = await printed("audit", "--store", store, *form)
        assert "breaking" in text
        assert "p29" in text
        assert secret not in text
        assert hash_of(secret) not in text


async def test_text_stays_text_in_a_terminal_and_a_spreadsheet(tmp_path):
    store, text = str(tmp_path / "s.db"), '=1+1;"@A1\t-2\n\x1b[2J\u202e'
    async with opened_store(store, may_create=True) as database:
        await table.change(database, lambda t: audit.record(t, "other", text, text, {"why": text}))
    [event] = (await as_json("audit", "--store", store))["events"]
    assert event["actor"] == event["details"]["why"] == text
    for form, lines in (([], 1), (["--csv"], 2), (["--json"], 3)):
        shown = await printed("audit", "--store", store, *form)
        assert len(shown.splitlines()) == lines
        assert not {"\x1b", "\u202e"} & {*shown}
    shown = await printed("audit", "--store", store, "--csv")
    for delimiter in ",;\t":
        cells = [
            cell for row in csv.reader(io.StringIO(shown), delimiter=delimiter) for cell in row
        ]
        assert not [cell for cell in cells if cell.startswith((*"=+-@",))]


@pytest.mark.slow
async def test_no_command_shows_the_databases_password(cluster):
    with cluster.borrowed_database() as url:
        store = url.replace("test@", "test:hunter2@")
        for command in (
            "token list",
            "token create a",
            "token revoke b",
            "token revoke a",
            "audit",
        ):
            done = await wsserver(*command.split(), "--store", store)
            assert "hunter2" not in done.stdout + done.stderr
        assert "token-revoked" in done.stdout


async def test_an_approved_write_names_both_people(store, node, tmp_path):
    author, reviewer = [await create_token(store, n, "promote") for n in ("author", "reviewer")]
    await printed("policy", "--store", store, "--require-approval")
    url = "--url", (await node(store, author)).server.url
    for number, decision in enumerate((["reject", "-m", "Not yet"], ["approve"]), 1):
        folder = write(tmp_path / "prompts", {"p.md": f"Draft {number}"})
        assert (await wsserver("push", folder, *url, "--token", author)).returncode == 4
        await printed(*decision, number, *url, "--token", reviewer)
    found = (await as_json("audit", "--store", store))["events"][3:]
    assert [(each["event"], each["actor"]) for each in found] == [
        *(("write", "author"), ("proposal", "author"), ("rejection", "reviewer")),
        *(("write", "author"), ("proposal", "author")),
        *(("write", "author"), ("approval", "reviewer")),
    ]
    assert found[-2]["details"]["approver"] == "reviewer"
    assert "Not yet" in await printed("audit", "--store", store)
