"""YAML and JSON as promptfoo reads them. Unlike our front matter, they may have aliases."""

from collections.abc import Iterator
from typing import Any

import orjson
import yaml

from wsserver.prompt.cases.javascript import data_of
from wsserver.prompt.problems import BrokenFile, Location
from wsserver.prompt.yaml_tree import MAX_DEPTH, Node


class Pairs(dict[str, Any]):
    """A mapping that knows where it was written."""

    def __init__(self, pairs: Any, at: Location, lines: dict[str, int] | None = None) -> None:
        super().__init__(pairs)
        self.at = at
        self.lines = lines or {}

    def place_of(self, key: str) -> Location:
        return Location(self.at.file, self.lines.get(key, self.at.line))


def place_of(value: object, otherwise: Location) -> Location:
    return value.at if isinstance(value, Pairs) else otherwise


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def pairs_under(holder: dict[str, Any], key: str, at: Location) -> dict[str, Any]:
    if not isinstance(value := holder.get(key) or {}, dict):
        raise at.error(f"'{key}' must be 'key: value' pairs")
    return value


def parse(text: str, start: Location) -> Any:
    """An alias shares its value, so bound any walk over the result. Raises BrokenFile."""
    try:
        return _parse_yaml(text, start)
    except BrokenFile as broken:
        # libyaml refuses some valid JSON, such as an escaped emoji.
        try:
            return orjson.loads(text)
        except orjson.JSONDecodeError:
            raise broken from None


def _parse_yaml(text: str, start: Location) -> Any:
    events: Iterator[Any] = yaml.parse(text, Loader=yaml.CBaseLoader)
    anchors: dict[str, Any] = {}

    def at(mark: Any) -> Location:
        return Location(start.file, start.line + (mark.line if mark else 0))

    def build(event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise at(event.start_mark).error("invalid YAML: quote text that starts with '*'")
            return anchors[event.anchor]
        if depth > MAX_DEPTH:
            raise at(event.start_mark).error(f"this is nested more than {MAX_DEPTH} levels deep")
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style or event.tag else _typed(event.value, start)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [build(child, depth + 1) for child in children()]
        else:
            value = mapping(at(event.start_mark), depth)
        if event.anchor:
            anchors[event.anchor] = value
        return value

    def children() -> Iterator[Any]:
        while not isinstance(child := next(events), yaml.CollectionEndEvent):
            yield child

    def mapping(location: Location, depth: int) -> Pairs:
        pairs = Pairs({}, location)
        for key in children():
            here = at(key.start_mark)
            if not isinstance(key, yaml.ScalarEvent):
                raise here.error("a value that starts with '{{' needs quotes around it")
            if key.value in pairs:
                raise here.error(f"'{key.value[:80]}' is given twice")
            pairs[key.value], pairs.lines[key.value] = build(next(events), depth + 1), here.line
        for merged in listed(pairs.pop("<<", None)):
            if not isinstance(merged, dict):
                raise location.error("'<<' takes 'key: value' pairs")
            pairs.update(merged | pairs)
        return pairs

    try:
        documents = [build(event, 1) for event in events if isinstance(event, yaml.NodeEvent)]
    except yaml.MarkedYAMLError as error:
        raise at(error.problem_mark).error(f"invalid YAML or JSON: {error.problem}") from None
    except yaml.YAMLError as error:
        raise start.error(f"invalid YAML or JSON: {str(error).splitlines()[0]}") from None
    if len(documents) > 1:
        raise start.error("there is more than one YAML document; remove the ---")
    return documents[0] if documents else None


def _typed(text: str, at: Location) -> Any:
    value = data_of(Node(at, text, plain=True))
    # JavaScript prints 1.0 as 1.
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return int(value) if is_whole else value
