// The dialog that starts a partial.

import { saveDraft } from "../shared/drafts/drafts.js";
import { fill, h } from "../shared/drawing/draw.js";
import { openDialog } from "../shared/parts/dialog.js";
import { labelled, notice, remark, submitButton } from "../shared/parts/elements.js";
import { attempt } from "../shared/state/tasks.js";
import { labelInView } from "./copies.js";
import { draftOfPartial, keyOf, partialLink, partialPaths } from "./partial-drafts.js";

/** @import { Workspace } from "../shared/state/workspace.js" */

const ABOUT =
  "A partial is text that several prompts share, such as a tone of voice. Change it once, and they all change.";

/**
 * @param {Workspace} workspace
 * @param {{text?: string, onCreated?: (path: string) => void}} [options] Without `onCreated`, it opens.
 */
export function askForPartial(workspace, { text = "", onCreated } = {}) {
  const reason = workspace.whyNot("write");
  if (reason) return void openDialog("New partial", [notice("info", `Writing one ${reason}`)]);
  const field = h("input", {
    required: true,
    placeholder: "tone",
    autocomplete: "off",
    autocapitalize: "off",
  });
  const refusal = h("div", { role: "alert" });
  const refuse = (/** @type {string} */ why) => fill(refusal, () => notice("error", why));

  async function onSubmit() {
    const path = pathFor(field.value);
    if (!path) return refuse("Use letters, digits and dashes, as in tone or support/sign-off.");
    if (!workspace.isConnected) return refuse(`${workspace.whyStale}.`);
    const label = labelInView(workspace);
    const { value, error } = await attempt(workspace.client.partial(path));
    if (!dialog.open) return;
    if (error) return refuse(error.message);
    // Two names that differ only in case are one file on some computers.
    const isSame = (/** @type {string} */ other) => other.toLowerCase() === path.toLowerCase();
    const taken = value.labels.length ? path : partialPaths(workspace).find(isSame);
    if (taken) return refuse(`There is already a partial named ${taken}.`);
    startPartial(path, label, text);
    dialog.close();
    if (onCreated) onCreated(path);
    else location.hash = partialLink(path);
  }

  const content = [remark(ABOUT), labelled("Name", field), refusal];
  const dialog = openDialog("New partial", content, { submit: submitButton("Create"), onSubmit });
}

/** @param {string} path @param {string} label */
export function startPartial(path, label, text = "") {
  if (!draftOfPartial(path)) saveDraft(keyOf(path), { text, label, base: { text: "", label } });
}

/** Whether the dialog could have made it. The server refuses drafts that bring a bad path. @param {string} path */
export function isGoodPath(path) {
  return !!path && pathFor(path) === path;
}

/** A leading `_` keeps the file from being served as a prompt. @param {string} typed */
function pathFor(typed) {
  const parts = typed.trim().normalize().replace(/\s+/g, "-").split("/");
  if (!parts.every((part) => /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]{0,99}$/u.test(part))) return "";
  if (!parts.some((part) => part.startsWith("_"))) parts.push(`_${parts.pop()}`);
  const path = parts.join("/");
  return /\.[a-z][a-z0-9]*$/i.test(path) ? path : `${path}.md`;
}
