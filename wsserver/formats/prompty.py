"""Prompty's front matter, in both of its versions. prompty_body.py has the template."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from wsserver.errors import InvalidArguments
from wsserver.formats import header
from wsserver.formats.prompty_body import Body
from wsserver.formats.translation import Translation
from wsserver.registry.arguments import Argument, convert
from wsserver.registry.values import as_text
from wsserver.registry.yaml_tree import Node

_TYPES = {
    **dict.fromkeys(("integer", "int"), "integer"),
    **dict.fromkeys(("number", "float", "double"), "number"),
    **dict.fromkeys(("boolean", "bool"), "boolean"),
    **dict.fromkeys(("array", "list"), "list"),
    **dict.fromkeys(("object", "dict"), "object"),
    "thread": "messages",
}
_REFERENCE = re.compile(r"\$\{(?:env|file):[^{}\n]*+\}", re.IGNORECASE)
_SECRET = re.compile(r"(?:api[_-]?)?key|.*(?:secret|password)|(?:access|auth)?_?token", re.I)
MAX_SUGGESTION_LENGTH = 200


def translate(text: str, file: str) -> Translation:
    front, translation = header.read(text, file), Translation(file)
    start = front.body_line - front.source.count("\n") - 1
    translation.warn_of(_REFERENCE, front.source, start, "nothing is ever resolved")
    front.describe(translation)
    front.fields.pop("template", None)
    if base := front.fields.get("base"):
        translation.warn(base.place.line, "the settings of 'base' are not read")
    inputs = _inputs(front.fields.pop("inputs", None))
    sample = front.fields.pop("sample", None)
    samples = sample.value if sample and isinstance(sample.value, dict) else {}
    for key, node in front.fields.items():
        front.fields[key] = _without_secrets(node, translation)
    translation.config = _config(front.rest())

    for name, fields in inputs.items():
        kind = fields.get("kind") or fields.get("type")
        written = str(kind.value).lower() if kind else ""
        if kind and written in ("image", "audio", "file"):
            translation.warn(kind.place.line, f"the {written} '{name}' is taken as text")
        translation.declare(name, required=False, type=_TYPES.get(written, "string"))
    body = Body(translation)
    body.translate(front.body, front.body_line)
    for name, argument in translation.arguments.items():
        fields = inputs.get(name, {})
        example = samples.get(name) or fields.get("example") or fields.get("sample")
        # Prompty enforces no type, so how a value is used counts for more than what is declared.
        if name in body.types:
            argument = replace(argument, type=body.types[name])
        elif example and _value(argument, example) is None:
            argument = replace(argument, type="string")
        translation.arguments[name] = _completed(argument, fields, example, translation)
    return translation


def _inputs(node: Node | None) -> dict[str, dict[str, Node]]:
    if node and isinstance(node.value, list):
        listed = [item.value for item in node.value if isinstance(item.value, dict)]
        return {str(fields["name"].value): fields for fields in listed if "name" in fields}
    if not (node and isinstance(node.value, dict)):
        return {}
    if "properties" in node.value and isinstance(node.value["properties"].value, list | dict):
        return _inputs(node.value["properties"])
    # `name: value` is short for an input with that default.
    return {
        name: each.value if isinstance(each.value, dict) else {"default": each}
        for name, each in node.value.items()
    }


def _completed(
    argument: Argument, fields: dict[str, Node], example: Node | None, translation: Translation
) -> Argument:
    if (about := fields.get("description")) and isinstance(about.value, str):
        argument = replace(argument, description=about.value.strip() or None)
    choices = fields.get("enumValues") or fields.get("enum")
    if choices and isinstance(choices.value, list) and argument.type in ("string", "integer"):
        values = (_value(argument, choice) for choice in choices.value)
        argument = replace(argument, choices=tuple(v for v in values if v is not None))
    if example and 0 < len(shown := as_text(example.data())) <= MAX_SUGGESTION_LENGTH:
        argument = replace(argument, suggestions=(shown,))
    default = fields.get("default")
    if default is None or default.is_null or default.value == "":
        return replace(
            argument, required="required" in fields and fields["required"].data() is True
        )
    if (value := _value(argument, default)) is None:
        translation.warn(default.place.line, f"the default of '{argument.name}' does not fit it")
    return replace(argument, default=value)


def _value(argument: Argument, node: Node) -> Any:
    with suppress(InvalidArguments):
        return convert(argument, node.value if isinstance(node.value, str) else node.data())
    return None


def _without_secrets(node: Node, translation: Translation) -> Node:
    """Every caller gets a prompt's config."""
    if isinstance(node.value, list):
        return replace(node, value=[_without_secrets(item, translation) for item in node.value])
    if isinstance(node.value, str):
        return node
    kept = {}
    for key, child in node.value.items():
        is_literal = isinstance(child.value, str) and not _REFERENCE.fullmatch(child.value)
        if is_literal and _SECRET.fullmatch(key[:100]):
            translation.warn(child.place.line, f"'{key}' is left out, as it looks like a secret")
        else:
            kept[key] = _without_secrets(child, translation)
    return replace(node, value=kept)


def _config(fields: dict[str, Any]) -> dict[str, Any]:
    """Flat, with `model` a name and `temperature` beside it, as our own prompts have it."""
    model = fields.get("model")
    if not isinstance(model, dict):
        return fields
    del fields["model"]
    settings = dict(model)
    for key in ("parameters", "options"):
        if isinstance(settings.get(key), dict):
            settings |= settings.pop(key)
    service = settings.get("configuration") or settings.get("connection")
    service = service if isinstance(service, dict) else {}
    name = settings.pop("id", None) or service.get("name") or service.get("azure_deployment")
    return ({"model": name} if name else {}) | settings | fields
