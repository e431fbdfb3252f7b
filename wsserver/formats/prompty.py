"""Prompty files, in both versions: their inputs and settings."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from wsserver.errors import InvalidArguments
from wsserver.formats import front_matter
from wsserver.formats.prompty_body import Body
from wsserver.formats.translation import Translation
from wsserver.prompt.arguments import MEDIA_TYPES, Argument, as_text, convert
from wsserver.prompt.front_matter import RESERVED_NAMES
from wsserver.prompt.problems import Location
from wsserver.prompt.template.dialect import JINJA
from wsserver.prompt.yaml_tree import Node

_TYPES = {
    **dict.fromkeys(("integer", "int"), "integer"),
    **dict.fromkeys(("number", "float", "double"), "number"),
    **dict.fromkeys(("boolean", "bool"), "boolean"),
    **dict.fromkeys(("array", "list"), "list"),
    **dict.fromkeys(("object", "dict"), "object"),
    "thread": "messages",
}
_MEDIA_TYPES = {"image": "image", "file": "file", "audio": "file"}
_TYPES_OF_VALUES = {bool: "boolean", int: "integer", float: "number", list: "list", dict: "object"}
# A mapping with none of these is an input's default, and not its declaration.
_INPUT_KEYS = {
    *("kind", "type", "description", "required", "default", "example", "sample"),
    *("enumValues", "enum", "items", "properties", "strict", "is_chat_input", "is_chat_history"),
}
_YAML_BOOLEANS = ("yes", "no", "on", "off")
_JINJA_NAMES = ("jinja2", "jinja", "nunjucks")
_REFERENCE = re.compile(r"\$\{(?:env|file):[^{}\n]*+\}", re.IGNORECASE)
_SECRET = re.compile(r"(?:api[_-]?)?key|.*(?:secret|password)|(?:access|auth)?_?token", re.I)
MAX_SUGGESTION_LENGTH = 200


@dataclass(frozen=True)
class _Input:
    """What the front matter says of a variable, which may be nothing."""

    name: str
    fields: dict[str, Node]
    sample: Node | None = None

    @property
    def kind(self) -> str:
        kind = self.fields.get("kind") or self.fields.get("type")
        return str(kind.value).lower() if kind else ""

    @property
    def default(self) -> Node | None:
        default = self.fields.get("default")
        return None if default is None or default.is_null or default.value == "" else default

    @property
    def example(self) -> Node | None:
        return self.sample or self.fields.get("example") or self.fields.get("sample")

    @property
    def type(self) -> str | None:
        """Ours for its kind, or else for its default."""
        if self.kind:
            return _TYPES.get(self.kind, "string")
        return _TYPES_OF_VALUES.get(type(self.default.data()), "string") if self.default else None

    def fits(self, kind: str, value: Node | None) -> bool:
        return value is None or _value(Argument(self.name, type=kind), value) is not None


def translate(text: str, file: str) -> Translation:
    front, translation = front_matter.read(text, file), Translation(file, dialect=JINJA)
    start = front.body_line - front.source.count("\n") - 1
    translation.warn_of(_REFERENCE, front.source, start, "nothing is ever resolved")
    front.describe(translation)
    _check_engine(front.fields.pop("template", None))
    if base := front.fields.get("base"):
        translation.warn(base.location.line, "the settings of 'base' are not read")
    inputs = _inputs(front.fields.pop("inputs", None))
    sample = front.fields.pop("sample", None)
    samples = sample.value if sample and isinstance(sample.value, dict) else {}
    for key, node in front.fields.items():
        front.fields[key] = _without_secrets(node, translation)
    translation.config = _config(front.rest())
    nodes = translation.config_nodes
    for key in ("model", "parameters", "options"):
        if key in nodes and isinstance(inner := nodes[key].value, dict):
            translation.config_nodes = nodes = inner | nodes

    # An argument that is attached can have no default.
    declared = [_Input(name, fields) for name, fields in inputs.items()]
    media = {each.name for each in declared if each.kind in _MEDIA_TYPES and not each.default}
    body = Body(front.body, Location(file, front.body_line), media)
    usage = body.usage
    translation.keep_names([*inputs, *usage.names])
    names = [*dict.fromkeys([*inputs, *usage.inputs])]
    described = {name: _Input(name, inputs.get(name, {}), samples.get(name)) for name in names}

    for name, each in described.items():
        kind = _type_in_jinja(each, _type_of(each, body))
        # An argument that is left undeclared takes null and "" as Jinja does.
        if kind == "any" and not (name in inputs or each.example or name in RESERVED_NAMES):
            continue
        lines = [node.location.line for node in each.fields.values()]
        translation.line = min(lines, default=usage.inputs.get(name, start))
        translation.declare(name, required=False, type=kind)
        translation.arguments[name] = _completed(translation.arguments[name], each, translation)
        _warn_of_changes(each, body, translation)
    body.write(translation)
    for name, each in described.items():
        if each.kind == "thread" and name not in usage.inputs:
            # Prompty puts a thread last if the template does not place it.
            translation.marker("messages", translation.arguments[name].name)
    return translation


def _check_engine(template: Node | None) -> None:
    """`template` is its name, or has it under `format`, `format.kind` or, in version 1, `type`."""
    node = template
    while node and isinstance(node.value, dict):
        node = node.value.get("format") or node.value.get("kind") or node.value.get("type")
    if node and not node.is_null and (name := as_text(node.data())).lower() not in _JINJA_NAMES:
        raise node.location.error(
            f"a {name[:60].capitalize()} template cannot be carried over; rewrite it in Jinja"
        )


def _type_of(given: _Input, body: Body) -> str:
    """Prompty enforces no type, so how a value is used counts for more than what is declared."""
    name, usage = given.name, body.usage
    used = usage.types.get(name)
    if name in body.attached:
        return _MEDIA_TYPES[given.kind]
    if "messages" in (used, given.type):
        return "messages"
    if used == "list" and given.type == "object":
        # Version 1 has its authors call a list an object.
        return "any"
    if used:
        kind = given.type if given.type in ("list", "object") else used
        return kind if given.fits(kind, given.default) else "any"
    if given.type:
        return given.type if given.fits(given.type, given.example) else "string"
    if name not in usage.examined:
        return "string"
    # Hosts send only text, so a boolean or a number needs its type.
    shown = usage.compared.get(name, given.example and given.example.data())
    if isinstance(shown, bool):
        return "boolean"
    if isinstance(shown, str) and name in usage.compared:
        return "string"
    return "number" if isinstance(shown, int | float) else "any"


def _type_in_jinja(given: _Input, kind: str) -> str:
    """Jinja loops over text and slices it, so there a use shows no type."""
    is_guess = kind in ("string", "list", "object") and kind != given.type
    return "any" if is_guess else kind


def _warn_of_changes(given: _Input, body: Body, translation: Translation) -> None:
    name, kind, default = given.name, given.kind, given.default
    if kind in _MEDIA_TYPES and name not in body.attached:
        translation.warn(
            translation.line,
            f"the {kind} '{name}' is taken as text; to attach it, give it no default, and write "
            f"it only as {{{{ {name} }}}}",
        )
    # Prompty's Python runtime reads YAML 1.1, and its others do not.
    if default and default.plain and not kind and str(default.value).lower() in _YAML_BOOLEANS:
        translation.warn(
            default.location.line,
            f"the default of '{name}' is taken as text; quote it, or write true or false",
        )
    if line := body.usage.tested_for_none.get(name):
        translation.warn(
            line, f"null counts as not given, so '{name}' is never none; test it with 'is defined'"
        )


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
        name: each.value
        if isinstance(each.value, dict) and (not each.value or each.value.keys() & _INPUT_KEYS)
        else {"default": each}
        for name, each in node.value.items()
    }


def _completed(argument: Argument, given: _Input, translation: Translation) -> Argument:
    fields, example = given.fields, None if argument.type in MEDIA_TYPES else given.example
    if (about := fields.get("description")) and isinstance(about.value, str):
        argument = replace(argument, description=about.value.strip() or None)
    choices = fields.get("enumValues") or fields.get("enum")
    if choices and isinstance(choices.value, list) and argument.type in ("string", "integer"):
        values = (_value(argument, choice) for choice in choices.value)
        argument = replace(argument, choices=tuple(v for v in values if v is not None))
    if example and 0 < len(shown := as_text(example.data())) <= MAX_SUGGESTION_LENGTH:
        argument = replace(argument, suggestions=(shown,))
    if not (default := given.default):
        return replace(
            argument, required="required" in fields and fields["required"].data() is True
        )
    if (value := _value(argument, default)) is None:
        translation.warn(default.location.line, f"the default of '{argument.name}' does not fit it")
    return replace(argument, default=value)


def _value(argument: Argument, node: Node) -> Any:
    is_text = isinstance(node.value, str) and argument.type != "any"
    with suppress(InvalidArguments):
        return convert(argument, node.value if is_text else node.data())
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
            translation.warn(child.location.line, f"'{key}' is left out, as it looks like a secret")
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
