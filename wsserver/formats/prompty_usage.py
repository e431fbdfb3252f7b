"""How a Prompty template uses its inputs."""

import re
from collections import ChainMap
from collections.abc import Sequence
from itertools import permutations
from typing import TypeGuard

from jinja2 import nodes

from wsserver.formats.jinja_source import FILTER_ALIASES
from wsserver.prompt.problems import Location
from wsserver.prompt.template import library, methods

_BEFORE_SPEAKER = re.compile(r"(?:\A|\n)[^\S\n]*+#?[^\S\n]*+\Z")
_AFTER_SPEAKER = re.compile(r"[^\S\n]*+:[^\S\n]*+\n")
_REFUSED: dict[type[nodes.Node], str] = {
    nodes.Extends: "{% extends %}",
    nodes.Include: "{% include %}",
    nodes.Import: "{% import %}",
    nodes.FromImport: "{% import %}",
    nodes.Scope: "{% autoescape %}",
}


class Usage:
    def __init__(self, tree: nodes.Template, start: Location) -> None:
        """Raises BrokenFile for what cannot be carried over."""
        self._start = start
        self.names = {node.name for node in tree.find_all(nodes.Name)}
        # Each variable that the template has not surely set, with the line of its first use.
        self.inputs: dict[str, int] = {}
        # What the use of an input shows that it must be.
        self.types: dict[str, str] = {}
        # Those that stand alone in `{{ }}`, and those that stand anywhere else.
        self.printed: set[str] = set()
        self.examined: set[str] = set()
        # Those that a test or `default` is applied to, which tells whether they were given.
        self.probed: set[str] = set()
        self.tested_for_none: dict[str, int] = {}
        # Those that are compared with a fixed value, each with that value.
        self.compared: dict[str, object] = {}
        self._in_expressions: set[str] = set()
        self._input_nodes: set[int] = set()
        self._visit(tree, tree, ChainMap())

    @property
    def only_printed_or_tested(self) -> set[str]:
        """The inputs that stand alone in `{{ }}`, and elsewhere at most alone in an `if`."""
        return self.printed - self._in_expressions

    def is_input(self, node: nodes.Node | None) -> TypeGuard[nodes.Name]:
        return id(node) in self._input_nodes

    def _location(self, node: nodes.Node) -> Location:
        return Location(self._start.file, self._start.line + node.lineno - 1)

    def _visit(self, node: nodes.Node, parent: nodes.Node, bound: ChainMap[str, None]) -> None:
        """`bound` has the names that the template has set by here, and gets those of `node`."""
        if refused := _refused(node):
            raise self._location(node).error(f"{refused} cannot be carried over")
        if isinstance(node, nodes.Name):
            if node.ctx != "load":
                bound[node.name] = None
            elif node.name not in bound and not _is_called(node, parent):
                self._note_input(node, parent)
            return
        outside, inside, implicit = _scopes(node)
        for child in outside:
            self._visit(child, node, bound)
        if isinstance(node, nodes.Macro):
            bound[node.name] = None
        for children in inside:
            scope = bound.new_child(dict.fromkeys(implicit))
            for child in children:
                self._visit(child, node, scope)
        if isinstance(node, nodes.Assign | nodes.AssignBlock):
            self._visit(node.target, node, bound)
        self._note_use(node, parent)

    def _note_input(self, node: nodes.Name, parent: nodes.Node) -> None:
        self._input_nodes.add(id(node))
        self.inputs.setdefault(node.name, self._location(node).line)
        (self.printed if isinstance(parent, nodes.Output) else self.examined).add(node.name)
        if not isinstance(parent, nodes.Output | nodes.If):
            self._in_expressions.add(node.name)

    def _note_use(self, node: nodes.Node, parent: nodes.Node) -> None:
        match node:
            case nodes.For() if is_history(node) and self.is_input(node.iter):
                self.types[node.iter.name] = "messages"
            case nodes.For(iter=value) | nodes.Filter(name="join", node=value):
                self._note_type(value, "list")
            case nodes.Getattr() if not _is_called(node, parent):
                self._note_type(node.node, "object")
            case nodes.Getitem(arg=nodes.Const(value=str())):
                self._note_type(node.node, "object")
            case nodes.Getitem():
                self._note_type(node.node, "list")
            case nodes.Filter(name="default" | "d") if self.is_input(node.node):
                self.probed.add(node.node.name)
            case nodes.Test() if self.is_input(node.node):
                self.probed.add(node.node.name)
                if node.name == "none":
                    self.tested_for_none.setdefault(node.node.name, self._location(node).line)
            case nodes.Compare(ops=[nodes.Operand(op=op, expr=right), *_]) if "in" not in op:
                for one, other in permutations([node.expr, right]):
                    if self.is_input(one) and isinstance(other, nodes.Const):
                        self.compared.setdefault(one.name, other.value)

    def _note_type(self, node: nodes.Node | None, kind: str) -> None:
        if self.is_input(node):
            self.types.setdefault(node.name, kind)


