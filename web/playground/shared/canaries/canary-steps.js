// How a move that is a step of a canary reads.

/** @import { CanaryStep, Move } from "../../../dist/client.js" */

/** Whether the canary runs on after this step. @param {CanaryStep | undefined} step */
export function isRunning(step) {
  return step?.event === "started" || step?.event === "changed";
}

/** The version that a move ships, to everyone or to a share. @param {Move} move */
export function targetOf({ to, canary }) {
  return isRunning(canary) ? canary?.version : to;
}

/** @param {CanaryStep} step */
export function describeShare({ version, percent }) {
  return `v${version} for ${percent}%`;
}

/** It names no version, so that it holds for all the prompts of the canary. @param {CanaryStep} step */
export function describeEvent({ event, percent }) {
  if (event === "completed") return "canary completed";
  return `canary ${event} ${event === "changed" ? "to" : "at"} ${percent}%`;
}

/** What the label serves afterwards. @param {Move} move */
export function describeResult({ label, to, canary }) {
  const served = `${label} is ${to ? `v${to}` : "removed"}`;
  if (!canary) return served;
  return `${served}, and ${isRunning(canary) ? describeShare(canary) : `its canary has ${canary.event}`}`;
}
