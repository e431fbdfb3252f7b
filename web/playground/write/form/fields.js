// Controls that each show one value of the form, and edit it.

import { dataField } from "../../shared/arguments/data-field.js";
import { parsedExactly } from "../../shared/arguments/data-tree.js";
import { h, madeFor } from "../../shared/drawing/draw.js";
import { derived, drawNow, effect, observed } from "../../shared/drawing/reactive.js";
import { checkbox, div, labelled, options, select } from "../../shared/parts/elements.js";

/** @import { Edit, Form } from "../../../dist/client.js" */
/** @import { Attributes } from "../../shared/drawing/draw.js" */
/** @import { Path } from "./edits.js" */
/** @import { FormModel } from "./form-model.js" */

/**
 * @typedef {object} Slot Where a control's value is kept.
 * @property {string} key
 * @property {() => any} get
 * @property {(value: any) => void} set Undefined for none.
 * @property {() => boolean} isReadOnly
 *
 * @typedef {{parse: (text: string) => unknown, format: (value: any) => string}} Notation
 */

const DECIMAL = /^\s*-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*$/i;
const GROUPED = /^\s*-?[1-9]\d{0,2}(,\d{3})+\s*$/;

/** @type {Notation} */
const TEXT = { parse: (text) => text || undefined, format: asText };
/** Other text is kept as it is, for the server to say what is wrong. @type {Notation} */
const NUMBER = {
  parse: (text) => (DECIMAL.test(text) && Number.isFinite(+text) ? +text + 0 : text || undefined),
  format: asText,
};
/** With no fraction to mark, a comma can only group the digits. @type {Notation} */
export const WHOLE_NUMBER = {
  parse: (text) => NUMBER.parse(GROUPED.test(text) ? text.replaceAll(",", "") : text),
  format: asText,
};
/** @type {Notation} */
export const COMMA_LIST = {
  parse: (text) => {
    const items = text.split(",").flatMap((item) => item.trim() || []);
    return items.length ? items : undefined;
  },
  format: (value) => [value ?? []].flat().join(", "),
};

/** @param {unknown} value */
export function asText(value) {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}

/** @param {FormModel} model @param {Path | (() => Path)} where @returns {Slot} */
export function slotAt(model, where) {
  const path = typeof where === "function" ? where : () => where;
  return {
    key: path().join(" "),
    get: derived(() => model.at(path())),
    set: (value) => model.set(path(), value),
    isReadOnly: model.isReadOnly,
  };
}

/** @param {string} label @param {Slot} slot @param {Attributes} [more] @param {Notation} [notation] */
export function lineField(label, slot, more = {}, notation = TEXT) {
  const control = h("input", { autocomplete: "off", ...more });
  return labelled(label, bound(control, slot, notation));
}

/** It grows with its text. @param {string} label @param {Slot} slot @param {Attributes} [more] */
export function textField(label, slot, more = {}) {
  return labelled(label, bound(h("textarea", { rows: 1, ...more }), slot, TEXT));
}

/** @param {string} label @param {Slot} slot @param {Attributes} [more] @param {Notation} [notation] */
export function numberField(label, slot, more = {}, notation = NUMBER) {
  // A case's input may be a template.
  const isWrong = () =>
    typeof slot.get() === "string" && !DECIMAL.test(slot.get()) && !slot.get().includes("{");
  const attributes = { inputmode: "decimal", "aria-invalid": () => String(isWrong()), ...more };
  const field = lineField(label, slot, attributes, notation);
  const words = () => isWrong() && "Write a number, like 1000 or 0.5.";
  field.append(h("small", { class: "refusal", role: "status" }, words));
  return field;
}

/**
 * A name that code will use. One that is refused stays in the field, and changes nothing.
 * @param {FormModel} model @param {Omit<Slot, "set">} slot
 * @param {(form: Form, to: string) => Edit[] | string} renaming The edits, or why there can be none.
 * @returns {[field: HTMLElement, refusal: HTMLElement]}
 */
export function nameField(model, slot, renaming) {
  const state = observed({ why: "", typed: "", kept: "" });
  const name = () => asText(slot.get());
  const isRefused = derived(() => !!state.why && state.kept === name());
  /** @param {string} typed */
  function set(typed) {
    let why = "";
    model.type(slot.key, (form) => {
      const edits = renaming(form, typed);
      if (typeof edits !== "string") return edits;
      why = edits;
      return [];
    });
    Object.assign(state, { why, typed, kept: name() });
  }
  const get = () => (isRefused() ? state.typed : name());
  const attributes = {
    class: "name",
    spellcheck: "false",
    autocapitalize: "off",
    "aria-invalid": () => String(isRefused()),
  };
  // No name can hold a blank, and people type them.
  const field = lineField("Name", { ...slot, get, set }, attributes, {
    parse: (text) => text.trim().replace(/\s+/g, "_"),
    format: asText,
  });
  const words = () => isRefused() && `${state.why}${name() && ` It is still named ${name()}.`}`;
  return [field, h("p", { class: "refusal", role: "status" }, words)];
}

