"""Turns tests into the cases of one prompt.

Nothing that bears on a verdict is dropped. An assertion stays as it is, for our reader to take or
refuse. Anything else that we cannot honour goes under `todo`, a key that the reader refuses.
"""

import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import orjson

from wsserver.formats.promptfoo.documents import listed, pairs_under, place_of
from wsserver.formats.promptfoo.files import DATA_SUFFIXES, Files, is_code, is_reference
from wsserver.formats.promptfoo.nunjucks import has_tags
from wsserver.formats.promptfoo.providers import (
    ECHO,
    Provider,
    is_of_the_connection,
    provider_of,
    texts_in,
)
from wsserver.formats.promptfoo.tests import Test
from wsserver.prompt.cases.model import RUBRIC
from wsserver.prompt.files import File
from wsserver.prompt.packing import without_none
from wsserver.prompt.problems import BrokenFile, Location, Problem
from wsserver.prompt.unread_cases import FILE
from wsserver.prompt.values import as_json_data

TODO = "todo"
TRANSFORM_HINT = "; an 'expression' can look into a JSON answer"
COPIES = "_files"
MAX_INLINE_LENGTH = 200
_READ_KEYS = ("description", "vars", "assert", "options", "threshold", "provider")
_FILTERS = ("prompts", "providers")
_HARMLESS_KEYS = ("metadata", "tags")
_READ_OPTIONS = ("provider", "rubricPrompt", "disableVarExpansion", "disableDefaultAsserts")
_HARMLESS_OPTIONS = ("runSerially", "storeOutputAs", "factuality", "delay")
_TAG = re.compile(r"\{[{%][^{}]*+")
_ENVIRONMENT = re.compile(r"(?<![\w.])env\s*+[.\[]")


@dataclass
class Case:
    at: Location
    fields: dict[str, Any] = field(default_factory=dict)
    # Of each of its assertions.
    places: list[Location] = field(default_factory=list)
    # As the template gets them, with the text of each file.
    values: dict[str, Any] = field(default_factory=dict)
    todo: list[Problem] = field(default_factory=list)

    @property
    def is_read(self) -> bool:
        """Whether its values show what the prompt is given."""
        return bool(self.values) or not self.todo

    def leave_undone(self, at: Location, reason: str) -> None:
        self.todo.append(at.error(reason).problem)

    def as_data(self) -> dict[str, Any]:
        reasons = [*dict.fromkeys(each.message for each in self.todo)]
        return self.fields | ({TODO: reasons} if reasons else {})


