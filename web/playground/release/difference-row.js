// One prompt on which two labels differ.

import { describeReach } from "../shared/canaries/canary-steps.js";
import { h } from "../shared/drawing/draw.js";
import { badge, remark } from "../shared/parts/elements.js";
import { breakageView, describeVersions } from "../shared/writes/plan-view.js";
import { versionDiff } from "./version-diff.js";

/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { Checked, Comparing } from "./difference-list.js" */

/** @param {Workspace} workspace @param {() => Checked} change @param {Comparing} comparing */
export function differenceRow(workspace, change, { source, target, isUndone }) {
  const { name } = change();
  function summary() {
    const { from, to, findings = [], canary } = change();
    /** @type {Set<string>} */
    const codes = new Set(findings.map(({ code }) => code));
    // A reader is given no findings.
    if (workspace.whyNot("write") && isUndone(name, target(), from)) codes.add("undone");
    return [
      h("strong", {}, name),
      from ? describeVersions(to, from) : h("span", { class: "versions" }, `v${to}`),
      !to && badge(`new to ${target()}`),
      !from && badge(`not in ${source()}`, "", "It stays, unless you prune"),
      canary && badge(`canary at ${describeReach(canary)}`, "warn"),
      ...[...codes].map((code) => badge(code, "bad")),
      findings.length &&
        h("span", { class: "failure" }, findings.map(({ message }) => message).join("; ")),
    ];
  }
  const row = versionDiff(workspace, name, {
    versions: () => ({ before: change().to, after: change().from ?? change().to }),
    summary,
    remarks: ({ breaks }) => [
      !change().findings?.some(({ code }) => code === "breaking") && breakageView(breaks),
      !change().from && remark("It stays as it is, unless you prune."),
    ],
  });
  return h("difference-row", {}, row);
}
