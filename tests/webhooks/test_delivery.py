"""Every revision, in order, from one node: through restarts, failovers, outages and restores."""

import asyncio
import re

import pytest

import wsserver
from tests.proxy import Proxy
from tests.support import eventually, server_process
from tests.timing import NEVER, seconds
from tests.webhooks.support import metrics, settled, sql, until_metrics, until_sql
from wsserver.webhooks import outbox, sender, webhooks
from wsserver.webhooks.outbox import Outbox


async def publish(client, *texts):
    for text in texts:
        await client.publish("p", text)


@pytest.fixture
def reads(monkeypatch):
    """Returns a function that waits until senders have read their cursors so many more times."""
    counted, refresh = [], Outbox.refresh

    async def counting(self):
        counted.append(self)
        return await refresh(self)

    async def reads(count):
        counted.clear()
        await eventually(lambda: len(counted) >= count)

    monkeypatch.setattr(Outbox, "refresh", counting)
    return reads


async def test_a_write_wakes_the_sender(node, store, receiver, monkeypatch):
    monkeypatch.setattr(sender, "POLL_SECONDS", NEVER)
    client = await node(store, receiver.url)
    for revision in (1, 2):
        await publish(client, str(revision))
        await settled(store, revision)
    assert receiver.revisions == [1, 2]


async def test_two_nodes_give_one_event_for_each_revision_in_order(node, store, receiver):
    nodes = [await node(store, receiver.url), await node(store, receiver.url), await node(store)]
    await asyncio.gather(*(nodes[n % 3].publish(f"p{n}", "x") for n in range(30)))
    await settled(store, 30)
    assert receiver.revisions == [*range(1, 31)]
    for each in nodes[:2]:
        await until_metrics(each.server, revisions_behind=0)
    assert sum([(await metrics(each.server))["deliveries"] for each in nodes[:2]]) == 30


async def test_a_new_url_starts_at_the_present_and_misses_nothing_after(node, store, receiver):
    writer = await node(store)
    await publish(writer, "before")
    async with wsserver.serve(wsserver.Registry(store=store), port=0, webhooks=[receiver.url]):
        pass
    await publish(writer, "while no webhook node ran", "again")
    await node(store, receiver.url)
    assert await receiver.reaches(3) == [2, 3]


async def test_a_restart_repeats_only_the_post_that_was_in_progress(
    node, store, receiver, monkeypatch
):
    # Only a release at the stop lets the next node in.
    monkeypatch.setattr(outbox, "LEASE_SECONDS", NEVER)
    receiver.replies = [204, receiver.hang]
    first = await node(store, receiver.url)
    await publish(first, "a", "b", "c")
    await receiver.has(2)
    await first.stop()
    await node(store, receiver.url)
    assert await receiver.reaches(3) == [1, 2, 2, 3]
    assert len({(post.id, post.body) for post in receiver.posts[1:3]}) == 1


@pytest.mark.slow
async def test_another_node_takes_over_from_one_that_is_killed(node, store, receiver, reads):
    receiver.replies = [204, receiver.hang]
    async with server_process("--store", store, "--webhook", receiver.url) as doomed:
        async with wsserver.connect(doomed.url) as client:
            await publish(client, "a", "b", "c")
        await receiver.has(2)
        await node(store, receiver.url)
        await reads(3)
        assert receiver.revisions == [1, 2]
    # As if all but the last second of its lease had passed.
    await sql(store, f"UPDATE wsserver_webhooks SET expires = expires - {outbox.LEASE_SECONDS - 1}")
    assert await receiver.reaches(3) == [1, 2, 2, 3]
    assert receiver.posts[1].id == receiver.posts[2].id


@pytest.mark.slow
async def test_the_lease_is_kept_through_a_post_that_outlasts_it(
    node, store, receiver, monkeypatch
):
    monkeypatch.setattr(outbox, "LEASE_SECONDS", 2)
    monkeypatch.setattr(sender, "RENEW_SECONDS", seconds(0.1))
    receiver.replies = [receiver.hang]
    client, _ = await node(store, receiver.url), await node(store, receiver.url)
    await publish(client, "a", "b")
    await receiver.has(1)
    [(expires,)] = await sql(store, "SELECT expires FROM wsserver_webhooks")
    await until_sql(store, f"expires > {expires + 3}")
    receiver.proceed.set()
    await settled(store, 2)
    assert receiver.revisions == [1, 2]


