"""What other programs do to a SQLite file while a server has it open."""

import asyncio
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager

import pytest

import wsserver
from tests.sources.store.support import problem_of, source_of, until
from tests.support import eventually, program, server_process
from tests.timing import DEADLINE
from wsserver import Unavailable
from wsserver.db import sqlite
from wsserver.db.database import Lane
from wsserver.db.sqlite_log import Log


@pytest.fixture
def path(tmp_path):
    return tmp_path / "prompts.db"


def run_sql(path, statement, *values):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(statement, values).fetchall()


def back_up(path):
    run_sql(path, "VACUUM INTO ?", str(backup := path.with_name("backup.db")))
    return backup


def replace(how, backup, path):
    """In another process, since closing a file drops every lock that this one has on it."""
    subprocess.run([program(how), backup, path], check=True, timeout=DEADLINE)


@contextmanager
def between_commits(path):
    """A copy made during a commit can go unnoticed, and a server also writes by the clock."""
    with closing(sqlite3.connect(path, timeout=DEADLINE, isolation_level=None)) as database:
        while True:
            database.execute("BEGIN IMMEDIATE")
            if path.with_name("prompts.db-wal").stat().st_size == 0:
                break
            database.rollback()
            time.sleep(0.01)
        yield


@pytest.mark.parametrize("later_writes", [pytest.param(0, marks=pytest.mark.slow), 5])
@pytest.mark.parametrize("stop", [pytest.param("terminate", marks=pytest.mark.slow), "kill"])
@pytest.mark.parametrize("how", ["mv", "cp"])
async def test_a_replaced_file_takes_no_write_and_is_sound_at_restart(
    path, node, how, stop, later_writes
):
    async with server_process("--store", path) as server:
        async with wsserver.connect(server.url) as client:
            await client.publish("p", "backed up")
            backup = back_up(path)
            for turn in range(later_writes):
                await client.publish(f"q{turn}", f"{turn} " * 9000)
            with between_commits(path):
                replace(how, backup, path)
            with pytest.raises(Unavailable, match="restart the server"):
                await client.publish("p", "refused")
            assert len(await client.list()) == 1 + later_writes
        getattr(server, stop)()
        await server.wait()
    assert run_sql(path, "PRAGMA integrity_check") == [("ok",)]
    client = await node(path)
    assert [prompt.name for prompt in await client.list()] == ["p"]
    assert (await client.publish("p", "again"))["revision"] == 2


async def test_a_removed_file_is_noticed_unasked_and_not_made_again(path, node):
    client = await node(path)
    await client.publish("p", "kept")
    path.unlink()
    await eventually(lambda: "restart the server" in (problem_of(client) or ""))
    with pytest.raises(Unavailable):
        await client.history()
    assert ((await client.get("p")).text, path.exists()) == ("kept", False)


@pytest.mark.parametrize("how", ["mv", "cp"])
async def test_a_file_replaced_during_a_write_is_left_as_it_came(path, node, how):
    client = await node(path)
    await client.publish("p", "backed up")
    backup = back_up(path)
    await client.publish("p", "later")
    await eventually(lambda: path.with_name("prompts.db-wal").stat().st_size == 0)
    original = shutil.copy(backup, path.with_name("original.db"))

    async def work(transaction):
        await transaction.rows("DELETE FROM wsserver_labels")
        replace(how, backup, path)

    with pytest.raises(Unavailable, match="restart the server"):
        await source_of(client).database.write(Lane.WRITES, work)
    assert subprocess.run([program("cmp"), original, path], timeout=DEADLINE).returncode == 0


async def test_the_log_is_emptied_once_a_long_reader_has_gone(path, node):
    client, log = await node(path), path.with_name("prompts.db-wal")
    with closing(sqlite3.connect(path, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM wsserver_head").fetchall()
        await client.publish("p", "x")
        assert log.stat().st_size > 0
    await eventually(lambda: log.stat().st_size == 0)


async def test_what_goes_through_sqlite_is_not_taken_for_a_replacement(path, node):
    client = await node(path)
    await client.publish("p", "backed up")
    backup = back_up(path)
    for statement in ("VACUUM", "ANALYZE", "PRAGMA wal_checkpoint"):
        await asyncio.to_thread(run_sql, path, statement)
        await client.publish("p", statement)

    def restore():
        with closing(sqlite3.connect(backup)) as copy, closing(sqlite3.connect(path)) as live:
            copy.backup(live)

    await asyncio.to_thread(restore)
    await until(client, "backed up")
    assert (await client.publish("p", "next"))["revision"] == 2


async def test_a_stuck_writer_is_named_as_the_cause(path, node, monkeypatch):
    monkeypatch.setattr(sqlite, "BUSY_SECONDS", 0.05)
    client = await node(path)
    with closing(sqlite3.connect(path, isolation_level=None, check_same_thread=False)) as stuck:
        # In a thread, since the node may hold the lock, and needs the event loop to let it go.
        await asyncio.to_thread(stuck.execute, "BEGIN IMMEDIATE")
        with pytest.raises(Unavailable, match="another process has locked its file"):
            await client.publish("p", "x")
    await client.publish("p", "x")


@pytest.mark.parametrize("begins_before", ["BEGIN IMMEDIATE", "PRAGMA wal_checkpoint(TRUNCATE)"])
def test_nothing_is_copied_from_the_log_while_another_connection_writes(path, begins_before):
    """That is when a checkpoint can lose commits, before SQLite 3.51.3."""
    written_at = []

    def commit_and_begin_again(statement):
        if statement == begins_before:
            other.execute("INSERT INTO t VALUES (zeroblob(50000))")
            other.execute("BEGIN IMMEDIATE")
            written_at.append((path.stat().st_size, path.stat().st_mtime_ns))

    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (x)")
        with closing(Log(path)) as log:
            log._writer.set_trace_callback(commit_and_begin_again)
            assert not log.try_to_empty()
            assert written_at == [(path.stat().st_size, path.stat().st_mtime_ns)]
            other.commit()
            log._writer.set_trace_callback(None)
            assert log.try_to_empty()
            assert path.with_name("prompts.db-wal").stat().st_size == 0
    assert run_sql(path, "SELECT LENGTH(x) FROM t") == [(50000,)]


async def test_a_large_commit_starts_no_checkpoint_of_its_own(path, node, monkeypatch):
    client = await node(path)
    monkeypatch.setattr(Log, "try_to_empty", lambda _: False)
    large = "CREATE TABLE large AS SELECT zeroblob(5000000)"
    await source_of(client).database.write(Lane.WRITES, lambda each: each.rows(large))
    assert path.stat().st_size < 5_000_000 < path.with_name("prompts.db-wal").stat().st_size
