import { targetFor } from "./labels.js";
import { partialsFrom, standingInStore } from "./standing.js";

/** @import { DraftOptions } from "../dist/client.js" */
/** @import { Lineage } from "./standing.js" */
/** @import { Workspace } from "./workspace.js" */

/**
 * Where a draft's partials and files of cases come from: the same as for its preview in Write.
 * @param {Workspace} workspace @param {string} name @param {Lineage} draft
 * @returns {Promise<DraftOptions>}
 */
export async function originOf(workspace, name, draft) {
  if (!workspace.hasStore) return { base: workspace.prompts?.get(name)?.path && name };
  const label = targetFor(workspace, draft.label);
  const { parents } = await standingInStore(workspace, name, { ...draft, label });
  return partialsFrom(name, label, parents[0]);
}
