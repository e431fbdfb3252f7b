// A whole release: how one label differs from another, and the revisions that moved the second.

import { canaryList } from "../shared/canaries/canary-list.js";
import { labelSearch } from "../shared/canaries/canary-search.js";
import { h, madeFor } from "../shared/drawing/draw.js";
import { button, div, labelled, options, pane, select } from "../shared/parts/elements.js";
import { needsStore, pageHead, scopeNotice, staleNotice } from "../shared/parts/page-parts.js";
import { waitingNotice } from "../shared/proposals/proposal-parts.js";
import { linkToPage, replaceAddress, route } from "../shared/state/route.js";
import { knownLabels } from "../shared/writes/labels.js";
import { differenceList } from "./difference-list.js";
import { askToPromoteAll } from "./release-dialogs.js";
import { revisionList } from "./revision-list.js";

/** @import { Workspace } from "../shared/state/workspace.js" */

/** @param {Workspace} workspace */
export function releasePage(workspace) {
  if (!workspace.hasStore) return h("release-page", {}, needsStore("Releases need a store", "Run"));
  const from = () => route.from || "staging";
  const to = () => route.label || "production";
  const reason = () => workspace.whyNotMove(to());
  /** @param {{from?: string, label?: string}} labels */
  const choose = (labels) =>
    replaceAddress(linkToPage("release", { from: from(), label: to(), ...labels }));
  const sources = () => options([...knownLabels(workspace, from()), "latest"], from());
  const targets = () => options([...new Set([...knownLabels(workspace), to()])], to());
  const differences = differenceList(workspace, from, to);
  const promote = button("Promote all…", () => askToPromoteAll(workspace, from(), to()), {
    class: "primary",
    disabled: () => !!reason() || !differences.hasAny(),
  });
  const revisions = madeFor(to, (label) => revisionList(workspace, label));
  return h(
    "release-page",
    {},
    pageHead(
      "Release",
      "Ship all that one label serves to another, or undo a revision.",
      labelled(
        "From",
        select((from) => choose({ from }), sources),
      ),
      labelled(
        "To",
        select((label) => choose({ label }), targets),
      ),
    ),
    h("div", { class: "alerts", role: "alert" }, () => [
      staleNotice(workspace),
      reason() && scopeNotice(workspace, `changing ${to()} ${reason()}`),
    ]),
    div("alerts", () => waitingNotice(workspace, ({ label }) => label === to())),
    canaryList(workspace, to, labelSearch(workspace)),
    div(
      "columns",
      pane("Differences", promote, differences.element),
      pane("Revisions", null, h("revision-list", {}, revisions)),
    ),
  );
}
