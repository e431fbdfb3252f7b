"""A fixed plan, which does for a simple prompt and an ordinary call what its closures would do.

A simple prompt has text, slots, `if`, partials and roles. An ordinary call has valid arguments,
and is within the limits. The closures take every other prompt and call, so they give every error.
tests/prompt/test_plans.py holds the two to the same results and the same charges.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import orjson

from wsserver.prompt.messages import Message
from wsserver.prompt.model import Prompt, Result
from wsserver.prompt.template.plan_source import NotSimple, PlanSource
from wsserver.prompt.template.tree import Node

# The bytes and steps to charge, the description, and then the text of each message.
Filled = tuple[Any, ...]
# A plan counts bytes of UTF-8. Past SMALL_OUTPUT the closures also charge for JSON's escapes, which
# make one byte at most this many. So a call that ends a budget may have this fraction of it.
WORST_ESCAPE = len("\\u0001")


@dataclass(frozen=True, slots=True, eq=False)
class Plan:
    # Takes the arguments, and the bytes and steps that are left. None unless the call is ordinary.
    fill: Callable[[Mapping[str, Any], int, int], Filled | None]
    result_of: Callable[[Filled], Result]
    # For a server: the parts of a reply that never change, encoded, by the kind of reply.
    replies: dict[object, list[bytes]] = field(default_factory=dict)


def _nothing(*_: object) -> Any:
    return None


NO_PLAN = Plan(_nothing, _nothing)


def plan_of(prompt: Prompt, tree: Node) -> Plan:
    if tree["full"]:
        return NO_PLAN
    source = PlanSource()
    try:
        code = compile(_functions(prompt, tree, source), "<plan>", "exec")
    except (NotSimple, RecursionError):
        return NO_PLAN
    # Apart from the constants, so that the functions are in no reference cycle.
    defined: dict[str, Any] = {}
    exec(code, source.constants, defined)
    return Plan(defined["fill"], defined["result_of"])


def _functions(prompt: Prompt, tree: Node, source: PlanSource) -> str:
    constant = source.constant
    config, settings = ((tree[key] or "").encode() for key in ("config", "settings"))
    source.bind(prompt.arguments, tree["usedAsValues"])
    size = len(config) + len(settings) if config else 0
    source.write(f"size = {size}", f"steps = {constant(tree['steps'])}")
    texts, messages = [_description(prompt, tree, source)], []
    for section in source.sections(tree["body"], tree["pieces"]):
        if text := source.join(section):
            # An empty message is dropped, which would change the shape of the result.
            source.write(f"if not {text}: return None")
            role, cache = constant(section.role), constant(section.cache)
            messages.append(f"{constant(Message)}({role}, filled[{len(texts) + 2}], None, {cache})")
            texts.append(text)
    source.write(
        "if size >= bytes_left or steps > steps_left: return None",
        f"return size, steps, {', '.join(texts)}",
    )
    # Decoded for each result, so that no caller can change what the next one gets.
    loads = constant(orjson.loads)
    fields = [
        *(constant(prompt.name), "filled[2]", f"[{', '.join(messages)}]"),
        *(constant(prompt.digest), constant(prompt.version)),
        f"{loads}({constant(config)})" if config else "{}",
        *([f"read_settings={loads}({constant(settings)})"] if config and settings else []),
    ]
    return "\n".join(
        [
            "def fill(given, bytes_left, steps_left):",
            *(f" {line}" for line in source.finished()),
            f"def result_of(filled): return {constant(Result)}({', '.join(fields)})",
        ]
    )


def _description(prompt: Prompt, tree: Node, source: PlanSource) -> str:
    if not (tree["description"] and tree["description"]["body"]):
        return source.constant(prompt.description)
    first, *others = source.sections(tree["description"]["body"], tree["pieces"])
    if others:
        raise NotSimple
    return source.join(first) or "''"
