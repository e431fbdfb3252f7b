"""Rewrites YAML so that it says new data, and keeps the text of all that has not changed.

Comments above an entry move with it. When it is removed they stay, as the form never showed them.
"""

import re
from typing import Any

from wsserver.prompt.form import yaml_flow, yaml_writing
from wsserver.prompt.form.changes import Change, changes_between, is_untouched
from wsserver.prompt.form.yaml_spans import Entry, Span
from wsserver.prompt.form.yaml_writing import INDENT, after_mark, inline

_COMMENT_OR_BLANK = re.compile(r"([ \t]*+)(#.*+)?\n")
_BLOCK_HEADER = re.compile(r"[^|>]*+[|>][-+\d]*+(.*+)\n?(?: *+\n)*+( *+)")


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
            return (
                text[: root.start]
                + yaml_flow.rewritten(text, root, old, new, self._style)
                + text[root.end :]
            )
        # A comment above the first key may be about the whole file, so it stays at the top.
        start = self._line_start(root.entries[0].start)
        return text[:start] + self._lines(root, old, new, start) + text[self._stop(root) :]

    def _lines(self, span: Span, old: Any, new: Any, top: int) -> str:
        """The whole lines of a collection, from `top`. A dash before its first entry is blank."""
        text, column = self._text, self._column(span.entries[0])
        changes = changes_between(old, new)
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
            start = " " * column + yaml_flow.key_of(text, entry, change, is_in_flow=False)
            written.append(gap + comments[origin] + start + self._value(entry, change, column))
        return "".join(written) + orphans

    def _value(self, entry: Entry, change: Change, column: int) -> str:
        """All of an entry after its colon or dash."""
        text, span, old, new = self._text, entry.value, change.old, change.new
        stop = self._stop_of(entry, column)
        if is_untouched(old, new):
            return text[entry.mark_end : stop]
        if _is_lone_item(span, old, new) and len(new) == 1:
            old, new = old[0], new[0]
        elif _is_lone_item(span, old, new) and new and span.is_block_collection:
            return self._as_list(entry, old, new, stop)
        if span.is_block_collection and span.has_shape_of(new):
            return self._collection(entry, old, new) + text[self._stop(span) : stop]
        in_place = None
        if span.has_shape_of(new) and (span.entries or "#" in text[span.start : span.end]):
            in_place = yaml_flow.rewritten(text, span, old, new, self._style)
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
        for change in changes_between(old, new):
            if change.origin is not None and span.has_shape_of(change.new) and change.new:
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


def _is_one_line(value: Any) -> bool:
    return isinstance(value, str) and "\n" not in value
