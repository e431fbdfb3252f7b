// The small elements and phrases that every page uses.

import { h } from "../drawing/draw.js";
import { changed, tracked } from "../drawing/reactive.js";

/** @import { Attributes, Child, Content, Contents } from "../drawing/draw.js" */

const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const NAMES_SHOWN = 5;
// A release can move every prompt, and each list in its plan stops here.
export const MOST_LISTED = 100;

/** @param {string} kind Its class. @param {Contents} content */
export function div(kind, ...content) {
  return h("div", { class: kind }, ...content);
}

/** @param {string | (() => string)} text @param {Attributes} [more] */
export function submitButton(text, more = {}) {
  return h("button", { type: "submit", class: "primary", ...more }, /** @type {Content} */ (text));
}

/** @param {string} text @param {Attributes} attributes */
export function checkbox(text, attributes) {
  return h("label", { class: "check" }, h("input", { type: "checkbox", ...attributes }), text);
}

/** A checkbox whose state is observed. @param {string} text @param {Attributes} [more] */
export function tick(text, more = {}) {
  const element = checkbox(text, { oninput: changed, ...more });
  return { element, isTicked: () => tracked(() => !!element.querySelector(":checked")) };
}

/** @param {Content[]} items */
export function bulletList(items) {
  const lines = items.map((item) => item && h("li", {}, item));
  return h("ul", {}, lines);
}

/** @param {string[]} lines */
export function boundedList(lines) {
  const more = lines.length - MOST_LISTED;
  return bulletList([...lines.slice(0, MOST_LISTED), more > 0 && `and ${figure(more)} more`]);
}

/** @param {string} text @param {(event: MouseEvent) => unknown} onclick @param {Attributes} [more] */
export function button(text, onclick, more = {}) {
  return h("button", { type: "button", "data-key": text, onclick, ...more }, text);
}

/** For a button whose place another takes, and would get a double click's second half. @param {() => void} act */
export function firstClickOnly(act) {
  return (/** @type {{detail: number}} */ { detail }) => detail < 2 && act();
}

/** @param {string} text @param {HTMLElement} control */
export function labelled(text, control) {
  control.setAttribute("aria-label", text);
  return h("label", { class: "labelled" }, h("span", {}, text), control);
}

/** @param {(string | [value: string, text: string])[]} choices @param {string} chosen */
export function options(choices, chosen) {
  return choices.map((choice) => {
    const [value, text] = typeof choice === "string" ? [choice, choice] : choice;
    return h("option", { value, selected: value === chosen }, text);
  });
}

/**
 * @param {(value: string) => void} onChoose @param {Content | (() => Content)} content
 * @param {Attributes} [more]
 */
export function select(onChoose, content, more = {}) {
  const oninput = (/** @type {{target: HTMLSelectElement}} */ { target }) => onChoose(target.value);
  return h("select", { oninput, ...more }, /** @type {Content} */ (content));
}

/** @param {"info" | "warning" | "error"} tone @param {...Content} content */
export function notice(tone, ...content) {
  return h("div", { class: `notice ${tone}` }, ...content);
}

/** A paragraph of lesser importance. @param {Contents} content */
export function remark(...content) {
  return h("p", { class: "muted" }, ...content);
}

/** @param {Contents} content */
export function muted(...content) {
  return h("span", { class: "muted" }, ...content);
}

/** @param {string} text @param {string} [tone] @param {string} [title] */
export function badge(text, tone = "", title = undefined) {
  return h("span", { class: `tag ${tone}`, title }, text);
}

/** @param {string} label */
export function labelBadge(label) {
  return h("span", { class: "tag", "data-label": label }, label);
}

/** @param {string} title @param {...Child} advice */
export function emptyState(title, ...advice) {
  return h("div", { class: "empty" }, h("h2", {}, title), ...advice);
}

/** @param {string} title @param {Content} tools @param {...Content} content */
export function pane(title, tools, ...content) {
  const head = h("div", { class: "pane-head" }, h("h2", {}, title), tools);
  return h("section", { class: "pane" }, head, ...content);
}

/** @param {string} time In ISO 8601. */
export function timeView(time) {
  return h("time", { datetime: time }, TIME.format(new Date(time)));
}

/** The first few, and how many more there are. @param {string[]} names */
export function someOf(names) {
  const more = names.length - NAMES_SHOWN;
  return names.slice(0, NAMES_SHOWN).join(", ") + (more > 0 ? ` and ${figure(more)} more` : "");
}

/** @param {number} number */
export function figure(number) {
  return number.toLocaleString("en");
}

/** @param {number} number @param {string} noun */
export function count(number, noun) {
  return `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
}
