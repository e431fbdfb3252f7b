"""Fills in the templates in a case, which promptfoo gives to Nunjucks.

Our parser reads them. Only what is known to give Nunjucks's result is run, and the rest is refused.
"""

import math
import operator
import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from jinja2 import nodes

from wsserver.errors import LimitExceeded
from wsserver.limits import Budget, Limits
from wsserver.prompt.cases.javascript import SPACE, is_number, json_of, text_of
from wsserver.prompt.problems import BrokenFile, Location
from wsserver.prompt.template.dialect import JINJA, Settings
from wsserver.prompt.template.operators import COMPARISONS, pay_for_comparison
from wsserver.prompt.template.runtime import weigh
from wsserver.prompt.template.syntax import parse

AS_TEXT = "for that very text, put it between {% raw %} and {% endraw %}"
_SETTINGS = Settings(keep_trailing_newline=True, markers=False)
_ANY_TAG = re.compile(r"\{[{%#]|#\}")
_RAW = re.compile(r"\{%-? *raw *-?%\}.*?(?:\{%-? *endraw *-?%\}|\Z)", re.DOTALL)
_TAG = re.compile(r"\{[{%](.*?)(?:[%}]\}|\Z)", re.DOTALL)
_QUOTED = re.compile(r"""("(?:[^"\\]|\\[nt\\"'])*+"|'(?:[^'\\]|\\[nt\\"'])*+')""")
# Jinja's parser takes these, and Nunjucks reads them in another way.
_ONLY_JINJA = re.compile(r"\\|\b(?:True|False|None)\b|\.\d++(?<=[^\d]\.\d)|\d[_eE]|^\+|\+$")
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_SUMS = (nodes.Add, nodes.Sub, nodes.Mul, nodes.Div)
# What Nunjucks groups in another way inside each: to it, `not a == b` is `(not a) == b`.
_GROUPED_DIFFERENTLY: dict[type, tuple[type, ...]] = {
    nodes.Not: (nodes.Compare, nodes.Concat, *_SUMS),
    nodes.Concat: (nodes.Test, nodes.Not, *_SUMS),
    nodes.CondExpr: (nodes.CondExpr,),
    **dict.fromkeys(_SUMS, (nodes.Concat, nodes.Test, nodes.Not)),
    **dict.fromkeys((nodes.Compare, nodes.Filter), (nodes.Test, nodes.Not)),
}
_TEXT_FILTERS: dict[str, Callable[[str], str]] = {
    "upper": str.upper,
    "lower": str.lower,
    "trim": lambda text: text.strip(SPACE),
    "capitalize": lambda text: text.lower()[:1].upper() + text.lower()[1:],
    "title": lambda text: " ".join(map(_TEXT_FILTERS["capitalize"], text.split(" "))),
}


class _Missing(str):
    """JavaScript's undefined. Its text is the name that has no value."""


