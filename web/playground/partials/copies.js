// What the server holds of a partial, and how a draft stands to that.

import { finishDraft, loadDraft, saveDraft } from "../shared/drafts/drafts.js";
import { h, madeForEach } from "../shared/drawing/draw.js";
import { derived, effect, untracked } from "../shared/drawing/reactive.js";
import { Fetched } from "../shared/state/fetched.js";
import { route } from "../shared/state/route.js";
import { targetFor } from "../shared/writes/labels.js";
import { draftedPaths, draftOfPartial, fillFor, keyOf } from "./partial-drafts.js";

/** @import { PartialCopies, PartialCopy } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { PartialBase, PartialDraft } from "./partial-drafts.js" */

/** The label that the open prompt's draft is for. Elsewhere a change starts in staging. @param {Workspace} workspace */
export function labelInView(workspace) {
  const ofPrompt = route.name && (loadDraft(route.name)?.label ?? workspace.selection.shown()?.at);
  return targetFor(workspace, ofPrompt || "staging");
}

/**
 * @param {Workspace} workspace @param {string} path @param {() => string | undefined} label
 * @returns {Fetched<string, PartialCopies>}
 */
export function fetchCopies(workspace, path, label) {
  return new Fetched(workspace, {
    ask: () => {
      const inputs = label();
      return !!(inputs && workspace.prompts) && { inputs, epoch: workspace.revision };
    },
    load: (label) => workspace.client.partial(path, { label, ...fillFor(label) }),
  });
}

/** @param {PartialCopy[]} copies @param {string} label @returns {PartialBase} */
export function baseAmong(copies, label, chosen = copies[0]) {
  return { text: chosen?.text ?? "", label, copies: copies.map(({ digest }) => digest) };
}

/** A copy with a change that the draft lacks. @param {PartialDraft} draft @param {PartialCopy[]} copies */
export function unseenCopy({ text, base, proposals = [] }, copies) {
  const own = [text, base?.text, ...proposals.map(({ as }) => as.text)];
  return copies.find((copy) => !base?.copies?.includes(copy.digest) && !own.includes(copy.text));
}

/** While it is in the page, it ends each draft whose text has come to be served. @param {Workspace} workspace */
export function partialSettler(workspace) {
  const followers = madeForEach(
    draftedPaths,
    (path) => path,
    (current) => {
      const [path, element] = [current(), h("span", {})];
      const fetched = fetchCopies(workspace, path, () => draftOfPartial(path)?.label);
      const baseText = derived(() => draftOfPartial(path)?.base?.text);
      effect(element, () => {
        // The reply to a publish, which gives the draft a new base, may come after its revision.
        baseText();
        const copies = fetched.state() === "current" && fetched.value()?.copies;
        if (copies) untracked(() => settle(path, copies));
      });
      return element;
    },
  );
  return h("div", { hidden: true }, followers);
}

/** @param {string} path @param {PartialCopy[]} copies */
function settle(path, copies) {
  const draft = draftOfPartial(path);
  if (!draft || copies.length !== 1) return;
  const [{ text, digest }] = copies;
  if (text === draft.text) finishDraft(keyOf(path), text);
  else if (!unseenCopy(draft, copies) && !draft.base?.copies?.includes(digest)) {
    // The draft has grown since this, its own earlier text, was sent.
    saveDraft(keyOf(path), { ...draft, base: baseAmong(copies, draft.label) });
  }
}
