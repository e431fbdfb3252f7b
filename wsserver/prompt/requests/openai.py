"""The bodies of OpenAI's Chat Completions and Responses APIs."""

import re
from collections.abc import Callable

from wsserver.prompt.providers.parts import Json
from wsserver.prompt.requests.merging import Call, call_for, output_options
from wsserver.prompt.requests.rendered import Rendered
from wsserver.prompt.requests.schemas import is_strict, never_strict
from wsserver.prompt.requests.tools import take_tools
from wsserver.prompt.settings.fields import BODY_FIELDS, TOOL_FIELDS

_CHAT, _RESPONSES = "OpenAI's Chat Completions API", "OpenAI's Responses API"
# Any other model is taken to be on a compatible server, such as vLLM, Ollama or OpenRouter.
OPENAI_MODELS = re.compile(r"(ft:)?(gpt-(?!oss)|chatgpt-|chat-latest|codex-|o\d)")
_GPT_VERSION = re.compile(r"(?:ft:)?gpt-(\d)(?:\.(\d\d?))?\b")
_OF_COMPATIBLE_SERVERS = frozenset({"top_k", "thinking", "reasoning", "cache_control"})
_OF_EITHER_API = BODY_FIELDS["openai"] | BODY_FIELDS["openai-responses"]
# Where the Responses API has these fields of Chat Completions.
_MOVED = {
    "reasoning_effort": ("reasoning", "effort"),
    "verbosity": ("text", "verbosity"),
    "response_format": ("text", "format"),
}


def length_key(model: str) -> str:
    """OpenAI's newer models refuse `max_tokens`, and Ollama and Mistral know no other name."""
    return "max_completion_tokens" if OPENAI_MODELS.match(model) else "max_tokens"


def chat_body(result: Rendered, model: str | None, drop_reasoning: bool) -> Json:
    call = call_for(result.settings, "openai", model)
    rest, is_openai = call.settings, OPENAI_MODELS.match(call.model)
    body: Json = {"model": call.model, "messages": result.to_openai(drop_reasoning=drop_reasoning)}
    if "max_tokens" in rest:
        length = rest.pop("max_tokens")
        if "max_completion_tokens" not in rest:
            body[length_key(call.model)] = length
    if tools := _take_tools(call, _CHAT, "openai", _chat_tool):
        body["tools"] = tools
    for kind in (tool["type"] for tool in tools if is_openai):
        if kind not in ("function", "custom"):
            raise call.refusal(_CHAT, f"tool of type '{kind}'", "tools")
        if kind == "function" and _reasoning_bars_tools(call):
            raise ValueError(
                f"{_CHAT} takes no function tools while '{call.model}' reasons; use the target "
                f"'openai-responses', or set `openai: {{reasoning_effort: none}}`"
            )
    if name := _chosen_tool(rest):
        rest["tool_choice"] = {"type": "function", "function": {"name": name}}
    if "output" in rest:
        described = _take_output(result, call, _CHAT)
        body["response_format"] = {"type": "json_schema", "json_schema": described}
    _check(call, _CHAT, BODY_FIELDS["openai"] | (set() if is_openai else _OF_COMPATIBLE_SERVERS))
    return body | rest


def responses_body(result: Rendered, model: str | None, drop_reasoning: bool) -> Json:
    call = call_for(result.settings, "openai", model)
    rest, items = call.settings, result.to_openai_responses(drop_reasoning=drop_reasoning)
    body: Json = {"model": call.model, "input": items}
    for key in ("max_tokens", "max_completion_tokens"):
        if key in rest:
            body["max_output_tokens"] = rest.pop(key)
    if tools := _take_tools(call, _RESPONSES, "openai-responses", _responses_tool):
        body["tools"] = tools
    if name := _chosen_tool(rest):
        rest["tool_choice"] = {"type": "function", "name": name}
    if "output" in rest:
        rest.setdefault("response_format", {"json_schema": _take_output(result, call, _RESPONSES)})
    match rest.get("response_format"):
        case {"json_schema": dict(described)}:
            rest["response_format"] = {"type": "json_schema", **described}
    for key, (outer, inner) in _MOVED.items():
        if key in rest and isinstance(holder := rest.get(outer, {}), dict):
            rest[outer] = {inner: rest.pop(key)} | holder
    _check(call, _RESPONSES, BODY_FIELDS["openai-responses"])
    return body | rest


def _reasoning_bars_tools(call: Call) -> bool:
    """From GPT-5.4 an effort rules out function tools, and from 5.6 so does the default one."""
    found, effort = _GPT_VERSION.match(call.model), call.settings.get("reasoning_effort")
    if not found or effort == "none":
        return False
    return (int(found[1]), int(found[2] or 0)) >= ((5, 4) if effort else (5, 6))


def _chat_tool(tool: Json) -> Json:
    strict = {"strict": True} if "strict" not in tool and is_strict(tool["parameters"]) else {}
    return {"type": "function", "function": tool | strict}


def _responses_tool(tool: Json) -> Json:
    """With no `strict`, this API would make every parameter required."""
    return {"type": "function", **tool, "strict": tool.get("strict", is_strict(tool["parameters"]))}


def _chosen_tool(settings: Json) -> str | None:
    match settings.get("tool_choice"):
        case {"name": str(name), **others} if not others:
            return name
    return None


def _take_output(result: Rendered, call: Call, api: str) -> Json:
    schema = call.settings.pop("output")
    if schema.get("type") != "object" and OPENAI_MODELS.match(call.model):
        raise call.refusal(api, "'output' whose root is not of type object", "output")
    options = output_options(result.settings, "openai")
    if options.get("strict"):
        _check_strict(call, api, schema, "the output")
    return {"schema": schema, "strict": is_strict(schema)} | options


def _check_strict(call: Call, api: str, schema: Json, what: str) -> None:
    if OPENAI_MODELS.match(call.model) and (fault := never_strict(schema)):
        raise ValueError(
            f"{api} takes no 'strict' for {what}, which has {fault}; mend it, or remove 'strict'"
        )


def _take_tools(call: Call, api: str, target: str, write: Callable[[Json], Json]) -> list[Json]:
    def checked(tool: Json) -> Json:
        if tool.get("strict"):
            _check_strict(call, api, tool["parameters"], f"the tool '{tool['name']}'")
        return write(tool)

    return take_tools(call, api, TOOL_FIELDS[target], checked)


def _check(call: Call, api: str, fields: frozenset[str]) -> None:
    """The section serves both APIs, so there too a field of only the other one is refused."""
    for key in call.settings:
        if key not in fields and (key not in call.own or key in _OF_EITHER_API):
            raise call.refusal(api, f"'{key}'", key)
