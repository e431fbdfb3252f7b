// Unpublished text of partials. It is kept among the prompts' drafts, under keys that no name can be.

import { draftKeys, loadDraft } from "../shared/drafts/drafts.js";
import { derived } from "../shared/drawing/reactive.js";
import { linkToPage } from "../shared/state/route.js";
import { markerLines } from "../write/merge.js";

/** @import { DraftOptions, EditOptions, Json } from "../../dist/client.js" */
/** @import { Base, Draft } from "../shared/drafts/drafts.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

/**
 * @typedef {Base & {copies?: string[]}} PartialBase `copies` has the digest of each that was served.
 * @typedef {Draft & {base?: PartialBase}} PartialDraft
 */

const MARK = "@";
const MEDIA = /\.(png|jpe?g|gif|webp|wav|mp3|m4a|ogg|flac|pdf)$/i;

/** @param {string} path */
export function isMedia(path) {
  return MEDIA.test(path);
}

/** @param {string} path */
export function keyOf(path) {
  return MARK + path;
}

/** @param {string} path @returns {PartialDraft | undefined} */
export function draftOfPartial(path) {
  return loadDraft(keyOf(path));
}

export const draftedPaths = derived(() => {
  const keys = [...draftKeys()].filter((key) => key.startsWith(MARK));
  return keys.map((key) => key.slice(MARK.length)).sort();
});

/** @template Value @param {(draft: PartialDraft) => Value} pick */
function byPath(pick) {
  const entries = draftedPaths().flatMap((path) => {
    const draft = draftOfPartial(path);
    return draft ? [/** @type {const} */ ([path, pick(draft)])] : [];
  });
  return Object.fromEntries(entries);
}

/** For the options of a call with a draft. The server takes those that the prompt reaches. @type {() => {files?: Record<string, string>}} */
export const draftPartials = derived(() =>
  draftedPaths().length ? { files: byPath(({ text }) => text) } : {},
);

/**
 * Staging often lacks a prompt only because none has changed it yet. Another label may serve
 * clients who must not get production's prompts.
 * @param {string | undefined} label
 */
export function fillFor(label) {
  return label === "staging" ? { fillFrom: "production" } : {};
}

/** For a publish to `label`. @param {string} [label] @returns {{files?: Record<string, string>} & EditOptions} */
export function partialsToPublish(label) {
  // Until its merge is finished, a draft does not build on what is served.
  const startedFrom = (/** @type {PartialDraft} */ draft) =>
    markerLines(draft).length ? [] : (draft.base?.copies ?? []);
  return draftedPaths().length
    ? { ...draftPartials(), replaces: byPath(startedFrom), ...fillFor(label) }
    : {};
}

/**
 * Only those that a draft of a prompt reaches. Publishing it changes no other.
 * @param {Workspace} workspace @param {string} name @param {string} text @param {DraftOptions} origin
 */
export async function partialsUsedBy({ client }, name, text, origin) {
  const { files } = draftPartials();
  if (!files) return {};
  const used = (await client.preview(name, text, {}, { ...origin, files })).files ?? [];
  return used.length ? { files: Object.fromEntries(used.map((path) => [path, files[path]])) } : {};
}

/** @param {{files?: Json} | undefined} prompt */
export function editedPartialsOf(prompt) {
  return draftedPaths().filter((path) => Object.hasOwn(prompt?.files ?? {}, path));
}

/** @type {WeakMap<object, Map<string, number>>} */
const counted = new WeakMap();

/** How many prompts use each text file, in their newest versions. @param {Workspace} workspace */
export function userCounts({ prompts }) {
  if (!prompts) return /** @type {Map<string, number>} */ (new Map());
  let counts = counted.get(prompts);
  if (counts) return counts;
  counts = new Map();
  for (const prompt of prompts.values()) {
    for (const path of Object.keys(/** @type {Json} */ (prompt).files ?? {})) {
      if (!MEDIA.test(path)) counts.set(path, (counts.get(path) ?? 0) + 1);
    }
  }
  counted.set(prompts, counts);
  return counts;
}

/** Those that are served or drafted. @param {Workspace} workspace */
export function partialPaths(workspace) {
  return [...new Set([...userCounts(workspace).keys(), ...draftedPaths()])].sort();
}

/** @param {string} path @param {string} [label] */
export function partialLink(path, label) {
  return linkToPage("partials", { path, label });
}
