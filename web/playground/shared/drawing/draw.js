// Builds the page from elements and text nodes. Nothing is ever parsed as HTML.
//
// A view is a function that runs once, and returns an element. Whatever can change is given as a
// function: an attribute's value, or all of an element's content.
//
// Content that is built again is only a pattern, which the page is edited to match, so focus,
// selection, scrolling and open `details` stay. A listener in such content must therefore find its
// element through its event. An element that was made elsewhere, or has functions of its own, is
// placed as it is; return it directly, since wrapping it in a new element would move it.

import { derived, effect, untracked } from "./reactive.js";

/** @typedef {Node | string | false | 0 | null | undefined} Child */
/** @typedef {Child | Child[]} Content */
/** @typedef {Content[] | [() => Content]} Contents What follows an element's attributes. */
/** @typedef {Record<string, unknown>} Attributes */

/** @type {WeakSet<Node>} The elements that may be edited to match a pattern, or be one. */
const editable = new WeakSet();
/** @type {WeakMap<EventTarget, Attributes>} */
const listeners = new WeakMap();
let isBuilding = false;

/**
 * `on…` keys are listeners, and the rest attributes; one that is false or missing is left out.
 * @template {keyof HTMLElementTagNameMap | `${string}-${string}`} Tag
 * @param {Tag} tag @param {Attributes} [attributes] @param {Contents} content
 * @returns {Tag extends keyof HTMLElementTagNameMap ? HTMLElementTagNameMap[Tag] : HTMLElement}
 */
export function h(tag, attributes = {}, ...content) {
  const element = document.createElement(tag);
  if (isBuilding) editable.add(element);
  /** @param {() => void} draw */
  const keepCurrent = (draw) => {
    editable.delete(element);
    effect(element, draw);
  };
  listen(element, attributes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) continue;
    if (typeof value === "function") keepCurrent(() => setAttribute(element, name, value()));
    else setAttribute(element, name, value);
  }
  const [build] = content;
  if (typeof build === "function") keepCurrent(() => fill(element, build));
  else for (const node of nodesOf(content)) element.append(node);
  return /** @type {any} */ (element);
}

/**
 * Edits `parent` to hold what `build` gives. If the focused element has to be replaced, the focus
 * and its selection go to the element with the same `data-key`.
 * @param {Element} parent @param {() => Content} build
 */
export function fill(parent, build) {
  const before = /** @type {HTMLInputElement | null} */ (document.activeElement);
  const key = parent.contains(before) ? before?.dataset.key : undefined;
  const [start, end] = [before?.selectionStart, before?.selectionEnd];
  matchChildren(parent, nodesOf([building(true, build)]));
  if (key === undefined || document.activeElement === before) return;
  /** @type {HTMLInputElement | null} */
  const after = parent.querySelector(`[data-key="${CSS.escape(key)}"]`);
  after?.focus({ preventScroll: true });
  if (start != null && after?.selectionStart != null) after.setSelectionRange(start, end ?? start);
}

/**
 * A view with state of its own, which is made anew only when `key` gives other data.
 * @template Key, View @param {() => Key} key @param {(key: Key) => View} make
 */
export function madeFor(key, make) {
  const current = derived(key);
  return derived(() => makeOnce(make, current()));
}

/**
 * A view for each item, kept for as long as an item has its key.
 * @template Item, View
 * @param {() => Item[]} items @param {(item: Item, index: number) => unknown} keyOf
 * @param {(item: () => Item) => View} make It is given the last item that had the key.
 */
export function madeForEach(items, keyOf, make) {
  const byKey = derived(() => new Map(items().map((item, at) => [keyOf(item, at), item])));
  /** @type {Map<unknown, View>} */
  let views = new Map();
  /** @param {[unknown, Item]} entry @returns {[unknown, View]} */
  const viewFor = ([key, first]) => {
    const latest = (last = first) => byKey().get(key) ?? last;
    return [key, views.get(key) ?? makeOnce(make, derived(latest))];
  };
  return derived(() => {
    views = new Map([...byKey()].map(viewFor));
    return [...views.values()];
  });
}

/** @template Input, View @param {(input: Input) => View} make @param {Input} input */
function makeOnce(make, input) {
  return building(false, () => untracked(() => make(input)));
}

/** @template T @param {boolean} value @param {() => T} run */
function building(value, run) {
  const outer = isBuilding;
  isBuilding = value;
  try {
    return run();
  } finally {
    isBuilding = outer;
  }
}

/** @param {unknown[]} content @returns {Node[]} */
function nodesOf(content) {
  const children = content.flat().filter(Boolean);
  return children.map((child) => (child instanceof Node ? child : new Text(String(child))));
}

/** @param {Element} parent @param {Node[]} wanted */
function matchChildren(parent, wanted) {
  const present = [...parent.childNodes];
  const spare = Map.groupBy(present, kindOf);
  const nodes = new Set(wanted.map((node) => match(spare.get(kindOf(node))?.shift(), node)));
  for (const node of present) if (!nodes.has(node)) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (next && node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** A node can be edited to match one of its own kind. @param {Node} node */
function kindOf(node) {
  if (!(node instanceof HTMLElement)) return "text";
  // The page's policy forbids copying a `style` attribute.
  const isEditable = editable.has(node) && !node.hasAttribute("style");
  return isEditable ? `<${node.localName}> ${node.dataset.key}` : node;
}

/** @param {Node | undefined} node @param {Node} pattern @returns {Node} */
function match(node, pattern) {
  if (!node || node === pattern) return pattern;
  if (node instanceof Text && pattern instanceof Text && node.data !== pattern.data) {
    // Appended if it has only grown, so that a selection in it lasts.
    if (pattern.data.startsWith(node.data)) node.appendData(pattern.data.slice(node.length));
    else node.data = pattern.data;
  }
  if (node instanceof Element && pattern instanceof Element) {
    for (const name of [...node.getAttributeNames(), ...pattern.getAttributeNames()]) {
      if (name !== "open") setAttribute(node, name, pattern.getAttribute(name));
    }
    // Once the user has chosen an option, the attribute alone no longer selects one.
    if (node instanceof HTMLOptionElement) node.selected = node.defaultSelected;
    listen(node, listeners.get(pattern) ?? {});
    matchChildren(node, [...pattern.childNodes]);
  }
  return node;
}

/** @param {Element} element @param {string} name @param {unknown} value */
function setAttribute(element, name, value) {
  const text = value === true ? "" : String(value);
  if (value === false || value == null) element.removeAttribute(name);
  else if (element.getAttribute(name) !== text) element.setAttribute(name, text);
}

/** @param {Element} element @param {Attributes} attributes */
function listen(element, attributes) {
  listeners.set(element, attributes);
  for (const name of Object.keys(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), dispatch);
  }
}

/** @this {Element} @param {Event} event */
function dispatch(event) {
  const listener = listeners.get(this)?.[`on${event.type}`];
  if (typeof listener === "function") listener(event);
}