/**
 * A value that is none of the choices stays in sight.
 * @param {Slot} slot @param {() => (string | [string, string])[]} choices @param {Attributes} [more]
 */
export function picker(slot, choices, more = {}) {
  const content = () => {
    const [all, chosen] = [choices(), asText(slot.get())];
    const isListed = all.some((each) => [each].flat()[0] === chosen);
    return options(isListed ? all : [...all, chosen], chosen);
  };
  const attributes = { "data-key": slot.key, disabled: slot.isReadOnly, ...more };
  return select((value) => slot.set(value || undefined), content, attributes);
}

/** @param {string} label @param {Slot} slot @param {(string | [string, string])[] | (() => (string | [string, string])[])} choices */
export function choiceField(label, slot, choices) {
  return labelled(label, picker(slot, typeof choices === "function" ? choices : () => choices));
}

/** @param {string} label @param {Slot} slot Its value is true or false. */
export function tickField(label, slot) {
  const oninput = (/** @type {{target: HTMLInputElement}} */ { target }) =>
    slot.set(target.checked);
  const element = checkbox(label, { oninput, "data-key": slot.key, disabled: slot.isReadOnly });
  const box = /** @type {HTMLInputElement} */ (element.firstChild);
  effect(box, () => {
    box.checked = !!slot.get();
  });
  return element;
}

/** @param {string} label @param {Slot} slot @param {"list" | "object" | "messages"} type */
export function structureField(label, slot, type) {
  /** @param {string} text */
  const onInput = (text) => slot.set(text ? (parsedExactly(text) ?? text) : undefined);
  const field = dataField({ label, type, text: () => asText(slot.get()), onInput });
  return h("fieldset", { class: "structure", disabled: slot.isReadOnly }, [
    h("legend", {}, label),
    field,
  ]);
}

/**
 * A list of short values, one on each line. Any other list gets a field for each item.
 * @param {string} label @param {Slot} slot @param {() => boolean} [holdsNumbers]
 */
export function listField(label, slot, holdsNumbers = () => false) {
  /** @param {unknown} item */
  const fitsLine = (item) =>
    typeof item === "string" ? /^[^\n\r]+$/.test(item) : typeof item === "number" && holdsNumbers();
  /** @type {Notation} */
  const lines = {
    parse: (text) => {
      const items = text.split("\n").filter(Boolean);
      return items.length ? items.map(holdsNumbers() ? NUMBER.parse : String) : undefined;
    },
    format: (value) => [value ?? []].flat().join("\n"),
  };
  const field = madeFor(
    // Once it has the fields, it keeps them, so that none goes while it is typed in.
    derived((hadFields) => hadFields || ![slot.get() ?? []].flat().every(fitsLine)),
    (needsFields) => {
      if (needsFields) return structureField(label, slot, "list");
      const control = h("textarea", { rows: 1, placeholder: "One on each line" });
      return labelled(label, bound(control, slot, lines));
    },
  );
  return div("stack", field);
}

/** The field for a value of an argument's type. @param {string} label @param {Slot} slot @param {string} type */
export function valueField(label, slot, type) {
  if (type === "list" || type === "object" || type === "messages")
    return structureField(label, slot, type);
  if (type === "integer") return numberField(label, slot, {}, WHOLE_NUMBER);
  if (type === "number") return numberField(label, slot);
  if (type !== "boolean") return textField(label, slot);
  /** @param {string | undefined} text */
  const set = (text) => slot.set(text && text === "true");
  return choiceField(label, { ...slot, set }, [
    ["", "Not set"],
    ["true", "Yes"],
    ["false", "No"],
  ]);
}

/** Draws what has just been edited, and gives the focus to the first of these that takes it. @param {...string} selectors */
export function focusOn(...selectors) {
  drawNow();
  for (const selector of selectors) {
    const found = document.querySelector(`prompt-form ${selector}:enabled`);
    if (!(found instanceof HTMLElement)) continue;
    found.focus();
    if (found instanceof HTMLInputElement) found.select();
    return;
  }
}

/** @param {...(string | number)} parts */
export function byKey(...parts) {
  return `[data-key="${CSS.escape(parts.join(" "))}"]`;
}

/** A name that is none of `taken`. @param {string} stem @param {unknown[]} taken */
export function freshName(stem, taken) {
  let [name, number] = [stem, 1];
  while (taken.includes(name)) name = `${stem}_${++number}`;
  return name;
}

/**
 * What is typed stays as it is for as long as it means the slot's value, as `1.` means 1.
 * @param {HTMLInputElement | HTMLTextAreaElement} control @param {Slot} slot @param {Notation} notation
 */
function bound(control, slot, { parse, format }) {
  const isShown = () => format(parse(control.value)) === format(slot.get());
  const show = () => {
    control.value = format(slot.get());
  };
  control.dataset.key = slot.key;
  control.addEventListener("input", () => slot.set(parse(control.value)));
  control.addEventListener("change", show);
  effect(control, () => {
    control.readOnly = slot.isReadOnly();
    if (!isShown()) show();
  });
  return control;
}
