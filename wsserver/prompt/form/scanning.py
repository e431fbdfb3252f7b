"""Finds the marker lines of a body, and the Jinja around them, even while it is half typed.

Jinja's own lexer stops at the first mistake, and a form must keep its shape through mistakes.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

# A marker that is meant as text has its `<!--` printed by an expression. Text that is itself
# such an expression gets one more blank in it, so that every text has a spelling of its own.
_OPENER = r'<!--|\{\{ "<!--" ++\}\}'
_MARKER_LINE = (
    rf"^[^\S\n]*+(?P<opener>{_OPENER})(?=[^\S\n]*+(?P<kind>(?i:role|attach|messages))[^\S\n]*+:"
    rf"(?P<operand>(?:(?!-->).)*+)-->[^\S\n]*+$)"
)
_IN_TEXT = re.compile(rf"{_MARKER_LINE}|\{{[{{%#]", re.MULTILINE)
_IN_TAG = re.compile(rf"{_MARKER_LINE}|%\}}|[\"'{{}}]", re.MULTILINE)
_STRING = re.compile(r"\"(?:[^\"\\]|\\.)*+\"|'(?:[^'\\]|\\.)*+'", re.DOTALL)
_RAW = re.compile(r"\{%[-+]?\s*+raw\s*+-?%\}")
_END_OF_RAW = re.compile(r"\{%[-+]?\s*+endraw\s*+[-+]?%\}")
_END_OF_COMMENT = re.compile(r"#\}")
_STATEMENT = re.compile(r"\{%[-+]?\s*+(?!set\s[\w\s,.()]*+=)(\w++)")
_WITH_AN_END = {"if", "for", "macro", "call", "filter", "block", "with", "autoescape", "set"}


class Marker(NamedTuple):
    # Of its whole line, with the line's end.
    start: int
    stop: int
    kind: str
    operand: str


@dataclass(slots=True)
class Scan:
    markers: list[Marker] = field(default_factory=list)
    # Where the `<!--` of each marker is, or the expression that stands for it.
    openers: list[tuple[int, int]] = field(default_factory=list)
    # Each tag, and each stretch from a statement to its end.
    constructs: list[tuple[int, int]] = field(default_factory=list)
    is_unfinished: bool = False


def scan(text: str, has_comments: bool) -> Scan:
    return _Scanner(text, has_comments).run()


def escaped(text: str, has_comments: bool) -> str:
    """With no line that the server would take for a marker."""
    return _respelt(text, has_comments, 1)


def unescaped(text: str, has_comments: bool) -> str:
    return _respelt(text, has_comments, -1)


def _respelt(text: str, has_comments: bool, more_blanks: int) -> str:
    pieces, done = [], 0
    for start, end in scan(text, has_comments).openers if "<!--" in text else ():
        blanks = max(end - start - len('{{ "<!--"}}'), 0) + more_blanks
        pieces += [text[done:start], '{{ "<!--"' + " " * blanks + "}}" if blanks > 0 else "<!--"]
        done = end
    return "".join(pieces) + text[done:]


class _Scanner:
    def __init__(self, text: str, has_comments: bool) -> None:
        self._text = text
        self._has_comments = has_comments
        self._scan = Scan()
        self._open: list[tuple[str, int]] = []
        self._open_counts: Counter[str] = Counter()
        # The ends that the rest of the text lacks. Searching again would take quadratic time.
        self._absent: set[re.Pattern[str]] = set()

    def run(self) -> Scan:
        at = 0
        while found := _IN_TEXT.search(self._text, at):
            if found["opener"]:
                at = self._marker(found)
            elif found[0] == "{#":
                at = self._up_to(_END_OF_COMMENT, found) if self._has_comments else found.end()
            elif raw := _RAW.match(self._text, found.start()):
                at = self._up_to(_END_OF_RAW, raw)
            else:
                at = self._tag(found)
        self._scan.is_unfinished |= bool(self._open)
        return self._scan

    def _marker(self, found: re.Match[str]) -> int:
        self._scan.openers.append(found.span("opener"))
        if found["opener"] == "<!--":
            stop = self._text.find("\n", found.end()) + 1 or len(self._text)
            kind, operand = found["kind"].lower(), found["operand"].strip()
            self._scan.markers.append(Marker(found.start(), stop, kind, operand))
        return found.end()

    def _up_to(self, end: re.Pattern[str], opening: re.Match[str]) -> int:
        if end not in self._absent and (found := end.search(self._text, opening.end())):
            self._scan.constructs.append((opening.start(), found.end()))
            return found.end()
        self._absent.add(end)
        self._scan.is_unfinished = True
        return opening.end()

    def _tag(self, opening: re.Match[str]) -> int:
        """One that is never closed ends at the next marker, unless it is in a string."""
        text, at, depth = self._text, opening.end(), 0
        closing = "}}" if opening[0] == "{{" else "%}"
        while (found := _IN_TAG.search(text, at)) and not found["opener"]:
            at = found.start() + 1
            if depth == 0 and text.startswith(closing, found.start()):
                self._note_tag(opening.start(), at + 1)
                return at + 1
            if found[0] in ("'", '"'):
                string = _STRING.match(text, found.start())
                at = string.end() if string else len(text)
            elif found[0] != "%}":
                depth = depth + 1 if found[0] == "{" else max(depth - 1, 0)
        self._scan.is_unfinished = True
        return found.start() if found else len(text)

    def _note_tag(self, start: int, end: int) -> None:
        statement = _STATEMENT.match(self._text, start, end)
        word = statement[1] if statement else ""
        if word in _WITH_AN_END:
            self._open.append((word, start))
            self._open_counts[word] += 1
        elif word.startswith("end") and self._open_counts[word[3:]]:
            opened = None
            while opened != word[3:]:
                opened, start = self._open.pop()
                self._open_counts[opened] -= 1
        self._scan.constructs.append((start, end))
