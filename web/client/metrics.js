// The numbers of a report: a program's own, and the tokens of an SDK's reply.

/** @import { Json } from "./types.js" */

// A reply has one of these, even if it has no usage.
const MARKS = [
  "usage",
  "totalUsage",
  "usage_metadata",
  "response_metadata",
  "choices",
  "toolCalls",
];

/**
 * @param {unknown} metrics @param {unknown} response
 * @returns {[names: string[], values: number[], model: string | null]}
 */
export function readMetrics(metrics, response) {
  if (metrics != null && !isPlain(metrics))
    throw new TypeError("Give a report's metrics as { score: 0.9 }");
  const [tokens, model = null] = response == null ? [] : usageOf(response);
  /** @type {Json} */
  const all = { ...tokens, .../** @type {Json} */ (metrics) };
  const names = Object.keys(all);
  if (names.length > 16) throw new TypeError("A report has at most 16 metrics, with its tokens");
  const values = names.map((name) => {
    if (!/^[a-z][a-z0-9_]{0,39}$/.test(name) || name === "failures") {
      throw new TypeError(
        `Invalid metric "${name}": a name has up to 40 of a-z, 0-9 and _, starts with a letter, and is not "failures"`,
      );
    }
    const value = all[name];
    const isNumber = ["number", "boolean", "bigint"].includes(typeof value);
    if (isNumber && Math.abs(Number(value)) <= 1e12) return Number(value);
    throw new TypeError(`The metric ${name} must be a finite number from -1e12 to 1e12`);
  });
  return [names, values, model];
}

/** Not an array, a Map, an Error or a promise. @param {unknown} value */
export function isPlain(value) {
  return Object.prototype.toString.call(value) === "[object Object]";
}

/** @param {any} response @returns {[tokens?: Json, model?: string]} */
function usageOf(response) {
  // The last event of a stream holds the whole reply.
  const isEvent = /^(message_stop$|response\.)/.test(response.type);
  const reply = Object(isEvent ? (response.message ?? response.response) : response);
  const isMarked = MARKS.some((mark) => mark in reply) || reply.object === "response";
  // To ask a stream of the AI SDK for its usage would start to read it.
  const usage =
    isMarked &&
    !("fullStream" in reply) &&
    (reply.totalUsage ?? reply.usage ?? reply.usage_metadata ?? reply);
  if (!usage || usage.then) {
    throw new TypeError(
      "A report's response is a model's finished reply. Await a call first; for a stream, read it and give its final message",
    );
  }
  // Anthropic's `input_tokens` leaves these out. Every other count of the input has them.
  const cached = (usage.cache_read_input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0);
  const given =
    usage.input_tokens == null
      ? (usage.prompt_tokens ?? usage.inputTokens)
      : usage.input_tokens + cached;
  const made = usage.output_tokens ?? usage.completion_tokens ?? usage.outputTokens;
  // Some gateways give zeros for what they were not told.
  if (!(given || made) || usage.unmeasured_requests) return [];
  const about = reply.response_metadata ?? (reply.steps?.at(-1) ?? reply).response;
  const model = [
    reply.model,
    reply.model_name,
    about?.model_name,
    about?.model,
    about?.modelId,
  ].find((each) => typeof each === "string" && /^\P{C}{1,200}$/u.test(each));
  return [
    { ...(given != null && { input_tokens: given }), ...(made != null && { output_tokens: made }) },
    model,
  ];
}
