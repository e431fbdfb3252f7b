"""Runs filters, tests, and calls of macros, methods and functions."""

from collections.abc import Callable
from typing import Any

from wsserver.prompt.template import library, methods
from wsserver.prompt.template.closures.builder import Builder, Builders
from wsserver.prompt.template.filters import FILTERS
from wsserver.prompt.template.methods import Arguments, Keywords
from wsserver.prompt.template.rendering import Expression, FullRendering
from wsserver.prompt.template.runtime import (
    OPERAND_ERRORS,
    OWN_CODE_HINT,
    Function,
    TypeMismatch,
    items_of,
    type_mismatch,
)
from wsserver.prompt.template.tree import Node

Operands = Callable[[FullRendering], tuple[Arguments, Keywords]]


def _operands(node: Node, build: Builder) -> Operands:
    positional = build.each(node["args"])
    named = {name: build.one(each) for name, each in node["named"].items()}
    more, more_named = build.optional(node["more"]), build.optional(node["moreNamed"])

    def operands(rendering: FullRendering) -> tuple[Arguments, Keywords]:
        args = [each(rendering) for each in positional]
        kwargs = {name: each(rendering) for name, each in named.items()}
        if more:
            args += items_of(rendering.budget, more(rendering))
        if more_named:
            given = more_named(rendering)
            keys = items_of(rendering.budget, given)
            if not (isinstance(given, dict) and all(type(key) is str for key in keys)):
                raise TypeMismatch("'**' takes an object")
            kwargs |= given
        return args, kwargs

    return operands


def _filter(node: Node, build: Builder) -> Expression:
    name, path, location = node["name"], node["path"], build.location(node)
    value, operands = build.one(node["value"]), _operands(node, build)

    def apply(rendering: FullRendering) -> Any:
        try:
            given, (args, kwargs) = value(rendering), operands(rendering)
            if path:
                return library.apply_to_attribute(rendering, name, given, args, kwargs, path)
            return library.apply_filter(rendering, name, given, args, kwargs)
        except OPERAND_ERRORS as reason:
            raise type_mismatch(location, reason) from None

    return apply


def _own_filter(node: Node, build: Builder) -> Expression:
    name, function, location = node["name"], FILTERS[node["name"]], build.location(node)
    value, rest = build.one(node["value"]), build.each(node["args"])
    count, last = len(rest), rest[-1] if rest else value

    def apply(rendering: Any) -> Any:
        try:
            if rendering.is_full:
                args = [operand(rendering) for operand in rest]
                return library.apply_filter(rendering, name, value(rendering), args, {})
            # The usual cases are written out, as building a list would double their cost.
            if count == 0:
                return function(rendering.budget, value(rendering))
            if count == 1:
                return function(rendering.budget, value(rendering), last(rendering))
            return function(rendering.budget, value(rendering), *[each(rendering) for each in rest])
        except OPERAND_ERRORS as reason:
            raise type_mismatch(location, reason) from None

    return apply


def _test(node: Node, build: Builder) -> Expression:
    name, location = node["name"], build.location(node)
    value, operands = build.one(node["value"]), _operands(node, build)

    def test(rendering: FullRendering) -> bool:
        try:
            tested, (args, kwargs) = value(rendering), operands(rendering)
            return library.apply_test(rendering, name, tested, [*args, *kwargs.values()])
        except OPERAND_ERRORS as reason:
            raise type_mismatch(location, reason) from None

    return test


def _call(node: Node, build: Builder) -> Expression:
    invoke, operands = _callee(node, build), _operands(node, build)
    caller, location = build.optional(node["caller"]), build.location(node)

    def call(rendering: FullRendering) -> Any:
        try:
            args, kwargs = operands(rendering)
            if caller:
                kwargs["caller"] = caller(rendering)
            return invoke(rendering, args, kwargs)
        except OPERAND_ERRORS as reason:
            raise type_mismatch(location, reason) from None

    return call


def _callee(node: Node, build: Builder) -> Callable[[FullRendering, Arguments, Keywords], Any]:
    name = node["name"]
    if node["is"] == "block-call":
        return lambda rendering, *given: rendering.block_function(name, 0).call(*given)
    if node["is"] == "method":
        value = build.one(node["of"])
        return lambda rendering, args, kwargs: methods.call_method(
            rendering, value(rendering), name, args, kwargs
        )
    return lambda rendering, args, kwargs: _call_name(rendering, name, args, kwargs)


def _call_name(rendering: FullRendering, name: str, args: Arguments, kwargs: Keywords) -> Any:
    rendering.budget.spend_steps(1)
    found = rendering.values.get(name)
    if name == "loop" and isinstance(found, dict):
        found = found.get("recurse")
    if type(found) is Function:
        return found.call(args, kwargs)
    if name in methods.GLOBALS:
        return methods.GLOBALS[name](rendering, args, kwargs)
    raise TypeMismatch(f"'{name}' is not a macro here. {OWN_CODE_HINT}")


BUILDERS: Builders = {
    "filter": _filter,
    "own-filter": _own_filter,
    "test": _test,
    **dict.fromkeys(("call", "method", "block-call"), _call),
}
