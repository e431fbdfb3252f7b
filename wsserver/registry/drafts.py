"""Compiles text that is in no file. It reaches only what is already served, never the disk."""

from collections.abc import Iterator
from contextlib import contextmanager

from wsserver.errors import InvalidArguments, InvalidPrompt
from wsserver.limits import Limits
from wsserver.registry.files import File, Unreadable
from wsserver.registry.names import LATEST, PRODUCTION, SUFFIX, check_name
from wsserver.registry.problems import BrokenFile, Problem
from wsserver.registry.prompt import FilePrompt, SourcedPrompt, compile_prompt
from wsserver.registry.snapshot import Snapshot


def compile_draft(
    name: str, text: str, base: SourcedPrompt | None, label: str, served: Snapshot, limits: Limits
) -> FilePrompt:
    """Partials are those of `base`, the version being edited, or else those that `label` serves."""
    try:
        check_name(name)
    except ValueError as reason:
        raise InvalidArguments(f"Invalid name: {reason}") from None

    def read(path: str) -> File:
        if base and path in base.reached:
            return base.reached[path]
        for prompts in map(served.under, (label, PRODUCTION, LATEST)):
            copies = {p.reached[path].digest: p for p in prompts.values() if path in p.reached}
            if len(copies) > 1:
                first, second, *_ = sorted(prompt.name for prompt in copies.values())
                raise Unreadable(f"{first} and {second} hold different copies; push the folder")
            for prompt in copies.values():
                return prompt.reached[path]
        raise Unreadable("a draft can use only the files that served prompts already use")

    path = base.source.path if base and base.name == name else name + SUFFIX
    with refusing_broken_files():
        return compile_prompt(name, File(path, text.encode()), read, limits)


@contextmanager
def refusing_broken_files() -> Iterator[None]:
    try:
        yield
    except BrokenFile as broken:
        raise invalid_prompts([broken.problem]) from None


def invalid_prompts(problems: list[Problem]) -> InvalidPrompt:
    more = f" (and {len(problems) - 1} more)" if len(problems) > 1 else ""
    first = problems[0]
    return InvalidPrompt(
        f"Invalid prompt: {first.file}:{first.line}: {first.message}{more}",
        data={"problems": [problem.as_json() for problem in problems]},
    )
