import { observed } from "../shared/drawing/reactive.js";
import { button } from "../shared/parts/elements.js";

/** A place in something that the server gives a page at a time. */
export class Pager {
  /** @type {string[]} Of each page after the first, up to the present one. */
  cursors = [];

  constructor() {
    observed(this);
  }

  get cursor() {
    return this.cursors.at(-1);
  }

  /** @param {string} back @param {string} forward @param {string | undefined} nextCursor */
  buttons(back, forward, nextCursor) {
    /** @param {string} text @param {string[]} cursors */
    const turn = (text, cursors) =>
      button(text, ({ target }) => {
        this.cursors = cursors;
        /** @type {Element} */ (target).closest(".pane")?.scrollIntoView();
      });
    return [
      this.cursor && turn(back, this.cursors.slice(0, -1)),
      nextCursor && turn(forward, [...this.cursors, nextCursor]),
    ];
  }
}
