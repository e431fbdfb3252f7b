// The dialog that adds some inputs, and what came of them, to the prompt's draft as a case.

import { baseOf, loadDraft, saveDraft } from "../shared/drafts/drafts.js";
import { appliedDraft } from "../shared/drafts/form-edits.js";
import { fill, h } from "../shared/drawing/draw.js";
import { modelsOf } from "../shared/models/model-controls.js";
import { openDialog } from "../shared/parts/dialog.js";
import { notice, remark, someOf, submitButton } from "../shared/parts/elements.js";
import { toast } from "../shared/parts/toast.js";
import { attempt } from "../shared/state/tasks.js";
import { targetFor } from "../shared/writes/labels.js";
import { checkedEdit } from "./case-check.js";
import { CaseFields } from "./case-fields.js";

/** @import { Selected } from "../shared/state/selection.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { Case } from "./case-check.js" */

/**
 * The user may drop each of its assertions. `files` names the arguments for which a file was
 * chosen, and `note` is shown above the fields.
 * @typedef {Partial<Case> & {files?: string[], note?: string}} Found
 */

const TITLE = "Save as a case";

/** @param {Workspace} workspace @param {Selected} selected @param {Found} found */
export function askToSaveCase(workspace, selected, found) {
  const { name, at } = selected;
  const reason = whyNot(workspace, selected, found);
  if (reason) return void openDialog(TITLE, [notice("info", reason)]);
  const base = baseOf(selected, at);
  const served = { text: base.text, base, label: at };
  const fields = new CaseFields(found, modelsOf(workspace).length > 0);
  const outcome = h("div", { role: "alert" });
  const submit = submitButton("Save");
  let isChecking = false;
  /** @type {string | undefined} The edit whose faults the user has been shown. */
  let warnedOf;

  /** @param {"error" | "warning"} tone @param {string} text */
  const say = (tone, text) => fill(outcome, () => notice(tone, text));

  /** @param {Case} added */
  async function check(added) {
    await appliedDraft(name);
    const before = loadDraft(name);
    if (before?.unapplied) throw new Error("Your last edits in Write are not in the draft yet.");
    return {
      before,
      ...(await checkedEdit(workspace, name, before ?? served, added, found.vars ?? {})),
    };
  }

  async function onSubmit() {
    if (isChecking) return;
    if (!workspace.isConnected) return say("error", `${workspace.whyStale}, so nothing was saved.`);
    const added = fields.value;
    fill(outcome, () => remark("Checking the case…"));
    isChecking = true;
    const { value: edit, error } = await attempt(check(added));
    isChecking = false;
    if (!dialog.open) return;
    if (error) return say("error", error.message);
    // The draft or the fields may have changed during the check.
    const isOvertaken = JSON.stringify(added) !== JSON.stringify(fields.value);
    if (isOvertaken || loadDraft(name) !== edit.before) return onSubmit();
    if (edit.faults.length && warnedOf !== edit.text) {
      warnedOf = edit.text;
      submit.textContent = "Save anyway";
      return say("warning", `This case may fail: ${edit.faults.join("; ")}`);
    }
    saveDraft(name, { ...(edit.before ?? served), text: edit.text });
    dialog.close();
    toast("The case is in your draft. Run it in Test.");
  }

  const present = loadDraft(name);
  const label = workspace.hasStore ? ` for ${targetFor(workspace, present?.label ?? at)}` : "";
  const where = `The case goes into ${present ? "your" : "a new"} draft${label}${holding(found)}.`;
  const content = [found.note && notice("info", found.note), ...fields.elements, remark(where)];
  const dialog = openDialog(TITLE, content, { submit, onSubmit, summary: [outcome] });
  dialog.addEventListener("input", () => {
    warnedOf = undefined;
    submit.textContent = "Save";
    fill(outcome, () => []);
  });
}

/** @param {Found} found */
function holding({ vars = {}, tool_results = {} }) {
  const [inputs, tools] = [vars, tool_results].map((each) =>
    Object.keys(each).map((name) => `“${name}”`),
  );
  const parts = [
    inputs.length && `what you entered for ${someOf(inputs)}`,
    tools.length && `the result of ${someOf(tools)}`,
  ].filter(Boolean);
  return parts.length ? `, with ${parts.join(", and ")}` : "";
}

/** @param {Workspace} workspace @param {Selected} selected @param {Found} found */
function whyNot(workspace, { text }, { files = [] }) {
  if (text === undefined) return "This prompt is a Python function, so it cannot have cases.";
  const reason = workspace.whyNot("write");
  if (reason) return `Saving a case ${reason}`;
  const [file] = files;
  return (
    file &&
    `A draft cannot hold the file chosen for ${file}. Give a URL, or put the file in the prompt's folder and write the case there, with ${file}: file://PATH.`
  );
}
