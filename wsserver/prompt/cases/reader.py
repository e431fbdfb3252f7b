"""Reads `tests` of a front matter: a list of cases and of paths, or one path."""

import posixpath
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, cast

from wsserver.limits import Limits, describe_limit
from wsserver.prompt import media, yaml_tree
from wsserver.prompt.arguments import Argument
from wsserver.prompt.cases import table
from wsserver.prompt.cases.model import (
    ECHO,
    LIST_TYPES,
    LITERAL_TYPES,
    MAX_ASSERTIONS,
    MAX_CASES,
    Assertion,
    Case,
    assertion_of,
)
from wsserver.prompt.files import File, Missing, Reader, Unreadable, inside_path
from wsserver.prompt.problems import BrokenFile, Location, did_you_mean
from wsserver.prompt.reading import Reading
from wsserver.prompt.unread_cases import FILE, SUFFIXES, TABLES, is_unread_yaml
from wsserver.prompt.yaml_tree import Node

# The last of each is a note for promptfoo's reports, and changes no outcome.
_CASE_KEYS = ("description", "vars", "assert", "provider", "metadata")
_ASSERTION_KEYS = ("type", "value", "threshold", "metric")


class CaseReader:
    """It never raises, since a prompt is served whatever is wrong with its cases."""

    def __init__(
        self, arguments: Collection[Argument], read: Reader, limits: Limits, reading: Reading
    ) -> None:
        self.dependencies: dict[str, File] = {}
        self._types = {each.name: each.type for each in arguments}
        self._read = read
        self._limits = limits
        self._reading = reading
        self._bytes_left = limits.max_render_bytes

    def cases_in(self, node: Node | None, unread: Mapping[str, Node]) -> tuple[Case, ...]:
        """Without the `unread`, such as promptfoo's `defaultTest`, the rest pass too easily."""
        if unread or node is None:
            return tuple(_unread(key, each.location) for key, each in unread.items())
        cases = tuple(islice(self._each_in(node, may_name_files=True), MAX_CASES + 1))
        if len(cases) <= MAX_CASES:
            return cases
        too_many = node.location.error(f"a prompt can have at most {MAX_CASES:,} cases")
        return (Case(node.location, problem=too_many.problem),)

    def _each_in(self, node: Node, may_name_files: bool) -> Iterator[Case]:
        for item in node.value if isinstance(node.value, list) else [node]:
            try:
                if is_unread_yaml(item):
                    raise item.location.error(
                        "these cases are only text: their YAML is invalid, quoted, after a '|', "
                        "or given twice"
                    )
                if isinstance(item.value, str) and may_name_files:
                    yield from self._from_file(item.value, item.location)
                else:
                    yield self._case(item)
            except BrokenFile as broken:
                named = item.value.get("description") if isinstance(item.value, dict) else None
                title = named.value if named and isinstance(named.value, str) else None
                yield Case(item.location, title, problem=broken.problem)

    def _from_file(self, written: str, at: Location) -> Iterator[Case]:
        if not written.strip().lower().endswith(SUFFIXES):
            raise at.error(f"cannot read '{written[:200]}': a file of cases is YAML, JSON or CSV")
        file = self._file(written, at)
        top = Location(file.path)
        if file.suffix in TABLES:
            cases = table.cases_in(file.text(), file.path)
        else:
            tree = yaml_tree.parse(file.text(), top, self._reading)
            if tree and isinstance(tree.value, dict) and [*tree.value] == ["tests"]:
                tree = tree.value["tests"]
            cases = self._each_in(tree or Node(top, []), may_name_files=False)
        if (first := next(cases, None)) is None:
            raise top.error("the file has no cases")
        yield first
        yield from cases

    def _file(self, written: str, at: Location) -> File:
        """From the folder's root, as every path is, or else beside the file that names it."""
        written = written.strip().removeprefix(FILE)
        try:
            file = self._first_of(written, at.file)
            limit = "max_file_bytes" if file.is_text else "max_attachment_bytes"
            self._bytes_left -= len(file.data)
            if self._bytes_left < 0:
                limit = describe_limit(self._limits, "max_render_bytes")
                raise Unreadable(f"the files of the cases add up to too much: {limit}")
            if len(file.data) > getattr(self._limits, limit):
                raise Unreadable(f"it is too large: {describe_limit(self._limits, limit)}")
        except Unreadable as reason:
            raise at.error(f"cannot read '{written}': {reason}") from None
        self.dependencies[file.path] = file
        return file

    def _first_of(self, written: str, naming: str) -> File:
        # A skill is named after its folder, so what lay beside it is in a folder of its name.
        *folders, last = "", posixpath.dirname(naming), posixpath.splitext(naming)[0]
        for folder in folders:
            with suppress(Missing):
                return self._read(inside_path(posixpath.join(folder, written)))
        return self._read(inside_path(posixpath.join(last, written)))

    def _case(self, node: Node) -> Case:
        fields = _fields(node, "a case", _CASE_KEYS)
        variables = {}
        if given := fields.get("vars"):
            if not isinstance(given.value, dict):
                raise given.location.error("'vars' must be 'name: value' pairs")
            variables = {name: self._value(name, each) for name, each in given.value.items()}
        if (provider := fields.get("provider")) and _text(provider, "provider").lower() != ECHO:
            raise provider.location.error(
                "'provider' can only be 'echo'; choose a model with --model, or in 'config'"
            )
        if "assert" not in fields and "assert" in map(str.lower, cast(dict[str, Node], node.value)):
            raise node.location.error("'assert' is empty; indent its assertions, or remove it")
        listed = fields.get("assert", Node(node.location, []))
        items = listed.value if isinstance(listed.value, list) else [listed]
        if len(items) > MAX_ASSERTIONS:
            raise listed.location.error(f"a case can have at most {MAX_ASSERTIONS} assertions")
        described = fields.get("description")
        return Case(
            node.location,
            " ".join(_text(described, "description").split()) if described else None,
            variables,
            tuple(_assertion(item, variables) for item in items),
            is_echo=provider is not None,
        )

    def _value(self, name: str, node: Node) -> Any:
        """A list is one value. promptfoo would make a case of each item."""
        kind = self._types.get(name)
        if not isinstance(node.value, str) or node.is_null:
            return node.data()
        if not node.value.startswith(FILE):
            # As it was written, so that 3.10 does not become 3.1.
            return node.value if kind == "string" else node.data()
        file = self._file(node.value, node.location)
        if file.is_text and kind != "file":
            return file.text()
        return media.bytes_block(file.data, posixpath.basename(file.path))


