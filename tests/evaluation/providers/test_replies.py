"""The text, the finish reason, the tokens and the cost, as each server sends them."""

import asyncio

import pytest
from aiohttp import web

from tests.evaluation.streaming import Events, Thinking, chunk, encoded
from wsserver import LimitExceeded, ModelError
from wsserver.evaluation.identity import is_another_model
from wsserver.evaluation.providers.base import Usage
from wsserver.evaluation.providers.prices import price_of
from wsserver.evaluation.providers.thinking import ThinkingFilter

MODELS = ["openai:a", "anthropic:b"]
CUT = {"openai": "length", "anthropic": "max_tokens"}
DONE = b"data: [DONE]\n\n"
USAGE = {"prompt_tokens": 5, "completion_tokens": 2}
HI = chunk({"content": "Hi"}, "stop")


@pytest.mark.parametrize(
    ("said", "answer"),
    [
        ('<think>Is it shipping?</think>{"team": "billing"}', '{"team": "billing"}'),
        ("\n<think>\n\n</think>\n\nYes", "Yes"),
        ("<think>a</think> <think>b</think>Yes", "Yes"),
        ("</think>Yes", "Yes"),
        ("Is it shipping?\n</think>\n\nNo", "No"),
        ('So "billing"</think>{"a": 1}', '{"a": 1}'),
        ("<think>Never closed", ""),
        ("<|channel|>analysis<|message|>No<|end|><|channel|>final<|message|>Yes", "Yes"),
        ("[THINK]No[/THINK]Yes", "Yes"),
        ("<thought>No</thought>Yes", "Yes"),
        ("<think>a</think>End it with\n</think>", "End it with\n</think>"),
        *((same, same) for same in ("  <b>Hi", "<thin", " \n", "Use <think>a</think> tags")),
        *((same, same) for same in ('{"tag": "</think>"}', "Put </think> at the end")),
    ],
)
def test_reasoning_in_tags_is_left_out_however_it_is_cut(said, answer):
    for size in range(1, len(said) + 1):
        thinking = ThinkingFilter()
        for at in range(0, len(said), size):
            thinking.passed(said[at : at + size])
        thinking.passed("", is_last=True)
        assert thinking.answer(has_reasoned_apart=False) == answer


@pytest.mark.parametrize("model", MODELS)
async def test_reasoning_is_not_streamed(ask, provider, model):
    provider.answer = lambda body: [Thinking("Apart"), "<think>Is it shipping?</think>\nBilling"]
    pieces = asyncio.Queue()
    assert (await ask(model, write=pieces.put)).text == "Billing"
    assert "".join(pieces.get_nowait() for _ in range(pieces.qsize())) == "Billing"


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("reasoning", [[], [Thinking("Hm")], ["<think>Hm"]])
async def test_reasoning_that_uses_up_the_limit_is_named(ask, provider, model, reasoning):
    provider.answer = lambda body: [*reasoning, CUT]
    with pytest.raises(ModelError, match=r"on reasoning.*max_tokens is 300"):
        await ask(model, {"max_tokens": 300})
    with pytest.raises(LimitExceeded, match=r"on reasoning.*max_answer_tokens"):
        await ask(model)


async def test_reasoning_that_never_ends_is_no_answer(ask, provider):
    provider.answer = lambda body: "<think>Hm"
    with pytest.raises(ModelError, match="never closed its <think>"):
        await ask()


THOUGHT = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}
STREAMS = {
    "Azure's filters": [chunk(), HI, {"choices": [{"index": 0, "content_filter_results": {}}]}],
    "Mistral's parts": [chunk({"content": [THOUGHT, {"type": "text", "text": "Hi"}]}, "stop")],
    "nulls": [{"choices": None, "usage": None, "error": None}, chunk({"tool_calls": None}, ""), HI],
    "comments": [b": OPENROUTER PROCESSING\n\n", HI],
    "capitals": [chunk({"content": "Hi"}, "STOP")],
    "CRLF, by the byte": [bytes([each]) for each in encoded(HI).replace(b"\n", b"\r\n")],
    "no last blank line": [encoded(HI).strip()],
    "no finish reason": [chunk({"content": "Hi"}, usage=USAGE), DONE],
}


@pytest.mark.parametrize("events", STREAMS.values(), ids=STREAMS)
async def test_each_servers_stream_gives_the_same_answer(ask, provider, events):
    provider.answer = lambda body: Events(events)
    reply = await ask()
    assert (reply.text, reply.stop) == ("Hi", "end")


async def test_a_line_separator_is_text(ask, provider):
    line = encoded(chunk({"content": "a\u2028b"}, "stop")).replace(rb"\u2028", "\u2028".encode())
    provider.answer = lambda body: Events([line])
    assert (await ask()).text == "a\u2028b"


