// A modal form.

import { button, h } from "./dom.js";

/** @import { Child } from "./dom.js" */

/**
 * Closing it, by Escape too, removes it and returns the focus to where it was.
 * @param {string} title
 * @param {Child[]} content
 * @param {{submit: HTMLButtonElement, onSubmit: () => void}} [action]
 */
export function openDialog(title, content, action) {
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    action?.onSubmit();
  };
  const cancel = button(action ? "Cancel" : "Close", () => dialog.close());
  const buttons = h("div", { class: "buttons" }, cancel, action?.submit);
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    h("form", { onsubmit }, h("h2", {}, title), content, buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
