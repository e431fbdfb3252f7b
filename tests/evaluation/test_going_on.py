"""`wsserver/run` goes on from earlier answers, with tools' results or the user's next message."""

import pytest

from tests import wires
from tests.evaluation.streaming import Call, Thinking, last_text, tool_results
from tests.support import request
from wsserver.evaluation import earlier_turns

MODELS = ["openai:a", "anthropic:b"]
CALL = {"id": "c1", "name": "track", "args": {}}


@pytest.fixture
async def run(provider, node, tmp_path, stack):
    client = await node(tmp_path / "store.db", models=MODELS)
    await client.publish("p", "Where is {{ x }}?")
    wire = await stack.enter_async_context(wires.websocket(client.server))

    async def run(*turns, model=MODELS[0], x="it"):
        params = {"name": "p", "arguments": {"x": x}, "model": model, "turns": turns}
        reply = await wire.ask(request("wsserver/run", params))
        return reply.get("result") or reply["error"]["message"]

    return run


def after(answer, **told):
    return {"text": answer["text"], "toolCalls": answer["toolCalls"], **told}


@pytest.mark.parametrize("model", MODELS)
async def test_results_and_messages_follow_and_reasoning_goes_back_unseen(run, provider, model):
    usual = provider.answer
    provider.answer = lambda _: [Thinking("secret"), Call("track", {"id": 7}), Call("time")]
    first = await run(model=model)
    turns = [after(first, results=["Lost", "Noon"])]
    second = await run(*turns, model=model)
    turns.append(after(second, results=["In Oslo", "One"]))
    provider.answer = usual
    third = await run(*turns, model=model)
    last = await run(*turns, after(third, message="Thanks"), model=model)
    assert last["text"].endswith("heard: Thanks")
    assert tool_results(provider.bodies[-1]) == ["Lost", "Noon", "In Oslo", "One"]
    assert third["text"] in str(provider.bodies[-1]["messages"][-2])
    assert provider.refused == []
    assert "secret" not in str([first, second])


@pytest.mark.parametrize("model", MODELS)
async def test_a_turn_that_the_server_does_not_hold_is_rebuilt(run, provider, model, monkeypatch):
    monkeypatch.setattr(earlier_turns, "MAX_HELD_BYTES", 0)
    provider.answer = lambda _: [Call("track", {"id": "é"})]
    first = await run(model=model)
    await run(after(first, results=["Lost"]), model=model)
    assert "é" in str(provider.bodies[-1]["messages"][-2])
    assert (last_text(provider.bodies[-1]), provider.refused) == ("Lost", [])


async def test_reasoning_is_not_lent_to_a_call_with_other_inputs(run, provider):
    provider.answer = lambda _: [Thinking("secret"), Call("track")]
    await run(after(await run(), results=["Lost"]), x="other")
    assert "secret" not in str([*provider.bodies, *provider.refused])


async def test_a_turn_that_is_not_whole_is_refused_before_any_call(run, provider):
    for turn, words in [
        ({"text": "Hi"}, "needs a 'text' and a 'message'"),
        ({"text": 1, "message": "Hi"}, "needs text"),
        ({"toolCalls": "track"}, "needs lists"),
        ({"toolCalls": [CALL]}, "a text in 'results' for each"),
        ({"toolCalls": [CALL], "results": [{}]}, "a text in 'results' for each"),
        ({"toolCalls": [{"name": "track"}], "results": [""]}, "needs an 'id'"),
    ]:
        assert words in await run(turn)
    assert "can have 100" in await run(*[{"text": "Hi", "message": "Hi"}] * 101)
    assert provider.bodies == []
