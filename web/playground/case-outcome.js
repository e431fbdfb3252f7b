// How one case went. Its reasons may quote a model, so like the answer they are only text.

import { h } from "./dom.js";

/** @import { CaseStatus } from "../dist/client.js" */
/** @import { Entry } from "./case-rows.js" */

/** @type {Record<CaseStatus, [word: string, tone: string]>} */
export const STATUSES = {
  passed: ["Passed", "good"],
  failed: ["Failed", "bad"],
  error: ["Error", "warn"],
};

/** @param {Entry} entry @param {string} column Its title. @param {boolean} isStale */
export function outcomeView({ title, file, line, outcome }, column, isStale) {
  if (!outcome) return undefined;
  const { status, reasons, answer, seconds } = outcome;
  const [word, tone] = STATUSES[status];
  // Only a model's answer is timed.
  const isEcho = seconds === undefined;
  const caption = isEcho ? "The rendered prompt" : `The answer, in ${seconds.toFixed(2)} s`;
  return h(
    "article",
    { class: "case-outcome", "data-status": status },
    h(
      "div",
      { class: "tools" },
      h("span", { class: `tag ${tone}` }, word),
      h("h3", {}, title),
      h("span", { class: "muted" }, `${column} · ${file}:${line}`),
      isStale && h("span", { class: "tag warn" }, "Out of date"),
    ),
    reasons.length &&
      h(
        "ul",
        {},
        reasons.map((reason) => h("li", {}, reason)),
      ),
    answer !== undefined &&
      h("p", { class: "muted" }, answer ? `${caption}:` : `${caption}, is empty.`),
    answer && h("pre", { tabindex: 0 }, answer),
  );
}
