"""Compiles the markers that start a message, attach a file or splice in a conversation."""

from contextlib import suppress
from typing import Any

from jinja2 import nodes

from wsserver.limits import BYTES_PER_STEP
from wsserver.prompt import media
from wsserver.prompt.arguments import MEDIA_TYPES, as_text
from wsserver.prompt.conversations import is_conversation, to_message
from wsserver.prompt.messages import Message, size_of
from wsserver.prompt.problems import Location
from wsserver.prompt.template.context import Context
from wsserver.prompt.template.expressions import compile_expression
from wsserver.prompt.template.rendering import FullRendering, Rendering, Step
from wsserver.prompt.template.runtime import (
    OPERAND_ERRORS,
    copy_of,
    is_undefined,
    type_mismatch,
    weigh,
)
from wsserver.prompt.template.syntax import ATTACHED_VARIABLE

# With the level of the language that has each.
ROLES = {"system": 1, "developer": 2, "user": 1, "assistant": 1}
NOT_IN_A_VALUE = "a marker cannot be inside a macro, or anything else whose output is a value"


def compile_marker(node: nodes.TemplateData, context: Context) -> Step:
    with context.inside(node) as location:
        kind, _, operand = node.data[1:].partition(" ")
        step = _MARKERS[kind](operand, context, location)
    context.markers += 1

    def guarded(rendering: Rendering) -> None:
        # Most are refused when compiled, but any block may be reached through `super()`.
        if isinstance(rendering, FullRendering) and rendering.captures:
            raise type_mismatch(location, NOT_IN_A_VALUE)
        step(rendering)

    return guarded if context.declared is None or context.blocks else step


def _role(written: str, context: Context, location: Location) -> Step:
    role, *options = (word.strip() for word in written.lower().split(","))
    if role not in ROLES:
        raise location.error(f"unknown role '{role}'; the roles are {', '.join(ROLES)}")
    if options not in ([], ["cache"]):
        raise location.error(f"only 'cache' can follow a role, as in <!-- role: {role}, cache -->")
    context.need_level(2 if options else ROLES[role])

    def start_message(rendering: Rendering) -> None:
        rendering.end_message()
        if rendering.cached_from is not None:
            rendering.end_cached()
        rendering.role = role
        if options:
            rendering.start_cached()

    return start_message


def _attach_variable(path: str, context: Context, location: Location) -> Step:
    name, *keys = path.split(".")
    context.need_level(2)
    if not keys:
        context.require(_check_media, name, location)
    node: nodes.Expr = nodes.Name(name, "load", lineno=location.line)
    for key in keys:
        index = nodes.Const(int(key) if key.isdecimal() else key, lineno=location.line)
        node = nodes.Getitem(node, index, "load", lineno=location.line)
    find = compile_expression(node, context, is_printed=True)

    def attach(rendering: Rendering) -> None:
        value = find(rendering)
        if value is None or is_undefined(value):
            rendering.note_printed(value)
            return
        try:
            if rendering.is_full:
                weigh(rendering.budget, value)
            rendering.budget.take_time(len(as_text(value)) // BYTES_PER_STEP)
            message = media.to_either(value).message(rendering.role)
        except OPERAND_ERRORS:
            hint = "; to attach text that looks like a path or an id, pass a Resource or a data URL"
            reason = f"{path} is not a picture, a file or a URL{hint * media.is_plain_text(value)}"
            raise type_mismatch(location, reason) from None
        rendering.end_message()
        rendering.add(message, size_of(message.content))

    return attach


def _check_media(context: Context, name: str, location: Location) -> None:
    is_unknown = context.is_bound(name) or (
        context.dialect.takes_undeclared_arguments and not context.declared_type(name)
    )
    if context.declared_type(name) not in MEDIA_TYPES and not is_unknown:
        raise location.error(f"to attach '{name}', declare it with 'type: image' or 'type: file'")


def _attach(written: str, context: Context, location: Location) -> Step:
    if variable := ATTACHED_VARIABLE.fullmatch(written):
        return _attach_variable(variable[1], context, location)
    file = context.add_dependency(written.strip("\"'"), "attach", "max_attachment_bytes", location)
    content = file.attachment
    size = size_of(content)

    def attach(rendering: Rendering) -> None:
        rendering.end_message()
        rendering.add(Message(rendering.role, content), size)

    return attach


def _messages(name: str, context: Context, location: Location) -> Step:
    context.require(_check_messages, name, location)
    context.use(name, location)

    def splice(rendering: Rendering) -> None:
        rendering.end_message()
        entries = rendering.values[name]
        if rendering.is_full and entries:
            entries = _still_a_conversation(rendering, entries, location)
        rendering.budget.spend_steps(len(entries or ()))
        for entry in entries or ():
            message = to_message(entry)
            if rendering.sets_cache:
                message.cache = False
            rendering.add(message, len(as_text(entry)))

    return splice


def _still_a_conversation(rendering: Rendering, entries: Any, location: Location) -> Any:
    """The template may have changed the list, and may do so again."""
    weigh(rendering.budget, entries)
    with suppress(TypeError):
        if is_conversation(copy := copy_of(entries)):
            return copy
    raise type_mismatch(location, "this is no longer a list of messages")


def _check_messages(context: Context, name: str, location: Location) -> None:
    if context.declared_type(name) != "messages" or context.is_bound(name):
        raise location.error(f"'{name}' must be an argument declared with 'type: messages'")


_MARKERS = {"role": _role, "attach": _attach, "messages": _messages}
