"""A config's `providers`: the model that each names, and the settings of its request's body."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from wsserver.formats.promptfoo.documents import listed, pairs_under, place_of
from wsserver.formats.promptfoo.files import DATA_SUFFIXES, Files, is_code, is_reference
from wsserver.formats.promptfoo.nunjucks import has_tags
from wsserver.prompt.problems import BrokenFile, Location

ECHO = "echo"
# They speak OpenAI's API, at another address.
_COMPATIBLE = (
    *("ollama", "openrouter", "groq", "mistral", "deepseek", "xai", "togetherai", "cerebras"),
    *("litellm", "perplexity", "fireworks", "localai", "docker", "azure", "azureopenai"),
)
_CHAT_MODEL = re.compile(r"(\w++):(?:(?:chat|messages|responses):)?+([\w./:@-]+)")
_NO_CHAT = re.compile(
    r"(?:image|video|embeddings?|completion|realtime|assistant|transcription|moderation|agents?"
    r"|chatkit|codex(?:-[\w-]+)?|claude-(?:agent-sdk|code)|foundry-agent|tts|speech|voice)(?::|\Z)"
)
# Only these are copied, so no key, header or address is.
_BODY_KEYS = (
    *("temperature", "top_p", "top_k", "seed", "stop", "stop_sequences", "presence_penalty"),
    *("frequency_penalty", "max_tokens", "max_completion_tokens", "max_output_tokens"),
    *("tools", "tool_choice", "parallel_tool_calls", "response_format", "reasoning_effort"),
    *("verbosity", "thinking", "service_tier", "instructions"),
)
# These change no answer.
_OF_THE_CONNECTION = re.compile(
    r"api[A-Z_]\w*|headers|organization|\w*[cC]ost|stream|timeout|maxRetries|omitDefaults"
    r"|user|store|metadata|model|showThinking"
)
_REASONS = re.compile(r"(?:^|[:/])(?:o[134]|gpt-[56])")
_CLAUDE_WITH_TEMPERATURE = re.compile(r"claude-(?:3|[a-z]+-4(?:-[0-6]\b|-20|\Z))")


@dataclass(frozen=True)
class Provider:
    at: Location
    id: str
    fields: dict[str, Any] = field(default_factory=dict)

    @property
    def model(self) -> str | None:
        """As `--model` takes it, if we can call it."""
        found = _CHAT_MODEL.fullmatch(self.id)
        if not found or _NO_CHAT.match(found[2]) or "://" in self.id:
            return None
        kind = "openai" if found[1] in _COMPATIBLE else found[1]
        return f"{kind}:{found[2]}" if kind in ("openai", "anthropic") else None

    @property
    def name(self) -> str:
        """With no address or command in it."""
        is_plain = _CHAT_MODEL.fullmatch(self.id) and "://" not in self.id and not is_code(self.id)
        return self.model or (self.id if is_plain else re.split(r"[^\w-]", self.id)[0] or "unknown")

    @property
    def labels(self) -> tuple[str, ...]:
        return self.id, str(self.fields.get("label") or "")

    @property
    def has_own_address(self) -> bool:
        config = pairs_under(self.fields, "config", self.at)
        return self.id.startswith(_COMPATIBLE) or "apiBaseUrl" in config or "apiHost" in config


@dataclass
class Settings:
    config: dict[str, Any] = field(default_factory=dict)
    # The Responses API's system message.
    instructions: str = ""
    left_out: list[str] = field(default_factory=list)


def providers_in(value: Any, files: Files, at: Location) -> Iterator[Provider]:
    for entry in listed(value):
        entries = [entry]
        if is_reference(entry) and entry.endswith(DATA_SUFFIXES):
            found = [files.expanded(files.data_in(each), at) for each in files.matching(entry, at)]
            entries = [each for data in found for each in listed(data)]
        yield from (provider_of(each, at) for each in entries)


def provider_of(entry: Any, at: Location) -> Provider:
    at = place_of(entry, at)
    match entry:
        case str(name):
            return Provider(at, name)
        case {"id": str(name)}:
            model = pairs_under(entry, "config", at).get("model")
            is_bare = model and re.fullmatch(r"\w+(?::(?:chat|messages|responses))?", name)
            return Provider(at, f"{name}:{model}" if is_bare else name, entry)
        case dict() if len(entry) == 1:
            [(name, fields)] = entry.items()
            return Provider(at, name, fields if isinstance(fields, dict) else {})
    raise at.error("a provider is a name, or has an 'id'")


def settings_of(provider: Provider, of_prompt: dict[str, Any], files: Files) -> Settings:
    if provider.id in ("", ECHO):
        return Settings()
    # Also one that we cannot call, so that the cases do not pass on some other model.
    settings = Settings({"model": provider.name})
    if not provider.model:
        return settings
    given = pairs_under(provider.fields, "config", provider.at) | of_prompt
    passed = pairs_under(given, "passthrough", provider.at)
    given.pop("passthrough", None)
    given |= {key if key in _BODY_KEYS else f"passthrough.{key}": passed[key] for key in passed}
    match given:
        case {"reasoning": {"effort": effort}}:
            given["reasoning_effort"] = effort
            del given["reasoning"]
    for key, value in _as_sent(given, provider.model).items():
        try:
            if key in _BODY_KEYS:
                settings.config[key] = _setting(key, files.loaded(value, provider.at), provider)
            elif not is_of_the_connection(key):
                settings.left_out.append(f"the setting '{key[:60]}' is left out")
        except BrokenFile as broken:
            settings.left_out.append(f"the setting '{key}' is left out: {broken.problem.message}")
    settings.instructions = str(settings.config.pop("instructions", ""))
    return settings


def is_of_the_connection(key: str) -> bool:
    return _OF_THE_CONNECTION.fullmatch(key) is not None


def _as_sent(given: dict[str, Any], model: str) -> dict[str, Any]:
    """promptfoo adds a temperature of 0, and drops what a model would refuse."""
    if _REASONS.search(model):
        return {k: v for k, v in given.items() if k not in ("temperature", "max_tokens")}
    takes_temperature = model.startswith("openai:") or (
        _CLAUDE_WITH_TEMPERATURE.search(model) and not given.keys() & {"thinking", "top_p"}
    )
    if not takes_temperature:
        return {key: value for key, value in given.items() if key != "temperature"}
    return given if given.get("omitDefaults") else {"temperature": 0} | given


def _setting(key: str, value: Any, provider: Provider) -> Any:
    if any(has_tags(text) or is_reference(text) for text in texts_in(value)):
        raise provider.at.error("it is worked out by a template or by code")
    is_openai = str(provider.model).startswith("openai:")
    if key == "tools":
        tools = [tool for each in listed(value) for tool in listed(each)]
        return [_tool(each, is_openai, provider.at) for each in tools]
    match key, value:
        case "response_format", {"type": "json_schema", "schema": _, **rest}:
            inner = {"name": "answer", **rest, "schema": value["schema"]}
            return {"type": "json_schema", "json_schema": inner}
        case "tool_choice", {"type": "function", "name": name}:
            return {"type": "function", "function": {"name": name}}
        case "tool_choice", {"function": {"name": name}} if not is_openai:
            return {"type": "tool", "name": name}
        case "tool_choice", str() if not is_openai:
            return {"type": "any" if value == "required" else value}
    return value


def _tool(tool: Any, is_openai: bool, at: Location) -> Any:
    """In the shape of the API that we call."""
    match tool:
        case {"type": "function", "function": dict(function)} | {"type": "function", **function}:
            if is_openai:
                return {"type": "function", "function": function}
            named = {key: function[key] for key in ("name", "description") if key in function}
            return named | {"input_schema": function.get("parameters", {"type": "object"})}
        case {"name": str()} if not is_openai:
            return tool
    raise at.error("only functions can be a prompt's tools")


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from texts_in(each)
