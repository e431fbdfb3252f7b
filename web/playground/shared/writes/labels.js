// The labels and versions that a write can be aimed at.

import { h } from "../drawing/draw.js";
import { labelled } from "../parts/elements.js";

/** @import { Json } from "../../../dist/client.js" */
/** @import { Workspace } from "../state/workspace.js" */

/**
 * `wanted` if this user can move it, or else `staging`, or else another that they can move.
 * @param {Workspace} workspace @param {string} wanted
 */
export function targetFor(workspace, wanted) {
  const labels = [wanted, "staging", ...knownLabels(workspace, "draft")].filter(
    (label) => !/^(latest|\d*)$/.test(label),
  );
  const mayPromote = !workspace.whyNot("promote");
  return labels.find((label) => mayPromote || !workspace.isProtected(label)) ?? "staging";
}

/** @param {Workspace} workspace @param {...string} more @returns {string[]} */
export function knownLabels(workspace, ...more) {
  const all = new Set(["production", "staging", ...(workspace.status?.labels ?? []), ...more]);
  return [...all].filter((label) => label !== "latest");
}

/** @param {Workspace} workspace @param {string} value */
export function labelField(workspace, value) {
  const attributes = { name: "label", value, list: "known-labels", required: true };
  const input = h("input", { ...attributes, autocomplete: "off", autocapitalize: "off" });
  const choices = knownLabels(workspace).map((label) => h("option", { value: label }));
  return h("div", {}, labelled("Label", input), h("datalist", { id: "known-labels" }, choices));
}

/** The labels that were rolled back from it, and have not returned. @param {Json} history @param {number} version */
export function labelsThatRejected({ labels, rejected, changes, canaries }, version) {
  // `rejected` ends at a label's next move of another kind, so the recent moves count too.
  const rollbacks = /** @type {Json[]} */ (changes).filter(
    ({ action, from, label }, index, all) =>
      action === "rollback" &&
      from === version &&
      !all.slice(0, index).some((later) => later.label === label && later.to === version),
  );
  const recorded = Object.keys(rejected).filter((label) => rejected[label].includes(version));
  const all = new Set([...recorded, ...rollbacks.map(({ label }) => label)]);
  return [...all].filter(
    (label) => labels[label] !== version && canaries[label]?.version !== version,
  );
}

/** The newest first. @param {Json} history @returns {[string, string][]} */
export function versionChoices(history) {
  const { newest, labels, canaries } = history;
  return Array.from({ length: newest }, (_, index) => {
    const version = newest - index;
    const here = Object.keys(labels).filter(
      (label) => labels[label] === version && label !== "latest",
    );
    const tried = Object.keys(canaries)
      .filter((label) => canaries[label].version === version)
      .map((label) => `${canaries[label].percent}% of ${label}`);
    const notes = labelsThatRejected(history, version).length ? ["rolled back"] : [];
    return [
      String(version),
      [`v${version}`, ...here.sort(), ...tried.sort(), ...notes].join(" · "),
    ];
  });
}
