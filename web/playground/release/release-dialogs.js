// The dialogs that ship or undo a whole release.

import { WsserverError } from "../../dist/client.js";
import { h } from "../shared/drawing/draw.js";
import { confirmMove } from "../shared/writes/move-dialog.js";
import { shareFields, shareOf } from "../shared/writes/share-fields.js";

/** @import { Workspace } from "../shared/state/workspace.js" */

/** @param {Workspace} workspace @param {string} from @param {string} label */
export function askToPromoteAll(workspace, from, label) {
  confirmMove(workspace, {
    verb: "Promote all",
    name: `from ${from} to ${label}`,
    isRelease: true,
    fields: [pruneField(`Remove ${label} from prompts that lack ${from}`), shareFields()],
    prepare: (choices) => {
      const [prune, share] = [!!choices.prune, shareOf(choices)];
      if (prune && share.percent) {
        const message = `A canary removes nothing. Remove ${label} when you promote to everyone.`;
        throw new WsserverError({ code: -32602, message });
      }
      return (options) => workspace.client.promoteAll(from, label, { ...options, ...share, prune });
    },
  });
}

/** @param {Workspace} workspace @param {number} revision */
export function askToRevert(workspace, revision) {
  confirmMove(workspace, {
    verb: "Revert",
    name: `revision ${revision}`,
    isRelease: true,
    onlyWarns: true,
    fields: [pruneField("Remove the labels that it created")],
    prepare:
      ({ prune }) =>
      (options) =>
        workspace.client.revert(revision, { ...options, prune: !!prune }),
  });
}

/** @param {string} text */
function pruneField(text) {
  return h("label", { class: "check" }, h("input", { type: "checkbox", name: "prune" }), text);
}
