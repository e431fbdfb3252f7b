"""A prompt's settings for one provider: its section over the shared keys, and its model."""

import re
from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Any

from wsserver.prompt.providers.parts import Json
from wsserver.prompt.settings.fields import (
    BODY_FIELDS,
    NO_SERVERS,
    OF_THE_CALLER,
    OF_THE_CONNECTION,
    reaches_a_server,
)
from wsserver.prompt.settings.fields import PROVIDERS as PROVIDERS

_SHARED = frozenset({"output"}).union(*BODY_FIELDS.values())
# A gateway such as LiteLLM obeys an address or a key that it finds in the body.
_ALSO_OF_THE_APP = {"extra_body", "url", "api_version", "authorization", "__proto__"}


def _letters(key: str) -> str:
    return re.sub(r"[-_]", "", key.lower())


NEVER_SENT = frozenset(map(_letters, OF_THE_CALLER | OF_THE_CONNECTION | _ALSO_OF_THE_APP))


def split_model(model: str) -> tuple[str | None, str]:
    """The provider that its prefix names, if any, and the model's name."""
    prefix, colon, name = model.partition(":")
    return (prefix.lower(), name) if colon and prefix.lower() in PROVIDERS else (None, model)


def section_of(settings: Mapping[str, Any], provider: str | None) -> Json:
    section = settings.get(provider) if provider else None
    return section if isinstance(section, dict) else {}


def merged(settings: Mapping[str, Any], provider: str | None) -> Json:
    """With no null and no section. The values are not copied."""
    both = {key: value for key, value in settings.items() if key in _SHARED}
    both |= section_of(settings, provider)
    both.pop("output_options", None)
    return {
        key: value
        for key, value in both.items()
        if value is not None and key not in PROVIDERS and _letters(key) not in NEVER_SENT
    }


def output_options(settings: Mapping[str, Any], provider: str | None) -> Json:
    """OpenAI's `name`, `description` and `strict`. They go with the schema that they came with."""
    section = section_of(settings, provider)
    holder = section if "output" in section else settings
    return {"name": "output", **holder.get("output_options", {})}


@dataclass(frozen=True)
class Call:
    provider: str
    # With no prefix.
    model: str
    # All but the model. A target takes out those that it translates.
    settings: Json
    # The keys that the provider's own section gave.
    own: Set[str]

    def refusal(self, api: str, what: str, key: str) -> ValueError:
        """For `what` the API cannot take, which is in the setting `key`."""
        if key in self.own:
            return ValueError(f"{api} takes no {what}; change config.{self.provider}.{key}")
        return ValueError(
            f"{api} takes no {what}; move config.{key} to the section of the provider that takes "
            f"it, or override it, as in `{self.provider}: {{{key}: null}}`"
        )


def call_for(settings: Mapping[str, Any], provider: str, model: str | None) -> Call:
    """`model` replaces the prompt's. Raises ValueError."""
    if problem := settings.get("problem"):
        raise ValueError(f"The prompt's config is malformed: {problem}")
    rest = merged(settings, provider)
    for key, value in rest.items():
        if _letters(key) == "mcpservers" or (
            key == "tools" and any("type" in tool and reaches_a_server(tool) for tool in value)
        ):
            raise ValueError(f"The prompt's '{key}' {NO_SERVERS}")
    written = rest.pop("model", None)
    chosen = model or written
    named, name = split_model(chosen) if isinstance(chosen, str) else (None, "")
    how = f"set config.{provider}.model, or pass a model to request()"
    if not name:
        raise ValueError(f"The prompt names no model for {provider}; {how}")
    if named not in (None, provider):
        raise ValueError(f"The model '{chosen}' is not for {provider}; {how}")
    return Call(provider, name, rest, section_of(settings, provider).keys())
