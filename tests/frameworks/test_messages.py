"""What a result can hold, through both frameworks."""

import json
from base64 import b64encode

import pytest

from tests.evaluation.streaming import SIGNATURE, Thinking
from tests.frameworks.conftest import Failed, Refused
from tests.frameworks.test_loop import APIS, CALLS, MODELS, THINKING, TOOLS

HISTORY = "<!-- role: system -->\nYou help.\n<!-- role: user -->\n<!-- messages: history -->\n"
PNG = b64encode(b"\x89PNG\r\n\x1a\n picture").decode()
PDF = b64encode(b"%PDF-1.4 paper").decode()
ASKED = {"role": "user", "content": "Where is 7?"}
FUNCTION = {"name": "track", "arguments": '{"order":7}'}
USE = {"type": "tool_use", "id": "c1", "name": "track", "input": {"order": 7}}
RESULT = {"type": "tool_result", "tool_use_id": "c1", "content": "In Oslo."}
ENDING_IN_A_RESULT = [
    [
        {
            "role": "assistant",
            "tool_calls": [{"id": "c1", "type": "function", "function": FUNCTION}],
        },
        {"role": "tool", "tool_call_id": "c1", "content": "In Oslo."},
    ],
    [
        {"type": "function_call", "call_id": "c1", **FUNCTION},
        {"type": "function_call_output", "call_id": "c1", "output": "In Oslo."},
    ],
    [{"role": "assistant", "content": [USE]}, {"role": "user", "content": [RESULT]}],
    [
        {"role": "assistant", "content": [USE]},
        {"role": "user", "content": [RESULT | {"is_error": True}]},
    ],
]


def said_in(body):
    """Each text with its role, in order. A cache mark is a star."""
    entries = [{"role": "system", "content": body.get("system") or body.get("instructions") or []}]
    said = []
    for entry in entries + (body.get("messages") or body["input"]):
        content = entry.get("content") or []
        for part in [{"text": content}] if isinstance(content, str) else content:
            texts = part.get("text", part.get("type")).strip().split("\n\n")
            said += [f"{entry['role']}: {text}" for text in texts]
            said[-1] += "*" * bool(part.get("cache_control"))
    return said


def kind_and_id(item):
    return item.get("type"), item.get("id"), item.get("call_id")


def turns(*lines):
    return "".join("<!-- role: {} -->\n{}\n".format(*line.split(": ")) for line in lines)


async def test_system_text_and_examples_keep_their_order(app, model, publish):
    lines = ["system: A", "system: B", "user: C", "assistant: D", "system: E", "user: F"]
    await publish(MODELS, turns(*lines))
    for api in APIS:
        await app(api)
    chat, responses, anthropic = map(said_in, model.bodies)
    assert chat == responses == lines
    assert anthropic == sorted(lines, key=lambda line: not line.startswith("system"))


async def test_cache_marks_stay_where_they_are(app, model, publish):
    lines = ["system, cache: A", "system: B", "user, cache: C", "assistant, cache: D", "user: E"]
    await publish(MODELS, turns(*lines))
    await app("anthropic")
    await app("openai")
    marked = ["system: A*", "system: B", "user: C*", "assistant: D*", "user: E"]
    assert said_in(model.bodies[0]) == marked
    assert "cache" not in json.dumps(model.bodies[1])


async def test_a_history_of_any_api_can_end_in_a_tools_result(app, model, publish):
    await publish({**MODELS, "tools": TOOLS}, HISTORY)
    for api in APIS:
        for history in ENDING_IN_A_RESULT:
            ran = await app(api, [ASKED, *history])
            assert (ran.output, ran.calls) == ("Hello.", [])
            sent = model.bodies[-1].get("messages") or model.bodies[-1]["input"]
            assert "In Oslo." in json.dumps(sent[-1])
    assert sent[-1]["content"][0]["is_error"]


async def test_anthropic_gets_no_blank_text_and_no_empty_failure(app, model, publish):
    await publish({**MODELS, "tools": TOOLS}, HISTORY)
    blank, said = ({"type": "text", "text": text} for text in ("", "Here."))
    for content, is_error, texts in [
        ("", False, []),
        ([blank, said], False, ["Here."]),
        ([blank], True, ["Error"]),
    ]:
        result = RESULT | {"content": content, "is_error": is_error}
        used = [{"role": "assistant", "content": [USE]}, {"role": "user", "content": [result]}]
        await app("anthropic", [ASKED, *used])
        [sent] = model.bodies[-1]["messages"][-1]["content"]
        assert said_in({"messages": [sent | {"role": "tool"}]}) == [f"tool: {t}" for t in texts]


