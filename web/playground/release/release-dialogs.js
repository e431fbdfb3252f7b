// The dialogs that ship or undo a whole release.

import { checkbox } from "../shared/parts/elements.js";
import { invalidChoice } from "../shared/state/tasks.js";
import { confirmMove } from "../shared/writes/move-dialog.js";
import { isCanary, shareFields, shareOf } from "../shared/writes/share-fields.js";

/** @import { Workspace } from "../shared/state/workspace.js" */

/** @param {Workspace} workspace @param {string} from @param {string} label */
export function askToPromoteAll(workspace, from, label) {
  confirmMove(workspace, {
    verb: "Promote all",
    name: `from ${from} to ${label}`,
    isRelease: true,
    fields: [
      checkbox(`Remove ${label} from prompts that lack ${from}`, { name: "prune" }),
      shareFields(),
    ],
    prepare: (choices) => {
      const [prune, share] = [!!choices.prune, shareOf(choices)];
      if (prune && isCanary(share)) {
        throw invalidChoice(
          `A canary removes nothing. Remove ${label} when you promote to everyone.`,
        );
      }
      return (options) => workspace.client.promoteAll(from, label, { ...options, ...share, prune });
    },
  });
}

/** @param {Workspace} workspace @param {number} revision @param {string} verb @param {string} name Of what the verb acts on. */
export function askToRevert(workspace, revision, verb, name) {
  confirmMove(workspace, {
    verb,
    name,
    isRelease: true,
    fields: [checkbox("Remove the labels that it created", { name: "prune" })],
    prepare:
      ({ prune }) =>
      (options) =>
        workspace.client.revert(revision, { ...options, prune: !!prune }),
  });
}
