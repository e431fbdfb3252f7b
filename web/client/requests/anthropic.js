// The body of Anthropic's Messages API.

import { toAnthropic } from "../conversions/anthropic.js";
import { isRecord, isString } from "../conversions/parts.js";
import { FIELDS } from "./fields.js";
import { callFor, refusal, take } from "./merging.js";
import { forAnthropic, isRecursive } from "./schemas.js";
import { takeTools } from "./tools.js";

/** @import { Json, RequestOptions, ResultData } from "../types.js" */
/** @import { Call } from "./merging.js" */

const API = "Anthropic's API";
// The API needs a length. This is also the default of the server's --max-answer-tokens.
const DEFAULT_LENGTH = 4096;
const PARAMETER_NAME = /^[\w.-]{1,64}$/;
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
  const tools = takeTools(call, API, TOOL_KEYS, (tool) => toolOf(call, tool));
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
  const whole = { ...body, ...rest };
  // A compatible server may have other rules.
  if (call.model.includes("claude")) checkThinking(whole);
  return whole;
}

/** @param {Json} body */
function checkThinking({ thinking, max_tokens: length, tool_choice: choice }) {
  const most = thinking?.budget_tokens;
  if (Number.isInteger(most) && !(most >= 1024 && most < length)) {
    throw new TypeError(
      `${API} takes no 'budget_tokens' of ${most} for 'thinking'; it must be at least 1024, ` +
        `and below 'max_tokens', which is ${length}`,
    );
  }
  if (thinking?.type === "enabled" && ["any", "tool"].includes(choice?.type)) {
    throw new TypeError(
      `${API} takes no 'tool_choice' that forces a tool while 'thinking' is enabled`,
    );
  }
}

/** @param {Call} call @param {Json} tool */
function toolOf(call, { parameters, ...tool }) {
  if (call.model.includes("claude")) {
    const where = `the tool '${tool.name}'`;
    const key = ["anyOf", "oneOf", "allOf"].find((each) => each in parameters);
    if (key) throw refusal(call, API, `'${key}' at the top of the parameters of ${where}`, "tools");
    const name = Object.keys(parameters.properties).find((each) => !PARAMETER_NAME.test(each));
    if (name !== undefined) {
      throw new TypeError(
        `${API} takes no parameter named '${name}' in ${where}; use up to 64 ASCII letters, ` +
          "digits, '_', '.' and '-'",
      );
    }
  }
  return { ...tool, input_schema: tool.strict ? fitted(call, parameters, "tools") : parameters };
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
  const what = `object with unlisted properties, or joined by allOf, in '${key}'`;
  const kept = /** @type {Json} */ (forAnthropic(schema, () => refusal(call, API, what, key)));
  if (isRecursive(kept)) throw refusal(call, API, `recursive schema in '${key}'`, key);
  return kept;
}
