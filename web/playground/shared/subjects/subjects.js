// What can be run of a prompt: its draft, and its versions or what a folder serves.

import { draftPartials, editedPartialsOf } from "../../partials/partial-drafts.js";
import { originOfDraft } from "../drafts/draft-status.js";
import { baseOf, loadDraft } from "../drafts/drafts.js";
import { isArchived } from "../state/selection.js";
import { versionChoices } from "../writes/labels.js";

/** @import { DraftOptions } from "../../../dist/client.js" */
/** @import { Draft } from "../drafts/drafts.js" */
/** @import { Selected } from "../state/selection.js" */
/** @import { Workspace } from "../state/workspace.js" */

/**
 * @typedef {object} Subject Plain data, which changes whenever what it stands for may have.
 * @property {string} key `draft`, `served`, or a version's number.
 * @property {string} title
 * @property {string} name A reference, or with `draft` a name.
 * @property {number} [version]
 * @property {Draft} [draft]
 * @property {Record<string, string>} [files] The draft's partials.
 *
 * @typedef {DraftOptions & {text?: string}} CallOptions
 */

export const [DRAFT, SERVED] = ["draft", "served"];

/** Each key with its name for a list, the newest first. @param {Selected} selected @returns {[string, string][]} */
export function subjectChoices(selected) {
  const { history, prompt } = selected;
  /** @type {[string, string][]} */
  const choices = draftOf(selected) ? [[DRAFT, "Draft"]] : [];
  if (history) return isArchived(selected) ? choices : [...choices, ...versionChoices(history)];
  return prompt ? [...choices, [SERVED, "Served"]] : choices;
}

/**
 * The keys of a change, and of what it would replace. The change is the draft, or else what is
 * being looked at, or else the newest version that has another label.
 * @param {Selected} selected @returns {{before?: string, after?: string}}
 */
export function usualPair(selected) {
  const { history, prompt } = selected;
  const draft = draftOf(selected) && DRAFT;
  if (isArchived(selected)) return { after: draft };
  if (!history)
    return draft ? { before: prompt && SERVED, after: draft } : { after: prompt && SERVED };
  const { latest, ...labels } = history.labels;
  const { production } = labels;
  if (draft) return { before: String(production ?? prompt?.version ?? latest), after: draft };
  const isLookedAt = prompt?.version && prompt.version !== production;
  const after = isLookedAt ? prompt.version : Math.max(0, ...Object.values(labels)) || latest;
  return {
    before: production && production !== after ? `${production}` : undefined,
    after: `${after}`,
  };
}

/** Undefined if there is no longer such a thing. @param {Selected} selected @param {string | undefined} key @returns {Subject | undefined} */
export function subjectOf(selected, key) {
  const { name, history, prompt } = selected;
  if (key === DRAFT) {
    const draft = draftOf(selected);
    return draft && { key, title: "Draft", name, draft, ...draftPartials() };
  }
  if (!history)
    return prompt && key === SERVED
      ? { key, title: "Served", name: `${name}@${selected.at}` }
      : undefined;
  const version = Number(key);
  if (!key || !(version > 0 && version <= history.newest) || isArchived(selected)) return undefined;
  return { key, title: `v${version}`, name: `${name}@${version}`, version };
}

/** What a call takes besides the subject's name. @param {Workspace} workspace @param {Subject} subject @returns {Promise<CallOptions>} */
export async function optionsOf(workspace, { name, draft }) {
  return draft ? { ...(await originOfDraft(workspace, name, draft)), text: draft.text } : {};
}

/** An edit of one of its partials is a draft of the prompt too. @param {Selected} selected @returns {Draft | undefined} */
function draftOf(selected) {
  const own = loadDraft(selected.name);
  if (own || !editedPartialsOf(selected.prompt).length) return own;
  const base = baseOf(selected, selected.at);
  return { text: base.text, base, label: selected.at };
}
