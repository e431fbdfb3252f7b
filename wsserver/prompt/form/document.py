"""A whole file as a form: `edited` is all that this package offers."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from wsserver.prompt import front_matter
from wsserver.prompt.arguments import to_boolean
from wsserver.prompt.form.blocks import Syntax, read_body
from wsserver.prompt.form.body import edited_body
from wsserver.prompt.form.edits import Edit, checked, refusal
from wsserver.prompt.form.head import edited_head, head_of, parse_head, unfit_keys
from wsserver.prompt.form.line_ends import with_ends_of, with_line_feeds
from wsserver.prompt.problems import BrokenFile, Location
from wsserver.prompt.yaml_tree import Node
from wsserver.results import Edited, Form, Json

_BOM = "\ufeff"
_RULE = "---\n"


class _File(NamedTuple):
    opening: str
    source: str
    closing: str
    body: str
    tree: Node | None


def edited(text: str, edits: Sequence[object]) -> Edited:
    """Raises InvalidArguments for an edit that cannot be made."""
    steps = [*map(checked, edits)]
    content = text.lstrip(_BOM)
    try:
        file = _split(with_line_feeds(content))
    except BrokenFile as broken:
        problem = broken.problem
        if steps:
            raise refusal(f"line {problem.line} must be mended first: {problem.message}") from None
        empty: Form = {"head": {}, "blocks": [], "lines": [], "markers": True, "unfit": {}}
        return {"text": text, "form": {**empty, "problem": problem.as_json()}}
    changed = _with_edits(file, steps)
    if changed is not file:
        text = text.removesuffix(content) + with_ends_of(content, "".join(changed[:4]))
    return {"text": text, "form": _form_of(changed)}


def _split(text: str) -> _File:
    opening, source, closing, body = front_matter.cut(text, "")
    return _File(opening, source, closing, body, parse_head(source, _below(opening)))


def _below(text: str) -> Location:
    return Location("", text.count("\n") + 1)


def _with_edits(file: _File, edits: list[Edit]) -> _File:
    opening, source, closing, body, tree = file
    if of_blocks := [edit for edit in edits if edit.path[0] == "blocks"]:
        body = edited_body(body, of_blocks, _syntax_of(head_of(tree)))
    if of_head := [edit for edit in edits if edit.path[0] == "head"]:
        source, tree = edited_head(source, tree, of_head)
    if (source, body) == (file.source, file.body):
        return file
    if source.strip() or _needs_front_matter(body):
        opening = opening or _RULE
        closing = closing.removesuffix("\n") + "\n" if closing and body else closing or _RULE
    elif file.source.strip() or _needs_front_matter(file.body):
        opening = source = closing = ""
    return _File(opening, source, closing, body, tree)


def _needs_front_matter(body: str) -> bool:
    """An empty one keeps the start of such a body from being read as something else."""
    return body.startswith(_BOM) or bool(front_matter.OPENING.match(body))


def _syntax_of(head: Json) -> Syntax:
    is_jinja = str(head.get("template")).lower() == "jinja"
    has_markers = True
    with suppress(ValueError):
        has_markers = to_boolean(head.get("markers" if is_jinja else "template"))
    return Syntax(has_markers, has_comments=is_jinja)


def _form_of(file: _File) -> Form:
    head = head_of(file.tree)
    syntax = _syntax_of(head)
    body = read_body(file.body, syntax)
    lines = []
    line = _below(file.opening + file.source + file.closing + body.margin).line
    for piece in body.pieces:
        lines.append(line + (piece.marker + piece.lead).count("\n") * ("text" in piece.block))
        line += str(piece).count("\n")
    return {
        "head": head,
        "blocks": [piece.block for piece in body.pieces],
        "lines": lines,
        "markers": syntax.has_markers,
        "unfit": unfit_keys(head),
    }
