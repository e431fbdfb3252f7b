"""Joins a prompt's tools to the app's functions, for pydantic-ai, and checks what a model sends."""

import inspect
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from pydantic import TypeAdapter
from pydantic_ai import ModelRetry, StructuredDict, Tool
from pydantic_ai.exceptions import UserError

from wsserver.prompt.providers.parts import Json
from wsserver.prompt.requests.schemas import as_checked, is_strict
from wsserver.prompt.settings.validation import for_validation

_KEYS = ("name", "description", "parameters", "strict", "cache_control")


def to_tools(
    declared: list[Json], given: Any, provider: str | None, is_forbidden: bool
) -> tuple[list[Tool[Any]], Json]:
    """The tools, and the model settings that they need."""
    settings = {}
    for tool in declared:
        if "type" in tool:
            raise ValueError(f"pydantic-ai takes no built-in tool of type '{tool['type']}'")
        for key in (key for key in tool if key not in _KEYS):
            raise ValueError(f"pydantic-ai takes no '{key}' in the tool '{tool['name']}'")
        if provider == "anthropic" and (mark := tool.get("cache_control")):
            settings["anthropic_cache_tool_definitions"] = mark.get("ttl", "5m")
    functions = given or {}
    if not isinstance(functions, Mapping):
        functions = {getattr(function, "__name__", None): function for function in functions}
    if missing := [tool["name"] for tool in declared if not callable(functions.get(tool["name"]))]:
        names = ", ".join(map(repr, missing))
        raise ValueError(f"The prompt's tools need a function for {names}; pass it in tools=")
    if is_forbidden:
        # A compatible server may ignore `tool_choice`.
        functions = dict.fromkeys(functions, _refuse)
    return [_tool(tool, functions[tool["name"]], provider) for tool in declared], settings


def _refuse(**_: Any) -> None:
    raise ModelRetry("No tool may be called. Answer without one.")


def checked_dict(schema: Json, what: str) -> Any:
    """A type whose values pydantic checks against the schema."""
    try:
        return _checked_dict(json.dumps(schema))
    except UserError as error:
        raise ValueError(f"pydantic-ai cannot take {what}: {error}") from None


@lru_cache(maxsize=256)
def _checked_dict(schema: str) -> Any:
    # pydantic-ai follows a `$ref` only into `$defs`.
    written = json.loads(schema.replace('"#/definitions/', '"#/$defs/'))
    if "definitions" in written:
        written["$defs"] = written.get("$defs", {}) | written.pop("definitions")
    checking: Any = StructuredDict(for_validation(written), validate=True)
    sent: Any = StructuredDict(written)
    own = {"__get_pydantic_json_schema__": sent.__get_pydantic_json_schema__}
    return type(checking.__name__, (checking,), own)


def _tool(tool: Json, function: Callable[..., Any], provider: str | None) -> Tool[Any]:
    schema = {"type": "object", "properties": {}} | (tool.get("parameters") or {})
    adapter = TypeAdapter(checked_dict(as_checked(schema), f"the tool '{tool['name']}'"))

    def check(_context: Any, /, **arguments: Any) -> None:
        adapter.validate_python(arguments)

    return Tool.from_schema(
        function,
        tool["name"],
        tool.get("description"),
        schema,
        takes_ctx=_takes_context(function),
        args_validator=check,
        strict=tool.get("strict", provider == "openai" and is_strict(schema)),
    )


def _takes_context(function: Callable[..., Any]) -> bool:
    with suppress(ValueError):  # a built-in function may have no signature
        for first in inspect.signature(function).parameters.values():
            return "RunContext" in str(first.annotation)
    return False