class Filler:
    """One budget covers all of a prompt's cases. It is the same on every server, as they are."""

    def __init__(self) -> None:
        self.budget = Budget(Limits())
        # The variables that templates have asked for, since it was last cleared.
        self.used: set[str] = set()
        self._parsed: dict[str, list[nodes.Node]] = {}

    def filled(self, text: str, variables: dict[str, Any]) -> str:
        """Raises ValueError, with words that complete "the value ..."."""
        if not _ANY_TAG.search(text):
            return text
        try:
            if text not in self._parsed:
                self._parsed[text] = self._parse(text)
            pieces = []
            for piece in self._run(self._parsed[text], ChainMap({}, variables)):
                self.budget.spend_bytes(len(piece))
                pieces.append(piece)
            return "".join(pieces)
        except (LimitExceeded, RecursionError, ArithmeticError) as error:
            raise ValueError(f"cannot be filled in: {error}") from None

    def _parse(self, text: str) -> list[nodes.Node]:
        self.budget.scan(len(text))
        self.budget.spend_steps(text.count("{"))
        try:
            body = parse(text, Location(""), JINJA, _SETTINGS).body
        except BrokenFile as broken:
            reason = broken.problem.message.partition("; if this")[0]
            raise ValueError(f"cannot be filled in: {reason}; {AS_TEXT}") from None
        live = _RAW.sub("", text)
        tags = (_QUOTED.sub("", tag) for tag in _TAG.findall(live))
        if (
            "\r" in text
            or live.count("#}") > live.count("{#")
            or any(map(_ONLY_JINJA.search, tags))
        ):
            raise _differs("syntax")
        return body

    def _run(self, body: list[nodes.Node], scope: ChainMap[str, Any]) -> Iterator[str]:
        for node in body:
            self.budget.spend_steps(1)
            match node:
                case nodes.Output():
                    yield from (text_of(self._given(_unmarked(e), scope)) for e in node.nodes)
                case nodes.If():
                    taken = (b for b in (node, *node.elif_) if _is_true(self._value(b.test, scope)))
                    yield from self._run(next((b.body for b in taken), node.else_), scope)
                case nodes.Assign(target=nodes.Name(name=name)) if len(scope.maps) == 2:
                    scope[name] = self._given(node.node, scope)
                case nodes.For(target=nodes.Name(name=name), test=None, recursive=False):
                    if not isinstance(items := self._given(node.iter, scope), list):
                        raise _differs("a loop over what is not a list")
                    for at, item in enumerate(items):
                        self.budget.spend_steps(1)
                        loop = {"index": at + 1, "index0": at, "length": len(items)}
                        loop |= {"first": at == 0, "last": at == len(items) - 1}
                        yield from self._run(node.body, scope.new_child({name: item, "loop": loop}))
                    yield from self._run([] if items else node.else_, scope)
                case _:
                    raise _differs("a tag")

    def _given(self, node: nodes.Node, scope: Mapping[str, Any]) -> Any:
        """Nunjucks prints nothing for a misspelt name, and then `not-` would always hold."""
        value = self._value(node, scope)
        if isinstance(value, _Missing):
            raise ValueError(f"has '{value[:80]}', which is not one of the case's vars; {AS_TEXT}")
        weigh(self.budget, value)
        return value

    def _value(self, node: nodes.Node, scope: Mapping[str, Any]) -> Any:
        match node:
            case nodes.TemplateData():
                return node.data
            case nodes.Name(name=name) if name in scope or name != "env":
                self.used.add(name)
                return scope.get(name, _Missing(name))
        self.budget.spend_steps(1)
        inner = _GROUPED_DIFFERENTLY.get(type(node), ())
        if any(isinstance(each, inner) for each in node.iter_child_nodes()):
            raise _differs("a mix of operators")
        match node:
            case nodes.Const():
                return node.value
            case nodes.List():
                return [self._given(each, scope) for each in node.items]
            case nodes.Getattr():
                return _key_of(self._value(node.node, scope), node.attr)
            case nodes.Getitem():
                return _key_of(self._value(node.node, scope), self._given(node.arg, scope))
            case nodes.Not():
                return not _is_true(self._value(node.node, scope))
            case nodes.And() | nodes.Or():
                left = self._value(node.left, scope)
                is_settled = _is_true(left) == isinstance(node, nodes.Or)
                return left if is_settled else self._value(node.right, scope)
            case nodes.CondExpr():
                chosen = node.expr1 if _is_true(self._value(node.test, scope)) else node.expr2
                return self._value(chosen, scope) if chosen else ""
            case nodes.Test(name="defined" | "undefined"):
                is_missing = isinstance(self._value(node.node, scope), _Missing)
                return is_missing == (node.name == "undefined")
            case nodes.Compare(ops=[other]):
                left, right = self._given(node.expr, scope), self._given(other.expr, scope)
                if isinstance(other.expr, nodes.Test | nodes.Not):
                    raise _differs("a mix of operators")
                pay_for_comparison(self.budget, left, right, "in" in other.op)
                return _compared(other.op, left, right)
            case nodes.Concat():
                if None not in (parts := [self._given(each, scope) for each in node.nodes]):
                    return "".join(map(text_of, parts))
            case nodes.BinExpr(operator=sign) if sign in _ARITHMETIC:
                left, right = self._given(node.left, scope), self._given(node.right, scope)
                if is_number(left) and is_number(right):
                    return _ARITHMETIC[sign](float(left), float(right))
                if sign == "+" and str in (type(left), type(right)) and None not in (left, right):
                    return text_of(left) + text_of(right)
            case nodes.Filter(
                node=nodes.Node() as given, kwargs=[], dyn_args=None, dyn_kwargs=None
            ):
                read = self._value if node.name in ("default", "d") else self._given
                args = [self._given(each, scope) for each in node.args]
                return self._filtered(node.name, read(given, scope), args)
        raise _differs("an expression")

    def _filtered(self, name: str, value: Any, args: list[Any]) -> Any:
        match name, value, args:
            case "default" | "d", _, [fallback] | [fallback, False]:
                return fallback if isinstance(value, _Missing) else value
            case "default" | "d", _, [fallback, True]:
                return value if _is_true(value) else fallback
            case _, str(), [] if name in _TEXT_FILTERS:
                return _TEXT_FILTERS[name](value)
            case "length", str() | list() | dict(), []:
                return len(value) if isinstance(value, dict) else _key_of(value, "length")
            case "first" | "last", [_, *_], []:
                return value[0 if name == "first" else -1]
            case "join", list(), [] | [str()]:
                self.budget.scan(len(value) * len(separator := "".join(args)))
                return separator.join(map(text_of, value))
            case "replace", str(), [str(old), str(new)] if old:
                self.budget.scan(value.count(old) * len(new))
                return value.replace(old, new)
            case "round", _, [] | [int()] if is_number(value):
                scale = 10.0 ** sum(args)
                return math.floor(value * scale + 0.5) / scale
            case "dump", _, []:
                return json_of(value)
        raise _differs(f"a use of the filter '{name[:80]}'")


def _differs(what: str) -> ValueError:
    return ValueError(
        f"has {what} that promptfoo may fill in differently; write it out, or {AS_TEXT}"
    )


def _unmarked(printed: nodes.Node) -> nodes.Node:
    """Nothing is escaped, so a last `| safe` does nothing."""
    match printed:
        case nodes.Filter(name="safe", node=nodes.Node() as inner):
            return inner
    return printed


def _is_true(value: Any) -> bool:
    return isinstance(value, list | dict) or (bool(value) and not isinstance(value, _Missing))


def _key_of(holder: Any, key: Any) -> Any:
    match holder, key:
        case _Missing(), _:
            return holder
        case dict(), str() if key in holder:
            return holder[key]
        case list(), int() if 0 <= key < len(holder):
            return holder[key]
        case list(), "length":
            return len(holder)
        case str(), "length":
            return len(holder.encode("utf-16-le", "surrogatepass")) // 2
        case (dict(), str()) | (list(), int()):
            return _Missing(key)
    raise _differs("a key")


def _compared(how: str, left: Any, right: Any) -> bool:
    """Only values of one kind, since JavaScript converts the others."""
    others = right if "in" in how and isinstance(right, list | dict) else [right]
    kinds = {float if is_number(each) else type(each) for each in (left, *others)}
    if kinds not in ({str}, {float}, {bool}) or ("in" in how and type(right) in (int, float, bool)):
        raise _differs("a comparison of different kinds of value")
    return bool(COMPARISONS[how](left, right))
