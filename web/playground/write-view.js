// Edit a prompt. The text is a draft in this browser until it is published, copied or downloaded.

import { copy, download } from "./clipboard.js";
import { CodeEditor } from "./code-editor.js";
import { diffView } from "./diff-view.js";
import { button, h, notice, pane, redraw } from "./dom.js";
import { DraftPreview } from "./draft-preview.js";
import { loadDraft, saveDraft } from "./drafts.js";
import { hasConflictMarkers, merge } from "./merge.js";
import { confirmMove, labelField } from "./move-dialog.js";
import { problemList } from "./problems.js";
import { go } from "./route.js";
import { attempt, oneAtATime } from "./tasks.js";
import { absence } from "./try-view.js";

/** @import { Json, Problem } from "../client.js" */
/** @import { Draft } from "./drafts.js" */
/** @import { Selected, Workspace } from "./workspace.js" */

const FOLDER_ADVICE =
  "This server never writes to its folder. To keep this draft, copy or download it there.";

export class WriteView extends HTMLElement {
  #workspace;
  #name;
  #editor = new CodeEditor(() => this.#onEdit());
  #preview;
  #previewPane;
  #columns;
  #notices = h("div", { class: "notices", "aria-live": "polite" });
  // Beside the editor, so that neither can move the line being typed.
  #aside = h("div", { class: "aside", "aria-live": "polite" });
  #tools = h("div", { class: "tools" });
  #diagnostics = h("div", { class: "diagnostics", "aria-live": "polite" });
  /** @type {Selected | undefined} */
  #selected;
  /** @type {Problem[]} */
  #problems = [];
  /** @type {Draft | undefined} */
  #discarded;
  /** @type {{theirs: Draft, diff?: Json} | undefined} What has changed under the draft. */
  #conflict;
  /** The server's words, if it refused to publish. */
  #refusal = "";

