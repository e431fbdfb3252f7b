"""Which JSON Schemas can be used: those that Ajv takes in promptfoo, in draft 7 and strictly."""

import re
from typing import Any
from urllib.parse import unquote

from wsserver.prompt.cases.formats import FORMATS
from wsserver.prompt.cases.javascript import SPACE
from wsserver.prompt.cases.model import MAX_PATTERN_LENGTH
from wsserver.prompt.problems import did_you_mean

_DRAFT = re.compile(r"http://json-schema\.org/(?:draft-07/)?schema#?")
_HOLDING_SCHEMAS = (
    *("not", "if", "then", "else", "allOf", "anyOf", "oneOf", "items", "additionalItems"),
    *("contains", "propertyNames", "additionalProperties"),
)
_NAMING_SCHEMAS = ("properties", "patternProperties", "dependencies", "definitions", "$defs")
_KEYWORDS = (
    *_HOLDING_SCHEMAS,
    *_NAMING_SCHEMAS,
    *("$schema", "$id", "$ref", "$comment", "type", "nullable", "enum", "const", "required"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "format"),
    *("minLength", "maxLength", "pattern", "minItems", "maxItems", "uniqueItems"),
    *("minProperties", "maxProperties", "title", "description", "default", "examples"),
    *("deprecated", "readOnly", "writeOnly", "contentMediaType", "contentEncoding"),
    *("contentSchema", "propertyOrdering", "property_ordering"),
)
# Each has no effect without one of the others.
_NEEDING = {"if": ("then", "else"), "then": ("if",), "else": ("if",), "nullable": ("type",)}
_PATTERN_PIECE = re.compile(
    r"\\u\{\w+\}|\\.|\[\^?(?:[^\]\\]|\\.)*+\]|\(\?<(?![=!])|\(\?.|[+*?}]\+|.", re.DOTALL
)
_ESCAPE = re.compile(r"\\u\{\w+\}|\\.", re.DOTALL)
_SHARED_ESCAPES = "dDwWbBfnrtvxu0123456789^$\\.*+?()[]{}|/"
_OUTSIDE_BRACKETS = {
    "$": r"\Z",
    ".": "[^\n\r\u2028\u2029]",
    r"\s": f"[{SPACE}]",
    r"\S": f"[^{SPACE}]",
    "(?<": "(?P<",
    "[^]": r"[\d\D]",
}


def for_python(schema: Any) -> Any:
    """The same schema for the package jsonschema. Raises ValueError for one that cannot be used."""
    return _converted(schema, schema)


def _converted(schema: Any, root: Any) -> Any:
    if isinstance(schema, list):
        return [_converted(each, root) for each in schema]
    if not isinstance(schema, dict):
        return schema
    _check(schema)
    root = schema if "$id" in schema and not str(schema["$id"]).startswith("#") else root
    if str(reference := schema.get("$ref")).startswith("#/") and not _leads_on(
        root, str(reference)
    ):
        raise ValueError(f"'$ref' leads to nothing: {str(reference)[:80]}")
    # With `$schema`, jsonschema would leave our validator for its own.
    own = {key: value for key, value in schema.items() if key != "$schema"}
    for key, value in own.items():
        if key in _HOLDING_SCHEMAS:
            own[key] = _converted(value, root)
        elif key in _NAMING_SCHEMAS and isinstance(value, dict):
            name_of = _pattern if key == "patternProperties" else str
            own[key] = {name_of(name): _converted(each, root) for name, each in value.items()}
        elif key == "pattern" and isinstance(value, str):
            own[key] = _pattern(value)
    if own.get("nullable") is True:
        types = own["type"] if isinstance(own["type"], list) else [own["type"]]
        own["type"] = types if "null" in types else [*types, "null"]
    return own


def _check(schema: dict[str, Any]) -> None:
    if not _DRAFT.fullmatch(str(schema.get("$schema", "http://json-schema.org/schema"))):
        raise ValueError("only draft 7 is read, as in promptfoo; remove '$schema'")
    for key in schema:
        if key not in _KEYWORDS:
            raise ValueError(f"'{key[:80]}' is no keyword of draft 7{did_you_mean(key, _KEYWORDS)}")
        if key in _NEEDING and schema.keys().isdisjoint(_NEEDING[key]):
            raise ValueError(f"'{key}' does nothing without '{_NEEDING[key][0]}'")
    if "additionalItems" in schema and not isinstance(schema.get("items"), list):
        raise ValueError("'additionalItems' does nothing unless 'items' is a list")
    if "format" in schema and (name := str(schema["format"])) not in FORMATS:
        raise ValueError(f"the format '{name[:80]}' cannot be checked{did_you_mean(name, FORMATS)}")


def _leads_on(holder: Any, reference: str) -> bool:
    for step in unquote(reference).split("/")[1:]:
        if isinstance(holder, list):
            holder = {str(at): each for at, each in enumerate(holder)}
        key = step.replace("~1", "/").replace("~0", "~")
        if not (isinstance(holder, dict) and key in holder):
            return False
        holder = holder[key]
    return True


def _pattern(pattern: str) -> str:
    """A JavaScript pattern, whose `$`, `.` and `\\d` take less than Python's."""

    def escape(found: re.Match[str], is_in_brackets: bool = True) -> str:
        if found[0].startswith(r"\u{"):
            return f"\\U{found[0][3:-1]:0>8}"
        if found[0][1] not in _SHARED_ESCAPES + "-s" * is_in_brackets:
            raise ValueError(f"a pattern cannot have {found[0]}")
        return SPACE if found[0] == r"\s" else found[0]

    def piece(found: re.Match[str]) -> str:
        if (text := found[0]) in _OUTSIDE_BRACKETS:
            return _OUTSIDE_BRACKETS[text]
        if text in ("[]", "++", "*+", "?+", "}+") or (
            text.startswith("(?") and text[2] not in ":=!<"
        ):
            raise ValueError(f"a pattern cannot have {text}")
        if text.startswith("["):
            return _ESCAPE.sub(escape, text.replace(r"\s\S", r"\d\D").replace(r"\S\s", r"\d\D"))
        return escape(found, False) if len(text) > 1 and text[0] == "\\" else text

    if len(pattern) > MAX_PATTERN_LENGTH:
        raise ValueError(f"a pattern can have up to {MAX_PATTERN_LENGTH:,} characters")
    return "(?a:" + _PATTERN_PIECE.sub(piece, pattern) + ")"
