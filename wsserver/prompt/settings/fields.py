"""The fields of each API's request body. A test holds them to the providers' SDKs."""

from collections.abc import Mapping
from typing import Any

PROVIDERS = ("openai", "anthropic")

_OF_OPENAI = (
    *("model", "metadata", "moderation", "parallel_tool_calls", "prompt_cache_key"),
    *("prompt_cache_options", "prompt_cache_retention", "safety_identifier", "service_tier"),
    *("store", "stream", "stream_options", "temperature", "tool_choice", "tools", "top_logprobs"),
    *("top_p", "user"),
)
_OF_CHAT = (
    *("messages", "audio", "frequency_penalty", "function_call", "functions", "logit_bias"),
    *("logprobs", "max_completion_tokens", "max_tokens", "modalities", "n", "prediction"),
    *("presence_penalty", "reasoning_effort", "response_format", "seed", "stop", "verbosity"),
    "web_search_options",
)
_OF_RESPONSES = (
    *("input", "access_programs", "background", "background_options", "context_management"),
    *("conversation", "image", "include", "instructions", "max_output_tokens", "max_tool_calls"),
    *("previous_response_id", "prompt", "reasoning", "storage_routing", "text", "truncation"),
)
_OF_ANTHROPIC = (
    *("model", "messages", "cache_control", "container", "diagnostics", "inference_geo"),
    *("max_tokens", "metadata", "output_config", "service_tier", "speed", "stop_sequences"),
    *("stream", "system", "thinking", "tool_choice", "tools"),
)
# By target: the body fields that its SDK's `create` takes as keywords.
KEYWORDS = {
    "openai": frozenset(_OF_OPENAI + _OF_CHAT),
    "openai-responses": frozenset(_OF_OPENAI + _OF_RESPONSES),
    "anthropic": frozenset(_OF_ANTHROPIC),
}
# Anthropic's SDK takes these three only in `extra_body`.
BODY_FIELDS = KEYWORDS | {"anthropic": KEYWORDS["anthropic"] | {"temperature", "top_p", "top_k"}}

# The conversation, and how the answer is delivered. No config decides them.
OF_THE_CALLER = frozenset(
    {"messages", "input", "system", "instructions", "prompt", "conversation", "n"}
    | {"previous_response_id", "stream", "stream_options", "background", "background_options"}
)
# The SDKs' options, which are no part of a body. The last three are sent as headers.
OF_THE_CONNECTION = frozenset(
    {"extra_headers", "extra_query", "headers", "default_headers", "default_query", "timeout"}
    | {"api_key", "auth_token", "base_url", "api_base", "max_retries", "organization", "project"}
    | {"betas", "anthropic_beta", "user_profile_id", "workspace_id"}
)
NO_SERVERS = (
    "names a remote server, which would be sent the conversation; "
    "the app adds such a server to the request itself"
)
# What counts outside a provider's section. There, `metadata` is a skill's or a Prompty file's own.
SETTINGS = frozenset({"output"}).union(*BODY_FIELDS.values()) - OF_THE_CALLER - {"metadata"}

# By target: the keys of a function tool, beside its type, name, description and parameters.
TOOL_FIELDS = {
    "openai": frozenset({"strict"}),
    "openai-responses": frozenset(
        {"strict", "allowed_callers", "async", "defer_loading", "output_schema"}
    ),
    "anthropic": frozenset(
        {"strict", "allowed_callers", "cache_control", "defer_loading"}
        | {"eager_input_streaming", "input_examples"}
    ),
}


def view_of(settings: Mapping[str, Any], provider: str) -> dict[str, Any]:
    """The settings for one provider: its section over the rest, less what a null takes away."""
    merged = {**settings, **settings.get(provider, {})}
    return {k: value for k, value in merged.items() if value is not None and k not in PROVIDERS}


def reaches_a_server(tool: Any) -> bool:
    """Whether a built-in tool has the provider call an address that the tool gives."""
    if not isinstance(tool, dict):
        return isinstance(tool, list) and any(map(reaches_a_server, tool))
    # An allowlist opens a container's network, and holds the secrets for it.
    return (
        tool.get("type") in ("mcp", "allowlist")
        or isinstance(tool.get("server_url"), str)
        or any(map(reaches_a_server, tool.values()))
    )
