// How two versions of a prompt differ.

import { h } from "../shared/drawing/draw.js";
import { derived } from "../shared/drawing/reactive.js";
import { diffView } from "../shared/parts/diff-view.js";
import { button, div, labelled, notice, options, pane, select } from "../shared/parts/elements.js";
import { fetchedView } from "../shared/parts/fetched-view.js";
import { Fetched } from "../shared/state/fetched.js";
import { go } from "../shared/state/route.js";
import { versionChoices } from "../shared/writes/labels.js";
import { notesView } from "../shared/writes/plan-view.js";
import { showInColumns } from "../try/compare/columns.js";

/** @import { Json } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

/**
 * @param {Workspace} workspace @param {string} name @param {() => Json} history
 * @param {{versions: number[]}} choice Observed: the two that are compared.
 */
export function comparison(workspace, name, history, choice) {
  const versions = derived(() => choice.versions.map((each) => Math.min(each, history().newest)));
  const difference = new Fetched(workspace, {
    ask: () => ({ inputs: { versions: versions(), resets: workspace.resets } }),
    load: ({ versions: [from, to] }) => workspace.client.diff(`${name}@${from}`, `${name}@${to}`),
  });

  const pickers = ["From", "To"].map((title, side) => {
    const choose = (/** @type {string} */ value) => {
      choice.versions = versions().with(side, Number(value));
    };
    const choices = () => options(versionChoices(history()), String(versions()[side]));
    return labelled(title, select(choose, choices));
  });
  const showSideBySide = () => {
    showInColumns(workspace, name, versions().map(String));
    go({ view: "compare" });
  };
  const isArchived = () => !history().labels.latest;
  const sideBySide = button("Try them side by side", showSideBySide, { hidden: isArchived });

  const diff = h("div", {}, () => {
    const { breaks, notes, files } = difference.shown() ?? {};
    const warning = breaks?.length && `This would break callers: ${breaks.join("; ")}`;
    return div(
      "effects",
      warning && notice("warning", warning),
      notesView(notes),
      files && diffView(files),
    );
  });
  return h(
    "version-comparison",
    {},
    pane("Changes", div("tools", pickers), fetchedView(difference, diff), div("tools", sideBySide)),
  );
}
