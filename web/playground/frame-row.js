// One frame in the Wire: a line that opens to its text.

import { download } from "./clipboard.js";
import { button, count, h, redraw } from "./dom.js";
import { START_LENGTH } from "./frame-log.js";
import { indentJson } from "./indent-json.js";

/** @import { Frame } from "./frame-log.js" */

/** Laying out more would freeze the page, so a longer frame is only downloaded. */
const MAX_SHOWN_LENGTH = 1_000_000;

export class FrameRow {
  element;
  #frame;
  #details;
  #body = h("div");
  #wantsAll = false;

  /** @param {Frame} frame */
  constructor(frame) {
    this.#frame = frame;
    const { direction, time, summary, isError, milliseconds } = frame;
    const line = h(
      "summary",
      { class: isError && "failed" },
      h("time", { class: "muted" }, time.toLocaleTimeString("en-GB")),
      h(
        "span",
        { class: direction, role: "img", "aria-label": direction },
        direction === "sent" ? "↑" : "↓",
      ),
      h("span", { class: "what" }, summary),
      h("span", { class: "muted" }, milliseconds !== undefined && `${milliseconds.toFixed(1)} ms`),
    );
    this.#details = h("details", { ontoggle: () => this.draw() }, line, this.#body);
    this.element = h("li", {}, this.#details);
  }

  open() {
    this.#details.open = true;
  }

  /** A closed row holds no text. */
  draw() {
    const { open } = this.#details;
    const inputs = [open, this.#wantsAll, this.#frame.text.length];
    redraw(this.#body, inputs, () => open && this.#content());
  }

  #content() {
    const { text, length, isJson } = this.#frame;
    const shown = this.#wantsAll ? text : text.slice(0, START_LENGTH);
    return [
      length > START_LENGTH && this.#extent(shown.length),
      h("pre", {}, isJson ? indentJson(shown) : shown),
    ];
  }

  /** How much of a long frame is shown, and the ways to the rest. @param {number} shown */
  #extent(shown) {
    const frame = this.#frame;
    const all = count(frame.length, "character");
    const extent =
      shown < frame.length ? `The first ${shown.toLocaleString("en")} of ${all}.` : `All ${all}.`;
    if (frame.text.length < frame.length) {
      return h("p", { class: "tools muted" }, `${extent} The rest was dropped to save memory.`);
    }
    const toggle = () => {
      this.#wantsAll = !this.#wantsAll;
      this.draw();
    };
    const file = `frame-${frame.number}.${frame.isJson ? "json" : "txt"}`;
    return h(
      "p",
      { class: "tools" },
      h("span", { class: "muted" }, extent),
      frame.length <= MAX_SHOWN_LENGTH &&
        button(this.#wantsAll ? "Show less" : "Show all", toggle, { "data-key": "extent" }),
      button("Download frame", () => download(file, frame.text)),
    );
  }
}
