"""Writes edited blocks back into a body, and leaves the others as they were."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

from wsserver.prompt.form.blocks import (
    FIRST_ROLE,
    Body,
    Piece,
    Syntax,
    is_only_statements,
    read_body,
    role_after,
)
from wsserver.prompt.form.edits import Edit, apply, refusal, tracked
from wsserver.prompt.form.line_ends import with_line_feeds
from wsserver.prompt.form.scanning import escaped, scan
from wsserver.prompt.template.markers import ROLES
from wsserver.prompt.template.syntax import FENCE
from wsserver.results import Block

# The keys of each kind of block, with the values that a new one has unless they are given.
_KEYS: dict[str, dict[str, Any]] = {
    "message": {"role": FIRST_ROLE, "cache": False, "text": ""},
    "history": {"argument": ""},
    "attachment": {"target": ""},
    "source": {"text": ""},
}
_LIKE_A_FENCE = re.compile(rf"^{re.escape(FENCE)} *+$", re.MULTILINE)


def edited_body(text: str, edits: Sequence[Edit], syntax: Syntax) -> str:
    body = read_body(text, syntax)
    before = [piece.block for piece in body.pieces]
    given = tracked(before)
    for edit in edits:
        apply(edit, given)
    blocks = [*map(_checked, given)]
    if blocks == before:
        return text
    if not blocks:
        return ""
    if not syntax.has_markers and (len(blocks) > 1 or _marker_of(blocks[0]) != _FIRST_MARKER):
        raise refusal("the front matter turns markers off, so this prompt is one user message")
    pieces = _laid_out(blocks, given.origins, body, syntax)
    margin = body.margin if pieces[0].marker or pieces[0].block["kind"] == "source" else ""
    written = margin + "".join(map(str, pieces))
    if [piece.block for piece in read_body(written, syntax).pieces] == blocks:
        return written
    # A tag that is still open has reached into a later block.
    old_texts = {block.get("text") for block in before}
    for piece in pieces[:-1]:
        # Source may be meant to reach further.
        was_typed = piece.block["kind"] == "source" and piece.block["text"] not in old_texts
        piece.is_fenced = not was_typed and scan(str(piece), syntax.has_comments).is_unfinished
    return margin + "".join(map(str, pieces))


def _checked(given: Any) -> Block:
    kind = given.get("kind") if isinstance(given, dict) else None
    if not isinstance(kind, str) or kind not in _KEYS:
        raise refusal(f'a block is an object whose "kind" is one of {", ".join(_KEYS)}')
    block = {"kind": kind, **_KEYS[kind]}
    for key, value in given.items():
        if key not in block:
            raise refusal(f"a block of the kind {kind} has no '{key[:80]}'")
        if type(value) is not type(block[key]):
            raise refusal(f"'{key}' must be {'true or false' if key == 'cache' else 'text'}")
        block[key] = with_line_feeds(value) if isinstance(value, str) else value
    if block.get("role", FIRST_ROLE) not in ROLES:
        raise refusal(f"the roles are {', '.join(ROLES)}")
    for key in block.keys() & {"argument", "target"}:
        block[key] = block[key].strip()
        if "\n" in block[key] or "-->" in block[key]:
            raise refusal(f"the {key} cannot hold a line break or '-->'")
    return cast(Block, block)


def _marker_of(block: Block) -> str:
    match block["kind"]:
        case "message":
            return f"<!-- role: {block['role']}{', cache' * block['cache']} -->\n"
        case "history":
            return f"<!-- messages: {block['argument']} -->\n"
        case "attachment":
            return f"<!-- attach: {block['target']} -->\n"
    return ""


_FIRST_MARKER = _marker_of(_checked({"kind": "message"}))


def _laid_out(
    blocks: list[Block], origins: list[int | None], body: Body, syntax: Syntax
) -> list[Piece]:
    *inner, last = body.pieces
    # New blocks are set apart by a blank line, unless the file's own are not.
    gap = "\n" * (not inner or any(str(each).endswith("\n\n") for each in inner))
    end_of_file = "\n" * (str(last).endswith("\n") or not str(last))
    pieces: list[Piece] = []
    role: str | None = FIRST_ROLE
    for block, origin in zip(blocks, origins, strict=True):
        old = None if origin is None else body.pieces[origin]
        old = old if old and old.block["kind"] == block["kind"] else None
        piece = _rewritten(block, old, syntax)
        is_last = len(pieces) == len(blocks) - 1
        if not (old and (old is last) == is_last and bool(old.written) == bool(piece.written)):
            piece.tail = (end_of_file if is_last else "\n" + gap)[not piece.written :]
        _protect_blank_lines(piece, is_last)
        is_alone = len(blocks) == 1
        if not piece.marker and _needs_marker(block, pieces, role, is_alone):
            piece.marker = _marker_of(block)
        if pieces and not piece.marker and block["kind"] == "message":
            # After an attachment, a blank line would be read as this message's.
            pieces[-1].tail = ""
        if piece.marker and not piece.marker.endswith("\n") and (piece.written or not is_last):
            piece.marker += "\n"
        pieces.append(piece)
        role = role_after(block, role)
    return pieces


def _rewritten(block: Block, old: Piece | None, syntax: Syntax) -> Piece:
    marker = _marker_of(block) if syntax.has_markers else ""
    piece = replace(old, block=block, is_fenced=False) if old else Piece(block, marker)
    if old and marker != _marker_of(old.block) and syntax.has_markers:
        piece.marker = marker
    if "text" in block and not (old and old.block["text"] == block["text"]):
        piece.written = block["text"]
        if block["kind"] == "message" and syntax.has_markers:
            piece.written = _LIKE_A_FENCE.sub(
                r"\g<0> ", escaped(piece.written, syntax.has_comments)
            )
    return piece


def _protect_blank_lines(piece: Piece, is_last: bool) -> None:
    """A reader takes the first blank line on each side for layout."""
    if piece.written.startswith("\n"):
        piece.lead = "\n"
    if piece.written.endswith("\n"):
        piece.tail = "\n" if is_last else "\n\n"


def _needs_marker(block: Block, earlier: list[Piece], role: str | None, is_alone: bool) -> bool:
    """For a message that had none, since it came first or went on after an attachment."""
    return block["kind"] == "message" and (
        block["role"] != role
        or bool(earlier and "text" in earlier[-1].block)
        or (not is_alone and is_only_statements(block["text"]))
    )
