"""Compiles the markers that start a message, attach a file or splice in a conversation."""

from weakref import WeakKeyDictionary

from jinja2 import nodes

from wsserver.prompt.arguments import MEDIA_TYPES
from wsserver.prompt.files import File
from wsserver.prompt.messages import size_of
from wsserver.prompt.problems import Location
from wsserver.prompt.template.context import Context
from wsserver.prompt.template.dialect import NATIVE
from wsserver.prompt.template.expressions import compile_expression
from wsserver.prompt.template.syntax import ATTACHED_VARIABLE
from wsserver.prompt.template.tree import Node, Piece

# With the level of the language that has each.
ROLES = {"system": 1, "developer": 2, "user": 1, "assistant": 1}
# So that a picture is encoded once, for all the prompts that attach it.
_ATTACHMENTS: WeakKeyDictionary[File, Piece] = WeakKeyDictionary()


def compile_marker(node: nodes.TemplateData, context: Context) -> Node:
    with context.inside(node) as location:
        kind, _, operand = node.data[1:].partition(" ")
        marker = _MARKERS[kind](operand, context, location)
    context.markers += 1
    # Most markers in a value are refused now, but any block may be reached through `super()`.
    is_guarded = context.declared is None or bool(context.blocks)
    return marker | {"line": location.line, "guarded": is_guarded}


def _role(written: str, context: Context, location: Location) -> Node:
    role, *options = (word.strip() for word in written.lower().split(","))
    if role not in ROLES:
        raise location.error(f"unknown role '{role}'; the roles are {', '.join(ROLES)}")
    if options not in ([], ["cache"]):
        raise location.error(f"only 'cache' can follow a role, as in <!-- role: {role}, cache -->")
    context.need_level(2 if options else ROLES[role])
    return {"is": "role", "role": role, "cache": bool(options)}


def _attach_variable(path: str, context: Context, location: Location) -> Node:
    name, *keys = path.split(".")
    context.need_level(2)
    if not keys:
        context.require(_check_media, name, location)
    node: nodes.Expr = nodes.Name(name, "load", lineno=location.line)
    for key in keys:
        index = nodes.Const(int(key) if key.isdecimal() else key, lineno=location.line)
        node = nodes.Getitem(node, index, "load", lineno=location.line)
    value = compile_expression(node, context, is_printed=True)
    return {"is": "attach-value", "path": path, "value": value}


def _check_media(context: Context, name: str, location: Location) -> None:
    is_unknown = context.is_bound(name) or (
        context.dialect.takes_undeclared_arguments and not context.declared_type(name)
    )
    if context.declared_type(name) not in MEDIA_TYPES and not is_unknown:
        raise location.error(f"to attach '{name}', declare it with 'type: image' or 'type: file'")


def _attach(written: str, context: Context, location: Location) -> Node:
    if variable := ATTACHED_VARIABLE.fullmatch(written):
        return _attach_variable(variable[1], context, location)
    file = context.add_dependency(written.strip("\"'"), "attach", "max_attachment_bytes", location)
    if (piece := _ATTACHMENTS.get(file)) is None:
        tree: Node = {"file": file.path, "dialect": NATIVE.name, "pieces": []}
        tree |= {"content": file.attachment, "size": size_of(file.attachment)}
        piece = _ATTACHMENTS[file] = Piece(tree)
    return {"is": "attach", "piece": context.index_of(piece)}


def _messages(name: str, context: Context, location: Location) -> Node:
    context.require(_check_messages, name, location)
    context.use(name, location)
    return {"is": "messages", "name": name}


def _check_messages(context: Context, name: str, location: Location) -> None:
    if context.declared_type(name) != "messages" or context.is_bound(name):
        raise location.error(f"'{name}' must be an argument declared with 'type: messages'")


_MARKERS = {"role": _role, "attach": _attach, "messages": _messages}
