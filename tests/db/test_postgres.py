"""Locks, restores and poolers."""

import asyncio
import re
import signal
import time
from contextlib import suppress

import psycopg
import pytest

import wsserver
from tests.sources.store.support import at_port, problem_of, until
from tests.support import eventually, server_process, write
from wsserver import NotFound, Unavailable
from wsserver.db import eviction, postgres, schema

pytestmark = pytest.mark.slow

LOCK_HEAD = "BEGIN; UPDATE wsserver_head SET revision = revision"


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(eviction, "SILENT_SECONDS", 0.3)
    monkeypatch.setattr(eviction, "GRACE_SECONDS", 0.1)


@pytest.mark.parametrize(
    "statement",
    [b"INSERT INTO wsserver_writes", b"INSERT INTO wsserver_moves", b"SUM(LENGTH(data) +"],
)
@pytest.mark.usefixtures("impatient")
async def test_a_node_that_goes_silent_in_a_write_is_evicted(
    node, url, link, work, caplog, statement
):
    silent, other = await node(at_port(url, link.port)), await node(url)
    link.stalls_after = lambda data: statement in data
    lost = asyncio.create_task(silent.push(work))
    await eventually(lambda: link.stalls_after is None)
    assert (await other.push(work))["revision"] == 1
    assert "its client went silent" in caplog.text
    link.cut()
    with pytest.raises(Unavailable):
        await lost


@pytest.mark.usefixtures("impatient")
async def test_a_node_rolls_back_though_its_own_write_is_silent(node, url, link):
    client = await node(at_port(url, link.port))
    for text in ("good", "bad"):
        await client.publish("p", text)
    link.stalls_after = lambda data: b"INSERT INTO wsserver_writes" in data
    async with wsserver.connect(client.server.url) as author:
        lost = asyncio.create_task(author.publish("p", "lost"))
        await eventually(lambda: link.stalls_after is None)
        await client.rollback("p")
        assert ((await client.get("p")).text, lost.done()) == ("good", False)
        link.cut()
        with pytest.raises(Unavailable):
            await lost


@pytest.mark.parametrize("step", ["", "ALTER TABLE wsserver_head ADD later INTEGER"])
@pytest.mark.usefixtures("impatient")
async def test_a_silent_migration_stops_no_node_from_starting(node, url, session, step):
    if step:
        await node(url)
    await session(f"BEGIN; SELECT pg_advisory_xact_lock({eviction.SCHEMA_LOCK}); {step}")
    await (await node(url)).publish("p", "x")


@pytest.mark.usefixtures("impatient")
async def test_a_silent_writer_is_evicted_from_every_table_of_the_store_and_no_other(
    node, url, session, monkeypatch
):
    later = "CREATE TABLE wsserver_later (n INTEGER)"
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, later])
    client = await node(url)
    await session("CREATE TABLE theirs (); CREATE SCHEMA app; CREATE TABLE app.wsserver_head ()")
    spared = await session("BEGIN; DELETE FROM theirs; DELETE FROM app.wsserver_head")
    tables = re.findall(r"CREATE TABLE (?:IF NOT EXISTS )?(\w+)", "".join(schema.MIGRATIONS))
    assert {"wsserver_sides", "wsserver_later"} < set(tables)
    writers = [await session(f"BEGIN; DELETE FROM {table} WHERE false") for table in tables]
    writers.append(await session("BEGIN; SELECT FROM wsserver_counting FOR UPDATE"))
    writers.append(await session(LOCK_HEAD))
    await client.publish("p", "x")
    for writer in writers:
        with pytest.raises(psycopg.OperationalError):
            await writer.execute("COMMIT")
    await spared.execute("COMMIT")


async def test_a_node_frozen_as_it_saves_a_canarys_figures_delays_the_guard_under_12_s(
    node, url, link, caplog
):
    client = await node(url)
    await client.publish("p", "good")
    await client.publish("p", "bad", label="staging")
    await client.promote("p@staging", "production", percent=10)
    async with (
        server_process("--store", at_port(url, link.port)) as frozen,
        wsserver.connect(frozen.url) as other,
    ):
        link.stalls_after = lambda data: b"INSERT INTO wsserver_sides" in data
        await other.get("p", key="first")
        await eventually(lambda: link.stalls_after is None)
        frozen.send_signal(signal.SIGSTOP)
        began = time.monotonic()
        try:
            for key in range(200):
                result = await client.get("p", key=key)
                client.report(result, ok=result.text == "good")
            await eventually(lambda: "ended a canary" in caplog.text)
            assert time.monotonic() - began < 12
        finally:
            frozen.send_signal(signal.SIGCONT)
            link.cut()
    assert "its client went silent" in caplog.text


