"""The commands for a store. docs/guides/versions.md runs their everyday use."""

import asyncio
import signal

import orjson
import pytest

from tests import wires
from tests.support import WSSERVER, get, process, texts, write, wsserver
from wsserver.access import tokens


@pytest.fixture
async def client(node, tmp_path):
    return await node(tmp_path / "store.db")


@pytest.fixture
def command(client):
    return lambda *arguments: wsserver(*arguments, "--url", client.server.url)


async def test_a_failed_push_shows_every_error_and_a_dry_run_says_it_is_one(command, tmp_path):
    work = write(tmp_path / "work", {"a.md": "{{", "b.md": "\n{% x %}", "c.md": "Fine"})
    done = await command("push", work)
    assert done.returncode == 1
    assert [line.split(": ")[0] for line in done.stderr.splitlines()] == [
        *(f"{work}/a.md:1", f"{work}/b.md:2", "error")
    ]
    write(work, {"a.md": "Fine", "b.md": "Fine"})
    assert "Dry run: 3 labels would move" in (await command("push", work, "--dry-run")).stdout


async def test_json_is_the_wires_own_result(command, client):
    await client.publish("p", "one")
    moved = orjson.loads((await command("promote", "p@1", "canary", "--json")).stdout)
    change = {"name": "p", "label": "canary", "to": 1, "created": False}
    assert moved == {"revision": 2, "changes": [change]}
    assert orjson.loads((await command("history", "--json")).stdout) == await client.history()


async def test_history_reads_pages_until_it_has_its_limit(command, client, monkeypatch):
    for number in range(6):
        await client.publish("p", f"Edit {number}")
    whole, first_five = await client.history(), await client.history(limit=5)
    monkeypatch.setattr("wsserver.protocol.spec.MAX_HISTORY_PAGE", 2)
    assert len((await client.history(limit=5))["changes"]) == 2
    assert orjson.loads((await command("history", "-n", 5, "--json")).stdout) == first_five
    assert orjson.loads((await command("history", "--json")).stdout) == whole


@pytest.mark.parametrize("write", [["unlabel", "p", "production"], ["archive", "p"]])
async def test_a_removal_takes_the_options_of_a_write(command, client, write):
    await client.publish("p", "one")
    assert "Dry run: 1 label would move" in (await command(*write, "--dry-run")).stdout
    receipt = orjson.loads((await command(*write, "--wait", "--json")).stdout)
    assert (receipt["revision"], receipt["rollout"]["complete"]) == (2, True)


async def test_a_label_and_a_prefix_are_given_as_to_a_push(command, client):
    await client.publish("shop/greet", "one")
    await client.publish("other", "one")
    await client.publish("shop/greet", "two", label="staging")
    assert (await command("get", "shop/greet", "--label", "staging")).stdout == "two\n"
    for name in ("get", "run"):
        assert "drop --label" in (await command(name, "other@1", "--label", "staging")).stderr
    assert (await command("list", "--prefix", "shop/")).stdout == "shop/greet\n"
    assert "no prompt's name starts so" in (await command("list", "--prefix", "x")).stderr
    assert "add --all" in (await command("diff", "production", "staging")).stderr
    staged = (await command("history", "shop/greet@staging")).stdout
    assert ("shop/greet@staging" in staged, "shop/greet@production" in staged) == (True, False)
    for wrong in (["other@1"], ["other@staging", "--label", "production"]):
        assert "at most one label" in (await command("history", *wrong)).stderr
    await client.archive("other")
    assert "other" not in (await command("list", "--archived", "--prefix", "shop/")).stdout
    assert "other" in (await command("list", "--archived", "--prefix", "o")).stdout


@pytest.mark.parametrize(("timeout", "code"), [("2m", 0), ("90.5", 0), ("soon", 2), ("-1", 1)])
async def test_a_timeout_is_a_span_or_seconds(command, client, timeout, code):
    await client.publish("p", "one")
    assert (await command("promote", "p@1", "staging", "--timeout", timeout)).returncode == code
    assert ("staging" in (await client.history("p"))["labels"]) == (code == 0)


async def test_a_rollback_warns_and_goes_ahead(command, client):
    await client.publish("p", "{{ needed }}")
    await client.publish("p", "Nothing is needed")
    done = await command("rollback", "p")
    assert (done.returncode, "'needed' is a new required argument" in done.stderr) == (0, True)


async def test_history_and_diff_cannot_command_the_terminal(command, client):
    await client.publish("p", "one")
    await client.publish("p", "\x1b[2Jtwo", message="\x1b]0;x\x07\nRevision 9 [red]")
    printed = (await command("history")).stdout + (await command("diff", "p@1", "p@2")).stdout
    assert "\x1b" not in printed
    assert "\\x07\\nRevision 9 [red]" in printed


async def test_watch_prints_each_change_until_interrupted(client):
    async with process(*WSSERVER, "watch", "--url", client.server.url) as watching:
        assert await watching.stdout.readline() == b"Watching 0 prompts under production\n"
        await client.publish("p", "one")
        assert (await watching.stdout.readline()).endswith(b"revision 1  p is now v1\n")
        await client.archive("p")
        assert (await watching.stdout.readline()).endswith(b"p is gone\n")
        watching.send_signal(signal.SIGINT)
        assert await watching.wait() == 0


async def test_commands_and_the_bridge_take_a_token(start, tmp_path):
    token = await asyncio.to_thread(tokens.create, tmp_path / "tokens", "me", "read")
    url = (await start(tokens=tmp_path / "tokens")).url
    assert "needs a token; pass --token" in (await wsserver("list", "--url", url)).stderr
    assert "summarize" in (await wsserver("list", "--url", url, WSSERVER_TOKEN=token)).stdout
    async with wires.stdio("--url", url, "--token", token) as host:
        assert texts(await host.ask(get("summarize", text="x")))


@pytest.mark.slow
async def test_a_folder_and_a_store_are_never_merged(folder, tmp_path):
    done = await wsserver("serve", folder, "--store", tmp_path / "s.db")
    assert (done.returncode, "not both" in done.stderr) == (1, True)
