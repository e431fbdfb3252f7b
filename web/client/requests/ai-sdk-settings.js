// A prompt's settings under the AI SDK's names. The SDK drops a name that it does not know.

import { isRecord } from "../conversions/parts.js";
import { messagesBody } from "./anthropic.js";
import { merged } from "./merging.js";
import { chatBody, responsesBody } from "./openai.js";

/** @import { Json, ResultData } from "../types.js" */

/** @type {Record<string, typeof chatBody>} */
const BODIES = { openai: chatBody, "openai-responses": responsesBody, anthropic: messagesBody };
// These become other parameters of the call.
const NOT_SETTINGS = ["model", "messages", "input", "tools", "tool_choice", "output"];
const FORMATS = ["response_format", "text.format", "output_config.format"];

/** @param {string} text Paths in a body. The SDK's name follows a colon, or is in camel case. */
function namesIn(text) {
  return new Map(
    text.split(/\s+/).map((word) => {
      const [path, name = path.replace(/_(.)/g, (_, at) => at.toUpperCase())] = word.split(":");
      return [path, name];
    }),
  );
}

const OF_THE_CALL = namesIn(`max_tokens:maxOutputTokens max_completion_tokens:maxOutputTokens
  max_output_tokens temperature top_p top_k seed stop:stopSequences stop_sequences
  presence_penalty frequency_penalty`);
const OF_OPENAI = `parallel_tool_calls store metadata user service_tier safety_identifier
  prompt_cache_key prompt_cache_retention`;
/** @type {Record<string, Map<string, string>>} */
const OF_THE_PROVIDER = {
  openai: namesIn(`${OF_OPENAI} reasoning_effort verbosity:textVerbosity logit_bias prediction`),
  "openai-responses": namesIn(`${OF_OPENAI} reasoning.effort:reasoningEffort
    reasoning.summary:reasoningSummary text.verbosity:textVerbosity include instructions
    max_tool_calls truncation`),
  anthropic: namesIn(`thinking.type thinking.budget_tokens thinking.display metadata.user_id
    output_config.effort:effort cache_control service_tier speed inference_geo`),
};

/**
 * Read from the body that the provider's own SDK would get, so the same rules hold.
 * @param {ResultData} result @param {string | undefined} api @param {string} model
 * @returns {Json & {providerOptions: Json}}
 */
export function settingsFor(result, api, model) {
  const provider = api?.split("-")[0];
  const asked = merged(result.settings, provider);
  const stripped = { ...result, messages: [{ role: "user", content: "-" }] };
  const body = api
    ? BODIES[api](/** @type {ResultData} */ (stripped), { model: `${provider}:${model}` })
    : asked;
  /** @type {Json[]} */
  const [settings, options] = [{}, {}];
  /** @param {string} path @param {unknown} value */
  function put(path, value) {
    if (NOT_SETTINGS.includes(path) || (asked.output && FORMATS.includes(path))) return;
    // OpenAI's provider has no `top_k`, though a compatible server may.
    const shared = provider === "openai" && path === "top_k" ? undefined : OF_THE_CALL.get(path);
    const [outer, inner] = (api && OF_THE_PROVIDER[api].get(path)?.split(".")) || [];
    if (shared) settings[shared] = value;
    else if (outer) options[outer] = inner ? { ...options[outer], [inner]: value } : value;
    else if (isRecord(value) && !path.includes(".")) {
      for (const [key, each] of Object.entries(value)) put(`${path}.${key}`, each);
    } else throw new TypeError(`ai-sdk takes no '${path}' for the model '${model}'`);
  }
  for (const [key, value] of Object.entries(structuredClone(body))) put(key, value);
  if (body.tool_choice?.disable_parallel_tool_use) options.disableParallelToolUse = true;
  // The SDK adds the budget to the length, where the API counts it as part of the length.
  if (options.thinking?.budgetTokens) settings.maxOutputTokens -= options.thinking.budgetTokens;
  return { ...settings, providerOptions: provider ? { [provider]: options } : {} };
}
