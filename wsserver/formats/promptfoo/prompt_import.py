"""Makes one prompt of ours, with its cases, and finds what did not carry over."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from wsserver.formats.loading import compile_translation
from wsserver.formats.promptfoo import writing
from wsserver.formats.promptfoo.cases import TRANSFORM_HINT, Case, CaseWriter
from wsserver.formats.promptfoo.files import Files
from wsserver.formats.promptfoo.nunjucks import Template
from wsserver.formats.promptfoo.prompts import Part, Source, is_sent_unfilled, messages_in
from wsserver.formats.promptfoo.providers import ECHO, Provider, settings_of
from wsserver.formats.promptfoo.tests import Test
from wsserver.formats.translation import Translation
from wsserver.limits import Limits
from wsserver.prompt.cases import model
from wsserver.prompt.compiler import CompiledPrompt
from wsserver.prompt.files import reader_of
from wsserver.prompt.names import SUFFIX
from wsserver.prompt.problems import Problem

# What fails a case before any model is asked.
Faults = Callable[[CompiledPrompt, model.Case], list[str]]

PROBES_AT_ONCE = 50
_TYPES = {list: "list", dict: "object", bool: "boolean", int: "number", float: "number"}
_ONE_VARIABLE = re.compile(r"\s*+\{\{[^{}]*+\}\}\s*+")
_CHAT = re.compile(r'\s*+(?:\[\s*+\{.*"role"|- role:)', re.DOTALL)
_SPEAKER_LINE = re.compile(r"^[^\S\n]*+(?:system|user|assistant):", re.MULTILINE)


class PromptImport:
    """Each step raises BrokenFile if the prompt cannot be carried over."""

    def __init__(self, source: Source, provider: Provider, files: Files, limits: Limits) -> None:
        # An error is something left out, and a warning something changed.
        self.notes: list[Problem] = []
        self.cases: list[Case] = []
        self.unusable_cases = 0
        self._source, self._provider, self._limits = source, provider, limits
        settings = settings_of(provider, source.config, files)
        self._out = Translation(source.at.file, config=settings.config)
        self._left_out = [provider.at.error(each).problem for each in settings.left_out]
        self.notes += self._left_out
        chat = messages_in(source)
        self._is_chat = chat is not None
        parts = [Part("user", self._plain_text())] if chat is None else chat
        if settings.instructions:
            parts.insert(0, Part("system", settings.instructions))
        self._parts = parts
        self._pictures = [part.text for part in parts if part.is_picture]
        self._templates = [Template(p.text, source.at) for p in parts if not p.is_picture]
        used = [name for each in self._templates for name in each.usage.inputs]
        self.inputs = [*dict.fromkeys(used + self._pictures)]
        self.writer = CaseWriter(self.inputs, self._pictures, provider, files)

    def _plain_text(self) -> str:
        text, at = self._source.text, self._source.at
        if self._provider.id.startswith("anthropic:") and _SPEAKER_LINE.search(text):
            raise at.error(
                "for Anthropic, promptfoo makes messages of lines such as 'user:'; "
                "write them as a list of roles and contents"
            )
        if not is_sent_unfilled(text):
            return text
        self.notes.append(at.warning("a tag is left open, so as in promptfoo nothing is filled in"))
        return f"{{% raw %}}{text}{{% endraw %}}"

    def add_cases(self, tests: Sequence[Test], todo: Sequence[Problem]) -> None:
        """`todo` is what each of them lacks."""
        cases = (case for test in tests for case in self.writer.cases_of(test))
        self.cases = [*islice(cases, model.MAX_CASES + 1)]
        if len(self.cases) > model.MAX_CASES:
            at = self.cases[-1].at
            self.cases[-2:] = [Case(at, {"description": "Not imported"})]
            self.cases[-1].leave_undone(
                at, f"a prompt can have {model.MAX_CASES:,} cases, so the rest are left out"
            )
        for case in self.cases:
            case.todo[:0] = [*self._left_out, *todo]
            for reason in self._differences(case):
                case.leave_undone(case.at, reason)

    def _differences(self, case: Case) -> Iterator[str]:
        for template in self._templates:
            yield from template.differences(case.values)
        if self._is_chat and case.fields.get("provider") == ECHO:
            yield "'echo' gives the messages' text here, and their JSON in promptfoo"
        is_chat = (_CHAT.match(each) for each in case.values.values() if isinstance(each, str))
        if _ONE_VARIABLE.fullmatch(self._source.text) and any(is_chat):
            yield "its variable is a chat; give it the type messages, and place it with a marker"

    def finish(self, name: str, description: str, shared: int, faults: Faults) -> CompiledPrompt:
        """`shared` counts the assertions of the config's `defaultTest`."""
        self._out.description = description
        for each in self.inputs:
            self._declare(each)
        self._write_body()
        prompt = self._compile(name, [case.as_data() for case in self.cases], shared)
        self.notes += [self._source.at.warning(each.message) for each in self._out.warnings]
        read = prompt.suite.cases if prompt.suite else ()
        if len(read) != len(self.cases):
            reason = next(each.problem.message for each in read if each.problem)
            raise self._source.at.error(f"its cases cannot be written: {reason}")
        refused = []
        for case, as_read in zip(self.cases, read, strict=True):
            found = faults(prompt, as_read)
            self.unusable_cases += bool(found)
            self.notes += case.todo
            if as_read.problem:
                refused.append(case)
            else:
                self.notes += [case.at.error(each).problem for each in found]
        self._ask_why(name, refused)
        return prompt

    def _declare(self, name: str) -> None:
        usages = [template.usage for template in self._templates]
        cases = [case for case in self.cases if case.is_read]
        kinds = {_TYPES.get(type(c.values[name]), "string") for c in self.cases if name in c.values}
        kinds = kinds or {each.types[name] for each in usages if name in each.types} or {"string"}
        is_examined = any(name in each.examined for each in usages)
        if name in self._pictures:
            kind = "image"
        elif not (is_examined or kinds & {"list", "object"}):
            kind = "string"
        else:
            kind = kinds.pop() if len(kinds) == 1 else "any"
        is_optional = any(name not in case.values for case in cases) or any(
            name in each.optional for each in self._templates
        )
        if cases and not any(name in case.values for case in cases):
            self.notes.append(self._source.at.warning(f"no case gives '{name}', so it is empty"))
        self._out.declare(name, type=kind, required=not is_optional)

    def _write_body(self) -> None:
        templates = iter(self._templates)
        # Only `echo` can tell whether a message ends with a line break.
        is_exact = any(case.fields.get("provider") == ECHO for case in self.cases)
        for number, part in enumerate(self._parts):
            goes_on = part.is_picture and number and self._parts[number - 1].role == part.role
            if not goes_on and (len(self._parts) > 1 or part.role != "user"):
                self._out.marker("role", part.role)
            if part.is_picture:
                self._out.marker("attach", f"{{{{ {self._out.arguments[part.text].name} }}}}")
            else:
                next(templates).write(self._out, is_exact)

    def _compile(self, name: str, cases: list[dict[str, Any]], shared: int) -> CompiledPrompt:
        text, files = writing.front_matter_of(cases, shared, f"_cases/{name}.yaml")
        read = reader_of(files | self.writer.copies)
        translation = replace(self._out, last_keys=text)
        return compile_translation(translation, name + SUFFIX, self._limits, read)

    def _ask_why(self, name: str, refused: list[Case]) -> None:
        """The reader gives a case's first problem, so it is shown one assertion at a time."""
        probes = []
        for case in refused:
            bare = {
                key: value
                for key, value in case.fields.items()
                if key in ("vars", "options", "provider")
            }
            probes.append((case, case.at, case.fields))
            for at, assertion in zip(case.places, case.fields.get("assert", []), strict=True):
                probes.append((case, at, bare | {"assert": [assertion]}))
        found: dict[tuple[int, str], Problem] = {}
        for start in range(0, len(probes), PROBES_AT_ONCE):
            batch = probes[start : start + PROBES_AT_ONCE]
            suite = self._compile(name, [fields for _, _, fields in batch], 0).suite
            for (case, at, _), read in zip(batch, suite.cases if suite else (), strict=False):
                if read.problem:
                    # Without the list of our types, which would be repeated for each that we lack.
                    reason = read.problem.message.partition("; the types are")[0]
                    reason += TRANSFORM_HINT * ("'transform'" in reason)
                    found[id(case), reason] = at.error(reason).problem
        self.notes += found.values()
