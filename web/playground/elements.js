// Builds the page from elements and text nodes. Nothing is ever parsed as HTML.

/** @typedef {Node | string | false | 0 | null | undefined} Child */

const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const NAMES_SHOWN = 5;

/**
 * `on…` keys are listeners, and the rest attributes; one that is false or missing is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, unknown>} [attributes]
 * @param {...(Child | Child[])} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    } else if (value !== false && value != null) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  fill(element, children.flat());
  return element;
}

/** @param {Element} parent @param {Child | Child[]} children */
export function fill(parent, children) {
  parent.replaceChildren();
  for (const child of [children].flat()) if (child) parent.append(child);
}

/** @type {WeakMap<Element, string>} */
const signatures = new WeakMap();

/**
 * Builds `parent`'s children again, but only if `inputs` differ from the last time. Focus and
 * selection return to the element with the same `data-key`.
 * @param {Element} parent @param {unknown} inputs @param {() => Child | Child[]} build
 */
export function redraw(parent, inputs, build) {
  const signature = JSON.stringify([inputs]);
  if (signatures.get(parent) === signature) return;
  signatures.set(parent, signature);
  const before = /** @type {HTMLInputElement | null} */ (document.activeElement);
  const key = parent.contains(before) ? before?.dataset.key : undefined;
  const [start, end] = [before?.selectionStart, before?.selectionEnd];
  fill(parent, build());
  if (key === undefined) return;
  /** @type {HTMLInputElement | null} */
  const after = parent.querySelector(`[data-key="${CSS.escape(key)}"]`);
  after?.focus({ preventScroll: true });
  if (start != null && after?.selectionStart != null) after.setSelectionRange(start, end ?? start);
}

/** @param {string} text @param {() => void} onclick @param {Record<string, unknown>} [more] */
export function button(text, onclick, more = {}) {
  return h("button", { type: "button", "data-key": text, onclick, ...more }, text);
}

/** @param {string} text @param {HTMLElement} control */
export function labelled(text, control) {
  control.setAttribute("aria-label", text);
  return h("label", { class: "labelled" }, h("span", {}, text), control);
}

/** @param {[value: string, text: string][]} choices @param {string} chosen */
export function options(choices, chosen) {
  return choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
}

/** @param {"info" | "warning" | "error"} tone @param {...(Child | Child[])} content */
export function notice(tone, ...content) {
  return h("div", { class: `notice ${tone}` }, ...content);
}

/** @param {string} title @param {...Child} advice */
export function emptyState(title, ...advice) {
  return h("div", { class: "empty" }, h("h2", {}, title), ...advice);
}

/** @param {string} title @param {Child | Child[]} tools @param {...Child} content */
export function pane(title, tools, ...content) {
  const head = h("div", { class: "pane-head" }, h("h2", {}, title), tools);
  return h("section", { class: "pane" }, head, ...content);
}

/** @param {string} time In ISO 8601. */
export function timeView(time) {
  return h("time", { datetime: time }, TIME.format(new Date(time)));
}

/** The first few, and how many more there are. @param {string[]} names @param {number} [total] */
export function someOf(names, total = names.length) {
  const shown = names.slice(0, NAMES_SHOWN);
  const more = total - shown.length;
  return shown.join(", ") + (more > 0 ? ` and ${more.toLocaleString("en")} more` : "");
}

/** @param {number} number @param {string} noun */
export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}
