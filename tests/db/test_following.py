"""A node follows its store whatever its readers do, and knows when it does not."""

import asyncio
import threading
from contextlib import AsyncExitStack

import pytest

from tests.sources.store.support import at_port, execute, problem_of, snapshot_of, source_of, until
from tests.support import eventually
from tests.timing import seconds
from wsserver import Unavailable, tasks
from wsserver.db import postgres
from wsserver.db.database import Lane
from wsserver.registry import Catalog
from wsserver.sources.store import follower


async def test_readers_that_hold_every_connection_and_thread_delay_no_write(client, node, store):
    other, release = await node(store), threading.Event()
    count = postgres.READER_CONNECTIONS if store.startswith("postgresql") else 1
    async with AsyncExitStack() as held:
        for _ in range(count):
            reading = source_of(client).database.reading(Lane.READERS)
            await (await held.enter_async_context(reading)).rows("SELECT * FROM wsserver_head")
        busy = [tasks.in_reader_thread(release.wait) for _ in range(tasks.READER_THREADS)]
        held.push_async_callback(asyncio.wait, [*map(asyncio.create_task, busy)])
        held.callback(release.set)
        await client.publish("p", "one")
        await other.publish("p", "two")
        await until(client, "two")
        await client.rollback("p")
        assert (await client.get("p")).text == "one"


@pytest.mark.slow
async def test_a_silent_connection_is_replaced_and_a_write_is_still_served(
    node, url, link, monkeypatch
):
    client, other = await node(at_port(url, link.port)), await node(url)
    await client.publish("p", "one")
    monkeypatch.setattr(postgres, "ANSWER_SECONDS", seconds(0.5))
    monkeypatch.setattr(follower, "HEAD_SECONDS", seconds(0.5))
    link.stalls_after = lambda data: b"LEFT JOIN wsserver_writes" in data
    await eventually(lambda: "no answer" in (problem_of(client) or ""))
    await other.publish("p", "two")
    await until(client, "two")
    link.stall()
    await client.publish("p", "three")
    await until(client, "three")


@pytest.mark.slow
async def test_a_node_that_is_cut_off_says_why_and_ages(node, url, link):
    client = await node(at_port(url, link.port))
    assert problem_of(client) is None
    link.is_down = True
    link.cut()
    await eventually(lambda: problem_of(client))
    await eventually(lambda: source_of(client).freshness().age > 0.2)
    assert "127.0.0.1" not in problem_of(client)
    link.is_down = False
    await eventually(lambda: source_of(client).freshness().age < 0.2 and not problem_of(client))


async def test_an_unexpected_failure_is_a_problem_and_the_revision_is_read_again(
    node, tmp_path, monkeypatch, caplog
):
    failures, publish = [], Catalog.use_snapshot

    def failing(catalog, snapshot):
        if failures:
            raise failures[0]
        publish(catalog, snapshot)

    monkeypatch.setattr(Catalog, "use_snapshot", failing)
    client = await node(tmp_path / "s.db")
    failures.append(KeyError("private"))
    await client.publish("p", "one")
    assert "KeyError" in problem_of(client)
    assert "private" not in problem_of(client)
    assert "private" in caplog.text
    failures.clear()
    await eventually(lambda: not problem_of(client))
    assert (await client.get("p")).text == "one"


async def test_a_write_is_answered_though_the_follower_is_stuck(node, tmp_path, monkeypatch):
    client = await node(tmp_path / "s.db")
    monkeypatch.setattr(follower, "CATCH_UP_SECONDS", 0.05)
    monkeypatch.setattr(follower.Follower, "_read_head", lambda _: asyncio.Event().wait())
    assert (await client.publish("p", "one"))["revision"] == 1
    assert problem_of(client)


async def test_an_emptied_database_takes_no_prompts_away_until_it_is_written(
    client, store, request
):
    await client.publish("p", "kept")
    tables = ("writes", "moves", "versions", "labels", "contents")
    emptying = "".join(f"DELETE FROM wsserver_{table};" for table in tables)
    await execute(
        store, request, f"BEGIN; {emptying} UPDATE wsserver_head SET revision = 0; COMMIT"
    )
    await eventually(lambda: "it is empty" in (problem_of(client) or ""))
    assert (await client.get("p")).text == "kept"
    with pytest.raises(Unavailable):
        await client.get("p@2")
    await client.publish("q", "new")
    assert (problem_of(client), [*snapshot_of(client).prompts]) == (None, ["q"])


@pytest.mark.parametrize(
    "loss", ["DELETE FROM wsserver_writes", "DELETE FROM wsserver_head", "DROP TABLE wsserver_head"]
)
async def test_a_database_that_is_not_whole_is_unavailable(client, store, request, loss):
    await client.publish("p", "kept")
    await execute(store, request, loss)
    for call in (client.history, lambda: client.publish("p", "x"), lambda: client.source("q@1")):
        with pytest.raises(Unavailable):
            await call()
    await eventually(lambda: problem_of(client))
    assert (await client.get("p")).text == "kept"
