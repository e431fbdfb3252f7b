"""Rewrites a value that stands between YAML's brackets, and keeps its layout."""

import re
from typing import Any

from wsserver.prompt.form.changes import Change, changes_between, is_untouched
from wsserver.prompt.form.yaml_spans import Entry, Span
from wsserver.prompt.form.yaml_writing import flow_pair, inline

_FIRST_COMMA = re.compile(r"\A((?:\s++|#.*+)*+),")


def rewritten(text: str, span: Span, old: Any, new: Any, style: str) -> str:
    """The text for `span`. Comments stay with the entry that they follow."""
    if is_untouched(old, new):
        return text[span.start : span.end]
    if not span.entries and span.has_shape_of(new):
        # Only comments can stand between its brackets.
        filled = inline(new, style, is_in_flow=True)
        return text[span.start : span.end - 1] + filled[1:]
    has_brackets = span.entries and span.start < span.entries[0].start
    if not (has_brackets and span.has_shape_of(new)):
        return inline(new, style or span.style, is_in_flow=True)
    entries, changes = span.entries, changes_between(old, new)
    opening = text[span.start : entries[0].start]
    starts = [entry.start for entry in entries[1:]] + [span.end - 1]
    gaps = [text[max(e.value.end, e.mark_end) : at] for e, at in zip(entries, starts, strict=True)]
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
        gap = _blank_end(gaps[-1]) if is_last else _blank_end(own) if has_inner_gap else usual_gap
        if "#" in own:
            gap = own.rstrip() + (gap if "\n" in gap else _blank_end(own))
        comma = "," * (has_last_comma or not is_last)
        written.append(_entry(text, entries, change, style) + comma + gap)
    return "".join(written) + orphans + text[span.end - 1]


def _entry(text: str, entries: list[Entry], change: Change, style: str) -> str:
    entry = None if change.origin is None else entries[change.origin]
    if entry and entry.value.start < entry.value.end:
        blank = text[entry.mark_end : entry.value.start]
        # Only a quoted key may touch its value.
        blank = blank or " " * change.is_renamed
        key = key_of(text, entry, change, is_in_flow=True)
        return key + blank + rewritten(text, entry.value, change.old, change.new, style)
    if change.key is None:
        return inline(change.new, style, is_in_flow=True)
    return flow_pair(change.key, change.new, style)


def key_of(text: str, entry: Entry, change: Change, is_in_flow: bool) -> str:
    """Up to the end of its colon or dash."""
    if not change.is_renamed:
        return text[entry.start : entry.mark_end]
    return inline(change.key, is_in_flow=is_in_flow) + text[entry.key_end : entry.mark_end]


def _blank_end(gap: str) -> str:
    """The blanks that end it, from its last line break."""
    blanks = gap[len(gap.rstrip()) :]
    return blanks[max(blanks.rfind("\n"), 0) :]
