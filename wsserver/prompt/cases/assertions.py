"""Reads one assertion: its value is filled in, and then checked for its type."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from wsserver.prompt import yaml_tree
from wsserver.prompt.cases import conditions, schemas
from wsserver.prompt.cases.fields import Fields, fields_of, number_in, text_in
from wsserver.prompt.cases.filling import Filler
from wsserver.prompt.cases.javascript import SPACE, data_of, is_number, json_of, text_of
from wsserver.prompt.cases.model import (
    JSON_TYPES,
    LIST_TYPES,
    LITERAL_TYPES,
    MAX_PATTERN_LENGTH,
    RUBRIC,
    TYPES,
    Assertion,
)
from wsserver.prompt.cases.sources import YAML, Sources, names_a_file
from wsserver.prompt.cases.variables import unquoted_number
from wsserver.prompt.problems import BrokenFile, Location, Problem, did_you_mean
from wsserver.prompt.yaml_tree import Node

# `metric` is a note for promptfoo's reports, and changes no outcome.
KEYS = ("type", "value", "threshold", "weight", "provider", "metric")
CODE_TYPES = ("javascript", "python", "ruby")
_JUDGE_SETTINGS = ("temperature", "top_p", "seed", "max_tokens", "max_completion_tokens")
_API_IN_NAME = re.compile(r"(?<=^openai):(?:chat|responses)(?=:)|(?<=^anthropic):messages(?=:)")
_SCORED = (RUBRIC, "tool-call-f1")
_UNITS = {"latency": "milliseconds", "cost": "US dollars"}
_JAVASCRIPT_PATTERN = re.compile(r"/.+/(?:g?i?m?s?u?|ig)(?<!/)")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[Tt ]\d\d?:\d\d:\d\d\S*)?")
_ITEM = re.compile(
    rf'[,{SPACE}]*+(?:"((?:[^"\\]|\\.|"")*+)"[{SPACE}]*+(?![^,])|([^",][^,]*+)|\Z)', re.DOTALL
)
_LONE_VARIABLE = re.compile(r"\{\{\s*+(\w++)\s*+\}\}")


@dataclass(frozen=True, slots=True)
class AssertionReader:
    """For the assertions of one case. Its public methods raise BrokenFile."""

    variables: dict[str, Any]
    # The case's own, for the rubrics that name none.
    judge: Node | None
    sources: Sources
    filler: Filler
    warnings: list[Problem]

    def assertion(self, node: Node) -> Assertion:
        kind, name = _type_of(node)
        fields = fields_of(node, "an assertion", KEYS)
        threshold, weight = number_in(fields, "threshold"), number_in(fields, "weight")
        if threshold is not None and kind not in (*_UNITS, *_SCORED):
            raise node.location.error(f"'{name}' takes no 'threshold'; a case can have one")
        if kind == "equals" and any(e.is_null and e.value for e in _named(node, "value")):
            return Assertion(kind, None, name != kind, 1 if weight is None else weight)
        try:
            value = self._value(kind, fields.get("value"), threshold, is_negated=name != kind)
        except ValueError as reason:
            raise node.location.error(f"'{name}' {reason}") from None
        assertion = Assertion(kind, value, name != kind, 1 if weight is None else weight)
        if kind in _SCORED:
            assertion = replace(assertion, threshold=threshold)
        if kind == RUBRIC and (judge := fields.get("provider", self.judge)):
            assertion = _with_judge(assertion, judge)
        return assertion

    def tool_result(self, name: str, node: Node) -> str:
        if names_a_file(node):
            return self.sources.file(node).text()
        try:
            result = self._with_texts_filled(data_of(node))
        except ValueError as reason:
            raise node.location.error(f"the result of '{name[:80]}' {reason}") from None
        return result if isinstance(result, str) else json_of(result, is_exact=True)

    def _value(
        self, kind: str, node: Node | None, threshold: float | None, is_negated: bool
    ) -> Any:
        if kind in _UNITS:
            if threshold is None:
                raise ValueError(f"needs a 'threshold', in {_UNITS[kind]}")
            return threshold
        if kind == "is-valid-openai-tools-call" or (kind in JSON_TYPES and node is None):
            return None
        if kind == "tool-call":
            return self._call(node)
        if kind == "expression":
            condition = _text(node and node.value)
            self.filler.used |= conditions.variables_in(condition, self.variables)
            return condition
        if is_negated and kind in LITERAL_TYPES and node and _ends_with_line_break(node.value):
            raise ValueError(
                "has a value that ends with a line break, and so would nearly always hold; "
                "write '>-' or '|-' in place of '>' or '|'"
            )
        if node and kind not in JSON_TYPES:
            _check_unquoted(node)
        value = node and self._filled(node)
        if kind in JSON_TYPES:
            return _schema(value)
        if kind in LIST_TYPES or kind == "tool-call-f1":
            return _items(kind, value)
        if kind == "equals" and value is not None:
            return value if isinstance(value, list | dict) else text_of(value)
        if kind == RUBRIC and value and isinstance(value, list | dict):
            return json_of(value)
        if value == "" and node and node.value:
            raise ValueError(f"would look for nothing, since {str(node.value)[:80]} is empty")
        text = _text(text_of(value) if is_number(value) and kind.endswith("contains") else value)
        return _pattern(text) if kind == "regex" else text

    def _filled(self, node: Node, is_item: bool = False) -> Any:
        """promptfoo fills in a text and a list's texts, and nothing in a file or an object."""
        if names_a_file(node):
            file = self.sources.file(node)
            if file.suffix not in (*YAML, ".json", ".txt"):
                raise ValueError("can read its value only from a .txt, .json or .yaml file")
            is_text = file.suffix == ".txt"
            return file.text().strip(SPACE) if is_text else data_of(self.sources.tree(file))
        if isinstance(node.value, list) and not is_item:
            return [self._filled(each, is_item=True) for each in node.value]
        if not isinstance(value := data_of(node), str):
            self.warnings.extend(filter(None, [unquoted_number(node)]))
            return value
        return self.filler.filled(value, self.variables)

    def _call(self, node: Node | None) -> dict[str, Any]:
        fields: Fields = {"name": node} if node else {}
        if node and not isinstance(node.value, str):
            fields = fields_of(node, "the value of 'tool-call'", ("name", "args"))
        call = {key: self._with_texts_filled(data_of(each)) for key, each in fields.items()}
        match {"args": {}} | call:
            case {"name": str(name), "args": dict()} if name:
                return call
        raise ValueError(
            "needs a 'value' such as {name: track, args: {order: 7}}; args is optional"
        )

    def _with_texts_filled(self, data: Any) -> Any:
        """A variable that stands alone keeps its type, so that a number can equal a number."""
        if isinstance(data, dict):
            return {key: self._with_texts_filled(each) for key, each in data.items()}
        if isinstance(data, list):
            return [*map(self._with_texts_filled, data)]
        if not isinstance(data, str):
            return data
        lone = _LONE_VARIABLE.fullmatch(data)
        # Also for a lone one, so that it is paid for, and refused if it is unknown.
        text = self.filler.filled(f"{{{{ {lone[1]} | dump }}}}" if lone else data, self.variables)
        return self.variables.get(lone[1], text) if lone else text


