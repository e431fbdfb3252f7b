"""A config's `tests`, `scenarios` and `defaultTest`, as one list of tests that stand alone."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from wsserver.formats.promptfoo.documents import Pairs, listed, pairs_under, place_of
from wsserver.formats.promptfoo.files import DATA_SUFFIXES, Files
from wsserver.prompt.cases import table
from wsserver.prompt.cases.javascript import data_of
from wsserver.prompt.problems import BrokenFile, Location, Problem
from wsserver.prompt.unread_cases import FILE, TABLES
from wsserver.prompt.yaml_tree import Node


@dataclass(frozen=True)
class Test:
    at: Location
    # `vars` and `options` are pairs, and `assert` is a list.
    fields: dict[str, Any] = field(
        default_factory=lambda: {"vars": {}, "options": {}, "assert": []}
    )
    # Why it, or a whole file of tests, could not be read.
    problem: Problem | None = None
    warnings: Sequence[Problem] = ()

    def over(self, base: "Test") -> "Test":
        """With what it does not say itself taken from `base`, whose assertions come first."""
        own, other = self.fields, base.fields
        merged = {key: other[key] | own[key] for key in ("vars", "options")}
        inherited = [] if own["options"].get("disableDefaultAsserts") is True else other["assert"]
        merged["assert"] = inherited + own["assert"]
        return Test(self.at, other | own | merged, self.problem or base.problem, self.warnings)


def default_of(config: Pairs, files: Files) -> Test:
    at = config.place_of("defaultTest")
    return next(_tests_in(config.get("defaultTest") or None, files, at), Test(at))


def tests_of(config: Pairs, default: Test, files: Files) -> Iterator[Test]:
    at = config.place_of("tests")
    if not (config.get("tests") or config.get("scenarios")):
        # promptfoo then runs each prompt once.
        if default.fields["assert"] or default.problem:
            yield Test(default.at).over(default)
        return
    if default.fields.get("description"):
        default = Test(default.at, default.fields | {"description": None}, default.problem)
    for test in _tests_in(config.get("tests"), files, at):
        yield test.over(default)
    at = config.place_of("scenarios")
    for entry in listed(config.get("scenarios")):
        try:
            for scenario in listed(files.loaded(entry, at) if isinstance(entry, str) else entry):
                if not (isinstance(scenario, dict) and scenario.get("config")):
                    raise at.error("a scenario needs a 'config'")
                tests = [*_tests_in(scenario.get("tests"), files, at)]
                for base in _tests_in(scenario["config"], files, at):
                    for test in tests or [Test(base.at)]:
                        yield test.over(base).over(default)
        except BrokenFile as broken:
            yield Test(at, problem=broken.problem)


def _tests_in(value: Any, files: Files, at: Location) -> Iterator[Test]:
    for entry in listed(value):
        try:
            match entry:
                case str(path) | {"path": str(path)}:
                    yield from _in_files(path, files, place_of(entry, at))
                case _:
                    yield _test(entry, files, at, "")
        except BrokenFile as broken:
            yield Test(place_of(entry, at), problem=broken.problem)


def _in_files(path: str, files: Files, at: Location) -> Iterator[Test]:
    if ".xls" in path:
        raise at.error("a spreadsheet is not read; save it as CSV")
    for file in files.matching(path, at):
        top = files.top_of(file)
        tests: list[Test] = []
        if file.suffix in TABLES:
            tests += (_from_row(row, files) for row in table.rows_of(file.text(), top.file, ()))
        elif file.suffix in (*DATA_SUFFIXES, ".jsonl"):
            data = files.data_in(file)
            for entry in listed(files.expanded(data, top, root=data)):
                try:
                    # promptfoo puts these files in as they are, where elsewhere it trims them.
                    loaded = listed(files.loaded(entry, top))
                    tests += (_test(e, files, top, posixpath.dirname(file.path)) for e in loaded)
                except BrokenFile as broken:
                    tests.append(Test(place_of(entry, top), problem=broken.problem))
        else:
            raise at.error(f"cannot read '{file.path}': tests are YAML, JSON, JSONL or CSV")
        yield from tests or [Test(top, problem=top.error("the file has no tests").problem)]


def _from_row(row: table.Row, files: Files) -> Test:
    warnings: list[Problem] = []
    try:
        entry = data_of(row.known_part(warnings))
    except BrokenFile as broken:
        return Test(row.location, problem=broken.problem)
    for each in entry["assert"]:
        if "threshold" in each:
            each["threshold"] = data_of(Node(row.location, each["threshold"], plain=True))
    # Like any other key that is not read, each of these becomes a `todo`.
    entry |= row.unknown
    return replace(_test(entry, files, row.location, ""), warnings=warnings)


def _test(entry: Any, files: Files, at: Location, folder: str) -> Test:
    at = place_of(entry, at)
    if not isinstance(entry, dict):
        raise at.error("a test must be 'key: value' pairs")
    fields = {key: value for key, value in entry.items() if value is not None}
    if not isinstance(variables := fields.get("vars", {}), dict):
        paths = [posixpath.join(folder, str(each).removeprefix(FILE)) for each in listed(variables)]
        variables = {}
        for file in (file for path in paths for file in files.matching(path, at)):
            data = files.loaded(files.expanded(files.data_in(file), at), at)
            variables |= pairs_under({"vars": data}, "vars", at)
    options = pairs_under(fields, "options", at)
    return Test(
        at, fields | {"vars": variables, "options": options, "assert": listed(fields.get("assert"))}
    )
