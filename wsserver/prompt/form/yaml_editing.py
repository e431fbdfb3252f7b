"""Rewrites YAML so that it says new data, and keeps the text of all that has not changed.

Comments above an entry move with it. When it is removed they stay, as the form never showed them.
"""

import json
import re
from collections import defaultdict, deque
from typing import Any, NamedTuple

from wsserver.prompt.form import yaml_writing
from wsserver.prompt.form.edits import Items, Pairs
from wsserver.prompt.form.yaml_spans import Entry, Span
from wsserver.prompt.form.yaml_writing import INDENT, after_mark, flow_pair, inline

_COMMENT_OR_BLANK = re.compile(r"([ \t]*+)(#.*+)?\n")
_FIRST_COMMA = re.compile(r"\A((?:\s++|#.*+)*+),")
_BLOCK_HEADER = re.compile(r"[^|>]*+[|>][-+\d]*+(.*+)\n?(?: *+\n)*+( *+)")


class _Change(NamedTuple):
    """One entry of a collection, as it is to be."""

    # Its index before, unless it is new.
    origin: int | None
    key: str | None
    new: Any
    old: Any = None
    is_renamed: bool = False


def is_same(old: Any, new: Any) -> bool:
    """Unlike `==`, it tells true from 1."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old.keys() == new.keys() and all(is_same(old[key], new[key]) for key in old)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(is_same, old, new))
    return bool(old == new) and isinstance(old, bool) == isinstance(new, bool)


def _changes(old: Any, new: Any) -> list[_Change]:
    if isinstance(new, list):
        origins = new.origins if isinstance(new, Items) else _likely_origins(old, new)
        return [
            _Change(origin, None, each, None if origin is None else old[origin])
            for origin, each in zip(origins, new, strict=True)
        ]
    indexes = {key: index for index, key in enumerate(old)}
    if isinstance(new, Pairs):
        were = {key: new.origins.get(key) for key in new}
    else:
        # The order of a caller's keys says nothing, so that of the file stays.
        were = {key: key for key in old if key in new} | {k: None for k in new if k not in old}
    return [
        _Change(None, key, new[key])
        if was is None
        else _Change(indexes[was], key, new[key], old[was], was != key)
        for key, was in were.items()
    ]


def _likely_origins(old: list[Any], new: list[Any]) -> list[int | None]:
    """For a list that was set as a whole: equal items first, and then the rest in order."""
    places: defaultdict[str, deque[int]] = defaultdict(deque)
    for index, item in enumerate(old):
        places[json.dumps(item, sort_keys=True)].append(index)
    equal = (places[json.dumps(item, sort_keys=True)] for item in new)
    origins = [each.popleft() if each else None for each in equal]
    unused = iter(sorted(index for each in places.values() for index in each))
    return [next(unused, None) if origin is None else origin for origin in origins]


def _has_shape_of(span: Span, value: Any) -> bool:
    return (
        span.is_mapping if isinstance(value, dict) else span.is_sequence and isinstance(value, list)
    )


def _is_lone_item(span: Span, old: Any, new: Any) -> bool:
    """Whether the file gives a list by its one item alone, as `tests` and `assert` may."""
    return span.is_mapping and isinstance(old, list) and isinstance(new, list)


class Rewriter:
    def __init__(self, text: str, quotes_all: bool) -> None:
        """Quoted text is less readable, and means the same whatever stands around it."""
        self._text = text
        self._style = '"' if quotes_all else ""

    def document(self, root: Span | None, old: dict[str, Any], new: dict[str, Any]) -> str:
        text = self._text
        if not (root and root.entries):
            rest = text[: root.start] + text[root.end :].lstrip(" \n") if root else text
            pairs = (yaml_writing.entry(*pair, 0, self._style) for pair in new.items())
            return rest + "".join(pairs)
        if root.is_flow:
            return text[: root.start] + self._in_flow(root, old, new) + text[root.end :]
        # A comment above the first key may be about the whole file, so it stays at the top.
        start = self._line_start(root.entries[0].start)
        return text[:start] + self._lines(root, old, new, start) + text[self._stop(root) :]

    # Block style

    def _lines(self, span: Span, old: Any, new: Any, top: int) -> str:
        """The whole lines of a collection, from `top`. A dash before its first entry is blank."""
        text, column = self._text, self._column(span.entries[0])
        changes = _changes(old, new)
        kept = {change.origin for change in changes}
        gaps, comments, orphans, done = [], [], "", top
        for index, entry in enumerate(span.entries):
            line = self._line_start(entry.start)
            above = self._top_of_comments(line, done)
            gap, done = text[done:above], self._stop_of(entry, column)
            if index in kept:
                gaps.append(orphans + gap)
                orphans = ""
            else:
                gaps.append(gap)
                orphans += text[above - len(gap) : line] if "#" in gap + text[above:line] else ""
            comments.append(text[above:line])
        usual_gap = gaps[-1] if span.is_sequence and not gaps[-1].strip() else ""

        written: list[str] = []
        for change in changes:
            origin = change.origin
            gap = gaps[origin] if origin is not None else ""
            if "#" not in gap:
                gap = "" if not written else gap if origin else usual_gap
            if origin is None:
                written.append(
                    gap + yaml_writing.entry(change.key, change.new, column, self._style)
                )
                continue
            entry = span.entries[origin]
            start = " " * column + self._key(entry, change, is_in_flow=False)
            written.append(gap + comments[origin] + start + self._value(entry, change, column))
        return "".join(written) + orphans

    def _key(self, entry: Entry, change: _Change, is_in_flow: bool) -> str:
        """Up to the end of its colon or dash."""
        if not change.is_renamed:
            return self._text[entry.start : entry.mark_end]
        key = inline(change.key, is_in_flow=is_in_flow)
        return key + self._text[entry.key_end : entry.mark_end]

    def _value(self, entry: Entry, change: _Change, column: int) -> str:
        """All of an entry after its colon or dash."""
        text, span, old, new = self._text, entry.value, change.old, change.new
        stop = self._stop_of(entry, column)
        if _is_untouched(old, new):
            return text[entry.mark_end : stop]
        if _is_lone_item(span, old, new) and len(new) == 1:
            old, new = old[0], new[0]
        elif _is_lone_item(span, old, new) and new and span.is_block_collection:
            return self._as_list(entry, old, new, stop)
        if span.is_block_collection and _has_shape_of(span, new):
            return self._collection(entry, old, new) + text[self._stop(span) : stop]
        in_place = None
        if span.entries and _has_shape_of(span, new):
            in_place = self._in_flow(span, old, new)
        elif isinstance(new, str) and not (self._style or span.entries):
            in_place = self._rewrapped(span, old, new)
        if in_place is None:
            return self._replaced(entry, new, column, stop, is_item=change.key is None)
        return text[entry.mark_end : span.start] + in_place + text[span.end : stop]

    def _collection(self, entry: Entry, old: Any, new: Any) -> str:
        first = entry.value.entries[0]
        line, column = self._line_start(first.start), self._column(first)
        if line > entry.mark_end:
            top = self._top_of_comments(line, self._line_stop(entry.mark_end))
            lead, lines = self._text[entry.mark_end : top], self._lines(entry.value, old, new, top)
        else:
            lead, lines = "\n", self._lines(entry.value, old, new, line)
            if new and not _COMMENT_OR_BLANK.match(lines):
                return self._text[entry.mark_end : first.start] + lines[column:]
        return lead + lines if new else f" {inline(new)}{lead}{lines}"

    def _as_list(self, entry: Entry, old: list[Any], new: list[Any], stop: int) -> str:
        span = entry.value
        top, column = self._line_start(span.entries[0].start), self._column(span.entries[0])
        items = []
        for change in _changes(old, new):
            if change.origin is not None and _has_shape_of(span, change.new) and change.new:
                lines = self._lines(span, change.old, change.new, top)
                indented = re.sub(r"(?m)^(?=.)", " " * INDENT, lines)
                items.append(
                    re.sub(rf"(?m)^( {{{column}}})  (?=[^\s#])", r"\1- ", indented, count=1)
                )
            else:
                items.append(yaml_writing.entry(None, change.new, column, self._style))
        return (
            self._text[entry.mark_end : top] + "".join(items) + self._text[self._stop(span) : stop]
        )

    def _rewrapped(self, span: Span, old: Any, new: str) -> str | None:
        written = self._text[span.start : span.end]
        if "\n" not in written or not isinstance(old, str):
            return None
        if span.style == "" and inline(new) == new:
            return yaml_writing.rewrapped(written, new)
        if span.style == ">" and old.endswith("\n") == new.endswith("\n"):
            header, lines = written.split("\n", 1)
            rewrapped = yaml_writing.rewrapped(lines, new.removesuffix("\n"))
            return rewrapped and f"{header}\n{rewrapped}"
        return None

    def _replaced(self, entry: Entry, new: Any, column: int, stop: int, is_item: bool) -> str:
        """A value that is written anew. The comments beside the old one stay."""
        text, span = self._text, entry.value
        before, after = text[entry.mark_end : span.start], text[span.end : stop]
        indent = column + INDENT
        if span.style in ("|", ">") and (header := _BLOCK_HEADER.match(text, span.start, span.end)):
            after = header[1] + after[after.find("\n") :]
            indent = len(header[2]) if len(header[2]) > column else indent
        # Double quotes do not keep several lines from becoming a block.
        style = self._style or ("" if span.style == '"' and not _is_one_line(new) else span.style)
        written = after_mark(
            new, indent if isinstance(new, str) else column + INDENT, style, is_item=is_item
        )
        first, rest = written.split("\n", 1)
        is_inline = not (span.is_block_collection or span.style in ("|", ">"))
        if not rest and is_inline and span.start < span.end:
            return before + first[1:] + after
        beside, _, below = after.partition("\n")
        comments = [line for line in before.split("\n") if "#" in line]
        comments += [beside] if "#" in beside and not span.is_block_collection else []
        beside = comments.pop(0) if comments else ""
        return f"{first}{beside}\n{rest}" + "".join(f"{each}\n" for each in comments) + below

    # Flow style

    def _in_flow(self, span: Span, old: Any, new: Any) -> str:
        text = self._text
        if _is_untouched(old, new):
            return text[span.start : span.end]
        has_brackets = span.entries and span.start < span.entries[0].start
        if not (has_brackets and _has_shape_of(span, new)):
            return inline(new, self._style or span.style, is_in_flow=True)
        entries, changes = span.entries, _changes(old, new)
        opening = text[span.start : entries[0].start]
        starts = [entry.start for entry in entries[1:]] + [span.end - 1]
        gaps = [
            text[max(e.value.end, e.mark_end) : at] for e, at in zip(entries, starts, strict=True)
        ]
        has_last_comma = bool(_FIRST_COMMA.match(gaps[-1]))
        gaps = [_FIRST_COMMA.sub(r"\1", gap) for gap in gaps]
        usual_gap = _blank_end(gaps[0] if len(gaps) > 1 else opening) or " "
        kept = {change.origin for change in changes}
        orphans = "".join(gap for at, gap in enumerate(gaps) if at not in kept and "#" in gap)

        written = [opening if changes or "#" in opening else opening.rstrip()]
        for number, change in enumerate(changes, 1):
            is_last = number == len(changes)
            own = "" if change.origin is None else gaps[change.origin]
            has_inner_gap = change.origin not in (None, len(entries) - 1)
            gap = (
                _blank_end(gaps[-1]) if is_last else _blank_end(own) if has_inner_gap else usual_gap
            )
            if "#" in own:
                gap = own.rstrip() + (gap if "\n" in gap else _blank_end(own))
            comma = "," * (has_last_comma or not is_last)
            written.append(self._flow_entry(entries, change) + comma + gap)
        return "".join(written) + orphans + text[span.end - 1]

    def _flow_entry(self, entries: list[Entry], change: _Change) -> str:
        entry = None if change.origin is None else entries[change.origin]
        if entry and entry.value.start < entry.value.end:
            blank = self._text[entry.mark_end : entry.value.start]
            # Only a quoted key may touch its value.
            blank = blank or " " * change.is_renamed
            key = self._key(entry, change, is_in_flow=True)
            return key + blank + self._in_flow(entry.value, change.old, change.new)
        if change.key is None:
            return inline(change.new, self._style, is_in_flow=True)
        return flow_pair(change.key, change.new, self._style)

    # Places

    def _line_start(self, at: int) -> int:
        return self._text.rfind("\n", 0, at) + 1

    def _line_stop(self, at: int) -> int:
        return self._text.find("\n", at) + 1 or len(self._text)

    def _column(self, entry: Entry) -> int:
        return entry.start - self._line_start(entry.start)

    def _top_of_comments(self, line: int, limit: int) -> int:
        """Of the comments right above the line that starts there."""
        while line > limit:
            above = self._line_start(line - 1)
            if not self._text[above:line].lstrip().startswith("#"):
                break
            line = above
        return line

    def _stop(self, span: Span) -> int:
        return self._stop_of(span.entries[-1], self._column(span.entries[0]))

    def _stop_of(self, entry: Entry, column: int) -> int:
        """After its last line, and the comments that are indented under it."""
        stop = at = self._line_stop(max(entry.value.end, entry.mark_end))
        while found := _COMMENT_OR_BLANK.match(self._text, at):
            if found[2] and len(found[1]) <= column:
                break
            at = found.end()
            stop = at if found[2] else stop
        return stop


def _is_untouched(old: Any, new: Any) -> bool:
    """Equal items that changed places take their comments with them."""
    if isinstance(new, Items):
        return new.origins == [*range(len(old))] and all(map(_is_untouched, old, new))
    if isinstance(new, Pairs):
        were = [new.origins.get(key) for key in new]
        return were == [*old] == [*new] and all(map(_is_untouched, old.values(), new.values()))
    return is_same(old, new)


def _is_one_line(value: Any) -> bool:
    return isinstance(value, str) and "\n" not in value


def _blank_end(gap: str) -> str:
    """The blanks that end it, from its last line break."""
    blanks = gap[len(gap.rstrip()) :]
    return blanks[max(blanks.rfind("\n"), 0) :]
