"""What servers refuse, and what is done about it."""

import pytest
from aiohttp import web

from tests.evaluation.streaming import KEY, Events, chunk, error_response
from tests.support import free_port
from wsserver import LimitExceeded, ModelError
from wsserver.evaluation import exchange
from wsserver.evaluation.answers import Unusable
from wsserver.evaluation.providers import failures

MODELS = ["openai:a", "anthropic:b"]


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(failures, "FIRST_WAIT_SECONDS", 0.001)


def lengths(body):
    return {key: value for key, value in body.items() if key.endswith("tokens")}


@pytest.mark.parametrize("config", [{"max_tokens": 300}, {"max_completion_tokens": 300}, {}])
async def test_the_length_goes_by_the_name_that_the_server_takes(ask, provider, config):
    length = 300 if config else 4096
    await ask("openai:gpt-5-mini", config)
    assert lengths(provider.bodies[-1]) == {"max_completion_tokens": length}
    assert provider.refused == []
    for _ in range(2):
        await ask("openai:reasoning-deployment", config)
        assert lengths(provider.bodies[-1]) == {"max_completion_tokens": length}
    assert len(provider.refused) == 1
    # Ollama would ignore the other name, and Mistral refuse it.
    await ask("openai:llama3", config)
    assert lengths(provider.bodies[-1]) == {"max_tokens": length}


async def test_a_refused_or_null_key_is_left_out(ask, provider):
    await ask(config={"top_p": 1, "stream_options": None, "openai": {"top_p": None}})
    assert not {"stream_options", "top_p"} & provider.bodies[0].keys()
    await ask()
    assert "stream_options" in provider.bodies[1]
    provider.unknown_keys = {"stream_options", "max_completion_tokens"}
    assert [(await ask()).text, (await ask()).text] == ["a heard: Hi"] * 2
    assert len(provider.refused) == 1


async def test_a_key_of_the_prompts_own_is_never_dropped(ask, provider):
    provider.unknown_keys = {"seed"}
    with pytest.raises(ModelError, match=r"body\.seed: Extra inputs are not permitted"):
        await ask(config={"seed": 1})


async def test_our_limit_gives_way_to_a_small_context_and_the_prompts_does_not(ask, provider):
    def answer(body):
        said = f"'max_tokens' is too large: {body.get('max_tokens')}. The context is 2048 tokens"
        return error_response(400, said) if lengths(body) else "Hi"

    provider.answer = answer
    assert (await ask()).text == "Hi"
    with pytest.raises(ModelError, match="too large: 3000"):
        await ask(config={"max_tokens": 3000})


async def test_a_thinking_budget_over_the_limit_names_the_flag(ask, provider):
    config = {"max_tokens": 16000, "thinking": {"type": "enabled", "budget_tokens": 8000}}
    with pytest.raises(LimitExceeded, match=r"budget of 8,000 .*max_answer_tokens"):
        await ask("anthropic:b", config)
    assert (await ask("anthropic:b", config, max_answer_tokens=16000)).stop == "end"
    assert provider.refused == []


OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("first", [429, 500, 529, Events([OVERLOADED]), Events([])])
async def test_a_passing_failure_is_tried_again_and_is_not_timed(
    ask, provider, monkeypatch, model, first
):
    def clock():
        return 100 * len(provider.bodies)

    monkeypatch.setattr(exchange, "monotonic", clock)
    monkeypatch.setattr("wsserver.evaluation.providers.events.monotonic", clock)
    provider.answer = lambda body: first if len(provider.bodies) < 3 else "Hi"
    reply = await ask(model)
    assert (reply.text, reply.seconds) == ("Hi", 100)


async def test_nothing_is_tried_again_after_some_text(ask, provider):
    provider.answer = lambda body: Events([chunk({"content": "Hal"}), OVERLOADED])
    with pytest.raises(ModelError, match="failed: Overloaded"):
        await ask()
    assert len(provider.bodies) == 1


