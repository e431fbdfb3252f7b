// One prompt of a release. Its diff is asked for only once it is opened.

import { describeReach } from "../shared/canaries/canary-steps.js";
import { h } from "../shared/drawing/draw.js";
import { observed } from "../shared/drawing/reactive.js";
import { diffView } from "../shared/parts/diff-view.js";
import { badge, div, remark } from "../shared/parts/elements.js";
import { fetchedView } from "../shared/parts/fetched-view.js";
import { Fetched } from "../shared/state/fetched.js";
import { linkTo } from "../shared/state/route.js";
import { breakageView, describeVersions, notesView } from "../shared/writes/plan-view.js";

/** @import { FileDiff } from "../shared/parts/diff-view.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { Checked } from "./difference-list.js" */
/** @typedef {{name: string, before?: number, after?: number, resets: number}} Versions */
/** @typedef {{files: FileDiff[], breaks?: string[], notes?: string[]}} Diff */

/**
 * @param {Workspace} workspace @param {() => Checked} change
 * @param {() => string} source @param {() => string} target The two labels.
 */
export function differenceRow(workspace, change, source, target) {
  const { name } = change();
  const state = observed({ isOpen: false });
  const diff = new Fetched(workspace, {
    ask: () => {
      const { from: after, to: before } = change();
      return state.isOpen && { inputs: { name, before, after, resets: workspace.resets } };
    },
    load: (versions) => load(workspace, versions),
  });
  const summary = h("summary", { "data-key": name }, () => {
    const { from, to, findings = [], canary } = change();
    return [
      h("strong", {}, name),
      from ? describeVersions(to, from) : h("span", { class: "versions" }, `v${to}`),
      !to && badge(`new to ${target()}`),
      !from && badge(`not in ${source()}`, "", "It stays, unless you prune"),
      canary && badge(`canary at ${describeReach(canary)}`, "warn"),
      ...[...new Set(findings.map(({ code }) => code))].map((code) => badge(code, "bad")),
      findings.length &&
        h("span", { class: "failure" }, findings.map(({ message }) => message).join("; ")),
    ];
  });
  const content = div("effects", () => {
    const [{ from, findings }, shown] = [change(), diff.shown()];
    return [
      !findings?.some(({ code }) => code === "breaking") && breakageView(shown?.breaks),
      notesView(shown?.notes),
      shown && !from && remark("It stays as it is, unless you prune."),
      shown && diffView(shown.files),
      h("a", { href: linkTo({ name, view: "ship", at: "" }) }, `Open ${name}`),
    ];
  });
  const ontoggle = (/** @type {ToggleEvent} */ { newState }) => {
    state.isOpen = newState === "open";
  };
  return h("difference-row", {}, h("details", { ontoggle }, summary, fetchedView(diff, content)));
}

/** @param {Workspace} workspace @param {Versions} versions @returns {Promise<Diff>} */
async function load({ client }, { name, before, after }) {
  if (before && after) {
    const { files, breaks, notes } = await client.diff(`${name}@${before}`, `${name}@${after}`);
    return { files, breaks, notes };
  }
  const { prompt, text } = await client.source(`${name}@${before ?? after}`);
  const lines = /** @type {string} */ (text).replace(/\n$/, "").split("\n");
  const diff = lines.map((line) => `${after ? "+" : " "}${line}`).join("\n");
  return { files: [{ path: prompt.path, diff }] };
}
