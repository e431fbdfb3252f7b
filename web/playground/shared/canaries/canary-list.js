// The canaries of a prompt or of a label, kept current. With none, it is hidden.

import { h, madeForEach } from "../drawing/draw.js";
import { count, div, pane, remark, someOf } from "../parts/elements.js";
import { fetchedView } from "../parts/fetched-view.js";
import { Fetched } from "../state/fetched.js";
import { canaryCard } from "./canary-card.js";

/** @import { CanaryStats } from "../../../dist/client.js" */
/** @import { Workspace } from "../state/workspace.js" */
/** @typedef {{names: string[], stats: CanaryStats}} Canary `stats` has the first name's versions. */

const POLL_MS = 1500;
// Reports that were on their way still count after the end.
const FINISHED_POLL_MS = 10_000;
// Each costs a call at every poll.
export const MOST_CHARTED = 5;

/**
 * @param {Workspace} workspace @param {() => string} subject
 * @param {(subject: string) => Promise<Canary[]>} load
 * @param {() => boolean} [isExpected] Whether one is known to be running.
 */
export function canaryList(workspace, subject, load, isExpected) {
  /** @type {Fetched<string, Canary[]>} */
  const canaries = new Fetched(workspace, {
    ask: () => ({ inputs: subject(), epoch: workspace.revision }),
    load,
    // With none, there is nothing to poll, since only a revision can start one.
    pollMs: () => hasNews() && (all().some(isCanaryRunning) ? POLL_MS : FINISHED_POLL_MS),
  });
  const all = () => canaries.shown() ?? [];
  const hasNews = () => all().length > 0 || (!!canaries.error() && !canaries.isRefused());
  /** @param {Canary} canary */
  const nameOf = ({ names, stats }) => `${names[0]}@${stats.label}`;
  const cards = madeForEach(
    () => all().slice(0, MOST_CHARTED),
    nameOf,
    (canary) => canaryCard(workspace, canary),
  );
  const others = remark(() => {
    const rest = all().slice(MOST_CHARTED).map(nameOf);
    return rest.length && `And ${count(rest.length, "other")}: ${someOf(rest)}.`;
  });
  const content = fetchedView(canaries, [div("effects", cards), others]);
  const hidden = () => !hasNews() && !isExpected?.();
  return h("canary-list", { hidden }, pane("Canaries", null, content));
}

/** @param {Canary} canary */
export function isCanaryRunning({ stats }) {
  return stats.state === "running";
}