@pytest.mark.parametrize("model", MODELS)
async def test_a_reset_is_not_blamed_on_the_address(ask, provider, model):
    provider.answer = lambda body: ["Half an ans", ConnectionResetError()]
    with pytest.raises(ModelError, match=r"broke off its answer: the connection was closed$"):
        await ask(model)


def said(message, **more):
    return {"error": {"message": message, **more}}


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("status", "body", "words", "is_unusable"),
    [
        (400, [said("Bad schema")], "Bad schema", False),
        (400, {"message": {"detail": "Bad schema"}}, "Bad schema", False),
        (400, {"detail": "Bad schema"}, "Bad schema", False),
        (400, {"error": "Bad schema"}, "Bad schema", False),
        (400, said("Provider error", metadata={"raw": "Bad schema"}), "Bad schema", False),
        (
            422,
            {"detail": [{"loc": ["x"], "msg": "Bad", "input": "credit balance"}]},
            "x: Bad",
            False,
        ),
        (403, said("Your input was flagged"), "flagged", False),
        (404, said("No endpoints found that support tool use"), "tool use", False),
        (200, {"error": "Unexpected endpoint. Returning 200 anyway"}, "endpoint", False),
        (401, said(f"Incorrect key: {KEY[:9]}***{KEY[-4:]}"), "refused the key", True),
        (400, [said("API key not valid")], "refused the key", True),
        (403, said(f"{KEY[:9]}***{KEY[-4:]} has no access to it"), "denied.*has no access", True),
        (404, said("No such model"), "was not found.*No such model", True),
        (400, said("Model Not Exist"), "was not found", True),
        (429, said("Check your plan", code="insufficient_quota"), "no quota left", True),
        (400, said("Your credit balance is too low"), "no quota left", True),
        (402, said("Pay"), "no quota left", True),
    ],
)
async def test_an_error_gives_its_cause(ask, provider, model, status, body, words, is_unusable):
    provider.answer = lambda _: web.json_response(body, status=status)
    with pytest.raises(ModelError, match=words) as caught:
        await ask(model)
    assert isinstance(caught.value, Unusable) == is_unusable
    assert KEY[:9] not in caught.value.message
    assert KEY[-4:] not in caught.value.message
    assert caught.value.__context__ is None
    assert len(provider.bodies) == 1


@pytest.mark.parametrize(
    ("events", "words"),
    [
        ([said("Too long", code=400)], "refused the call: Too long"),
        ([{"object": "error", "message": "Too long", "code": 400}], "Too long"),
        ([b'error: {"code": 400, "message": "Too long"}\n\n'], "Too long"),
        ([{"choices": [{"finish_reason": "error"} | said("Upstream died")]}], "Upstream died"),
        ([b"<!doctype html>\n<title>Sign in</title>"], "not an answer: Sign in"),
        ([chunk({"content": "Hal"}), b"data: [DONE]\n\n"], "no finish reason"),
        ([chunk({"content": "Hal"}), b'data: {"choi'], "broke off"),
    ],
)
async def test_an_error_inside_a_stream_gives_its_cause(ask, provider, events, words):
    provider.answer = lambda body: Events(events)
    with pytest.raises(ModelError, match=words):
        await ask()


async def test_a_long_wait_is_not_waited_for(ask, provider):
    provider.answer = lambda body: error_response(429, "Daily limit", {"retry-after": "3600"})
    with pytest.raises(Unusable, match="for the next 3,600 s"):
        await ask()
    assert len(provider.bodies) == 1


@pytest.mark.parametrize("model", MODELS)
async def test_a_server_that_is_down_is_unusable(ask, monkeypatch, model):
    variable = f"{model.partition(':')[0].upper()}_BASE_URL"
    monkeypatch.setenv(variable, f"http://127.0.0.1:{free_port()}")
    with pytest.raises(Unusable, match=f"cannot be reached.*{variable}"):
        await ask(model)