  /** @param {Workspace} workspace @param {string} name */
  constructor(workspace, name) {
    super();
    this.#workspace = workspace;
    this.#name = name;
    this.#preview = new DraftPreview(workspace, name, (problems) => {
      this.#problems = problems;
      this.#draw();
    });
    this.#previewPane = pane("Preview", null, this.#aside, this.#preview);
    const source = pane("Source", this.#tools, this.#editor, this.#diagnostics);
    this.#columns = h("div", { class: "columns" }, source, this.#previewPane);
    this.append(this.#notices, this.#columns);
    this.addEventListener("keydown", (event) => {
      if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      this.#tools.querySelector("button.primary")?.dispatchEvent(new Event("click"));
    });
  }

  /** @param {Selected} selected */
  update(selected) {
    const isNews = selected !== this.#selected;
    this.#selected = selected;
    this.#draw();
    if (isNews) this.#lookForConflict();
  }

  /** What is served, as a draft with no change in it yet. @returns {Draft | undefined} */
  get #served() {
    const { text, prompt, at = "", revision = 0 } = this.#selected ?? {};
    return text === undefined ? undefined : draftOf(this.#name, at, { text, prompt, revision });
  }

  #onEdit() {
    const before = loadDraft(this.#name) ?? this.#served;
    const { text } = this.#editor;
    this.#discarded = undefined;
    if (before)
      this.#keep(before.base && text === before.baseText ? undefined : { ...before, text });
  }

  /** @param {Draft | undefined} draft */
  #keep(draft) {
    saveDraft(this.#name, draft);
    if (!draft) [this.#conflict, this.#refusal] = [undefined, ""];
    this.#draw();
  }

  #draw() {
    const { hasStore, prompts } = this.#workspace;
    const draft = loadDraft(this.#name);
    const shown = draft ?? this.#served;
    const reason = this.#workspace.whyNot("write");
    redraw(this.#notices, [!!shown, reason, !!this.#discarded], () => this.#explain(shown, reason));
    const isFolderDraft = !!draft && !hasStore;
    redraw(this.#aside, [this.#conflict, this.#refusal, isFolderDraft], () => [
      this.#conflict && this.#conflictNotice(this.#conflict),
      isFolderDraft && notice("info", FOLDER_ADVICE),
    ]);
    this.#columns.hidden = !shown;
    if (!shown) return;

    this.#editor.text = shown.text;
    this.#editor.readOnly = !!reason;
    this.#previewPane.hidden = !!reason;
    if (!reason)
      this.#preview.show(shown.text, hasStore || prompts?.has(this.#name) ? shown.base : undefined);
    const file = this.#selected?.prompt?.path ?? `${this.#name}.md`;
    const problems = [...this.#problems];
    if (hasConflictMarkers(shown.text)) {
      const line = shown.text.split("\n").indexOf("<<<<<<< mine") + 1;
      const message = "you both changed these lines; keep what you want, and delete the markers";
      problems.push({ file, line, severity: "error", message });
    }
    this.#editor.mark(problems.filter((problem) => problem.file === file));
    const show = (/** @type {number} */ line) => this.#editor.show(line);
    redraw(
      this.#diagnostics,
      problems,
      () => problems.length && problemList(problems, { file, show }),
    );

    const isReady = !!draft && !reason && problems.every(({ severity }) => severity !== "error");
    const save = () => download(file.split("/").pop() ?? file, this.#editor.text);
    redraw(this.#tools, [!!draft, isReady, hasStore], () => [
      draft && h("span", { class: "tag draft" }, "Draft"),
      draft && button("Discard", () => this.#discard()),
      button("Copy", () => copy(this.#editor.text, "the source")),
      button("Download", save, { class: !hasStore && "primary" }),
      hasStore &&
        button("Publish…", () => isReady && this.#publish(), {
          class: "primary",
          disabled: !isReady,
        }),
    ]);
  }

  /** @param {Draft | undefined} shown @param {string | undefined} reason */
  #explain(shown, reason) {
    const discarded = this.#discarded;
    const undo = () => {
      this.#discarded = undefined;
      this.#keep(discarded);
      this.#lookForConflict();
    };
    const isFunction = !shown && this.#selected?.prompt;
    return [
      discarded && notice("info", "The draft was discarded. ", button("Undo", undo)),
      isFunction &&
        notice("info", "This prompt is a Python function, so it is edited in its module."),
      !shown && !isFunction && this.#selected && absence(this.#selected),
      shown && reason && notice("info", `This is read-only: editing ${reason}`),
    ];
  }

  /** @param {{theirs: Draft, diff?: Json}} conflict */
  #conflictNotice({ theirs, diff }) {
    /** @param {(draft: Draft) => string} textOf */
    const settle = (textOf) => () => {
      const draft = loadDraft(this.#name);
      [this.#conflict, this.#refusal] = [undefined, ""];
      this.#keep(draft && { ...theirs, text: textOf(draft) });
    };
    const where = this.#workspace.hasStore ? `${this.#name}@${theirs.label}` : "The file";
    return notice(
      "warning",
      h(
        "p",
        {},
        h("strong", {}, `${where} changed while you were editing.`),
        " Your text is safe.",
      ),
      this.#refusal && h("p", {}, this.#refusal),
      diff && diffView(diff),
      h(
        "div",
        { class: "tools" },
        button(
          "Merge their change into my draft",
          settle((draft) => merge(draft.baseText, draft.text, theirs.text)),
        ),
        button(
          "Keep my draft as it is",
          settle((draft) => draft.text),
        ),
        button("Take theirs", () => this.#discard()),
      ),
    );
  }

  #lookForConflict = oneAtATime(async () => {
    const { client, hasStore, revision } = this.#workspace;
    const before = loadDraft(this.#name);
    if (!before) return;
    const { value: source, error } = await attempt(client.source(`${this.#name}@${before.label}`));
    const isRemoved = error?.name === "NotFound" && this.#refusal;
    const theirs = source
      ? draftOf(this.#name, before.label, source)
      : { ...before, text: before.baseText, revision };
    const isSame = theirs.text === before.baseText && theirs.base === before.base && !this.#refusal;
    const comparing =
      hasStore && before.base && theirs.base && !isSame && client.diff(before.base, theirs.base);
    const diff = comparing ? (await attempt(comparing)).value : undefined;
    const draft = loadDraft(this.#name);
    if (!draft || draft.revision !== before.revision || !(source || isRemoved)) return;
    this.#conflict = isSame ? undefined : { theirs, diff };
    // A draft that is now what is served has nothing left to say.
    this.#keep(source?.text === draft.text ? undefined : draft);
  });

  #discard() {
    this.#discarded = loadDraft(this.#name);
    this.#keep(undefined);
  }

  async #publish() {
    const [workspace, name, draft] = [this.#workspace, this.#name, loadDraft(this.#name)];
    if (!draft) return;
    const label = labelField(workspace, draft.label);
    const { receipt, conflict } = await confirmMove(workspace, {
      verb: "Publish",
      name,
      fields: [label.field],
      revision: draft.revision,
      move: (options) =>
        workspace.client.publish(name, draft.text, {
          ...options,
          label: label.value(),
          base: draft.base,
        }),
    });
    if (conflict) {
      this.#refusal = conflict.message;
      this.#keep({ ...draft, label: label.value() });
      this.#lookForConflict();
    } else if (receipt) {
      this.#keep(undefined);
      go({ at: label.value() });
    }
  }
}

/** @param {string} name @param {string} label @param {Json} source @returns {Draft} */
function draftOf(name, label, { text, prompt, revision }) {
  const base = prompt.version ? `${name}@${prompt.version}` : name;
  return { text, baseText: text, base, label, revision };
}

customElements.define("write-view", WriteView);