async def test_a_node_that_lost_its_lease_neither_posts_nor_moves_the_cursor_back(
    node, store, receiver, monkeypatch, reads
):
    monkeypatch.setattr(sender, "RENEW_SECONDS", NEVER)
    receiver.replies = [receiver.hang]
    slow = await node(store, receiver.url)
    await publish(slow, "a", "b", "c")
    await receiver.has(1)
    await sql(store, "UPDATE wsserver_webhooks SET expires = 0")
    other = await node(store, receiver.url)
    await settled(store, 3)
    await other.stop()
    await sql(store, "UPDATE wsserver_webhooks SET holder = 'another', expires = 99999999999")
    await publish(slow, "d")
    receiver.proceed.set()
    await reads(2)
    assert receiver.revisions == [1, 1, 2, 3]
    assert await sql(store, "SELECT revision, holder FROM wsserver_webhooks") == [(3, "another")]


async def test_an_idle_webhook_writes_nothing(node, store, receiver, reads, monkeypatch):
    monkeypatch.setattr(sender, "RENEW_SECONDS", 0.01)
    registry = wsserver.Registry(store=store)
    async with wsserver.serve(registry, port=0, webhooks=[receiver.url]):
        await publish(await node(store), "a")
        await settled(store, 1)
        database, writers = wsserver.registry.catalog_of(registry).source.database, []
        write = database.write

        def recording(lane, work):
            writers.append(work.__module__)
            return write(lane, work)

        monkeypatch.setattr(database, "write", recording)
        await reads(5)
        assert outbox.__name__ not in writers


async def test_a_database_outage_after_a_post_does_not_repeat_it(
    node, cluster, receiver, stack, caplog
):
    store, link = cluster.new_database(), await stack.enter_async_context(Proxy(cluster.port))
    receiver.replies = [receiver.hang]
    await publish(await node(re.sub(r":\d+/", f":{link.port}/", store), receiver.url), "a", "b")
    await receiver.has(1)
    link.is_down = True
    link.cut()
    receiver.proceed.set()
    await eventually(lambda: "is waiting. The store's database is unavailable" in caplog.text)
    link.is_down = False
    await settled(store, 2)
    assert receiver.revisions == [1, 2]


async def test_a_silent_database_does_not_hold_up_a_stop(
    node, cluster, receiver, stack, monkeypatch
):
    monkeypatch.setattr(webhooks, "STOP_SECONDS", seconds(0.05))
    monkeypatch.setattr("wsserver.db.postgres.ANSWER_SECONDS", NEVER)
    store, link = cluster.new_database(), await stack.enter_async_context(Proxy(cluster.port))
    receiver.usual = receiver.hang
    client = await node(re.sub(r":\d+/", f":{link.port}/", store), receiver.url)
    await publish(client, "a")
    await receiver.has(1)
    link.stall()
    await client.stop()
    assert await sql(store, "SELECT revision FROM wsserver_webhooks WHERE holder <> ''") == [(0,)]


@pytest.mark.parametrize("written_since", [0, 1, 2, 3])
async def test_a_restore_that_leaves_the_cursor_skips_no_later_write(
    node, store, receiver, caplog, written_since
):
    """A backup of schema 1 has no table of webhooks, so restoring it leaves ours as it is."""
    client = await node(store, receiver.url)
    await publish(client, "kept", "lost", "lost too")
    await settled(store, 3)
    await client.stop()
    for statement in (
        "DELETE FROM wsserver_writes WHERE revision > 1",
        "DELETE FROM wsserver_moves WHERE revision > 1",
        "UPDATE wsserver_writes SET time = '2020-01-01T00:00:00Z'",
        "UPDATE wsserver_head SET revision = 1, stamp = (SELECT stamp FROM wsserver_writes)",
        "UPDATE wsserver_labels SET version = 1, revision = 1, last_move = 1",
    ):
        await sql(store, statement)
    writer = await node(store)
    await publish(writer, *map(str, range(written_since)))
    await node(store, receiver.url)
    await settled(store, 1 + written_since)
    await publish(writer, "last")
    await settled(store, 2 + written_since)
    assert receiver.revisions == [1, 2, 3, *range(2, 3 + written_since)]
    assert len({post.id for post in receiver.posts}) == len(receiver.posts)
    assert "had reached revision 3 of a history that was replaced" in caplog.text


@pytest.mark.parametrize("has_the_webhook", [True, False])
async def test_a_restore_under_a_running_node(node, cluster, receiver, has_the_webhook):
    store = cluster.new_database()
    client = await node(store, *[receiver.url] * has_the_webhook)
    await publish(client, "kept")
    if has_the_webhook:
        await settled(store, 1)
    await asyncio.to_thread(cluster.run, "pg_dump", "-Fc", "-f", "webhooks", store)
    await client.stop()
    client = await node(store, receiver.url)
    await publish(client, "lost", "lost too")
    await settled(store, 3)
    restore = ["pg_restore", "--clean", "--single-transaction", "-d", store, "webhooks"]
    await asyncio.to_thread(cluster.run, *restore)
    await client.publish("p", "new", message="After")
    await settled(store, 2)
    lost, new = (post for post in receiver.posts if post.event["data"]["revision"] == 2)
    assert new.event["data"]["message"] == "After"
    assert new.id != lost.id
