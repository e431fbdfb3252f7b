"""A prompt: what it says about itself, and how a file becomes one."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import orjson

from wsserver.limits import Limits, describe_limit
from wsserver.registry import front_matter
from wsserver.registry.arguments import Argument, bind
from wsserver.registry.budget import NODES_PER_STEP, Budget
from wsserver.registry.files import File, Reader
from wsserver.registry.front_matter import MAX_ARGUMENTS, FrontMatter
from wsserver.registry.problems import Place, Problem, did_you_mean
from wsserver.registry.result import Result
from wsserver.registry.template.context import Context
from wsserver.registry.template.rendering import Rendering
from wsserver.registry.template.statements import Step, compile_template, text_step
from wsserver.registry.template.syntax import MEND, parse


@dataclass(frozen=True, eq=False, kw_only=True)
class Prompt:
    """What a listing shows."""

    name: str
    digest: str
    title: str | None = None
    description: str | None = None
    tags: tuple[str, ...] = ()
    arguments: tuple[Argument, ...] = ()
    version: int | None = None


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class SourcedPrompt(Prompt):
    """A prompt that is made of files, and not a function."""

    source: File
    # The partials and attachments, by path.
    reached: Mapping[str, File]

    def render(self, given: Mapping[str, Any], budget: Budget) -> Result:
        raise NotImplementedError


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class FilePrompt(SourcedPrompt):
    warnings: tuple[Problem, ...]
    argument_places: Mapping[str, Place]
    # As JSON, so that no caller can change the config that the next one gets.
    config: bytes | None
    body: list[Step]
    result_description: list[Step] = field(default_factory=list)
    fixed_steps: int = 0

    def render(self, given: Mapping[str, Any], budget: Budget) -> Result:
        values, ignored = bind(self.arguments, given)
        if self.fixed_steps:
            budget.spend_steps(self.fixed_steps)
        rendering = Rendering(values, budget)
        description = self.description
        if self.result_description:
            for step in self.result_description:
                step(rendering)
            description = rendering.take_text()
        for step in self.body:
            step(rendering)
        rendering.end_message()
        config = {}
        if self.config:
            budget.spend_bytes(len(self.config))
            config = orjson.loads(self.config)
        return Result(
            self.name, description, rendering.messages, self.digest, self.version, config, ignored
        )


def compile_prompt(name: str, source: File, read: Reader, limits: Limits) -> FilePrompt:
    """Raises BrokenFile at the first error in `source` or in a file that it reaches."""
    if len(source.data) > limits.max_file_bytes:
        raise Place(source.path).error(
            f"the file is too large: {describe_limit(limits, 'max_file_bytes')}"
        )
    tree, text, start = front_matter.split(source.text(), source.path)
    front = front_matter.read(tree)
    if not text.strip():
        raise start.error("the prompt has no text")

    context = Context(source.path, front.arguments or {}, read, limits)
    body: list[Step]
    if front.template:
        body = compile_template(parse(_without_blank_end(text), start), context)
    else:
        body = [text_step([text], [])]
    result_description = []
    if front.result_description:
        result_description = compile_template(parse(*front.result_description), context)

    return FilePrompt(
        name=name,
        digest=digest_of(source.digest, {path: f.digest for path, f in context.reached.items()}),
        title=front.title,
        description=front.description,
        tags=front.tags,
        arguments=_arguments(front, context),
        source=source,
        reached=context.reached,
        argument_places=front.argument_places,
        warnings=tuple(dict.fromkeys(front.warnings + context.warnings + _unused(front, context))),
        config=bytes(memoryview(orjson.dumps(front.config))) if front.config else None,
        body=body,
        result_description=result_description,
        fixed_steps=context.node_count // NODES_PER_STEP,
    )


def _without_blank_end(text: str) -> str:
    """Every rendering would trim these lines, so that is done once."""
    end = text.find("\n", len(text.rstrip()))
    return text if end < 0 else text[:end]


def digest_of(source: str, reached: Mapping[str, str]) -> str:
    """One digest over those of a prompt's files. Its name is left out, so a rename keeps it."""
    return hashlib.sha256(orjson.dumps([source, sorted(reached.items())])).hexdigest()


def _arguments(front: FrontMatter, context: Context) -> tuple[Argument, ...]:
    arguments = front.arguments
    if arguments is None:
        arguments = {name: Argument(name) for name in context.bare if name != "loop"}
        if len(arguments) > MAX_ARGUMENTS:
            raise Place(context.including[0]).error(
                f"a prompt can have at most {MAX_ARGUMENTS} arguments"
            )
    for name, place in context.used.items():
        if name not in arguments:
            hint = did_you_mean(name, arguments) or f"; add it under 'arguments', or {MEND}"
            raise place.error(f"'{name}' is not a declared argument{hint}")
    return tuple(arguments.values())


def _unused(front: FrontMatter, context: Context) -> list[Problem]:
    return [
        place.warning(f"argument '{name}' is never used")
        for name, place in front.argument_places.items()
        if name not in context.used
    ]
