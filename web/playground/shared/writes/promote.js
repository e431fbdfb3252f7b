// The dialogs that point a label at an existing version.

import { fill, h } from "../drawing/draw.js";
import { labelled, options } from "../parts/elements.js";
import { isUndone, labelField, targetFor, versionChoices } from "./labels.js";
import { confirmMove } from "./move-dialog.js";
import { shareFields, shareOf } from "./share-fields.js";

/** @import { Json } from "../../../dist/client.js" */
/** @import { Workspace } from "../state/workspace.js" */

/**
 * @param {Workspace} workspace @param {string} name @param {Json} history @param {number} [version]
 */
export function askToPromote(workspace, name, history, version = versionToOffer(history)) {
  ask(workspace, { verb: "Promote", name, history, version, label: "production" });
}

/** It offers what was served last. @param {Workspace} workspace @param {string} name @param {Json} history */
export function askToRestore(workspace, name, history) {
  const { removed } = history;
  const labels = Object.keys(removed).filter((label) => label !== "latest");
  const label = removed.production ? "production" : (labels[0] ?? "staging");
  const version = removed[label] ?? versionToOffer(history);
  ask(workspace, { verb: "Restore", name, history, version, label });
}

/**
 * The first that was not undone of: `preferred`, what waits in staging, and the newest.
 * @param {Json} history @param {number} [preferred]
 */
export function versionToOffer(history, preferred) {
  const { newest, labels } = history;
  const all = Array.from({ length: newest }, (_, index) => newest - index);
  /** @param {number} version */
  const isSound = (version) => version === labels.production || !isUndone(history, version);
  const waiting = labels.staging > (labels.production ?? 0) ? labels.staging : undefined;
  return [preferred ?? waiting ?? newest, ...all].find(isSound) ?? newest;
}

/**
 * @param {Workspace} workspace
 * @param {{verb: string, name: string, history: Json, version: number, label: string}} offer
 */
function ask(workspace, { verb, name, history, version, label }) {
  const versions = h("select", { name: "version" });
  /** @param {Json} present */
  const onHistory = (present) =>
    fill(versions, () => options(versionChoices(present), versions.value || String(version)));
  onHistory(history);
  confirmMove(workspace, {
    verb,
    name,
    fields: [
      labelled("Version", versions),
      labelField(workspace, targetFor(workspace, label)),
      // An archived prompt has no base for a canary.
      ...(verb === "Promote" ? [shareFields()] : []),
    ],
    onHistory,
    prepare: (chosen) => {
      const [reference, share] = [`${name}@${chosen.version}`, shareOf(chosen)];
      return (options) =>
        workspace.client.promote(reference, chosen.label, { ...options, ...share });
    },
  });
}
