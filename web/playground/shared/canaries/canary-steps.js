// How a move that is a step of a canary reads.

import { count } from "../parts/elements.js";

/** @import { CanaryStep, Move, Ramp } from "../../../dist/client.js" */

const UNIT_SECONDS = { d: 86_400, h: 3600, m: 60, s: 1 };

/** Whether the canary runs on after this step. @param {CanaryStep | undefined} step */
export function isRunning(step) {
  return step?.event === "started" || step?.event === "changed";
}

/** The version that a move ships, to everyone or to a share. @param {Move} move */
export function targetOf({ to, canary }) {
  return isRunning(canary) ? canary?.version : to;
}

/** @param {CanaryStep} step */
export function describeShare(step) {
  return `v${step.version} for ${describeReach(step)}`;
}

/** Who has the candidate. @param {Pick<CanaryStep, "percent" | "keys">} step @param {string} [unit] */
export function describeReach({ percent, keys }, unit = "%") {
  const parts = [(percent || !keys) && `${percent}${unit}`, keys && count(keys, "chosen key")];
  return parts.filter(Boolean).join(" and ");
}

/** @param {Ramp} ramp */
export function describeRamp({ percents, holdSeconds }) {
  return `${percents.join(", ")}%, hold ${describeSpan(holdSeconds)}`;
}

/** Such as "1h 30m". @param {number} seconds */
export function describeSpan(seconds) {
  let left = Math.round(seconds);
  const parts = Object.entries(UNIT_SECONDS).flatMap(([unit, size]) => {
    const whole = Math.floor(left / size);
    left -= whole * size;
    return whole ? `${whole}${unit}` : [];
  });
  return parts.slice(0, 2).join(" ") || "0s";
}

/** It names no version, so that it holds for all the prompts of the canary. @param {CanaryStep} step */
export function describeEvent(step) {
  const { event, percent } = step;
  if (event === "completed") return "canary completed";
  if (event === "changed" && step.ramp?.paused) return `canary paused at ${describeReach(step)}`;
  const joint = event === "changed" ? "to" : percent ? "at" : "for";
  return `canary ${event} ${joint} ${describeReach(step)}`;
}

/** What the label serves afterwards. @param {Move} move */
export function describeResult({ label, to, canary }) {
  const served = `${label} is ${to ? `v${to}` : "removed"}`;
  if (!canary) return served;
  return `${served}, and ${isRunning(canary) ? describeShare(canary) : `its canary has ${canary.event}`}`;
}
