"""Receivers that refuse, hang, redirect or say too much."""

import asyncio
import re
from email.utils import formatdate
from time import time

import pytest
from aiohttp import web

from tests.support import eventually
from tests.timing import NEVER, seconds
from tests.webhooks.support import HIDDEN, Receiver, metrics, settled, until_metrics
from wsserver.webhooks import receiver as posting
from wsserver.webhooks import sender


def answering(status, **headers):
    async def handler(request):
        return web.Response(status=status, headers=headers)

    return handler


def waits_in(caplog):
    return [float(each) for each in re.findall(r"Trying again in (\S+) s", caplog.text)]


async def test_any_refusal_is_retried_with_growing_waits_and_nothing_overtakes_it(
    node, store, receiver, caplog
):
    receiver.replies = [500, 400, 404, 413, 429, 503, 204, 500]
    client = await node(store, receiver.url)
    await client.publish("p", "a")
    await client.publish("p", "b")
    await settled(store, 2)
    assert receiver.revisions == [1] * 7 + [2] * 2
    assert len({post.id for post in receiver.posts[:7]}) == 1
    assert waits_in(caplog) == pytest.approx([0.01, 0.02, 0.04, 0.08, 0.08, 0.08, 0.01], rel=0.21)
    assert "did not take revision 1: it answered 404" in caplog.text
    assert await metrics(client.server) == {"deliveries": 2, "failures": 7, "revisions_behind": 0}


@pytest.mark.parametrize(
    ("header", "least", "most"),
    [
        ("120", 120, 120),
        ("9" * 400, 300, 300),
        (lambda: formatdate(time() + 200, usegmt=True), 150, 200),
        ("Sun, 06 Nov 1994 08:49:37 GMT", 0.008, 0.01),
        ("Sun, 06 Nov 99999999999 08:49:37 GMT", 0.008, 0.01),
        ("nan", 0.008, 0.01),
    ],
    ids=["seconds", "over the cap", "date", "past", "no such year", "nonsense"],
)
async def test_retry_after_is_honoured_within_the_cap(
    node, file, receiver, caplog, monkeypatch, header, least, most
):
    monkeypatch.setattr(sender, "LONGEST_WAIT_SECONDS", 300)
    receiver.replies = [answering(429, **{"Retry-After": header() if callable(header) else header})]
    await (await node(file, receiver.url)).publish("p", "a")
    await eventually(lambda: waits_in(caplog))
    assert least <= waits_in(caplog)[0] <= most


async def test_new_revisions_do_not_shorten_a_wait(node, file, receiver, monkeypatch):
    monkeypatch.setattr(sender, "LONGEST_WAIT_SECONDS", 300)
    receiver.replies = [answering(429, **{"Retry-After": "300"})]
    client = await node(file, receiver.url)
    for number in range(10):
        await client.publish("p", str(number))
        await until_metrics(client.server, failures=1, revisions_behind=number + 1)
    assert receiver.revisions == [1]


async def test_410_ends_the_posts_until_a_restart_and_loses_nothing(node, store, receiver, caplog):
    receiver.replies = [410]
    client = await node(store, receiver.url)
    await client.publish("p", "a")
    await eventually(lambda: "410 Gone" in caplog.text)
    await client.publish("p", "b")
    await settled(store, 0)
    assert await metrics(client.server) == {"deliveries": 0, "failures": 1, "revisions_behind": 2}
    await node(store, receiver.url)
    assert await receiver.reaches(2) == [1, 1, 2]
    await until_metrics(client.server, deliveries=0, revisions_behind=0)


async def test_a_receiver_that_is_down_gets_everything_when_it_is_back(node, store, stack, caplog):
    caplog.set_level("INFO", "wsserver")
    receiver = Receiver()
    client = await node(store, receiver.url)
    await client.publish("p", "a")
    await client.publish("p", "b")
    await eventually(lambda: "cannot connect (Connection refused)" in caplog.text)
    assert (await metrics(client.server))["revisions_behind"] == 2
    await stack.enter_async_context(receiver)
    assert await receiver.reaches(2) == [1, 2]
    assert "is back, and took revision 1" in caplog.text


async def test_a_hanging_receiver_delays_no_write_no_other_webhook_and_no_stop(
    node, store, receiver, stack, monkeypatch
):
    monkeypatch.setattr(posting, "POST_SECONDS", NEVER)
    stuck = await stack.enter_async_context(Receiver())
    stuck.usual = stuck.hang
    client = await node(store, stuck.url, receiver.url)
    await client.publish("p", "a")
    await stuck.has(1)
    await client.publish("p", "b")
    await until_metrics(client.server, 2, deliveries=2, revisions_behind=0)
    assert (await metrics(client.server, 1))["revisions_behind"] == 2
    await client.stop()
    assert (stuck.revisions, receiver.revisions) == ([1], [1, 2])


async def test_a_post_times_out(node, file, receiver, monkeypatch, caplog):
    monkeypatch.setattr(posting, "POST_SECONDS", seconds(0.5))
    receiver.replies = [receiver.hang]
    await (await node(file, receiver.url)).publish("p", "a")
    await settled(file, 1)
    assert f"no answer in {seconds(0.5):g} s" in caplog.text


async def test_a_redirect_is_not_followed(node, file, receiver, caplog):
    receiver.replies = [answering(307, Location="/elsewhere")]
    await (await node(file, receiver.url)).publish("p", "a")
    assert [post.target for post in await receiver.has(2)] == [f"/{HIDDEN}"] * 2
    assert "it answered 307, and redirects are not followed" in caplog.text


async def test_a_reply_whose_body_never_ends_is_a_delivery(node, file, receiver, monkeypatch):
    monkeypatch.setattr(posting, "POST_SECONDS", NEVER)

    async def endless(request):
        reply = web.StreamResponse()
        await reply.prepare(request)
        await reply.write(b"more to come")
        await asyncio.Event().wait()

    receiver.usual = endless
    await (await node(file, receiver.url)).publish("p", "a")
    await settled(file, 1)
    assert receiver.revisions == [1]
