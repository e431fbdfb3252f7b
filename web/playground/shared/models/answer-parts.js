// What a run and a case both show of an answer. It is untrusted, so it is only ever text.

import { h } from "../drawing/draw.js";
import { count, notice } from "../parts/elements.js";

/** @import { Outcome } from "../../../dist/client.js" */
/** @typedef {Pick<Outcome, "inputTokens" | "outputTokens" | "cost" | "seconds">} Use */

const DOLLARS = new Intl.NumberFormat("en-US", {
  style: "currency",
  currency: "USD",
  maximumSignificantDigits: 3,
});

/** @param {string | undefined} stop */
export function stopNotice(stop) {
  if (!stop || stop === "end" || stop === "tool_calls") return undefined;
  const why = stop === "length" ? "it reached the limit on tokens" : `the provider said "${stop}"`;
  return notice("warning", `The answer ended because ${why}.`);
}

/** A figure is unknown if it is for any one of them. @param {Use[]} answers @returns {Use} */
export function totalOf(answers) {
  const keys = /** @type {const} */ (["inputTokens", "outputTokens", "cost", "seconds"]);
  const known = keys.filter((key) => answers.every((each) => each[key] !== undefined));
  const sums = known.map((key) => [key, answers.reduce((sum, each) => sum + (each[key] ?? 0), 0)]);
  return Object.fromEntries(sums);
}

/** @param {Use} use */
export function factsView({ inputTokens, outputTokens, cost, seconds }, turns = 1) {
  const facts = [
    inputTokens !== undefined && `${count(inputTokens, "token")} in`,
    outputTokens !== undefined && `${count(outputTokens, "token")} out`,
    (inputTokens ?? outputTokens) === undefined && "tokens not reported",
    cost === undefined ? "cost unknown" : DOLLARS.format(cost),
    `${seconds?.toFixed(2)} s`,
    turns > 1 && `over ${turns} turns`,
  ];
  // So that a line breaks only between them.
  const parts = facts.filter(Boolean).flatMap((fact, at) => [at && " · ", h("span", {}, fact)]);
  return h("p", { class: "facts muted" }, parts);
}
