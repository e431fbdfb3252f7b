"""A prompt on a model, through the real SDKs."""

import asyncio
import json
import logging
import signal

import pytest

import wsserver
from tests import wires
from tests.client import drivers
from tests.evaluation.streaming import KEY, Call, hanging
from tests.support import WSSERVER, eventually, free_port, process, request, write
from tests.support import wsserver as command
from wsserver.evaluation.redaction import without_secrets

MODELS = ["openai:a", "anthropic:b"]
PROMPTS = {
    "hi.md": "<!-- role: system -->\nBe kind.\n<!-- role: user -->\nHi",
    "tuned.md": """---
config:
  model: b
  top_k: 3
  base_url: http://127.0.0.1:1
  extra_headers: {X-Own: "1"}
  stream: false
  max_tokens: 1000000
  anthropic: {top_k: 4}
  openai: {seed: 1}
---
Hi {{ name }}""",
}


@pytest.fixture
def folder(folder):
    return write(folder, PROMPTS)


@pytest.fixture
def connect(provider, start, stack):
    async def connect(models=MODELS, **limits):
        server = await start(models=models, **limits)
        client = await stack.enter_async_context(wsserver.connect(server.url))
        client.server = server
        return client

    return connect


@pytest.mark.parametrize("model", MODELS)
async def test_an_answer_streams_and_ends_with_its_tokens(connect, provider, model):
    pieces = []
    answer = await (await connect()).run("hi", {"typo": 1}, model=model, on_text=pieces.append)
    assert len(pieces) > 1
    assert answer["text"] == "".join(pieces) == f"{model[-1]} heard: Hi"
    expected = {"model": model, "stop": "end", "inputTokens": 11, "outputTokens": 7}
    assert (expected | {"ignored": ["typo"]}).items() <= answer.items()
    assert "Be kind." in json.dumps(provider.bodies[0])


async def test_the_model_is_the_one_asked_for_or_named_or_first(connect):
    client = await connect()
    assert (await client.run("hi"))["model"] == "openai:a"
    assert (await client.run("tuned", {"name": "x"}))["model"] == "anthropic:b"
    assert (await client.run("tuned", {"name": "x"}, model="a"))["model"] == "openai:a"
    with pytest.raises(wsserver.NotFound, match="the listed ones are openai:a, anthropic:b"):
        await client.run("hi", model="openai:costly")


async def test_config_goes_into_the_body_within_the_limits_and_nowhere_else(connect, provider):
    await (await connect(max_answer_tokens=50)).run("tuned", {"name": "x"})
    [body], [headers] = provider.bodies, provider.headers
    assert (body["model"], body["top_k"], body["stream"], body["max_tokens"]) == ("b", 4, True, 50)
    assert not {"seed", "openai", "anthropic"} & body.keys()
    assert "X-Own" not in headers


async def test_a_server_that_lists_no_model_calls_none(connect, provider):
    with pytest.raises(wsserver.Forbidden, match="No model is listed"):
        await (await connect(models=[])).run("hi")
    assert provider.bodies == []


@pytest.mark.parametrize(
    ("model", "words"), [("gpt", "takes openai:NAME"), ("openai:a", "needs OPENAI_API_KEY")]
)
async def test_a_model_that_cannot_work_stops_the_start(connect, monkeypatch, model, words):
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.delenv("OPENAI_BASE_URL")
    with pytest.raises(wsserver.SetupError, match=words):
        await connect(models=[model])


async def test_a_local_server_needs_no_key(connect, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    assert (await (await connect()).run("hi"))["stop"] == "end"


async def breaking_off():
    yield "Half an ans"
    yield None


async def endless():
    while True:
        yield "more " * 200


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("answer", "kind", "words"),
    [
        (lambda: 401, wsserver.ModelError, "refused the key"),
        (lambda: 400, wsserver.ModelError, r"refused the call \(HTTP 400\): No, \(hidden\)"),
        (lambda: 429, wsserver.ModelError, "is limiting calls"),
        (lambda: 500, wsserver.ModelError, "failed"),
        (breaking_off, wsserver.ModelError, "broke off"),
        (endless, wsserver.LimitExceeded, "max_answer_tokens"),
    ],
)
async def test_a_providers_failure_is_clear_and_shows_no_key(
    connect, provider, caplog, model, answer, kind, words
):
    caplog.set_level(logging.INFO)
    provider.answer = lambda body: answer()
    with pytest.raises(kind, match=words) as caught:
        await (await connect()).run("hi", model=model)
    assert model in caught.value.message
    assert KEY not in caught.value.message + caplog.text
    assert "\x1b" not in caught.value.message
    assert len(provider.bodies) == (3 if words in ("is limiting calls", "failed") else 1)


@pytest.mark.parametrize("model", MODELS)
async def test_a_key_in_an_answer_is_hidden_however_it_is_cut(connect, provider, model):
    client = await connect()
    for lead in ("", "Bad key: ", "sk-sk-stand"):
        provider.answer = lambda body, lead=lead: f"{lead}{KEY}, {KEY}. Ask"
        pieces = []
        answer = await client.run("hi", model=model, on_text=pieces.append)
        assert answer["text"] == "".join(pieces) == f"{lead}(hidden), (hidden). Ask"


def test_a_password_in_the_address_is_hidden_as_it_is_sent():
    said = without_secrets("Basic dTpzM2NyZXQ= is refused; Basic authentication is off")
    assert said == "Basic (hidden) is refused; Basic authentication is off"


