"""The keys that a request can have, and those that it never has."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The body fields of each API.
FIELDS = {
    "openai": _words(
        """model messages audio frequency_penalty function_call functions logit_bias logprobs
        max_completion_tokens max_tokens metadata modalities moderation n parallel_tool_calls
        prediction presence_penalty prompt_cache_key prompt_cache_options prompt_cache_retention
        reasoning_effort response_format safety_identifier seed service_tier stop store temperature
        tool_choice tools top_logprobs top_p user verbosity web_search_options"""
    ),
    "openai-responses": _words(
        """model input access_programs background background_options context_management conversation
        image include instructions max_output_tokens max_tool_calls metadata moderation
        parallel_tool_calls previous_response_id prompt prompt_cache_key prompt_cache_options
        prompt_cache_retention reasoning safety_identifier service_tier storage_routing store
        temperature text tool_choice tools top_logprobs top_p truncation user"""
    ),
    "anthropic": _words(
        """model messages system max_tokens cache_control container diagnostics inference_geo
        metadata output_config service_tier speed stop_sequences temperature thinking tool_choice
        tools top_k top_p"""
    ),
}
# Those that the Python SDK has a keyword for.
KEYWORDS = FIELDS | {"anthropic": FIELDS["anthropic"] - {"temperature", "top_k", "top_p"}}

# What the app or the prompt's messages decide. Anthropic's SDKs send the last three as headers,
# and a gateway such as LiteLLM obeys an address or a key that it finds in the body.
_NEVER_SENT = re.compile(
    r"messages|input|system|stream(options)?|(extra|default)?(headers|query)|extrabody|proto"
    r"|(base)?url|api(base|key|version)|(azure)?endpoint|authtoken|authorization|organization"
    r"|project|(request)?timeout|maxretries|betas|userprofileid|workspaceid"
)


def is_never_sent(key: str) -> bool:
    return bool(_NEVER_SENT.fullmatch(re.sub(r"[-_]", "", key.lower())))
