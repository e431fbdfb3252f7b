// Drafts that were replaced. Each has a key of its own, so that tabs cannot overwrite them.

import { changed, tracked } from "../drawing/reactive.js";
import { allTabs, onOtherTab } from "../state/storage.js";
import { randomId } from "../state/tasks.js";

/** @import { Draft } from "./drafts.js" */

/**
 * @typedef {"discarded" | "merged" | "kept" | "taken" | "dropped" | "swapped" | "otherTab"} Cause
 *
 * @typedef {object} Replaced
 * @property {string} key
 * @property {number} time
 * @property {Draft} draft
 * @property {Cause} cause
 * @property {string} [successor] The text that took its place.
 */

const PREFIX = "replaced ";
// For each prompt, of those that the user chose to replace. The others stay until dismissed.
const MAX_UNDOS = 10;

/** @type {Map<string, Replaced>} Those that did not fit into the browser's storage. */
const unsaved = new Map();
/** Rises when any tab sets a draft aside, or dismisses one. */
let edits = 0;

/** The newest first. @param {string} name @returns {Replaced[]} */
export function setAsideFor(name) {
  tracked(() => edits);
  const start = `${PREFIX}${name} `;
  const stored = allTabs.keysAfter(start).map((rest) => allTabs.get(start + rest));
  const held = [...unsaved.values()].filter(({ key }) => key.startsWith(start));
  return [...stored, ...held].filter((each) => each?.draft).sort((a, b) => b.time - a.time);
}

/**
 * @param {string} name @param {Draft} draft @param {Cause} cause @param {string} [successor]
 * @returns Whether it will survive a reload.
 */
export function setAside(name, draft, cause, successor) {
  const undos = setAsideFor(name).filter(wasChosen);
  for (const old of undos.slice(MAX_UNDOS - 1)) dismiss(old);
  const key = `${PREFIX}${name} ${randomId()}`;
  const replaced = { key, time: Date.now(), draft, cause, successor };
  if (!allTabs.set(key, replaced)) unsaved.set(key, replaced);
  noteEdit();
  return !unsaved.has(key);
}

/** @param {Replaced} replaced */
export function dismiss({ key }) {
  unsaved.delete(key);
  allTabs.set(key, undefined);
  noteEdit();
}

/** @param {Replaced} replaced */
export function wasChosen({ cause }) {
  return cause !== "otherTab" && cause !== "swapped";
}

function noteEdit() {
  edits++;
  changed();
}

onOtherTab(PREFIX, noteEdit);
addEventListener("beforeunload", (event) => {
  if (![...unsaved.values()].every(wasChosen)) event.preventDefault();
});
