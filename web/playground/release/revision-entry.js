// One revision: what it did, who did it and why, each prompt's diff, and the button that undoes it.

import { isRunning, targetOf } from "../shared/canaries/canary-steps.js";
import { h, madeForEach } from "../shared/drawing/draw.js";
import { observed } from "../shared/drawing/reactive.js";
import { badge, button, count, div, labelBadge, remark } from "../shared/parts/elements.js";
import { creditOf } from "../shared/proposals/proposal-parts.js";
import { acceptedBadges } from "../shared/writes/findings.js";
import { describeStep } from "../shared/writes/plan-view.js";
import { askToRevert } from "./release-dialogs.js";
import { isUndoing, undoneRevision } from "./undone-revision.js";
import { undoneVersions } from "./undone-versions.js";
import { versionDiff } from "./version-diff.js";

/** @import { Move, Revision } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { HistoryOf } from "./undone-versions.js" */
/** @typedef {{label: string, historyOf: HistoryOf, isLatest?: boolean}} Listing */

const MOVES_SHOWN = 3;
const NO_REVERT =
  "The end of a canary cannot be reverted. To try again, promote with a percentage.";
/** @type {Record<string, string | undefined>} */
const PARTICIPLES = {
  publish: "published",
  push: "pushed",
  promote: "promoted",
  rollback: "rolled back",
  revert: "reverted",
  archive: "archived",
  unlabel: "removed",
};
const CANARY_EVENTS = {
  started: "started",
  changed: "changed",
  completed: "went to everyone",
  ended: "was rolled back",
};

/** @param {Workspace} workspace @param {Revision} write @param {Listing} listing */
export function revisionEntry(workspace, write, listing) {
  const { revision, action, message, accepted, count: total, changes } = write;
  const state = observed({ isExpanded: false });
  const hasEndedCanary = changes.some(({ canary }) => canary?.event === "ended");
  const isAllowed = () =>
    workspace.onlyUndoes ? action !== "rollback" : !workspace.whyNotMove(listing.label);
  const undone = undoneRevision(workspace, write, listing.label);
  const verb = isUndoing(write) ? "Redo" : "Revert";
  const what = () => {
    if (!isUndoing(write)) return `revision ${revision}`;
    return undone() ? `revision ${undone()}` : `what revision ${revision} undid`;
  };
  /** @param {Move} move */
  const isTakenBack = ({ name, label, from, canary }) => {
    const labels = listing.historyOf(name)?.labels;
    return !canary && !!labels && (labels[label] ?? 0) === (from ?? 0);
  };
  const revert = button(`${verb}…`, () => askToRevert(workspace, revision, verb, what()), {
    hidden: () => changes.length === total && changes.every(isTakenBack),
    disabled: () => hasEndedCanary || !isAllowed(),
    "aria-label": () => `${verb} ${what()}`,
  });
  const shown = () => (state.isExpanded ? changes : changes.slice(0, MOVES_SHOWN));
  const rows = madeForEach(
    shown,
    ({ name, label }) => `${name}@${label}`,
    (move) => {
      // A long release would otherwise bury the rest of the page.
      const isOpen = listing.isLatest && (total <= MOVES_SHOWN || move() === changes[0]);
      return moveRow(workspace, move(), listing, !!isOpen);
    },
  );
  const toggle = () => {
    state.isExpanded = !state.isExpanded;
  };
  const more = () => {
    const rest = total - shown().length;
    return [
      rest > 0 && `And ${count(rest, "more move")}. `,
      button(state.isExpanded ? "Show fewer" : "Show them", toggle, {
        class: "link",
        "data-key": "moves",
        "aria-expanded": `${state.isExpanded}`,
      }),
    ];
  };
  const words = div(
    "words",
    h("h3", {}, () => headlineOf(write) + (undone() ? `, undoing revision ${undone()}` : "")),
    message && h("p", { class: "message" }, message),
    remark(`Revision ${revision} · `, creditOf(write)),
    acceptedBadges(accepted),
  );
  return h(
    "li",
    { class: hasEndedCanary && "ended" },
    div("head", words, revert),
    h("div", {}, rows),
    hasEndedCanary && remark(NO_REVERT),
    changes.length > MOVES_SHOWN && remark(more),
  );
}

/** @param {Revision} write */
function headlineOf({ action, author, changes, count: total }) {
  const names = new Set(changes.map(({ name }) => name));
  const size = total > changes.length ? total : names.size;
  const subject = size === 1 ? changes[0].name : count(size, "prompt");
  const event = changes.every(({ canary }) => canary) && changes[0].canary?.event;
  if (event === "ended" && author === "guard")
    return `The guard rolled back the canary of ${subject}`;
  if (event) return `The canary of ${subject} ${CANARY_EVENTS[event]}`;
  return `${subject} ${size === 1 ? "was" : "were"} ${PARTICIPLES[action] ?? "changed"}`;
}

/** @param {Workspace} workspace @param {Move} move @param {Listing} listing @param {boolean} isOpen */
function moveRow(workspace, move, { label, historyOf }, isOpen) {
  const isUndone = undoneVersions(historyOf);
  const [before, after] = [isRunning(move.canary) ? move.to : move.from, targetOf(move)];
  const summary = () => [
    h("strong", {}, move.name),
    move.label !== label && labelBadge(move.label),
    ...describeStep(move),
    isUndone(move.name, move.label, after) && badge("undone", "bad", `v${after} was taken back`),
  ];
  const versions = () => ({ before, after });
  return versionDiff(workspace, move.name, { versions, summary, isOpen });
}
