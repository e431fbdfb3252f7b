"""How templates use their values, as far as is needed to make up values that suit them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, takewhile
from typing import Any

from jinja2 import nodes

from wsserver.prompt.arguments import MEDIA_TYPES
from wsserver.prompt.template.library import STRUCTURED_FILTERS
from wsserver.prompt.template.methods import OBJECT_METHODS

_MAX_DEPTH = 8
_MAX_CONSTANTS = 50
_SAMPLES: dict[str, Any] = {
    "string": "text",
    "integer": 1,
    "number": 1,
    "boolean": True,
    "messages": [{"role": "user", "content": "text"}],
    **dict.fromkeys(MEDIA_TYPES, "https://example.com/a.png"),
}
_KEEPING_VALUES = {
    *("default", "d", "list", "reverse", "unique", "sort", "select", "reject"),
    *("selectattr", "rejectattr", "lower", "trim"),
}
LEFT_OUT = object()


@dataclass
class Use:
    """How the templates use a value."""

    keys: dict[Any, "Use"] = field(default_factory=dict)
    item: "Use | None" = None
    is_number: bool = False
    # What it is compared with, which may choose a branch.
    constants: list[Any] = field(default_factory=list)
    depth: int = 0

    def sample(self, kind: str = "any") -> Any:
        if kind in _SAMPLES:
            return _SAMPLES[kind]
        if kind == "list" or (kind == "any" and self.item and not self.keys):
            return [(self.item or Use()).sample()] * 2
        if kind == "object" or self.keys:
            return {key: use.sample() for key, use in self.keys.items()}
        return 1 if self.is_number else "text"

    def variations(self, sample: Any) -> Iterator[Any]:
        """The sample, with one part different or absent in each."""
        # A text that is searched for, or a length, says nothing of what a list can be instead.
        yield from () if isinstance(sample, list | dict) else self.constants
        if isinstance(sample, bool):
            yield not sample
        elif isinstance(sample, list):
            yield []
            yield from ([each] for each in (self.item or Use()).variations(sample[0]))
        elif isinstance(sample, dict):
            for key in sample:
                for each in chain([LEFT_OUT], self.keys.get(key, Use()).variations(sample[key])):
                    yield changed(sample, key, each)


def changed(values: dict[str, Any], key: str, value: Any) -> dict[str, Any]:
    return {k: v for k, v in (values | {key: value}).items() if v is not LEFT_OUT}


class Uses:
    """Fills in `root`. Unless it `adds_values`, it only says more of those that are there."""

    def __init__(self, root: Use, adds_values: bool) -> None:
        self._root = root
        self._adds_values = adds_values
        # What the template's own names stand for. Scopes are ignored, as each call is tried anyway.
        self._names: dict[str, Use | None] = {}
        self._macros: dict[str, nodes.Macro] = {}
        self._methods: set[int] = set()

    def read(self, body: list[nodes.Node]) -> None:
        found = [*nodes.Template(body).find_all(nodes.Node)]
        self._macros = {each.name: each for each in found if isinstance(each, nodes.Macro)}
        self._methods = {id(each.node) for each in found if isinstance(each, nodes.Call)}
        # Twice, since a macro's body comes before the calls that say what its parameters are.
        for node in found * (2 if self._macros else 1):
            self._note(node)

    def _note(self, node: nodes.Node) -> None:
        match node:
            case nodes.For(target=nodes.Name(name=name)):
                self._names[name] = self._item(self._use(node.iter))
            case nodes.Assign(target=nodes.Name(name=name)):
                self._names[name] = self._use(node.node)
            case nodes.Call(node=nodes.Name(name=name) | nodes.Getattr(attr=name)) if (
                name in self._macros
            ):
                for parameter, given in zip(self._macros[name].args, node.args, strict=False):
                    self._names[parameter.name] = self._use(given)
            case nodes.Call(node=nodes.Getattr(node=holder, attr=name)) if name in OBJECT_METHODS:
                key = getattr(node.args[0], "value", None) if node.args else None
                self._key(self._use(holder), key if isinstance(key, str) else "key")
            case nodes.Filter(name="items" | "dictsort"):
                self._key(self._use(node.node), "key")
            case nodes.Filter(name=name) if name in STRUCTURED_FILTERS:
                self._item(self._use(node.node))
            case nodes.Filter(name="round" | "abs" | "filesizeformat"):
                self._note_number(node.node)
            case nodes.Filter(name="format") | nodes.Call(node=nodes.Name(name="range")):
                for each in node.args:
                    self._note_number(each)
            case nodes.Compare(expr=left, ops=[nodes.Operand(expr=right), *_]):
                self._note_comparison(left, right)
                self._note_comparison(right, left)
            case nodes.BinExpr(left=left, right=right, operator=operator):
                is_text = any(isinstance(getattr(e, "value", 0), str) for e in (left, right))
                if operator not in ("and", "or") and not is_text:
                    self._note_number(left)
                    self._note_number(right)
            case _:
                self._use(node)

    def _note_number(self, node: nodes.Node | None) -> None:
        if use := self._use(node):
            use.is_number = True

    def _note_comparison(self, one: nodes.Node, other: nodes.Node) -> None:
        items = other.items if isinstance(other, nodes.List | nodes.Tuple) else [other]
        if use := self._use(one):
            for value in (each.value for each in items if isinstance(each, nodes.Const)):
                is_number = type(value) in (int, float) and abs(value) < 2**53
                use.is_number |= is_number
                wanted = [value, value + 1, value - 1] if is_number else [value]
                if (is_number or isinstance(value, str | bool)) and len(
                    use.constants
                ) < _MAX_CONSTANTS:
                    use.constants += [each for each in wanted if each not in use.constants]

    def _item(self, use: Use | None) -> Use | None:
        if use and not use.item and self._adds_values and use.depth < _MAX_DEPTH:
            use.item = Use(depth=use.depth + 1)
        return use and use.item

    def _key(self, use: Use | None, key: str) -> Use | None:
        if use and self._adds_values and use.depth < _MAX_DEPTH:
            use.keys.setdefault(key, Use(depth=use.depth + 1))
        return use and use.keys.get(key)

    def _use(self, node: nodes.Node | None, depth: int = 0) -> Use | None:
        if depth == _MAX_DEPTH:
            return None
        match node:
            case nodes.Name(name=name):
                return self._names[name] if name in self._names else self._key(self._root, name)
            case nodes.Getattr() if id(node) in self._methods:
                return None
            case nodes.Getattr(attr=key) | nodes.Getitem(arg=nodes.Const(value=str(key))):
                return self._key(self._use(node.node, depth + 1), key)
            case nodes.Getitem(arg=nodes.Const()) | nodes.Filter(name="first" | "last"):
                return self._item(self._use(node.node, depth + 1))
            case nodes.Getitem(arg=nodes.Name() | nodes.Getattr()):
                return self._key(self._use(node.node, depth + 1), _SAMPLES["string"])
            case nodes.Filter(name=name) if name not in _KEEPING_VALUES:
                return None
            case nodes.Getitem(arg=nodes.Slice()) | nodes.Filter():
                return self._use(node.node, depth + 1)
        return None


def surely_looked_into(bodies: Sequence[list[nodes.Node]]) -> Iterator[str]:
    """The variables, set nowhere, that every rendering of the first body asks for a key."""
    names = nodes.Template([*chain(*bodies)]).find_all(nodes.Name)
    assigned = {each.name for each in names if each.ctx != "load"}
    # What follows `extends` is not written.
    waiting = [*takewhile(lambda node: not isinstance(node, nodes.Extends), bodies[0])]
    while waiting:
        match node := waiting.pop():
            case nodes.Getattr(node=nodes.Name(name=name)) if name not in assigned:
                yield name
            case nodes.Getitem(node=nodes.Name(name=name)) if name not in assigned:
                yield name
            case nodes.If(test=first) | nodes.CondExpr(test=first) | nodes.For(iter=first):
                waiting.append(first)
            case nodes.And(left=first) | nodes.Or(left=first) | nodes.Compare(expr=first):
                waiting.append(first)
            case nodes.Output() | nodes.Assign() | nodes.Expr():
                waiting += node.iter_child_nodes()
