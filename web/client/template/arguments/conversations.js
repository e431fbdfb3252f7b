// A chat so far, as an argument. It follows wsserver/prompt/conversations.py.

import { isString } from "../../conversions/parts.js";
import { toJson } from "../json.js";
import { answeredCalls, readAiSdk } from "./ai-sdk.js";
import { fieldsOf, toValue } from "./data.js";
import { readLangChain } from "./langchain.js";
import { fromBlock } from "./media.js";
import { unusualMessage } from "./pieces.js";

/** @import { Message } from "../../types.js" */
/** @import { Value } from "../values.js" */

/** @type {[string, RegExp][]} The role of each item of the Responses API, which has none itself. */
const ITEM_ROLES = [
  ["tool", /^(.*_call|program|tool_search)_output$/s],
  [
    "user",
    /^(compaction_trigger|configuration_update|current_time_reminder|mcp_approval_response|reasoning_deadline)$/,
  ],
  [
    "assistant",
    /^(.*_call|compaction|item_reference|mcp_approval_request|mcp_list_tools|program|reasoning)$/s,
  ],
];

/** With frameworks' messages translated. Undefined if it is not a chat. @param {Value} history */
export function toConversation(history) {
  if (!Array.isArray(history)) return undefined;
  /** @type {Set<Value> | undefined} */
  let answered;
  /** @param {Value} id */
  const isAnswered = (id) => {
    answered ??= answeredCalls(history);
    return answered.has(id);
  };
  const entries = history.flatMap((entry, at) => {
    if (entry?.size === 2 && entry.has("role") && isString(entry.get("content"))) return [entry];
    const { kind, parts } = fieldsOf(entry);
    // Only Python has pydantic-ai.
    if (parts && (kind === "request" || kind === "response")) throw unusualMessage();
    const read = readLangChain(entry) ?? readAiSdk(entry, isAnswered, at === history.length - 1);
    return read ? toValue(read) : [entry];
  });
  return isConversation(entries) ? entries : undefined;
}

/** @param {Value} value */
export function isConversation(value) {
  return Array.isArray(value) && value.every(isEntry);
}

/** @param {Value} entry */
function isEntry(entry) {
  if (!(entry instanceof Map)) return false;
  // Of LangChain's messages, only ChatMessage has a role.
  if (entry.has("role")) return isString(entry.get("role")) && !entry.has("additional_kwargs");
  const type = entry.get("type");
  // LangChain's `tool_call` block ends as an item does, and is told by its `args`.
  return (
    isString(type) && !!roleOfItem(type) && !(/_call(_output)?$/.test(type) && entry.has("args"))
  );
}

/** @param {string} type */
function roleOfItem(type) {
  return ITEM_ROLES.find(([, types]) => types.test(type))?.[0];
}

/**
 * What MCP cannot express (tool calls, several parts) gets a text form, and is kept whole.
 * @param {Map<string, Value>} entry @returns {Message}
 */
export function toMessage(entry) {
  const [role, content] = [entry.get("role"), entry.get("content")];
  if (role === undefined) {
    const { type, output } = fieldsOf(entry);
    const isText = type.endsWith("_call_output") && isString(output);
    return message(roleOfItem(type), isText ? output : textForm(entry), entry);
  }
  const single = isString(content) ? content : fromBlock(content);
  if (single === undefined) {
    const texts = Array.isArray(content) ? content.map(textOfPart) : undefined;
    return message(role, texts?.every(isString) ? texts.join("\n\n") : textForm(entry), entry);
  }
  if (entry.size === 2) return { role, content: single };
  // A result's own message may be fed back.
  const { role: _role, content: _content, original, cache = false, ...rest } = fieldsOf(entry);
  const isOurs = typeof cache === "boolean" && (original == null || isEntry(original));
  if (!isOurs || Object.keys(rest).length) return message(role, single, entry);
  return { ...message(role, single, original), ...(cache && { cache }) };
}

/** @param {Value} role @param {Value} content @param {Value} original @returns {Message} */
function message(role, content, original) {
  return { role, content, ...(original && { original: JSON.parse(toJson(original)) }) };
}

/** @param {Value} part */
function textOfPart(part) {
  const { type, text } = fieldsOf(part);
  return ["text", "input_text", "output_text"].includes(type) && text;
}

/** @param {Map<string, Value>} entry */
function textForm(entry) {
  return toJson(new Map([...entry].filter(([key, value]) => key !== "role" && value !== null)));
}
