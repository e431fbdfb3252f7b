"""The allow-lists are those of the installed SDKs."""

import inspect

import pytest
from anthropic.resources import Messages
from anthropic.types import ToolParam
from openai.resources.chat import Completions
from openai.resources.responses import Responses
from openai.types.responses import FunctionToolParam
from openai.types.shared_params import FunctionDefinition

from wsserver.prompt.settings import fields

SDKS = {
    "openai": (Completions, FunctionDefinition),
    "openai-responses": (Responses, FunctionToolParam),
    "anthropic": (Messages, ToolParam),
}


@pytest.mark.parametrize("target", SDKS)
def test_the_fields_are_those_that_the_sdk_puts_in_a_body(target):
    resource, tool = SDKS[target]
    keywords = inspect.signature(resource.create).parameters.keys() - {"self", "extra_body"}
    code = inspect.getsource(resource.create)
    body = code[code.rindex("body=", 0, code.index("options=make_request_options")) :]
    in_body = {each for each in keywords if f'"{each}": {each},' in body}
    assert in_body == fields.KEYWORDS[target]
    assert keywords - in_body <= fields.OF_THE_CONNECTION
    usual = {"type", "name", "description", "parameters", "input_schema"}
    assert tool.__annotations__.keys() - usual == fields.TOOL_FIELDS[target]