def _named(node: Node, key: str) -> Iterator[Node]:
    pairs = node.value.items() if isinstance(node.value, dict) else ()
    return (each for written, each in pairs if written.lower() == key)


def _check_unquoted(node: Node) -> None:
    """For text that promptfoo's YAML reads as something else, which is never what was meant."""
    if not isinstance(node.value, str):
        for each in node.value.values() if isinstance(node.value, dict) else node.value:
            _check_unquoted(each)
    elif node.plain and _DATE.fullmatch(node.value):
        raise ValueError(f"has {node.value}, which promptfoo reads as a date; put quotes around it")
    elif node.plain and " #" in node.value:
        raise ValueError("has a '#', which promptfoo takes for a comment; put quotes around it")


def _type_of(node: Node) -> tuple[str, str]:
    """Without any `not-`, and with it. It is read first, as other types have other keys."""
    given = next(_named(node, "type"), None)
    if given is None:
        fields_of(node, "an assertion", KEYS)
        raise node.location.error("an assertion needs a 'type'")
    name = text_in(given, "type").strip().lower()
    if (kind := name.removeprefix("not-")) in CODE_TYPES:
        raise node.location.error(
            f"'{name}' is refused, since a prompt file never runs code; write a condition, "
            f"such as {{type: expression, value: 'output.items | length > 2'}}"
        )
    if kind not in TYPES:
        hint = did_you_mean(kind, TYPES) or f"; the types are {', '.join(TYPES)}"
        raise node.location.error(f"unknown assertion type '{name[:80]}'{hint}")
    return kind, name


