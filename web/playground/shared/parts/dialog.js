// A modal form. Its content scrolls, and its buttons stay in view.

import { h } from "../drawing/draw.js";
import { changed } from "../drawing/reactive.js";
import { button, div } from "./elements.js";

/** @import { Child, Content } from "../drawing/draw.js" */

/**
 * @typedef {object} Action
 * @property {HTMLButtonElement} submit
 * @property {() => void} onSubmit
 * @property {HTMLButtonElement} [cancel]
 * @property {Child[]} [summary] What stays in view with the buttons.
 */

const SCROLLING_PARTS = ".content, .outcome, .problem, .moves";
/** A part takes the focus while it overflows, so that the keyboard can scroll it. */
const scrollers = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    if (target.scrollHeight > target.clientHeight) target.setAttribute("tabindex", "0");
    else target.removeAttribute("tabindex");
  }
});

/**
 * Closing it, by Escape too, removes it and returns the focus to where it was.
 * @param {string | (() => string)} title @param {Child[]} content @param {Action} [action]
 */
export function openDialog(title, content, action) {
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    action?.onSubmit();
  };
  const cancel = action?.cancel ?? button(action ? "Cancel" : "Close", () => {});
  cancel.addEventListener("click", () => dialog.close());
  const buttons = div("buttons", cancel, action?.submit);
  // A focused field would bring up a phone's keyboard, over the buttons.
  const isSummaryFirst = !!action?.summary && matchMedia("(pointer: coarse)").matches;
  const onclose = () => {
    for (const part of dialog.querySelectorAll(SCROLLING_PARTS)) scrollers.unobserve(part);
    dialog.remove();
    // For whatever tracks `dialog.open`, or waits for the dialog's removal.
    changed();
  };
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose },
    h(
      "form",
      { onsubmit },
      h(
        "h2",
        isSummaryFirst ? { tabindex: -1, autofocus: true } : {},
        /** @type {Content} */ (title),
      ),
      div("content", content),
      div("foot", action?.summary, buttons),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  for (const part of dialog.querySelectorAll(SCROLLING_PARTS)) scrollers.observe(part);
  return dialog;
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}
