"""The keywords of a pydantic-ai agent's `run`, `run_sync` and `run_stream`."""

import re
from copy import copy, deepcopy
from typing import Any

from pydantic_ai import NativeOutput
from pydantic_ai.toolsets import FunctionToolset

from wsserver.prompt.messages import Message
from wsserver.prompt.providers.parts import Json
from wsserver.prompt.requests.bodies import BODIES
from wsserver.prompt.requests.merging import merged, output_options
from wsserver.prompt.requests.pydantic_ai_messages import to_pydantic_ai
from wsserver.prompt.requests.pydantic_ai_models import Chosen, choose_model
from wsserver.prompt.requests.pydantic_ai_tools import checked_dict, to_tools
from wsserver.prompt.requests.rendered import Rendered
from wsserver.prompt.requests.schemas import is_strict, schemas_in

# The body fields that pydantic-ai has to know of, and its names for them.
_SETTINGS = {
    **dict.fromkeys(("max_tokens", "max_completion_tokens", "max_output_tokens"), "max_tokens"),
    **dict.fromkeys(("stop", "stop_sequences"), "stop_sequences"),
    **{key: key for key in ("temperature", "top_p", "seed", "parallel_tool_calls")},
    **{key: key for key in ("presence_penalty", "frequency_penalty")},
}
_SETTINGS_OF = {
    "openai": {"reasoning_effort": "openai_reasoning_effort", "store": "openai_store"},
    "anthropic": {"thinking": "anthropic_thinking", "top_k": "top_k"},
    None: {"top_k": "top_k"},
}
# These become other keywords of the run.
_NOT_SETTINGS = ("model", "messages", "input", "tools", "tool_choice", "output")


def request(result: Rendered, *, tools: Any, model: Any, drop_reasoning: bool) -> Any:
    if problem := result.settings.get("problem"):
        raise ValueError(f"The prompt's config is malformed: {problem}")
    chosen = choose_model(result.settings, model)
    asked = deepcopy(merged(result.settings, chosen.provider))
    if "max_completion_tokens" in asked:
        asked["max_tokens"] = asked.pop("max_completion_tokens")
    settings = _model_settings(result, chosen, asked)
    keywords, more = to_pydantic_ai(result.messages, chosen.api, chosen.system, drop_reasoning)
    settings |= more
    if declared := asked.get("tools"):
        is_forbidden = asked.get("tool_choice") == "none"
        offered, more = to_tools(declared, tools, chosen.provider, is_forbidden)
        keywords["toolsets"] = [FunctionToolset(offered)]
        settings |= more
        if "parallel_tool_calls" in asked:
            settings["parallel_tool_calls"] = asked["parallel_tool_calls"]
        settings = _with_tool_choice(settings, asked.get("tool_choice"))
    if "output" in asked:
        keywords["output_type"] = _output_type(result, chosen, asked["output"])
    return {"model": chosen.model, "model_settings": settings, **keywords}


def _output_type(result: Rendered, chosen: Chosen, schema: Json) -> Any:
    for each in schemas_in(schema):
        if "$ref" in each and not re.fullmatch(r"#/(\$defs|definitions)/[^/]+", each["$ref"]):
            raise ValueError(
                f"pydantic-ai cannot take 'output': its '$ref' '{each['$ref']}' is recursive, or "
                f"names no entry of '$defs'"
            )
    options = output_options(result.settings, chosen.provider)
    strict = options.pop("strict", is_strict(schema))
    output = checked_dict(schema, "'output'")
    return NativeOutput(output, **options, strict=strict if chosen.provider == "openai" else None)


def _model_settings(result: Rendered, chosen: Chosen, asked: Json) -> Any:
    """Read from the body that the provider's own SDK would get, so the same rules hold."""
    body = asked
    if chosen.api:
        stripped = copy(result)
        stripped.messages = [Message("user", "-")]
        body = deepcopy(BODIES[chosen.api](stripped, f"{chosen.provider}:{chosen.name}", False))
    names = _SETTINGS | _SETTINGS_OF[chosen.provider]
    settings = {names[key]: value for key, value in body.items() if key in names}
    extra = {key: body[key] for key in body if key not in names and key not in _NOT_SETTINGS}
    if extra and not chosen.api:
        raise ValueError(f"pydantic-ai takes no '{next(iter(extra))}' for {chosen.system}")
    if "output" in asked:
        # pydantic-ai writes the format. With another key beside it, ours replaces both.
        extra.pop("response_format", None)
        for key in ("text", "output_config"):
            if key in extra and extra[key].keys() == {"format"}:
                del extra[key]
    match extra:
        case {"reasoning": {"effort": effort}} if chosen.api == "openai-responses":
            # By this it decides whether the model takes a temperature.
            settings["openai_reasoning_effort"] = effort
    return settings | ({"extra_body": extra} if extra else {})


def _with_tool_choice(settings: Json, choice: Any) -> Any:
    match choice:
        case None:
            return settings
        case "auto" | "none":
            return settings | {"tool_choice": choice}
        case "required":
            forced: Any = choice
        case {"name": str(name), **others} if not others:
            forced = [name]
        case _:
            raise ValueError(f"pydantic-ai takes no 'tool_choice' like {choice!r}")
    # A model that must call a tool in every step can never answer.
    return lambda context: settings | ({"tool_choice": forced} if context.run_step <= 1 else {})
