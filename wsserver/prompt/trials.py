"""Finds a call that one version of a prompt renders and the next refuses, by trying some.

The calls are made of what the earlier version reads, since its callers need have nothing else.
"""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from jinja2 import nodes

from wsserver.errors import InvalidArguments, LimitExceeded
from wsserver.limits import Budget, Limits
from wsserver.prompt import front_matter
from wsserver.prompt.arguments import Argument
from wsserver.prompt.compiler import CompiledPrompt
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.packing import PackedPrompt, files_of
from wsserver.prompt.problems import BrokenFile, Location
from wsserver.prompt.template.dialect import FULL_LANGUAGE
from wsserver.prompt.template.syntax import parse
from wsserver.prompt.uses import LEFT_OUT, Use, Uses, changed, surely_looked_into

MAX_CALLS = 200
_LIMITS = Limits()
_TAG = re.compile(rb"\{[{%](?:(?![%}]\}|\{[{%]).)*+[%}]\}|<!--[^\n>]{0,200}-->", re.DOTALL)
# With filters that take any value.
_PRINTED_NAME = re.compile(
    rb"\{\{-?\s*+\w++\s*+(?:\|\s*+(?:capitalize|lower|title|trim|upper)\s*+)*+-?\}\}"
)
# What can refuse a value below the full language.
_MAY_REFUSE = re.compile(rb"\A\{.*(?:[<>]|\b(?:in|join|length|indent|tojson)\b)|\A<.*\{", re.DOTALL)


def refused_call(before: FilePrompt, after: FilePrompt, known: dict[str, str | None]) -> str | None:
    """The reason for one. It may compile both, so call it in a thread."""
    tags = _tags_in(after)
    if after.level < FULL_LANGUAGE and not any(map(_MAY_REFUSE.search, tags)):
        return None
    old, new = (_logic_of(before), _tags_in(before)), (_logic_of(after), tags)
    if old == new:
        return None
    key = hashlib.sha256(repr((old, new)).encode()).hexdigest()
    if key not in known:
        known[key] = None
        with suppress(BrokenFile, LimitExceeded, RecursionError):
            known[key] = _first_refusal(_compiled(before), _compiled(after))
    return known[key]


def _tags_in(prompt: FilePrompt) -> list[bytes]:
    texts = (file.data for file in files_of(prompt) if file.is_text)
    return [tag for text in texts for tag in _TAG.findall(text) if not _PRINTED_NAME.fullmatch(tag)]


def _logic_of(prompt: FilePrompt) -> object:
    """With its tags, this decides which calls it refuses. Most edits change neither."""
    is_jinja = b"jinja" in prompt.source.data.lower()
    return is_jinja, [(a.name, a.type, a.required, a.default, a.choices) for a in prompt.arguments]


def _compiled(prompt: FilePrompt) -> CompiledPrompt:
    if isinstance(prompt, CompiledPrompt):
        return prompt
    # A new one, so that the version in memory does not keep the closures.
    return PackedPrompt(
        name=prompt.name,
        digest=prompt.digest,
        source=prompt.source,
        dependencies=prompt.dependencies,
        reading=prompt.reading,
    ).compile()


def _bodies_of(prompt: CompiledPrompt) -> Iterator[list[nodes.Node]]:
    """Of each file that can be read as a template, the prompt's own first."""
    dialect, unused = prompt.dialect, prompt.suite.own_files if prompt.suite else ()
    for file in files_of(prompt):
        with suppress(BrokenFile):
            text = "" if file.path in unused else file.text()
            if opening := front_matter.OPENING.match(text):
                closing = front_matter.CLOSING.search(text, opening.end())
                text = text[closing.end() :] if closing else text
            settings = dialect.settings._replace(markers=False)
            yield parse(text, Location(file.path), dialect, settings).body


def _first_refusal(before: CompiledPrompt, after: CompiledPrompt) -> str | None:
    root = Use()
    for prompt in (before, after):
        bodies = [*_bodies_of(prompt)]
        Uses(root, adds_values=prompt is before).read([*chain(*bodies)])
    # Found without a call, since no sample may suit a template that asks much of its values.
    if after.dialect.has_undefined and bodies:
        new = {each.name for each in after.arguments if each.default is None}
        new.difference_update(each.name for each in before.arguments)
        if needed := new.intersection(surely_looked_into(bodies)):
            return f"a call that works now would fail ('{min(needed)}' is undefined in it)"
    # Each version gets about the work of one call, for all of these.
    shared, spent = Budget(_LIMITS), 0
    for call in islice(_calls(before.arguments, root), MAX_CALLS):
        try:
            before.render(call, shared)
        except InvalidArguments:
            continue
        try:
            after.render(call, budget := Budget(_LIMITS))
        except (InvalidArguments, LimitExceeded) as error:
            given = f"with {', '.join(call)}"[:200] if call else "with no arguments"
            return f"a call {given} that works now would fail ({error.message})"
        spent += _LIMITS.max_loop_steps - budget.steps
        if spent > _LIMITS.max_loop_steps:
            break
    return None


def _calls(arguments: tuple[Argument, ...], root: Use) -> Iterator[dict[str, Any]]:
    uses = {each.name: root.keys.get(each.name, Use()) for each in arguments}
    whole = {each.name: uses[each.name].sample(each.type) for each in arguments}
    whole |= {a.name: a.choices[0] for a in arguments if a.choices and a.type != "list"}
    yield whole
    yield {each.name: whole[each.name] for each in arguments if each.required}
    yield from (changed(whole, each.name, LEFT_OUT) for each in arguments if not each.required)
    for each in arguments:
        for value in chain(each.choices, uses[each.name].variations(whole[each.name])):
            yield changed(whole, each.name, value)
