"""The YAML between the `---` lines at the top of a prompt file."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, cast

from wsserver.errors import InvalidArguments
from wsserver.prompt import unread_cases, yaml_tree
from wsserver.prompt.arguments import MEDIA_TYPES, TYPES, Argument, convert, to_boolean
from wsserver.prompt.problems import Location, Problem, did_you_mean
from wsserver.prompt.reading import Reading
from wsserver.prompt.template.dialect import JINJA, NATIVE, WHITE_SPACE_SETTINGS, Dialect, Settings
from wsserver.prompt.yaml_tree import Node

KEYS = (
    "title",
    "description",
    "result_description",
    "tags",
    "arguments",
    "config",
    "tests",
    unread_cases.DEFAULTS,
    "template",
    "format",
)
ENDING = re.compile(r"(?:\.[\w-]{1,20})?")
ARGUMENT_KEYS = ("name", "description", "type", "default", "required", "choices", "suggestions")
MAX_ARGUMENTS = 256

OPENING = re.compile(r"\s*+---[^\S\n]*+\n")
CLOSING = re.compile(r"^---[^\S\n]*+(?:\n|\Z)", re.MULTILINE)
RESERVED_NAMES = {"loop", "true", "false", "none", "True", "False", "None", "not"}


@dataclass(slots=True)
class FrontMatter:
    title: str | None = None
    description: str | None = None
    result_description: tuple[str, Location] | None = None
    tags: tuple[str, ...] = ()
    # None without an `arguments` key: the template then says what they are.
    arguments: dict[str, Argument] | None = None
    argument_locations: dict[str, Location] = field(default_factory=dict)
    config: dict[str, Any] = field(default_factory=dict)
    config_node: Node | None = None
    tests: Node | None = None
    default_test: Node | None = None
    # By their keys: the cases that stand where they are not read.
    unread_cases: dict[str, Node] = field(default_factory=dict)
    is_template: bool = True
    dialect: Dialect = NATIVE
    # The path of a file of Jinja's settings, and those of its own, which come before them.
    settings_file: Node | None = None
    own_settings: dict[str, bool] = field(default_factory=dict)
    # If the body was a Jinja file of its own, how that file's name ended.
    ending: str | None = None
    warnings: list[Problem] = field(default_factory=list)


def split(
    text: str, file: str, reading: Reading | None = None
) -> tuple[Node | None, str, Location]:
    """The front matter's tree, the body, and where the body starts."""
    opening, source, closing, body = cut(text, file)
    if not opening:
        return None, text, Location(file)
    tree = yaml_tree.parse(source, Location(file, opening.count("\n") + 1), reading)
    return tree, body, Location(file, (opening + source + closing).count("\n") + 1)


def cut(text: str, file: str) -> tuple[str, str, str, str]:
    """The first `---`, the YAML, the second `---` and the body. Only the body is always there."""
    opening = OPENING.match(text)
    if not opening:
        return "", "", "", text
    closing = CLOSING.search(text, opening.end())
    if not closing:
        raise Location(file, opening[0].count("\n")).error(
            "the front matter is never closed; end it with '---'"
        )
    return opening[0], text[opening.end() : closing.start()], closing[0], text[closing.end() :]


def read(tree: Node | None, reading: Reading) -> FrontMatter:
    front = FrontMatter()
    if tree is None:
        return front
    front.dialect = JINJA if _says_jinja(tree) else NATIVE
    fields = _fields(tree, "the front matter", (*KEYS, *front.dialect.extra_keys), front.warnings)
    for key, node in fields.items():
        match key:
            case "title":
                front.title = _text(node, key).strip()
            case "description":
                front.description = _text(node, key).strip()
            case "result_description":
                front.result_description = _text(node, key).strip(), node.location
            case "tags":
                front.tags = _tags(node)
            case "arguments":
                _read_arguments(node, front)
            case "config":
                if not isinstance(node.value, dict):
                    raise node.location.error("'config' must be 'key: value' pairs")
                front.config, front.config_node = node.data(), node
            case "tests" if reading.fails_unread_cases or unread_cases.is_read_as_cases(node):
                front.tests = node
            case _ if key in Settings._fields:
                front.own_settings[key] = _boolean(node, key)
            case "settings":
                front.settings_file = replace(node, value=_text(node, key))
            case "ending":
                front.ending = _text(node, key)
                if not ENDING.fullmatch(front.ending):
                    raise node.location.error("'ending' is that of a file's name, such as .j2")
            case "template" if front.dialect is NATIVE:
                front.is_template = _boolean(node, key, ", or jinja")
            case "format":
                if _text(node, key).lower() != "native":
                    raise node.location.error("'format' can only be 'native'")
    front.default_test = front.tests and fields.get(unread_cases.DEFAULTS)
    pairs = cast(dict[str, Node], tree.value)
    if reading.fails_unread_cases:
        front.unread_cases = unread_cases.cases_among(pairs, front.tests, front.default_test)
        if front.tests:
            front.unread_cases |= unread_cases.models_among(pairs)
    return front


def _says_jinja(tree: Node) -> bool:
    pairs = tree.value.items() if isinstance(tree.value, dict) else ()
    return any(
        key.lower() == "template" and str(node.value).lower() == "jinja" for key, node in pairs
    )


