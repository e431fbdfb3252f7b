"""Compiles a template's text, `if` and `set`, and passes its other tags to their compilers."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import groupby
from typing import cast

from jinja2 import nodes

from wsserver.prompt.problems import Location
from wsserver.prompt.template import loops, macros, partials
from wsserver.prompt.template.assignments import compile_target
from wsserver.prompt.template.calls import sources_of
from wsserver.prompt.template.context import Context
from wsserver.prompt.template.expressions import compile_expression, compile_filters
from wsserver.prompt.template.markers import compile_marker
from wsserver.prompt.template.rendering import (
    Literal,
)
from wsserver.prompt.template.syntax import MARKER_FLAG, Parsed, plain_text_hint
from wsserver.prompt.template.tree import Node, printing


def compile_template(parsed: Parsed, context: Context) -> Node:
    return partials.compile_file(parsed, context, compile_block)


def compile_block(body: Iterable[nodes.Node], context: Context) -> list[Node]:
    return [step for node in body for step in _statement(node, context)]


def _statement(node: nodes.Node, context: Context) -> Iterator[Node]:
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


def _full_statement(node: nodes.Node, context: Context, location: Location) -> Node:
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
            return printing(value, location.line)
        case nodes.With():
            return _with(node, context, location)
        case nodes.ExprStmt():
            return {"is": "do", "value": compile_expression(node.node, context)}
        case nodes.Break() | nodes.Continue():
            return loops.compile_jump(node, context, location)
        case nodes.Macro():
            return macros.compile_macro(node, context, location, compile_block)
        case nodes.CallBlock():
            value = macros.compile_call_block(node, context, location, compile_block)
            return printing(value, location.line)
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


def _output(parts: list[nodes.Expr], context: Context, location: Location) -> Iterator[Node]:
    for is_marker, run in groupby(parts, _is_marker):
        if is_marker:
            yield from (compile_marker(cast(nodes.TemplateData, node), context) for node in run)
        else:
            yield _text(list(run), context, location)


def _is_marker(node: nodes.Node) -> bool:
    return isinstance(node, nodes.TemplateData) and node.data.startswith(MARKER_FLAG)


def _text(run: list[nodes.Expr], context: Context, location: Location) -> Node:
    parts: list[str | Node] = []
    for node in run:
        if isinstance(node, nodes.TemplateData):
            with context.inside(node):
                parts.append(Literal(node.data))
            continue
        parts.append(compile_expression(node, context, is_printed=True))
        if isinstance(node, nodes.Name):
            context.printed[node.name] = None
            if node.name in context.used:
                context.bare[node.name] = None
    return {"is": "text", "line": location.line, "parts": parts}


def _if(node: nodes.If, context: Context) -> Node:
    branches, set_by_each = [], []
    for branch in (node, *node.elif_):
        with nullcontext() if branch is node else context.branch():
            test = compile_expression(branch.test, context)
        with context.branch(), context.scope() as names:
            branches.append({"test": test, "body": compile_block(branch.body, context)})
        set_by_each.append(names)
    with context.branch(), context.scope() as names:
        otherwise = compile_block(node.else_, context)
    context.bind(names.intersection(*set_by_each))
    return {"is": "if", "branches": branches, "otherwise": otherwise}


def _set(target: nodes.Node, value: Node, context: Context, location: Location) -> Node:
    names, compiled = compile_target(target, context, location)
    context.assign(names)
    return {"is": "set", "target": compiled, "value": value}


def _with(node: nodes.With, context: Context, location: Location) -> Node:
    values = [compile_expression(each, context) for each in node.values]
    targets = [compile_target(each, context, location) for each in node.targets]
    with context.scope():
        context.assign([name for names, _ in targets for name in names])
        body = compile_block(node.body, context)
    return {"is": "with", "targets": [each for _, each in targets], "values": values, "body": body}
