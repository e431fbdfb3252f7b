// The files given as arguments, by prompt. Their contents stay in the page's memory: one would fill
// the storage that drafts and other inputs need. Only names are stored, to say what was not kept.

import { changed, tracked } from "../drawing/reactive.js";
import { recall, remember } from "../state/storage.js";

/** @typedef {{name: string, size: number, mimeType: string, base64: string}} ChosenFile */

const OWN_FILE = "wsserver:///";
const CONTROLS = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;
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
  const uri = OWN_FILE + encodeURIComponent(name);
  return { type: "resource", resource: { uri, mimeType, blob: base64 } };
}

/** The file in an MCP block, as a case gives it. @param {any} block @param {string} argument @returns {ChosenFile | undefined} */
export function fileIn(block, argument) {
  if (!["image", "audio", "resource"].includes(block?.type)) return undefined;
  const { uri, mimeType, data, blob, text } = block.resource ?? block;
  const base64 = typeof text === "string" ? base64Of(text) : (data ?? blob);
  if (typeof base64 !== "string") return undefined;
  const name = (typeof uri === "string" && safeName(nameIn(uri).replace(/.*\//, ""))) || argument;
  const size = Math.floor((base64.replace(/=+$/, "").length * 3) / 4);
  const picture = name
    .toLowerCase()
    .match(/\.(png|jpe?g|gif|webp)$/)?.[1]
    .replace("jpg", "jpeg");
  const guessed = picture ? `image/${picture}` : "application/octet-stream";
  return { name, size, base64, mimeType: typeof mimeType === "string" ? mimeType : guessed };
}

/** The path of one of the server's own files, or else the whole address. @param {string} uri */
export function nameIn(uri) {
  if (!uri.startsWith(OWN_FILE)) return uri;
  const path = uri.slice(OWN_FILE.length);
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

/** It goes into snippets, where a terminal would act on a control character. @param {string} name */
export function safeName(name) {
  return name.toWellFormed().replace(CONTROLS, "_");
}

/** @param {string} text */
function base64Of(text) {
  const bytes = new TextEncoder().encode(text);
  return btoa(Array.from(bytes, (each) => String.fromCharCode(each)).join(""));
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
