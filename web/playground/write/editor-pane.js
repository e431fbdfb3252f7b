// The text that is being edited, as a form or as its source, with what is wrong with it.

import { usedPartials } from "../partials/used-partials.js";
import { saveDraft } from "../shared/drafts/drafts.js";
import { lastReply } from "../shared/drafts/form-edits.js";
import { h, madeFor } from "../shared/drawing/draw.js";
import { derived, drawNow, effect, observed, untracked } from "../shared/drawing/reactive.js";
import { button, div } from "../shared/parts/elements.js";
import { recall, remember } from "../shared/state/storage.js";
import { CodeEditor } from "./code-editor.js";
import { diagnostics } from "./diagnostics.js";
import { promptForm, unappliedNotice } from "./form/prompt-form.js";

/** @import { Argument, Problem } from "../../dist/client.js" */
/** @import { Draft } from "../shared/drafts/drafts.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

/**
 * @param {Workspace} workspace @param {string} name
 * @param {object} source
 * @param {() => Draft | undefined} source.edited The draft, or else what is served.
 * @param {() => string | undefined} source.servedText
 * @param {() => string} source.file
 * @param {() => boolean} source.isReadOnly
 * @param {() => boolean} source.hasMarkers Whether a merge is unfinished.
 * @param {() => Argument[]} source.compiled
 * @param {() => Argument[]} source.served
 * @param {() => string[] | undefined} source.paths
 * @param {() => Problem[]} source.problems
 * @param {HTMLElement} source.tools
 * @param {HTMLElement} source.foot
 */
export function editorPane(workspace, name, source) {
  const { edited, servedText, file, isReadOnly, hasMarkers, compiled, served, problems } = source;
  const state = observed({ isSource: recall("editor") === "source" });
  const own = derived(() => problems().filter((problem) => problem.file === file()));
  /** @param {string | undefined} text */
  const isUnchanged = (text) => text === servedText() && text === edited()?.base?.text;

  const editor = new CodeEditor((text) => {
    const before = edited();
    if (before) saveDraft(name, isUnchanged(text) ? undefined : { ...before, text });
  });
  effect(editor, () => {
    editor.hidden = !state.isSource;
    if (!state.isSource) return;
    editor.text = edited()?.text ?? "";
    editor.readOnly = isReadOnly() || !!edited()?.unapplied;
    editor.mark(own());
  });
  // The markers of a merge can be anywhere, even between two messages.
  effect(editor, () => {
    if (hasMarkers()) state.isSource = true;
  });
  // Edits of the form that lead back to the served text leave no draft.
  effect(editor, () => {
    const text = lastReply(name)?.text;
    untracked(() => {
      const { text: now, unapplied } = edited() ?? {};
      if (text && text === now && !unapplied && isUnchanged(text)) saveDraft(name, undefined);
    });
  });

  /** @param {number} line */
  function showSource(line) {
    state.isSource = true;
    drawNow();
    editor.show(line);
  }
  const form = madeFor(
    () => !state.isSource,
    (isShown) =>
      isShown
        ? promptForm(workspace, name, {
            edited,
            isReadOnly,
            compiled,
            served,
            paths: source.paths,
            problems: own,
            showSource,
          })
        : undefined,
  );

  /** @param {string} text @param {boolean} isSource */
  const choice = (text, isSource) => {
    const choose = () => {
      state.isSource = isSource;
      remember("editor", isSource ? "source" : "form");
    };
    return button(text, choose, {
      "aria-pressed": () => String(state.isSource === isSource),
      disabled: () => !isSource && hasMarkers(),
    });
  };
  const choices = h("div", { class: "segmented", role: "group", "aria-label": "Edit as" }, [
    choice("Form", false),
    choice("Source", true),
  ]);
  const listed = diagnostics(name, {
    problems: () => problems().filter((each) => !form()?.offersToMend(each)),
    file,
    edited,
    placeOf: (line) =>
      form()?.placeOf(line) ?? { title: `Line ${line}`, show: () => showSource(line) },
  });
  return h("section", { class: "pane editor-pane" }, [
    div("pane-head", h("h2", {}, "Prompt"), source.tools, choices),
    editor,
    div("form-place", () => form()?.element),
    usedPartials(workspace, () => edited()?.text, problems),
    listed,
    h("div", { class: "advice", role: "status" }, () =>
      unappliedNotice(workspace, name, state.isSource),
    ),
    source.foot,
  ]);
}
