// An edit of the form is stored with its draft at once, and the server writes it into the text a
// moment later. So a slow reply, a lost connection or a reload loses no keystroke.

import { h, madeForEach } from "../drawing/draw.js";
import { changed, effect, isSame, tracked } from "../drawing/reactive.js";
import { toast } from "../parts/toast.js";
import { attempt, isTemporary, oneAtATime } from "../state/tasks.js";
import { draftNames, isFromThisTab, loadDraft, saveDraft } from "./drafts.js";

/** @import { Edited, Form } from "../../../dist/client.js" */
/** @import { Workspace } from "../state/workspace.js" */
/** @import { Draft, Edits } from "./drafts.js" */
/** @typedef {Edits & {text?: string, form?: Form, refusal?: string}} Reply */

const MOST_EDITS_IN_A_CALL = 100;
const RETRY_MS = 1000;
// The tab that is being typed in applies its own edits, unless it has been closed.
const OTHER_TAB_MS = 1000;
// A long text waits for a pause in the typing, since each reply also draws the preview again.
const CHARACTERS_PER_MS = 250;
const MAX_PAUSE_MS = 400;

/** @type {Map<string, Reply>} */
const replies = new Map();
/** @type {Workspace | undefined} */
let server;

/** What the server made of the last edits of this draft that it was sent. @param {string} name */
export function lastReply(name) {
  return tracked(() => replies.get(name));
}

/** The form of a text that some draft's edits have just led to. @param {string} text */
export function repliedForm(text) {
  return tracked(() => [...replies.values()].find((reply) => reply.text === text)?.form);
}

/** Why the server will not apply the draft's edits, if it has said so. @param {string} name */
export function whyRefused(name) {
  const { from, edits, refusal } = lastReply(name) ?? {};
  return refusal && isSame({ from, edits }, loadDraft(name)?.unapplied) ? refusal : undefined;
}

/**
 * The draft, once its text has every edit. If that cannot be now, it says so and gives undefined.
 * @param {string} name @returns {Promise<Draft | undefined>}
 */
export function appliedDraft(name) {
  if (!loadDraft(name)?.unapplied) return Promise.resolve(loadDraft(name));
  return new Promise((resolve) => {
    const stop = effect(document, () => {
      const draft = loadDraft(name);
      if (draft?.unapplied && server?.isConnected && !whyRefused(name)) return;
      stop();
      if (draft?.unapplied) toast("Your last edits are not in the file yet");
      resolve(draft?.unapplied ? undefined : draft);
    });
  });
}

/** While it is in the page, it has the server apply every draft's edits. @param {Workspace} workspace */
export function editApplier(workspace) {
  server = workspace;
  const appliers = madeForEach(
    () => [...draftNames()],
    (name) => name,
    (name) => applierOf(workspace, name()),
  );
  return h("div", {}, appliers);
}

/** @param {Workspace} workspace @param {string} name */
function applierOf(workspace, name) {
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  /** @param {number} wait */
  const applyIn = (wait) => {
    clearTimeout(timer);
    timer = setTimeout(apply, wait);
  };
  const apply = oneAtATime(async () => {
    const sent = loadDraft(name)?.unapplied;
    if (!sent || !workspace.isConnected) return;
    const { value, error } = await attempt(send(workspace, sent));
    if (error && (isTemporary(error) || error.name === "LimitExceeded")) return applyIn(RETRY_MS);
    const draft = loadDraft(name);
    if (!draft || !isSame(draft.unapplied, sent)) return;
    replies.set(name, { ...sent, ...value, refusal: error?.message });
    if (value) saveDraft(name, { ...draft, text: value.text, unapplied: undefined });
    changed();
  });

  const element = h("span", {});
  effect(element, () => {
    const waiting = loadDraft(name)?.unapplied;
    if (!waiting || !workspace.isConnected) return;
    const pause = Math.min(waiting.from.length / CHARACTERS_PER_MS, MAX_PAUSE_MS);
    applyIn(isFromThisTab(name) ? pause : OTHER_TAB_MS);
  });
  return element;
}

/** @param {Workspace} workspace @param {Edits} unapplied @returns {Promise<Edited>} */
async function send(workspace, { from, edits }) {
  const [first, rest] = [edits.slice(0, MOST_EDITS_IN_A_CALL), edits.slice(MOST_EDITS_IN_A_CALL)];
  const tooLarge = workspace.sizeError(JSON.stringify([from, first]));
  if (tooLarge) throw tooLarge;
  const edited = await workspace.client.edit(from, first);
  return rest.length ? send(workspace, { from: edited.text, edits: rest }) : edited;
}
