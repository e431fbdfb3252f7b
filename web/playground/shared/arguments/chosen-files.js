// The files given as arguments, by prompt. Their contents stay in the page's memory: one would fill
// the storage that drafts and other inputs need. Only names are stored, to say what was not kept.

import { changed, tracked } from "../drawing/reactive.js";
import { recall, remember } from "../state/storage.js";

/** @typedef {{name: string, size: number, mimeType: string, base64: string}} ChosenFile */

const MAX_HELD_BYTES = 32_000_000;

/** @type {Map<string, ChosenFile>} The oldest first. */
const held = new Map();
/** Rises when a file is chosen or cleared. */
let edits = 0;

/** @param {string} prompt @param {string} argument */
export function heldFile(prompt, argument) {
  return tracked(() => held.get(`${argument} ${prompt}`));
}

/** The name of the file last chosen, held or not. @param {string} prompt @param {string} argument */
export function chosenName(prompt, argument) {
  tracked(() => edits);
  return namesFor(prompt).get(argument);
}

/** Those for which a file was chosen, held or not. @param {string} prompt */
export function chosenArguments(prompt) {
  return [...namesFor(prompt).keys()];
}

/** @param {string} prompt @param {string} argument @param {ChosenFile | undefined} file */
export function holdFile(prompt, argument, file) {
  const [key, names] = [`${argument} ${prompt}`, namesFor(prompt)];
  edits++;
  changed();
  held.delete(key);
  if (file) {
    makeRoom(file.size);
    held.set(key, file);
    names.set(argument, file.name);
  } else if (!names.delete(argument)) return;
  remember(`files ${prompt}`, [...names]);
}

/** @param {string} from @param {string} to */
export function carryFiles(from, to) {
  const names = namesFor(from);
  if (names.size) remember(`files ${to}`, [...names]);
  for (const argument of names.keys()) {
    const file = heldFile(from, argument);
    if (file) holdFile(to, argument, file);
  }
}

/** As an MCP resource, which keeps the file's name. @param {ChosenFile} file */
export function toBlock({ name, mimeType, base64 }) {
  const uri = `wsserver:///${encodeURIComponent(name)}`;
  return { type: "resource", resource: { uri, mimeType, blob: base64 } };
}

/** @param {string} prompt @returns {Map<string, string>} */
function namesFor(prompt) {
  return new Map(recall(`files ${prompt}`));
}

/** @param {number} bytes */
function makeRoom(bytes) {
  let total = [...held.values()].reduce((sum, { size }) => sum + size, bytes);
  for (const [key, { size }] of held) {
    if (total <= MAX_HELD_BYTES) return;
    held.delete(key);
    total -= size;
  }
}
