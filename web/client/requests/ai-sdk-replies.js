// A reply that holds reasoning, as the AI SDK's parts, for the API that signed it.

import { isRecord, isString, Untranslatable } from "../conversions/parts.js";

/** @import { Json } from "../types.js" */

/**
 * OpenAI's reasoning is an item of its own, and the items after it must keep their ids.
 * @param {string | undefined} api @param {Json} entry
 */
export function isReasoned(api, { id, type, role, content }) {
  const types = Array.isArray(content) ? content.map((block) => block?.type) : [undefined];
  if (api === "anthropic") {
    return role === "assistant" && types.some((each) => /^(redacted_)?thinking$/.test(each));
  }
  if (api !== "openai-responses" || !isString(id)) return false;
  if (type === "message") return types.every((each) => each === "output_text");
  return type === "reasoning" || type === "function_call";
}

/**
 * @param {Json} entry @param {boolean} keepsId The SDK sends an id in place of the item.
 * @returns {Json[]}
 */
export function reasonedParts(entry, keepsId) {
  const item = { itemId: keepsId ? entry.id : undefined, phase: entry.phase ?? undefined };
  return /** @type {Json[]} */ (entry.role ? entry.content : [entry]).flatMap((block) => {
    const { type, text, name, signature, data, cache_control: cacheControl } = block ?? {};
    /** @type {(part: Json, anthropic?: Json, openai?: Json) => Json} */
    const withOptions = (part, anthropic, openai) => ({
      ...part,
      providerOptions: {
        anthropic: { cacheControl, ...anthropic },
        openai: { ...item, ...openai },
      },
    });
    /** @type {(toolCallId: string, input: unknown) => Json} */
    const call = (toolCallId, input) =>
      withOptions({ type: "tool-call", toolCallId, toolName: name, input });
    /** @type {(text?: string) => Json} */
    const thought = (text = "") => ({ type: "reasoning", text });
    if (type === "text" || type === "output_text") {
      return text.trim() ? withOptions({ type: "text", text }) : [];
    }
    if (type === "thinking") return withOptions(thought(block.thinking), { signature });
    if (type === "redacted_thinking") return withOptions(thought(), { redactedData: data });
    if (type === "tool_use") return call(block.id, block.input ?? {});
    if (type === "function_call") return call(block.call_id, inputOf(name, block.arguments));
    if (type !== "reasoning" || block.content?.length) {
      throw new Untranslatable(`'${type}' part like this one`);
    }
    const encrypted = { reasoningEncryptedContent: block.encrypted_content };
    const summaries = /** @type {Json[]} */ (block.summary?.length ? block.summary : [{}]);
    return summaries.map((summary) => withOptions(thought(summary.text), {}, encrypted));
  });
}

/** @param {string | undefined} name @param {string | undefined} input A call's arguments. */
export function inputOf(name, input) {
  try {
    const parsed = JSON.parse(input?.trim() || "{}");
    if (isRecord(parsed)) return parsed;
  } catch {
    // Refused below.
  }
  throw new Untranslatable(`call of '${name}' whose arguments are not a JSON object`);
}
