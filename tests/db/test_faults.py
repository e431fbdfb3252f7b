"""Crashes, outages, restores and foreign files."""

import asyncio
from contextlib import suppress
from itertools import count

import pytest

import wsserver
from tests import wires
from tests.sources.store.support import execute, until
from tests.support import request, server_process, texts, write
from tests.timing import NEVER
from wsserver import SetupError, Unavailable
from wsserver.db import postgres, schema
from wsserver.sources.store import follower


@pytest.mark.parametrize("acknowledged", [pytest.param(1, marks=pytest.mark.slow), 4])
async def test_after_kill_9_every_acknowledged_write_is_there_and_none_is_half_made(
    store, node, tmp_path, acknowledged
):
    receipts, enough = [], asyncio.Event()

    async def keep_pushing(client, writer):
        with suppress(Unavailable):
            for turn in count():
                files = {f"p{n}.md": f"{writer} {turn}" for n in range(30)}
                folder = write(tmp_path / writer, files)
                receipts.append(await client.push(folder, label=writer))
                if len(receipts) >= acknowledged:
                    enough.set()

    async with server_process("--store", store) as server:
        async with wsserver.connect(server.url) as client:
            # Several writers, so that one is in the middle of a write when another's is answered.
            writers = asyncio.gather(*(keep_pushing(client, writer) for writer in "abc"))
            await enough.wait()
            server.kill()
        await writers
    client = await node(store)
    changes = (await client.history(limit=500))["changes"]
    revisions = [change["revision"] for change in changes]
    assert {receipt["revision"] for receipt in receipts} <= set(revisions)
    assert {revisions.count(revision) for revision in revisions} == {30}
    for label in {change["label"] for change in changes}:
        results = await client.batch([(f"p{n}@{label}", {}) for n in range(30)])
        assert len({result.text for result in results}) == 1


@pytest.mark.slow
async def test_nodes_serve_through_an_outage_and_recover_unaided(cluster, url, node):
    first, second = await node(url), await node(url)
    await first.publish("p", "before")
    await until(second, "before")
    await asyncio.to_thread(cluster.stop)
    try:
        for client in (first, second):
            with pytest.raises(Unavailable, match="database is unavailable"):
                await client.publish("p", "during")
            assert (await client.get("p")).text == "before"
            assert (await client.status())["reachable"] is False
    finally:
        await asyncio.to_thread(cluster.start)
    await second.publish("p", "after")
    await until(first, "after")


async def test_a_notification_alone_brings_a_write_to_another_node(url, node, monkeypatch):
    monkeypatch.setattr(follower, "POLL_SECONDS", NEVER)
    first, second = await node(url), await node(url)
    await first.publish("p", "told")
    await until(second, "told")


@pytest.mark.slow
async def test_polling_alone_does_too(url, node, monkeypatch):
    monkeypatch.setattr(postgres.Postgres, "announce", lambda *_: asyncio.sleep(0))
    first, second = await node(url), await node(url)
    await first.publish("p", "first")
    await until(second, "first")
    await first.publish("p", "untold")
    await until(second, "untold")


@pytest.mark.slow
async def test_a_restored_database_is_noticed_even_at_the_same_revision(cluster, url, node):
    other_url = cluster.new_database()
    client, other = await node(url), await node(other_url)
    await client.publish("p", "lost")
    await other.publish("p", "restored")
    changes = client.changes()
    await anext(changes)
    cluster.run("pg_dump", "-Fc", "-f", "backup", other_url)
    await asyncio.to_thread(
        cluster.run, "pg_restore", "--clean", "--single-transaction", "-d", url, "backup"
    )
    assert (await anext(changes)).reset
    assert [(await client.get(name)).text for name in ("p", "p@1")] == ["restored"] * 2
    await changes.aclose()


async def test_nodes_that_start_together_migrate_once(store, node, monkeypatch):
    for migrations in (schema.MIGRATIONS, [*schema.MIGRATIONS, "CREATE TABLE later (n INTEGER)"]):
        monkeypatch.setattr(schema, "MIGRATIONS", migrations)
        clients = await asyncio.gather(*(node(store) for _ in range(4)))
        await clients[0].publish("p", "x")
        assert [(await client.status())["revision"] for client in clients] == [1] * 4


async def test_a_newer_schema_is_refused(store, node, request):
    async with wsserver.Registry(store=store):
        await execute(store, request, "UPDATE wsserver_schema SET version = 99")
    with pytest.raises(SetupError, match=r"schema 99.*upgrade"):
        await node(store)


@pytest.mark.parametrize("content", [b"x", b"# Notes\n" * 100, None])
async def test_a_foreign_file_is_refused_untouched(tmp_path, node, request, content):
    path = tmp_path / "theirs.db"
    if content:
        path.write_bytes(content)
    else:
        await execute(str(path), request, "CREATE TABLE theirs (n)")
    before = path.read_bytes()
    with pytest.raises(SetupError, match=r"theirs\.db"):
        await node(path)
    assert (path.read_bytes(), [*tmp_path.glob("theirs*")]) == (before, [path])


@pytest.mark.parametrize(
    "password", ["hunter2", "hunter2?x", "hunter2/x#", "[hunter2", "hunter2%", "%ffhunter2"]
)
@pytest.mark.slow
async def test_no_error_shows_the_password(cluster, node, password):
    with pytest.raises(SetupError) as raised:
        await node(f"postgresql://test:{password}@127.0.0.1:{cluster.port}/absent")
    assert "hunter2" not in raised.value.message


async def test_stdio_serves_a_store(node, tmp_path):
    await (await node(tmp_path / "s.db")).publish("p", "stored")
    async with wires.stdio("--store", tmp_path / "s.db") as host:
        assert texts(await host.ask(request("prompts/get", {"name": "p"}))) == ["stored"]
