"""One table of settings, and of the requests that they give in both languages."""

import inspect
import json
from pathlib import Path

import anthropic
import pytest
import yaml
from openai.resources.chat import Completions
from openai.resources.responses import Responses

from tests.requests.refusals import CHECKS
from tests.support import node, run
from wsserver.prompt.messages import Message
from wsserver.prompt.model import Result
from wsserver.prompt.requests.merging import NEVER_SENT
from wsserver.prompt.settings.fields import BODY_FIELDS

HERE = Path(__file__).parent
CREATE = {
    "openai": Completions.create,
    "openai-responses": Responses.create,
    "anthropic": anthropic.resources.Messages.create,
}
MODELS = {"openai": "gpt-5", "openai-responses": "gpt-5", "anthropic": "claude"}
# Through JSON, so that no two places share an object.
TABLE = json.loads(json.dumps(yaml.safe_load((HERE / "cases.yaml").read_text())))
for size in (1000, 1001):
    schema = {"type": "object", "properties": {"a": {"type": "integer", "enum": [*range(size)]}}}
    schema |= {"required": ["a"], "additionalProperties": False}
    described = {"type": "json_schema", "name": "output", "schema": schema, "strict": size == 1000}
    expected = {"openai-responses": {"text": {"format": described}}}
    TABLE.append({"name": f"an enum of {size}", "settings": {"output": schema}, **expected})
CASES = [
    {"role": "user", "model": None, **case, "target": target}
    | {"settings": {"model": model} | case["settings"]}
    for case in TABLE
    for target, model in MODELS.items()
    if target in case
]


def empty_everything(value):
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            empty_everything(each)
        value.clear()


def outcome_of(case):
    result = Result("p", None, [Message(case["role"], "Hi")], "", read_settings=case["settings"])
    try:
        # A request that shared an object with the result would spoil the next one.
        empty_everything(result.request(case["target"], model=case["model"]))
        request = result.request(case["target"], model=case["model"])
    except ValueError as error:
        return str(error)
    inspect.signature(CREATE[case["target"]]).bind(None, **request)
    extra = request.pop("extra_body", {})
    return request | extra


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['name']}: {case['target']}")
def test_python_gives_the_tables_request(case):
    target, outcome = case["target"], outcome_of(case)
    if isinstance(expected := case[target], str):
        assert expected in outcome
        return
    conversation = "input" if target == "openai-responses" else "messages"
    usual = {"model": MODELS[target], conversation: [{"role": "user", "content": "Hi"}]}
    assert outcome == usual | expected
    assert properties_in(outcome) == properties_in(
        {key: (usual | expected)[key] for key in outcome}
    )
    if not case.get("is_for_another_server"):
        CHECKS[target](outcome)


def properties_in(value):
    """In their order, which a model's answer follows."""
    if isinstance(value, dict):
        return [*value.get("properties", ()), *properties_in([*value.values()])]
    return [name for each in value for name in properties_in(each)] if type(value) is list else []


async def test_javascript_gives_what_python_does():
    done = await run(*node(), HERE / "cases.mjs", stdin=json.dumps(CASES).encode())
    assert done.returncode == 0, done.stderr
    printed = json.loads(done.stdout)
    assert {target: {*fields} for target, fields in printed["fields"].items()} == BODY_FIELDS
    assert {*printed["neverSent"]} == NEVER_SENT
    for case, outcome in zip(CASES, printed["outcomes"], strict=True):
        expected = outcome_of(case)
        assert outcome == expected, case["name"]
        if isinstance(expected, dict):
            assert properties_in(outcome) == properties_in({key: expected[key] for key in outcome})


def test_a_request_shares_no_entry_of_a_history():
    entry = {"role": "user", "content": [{"type": "text", "text": "Hi"}]}
    result = Result("p", None, [Message("user", "Hi", original=entry)], "")
    for target in MODELS:
        empty_everything(result.request(target, model="m"))
    assert entry == {"role": "user", "content": [{"type": "text", "text": "Hi"}]}


def test_a_wrong_target_or_option_is_named():
    result = Result("p", None, [Message("user", "Hi")], "")
    with pytest.raises(ValueError, match="did you mean 'anthropic'"):
        result.request("antropic")
    with pytest.raises(ValueError, match="takes no tools="):
        result.request("openai", model="m", tools={"track": print})
