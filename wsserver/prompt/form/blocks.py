"""Reads a body as blocks, each with the marker line and the blank lines that it has in the file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from wsserver.prompt.form.scanning import Marker, Scan, scan, unescaped
from wsserver.prompt.template.markers import ROLES
from wsserver.prompt.template.syntax import FENCE, FENCE_LINE
from wsserver.results import Block

FIRST_ROLE = "user"
# A fence that is meant as text gets a blank at its end, and so on.
_FENCE_AS_TEXT = re.compile(rf"^({re.escape(FENCE)} *) $", re.MULTILINE)
_ROLE_MARKER = re.compile(r"<!--\s*+role\s*+:", re.IGNORECASE)
_ONLY_STATEMENTS = re.compile(r"(?:\s++|\{%(?:(?!%\}).)*+%\}|\{#(?:(?!#\}).)*+#\})*+", re.DOTALL)


class Syntax(NamedTuple):
    has_markers: bool = True
    has_comments: bool = False


@dataclass(slots=True)
class Piece:
    """In the file it is `marker + lead + written + tail`. The lead and the tail are blank."""

    block: Block
    marker: str = ""
    lead: str = ""
    written: str = ""
    tail: str = ""
    is_fenced: bool = False

    def __str__(self) -> str:
        return self.marker + self.lead + self.written + self.tail + f"{FENCE}\n" * self.is_fenced


class Body(NamedTuple):
    # Blank lines before the first marker.
    margin: str
    pieces: list[Piece]


class _Start(NamedTuple):
    """Of a block. Without a marker, it is a construct that holds one."""

    at: int
    marker: Marker | None


def read_body(text: str, syntax: Syntax) -> Body:
    if not syntax.has_markers:
        return Body("", [_with_text(_message(FIRST_ROLE), "", text, syntax, is_last=True)])
    reader = _Reader(syntax)
    parts = FENCE_LINE.split(text)
    for number, part in enumerate(parts, 1):
        is_last = number == len(parts)
        reader.read(part, is_last, is_whole=len(parts) == 1)
        if not is_last:
            reader.fence()
    return Body(reader.margin, reader.pieces)


def role_after(block: Block, role: str | None) -> str | None:
    """The role that text without a marker would have next, or None if only a rendering can tell."""
    if block["kind"] == "source":
        return None if _ROLE_MARKER.search(block["text"]) else role
    return block.get("role", role)


def is_only_statements(text: str) -> bool:
    """Such as the imports above the first marker, which nobody takes for a message."""
    return bool(_ONLY_STATEMENTS.fullmatch(text))


class _Reader:
    def __init__(self, syntax: Syntax) -> None:
        self.margin = ""
        self.pieces: list[Piece] = []
        self._syntax = syntax
        self._role: str | None = FIRST_ROLE

    def read(self, text: str, is_last: bool, is_whole: bool) -> None:
        starts = [*_starts(text, scan(text, self._syntax.has_comments))]
        if is_whole and not starts:
            return self._add(_message(FIRST_ROLE), "", text, True)
        stops = [each.at for each in starts] + [len(text)]
        self._unmarked(text[: stops[0]], is_last and not starts)
        for (at, marker), stop in zip(starts, stops[1:], strict=True):
            ends_file = is_last and stop == len(text)
            if not (marker and (block := _block_of(marker))):
                self._add({"kind": "source"}, "", text[at:stop], ends_file)
            elif block["kind"] == "message":
                self._add(block, text[at : marker.stop], text[marker.stop : stop], ends_file)
            else:
                self.pieces.append(Piece(block, text[at : marker.stop]))
                self._unmarked(text[marker.stop : stop], ends_file)
        return None

    def fence(self) -> None:
        if not self.pieces or self.pieces[-1].is_fenced:
            self.pieces.append(Piece({"kind": "source", "text": ""}))
        self.pieces[-1].is_fenced = True

    def _unmarked(self, text: str, is_last: bool) -> None:
        if not text.strip() and not self.pieces:
            self.margin = text
        elif not text.strip() and not (text and self.pieces[-1].is_fenced):
            self.pieces[-1].tail += text
        elif self._role is None or is_only_statements(text):
            self._add({"kind": "source"}, "", text, is_last)
        else:
            self._add(_message(self._role), "", text, is_last)

    def _add(self, block: Block, marker: str, text: str, is_last: bool) -> None:
        self.pieces.append(_with_text(block, marker, text, self._syntax, is_last))
        self._role = role_after(block, self._role)


def _with_text(block: Block, marker: str, text: str, syntax: Syntax, is_last: bool) -> Piece:
    """One blank line on each side is layout, and any further ones belong to the text."""
    tail = "\n\n" if text.endswith("\n\n") and not is_last else "\n" * text.endswith("\n")
    text = text.removesuffix(tail)
    lead = "\n" * text.startswith("\n")
    block["text"] = written = text.removeprefix(lead)
    if block["kind"] == "message" and syntax.has_markers:
        block["text"] = unescaped(_FENCE_AS_TEXT.sub(r"\1", written), syntax.has_comments)
    return Piece(block, marker, lead, written, tail)


def _message(role: str, cache: bool = False) -> Block:
    return {"kind": "message", "role": role, "cache": cache}


def _block_of(marker: Marker) -> Block | None:
    if marker.kind == "attach":
        return {"kind": "attachment", "target": marker.operand}
    if marker.kind == "messages":
        return {"kind": "history", "argument": marker.operand}
    role, *options = (word.strip() for word in marker.operand.lower().split(","))
    return _message(role, bool(options)) if role in ROLES and options in ([], ["cache"]) else None


def _starts(text: str, found: Scan) -> Iterator[_Start]:
    stretches = _stretches_of_lines(text, found.constructs) if found.markers else []
    index, last_used = 0, -1
    for marker in found.markers:
        while index < len(stretches) and stretches[index][1] <= marker.start:
            index += 1
        if index == len(stretches) or marker.start < stretches[index][0]:
            yield _Start(marker.start, marker)
        elif index != last_used:
            last_used = index
            yield _Start(stretches[index][0], None)


def _stretches_of_lines(text: str, constructs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The runs of whole lines that constructs tie together, in order."""
    stretches: list[tuple[int, int]] = []
    stop = 0
    for start, end in sorted(constructs):
        if end > stop and text.find("\n", max(start, stop - 1), end) >= 0:
            start = stretches.pop()[0] if start < stop else text.rfind("\n", 0, start) + 1
            stop = text.find("\n", end) + 1 or len(text)
            stretches.append((start, stop))
    return stretches
