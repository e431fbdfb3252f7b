"""What only the pydantic-ai target has: its choice of model, and its functions."""

import sys
from itertools import dropwhile

import pydantic
import pytest
from pydantic import TypeAdapter, ValidationError
from pydantic_ai import Agent, RunContext
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel

from tests.frameworks.test_loop import MODELS, TOOLS
from tests.support import run
from wsserver.prompt.messages import Message
from wsserver.prompt.model import Result
from wsserver.prompt.requests.pydantic_ai_tools import checked_dict
from wsserver.prompt.settings.reader import read_config
from wsserver.prompt.values import as_json_data

pytestmark = pytest.mark.slow


def request(settings, **options):
    result = Result("agent", None, [Message("user", "Hi.")], "digest", config=settings)
    return result.request("pydantic-ai", **options)


async def test_the_new_messages_have_the_whole_of_the_users_turn():
    turns = [("user", "Before"), ("assistant", "Yes"), ("user", "A file"), ("user", "A question")]
    result = Result("agent", None, [Message(*turn) for turn in turns], "digest")
    reply = await Agent().run(**result.request("pydantic-ai", model=calling()))
    [asked] = reply.new_messages()[0].parts
    assert asked.content == ["A file", "A question"]


@pytest.mark.parametrize("ending", [[], [Message("system", "Be brief")]])
async def test_the_manuals_recipe_takes_the_reply_and_none_of_the_template(ending):
    history = []
    for question in ("First", "Second"):
        messages = [Message("user", "A file"), *history, Message("user", question), *ending]
        asked = Result("agent", None, messages, "digest").request("pydantic-ai", model=calling())
        run = await Agent().run(**asked)
        [reply] = dropwhile(lambda each: each.kind == "request", run.new_messages())
        assert reply.text == "Done."
        history += [Message("user", question), Message("assistant", reply.text)]


async def test_no_function_runs_if_the_prompt_forbids_tools():
    settings, called = read_config({"tools": [{"name": "track"}], "tool_choice": "none"})[0], []
    tools = {"track": lambda: called.append(True)}
    run = await Agent().run(**request(settings, model=calling({}), tools=tools))
    assert (run.output, called) == ("Done.", [])


def calling(*calls):
    """A model that makes these calls, one in each step, and then answers."""
    parts = iter([*(ToolCallPart("track", arguments) for arguments in calls), TextPart("Done.")])
    return FunctionModel(lambda messages, info: ModelResponse([next(parts)]))


@pydantic.dataclasses.dataclass
class Customer:
    city: str
    secret: str = pydantic.Field(exclude=True)


def test_a_history_has_a_tools_result_as_the_model_got_it():
    result = {"customer": Customer("Oslo", "Hidden"), "mean": float("nan"), "wei": 20 * 10**18}
    part = ToolReturnPart("track", result, "1")
    assert as_json_data(part)["content"] == part.model_response_str()
    assert as_json_data(result["customer"]) == {"city": "Oslo"}


@pytest.mark.parametrize(
    ("schema", "wrong", "right"),
    [
        ({"pattern": r"^\w+$"}, "é", "e"),
        ({"pattern": r"^[\d.]+\\d$"}, "\u0661\\d", "1.5\\d"),
        ({"dependencies": {"a": ["b"]}}, {"a": 1}, {"b": 1}),
        ({"items": [{"type": "string"}], "additionalItems": False}, ["a", "b"], ["a"]),
        ({"$ref": "#/definitions/id"}, "7", 7),
    ],
)
async def test_arguments_are_checked_as_javascript_checks_them(schema, wrong, right):
    parameters = {"properties": {"x": schema}, "definitions": {"id": {"type": "integer"}}}
    settings = read_config({"tools": [{"name": "track", "parameters": parameters}]})[0]
    model, given = calling({"x": right}, {"x": wrong}), []
    await Agent().run(**request(settings, model=model, tools={"track": lambda x: given.append(x)}))
    assert given == [right]


def test_an_output_is_sent_as_it_was_written():
    output = {"type": "object", "properties": {"a": {"type": "string", "pattern": r"^\w+$"}}}
    adapter = TypeAdapter(checked_dict(output, "'output'"))
    assert adapter.json_schema() == output
    with pytest.raises(ValidationError):
        adapter.validate_python({"a": "é"})


async def test_an_amount_in_cents_is_a_multiple_of_a_cent():
    amount = {"type": "number", "multipleOf": 0.01, "nullable": True}
    tool = {"name": "track", "parameters": {"properties": {"amount": amount}}}
    model, paid = calling({"amount": 19.99}, {"amount": 0.075}, {"amount": None}), []
    functions = {"track": lambda amount: paid.append(amount)}
    await Agent().run(**request(read_config({"tools": [tool]})[0], model=model, tools=functions))
    assert paid == [19.99, None]


@pytest.mark.parametrize(
    ("settings", "given", "expected"),
    [
        ({"model": "gpt-4.1"}, None, "openai:gpt-4.1"),
        ({"model": "claude-haiku-4-5"}, None, "anthropic:claude-haiku-4-5"),
        ({"anthropic": {"model": "any"}}, None, "anthropic:any"),
        ({"model": "openai:gateway/groq:any"}, None, "openai:gateway/groq:any"),
        ({"model": "gpt-4.1"}, "claude-haiku-4-5", "anthropic:claude-haiku-4-5"),
    ],
)
def test_the_model_has_one_of_two_providers(settings, given, expected):
    assert request(settings, model=given)["model"] == expected


@pytest.mark.parametrize(
    "settings", [{}, MODELS, {"model": "test"}, {"model": "gateway/groq:any"}, {"model": "gpt-oss"}]
)
def test_a_prompt_cannot_choose_another_provider(settings):
    with pytest.raises(ValueError, match="needs to know the provider"):
        request(settings)


def test_a_model_of_another_api_gets_only_shared_settings():
    keywords = request({"top_k": 3, "stop": ["END"], "openai": {"seed": 1}}, model=calling())
    assert keywords["model_settings"] == {"top_k": 3, "stop_sequences": ["END"]}
    with pytest.raises(ValueError, match="takes no 'reasoning_effort'"):
        request({"reasoning_effort": "low"}, model=calling())


async def test_a_function_gets_the_context_and_only_listed_parameters():
    calls = []

    def find(context: RunContext[str], order, as_admin=False):
        calls.append((context.deps, order, as_admin))

    model = calling({"order": 7, "as_admin": True}, {"order": 7})
    keywords = request({"tools": TOOLS[:1]}, tools={"track": find}, model=model)
    await Agent(deps_type=str).run(**keywords, deps="shop")
    assert calls == [("shop", 7, False)]


def test_an_output_that_is_no_object_is_named():
    with pytest.raises(ValueError, match="cannot take 'output'"):
        request({"output": {"type": "array"}}, model=calling())


@pytest.mark.parametrize("reference", ["#", "#/$defs/a", "#/properties/b"])
def test_an_output_with_a_reference_that_it_cannot_follow_is_named(reference):
    holder = {"type": "object", "properties": {"a": {"$ref": reference}, "b": {}}}
    with pytest.raises(ValueError, match=r"cannot take 'output'.*recursive"):
        request({"output": holder | {"$defs": {"a": holder}}}, model=calling())


async def test_other_targets_do_not_import_it():
    script = (
        "import sys, wsserver as w; "
        "w.Result('a', None, [w.Message('user', 'Hi.')], 'd').request('openai', model='m'); "
        "print('pydantic_ai' in sys.modules)"
    )
    assert (await run(sys.executable, "-c", script)).stdout == "False\n"