class CaseWriter:
    def __init__(
        self, inputs: Collection[str], pictures: Collection[str], provider: Provider, files: Files
    ) -> None:
        # By their paths in the folder that is written.
        self.copies: dict[str, File] = {}
        self.judges: list[Provider] = []
        self._inputs = inputs
        self._pictures = pictures
        self._provider = provider
        self._files = files

    def cases_of(self, test: Test) -> Iterator[Case]:
        """One for each combination of its variables' values."""
        if test.problem:
            yield Case(test.at, {"description": "Not imported"}, todo=[test.problem])
            return
        shared = self._without_variables(test)
        choices = self._choices(test, shared)
        is_several = any(len(each) > 1 for each in choices.values())
        for number, combination in enumerate(product(*choices.values()), 1):
            case = Case(test.at, places=shared.places, todo=[*shared.todo])
            title = test.fields.get("description")
            given = dict(zip(choices, combination, strict=True))
            written = {name: self._variable(name, value, case) for name, value in given.items()}
            has_list_of_texts = any(map(_is_list_of_texts, written.values()))
            case.fields = without_none(
                description=title and (f"{title} ({number})" if is_several else str(title)),
                vars=without_none(**written) or None,
                options={"disableVarExpansion": True} if has_list_of_texts else None,
                **shared.fields,
            )
            if any(_ENVIRONMENT.search(tag) for tag in _tags_in([case.fields, case.values])):
                case.leave_undone(test.at, "it reads the environment; write the value in its place")
            yield case

    def _without_variables(self, test: Test) -> Case:
        case, fields, options = Case(test.at), test.fields, test.fields["options"]
        unknown = [key for key in fields if key not in (*_READ_KEYS, *_FILTERS, *_HARMLESS_KEYS)]
        unknown += [key for key in options if key not in (*_READ_OPTIONS, *_HARMLESS_OPTIONS)]
        for key in unknown:
            hint = TRANSFORM_HINT * (key == "transform")
            case.leave_undone(test.at, f"'{key[:60]}' is not carried over{hint}")
        provider = provider_of(fields["provider"], test.at) if "provider" in fields else None
        if (provider or self._provider).id == ECHO:
            case.fields["provider"] = ECHO
        elif provider and (provider.name != self._provider.name or provider.fields.get("config")):
            case.leave_undone(test.at, f"it has a provider of its own, {provider.name}")
        if "threshold" in fields:
            case.fields["threshold"] = fields["threshold"]
        case.places = [place_of(each, test.at) for each in fields["assert"]]
        if assertions := [self._assertion(each, options, case) for each in fields["assert"]]:
            case.fields["assert"] = assertions
        return case

    def _assertion(self, given: Any, options: dict[str, Any], case: Case) -> Any:
        if not isinstance(given, dict):
            return given
        at, kind = place_of(given, case.at), str(given.get("type")).removeprefix("not-")
        inherited = {k: options.get(k) for k in ("provider", "rubricPrompt") if kind == RUBRIC}
        written: dict[str, Any] = {}
        for key, value in without_none(**given | (inherited | given)).items():
            try:
                if key == "provider":
                    written[key] = self._judge(value, at, kind)
                elif key == "assert":
                    written[key] = [self._assertion(each, options, case) for each in listed(value)]
                elif key == "value" and kind != "webhook":
                    written[key] = self._value(value, at)
                elif key in ("value", "rubricPrompt") or isinstance(value, list | dict):
                    # These can hold an address or a key.
                    raise at.error(f"the '{key[:60]}' of '{kind[:60]}' is not carried over")
                else:
                    written[key] = value
            except BrokenFile as broken:
                case.leave_undone(at, broken.problem.message)
        return {"type": written.get("type")} | written

    def _judge(self, value: Any, at: Location, kind: str) -> Any:
        if isinstance(value, dict) and "text" in value:
            value = value["text"]
        judge = provider_of(value, at)
        if judge.model and kind == RUBRIC:
            self.judges.append(judge)
        given = pairs_under(judge.fields, "config", at) if judge.model else {}
        config = {key: each for key, each in given.items() if not is_of_the_connection(key)}
        if other := [key for key, each in config.items() if not isinstance(each, int | float)]:
            raise at.error(f"the setting '{other[0][:60]}' of its judge is not carried over")
        return {"id": judge.name, "config": config} if config else judge.name

    def _value(self, value: Any, at: Location) -> Any:
        if isinstance(value, list):
            return [self._value(each, at) if is_reference(each) else each for each in value]
        if not is_reference(value):
            if isinstance(value, str) and value.startswith("package:"):
                raise at.error("its value comes from code, which is never run or copied")
            return value
        file = self._files.read(value, at)
        if file.suffix in DATA_SUFFIXES:
            return self._files.expanded(self._files.data_in(file), at)
        # promptfoo fills in nothing there.
        text = file.text().strip()
        return f"{{% raw %}}{text}{{% endraw %}}" if has_tags(text) else text

    def _choices(self, test: Test, case: Case) -> dict[str, list[Any]]:
        """The values of each variable that the prompt needs, or an assertion, or another one."""
        variables, choices = test.fields["vars"], dict[str, list[Any]]()
        expands = not test.fields["options"].get("disableVarExpansion")
        wanted = [*self._inputs, *_names_in(case.fields)]
        while wanted:
            if (name := wanted.pop()) in choices or name not in variables:
                continue
            value = variables[name]
            choices[name] = value if expands and _is_list_of_texts(value) else [value]
            try:
                if expands and is_reference(value):
                    choices[name] = [FILE + f.path for f in self._files.matching(value, test.at)]
                for each in choices[name]:
                    file = self._files.read(each, test.at) if is_reference(each) else None
                    wanted += _names_in(file.text() if file and file.is_text else each)
            except BrokenFile as broken:
                case.leave_undone(test.at, broken.problem.message)
                choices[name] = [None]
        return {name: choices[name] for name in variables if name in choices}

    def _variable(self, name: str, value: Any, case: Case) -> Any:
        try:
            if is_reference(value):
                return self._from_file(name, self._files.read(value, case.at), case)
            if isinstance(value, str) and value.startswith("package:") and is_code(value):
                raise case.at.error(f"'{name}' comes from code, which is never run or copied")
        except BrokenFile as broken:
            case.leave_undone(case.at, broken.problem.message)
            return None
        if value is not None:
            case.values[name] = as_json_data(value)
        return value

    def _from_file(self, name: str, file: File, case: Case) -> str:
        path = posixpath.join(COPIES, re.sub(r"(?<![^/])\.+", "_", file.path))
        if name in self._pictures:
            case.values[name] = file.path
        elif not file.is_text or file.suffix == ".svg":
            raise case.at.error(
                f"'{file.path}' is not text; give '{name}' the type file, and attach it"
            )
        else:
            text = file.text().strip()
            if file.suffix in (".yaml", ".yml"):
                data = self._files.expanded(self._files.data_in(file), case.at)
                text, path = orjson.dumps(data).decode(), f"{path}.json"
            case.values[name] = text
            if len(text) <= MAX_INLINE_LENGTH and not is_reference(text):
                return text
            file = File(path, text.encode())
        self.copies[path] = file.at(path)
        return FILE + path


def _is_list_of_texts(value: Any) -> bool:
    return isinstance(value, list) and isinstance(next(iter(value), None), str)


def _tags_in(value: Any) -> list[str]:
    return [tag for text in texts_in(value) for tag in _TAG.findall(text)]


def _names_in(value: Any) -> list[str]:
    return [name for tag in _tags_in(value) for name in re.findall(r"\w+", tag)]
