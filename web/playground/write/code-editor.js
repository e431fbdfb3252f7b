// A real textarea, made transparent, over a coloured copy of its lines. Undo, selection and
// screen readers are therefore the browser's own.

import { h } from "../shared/drawing/draw.js";
import { div } from "../shared/parts/elements.js";
import { highlight, regionsOf } from "./highlight.js";

/** @import { Problem } from "../../dist/client.js" */

export class CodeEditor extends HTMLElement {
  #lines = h("div", { class: "lines", "aria-hidden": "true" });
  #field = h("textarea", { "aria-label": "Source", spellcheck: "false", autocapitalize: "off" });
  /** @type {string[]} What each drawn line was drawn from. */
  #drawn = [];

  /** @param {(text: string) => void} onInput */
  constructor(onInput) {
    super();
    this.#field.addEventListener("input", () => {
      this.#draw();
      onInput(this.text);
    });
    this.append(div("sheet", this.#lines, this.#field));
  }

  get text() {
    return this.#field.value;
  }

  set text(text) {
    const field = this.#field;
    if (text === field.value) return;
    const { selectionStart, selectionEnd } = field;
    field.value = text;
    field.setSelectionRange(selectionStart, selectionEnd);
    this.#draw();
  }

  /** @param {boolean} isReadOnly */
  set readOnly(isReadOnly) {
    this.#field.readOnly = isReadOnly;
  }

  /** @param {Problem[]} problems */
  mark(problems) {
    for (const line of this.#lines.querySelectorAll("[data-problem]"))
      line.removeAttribute("data-problem");
    for (const { line, severity } of problems)
      this.#lines.children[line - 1]?.setAttribute("data-problem", severity);
  }

  /** @param {number} line */
  show(line) {
    const before = this.text.split("\n", line - 1);
    const offset = before.reduce((sum, each) => sum + each.length + 1, 0);
    this.#field.setSelectionRange(offset, offset);
    this.#field.focus({ preventScroll: true });
    this.#lines.children[line - 1]?.scrollIntoView({ block: "nearest" });
  }

  /** Only the lines between the first and the last that differ. */
  #draw() {
    const lines = this.text.split("\n");
    const regions = regionsOf(lines);
    const [before, after] = [this.#drawn, lines.map((line, index) => `${regions[index]} ${line}`)];
    const shortest = Math.min(before.length, after.length);
    let [start, tail] = [0, 0];
    while (start < shortest && before[start] === after[start]) start++;
    while (tail < shortest - start && before.at(-1 - tail) === after.at(-1 - tail)) tail++;

    const stale = new Range();
    stale.setStart(this.#lines, start);
    stale.setEnd(this.#lines, before.length - tail);
    stale.deleteContents();
    const fresh = new DocumentFragment();
    for (let index = start; index < after.length - tail; index++) {
      fresh.append(h("div", {}, highlight(lines[index], regions[index])));
    }
    stale.insertNode(fresh);
    this.#drawn = after;
  }
}

customElements.define("code-editor", CodeEditor);