def read_settings(tree: Node | None, warnings: list[Problem]) -> dict[str, bool]:
    """Of a file that holds only Jinja's settings."""
    fields = _fields(tree, "this file", WHITE_SPACE_SETTINGS, warnings) if tree else {}
    return {key: _boolean(node, key) for key, node in fields.items()}


def _fields(
    node: Node, what: str, known: Collection[str], warnings: list[Problem]
) -> dict[str, Node]:
    """The known keys that have a value. Letter case, and '-' for '_', make no difference."""
    if not isinstance(node.value, dict):
        raise node.location.error(
            f"{what} must be 'key: value' pairs, with a space after the colon"
        )
    fields: dict[str, Node] = {}
    for written, child in node.value.items():
        key = written.lower().replace("-", "_")
        key = unread_cases.DEFAULTS if key == unread_cases.DEFAULTS.lower() else key
        # A prompt is served whatever is wrong with its cases.
        if key in fields and key not in ("tests", unread_cases.DEFAULTS):
            raise child.location.error(f"'{key}' is given twice")
        if key not in known:
            hint = did_you_mean(key, known) or f"; the keys are {', '.join(known)}"
            warnings.append(child.location.warning(f"unknown key '{written}' is ignored{hint}"))
        elif not child.is_null or key == "default":
            fields[key] = child
    return fields


def _text(node: Node, key: str) -> str:
    if not isinstance(node.value, str):
        raise node.location.error(f"'{key}' must be text; put quotes around it")
    return node.value


def _boolean(node: Node, key: str, other: str = "") -> bool:
    try:
        return to_boolean(node.data())
    except ValueError:
        raise node.location.error(f"'{key}' must be true or false{other}") from None


def _items(node: Node, key: str) -> list[Node]:
    if not isinstance(node.value, list):
        raise node.location.error(
            f"'{key}' must be a list, as in [a, b] or lines that start with '- '"
        )
    return node.value


def _tags(node: Node) -> tuple[str, ...]:
    if isinstance(node.value, str):
        written = node.value.split(",")
    else:
        written = [_text(item, "tags") for item in _items(node, "tags")]
    return tuple(dict.fromkeys(filter(None, map(str.strip, written))))


def _read_arguments(node: Node, front: FrontMatter) -> None:
    items = _items(node, "arguments")
    if len(items) > MAX_ARGUMENTS:
        raise node.location.error(f"a prompt can have at most {MAX_ARGUMENTS} arguments")
    front.arguments = {}
    for item in items:
        if isinstance(item.value, str) and ":" not in item.value:
            fields = {"name": item}
        else:
            fields = _fields(item, "an argument", ARGUMENT_KEYS, front.warnings)
        argument = _argument(fields, item.location)
        if argument.name in front.arguments:
            raise item.location.error(f"argument '{argument.name}' is declared twice")
        front.arguments[argument.name] = argument
        front.argument_locations[argument.name] = item.location


def _argument(fields: dict[str, Node], location: Location) -> Argument:
    if "name" not in fields:
        raise location.error("an argument needs a 'name'")
    name = _text(fields["name"], "name")
    if not name.isidentifier() or name in RESERVED_NAMES:
        raise location.error(
            f"a template cannot refer to an argument named '{name}'; use letters, digits "
            f"and '_', and none of the words loop, not, true, false and none"
        )
    kind = _text(fields["type"], "type").lower() if "type" in fields else "string"
    if kind not in TYPES:
        raise fields["type"].location.error(
            f"unknown type '{kind}'; the types are {', '.join(TYPES)}"
        )

    said: dict[str, Any] = {"required": "default" not in fields}
    for key, node in fields.items():
        match key:
            case "description":
                said[key] = _text(node, key).strip()
            case "required":
                said[key] = _boolean(node, key)
            case "choices":
                said[key] = _choices(node, name, kind)
            case "suggestions":
                said[key] = tuple(_text(item, key) for item in _items(node, key))
    argument = Argument(name, type=kind, **said)

    # Last, since a default must be one of the choices.
    default = fields.get("default")
    if default is None or default.is_null:
        return argument
    if argument.required:
        raise default.location.error(f"'{name}' is required, so its default would never be used")
    if default.value == "":
        return argument
    if kind in MEDIA_TYPES:
        raise default.location.error(
            f"an argument of type {kind} cannot have a default; attach a file under {{% else %}}"
        )
    return replace(argument, default=_value(default, argument, "default"))


def _choices(node: Node, name: str, kind: str) -> tuple[Any, ...]:
    if kind in ("object", "messages", "any", *MEDIA_TYPES):
        raise node.location.error(f"an argument of type {kind} cannot have 'choices'")
    each = Argument(name, type="string" if kind == "list" else kind)
    return tuple(_value(item, each, "choice") for item in _items(node, "choices"))


def _value(node: Node, argument: Argument, what: str) -> Any:
    if argument.type == "string" and not isinstance(node.value, str):
        raise node.location.error(
            f"the {what} of '{argument.name}' is not text; quote it, or set the argument's 'type'"
        )
    is_text = isinstance(node.value, str) and argument.type != "any"
    try:
        return convert(argument, node.value if is_text else node.data())
    except InvalidArguments as error:
        reason = error.message.removeprefix("Invalid argument: ")
        raise node.location.error(f"this {what} does not fit: {reason}") from None
