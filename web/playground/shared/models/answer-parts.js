// What a run and a case both show of an answer. It is untrusted, so it is only ever text.

import { h } from "../drawing/draw.js";
import { count, notice } from "../parts/elements.js";

/** @import { Answer, Outcome, ToolCall } from "../../../dist/client.js" */

const DOLLARS = new Intl.NumberFormat("en-US", {
  style: "currency",
  currency: "USD",
  maximumSignificantDigits: 3,
});

/** @param {ToolCall[]} [calls] */
export function toolCallsView(calls) {
  if (!calls?.length) return undefined;
  const items = calls.map(({ name, args }) => {
    const isObject = typeof args !== "string";
    return h(
      "li",
      {},
      h(
        "p",
        {},
        "Calls ",
        h("code", {}, name),
        !isObject && ", with broken or shortened arguments",
      ),
      h("pre", {}, isObject ? JSON.stringify(args, null, 2) : args),
    );
  });
  return h("ul", { class: "tool-calls", "aria-label": "Tool calls" }, items);
}

/** @param {string | undefined} stop */
export function stopNotice(stop) {
  if (!stop || stop === "end" || stop === "tool_calls") return undefined;
  const why = stop === "length" ? "it reached the limit on tokens" : `the provider said "${stop}"`;
  return notice("warning", `The answer ended because ${why}.`);
}

/** @param {Answer | Outcome} answer */
export function factsView({ inputTokens, outputTokens, cost, seconds }) {
  const facts = [
    inputTokens !== undefined && `${count(inputTokens, "token")} in`,
    outputTokens !== undefined && `${count(outputTokens, "token")} out`,
    (inputTokens ?? outputTokens) === undefined && "tokens not reported",
    cost === undefined ? "cost unknown" : DOLLARS.format(cost),
    `${seconds?.toFixed(2)} s`,
  ];
  return h("p", { class: "facts muted" }, facts.filter(Boolean).join("  ·  "));
}
