// The call `prompts/get`, and the result that its reply becomes.

import { toAnthropic } from "./conversions/anthropic.js";
import { toOpenAI, toOpenAIResponses } from "./conversions/openai.js";
import { toRequest } from "./requests/index.js";

/** @import { Json, Result, ResultData } from "./types.js" */

// Where an MCP object's `_meta` holds what MCP has no field for.
export const META_KEY = "wsserver/prompt";
// Older versions of MCP turn some content into text.
const NEWEST_PROTOCOL = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {},
};
const MAX_KEY_LENGTH = 1024;

/** Undefined for no key. The error never holds the key. @param {unknown} key */
export function keyOf(key) {
  if (key == null || key === "") return undefined;
  const isKey = typeof key === "string" || typeof key === "bigint" || Number.isSafeInteger(key);
  if (isKey && String(key).length <= MAX_KEY_LENGTH) return String(key);
  throw new TypeError(`A key is an integer, or text of up to ${MAX_KEY_LENGTH} characters`);
}

/**
 * A slip here would give every key the base.
 * @param {import("./types.js").GetOptions} options @param {string} [other] The name of one more option.
 */
export function keyIn(options, other) {
  let isKnown = typeof options === "object";
  for (const name in options) isKnown &&= name === "key" || name === other;
  if (!isKnown) throw new TypeError("Give the key as { key }, with no unknown option");
  return keyOf(options.key);
}

/**
 * @param {string} name @param {Json} args @param {boolean} isCounted @param {string} [key]
 * @returns {["prompts/get", Json]}
 */
export function getCall(name, args, isCounted, key) {
  const ours = { ...(!isCounted && { counted: false }), ...(key && { key }) };
  const _meta = isCounted && !key ? NEWEST_PROTOCOL : { ...NEWEST_PROTOCOL, [META_KEY]: ours };
  return ["prompts/get", { name, arguments: args, _meta }];
}

/** Undefined if it names a version. @param {string} reference */
export function labelIn(reference) {
  const selector = reference.split("@")[1] || "production";
  return /^\d{1,9}$/.test(selector) ? undefined : selector;
}

/** @param {Json} body @param {string} [label] @param {string} [key] @returns {Result} */
export function toResult(body, label, key) {
  const { roles, originals, cached, ...ours } = body._meta[META_KEY];
  const messages = /** @type {Json[]} */ (body.messages).map(({ role, content }, index) => ({
    role: roles?.[index] ?? role,
    content: content.type === "text" ? content.text : content,
    ...(originals?.[index] && { original: originals[index] }),
    ...(cached?.includes(index) && { cache: true }),
  }));
  const { config = {}, settings, ignored = [], missing = [] } = ours;
  const rendered = { description: body.description, messages, config, settings, ignored, missing };
  return makeResult(ours, rendered, ours.label ?? label, key);
}

const TRACE_ATTRIBUTES = {
  /** @this {ResultData} */
  get() {
    return traceAttributesOf(this);
  },
  configurable: true,
};

/**
 * A plain object, whose methods and key are not enumerable. Every local render pays for this.
 * @param {Json} prompt @param {Json} rendered @param {string} [label] @param {string} [key]
 * @returns {Result}
 */
export function makeResult({ name, digest, version, description }, rendered, label, key) {
  const { messages, config, settings, ignored, missing } = rendered;
  let text;
  for (const { content } of messages) {
    if (typeof content === "string") text = text === undefined ? content : `${text}\n\n${content}`;
  }
  /** @type {any} */
  const result = {
    name,
    digest,
    description: rendered.description ?? description,
    messages,
    text: text ?? "",
    config,
    settings: settings ?? config,
    ignored,
    missing,
  };
  if (label) result.label = label;
  if (version !== undefined) result.version = version;
  hide(result, "key", key);
  hide(result, "request", toRequest.bind(undefined, result));
  hide(result, "toOpenAI", (options) => toOpenAI(result.messages, options));
  hide(result, "toOpenAIResponses", (options) => toOpenAIResponses(result.messages, options));
  hide(result, "toAnthropic", (options) => toAnthropic(result.messages, options));
  return Object.defineProperty(result, "traceAttributes", TRACE_ATTRIBUTES);
}

/** @param {Json} result @param {string} name @param {string | undefined | ((first: any, second: any) => unknown)} value */
function hide(result, name, value) {
  Object.defineProperty(result, name, { value, writable: true, configurable: true });
}

/** @param {ResultData} result */
function traceAttributesOf({ name, version, label, digest }) {
  return {
    "gen_ai.prompt.name": name,
    ...(version !== undefined && { "gen_ai.prompt.version": String(version) }),
    ...(label && { "wsserver.prompt.label": label }),
    "wsserver.prompt.digest": digest,
  };
}
