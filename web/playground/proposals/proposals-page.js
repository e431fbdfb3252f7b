// The writes that wait for a second approver, or with an id, one of them.

import { h, madeFor } from "../shared/drawing/draw.js";
import { div, emptyState, remark, tick, timeView } from "../shared/parts/elements.js";
import { fetchedView } from "../shared/parts/fetched-view.js";
import { needsStore, pageHead, staleNotice } from "../shared/parts/page-parts.js";
import { person, proposalLink, stateBadge } from "../shared/proposals/proposal-parts.js";
import { Fetched } from "../shared/state/fetched.js";
import { route } from "../shared/state/route.js";
import { outlineOf } from "./outline.js";
import { Pager } from "./pager.js";
import { proposalView } from "./proposal-view.js";

/** @import { Proposal } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

/** @param {Workspace} workspace */
export function proposalsPage(workspace) {
  if (!workspace.hasStore)
    return h("proposals-page", {}, needsStore("Proposals need a store", "Run"));
  const content = madeFor(
    () => route.id,
    (id) => (id ? proposalView(workspace, id) : proposalList(workspace)),
  );
  return h("proposals-page", {}, content);
}

/** @param {Workspace} workspace */
function proposalList(workspace) {
  const all = tick("Also show the approved, rejected and stale");
  const listed = madeFor(all.isTicked, (isAll) => pagesOf(workspace, isAll));
  return h(
    "proposal-list",
    {},
    pageHead("Proposals", "Writes that take effect once a second person approves.", all.element),
    h("div", { class: "alerts", role: "alert" }, () => staleNotice(workspace)),
    div("pane", listed),
  );
}

/** @param {Workspace} workspace @param {boolean} all */
function pagesOf(workspace, all) {
  const pager = new Pager();
  const page = new Fetched(workspace, {
    ask: () => ({ inputs: { all, cursor: pager.cursor }, epoch: workspace.revision }),
    load: (options) => workspace.client.proposalPage(options),
  });
  const content = div("effects", () => {
    const shown = page.shown();
    if (!shown) return undefined;
    const { proposals } = shown;
    const none = pager.cursor ? remark("There are no older ones.") : nothingHere(workspace, all);
    return proposals.length ? h("ol", {}, proposals.map(entry)) : none;
  });
  const tools = div("tools", () => pager.buttons("Newer", "Older", page.shown()?.nextCursor));
  return div("effects", fetchedView(page, content), tools);
}

/** @param {Workspace} workspace @param {boolean} all */
function nothingHere({ status }, all) {
  const advice = status?.requiresApproval
    ? "A write to a protected label appears here at once."
    : "This store's policy does not require approval.";
  return emptyState(all ? "There are no proposals" : "No proposal is open", h("p", {}, advice));
}

/** @param {Proposal} proposal */
function entry(proposal) {
  const { id, action, author, time, message, decision, state } = proposal;
  return h(
    "li",
    { "data-key": id },
    div("tools", h("h2", {}, proposalLink(id, `Proposal ${id}`)), stateBadge(proposal)),
    message && h("p", { class: "message" }, message),
    remark(
      `${action} by `,
      person(author),
      decision && [`, ${state} by `, person(decision.by)],
      " · ",
      timeView(time),
    ),
    outlineOf(proposal),
  );
}
