"""What a module says of each prompt, in no language yet."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import orjson

from wsserver.errors import InvalidPrompt
from wsserver.prompt.arguments import Argument, as_text
from wsserver.prompt.compiler import CompiledPrompt
from wsserver.prompt.model import Prompt
from wsserver.prompt.packing import PackedPrompt
from wsserver.prompt.problems import BrokenFile
from wsserver.typed.identifiers import Identifiers, identifiers_for
from wsserver.typed.outputs import Definitions, Type, constants, definitions_of

_PROVIDER_SUFFIXES = {"openai": "ForOpenAI", "anthropic": "ForAnthropic"}


class Contract(NamedTuple):
    name: str
    method: str
    stem: str
    description: str
    arguments: tuple[Argument, ...]
    outputs: Definitions


def contracts_of(prompts: Mapping[str, Prompt]) -> list[Contract]:
    """By name. Raises InvalidPrompt."""
    identifiers = identifiers_for(prompts)
    return [_contract(_compiled(prompts[name]), identifiers[name]) for name in sorted(prompts)]


def choices_of(argument: Argument) -> Type:
    """A list's choices are text, which an item such as the number 1 also meets."""
    others = _as_data(argument.choices) if argument.type == "list" else ()
    return constants([*argument.choices, *others])


def note_on(argument: Argument) -> str:
    if argument.default is not None:
        need = f"By default {orjson.dumps(argument.default).decode()}."
    else:
        need = "Required." if argument.required else "Optional."
    return f"{need} {argument.description or ''}"


def _as_data(texts: Iterable[str]) -> Iterable[float]:
    for text in texts:
        with suppress(ValueError):
            if isinstance(data := orjson.loads(text), int | float) and as_text(data) == text:
                yield data


def _compiled(prompt: Prompt) -> Prompt:
    if not isinstance(prompt, PackedPrompt):
        return prompt
    try:
        return prompt.compile()
    except BrokenFile as broken:
        raise InvalidPrompt(prompt.why_uncompilable(broken)) from None


def _contract(prompt: Prompt, identifiers: Identifiers) -> Contract:
    settings = _settings(prompt)
    sections = {"": settings} | {
        suffix: settings.get(provider) for provider, suffix in _PROVIDER_SUFFIXES.items()
    }
    outputs: Definitions = {}
    for suffix, section in sections.items():
        if isinstance(section, dict) and section.get("output") is not None:
            outputs |= definitions_of(section["output"], f"{identifiers.stem}Output{suffix}")
    description = prompt.description or prompt.title or ""
    return Contract(prompt.name, *identifiers, description, prompt.arguments, outputs)


def _settings(prompt: Prompt) -> Any:
    """A server does not list those of a Python function."""
    if not isinstance(prompt, CompiledPrompt):
        return {}
    return orjson.loads(prompt.settings or prompt.config or b"{}")
