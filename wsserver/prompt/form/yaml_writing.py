"""Spells new values in YAML, so that readers of either version of YAML get them back exactly."""

import json
import re
from typing import Any

INDENT = 2
_LONGEST_FLOW_LIST = 60
# YAML refuses these, or takes them for line ends.
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_PLAIN = re.compile(r"(?:[^\W\d]|\$)(?:[^\s:]|:(?=\S)| ++(?=[^\s#]))*+")
_NOT_PLAIN_IN_FLOW = re.compile(r"[][{},:?]")
_KEYWORDS = {"true", "false", "null", "yes", "no", "on", "off", "y", "n"}


def inline(value: Any, style: str = "", *, is_in_flow: bool = False) -> str:
    """On one line. Text keeps the quotes of `style` if it can."""
    if isinstance(value, list):
        return "[" + ", ".join(inline(each, style, is_in_flow=True) for each in value) + "]"
    if isinstance(value, dict):
        return "{" + ", ".join(flow_pair(*pair, style) for pair in value.items()) + "}"
    if isinstance(value, str):
        return _text(value, style, is_in_flow)
    # YAML 1.1 reads an exponent only after a point.
    return re.sub(r"^(-?\d++)e", r"\1.0e", json.dumps(value))


def flow_pair(key: str, value: Any, style: str) -> str:
    return f"{inline(key, style, is_in_flow=True)}: {inline(value, style, is_in_flow=True)}"


def _text(text: str, style: str, is_in_flow: bool) -> str:
    if style != '"' and "\n" not in text and not _UNPRINTABLE.search(text):
        is_plain = _PLAIN.fullmatch(text) and text.lower() not in _KEYWORDS
        if is_plain and style != "'" and not (is_in_flow and _NOT_PLAIN_IN_FLOW.search(text)):
            return text
        if style == "'" or '"' in text or "\\" in text:
            return "'" + text.replace("'", "''") + "'"
    quoted = json.dumps(text, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)


def after_mark(value: Any, indent: int, style: str, *, is_item: bool = False) -> str:
    """What follows a colon or a dash, to the end of its last line. Further lines get `indent`."""
    if isinstance(value, str) and style != '"' and _fits_a_block(value, style):
        lines = value.removesuffix("\n").split("\n")
        header = " |\n" if value.endswith("\n") else " |-\n"
        return header + "".join(f"{' ' * indent}{line}\n" if line else "\n" for line in lines)
    if not isinstance(value, dict | list) or _is_short(value):
        return f" {inline(value, style)}\n"
    entries = value.items() if isinstance(value, dict) else ((None, each) for each in value)
    nested_style = style if style == '"' else ""
    written = "".join(entry(key, each, indent, nested_style) for key, each in entries)
    return written[indent - 1 :] if is_item else "\n" + written


def entry(key: str | None, value: Any, column: int, style: str) -> str:
    """The whole lines of a key and its value, or with no key, of an item."""
    mark = "-" if key is None else f"{inline(key)}:"
    return " " * column + mark + after_mark(value, column + INDENT, style, is_item=key is None)


def _fits_a_block(text: str, style: str) -> bool:
    lines = text.removesuffix("\n").split("\n")
    # Blanks at either end would need further marks in the header, and are easily lost.
    has_firm_ends = lines[0][:1].strip() and lines[-1].strip()
    is_wanted = "\n" in text or style == "|"
    return bool(is_wanted and has_firm_ends) and not _UNPRINTABLE.search(text)


def _is_short(collection: dict[str, Any] | list[Any]) -> bool:
    if isinstance(collection, dict) or any(isinstance(each, dict | list) for each in collection):
        return not collection
    written = inline(collection)
    return len(written) <= _LONGEST_FLOW_LIST and "\\n" not in written


def rewrapped(written: str, text: str) -> str | None:
    """`text` in the place of text that was folded over the lines `written`, keeping what fits."""
    lines = written.split("\n")
    margin = lines[-1].removesuffix(lines[-1].lstrip())
    before, after = [], []
    start, end = 0, len(text)
    for line in lines:
        if not text.startswith(f"{line.strip()} ", start):
            break
        before.append(line)
        start += len(line.strip()) + 1
    for line in reversed(lines[len(before) + 1 :]):
        if not text.endswith(f" {line.strip()}", start, end):
            break
        after.append(line)
        end -= len(line.strip()) + 1
    changed = text[start:end]
    if not changed or changed != changed.strip() or "\n" in text:
        return None
    is_first_inline = not before and not written[:1].isspace()
    return "\n".join([*before, changed if is_first_inline else margin + changed, *after[::-1]])
