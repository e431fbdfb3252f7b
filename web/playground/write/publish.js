// The dialog that publishes a draft.

import { draftPartials, partialsToPublish, partialsUsedBy } from "../partials/partial-drafts.js";
import { partialsFrom, statusInStore } from "../shared/drafts/draft-status.js";
import { finishDraft, loadDraft, saveDraft, settlePublished } from "../shared/drafts/drafts.js";
import { noteProposed } from "../shared/drafts/proposed-drafts.js";
import { h } from "../shared/drawing/draw.js";
import { observed } from "../shared/drawing/reactive.js";
import { closeDialogs } from "../shared/parts/dialog.js";
import { button } from "../shared/parts/elements.js";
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
  /** The label in the dialog, if the draft would come out differently there. */
  const state = observed({ unseen: "" });

  /** @type {Prepare} */
  async function prepare({ label }) {
    state.unseen = "";
    if (!label) {
      const doubt = rival ? ` This draft is for ${target}, but ${rival} is selected.` : "";
      throw invalidChoice(`Choose a label.${doubt}`);
    }
    if (label !== target && !(await isAlike(workspace, name, draft, [target, label]))) {
      state.unseen = label;
      throw invalidChoice(
        `The preview was made with the partials of ${target}, and those of ${label} differ. Preview it for ${label} first.`,
      );
    }
    const { parents, isRemoved, conflict } = await statusInStore(workspace, name, {
      ...draft,
      label,
    });
    const [base, ...merged] = parents;
    // Parents cannot show that a label went back or was removed while the draft was being written.
    const basedOn = conflict && (conflict.hasGoneBack || isRemoved) ? base : undefined;
    const lineage = { ...partialsFrom(name, label, base), basedOn, merged };
    const partials = partialsToPublish(label);
    const edited = await partialsUsedBy(
      workspace,
      name,
      draft.text,
      partialsFrom(name, label, base),
    );
    /** @type {Call} */
    const call = (options) =>
      workspace.client.publish(name, draft.text, { ...options, ...lineage, ...partials });
    const own = { text: draft.text, ...partialsFrom(name, label, base), ...edited };
    call.draft = own;
    call.draftOf = (each) => (each === name ? own : { label, ...edited });
    return call;
  }

  const previewThere = () => {
    closeDialogs();
    retarget(workspace, name, state.unseen);
  };
  const way = h("div", { class: "reminder" }, () => {
    return state.unseen && button(`Preview it for ${state.unseen}`, previewThere);
  });
  confirmMove(workspace, {
    verb: "Publish",
    name,
    fields: [labelField(workspace, rival ? "" : target), way],
    prepare,
    onConflict: ({ label }) => retarget(workspace, name, label),
    onDone: ({ changes }) => {
      const move = changes.find((each) => each.name === name);
      if (!move) return finishDraft(name, draft.text);
      const published = { text: draft.text, label: move.label, version: move.to };
      settlePublished(name, draft.base?.version, published);
      if (route.name === name) replaceRoute({ at: move.label });
    },
    onProposed: (proposal) => noteProposed(name, draft, proposal),
  });
}

/**
 * Whether the draft has the same content under each label, partials included.
 * @param {Workspace} workspace @param {string} name @param {Draft} draft @param {string[]} labels
 */
async function isAlike(workspace, name, draft, [previewed, chosen]) {
  /** @param {string} label */
  const digestUnder = async (label) => {
    const { parents } = await statusInStore(workspace, name, { ...draft, label });
    const origin = { ...partialsFrom(name, label, parents[0]), ...draftPartials() };
    return (await workspace.client.preview(name, draft.text, {}, origin)).prompt.digest;
  };
  const [seen, made] = await Promise.all([digestUnder(previewed), digestUnder(chosen)]);
  return seen === made;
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
