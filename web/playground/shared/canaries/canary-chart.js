// The traffic of a canary's sides and chosen keys, and the guard's evidence.

import { h } from "../drawing/draw.js";
import { count, div, figure, muted, remark } from "../parts/elements.js";
import { bar } from "./bar.js";
import { describeMean, inOrder, rough } from "./metric-text.js";

/** @import { CanarySide, CanaryStats, ChosenStats } from "../../../dist/client.js" */

// The evidence at which the guard decides. Its bar is logarithmic, from the inverse of this.
const ENOUGH = 20;

/** @param {CanaryStats} stats @param {boolean} hasVersions False where they differ by prompt. */
export function sidesChart(stats, hasVersions) {
  const { base, candidate, percent, keylessRenders, keylessReports } = stats;
  // A second rate, weighted in another way, would only puzzle.
  const isCompared = stats.metrics?.[0]?.difference !== undefined;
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
        bar("volume", { value: renders && side.renders / renders }),
      ),
      h("td", {}, failuresOf(side, isCompared)),
    );
  const head = ["Side", "Renders", "Failures"].map((each) => h("th", { scope: "col" }, each));
  return [
    h(
      "table",
      { "aria-label": "The two sides" },
      h("thead", {}, h("tr", {}, head)),
      h("tbody", {}, row("Base", base, 100 - percent), row("Candidate", candidate, percent)),
    ),
    remark(
      "Counted since the share was last set. ",
      keylessRenders + keylessReports > 0 && [
        `With no key: ${count(keylessRenders, "render")}, which got the base, and `,
        `${count(keylessReports, "report")}, which the guard ignores.`,
      ],
    ),
  ];
}

/** @param {CanarySide} side @param {boolean} isCompared Whether its rate is among the metrics. */
function failuresOf({ rate, low = 0, high = 0, failures, failedKeys }, isCompared) {
  if (rate === undefined && !failures) return muted("No reports");
  const [mean, from, to] = [rate ?? 0, low, high].map((each) => describeMean("failures", each));
  return [
    h("b", {}, figure(failures)),
    failedKeys && h("small", {}, `from ${count(failedKeys, "key")}`),
    rate !== undefined && !isCompared && h("small", {}, `${mean} of calls (${from} to ${to})`),
  ];
}

/** @param {ChosenStats} chosen */
export function chosenFigures({ keys, renders, reports, failures, metrics }) {
  const figures = [
    ["renders", figure(renders)],
    ["reports", figure(reports)],
    ["failed", figure(failures)],
    ...inOrder(Object.keys(metrics)).map((name) => [name, describeMean(name, metrics[name].mean)]),
  ];
  return [
    h(
      "p",
      {},
      h("strong", {}, count(keys, "chosen key")),
      muted(" · No random sample, so counted on neither side"),
    ),
    h(
      "dl",
      {},
      figures.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
    ),
  ];
}

/** @param {CanaryStats} stats */
export function evidenceChart({ evidence }) {
  const bounded = Math.min(Math.max(evidence, 1 / ENOUGH), ENOUGH);
  const meter = bar("evidence", { value: (1 + Math.log(bounded) / Math.log(ENOUGH)) / 2 });
  // Rounding must not make it seem to have reached the bound.
  const shown = evidence < ENOUGH ? Math.min(evidence, ENOUGH - 0.1) : evidence;
  const words = shown < 0.01 ? "under 0.01" : shown > 1000 ? "over 1,000" : rough(shown);
  const ticks = ["less", "1 at first", `${ENOUGH} decides`].map((each) => h("span", {}, each));
  return [
    h("p", {}, "Evidence that it fails more keys: ", h("b", {}, words)),
    h(
      "div",
      { role: "img", "aria-label": `The evidence starts at 1, and ${ENOUGH} decides` },
      meter,
      div("axis", ticks),
    ),
  ];
}
