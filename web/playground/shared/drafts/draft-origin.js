import { targetFor } from "../writes/labels.js";
import { partialsFrom, statusInStore } from "./draft-status.js";

/** @import { DraftOptions } from "../../../dist/client.js" */
/** @import { Workspace } from "../state/workspace.js" */
/** @import { Lineage } from "./draft-status.js" */

/**
 * Where a draft's partials and files of cases come from: the same as for its preview in Write.
 * @param {Workspace} workspace @param {string} name @param {Lineage} draft
 * @returns {Promise<DraftOptions>}
 */
export async function originOfDraft(workspace, name, draft) {
  if (!workspace.hasStore) return { base: workspace.prompts?.get(name)?.path && name };
  const label = targetFor(workspace, draft.label);
  const { parents } = await statusInStore(workspace, name, { ...draft, label });
  return partialsFrom(name, label, parents[0]);
}
