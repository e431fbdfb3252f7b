"""Metrics, from the wire to `stats`."""

import asyncio

import orjson
import pytest
import websockets

from tests.canary.conftest import KEYS, canary_of
from tests.support import until
from wsserver.cli.canary_stats import show_canary, show_means
from wsserver.protocol import spec
from wsserver.protocol.costs import with_cost

TOKENS = {"input_tokens": [2, 2000], "output_tokens": [2, 200]}


async def send(client, *entries):
    await client._connection.call(spec.REPORT, {"outcomes": [*entries]})


async def means_of(client, name="a"):
    [prompt] = (await client.stats(name))["prompts"]
    return {each["version"]: each["metrics"] for each in prompt["versions"] if "metrics" in each}


def test_a_cost_is_added_only_where_it_is_known():
    # $2.50 and $10 for a million.
    assert with_cost(TOKENS, "gpt-4o-2024-08-06")["cost"] == (2, pytest.approx(0.007))
    for metrics, model in [
        (TOKENS, "my-own-model"),
        (TOKENS, None),
        ({"input_tokens": [2, 2000]}, "gpt-4o"),
        ({**TOKENS, "output_tokens": [1, 200]}, "gpt-4o"),
        ({**TOKENS, "output_tokens": [2, -200]}, "gpt-4o"),
        ({**TOKENS, "cost": [2, 5]}, "gpt-4o"),
    ]:
        assert with_cost(metrics, model) == metrics


async def test_each_version_has_its_means_from_all_nodes(client, node, store, capsys):
    other = await node(store)
    await send(other, ["a", 2, None, None, True, 2, TOKENS, "gpt-4o"])
    await other.stats("a")
    await send(
        client,
        ["a", 2, None, "key", False, 2, TOKENS, "my-own-model"],
        ["a", 3, None, "key", False, 5],
        ["a", 99, None, "key", True, 1],
        ["a", 2**62, None, "key", True, 1],
    )
    assert await means_of(client) == {
        2: {
            "cost": {"count": 2, "mean": pytest.approx(0.0035)},
            "failures": {"count": 4, "mean": 0.5},
            "input_tokens": {"count": 4, "mean": 1000},
            "output_tokens": {"count": 4, "mean": 100},
        }
    }
    show_means((await client.stats("a"))["prompts"][0])
    assert "v2 failures 50.00% 4" in " ".join(capsys.readouterr().out.split())


async def test_a_versions_failures_are_for_each_call(client):
    await send(client, ["a", 2, None, "key", None, 9, {"score": [9, 9]}, None])
    assert await means_of(client) == {2: {"score": {"count": 9, "mean": 1}}}
    for _ in range(4):
        await client.get("a@2")
    await send(client, ["a", 2, None, "key", False, 1], ["a", 2, None, "key", True, 11])
    assert (await means_of(client))[2]["failures"] == {"count": 4, "mean": 0.25}


async def test_a_plain_canary_past_its_limit_is_ended_with_its_figures(client, tmp_path, capsys):
    await client.promote("a@3", "production", percent=50, limits=["words<+25%"], keys=["staff"])
    replica = await client.replica()
    versions = {key: replica.render("a", key=key).version for key in ["staff", *KEYS]}
    await send(
        client,
        *(
            ["a", version, None, key, True, 1, {"words": [1, 10 * version]}, "secret-model"]
            for key, version in versions.items()
        ),
    )
    canary = await until(lambda: canary_of(client), lambda each: each["state"] == "ended")
    [ending] = await client.revisions(limit=1)
    assert ending["author"] == "guard"
    assert "past the limit words<+25%: words 30 against 20, in 200 calls" in ending["message"]
    assert canary["chosen"]["metrics"] == {"words": {"count": 1, "mean": 30}}
    assert canary["base"]["reports"] + canary["candidate"]["reports"] == len(KEYS)
    for path in tmp_path.glob("prompts.db*"):
        assert not any(text in path.read_bytes() for text in (b"user-", b"staff", b"secret-model"))
    show_canary("a", canary)
    shown = " ".join(capsys.readouterr().out.split())
    assert "words 20 30 +10 (+10 to +10) worse past words<+25%" in shown
    assert "1 chosen key, on neither side: " in shown


async def test_a_report_is_counted_though_its_sender_hangs_up_at_once(client):
    entry = ["a", 2, None, None, True, 2, TOKENS, "gpt-4o"]
    last = {"jsonrpc": "2.0", "method": "wsserver/report", "params": {"outcomes": [entry]}}
    async with websockets.connect(client.server.url, proxy=None) as socket:
        await asyncio.gather(socket.send(orjson.dumps(last).decode()), socket.close())
    means = await until(lambda: means_of(client), bool)
    assert means[2]["cost"]["count"] == 2
