// A prompt's file as a form. It knows only edits; the server makes them in the text.

import { loadDraft, replaceDraft } from "../../shared/drafts/drafts.js";
import { whyRefused } from "../../shared/drafts/form-edits.js";
import { h, madeFor } from "../../shared/drawing/draw.js";
import { derived, effect } from "../../shared/drawing/reactive.js";
import { button, div, notice, remark } from "../../shared/parts/elements.js";
import { argumentsPart } from "./arguments.js";
import { casesPart } from "./cases.js";
import { detailsSection } from "./details.js";
import { byKey, focusOn } from "./fields.js";
import { FormModel } from "./form-model.js";
import { impliedBy, undeclaredIn } from "./form-variables.js";
import { blockAt, messageList, titleOf } from "./messages.js";
import { otherFiles } from "./other-files.js";
import { outputPart, toolsPart } from "./tools.js";

/** @import { Argument, Problem } from "../../../dist/client.js" */
/** @import { Draft } from "../../shared/drafts/drafts.js" */
/** @import { Workspace } from "../../shared/state/workspace.js" */

/**
 * @param {Workspace} workspace @param {string} name
 * @param {object} source
 * @param {() => Draft | undefined} source.edited The draft, or else what is served.
 * @param {() => boolean} source.isReadOnly
 * @param {() => Argument[]} source.compiled The arguments that the server last found.
 * @param {() => Argument[]} source.served Those of the version that is served.
 * @param {() => string[] | undefined} source.paths The other files that it reads.
 * @param {() => Problem[]} source.problems Those of this file.
 * @param {(line: number) => void} source.showSource
 */
export function promptForm(workspace, name, source) {
  const { edited, isReadOnly, compiled, served, problems, showSource } = source;
  const model = new FormModel(workspace, name, {
    edited,
    isReadOnly,
    otherFiles: otherFiles(workspace, source.paths),
    implied: (form) => impliedBy(form, compiled()),
  });
  const problem = derived(() => model.form()?.problem);
  const fields = madeFor(
    () => !!model.form() && !problem(),
    (isFit) =>
      isFit && allFields(workspace, model, messageList(workspace, model, problems, served)),
  );
  const lack = () => {
    const found = problem();
    if (found) {
      const open = button("Open Source", () => showSource(found.line));
      return notice("warning", `This file cannot be shown as a form: ${found.message}. `, open);
    }
    if (model.form() && model.isCurrent()) return undefined;
    const error = model.reading.error();
    const retry = button("Try again", () => model.reading.retry());
    if (error) return notice("warning", `The form is not up to date: ${error.message} `, retry);
    return !workspace.isConnected && remark("The form is waiting for the server…");
  };
  const isStuck = () => !model.isCurrent() && (!workspace.isConnected || !!model.reading.error());
  const element = h("prompt-form", { onfocusout: () => model.leaveField() }, [
    h("div", { class: "lack", role: "status" }, lack),
    h("div", { class: "fields", inert: isStuck }, fields),
    h("div", { class: "removal", role: "status" }, () => removalNotice(model)),
  ]);
  // They are fetched only while something reads them, and a rename needs them at its first key.
  effect(element, () => void model.otherFiles());

  return {
    element,
    /** Where a line of the file is in the form, if it is in a block. @param {number} line */
    placeOf(line) {
      const index = blockAt(model, line);
      const block = model.form()?.blocks[index];
      const keys = ["text", "argument", "target"].map((key) => byKey("blocks", index, key));
      return block && { title: titleOf(block, index), show: () => focusOn(...keys) };
    },
    /** Whether the form itself offers to mend this. @param {Problem} problem */
    offersToMend({ message }) {
      const form = model.form();
      const uses = form ? undeclaredIn(form).flat() : [];
      return uses.some(({ name }) =>
        message.startsWith(`'${name}' is not a declared argument; add`),
      );
    },
  };
}

/** @param {Workspace} workspace @param {FormModel} model @param {HTMLElement} messages */
function allFields(workspace, model, messages) {
  const parts = [argumentsPart, toolsPart, outputPart, casesPart].map((make) => make(model));
  for (const { element, starter, isUsed } of parts) {
    effect(element, () => {
      element.hidden = !isUsed();
      starter.hidden = isUsed();
    });
  }
  const isComplete = () => model.isReadOnly() || parts.every(({ isUsed }) => isUsed());
  return [
    messages,
    ...parts.map(({ element }) => element),
    detailsSection(workspace, model),
    h(
      "div",
      { class: "adders", hidden: isComplete },
      parts.map(({ starter }) => starter),
    ),
  ];
}

/** @param {FormModel} model */
function removalNotice(model) {
  const what = model.removed();
  const undo = () => {
    model.undoRemoval();
    focusOn(byKey("undo removal"), "textarea");
  };
  const putBack = button("Put it back", undo, { "data-key": "undo removal" });
  const others = model.removals.length - 1;
  const words = `Removed ${what}${others > 0 ? `, and ${others} more before it` : ""}.`;
  return what && notice("info", div("tools", h("span", {}, words), putBack));
}

/** Why the draft's text lacks the form's last edits.
 * @param {Workspace} workspace @param {string} name @param {boolean} isSourceShown */
export function unappliedNotice(workspace, name, isSourceShown) {
  const [draft, refusal] = [loadDraft(name), whyRefused(name)];
  if (!draft?.unapplied) return undefined;
  if (refusal) {
    const drop = () => replaceDraft(name, { ...draft, unapplied: undefined }, "dropped");
    const why = `Your last edit cannot be written into the file. ${refusal} `;
    return notice("error", why, button("Take it back", drop));
  }
  const waiting =
    "Your edits are kept in this browser, and go into the draft once the server is back.";
  if (!workspace.isConnected) return notice("info", waiting);
  return isSourceShown && notice("info", "Adding the form's last edits to this text…");
}
