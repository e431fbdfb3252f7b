// What has changed in a label, with a way to undo it, and what is waiting to go into it.

import { canaryList } from "../shared/canaries/canary-list.js";
import { labelSearch } from "../shared/canaries/canary-search.js";
import { h, madeFor } from "../shared/drawing/draw.js";
import { button, div, labelled, options, pane, select } from "../shared/parts/elements.js";
import { needsStore, pageHead, scopeNotice, staleNotice } from "../shared/parts/page-parts.js";
import { waitingNotice } from "../shared/proposals/proposal-parts.js";
import { linkToPage, replaceAddress, route } from "../shared/state/route.js";
import { knownLabels } from "../shared/writes/labels.js";
import { firstSteps } from "../shell/welcome.js";
import { differenceList } from "./difference-list.js";
import { askToPromoteAll } from "./release-dialogs.js";
import { revisionLists } from "./revision-list.js";
import { followedHistories, undoneVersions } from "./undone-versions.js";

/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { IsUndone } from "./undone-versions.js" */

const source = () => route.from || "staging";
const target = () => route.label || "production";

/** @param {Workspace} workspace */
export function releasePage(workspace) {
  if (!workspace.hasStore) return h("release-page", {}, needsStore("Releases need a store", "Run"));
  const historyOf = followedHistories(workspace);
  const isUndone = undoneVersions(historyOf);
  const revisions = madeFor(target, (label) => revisionLists(workspace, label, historyOf));
  const canaries = canaryList(workspace, target, labelSearch(workspace));
  const waiting = waitingPane(workspace, isUndone);
  const isEmpty = () => workspace.prompts?.size === 0 && !workspace.revision;
  const targets = () => options([...new Set([...knownLabels(workspace), target()])], target());
  const picker = select((label) => choose({ label }), targets);
  return h(
    "release-page",
    {},
    pageHead("Release", "What has changed, and what is waiting.", labelled("In", picker)),
    h("div", { class: "alerts", role: "alert" }, () => staleNotice(workspace)),
    h("div", {}, () => isEmpty() && firstSteps(workspace)),
    div("alerts", () => waitingNotice(workspace, ({ label }) => label === target())),
    h("div", { class: "release", hidden: isEmpty }, () => [
      revisions().latest,
      canaries,
      waiting,
      revisions().earlier,
    ]),
  );
}

/** @param {Workspace} workspace @param {IsUndone} isUndone */
function waitingPane(workspace, isUndone) {
  const reason = () => workspace.whyNotMove(target());
  const differences = differenceList(workspace, { source, target, isUndone });
  const sources = () => options([...knownLabels(workspace, source()), "latest"], source());
  const picker = select((from) => choose({ from }), sources);
  const promote = button("Promote all…", () => askToPromoteAll(workspace, source(), target()), {
    class: "primary",
    disabled: () => !!reason() || !differences.hasAny(),
  });
  const scope = () => reason() && scopeNotice(workspace, `changing ${target()} ${reason()}`);
  const tools = [labelled("From", picker), promote];
  return div("waiting", pane("Waiting", tools, div("advice", scope), differences.element));
}

/** @param {{from?: string, label?: string}} labels */
function choose(labels) {
  replaceAddress(linkToPage("release", { from: source(), label: target(), ...labels }));
}
