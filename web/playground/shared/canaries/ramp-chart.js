// A ramp's shares over time: those that it has had, and those to come.

import { h } from "../drawing/draw.js";
import { bar } from "./bar.js";
import { describeSpan } from "./canary-steps.js";

/** @import { CanaryStats, PastStep, Ramp } from "../../../dist/client.js" */

/**
 * @typedef {object} Stage
 * @property {"past" | "present" | "planned" | "completed" | "ended"} kind
 * @property {number} percent
 * @property {number} seconds How long it lasted, or the least that it will. The last has no end.
 * @property {string} when
 */

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });

/** @param {CanaryStats} stats @param {Ramp} ramp */
export function rampChart({ state, percent, steps = [] }, { percents, holdSeconds }) {
  const stages = stagesOf(steps, holdSeconds);
  if (state === "running") {
    const when = `${describeSpan(holdSeconds)} or more`;
    for (const next of percents.filter((each) => each > percent)) {
      stages.push({ kind: "planned", percent: next, seconds: holdSeconds, when });
    }
    stages.push({ kind: "planned", percent: 100, seconds: 0, when: "once proved" });
  }
  const total = stages.reduce((sum, { seconds }) => sum + seconds, 0) || 1;
  const highest = Math.max(1, ...stages.map((stage) => stage.percent));
  const columns = stages.map((stage) => {
    const column = h(
      "li",
      { class: stage.kind, "aria-current": stage.kind === "present" && "step" },
      bar("stage", { value: stage.percent / highest }),
      h("b", {}, titleOf(stage)),
      h("small", {}, stage.when),
    );
    column.style.flexGrow = String(1 + (4 * stages.length * stage.seconds) / total);
    return column;
  });
  const chart = h("ol", { class: "stages", "aria-label": "The ramp's steps" }, columns);
  chart.style.setProperty("--highest", String(highest / 100));
  return chart;
}

/** @param {PastStep[]} steps @param {number} holdSeconds @returns {Stage[]} */
function stagesOf(steps, holdSeconds) {
  // A pause is a step too, and leaves the share as it is.
  const changes = steps.filter(
    ({ event, percent }, index) =>
      event === "completed" || event === "ended" || percent !== steps[index - 1]?.percent,
  );
  return changes.map(({ event, percent, time }, index) => {
    const [start, next] = [new Date(time), changes[index + 1]];
    const when = (isToday(start) ? CLOCK : DAY).format(start);
    if (event === "completed") return { kind: event, percent: 100, seconds: 0, when };
    if (event === "ended") return { kind: event, percent: 0, seconds: 0, when };
    const seconds = Math.max(0, ((next ? Date.parse(next.time) : Date.now()) - +start) / 1000);
    if (next) return { kind: "past", percent, seconds, when: `for ${describeSpan(seconds)}` };
    const least = Math.max(seconds, holdSeconds);
    return { kind: "present", percent, seconds: least, when: `since ${when}` };
  });
}

/** @param {Stage} stage */
function titleOf({ kind, percent }) {
  if (kind === "ended") return "Ended";
  if (percent === 100) return "Everyone";
  return percent ? `${percent}%` : "Chosen keys";
}

/** @param {Date} time */
function isToday(time) {
  return time.toDateString() === new Date().toDateString();
}