async def test_a_tools_result_can_hold_a_picture_and_a_cache_mark(app, model, publish):
    await publish({**MODELS, "tools": TOOLS}, HISTORY)
    source = {"type": "base64", "media_type": "image/png", "data": PNG}
    content = [{"type": "text", "text": "Here."}, {"type": "image", "source": source}]
    result = RESULT | {"content": content, "cache_control": {"type": "ephemeral"}}
    used = [{"role": "assistant", "content": [USE]}, {"role": "user", "content": [result]}]
    await app("anthropic", [ASKED, *used])
    [sent] = model.bodies[0]["messages"][-1]["content"]
    assert (sent["content"], sent["cache_control"]["type"]) == (content, "ephemeral")


async def test_pictures_and_files_arrive(app, model, publish):
    await publish(MODELS, HISTORY)
    url = f"{model.environment['ANTHROPIC_BASE_URL']}/absent"
    content = [
        {
            "type": "image_url",
            "image_url": {"url": f"data:image/png;base64,{PNG}", "detail": "low"},
        },
        {"type": "image_url", "image_url": {"url": url}},
        {"type": "file", "file": {"filename": "terms.pdf", "file_data": PDF}},
    ]
    for api in APIS:
        await app(api, [{"role": "user", "content": content}])
        sent = json.dumps(model.bodies[-1])
        assert all(each in sent for each in (PNG, PDF, url, "image/png", "application/pdf"))
        assert ('"low"' in sent) == (api != "anthropic")


async def test_a_files_url_goes_to_the_provider_and_is_never_fetched(app, model, publish):
    await publish(MODELS, HISTORY)
    url = f"{model.environment['ANTHROPIC_BASE_URL']}/terms.pdf"
    history = [{"role": "user", "content": [{"type": "input_file", "file_url": url}]}]
    for api in ("openai-responses", "anthropic"):
        await app(api, history)
        assert url in json.dumps(model.bodies[-1])
    with pytest.raises((Refused, Failed), match=r"file .* URL"):
        await app("openai", history)


async def test_a_prefill_is_sent_or_refused(app, model, publish):
    await publish(MODELS, turns("user: A", "assistant: B"))
    if app.is_pydantic:
        with pytest.raises(Refused, match=r"messages\[1\].* last message from the assistant"):
            await app("anthropic")
    else:
        await app("anthropic")
        assert said_in(model.bodies[0]) == ["user: A", "assistant: B"]


async def test_system_text_alone_is_refused(app, publish):
    await publish(MODELS, turns("system: A"))
    with pytest.raises(Refused, match="needs a user message"):
        await app("anthropic")


async def test_a_second_user_turn_takes_the_frameworks_own_history(app, model, publish):
    sections = {
        "openai": {"model": "gpt-5.5", "store": False},
        "anthropic": MODELS["anthropic"] | {"thinking": THINKING},
    }
    await publish({**sections, "tools": TOOLS}, HISTORY)
    for api in APIS:
        thought = [] if api == "openai" else [Thinking("Look it up.")]
        model.replies = [[*thought, *CALLS], ["Found."], ["Welcome."]]
        first = await app(api, [ASKED])
        history = [*first.history, {"role": "user", "content": "Thanks."}]
        second = await app(api, history)
        assert (second.output, second.calls) == ("Welcome.", [])
        sent = json.dumps(model.bodies[-1])
        texts = ("You help.", "Where is 7?", "In Oslo.", "refunded", "Found.", "Thanks.")
        assert [sent.count(text) for text in texts] == [1] * len(texts)
        assert (SIGNATURE in sent) == bool(thought)
        if api == "openai-responses":
            # The run's own second request shows what the framework would have sent.
            own, again = (body["input"] for body in model.bodies[-2:])
            assert [kind_and_id(item) for item in again[: len(own)]] == [*map(kind_and_id, own)]

    with pytest.raises(Refused, match="reasoning from another API"):
        await app("openai-responses", history)
    await app("openai-responses", history, drop_reasoning=True)
    assert "Look it up." not in json.dumps(model.bodies[-1])
