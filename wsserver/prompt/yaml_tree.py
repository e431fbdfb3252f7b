"""YAML as a tree that remembers lines, and keeps each scalar as it was written.

PyYAML's own loaders guess types by YAML 1.1, where `no` is false, `12:30` is 750 and `3.10` is
3.1. They also recurse in C, so deep nesting crashes the process, and aliases can multiply a
small file into gigabytes. Only its event parser is used here.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import yaml

from wsserver.prompt import yaml_hashes
from wsserver.prompt.arguments import to_number
from wsserver.prompt.problems import BrokenFile, Location, Problem
from wsserver.prompt.reading import Reading

MAX_DEPTH = 32
# What one value is taken to weigh beside its text, and how much a file's aliases may add.
NODE_BYTES = 16
MAX_REPEATED = 4 * 1024 * 1024
_MAX_TRIES = 4
_QUOTE_HINT = "quote text that holds ': ' or ' #', or starts with a symbol, and indent with spaces"


@dataclass(frozen=True, slots=True)
class Node:
    location: Location
    value: "str | list[Node] | dict[str, Node]"
    plain: bool = False

    @property
    def is_null(self) -> bool:
        return self.plain and self.value in ("", "~", "null", "Null", "NULL")

    def data(self) -> Any:
        """The node as JSON data, with unquoted scalars typed as YAML 1.2 does."""
        if isinstance(self.value, dict):
            return {key: node.data() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.data() for node in self.value]
        if self.is_null:
            return None
        if self.plain:
            if self.value.lower() in ("true", "false"):
                return self.value.lower() == "true"
            with suppress(ValueError):
                return to_number(self.value)
        return self.value


# The tree, its doubtful comments, and whether unquoted text held a hidden `#`.
_Parsed = tuple[Node | None, list[Problem], bool]
_Read = TypeVar("_Read")


def parse(
    text: str, start: Location, reading: Reading | None = None, *, takes_aliases: bool = False
) -> Node | None:
    """The document in `text`, which begins at `start`, or None if there is none.

    With no `reading`, every comment is one, as YAML has it.
    """
    read = partial(_parse, start=start, takes_aliases=takes_aliases)
    if not (reading and reading.keeps_hashes and "#" in text):
        return read(text, is_hiding=False)[0]
    tree, doubts, has_kept = _keeping_hashes(text, start, read) or read(text, is_hiding=False)
    reading.doubts += doubts
    reading.has_changed_text |= has_kept
    return tree


def as_parsed(text: str) -> str:
    """What YAML's parser is given for `text`, which has every character at the same index."""

    def read(hidden: str, is_hiding: bool) -> str:
        _parse(hidden, start, is_hiding, takes_aliases=False)
        return hidden

    start = Location("")
    return _keeping_hashes(text, start, read) or text


def _keeping_hashes(text: str, start: Location, read: Callable[..., _Read]) -> _Read | None:
    """A line whose `#` cannot be text is read as YAML has it, and the other lines keep theirs."""
    skipped: set[int] = set()
    while len(skipped) < _MAX_TRIES:
        failed = None
        for hidden in yaml_hashes.with_hashes_hidden(text, skipped):
            try:
                return read(hidden, is_hiding=True)
            except BrokenFile as broken:
                failed = broken.problem.line - start.line
        if failed is None or failed in skipped:
            break
        skipped.add(failed)
    return None


