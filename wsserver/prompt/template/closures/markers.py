"""Runs the markers that start a message, attach a file or splice in a conversation."""

from contextlib import suppress
from typing import Any

from wsserver.limits import BYTES_PER_STEP
from wsserver.prompt import media
from wsserver.prompt.arguments import as_text
from wsserver.prompt.conversations import is_conversation, to_message
from wsserver.prompt.messages import Message, size_of
from wsserver.prompt.problems import Location
from wsserver.prompt.template.closures.builder import Builder, Builders
from wsserver.prompt.template.rendering import NOT_IN_A_VALUE, FullRendering, Rendering, Step
from wsserver.prompt.template.runtime import (
    OPERAND_ERRORS,
    copy_of,
    is_undefined,
    type_mismatch,
    weigh,
)
from wsserver.prompt.template.tree import Node


def _marker(node: Node, build: Builder) -> Step:
    step, location = _MARKERS[node["is"]](node, build), build.location(node)

    def guarded(rendering: Rendering) -> None:
        if isinstance(rendering, FullRendering) and rendering.captures:
            raise type_mismatch(location, NOT_IN_A_VALUE)
        step(rendering)

    return guarded if node["guarded"] else step


def _role(node: Node, build: Builder) -> Step:
    role, is_cached = node["role"], node["cache"]

    def start_message(rendering: Rendering) -> None:
        rendering.end_message()
        if rendering.cached_from is not None:
            rendering.end_cached()
        rendering.role = role
        if is_cached:
            rendering.start_cached()

    return start_message


def _attach_value(node: Node, build: Builder) -> Step:
    find, path, location = build.one(node["value"]), node["path"], build.location(node)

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


def _attach(node: Node, build: Builder) -> Step:
    attachment = build.pieces[node["piece"]].tree
    content, size = attachment["content"], attachment["size"]

    def attach(rendering: Rendering) -> None:
        rendering.end_message()
        rendering.add(Message(rendering.role, content), size)

    return attach


def _messages(node: Node, build: Builder) -> Step:
    name, location = node["name"], build.location(node)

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


_MARKERS = {"role": _role, "attach": _attach, "attach-value": _attach_value, "messages": _messages}
BUILDERS: Builders = dict.fromkeys(_MARKERS, _marker)
