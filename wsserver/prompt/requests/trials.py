"""Tries a prompt's settings on the APIs that it is meant for, to find what `request` refuses."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from wsserver.prompt.messages import Message
from wsserver.prompt.model import Result
from wsserver.prompt.requests.bodies import BODIES
from wsserver.prompt.requests.merging import PROVIDERS, merged, section_of, split_model
from wsserver.prompt.requests.openai import OPENAI_MODELS

# Also as on Bedrock. A name such as `anthropic/claude-…` is a gateway's, which speaks OpenAI's API.
_ANTHROPIC_MODELS = re.compile(r"([\w-]+\.)*claude")
_TARGETS = {"openai": ("openai", "openai-responses"), "anthropic": ("anthropic",)}


def targets_of(settings: Mapping[str, Any]) -> dict[str, tuple[str, ...]]:
    """By provider, those that an app is likely to use."""
    named, targets = _named_providers(settings), {}
    for provider in PROVIDERS:
        model = merged(settings, provider).get("model")
        if provider in named or (
            model
            and not provider_of(str(model))
            and (provider == "openai" or section_of(settings, provider))
        ):
            # Most compatible servers have only Chat Completions.
            targets[provider] = _TARGETS[provider] if provider_of(str(model)) else (provider,)
    return targets


def usable_providers(settings: Mapping[str, Any]) -> list[str]:
    """Each, unless the prompt's models are all another's and it has no section."""
    named, model = _named_providers(settings), settings.get("model")
    is_for_any = not named or (model and not provider_of(str(model)))
    return [each for each in PROVIDERS if is_for_any or each in named or each in settings]


def names_a_provider(settings: Mapping[str, Any]) -> bool:
    return bool(_named_providers(settings))


def has_no_first_provider(settings: Mapping[str, Any]) -> bool:
    """A framework that speaks to both must then be told which."""
    has_all = all(section_of(settings, provider).get("model") for provider in PROVIDERS)
    return has_all and not provider_of(str(settings.get("model")))


def refusal_by(target: str, settings: dict[str, Any]) -> str | None:
    result = Result("", None, [Message("user", "-")], "", read_settings=settings)
    try:
        BODIES[target](result, None, False)
    except ValueError as error:
        return str(error)[:500]
    return None


def why_unsendable(settings: dict[str, Any]) -> Iterator[str]:
    """For each provider that it names, and whose every API refuses it."""
    for provider in _named_providers(settings):
        first, *others = _TARGETS[provider]
        why = refusal_by(first, settings)
        if why and all(refusal_by(target, settings) for target in others):
            yield f'request("{first}") would raise: {why}'


def _named_providers(settings: Mapping[str, Any]) -> list[str]:
    return [
        provider
        for provider in PROVIDERS
        if section_of(settings, provider).get("model")
        or provider_of(str(merged(settings, provider).get("model"))) == provider
    ]


def provider_of(model: str) -> str | None:
    if prefix := split_model(model)[0]:
        return prefix
    if OPENAI_MODELS.match(model):
        return "openai"
    return "anthropic" if _ANTHROPIC_MODELS.match(model) else None
