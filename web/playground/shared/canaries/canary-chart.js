// The figures of a canary's two sides, and the guard's evidence. Each bar repeats a figure that is
// also given as text.

import { h } from "../drawing/draw.js";
import { count, div, figure, muted, remark } from "../parts/elements.js";

/** @import { CanarySide, CanaryStats } from "../../../dist/client.js" */

// The evidence at which the guard decides. Its bar is logarithmic, from the inverse of this.
const ENOUGH = 20;
// Each divides into four round ticks.
const AXIS_ENDS = [0.001, 0.002, 0.004, 0.01, 0.02, 0.04, 0.08, 0.12, 0.2, 0.4, 0.6, 0.8, 1];
const PERCENT = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 3 });
const ROUGH = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** @param {CanaryStats} stats @param {boolean} hasVersions False where they differ by prompt. */
export function sidesChart(stats, hasVersions) {
  const { base, candidate, percent, keylessRenders, keylessReports } = stats;
  const highest = Math.max(base.high ?? 0, candidate.high ?? 0);
  const end = AXIS_ENDS.find((each) => each >= highest) ?? 1;
  const renders = base.renders + candidate.renders;

  /** @param {"Base" | "Candidate"} title @param {CanarySide} side @param {number} share */
  const row = (title, side, share) =>
    h(
      "tr",
      { class: title.toLowerCase() },
      h(
        "th",
        { scope: "row" },
        h("strong", {}, title, hasVersions && ` v${side.version}`),
        h("small", {}, `${Number(share.toFixed(2))}% of keys`),
      ),
      h(
        "td",
        {},
        h("b", {}, figure(side.renders)),
        drawn("volume", { value: renders && side.renders / renders }),
      ),
      h("td", {}, rateOf(side)),
      h("td", { class: "plot", "aria-hidden": "true" }, intervalOf(side, end)),
    );
  const ticks = [0, 1, 2, 3, 4].map((each) => h("span", {}, PERCENT.format((end * each) / 4)));
  const head = h(
    "tr",
    {},
    ["Side", "Renders", "Failure rate"].map((each) => h("th", { scope: "col" }, each)),
    h("td", { class: "plot", "aria-hidden": "true" }, highest && div("axis", ticks)),
  );
  return [
    h(
      "table",
      { "aria-label": "The two sides" },
      h("thead", {}, head),
      h("tbody", {}, row("Base", base, 100 - percent), row("Candidate", candidate, percent)),
    ),
    remark(
      highest && "A dot is a failure rate, and its band the 95% interval. ",
      "Counted since the share was last set. ",
      `With no key: ${count(keylessRenders, "render")}, which got the base, and `,
      `${count(keylessReports, "report")}, which the guard ignores.`,
    ),
  ];
}

/** @param {CanarySide} side */
function rateOf({ rate, low = 0, high = 0, failures, failedKeys }) {
  if (rate === undefined) {
    const known = failures ? `${count(failures, "failure")}, of unknown calls` : "No reports";
    return muted(known);
  }
  return [
    h("b", {}, PERCENT.format(rate)),
    muted(` (${PERCENT.format(low)} to ${PERCENT.format(high)})`),
    h("small", {}, `${count(failures, "failure")}, from ${count(failedKeys, "key")}`),
  ];
}

/** @param {CanarySide} side @param {number} end */
function intervalOf({ rate, low = 0, high = 0 }, end) {
  if (rate === undefined) return undefined;
  return drawn("interval", { value: rate / end, low: low / end, high: high / end });
}

/** @param {CanaryStats} stats */
export function evidenceChart({ evidence }) {
  const bounded = Math.min(Math.max(evidence, 1 / ENOUGH), ENOUGH);
  const bar = drawn("evidence", { value: (1 + Math.log(bounded) / Math.log(ENOUGH)) / 2 });
  // Rounding must not make it seem to have reached the bound.
  const shown = evidence < ENOUGH ? Math.min(evidence, ENOUGH - 0.1) : evidence;
  const words = shown < 0.01 ? "under 0.01" : shown > 1000 ? "over 1,000" : ROUGH.format(shown);
  const ticks = ["less", "1 at first", `${ENOUGH} decides`].map((each) => h("span", {}, each));
  return [
    h("p", {}, "Evidence that it is worse: ", h("b", {}, words)),
    h(
      "div",
      { role: "img", "aria-label": `The evidence starts at 1, and ${ENOUGH} decides` },
      bar,
      div("axis", ticks),
    ),
  ];
}

/** @param {string} kind @param {Record<string, number>} places Each from 0 to 1. */
function drawn(kind, places) {
  const element = div(`bar ${kind}`);
  // The page's policy forbids a `style` attribute.
  for (const [name, place] of Object.entries(places)) {
    element.style.setProperty(`--${name}`, `${(place * 100).toFixed(2)}%`);
  }
  return element;
}
