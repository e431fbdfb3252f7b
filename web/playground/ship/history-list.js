// Who moved which label, when and why.

import { targetOf } from "../shared/canaries/canary-steps.js";
import { h } from "../shared/drawing/draw.js";
import { derived, isSame, observed } from "../shared/drawing/reactive.js";
import { badge, button, remark } from "../shared/parts/elements.js";
import { toast } from "../shared/parts/toast.js";
import { creditOf } from "../shared/proposals/proposal-parts.js";
import { attempt } from "../shared/state/tasks.js";
import { acceptedBadges } from "../shared/writes/findings.js";
import { describeMove } from "../shared/writes/plan-view.js";

/** @import { HistoryEntry, Json } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

/**
 * @param {Workspace} workspace @param {string} name @param {() => Json} firstPage
 * @param {(from: number, to: number) => void} compare
 */
export function historyList(workspace, name, firstPage, compare) {
  const newest = derived(() => firstPage().changes[0]);
  /** @type {{longer?: Json}} With the older pages that were asked for, until there is a new move. */
  const state = observed({ longer: undefined });
  const shown = () =>
    state.longer && isSame(state.longer.changes[0], newest()) ? state.longer : firstPage();

  async function showOlder() {
    const { changes, nextCursor: cursor } = shown();
    const { value, error } = await attempt(workspace.client.history(name, { cursor }));
    if (error) toast(error.message);
    else state.longer = { changes: [...changes, ...value.changes], nextCursor: value.nextCursor };
  }

  /** @param {HistoryEntry} entry */
  function row(entry) {
    const { from, message, revision, label } = entry;
    const [to, key] = [targetOf(entry), `${revision} ${label}`];
    const { rejected } = firstPage();
    const isUndone = Object.hasOwn(rejected, label) && rejected[label].includes(to);
    const more = {
      class: "link",
      "data-key": `diff ${key}`,
      "aria-label": `Diff of revision ${revision}`,
    };
    const diff = from && to && button("Diff", () => compare(from, to), more);
    return h(
      "li",
      { "data-key": key },
      h("p", { class: "move" }, describeMove(entry), isUndone && badge("undone", "bad"), diff),
      message && h("p", { class: "message" }, message),
      remark(creditOf(entry)),
      acceptedBadges(entry.accepted),
    );
  }

  return h("history-list", {}, () => [
    h("ol", {}, shown().changes.map(row)),
    shown().nextCursor && button("Show older", showOlder),
  ]);
}