@pytest.mark.parametrize(
    ("config", "sent"),
    [
        ("{allowed-tools: Bash, mode: agent, tools: [search], top_p: 1}", {"top_p": 1}),
        ("{api: chat, topP: 1, stopSequences: [.], n: 5}", {"top_p": 1, "stop": ["."]}),
    ],
)
async def test_what_other_tools_keep_in_their_front_matter_is_not_sent(
    connect, provider, folder, config, sent
):
    write(folder, {"other.md": f"---\nconfig: {config}\n---\nHi"})
    await (await connect()).run("other")
    always = ("model", "messages", "max_tokens", "stream", "stream_options")
    assert {key: value for key, value in provider.bodies[0].items() if key not in always} == sent


async def test_a_local_servers_stand_in_for_a_key_stays_in_an_answer(
    connect, provider, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "ollama")
    provider.answer = lambda body: "Try ollama"
    assert (await (await connect()).run("hi"))["text"] == "Try ollama"


async def test_a_provider_that_is_down_or_hangs(connect, provider, monkeypatch):
    provider.answer = lambda body: hanging()
    with pytest.raises(wsserver.TimedOut, match="model_seconds"):
        await (await connect(model_seconds=0.3)).run("hi")
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://user:password@127.0.0.1:{free_port()}/v1")
    with pytest.raises(wsserver.ModelError, match="cannot be reached") as caught:
        await (await connect()).run("hi")
    assert "password" not in caught.value.message


@pytest.mark.parametrize("model", MODELS)
async def test_runs_are_bounded_hold_up_nothing_and_stop_when_cancelled(connect, provider, model):
    client, begun = await connect(max_model_calls=1), asyncio.Event()
    provider.answer = lambda body: hanging()
    running = asyncio.create_task(client.run("hi", model=model, on_text=lambda _: begun.set()))
    await begun.wait()
    assert (await client.get("hi")).text.endswith("Hi")
    with pytest.raises(wsserver.LimitExceeded, match="max_model_calls"):
        await client.run("hi")
    running.cancel()
    await eventually(lambda: provider.open_calls == 0)
    provider.answer = lambda body: "Free again"
    assert (await client.run("hi"))["text"] == "Free again"


async def test_a_callback_that_raises_ends_only_its_run(connect, provider):
    client = await connect()
    provider.answer = lambda body: hanging()
    with pytest.raises(ZeroDivisionError):
        await client.run("hi", on_text=lambda _: 1 / 0)
    await eventually(lambda: provider.open_calls == 0)
    assert client.is_connected


async def test_a_reader_that_stops_stops_the_reading_of_the_provider(connect, provider):
    written = 0

    async def counted():
        nonlocal written
        while True:
            written += 1
            yield "x" * 100_000

    provider.answer = lambda body: counted()
    client = await connect(max_answer_tokens=10**8, model_seconds=1.5)
    async with wires.websocket(client.server, max_queue=1, compression=None) as wire:
        await wire.send(request("wsserver/run", {"name": "hi", "stream": True}))
        await eventually(lambda: written and provider.open_calls == 0)
        wire.socket.transport.abort()
    # What the sockets' buffers hold.
    assert written < 400


async def test_over_http_progress_is_a_stream_of_events(connect):
    async with wires.http((await connect()).server) as wire:
        assert (await wire.ask(request("wsserver/run", {"name": "hi"})))["result"]["stop"] == "end"
        message = request("wsserver/run", {"name": "hi", "stream": True})
        async with wire.session.post(wire.url, json=message) as response:
            events = []
            while event := await wires.next_event(response):
                events.append(event)
    streamed = "".join(each["params"].get("text", "") for each in events[:-1])
    assert streamed == events[-1]["result"]["text"]


async def test_javascript_streams_and_aborts(connect, provider):
    provider.answer = lambda body: hanging("First")
    async with drivers.javascript((await connect()).server.url) as driver:
        assert await driver.call("runUntilText", "hi") == "First"
        await eventually(lambda: provider.open_calls == 0)


async def test_the_command_prints_the_answer_and_then_its_cost(connect, provider):
    url = (await connect()).server.url
    done = await command("run", "tuned", "-a", "name=Ada", "--url", url)
    assert (done.returncode, done.stdout) == (0, "b heard: Hi Ada\n")
    assert done.stderr.startswith("anthropic:b: 11 tokens in, 7 out, cost unknown, ")

    # A shell's background job ignores Ctrl-C, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    provider.answer = lambda body: hanging()
    async with process(*WSSERVER, "run", "hi", "--url", url) as child:
        assert await child.stdout.readexactly(4) == b"Well"
        child.send_signal(signal.SIGINT)
        assert await child.wait() != 0
    await eventually(lambda: provider.open_calls == 0)


async def test_the_command_and_javascript_give_calls_as_calls(connect, provider):
    provider.answer = lambda body: ["One moment.", Call("track", {"id": 7})]
    url = (await connect(models=["openai:gpt-5-mini"])).server.url
    done = await command("run", "hi", "--url", url)
    assert done.stdout == 'One moment.\n[tool call] track {"id":7}\n'
    assert done.stderr.startswith("openai:gpt-5-mini: 11 tokens in, 7 out, $0.0000")
    printed = json.loads((await command("run", "hi", "--json", "--url", url)).stdout)
    async with drivers.javascript(url) as driver:
        for answer in (printed, await driver.call("run", "hi")):
            [call] = answer["toolCalls"]
            assert (call["name"], call["args"], answer["stop"]) == (
                "track",
                {"id": 7},
                "tool_calls",
            )
            assert answer["cost"] == pytest.approx((11 * 0.25 + 7 * 2) / 1e6)


async def test_the_command_says_when_it_has_printed_reasoning(connect, provider):
    provider.answer = lambda body: "Is it shipping?\n</think>\nBilling"
    done = await command("run", "hi", "--url", (await connect()).server.url)
    assert "the text up to </think> was the model's reasoning" in done.stderr
