"""Compiles filters, tests, and calls of macros, methods and functions."""

from collections.abc import Callable

from jinja2 import nodes

from wsserver.prompt.problems import Location, did_you_mean
from wsserver.prompt.template import library, methods
from wsserver.prompt.template.context import LANGUAGE_LEVEL, Callee, Context
from wsserver.prompt.template.filters import FILTER_LEVELS, FILTERS
from wsserver.prompt.template.runtime import (
    OWN_CODE_HINT,
)
from wsserver.prompt.template.tree import Node, constant

# Takes a node, and whether its value is printed.
Compile = Callable[[nodes.Node, bool], Node]

_KEEPING_ITEMS = {"default", "d", "list", "reverse", "unique", "batch", "slice"}
_TAKING_TEXT = {
    *("capitalize", "center", "indent", "lower", "replace", "striptags", "title", "trim"),
    *("truncate", "upper", "wordcount", "wordwrap"),
}
# Where the name of another filter or test is among a filter's arguments.
NAMING = {"map": 0, "select": 0, "reject": 0, "selectattr": 1, "rejectattr": 1}


def check_calls(context: Context) -> None:
    """Once a prompt is compiled, since a partial may call a macro of the file that includes it."""
    traits = context.traits
    known = {
        "filter": library.FILTER_NAMES,
        "test": library.TEST_NAMES,
        "method": methods.METHODS,
        "function": {*traits.defined, *methods.GLOBALS},
    }
    for callee, location in traits.calls.items():
        kind, name, holder = callee
        if holder in traits.defined or (kind == "function" and name in traits.assigned):
            continue
        unknown = f"unknown {kind} '{name}'{did_you_mean(name, known[kind]) or '.'} {OWN_CODE_HINT}"
        if callee in context.certain_calls or not context.dialect.allows_unknown_calls_in_branches:
            raise location.error(unknown)
        context.warnings.append(location.warning(f"{unknown}. A call that gets here is refused"))


def note_structured(node: nodes.Node | None, context: Context) -> None:
    context.traits.structured.update(sources_of(node))


def note_text(node: nodes.Node | None, context: Context) -> None:
    """Text is then a value that the template expects, even if it looks like JSON."""
    if isinstance(node, nodes.Name):
        context.traits.used_as_text.add(node.name)


def sources_of(node: nodes.Node | None) -> list[str]:
    """The variables that must be lists or objects, if this is used as one."""
    found, waiting = [], [node]
    while waiting:
        match waiting.pop():
            case nodes.Name(name=name):
                found.append(name)
            case nodes.Filter(name=name, node=inner) if name in _KEEPING_ITEMS:
                waiting.append(inner)
            case nodes.Getitem(node=inner, arg=nodes.Slice()):
                waiting.append(inner)
            case nodes.Add(left=left, right=right) | nodes.Or(left=left, right=right):
                waiting += left, right
            case nodes.CondExpr(expr1=chosen, expr2=other):
                waiting += chosen, other
    return found


def _operands(node: nodes.Call | nodes.Filter | nodes.Test, compile_: Compile) -> Node:
    return {
        "args": [compile_(each, False) for each in node.args],
        "named": {str(pair.key): compile_(pair.value, False) for pair in node.kwargs},
        "more": node.dyn_args and compile_(node.dyn_args, False),
        "moreNamed": node.dyn_kwargs and compile_(node.dyn_kwargs, False),
    }


def compile_filter(
    node: nodes.Filter, value: Node, context: Context, location: Location, compile_: Compile
) -> Node:
    name = node.name
    if name not in library.FILTER_NAMES and name not in FILTERS:
        context.note_call(Callee("filter", name), location)
    if name in library.STRUCTURED_FILTERS or name in ("first", "last", "batch", "slice"):
        note_structured(node.node, context)
    elif name in _TAKING_TEXT:
        note_text(node.node, context)
    if name in NAMING and len(node.args) > NAMING[name]:
        what, known = (
            ("filter", library.FILTER_NAMES) if name == "map" else ("test", library.TEST_NAMES)
        )
        match node.args[NAMING[name]]:
            case nodes.Const(value=str(named)) if named not in known:
                context.note_call(Callee(what, named), location)
    keywords = tuple(str(pair.key) for pair in node.kwargs)
    is_ours = name in FILTERS and context.dialect.prefers_our_filters
    is_unpacking = node.dyn_args or node.dyn_kwargs
    if is_ours and not is_unpacking and library.fits_ours(name, len(node.args), keywords):
        context.need_level(FILTER_LEVELS.get(name, LANGUAGE_LEVEL + 1))
        return _our_filter(node, value, location, compile_)
    if name in library.FILTER_NAMES and (
        reason := library.why_arguments_do_not_fit(name, len(node.args), keywords)
    ):
        raise location.error(f"filter '{name}': {reason}")
    context.need_full_language()
    operands = _operands(node, lambda each, _: compile_(each, name in ("default", "d")))
    path = _attribute_path(node)
    return {
        "is": "filter",
        "line": location.line,
        "name": name,
        "value": value,
        "path": path,
        **operands,
    }


