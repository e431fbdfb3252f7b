"""Tool calls as each server sends them, and the turn that follows."""

import json

import pytest

from tests.evaluation.streaming import KEY, Call, Events, Thinking, chunk, last_text, tool_results
from wsserver import LimitExceeded, ModelError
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


def delta(name=None, arguments=None, **more):
    function = {"name": name, "arguments": arguments}
    return more | {"function": {key: value for key, value in function.items() if value is not None}}


def calling(*deltas, stop="tool_calls"):
    return lambda body: Events([*(chunk({"tool_calls": [d]}) for d in deltas), chunk({}, stop)])


ONE, TWO = '{"n": 1}', '{"n": 2}'
F, G = ("f", {"n": 1}), ("g", {"n": 2})
DIALECTS = {
    "no index": ([delta("f", ONE, id="a"), delta("g", TWO, id="b")], [F, G]),
    "no index, in pieces": ([delta("f", "{", id="a"), delta(None, '"n": 1}')], [F]),
    "one index": ([delta("f", ONE, index=0, id="a"), delta("g", TWO, index=0, id="b")], [F, G]),
    "no id or index": ([delta("f", ONE, id=""), delta("f", TWO, id="")], [F, ("f", {"n": 2})]),
    "the same call twice": ([delta("f", ONE), delta("f", ONE)], [F, F]),
    "two with no arguments": (
        [delta("f", "", id="a"), delta("g", "", id="b")],
        [("f", {}), ("g", {})],
    ),
    "one id": ([delta("f", ONE, index=0, id="null"), delta("g", TWO, index=1, id="null")], [F, G]),
    "a shared id": ([delta("f", ONE, index=0, id="a"), delta("g", TWO, index=1, id="a")], [F, G]),
    "no function": ([{"index": 0, "id": "a"}, delta("f", ONE, index=0), {"index": 0}], [F]),
    "an empty delta": ([delta("f", ONE, index=0), {"index": 1, "function": None}], [F]),
    "a repeated name": ([delta("f", p, index=0, id="a") for p in ("", "{", '"n": 1}', "")], [F]),
    "a new id each time": (
        [delta("f", "{", index=0, id="a"), delta("", '"n": 1}', index=0, id="b")],
        [F],
    ),
    "a new index each time": ([delta("f", "{", index=0), delta(None, '"n": 1}', index=1)], [F]),
    "a name in pieces": ([delta("get_", index=0), delta("it", ONE, index=0)], [("get_it", F[1])]),
    "an object": ([delta("f", {"n": 1}, index=0)], [F]),
    "an empty object first": ([delta("f", "{}", index=0, id="a"), delta(None, ONE, index=0)], [F]),
    "all again at the end": ([delta("f", ONE, index=0, id="a")] * 2, [F]),
    "interleaved": (
        [delta(n, "{", index=i, id=n) for i, n in enumerate("fg")]
        + [delta(None, f'"n": {i + 1}}}', index=i) for i in (0, 1)],
        [F, G],
    ),
    "not JSON": ([delta("f", "{n: 1", index=0)], [("f", "{n: 1")]),
    "too deep to send on": ([delta("f", deep := '{"a":' * 300 + "1" + "}" * 300)], [("f", deep)]),
}


@pytest.mark.parametrize(("deltas", "expected"), DIALECTS.values(), ids=DIALECTS)
@pytest.mark.parametrize("stop", ["tool_calls", "stop"])
async def test_each_servers_deltas_give_the_same_calls(ask, provider, deltas, expected, stop):
    provider.answer = calling(*deltas, stop=stop)
    reply = await ask()
    calls = [call.as_json() for call in reply.tool_calls]
    assert [(call["name"], call["args"]) for call in calls] == expected
    assert (reply.text, reply.stop) == ("", "tool_calls")
    assert len({call["id"] for call in calls} - {""}) == len(calls)
    provider.answer = lambda body: "Done"
    assert (await ask(earlier=[Turn(reply, ["ok"] * len(calls))])).text == "Done"


@pytest.mark.parametrize("deltas", [[], [delta(None, ONE, index=0, id="a")]])
async def test_a_call_that_the_server_lost_is_an_error(ask, provider, deltas):
    provider.answer = calling(*deltas)
    with pytest.raises(ModelError, match="called a tool, but its server did not say which"):
        await ask()


@pytest.mark.parametrize("model", MODELS)
async def test_a_call_that_is_cut_short_says_so(ask, provider, model):
    provider.answer = lambda body: [
        Call("f", '{"n'),
        {"openai": "length", "anthropic": "max_tokens"},
    ]
    assert (await ask(model)).stop == "length"


@pytest.mark.parametrize("model", MODELS)
async def test_arguments_count_towards_the_limit(ask, provider, model):
    provider.answer = lambda body: Call("f", {"text": "x" * 400})
    with pytest.raises(LimitExceeded, match="max_answer_tokens"):
        await ask(model, max_answer_tokens=10)


async def test_signatures_go_back_to_gemini_and_openrouter(ask, provider):
    signed = {"google": {"thought_signature": "abc"}}
    detail = {"type": "reasoning.text", "index": 0}
    pieces = [{"text": "Let me "}, {"text": "see"}, {"signature": "xyz"}]
    provider.answer = lambda body: Events(
        [
            *(chunk({"reasoning_details": [detail | piece]}) for piece in pieces),
            chunk({"tool_calls": [delta("f", ONE, id="a", extra_content=signed)]}, "stop"),
        ]
    )
    await ask(earlier=[Turn(await ask(), ["ok"])])
    sent = provider.bodies[-1]["messages"][1]
    assert sent["tool_calls"][0]["extra_content"] == signed
    assert sent["reasoning_details"] == [detail | {"text": "Let me see", "signature": "xyz"}]


async def test_a_web_search_is_neither_text_nor_a_call_and_is_charged_for(ask, provider):
    blocks = [
        (
            {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}},
            {"type": "input_json_delta", "partial_json": '{"query": "weather"}'},
        ),
        ({"type": "web_search_tool_result", "tool_use_id": "s", "content": []}, None),
        ({"type": "text", "text": ""}, {"type": "text_delta", "text": "Rain."}),
    ]
    events = [{"type": "message_start", "message": {"usage": {"input_tokens": 10}}}]
    for index, (block, added) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": added}] * bool(added)
    usage = {
        "input_tokens": 1000,
        "output_tokens": 100,
        "server_tool_use": {"web_search_requests": 1},
    }
    events.append({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage})
    provider.answer = lambda body: Events(events)
    reply = await ask("anthropic:claude-haiku-4-5")
    assert (reply.text, reply.tool_calls, reply.stop) == ("Rain.", (), "end")
    assert reply.cost == pytest.approx((1000 * 1 + 100 * 5) / 1e6 + 0.01)


@pytest.mark.parametrize("model", MODELS)
async def test_a_key_in_a_call_is_hidden_however_it_is_written(ask, provider, model):
    escaped = KEY.replace("-", "\\u002D")
    provider.answer = lambda body: Call(KEY, f'{{"a": "{KEY}", "b": "{escaped}"}}')
    reply = await ask(model)
    [call] = reply.tool_calls
    assert json.loads(call.arguments) == {"a": "(hidden)", "b": "(hidden)"}
    assert KEY not in repr(reply)
