// A scrolling list in which only the rows in sight exist, so its length costs nothing.

import { fill, h } from "../shared/drawing/draw.js";

// The least height of a row, as in the styles. A row is taken to have it until it is drawn.
const ROW_PIXELS = 48;
const SPARE_ROWS = 8;

/** @template {{name: string}} Item */
export class LongList {
  /** @type {Item[]} */
  items = [];
  #box;
  #rows = h("div", { class: "rows", role: "presentation" });
  #build;
  /** @type {Map<string, number>} */
  #heights = new Map();
  /** Where each row starts, and then where the last ends. */
  #tops = [0];
  #active = -1;
  #selected = "";

  /**
   * @param {HTMLElement} box An empty listbox.
   * @param {(item: Item) => HTMLElement} build
   */
  constructor(box, build) {
    this.#box = box;
    this.#build = build;
    box.append(this.#rows);
    box.addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => this.#draw()).observe(box);
  }

  /** The keyboard's row, or -1. */
  get active() {
    return this.#active;
  }

  /**
   * What was in sight stays in sight, though rows come and go above it.
   * @param {Item[]} items @param {number} active @param {string} selected A name.
   */
  show(items, active, selected) {
    const { scrollTop } = this.#box;
    const top = this.#rowAt(scrollTop);
    const [name, offset] = [this.items[top]?.name, scrollTop - this.#tops[top]];
    const wasActiveInSight = this.isInSight(this.#active);
    [this.items, this.#active, this.#selected] = [items, active, selected];
    if (!items.length) this.#heights.clear();
    this.#box.hidden = !items.length;
    this.#layOut();
    const moved = scrollTop > 0 ? items.findIndex((item) => item.name === name) : -1;
    if (moved >= 0) this.#scrollTo(this.#tops[moved] + offset);
    this.#draw();
    if (wasActiveInSight && !this.isInSight(active)) this.activate(active);
  }

  /** Puts the keyboard on a row, and brings that into sight. @param {number} index */
  activate(index) {
    this.#active = index;
    if (index < 0) return void this.#draw();
    // Drawing can show that rows are taller than was thought.
    do {
      const { scrollTop, clientHeight } = this.#box;
      const least = this.#tops[index + 1] - clientHeight;
      this.#scrollTo(Math.min(Math.max(scrollTop, least), this.#tops[index]));
    } while (this.#draw());
  }

  /** The row that is one box's height away. @param {number} index @param {1 | -1} direction */
  pageFrom(index, direction) {
    const distance = Math.max(this.#box.clientHeight - ROW_PIXELS, ROW_PIXELS);
    const found = this.#rowAt(this.#tops[Math.max(index, 0)] + direction * distance);
    return found === index ? index + direction : found;
  }

  /** @param {number} index */
  isInSight(index) {
    const { scrollTop, clientHeight } = this.#box;
    const [top, bottom] = [this.#tops[index], this.#tops[index + 1]];
    return bottom > scrollTop && top < scrollTop + clientHeight;
  }

  /** @returns {boolean} Whether a row had another height than was thought. */
  #draw() {
    const { scrollTop, clientHeight } = this.#box;
    const top = this.#rowAt(scrollTop);
    const first = Math.max(top - SPARE_ROWS, 0);
    const items = this.items.slice(first, top + Math.ceil(clientHeight / ROW_PIXELS) + SPARE_ROWS);
    fill(this.#rows, () => items.map((item, at) => this.#row(item, first + at)));
    const rows = /** @type {HTMLElement[]} */ ([...this.#rows.children]);
    const active = rows[this.#active - first];
    if (active) this.#box.setAttribute("aria-activedescendant", active.id);
    else this.#box.removeAttribute("aria-activedescendant");
    this.#rows.style.paddingTop = `${this.#tops[first]}px`;

    // A row that is hidden has no height.
    const surprises = items
      .map(({ name }, at) => ({ name, height: rows[at].offsetHeight }))
      .filter(({ name, height }) => height && height !== this.#heightOf(name));
    if (!surprises.length) return false;
    const offset = scrollTop - this.#tops[top];
    for (const { name, height } of surprises) this.#heights.set(name, height);
    this.#layOut();
    this.#scrollTo(this.#tops[top] + offset);
    return true;
  }

  /** @param {Item} item @param {number} index */
  #row(item, index) {
    const row = this.#build(item);
    row.id = `${this.#box.id}-${index}`;
    row.classList.toggle("active", index === this.#active);
    row.setAttribute("role", "option");
    row.setAttribute("aria-selected", String(item.name === this.#selected));
    row.setAttribute("aria-posinset", String(index + 1));
    row.setAttribute("aria-setsize", String(this.items.length));
    return row;
  }

  #layOut() {
    let end = 0;
    this.#tops = [0];
    for (const { name } of this.items) {
      end += this.#heightOf(name);
      this.#tops.push(end);
    }
    this.#rows.style.height = `${end}px`;
    // Padding that is left from a longer list would keep the box scrolled past the end.
    if (Number.parseFloat(this.#rows.style.paddingTop) > end) this.#rows.style.paddingTop = "0";
  }

  /** @param {string} name */
  #heightOf(name) {
    return this.#heights.get(name) ?? ROW_PIXELS;
  }

  /** @param {number} pixels */
  #rowAt(pixels) {
    const after = this.#tops.findIndex((top) => top > pixels);
    return Math.max((after < 0 ? this.items.length : after) - 1, 0);
  }

  /** Setting the same position would end a flick. @param {number} pixels */
  #scrollTo(pixels) {
    if (pixels !== this.#box.scrollTop) this.#box.scrollTop = pixels;
  }
}
