// Which versions a label was taken back from, by the server's own definition.

import { Fetched } from "../shared/state/fetched.js";

/** @import { Json } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */
/** @typedef {(name: string, label: string, version: number | undefined) => boolean} IsUndone */
/** @typedef {(name: string) => Json | undefined} HistoryOf */

/** Each prompt is asked about once for a revision, and only while it is shown. @param {Workspace} workspace @returns {HistoryOf} */
export function followedHistories(workspace) {
  /** @type {Map<string, Fetched<string, Json>>} */
  const histories = new Map();
  /** @param {string} name */
  const follow = (name) =>
    new Fetched(workspace, {
      ask: () => ({ inputs: name, epoch: workspace.revision }),
      load: () => workspace.client.history(name, { limit: 1 }),
    });
  return (name) => {
    if (!histories.has(name)) histories.set(name, follow(name));
    return histories.get(name)?.shown();
  };
}

/** @param {HistoryOf} historyOf @returns {IsUndone} */
export function undoneVersions(historyOf) {
  return (name, label, version) => {
    if (!version) return false;
    const rejected = historyOf(name)?.rejected ?? {};
    return Object.hasOwn(rejected, label) && rejected[label].includes(version);
  };
}
