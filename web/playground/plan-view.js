// What a write would change, and what could go wrong with it.

import { diffView } from "./diff-view.js";
import { h, notice } from "./dom.js";
import { rejectersOf } from "./labels.js";

/** @import { Json, Move } from "../client.js" */
/** @import { Plan } from "./planned-write.js" */

/** @param {Move} move */
export function describeMove({ label, from, to, created }) {
  return [
    h("span", { class: "tag", "data-label": label }, label),
    h(
      "span",
      { class: "versions" },
      `${from ? `v${from}` : "none"} → `,
      h("b", {}, to ? `v${to}` : "none"),
    ),
    created && h("span", { class: "muted" }, "new"),
  ];
}

/** One line each, to stay beside the button. @param {Plan} plan @param {string[]} labelsInUse */
export function warningsOf({ receipt, history }, labelsInUse) {
  const callers = receipt.changes
    .filter(({ to }) => !to)
    .map(({ name, label }) => (label === "production" ? name : `${name}@${label}`));
  const risks = receipt.changes.flatMap((move) => risksOf(move, history, labelsInUse));
  return [...(callers.length ? [`Callers of ${callers.join(", ")} will fail.`] : []), ...risks];
}

/** @param {Move} move @param {Json | undefined} history @param {string[]} labelsInUse */
function risksOf({ label, from, last, to, breaks }, history, labelsInUse) {
  const rejecting = history && to ? rejectersOf(history, to) : [];
  const isNew = to && !from && !last && !labelsInUse.includes(label);
  return [
    isNew && `The label ${label} is new: no prompt has it yet.`,
    rejecting.length && `${rejecting.join(", ")} was rolled back from v${to}.`,
    breaks && "This may break running callers.",
  ].filter((each) => typeof each === "string");
}

/** @param {Plan} plan */
export function detailsOf({ receipt }) {
  return receipt.changes.flatMap(({ label, from, last, to, breaks, diff }) => [
    breaks &&
      notice(
        "warning",
        h("strong", {}, "What would break"),
        h(
          "ul",
          {},
          breaks.map((each) => h("li", {}, each)),
        ),
      ),
    to &&
      !from &&
      last &&
      h("p", { class: "muted" }, `Compared with v${last}, which ${label} last served.`),
    to &&
      (diff
        ? diffView(diff)
        : notice("warning", "There is no diff: a version is damaged or too large.")),
  ]);
}
