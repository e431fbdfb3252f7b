"""Runs `include`, `import` and `extends`."""

from wsserver.prompt.template.closures.builder import Builder, Builders
from wsserver.prompt.template.rendering import FullRendering, Rendering, Step, new_scope
from wsserver.prompt.template.runtime import Namespace, look_up
from wsserver.prompt.template.tree import Node


def _extends(node: Node, build: Builder) -> Step:
    setting_up, parent = build.each(node["setUp"]), build.partial(node["piece"])

    def run_parent(rendering: FullRendering) -> None:
        rendering.capture(setting_up, rendering.values)
        for step in parent:
            step(rendering)

    return run_parent


def _include(node: Node, build: Builder) -> Step:
    steps, shares = [] if node["piece"] is None else build.partial(node["piece"]), node["shares"]

    def run_partial(rendering: Rendering) -> None:
        if isinstance(rendering, FullRendering):
            _run_apart(rendering, steps, shares)
            return
        for step in steps:
            step(rendering)

    return run_partial


def _import(node: Node, build: Builder) -> Step:
    steps, shares = build.partial(node["piece"]), node["shares"]
    exported, wanted = node["exported"], node["wanted"]

    def run_import(rendering: FullRendering) -> None:
        module, values = Namespace(), rendering.values

        def export(rendering: FullRendering) -> None:
            scope = rendering.values
            module.update({name: scope[name] for name in exported if name in scope})

        rendering.capture([lambda each: _run_apart(each, [*steps, export], shares)], values)
        for here, there in wanted:
            values[here] = module if there is None else look_up(module, there, rendering.dialect)

    return run_import


def _run_apart(rendering: FullRendering, steps: list[Step], shares: bool) -> None:
    """With its own variables and blocks. With `shares`, it starts from the caller's variables."""
    outer = rendering.root, rendering.blocks
    rendering.root = new_scope(rendering, rendering.values if shares else rendering.empty)
    rendering.blocks = {}
    try:
        rendering.run(steps, rendering.root)
    finally:
        rendering.root, rendering.blocks = outer


BUILDERS: Builders = {"extends": _extends, "include": _include, "import": _import}
