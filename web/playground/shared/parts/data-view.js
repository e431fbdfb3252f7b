// Data and tool calls, for reading. They may be a model's, so they are only ever text.

import { h } from "../drawing/draw.js";
import { muted } from "./elements.js";

/** @import { ToolCall } from "../../../dist/client.js" */

// Below this, indenting leaves no room.
const MAX_DEPTH = 4;
const MAX_ITEMS = 100;
const LIKE_ANOTHER_KIND = /^(\s*|-?[\d.]+|true|false|null)$/;

/** @param {unknown} value @returns {HTMLElement} */
export function dataView(value, depth = 0) {
  if (typeof value === "string" && !LIKE_ANOTHER_KIND.test(value)) return h("bdi", {}, value);
  const entries = value && typeof value === "object" ? Object.entries(value) : [];
  if (!entries.length || entries.length > MAX_ITEMS || depth >= MAX_DEPTH) {
    return h("code", {}, JSON.stringify(value));
  }
  if (Array.isArray(value)) {
    const items = value.map((item) => h("li", {}, dataView(item, depth + 1)));
    return h("ul", { class: "data" }, items);
  }
  const pairs = entries.flatMap(([key, item]) => [
    h("dt", {}, key),
    h("dd", {}, dataView(item, depth + 1)),
  ]);
  return h("dl", { class: "data" }, pairs);
}

/** @param {Pick<ToolCall, "name" | "args">} call */
export function callView({ name, args }) {
  const isBroken = typeof args === "string";
  return [
    h(
      "p",
      {},
      muted("Calls "),
      h("b", {}, name),
      isBroken && ", with broken or shortened arguments",
    ),
    isBroken ? h("pre", {}, args) : Object.keys(args ?? {}).length > 0 && dataView(args),
  ];
}

/** @param {Pick<ToolCall, "name" | "args">[] | undefined} calls @param {(at: number) => HTMLElement | false} [after] */
export function toolCallsView(calls, after) {
  if (!calls?.length) return undefined;
  const items = calls.map((call, at) => h("li", {}, callView(call), after?.(at)));
  return h("ul", { class: "tool-calls", "aria-label": "Tool calls" }, items);
}
