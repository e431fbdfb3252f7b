"""Compiles a template's text, `if` and `set`, and passes its other tags to their compilers."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import groupby
from typing import cast

from jinja2 import nodes

from wsserver.prompt.arguments import ABSENT
from wsserver.prompt.problems import Location
from wsserver.prompt.template import loops, macros, partials
from wsserver.prompt.template.assignments import compile_target
from wsserver.prompt.template.calls import sources_of
from wsserver.prompt.template.context import Context
from wsserver.prompt.template.expressions import compile_expression, compile_filters
from wsserver.prompt.template.markers import compile_marker
from wsserver.prompt.template.rendering import (
    Expression,
    FullRendering,
    Literal,
    Rendering,
    Step,
    new_scope,
)
from wsserver.prompt.template.runtime import OPERAND_ERRORS, type_mismatch
from wsserver.prompt.template.syntax import MARKER_FLAG, Parsed, plain_text_hint

# An index, and a variable's name or else an expression. A name is read without a call.
Gap = tuple[int, str, Expression | None]


def compile_template(parsed: Parsed, context: Context) -> list[Step]:
    return partials.compile_file(parsed, context, compile_block)


def compile_block(body: Iterable[nodes.Node], context: Context) -> list[Step]:
    return [step for node in body for step in _statement(node, context)]


def _statement(node: nodes.Node, context: Context) -> Iterator[Step]:
    with context.inside(node) as location:
        match node:
            case nodes.Output():
                yield from _output(node.nodes, context, location)
            case nodes.If():
                yield _if(node, context)
            case nodes.For():
                yield loops.compile_for(node, context, location, compile_block)
            case nodes.Include():
                yield partials.compile_include(node, context, location, compile_block)
            case _:
                context.need_full_language()
                yield _full_statement(node, context, location)


def _full_statement(node: nodes.Node, context: Context, location: Location) -> Step:
    match node:
        case nodes.Assign():
            if isinstance(node.target, nodes.Name):
                sources = context.traits.sources.setdefault(node.target.name, set())
                sources.update(sources_of(node.node))
            return _set(node.target, compile_expression(node.node, context), context, location)
        case nodes.AssignBlock() | nodes.FilterBlock():
            value = macros.compile_captured(node.body, context, location, compile_block)
            if node.filter:
                value = compile_filters(node.filter, value, context, location)
            if isinstance(node, nodes.AssignBlock):
                return _set(node.target, value, context, location)
            return text_step([""], [(0, "", value)], location)
        case nodes.With():
            return _with(node, context, location)
        case nodes.ExprStmt():
            return compile_expression(node.node, context)
        case nodes.Break() | nodes.Continue():
            return loops.compile_jump(node, context, location)
        case nodes.Macro():
            return macros.compile_macro(node, context, location, compile_block)
        case nodes.CallBlock():
            value = macros.compile_call_block(node, context, location, compile_block)
            return text_step([""], [(0, "", value)], location)
        case nodes.Block():
            return macros.compile_named_block(node, context, location, compile_block)
        case nodes.Import() | nodes.FromImport():
            return partials.compile_import(node, context, location, compile_block)
        case nodes.Scope(
            body=[
                nodes.ScopedEvalContextModifier(
                    options=[nodes.Keyword(value=nodes.Const(value=False))], body=body
                )
            ]
        ):
            return _with(nodes.With([], [], body), context, location)
        case nodes.Extends():
            raise location.error("'extends' comes once, and not inside another tag")
    raise location.error(f"'autoescape' can only be false; {plain_text_hint(context.dialect)}")


def _output(parts: list[nodes.Expr], context: Context, location: Location) -> Iterator[Step]:
    for is_marker, run in groupby(parts, _is_marker):
        if is_marker:
            yield from (compile_marker(cast(nodes.TemplateData, node), context) for node in run)
        else:
            yield _text(list(run), context, location)


def _is_marker(node: nodes.Node) -> bool:
    return isinstance(node, nodes.TemplateData) and node.data.startswith(MARKER_FLAG)


def _text(run: list[nodes.Expr], context: Context, location: Location) -> Step:
    pieces: list[str] = []
    gaps: list[Gap] = []
    for node in run:
        if isinstance(node, nodes.TemplateData):
            with context.inside(node):
                pieces.append(Literal(node.data))
            continue
        expression = compile_expression(node, context, is_printed=True)
        if isinstance(node, nodes.Name):
            gaps.append((len(pieces), node.name, None))
            context.printed[node.name] = None
            if node.name in context.used:
                context.bare[node.name] = None
        else:
            gaps.append((len(pieces), "", expression))
        pieces.append("")

    return text_step(pieces, gaps, location)


def text_step(pieces: list[str], gaps: list[Gap], location: Location) -> Step:
    """Writes the pieces, with the value of each gap in place of the empty piece at its index."""
    fixed_size = sum(map(len, pieces))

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


def _if(node: nodes.If, context: Context) -> Step:
    branches, set_by_each = [], []
    for branch in (node, *node.elif_):
        with nullcontext() if branch is node else context.branch():
            test = compile_expression(branch.test, context)
        with context.branch(), context.scope() as names:
            branches.append((test, compile_block(branch.body, context)))
        set_by_each.append(names)
    with context.branch(), context.scope() as names:
        otherwise = compile_block(node.else_, context)
    context.bind(names.intersection(*set_by_each))

    def choose(rendering: Rendering) -> None:
        chosen = otherwise
        for test, body in branches:
            if test(rendering):
                chosen = body
                break
        for step in chosen:
            step(rendering)

    return choose


def _set(target: nodes.Node, value: Expression, context: Context, location: Location) -> Step:
    names, assign = compile_target(target, context, location)
    context.assign(names)
    return lambda rendering: assign(rendering, rendering.values, value(rendering))


def _with(node: nodes.With, context: Context, location: Location) -> Step:
    values = [compile_expression(each, context) for each in node.values]
    targets = [compile_target(each, context, location) for each in node.targets]
    with context.scope():
        context.assign([name for names, _ in targets for name in names])
        body = compile_block(node.body, context)

    def run(rendering: FullRendering) -> None:
        scope = new_scope(rendering, rendering.values)
        for (_, assign), value in zip(targets, values, strict=True):
            assign(rendering, scope, value(rendering))
        rendering.run(body, scope)

    return run