async def test_only_a_rollback_evicts_a_writer_that_is_making_progress(
    node, url, session, monkeypatch, caplog
):
    client = await node(url)
    for text in ("good", "bad"):
        await client.publish("p", text)
    monkeypatch.setattr(eviction, "ROLLBACK_PATIENCE_SECONDS", 0)
    monkeypatch.setattr(eviction, "GRACE_SECONDS", 0)
    slow = await session(LOCK_HEAD)
    working = asyncio.create_task(slow.execute("SELECT pg_sleep(100)"))
    with monkeypatch.context() as patch:
        patch.setattr(postgres, "WAIT_SECONDS", 0.7)
        with pytest.raises(Unavailable, match="another session has locked its tables for"):
            await client.publish("p", "waits")
    assert not working.done()
    await client.rollback("p")
    assert "kept a rollback waiting" in caplog.text
    await asyncio.gather(working, return_exceptions=True)


@pytest.mark.parametrize(
    ("script", "program"),
    [(LOCK_HEAD, "pg_restore"), (f"{LOCK_HEAD}; LOCK TABLE wsserver_head", "psql")],
)
@pytest.mark.usefixtures("impatient")
async def test_a_restore_is_never_evicted(node, url, session, monkeypatch, script, program):
    client = await node(url)
    monkeypatch.setattr(eviction, "ROLLBACK_PATIENCE_SECONDS", 0)
    monkeypatch.setattr(postgres, "WAIT_SECONDS", 0.7)
    restore = await session(script, application_name=program)
    with pytest.raises(Unavailable, match="Nothing was changed"):
        await client.rollback("p")
    await restore.execute("COMMIT")


async def test_a_refusal_keeps_its_connection(node, url, session):
    client, watcher = await node(url), await session("SELECT 1")
    await client.publish("p", "x")
    await client.history()
    query = "SELECT pid FROM pg_stat_activity WHERE datname = current_database()"
    before = set(await (await watcher.execute(query)).fetchall())
    for call in (client.archive, client.history):
        with pytest.raises(NotFound):
            await call("absent")
    await client.publish("p", "y")
    assert before <= set(await (await watcher.execute(query)).fetchall())


@pytest.mark.parametrize("how", ["--single-transaction", "--jobs=2"])
async def test_reads_during_a_restore_get_the_truth_or_unavailable(cluster, node, url, how):
    client = await node(url)
    for text in ("one", "two"):
        await client.publish("p", text)
    await client.publish("old", "archived")
    await client.archive("old")
    history = await client.history("p")
    await asyncio.to_thread(cluster.run, "pg_dump", "-Fc", "-f", "backup", url)

    def restore():
        for _ in range(4):
            cluster.run("pg_restore", "--clean", how, "-d", url, "backup")

    async def read():
        while not restoring.done():
            assert (await client.get("p")).text == "two"
            with suppress(Unavailable):
                assert await client.history("p") == history
            with suppress(Unavailable):
                assert (await client.source("old@1"))["text"] == "archived"

    restoring = asyncio.create_task(asyncio.to_thread(restore))
    await asyncio.gather(restoring, read(), read(), read())
    await eventually(lambda: not problem_of(client))
    assert await client.history("p") == history


async def test_a_table_that_a_restore_has_yet_to_fill_is_not_believed(node, url, session):
    client = await node(url)
    await client.publish("p", "x")
    await session(
        "ALTER TABLE wsserver_labels DROP CONSTRAINT wsserver_labels_pkey; "
        "DELETE FROM wsserver_labels"
    )
    with pytest.raises(Unavailable, match="restore"):
        await client.history("p")


async def test_nodes_start_write_and_follow_behind_pgbouncer(cluster, node, url, stack, tmp_path):
    pooled = at_port(url, stack.enter_context(cluster.pgbouncer(pool_size=2)))
    follower = await node(pooled)
    for turn in range(6):
        async with (
            wsserver.serve(wsserver.Registry(store=pooled), port=0) as server,
            wsserver.connect(server.url) as client,
        ):
            await client.push(write(tmp_path / "work", {"p.md": f"Turn {turn}"}))
            pages = await asyncio.gather(*(each.history() for each in [client, follower] * 4))
            assert {len(page["changes"]) for page in pages} == {turn + 1}
        await until(follower, f"Turn {turn}")
    await follower.rollback("p")
    assert (await follower.get("p")).text == "Turn 4"


@pytest.mark.parametrize("key", ["schema", "search_path"])
async def test_stores_in_two_schemas_share_one_connection_of_pgbouncer(
    cluster, node, url, stack, key
):
    pooled = at_port(url, stack.enter_context(cluster.pgbouncer(pool_size=1)))
    cluster.sql(url, "CREATE SCHEMA app")
    app, plain = await node(f"{pooled}?{key}=app"), await node(pooled)
    await app.publish("in-app", "x")
    await plain.publish("in-public", "x")
    for name in ("app", "public"):
        assert cluster.sql(url, f"SELECT name FROM {name}.wsserver_versions") == f"in-{name}\n"
