"""One table of conversions, for both languages.

A case has a `history`, and for each API the output, "unchanged", or part of the `error`.
"""

import json
import typing
from pathlib import Path

import pytest
from openai.types.responses import ResponseInputItemParam
from typing_extensions import get_type_hints

import wsserver
from tests.providers import rules
from tests.providers.conftest import PROMPTS
from tests.support import ROOT, check_with_mypy, node, run, write
from wsserver import Audio, Image, Message, Resource, ResourceLink
from wsserver.prompt.conversations import is_conversation

TABLE = Path(__file__).with_name("cases.json")
CASES = json.loads(TABLE.read_text(encoding="utf-8"))
METHODS = {"chat": "to_openai", "responses": "to_openai_responses", "anthropic": "to_anthropic"}
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])


@pytest.fixture
async def echo(tmp_path):
    registry = wsserver.Registry(write(tmp_path, {"echo.md": PROMPTS["echo.md"]}))
    async with registry:
        yield lambda history: registry.get("echo", {"history": history})


def expected(case, api):
    if case[api] != "unchanged":
        return case[api]
    return {"messages": case["history"]} if api == "anthropic" else case["history"]


def check(case, api, got, error_name):
    wanted = expected(case, api)
    if "error" not in wanted:
        assert got == wanted, (case["name"], api)
    else:
        assert "error" in got, (case["name"], api, got)
        assert got["error"].startswith(f"{error_name}: messages[")
        assert wanted["error"] in got["error"], (case["name"], api)


@each_case
def test_the_apis_accept_each_output_in_the_table(case):
    chat, responses, anthropic = (expected(case, api) for api in METHODS)
    if "error" not in chat:
        rules.check_chat({"model": "m", "messages": chat})
    if "error" not in responses:
        rules.check_responses({"model": "m", "input": responses})
    if "error" not in anthropic:
        rules.check_anthropic({"model": "m", "max_tokens": 1, **anthropic})


@each_case
async def test_python(case, echo):
    result = await echo(case["history"])
    fed_back = await echo(result.messages)
    for api, method in METHODS.items():
        try:
            got = getattr(result, method)(drop_reasoning=case.get("dropReasoning", False))
        except ValueError as error:
            got = {"error": f"ValueError: {error}"}
        check(case, api, got, "ValueError")
    # After the conversions, which must not have changed the messages.
    assert fed_back.messages == result.messages


async def test_javascript(server):
    done = await run(*node(), ROOT / "tests/node/convert.js", server.url, TABLE)
    assert done.returncode == 0, done.stderr
    outcomes = json.loads(done.stdout)
    assert len(outcomes) == len(CASES)
    for case in CASES:
        outcome = outcomes[case["name"]]
        assert outcome["fedBack"] == outcome["messages"], case["name"]
        for api in METHODS:
            check(case, api, outcome[api], "TypeError")


async def test_messages_of_every_kind_come_back_as_they_went(echo):
    link = ResourceLink("https://example.com/a", "a")
    messages = [
        Message("assistant", "Hi"),
        Message("system", "", cache=True),
        Message("user", Image(b"i", "image/png")),
        Message("user", Audio(b"a", "audio/wav")),
        Message("user", Resource("wsserver:///a.md", "Text")),
        Message("user", Resource("wsserver:///a.pdf", b"%PDF-", "application/pdf")),
        Message("user", link),
        Message("user", link, {"role": "user", "content": [{"type": "input_file"}]}),
    ]
    assert (await echo(messages)).messages == messages


async def test_an_item_with_no_role_gets_one_and_a_text(echo):
    call = {"type": "function_call", "call_id": "a", "name": "f", "arguments": "{}"}
    output = {"type": "function_call_output", "call_id": "a", "output": "42"}
    parts = {"role": "developer", "content": [{"type": "input_text", "text": "Be brief."}]}
    assert (await echo([call, output, parts])).messages == [
        Message("assistant", json.dumps(call, separators=(",", ":")), call),
        Message("tool", "42", output),
        Message("developer", "Be brief.", parts),
    ]


def literals(kind):
    if typing.get_origin(kind) is typing.Literal:
        return [*typing.get_args(kind)]
    return [each for member in typing.get_args(kind) for each in literals(member)]


def test_every_item_that_the_sdk_has_is_taken():
    items = [get_type_hints(each) for each in typing.get_args(ResponseInputItemParam)]
    kinds = [kind for item in items if "role" not in item for kind in literals(item["type"])]
    assert "reasoning" in kinds
    assert [kind for kind in kinds if not is_conversation([{"type": kind}])] == []


@pytest.mark.parametrize(
    "entry",
    [
        "Hi",
        [{"role": "user", "content": "Hi"}],
        {"type": "text", "text": "Hi"},
        {"type": "tool_result", "tool_use_id": "a"},
        {"type": "remove", "content": "", "id": "a", "additional_kwargs": {}},
        ["narrator", "Hi"],
        {"type": "tool_call", "id": "a", "name": "f", "args": {}},
        {"type": "function_call", "role": 1},
        {"type": ["reasoning"]},
        {"object": "chat.completion", "id": "a", "choices": []},
    ],
    ids=str,
)
async def test_an_entry_of_no_known_shape_is_refused(entry, echo):
    with pytest.raises(wsserver.InvalidArguments, match="history"):
        await echo([entry])


TYPED_PROGRAM = """
import anthropic, openai, wsserver

def call(result: wsserver.Result, gpt: openai.OpenAI, claude: anthropic.Anthropic) -> None:
    gpt.chat.completions.create(model="m", messages=result.to_openai(), **result.config)
    gpt.responses.create(model="m", input=result.to_openai_responses(), **result.config)
    claude.messages.create(model="m", max_tokens=1, **result.to_anthropic())
"""


@pytest.mark.slow
@pytest.mark.timeout(400)
async def test_strict_mypy_lets_the_sdks_take_the_conversions(tmp_path):
    (tmp_path / "agent.py").write_text(TYPED_PROGRAM)
    await check_with_mypy("--follow-imports=silent", tmp_path / "agent.py")
