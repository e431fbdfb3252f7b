// The table of cases, with a column for each side. It can be used as it fills.

import { h, madeForEach } from "../shared/drawing/draw.js";
import { badge, div, muted } from "../shared/parts/elements.js";
import { STATUSES } from "./case-outcome.js";
import { statusOf } from "./case-rows.js";
import { checkInWords, reasonInWords } from "./check-words.js";

/** @import { Outcome } from "../../dist/client.js" */
/** @import { Content } from "../shared/drawing/draw.js" */
/** @import { SideName } from "./case-results.js" */
/** @import { Row } from "./case-rows.js" */

/** @type {Record<string, [text: string, tone: string]>} */
const CHANGES = {
  better: ["▲ Better", "good"],
  worse: ["▼ Worse", "bad"],
  new: ["New", "muted"],
};
// More than two lines hold.
const GLIMPSE = 240;

/**
 * @param {() => Row[]} rows @param {() => SideName[]} sides
 * @param {{heading: (side: SideName) => Content, open: (row: () => Row) => void}} parts
 */
export function caseGrid(rows, sides, { heading, open }) {
  // Each row is a view of its own, so that one more result draws only that row.
  const lines = madeForEach(
    rows,
    ({ key }) => key,
    (row) =>
      h("tr", { onclick: (/** @type {Event} */ event) => !isSelecting(event) && open(row) }, () => [
        h("th", { scope: "row" }, caseCell(row())),
        ...sides().map((side) => outcomeCell(row(), side)),
      ]),
  );
  const head = h("tr", {}, () => [
    h("th", { scope: "col" }, "Case"),
    ...sides().map((side) => h("th", { scope: "col", "data-key": side }, heading(side))),
  ]);
  const table = h("table", { "aria-label": "Cases" }, h("thead", {}, head), h("tbody", {}, lines));
  return h("case-grid", { "data-sides": () => sides().length }, table);
}

/** Its button is for the keyboard, as a click anywhere in the row opens the case. @param {Row} row */
function caseCell({ title, described, gist }) {
  if (!described) return title;
  const checks = described.assertions?.map(checkInWords).join(". ");
  return [
    h("button", { type: "button", class: "case-title" }, title),
    glimpse(gist),
    glimpse(checks),
  ];
}

/** Dragging over an answer ends in a click too. @param {Event} event */
function isSelecting({ target }) {
  return !(target instanceof HTMLButtonElement) && getSelection()?.isCollapsed === false;
}

/** @param {Row} row @param {SideName} side */
function outcomeCell({ described, cells, change, withinNoise }, side) {
  const { outcomes, isRunning } = cells[side] ?? {};
  const own = side === "after" ? change : undefined;
  /** @param {...Content} content */
  const cell = (...content) => h("td", { "data-change": own }, ...content);
  if (change === "dropped") return cell(muted(own ? "Dropped or changed" : "One of its cases"));
  if (!outcomes) return cell(muted("Does not fit"));
  const [status, [note, tone] = []] = [statusOf(outcomes), CHANGES[own ?? ""]];
  const passed = outcomes.filter((each) => each.status === "passed").length;
  const marks = div(
    "tools",
    status ? badge(...STATUSES[status]) : muted(isRunning ? "Running…" : "Not run"),
    outcomes.length > 1 && muted(`${passed} of ${outcomes.length} passed`),
    note && h("span", { class: tone }, note, withinNoise && ", within the noise"),
  );
  const telling = outcomes.find((each) => each.status === status);
  const reason = telling?.reasons[0] && reasonInWords(telling.reasons[0], described?.assertions);
  return cell(marks, glimpse(reason, "reason"), glimpse(telling && gistOf(telling)));
}

/** @param {Outcome} outcome */
function gistOf({ answer, toolCalls = [] }) {
  const calls = toolCalls.map(({ name }) => name).join(", ");
  return [calls && `Calls ${calls}.`, answer].filter(Boolean).join(" ");
}

/** @param {string | undefined} text */
function glimpse(text, tone = "muted") {
  return text && h("p", { class: `glimpse ${tone}` }, text.slice(0, GLIMPSE));
}
