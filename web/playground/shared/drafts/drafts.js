// Unpublished text, kept by prompt name and shared by all tabs. Text that a tab has not seen is
// set aside, never overwritten.

import { changed, isSame, tracked } from "../drawing/reactive.js";
import { allTabs, onOtherTab, thisTab } from "../state/storage.js";
import { randomId } from "../state/tasks.js";
import { dismiss, setAside, setAsideFor } from "./set-aside.js";

/** @import { Edit, Json } from "../../../dist/client.js" */
/** @import { Cause, Replaced } from "./set-aside.js" */

/**
 * @typedef {object} Base What a draft started from, or was last merged with.
 * @property {string} text
 * @property {string} label Where it was found.
 * @property {number} [version]
 * @property {string} [digest]
 *
 * @typedef {object} Draft
 * @property {string} text
 * @property {string} label The label to publish to.
 * @property {Base} [base] A new prompt has none.
 * @property {number[]} [merged] The other versions that it descends from.
 * @property {string} [passedOver] The digest of a version whose change its author chose to leave out.
 * @property {Edits} [unapplied] What the form has changed, and the server has not yet written into `text`.
 * @property {string} [downloaded] The text that was last downloaded, to be saved over the file.
 * @property {Proposed[]} [proposals] Those that were made of it, the newest first.
 *
 * @typedef {object} Edits
 * @property {string} from The text that they apply to.
 * @property {Edit[]} edits
 *
 * @typedef {object} Proposed
 * @property {number} id
 * @property {string} plan
 * @property {number} [from] The version that the draft then started from.
 * @property {Base} as What an approval serves.
 *
 * @typedef {Draft & {id: string, after?: string}} Saved `after` is the id that it replaced.
 */

const PREFIX = "unpublished ";
const OLDER_PREFIX = "draft ";
const TAB = randomId();
let saves = 0;

/** @type {Map<string, Saved>} As this tab has seen them. */
const known = new Map();
/** @type {Set<string>} The drafts that did not fit into the browser's storage. */
const unsaved = new Set();

/** @type {Set<string>} Replaced only when a draft begins or ends. */
let keys = new Set();
let names = keys;

/** Of the prompts that have a draft. */
export function draftNames() {
  return tracked(() => names);
}

/** With those of partials, which are "@" and a path. */
export function draftKeys() {
  return tracked(() => keys);
}

/** @param {string} name @returns {Draft | undefined} */
export function loadDraft(name) {
  return tracked(() => known.get(name));
}

/** @param {string} name */
export function isUnsaved(name) {
  return tracked(() => unsaved.has(name));
}

/** Whether this tab made the draft's last change. @param {string} name */
export function isFromThisTab(name) {
  return tracked(() => !!known.get(name)?.id.startsWith(TAB));
}

/** @param {string} name @param {Draft | undefined} draft */
export function saveDraft(name, draft) {
  const before = known.get(name);
  if (draft?.unapplied && draft.unapplied === before?.unapplied && draft.text !== before.text) {
    // The new text was made without these edits, and applying them would overwrite it.
    setAside(name, before, "swapped");
    draft = { ...draft, unapplied: undefined };
  }
  const stored = storedDraft(name);
  if (stored && stored.id !== expectedId(name) && !hasSameContent(stored, draft)) {
    setAside(name, stored, "otherTab");
  }
  const saved = draft && { ...draft, id: `${TAB} ${++saves}`, after: stored?.id };
  if (allTabs.set(PREFIX + name, saved) || !draft) unsaved.delete(name);
  else unsaved.add(name);
  see(name, saved);
}

/** In a way that can be undone. @param {string} name @param {Draft | undefined} draft @param {Cause} cause */
export function replaceDraft(name, draft, cause) {
  const before = loadDraft(name);
  if (before) setAside(name, before, cause, draft?.text);
  saveDraft(name, draft);
}

/** What has been typed since is set aside in its turn. @param {string} name @param {Replaced} replaced */
export function restoreDraft(name, replaced) {
  const { text, unapplied } = loadDraft(name) ?? {};
  const isExpendable = !unapplied && (text === replaced.successor || text === replaced.draft.text);
  dismiss(replaced);
  if (isExpendable) saveDraft(name, replaced.draft);
  else replaceDraft(name, replaced.draft, "swapped");
}

