"""The body of Anthropic's Messages API."""

import re
from collections.abc import Mapping
from typing import Any

from wsserver.prompt.providers.parts import Json
from wsserver.prompt.requests.merging import Call, call_for
from wsserver.prompt.requests.rendered import Rendered
from wsserver.prompt.requests.schemas import OpenObject, for_anthropic, is_recursive
from wsserver.prompt.requests.tools import take_tools
from wsserver.prompt.settings.fields import BODY_FIELDS, TOOL_FIELDS

_API = "Anthropic's API"
# The API needs a length. This is also the default of the server's --max-answer-tokens.
_DEFAULT_LENGTH = 4096
_PARAMETER_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")


def messages_body(result: Rendered, model: str | None, drop_reasoning: bool) -> Json:
    call = call_for(result.settings, "anthropic", model)
    rest = call.settings
    body: Json = {"model": call.model, **result.to_anthropic(drop_reasoning=drop_reasoning)}
    if not body["messages"]:
        raise ValueError(f"{_API} needs a message besides the system's; add one from the user")
    body["max_tokens"] = _DEFAULT_LENGTH + thinking_budget_in(rest)
    if "stop" in rest:
        body["stop_sequences"] = rest.pop("stop")
    if tools := take_tools(call, _API, TOOL_FIELDS["anthropic"], lambda tool: _tool(call, tool)):
        body["tools"] = tools
    if choice := _take_tool_choice(rest):
        body["tool_choice"] = choice
    if "output" in rest and isinstance(config := rest.get("output_config", {}), dict):
        schema = _fitted(call, rest.pop("output"), "output")
        rest["output_config"] = {"format": {"type": "json_schema", "schema": schema}} | config
    for key in rest:
        if key not in BODY_FIELDS["anthropic"] and key not in call.own:
            raise call.refusal(_API, f"'{key}'", key)
    body |= rest
    # A compatible server may have other rules.
    if "claude" in call.model:
        _check_thinking(body)
    return body


def _check_thinking(body: Json) -> None:
    match body:
        case {"thinking": {"budget_tokens": int(most)}} if not 1024 <= most < body["max_tokens"]:
            raise ValueError(
                f"{_API} takes no 'budget_tokens' of {most} for 'thinking'; it must be at least "
                f"1024, and below 'max_tokens', which is {body['max_tokens']}"
            )
        case {"thinking": {"type": "enabled"}, "tool_choice": {"type": "any" | "tool"}}:
            raise ValueError(
                f"{_API} takes no 'tool_choice' that forces a tool while 'thinking' is enabled"
            )


def thinking_budget_in(body: Mapping[str, Any]) -> int:
    """It is part of the answer's length. The second form is OpenRouter's."""
    match body:
        case {"thinking": {"budget_tokens": int(most)}} | {"reasoning": {"max_tokens": int(most)}}:
            return most
    return 0


def _tool(call: Call, tool: Json) -> Json:
    schema = tool.pop("parameters")
    if "claude" in call.model:
        where = f"the tool '{tool['name']}'"
        for key in (key for key in ("anyOf", "oneOf", "allOf") if key in schema):
            raise call.refusal(_API, f"'{key}' at the top of the parameters of {where}", "tools")
        for name in schema["properties"]:
            if not _PARAMETER_NAME.fullmatch(name):
                raise ValueError(
                    f"{_API} takes no parameter named '{name}' in {where}; use up to 64 ASCII "
                    f"letters, digits, '_', '.' and '-'"
                )
    return tool | {"input_schema": _fitted(call, schema, "tools") if tool.get("strict") else schema}


def _take_tool_choice(settings: Json) -> Any:
    is_serial = settings.pop("parallel_tool_calls", None) is False
    choice = settings.pop("tool_choice", "auto" if is_serial else None)
    if isinstance(choice, str):
        choice = {"type": "any" if choice == "required" else choice}
    if not isinstance(choice, dict) or choice.get("type") == "none":
        return choice
    return {"type": "tool", **choice} | ({"disable_parallel_tool_use": True} if is_serial else {})


def _fitted(call: Call, schema: Json, key: str) -> Any:
    try:
        fitted = for_anthropic(schema)
    except OpenObject:
        what = f"object with unlisted properties, or joined by allOf, in '{key}'"
        raise call.refusal(_API, what, key) from None
    if is_recursive(fitted):
        raise call.refusal(_API, f"recursive schema in '{key}'", key)
    return fitted
