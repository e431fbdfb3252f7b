"""What a prompt's `config` asks of a model."""

from collections.abc import Mapping
from typing import Any

from wsserver.prompt.cases.model import PROVIDERS

# What the prompt and the run decide, whatever `config` says.
_NOT_FROM_CONFIG = ("model", "messages", "system", "stream", "n", *PROVIDERS)
# The front matter of other tools' files is kept in `config`, and no API takes these keys of it.
_OF_OTHER_TOOLS = (
    *("agent", "mode", "context", "hooks", "paths", "shell", "effort", "when_to_use", "arguments"),
    *("license", "compatibility", "version", "author", "authors", "category"),
    *("api", "apiType", "provider", "configuration", "connection", "outputs", "base", "response"),
    *("azure_endpoint", "azure_deployment", "api_version", "displayName"),
)
# Prompty's names, and the APIs'.
_RENAMED = {
    "maxOutputTokens": "max_output_tokens",
    "topP": "top_p",
    "topK": "top_k",
    "frequencyPenalty": "frequency_penalty",
    "presencePenalty": "presence_penalty",
}
LENGTH_KEYS = ("max_tokens", "max_completion_tokens", "max_output_tokens")


def settings_for(provider: str, config: Mapping[str, Any]) -> dict[str, Any]:
    """The keys of `config`, and over them those of its section for this provider."""
    section = config.get(provider)
    merged = {**config, **(section if isinstance(section, dict) else {})}
    renamed = _RENAMED | {"stopSequences": "stop" if provider == "openai" else "stop_sequences"}
    return {renamed.get(k, k): value for k, value in merged.items() if _is_for_the_model(k, value)}


def _is_for_the_model(key: str, value: Any) -> bool:
    if key == "tools":
        # Copilot's are names.
        return isinstance(value, list) and all(isinstance(each, dict) for each in value)
    return not ("-" in key or key in _NOT_FROM_CONFIG or key in _OF_OTHER_TOOLS)


def length_in(settings: Mapping[str, Any]) -> int | None:
    asked = [settings[key] for key in LENGTH_KEYS if key in settings]
    return min((each for each in asked if type(each) is int and each > 0), default=None)


def thinking_budget_in(settings: Mapping[str, Any]) -> int:
    """It is part of the answer's length. The second form is OpenRouter's."""
    match settings:
        case {"thinking": {"budget_tokens": int(most)}} | {"reasoning": {"max_tokens": int(most)}}:
            return most
    return 0
