"""Writes a Nunjucks template as ours. Only what means the same in both languages is accepted."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from jinja2 import Environment, TemplateSyntaxError, nodes
from jinja2.visitor import NodeTransformer

from wsserver.formats.jinja_source import Writer
from wsserver.formats.prompty_usage import Usage
from wsserver.formats.translation import Translation
from wsserver.prompt.problems import Location

_JINJA = Environment(keep_trailing_newline=True)
_SAME_NODES = (
    *(nodes.Template, nodes.Output, nodes.TemplateData, nodes.If, nodes.Assign, nodes.AssignBlock),
    *(nodes.Name, nodes.List, nodes.Getattr, nodes.Getitem, nodes.CondExpr, nodes.Compare),
    *(nodes.Operand, nodes.And, nodes.Or, nodes.Not, nodes.Concat, nodes.Add, nodes.Const),
)
# Each with the most arguments that mean the same.
_SAME_FILTERS = {"default": 2, "d": 2, "replace": 2, "join": 1, "dump": 1} | dict.fromkeys(
    ("length", "lower", "upper", "capitalize", "trim", "first", "last"), 0
)
_NOT_FROM_A_CASE = {
    "env": "it reads the environment, which is never copied; use a variable in place of 'env'",
    "_conversation": "it reads earlier cases' answers; use an argument of type messages",
}
_NOTHING = re.compile("(?!)")
_TAG_START = re.compile(r"\{[{%#]")


def has_tags(text: str) -> bool:
    return _TAG_START.search(text) is not None


class Template:
    def __init__(self, source: str, at: Location) -> None:
        """Raises BrokenFile."""
        self._at = at
        with self._refusing_bad_templates():
            self._tree = _Adapter(at).visit(_JINJA.parse(source))
            self.usage = Usage(self._tree, at)
            words = {text for _, kind, text in _JINJA.lex(source) if kind == "name"}
        for word in sorted(words & {"True", "False", "None"}):
            raise at.error(f"Nunjucks takes '{word}' for a variable; write '{word.lower()}'")
        for name in self.usage.inputs.keys() & _NOT_FROM_A_CASE:
            raise at.error(_NOT_FROM_A_CASE[name])
        conditions = (each.test for each in self._tree.find_all((nodes.If, nodes.CondExpr)))
        # The variables that it is written to do without.
        self.optional = self.usage.probed | {c.name for c in conditions if self.usage.is_input(c)}

    @contextmanager
    def _refusing_bad_templates(self) -> Iterator[None]:
        try:
            yield
        except TemplateSyntaxError as error:
            reason = f"line {error.lineno} of its template cannot be read: {error.message}"
            raise self._at.error(reason) from None
        except (RecursionError, ValueError, SyntaxError, TypeError):
            raise self._at.error("its template nests too deeply, or has a bad constant") from None

    def write(self, out: Translation, is_exact: bool) -> None:
        """Its arguments have been declared. Unless `is_exact`, blank lines at its ends are lost."""
        writer = Writer(lambda n: out.arguments[n.name].name if self.usage.is_input(n) else n.name)
        texts = [*self._tree.find_all(nodes.TemplateData)]
        ends = {id(each) for each in texts[:1] + texts[-1:]}

        def block(body: Sequence[nodes.Node]) -> None:
            for node in body:
                if isinstance(node, nodes.Output):
                    block(node.nodes)
                elif isinstance(node, nodes.TemplateData) and is_exact and id(node) in ends:
                    [*out.exact_placeholders(_NOTHING, node.data)]
                elif isinstance(node, nodes.TemplateData):
                    out.text(node.data)
                elif isinstance(node, nodes.Expr):
                    out.syntax(f"{{{{ {writer.expression(node)} }}}}")
                else:
                    for piece in writer.statement(node):
                        out.syntax(f"{{% {piece} %}}") if isinstance(piece, str) else block(piece)

        with self._refusing_bad_templates():
            block(self._tree.body)

    def differences(self, variables: Mapping[str, Any]) -> Iterator[str]:
        """Where JavaScript makes another text of these values than we do."""
        return _differences(self._tree, {name: [value] for name, value in variables.items()})


class _Adapter(NodeTransformer):
    def __init__(self, at: Location) -> None:
        self._at = at

    def visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> Any:
        match node := self.generic_visit(node):
            case nodes.Getattr(node=nodes.Name(name="loop")):
                return node
            case nodes.Not(node=nodes.Compare()):
                what = "a 'not' before a comparison"
            case nodes.For() if any(node.find_all((nodes.Assign, nodes.AssignBlock))):
                what = "a 'set' inside a loop"
            case nodes.Getattr(attr="length", node=value):
                return nodes.Filter(value, "length", [], [], None, None, lineno=node.lineno)
            case nodes.Filter(name="safe", node=nodes.Node() as value):
                return value
            case nodes.Name(name="null"):
                return nodes.Const(None, lineno=node.lineno)
            case nodes.For(test=None, recursive=False):
                if isinstance(node.target, nodes.Tuple):
                    items = nodes.Getattr(node.iter, "items", "load", lineno=node.lineno)
                    node.iter = nodes.Call(items, [], [], None, None, lineno=node.lineno)
                return node
            case nodes.Filter(name=name, args=given, kwargs=named):
                if not named and len(given) <= _SAME_FILTERS.get(name, -1):
                    return node
                what = f"the filter '{name}'"
            case nodes.Test(name="defined" | "undefined") | nodes.Tuple(ctx="store"):
                return node
            case nodes.Sub(left=nodes.Const()) | nodes.Sub(right=nodes.Const()):
                return node
            case _ if isinstance(node, _SAME_NODES):
                return node
            case nodes.BinExpr() | nodes.UnaryExpr():
                what = f"the operator '{node.operator}'"
            case _:
                what = f"a '{type(node).__name__.lower()}'"
        raise self._at.error(
            f"line {node.lineno} of its template has {what}, which may mean something else here; "
            f"rewrite that part"
        )


def _differences(node: nodes.Node, known: dict[str, list[Any]]) -> Iterator[str]:
    """`known` has every value that each name takes."""

    def any_is(part: nodes.Node | None, *values: object) -> bool:
        return any(type(a) is type(b) and a == b for a in _values(part, known) for b in values)

    match node:
        case nodes.Output(nodes=parts) | nodes.Concat(nodes=parts):
            if any(isinstance(v, list | dict | None) for p in parts for v in _values(p, known)):
                yield "a list, an object or null prints as JSON here, unlike in promptfoo"
        case (
            nodes.If(test=part)
            | nodes.CondExpr(test=part)
            | nodes.Not(node=part)
            | nodes.And(left=part)
            | nodes.Or(left=part)
        ) if any_is(part, [], {}):
            yield "an empty list or object is false here, and true in promptfoo"
        case nodes.Filter(name="default" | "d", node=part, args=[_]) | nodes.Test(node=part):
            if isinstance(part, nodes.Name) and any_is(part, ""):
                yield 'a variable that is "" counts as not given here, unlike in promptfoo'
        case nodes.Compare(expr=left, ops=[nodes.Operand(op="eq" | "ne", expr=right), *_]):
            kinds = {type(value) for part in (left, right) for value in _values(part, known)}
            if str in kinds and kinds & {int, float, bool}:
                yield "text never equals a number here, unlike in promptfoo"
        case nodes.Filter(name="length", node=part):
            if any(isinstance(each, dict) for each in _values(part, known)):
                yield "the length of an object may be another here than in promptfoo"
        case nodes.For(target=nodes.Name(name=name)):
            if any(isinstance(each, dict) for each in _values(node.iter, known)):
                yield "a loop over an object gives its keys here, and nothing in promptfoo"
            lists = [each for each in _values(node.iter, known) if isinstance(each, list)]
            known = known | {name: [item for each in lists for item in each]}
        case nodes.Assign(target=nodes.Name(name=name)):
            known[name] = _values(node.node, known)
    for child in node.iter_child_nodes():
        yield from _differences(child, known)


def _values(node: nodes.Node | None, known: dict[str, list[Any]]) -> list[Any]:
    match node:
        case nodes.Name(name=name):
            return known.get(name, [])
        case nodes.Const(value=value):
            return [value]
        case nodes.And() | nodes.Or():
            return _values(node.right, known)
        case nodes.Filter(name="default" | "d"):
            return _values(node.node, known)
        case nodes.Getattr(attr=key) | nodes.Getitem(arg=nodes.Const(value=key)):
            holders = _values(node.node, known)
            holders = [dict(enumerate(h)) if isinstance(h, list) else h for h in holders]
            return [each[key] for each in holders if isinstance(each, dict) and key in each]
    return []
