"""Prompty's lists of properties, as JSON Schemas."""

from typing import Any

from wsserver.prompt.settings.schemas import TYPES


def properties_in(data: Any) -> dict[str, dict[str, Any]]:
    """By name. Empty unless each has a `kind`, as in version 2, which alone sends them."""
    if (
        isinstance(data, dict)
        and "properties" in data
        and (own := properties_in(data["properties"]))
    ):
        return own
    if isinstance(data, list) and all(isinstance(each, dict) and "name" in each for each in data):
        data = {str(each["name"]): each for each in data}
    return data if isinstance(data, dict) and all(map(_is_property, data.values())) else {}


def _is_property(data: Any) -> bool:
    return isinstance(data, dict) and isinstance(data.get("kind"), str)


def object_of(properties: dict[str, dict[str, Any]], is_closed: bool) -> dict[str, Any]:
    schemas = {name: _schema_of(each, is_closed) for name, each in properties.items()}
    schema: dict[str, Any] = {"type": "object", "properties": schemas}
    if required := [name for name, each in properties.items() if each.get("required") is True]:
        schema["required"] = required
    return schema | ({"additionalProperties": False} if is_closed else {})


def _schema_of(given: dict[str, Any], is_closed: bool) -> dict[str, Any]:
    kind = "number" if given["kind"] == "float" else given["kind"]
    schema: dict[str, Any] = {"type": kind if kind in TYPES else "string"}
    if given.get("description"):
        schema["description"] = given["description"]
    if given.get("enumValues"):
        schema["enum"] = given["enumValues"]
    if kind == "array" and _is_property(given.get("items")):
        schema["items"] = _schema_of(given["items"], is_closed)
    if kind == "object" and (properties := properties_in(given.get("properties"))):
        schema |= object_of(properties, is_closed)
    return schema