def _refused(node: nodes.Node) -> str | None:
    match node:
        case nodes.Filter(name=name) if FILTER_ALIASES.get(name, name) not in library.FILTER_NAMES:
            return f"the filter '{name}'"
        case nodes.Test(name=name) if name not in library.TEST_NAMES:
            return f"the test 'is {name}'"
        case nodes.Call(node=nodes.Getattr(node=nodes.Name(name="self"))):
            return None
        case nodes.Call(node=nodes.Getattr(attr=name)) if name not in methods.METHODS:
            return f"a call of '{name}'"
    return _REFUSED.get(type(node))


def _is_called(node: nodes.Node, parent: nodes.Node) -> bool:
    return isinstance(parent, nodes.Call) and parent.node is node


def _scopes(
    node: nodes.Node,
) -> tuple[Sequence[nodes.Node], Sequence[Sequence[nodes.Node]], set[str]]:
    """Its children in the outer scope, those in scopes of their own, and what those predefine."""
    of_macros = {"caller", "varargs", "kwargs"}
    match node:
        case nodes.For():
            test = [node.test] if node.test else []
            return [node.iter], [[node.target, *test, *node.body], node.else_], {"loop"}
        case nodes.If():
            return [node.test], [node.body, node.elif_, node.else_], set()
        case nodes.With():
            return node.values, [[*node.targets, *node.body]], set()
        case nodes.Macro():
            return [], [[*node.args, *node.defaults, *node.body]], of_macros
        case nodes.CallBlock():
            return [node.call], [[*node.args, *node.defaults, *node.body]], of_macros
        case nodes.Assign():
            return [node.node], [], set()
        case nodes.AssignBlock() | nodes.FilterBlock() | nodes.Block():
            return [], [[*node.iter_child_nodes(exclude=("target",))]], set()
    return [*node.iter_child_nodes()], [], set()


def text_at(parts: Sequence[nodes.Node], index: int) -> str:
    part = parts[index] if 0 <= index < len(parts) else None
    return part.data if isinstance(part, nodes.TemplateData) else ""


def _key(node: nodes.Node | None) -> object:
    match node:
        case nodes.Getattr(attr=key) | nodes.Getitem(arg=nodes.Const(value=key)):
            return key
    return None


def _holder(node: nodes.Node) -> str | None:
    match node:
        case nodes.Getattr(node=nodes.Name(name=name)) | nodes.Getitem(node=nodes.Name(name=name)):
            return name
    return None


def is_speaker_line(parts: Sequence[nodes.Node], index: int) -> bool:
    """Whether a line holds only something like `{{ value }}:`."""
    return (
        _BEFORE_SPEAKER.search(text_at(parts, index - 1)[-200:]) is not None
        and _AFTER_SPEAKER.match(text_at(parts, index + 1)) is not None
    )


def is_role(parts: Sequence[nodes.Node], index: int) -> bool:
    """Whether that value is called `role`. No other can start a message, as it may be a user's."""
    if index >= len(parts) or not is_speaker_line(parts, index):
        return False
    value: nodes.Node | None = parts[index]
    while isinstance(value, nodes.Filter):
        value = value.node
    return (value.name if isinstance(value, nodes.Name) else _key(value)) == "role"


def is_history(loop: nodes.Node) -> TypeGuard[nodes.For]:
    """Whether it writes each item's role and content, and nothing else."""
    match loop:
        case nodes.For(
            target=nodes.Name(name=item), body=[nodes.Output(nodes=parts)], else_=[], test=None
        ):
            places = [at for at, part in enumerate(parts) if not text_at(parts, at)]
            text = "".join(text_at(parts, at) for at in range(len(parts)))
            return (
                [_key(parts[at]) for at in places] == ["role", "content"]
                and all(_holder(parts[at]) == item for at in places)
                and is_role(parts, places[0])
                and "".join(text.split()) in (":", "#:")
            )
    return False
