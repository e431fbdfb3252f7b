"""An app on each framework, behind one function, so that the same tests run on both."""

import json
import warnings
from pathlib import Path
from types import SimpleNamespace

import anthropic
import openai
import pytest
from pydantic_ai import Agent, UnexpectedModelBehavior
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

import wsserver
from tests import support
from tests.frameworks.model import scripted_model
from tests.providers.test_tool_loop import open_sdk

DEFAULTS = {"model": None, "stream": False, "drop_reasoning": False}
DEFAULTS["functions"] = ["track", "refund", "unlisted"]


class Refused(Exception):
    """By `request`."""


class Failed(Exception):
    """In the framework's run."""


@pytest.fixture
async def model(stack, monkeypatch):
    running = await stack.enter_async_context(scripted_model())
    for name, value in running.environment.items():
        monkeypatch.setenv(name, value)
    return running


@pytest.fixture
async def client(start, stack, tmp_path):
    server = await start(wsserver.Registry(store=str(tmp_path / "prompts.db")))
    client = await stack.enter_async_context(wsserver.connect(server.url))
    client.server = server
    return client


@pytest.fixture
def publish(client, tmp_path):
    """Makes it the production version of `agent`."""

    async def publish(config, body="Hi.", label="production"):
        arguments = [{"name": "history", "type": "messages", "required": False}]
        head = json.dumps({"arguments": arguments if "history" in body else [], "config": config})
        folder = support.write(tmp_path / "pushed", {"agent.md": f"---\n{head}\n---\n{body}"})
        push = ["push", folder, "--label", label, "--allow-breaking", "--overwrite"]
        done = await support.wsserver(*push, WSSERVER_URL=client.server.url)
        assert done.returncode == 0, done.stdout + done.stderr

    return publish


@pytest.fixture
async def pydantic_app(client, model, stack):
    # These tests must outlive the models that they name.
    warnings.filterwarnings("ignore", "(The m|M)odel '.*' is deprecated")
    urls = model.environment
    sdks = [
        await stack.enter_async_context(sdk)
        for sdk in (
            open_sdk(openai, openai.AsyncOpenAI, urls["OPENAI_BASE_URL"]),
            open_sdk(anthropic, anthropic.AsyncAnthropic, urls["ANTHROPIC_BASE_URL"]),
        )
    ]
    makers = {
        "openai": (OpenAIChatModel, OpenAIProvider(openai_client=sdks[0])),
        "openai-responses": (OpenAIResponsesModel, OpenAIProvider(openai_client=sdks[0])),
        "anthropic": (AnthropicModel, AnthropicProvider(anthropic_client=sdks[1])),
    }

    async def run(name, args, api, model, functions, stream, drop_reasoning):
        calls = []

        def track(**arguments):
            calls.append(["track", arguments])
            return "In Oslo."

        async def refund(**arguments):
            calls.append(["refund", arguments])
            return {"refunded": True}

        def unlisted():
            calls.append(["unlisted"])

        def make(name):
            kind, provider = makers[api]
            return kind(name, provider=provider)

        tools = [each for each in (track, refund, unlisted) if each.__name__ in functions]
        options = {"model": make(model) if model else make, "drop_reasoning": drop_reasoning}
        result = await client.get(name, args)
        try:
            request = result.request("pydantic-ai", tools=tools, **options)
        except ValueError as error:
            raise Refused(error) from None
        try:
            if stream:
                async with Agent().run_stream(**request) as reply:
                    partials = [each async for each in reply.stream_output(debounce_by=None)]
                    output = await reply.get_output()
            else:
                reply = await Agent().run(**request)
                partials, output = [], reply.output
        except UnexpectedModelBehavior as error:
            raise Failed(error) from None
        history = reply.new_messages()
        return SimpleNamespace(output=output, calls=calls, partials=partials, history=history)

    return run


@pytest.fixture
async def ai_sdk_app(client, model, stack):
    command = [*support.node(22), Path(__file__).with_name("ai-sdk.js"), client.server.url]
    child = await stack.enter_async_context(support.process(*command, **model.environment))

    async def run(**asked):
        child.stdin.write(json.dumps(asked).encode() + b"\n")
        line = await child.stdout.readline()
        assert line, (await child.stderr.read()).decode()
        match json.loads(line):
            case {"refused": message, "kind": "TypeError"}:
                raise Refused(message)
            case {"failed": message}:
                raise Failed(message)
            case outcome:
                assert outcome["warnings"] == []
                return SimpleNamespace(**outcome)

    return run


APPS = ("pydantic_app", "ai_sdk_app")


@pytest.fixture(params=[pytest.param(each, marks=pytest.mark.slow) for each in APPS])
def app(request):
    """Runs `agent` to its end, on the model of one API."""
    run = request.getfixturevalue(request.param)

    async def app(api, history=None, **options):
        args = {} if history is None else {"history": history}
        return await run(name="agent", args=args, api=api, **DEFAULTS | options)

    app.is_pydantic = request.param == "pydantic_app"
    return app
