"""Tool calls as each server sends them, and the turn that follows."""

import pytest

from tests.evaluation.streaming import (
    Call,
    Thinking,
    last_text,
    tool_results,
)
from wsserver.evaluation.answers import Turn

MODELS = ["openai:a", "anthropic:b"]


@pytest.mark.parametrize("model", MODELS)
async def test_calls_are_data_and_the_model_goes_on_from_their_results(ask, provider, model):
    script = [
        [Thinking("Which parcel?"), Call("track", {"id": 7}), Call("now", "")],
        ["One moment.", Call("track", {"id": 8})],
        "It is in Oslo.",
    ]
    provider.answer = lambda body: script[len(provider.bodies) - 1]
    first = await ask(model)
    assert (first.text, first.stop) == ("", "tool_calls")
    assert [call.as_json() for call in first.tool_calls] == [
        {"id": "call_1", "name": "track", "args": {"id": 7}},
        {"id": "call_2", "name": "now", "args": {}},
    ]
    turns = [Turn(first, ["Lost", "Noon"])]
    second = await ask(model, earlier=turns)
    assert (second.text, second.stop) == ("One moment.", "tool_calls")
    last = await ask(model, earlier=[*turns, Turn(second, ["In Oslo"])])
    assert (last.text, last.stop, last.tool_calls) == ("It is in Oslo.", "end", ())
    assert tool_results(provider.bodies[-1]) == ["Lost", "Noon", "In Oslo"]
    assert last_text(provider.bodies[-1]) == "In Oslo"
