import pytest

from tests.support import OURS, get, request, texts
from wsserver import connect


async def test_everything_is_described(ws):
    prompts = (await ws.ask(request("prompts/list")))["result"]["prompts"]
    arguments = [argument for prompt in prompts for argument in prompt["arguments"]]
    assert all(each["description"] for each in prompts + arguments)
    signatures = {
        prompt["name"]: [
            each["name"] + "?" * (not each["required"]) for each in prompt["arguments"]
        ]
        for prompt in prompts
    }
    assert signatures["code-review"] == ["code", "language", "focus?"]
    assert signatures["summarize"] == ["text", "max_length?"]
    assert signatures["explain-code"] == ["code", "detail_level?"]
    assert signatures["debug-session"] == ["error", "code"]


async def test_the_agent_has_a_whole_call_with_its_turns_in_order(server):
    earlier = [{"role": "user", "content": "First"}, {"role": "assistant", "content": "Done"}]
    async with connect(server.url) as client:
        result = await client.get("order-support", {"question": "Second", "earlier": earlier})
    for target in ("openai", "anthropic"):
        request = result.request(target)
        assert (len(request["tools"]), request["messages"][-1]["content"]) == (2, "Second")


async def test_code_review(ws):
    reply = await ws.ask(get("code-review", code="```\nx\n```", language="markdown"))
    assert reply["result"]["description"] == "Code review for markdown code"
    [text] = texts(reply)
    assert "````markdown\n```\nx\n```\n````" in text
    assert "all aspects" in text


@pytest.mark.parametrize(("length", "words"), [("", "3 sentences."), ("1", "1 sentence.")])
async def test_summarize(ws, length, words):
    reply = await ws.ask(get("summarize", text="An article", max_length=length))
    assert reply["result"]["description"] == "Text summarization"
    assert texts(reply)[0].endswith(f"at most {words}\n\nAn article")


@pytest.mark.parametrize(
    ("level", "words"),
    [
        ("brief", "one paragraph"),
        ("normal", "main parts"),
        ("detailed", "line by line"),
        ("other", "main parts"),
    ],
)
async def test_explain_code(ws, level, words):
    reply = await ws.ask(get("explain-code", code="x", detail_level=level))
    assert reply["result"]["description"] == f"Code explanation ({level})"
    assert words in texts(reply)[0]


async def test_debug_session(ws):
    reply = await ws.ask(get("debug-session", error="Boom", code="x"))
    assert reply["result"]["description"] == "Interactive debugging session"
    assert [each["role"] for each in reply["result"]["messages"]] == ["user", "assistant", "user"]
    assert texts(reply)[0].endswith("Boom")
    assert texts(reply)[2].endswith("```\nx\n```")


async def test_a_system_message_goes_out_as_user_and_is_named_in_meta(ws):
    examples = '[{"text": "It crashes", "label": "bug"}]'
    result = (await ws.ask(get("classify", text="Why?", examples=examples)))["result"]
    assert [each["role"] for each in result["messages"]] == ["user", "user", "assistant", "user"]
    assert result["_meta"][OURS]["roles"] == ["system", "user", "assistant", "user"]
