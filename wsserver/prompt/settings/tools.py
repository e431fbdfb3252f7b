"""A tool and a choice of tool, from the shape of any API."""

import re
from typing import Any

from wsserver.prompt.problems import Problem
from wsserver.prompt.settings import prompty
from wsserver.prompt.settings.fields import NO_SERVERS, TOOL_FIELDS, reaches_a_server
from wsserver.prompt.settings.schemas import TYPES, looks_like_a_schema, read_schema
from wsserver.prompt.settings.written import Written, near_miss, quoted

# The second is Anthropic's name, and the third is MCP's.
_EMPTY = {"type": "object", "properties": {}}
_PARAMETERS = ("parameters", "input_schema", "inputSchema")
_PASSED_ON = sorted(frozenset[str]().union(*TOOL_FIELDS.values()))
_KEYS = ("name", "description", *_PARAMETERS, *_PASSED_ON, "type", "kind", "function")
_ONLY_FOR_MCP_HOSTS = ("title", "annotations", "outputSchema", "icons", "execution", "_meta")
_NAME = re.compile(r"[A-Za-z0-9_-]+")
_MODES = {"auto": "auto", "none": "none", "required": "required", "any": "required"}


def read_tool(tool: Written, provider: str | None, warnings: list[Problem]) -> dict[str, Any]:
    """`provider` is that of the section which it is in. Raises BrokenFile."""
    if not isinstance(tool.data, dict):
        raise tool.error(
            f"{quoted(tool.data)} is no tool; give a 'name', a 'description' and 'parameters', "
            f"or the path of a .yaml or .json file"
        )
    if _is_built_in(tool):
        if reaches_a_server(tool.data):
            raise tool.unusable(f"the tool of type {quoted(tool.data['type'])} {NO_SERVERS}")
        return dict(tool.data)
    fields = tool.pairs()
    if isinstance(tool.data.get("function"), dict):
        fields |= fields["function"].pairs()
    for key, value in fields.items():
        if (
            value.data is None
            and "description" in fields
            and key not in _KEYS + _ONLY_FOR_MCP_HOSTS
        ):
            raise value.error(
                f"a comma cuts the description before {quoted(key)}; put it in quotes"
            )
    fields = {key: value for key, value in fields.items() if value.data is not None}
    unknown = [key for key in fields if key not in _KEYS and key not in _ONLY_FOR_MCP_HOSTS]
    for key in unknown:
        if meant := near_miss(key, _KEYS):
            raise fields[key].error(f"a tool has no key {quoted(key)}; did you mean '{meant}'?")

    read: dict[str, Any] = {"name": _name_of(tool, fields.get("name"), provider)}
    what = f"the tool '{read['name']}'"
    if (kind := fields.get("kind")) and kind.data != "function":
        raise kind.unusable(f"{what} is of the kind {quoted(kind.data)}, which no API takes")
    if description := fields.get("description"):
        if not isinstance(description.data, str):
            raise description.error(f"the description of {what} must be text; put quotes around it")
        read["description"] = description.data
    if (strict := fields.get("strict")) and not isinstance(strict.data, bool):
        raise strict.error(f"'strict' of {what} must be true or false")
    given = [fields[key] for key in _PARAMETERS if key in fields]
    if len(given) > 1:
        raise given[1].error(f"the parameters of {what} are given twice")
    for key in unknown:
        if not given:
            raise fields[key].unusable(f"{what} has {quoted(key)}, and no 'parameters'")
        warnings.append(fields[key].warning(f"{quoted(key)} of {what} is not sent to a model"))
    parameters = given[0] if given else tool.holding({**_EMPTY, "additionalProperties": False})
    if kind and (properties := prompty.properties_in(parameters.data)):
        parameters = parameters.holding(prompty.object_of(properties, bool(strict and strict.data)))
    read["parameters"] = _parameters(parameters, f"the parameters of {what}", warnings)
    return read | {key: value.data for key, value in fields.items() if key in _PASSED_ON}


def _is_built_in(tool: Written) -> bool:
    kind = tool.data.get("type")
    # Anthropic calls a function "custom". To OpenAI, that is a tool which takes free text.
    if kind in (None, "function") or (kind == "custom" and "input_schema" in tool.data):
        return False
    if not isinstance(kind, str) or kind in TYPES or near_miss(kind, ["function"]):
        raise tool.at("type").error(f"{quoted(kind)} is no type of tool; leave 'type' out")
    return True


def _name_of(tool: Written, name: Written | None, provider: str | None) -> str:
    if name is None:
        raise tool.error("a tool needs a 'name'")
    longest = 128 if provider == "anthropic" else 64
    if not (isinstance(name.data, str) and _NAME.fullmatch(name.data)) or len(name.data) > longest:
        raise name.error(
            f"a tool cannot be named {quoted(name.data)}; its name is text of up to {longest} "
            f"letters, digits, '_' and '-'"
        )
    return name.data


def _parameters(schema: Written, what: str, warnings: list[Problem]) -> dict[str, Any]:
    if schema.data in ({}, []):
        return {**_EMPTY}
    if looks_like_a_schema(schema.data):
        read = read_schema(schema, what, warnings)
        if read.setdefault("type", "object") == "object":
            return read
    raise schema.error(f"{what} must be a JSON Schema with 'type: object' and 'properties'")


def read_choice(choice: Written) -> Any:
    """Raises BrokenFile."""
    match choice.data:
        case str(mode) | {"type": str(mode)} if mode in _MODES:
            return _MODES[mode]
        case {"function": {"name": str(name)}} | {"type": "function" | "tool", "name": str(name)}:
            return {"name": name}
        case {"name": str(name)} if "type" not in choice.data:
            return {"name": name}
        case {"type": str(kind)} if not near_miss(kind, [*_MODES, "function", "tool"]):
            # One API's own, such as the choice of a built-in tool.
            return choice.data
    raise choice.error("'tool_choice' must be auto, none, required or {name: the tool's name}")
