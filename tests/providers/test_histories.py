"""Histories that the frameworks themselves made, as a `messages` argument."""

import json
from base64 import b64encode

import pytest
from langchain_core import messages as lc
from langchain_core.load import dumpd
from pydantic_ai import Agent, ModelRetry
from pydantic_ai import messages as pai
from pydantic_ai.models import test as scripted

import wsserver
from tests.providers import rules
from tests.support import ROOT, node, run
from wsserver import Image

# Its base64 differs between the two alphabets.
PNG = b"\x89PNG\r\n\x1a\n\xff\xfe\xfb\xff"
THINKING = {"type": "thinking", "thinking": "Two cities.", "signature": "c2ln"}


@pytest.fixture
async def echo(server, stack):
    client = await stack.enter_async_context(wsserver.connect(server.url))
    replica = await client.replica()

    async def get(history):
        result = await client.get("echo", {"history": history})
        assert replica.render("echo", {"history": history}).messages == result.messages
        assert replica.render("echo", {"history": result.messages}).messages == result.messages
        return result

    return get


def check_accepted(converted):
    rules.check_chat({"model": "m", "messages": converted["chat"]})
    rules.check_responses({"model": "m", "input": converted["responses"]})
    rules.check_anthropic({"model": "m", "max_tokens": 1, **converted["anthropic"]})
    return converted


def accepted(result):
    return check_accepted(
        {
            "chat": result.to_openai(drop_reasoning=True),
            "responses": result.to_openai_responses(drop_reasoning=True),
            "anthropic": result.to_anthropic(drop_reasoning=True),
        }
    )


async def in_each_form(echo, *forms):
    first, *others = [await echo(form) for form in forms]
    assert [other.messages for other in others] == [first.messages] * len(others)
    return first


async def from_pydantic_ai(echo, history):
    text = pai.ModelMessagesTypeAdapter.dump_json(history)
    return await in_each_form(echo, history, text, text.decode(), json.loads(text))


async def from_langchain(echo, history):
    dumps = [each.model_dump() for each in history]
    return await in_each_form(echo, history, dumps, lc.messages_to_dict(history), dumpd(history))


async def test_an_integer_in_a_dumped_history_is_not_rounded(echo):
    def dumped(content):
        returned = pai.ModelRequest([pai.ToolReturnPart("find", content, "1")])
        called = pai.ModelResponse([pai.ToolCallPart("find", {}, "1")])
        return pai.ModelMessagesTypeAdapter.dump_json([called, returned])

    with pytest.raises(wsserver.InvalidArguments, match="fit in 64 bits"):
        await echo(dumped({"card": 2**64}))
    for fitting in (2**64 - 1, str(2**70)):
        assert str(fitting) in str((await echo(dumped({"card": fitting}))).to_openai())


async def test_a_run_of_pydantic_ai_comes_without_its_instructions(echo):
    agent = Agent(scripted.TestModel(), instructions="Old", system_prompt="Old", output_type=int)

    @agent.tool
    def sky(context, city: str):
        if not context.retry:
            raise ModelRetry("Which city?")
        return {"sky": "Snow"}

    done = await agent.run(
        [
            "Look",
            pai.CachePoint(),
            pai.BinaryContent(PNG, media_type="image/png"),
            pai.BinaryContent(b"abcd", media_type="text/plain"),
            pai.ImageUrl("https://example.com/a.png"),
        ]
    )
    result = await from_pydantic_ai(echo, done.all_messages())
    converted = accepted(result)
    assert "Old" not in str(converted)
    assert result.messages[1].content == Image(PNG, "image/png")
    assert converted["chat"][2] == {"role": "user", "content": "abcd"}
    assert converted["chat"][3]["content"][0]["image_url"] == {"url": "https://example.com/a.png"}
    assert "cache_control" in converted["anthropic"]["messages"][0]["content"][0]
    results = [each["content"] for each in converted["chat"] if each["role"] == "tool"]
    assert results == ["Error: Which city?", '{"sky":"Snow"}', "Final result processed."]


async def test_an_answer_that_pydantic_ai_refused_is_followed_by_why(echo):
    agent = Agent(scripted.TestModel())

    @agent.output_validator
    def check(context, answer):
        if not context.retry:
            raise ModelRetry("Shorter")
        return answer

    result = await from_pydantic_ai(echo, (await agent.run("Hi")).new_messages())
    assert [each.role for each in result.messages] == ["user", "assistant"] * 2
    assert "Shorter" in accepted(result)["chat"][2]["content"]


def pydantic_ai_turn(*parts, returned="Snow"):
    return [
        pai.ModelRequest([pai.UserPromptPart("Hi")]),
        pai.ModelResponse([*parts, pai.ToolCallPart("sky", {}, "a", id="fc_1")]),
        pai.ModelRequest([pai.ToolReturnPart("sky", returned, "a")]),
    ]


def langchain_turn(provider, content, version):
    answer = lc.AIMessage(
        content,
        tool_calls=[{"name": "sky", "args": {}, "id": "a"}],
        response_metadata={"model_provider": provider},
    )
    if version == "v1":
        answer = answer.model_copy(update={"content": answer.content_blocks})
    return [lc.HumanMessage("Hi"), answer, lc.ToolMessage("Snow", tool_call_id="a")]


