// Offers variables' names while one is being typed between braces.

import { h } from "../shared/drawing/draw.js";
import { drawNow, effect, observed, whenRemoved } from "../shared/drawing/reactive.js";
import { randomId } from "../shared/state/tasks.js";

/** @import { MarkedText } from "./marked-text.js" */
/** @typedef {{start: number, end: number, closing: string, names: string[]}} Offer */

const BEFORE = /(\{\{-?|\{%-?\s*(?:if|elif|if not|for [^%]* in)(?= )) *([\p{L}_][\p{L}\p{N}_]*)?$/u;
const AFTER = /^[\p{L}\p{N}_]*( *(?:[.|[][^{}\n]*)?-?[%}]\})?/u;
const REACH = 200;
const MOST_OFFERED = 8;

const lists = observed({ open: "" });

/** While a name is being chosen, its braces are unfinished, which is no error to report. */
export function isCompleting() {
  return !!lists.open;
}

/**
 * The list, to be placed in a positioned element that also holds `box`.
 * @param {MarkedText} box @param {() => string[]} variables
 */
export function completion(box, variables) {
  const [{ field }, id] = [box, `names-${randomId()}`];
  /** @type {{offer?: Offer, active: number}} */
  const state = observed({ offer: undefined, active: 0 });
  const close = () => {
    state.offer = undefined;
    if (lists.open === id) lists.open = "";
  };

  function open() {
    state.offer = offerAt(field.value, field.selectionEnd, variables());
    state.active = 0;
    if (!state.offer) return close();
    lists.open = id;
    drawNow();
    const [at, frame] = [box.placeOf(state.offer.start - 1), box.getBoundingClientRect()];
    const left = Math.min(at.left - frame.left, frame.width - list.offsetWidth);
    list.style.left = `${Math.max(left, 0)}px`;
    list.style.top = `${at.bottom - frame.top + 4}px`;
    list.scrollIntoView({ block: "nearest" });
  }

  /** @param {string} name */
  function accept(name) {
    if (!state.offer) return;
    const { start, end, closing } = state.offer;
    box.replace(start, end, ` ${name}${closing}`);
    close();
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const { offer, active } = state;
    if (!offer || event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: offer.names.length - 1 }[event.key];
    if (step !== undefined) state.active = (active + step) % offer.names.length;
    else if (event.key === "Escape") close();
    else if (["Enter", "Tab"].includes(event.key) && !event.shiftKey) accept(offer.names[active]);
    else return /^(Arrow|Home|End|Page)/.test(event.key) && close();
    event.preventDefault();
  }

  /** @param {string} name @param {number} index */
  const option = (name, index) =>
    h(
      "li",
      {
        id: `${id}-${index}`,
        role: "option",
        "aria-selected": String(index === state.active),
        onclick: () => accept(name),
      },
      name,
      !variables().includes(name) && h("span", { class: "muted" }, " new"),
    );
  const list = h(
    "ul",
    {
      id,
      class: "completion",
      role: "listbox",
      "aria-label": "Variables",
      hidden: () => !state.offer,
      // The focus stays in the text.
      onmousedown: (/** @type {Event} */ event) => event.preventDefault(),
    },
    () => state.offer?.names.map(option),
  );

  field.setAttribute("aria-autocomplete", "list");
  field.setAttribute("aria-controls", id);
  effect(list, () => {
    if (state.offer) field.setAttribute("aria-activedescendant", `${id}-${state.active}`);
    else field.removeAttribute("aria-activedescendant");
  });
  whenRemoved(list, close);
  field.addEventListener("input", open);
  field.addEventListener("keydown", onKey);
  for (const type of ["blur", "pointerdown"]) field.addEventListener(type, close);
  return list;
}

/** @param {string} text @param {number} caret @param {string[]} known @returns {Offer | undefined} */
function offerAt(text, caret, known) {
  const before = text.slice(Math.max(caret - REACH, 0), caret).match(BEFORE);
  if (!before) return undefined;
  const [all, opener, typed = ""] = before;
  const [rest, closer = ""] = text.slice(caret, caret + REACH).match(AFTER) ?? [""];
  const lower = typed.toLowerCase();
  const found = known.filter((name) => name.toLowerCase().includes(lower));
  /** @param {string} name */
  const rank = (name) => (name === typed ? 0 : name.toLowerCase().startsWith(lower) ? 1 : 2);
  const names = found.sort((a, b) => rank(a) - rank(b)).slice(0, MOST_OFFERED);
  const isPrinted = opener.startsWith("{{");
  if (typed && isPrinted && !closer && !names.includes(typed)) names.push(typed);
  if (!names.length) return undefined;
  return {
    start: caret - all.length + opener.length,
    // Words after the caret belong to the name only if its braces are closed.
    end: closer ? caret + rest.length : caret,
    closing: closer || (isPrinted ? " }}" : " "),
    names,
  };
}
