"""Runs text, `if`, `set` and `with`."""

from wsserver.prompt.arguments import ABSENT
from wsserver.prompt.template.closures.assignments import assigner
from wsserver.prompt.template.closures.builder import Builder, Builders
from wsserver.prompt.template.rendering import (
    Expression,
    FullRendering,
    Literal,
    Rendering,
    Step,
    new_scope,
)
from wsserver.prompt.template.runtime import OPERAND_ERRORS, type_mismatch
from wsserver.prompt.template.tree import Node

# An index, and a variable's name or else an expression. A name is read without a call.
Gap = tuple[int, str, Expression | None]


def _text(node: Node, build: Builder) -> Step:
    """Writes its pieces, with the value of each gap in place of the empty piece at its index."""
    pieces: list[str] = []
    gaps: list[Gap] = []
    for part in node["parts"]:
        if isinstance(part, str):
            # The compiler's own is not copied, so that the tree and this hold one text.
            pieces.append(part if type(part) is Literal else Literal(part))
        elif part["is"] == "constant" and type(part["value"]) is str:
            pieces.append(part["value"])
        else:
            is_name = part["is"] == "name"
            gaps.append(
                (len(pieces), part["name"], None) if is_name else (len(pieces), "", build.one(part))
            )
            pieces.append("")
    fixed_size, location = sum(map(len, pieces)), build.location(node)

    def write(rendering: Rendering) -> None:
        filled, size, values = pieces.copy(), fixed_size, rendering.values
        for index, name, expression in gaps:
            value = values[name] if expression is None else expression(rendering)
            if type(value) is not str and value is not ABSENT:
                if rendering.has_paths:
                    rendering.note_printed(value)
                try:
                    value = rendering.text_of(value)
                except OPERAND_ERRORS as reason:
                    raise type_mismatch(location, reason) from None
            filled[index] = value
            size += len(value)
        if rendering.parts:
            rendering.parts += filled
        else:
            rendering.parts = filled
        rendering.size += size

    return write


def _if(node: Node, build: Builder) -> Step:
    branches = [(build.one(each["test"]), build.each(each["body"])) for each in node["branches"]]
    otherwise = build.each(node["otherwise"])

    def choose(rendering: Rendering) -> None:
        chosen = otherwise
        for test, body in branches:
            if test(rendering):
                chosen = body
                break
        for step in chosen:
            step(rendering)

    return choose


def _set(node: Node, build: Builder) -> Step:
    assign, value = assigner(node["target"], build), build.one(node["value"])
    return lambda rendering: assign(rendering, rendering.values, value(rendering))


def _with(node: Node, build: Builder) -> Step:
    targets = [assigner(each, build) for each in node["targets"]]
    values, body = build.each(node["values"]), build.each(node["body"])

    def run(rendering: FullRendering) -> None:
        scope = new_scope(rendering, rendering.values)
        for assign, value in zip(targets, values, strict=True):
            assign(rendering, scope, value(rendering))
        rendering.run(body, scope)

    return run


def _pay(node: Node, build: Builder) -> Step:
    cost = node["steps"]
    return lambda rendering: rendering.budget.spend_steps(cost)


BUILDERS: Builders = {
    "text": _text,
    "if": _if,
    "set": _set,
    "with": _with,
    "do": lambda node, build: build.one(node["value"]),
    "pay": _pay,
}
