// With a folder, a draft ends once it has been saved as the file, whichever view is open.

import { h, madeForEach } from "../drawing/draw.js";
import { effect, untracked } from "../drawing/reactive.js";
import { Fetched } from "../state/fetched.js";
import { baseOf, draftNames, finishDraft, loadDraft, saveDraft } from "./drafts.js";

/** @import { Workspace } from "../state/workspace.js" */
/** @import { Base } from "./drafts.js" */

/** @param {Workspace} workspace */
export function fileFollowers(workspace) {
  const withFiles = () =>
    workspace.status?.source === "folder"
      ? [...draftNames()].filter((name) => workspace.prompts?.get(name)?.path)
      : [];
  const followers = madeForEach(
    withFiles,
    (name) => name,
    (name) => followerOf(workspace, name()),
  );
  return h("div", {}, followers);
}

/** @param {Workspace} workspace @param {string} name */
function followerOf(workspace, name) {
  const source = new Fetched(workspace, {
    ask: () => ({ inputs: workspace.prompts?.get(name)?.digest, epoch: workspace.revision }),
    load: () => workspace.client.source(name),
  });
  const element = h("span", {});
  effect(element, () => {
    const served = source.value();
    if (served) untracked(() => settle(name, baseOf(served, "production")));
  });
  return element;
}

/** A draft that has grown since its download now starts from the file. @param {string} name @param {Base} file */
function settle(name, file) {
  finishDraft(name, file.text);
  const grown = loadDraft(name);
  if (grown?.downloaded !== file.text) return;
  saveDraft(name, { ...grown, base: file, downloaded: undefined });
}
