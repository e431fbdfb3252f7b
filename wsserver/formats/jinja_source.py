"""Writes the nodes of a parsed Jinja template as source again."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import orjson
from jinja2 import nodes

# Nunjucks calls `tojson` `dump`.
FILTER_ALIASES = {"d": "default", "count": "length", "dump": "tojson"}
_COMPARISONS = {
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "lteq": "<=",
    "gt": ">",
    "gteq": ">=",
    "in": "in",
    "notin": "not in",
}
_ATOMS = (nodes.Name, nodes.Literal, nodes.Getattr, nodes.Getitem, nodes.Call)


class Writer:
    def __init__(self, name_of: Callable[[nodes.Name], str]) -> None:
        self._name_of = name_of

    def statement(self, node: nodes.Node) -> Iterator[str | Sequence[nodes.Node]]:
        """What stands inside each of its tags, and between them the bodies, for the caller."""
        source = self.expression
        match node:
            case nodes.If():
                for branch in (node, *node.elif_):
                    yield f"{'if' if branch is node else 'elif'} {source(branch.test)}"
                    yield branch.body
                yield from ("else", node.else_, "endif") if node.else_ else ("endif",)
            case nodes.For():
                # Without brackets, an `if` in the collection would be read as the loop's own.
                is_choice = isinstance(node.iter, nodes.CondExpr)
                collection = self.operand(node.iter) if is_choice else source(node.iter)
                test = f" if {source(node.test)}" if node.test else ""
                recursive = " recursive" if node.recursive else ""
                yield f"for {source(node.target)} in {collection}{test}{recursive}"
                yield node.body
                yield from ("else", node.else_, "endfor") if node.else_ else ("endfor",)
            case nodes.Block():
                yield from (f"block {node.name}{' scoped' * node.scoped}", node.body, "endblock")
            case nodes.Assign():
                yield f"set {source(node.target)} = {source(node.node)}"
            case nodes.AssignBlock():
                filters = f" | {source(node.filter)}" if node.filter else ""
                yield from (f"set {source(node.target)}{filters}", node.body, "endset")
            case nodes.FilterBlock():
                yield from (f"filter {source(node.filter)}", node.body, "endfilter")
            case nodes.With():
                pairs = zip(node.targets, node.values, strict=True)
                settings = ", ".join(f"{source(name)} = {source(value)}" for name, value in pairs)
                yield from (f"with {settings}", node.body, "endwith")
            case nodes.Macro():
                yield from (f"macro {node.name}({self._parameters(node)})", node.body, "endmacro")
            case nodes.CallBlock():
                yield f"call({self._parameters(node)}) {source(node.call)}"
                yield from (node.body, "endcall")
            case _:
                raise TypeError(type(node).__name__)

    def operand(self, node: nodes.Node) -> str:
        source = self.expression(node)
        return source if isinstance(node, _ATOMS) else f"({source})"

    def expression(self, node: nodes.Node) -> str:
        source, operand = self.expression, self.operand
        match node:
            case nodes.Name():
                return self._name_of(node)
            case nodes.NSRef():
                return f"{node.name}.{node.attr}"
            case nodes.Const():
                return "none" if node.value is None else orjson.dumps(node.value).decode()
            case nodes.Tuple():
                return f"({self._list(node.items)}{',' * (len(node.items) == 1)})"
            case nodes.List():
                return f"[{self._list(node.items)}]"
            case nodes.Dict():
                pairs = (f"{source(pair.key)}: {source(pair.value)}" for pair in node.items)
                return f"{{{', '.join(pairs)}}}"
            case nodes.Getattr():
                return f"{operand(node.node)}.{node.attr}"
            case nodes.Getitem(arg=nodes.Slice() as cut):
                ends = (operand(end) if end else "" for end in (cut.start, cut.stop, cut.step))
                return f"{operand(node.node)}[{':'.join(ends).removesuffix(':')}]"
            case nodes.Getitem():
                return f"{operand(node.node)}[{operand(node.arg)}]"
            case nodes.Not():
                return f"not {operand(node.node)}"
            case nodes.UnaryExpr():
                return f"{node.operator}{operand(node.node)}"
            case nodes.BinExpr():
                return f"{operand(node.left)} {node.operator} {operand(node.right)}"
            case nodes.Concat():
                return " ~ ".join(map(operand, node.nodes))
            case nodes.CondExpr():
                otherwise = f" else {operand(node.expr2)}" if node.expr2 else ""
                return f"{operand(node.expr1)} if {operand(node.test)}{otherwise}"
            case nodes.Compare():
                chain = [f"{_COMPARISONS[each.op]} {operand(each.expr)}" for each in node.ops]
                return " ".join([operand(node.expr), *chain])
            case nodes.Test():
                return f"{operand(node.node)} is {node.name}{self._arguments(node)}"
            case nodes.Filter():
                return self._filter(node)
            case nodes.Call():
                return f"{operand(node.node)}{self._arguments(node) or '()'}"
        raise TypeError(type(node).__name__)

    def _filter(self, node: nodes.Filter) -> str:
        call = FILTER_ALIASES.get(node.name, node.name) + self._arguments(node)
        # The first filter of a block has no value, and so the chain can have no brackets.
        if node.node is None:
            return call
        is_chain = isinstance(node.node, nodes.Filter)
        return f"{self.expression(node.node) if is_chain else self.operand(node.node)} | {call}"

    def _list(self, items: Iterable[nodes.Node]) -> str:
        return ", ".join(map(self.expression, items))

    def _arguments(self, node: nodes.Call | nodes.Filter | nodes.Test) -> str:
        given = [*map(self.operand, node.args)]
        given += [f"*{self.operand(node.dyn_args)}"] if node.dyn_args else []
        given += [f"{pair.key}={self.operand(pair.value)}" for pair in node.kwargs]
        given += [f"**{self.operand(node.dyn_kwargs)}"] if node.dyn_kwargs else []
        return f"({', '.join(given)})" if given else ""

    def _parameters(self, node: nodes.Macro | nodes.CallBlock) -> str:
        defaults = [f"={self.operand(default)}" for default in node.defaults]
        defaults = [""] * (len(node.args) - len(defaults)) + defaults
        return ", ".join(name.name + end for name, end in zip(node.args, defaults, strict=True))
