// A row that opens on the diff between two versions of a prompt. It is asked for only once open.

import { h } from "../shared/drawing/draw.js";
import { observed } from "../shared/drawing/reactive.js";
import { diffView } from "../shared/parts/diff-view.js";
import { div } from "../shared/parts/elements.js";
import { fetchedView } from "../shared/parts/fetched-view.js";
import { Fetched } from "../shared/state/fetched.js";
import { linkTo } from "../shared/state/route.js";
import { notesView } from "../shared/writes/plan-view.js";

/** @import { Content } from "../shared/drawing/draw.js" */
/** @import { FileDiff } from "../shared/parts/diff-view.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */
/** @typedef {{before?: number, after?: number}} Versions */
/** @typedef {{files: FileDiff[], breaks?: string[], notes?: string[]}} Diff */

/**
 * @param {Workspace} workspace @param {string} name
 * @param {object} row
 * @param {() => Versions} row.versions
 * @param {() => Content} row.summary
 * @param {(diff: Diff) => Content} [row.remarks] What goes above the diff.
 * @param {boolean} [row.isOpen] At first.
 */
export function versionDiff(workspace, name, { versions, summary, remarks, isOpen = false }) {
  const state = observed({ isOpen });
  const diff = new Fetched(workspace, {
    ask: () => state.isOpen && { inputs: { ...versions(), resets: workspace.resets } },
    load: (inputs) => load(workspace, name, inputs),
  });
  const content = div("effects", () => {
    const shown = diff.shown();
    const link = h("a", { href: linkTo({ name, view: "ship", at: "" }) }, `Open ${name}`);
    // The link waits for the diff, which would move it from under the pointer.
    if (!shown) return diff.error() && link;
    return [remarks?.(shown), notesView(shown.notes), diffView(shown.files), link].flat();
  });
  const ontoggle = (/** @type {ToggleEvent} */ { newState }) => {
    state.isOpen = newState === "open";
  };
  return h(
    "details",
    { class: "version-diff", open: isOpen, ontoggle },
    h("summary", { "data-key": name }, summary),
    fetchedView(diff, content),
  );
}

/** @param {Workspace} workspace @param {string} name @param {Versions} versions @returns {Promise<Diff>} */
async function load({ client }, name, { before, after }) {
  if (before && after && before !== after) {
    const { files, breaks, notes } = await client.diff(`${name}@${before}`, `${name}@${after}`);
    return { files, breaks, notes };
  }
  const { prompt, text } = await client.source(`${name}@${before ?? after}`);
  const sign = before === after ? " " : after ? "+" : "-";
  const lines = /** @type {string} */ (text).replace(/\n$/, "").split("\n");
  return { files: [{ path: prompt.path, diff: lines.map((line) => sign + line).join("\n") }] };
}
