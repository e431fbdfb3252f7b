// Edit a prompt. The text is a draft in this browser until it is published, copied or downloaded.

import { partialsFrom, statusInFolder, statusInStore } from "../shared/drafts/draft-status.js";
import {
  baseOf,
  finishDraft,
  isUnsaved,
  loadDraft,
  replaceDraft,
  saveDraft,
} from "../shared/drafts/drafts.js";
import { proposedNotices } from "../shared/drafts/proposed-drafts.js";
import { setAsideFor } from "../shared/drafts/set-aside.js";
import { h } from "../shared/drawing/draw.js";
import { derived, effect, untracked, whenRemoved } from "../shared/drawing/reactive.js";
import { whyAbsent } from "../shared/parts/absence.js";
import { copy, download } from "../shared/parts/clipboard.js";
import {
  badge,
  button,
  div,
  labelled,
  notice,
  options,
  pane,
  select,
} from "../shared/parts/elements.js";
import { fetchedView } from "../shared/parts/fetched-view.js";
import { problemList } from "../shared/parts/problems.js";
import { Fetched } from "../shared/state/fetched.js";
import { isArchived } from "../shared/state/selection.js";
import { knownLabels, targetFor } from "../shared/writes/labels.js";
import { CodeEditor } from "./code-editor.js";
import { conflictNotice } from "./conflict-notice.js";
import { howToSave } from "./download-name.js";
import { draftPreview } from "./draft-preview.js";
import { markerLines } from "./merge.js";
import { askToPublish, otherSelectedLabel, retarget } from "./publish.js";
import { undoNotices } from "./undo-notices.js";

