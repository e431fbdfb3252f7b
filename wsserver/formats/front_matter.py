"""Front matter as other tools' users write it, which often is not valid YAML."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import orjson

from wsserver.formats.translation import Tests, Translation
from wsserver.prompt import unread_cases, yaml_tree
from wsserver.prompt.front_matter import CLOSING, OPENING
from wsserver.prompt.problems import BrokenFile, Location, Problem
from wsserver.prompt.reading import Reading
from wsserver.prompt.yaml_tree import Node

_KEY = re.compile(r"^([\w-]++)[^\S\n]*+:(?!//)", re.MULTILINE)
_OF_CASES = ("tests", "defaulttest")


@dataclass
class FrontMatter:
    """Keys are in lower case. Reading a key removes it, so `rest` gives the unknown ones."""

    fields: dict[str, Node]
    # Each value as it was typed, and each key.
    typed: dict[str, tuple[str, str]]
    source: str
    body: str
    body_line: int
    # The lines of `tests` and of `defaultTest`, as they were typed.
    cases: dict[str, str] = field(default_factory=dict)
    doubts: list[Problem] = field(default_factory=list)

    def take_text(self, key: str) -> str | None:
        """`[a] | [b]` is text here, whatever YAML makes of it."""
        node = self.fields.pop(key, None)
        if node is None or node.is_null:
            return None
        return (node.value if isinstance(node.value, str) else self.typed[key][1]).strip()

    def describe(self, translation: Translation) -> None:
        translation.title = self.take_text("title") or self.take_text("name")
        translation.description = self.take_text("description")
        if tags := self.fields.pop("tags", None):
            items = tags.value if isinstance(tags.value, list) else [tags]
            texts = [item.value for item in items if isinstance(item.value, str)]
            translation.tags = [t for text in texts for t in map(str.strip, text.split(",")) if t]
        translation.warnings += self.doubts
        translation.config_nodes = {self.typed[key][0]: n for key, n in self.fields.items()}
        self._take_cases(translation)

    def _take_cases(self, translation: Translation) -> None:
        given = (key for key in _OF_CASES if key in self.fields and not self.fields[key].is_null)
        nodes = {key: self.fields.pop(key) for key in [*given]}
        unread = unread_cases.cases_among(self.fields)
        if not (nodes or unread):
            return
        text, start = "", min(each.location.line for each in (nodes or unread).values())
        for key, node in sorted(nodes.items(), key=lambda pair: pair[1].location.line):
            lines = self.cases.get(key)
            if not (lines and _mapping(lines, node.location, Reading())):
                lines = f"{key}: {orjson.dumps(node.data()).decode()}\n"
            # Each keeps its line, so that its problems can be placed.
            text += "\n" * (node.location.line - start - text.count("\n")) + lines
        # Under the same keys, and in a shape for which our own reader fails them.
        translation.tests = Tests(text + "".join(map(Tests.unread, unread)), start)

    def start_body(self, translation: Translation) -> str:
        """The body less its empty lines at either end. `translation` moves to its first line."""
        translation.line = self.body_line + len(self.body) - len(self.body.lstrip("\n"))
        return self.body.strip("\n")

    def rest(self) -> dict[str, Any]:
        return {self.typed[key][0]: n.data() for key, n in self.fields.items() if not n.is_null}


def read(text: str, file: str) -> FrontMatter:
    opening = OPENING.match(text)
    closing = opening and CLOSING.search(text, opening.end())
    source = text[opening.end() : closing.start()] if opening and closing else ""
    if not (opening and closing) or (source.strip() and not _KEY.search(source)):
        # The `---` lines are Markdown's horizontal rules.
        return FrontMatter({}, {}, "", text, 1)
    start = Location(file, opening[0].count("\n") + 1)
    front = FrontMatter(
        {}, {}, source, text[closing.end() :], text.count("\n", 0, closing.end()) + 1
    )
    reading = Reading(doubts=front.doubts)
    whole = _mapping(source, start, reading)
    line, position = start.line, 0
    for key, following in pairwise([*_KEY.finditer(source), None]):
        assert key
        line += source.count("\n", position, key.start())
        position, end = key.start(), following.start() if following else len(source)
        typed = source[key.end() : end].strip()
        location = Location(file, line)
        found = whole or _mapping(source[position:end], location, reading)
        found = found or {key[1]: Node(location, typed)}
        if key[1] in found:
            front.fields[key[1].lower()] = found[key[1]]
            front.typed[key[1].lower()] = key[1], typed
        if (name := key[1].lower()) in _OF_CASES:
            lines = front.cases.get(name, "") + source[position:end]
            if name in front.cases:
                # As text, so that they fail. Otherwise the first set would be lost.
                front.fields[name] = Node(location, lines)
            front.cases[name] = lines
    for written in whole:  # such as quoted keys
        front.fields.setdefault(written.lower(), whole[written])
        front.typed.setdefault(written.lower(), (written, ""))
    return front


def _mapping(source: str, start: Location, reading: Reading) -> dict[str, Node]:
    with suppress(BrokenFile):
        tree = yaml_tree.parse(source, start, reading)
        if tree and isinstance(tree.value, dict):
            return tree.value
    return {}
