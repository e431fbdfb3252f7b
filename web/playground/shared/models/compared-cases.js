// A comparison of two versions' outcomes, in the words of `wsserver test --against`.

import { h } from "../drawing/draw.js";
import { badge, count, figure, MOST_LISTED, muted, remark } from "../parts/elements.js";
import { table } from "../parts/table.js";

/** @import { Outcome, RecordedVerdict } from "../../../dist/client.js" */

/**
 * @typedef {{passed: number, runs: number, errors?: number}} Tally
 * @typedef {{title: string, change: string, before: Tally, after: Tally, withinNoise?: boolean, reason?: string}} Case
 * @typedef {{before: number | null, after: number | null, withinNoise?: boolean}} Figure
 * @typedef {{version?: number, digest: string, model?: string, unrun?: number} & Detail} Side
 * @typedef {{outcomes?: Record<string, Outcome[]>, verdict?: RecordedVerdict, warning?: string}} Detail
 * @typedef {{name: string, before?: Side, after?: Side, cases: Case[], figures: Record<string, Figure>}} Compared
 */

const NOISE = ", within the noise";
/** @type {Record<string, [word: string, tone: string]>} In the order shown. */
const CHANGES = {
  worse: ["worse", "bad"],
  better: ["better", "good"],
  same: ["the same", ""],
  dropped: ["dropped or changed", "warn"],
  new: ["new", ""],
  unjudged: ["not judged", "warn"],
};

/** Like Python, it rounds the exact value: 0.155 is a little less than it looks. @param {Intl.NumberFormatOptions} options */
const format = (options) => {
  const spell = new Intl.NumberFormat("en", { roundingMode: "halfEven", ...options }).format;
  return (/** @type {number} */ value) => spell(/** @type {`${number}`} */ (value.toFixed(40)));
};
/** @param {number} digits */
const fixed = (digits) => format({ minimumFractionDigits: digits, maximumFractionDigits: digits });
const rounded = format({ maximumSignificantDigits: 3 });
/** @type {Record<string, [name: string, spell: (value: number) => string]>} */
const MEASURES = {
  // Rounding must hide no failure, and no pass.
  passRate: [
    "Pass rate",
    (rate) => `${rounded(rate % 1 ? Math.min(Math.max(rate * 100, 0.1), 99.9) : rate * 100)}%`,
  ],
  inputTokens: ["Tokens in", fixed(0)],
  outputTokens: ["Tokens out", fixed(0)],
  cost: ["Cost", (cost) => `$${fixed(cost >= 1 || !cost ? 2 : 6)(cost)}`],
  seconds: ["Time", (seconds) => `${fixed(2)(seconds)} s`],
};

/** @param {Compared} compared @param {string[]} titles Of its two sides. */
export function figuresView({ name, cases, figures }, titles) {
  const rows = Object.entries(figures).map(([measure, sides]) => {
    const [title, spell] = MEASURES[measure];
    const values = [sides.before, sides.after].map((each) =>
      each === null ? "unknown" : spell(each),
    );
    return [title, ...values, differenceOf(measure, sides)];
  });
  const judged = cases.filter((each) => each.before.runs && each.after.runs).length;
  const headings = [`On ${count(judged, "case")}`, ...titles, "Change"];
  return rows.length > 0 && table(`Test results of ${name}`, headings, rows);
}

/** @param {string} measure @param {Figure} sides */
function differenceOf(measure, { before, after, withinNoise }) {
  if (before === null || after === null || Math.abs(after - before) < 1e-12) return "";
  const [sign, gap] = [after > before ? "+" : "-", Math.abs(after - before) * 100];
  const share = before ? `${sign}${fixed(0)(Math.abs(after / before - 1) * 100)}%` : "more";
  return (
    (measure === "passRate" ? `${sign}${rounded(gap)} points` : share) + (withinNoise ? NOISE : "")
  );
}

/** @param {Compared} compared */
export function changeBadges({ cases }) {
  return Object.entries(CHANGES).map(([change, [word, tone]]) => {
    const { length } = cases.filter((each) => each.change === change);
    return length && badge(`${figure(length)} ${word}`, tone);
  });
}

/** Those that pass on both sides, or have yet to be run, are only counted. @param {Compared} compared */
export function casesView(compared) {
  const [{ cases }, counts] = [compared, changeBadges(compared)];
  const groups = Object.keys(CHANGES).map((change) =>
    cases.filter((each) => each.change === change),
  );
  const listed = groups.flat().filter(({ change, after }) => {
    return !["same", "unjudged"].includes(change) || after.passed < after.runs;
  });
  const rest = listed.length - MOST_LISTED;
  return [
    h("p", { class: "tools" }, `${count(cases.length, "case")}:`, counts),
    listed.length > 0 && h("ul", { class: "cases" }, listed.slice(0, MOST_LISTED).map(caseView)),
    rest > 0 && remark(`And ${count(rest, "more case")}.`),
  ];
}

/** @param {Case} compared */
function caseView({ title, change, before, after, withinNoise, reason }) {
  const sides = change === "dropped" ? [] : change === "new" ? [after] : [before, after];
  return h(
    "li",
    { class: "tools" },
    badge(...CHANGES[change]),
    h("bdi", {}, title),
    muted(sides.map(describeTally).join(" → ") + (withinNoise ? NOISE : "")),
    change === "worse" && h("p", { class: "failure" }, reason),
  );
}

/** @param {Tally} tally */
function describeTally({ passed, runs, errors }) {
  if (runs > 1) return `${passed} of ${runs} passed`;
  if (errors) return "error";
  return passed ? "passed" : runs ? "failed" : "not run";
}
