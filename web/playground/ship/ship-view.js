// A prompt's labels and history, and the moves that ship or undo a version.

import { askToEnd } from "../shared/canaries/canary-dialogs.js";
import { canaryList } from "../shared/canaries/canary-list.js";
import { canariesOf } from "../shared/canaries/canary-search.js";
import { h, madeFor } from "../shared/drawing/draw.js";
import { derived } from "../shared/drawing/reactive.js";
import { whyAbsent } from "../shared/parts/absence.js";
import { badge, button, div, labelBadge, notice, pane } from "../shared/parts/elements.js";
import { needsStore, scopeNotice } from "../shared/parts/page-parts.js";
import { waitingNotice } from "../shared/proposals/proposal-parts.js";
import { isArchived } from "../shared/state/selection.js";
import { confirmMove } from "../shared/writes/move-dialog.js";
import { describeSplit } from "../shared/writes/plan-view.js";
import { askToPromote, askToRestore } from "../shared/writes/promote.js";
import { comparison } from "./comparison.js";
import { historyList } from "./history-list.js";
import { usageTable } from "./usage-table.js";
import { VersionChoice } from "./version-choice.js";

/** @import { Json } from "../../dist/client.js" */
/** @import { Selected } from "../shared/state/selection.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { Call } from "../shared/writes/planned-write.js" */

/** @param {Workspace} workspace @param {() => Selected} selected */
export function shipView(workspace, selected) {
  const isAbsent = () => workspace.hasStore && !selected().history && !selected().prompt;
  const notices = div("notices", () => {
    const [{ history }, reason] = [selected(), workspace.whyNot("write")];
    return [
      !history && !isAbsent() && whyNoHistory(workspace, selected()),
      isArchived(selected()) && notice("info", "This prompt is archived, so it is not served."),
      history && reason && scopeNotice(workspace, `moving a label ${reason}`),
      waitingNotice(workspace, ({ name }) => name === selected().name),
    ];
  });
  const absent = h("div", {}, () => isAbsent() && whyAbsent(workspace, selected()));
  // While the history cannot be read, the parts that show it are hidden, and keep their state.
  const history = derived((last) => selected().history ?? last);
  const parts = madeFor(
    () => !!history(),
    (isKnown) => (isKnown ? historyParts(workspace, selected, history) : []),
  );
  return h("ship-view", {}, () => [notices, absent, ...parts()]);
}

/** @param {Workspace} workspace @param {Selected} selected */
function whyNoHistory({ hasStore }, { historyError }) {
  if (!hasStore)
    return needsStore("Versions need a store", "For history, labels and rollback, run");
  if (historyError) return notice("error", historyError.message);
  return notice("info", "A Python function has no versions.");
}

/** @param {Workspace} workspace @param {() => Selected} selected @param {() => Json} history */
function historyParts(workspace, selected, history) {
  const { name } = selected();
  const hidden = () => !selected().history;
  const choice = new VersionChoice(history);
  const compared = comparison(workspace, name, history, choice);
  const compare = (/** @type {number[]} */ ...versions) => {
    choice.versions = versions;
    compared.scrollIntoView({ block: "nearest" });
  };

  function tools() {
    const disabled = !!workspace.whyNot("write");
    const primary = { class: "primary", disabled };
    if (!history().labels.latest) {
      return button("Restore…", () => askToRestore(workspace, name, history()), primary);
    }
    const promote = () => askToPromote(workspace, name, history(), choice.toPromote);
    /** @type {Call} */
    const call = (options) => workspace.client.archive(name, options);
    const archive = () => confirmMove(workspace, { verb: "Archive", name, prepare: () => call });
    return [button("Archive…", archive, { disabled }), button("Promote…", promote, primary)];
  }

  function labelRows() {
    const { labels, removed } = history();
    const movable = Object.keys({ ...labels, ...removed }).filter((label) => label !== "latest");
    /** @param {string} label */
    const rank = (label) => (label === "production" ? "" : `${Number(!labels[label])}${label}`);
    movable.sort((a, b) => rank(a).localeCompare(rank(b)));
    return movable.length
      ? movable.map((label) => labelRow(workspace, name, label, history()))
      : h("li", { class: "muted" }, "No label points here. Promote a version to serve it.");
  }

  const past = [
    pane("Labels", div("tools", tools), h("ul", { class: "label-rows" }, labelRows)),
    pane("Renders", null, usageTable(workspace, name)),
    pane("History", null, historyList(workspace, name, history, compare)),
  ];
  const hasCanary = () => Object.keys(history().canaries).length > 0;
  return [
    canaryList(
      workspace,
      () => name,
      () => canariesOf(workspace, name),
      hasCanary,
    ),
    h("div", { class: "columns narrow-first", hidden }, h("div", {}, past), compared),
  ];
}

/** @param {Workspace} workspace @param {string} name @param {string} label @param {Json} history */
function labelRow(workspace, name, label, { labels, removed, canaries, changes }) {
  const isHeld = Object.hasOwn(labels, label);
  const canary = Object.hasOwn(canaries, label) ? canaries[label] : undefined;
  const unlabel = () =>
    confirmMove(workspace, {
      verb: "Unlabel",
      name,
      prepare: () => (options) => workspace.client.unlabel(name, label, options),
    });
  const rollBack = () =>
    confirmMove(workspace, {
      verb: "Roll back",
      name,
      prepare: () => (options) => workspace.client.rollback(name, { ...options, label }),
    });
  const endCanary = () => askToEnd(workspace, { name, label, version: canary.version });
  const last = changes.find((/** @type {Json} */ each) => each.label === label);
  // A revert can be an undoing or a redoing, so after one the plan says whether this is allowed.
  const mayUndo = workspace.onlyUndoes && last?.action !== "rollback";
  /** @param {string} verb @param {() => void} ask @param {string} [look] */
  const action = (verb, ask, look) =>
    button(`${verb}…`, ask, {
      disabled: !!workspace.whyNot("write") && !(mayUndo && ask !== unlabel),
      class: look,
      "data-key": `${verb} ${label}`,
      "aria-label": `${verb} ${label}`,
    });
  return h(
    "li",
    { "data-key": `label ${label}` },
    isHeld ? labelBadge(label) : badge(label),
    canary && describeSplit(labels[label], canary),
    isHeld && !canary && h("b", { class: "versions" }, `v${labels[label]}`),
    !isHeld && h("span", { class: "versions muted" }, `removed, was v${removed[label]}`),
    isHeld && !canary && action("Unlabel", unlabel, "quiet"),
    action("Roll back", canary ? endCanary : rollBack),
  );
}
