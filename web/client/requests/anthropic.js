// The body of Anthropic's Messages API.

import { toAnthropic } from "../conversions/anthropic.js";
import { isRecord, isString } from "../conversions/parts.js";
import { FIELDS } from "./fields.js";
import { callFor, refusal, take } from "./merging.js";
import { forAnthropic } from "./schemas.js";
import { takeTools } from "./tools.js";

/** @import { Json, RequestOptions, ResultData } from "../types.js" */
/** @import { Call } from "./merging.js" */

const API = "Anthropic's API";
// The API needs a length. This is also the default of the server's --max-answer-tokens.
const DEFAULT_LENGTH = 4096;
const TOOL_KEYS = [
  ...["allowed_callers", "cache_control", "defer_loading"],
  ...["eager_input_streaming", "input_examples"],
];

/** @param {ResultData} result @param {RequestOptions} options @returns {Json} */
export function messagesBody(result, options) {
  const call = callFor(result.settings, "anthropic", options.model);
  const rest = call.settings;
  /** @type {Json} */
  const body = { model: call.model, ...toAnthropic(result.messages, options) };
  if (!body.messages.length) {
    throw new TypeError(`${API} needs a message besides the system's; add one from the user`);
  }
  const budget = rest.thinking?.budget_tokens;
  body.max_tokens = DEFAULT_LENGTH + (Number.isInteger(budget) ? budget : 0);
  if ("stop" in rest) body.stop_sequences = take(call, "stop");
  const tools = takeTools(call, API, TOOL_KEYS, ({ parameters, ...tool }) => ({
    ...tool,
    input_schema: tool.strict ? fitted(call, parameters, "tools") : parameters,
  }));
  if (tools.length) body.tools = tools;
  const choice = takeToolChoice(call);
  if (choice) body.tool_choice = choice;
  if ("output" in rest && isRecord(rest.output_config ?? {})) {
    const schema = fitted(call, take(call, "output"), "output");
    rest.output_config = { format: { type: "json_schema", schema }, ...rest.output_config };
  }
  for (const key of Object.keys(rest).filter((key) => !FIELDS.anthropic.includes(key))) {
    if (!call.own.includes(key)) throw refusal(call, API, `'${key}'`, key);
  }
  return { ...body, ...rest };
}

/** @param {Call} call */
function takeToolChoice(call) {
  const isSerial = take(call, "parallel_tool_calls") === false;
  let choice = take(call, "tool_choice") ?? (isSerial ? "auto" : undefined);
  if (isString(choice)) choice = { type: choice === "required" ? "any" : choice };
  if (!isRecord(choice) || choice.type === "none") return choice;
  return { type: "tool", ...choice, ...(isSerial && { disable_parallel_tool_use: true }) };
}

/** @param {Call} call @param {Json} schema @param {string} key */
function fitted(call, schema, key) {
  const what = `object with unlisted properties in '${key}'`;
  return forAnthropic(schema, () => refusal(call, API, what, key));
}