def _parse(text: str, start: Location, is_hiding: bool, takes_aliases: bool) -> _Parsed:
    events: Iterator[Any] = iter(yaml.CBaseLoader(text).get_event, None)
    doubts: list[Problem] = []
    has_kept, has_hash = False, is_hiding or "#" in text

    anchored: dict[str, Node] = {}
    room = MAX_REPEATED
    # By line, as most lines have several values.
    locations: dict[int, Location] = {}

    def at(mark: Any) -> Location:
        line = mark.line if mark else 0
        if line not in locations:
            locations[line] = Location(start.file, start.line + line)
        return locations[line]

    def scalar(event: Any, location: Location) -> Node:
        nonlocal has_kept
        value = event.value
        if has_hash and not event.style:
            before, kept, _ = value.partition(yaml_hashes.HASH) if is_hiding else (value, "", "")
            is_text = not isinstance(Node(location, before.strip(), True).data(), int | float)
            if kept and not (before and is_text):
                raise location.error("this '#' does not follow text")
            has_kept |= bool(kept)
            if doubt := yaml_hashes.doubt_after(text, event.end_mark.index, is_text):
                doubts.append(at(event.end_mark).error(doubt).problem)
        return Node(location, yaml_hashes.restored(value) if is_hiding else value, not event.style)

    def repeat(node: Node, depth: int, location: Location) -> None:
        nonlocal room
        texts = node.value if isinstance(node.value, dict) else [node.value]
        room -= NODE_BYTES + sum(map(len, texts))
        if room < 0 or depth > MAX_DEPTH + 1:
            raise location.error("the YAML's aliases repeat too much, or nest too deeply")
        if not isinstance(node.value, str):
            for each in node.value.values() if isinstance(node.value, dict) else node.value:
                repeat(each, depth + 1, location)

    def build(event: Any, depth: int) -> Node:
        location = at(event.start_mark)
        if not isinstance(event, yaml.AliasEvent):
            node = written(event, depth, location)
            if event.anchor and takes_aliases:
                anchored[event.anchor] = node
            return node
        if event.anchor not in anchored:
            what = "this alias has no anchor" if takes_aliases else "YAML aliases are not supported"
            raise location.error(f"{what}; repeat the value, or quote the '*'")
        repeat(anchored[event.anchor], depth, location)
        return anchored[event.anchor]

    def written(event: Any, depth: int, location: Location) -> Node:
        if isinstance(event, yaml.ScalarEvent):
            return scalar(event, location)
        if depth > MAX_DEPTH:
            raise location.error(f"the front matter is nested more than {MAX_DEPTH} levels deep")
        children = []
        while not isinstance(child := next(events), yaml.CollectionEndEvent):
            children.append(build(child, depth + 1))
        if isinstance(event, yaml.SequenceStartEvent):
            return Node(location, children)
        return Node(location, _merged(_pairs(children)) if anchored else _pairs(children))

    try:
        documents = [build(event, 1) for event in events if isinstance(event, yaml.NodeEvent)]
    except yaml.MarkedYAMLError as error:
        # An unclosed quote or bracket is noticed at the end, but the mistake is where it opened.
        unclosed = error.context_mark and any(
            word in (error.context or "") for word in ("quoted", "flow", "simple key")
        )
        location = at(error.context_mark if unclosed else error.problem_mark)
        raise location.error(f"invalid YAML: {error.problem}; {_QUOTE_HINT}") from None
    except yaml.YAMLError as error:
        raise start.error(f"invalid YAML: {str(error).splitlines()[0]}") from None
    if len(documents) > 1:
        raise documents[1].location.error("there is more than one YAML document; remove the ---")
    return documents[0] if documents else None, doubts, has_kept


def _pairs(children: list[Node]) -> dict[str, Node]:
    pairs: dict[str, Node] = {}
    for key, node in zip(children[::2], children[1::2], strict=True):
        if not isinstance(key.value, str):
            raise key.location.error("a value that starts with '{{' needs quotes around it")
        if key.value in pairs:
            raise key.location.error(f"'{key.value}' is given twice")
        # A problem with a value is easiest to find at its key.
        is_beside = node.location is key.location
        pairs[key.value] = node if is_beside else Node(key.location, node.value, node.plain)
    return pairs


def _merged(pairs: dict[str, Node]) -> dict[str, Node]:
    """With the pairs that `<<` brings in. Its own count first, and then the earlier ones."""
    if merging := pairs.pop("<<", None):
        for each in merging.value if isinstance(merging.value, list) else [merging]:
            if not isinstance(each.value, dict):
                raise merging.location.error("'<<' takes an alias of 'key: value' pairs")
            pairs |= {key: node for key, node in each.value.items() if key not in pairs}
    return pairs
