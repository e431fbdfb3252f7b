// One case in full: its inputs, its checks, and each side's answer. Reasons may quote a model, so
// like the answer they are only text.

import { fileIn } from "../shared/arguments/chosen-files.js";
import { h } from "../shared/drawing/draw.js";
import { factsView, stopNotice } from "../shared/models/answer-parts.js";
import { dataView, toolCallsView } from "../shared/parts/data-view.js";
import { badge, bulletList, div, muted, remark, timeView } from "../shared/parts/elements.js";
import { speechOf } from "../shared/parts/history-entries.js";
import { checkInWords, reasonInWords } from "./check-words.js";

/** @import { CaseStatus, DescribedCase, Outcome } from "../../dist/client.js" */
/** @import { Content } from "../shared/drawing/draw.js" */

/** @type {Record<CaseStatus, [word: string, tone: string]>} */
export const STATUSES = {
  passed: ["Passed", "good"],
  failed: ["Failed", "bad"],
  error: ["Could not be run", "warn"],
};
const UNJUDGED = "It could not be judged, so it is neither a pass nor a failure.";

/** @param {DescribedCase} described */
export function caseView({ arguments: given, assertions, toolResults, file, line }) {
  const place = remark(`Written in ${file}, line ${line}.`);
  if (!given) return [remark("This case is too large to show here."), place];
  /** @param {string} title @param {Content} content */
  const part = (title, content) => h("section", {}, h("h3", {}, title), content);
  const inputs = Object.entries(given).flatMap(([name, value]) => [
    h("dt", {}, name),
    h("dd", {}, inputView(fileIn(value, name)?.name ?? value)),
  ]);
  const checks = assertions?.length ? assertions.map(checkInWords) : ["Must give an answer"];
  return [
    inputs.length && part("Inputs", h("dl", { class: "data" }, inputs)),
    toolResults && part("Results of tools", dataView(toolResults)),
    part("Checks", bulletList(checks)),
    place,
  ];
}

/** @param {any} value */
function inputView(value) {
  if (!Array.isArray(value) || !value.some(speechOf)) return dataView(value, 1);
  const entries = value.map((entry) => {
    const speech = speechOf(entry);
    if (!speech) return h("li", {}, dataView(entry, 2));
    const { who, texts, calls } = speech;
    return h("li", {}, muted(`${who} `), h("bdi", {}, texts.join("\n")), toolCallsView(calls));
  });
  return h("ul", { class: "data" }, entries);
}

/** @param {string} title Of its side. @param {Outcome[] | undefined} outcomes @param {DescribedCase} described */
export function outcomesView(title, outcomes, described) {
  const why = outcomes ? "Not run." : "The case does not fit its arguments or tools.";
  const runs = outcomes?.length
    ? outcomes.map((each) => outcomeView(each, described))
    : remark(why);
  return h("section", { class: "case-side" }, h("h3", {}, title), runs);
}

/** @param {Outcome} outcome @param {DescribedCase} described */
function outcomeView(outcome, { assertions }) {
  const { status, reasons, answer, toolCalls, seconds, storedAt, byPrompt } = outcome;
  // Only a model's answer is timed.
  const isEcho = seconds === undefined;
  return h(
    "article",
    { class: "case-outcome", "data-status": status },
    div("tools", badge(...STATUSES[status]), storedAt && muted("Run ", timeView(storedAt))),
    reasons.length && bulletList(reasons.map((each) => reasonInWords(each, assertions))),
    status === "error" && !byPrompt && remark(UNJUDGED),
    toolCallsView(toolCalls),
    answer && isEcho && remark("The rendered prompt, with no model:"),
    answer && h("pre", {}, answer),
    answer === "" && !toolCalls?.length && remark("The answer is empty."),
    !isEcho && [stopNotice(outcome.stop), factsView(outcome)],
  );
}
