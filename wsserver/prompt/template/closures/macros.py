"""Runs the parts of a template that run later, or elsewhere: macros and blocks."""

from typing import Any

from wsserver.prompt.template.closures.builder import Builder, Builders
from wsserver.prompt.template.rendering import Expression, FullRendering, Step, new_scope
from wsserver.prompt.template.runtime import Function, TypeMismatch, type_mismatch
from wsserver.prompt.template.tree import Node


def _captured(node: Node, build: Builder) -> Expression:
    steps = build.each(node["body"])
    return lambda rendering: rendering.capture(steps, new_scope(rendering, rendering.values))


def _macro(node: Node, build: Builder) -> Expression:
    name, parameters, special = node["name"], node["parameters"], node["special"]
    defaults = {key: build.one(each) for key, each in node["defaults"].items()}
    cost, body = node["steps"], build.each(node["body"])

    def make(rendering: FullRendering) -> Function:
        # Not a copy: a macro sees what is set beside it later, such as the next macro.
        outer = rendering.values

        def call(args: list[Any], kwargs: dict[str, Any]) -> str:
            rendering.budget.spend_steps(cost)
            given = dict(zip(parameters, args, strict=False))
            for key in (*parameters[len(args) :], *(["caller"] if "caller" in special else ())):
                if key in kwargs:
                    given[key] = kwargs.pop(key)
            if len(args) > len(parameters) and "varargs" not in special:
                raise TypeMismatch(f"the macro '{name}' takes at most {len(parameters)} values")
            if kwargs and "kwargs" not in special:
                raise TypeMismatch(f"the macro '{name}' cannot be given '{next(iter(kwargs))}'")
            scope = new_scope(rendering, outer)
            for key in (*parameters, *special):
                scope.pop(key, None)
            extras = {"varargs": tuple(args[len(parameters) :]), "kwargs": kwargs}
            scope.update({key: extras[key] for key in special if key in extras}, **given)

            def fill_in(rendering: FullRendering) -> None:
                for key, default in defaults.items():
                    if key not in given:
                        scope[key] = default(rendering)

            return rendering.capture([fill_in, *body], scope)

        return Function(name, call)

    return make


def _block(node: Node, build: Builder) -> Step:
    name, is_scoped, is_required = node["name"], node["scoped"], node["required"]
    location = build.location(node)

    def run(rendering: FullRendering) -> None:
        # A macro that holds a block may be called from another template.
        generations = rendering.blocks.get(name, [])
        if len(generations) <= is_required:
            raise type_mismatch(location, f"no template fills the block '{name}'")
        scope = rendering.block_scope(name, 0, rendering.values if is_scoped else None)
        rendering.run(generations[0], scope)

    return run


BUILDERS: Builders = {"captured": _captured, "macro": _macro, "block": _block}
