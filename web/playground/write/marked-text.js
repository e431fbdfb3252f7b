// A real textarea, made transparent, over a coloured copy of its lines. Undo, selection and
// screen readers are therefore the browser's own.

import { h } from "../shared/drawing/draw.js";
import { div } from "../shared/parts/elements.js";

/** @import { Attributes } from "../shared/drawing/draw.js" */
/** @import { Region } from "./highlight.js" */

/**
 * @typedef {object} Painter
 * @property {(lines: string[]) => Region[]} regionsOf
 * @property {(line: string, region: Region) => (Node | string)[]} highlight
 */

export class MarkedText extends HTMLElement {
  lines = h("div", { class: "lines", "aria-hidden": "true" });
  /** @type {string[]} What each drawn line was drawn from. */
  #drawn = [];
  #painter;

  /** @param {Attributes} attributes Of the textarea. @param {Painter} painter @param {(text: string) => void} onInput */
  constructor(attributes, painter, onInput) {
    super();
    this.#painter = painter;
    this.field = h("textarea", attributes);
    this.field.addEventListener("input", () => {
      this.draw();
      onInput(this.text);
    });
    this.append(div("sheet", this.lines, this.field));
  }

  get text() {
    return this.field.value;
  }

  set text(text) {
    const { field } = this;
    if (text === field.value) return;
    const { selectionStart, selectionEnd } = field;
    field.value = text;
    field.setSelectionRange(selectionStart, selectionEnd);
    this.draw();
  }

  /** @param {boolean} isReadOnly */
  set readOnly(isReadOnly) {
    this.field.readOnly = isReadOnly;
  }

  /** Types `text` in place of a range, as one step that the browser can undo. @param {number} start @param {number} end @param {string} text */
  replace(start, end, text) {
    this.field.focus();
    this.field.setSelectionRange(start, end);
    document.execCommand("insertText", false, text);
  }

  /** Where the character at `offset` is on the screen. @param {number} offset */
  placeOf(offset) {
    const before = this.text.slice(0, offset).split("\n");
    const line = this.lines.children[before.length - 1];
    const texts = document.createTreeWalker(line, NodeFilter.SHOW_TEXT);
    let left = before[before.length - 1].length;
    for (let node = texts.nextNode(); node instanceof Text; node = texts.nextNode()) {
      if (left < node.length) {
        const range = new Range();
        range.setStart(node, left);
        range.setEnd(node, left + 1);
        return range.getBoundingClientRect();
      }
      left -= node.length;
    }
    return line.getBoundingClientRect();
  }

  /** Only the lines between the first and the last that differ. */
  draw() {
    const lines = this.text.split("\n");
    const regions = this.#painter.regionsOf(lines);
    const [before, after] = [this.#drawn, lines.map((line, index) => `${regions[index]} ${line}`)];
    const shortest = Math.min(before.length, after.length);
    let [start, tail] = [0, 0];
    while (start < shortest && before[start] === after[start]) start++;
    while (tail < shortest - start && before.at(-1 - tail) === after.at(-1 - tail)) tail++;

    const stale = new Range();
    stale.setStart(this.lines, start);
    stale.setEnd(this.lines, before.length - tail);
    stale.deleteContents();
    const fresh = new DocumentFragment();
    for (let index = start; index < after.length - tail; index++) {
      fresh.append(h("div", {}, this.#painter.highlight(lines[index], regions[index])));
    }
    stale.insertNode(fresh);
    this.#drawn = after;
  }
}

customElements.define("marked-text", MarkedText);