async def test_anthropic_gets_its_thinking_back(echo):
    blocks = [THINKING, {"type": "redacted_thinking", "data": "eA=="}]
    blocks.append({"type": "tool_use", "id": "a", "name": "sky", "input": {}})
    parts = [
        pai.ThinkingPart("Two cities.", signature="c2ln", provider_name="anthropic"),
        pai.ThinkingPart("", id="redacted_thinking", signature="eA==", provider_name="anthropic"),
    ]
    for result in (
        await from_pydantic_ai(echo, pydantic_ai_turn(*parts)),
        await from_langchain(echo, langchain_turn("anthropic", blocks, "v0")),
        await from_langchain(echo, langchain_turn("anthropic", blocks, "v1")),
    ):
        assert accepted(result)["anthropic"]["messages"][1]["content"] == blocks
        with pytest.raises(ValueError, match="reasoning from another API"):
            result.to_openai()


async def test_openai_gets_its_reasoning_back_with_the_item_that_followed(echo):
    summary = [{"type": "summary_text", "text": text} for text in "AB"]
    items = [
        {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": "eA=="},
        {"type": "function_call", "id": "fc_1", "call_id": "a", "name": "sky", "arguments": "{}"},
    ]
    parts = [
        pai.ThinkingPart("A", id="rs_1", signature="eA==", provider_name="openai"),
        pai.ThinkingPart("B", id="rs_1", provider_name="openai"),
    ]
    for result in (
        await from_pydantic_ai(echo, pydantic_ai_turn(*parts)),
        await from_langchain(echo, langchain_turn("openai", items, "v0")),
        await from_langchain(echo, langchain_turn("openai", items, "v1")),
    ):
        assert accepted(result)["responses"][1:3] == items
        with pytest.raises(ValueError, match="reasoning from another API"):
            result.to_anthropic()


async def test_the_start_of_a_streamed_reply_is_left_out(echo):
    start = {"type": "custom", "kind": "anthropic.message_start"}
    start["providerOptions"] = {"anthropic": {"id": "msg_1", "usage": {"input_tokens": 1}}}
    reply = {"role": "assistant", "content": [start, {"type": "text", "text": "Hello"}]}
    result = await echo([{"role": "user", "content": "Hi"}, reply])
    assert result.to_openai()[1] == {"role": "assistant", "content": "Hello"}


async def test_a_tool_can_return_a_picture(echo):
    returned = ["Here", pai.BinaryContent(PNG, media_type="image/png")]
    result = await from_pydantic_ai(echo, pydantic_ai_turn(returned=returned))
    text, picture = result.to_anthropic()["messages"][2]["content"][0]["content"]
    assert (text["text"], picture["source"]["data"]) == ("Here", b64encode(PNG).decode())


async def test_langchains_messages_convert_as_langchain_converts_them(echo):
    history = [
        lc.SystemMessage("Be brief."),
        lc.ChatMessage("Hi", role="user"),
        lc.AIMessageChunk("One moment.", tool_calls=[{"name": "sky", "args": {}, "id": "a"}]),
        lc.ToolMessage("Snow", tool_call_id="a", artifact={"rows": 1}),
        lc.HumanMessage([{"type": "image", "url": "https://example.com/a.png"}]),
        lc.HumanMessage(
            [{"type": "image", "base64": b64encode(PNG).decode(), "mime_type": "image/png"}]
        ),
    ]
    result = await from_langchain(echo, history)
    assert accepted(result)["chat"] == lc.convert_to_openai_messages(history)


async def test_an_agents_name_on_a_reply_is_left_out(echo):
    call = {"name": "sky", "args": {}, "id": "a"}

    def history(**name):
        called = lc.AIMessage("", tool_calls=[call], **name)
        answered = [lc.ToolMessage("Blue", tool_call_id="a"), lc.AIMessage("Blue.", **name)]
        return [("human", "Hi"), called, *answered, ("human", "Thanks")]

    assert accepted(await echo(history(name="agent"))) == accepted(await echo(history()))


async def test_langchains_pairs_and_invalid_calls(echo):
    invalid = {"name": "sky", "args": "{oops", "id": "a", "error": "Not JSON"}
    answer = lc.AIMessage("", invalid_tool_calls=[invalid])
    result = await echo(
        [("human", "Hi"), answer, lc.ToolMessage("Bad", tool_call_id="a", status="error")]
    )
    asked, called, failed = result.to_openai()
    assert asked == {"role": "user", "content": "Hi"}
    assert called["tool_calls"][0]["function"]["arguments"] == "{oops"
    assert failed["content"] == "Error: Bad"
    with pytest.raises(ValueError, match="'sky' whose arguments are not a JSON object"):
        result.to_anthropic()


async def test_the_ai_sdks_histories(server, models):
    done = await run(*node(), ROOT / "tests/node/histories.js", server.url, models.url)
    assert done.returncode == 0, done.stderr
    outcomes = {name: check_accepted(each) for name, each in json.loads(done.stdout).items()}
    for api in ("chat", "responses", "anthropic"):
        results = [each["content"] for each in outcomes[api]["chat"] if each["role"] == "tool"]
        assert results == ['{"city":"Paris"}', '{"city":"Oslo"}']
    assert outcomes["anthropic"]["anthropic"]["messages"][1]["content"][0] == THINKING
    ids = [item.get("id") for item in outcomes["responses"]["responses"][1:5]]
    assert ids == ["rs_1", "msg_1", "fc_Paris", "fc_Oslo"]
    shown = ["text", "image", "image", "image", "resource_link", "resource", "resource"]
    assert outcomes["files"]["shown"] == shown
    assert outcomes["page"]["responses"] == outcomes["pageBySdk"]["responses"]
    assert outcomes["page"]["anthropic"]["messages"][1]["content"][0]["signature"] == "c2ln"
    results = [each["content"] for each in outcomes["page"]["chat"] if each["role"] == "tool"]
    assert results == ['{"sky":"Snow"}', "Error: Down", "No"]