/** @import { DraftOptions } from "../../dist/client.js" */
/** @import { Draft } from "../shared/drafts/drafts.js" */
/** @import { Selected } from "../shared/state/selection.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

const FOLDER_ADVICE =
  "This server never writes to its folder. To keep this draft, copy or download it there.";
const FILE_GONE =
  "The file that this draft started from is no longer served. It may have been renamed.";
const BASE_GONE =
  "The version that this draft started from is not in this store. It can still be published.";
const UNSAVED = "The browser's storage is full or turned off, so this draft ends with this tab.";
const FUNCTION = "This prompt is a Python function, so it is edited in its module.";
const MARKER = "a merge left this marker; keep the lines that you want, and delete it";

/** @param {Workspace} workspace @param {() => Selected} selected */
export function writeView(workspace, selected) {
  const [{ name }, { hasStore }] = [selected(), workspace];
  const draft = () => loadDraft(name);
  /** @type {() => Draft | undefined} What is served, as a draft with no change in it yet. */
  const served = derived(() => {
    const { text, at } = selected();
    const base = text === undefined ? undefined : baseOf(selected(), at);
    return base && { text: base.text, base, label: at };
  });
  const edited = () => draft() ?? served();
  const hasText = derived(() => !!edited());
  const whyReadOnly = derived(() => workspace.whyNot("write"));
  const file = derived(() => selected().prompt?.path ?? `${name}.md`);
  /** The label that the draft would be published to. Empty with no draft, or no store. */
  const target = derived(() => {
    const mine = draft();
    return mine && hasStore ? targetFor(workspace, mine.label) : "";
  });

  const inStore = new Fetched(workspace, {
    ask: () => {
      const { base, merged, passedOver, proposals } = draft() ?? {};
      const inputs = { base, merged, passedOver, proposals, label: target() };
      return !!inputs.label && { inputs, epoch: workspace.revision };
    },
    load: (lineage) => statusInStore(workspace, name, lineage),
  });
  const status = derived(() => {
    const mine = draft();
    return mine && (hasStore ? inStore.value() : statusInFolder(mine, served()?.base));
  });
  // Apart from the draft, so that typing does not compute the conflict's diff again.
  const conflict = derived(() => {
    const [mine, now] = [draft(), status()];
    if (!mine || !now?.conflict || now.theirs?.text === mine.text) return undefined;
    return { status: now, base: mine.base, from: now.conflict.ancestor ?? mine.text };
  });
  const markers = derived(() => {
    const mine = draft();
    return mine ? markerLines(mine) : [];
  });
  const saving = derived(() =>
    howToSave(workspace, selected(), !!conflict() || markers().length > 0),
  );

  /** Where the preview's partials come from. @returns {DraftOptions} */
  function origin() {
    const [{ prompt, at }, mine] = [selected(), draft()];
    if (!hasStore) return { base: prompt?.path && name };
    if (!mine) return { base: `${name}@${prompt?.version}`, label: targetFor(workspace, at) };
    const presumed = mine.base?.digest === prompt?.digest ? prompt?.version : undefined;
    return partialsFrom(name, target(), status() ? status()?.parents[0] : presumed);
  }
  const preview = draftPreview(workspace, name, () => {
    const text = edited()?.text;
    return text === undefined || whyReadOnly() ? undefined : { text, origin: origin() };
  });
  /** @param {number} line @returns {import("../../dist/client.js").Problem} */
  const markerProblem = (line) => ({ file: file(), line, severity: "error", message: MARKER });
  const problems = derived(() => [...preview.problems(), ...markers().map(markerProblem)]);

  const editor = new CodeEditor((text) => {
    const before = edited();
    const isUnchanged = text === served()?.text && text === before?.base?.text;
    if (before) saveDraft(name, isUnchanged ? undefined : { ...before, text });
  });
  effect(editor, () => {
    editor.text = edited()?.text ?? "";
    editor.readOnly = !!whyReadOnly();
    editor.mark(problems().filter((problem) => problem.file === file()));
  });
  // A draft that has been saved as the file has nothing left to say.
  effect(editor, () => {
    const text = served()?.text;
    if (!hasStore && text !== undefined) untracked(() => finishDraft(name, text));
  });

  function advice() {
    const [mine, now, { warning }] = [draft(), status(), saving()];
    const other = mine && target() && otherSelectedLabel(workspace, mine);
    const notes = hasStore
      ? [
          isArchived(selected()) && "This prompt is archived. Publishing restores it.",
          mine?.base && now?.parents.length === 0 && !now.conflict && BASE_GONE,
          !now?.isRemoved &&
            now?.theirs?.text === mine?.text &&
            `${name}@${target()} already has this text.`,
        ]
      : [!warning && FOLDER_ADVICE, mine?.base && !workspace.prompts?.has(name) && FILE_GONE];
    return [
      other &&
        notice(
          "warning",
          `The editor shows your draft for ${target()}, not what ${other} serves. `,
          button(`Make it a draft for ${other}`, () => retarget(workspace, name, other)),
        ),
      ...[warning, isUnsaved(name) && UNSAVED].map((text) => text && notice("warning", text)),
      ...notes.map((text) => mine && text && notice("info", text)),
    ];
  }

  function targetPicker() {
    const labels = knownLabels(workspace, target()).filter(
      (each) => each === targetFor(workspace, each),
    );
    const choose = (/** @type {string} */ label) => retarget(workspace, name, label);
    return labelled(
      "Draft for",
      select(choose, options(labels, target()), { "data-key": "target" }),
    );
  }

  const tools = div("tools", () => {
    const mine = draft();
    const isReady = mine && !whyReadOnly() && !markers().length && !preview.isBroken();
    const publish = () => mine && askToPublish(workspace, name, mine);
    const save = () => download(saving().fileName, editor.text);
    return [
      mine && !hasStore && badge("Draft", "warn"),
      mine && button("Discard", () => replaceDraft(name, undefined, "discarded")),
      button("Copy", () => copy(editor.text, "the source")),
      button("Download", save, { class: !hasStore && "primary" }),
      hasStore && button("Publish…", publish, { class: "primary", disabled: !isReady }),
    ];
  });

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    /** @type {HTMLButtonElement | null} */
    const primary = tools.querySelector("button.primary");
    if (hasText() && !document.querySelector("dialog[open]")) primary?.click();
  }
  addEventListener("keydown", onKey);
  whenRemoved(tools, () => removeEventListener("keydown", onKey));

  const replaced = derived(() => setAsideFor(name));
  const undos = () => undoNotices(name, replaced(), () => editor.text);
  const isFunction = derived(() => !hasText() && !!selected().prompt);
  const show = (/** @type {number} */ line) => editor.show(line);
  const source = pane("Source", tools, [
    editor,
    h("div", { class: "diagnostics", "aria-live": "polite" }, () => {
      return problems().length && problemList(problems(), { file: file(), show });
    }),
    div("advice undos", () => hasText() && undos()),
  ]);
  const theirChange = h("div", {}, () => conflictNotice(name, file(), conflict()));
  // All this is beside the editor, so that none of it can move the line being typed.
  const beside = pane(
    "Preview",
    div("tools", () => target() && targetPicker()),
    [
      h("div", { class: "aside", "aria-live": "polite" }, [
        fetchedView(hasStore ? inStore : workspace.selection, theirChange, {
          hidden: () => !conflict() && !(target() && inStore.error()),
        }),
        div("advice", proposedNotices(workspace, name)),
        div("advice", advice),
      ]),
      preview.element,
    ],
  );
  effect(beside, () => beside.toggleAttribute("hidden", !!whyReadOnly()));

  return h(
    "write-view",
    {},
    h("div", { class: "notices", "aria-live": "polite" }, () => {
      if (!hasText()) return [...undos(), isFunction() && notice("info", FUNCTION)];
      return whyReadOnly() && notice("info", `This is read-only: editing ${whyReadOnly()}`);
    }),
    h("div", {}, () => !hasText() && !isFunction() && whyAbsent(workspace, selected())),
    h("div", { class: "columns", hidden: () => !hasText() }, source, beside),
  );
}