@pytest.mark.parametrize("model", MODELS)
async def test_a_server_that_does_not_stream(ask, provider, model):
    whole = {
        "openai:a": {"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]},
        "anthropic:b": {
            "type": "message",
            "content": [{"type": "text", "text": "Hi"}],
            "stop_reason": "end_turn",
        },
    }
    provider.answer = lambda body: web.json_response(whole[model])
    assert (await ask(model)).text == "Hi"


@pytest.mark.parametrize(
    ("events", "stop"),
    [
        ([chunk({"content": "Hi"}, "length"), chunk({}, "stop")], "length"),
        ([chunk({"content": "Hi"}, "model_length")], "length"),
        ([chunk({"content": "Hi"}, usage=USAGE | {"completion_tokens": 9}), DONE], "length"),
        ([HI, chunk({}, "content_filter")], "content_filter"),
        ([chunk({"refusal": "No"}), chunk({}, "stop")], "refusal"),
    ],
)
async def test_an_answer_that_is_not_whole_says_so(ask, provider, events, stop):
    provider.answer = lambda body: Events(events)
    assert (await ask(config={"max_tokens": 9})).stop == stop


@pytest.mark.parametrize(
    ("last", "tokens"),
    [
        (HI | {"usage": USAGE}, (5, 2)),
        (HI | {"x_groq": {"usage": USAGE}}, (5, 2)),
        ({"choices": [HI["choices"][0] | {"usage": USAGE}]}, (5, 2)),
        (HI | {"usage": USAGE | {"total_tokens": 107}}, (5, 102)),
        (HI | {"usage": dict.fromkeys(USAGE, 0)}, (None, None)),
        (HI, (None, None)),
    ],
)
async def test_tokens_are_found_wherever_they_are(ask, provider, last, tokens):
    provider.answer = lambda body: Events([last])
    reply = await ask("openai:gpt-5-mini")
    assert (reply.input_tokens, reply.output_tokens) == tokens
    assert (reply.cost is None) == (tokens[0] is None)


async def test_cached_tokens_cost_what_they_do(ask, provider):
    cached = {"prompt_tokens_details": {"cached_tokens": 600}}
    usage = {"prompt_tokens": 1000, "completion_tokens": 10} | cached
    provider.answer = lambda body: Events([HI, chunk(usage=usage)])
    cost = (400 * 0.25 + 600 * 0.025 + 10 * 2) / 1e6
    assert (await ask("openai:gpt-5-mini")).cost == pytest.approx(cost)
    assert (await ask("openai:gpt-5-mini", {"service_tier": "flex"})).cost == pytest.approx(
        cost / 2
    )

    usage = {
        "input_tokens": 100,
        "cache_read_input_tokens": 600,
        "cache_creation_input_tokens": 300,
        "cache_creation": {"ephemeral_1h_input_tokens": 200},
    }
    last = {"delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 10}}
    provider.answer = lambda body: Events(
        [{"type": "message_start", "message": {"usage": usage}}, {"type": "message_delta"} | last]
    )
    reply = await ask("anthropic:claude-haiku-4-5")
    assert reply.input_tokens == 1000
    assert reply.cost == pytest.approx((100 + 600 * 0.1 + 100 * 1.25 + 200 * 2 + 10 * 5) / 1e6)


LOCAL = "http://127.0.0.1:11434/v1/"


@pytest.mark.parametrize(
    ("name", "url", "is_known"),
    [
        ("gpt-5-mini", "https://api.openai.com/v1/", True),
        ("gpt-5-mini-2025-08-07", LOCAL, True),
        ("claude-sonnet-4-5-20250929", LOCAL, True),
        ("gemini-2.5-flash", "https://generativelanguage.googleapis.com/v1beta/openai/", True),
        ("llama-3.3-70b-versatile", "https://api.groq.com/openai/v1/", True),
        ("openai/gpt-5-mini", "https://openrouter.ai/api/v1/", True),
        ("gpt-5-mini", "https://api.groq.com/openai/v1/", False),
        *((name, LOCAL, False) for name in ("llama3", "gpt-oss-20b", "deepseek-r1", "mistral")),
        *((name, LOCAL, False) for name in ("claude-opus-4-5-distilled", "gpt-5-mini-mine")),
    ],
)
def test_a_price_is_for_that_model_on_that_host(name, url, is_known):
    price = price_of(name, url)
    assert bool(price and price.of(Usage(10, 10), {})) == is_known


@pytest.mark.parametrize(
    ("asked", "said", "is_another"),
    [
        ("gpt-5", "gpt-5-mini-2025-08-07", True),
        ("gpt-5-mini", "gpt-5", True),
        ("openai/gpt-5", "openai/gpt-4o", True),
        ("gpt-5", "claude-haiku-4-5", True),
        ("gpt-5", "meta-llama/3b", True),
        ("gpt-59", "gpt-5", True),
        ("gpt-4o", "openai/gpt-4o-2024-08-06", False),
        ("gpt-35-turbo", "gpt-3.5-turbo-0125", False),
        ("claude-sonnet-4-0", "claude-sonnet-4-20250514", False),
        ("claude-sonnet-4-5", "us.anthropic.claude-sonnet-4-5-20250929-v1:0", False),
        *((deployment, "gpt-4o-2024-08-06", False) for deployment in ("prod", "gpt-4o-eu")),
    ],
)
def test_an_alias_is_told_from_another_model(asked, said, is_another):
    is_priced = price_of(asked, LOCAL) is not None
    assert is_another_model(asked, said, "localhost", is_priced=is_priced) == is_another
    assert not is_another_model(asked, said, "api.openai.com", is_priced=is_priced)


async def test_a_server_that_answers_with_another_model_is_not_believed(ask, provider):
    def answered_by(name):
        provider.answer = lambda body: Events([HI | {"model": name}, DONE])

    answered_by("gpt-5-2025-08-07")
    assert (await ask("openai:gpt-5")).text == "Hi"
    with pytest.raises(ModelError, match="answered with another model: gpt-5-2025-08-07"):
        await ask("openai:gpt-5-mini")
    start = {"type": "message_start", "message": {"model": "claude-haiku-4-5", "usage": {}}}
    provider.answer = lambda body: Events([start])
    with pytest.raises(ModelError, match="answered with another model: claude-haiku-4-5"):
        await ask("anthropic:claude-opus-99")
    answered_by("llama3")
    assert (await ask("openai:a")).text == "Hi"
    with pytest.raises(ModelError, match="answered with another model: llama3"):
        await ask("openai:gpt-5")
