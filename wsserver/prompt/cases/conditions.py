"""The value of `expression`: a condition in our template language, where nothing may be missing."""

from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from jinja2 import nodes
from jinja2.visitor import NodeTransformer

from wsserver.errors import InvalidArguments
from wsserver.limits import Budget, Limits
from wsserver.prompt.cases.javascript import parsed
from wsserver.prompt.files import reader_of
from wsserver.prompt.problems import BrokenFile, Location, did_you_mean
from wsserver.prompt.template.calls import as_written, check_calls
from wsserver.prompt.template.context import Context
from wsserver.prompt.template.dialect import NATIVE
from wsserver.prompt.template.expressions import compile_expression
from wsserver.prompt.template.rendering import Expression, FullRendering
from wsserver.prompt.template.runtime import Function, is_undefined, items_of, look_up
from wsserver.prompt.template.syntax import parse

OUTPUT = "output"
MAX_LENGTH = 2000
# No template can write these names.
_PRESENT, _EACH_HAS, _IS_DATA = "is present", "each has", "is data"
_IS_NUMBER, _ARE_NUMBERS = "is a number", "are numbers"
_EQUAL, _OUTPUT_HAS = "are equal", "output has"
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
        hint = did_you_mean(name, [OUTPUT, *known])
        raise ValueError(
            f"has '{name}', which is neither 'output' nor one of the case's vars{hint}"
        )
    return names


def holds(text: str, output: Any, variables: Mapping[str, Any], budget: Budget) -> bool:
    """Raises InvalidArguments or LimitExceeded."""

    def present(args: list[Any], kwargs: dict[str, Any]) -> Any:
        value, path = args
        if is_undefined(value):
            raise InvalidArguments(f"there is no {path}; if it may be absent, ask 'is defined'")
        return value

    def each_has(args: list[Any], kwargs: dict[str, Any]) -> Any:
        items, path = args
        for item in items_of(budget, items):
            for key in str(path).replace(",", ".").split(".")[: 1 if "," in str(path) else None]:
                item = look_up(item, int(key) if key.isdecimal() else key, NATIVE)
                present([item, f"'{path}' in one of the items"], {})
        return items

    def is_data(args: list[Any], kwargs: dict[str, Any]) -> Any:
        value, key = args
        if isinstance(value, str) and isinstance(key, str):
            raise InvalidArguments(f"the answer is not JSON, so it has no key '{key}' to ask about")
        return value

    def is_number(args: list[Any], kwargs: dict[str, Any]) -> Any:
        try:
            float(args[0])
        except (TypeError, ValueError, OverflowError):
            raise InvalidArguments(f"'{args[1]}' was given what is no number") from None
        return args[0]

    def are_numbers(args: list[Any], kwargs: dict[str, Any]) -> Any:
        return [is_number([item, args[1]], {}) for item in items_of(budget, args[0])]

    def equal(args: list[Any], kwargs: dict[str, Any]) -> bool:
        for text, number in (args, args[::-1]):
            if isinstance(text, str) and type(number) in (int, float) and parsed(text) == number:
                raise InvalidArguments(f"it compares {number} with the text '{text}'; use 'float'")
        return bool(args[0] == args[1])

    def output_has(args: list[Any], kwargs: dict[str, Any]) -> Any:
        word = args[0]
        is_no_key = isinstance(output, dict) and isinstance(word, str) and word not in output
        if is_no_key and word in str([*output.values()]):
            raise InvalidArguments(f"'{word}' is in a value, and 'in output' looks only at keys")
        return word

    named = {
        _EQUAL: equal,
        _OUTPUT_HAS: output_has,
        _PRESENT: present,
        _EACH_HAS: each_has,
        _IS_DATA: is_data,
    }
    named |= {_IS_NUMBER: is_number, _ARE_NUMBERS: are_numbers}
    guards = {name: Function("", guard) for name, guard in named.items()}
    rendering = FullRendering({**variables, OUTPUT: output, **guards}, budget, {}, NATIVE)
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
    context.bind([_PRESENT, _EACH_HAS, _IS_DATA, _IS_NUMBER, _ARE_NUMBERS, _EQUAL, _OUTPUT_HAS])
    try:
        match parse(f"{{{{ {' '.join(text.splitlines())} }}}}", _PLACE, NATIVE, settings).body:
            case [nodes.Output(nodes=[node])]:
                evaluate = compile_expression(_Guarding().visit(node), context)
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
    return nodes.Call(nodes.Name(guard, "load"), [node, detail], [], None, None).set_lineno(1)


class _Guarding(NodeTransformer):
    """A missing key is empty text in a template, so `output.tpyo != "x"` would hold."""

    def visit(self, node: nodes.Node, *args: Any, may_be_absent: bool = False, **_: Any) -> Any:
        path = as_written(node)
        match node:
            case nodes.Getattr() | nodes.Getitem():
                node.node = self.visit(node.node, may_be_absent=may_be_absent)
                if isinstance(node, nodes.Getitem):
                    node.arg = self.visit(node.arg)
                asked = node.arg if isinstance(node, nodes.Getitem) else nodes.Const(node.attr)
                is_output = isinstance(node.node, nodes.Name) and node.node.name == OUTPUT
                if is_output and isinstance(asked, nodes.Const):
                    node.node = _guarded(_IS_DATA, node.node, asked)
            case nodes.Call(node=nodes.Getattr() as method):
                method.node = self.visit(method.node)
                node.args = [*map(self.visit, node.args)]
                node.kwargs = [*map(self.visit, node.kwargs)]
                return node
            case nodes.Test() | nodes.Filter():
                asks = node.name in (*_ASKING, "default", "d")
                assert node.node
                node.node = self.visit(node.node, may_be_absent=asks)
                if key := _key_read_by(node):
                    node.node = _guarded(_EACH_HAS, node.node, key)
                # With no default of their own, these two make 0 of any other text.
                match node:
                    case nodes.Filter(name="int" | "float" as name, args=[], kwargs=[]):
                        node.node = _guarded(_IS_NUMBER, node.node, nodes.Const(name))
                    case nodes.Filter(name="map", args=[nodes.Const(value="int" | "float") as to]):
                        node.node = _guarded(_ARE_NUMBERS, node.node, to)
                node.args = [*map(self.visit, node.args)]
                node.kwargs = [*map(self.visit, node.kwargs)]
                path = f"value from '{node.name}'"
            case nodes.Compare(ops=[nodes.Operand(op="eq" | "ne") as right]):
                equal = _guarded(_EQUAL, self.visit(node.expr), self.visit(right.expr))
                return equal if right.op == "eq" else nodes.Not(equal).set_lineno(1)
            case nodes.Compare(
                ops=[nodes.Operand(op="in" | "notin", expr=nodes.Name(name="output"))]
            ):
                node.expr = _guarded(_OUTPUT_HAS, self.visit(node.expr), nodes.Const(None))
                return node
            case nodes.CondExpr():
                node, path = self.generic_visit(node), "'else'"
            case _:
                return self.generic_visit(node)
        return node if may_be_absent else _guarded(_PRESENT, node, nodes.Const(path))


def _key_read_by(node: nodes.Filter | nodes.Test) -> nodes.Node | None:
    """The key that a filter takes from each item, unless it allows for items that lack it."""
    named = {str(pair.key): pair.value for pair in node.kwargs}
    match node.args:
        case [_, nodes.Const(value=test), *_] if test in _ASKING:
            return None
    at = _KEY_AT.get(node.name, len(node.args))
    key = node.args[at] if at < len(node.args) else named.get("attribute")
    return key if isinstance(key, nodes.Const) and "default" not in named else None
