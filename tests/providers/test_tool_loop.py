"""A tool loop as an agent writes it, through the real SDKs, changing API between its turns."""

import json
from itertools import product

import anthropic
import openai
import pytest

import wsserver
from tests.providers import rules
from tests.providers.stand_in import PREAMBLE

PNG = b"\x89PNG\r\n\x1a\n picture"
WEATHER = {"Paris": "Sunny.", "Oslo": "Snow."}
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}


def open_sdk(module, client, url):
    # The stand-in has no TLS, and loading the system's certificates would take most of a test.
    transport = module.DefaultAsyncHttpxClient(verify=False, trust_env=False)
    return client(base_url=url, api_key="stand-in", max_retries=0, http_client=transport)


class Chat:
    def __init__(self, url):
        self.sdk = open_sdk(openai, openai.AsyncOpenAI, f"{url}/v1")

    async def create(self, result, conversion, **options):
        messages = result.to_openai(**conversion)
        return await self.sdk.chat.completions.create(model="m", messages=messages, **options)

    async def turn(self, result, history, **conversion):
        tools = [{"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}]
        message = (await self.create(result, conversion, tools=tools)).choices[0].message
        history.append(message)
        for call in message.tool_calls or ():
            found = WEATHER[json.loads(call.function.arguments)["city"]]
            history.append({"role": "tool", "tool_call_id": call.id, "content": found})
        return message.content


class Responses:
    def __init__(self, url, **options):
        self.sdk = open_sdk(openai, openai.AsyncOpenAI, f"{url}/v1")
        self.options = options

    async def create(self, result, conversion, **options):
        items = result.to_openai_responses(**conversion)
        return await self.sdk.responses.create(model="m", input=items, **self.options, **options)

    async def turn(self, result, history, **conversion):
        tools = [{"type": "function", "name": "weather", "parameters": SCHEMA, "strict": False}]
        response = await self.create(result, conversion, tools=tools)
        history += response.output
        for call in [item for item in response.output if item.type == "function_call"]:
            found = WEATHER[json.loads(call.arguments)["city"]]
            history.append(
                {"type": "function_call_output", "call_id": call.call_id, "output": found}
            )
        return response.output_text


class Anthropic:
    def __init__(self, url, **options):
        self.sdk = open_sdk(anthropic, anthropic.AsyncAnthropic, url)
        self.options = {"model": "m", "max_tokens": 2000, **options}

    async def create(self, result, conversion, **options):
        converted = result.to_anthropic(**conversion)
        return await self.sdk.messages.create(**converted, **self.options, **options)

    def entry(self, response):
        return {"role": "assistant", "content": response.content}

    async def turn(self, result, history, **conversion):
        tools = [{"name": "weather", "input_schema": SCHEMA}]
        response = await self.create(result, conversion, tools=tools)
        history.append(self.entry(response))
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": WEATHER[call.input["city"]]}
            for call in response.content
            if call.type == "tool_use"
        ]
        if results:
            history.append({"role": "user", "content": results})
        return "".join(block.text for block in response.content if block.type == "text")


class AnthropicAppendingResponses(Anthropic):
    def entry(self, response):
        return response


APIS = [Chat, Responses, Anthropic]
REASONING = {
    Responses: {"reasoning": {"effort": "low"}},
    Anthropic: {"thinking": {"type": "enabled", "budget_tokens": 1024}},
}


@pytest.fixture
def use(models, stack):
    def use(kind, **options):
        api = kind(models.url, **options)
        stack.push_async_callback(api.sdk.close)
        return api

    return use


@pytest.fixture
async def client(server, stack):
    return await stack.enter_async_context(wsserver.connect(server.url))


@pytest.fixture(params=["get", pytest.param("replica", marks=pytest.mark.slow)])
async def render(request, client):
    replica = await client.replica()

    async def render(history):
        arguments = {"history": history, "photo": PNG}
        if request.param == "get":
            return await client.get("agent", arguments)
        return replica.render("agent", arguments)

    return render


@pytest.mark.parametrize(
    ("first", "second"), [*product([*APIS, AnthropicAppendingResponses], APIS)]
)
async def test_a_loop_changes_api_between_its_turns(first, second, use, render, models):
    history = [{"role": "user", "content": "Paris or Oslo?"}]
    said = await use(first).turn(await render(history), history)
    assert await use(second).turn(await render(history), history) == "Sunny. Snow."
    sent = json.dumps(models.bodies[1])
    assert all(each in sent for each in ("You report", "Be brief", "Paris or Oslo?", "image/png"))
    assert (PREAMBLE in sent) == (said == PREAMBLE)
    assert sent.count("cache_control") == (second is Anthropic)

    # The history now has the shapes of two APIs, and every one still takes it.
    history.append({"role": "user", "content": "Thanks."})
    for third in APIS:
        assert await use(third).turn(await render(history), [*history]) == "Sunny. Snow."


@pytest.mark.parametrize(("first", "second"), [*product(REASONING, APIS)])
async def test_reasoning_goes_back_only_to_its_own_api(first, second, use, render, models):
    history = [{"role": "user", "content": "Paris or Oslo?"}]
    await use(first, **REASONING[first]).turn(await render(history), history)
    result = await render(history)
    if second is not first:
        with pytest.raises(ValueError, match=r"messages\[4\].*drop_reasoning=True"):
            await use(second).turn(result, history)
    assert await use(second).turn(result, history, drop_reasoning=True) == "Sunny. Snow."
    sent = json.dumps(models.bodies[-1])
    assert ("rs_1" in sent or "Two cities." in sent) == (second is first)


USER = {"role": "user", "content": "Hi"}
CALL = {"id": "a", "type": "function", "function": {"name": "f", "arguments": "{}"}}
CHAT_CALL = {"role": "assistant", "content": None, "tool_calls": [CALL]}
CHAT_RESULT = {"role": "tool", "tool_call_id": "a", "content": "1"}
ITEM_CALL = {"type": "function_call", "call_id": "a", "name": "f", "arguments": "{}"}
USE = {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "f", "input": {}}]}
USED = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a"}]}


@pytest.mark.parametrize(
    ("check", "entries", "why"),
    [
        (rules.check_chat, [{**USER, "original": None}], "original: is an unknown key"),
        (rules.check_chat, [USE], "tool_use"),
        (rules.check_chat, [CHAT_CALL, USER, CHAT_RESULT], "no tool message straight after"),
        (rules.check_chat, [CHAT_RESULT], "answers no call"),
        (rules.check_responses, [CHAT_CALL], "input.0"),
        (rules.check_responses, [ITEM_CALL], "no output"),
        (rules.check_anthropic, [CHAT_CALL], "tool_calls: is an unknown key"),
        (rules.check_anthropic, [USE, USER, USED], "no tool_result straight after"),
        (rules.check_anthropic, [USED], "answers no call"),
        (rules.check_anthropic, [{**USER, "content": " "}], "blank"),
    ],
)
def test_the_rules_refuse_what_the_apis_do(check, entries, why):
    body = {"model": "m", "input" if check is rules.check_responses else "messages": entries}
    with pytest.raises(rules.Refused, match=why):
        check({**body, "max_tokens": 1} if check is rules.check_anthropic else body)


async def test_the_stand_in_refuses_through_the_sdk(use):
    with pytest.raises(openai.BadRequestError, match="answers no call"):
        await use(Chat).sdk.chat.completions.create(model="m", messages=[CHAT_RESULT])
