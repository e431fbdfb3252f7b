"""Checks a JSON Schema, of any draft. A keyword that it does not know is allowed."""

import re
from typing import Any
from urllib.parse import unquote

from wsserver.prompt.problems import Problem, did_you_mean
from wsserver.prompt.settings.written import Written, near_miss, quoted

TYPES = ("string", "number", "integer", "boolean", "object", "array", "null")
HOLDING_ONE = (
    *("items", "additionalProperties", "additionalItems", "contains", "propertyNames"),
    *("not", "if", "then", "else", "unevaluatedItems", "unevaluatedProperties"),
)
HOLDING_A_LIST = ("anyOf", "oneOf", "allOf", "prefixItems")
HOLDING_BY_NAME = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")

_NUMBERS = (
    *("minimum", "maximum", "multipleOf", "minLength", "maxLength", "minItems", "maxItems"),
    *("minProperties", "maxProperties"),
)
# The Python types that each keyword's value can have, and their name for people.
_VALUES: dict[str, tuple[tuple[type, ...], str]] = {
    **dict.fromkeys(HOLDING_A_LIST, ((list,), "a list of schemas")),
    **dict.fromkeys(HOLDING_BY_NAME, ((dict,), "'name: schema' pairs")),
    **dict.fromkeys(_NUMBERS, ((int, float), "a number")),
    **dict.fromkeys(("title", "description", "pattern", "format", "$ref"), ((str,), "text")),
    "enum": ((list,), "a list"),
    "required": ((list,), "a list of names, beside 'properties'"),
}
_KEYWORDS = (*_VALUES, *HOLDING_ONE, "type", "const", "default", "examples", "example")
_SAYING_WHAT_IT_IS = ("type", "properties", "$ref", "$schema", "enum", *HOLDING_A_LIST)


def looks_like_a_schema(data: Any) -> bool:
    return isinstance(data, dict) and any(key in data for key in _SAYING_WHAT_IT_IS)


def target_of(reference: str, root: Any) -> Any:
    """What a `$ref` leads to, or None."""
    if reference != "#" and not reference.startswith("#/"):
        return None
    for step in unquote(reference).split("/")[1:]:
        key = step.replace("~1", "/").replace("~0", "~")
        if isinstance(root, list) and key.isdecimal() and len(key) < 9 and int(key) < len(root):
            root = root[int(key)]
        else:
            root = root.get(key) if isinstance(root, dict) else None
    return root


def read_schema(schema: Written, what: str, warnings: list[Problem]) -> dict[str, Any]:
    """Raises BrokenFile."""
    _check(schema, schema.data, what, warnings)
    # The APIs want it said.
    implied = {"type": "object"} if "properties" in schema.data else {}
    return dict(_with_null_types(schema.data if "type" in schema.data else implied | schema.data))


def _with_null_types(schema: Any) -> Any:
    """OpenAPI's `nullable` is no keyword of JSON Schema, so validators would refuse the null."""
    if not isinstance(schema, dict):
        return [*map(_with_null_types, schema)] if isinstance(schema, list) else schema
    read = dict(schema)
    for key, value in schema.items():
        if key in HOLDING_BY_NAME:
            read[key] = {name: _with_null_types(each) for name, each in value.items()}
        elif key in HOLDING_ONE or key in HOLDING_A_LIST:
            read[key] = _with_null_types(value)
    if read.pop("nullable", None) is not True:
        return read
    if "type" not in read or "const" in read:
        return {"anyOf": [read, {"type": "null"}]}
    types = read["type"] if isinstance(read["type"], list) else [read["type"]]
    read["type"] = [*dict.fromkeys([*types, "null"])]
    if None not in read.get("enum", [None]):
        read["enum"] = [*read["enum"], None]
    return read


def _check(schema: Written, root: Any, what: str, warnings: list[Problem]) -> None:
    if isinstance(schema.data, bool):
        return
    if not isinstance(schema.data, dict):
        raise schema.error(
            f"in {what}, {quoted(schema.data)} stands where a schema should, as in {{type: string}}"
        )
    for key, value in schema.pairs().items():
        if key in _VALUES and type(value.data) not in _VALUES[key][0]:
            raise value.error(f"in {what}, '{key}' must be {_VALUES[key][1]}")
        if key in HOLDING_A_LIST or (key == "items" and isinstance(value.data, list)):
            inner = value.items()
        elif key in HOLDING_BY_NAME:
            inner = [*value.pairs().values()]
        else:
            inner = [value] if key in HOLDING_ONE else []
        for each in inner:
            _check(each, root, what, warnings)
        if fault := _fault_of(key, schema.data, root):
            raise value.error(f"in {what}, {fault}")
        if key == "properties" and (moved := _moved_by_javascript([*value.data])):
            message = f"in {what}, JavaScript sends {quoted(moved)} earlier, since it is a number"
            warnings.append(value.warning(f"{message}; start the name with a letter"))
        if key not in _KEYWORDS and value.data is None and "description" in schema.data:
            raise value.error(
                f"in {what}, a comma cuts the description before {quoted(key)}; put it in quotes"
            )
        if key not in _KEYWORDS and (meant := near_miss(key, _KEYWORDS)):
            message = f"in {what}, {quoted(key)} is no keyword; did you mean '{meant}'?"
            warnings.append(value.warning(message))


def _moved_by_javascript(names: list[str]) -> str | None:
    """Its objects list whole numbers first, and a model answers in the order of the schema."""
    numbers = sorted((name for name in names if re.fullmatch(r"0|[1-9][0-9]{0,9}", name)), key=int)
    return next((moved for moved, name in zip(numbers, names, strict=False) if moved != name), None)


def _fault_of_pattern(pattern: str) -> str | None:
    """Only what is wrong in every dialect."""
    plain = re.sub(r"\\.", "", pattern)
    if plain.rfind("[") > plain.rfind("]"):
        return "a '[' is never closed"
    outside_sets = re.sub(r"\[[^\]]*+\]", "", plain)
    is_balanced = outside_sets.count("(") == outside_sets.count(")")
    return None if is_balanced else "its parentheses do not match"


def _fault_of(key: str, schema: dict[str, Any], root: Any) -> str | None:
    value = schema[key]
    if key in ("type", "enum", "anyOf", "oneOf", "allOf") and value == []:
        return f"'{key}' is empty"
    if key == "type":
        for each in value if isinstance(value, list) else [value]:
            if each is None:
                return 'the type "null" needs its quotes'
            if each not in TYPES:
                hint = did_you_mean(str(each), TYPES) or f"; the types are {', '.join(TYPES)}"
                return f"{quoted(each)} is no type{hint}"
    if key in ("enum", "const") and schema.get("type") == "string":
        for each in value if key == "enum" else [value]:
            if isinstance(each, int | float):
                return f"{quoted(each)} under '{key}' is no string; put it in quotes"
    if key == "pattern" and (fault := _fault_of_pattern(value)):
        return f"the 'pattern' {quoted(value)} is no regular expression: {fault}"
    if key == "$ref" and not isinstance(target_of(value, root), dict | bool):
        return f"the '$ref' {quoted(value)} leads to nothing in this schema"
    if key == "required":
        listed = schema.get("properties")
        lists_all = schema.keys().isdisjoint(("$ref", "patternProperties", *HOLDING_A_LIST))
        for name in value:
            if not isinstance(name, str):
                return f"the name {quoted(name)} under 'required' needs quotes"
            if lists_all and isinstance(listed, dict) and name not in listed:
                return f"{quoted(name)} is required, but is no property{did_you_mean(name, listed)}"
    return None
