"""What is valid in a prompt, but known to go wrong in some MCP hosts."""

from collections.abc import Iterator

from wsserver.registry.problems import Place, Problem
from wsserver.registry.prompt import FilePrompt


def host_warnings(prompt: FilePrompt, path: str) -> Iterator[Problem]:
    top = Place(path)
    if not prompt.description:
        yield top.warning("there is no 'description', so hosts list this prompt by name alone")
    optional = None
    for argument in prompt.arguments:
        if not argument.required:
            optional = optional or argument
        elif optional:
            yield prompt.argument_places.get(argument.name, top).warning(
                f"required argument '{argument.name}' comes after optional '{optional.name}'; "
                f"Claude Code passes arguments by position, so declare the required ones first"
            )
