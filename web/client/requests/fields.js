// The keys that a request can have, and those that it never has.

/** @param {string} text */
const words = (text) => text.trim().split(/\s+/);

// The body fields of each API.
export const FIELDS = {
  openai: words(`
    model messages audio frequency_penalty function_call functions logit_bias logprobs
    max_completion_tokens max_tokens metadata modalities moderation n parallel_tool_calls
    prediction presence_penalty prompt_cache_key prompt_cache_options prompt_cache_retention
    reasoning_effort response_format safety_identifier seed service_tier stop store temperature
    tool_choice tools top_logprobs top_p user verbosity web_search_options stream stream_options`),
  "openai-responses": words(`
    model input access_programs background background_options context_management conversation
    image include instructions max_output_tokens max_tool_calls metadata moderation
    parallel_tool_calls previous_response_id prompt prompt_cache_key prompt_cache_options
    prompt_cache_retention reasoning safety_identifier service_tier storage_routing store
    temperature text tool_choice tools top_logprobs top_p truncation user stream stream_options`),
  anthropic: words(`
    model messages system max_tokens cache_control container diagnostics inference_geo metadata
    output_config service_tier speed stop_sequences temperature thinking tool_choice tools top_k
    top_p stream`),
};

// What the app or the prompt's messages decide, in lower case and with no separators. Anthropic's
// SDK sends some of these as headers, and a gateway obeys an address that it finds in the body.
export const NEVER_SENT = words(`
    messages input system instructions prompt conversation n previousresponseid stream streamoptions
    background backgroundoptions extraheaders extraquery headers defaultheaders defaultquery timeout
    apikey authtoken baseurl apibase maxretries organization project userprofileid workspaceid
    extrabody betas anthropicbeta url apiversion authorization proto`);

/** @param {string} key */
export function isNeverSent(key) {
  return NEVER_SENT.includes(key.toLowerCase().replace(/[-_]/g, ""));
}
