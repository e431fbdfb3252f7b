// The dialog that publishes a draft.

import { partialsFrom, statusInStore } from "../shared/drafts/draft-status.js";
import { finishDraft, loadDraft, saveDraft, settlePublished } from "../shared/drafts/drafts.js";
import { noteProposed } from "../shared/drafts/proposed-drafts.js";
import { replaceRoute, route } from "../shared/state/route.js";
import { invalidChoice } from "../shared/state/tasks.js";
import { labelField, targetFor } from "../shared/writes/labels.js";
import { confirmMove } from "../shared/writes/move-dialog.js";

/** @import { Draft } from "../shared/drafts/drafts.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { Call, Prepare } from "../shared/writes/planned-write.js" */

/** @param {Workspace} workspace @param {string} name @param {Draft} draft */
export function askToPublish(workspace, name, draft) {
  const [target, rival] = [targetFor(workspace, draft.label), otherSelectedLabel(workspace, draft)];

  /** @type {Prepare} */
  async function prepare({ label }) {
    if (!label) {
      const doubt = rival ? ` This draft is for ${target}, but ${rival} is selected.` : "";
      throw invalidChoice(`Choose a label.${doubt}`);
    }
    const { parents, isRemoved, conflict } = await statusInStore(workspace, name, {
      ...draft,
      label,
    });
    const [base, ...merged] = parents;
    // Parents cannot show that a label went back or was removed while the draft was being written.
    const basedOn = conflict && (conflict.hasGoneBack || isRemoved) ? base : undefined;
    const lineage = { ...partialsFrom(name, label, base), basedOn, merged };
    /** @type {Call} */
    const call = (options) =>
      workspace.client.publish(name, draft.text, { ...options, ...lineage });
    call.draft = { text: draft.text, ...partialsFrom(name, label, base) };
    return call;
  }

  confirmMove(workspace, {
    verb: "Publish",
    name,
    fields: [labelField(workspace, rival ? "" : target)],
    prepare,
    onConflict: ({ label }) => retarget(workspace, name, label),
    onDone: ({ changes: [move] }) => {
      if (!move) return finishDraft(name, draft.text);
      const published = { text: draft.text, label: move.label, version: move.to };
      settlePublished(name, draft.base?.version, published);
      if (route.name === name) replaceRoute({ at: move.label });
    },
    onProposed: (proposal) => noteProposed(name, draft, proposal),
  });
}

/** The label that the user has selected, if the draft is for another. @param {Workspace} workspace @param {Draft} draft */
export function otherSelectedLabel(workspace, draft) {
  const { at } = route;
  const isRival = at === targetFor(workspace, at) && at !== targetFor(workspace, draft.label);
  return isRival ? at : undefined;
}

/** @param {Workspace} workspace @param {string} name @param {string} label */
export function retarget(workspace, name, label) {
  const draft = loadDraft(name);
  if (draft) saveDraft(name, { ...draft, label, passedOver: undefined });
  const labels = workspace.selection.shown()?.history?.labels ?? {};
  replaceRoute({ at: Object.hasOwn(labels, label) ? label : "" });
}
