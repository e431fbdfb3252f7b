"""What each API refuses in a request's settings, beside what `rules` refuses in its messages."""

import re

from tests.providers import rules
from tests.providers.rules import require

NOT_STRICT = {"oneOf", "allOf", "not", "uniqueItems", "patternProperties", "propertyNames"}
NOT_FOR_ANTHROPIC = {"oneOf", "not", "uniqueItems", "maxItems", "minLength", "maxLength"}
NOT_FOR_ANTHROPIC |= {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}


def schemas_in(schema):
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    for each in [*inner, *schema.get("anyOf", ()), schema.get("items")]:
        if isinstance(each, dict):
            yield from schemas_in(each)


def check_openai_schema(schema, is_strict):
    require(schema.get("type") == "object", "the schema must be of type object")
    for each in schemas_in(schema) if is_strict else ():
        require(not each.keys() & NOT_STRICT, f"{each.keys() & NOT_STRICT} is not permitted")
        if each.get("type") == "object":
            require(each.get("additionalProperties") is False, "additionalProperties must be false")
            required = {*each.get("required", ())}
            require(required == {*each.get("properties", ())}, "every property must be required")


def check_openai(body, functions, output):
    require(body.get("tools") != [], "tools is an empty list")
    require(body.get("tools") or "tool_choice" not in body, "tool_choice needs tools")
    for function in (each for each in functions if each.get("parameters")):
        check_openai_schema(function["parameters"], function.get("strict"))
    if "schema" in output:
        check_openai_schema(output["schema"], output.get("strict"))


def check_chat(body):
    rules.check_chat(body)
    require(body["messages"], "messages is empty")
    require(not ("max_tokens" in body and re.match(r"gpt-5|o\d", body["model"])), "max_tokens")
    functions = [tool.get("function", {}) for tool in body.get("tools", ())]
    check_openai(body, functions, body.get("response_format", {}).get("json_schema", {}))


def check_responses(body):
    rules.check_responses(body)
    check_openai(body, body.get("tools", ()), body.get("text", {}).get("format", {}))


def check_anthropic(body):
    # The API takes these, though the SDK's types lack them.
    sampling = ("temperature", "top_p", "top_k")
    rules.check_anthropic({key: value for key, value in body.items() if key not in sampling})
    require(body["messages"], "at least one message is required")
    budget = body.get("thinking", {}).get("budget_tokens", 0)
    require(body["max_tokens"] > budget, "max_tokens must be greater than the thinking budget")
    strict = [tool["input_schema"] for tool in body.get("tools", ()) if tool.get("strict")]
    output = body.get("output_config", {}).get("format", {}).get("schema", {})
    for each in (each for schema in [*strict, output] for each in schemas_in(schema)):
        refused = each.keys() & NOT_FOR_ANTHROPIC
        require(not refused, f"{refused} is not supported")
        is_open = each.get("type") == "object" and each.get("additionalProperties") is not False
        require(not is_open, "additionalProperties must be explicitly set to false")


CHECKS = {"openai": check_chat, "openai-responses": check_responses, "anthropic": check_anthropic}
