"""A whole config: which of its prompts go with which provider and tests, and what to report."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import orjson

from wsserver.errors import SetupError
from wsserver.formats.importer import Item, read_text
from wsserver.formats.promptfoo import documents
from wsserver.formats.promptfoo.documents import Pairs
from wsserver.formats.promptfoo.files import DATA_SUFFIXES, Files, is_code
from wsserver.formats.promptfoo.prompt_import import Faults, PromptImport
from wsserver.formats.promptfoo.prompts import Source, is_chosen, sources_in
from wsserver.formats.promptfoo.providers import ECHO, Provider, providers_in
from wsserver.formats.promptfoo.tests import default_of, tests_of
from wsserver.formats.records import Names
from wsserver.limits import Limits
from wsserver.prompt.problems import BrokenFile, Location, Problem

NAME = "promptfoo"
STEM = "promptfooconfig"
MAX_CONFIG_BYTES = 16 * 1024 * 1024
MAX_TESTS = 100_000
MAX_PLACES_SHOWN = 12
MAX_TITLE_LENGTH = 32
_NOT_READ = {
    "redteam": "no attacks are generated",
    "nunjucksFilters": "filters are code",
    "commandLineOptions": "give 'wsserver test' its own",
    "evaluateOptions": "see --repeat and --max-model-calls of 'wsserver test'",
}


@dataclass
class Import:
    items: list[Item] = field(default_factory=list)
    # About the whole config.
    notes: list[str] = field(default_factory=list)
    # Those that `wsserver test` needs.
    models: list[str] = field(default_factory=list)


def find(source: Path, format: str | None) -> Path | None:
    """The config that `source` is or holds, or None if it is some other kind of source."""
    if format and format.lower() != NAME:
        return None
    if not source.is_dir():
        is_named = source.name.startswith(STEM) or source.suffix.lower() in (".yaml", ".yml")
        return source if format or is_named or _is_json_config(source) else None
    found = sorted(source.glob(f"{STEM}*"), key=lambda path: path.suffix not in DATA_SUFFIXES)
    found = [path for path in found if path.suffix in DATA_SUFFIXES or is_code(path.name)]
    found = [path for path in found if path.stem == STEM][:1] or found
    if len(found) > 1:
        names = ", ".join(sorted(path.name for path in found))
        raise SetupError(f"{source} has several configs; name one of {names}")
    if format and not found:
        raise SetupError(f"There is no {STEM}.yaml in {source}")
    return found[0] if found else None


def _is_json_config(source: Path) -> bool:
    try:
        is_json = source.suffix.lower() == ".json"
        data = is_json and orjson.loads(read_text(source, MAX_CONFIG_BYTES))
    except (SetupError, BrokenFile, orjson.JSONDecodeError):
        return False
    return isinstance(data, dict) and bool(data.keys() & {"prompts", "providers", "targets"})


def read(path: Path, project: Path | None, limits: Limits, faults: Faults) -> Import:
    """The config can name files in its own folder, and in `project`. Raises SetupError."""
    if is_code(path.name):
        raise SetupError(f"{path} is code, which is never run; write the config as YAML or JSON")
    top, files = Location(str(path)), Files(path.parent, project, limits)
    try:
        document = documents.parse(read_text(path, MAX_CONFIG_BYTES), top)
        if not (isinstance(document, dict) and document.get("prompts")):
            raise top.error("there is nothing to import, since this has no 'prompts' of promptfoo")
        result = _Config(files.expanded(document, top, root=document), files, limits).read(faults)
    except BrokenFile as broken:
        problem = broken.problem
        raise SetupError(f"{problem.file}:{problem.line}: {problem.message}") from None
    result.notes += [f"read {each}, which is outside the config's folder" for each in files.outside]
    return result


class _Config:
    def __init__(self, config: Pairs, files: Files, limits: Limits) -> None:
        self._config, self._files, self._limits = config, files, limits
        key = "providers" if "providers" in config else "targets"
        self._providers = [*providers_in(config.get(key), files, config.place_of(key))]
        self._default = default_of(config, files)
        self._tests = [*islice(tests_of(config, self._default, files), MAX_TESTS + 1)]
        if len(self._tests) > MAX_TESTS:
            raise config.place_of("tests").error(f"there are over {MAX_TESTS:,} tests")
        self._description = " ".join(str(config.get("description") or "").split())
        self._names = Names()
        self._result = Import()

    def read(self, faults: Faults) -> Import:
        config, result = self._config, self._result
        for key in config:
            if key in _NOT_READ:
                result.notes.append(
                    f"{config.place_of(key)}: '{key}' is left out: {_NOT_READ[key]}"
                )
        for source in sources_in(config["prompts"], self._files, config.place_of("prompts")):
            if isinstance(source, Problem):
                result.items.append(Item(f"{source.file}:{source.line}", None, [source.message]))
                continue
            try:
                result.items.append(self._item(source, faults))
            except BrokenFile as broken:
                result.items.append(Item(str(source.at), None, [broken.problem.message]))
        result.notes = [*dict.fromkeys(result.notes)]
        result.models = [*dict.fromkeys(result.models)]
        return result

    def _item(self, source: Source, faults: Faults) -> Item:
        # First, so that a prompt keeps its name when one before it is mended.
        name = self._names.claim(self._title(source).lower())
        providers = [
            p for p in self._providers if is_chosen(source.labels, p.fields.get("prompts"))
        ]
        provider = next((p for p in providers if p.model), providers[0] if providers else None)
        provider = provider or Provider(self._config.at, "")
        job = PromptImport(source, provider, self._files, self._limits)
        job.notes += self._of_providers(provider, providers)
        tests = []
        for test in self._tests:
            if not is_chosen(source.labels, test.fields.get("prompts")):
                continue
            if is_chosen(provider.labels, test.fields.get("providers")):
                tests.append(test)
                job.notes += test.warnings
            else:
                reason = f"this test is left out, as it is not for {provider.name}"
                job.notes.append(test.at.error(reason).problem)
        job.add_cases(tests, [*self._lacking_in_each_case(provider, job.inputs)])
        shared = len(self._default.fields["assert"])
        prompt = job.finish(name, self._description, shared, faults)
        for each in (provider, *job.writer.judges):
            self._call_for(each)
        notes = _grouped(job.notes)
        if job.unusable_cases:
            notes.insert(
                0, f"{job.unusable_cases} of {len(job.cases)} cases cannot pass until rewritten"
            )
        is_partial = any(each.severity == "error" for each in job.notes)
        return Item(str(source.at), prompt, notes, is_partial)

    def _title(self, source: Source) -> str:
        """Its label or its file's name, unless that says nothing."""
        folder = os.path.basename(os.path.dirname(os.path.abspath(self._config.at.file)))
        titles = [source.title, self._description, folder]
        usable = (t for t in titles if len(t) <= MAX_TITLE_LENGTH and not re.match("prompts?$", t))
        return next(filter(None, usable), "prompt").replace("/", "-")

    def _call_for(self, provider: Provider) -> None:
        if model := provider.model:
            self._result.models.append(model)
            if provider.has_own_address:
                variable = f"{model.partition(':')[0].upper()}_BASE_URL"
                self._result.notes.append(f"set {variable} to the address that serves {model}")

    def _of_providers(self, chosen: Provider, providers: Sequence[Provider]) -> Iterator[Problem]:
        if chosen.id not in ("", ECHO) and not chosen.model:
            yield chosen.at.error(
                f"we cannot call the provider {chosen.name}, so its settings are left out; "
                f"set 'config.model' to a model that speaks OpenAI's or Anthropic's API"
            ).problem
        if others := [each for each in providers if each is not chosen]:
            names = ", ".join(dict.fromkeys(each.name for each in others))
            reason = f"a prompt has one model, here {chosen.name}, so these are left out: {names}"
            if models := sorted({each.model for each in others if each.model} - {chosen.model}):
                flags = "".join(f"--model {each} " for each in models)
                reason += f"; to compare them on the same settings, test with {flags}--each-model"
            yield others[0].at.warning(reason)

    def _lacking_in_each_case(self, provider: Provider, inputs: list[str]) -> Iterator[Problem]:
        if self._config.get("extensions"):
            at = self._config.place_of("extensions")
            yield at.error("'extensions' are code, which could change any test").problem
        if provider.fields.get("transform"):
            yield provider.at.error("the provider's 'transform' is not carried over").problem
        stored = {str(test.fields["options"].get("storeOutputAs")): test.at for test in self._tests}
        for name in sorted(stored.keys() & inputs):
            yield stored[name].error(f"'{name}' is another test's answer; write its value").problem


def _grouped(problems: Sequence[Problem]) -> list[str]:
    """Each message once for each file, after its lines."""
    lines: dict[tuple[str, str], set[int]] = defaultdict(set)
    for each in problems:
        lines[each.file, each.message].add(each.line)
    notes = []
    for (file, message), found in sorted(lines.items(), key=lambda e: (e[0][0], min(e[1]))):
        shown = ", ".join(map(str, sorted(found)[:MAX_PLACES_SHOWN]))
        more = f" and {len(found) - MAX_PLACES_SHOWN:,} more" * (len(found) > MAX_PLACES_SHOWN)
        notes.append(f"{file}:{shown}{more}: {message}")
    return notes
