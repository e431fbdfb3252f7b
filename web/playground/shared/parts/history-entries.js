// What an entry of a conversation says about tools, in the shape of any API.

import { parsedExactly } from "../arguments/data-tree.js";

/** @import { Json, ToolCall } from "../../../dist/client.js" */

/**
 * Its calls, and the texts beside them.
 * @param {Json | undefined} entry @returns {{calls: Pick<ToolCall, "name" | "args">[], texts: string[]}}
 */
export function callsIn(entry) {
  /** @type {Json[]} */
  const blocks = Array.isArray(entry?.content) ? entry.content : [];
  const calls = [
    ...[entry?.tool_calls ?? []].flat().map((call) => call?.function),
    ...[entry, ...blocks].filter((each) => ["function_call", "tool_use"].includes(each?.type)),
  ].filter((call) => typeof call?.name === "string");
  const texts = [entry?.content, ...blocks.map((block) => block?.text)];
  return {
    calls: calls.map(({ name, input, arguments: json }) => {
      return { name, args: input ?? parsedExactly(String(json)) ?? json };
    }),
    texts: texts.filter((text) => typeof text === "string" && text),
  };
}

/** @param {Json | undefined} entry */
export function isResult(entry) {
  return entry?.role === "tool" && typeof entry.content === "string";
}

/** Who says what, for a message, a call or a result. Undefined for other data. @param {Json | undefined} entry */
export function speechOf(entry) {
  const { calls, texts } = callsIn(entry);
  if (calls.length) return { who: "assistant", calls, texts };
  if (isResult(entry)) return { who: "tool result", calls, texts };
  const isPlain = typeof entry?.role === "string" && typeof entry.content === "string";
  return isPlain && Object.keys(entry).length === 2 ? { who: entry.role, calls, texts } : undefined;
}
