// Unpublished text, kept by prompt name.

import { keysAfter, recall, remember } from "./memory.js";

/**
 * @typedef {object} Draft
 * @property {string} text
 * @property {string} baseText The text that it started from.
 * @property {string} [base] That version, as a reference. A new prompt has none.
 * @property {string} label The label, or version, that was being edited.
 * @property {number} revision A label that has moved since this makes publishing a conflict.
 */

/** @type {Set<string>} The drafts that did not fit into the browser's storage. */
const unsaved = new Set();

/** Fires `change` when a draft begins or ends. */
export const drafts = new EventTarget();

export function draftNames() {
  return new Set(keysAfter("draft ").filter(loadDraft));
}

/** @param {string} name @returns {Draft | undefined} */
export function loadDraft(name) {
  return recall(`draft ${name}`);
}

/** @param {string} name @param {Draft | undefined} draft */
export function saveDraft(name, draft) {
  const isNews = !draft !== !loadDraft(name);
  if (remember(`draft ${name}`, draft) || !draft) unsaved.delete(name);
  else unsaved.add(name);
  if (isNews) drafts.dispatchEvent(new Event("change"));
}

addEventListener("beforeunload", (event) => {
  if (unsaved.size) event.preventDefault();
});
