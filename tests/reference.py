"""Writes the generated part of docs/reference/methods.md, from the table of methods."""

import re
from typing import Any, Literal, get_args, get_origin, is_typeddict

from tests.support import ROOT
from wsserver import results
from wsserver.protocol import spec
from wsserver.protocol.params import JSON_TYPES, fields_of

PAGE = ROOT / "docs/reference/methods.md"
GENERATED = re.compile(r"(?<=tests.reference -->\n).*(?=<!-- End of)", re.DOTALL)


def is_result(hint):
    return is_typeddict(hint) and (hint.__module__ == results.__name__ or hint is spec.Heartbeat)


def type_name(hint, linked):
    """Adds the types of result that it links to to `linked`."""
    if is_result(hint):
        if hint not in linked:
            linked.append(hint)
        return f"[{hint.__name__}](#{hint.__name__.lower()})"
    origin, members = get_origin(hint) or hint, get_args(hint)
    if origin is Literal:
        return " or ".join(f"`{member}`" for member in members)
    if origin is list:
        return f"array of {type_name(members[0], linked)}"
    if origin in (object, Any):
        return "any"
    return JSON_TYPES[dict if is_typeddict(hint) else origin].partition(" ")[2]


def table(heading, fields, linked):
    rows = [
        f"| `{each.key}` | {type_name(each.hint, linked)}{', optional' * (not each.is_required)} "
        f"| {each.description} |"
        for each in fields
    ]
    return ["", f"| {heading} | Type | Meaning |", "| --- | --- | --- |", *rows] if rows else []


def anchor(name):
    return re.sub(r"\W", "", name.lower())


def section(method, linked):
    notes = [method.summary]
    common = fields_of(spec.WriteParams)
    fields = [each for each in fields_of(method.params) if each not in common]
    if len(fields) < len(fields_of(method.params)):
        notes.append("It also takes [the params of every write](#every-write).")
    if is_result(method.result):
        notes.append(f"The result is a {type_name(method.result, linked)}.")
    if not method.is_modern:
        notes.append("It is not in MCP 2026-07-28.")
    if not method.is_batchable:
        notes.append("It cannot be part of a batch.")
    return ["", f"### {method.name}", "", " ".join(notes), *table("Param", fields, linked)]


def generated():
    linked = []
    lines = ["", "| Method | Scope | Repeatable |", "| --- | --- | --- |"]
    for name, method in spec.METHODS.items():
        is_repeatable = "yes" if method.is_repeatable else "no"
        lines.append(f"| [`{name}`](#{anchor(name)}) | {method.scope} | {is_repeatable} |")
    lines += ["", "## Params"]
    for method in spec.METHODS.values():
        lines += section(method, linked)
    lines += ["", "### Every write", *table("Param", fields_of(spec.WriteParams), linked)]
    lines += ["", "## Results"]
    for shape in linked:  # which grows as the tables link to more
        lines += ["", f"### {shape.__name__}", "", shape.__doc__]
        lines += table("Key", fields_of(shape), linked)
    return "\n".join([*lines, "", ""])


def current_page():
    return GENERATED.sub(lambda _: generated(), PAGE.read_text())


if __name__ == "__main__":
    PAGE.write_text(current_page())
