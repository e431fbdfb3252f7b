"""One streamed call to each provider's API, through its own SDK.

A prompt's `config` is given as `extra_body`, so it can never choose a URL, a header or a key.
"""

import os
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from wsserver.errors import InvalidArguments, SetupError
from wsserver.prompt.cases.model import PROVIDERS
from wsserver.prompt.model import Result

# What the prompt and the run decide, whatever `config` says.
_NOT_FROM_CONFIG = ("model", "messages", "system", "stream", "stream_options", "n", *PROVIDERS)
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
_LENGTH_KEYS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
# The SDKs need a key, and a local server needs none.
NO_KEY = "not-needed"
_ENDS = ("stop", "end_turn", "stop_sequence", "eos", "eos_token")
_STOPS = {**dict.fromkeys(_ENDS, "end"), "max_tokens": "length"}

Write = Callable[[str], Awaitable[None]]


@dataclass
class Ending:
    # None if the stream broke off.
    stop: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None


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
    asked = [settings[key] for key in _LENGTH_KEYS if key in settings]
    return min((each for each in asked if type(each) is int and each > 0), default=None)


class Provider:
    name: str
    client_class: str

    def __init__(self) -> None:
        """Raises SetupError."""
        try:
            sdk = import_module(self.name)
        except ImportError:
            raise SetupError(
                f"--model needs the package {self.name}; install wsserver with its extra "
                f"'models', as in: pip install '.[models]'"
            ) from None
        prefix = self.name.upper()
        has_key = os.environ.get(f"{prefix}_API_KEY") or os.environ.get(f"{prefix}_AUTH_TOKEN")
        if not (has_key or os.environ.get(f"{prefix}_BASE_URL")):
            raise SetupError(
                f"--model {self.name}:... needs {prefix}_API_KEY, "
                f"or {prefix}_BASE_URL for a server of your own"
            )
        # The caller sets the deadline. A retry would hide a limit, and count as latency.
        options = {"max_retries": 0, "timeout": None, **({} if has_key else {"api_key": NO_KEY})}
        try:
            self.client: Any = getattr(sdk, self.client_class)(**options)
        except Exception as error:
            # Its text may hold a key.
            raise SetupError(
                f"The {self.name} SDK refuses its {prefix}_ variables ({type(error).__name__})"
            ) from None

    def request(self, prompt: Result, model: str, length: int) -> dict[str, Any]:
        """The keywords of the SDK's call. Raises InvalidArguments."""
        settings = settings_for(self.name, prompt.config)
        body = {key: value for key, value in settings.items() if key not in _LENGTH_KEYS}
        try:
            own = self._own_keywords(prompt, settings, length)
        except ValueError as reason:
            raise InvalidArguments(f"Cannot send {prompt.name} to {model}: {reason}") from None
        return {**own, "model": model, "stream": True, "extra_body": body}

    def _own_keywords(self, prompt: Result, settings: Mapping[str, Any], length: int) -> Any:
        raise NotImplementedError

    async def stream(self, request: dict[str, Any], write: Write) -> Ending:
        """Cancelling it closes the provider's connection. Raises whatever the SDK does."""
        raise NotImplementedError


class OpenAI(Provider):
    name, client_class = "openai", "AsyncOpenAI"

    def _own_keywords(self, prompt: Result, settings: Mapping[str, Any], length: int) -> Any:
        # OpenAI's newer models refuse the old key, which is the only one that some servers know.
        key = "max_tokens" if "max_tokens" in settings else "max_completion_tokens"
        usage = {"include_usage": True}
        return {"messages": prompt.to_openai(), key: length, "stream_options": usage}

    async def stream(self, request: dict[str, Any], write: Write) -> Ending:
        ending, has_refused = Ending(), False
        async with await self.client.chat.completions.create(**request) as chunks:
            async for chunk in chunks:
                if chunk.usage:
                    ending.input_tokens = chunk.usage.prompt_tokens
                    ending.output_tokens = chunk.usage.completion_tokens
                for choice in chunk.choices or ():
                    if delta := choice.delta:
                        has_refused |= bool(delta.refusal)
                        await write(delta.content or delta.refusal or "")
                        for call in delta.tool_calls or ():
                            name, arguments = call.function.name, call.function.arguments
                            await write((f"\n{name} " if name else "") + (arguments or ""))
                    if choice.finish_reason:
                        stop = "refusal" if has_refused else choice.finish_reason
                        ending.stop = _STOPS.get(stop, stop)
        return ending


class Anthropic(Provider):
    name, client_class = "anthropic", "AsyncAnthropic"

    def _own_keywords(self, prompt: Result, settings: Mapping[str, Any], length: int) -> Any:
        return {**prompt.to_anthropic(), "max_tokens": length}

    async def stream(self, request: dict[str, Any], write: Write) -> Ending:
        ending = Ending()
        async with await self.client.messages.create(**request) as events:
            async for event in events:
                if event.type == "message_start" and (usage := event.message.usage):
                    # It counts what came from its cache, or went into it, apart.
                    cached = usage.cache_read_input_tokens, usage.cache_creation_input_tokens
                    ending.input_tokens = sum(filter(None, (usage.input_tokens, *cached)))
                elif event.type == "content_block_start" and event.content_block.type == "tool_use":
                    await write(f"\n{event.content_block.name} ")
                elif event.type == "content_block_delta" and event.delta.type == "text_delta":
                    await write(event.delta.text)
                elif event.type == "content_block_delta" and event.delta.type == "input_json_delta":
                    await write(event.delta.partial_json)
                elif event.type == "message_delta":
                    ending.stop = _STOPS.get(event.delta.stop_reason, event.delta.stop_reason)
                    ending.output_tokens = event.usage and event.usage.output_tokens
        return ending


BY_NAME = {kind.name: kind for kind in (OpenAI, Anthropic)}
