"""A prompt that renders from its tree, whether that was just compiled or came in a bundle."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import orjson

from wsserver.limits import Budget
from wsserver.prompt.arguments import ABSENT, Argument, bind
from wsserver.prompt.files import File
from wsserver.prompt.messages import Message
from wsserver.prompt.model import FilePrompt, Result
from wsserver.prompt.plan import Plan, plan_of
from wsserver.prompt.shapes import SHAPES_KEY
from wsserver.prompt.template.closures import builder_for
from wsserver.prompt.template.data_as_text import DataAsText
from wsserver.prompt.template.dialect import NATIVE, Dialect
from wsserver.prompt.template.exact_numbers import exact_number
from wsserver.prompt.template.originals import Origin, original_of
from wsserver.prompt.template.rendering import FullRendering, Rendering, Step, too_deep
from wsserver.prompt.template.restoring import restored
from wsserver.prompt.template.runtime import copy_of, decoded
from wsserver.prompt.template.tree import Piece


@dataclass(frozen=True, slots=True)
class _FullLanguage:
    """How a template that can build and change values is given its arguments."""

    dialect: Dialect
    # Those that no front matter declares. As in Jinja, null and "" are values like any other.
    found: Collection[str]
    # Those of them that a host would send as JSON text.
    structured: Collection[str]
    changes_values: bool

    def begin(
        self, bound: Mapping[str, Any], given: Mapping[str, Any], budget: Budget
    ) -> Rendering:
        values = {name: value for name, value in bound.items() if value is not ABSENT}
        texts = {}
        for name in given.keys() & self.found:
            value = values.get(name, given[name])
            values[name] = decoded(budget, value) if name in self.structured else value
            if values[name] is not value and not self.changes_values:
                texts[id(values[name])] = values[name], value
        if self.changes_values:
            values = {name: copy_of(value) for name, value in values.items()}
        return FullRendering(values, budget, texts, self.dialect)


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class RunnablePrompt(FilePrompt):
    program: Piece
    # As JSON, so that no caller can change the config that the next one gets.
    config: bytes | None
    # Likewise. None if they equal the config.
    settings: bytes | None
    body: list[Step]
    result_description: list[Step]
    fixed_steps: int
    full: _FullLanguage | None
    # The string arguments, if the template does more than print.
    used_as_values: tuple[str, ...]
    # Made at its first use, since most of the prompts that are compiled are only checked.
    plan: Plan | None = field(default=None, init=False)

    def make_plan(self) -> Plan:
        object.__setattr__(self, "plan", plan := plan_of(self, self.program.tree))
        return plan

    @property
    def dialect(self) -> Dialect:
        return self.full.dialect if self.full else NATIVE

    def render(self, given: Mapping[str, Any], budget: Budget) -> Result:
        values, ignored = bind(self.arguments, given, budget)
        if self.fixed_steps:
            budget.spend_steps(self.fixed_steps)
        rendering = (
            self.full.begin(values, given, budget) if self.full else Rendering(values, budget)
        )
        if self.used_as_values or SHAPES_KEY in given:
            self._restore(rendering, given)
        description = self.description
        try:
            if self.result_description:
                for step in self.result_description:
                    step(rendering)
                description = rendering.take_text()
                if self.full:
                    missing, rendering = rendering.missing, self.full.begin(values, given, budget)
                    rendering.missing = missing
                    self._restore(rendering, given)
            for step in self.body:
                step(rendering)
        except RecursionError:
            raise too_deep() from None
        if text := rendering.take_text():
            rendering.messages.append(Message(rendering.role, text))
        if rendering.cached_from is not None:
            rendering.end_cached()
        result = Result(
            self.name,
            description,
            rendering.messages,
            self.digest,
            self.version,
            {},
            ignored,
            rendering.missing,
        )
        if self.config:
            budget.spend_output(len(self.config) + len(self.settings or b""))
            result.config = orjson.loads(self.config)
            if self.settings:
                result.read_settings = orjson.loads(self.settings)
        return result

    def _restore(self, rendering: Rendering, given: Mapping[str, Any]) -> None:
        """Let the values that became text act as what they were."""
        values = rendering.values
        for name in self.used_as_values:
            if type(data := given.get(name)) is not str and data is not None:
                values[name] = DataAsText.of(values[name], name, data)
        if type(shapes := given.get(SHAPES_KEY)) is not dict:
            return
        for argument in self.arguments:
            name, is_text = argument.name, argument.type == "string"
            took_default = given.get(name) in (None, "") and values.get(name) is not given.get(name)
            if name not in shapes or name not in values or took_default:
                continue
            origin = Origin(name, is_text or self.dialect.values_equal_their_json)
            if argument.type == "number" and shapes[name] == "decimal":
                digits = original_of(str(given.get(name)), "decimal", origin).value
                values[name] = values[name] if digits is None else exact_number(digits, origin)
            # Any other type has made a value of its own from it.
            elif (
                type(given.get(name)) is str
                if is_text
                else argument.type in ("list", "object", "any")
            ):
                values[name] = restored(values[name], shapes[name], origin, rendering.budget)


def fields_from(program: Piece) -> dict[str, Any]:
    """Those that RunnablePrompt adds."""
    tree, build = program.tree, builder_for(program)
    full = tree["full"] and _FullLanguage(
        build.dialect,
        frozenset(tree["full"]["found"]),
        frozenset(tree["full"]["structured"]),
        tree["full"]["changesValues"],
    )
    return {
        "program": program,
        "config": tree["config"] and tree["config"].encode(),
        "settings": tree["settings"] and tree["settings"].encode(),
        "body": build.template(tree),
        "result_description": build.template(tree["description"]) if tree["description"] else [],
        "fixed_steps": tree["steps"],
        "full": full,
        "used_as_values": tuple(tree["usedAsValues"]),
    }


def runnable(program: Piece, *, arguments: Sequence[Argument], **described: Any) -> RunnablePrompt:
    """With no files. `described` has the other fields of a Prompt."""
    # A tool that rewrites a bundle's JSON may make `1` of a default of `1.0`, but not in the tree.
    exact = tuple(
        replace(
            argument,
            default=each["default"] and orjson.loads(each["default"]),
            choices=tuple(map(orjson.loads, each["choices"])),
        )
        for argument, each in zip(arguments, program.tree["arguments"], strict=True)
    )
    source = File(program.tree["file"], b"")
    return RunnablePrompt(
        **described, **fields_from(program), arguments=exact, source=source, dependencies={}
    )
