"""Cases and their assertions. A case that cannot be read is kept, so that it can never pass."""

import csv
import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import orjson

from wsserver.prompt.arguments import as_text
from wsserver.prompt.problems import Location, Problem, did_you_mean

PROVIDERS = ("openai", "anthropic")
ECHO = "echo"
RUBRIC = "llm-rubric"
MAX_CASES = 1000
MAX_ASSERTIONS = 100
MAX_PATTERN_LENGTH = 2000
LITERAL_TYPES = ("equals", "contains", "icontains", "starts-with", "regex")
LIST_TYPES = ("contains-any", "contains-all")
TYPES = (*LITERAL_TYPES, RUBRIC, *LIST_TYPES, "is-json", "latency")
# In one value. It bounds how much that can grow.
MAX_VARIABLES = 20
_VARIABLE = re.compile(r"\{\{([^{}]*+)\}\}")
_RAW = re.compile(r"\{% ?raw ?%\}((?:(?!\{% ?(?:end)?raw ?%\}).)*+)\{% ?endraw ?%\}", re.DOTALL)
_JAVASCRIPT_PATTERN = re.compile(r"/.+/(?:g?i?m?s?u?|ig)(?<!/)")


@dataclass(frozen=True, slots=True)
class Assertion:
    type: str
    # Text; a list of texts; for `is-json` a schema or None; for `latency`, milliseconds.
    value: Any
    is_negated: bool = False

    def __str__(self) -> str:
        name = f"not-{self.type}" if self.is_negated else self.type
        if self.type == "is-json":
            return name
        value = orjson.dumps(self.value).decode()
        return f"{name} {value[:200]}{'...' * (len(value) > 200)}"


@dataclass(frozen=True, slots=True)
class Case:
    location: Location
    description: str | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)
    assertions: tuple[Assertion, ...] = ()
    # Whether it checks the rendered prompt, and not a model's answer.
    is_echo: bool = False
    problem: Problem | None = None

    @property
    def title(self) -> str:
        """The same when cases are reordered, so that two versions' cases can be matched."""
        if self.description:
            return self.description[:200]
        given = ", ".join(f"{key}={_short(value)}" for key, value in self.arguments.items())
        return given[:200] or ("(unreadable)" if self.problem else "(no arguments)")

    @property
    def digest(self) -> str:
        """Of what it checks, whatever it is called."""
        checked = [self.arguments, self.assertions, self.is_echo, self.problem is None]
        return hashlib.sha256(orjson.dumps(checked, option=orjson.OPT_SORT_KEYS)).hexdigest()[:16]

    @property
    def needs_model(self) -> bool:
        return not self.problem and (
            not self.is_echo or any(each.type == RUBRIC for each in self.assertions)
        )


@dataclass(frozen=True, slots=True)
class Suite:
    """The cases of one prompt."""

    cases: tuple[Case, ...]
    # What its `config` calls for, which decides its default model.
    named_models: tuple[str, ...]
    # The paths that the cases need, and the template does not.
    own_files: tuple[str, ...] = ()

    @property
    def needs_model(self) -> bool:
        return any(case.needs_model for case in self.cases)


def models_named_in(config: Mapping[str, Any]) -> tuple[str, ...]:
    """By `model`, and by `model` in a provider's own section."""
    named = [config.get("model")]
    for provider in PROVIDERS:
        match config.get(provider):
            case {"model": str(name)}:
                named.append(f"{provider}:{name}")
    return tuple(name for name in named if isinstance(name, str))


def _short(value: Any) -> str:
    text = " ".join(as_text(value).split())
    return text if len(text) <= 60 else text[:57] + "..."


def assertion_of(written: str, value: Any, variables: Mapping[str, Any], at: Location) -> Assertion:
    """`value` is text, data or None. For `latency` it is the threshold. Raises BrokenFile."""
    name = written.strip().lower()
    kind = name.removeprefix("not-")
    if kind not in TYPES:
        hint = did_you_mean(kind, TYPES) or f"; the types are {', '.join(TYPES)}"
        raise at.error(f"unknown assertion type '{written[:80]}'{hint}")
    try:
        return Assertion(kind, _checked(kind, value, variables), is_negated=name != kind)
    except ValueError as reason:
        raise at.error(f"'{name}' {reason}") from None


def _checked(kind: str, value: Any, variables: Mapping[str, Any]) -> Any:
    if isinstance(value, str) and value.startswith("file://"):
        raise ValueError("cannot read its value from a file; write the value here")
    if kind == "latency":
        if not (isinstance(value, str) and re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,9})?", value)):
            raise ValueError("needs a 'threshold', in milliseconds")
        return float(value) if "." in value else int(value)
    if kind == "is-json":
        return _schema(value)
    if kind in LIST_TYPES:
        items = _items_in(value) if isinstance(value, str) else value
        if not (isinstance(items, list) and items and all(isinstance(e, str) and e for e in items)):
            raise ValueError("needs a list of texts as its 'value', none of them empty")
        return [_checked("contains", each, variables) for each in items]
    if kind == "equals" and isinstance(value, list | dict):
        return value
    if not isinstance(value, str) or not (value or kind == "equals"):
        raise ValueError("needs text as its 'value'")
    if not (filled := _filled(value, variables)) and kind != "equals":
        raise ValueError(f"would look for nothing, since {value[:80]} is empty")
    return _pattern(filled) if kind == "regex" else filled


def _items_in(text: str) -> Any:
    """Of a JSON list, or of values between commas, which may be in double quotes."""
    with suppress(orjson.JSONDecodeError):
        if isinstance(items := orjson.loads(text), list):
            return [*map(as_text, items)]
    try:
        rows = [*csv.reader([text.strip()], skipinitialspace=True, strict=True)]
    except csv.Error:
        raise ValueError("cannot be split at its commas; write its values as a list") from None
    return [each.strip() for row in rows for each in row]


def _filled(text: str, variables: Mapping[str, Any]) -> str:
    """With each `{{ name }}` replaced. Were any other left as text, `not-` would always hold."""
    pieces = _RAW.split(text)
    templates = pieces[::2]
    if sum(each.count("{{") for each in templates) > MAX_VARIABLES:
        raise ValueError(f"can use at most {MAX_VARIABLES} variables in a value")

    def value_of(found: re.Match[str]) -> str:
        if (name := found[1].strip()) not in variables:
            raise ValueError(
                f"has {found[0][:80]}, which is not one of the case's vars; "
                f"to look for that very text, put it between {{% raw %}} and {{% endraw %}}"
            )
        return as_text(variables[name])

    pieces[::2] = [_VARIABLE.sub(value_of, each) for each in templates]
    return "".join(pieces)


def _schema(value: Any) -> Any:
    try:
        schema = orjson.loads(value) if isinstance(value, str) and value else value
    except orjson.JSONDecodeError:
        schema = value
    if not (schema in (None, "") or isinstance(schema, dict)):
        raise ValueError("takes a JSON Schema as its 'value', or none")
    return schema or None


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