def _with_judge(assertion: Assertion, node: Node) -> Assertion:
    fields = {"id": node}
    if not isinstance(node.value, str):
        fields = fields_of(node, "a rubric's provider", ("id", "config", "label"))
    if "id" not in fields:
        raise node.location.error("a rubric's provider needs an 'id', such as openai:gpt-5-mini")
    config = None
    if "config" in fields:
        settings = fields_of(fields["config"], "a judge's config", _JUDGE_SETTINGS)
        config = {key: number_in(settings, key) for key in settings}
    judge = _API_IN_NAME.sub("", text_in(fields["id"], "id").strip())
    return replace(assertion, judge=judge, judge_config=config)


def _text(value: Any) -> str:
    if not (isinstance(value, str) and value):
        advice = "; put quotes around it" * isinstance(value, int | float)
        raise ValueError(f"needs text as its 'value'{advice}")
    return value


def _ends_with_line_break(value: Any) -> bool:
    return isinstance(value, str) and value.endswith("\n") and not value.isspace()


def _items(kind: str, value: Any) -> list[str]:
    is_of_names = kind == "tool-call-f1"
    if isinstance(value, str):
        value = value.split(",") if is_of_names else items_in(value)
    if isinstance(value, list) and not any(isinstance(each, list | dict) for each in value):
        items = ["null" if each is None else text_of(each) for each in value]
        items = [*filter(None, map(str.strip, items))] if is_of_names else items
        if items and all(items):
            return items
    raise ValueError("needs a list of texts as its 'value', none of them empty")


def items_in(text: str) -> list[str]:
    """The values between commas, which may be in double quotes. Raises ValueError."""
    items, at = [], 0
    while at < len(text):
        if not (found := _ITEM.match(text, at)):
            raise ValueError("cannot be split at its commas; write its values as a list")
        if found[1] is not None:
            items.append(re.sub(r'\\(["\\])|"(")', r"\1\2", found[1]))
        elif found[2]:
            items.append(found[2].strip(SPACE))
        at = found.end()
    return items


def _schema(value: Any) -> Any:
    try:
        if isinstance(value, str) and (tree := yaml_tree.parse(value, Location(""))):
            value = data_of(tree)
    except BrokenFile as broken:
        raise ValueError(f"has a schema with {broken.problem.message}") from None
    if not (value in (None, "") or isinstance(value, dict)):
        raise ValueError("takes a JSON Schema as its 'value', or none")
    try:
        schemas.for_python(value)
    except ValueError as reason:
        raise ValueError(f"cannot use its schema: {reason}") from None
    return value or None


def _pattern(pattern: str) -> str:
    if len(pattern) > MAX_PATTERN_LENGTH:
        raise ValueError(f"takes a pattern of up to {MAX_PATTERN_LENGTH:,} characters")
    if "\b" in pattern:
        raise ValueError("has a backspace; to keep \\b, put the pattern in single quotes")
    if _JAVASCRIPT_PATTERN.fullmatch(pattern):
        raise ValueError(
            "takes no /slashes/ and flags: write (?i)text, or to match a slash, start with [/]"
        )
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError, Warning) as error:
        raise ValueError(f"has a pattern that Python cannot read: {error}") from None
    return pattern