def _unread(key: str, at: Location) -> Case:
    advice = "cases go under one unindented 'tests' in YAML front matter"
    if key.lower() == "defaulttest":
        advice = "put it in each case"
    return Case(at, problem=at.error(f"'{key[:80]}' is not read; {advice}").problem)


def _assertion(node: Node, variables: Mapping[str, Any]) -> Assertion:
    fields = _fields(node, "an assertion", _ASSERTION_KEYS)
    if "type" not in fields:
        raise node.location.error("an assertion needs a 'type'")
    name = _text(fields["type"], "type")
    kind = name.strip().lower().removeprefix("not-")
    given = fields.get("threshold" if kind == "latency" else "value")
    value: Any = given and (given.value if isinstance(given.value, str) else given.data())
    if kind in LITERAL_TYPES and name.strip().lower() != kind and _ends_with_line_break(value):
        raise node.location.error(
            f"'{name}' has a value that ends with a line break, and so would nearly always hold; "
            f"write '>-' or '|-' in place of '>' or '|'"
        )
    if given and kind in LIST_TYPES and isinstance(given.value, list):
        value = [item.value for item in given.value]
    assertion = assertion_of(name, value, variables, node.location)
    if kind != "latency" and "threshold" in fields:
        raise node.location.error(f"'{name}' takes no 'threshold'")
    return assertion


def _ends_with_line_break(value: Any) -> bool:
    return isinstance(value, str) and value.endswith("\n") and not value.isspace()


def _fields(node: Node, what: str, known: Collection[str]) -> dict[str, Node]:
    """An unknown key is an error, since ignoring `asert` would let the case pass."""
    if not isinstance(node.value, dict):
        raise node.location.error(f"{what} must be 'key: value' pairs")
    fields = {key.lower(): child for key, child in node.value.items()}
    if len(fields) < len(node.value):
        raise node.location.error(f"{what} has a key twice")
    for key, child in fields.items():
        if key not in known:
            hint = did_you_mean(key, known) or f"; the keys are {', '.join(known)}"
            raise child.location.error(f"{what} cannot have '{key}'{hint}")
    return {key: child for key, child in fields.items() if not child.is_null}


def _text(node: Node, key: str) -> str:
    if not isinstance(node.value, str):
        raise node.location.error(f"'{key}' must be text")
    return node.value
