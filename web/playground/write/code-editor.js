// A whole file, with numbered lines.

import { highlight, regionsOf } from "./highlight.js";
import { MarkedText } from "./marked-text.js";

/** @import { Problem } from "../../dist/client.js" */

const FIELD = {
  "aria-label": "Source",
  "data-key": "source",
  spellcheck: "false",
  autocapitalize: "off",
};

export class CodeEditor extends MarkedText {
  /** @param {(text: string) => void} onInput */
  constructor(onInput) {
    super(FIELD, { regionsOf, highlight }, onInput);
  }

  /** @param {Problem[]} problems */
  mark(problems) {
    for (const line of this.lines.querySelectorAll("[data-problem]"))
      line.removeAttribute("data-problem");
    for (const { line, severity } of problems)
      this.lines.children[line - 1]?.setAttribute("data-problem", severity);
  }

  /** @param {number} line */
  show(line) {
    const before = this.text.split("\n", line - 1);
    const offset = before.reduce((sum, each) => sum + each.length + 1, 0);
    this.field.setSelectionRange(offset, offset);
    this.field.focus({ preventScroll: true });
    this.lines.children[line - 1]?.scrollIntoView({ block: "nearest" });
  }
}

customElements.define("code-editor", CodeEditor);
