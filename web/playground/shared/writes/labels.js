// The labels and versions that a write can be aimed at.

import { describeReach } from "../canaries/canary-steps.js";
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
  const isOpen = (/** @type {string} */ label) =>
    !workspace.isProtected(label) || !workspace.whyNotMove(label);
  return labels.find(isOpen) ?? "staging";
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

/** Whether the server says that some label was taken back from it. @param {Json} history @param {number} version */
export function isUndone({ rejected }, version) {
  return Object.values(rejected).some((versions) => versions.includes(version));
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
      .map((label) => `${describeReach(canaries[label])} of ${label}`);
    const notes = isUndone(history, version) ? ["undone"] : [];
    return [
      String(version),
      [`v${version}`, ...here.sort(), ...tried.sort(), ...notes].join(" · "),
    ];
  });
}
