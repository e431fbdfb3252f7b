"""The tokens that a report takes from each real SDK's replies, whole and streamed."""

import json
from pathlib import Path

import anthropic
import openai
import pytest
from langchain_core.messages import AIMessage, AIMessageChunk
from pydantic_ai import Agent
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

import wsserver
from tests import support
from tests.frameworks import model as stand_in
from tests.providers.test_tool_loop import open_sdk
from wsserver.client.usage import usage_of

pytestmark = pytest.mark.slow

ASKED = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
# Each API's way to say 11 tokens in, of which 8 are cached, and 7 out.
USAGES = {
    "/v1/chat/completions": {
        "prompt_tokens": 11,
        "completion_tokens": 7,
        "total_tokens": 18,
        "prompt_tokens_details": {"cached_tokens": 8},
    },
    "/v1/messages": {
        "input_tokens": 3,
        "output_tokens": 7,
        "cache_read_input_tokens": 6,
        "cache_creation_input_tokens": 2,
    },
}
USED = {"input_tokens": 11, "output_tokens": 7}, "m"
USED_BY_RESPONSES = {"input_tokens": 1, "output_tokens": 1}, "m"
UNKNOWN = {}, None


@pytest.fixture
def _with_usage(monkeypatch):
    for path, usage in USAGES.items():
        check, whole, events = stand_in.APIS[path]

        def reply(pieces, body, whole=whole, usage=usage):
            return whole(pieces, body) | {"usage": usage}

        monkeypatch.setitem(stand_in.APIS, path, (check, reply, events))


@pytest.fixture
async def gpt(model, stack):
    url = model.environment["OPENAI_BASE_URL"]
    return await stack.enter_async_context(open_sdk(openai, openai.AsyncOpenAI, url))


@pytest.fixture
async def claude(model, stack):
    url = model.environment["ANTHROPIC_BASE_URL"]
    return await stack.enter_async_context(open_sdk(anthropic, anthropic.AsyncAnthropic, url))


def check(reply, expected):
    assert usage_of(reply) == usage_of(reply.model_dump(warnings=False)) == expected


def check_refused(unread):
    with pytest.raises(wsserver.InvalidArguments, match="finished reply"):
        usage_of(unread)


@pytest.mark.usefixtures("_with_usage")
async def test_openai(gpt):
    check_refused(call := gpt.chat.completions.create(**ASKED))
    check(await call, USED)
    for is_asked in (True, False):
        options = {"stream": True, "stream_options": {"include_usage": is_asked}}
        check_refused(stream := await gpt.chat.completions.create(**ASKED, **options))
        check([chunk async for chunk in stream][-1], USED if is_asked else UNKNOWN)
    check(await gpt.responses.create(model="m", input="Hi"), USED_BY_RESPONSES)
    check_refused(stream := await gpt.responses.create(model="m", input="Hi", stream=True))
    check([event async for event in stream][-1], USED_BY_RESPONSES)


@pytest.mark.usefixtures("_with_usage")
async def test_anthropic(claude):
    check(await claude.messages.create(**ASKED, max_tokens=9), USED)
    check_refused(manager := claude.messages.stream(**ASKED, max_tokens=9))
    async with manager as stream:
        check_refused(stream)
        check([event async for event in stream][-1], USED)
        check(await stream.get_final_message(), USED)


@pytest.mark.usefixtures("_with_usage")
async def test_pydantic_ai(gpt, claude):
    for model in (
        OpenAIChatModel("m", provider=OpenAIProvider(openai_client=gpt)),
        AnthropicModel("m", provider=AnthropicProvider(anthropic_client=claude)),
    ):
        result = await Agent(model).run("Hi")
        assert usage_of(result) == usage_of(result.response) == USED
        async with Agent(model).run_stream("Hi") as stream:
            check_refused(stream)
            await stream.get_output()
            assert usage_of(stream) == USED


async def test_a_reply_with_no_usage_gives_no_tokens(gpt):
    check(await gpt.chat.completions.create(**ASKED), UNKNOWN)
    agent = Agent(OpenAIChatModel("m", provider=OpenAIProvider(openai_client=gpt)))
    assert usage_of(await agent.run("Hi")) == UNKNOWN


def test_langchain():
    usage = USED[0] | {"total_tokens": 18, "input_token_details": {"cache_read": 8}}
    said = {"usage_metadata": usage, "response_metadata": {"model_name": "m"}}
    check(AIMessage("Hello.", **said), USED)
    check(AIMessageChunk("Hello.") + AIMessageChunk("", **said), USED)
    check(AIMessage("Hello."), UNKNOWN)


@pytest.mark.usefixtures("_with_usage")
async def test_javascript(model):
    done = await support.run(*support.node(22), Path(__file__).with_name("usage.js"))
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    names = ["input_tokens", "output_tokens"]
    assert found == {
        "used": [[names, [11, 7], "m"]] * 2 * 9,
        "responses": [[names, [1, 1], "m"]] * 2 * 2,
        "unknown": [[[], [], None]] * 2,
    }
