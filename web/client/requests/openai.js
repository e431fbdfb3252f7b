// The bodies of OpenAI's Chat Completions and Responses APIs.

import { toOpenAI, toOpenAIResponses } from "../conversions/openai.js";
import { isRecord } from "../conversions/parts.js";
import { FIELDS } from "./fields.js";
import { callFor, outputOptions, refusal, take } from "./merging.js";
import { isStrict, neverStrict } from "./schemas.js";
import { takeTools } from "./tools.js";

/** @import { Json, RequestOptions, ResultData } from "../types.js" */
/** @import { Call } from "./merging.js" */

const CHAT_API = "OpenAI's Chat Completions API";
const RESPONSES_API = "OpenAI's Responses API";
// Any other model is taken to be on a compatible server, such as vLLM, Ollama or OpenRouter.
const OPENAI_MODELS = /^(ft:)?(gpt-(?!oss)|chatgpt-|chat-latest|codex-|o\d)/;
const GPT_VERSION = /^(?:ft:)?gpt-(\d)(?:\.(\d\d?))?\b/;
const OF_COMPATIBLE_SERVERS = ["top_k", "thinking", "reasoning", "cache_control"];
const OF_EITHER_API = [...FIELDS.openai, ...FIELDS["openai-responses"]];
const RESPONSES_TOOL_KEYS = ["allowed_callers", "async", "defer_loading", "output_schema"];
// Where the Responses API has these fields of Chat Completions.
const MOVED = {
  reasoning_effort: ["reasoning", "effort"],
  verbosity: ["text", "verbosity"],
  response_format: ["text", "format"],
};

/** @param {ResultData} result @param {RequestOptions} options @returns {Json} */
export function chatBody(result, options) {
  const call = callFor(result.settings, "openai", options.model);
  const [rest, isOpenAI] = [call.settings, OPENAI_MODELS.test(call.model)];
  /** @type {Json} */
  const body = { model: call.model, messages: toOpenAI(result.messages, options) };
  const length = take(call, "max_tokens");
  if (length !== undefined && !("max_completion_tokens" in rest)) {
    // OpenAI's newer models refuse `max_tokens`, and Ollama and Mistral know no other name.
    body[isOpenAI ? "max_completion_tokens" : "max_tokens"] = length;
  }
  const tools = takeCheckedTools(call, CHAT_API, [], chatTool);
  if (tools.length) body.tools = tools;
  const builtIn = tools.find(({ type }) => type !== "function" && type !== "custom");
  if (builtIn && isOpenAI) throw refusal(call, CHAT_API, `tool of type '${builtIn.type}'`, "tools");
  if (tools.some(({ type }) => type === "function") && reasoningBarsTools(call)) {
    throw new TypeError(
      `${CHAT_API} takes no function tools while '${call.model}' reasons; use the target ` +
        "'openai-responses', or set `openai: {reasoning_effort: none}`",
    );
  }
  const name = chosenTool(rest);
  if (name) rest.tool_choice = { type: "function", function: { name } };
  if ("output" in rest) {
    body.response_format = { type: "json_schema", json_schema: takeOutput(result, call, CHAT_API) };
  }
  check(call, CHAT_API, [...FIELDS.openai, ...(isOpenAI ? [] : OF_COMPATIBLE_SERVERS)]);
  return { ...body, ...rest };
}

/** @param {ResultData} result @param {RequestOptions} options @returns {Json} */
export function responsesBody(result, options) {
  const call = callFor(result.settings, "openai", options.model);
  const rest = call.settings;
  /** @type {Json} */
  const body = { model: call.model, input: toOpenAIResponses(result.messages, options) };
  for (const key of ["max_tokens", "max_completion_tokens"]) {
    if (key in rest) body.max_output_tokens = take(call, key);
  }
  const tools = takeCheckedTools(call, RESPONSES_API, RESPONSES_TOOL_KEYS, responsesTool);
  if (tools.length) body.tools = tools;
  const name = chosenTool(rest);
  if (name) rest.tool_choice = { type: "function", name };
  if ("output" in rest) {
    const json_schema = takeOutput(result, call, RESPONSES_API);
    rest.response_format ??= { json_schema };
  }
  if (isRecord(rest.response_format?.json_schema)) {
    rest.response_format = { type: "json_schema", ...rest.response_format.json_schema };
  }
  for (const [key, [outer, inner]] of Object.entries(MOVED)) {
    if (key in rest && isRecord(rest[outer] ?? {})) {
      rest[outer] = { [inner]: take(call, key), ...rest[outer] };
    }
  }
  check(call, RESPONSES_API, FIELDS["openai-responses"]);
  return { ...body, ...rest };
}

/**
 * From GPT-5.4 an effort rules out function tools, and from 5.6 so does the default one.
 * @param {Call} call
 */
function reasoningBarsTools({ model, settings: { reasoning_effort: effort } }) {
  const [, major = 0, minor = 0] = GPT_VERSION.exec(model) ?? [];
  return effort !== "none" && (+major > 5 || (+major === 5 && +minor >= (effort ? 4 : 6)));
}

/** @param {Json} tool */
function chatTool(tool) {
  const strict = !("strict" in tool) && isStrict(tool.parameters);
  return { type: "function", function: { ...tool, ...(strict && { strict }) } };
}

/** With no `strict`, this API would make every parameter required. @param {Json} tool */
function responsesTool(tool) {
  return { type: "function", ...tool, strict: tool.strict ?? isStrict(tool.parameters) };
}

/** @param {Json} settings */
function chosenTool({ tool_choice: choice }) {
  return isRecord(choice) && Object.keys(choice).length === 1 ? choice.name : undefined;
}

/** @param {ResultData} result @param {Call} call @param {string} api */
function takeOutput(result, call, api) {
  const schema = take(call, "output");
  if (schema.type !== "object" && OPENAI_MODELS.test(call.model)) {
    throw refusal(call, api, "'output' whose root is not of type object", "output");
  }
  const options = outputOptions(result.settings, "openai");
  if (options.strict) checkStrict(call, api, schema, "the output");
  return { schema, strict: isStrict(schema), ...options };
}

/** @param {Call} call @param {string} api @param {Json} schema @param {string} what */
function checkStrict(call, api, schema, what) {
  const fault = OPENAI_MODELS.test(call.model) && neverStrict(schema);
  if (!fault) return;
  throw new TypeError(
    `${api} takes no 'strict' for ${what}, which has ${fault}; mend it, or remove 'strict'`,
  );
}

/** @type {typeof takeTools} */
function takeCheckedTools(call, api, keys, write) {
  return takeTools(call, api, keys, (tool) => {
    if (tool.strict) checkStrict(call, api, tool.parameters, `the tool '${tool.name}'`);
    return write(tool);
  });
}

/**
 * The section serves both APIs, so there too a field of only the other one is refused.
 * @param {Call} call @param {string} api @param {string[]} fields
 */
function check(call, api, fields) {
  for (const key of Object.keys(call.settings).filter((key) => !fields.includes(key))) {
    if (!call.own.includes(key) || OF_EITHER_API.includes(key)) {
      throw refusal(call, api, `'${key}'`, key);
    }
  }
}
