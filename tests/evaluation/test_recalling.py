"""`wsserver/comparison` gives what `test --against` would, and asks no model."""

import json

from tests import wires
from tests.support import request, wsserver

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
