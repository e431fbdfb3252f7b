// The partials and files of cases that a prompt reads, which its form cannot change.

import { labelInView } from "../../partials/copies.js";
import { draftOfPartial, fillFor, isMedia } from "../../partials/partial-drafts.js";
import { Fetched } from "../../shared/state/fetched.js";

/** @import { Workspace } from "../../shared/state/workspace.js" */
/** @typedef {{path: string, text: string, isDraft?: boolean}} OtherFile */

/**
 * @param {Workspace} workspace @param {() => string[] | undefined} paths
 * @returns {() => OtherFile[] | undefined} Undefined until they have been read.
 */
export function otherFiles(workspace, paths) {
  const texts = () => (paths() ?? []).filter((path) => !isMedia(path));
  const served = new Fetched(workspace, {
    ask: () => {
      const inputs = {
        paths: texts().filter((path) => !draftOfPartial(path)),
        label: labelInView(workspace),
      };
      return { inputs, epoch: workspace.revision };
    },
    load: async ({ paths, label }) =>
      (await Promise.all(paths.map((path) => copiesOf(workspace, path, label)))).flat(),
  });
  return () => {
    if (!paths()) return undefined;
    const drafts = texts().flatMap((path) => {
      const draft = draftOfPartial(path);
      return draft ? [{ path, text: draft.text, isDraft: true }] : [];
    });
    const others = drafts.length === texts().length ? [] : served.value();
    return others && [...drafts, ...others];
  };
}

/** @param {Workspace} workspace @param {string} path @param {string} label */
async function copiesOf({ client }, path, label) {
  let found = await client.partial(path, { label, ...fillFor(label) });
  if (!found.copies.length && found.labels.length)
    found = await client.partial(path, { label: found.labels[0] });
  return found.copies.map(({ text }) => ({ path, text }));
}
