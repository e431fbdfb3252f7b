// A template's text as prose, with its variables marked and completed.

import { h } from "../shared/drawing/draw.js";
import { effect } from "../shared/drawing/reactive.js";
import { completion } from "./completion.js";
import { bodyRegionsOf, highlight } from "./highlight.js";
import { MarkedText } from "./marked-text.js";
import { printedBy } from "./variables.js";

/** @import { Painter } from "./marked-text.js" */

/**
 * @param {object} source
 * @param {string | (() => string)} source.label
 * @param {string} source.key
 * @param {() => string} source.text
 * @param {(text: string) => void} source.onInput
 * @param {() => string[]} source.variables Those to offer.
 * @param {() => string[]} [source.undeclared] Those to mark as a mistake.
 * @param {() => boolean} [source.isReadOnly]
 * @param {boolean} [source.isVerbatim] Whether braces are plain text.
 * @param {() => string | false} [source.placeholder]
 */
export function messageBox(source) {
  const { label, key, text, onInput, variables, undeclared, isVerbatim, placeholder } = source;
  /** @type {Painter} */
  const painter = {
    regionsOf: bodyRegionsOf,
    highlight: isVerbatim ? (line) => [line] : highlight,
  };
  const box = new MarkedText(
    { "aria-label": label, "data-key": key, placeholder },
    painter,
    onInput,
  );
  box.draw();
  effect(box, () => {
    box.text = text();
    box.readOnly = !!source.isReadOnly?.();
    markUndeclared(box, undeclared?.() ?? []);
  });
  const element = h("message-box", {}, box, !isVerbatim && completion(box, variables));
  /** Opens a pair of braces at the caret, and with it the list of names. */
  const startVariable = () => box.replace(box.field.selectionStart, box.field.selectionEnd, "{{ ");
  return Object.assign(element, { startVariable });
}

/** @param {MarkedText} box @param {string[]} names */
function markUndeclared(box, names) {
  const marks = box.lines.querySelectorAll(names.length ? ".syntax-variable" : ".undeclared");
  for (const mark of marks) {
    mark.classList.toggle("undeclared", names.includes(printedBy(mark.textContent ?? "") ?? ""));
  }
}
