// The dialog that publishes a partial: a new version of each prompt that uses it, in one revision.

import { finishDraft, saveDraft } from "../shared/drafts/drafts.js";
import { noteProposed } from "../shared/drafts/proposed-drafts.js";
import { replaceAddress, route } from "../shared/state/route.js";
import { invalidChoice } from "../shared/state/tasks.js";
import { labelField, targetFor } from "../shared/writes/labels.js";
import { confirmMove } from "../shared/writes/move-dialog.js";
import {
  draftOfPartial,
  fillFor,
  keyOf,
  partialLink,
  partialsToPublish,
} from "./partial-drafts.js";
import { includedIn } from "./used-partials.js";

/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { Call, Prepare } from "../shared/writes/planned-write.js" */
/** @import { PartialDraft } from "./partial-drafts.js" */

/** The drafts of this partial and of those that it includes. Others are other work. @param {string} path */
export function draftsFrom(path) {
  const { files = {}, replaces = {} } = partialsToPublish();
  const reached = new Set([path]);
  for (const each of reached) for (const next of includedIn(files[each] ?? "")) reached.add(next);
  /** @template Value @param {Record<string, Value>} all */
  const only = (all) => Object.fromEntries(Object.entries(all).filter(([at]) => reached.has(at)));
  return { files: only(files), replaces: only(replaces) };
}

/** @param {Workspace} workspace @param {string} path @param {PartialDraft} draft */
export function askToPublishPartial(workspace, path, draft) {
  const { files, replaces } = draftsFrom(path);
  /** @param {string} label */
  const moveTo = (label) => {
    for (const each of Object.keys(files)) retarget(each, label);
  };

  /** @type {Prepare} */
  function prepare({ label }) {
    if (!label) throw invalidChoice("Choose a label.");
    return publishing(workspace, files, replaces, label);
  }

  confirmMove(workspace, {
    verb: "Publish",
    name: path,
    isRelease: true,
    fields: [labelField(workspace, targetFor(workspace, draft.label))],
    prepare,
    onConflict: ({ label }) => moveTo(label),
    onDone: ({ changes: [move] }) => {
      if (move) moveTo(move.label);
      for (const [each, text] of Object.entries(files)) settlePublished(each, text);
    },
    onProposed: (proposal) => {
      const [move] = proposal.changes;
      moveTo(move.label);
      for (const [each, text] of Object.entries(files)) {
        // A partial has no move of its own, and shares the fate of any of them.
        const name = keyOf(each);
        noteProposed(name, { ...draft, text }, { ...proposal, changes: [{ ...move, name }] });
      }
    },
  });
}

/**
 * @param {Workspace} workspace @param {Record<string, string>} files
 * @param {Record<string, string[]>} replaces @param {string} label
 */
export function publishing(workspace, files, replaces, label) {
  /** @type {Call} */
  const call = (options) =>
    workspace.client.publishFiles(files, { ...options, label, replaces, ...fillFor(label) });
  call.draftOf = () => ({ files, label });
  return call;
}

/** @param {string} path @param {string} label */
export function retarget(path, label) {
  const draft = draftOfPartial(path);
  if (draft) saveDraft(keyOf(path), { ...draft, label });
  if (route.path === path) replaceAddress(partialLink(path, label));
}

/** A draft that has grown since it was sent now starts from that. @param {string} path @param {string} text */
function settlePublished(path, text) {
  finishDraft(keyOf(path), text);
  const grown = draftOfPartial(path);
  if (grown) saveDraft(keyOf(path), { ...grown, base: { text, label: grown.label } });
}
