"""Which model a pydantic-ai run gets, and which API that model speaks."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model, infer_model
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.wrapper import WrapperModel

from wsserver.prompt.requests.merging import PROVIDERS, call_for, merged, section_of, split_model

# By name, since importing a model's class needs its provider's SDK.
_API_OF_CLASS = {
    "OpenAIChatModel": "openai",
    "OpenAIResponsesModel": "openai-responses",
    "AnthropicModel": "anthropic",
}
_API_OF_PREFIX = {"openai": "openai-responses", "anthropic": "anthropic"}
_WELL_KNOWN = {"openai": re.compile(r"(ft:)?(gpt-|o)\d"), "anthropic": re.compile(r"claude-")}


@dataclass(frozen=True)
class Chosen:
    model: Model | str
    name: str
    # The request target for its API. None for any other API, such as Google's.
    api: str | None
    # pydantic-ai's name for whoever serves it.
    system: str

    @property
    def provider(self) -> str | None:
        """Whose section of the config applies."""
        return self.api and self.api.partition("-")[0]


def choose_model(settings: Mapping[str, Any], given: Any) -> Chosen:
    if given is None:
        call = call_for(settings, _provider_in(settings), None)
        return _named(call.provider, call.model)
    if isinstance(given, str):
        prefix, name = split_model(given)
        if provider := prefix or _provider_known_for(name):
            return _named(provider, name)
        try:
            given = infer_model(given)
        except UserError as error:
            raise ValueError(f"pydantic-ai cannot use the model '{given}': {error}") from None
    if not isinstance(given, Model):
        return _made_by(given, settings)
    if isinstance(given, FallbackModel) and any(section_of(settings, p) for p in PROVIDERS):
        raise ValueError("pydantic-ai's FallbackModel takes no provider's section of the config")
    return _described(given)


def _named(provider: str, name: str) -> Chosen:
    """The prefix is always ours, so a name in a prompt cannot select any other provider."""
    return Chosen(f"{provider}:{name}", name, _API_OF_PREFIX[provider], provider)


def _provider_known_for(name: str) -> str | None:
    return next((each for each, pattern in _WELL_KNOWN.items() if pattern.match(name)), None)


def _provider_in(settings: Mapping[str, Any]) -> str:
    prefix, name = split_model(str(settings.get("model") or ""))
    if provider := prefix or _provider_known_for(name):
        return provider
    with_models = [each for each in PROVIDERS if section_of(settings, each).get("model")]
    if len(with_models) == 1:
        return with_models[0]
    raise ValueError(
        "pydantic-ai needs to know the provider; start config.model with 'openai:' or "
        "'anthropic:', or pass a class to request(), as in model=AnthropicModel"
    )


def _made_by(make: Any, settings: Mapping[str, Any]) -> Chosen:
    """Only a model tells whose it is, so a second one is made if the first name was wrong."""
    names = [merged(settings, provider).get("model") for provider in (None, *PROVIDERS)]
    if not any(names):
        raise ValueError("The prompt names no model; set config.model, or pass a model instance")
    tried = split_model(next(filter(None, names)))[1]
    chosen = _described(make(tried))
    if chosen.provider:
        name = call_for(settings, chosen.provider, None).model
        return chosen if name == tried else _described(make(name))
    if names[0] != tried:
        raise ValueError(f"The prompt names no model for {chosen.system}; pass a model instance")
    return chosen


def _described(model: Model) -> Chosen:
    inner = model
    while isinstance(inner, WrapperModel):
        inner = inner.wrapped
    api = next(filter(None, (_API_OF_CLASS.get(c.__name__) for c in type(inner).__mro__)), None)
    return Chosen(model, model.model_name, api, model.system)
