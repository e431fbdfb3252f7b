// The form that is shown: what the server read from a text, with the edits made since.

import { loadDraft, replaceDraft, saveDraft } from "../../shared/drafts/drafts.js";
import { lastReply, repliedForm } from "../../shared/drafts/form-edits.js";
import { derived, isSame, observed } from "../../shared/drawing/reactive.js";
import { Fetched } from "../../shared/state/fetched.js";
import { put, valueAt, withEdits } from "./edits.js";

/** @import { Edit, Form, Json } from "../../../dist/client.js" */
/** @import { Draft, Edits } from "../../shared/drafts/drafts.js" */
/** @import { Workspace } from "../../shared/state/workspace.js" */
/** @import { Path } from "./edits.js" */

/**
 * @typedef {Edits & {read: Form, draft: Draft}} Shown `read` is the form of `from`.
 * @typedef {{what: string, before: Shown, after: Edits}} Removal
 *
 * @typedef {object} Source
 * @property {() => Draft | undefined} edited The draft, or else what is served.
 * @property {() => boolean} isReadOnly
 * @property {() => import("./other-files.js").OtherFile[] | undefined} otherFiles
 * @property {(form: Form) => Json[]} implied The arguments of a file that declares none.
 */

/** @type {{text: string, form: Form} | undefined} It outlasts its view, as when a file is renamed. */
let lastRead;

/** The form of `text`, if the server need not be asked for it. @param {string} text */
function knownForm(text) {
  const replied = repliedForm(text);
  return lastRead?.text === text ? lastRead.form : replied;
}

export class FormModel {
  /**
   * The field that is being typed in, and the edits before its own. Until it is left, every
   * keystroke starts from the same text, so half-typed Jinja cannot regroup the blocks under it.
   * @type {(Edits & {key: string, earlier: Edit[], removals: Removal[]}) | undefined}
   */
  typing;
  /** @type {Removal[]} Those made in a row, until an edit of another kind. */
  removals = [];
  #name;
  #source;

  /** @param {Workspace} workspace @param {string} name @param {Source} source */
  constructor(workspace, name, source) {
    this.#name = name;
    this.#source = source;
    this.isReadOnly = source.isReadOnly;
    this.otherFiles = source.otherFiles;
    /** @type {Fetched<string, {text: string, form: Form}>} */
    this.reading = new Fetched(workspace, {
      ask: () => {
        const from = this.#wanted()?.from;
        return from !== undefined && !knownForm(from) && { inputs: from, subject: name };
      },
      load: async (text) => ({ text, form: (await workspace.client.edit(text)).form }),
    });
    observed(this);
  }

