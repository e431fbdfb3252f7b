"""Cases and their assertions. A case that cannot be read is kept, so that it can never pass."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os.path import commonprefix
from typing import Any

import orjson

from wsserver.prompt.arguments import as_text
from wsserver.prompt.problems import Location, Problem

PROVIDERS = ("openai", "anthropic")
ECHO = "echo"
RUBRIC = "llm-rubric"
MAX_CASES = 1000
MAX_ASSERTIONS = 100
MAX_PATTERN_LENGTH = 2000
LITERAL_TYPES = ("equals", "contains", "icontains", "starts-with", "regex")
LIST_TYPES = ("contains-any", "contains-all", "icontains-any", "icontains-all")
JSON_TYPES = ("is-json", "contains-json")
TEXT_TYPES = (*LITERAL_TYPES, *LIST_TYPES, *JSON_TYPES, RUBRIC, "expression")
TOOL_TYPES = ("tool-call", "tool-call-f1", "is-valid-openai-tools-call")
TYPES = (*TEXT_TYPES, *TOOL_TYPES, "finish-reason", "latency", "cost")


@dataclass(frozen=True, slots=True)
class Assertion:
    type: str
    # Text; a list of texts; a schema or None; a call; for `latency` and `cost`, the most allowed.
    value: Any
    is_negated: bool = False
    weight: float = 1
    # The least score that a rubric or `tool-call-f1` needs.
    threshold: float | None = None
    # A rubric's own model, and what is asked of it, as in a prompt's `config`.
    judge: str | None = None
    judge_config: Mapping[str, Any] | None = None

    def __str__(self) -> str:
        name = f"not-{self.type}" if self.is_negated else self.type
        if self.type in (*JSON_TYPES, "is-valid-openai-tools-call"):
            return name
        value = orjson.dumps(self.value).decode()
        return f"{name} {value[:200]}{'...' * (len(value) > 200)}"


@dataclass(frozen=True, slots=True)
class Case:
    location: Location
    description: str | None = None
    # Its vars, as the prompt gets them. The prompt need not take them all.
    arguments: Mapping[str, Any] = field(default_factory=dict)
    assertions: tuple[Assertion, ...] = ()
    # Whether it checks the rendered prompt, and not a model's answer.
    is_echo: bool = False
    problem: Problem | None = None
    # The least weighted mean of its assertions' scores. With none, each assertion must hold.
    threshold: float | None = None
    # What each tool answers, by its name.
    tool_results: Mapping[str, str] = field(default_factory=dict)
    # The vars that its own assertions and vars read.
    used: frozenset[str] = frozenset()
    # The vars that were written with one more line break at their end.
    trimmed: frozenset[str] = frozenset()
    # What tells it from other cases of the same title.
    mark: str = ""

    @property
    def title(self) -> str:
        """The same when cases are reordered, so that two versions' cases can be matched."""
        given = ", ".join(f"{key}={_short(value)}" for key, value in self.arguments.items())
        title = self.description or given or ("(unreadable)" if self.problem else "(no arguments)")
        return title[:200] + f" [{self.mark}]" * bool(self.mark)

    @property
    def digest(self) -> str:
        """Of what it checks, whatever it is called. Stores hold these, so defaults are left out."""
        written = {
            name: value + "\n" if name in self.trimmed or _ends_a_line(value) else value
            for name, value in self.arguments.items()
        }
        assertions = [
            {"type": each.type, "value": _sorted(each.value), "is_negated": each.is_negated}
            for each in self.assertions
        ]
        checked = [_sorted(written), assertions, self.is_echo, self.problem is None]
        grading = [(a.weight, a.threshold, a.judge, a.judge_config) for a in self.assertions]
        if self.threshold is not None or self.tool_results or any(g != _USUAL for g in grading):
            checked.append(_sorted([self.threshold, self.tool_results, grading]))
        return hashlib.sha256(orjson.dumps(checked)).hexdigest()[:16]

    @property
    def can_fail(self) -> bool:
        is_any_score_enough = self.threshold is not None and self.threshold <= 0
        return any(each.weight for each in self.assertions) and not is_any_score_enough

    @property
    def needs_model(self) -> bool:
        return not self.problem and (
            not self.is_echo or any(each.type == RUBRIC for each in self.assertions)
        )


_USUAL = (1, None, None, None)


@dataclass(frozen=True, slots=True)
class Suite:
    """The cases of one prompt."""

    cases: tuple[Case, ...]
    # What its `config` calls for, which decides its default model.
    named_models: tuple[str, ...]
    # The paths that the cases need, and the template does not.
    own_files: tuple[str, ...] = ()
    # Those of the prompt that it was written for.
    argument_names: frozenset[str] = frozenset()

    @property
    def needs_model(self) -> bool:
        return any(case.needs_model for case in self.cases)

    @property
    def judges(self) -> set[str | None]:
        """The models that its rubrics name. None stands for the first one listed."""
        return {a.judge for case in self.cases for a in case.assertions if a.type == RUBRIC}


def models_named_in(settings: Mapping[str, Any]) -> tuple[str, ...]:
    """By `model`, and by `model` in a provider's own section. Requests read the same settings."""
    named = [settings.get("model")]
    for provider in PROVIDERS:
        match settings.get(provider):
            case {"model": str(name)}:
                named.append(f"{provider}:{name}")
    return tuple(name for name in named if isinstance(name, str))


def _short(value: Any) -> str:
    text = " ".join(as_text(value).split())
    return text if len(text) <= 60 else text[:57] + "..."


def _sorted(value: Any) -> orjson.Fragment:
    return orjson.Fragment(orjson.dumps(value, option=orjson.OPT_SORT_KEYS))


def _ends_a_line(value: Any) -> bool:
    return isinstance(value, str) and value.endswith("\n")


def with_distinct_titles(cases: Sequence[Case]) -> tuple[Case, ...]:
    """Cases of one title are marked by where their vars start to differ, or else by digest."""
    marked, alike = [*cases], defaultdict(list)
    for at, case in enumerate(cases):
        alike[case.title].append(at)
    for group in (each for each in alike.values() if len(each) > 1):
        texts = [", ".join(map(as_text, cases[at].arguments.values())) for at in group]
        shared = commonprefix(texts)  # noqa: RUF071 (these are not paths)
        start = max(shared.rfind(" ") + 1, len(shared) - 15)
        marks = [" ".join(text[start : start + 40].split()) for text in texts]
        if len(set(marks)) < len(group) or not all(marks):
            marks = [cases[at].digest[:6] for at in group]
        if len(set(marks)) > 1:
            for at, mark in zip(group, marks, strict=True):
                marked[at] = replace(cases[at], mark=mark)
    return tuple(marked)