/** Ends the draft, unless it has grown beyond the text that is now served. @param {string} name @param {string} text */
export function finishDraft(name, text) {
  catchUp(name);
  if (!hasSameContent({ text }, loadDraft(name))) return;
  for (const each of setAsideFor(name)) if (["merged", "kept"].includes(each.cause)) dismiss(each);
  saveDraft(name, undefined);
}

/**
 * A draft that has grown since it was sent now starts from what was published.
 * @param {string} name @param {number | undefined} from The version that it started from when it was sent.
 * @param {Base} published
 */
export function settlePublished(name, from, published) {
  finishDraft(name, published.text);
  const grown = loadDraft(name);
  if (grown && grown.base?.version === from) saveDraft(name, { ...grown, base: published });
}

/** @param {string} from @param {string} to */
export function moveDraft(from, to) {
  for (const name of [from, to]) catchUp(name);
  const draft = loadDraft(from);
  if (!draft || (known.has(to) && !hasSameContent(draft, loadDraft(to)))) return;
  saveDraft(from, undefined);
  saveDraft(to, draft);
}

/** @param {Json} source As wsserver/source gives it. @param {string} label @returns {Base} */
export function baseOf({ text, prompt }, label) {
  return { text: asEdited(text), label, version: prompt.version, digest: prompt.digest };
}

/** @param {Pick<Draft, "text" | "unapplied">} one @param {Draft | undefined} other */
function hasSameContent(one, other) {
  return one.text === other?.text && isSame(one.unapplied, other.unapplied);
}

/** A textarea has only one kind of line end. @param {string} text */
function asEdited(text) {
  return text.replace(/\r\n?/g, "\n");
}

/** @param {string} name @returns {Saved | undefined} */
function storedDraft(name) {
  const stored = allTabs.get(PREFIX + name);
  return typeof stored?.text === "string" ? stored : undefined;
}

/** What storage holds, unless another tab has written since. @param {string} name */
function expectedId(name) {
  return unsaved.has(name) ? known.get(name)?.after : known.get(name)?.id;
}

/** @param {string} name @param {Saved | undefined} saved */
function see(name, saved) {
  const isNews = !!saved !== known.has(name);
  if (saved) known.set(name, saved);
  else known.delete(name);
  if (isNews) {
    keys = new Set(known.keys());
    names = new Set([...keys].filter((key) => !key.startsWith("@")));
  }
  changed();
}

/** Takes what another tab has saved. @param {string} name @param {Saved} [written] */
function catchUp(name, written) {
  const [mine, stored] = [known.get(name), storedDraft(name)];
  if (stored?.id === expectedId(name)) return;
  // Storage has no lock, so two tabs can each save before either sees the other.
  const isCrossed = mine?.id.startsWith(TAB) && written && written.after !== mine.id;
  const isOnlyCopy = unsaved.delete(name) || isCrossed;
  if (mine && isOnlyCopy && !hasSameContent(mine, stored)) setAside(name, mine, "otherTab");
  see(name, stored);
}

function catchUpWithAll() {
  for (const name of new Set([...known.keys(), ...allTabs.keysAfter(PREFIX)])) catchUp(name);
}

/** An entry under `OLDER_PREFIX` has one copy for the tab and one for the browser, which can differ. */
function adoptOlderEntries() {
  for (const area of [thisTab, allTabs]) {
    for (const name of area.keysAfter(OLDER_PREFIX)) {
      const old = area.get(OLDER_PREFIX + name);
      if (typeof old?.text !== "string") continue;
      // First, as storage may have no room for both.
      area.set(OLDER_PREFIX + name, undefined);
      if (!adopt(name, old)) area.set(OLDER_PREFIX + name, old);
    }
  }
}

/** @param {string} name @param {Json} old @returns Whether storage now has its text. */
function adopt(name, { text, baseText, base, label }) {
  const version = Number(base?.split("@")[1]) || undefined;
  const from = base && { text: asEdited(baseText), label, version };
  const draft = { text, label, base: from };
  if (!known.has(name)) saveDraft(name, draft);
  if (loadDraft(name)?.text === text) return !unsaved.has(name);
  const isAside = setAsideFor(name).some((each) => each.draft.text === text);
  return isAside || setAside(name, draft, "otherTab");
}

catchUpWithAll();
adoptOlderEntries();
onOtherTab(PREFIX, catchUp);
addEventListener("pageshow", catchUpWithAll);
addEventListener("beforeunload", (event) => {
  if (unsaved.size) event.preventDefault();
});
