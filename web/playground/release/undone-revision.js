// Which revision an undoing took back. The history does not record it, but its moves tell.

import { Fetched } from "../shared/state/fetched.js";

/** @import { Move, Revision } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

const SEARCHED = 100;

/** @param {Revision} write */
export function isUndoing({ action, changes }) {
  return ["revert", "rollback"].includes(action) && !changes.some(({ canary }) => canary);
}

/**
 * The last one before it that made the opposite move. Undefined while none is known.
 * @param {Workspace} workspace @param {Revision} write @param {string} label
 * @returns {() => number | undefined}
 */
export function undoneRevision(workspace, write, label) {
  const earlier = new Fetched(workspace, {
    ask: () => isUndoing(write) && { inputs: write.revision },
    load: (before) => workspace.client.revisions({ label, before, limit: SEARCHED }),
  });
  /** @param {Move} move */
  const isTakenBack = ({ name, label, from, to }) =>
    write.changes.some(
      (back) => back.name === name && back.label === label && back.from === to && back.to === from,
    );
  return () =>
    earlier.shown()?.revisions.find(({ changes }) => changes.some(isTakenBack))?.revision;
}
