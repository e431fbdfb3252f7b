"""The value of `expression`: a condition in our template language, where nothing may be missing."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from jinja2 import nodes
from jinja2.visitor import NodeTransformer

from wsserver.errors import InvalidArguments
from wsserver.limits import Budget, Limits
from wsserver.prompt.cases import guards
from wsserver.prompt.files import reader_of
from wsserver.prompt.problems import BrokenFile, Location, did_you_mean
from wsserver.prompt.template.calls import as_written, check_calls
from wsserver.prompt.template.closures import builder_for
from wsserver.prompt.template.context import Context
from wsserver.prompt.template.dialect import NATIVE
from wsserver.prompt.template.expressions import compile_expression
from wsserver.prompt.template.library import COMPARING_TESTS
from wsserver.prompt.template.rendering import Expression, FullRendering
from wsserver.prompt.template.runtime import Function
from wsserver.prompt.template.syntax import parse

OUTPUT = "output"
MAX_LENGTH = 2000
# No template can write a name that starts so.
_GUARD = "guard "
_COMPARING = ("eq", "equalto", "==", "ne", "!=")
_ORDERING = ("lt", "lteq", "gt", "gteq")
_SEARCHING = ("count", "find", "rfind")
# They take a text's characters for its items.
_OF_ITEMS = ("length", "count", "list", "unique", "sort", "select", "reject", "first", "last")
_OF_TEXT = ("trim", "lower", "upper", "title", "capitalize", "replace", "wordcount", "striptags")
_ASKING = ("defined", "undefined")
# Where a filter takes the key to read from each item, if that is not given by name.
_KEY_AT = {"selectattr": 0, "rejectattr": 0, "groupby": 0, "sum": 0, "join": 1, "sort": 2}
_KEY_AT |= dict.fromkeys(("min", "max", "unique"), 1)
_PLACE = Location("the expression")


class _Condition(NamedTuple):
    evaluate: Expression
    names: frozenset[str]


def variables_in(text: str, known: Collection[str]) -> frozenset[str]:
    """Those that it reads. Raises ValueError, with words that complete "'expression' ..."."""
    names = _compiled(text).names - {OUTPUT}
    for name in sorted(names.difference(known)):
        hint = "; write 'none'" if name == "null" else did_you_mean(name, [OUTPUT, *known])
        raise ValueError(
            f"has '{name}', which is neither 'output' nor one of the case's vars{hint}"
        )
    return names


def holds(
    text: str, output: Any, variables: Mapping[str, Any], budget: Budget, earlier_text: str = ""
) -> bool:
    """Raises InvalidArguments or LimitExceeded."""
    guarding = guards.Guards(output, earlier_text, budget)

    def function(name: str) -> Function:
        return Function("", lambda args, kwargs: getattr(guarding, name)(*args))

    functions = {_GUARD + name: function(name) for name in guards.NAMES}
    rendering = FullRendering({**variables, OUTPUT: output, **functions}, budget, {}, NATIVE)
    try:
        outcome = _compiled(text).evaluate(rendering)
    except InvalidArguments as error:
        raise InvalidArguments(error.message.rpartition(f"{_PLACE}: ")[2]) from None
    if not isinstance(outcome, bool):
        raise InvalidArguments("it gives neither true nor false; compare its value with something")
    return outcome


@lru_cache(maxsize=256)
def _compiled(text: str) -> _Condition:
    if len(text) > MAX_LENGTH:
        raise ValueError(f"takes up to {MAX_LENGTH:,} characters")
    if "{{" in text:
        raise ValueError("takes no {{ }}; write the condition and its variables with no braces")
    settings = NATIVE.settings._replace(markers=False)
    context = Context(_PLACE.file, {}, reader_of({}), Limits(), NATIVE, settings)
    context.bind([_GUARD + name for name in guards.NAMES])
    try:
        match parse(f"{{{{ {' '.join(text.splitlines())} }}}}", _PLACE, NATIVE, settings).body:
            case [nodes.Output(nodes=[node])]:
                tree = compile_expression(_Guarding().visit(node), context)
                evaluate = builder_for(context.piece({})).one(tree)
            case _:
                raise ValueError("takes one condition")
        check_calls(context)
    except BrokenFile as broken:
        reason = broken.problem.message.partition("; if this")[0].partition(" If it is")[0]
        raise ValueError(f"cannot be read: {reason}") from None
    except RecursionError:
        raise ValueError("is nested too deeply") from None
    if context.traits.changes_values:
        raise ValueError("cannot change a list or an object")
    return _Condition(evaluate, frozenset(context.used))


def _guarded(guard: str, node: nodes.Node, detail: nodes.Node) -> Any:
    return nodes.Call(
        nodes.Name(_GUARD + guard, "load"), [node, detail], [], None, None
    ).set_lineno(1)


def _as_truth(node: nodes.Node) -> Any:
    return _guarded("is_plainly_true_or_false", node, nodes.Const(None))


def _key_path_of(node: nodes.Node | None) -> str | None:
    """If it reads a key, with or without a fallback."""
    match node:
        case nodes.Getattr() | nodes.Getitem():
            return as_written(node)
        case nodes.Filter(name="default" | "d") | nodes.Or():
            return _key_path_of(node.left if isinstance(node, nodes.Or) else node.node)
        case nodes.Call(node=nodes.Getattr(attr="get") as method, args=[key, *_]):
            return as_written(nodes.Getitem(method.node, key, "load"))
    return None


def _as_list(node: nodes.Node, key_path: str | None) -> Any:
    return _guarded("is_no_list_as_text", node, nodes.Const(key_path)) if key_path else node


class _Guarding(NodeTransformer):
    """A missing key is empty text in a template, so `output.tpyo != "x"` would hold."""

    def visit(self, node: nodes.Node, *args: Any, may_be_absent: bool = False, **_: Any) -> Any:
        path = as_written(node)
        match node:
            case nodes.Getattr() | nodes.Getitem():
                key_path = _key_path_of(node.node)
                node.node = self.visit(node.node, may_be_absent=may_be_absent)
                if isinstance(node, nodes.Getitem):
                    if not isinstance(node.arg, nodes.Slice):
                        node.node = _as_list(node.node, key_path)
                    node.arg = self.visit(node.arg)
                asked = node.arg if isinstance(node, nodes.Getitem) else nodes.Const(node.attr)
                is_output = isinstance(node.node, nodes.Name) and node.node.name == OUTPUT
                if is_output and isinstance(asked, nodes.Const):
                    node.node = _guarded("is_data", node.node, asked)
            case nodes.Call(node=nodes.Getattr() as method):
                method.node = self.visit(method.node)
                node.args = [*map(self.visit, node.args)]
                if method.attr in _SEARCHING and node.args:
                    node.args[0] = _guarded("not_said_earlier", node.args[0], nodes.Const(None))
                node.kwargs = [*map(self.visit, node.kwargs)]
                return node
            case nodes.Test(node=nodes.Node() as left, args=[other]) if (
                node.name in COMPARING_TESTS
            ):
                compared = nodes.Operand(COMPARING_TESTS[node.name], other)
                return self.visit(nodes.Compare(left, [compared]).set_lineno(1))
            case nodes.Test() | nodes.Filter():
                asks = node.name in (*_ASKING, "default", "d")
                assert node.node
                key_path = _key_path_of(node.node)
                operand = nodes.Const(as_written(node.node))
                node.node = self.visit(node.node, may_be_absent=asks)
                if node.name in _OF_ITEMS:
                    node.node = _as_list(node.node, key_path)
                if node.name in _OF_TEXT and isinstance(node, nodes.Filter):
                    node.node = _guarded("is_text", node.node, operand)
                if key := _key_read_by(node):
                    node.node = _guarded("each_has", node.node, key)
                match node:
                    case nodes.Filter(
                        name="length" | "count" | "list", node=nodes.Name(name="output")
                    ):
                        node.node = _guarded("has_a_length", node.node, nodes.Const(node.name))
                    # With no default of their own, these two make 0 of any other text.
                    case nodes.Filter(name="int" | "float" as name, args=[], kwargs=[]):
                        node.node = _guarded("is_number", node.node, nodes.Const(name))
                    case nodes.Filter(name="map", args=[nodes.Const(value="int" | "float") as to]):
                        node.node = _guarded("are_numbers", node.node, to)
                    case nodes.Test(name="number"):
                        node.node = _guarded("is_no_boolean", node.node, nodes.Const(None))
                    case (
                        nodes.Filter(name="select" | "reject", args=[])
                        | nodes.Filter(name="selectattr" | "rejectattr", args=[_])
                    ):
                        key = node.args[0] if node.args else nodes.Const("")
                        node.node = _guarded("each_is_plainly_true_or_false", node.node, key)
                    case nodes.Filter(
                        name="selectattr" | "rejectattr" | "select" | "reject",
                        args=[
                            *key_at,
                            nodes.Const(value=test),
                            nodes.Const() | nodes.Name() as wanted,
                        ],
                    ) if test in _COMPARING:
                        pair = nodes.List(
                            [key_at[0] if key_at else nodes.Const(""), wanted]
                        ).set_lineno(1)
                        node.node = _guarded("each_is_like", node.node, pair)
                node.args = [*map(self.visit, node.args)]
                node.kwargs = [*map(self.visit, node.kwargs)]
                path = f"value from '{node.name}'"
            case nodes.Compare(ops=[nodes.Operand(op="eq" | "ne" | "in" | "notin") as right]):
                guard = "equal" if right.op in ("eq", "ne") else "is_in"
                key_path = _key_path_of(right.expr) if guard == "is_in" else None
                whole = _as_list(self.visit(right.expr), key_path)
                found = _guarded(guard, self.visit(node.expr), whole)
                return found if right.op in ("eq", "in") else nodes.Not(found).set_lineno(1)
            case nodes.Compare(ops=ops) if all(each.op in _ORDERING for each in ops):
                node.expr = _guarded("has_an_order", self.visit(node.expr), nodes.Const(None))
                for each in ops:
                    each.expr = _guarded("has_an_order", self.visit(each.expr), nodes.Const(None))
                return node
            case nodes.And() | nodes.Or():
                node.left, node.right = (_as_truth(self.visit(n)) for n in (node.left, node.right))
                return node
            case nodes.Not():
                node.node = _as_truth(self.visit(node.node))
                return node
            case nodes.CondExpr():
                self.generic_visit(node)
                node.test, path = _as_truth(node.test), "'else'"
            case _:
                return self.generic_visit(node)
        return node if may_be_absent else _guarded("present", node, nodes.Const(path))


def _key_read_by(node: nodes.Filter | nodes.Test) -> nodes.Node | None:
    """The key that a filter takes from each item, unless it allows for items that lack it."""
    named = {str(pair.key): pair.value for pair in node.kwargs}
    match node.args:
        case [_, nodes.Const(value=test), *_] if test in _ASKING:
            return None
    at = _KEY_AT.get(node.name, len(node.args))
    key = node.args[at] if at < len(node.args) else named.get("attribute")
    return key if isinstance(key, nodes.Const) and "default" not in named else None
