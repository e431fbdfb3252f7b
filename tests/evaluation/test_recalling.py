"""`wsserver/comparison` gives what `test --against` would, and asks no model."""

import asyncio
import json

import pytest

from tests import wires
from tests.evaluation.streaming import Events, chunk, hanging, last_text
from tests.support import request, write, wsserver
from tests.timing import seconds
from wsserver.access import tokens
from wsserver.evaluation import describing

ECHO = """  - description: echo
    provider: echo
    vars: {x: echo}
    assert: [{type: contains, value: Old}]
"""


def prompt(body, **cases):
    lines = [
        f"  - {{description: {x}, vars: {{x: {x}}}, assert: [{{type: contains, value: {word}}}]}}\n"
        for x, word in cases.items()
    ]
    return f"---\ntests:\n{''.join(lines)}{ECHO}---\n{body} {{{{ x }}}}"


async def comparison(client, name, **params):
    async with wires.websocket(client.server) as wire:
        reply = await wire.ask(request("wsserver/comparison", {"name": name, **params}))
    return reply.get("result") or reply["error"]["message"]


def changes(found):
    return {case["title"]: case["change"] for case in found["cases"]}


async def test_it_agrees_with_a_run_and_counts_what_has_not_been_run(provider, node, store):
    client = await node(store, models=["openai:a"])
    shared = {"kept": "heard", "fixed": "New"}
    await client.publish("p", prompt("Old", **shared, gone="heard"))
    await client.publish("p", prompt("New", added="Old", **shared), label="staging")
    found = await comparison(client, "p@2", against="p@1")
    assert (found["before"]["unrun"], found["after"]["unrun"], provider.bodies) == (3, 3, [])
    unjudged = dict.fromkeys(["added", "kept", "fixed"], "unjudged")
    assert changes(found) == {**unjudged, "echo": "worse", "gone": "dropped"}

    await client.test("production")
    await client.test("staging")
    found = await comparison(client, "p@2", against="p@1")
    assert (found["before"]["unrun"], "unrun" in found["after"]) == (1, False)
    assert (changes(found)["added"], changes(found)["fixed"]) == ("unjudged", "better")

    command = "test", "--label", "staging", "--against", "production", "--url", client.server.url
    await wsserver(*command)
    asked = len(provider.bodies)
    printed = json.loads((await wsserver(*command, "--json")).stdout)
    assert [await comparison(client, "p@2", against="p@1")] == printed["comparisons"]
    assert len(provider.bodies) == asked


async def test_a_new_prompt_lost_cases_and_no_model(node, tmp_path):
    client = await node(tmp_path / "store.db")
    await client.publish("p", prompt("Old", one="heard"))
    await client.publish("p", "{{ x }}")
    found = await comparison(client, "p@1")
    assert (changes(found), found["after"]["unrun"]) == ({"one": "new", "echo": "new"}, 1)
    assert {*changes(await comparison(client, "p@2", against="p@1")).values()} == {"dropped"}
    assert "p@2 has none under 'tests'" in await comparison(client, "p@2")


async def ask(server, method, token=None, **params):
    async with wires.websocket(server) as wire:
        if token:
            await wire.ask(request("wsserver/authenticate", {"token": token}))
        reply = await wire.ask(request(f"wsserver/{method}", params))
    return reply.get("result") or reply["error"]["message"]


def statuses(side):
    return [[each["status"] for each in runs] for runs in side["outcomes"].values()]


@pytest.mark.parametrize("has_store", [True, False])
async def test_a_draft_is_compared_on_its_own_cases_and_none_is_paid_for_twice(
    provider, node, start, folder, tmp_path, has_store
):
    old, models = prompt("Old", kept="heard"), ["openai:a", "openai:b"]
    if has_store:
        client = await node(tmp_path / "store.db", models=models)
        await client.publish("p", old)
    else:
        write(folder, {"p.md": old})
    server = client.server if has_store else await start(models=models)
    draft = {"name": "p", "text": prompt("New", kept="heard", fixed="New"), "reuse": True}
    for _ in range(2):
        await ask(server, "test", **draft)
        await ask(server, "test", **draft, on="p")
    assert len(provider.bodies) == 4

    found = await ask(server, "comparison", **draft, against="p", outcomes=True)
    assert changes(found) == {"kept": "same", "fixed": "better", "echo": "worse"}
    assert statuses(found["before"]) == [["passed"], ["failed"], ["passed"]]
    assert (found["before"]["own"], found["after"]["own"]) == (False, True)
    assert ("verdict" in found["before"], "verdict" in found["after"]) == (False, has_store)
    other = await ask(server, "comparison", **draft, outcomes=True, model="openai:b")
    assert statuses(other["after"]) == [[], [], ["failed"]]
    assert "not its default model" in other["after"]["warning"]


async def test_a_stopped_run_keeps_what_it_has_paid_for(provider, node, store):
    provider.answer = lambda body: hanging() if "slow" in last_text(body) else "heard"
    client = await node(store, models=["openai:a"])
    await client.publish("p", prompt("Old", quick="heard", slow="heard"))
    async with wires.websocket(client.server) as wire:
        await wire.send(request("wsserver/test", {"name": "p", "stream": True}))
        while (await wire.receive())["params"].get("outcome", {}).get("case") != 0:
            pass
    async with asyncio.timeout(seconds(10)):
        while (found := await comparison(client, "p", outcomes=True))["after"]["unrun"] > 1:
            pass
    assert statuses(found["after"]) == [["passed"], [], ["passed"]]
    assert "verdict" not in found["after"]


async def test_a_long_answer_is_kept_whole(provider, node, store):
    provider.answer = lambda _: Events([chunk({"content": "word " * 4000}, "stop")])
    client = await node(store, models=["openai:a"])
    await client.publish("p", prompt("Old", one="word"))
    await client.test("production")
    [[outcome], _] = (await comparison(client, "p", outcomes=True))["after"]["outcomes"].values()
    assert outcome["answer"] == "word " * 4000


async def test_cases_are_described_and_a_draft_takes_write(node, tmp_path, monkeypatch):
    file = tmp_path / "tokens.json"
    reader, writer = (tokens.create(file, scope, scope) for scope in ("read", "promote"))
    client = await node(tmp_path / "store.db", writer, tokens=file)
    text = prompt("Old", **{"long" * 50: "word"}).replace("type: contains", "type: not-contains")
    await client.publish("p", text)
    long, echo = (await ask(client.server, "cases", reader, name="p"))["cases"]
    assert long["assertions"] == [{"type": "not-contains", "value": "word"}]
    assert (echo["arguments"], echo["echo"]) == ({"x": "echo"}, True)
    assert (await ask(client.server, "cases", writer, name="p", text="None"))["cases"] == []
    for method in ("cases", "comparison"):
        assert "scope write" in await ask(client.server, method, reader, name="p", text=text)

    monkeypatch.setattr(describing, "MAX_DESCRIBED_BYTES", 300)
    found = (await ask(client.server, "cases", reader, name="p"))["cases"]
    assert ["arguments" in case for case in found] == [False, True]