def _attribute_path(node: nodes.Filter) -> str | None:
    """Such as `rows[*].name`, for a filter that takes a key from each item."""
    key = next((pair.value for pair in node.kwargs if pair.key == "attribute"), None)
    if node.name == "join" and len(node.args) > 1:
        key = node.args[1]
    if key is None or not (node.name == "join" or (node.name == "map" and not node.args)):
        return None
    items: nodes.Node | None = node
    while isinstance(items, nodes.Filter):
        items = items.node
    if isinstance(key, nodes.Const):
        return f"{as_written(items)}[*].{str(key.value)[:100]}"
    return f"{as_written(items)}[*][{as_written(key)}]"


def as_written(node: nodes.Node | None) -> str:
    """From the template alone, so it holds no argument's value."""
    match node:
        case nodes.Name():
            return node.name
        case nodes.Getattr():
            return f"{as_written(node.node)}.{node.attr}"
        case nodes.Getitem(arg=nodes.Const(value=str(key))) if key.isidentifier():
            return f"{as_written(node.node)}.{key}"
        case nodes.Getitem():
            return f"{as_written(node.node)}[{as_written(node.arg)}]"
        case nodes.Const():
            return repr(node.value)[:100]
    return "(...)"


def _our_filter(node: nodes.Filter, value: Node, location: Location, compile_: Compile) -> Node:
    name = node.name
    rest = [compile_(operand, True) for operand in node.args]
    if node.kwargs:
        named = {str(pair.key): compile_(pair.value, True) for pair in node.kwargs}
        parameters = [*library.signature_of(name).parameters.values()][2 + len(rest) :]
        rest += [named.get(each.name) or constant(each.default) for each in parameters]
    return {"is": "own-filter", "line": location.line, "name": name, "value": value, "args": rest}


def compile_test(node: nodes.Test, context: Context, location: Location, compile_: Compile) -> Node:
    if node.name not in library.TEST_NAMES:
        context.note_call(Callee("test", node.name), location)
    if node.name in ("string", "mapping"):
        note_text(node.node, context)
    value, operands = compile_(node.node, False), _operands(node, compile_)
    return {"is": "test", "line": location.line, "name": node.name, "value": value, **operands}


def compile_call(
    node: nodes.Call,
    context: Context,
    location: Location,
    compile_: Compile,
    caller: Node | None = None,
) -> Node:
    """`caller` makes the body of a `call` block."""
    callee, operands = _callee(node.node, context, location, compile_), _operands(node, compile_)
    return {**callee, "line": location.line, "caller": caller, **operands}


def _callee(node: nodes.Node, context: Context, location: Location, compile_: Compile) -> Node:
    is_self_free = not context.is_bound("self")
    match node:
        case nodes.Getattr(node=nodes.Name(name="self"), attr=block) if is_self_free:
            return {"is": "block-call", "name": block}
        case nodes.Getattr(node=holder, attr=method):
            if method not in methods.METHODS:
                name = holder.name if isinstance(holder, nodes.Name) else ""
                context.note_call(Callee("method", method, name), location)
            elif method not in methods.TEXT_METHODS:
                note_structured(holder, context)
            elif method not in ("count", "index"):
                note_text(holder, context)
            context.traits.changes_values |= method in methods.CHANGING_METHODS
            return {"is": "method", "name": method, "of": compile_(holder, False)}
        case nodes.Name(name=name):
            if name == "loop" and context.loops:
                context.use(name, location)
            elif not (context.is_bound(name) or name in methods.GLOBALS):
                context.note_call(Callee("function", name), location)
            return {"is": "call", "name": name}
    raise location.error("only a macro, a method or a function can be called, by its name")
