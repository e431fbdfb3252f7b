// What a write would change, and what could go wrong with it.

import { describeEvent, describeRamp, describeShare, isRunning } from "../canaries/canary-steps.js";
import { h } from "../drawing/draw.js";
import { diffView } from "../parts/diff-view.js";
import {
  badge,
  boundedList,
  count,
  labelBadge,
  MOST_LISTED,
  muted,
  notice,
  remark,
  someOf,
} from "../parts/elements.js";

/** @import { CanaryStep, Move, Receipt } from "../../../dist/client.js" */
/** @typedef {Pick<Receipt, "changes" | "kept" | "warnings" | "findings">} PlanDetails */

// The server gives the diffs of this many moves.
const DIFFED_MOVES = 20;

/** @param {Move} move */
export function describeMove(move) {
  return [labelBadge(move.label), ...describeStep(move)];
}

/** A move without its label. @param {Move} move */
export function describeStep({ from, to, created, canary }) {
  return [
    canary && isRunning(canary) ? describeSplit(to, canary) : describeVersions(from, to),
    created && muted("new"),
    ...(canary ? stepTags(canary, isRunning(canary) ? `canary ${canary.event}` : undefined) : []),
  ];
}

/** @param {number | undefined} base @param {CanaryStep} step */
export function describeSplit(base, step) {
  return h("span", { class: "versions" }, `v${base}, and `, h("b", {}, describeShare(step)));
}

/** @param {CanaryStep} step @param {string} [event] */
function stepTags(step, event = describeEvent(step)) {
  if (!isRunning(step)) return [badge(event)];
  const { guard, ramp, limits = [] } = step;
  return [
    badge(event),
    !guard && badge("no guard", "warn"),
    ramp && (ramp.paused ? badge("ramp paused", "warn") : badge(`ramp ${describeRamp(ramp)}`)),
    ...limits.map((limit) => badge(limit)),
  ];
}

/** What a step of a canary does that its line does not say. @param {Move[]} changes */
export function remarksOn(changes) {
  const steps = changes.filter(({ canary }) => canary);
  const events = new Set(steps.map(({ canary }) => canary?.event));
  const ramps = steps.flatMap(({ canary }) => (isRunning(canary) && canary?.ramp) || []);
  const names = someOf(steps.map(({ name }) => name));
  return [
    steps.length > 1 && `The prompts of a canary move together: ${names}.`,
    events.has("changed")
      ? "At a new share its counts start afresh, and the guard keeps its evidence."
      : events.has("started") && "Calls with no key keep getting the base.",
    ramps.some(({ paused }) => paused) && "The ramp stays at this share until it is resumed.",
    ramps.some(({ paused }) => !paused) &&
      "The ramp widens by itself, and goes to everyone once it is proved within its limits.",
    events.has("completed") && "Every call will get the candidate, with no guard watching.",
    events.has("ended") && "Every key goes back to the base, which stays.",
  ].filter((each) => typeof each === "string");
}

/** @param {number | undefined} from @param {number | undefined} to */
export function describeVersions(from, to) {
  const after = h("b", {}, to ? `v${to}` : "none");
  return h("span", { class: "versions" }, `${from ? `v${from}` : "none"} → `, after);
}

/**
 * One line each, to stay beside the button. A release's details list the server's warnings.
 * @param {PlanDetails} plan @param {string[]} labelsInUse @param {boolean} [isRelease]
 */
export function warningsOf({ changes, kept, warnings = [] }, labelsInUse, isRelease) {
  const counted = warnings.length ? [`See ${count(warnings.length, "warning")} above.`] : [];
  const callers = changes.filter(({ to }) => !to).map(referenceTo);
  const newLabels = changes
    .filter(({ label, from, last, to }) => to && !from && !last && !labelsInUse.includes(label))
    .filter(({ label }) => !warnings.some((each) => each.startsWith(`${label} is a new label`)))
    .map(({ label }) => `The label ${label} is new: no prompt has it yet.`);
  return [
    callers.length && `Callers of ${someOf(callers)} will fail.`,
    ...new Set(newLabels),
    ...(isRelease ? counted : warnings),
    kept?.length && `This leaves ${someOf(kept.map(referenceTo))} in place.`,
  ].filter((each) => typeof each === "string");
}

/** @param {{name: string, label: string}} move */
function referenceTo({ name, label }) {
  return label === "production" ? name : `${name}@${label}`;
}

/** @param {PlanDetails} plan */
export function detailsOf(plan) {
  return [excusedBreakage(plan), ...plan.changes.flatMap(changeOf)];
}

/** A first undoing takes no tick, even if it breaks callers. @param {PlanDetails} plan */
function excusedBreakage({ changes, findings = [] }) {
  const found = new Set(findings.filter(({ code }) => code === "breaking").map(referenceTo));
  const excused = changes.filter((move) => !found.has(referenceTo(move)));
  return breakageView(
    excused.flatMap(({ name, label, breaks = [] }) =>
      breaks.map((why) => `${name}@${label}: ${why}`),
    ),
  );
}

/** @param {Move[]} changes */
export function releaseSummaryOf(changes) {
  return [...Map.groupBy(changes, ({ label }) => label)]
    .slice(0, MOST_LISTED)
    .map(([label, moves]) =>
      h(
        "p",
        { class: "move" },
        labelBadge(label),
        `changes for ${count(moves.length, "prompt")}`,
        distinctSteps(moves).flatMap((step) => stepTags(step)),
      ),
    );
}

/** @param {Move[]} moves */
export function distinctSteps(moves) {
  const steps = moves.flatMap(({ canary }) => canary ?? []);
  return [...new Map(steps.map((step) => [describeEvent(step), step])).values()];
}

/** @param {PlanDetails} plan */
export function releaseDetailsOf(plan) {
  const { changes, kept = [], warnings } = plan;
  const left = kept.map(({ name, label, version }) => `${name}@${label} stays at v${version}`);
  const moves = changes
    .slice(0, MOST_LISTED)
    .flatMap((move, index) => [
      h("p", { class: "move" }, h("strong", {}, move.name), describeMove(move)),
      ...(index < DIFFED_MOVES ? changeOf(move) : []),
    ]);
  const unlisted = changes.length - MOST_LISTED;
  return [
    excusedBreakage(plan),
    listNotice("warning", "Warnings", warnings),
    listNotice("info", "What it leaves behind", left),
    ...moves,
    unlisted > 0 && remark(`And ${count(unlisted, "more move")}.`),
    changes.length > DIFFED_MOVES &&
      remark(`Only the first ${DIFFED_MOVES} moves have their diff here.`),
  ];
}

/** @param {string[] | undefined} breaks */
export function breakageView(breaks) {
  return listNotice("warning", "What would break", breaks);
}

/** @param {string[] | undefined} notes */
export function notesView(notes) {
  return listNotice("info", "In the model call", notes);
}

/** @param {"info" | "warning"} tone @param {string} title @param {string[]} [lines] */
function listNotice(tone, title, lines = []) {
  return lines.length > 0 && notice(tone, h("strong", {}, title), boundedList(lines));
}

/** @param {Move} move */
export function changeOf({ label, from, last, to, diff }) {
  if (!to) return [];
  return [
    !from && last && remark(`Compared with v${last}, which ${label} last served.`),
    diff
      ? diffView(diff)
      : notice("warning", "There is no diff: a version is damaged or too large."),
  ];
}
