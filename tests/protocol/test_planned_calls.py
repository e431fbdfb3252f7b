"""A server answers alike whether or not a prompt has a plan, up to and over each limit."""

import asyncio

import pytest

import wsserver
from tests.support import ROOT, encode, get, modern, notification
from wsserver.access.identity import LOCAL
from wsserver.prompt.plan import NO_PLAN
from wsserver.protocol.methods import ROUTES
from wsserver.protocol.service import Service
from wsserver.protocol.session import Session
from wsserver.registry import node_of


def review(number, code):
    return get("code-review", number, code=code, language="c")


MESSAGES = [
    review("one", "é"),
    modern(review(1, "x")),
    get("code-review", code="x"),
    notification("prompts/get", review(1, "x")["params"]),
    [review(number, "é" * 300) for number in range(12)],
    # Its output passes the size from which escapes are charged too.
    [review(number, '"\x01' * 20_000) for number in range(20)],
    review(1, "a, b\n" * 200_000),
    # With a limit of two million, only its escapes take this over.
    review(1, "\x01" * 400_000 + "a" * 150_000),
]


async def replies_and_counts(limits, has_plan):
    registry = wsserver.Registry(ROOT / "prompts", limits=limits)
    service, replies = Service(node_of(registry)), []
    async with service.catalog.open():
        prompt = service.catalog.find("code-review")
        if not has_plan:
            object.__setattr__(prompt, "plan", NO_PLAN)
        for message in MESSAGES:
            session = Session(service, ROUTES, None, LOCAL)
            session.close()
            reply = session.answer(encode(message))
            replies.append(await reply if isinstance(reply, asyncio.Future) else reply)
        assert bool(prompt.plan.replies) is has_plan
        timed = sum(service.metrics.timings["prompts/get"].counts)
        return replies, service.catalog.rendered[prompt], timed, service.metrics.errors


@pytest.mark.parametrize(
    "limits",
    [{}, {"max_render_bytes": 5000}, {"max_render_bytes": 2_000_000}, {"max_loop_steps": 7}],
)
async def test_replies_limits_and_counts_are_the_same(limits):
    limits = wsserver.Limits(**limits)
    assert await replies_and_counts(limits, True) == await replies_and_counts(limits, False)


async def test_a_replica_charges_for_the_escapes_of_a_large_result(start):
    server = await start(max_render_bytes=2_000_000)
    async with wsserver.connect(server.url) as client:
        replica = await client.replica()
        assert replica.render("summarize", {"text": "a" * 600_000}).text.endswith("a")
        with pytest.raises(wsserver.LimitExceeded, match="max_render_bytes"):
            replica.render("summarize", {"text": "\x01" * 600_000})
