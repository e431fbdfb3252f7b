"""A prompt's tools, checked against what one API takes."""

import re
from collections.abc import Callable, Collection

from wsserver.prompt.providers.parts import Json
from wsserver.prompt.requests.merging import Call

_ANTHROPIC_TYPES = re.compile(r".*_\d{8}|tool_search_tool_.*|mcp_toolset")


def take_tools(
    call: Call, api: str, keys: Collection[str], write: Callable[[Json], Json]
) -> list[Json]:
    """`write` gives a function the API's shape, which has these `keys` beside the usual ones."""
    tools = []
    for tool in call.settings.pop("tools", ()):
        if "type" in tool:
            provider = "anthropic" if _ANTHROPIC_TYPES.fullmatch(str(tool["type"])) else "openai"
            if provider != call.provider and "tools" not in call.own:
                raise call.refusal(api, f"tool of type '{tool['type']}'", "tools")
            tools.append(tool)
            continue
        known = {"name", "description", "parameters", *keys}
        if "tools" not in call.own:
            # As in the messages, a breakpoint is left out for an API that caches by itself.
            tool = {k: v for k, v in tool.items() if k in known or k != "cache_control"}
            for key in (key for key in tool if key not in known):
                raise call.refusal(api, f"'{key}' in the tool '{tool.get('name')}'", "tools")
        parameters = {"type": "object", "properties": {}} | (tool.get("parameters") or {})
        tools.append(write(tool | {"parameters": parameters}))
    if not tools:
        # The APIs refuse these when there is no tool.
        call.settings.pop("parallel_tool_calls", None)
        if call.settings.pop("tool_choice", "auto") not in ("auto", "none"):
            raise call.refusal(api, "'tool_choice' with no tools", "tool_choice")
    return tools
