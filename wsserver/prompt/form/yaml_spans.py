"""Where each key, item and value of a YAML document is in its text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

# Blanks, comments, anchors and tags, and then the mark that starts a value.
_UP_TO_MARK = re.compile(r"(?:\s++|#.*+|[&!]\S*+)*+([-:])?")


@dataclass(slots=True)
class Span:
    start: int
    # After its last character. A block's blank lines and comments are not part of it.
    end: int
    is_mapping: bool = False
    is_sequence: bool = False
    # Whether it is between brackets, for a collection.
    is_flow: bool = False
    # For a scalar: its quote, `|` or `>`.
    style: str = ""
    entries: list["Entry"] = field(default_factory=list)

    @property
    def is_block_collection(self) -> bool:
        return bool(self.entries) and not self.is_flow

    def has_shape_of(self, value: Any) -> bool:
        if isinstance(value, dict):
            return self.is_mapping
        return self.is_sequence and isinstance(value, list)


@dataclass(slots=True)
class Entry:
    """A key with its value, or an item."""

    start: int
    key_end: int
    # After its colon or dash.
    mark_end: int
    value: Span


def spans_in(text: str) -> Span | None:
    """For text that `yaml_tree.parse` has read, so that its depth is known to be small."""
    events: Iterator[Any] = yaml.parse(text, Loader=yaml.CBaseLoader)
    first = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
    return _span(first, events, text) if first else None


def _span(event: Any, events: Iterator[Any], text: str) -> Span:
    span = Span(event.start_mark.index, event.end_mark.index)
    if isinstance(event, yaml.ScalarEvent):
        span.style = event.style or ""
        if span.style in ("|", ">"):
            span.end = _end_of_block_text(text, span, event.value)
        return span
    children = []
    child: Any
    while type(child := next(events)) not in (yaml.MappingEndEvent, yaml.SequenceEndEvent):
        children.append(_span(child, events, text))
    span.is_flow = event.flow_style
    span.is_mapping = isinstance(event, yaml.MappingStartEvent)
    span.is_sequence = not span.is_mapping
    if span.is_mapping:
        for key, value in zip(children[::2], children[1::2], strict=True):
            span.entries.append(Entry(key.start, key.end, _mark_end(text, key.end), value))
    elif span.is_flow:
        span.entries = [Entry(each.start, each.start, each.start, each) for each in children]
    else:
        at = span.start
        for item in children:
            mark_end = _mark_end(text, at)
            span.entries.append(Entry(mark_end - 1, mark_end - 1, mark_end, item))
            at = item.end
    # One pair in a flow sequence needs no braces.
    has_bracket = child.end_mark.index > child.start_mark.index
    span.end = child.end_mark.index if span.is_flow and has_bracket else children[-1].end
    return span


def _mark_end(text: str, at: int) -> int:
    found = _UP_TO_MARK.match(text, at)
    return found.end() if found and found[1] else at


def _end_of_block_text(text: str, span: Span, value: str) -> int:
    """The parser's own end takes in the blank lines that follow, even if the value does not."""
    written = text[span.start : span.end]
    blank_end = value[len(value.rstrip()) :].removesuffix("\n")
    end = span.start + len(written.rstrip())
    for _ in range(blank_end.count("\n") + 1):
        end = text.find("\n", end, span.end) + 1 or span.end
    return end - 1
