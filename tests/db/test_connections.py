"""The PostgreSQL driver by itself: values, silent links, and cancellation."""

import asyncio
import socket
import threading
import time

import pytest

from tests.sources.store.support import at_port
from tests.support import eventually, until
from tests.timing import DEADLINE, NEVER, seconds
from wsserver import Unavailable
from wsserver.db import postgres, postgres_connection, schema
from wsserver.db.database import ROWS_PER_STATEMENT, Lane
from wsserver.db.location import database_at


@pytest.fixture
def opened(stack):
    async def opened(location):
        database = database_at(location)
        await stack.enter_async_context(database.opened())
        await schema.migrate(database)
        return database

    return opened


async def rows(database, sql, *values):
    return await database.write(Lane.WRITES, lambda writing: writing.rows(sql, *values))


async def has_no_threads():
    await eventually(lambda: not any("postgres" in each.name for each in threading.enumerate()))


async def test_values_come_back_as_they_went(opened, url, monkeypatch):
    monkeypatch.setenv("PGCLIENTENCODING", "LATIN1")
    database = await opened(url)
    await rows(database, "CREATE TABLE kinds (words TEXT, flag INTEGER, big BIGINT, data BYTEA)")
    given = [("100% '$1' ? \\ 日本", True, 2**63 - 1, b"\0\xff"), ("", False, None, b"")]
    insert = "INSERT INTO kinds VALUES (?, ?, ?, ?)"
    await database.write(Lane.WRITES, lambda writing: writing.for_each(insert, given))
    assert await rows(database, "SELECT * FROM kinds WHERE words LIKE '%' AND 1 = ?", 1) == given
    # A small integer must not decide the type of the arithmetic that it is in.
    assert await rows(database, "SELECT ? * CAST(? AS BIGINT)", 30_000, 30_000) == [(9 * 10**8,)]
    for text in ("cut\0short", "\ud800"):
        with pytest.raises(Unavailable):
            await rows(database, "INSERT INTO kinds (words) VALUES (?)", text)
    assert await rows(database, "SELECT COUNT(*) FROM kinds") == [(2,)]


@pytest.mark.slow
async def test_many_rows_take_few_round_trips_and_prepare_nothing(opened, url, link):
    database = await opened(at_port(url, link.port))
    insert = "INSERT INTO wsserver_counting VALUES (?)"
    link.delay = 0.02

    async def work(writing):
        await writing.for_each(insert, [(number,) for number in range(ROWS_PER_STATEMENT)])
        return await writing.rows("SELECT name FROM pg_prepared_statements")

    began = time.monotonic()
    assert await database.write(Lane.WRITES, work) == []
    assert time.monotonic() - began < seconds(ROWS_PER_STATEMENT * link.delay / 2)


@pytest.mark.slow
@pytest.mark.parametrize("is_cancelled", [True, False])
@pytest.mark.parametrize("size", [1, 8_000_000])
async def test_a_call_on_a_silent_link_ends_at_once_and_frees_its_thread(
    opened, url, link, monkeypatch, is_cancelled, size
):
    database = await opened(at_port(url, link.port))
    limit = NEVER if is_cancelled else seconds(1)
    monkeypatch.setattr(postgres_connection, "STATEMENT_SECONDS", limit)
    link.stalls_after, accepted = lambda data: b"INSERT" in data, link.accepted
    insert = "INSERT INTO wsserver_contents VALUES ('lost', ?)"
    writing = asyncio.create_task(
        database.write(Lane.WRITES, lambda writing: writing.for_each(insert, [(bytes(size),)]))
    )
    await eventually(lambda: link.stalls_after is None)
    if is_cancelled:
        writing.cancel()
    assert (await asyncio.wait([writing], timeout=seconds(3)))[0]
    assert writing.cancelled() if is_cancelled else "no answer" in writing.exception().message
    await has_no_threads()
    assert link.accepted == accepted


@pytest.mark.slow
async def test_a_commit_whose_answer_is_lost_says_so_and_is_not_repeated(opened, url, link):
    database = await opened(at_port(url, link.port))
    link.cuts_at = lambda data: b"COMMIT" in data
    with pytest.raises(Unavailable, match="the history will show if this write was made"):
        await rows(database, "UPDATE wsserver_head SET revision = revision + 1")
    assert await rows(database, "SELECT revision FROM wsserver_head") == [(1,)]


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["cut", "stall"])
async def test_listening_goes_on_after_a_fault(opened, url, link, stack, monkeypatch, fault):
    listener, other = await opened(at_port(url, link.port)), await opened(url)
    monkeypatch.setattr(postgres, "LISTENER_CHECK_SECONDS", seconds(0.05))
    monkeypatch.setattr(postgres, "ANSWER_SECONDS", seconds(0.5))
    heard = asyncio.Queue()
    upkeep = asyncio.create_task(listener.run_upkeep(lambda: heard.put_nowait(None)))
    stack.push_async_callback(asyncio.wait, [upkeep])
    stack.callback(upkeep.cancel)
    await heard.get()
    getattr(link, fault)()
    await heard.get()
    await other.write(Lane.WRITES, other.announce)
    await heard.get()


@pytest.mark.slow
async def test_closing_leaves_no_session_and_no_thread(url, session):
    watcher = await session("SELECT 1")
    database = database_at(url)
    async with database.opened():
        await schema.migrate(database)
    query = "SELECT FROM pg_stat_activity WHERE datname = current_database()"
    await until(lambda: watcher.execute(query), lambda cursor: cursor.rowcount == 1)
    await has_no_threads()


@pytest.mark.slow
async def test_it_needs_no_readers_which_the_loop_of_windows_lacks(opened, url, monkeypatch):
    with monkeypatch.context() as patch:
        for name in ("add_reader", "add_writer"):
            patch.setattr(asyncio.get_running_loop(), name, None)
        assert await rows(await opened(url), "SELECT revision FROM wsserver_head") == [(0,)]


@pytest.mark.parametrize("place", ["db.invalid/prompts", "?service=prompts"])
async def test_a_slow_name_server_does_not_hold_up_the_loop(opened, monkeypatch, tmp_path, place):
    asked, answer = threading.Event(), threading.Event()

    def resolve(*_, **__):
        asked.set()
        assert answer.wait(DEADLINE)
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    (tmp_path / "services").write_text("[prompts]\nhost=db.invalid\n")
    monkeypatch.setenv("PGSERVICEFILE", str(tmp_path / "services"))
    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    opening = asyncio.create_task(opened(f"postgresql://{place}"))
    await eventually(asked.is_set)
    answer.set()
    with pytest.raises(Unavailable, match=r"unavailable: its host name is not known$"):
        await opening
