// Each metric on both sides of a canary, with its difference drawn against its limit. The verdicts
// are the server's.

import { h } from "../drawing/draw.js";
import { badge, count, muted, remark } from "../parts/elements.js";
import { table } from "../parts/table.js";
import { bar } from "./bar.js";
import { describeChange, describeMean, describeScale } from "./metric-text.js";

/** @import { Mean, MetricStats } from "../../../dist/client.js" */

const HEADINGS = ["Metric", "Base", "Candidate", "Difference", "Interval", "Verdict"];
/** @type {Partial<Record<MetricStats["verdict"], string>>} */
const VERDICT_TONES = { better: "good", worse: "bad" };
const STANDINGS = {
  within: "within its limit",
  past: "past its limit",
  unknown: "limit undecided",
};
// How much of a plot's width lies beyond its furthest mark.
const PADDING = 1.2;

/** @param {MetricStats[]} metrics */
export function metricChart(metrics) {
  const hasLimit = metrics.some(({ margin }) => margin !== undefined);
  return [
    table("Metrics", HEADINGS, metrics.map(cellsOf)),
    metrics.some(({ difference }) => difference !== undefined) &&
      remark(
        "A dot is the candidate's difference from the base, and its band the interval. ",
        "The middle line is no change",
        hasLimit ? ", and the shaded end is past the limit." : ".",
      ),
  ];
}

/** @param {MetricStats} metric */
function cellsOf(metric) {
  const { name, base, candidate, verdict, limit, standing } = metric;
  return [
    [h("strong", {}, name), limit && h("small", {}, `limit ${limit.slice(name.length)}`)],
    meanOf(name, base),
    meanOf(name, candidate),
    differenceOf(metric),
    plotOf(metric),
    [
      badge(verdict, VERDICT_TONES[verdict]),
      standing && h("small", { class: standing }, STANDINGS[standing]),
    ],
  ];
}

/** @param {string} name @param {Mean | undefined} side */
function meanOf(name, side) {
  if (!side) return muted("Unknown");
  return [h("b", {}, describeMean(name, side.mean)), h("small", {}, count(side.count, "call"))];
}

/** @param {MetricStats} metric */
function differenceOf({ name, base, difference, low, high }) {
  if (!base || difference === undefined) return muted("Unknown");
  const interval =
    low === undefined || high === undefined
      ? "no interval yet"
      : `${describeChange(name, low)} to ${describeChange(name, high)}`;
  return [
    h("b", {}, describeChange(name, difference)),
    muted(describeScale(name, difference, base.mean)),
    h("small", {}, interval),
  ];
}

/** Each has its own scale, with no change in the middle. @param {MetricStats} metric */
function plotOf({ difference, low, high, margin, limit, verdict, standing }) {
  if (difference === undefined) return undefined;
  const marks = Object.entries({ value: difference, low, high, limit: margin }).flatMap(
    ([name, at]) => (at === undefined ? [] : [{ name, at }]),
  );
  const reach = Math.max(...marks.map(({ at }) => Math.abs(at))) * PADDING || 1;
  const places = marks.map(({ name, at }) => [name, (1 + at / reach) / 2]);
  const tone = standing === "past" ? "bad" : (VERDICT_TONES[verdict] ?? "");
  const plot = bar(`difference ${tone}`, Object.fromEntries(places));
  if (margin !== undefined) plot.dataset.past = limit?.includes("<") ? "above" : "below";
  plot.toggleAttribute("data-band", low !== undefined);
  return plot;
}
