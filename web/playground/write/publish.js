// The dialog that publishes a draft.

import { partialsFrom, statusInStore } from "../shared/drafts/draft-status.js";
import { finishDraft, loadDraft, saveDraft } from "../shared/drafts/drafts.js";
import { replaceRoute, route } from "../shared/state/route.js";
import { invalidChoice } from "../shared/state/tasks.js";
import { labelField, targetFor } from "../shared/writes/labels.js";
import { confirmMove } from "../shared/writes/move-dialog.js";

/** @import { Move } from "../../dist/client.js" */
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
      finishDraft(name, draft.text);
      if (move) buildOn(name, draft, move);
      if (move && route.name === name) replaceRoute({ at: move.label });
    },
  });
}

/**
 * A draft that grew while it was being published now starts from what was published.
 * @param {string} name @param {Draft} published @param {Move} move
 */
function buildOn(name, { text, base }, { label, to }) {
  const grown = loadDraft(name);
  if (grown && grown.base?.version === base?.version && grown.base?.text === base?.text) {
    saveDraft(name, { ...grown, base: { text, label, version: to } });
  }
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
