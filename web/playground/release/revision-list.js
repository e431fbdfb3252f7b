// The revisions that moved a label, each with the button that undoes it.

import { h } from "../shared/drawing/draw.js";
import { observed } from "../shared/drawing/reactive.js";
import { button, count, div, remark } from "../shared/parts/elements.js";
import { fetchedView } from "../shared/parts/fetched-view.js";
import { creditOf } from "../shared/proposals/proposal-parts.js";
import { Fetched } from "../shared/state/fetched.js";
import { acceptedBadges } from "../shared/writes/findings.js";
import { describeMove } from "../shared/writes/plan-view.js";
import { askToRevert } from "./release-dialogs.js";

/** @import { Revision } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

const PAGE = 10;
const MOVES_SHOWN = 3;
const NO_REVERT =
  "The end of a canary cannot be reverted. To try again, promote with a percentage.";

/** @param {Workspace} workspace @param {string} label */
export function revisionList(workspace, label) {
  /** @type {{before?: number, expanded: number[]}} `expanded` show all their moves. */
  const state = observed({ before: undefined, expanded: [] });
  const page = new Fetched(workspace, {
    ask: () => ({
      inputs: { label, before: state.before },
      subject: label,
      epoch: workspace.revision,
    }),
    // One more than is shown tells whether there are older ones.
    load: (options) => workspace.client.revisions({ ...options, limit: PAGE + 1 }),
  });
  /** @param {number | undefined} before */
  const turnTo = (before) => Object.assign(state, { before, expanded: [] });

  function content() {
    const found = page.shown()?.revisions;
    if (!found) return undefined;
    return [
      found.length
        ? h("ol", {}, found.slice(0, PAGE).map(entry))
        : remark(`Nothing has moved ${label}.`),
      div(
        "tools",
        state.before && button("Newest", () => turnTo(undefined)),
        found.length > PAGE && button("Older", () => turnTo(found[PAGE - 1].revision)),
      ),
    ];
  }

  /** @param {Revision} write */
  function entry(write) {
    const { revision, action, message, accepted, count: total, changes } = write;
    const isAllowed = workspace.onlyUndoes ? action !== "rollback" : !workspace.whyNotMove(label);
    const hasEndedCanary = changes.some(({ canary }) => canary?.event === "ended");
    const revert = button("Revert…", () => askToRevert(workspace, revision), {
      disabled: !isAllowed || hasEndedCanary,
      "data-key": `revert ${revision}`,
      "aria-label": `Revert revision ${revision}`,
    });
    const isExpanded = state.expanded.includes(revision);
    const toggle = () => {
      const others = state.expanded.filter((each) => each !== revision);
      state.expanded = isExpanded ? others : [...others, revision];
    };
    const moves = isExpanded ? changes : changes.slice(0, MOVES_SHOWN);
    const more = {
      class: "link",
      "data-key": `moves ${revision}`,
      "aria-expanded": `${isExpanded}`,
    };
    const rest = total - moves.length;
    return h(
      "li",
      { "data-key": revision },
      div("tools", h("strong", {}, `Revision ${revision}`), revert),
      message && h("p", { class: "message" }, message),
      remark(creditOf(write)),
      acceptedBadges(accepted),
      moves.map((move) => h("p", { class: "move" }, h("span", {}, move.name), describeMove(move))),
      hasEndedCanary && remark(NO_REVERT),
      changes.length > MOVES_SHOWN &&
        remark(
          rest > 0 && `And ${count(rest, "more move")}. `,
          button(isExpanded ? "Show fewer" : "Show them", toggle, more),
        ),
    );
  }

  return fetchedView(page, h("div", {}, content));
}
