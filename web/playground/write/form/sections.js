// The form's frames: a section, a card that opens, and a list of such cards.

import { h, madeFor, madeForEach } from "../../shared/drawing/draw.js";
import { derived, observed } from "../../shared/drawing/reactive.js";
import { button, div, firstClickOnly, muted, remark } from "../../shared/parts/elements.js";
import { byKey, focusOn } from "./fields.js";

/** @import { Edit } from "../../../dist/client.js" */
/** @import { Attributes, Content } from "../../shared/drawing/draw.js" */
/** @import { Path } from "./edits.js" */
/** @import { FormModel } from "./form-model.js" */

/**
 * @typedef {object} Part A section that shows only once the prompt has what it is for.
 * @property {HTMLElement} element
 * @property {() => boolean} isUsed
 * @property {HTMLElement} starter The button that adds its first item.
 */

/** @param {string} title @param {string} about @param {...Content} content */
export function section(title, about, ...content) {
  const head = div("section-head", h("h3", {}, title), about && muted(about));
  return h("section", { class: "form-section", "aria-label": title }, head, ...content);
}

/** A button that adds something. @param {FormModel} model @param {string} text @param {() => void} add @param {Attributes} [more] */
export function addButton(model, text, add, more = {}) {
  return button(text, add, { class: "quiet add", hidden: model.isReadOnly, ...more });
}

/** In place of fields, for what the form has none for. @param {string} why */
export function leftToSource(why) {
  return remark(`${why} Edit it in Source.`);
}

/**
 * Its fields are made only while it is open, since a prompt can have a thousand cases.
 * @param {object} card
 * @param {string} card.key
 * @param {() => [title: string, facts: string]} card.summary
 * @param {() => Content} card.fields
 * @param {{get: () => boolean, set: (isOpen: boolean) => void}} [card.open]
 */
export function card({ key, summary, fields, open = ownSwitch() }) {
  const [isOpen, words] = [derived(open.get), derived(summary)];
  const attributes = {
    type: "button",
    class: "card-head",
    "data-key": `${key} card`,
    "aria-expanded": () => String(isOpen()),
    onclick: () => open.set(!isOpen()),
  };
  const head = h("button", attributes, () => [h("b", {}, words()[0]), " ", muted(words()[1])]);
  const body = madeFor(isOpen, (isShown) => isShown && div("card-body", fields()));
  return div("card", () => [head, body()]);
}

/**
 * A card for each item of a list. One is open at a time.
 * @param {FormModel} model
 * @param {object} list
 * @param {string} list.title
 * @param {string} list.about
 * @param {string} list.noun
 * @param {Path} list.path
 * @param {(item: any, index: number) => [string, string]} list.summary
 * @param {(path: Path) => Content} list.fields
 * @param {(items: any[]) => {value: unknown, index?: number}} list.fresh
 * @param {(index: number) => Edit[]} [list.removing] All the edits that remove an item.
 * @param {HTMLElement} [list.after]
 * @returns {Part}
 */
export function cardList(model, { title, about, noun, path, summary, fields, fresh, ...more }) {
  const state = observed({ open: -1 });
  const held = derived(() => model.at(path));
  const whyUnfit = derived(() => {
    if (typeof held() === "string") return `These are kept in ${held()}.`;
    const why = model.form()?.unfit[path[1]];
    return why ? `${why}.` : held() && !Array.isArray(held()) && "This is not a list.";
  });
  /** @type {() => any[]} */
  const items = () => (whyUnfit() ? [] : (held() ?? []));

  function add() {
    const { value, index = items().length } = fresh(items());
    model.change([{ op: "insert", path: [...path, index], value }]);
    state.open = index;
    focusOn(`${byKey(...path, index, "card")} + * :is(input, textarea, select)`);
  }

  /** @param {number} index */
  const make = (index) => {
    const at = [...path, index];
    const onChange = (/** @type {number} */ to) => {
      state.open = to;
    };
    const tools = () =>
      itemTools(model, {
        path,
        index,
        name: `this ${noun}`,
        onChange,
        edits: more.removing,
        isSpelledOut: true,
      });
    return card({
      key: at.join(" "),
      summary: () => summary(items()[index] ?? {}, index),
      fields: () => [fields(at), tools()].flat(),
      open: { get: () => state.open === index, set: (isOpen) => onChange(isOpen ? index : -1) },
    });
  };
  const cards = madeForEach(
    () => [...items().keys()],
    (index) => index,
    (index) => make(index()),
  );
  const adding = { "aria-label": `Add ${/^[aeiou]/.test(noun) ? "an" : "a"} ${noun}` };
  const name = noun[0].toUpperCase() + noun.slice(1);
  const key = [...path, "add"].join(" ");
  const element = section(title, about, [
    div("cards", () => (whyUnfit() ? leftToSource(whyUnfit()) : cards())),
    more.after,
    addButton(model, name, add, {
      ...adding,
      "data-key": key,
      hidden: () => model.isReadOnly() || !!whyUnfit() || !items().length,
    }),
  ]);
  const starter = addButton(model, name, add, { ...adding, "data-key": key, hidden: false });
  return { element, starter, isUsed: derived(() => !!whyUnfit() || items().length > 0) };
}

/**
 * The buttons that move and remove an item of a list. The focus goes with the item.
 * @param {FormModel} model
 * @param {object} item
 * @param {Path} item.path Of the list.
 * @param {number} item.index
 * @param {string} item.name As in "Remove this case".
 * @param {(index: number) => void} [item.onChange] Given its new place, or -1.
 * @param {(index: number) => Edit[]} [item.edits] All the edits that remove it.
 * @param {boolean} [item.isSpelledOut] Among fields that can be removed too, a cross is not clear.
 */
export function itemTools(model, { path, index, name, onChange, edits, isSpelledOut }) {
  const length = derived(() => model.at(path)?.length ?? 0);
  /** @param {"up" | "down"} way @param {string} sign @param {number} to */
  const mover = (way, sign, to) => {
    const move = () => {
      model.change([{ op: "move", path: [...path, index], to }]);
      onChange?.(to);
      focusOn(...[way, "up", "down"].map((each) => byKey(...path, to, each)));
    };
    return iconButton(sign, `Move ${name} ${way}`, move, {
      "data-key": [...path, index, way].join(" "),
      disabled: () => to < 0 || to >= length(),
      hidden: () => length() < 2,
    });
  };
  const remove = firstClickOnly(() => {
    onChange?.(-1);
    removeWithUndo(model, edits?.(index) ?? [{ op: "remove", path: [...path, index] }], name);
  });
  return h("div", { class: "item-tools", hidden: model.isReadOnly }, [
    mover("up", "↑", index - 1),
    mover("down", "↓", index + 1),
    isSpelledOut
      ? button(`Remove ${name}`, remove, { class: "quiet" })
      : iconButton("✕", `Remove ${name}`, remove),
  ]);
}

/** @param {FormModel} model @param {Edit[]} edits @param {string} name */
export function removeWithUndo(model, edits, name) {
  model.change(edits, name.replace(/^this /, "the "));
  focusOn(byKey("undo removal"));
}

/** @param {string} sign @param {string} label @param {(event: MouseEvent) => unknown} act @param {Attributes} [more] */
export function iconButton(sign, label, act, more = {}) {
  return button(sign, act, { class: "quiet icon", "aria-label": label, title: label, ...more });
}

/** Whether a card is open. */
export function ownSwitch() {
  const state = observed({ isOpen: false });
  const set = (/** @type {boolean} */ isOpen) => {
    state.isOpen = isOpen;
  };
  return { get: () => state.isOpen, set };
}
