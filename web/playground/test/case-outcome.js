// How one case went. Its reasons may quote a model, so like the answer they are only text.

import { h } from "../shared/drawing/draw.js";
import { factsView, stopNotice, toolCallsView } from "../shared/models/answer-parts.js";
import { badge, bulletList, div, muted, remark } from "../shared/parts/elements.js";

/** @import { CaseStatus } from "../../dist/client.js" */
/** @import { CaseEntry } from "./case-rows.js" */

/** @type {Record<CaseStatus, [word: string, tone: string]>} */
export const STATUSES = {
  passed: ["Passed", "good"],
  failed: ["Failed", "bad"],
  error: ["Error", "warn"],
};

/** @param {CaseEntry} entry @param {string} column Its title. @param {boolean} isStale */
export function outcomeView({ title, file, line, outcome }, column, isStale) {
  if (!outcome) return undefined;
  const { status, reasons, answer, toolCalls, seconds } = outcome;
  const [word, tone] = STATUSES[status];
  // Only a model's answer is timed.
  const isEcho = seconds === undefined;
  const caption = isEcho ? "The rendered prompt" : "The answer";
  return h(
    "article",
    { class: "case-outcome", "data-status": status },
    div(
      "tools",
      badge(word, tone),
      h("h3", {}, title),
      muted(`${column} · ${file}:${line}`),
      isStale && badge("Out of date", "warn"),
    ),
    reasons.length && bulletList(reasons),
    toolCallsView(toolCalls),
    answer && [remark(`${caption}:`), h("pre", { tabindex: 0 }, answer)],
    answer === "" && !toolCalls?.length && remark(`${caption} is empty.`),
    !isEcho && [stopNotice(outcome.stop), factsView(outcome)],
  );
}
