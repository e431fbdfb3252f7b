"""A case's `vars`: read from files, multiplied out and filled in, in promptfoo's order."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from itertools import product
from math import prod
from typing import Any, NamedTuple

from wsserver.errors import LimitExceeded
from wsserver.prompt import media
from wsserver.prompt.arguments import Argument
from wsserver.prompt.cases.fields import Fields
from wsserver.prompt.cases.filling import Filler
from wsserver.prompt.cases.javascript import SPACE, data_of, is_number, json_of, text_of
from wsserver.prompt.cases.model import MAX_CASES
from wsserver.prompt.cases.sources import SCRIPTS, YAML, Sources, names_a_file
from wsserver.prompt.files import File
from wsserver.prompt.problems import Location, Problem
from wsserver.prompt.yaml_tree import Node

_PLACEHOLDER = re.compile(r"\{\{\s*+(\w++)\s*+\}\}", re.ASCII)
_ROUNDS = 5
_MENTIONED = re.compile(
    r"\{\{\s*+([A-Za-z_]\w*+)[^{}\s|]*+\s*+(?:\|[^{}]++)?\}\}|\{%\s*+if\s++([A-Za-z_]\w*+)",
    re.ASCII,
)
_LOOP = re.compile(r"\{%\s*+for\s++(\w++)\s++in\s++(\w++)\s*+%\}")
_RAW = re.compile(r"\{%\s*+raw\s*+%\}")
_CLOSING = {"{{": "}", "{%": "%", "{#": "#"}


class Variables(NamedTuple):
    # For the prompt, and for the templates in assertions.
    arguments: dict[str, Any]
    values: dict[str, Any]
    trimmed: frozenset[str]


class VariableReader:
    """Its methods raise BrokenFile."""

    def __init__(
        self,
        arguments: Collection[Argument],
        printed: Collection[str],
        sources: Sources,
        filler: Filler,
    ) -> None:
        """`printed` are the variables that the template prints, and never takes for lists."""
        self.warnings: list[Problem] = []
        self._types = {each.name: each.type for each in arguments}
        self._printed = printed
        self._sources = sources
        self._filler = filler

    def choices_in(self, given: Fields, at: Location, expands: bool) -> Iterator[dict[str, Any]]:
        """A list of texts, given for one text, makes a case of each."""
        # All before any is refused, since a stored version must find the files that it has.
        files = {name: self._sources.file(n) for name, n in given.items() if names_a_file(n)}
        choices = []
        for name, node in given.items():
            if name in files:
                choices.append([self._content(name, files[name], node.location)])
            elif expands and isinstance(node.value, list) and self._stands_for_many(name, node):
                choices.append([self._value(name, each) for each in node.value])
            else:
                choices.append([self._value(name, node)])
        if prod(map(len, choices)) > MAX_CASES:
            raise at.error(f"the lists in 'vars' make more than {MAX_CASES:,} cases")
        return (dict(zip(given, each, strict=True)) for each in product(*choices))

    def _stands_for_many(self, name: str, node: Node) -> bool:
        kind = self._types.get(name, "string")
        takes_list = kind in ("list", "messages") or (kind == "any" and name not in self._printed)
        return not takes_list and isinstance(next(iter(data_of(node)), None), str)

    def _value(self, name: str, node: Node) -> Any:
        if names_a_file(node):
            return self._content(name, self._sources.file(node), node.location)
        if isinstance(node.value, str) and re.fullmatch(r"package:[^\s:]+:\S+", node.value):
            raise node.location.error(
                f"'{name}' names a package, and a prompt file never runs code"
            )
        value = data_of(node)
        if self._types.get(name, "string") == "string" and (warning := unquoted_number(node)):
            self.warnings.append(warning)
        return value

    def _content(self, name: str, file: File, at: Location) -> Any:
        if not file.is_text or self._types.get(name) == "file":
            return media.bytes_block(file.data, posixpath.basename(file.path))
        if file.suffix in SCRIPTS:
            raise at.error(
                f"promptfoo would run {file.path}, and a prompt file never runs code; write its "
                f"result in a file, or to send its source, end its name with .txt"
            )
        if file.suffix in YAML:
            return json_of(data_of(self._sources.tree(file)))
        # `filled` drops this line break, as any other var's.
        return file.text().strip(SPACE) + "\n" * file.text().endswith("\n")

    def filled(self, written: Mapping[str, Any], at: Location) -> Variables:
        texts = [name for name, value in written.items() if isinstance(value, str)]
        values = {**written, **{name: written[name].removesuffix("\n") for name in texts}}
        trimmed = frozenset(name for name in texts if written[name].endswith("\n"))
        templates, name = [name for name in texts if "{" in values[name]], ""
        try:
            for name in templates * _ROUNDS:
                values[name] = self._with_first_placeholder(values[name], values)
            arguments = dict(values)
            for name in templates:
                if _is_template(values[name], values):
                    arguments[name] = self._filler.filled(values[name], values)
        except (ValueError, LimitExceeded) as reason:
            raise at.error(f"the var '{name[:80]}' {reason}") from None
        for name, value in arguments.items():
            if self._types.get(name) == "string" and (is_number(value) or type(value) is bool):
                arguments[name] = text_of(value)
        return Variables(arguments, values, trimmed)

    def _with_first_placeholder(self, text: str, values: Mapping[str, Any]) -> str:
        found = _PLACEHOLDER.search(text)
        if not found or found[1] not in values:
            return text
        self._filler.used.add(found[1])
        inserted = "null" if values[found[1]] is None else text_of(values[found[1]])
        self._filler.budget.spend_bytes(len(inserted))
        return text[: found.start()] + inserted + text[found.end() :]


def _is_template(text: str, values: Collection[str]) -> bool:
    """promptfoo sends a var as it is if it names an unknown one, or leaves a tag open on a line."""
    names = {printed or tested for printed, tested in _MENTIONED.findall(text)}
    for item, items in _LOOP.findall(text):
        names.discard(item)
        names.add(items)
    if any(name != "env" and name not in values for name in names):
        return False
    return bool(_RAW.search(text)) or not any(
        opening in line and closing not in line.rpartition(opening)[2]
        for line in text.split("\n")
        for opening, closing in _CLOSING.items()
    )


def unquoted_number(node: Node) -> Problem | None:
    """A warning for one such as 3.10 or 007, which loses digits when it becomes text."""
    if is_number(number := data_of(node)) and text_of(number) != node.value:
        return node.location.warning(
            f"{node.value} is read as the number {text_of(number)}, as in promptfoo; "
            f"to keep its digits, put quotes around it"
        )
    return None
