// Keeps the focus, and what is being typed, while the view that has them is made anew.

import { h } from "../drawing/draw.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement} TextField */

const CONTROLS = "main :is(a, button, input, select, summary, textarea)";
const GIVE_UP_MS = 10_000;

/**
 * Call it just before the view goes. Until the new view has the same control, an unseen copy takes
 * the keys, since the new one may have to wait for the server.
 */
export function keepTyping() {
  const before = document.activeElement;
  if (!(before instanceof HTMLElement) || !before.matches(CONTROLS)) return;
  const [kind, field] = [kindOf(before), isTextField(before) ? before : undefined];
  const place = controlsOf(kind).indexOf(before);
  const text = field?.value ?? "";
  const standIn = h("textarea", { class: "unseen", "aria-label": "Loading", readonly: !field });
  document.body.append(standIn);
  if (field) copyText(field, standIn);
  standIn.focus({ preventScroll: true });

  const deadline = performance.now() + GIVE_UP_MS;
  function handOver() {
    const after = before?.isConnected ? undefined : controlsOf(kind)[place];
    const isReady = after && (!isTextField(after) || after.value === text);
    if (!isReady && performance.now() < deadline) return void requestAnimationFrame(handOver);
    if (document.activeElement === standIn) (after ?? /** @type {HTMLElement} */ (before)).focus();
    if (isReady && isTextField(after)) {
      copyText(standIn, after);
      if (after.value !== text) after.dispatchEvent(new InputEvent("input", { bubbles: true }));
    }
    standIn.remove();
  }
  requestAnimationFrame(handOver);
}

/** What tells a control from the others. @param {HTMLElement} control */
function kindOf(control) {
  const label = /** @type {TextField} */ (control).labels?.[0]?.textContent;
  return `${control.localName} ${control.ariaLabel ?? label ?? control.dataset.key}`;
}

/** @param {string} kind */
function controlsOf(kind) {
  const all = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(CONTROLS)]);
  return all.filter((each) => each.checkVisibility() && kindOf(each) === kind);
}

/** @param {HTMLElement} control @returns {control is TextField} */
function isTextField(control) {
  return typeof (/** @type {TextField} */ (control).selectionStart) === "number";
}

/** With its selection. @param {TextField} from @param {TextField} to */
function copyText(from, to) {
  if (to.value !== from.value) to.value = from.value;
  to.setSelectionRange(from.selectionStart, from.selectionEnd);
}
