"""The parts of JSON Schema that each provider can hold a model to."""

import json
import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any

from wsserver.prompt.providers.parts import Json
from wsserver.prompt.settings.schemas import target_of

_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")
_TYPING = {"type", "anyOf", "$ref"}
_NAMED = ("properties", "$defs", "definitions")
_LISTING = ("anyOf", "oneOf", "allOf", "prefixItems")
_OF_BOTH = {*_TYPING, *_NAMED, "title", "description", "enum", "const", "items", "required"}
_OF_OPENAI = {
    *_OF_BOTH,
    *("$schema", "additionalProperties", "format", "pattern", "minItems", "maxItems", "multipleOf"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
}
_OF_ANTHROPIC = {*_OF_BOTH, "allOf", "default"}
_DEFINITION = re.compile(r"#(/(\$defs|definitions)/[^/]+)?")
_LOOKAROUND = re.compile(r"\(\?<?[=!]")
_BEYOND_ANTHROPIC = re.compile(rf"{_LOOKAROUND.pattern}|\\[1-9bB]")
_NEVER_STRICT = ("oneOf", "allOf", "not", "if", "dependentRequired", "dependentSchemas")
_MOST_LEVELS = 10
_MOST_ENTRIES = {"enum": 1000, "properties": 5000}


class OpenObject(Exception):
    """A schema lets an object have keys that it does not list, or lists them in several parts."""


def is_strict(schema: Json) -> bool:
    """Whether OpenAI's strict mode takes it as it is. In doubt it does not."""
    is_small = all(_count(schema, key) <= most for key, most in _MOST_ENTRIES.items())
    is_object = schema.get("type") == "object" and "anyOf" not in schema
    return is_small and is_object and _is_strict(schema, 1)


def never_strict(schema: Json) -> str | None:
    """What it has that OpenAI's strict mode is known to refuse."""
    for each in schemas_in(schema):
        for key in (key for key in _NEVER_STRICT if key in each):
            return f"'{key}'"
        if _has_type(each, "object"):
            if each.get("additionalProperties") is not False:
                return "an object that lacks `additionalProperties: false`"
            required = {*_list(each.get("required"))}
            for name in (name for name in _dict(each.get("properties")) if name not in required):
                return f"the optional property '{name}'"
    return None


def schemas_in(schema: Any, named: tuple[str, ...] = _NAMED) -> Iterator[Json]:
    """It, and those that it holds. No `$ref` is followed."""
    if isinstance(schema, dict):
        yield schema
        inner = [each for key in named for each in _dict(schema.get(key)).values()]
        inner += [each for key in _LISTING for each in _list(schema.get(key))]
        for each in (*inner, schema.get("items"), schema.get("additionalProperties")):
            yield from schemas_in(each, named)


def is_recursive(schema: Json) -> bool:
    uses: dict[str, list[str]] = {}
    waiting = ["#"]
    while waiting:
        if (reference := waiting.pop()) not in uses:
            held = schemas_in(target_of(reference, schema), ("properties",))
            uses[reference] = [each["$ref"] for each in held if "$ref" in each]
            waiting += uses[reference]
    try:
        TopologicalSorter(uses).prepare()
    except CycleError:
        return True
    return False


def _count(value: Any, key: str) -> int:
    """How many entries are under `key`, at any depth."""
    own = _dict(value).get(key)
    inner = _dict(value).values() or _list(value)
    return len(_dict(own) or _list(own)) + sum(_count(each, key) for each in inner)


def _is_strict(schema: Any, level: int) -> bool:
    if not isinstance(schema, dict) or schema.keys() - _OF_OPENAI or not schema.keys() & _TYPING:
        return False
    if "$ref" in schema:
        return len(schema) == 1 and bool(_DEFINITION.fullmatch(str(schema["$ref"])))
    if _has_type(schema, "object"):
        properties, required = schema.get("properties"), _list(schema.get("required"))
        is_closed = isinstance(properties, dict) and schema.get("additionalProperties") is False
        if (
            not is_closed
            or level > _MOST_LEVELS
            or {*map(str, required)} != {*schema["properties"]}
        ):
            return False
        level += 1
    inner = [each for key in _NAMED for each in _dict(schema.get(key)).values()]
    inner += _list(schema.get("anyOf"))
    if _has_type(schema, "array"):
        inner.append(schema.get("items"))
    return (
        schema.get("format", "date") in _FORMATS
        and not _LOOKAROUND.search(str(schema.get("pattern")))
        and all(_is_strict(each, level) for each in inner)
    )


def for_anthropic(schema: Any) -> Any:
    """Anthropic has only a strict mode. So each object is closed, and a constraint that the API
    refuses moves to the description, as in Anthropic's own SDKs. Raises OpenObject."""
    if not isinstance(schema, dict):
        return schema
    # Each part of such an object would be closed to the properties of the others.
    parts = [schema, *map(_dict, _list(schema.get("allOf")))]
    if sum("properties" in part or "$ref" in part for part in parts) > 1:
        raise OpenObject
    kept: Json = {}
    described: Json = {}
    for key, value in schema.items():
        if key in _NAMED:
            kept[key] = {name: for_anthropic(each) for name, each in _dict(value).items()}
        elif key in ("anyOf", "oneOf", "allOf"):
            kept["anyOf" if key == "oneOf" else key] = [*map(for_anthropic, _list(value))]
        elif key == "items":
            kept[key] = for_anthropic(value)
        elif _anthropic_takes(key, value):
            kept[key] = value
        elif key not in ("$schema", "$id", "additionalProperties"):
            described[key] = value
    if _has_type(schema, "object"):
        if schema.get("additionalProperties", "properties" not in schema) is not False:
            raise OpenObject
        kept["additionalProperties"] = False
    if described:
        note = json.dumps(described, ensure_ascii=False, separators=(",", ":"))
        kept["description"] = f"{kept.get('description', '')}\n\n{note}".lstrip()
    return kept


def _anthropic_takes(key: str, value: Any) -> bool:
    match key:
        case "format":
            return value in (*_FORMATS, "uri")
        case "minItems":
            return value in (0, 1)
        case "pattern":
            return not _BEYOND_ANTHROPIC.search(str(value))
    return key in _OF_ANTHROPIC


def _has_type(schema: Json, name: str) -> bool:
    return name == schema.get("type") or name in _list(schema.get("type"))


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _dict(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_checked(parameters: Json) -> Json:
    """Arguments become keywords, so a model must not reach a parameter that a tool leaves out."""
    adding = {"allOf", "anyOf", "oneOf", "$ref", "if", "unevaluatedProperties"}
    return (
        parameters if parameters.keys() & adding else {"additionalProperties": False} | parameters
    )