  /** @type {() => (Edits & {draft: Draft}) | undefined} */
  #wanted = derived(() => {
    const [draft, reply] = [this.#source.edited(), lastReply(this.#name)];
    if (!draft) return undefined;
    const isHeld = reply && reply.from === this.typing?.from && reply.text === draft.text;
    const { from, edits } = draft.unapplied ?? (isHeld ? reply : { from: draft.text, edits: [] });
    return { from, edits, draft };
  });

  /** While another text is being read, the last one stays. @type {() => Shown | undefined} */
  #shown = derived((last) => {
    const [wanted, fetched] = [this.#wanted(), this.reading.shown()];
    if (!wanted) return last;
    const read = fetched?.text === wanted.from ? fetched.form : knownForm(wanted.from);
    if (read) lastRead = { text: wanted.from, form: read };
    return read ? { ...wanted, read } : last;
  });

  /** Whether the form is that of the present text. */
  isCurrent = derived(() => this.#shown()?.from === this.#wanted()?.from);

  /** @type {() => Form | undefined} */
  form = derived(() => {
    const shown = this.#shown();
    return shown && this.#completed(withEdits(shown.read, shown.edits));
  });

  /** The line of the draft's text on which each block starts. @type {() => number[]} */
  lines = derived((last = []) => knownForm(this.#shown()?.draft.text ?? "")?.lines ?? last);

  /** @param {Path} path */
  at(path) {
    return valueAt(this.form(), path);
  }

  /** A field's new value. Undefined removes its key. @param {Path} path @param {unknown} value */
  set(path, value) {
    this.type(path.join(), (form) => put(form, path, value));
  }

  /**
   * These edits take the place of those of the field's last keystroke.
   * @param {string} key Names the field.
   * @param {(before: Form, drop: (what: string) => void) => Edit[]} make It tells `drop` what else
   * its edits take away, so that it can be put back.
   */
  type(key, make) {
    const shown = this.#shown();
    if (!shown || this.isReadOnly()) return;
    const { typing } = this;
    // Another tab may have added edits of its own since.
    const goesOn =
      typing?.key === key && typing.from === shown.from && isSame(typing.edits, shown.edits);
    const earlier = goesOn ? typing.earlier : shown.edits;
    const removals = goesOn ? typing.removals : this.removed() ? this.removals : [];
    let what = "";
    const drop = (/** @type {string} */ dropped) => {
      what = dropped;
    };
    const edits = this.#after(shown.read, earlier, (form) => make(form, drop));
    const [before, after] = [
      { ...shown, edits: earlier },
      { from: shown.from, edits },
    ];
    this.#save(shown, edits);
    this.typing = { ...after, key, earlier, removals };
    this.removals = what ? [...removals, { what, before, after }] : [];
  }

  leaveField() {
    this.typing = undefined;
  }

  /** @param {Edit[]} edits @param {string} [removed] What they take away, so that it can be put back. */
  change(edits, removed) {
    // With a key of no field, it takes the place of no keystroke.
    this.type("", (_, drop) => {
      if (removed) drop(removed);
      return edits;
    });
    this.leaveField();
  }

  /** What the last edit took away, unless the text has been changed in another way since. */
  removed = derived(() => {
    const [removal, draft] = [this.removals.at(-1), this.#source.edited()];
    const reply = lastReply(this.#name);
    const last = draft?.unapplied ?? (reply?.text === draft?.text ? reply : undefined);
    const isLast = last?.from === removal?.after.from && isSame(last?.edits, removal?.after.edits);
    return isLast ? removal?.what : undefined;
  });

  undoRemoval() {
    const [removal, draft] = [this.removals.at(-1), this.#source.edited()];
    if (!removal || !draft) return;
    const { from, edits, read } = removal.before;
    lastRead = { text: from, form: read };
    saveDraft(this.#name, { ...draft, unapplied: { from, edits } });
    this.leaveField();
    // The removal before it now ends in these edits, which give the same text as its own did.
    const previous = this.removals.at(-2);
    this.removals = previous
      ? [...this.removals.slice(0, -2), { ...previous, after: { from, edits } }]
      : [];
  }

  /** @param {Form} read @param {Edit[]} earlier @param {(before: Form) => Edit[]} make */
  #after(read, earlier, make) {
    const before = withEdits(read, earlier);
    const edits = make(this.#completed(before));
    // Once a file declares one argument, it must declare all.
    const isDeclaring = edits.some(({ path }) => path[0] === "head" && path[1] === "arguments");
    return [...earlier, ...(isDeclaring ? this.#declaring(before) : []), ...edits];
  }

  /** @param {Form} form */
  #completed(form) {
    return withEdits(form, this.#declaring(form));
  }

  /** @param {Form} form @returns {Edit[]} */
  #declaring(form) {
    const value = form.head.arguments ? [] : this.#source.implied(form);
    return value.length ? [{ op: "set", path: ["head", "arguments"], value }] : [];
  }

  /** @param {Shown} shown @param {Edit[]} edits */
  #save({ draft, from }, edits) {
    const edited = { ...draft, unapplied: { from, edits } };
    // The edit is of what the user saw, so a newer draft that the form has yet to show is set aside.
    if (!this.isCurrent() && loadDraft(this.#name)) replaceDraft(this.#name, edited, "otherTab");
    else saveDraft(this.#name, edited);
  }
}
