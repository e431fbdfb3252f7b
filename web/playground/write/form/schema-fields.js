// A JSON Schema of an object, as a list of fields: a tool's parameters, or the output.

import { h, madeFor, madeForEach } from "../../shared/drawing/draw.js";
import { derived, isSame } from "../../shared/drawing/reactive.js";
import { div, firstClickOnly } from "../../shared/parts/elements.js";
import { isMapping, put, valueAt } from "./edits.js";
import {
  byKey,
  choiceField,
  focusOn,
  freshName,
  listField,
  nameField,
  slotAt,
  textField,
  tickField,
} from "./fields.js";
import { renamingInCalls } from "./renaming.js";
import { addButton, iconButton, leftToSource, removeWithUndo } from "./sections.js";

/** @import { Edit, Form } from "../../../dist/client.js" */
/** @import { Path } from "./edits.js" */
/** @import { FormModel } from "./form-model.js" */

const KINDS = new Map([
  ["string", "Text"],
  ["enum", "One of a few"],
  ["integer", "Whole number"],
  ["number", "Number"],
  ["boolean", "Yes or no"],
  ["array", "List"],
  ["object", "Group of fields"],
]);
// Anthropic refuses any other.
const PARAMETER_NAME = /^[\w.-]{1,64}$/;
// What a field keeps when its type changes. The other keywords are about values of the old type.
const NOTES = ["title", "description"];
// OpenAI's strict mode and Anthropic both refuse an object that allows unlisted fields.
const EMPTY_OBJECT = { type: "object", properties: {}, additionalProperties: false };
/** @type {Record<string, object>} */
const STARTS = {
  enum: { type: "string", enum: [] },
  array: { type: "array", items: { type: "string" } },
  object: EMPTY_OBJECT,
};

/**
 * @param {FormModel} model @param {() => Path} path It changes as the fields around it are renamed.
 * @param {string} key @param {string} noun
 * @returns {HTMLElement}
 */
export function schemaFields(model, path, key, noun) {
  const isFit = derived(() => !model.at(path()) || kindOf(model.at(path())) === "object");
  const names = derived(() => (isFit() ? namesIn(model.at(path())) : []));
  const rows = madeForEach(
    () => [...names().keys()],
    (index) => index,
    (index) => fieldRow(model, path, `${key} ${index()}`, index(), noun),
  );
  const add = () => addField(model, path(), key, noun);
  return div("schema", [
    div("stack", () => (isFit() ? rows() : leftToSource(whyUnfit(model.at(path()))))),
    addButton(model, noun[0].toUpperCase() + noun.slice(1), add, {
      "aria-label": `Add a ${noun}`,
      hidden: () => model.isReadOnly() || !isFit(),
    }),
  ]);
}

/** @param {FormModel} model @param {Path} path @param {string} key @param {string} noun */
export function addField(model, path, key, noun) {
  const schema = model.at(path);
  const [name, required] = [freshName(noun, namesIn(schema)), requiredIn(schema)];
  const properties = { [name]: { type: "string" } };
  model.change(
    schema
      ? [
          { op: "set", path: [...path, "properties", name], value: properties[name] },
          { op: "insert", path: [...path, "required", required.length], value: name },
        ]
      : [{ op: "set", path, value: { ...EMPTY_OBJECT, properties, required: [name] } }],
  );
  focusOn(byKey(key, namesIn(schema).length, "name"));
}

/** @param {any} schema */
export function namesIn(schema) {
  return isMapping(schema?.properties) ? Object.keys(schema.properties) : [];
}

/** @param {any} schema @returns {string[]} */
function requiredIn(schema) {
  return Array.isArray(schema?.required) ? schema.required : [];
}

/** Undefined if the form has no fields for it. @param {unknown} schema @returns {string | undefined} */
function kindOf(schema) {
  if (!isMapping(schema) || ["$ref", "anyOf", "oneOf", "allOf"].some((key) => key in schema))
    return undefined;
  if (Array.isArray(schema.enum)) return "enum";
  const type = schema.type ?? (schema.properties && "object");
  return KINDS.has(type) ? type : undefined;
}

/** @param {unknown} schema */
function whyUnfit(schema) {
  return typeof schema === "string"
    ? `This is set to ${schema}.`
    : "The form has no fields for this schema.";
}

/** @param {FormModel} model @param {() => Path} outer @param {string} key @param {number} index @param {string} noun */
function fieldRow(model, outer, key, index, noun) {
  const nameNow = derived(() => namesIn(model.at(outer()))[index] ?? "");
  const path = () => [...outer(), "properties", nameNow()];
  const { isReadOnly } = model;
  const slot = { key: `${key} name`, get: nameNow, isReadOnly };
  const [name, refusal] = nameField(model, slot, (form, to) =>
    renaming(form, outer(), index, to, noun),
  );
  /** @param {boolean} isRequired @returns {Edit[]} */
  const requiring = (isRequired) => {
    const all = requiredIn(model.at(outer()));
    const others = all.filter((each) => each !== nameNow());
    if (isRequired === others.length < all.length) return [];
    const value = isRequired ? [...all, nameNow()] : others;
    return [{ op: "set", path: [...outer(), "required"], value }];
  };
  const required = {
    key: `${key} required`,
    get: () => requiredIn(model.at(outer())).includes(nameNow()),
    set: (/** @type {boolean} */ isRequired) => model.change(requiring(isRequired)),
    isReadOnly,
  };
  const remove = () =>
    removeWithUndo(model, [...requiring(false), { op: "remove", path: path() }], `this ${noun}`);
  return h(
    "div",
    { class: "schema-field", role: "group", "aria-label": () => `${noun} ${nameNow()}` },
    [
      div("row", [
        name,
        kindField(model, path, key, "Type"),
        tickField("Required", required),
        iconButton("✕", `Remove this ${noun}`, firstClickOnly(remove), { hidden: isReadOnly }),
      ]),
      refusal,
      textField(
        "Description",
        slotAt(model, () => [...path(), "description"]),
      ),
      innerFields(model, path, key),
    ],
  );
}

/** @param {FormModel} model @param {() => Path} path @param {string} key @param {string} label */
function kindField(model, path, key, label) {
  /** @param {string} kind */
  const set = (kind) =>
    model.type(`${key} type`, (form, drop) => {
      const old = valueAt(form, path());
      if (!KINDS.has(kind) || kind === kindOf(old)) return [];
      if (hasDetails(old)) drop(kindOf(old) === "enum" ? "the choices" : "what the old type held");
      const notes = Object.entries(old ?? {}).filter(([name]) => NOTES.includes(name));
      return put(form, path(), {
        ...(STARTS[kind] ?? { type: kind }),
        ...Object.fromEntries(notes),
      });
    });
  const get = () => kindOf(model.at(path())) ?? "As in Source";
  return choiceField(label, { key: `${key} type`, get, set, isReadOnly: model.isReadOnly }, [
    ...KINDS,
  ]);
}

/** Whether it has more than a new field of its type starts with, notes aside. @param {any} schema */
function hasDetails(schema) {
  const start = STARTS[kindOf(schema) ?? ""];
  return Object.entries(schema ?? {}).some(
    ([name, value]) => !["type", ...NOTES].includes(name) && !isSame(value, valueAt(start, [name])),
  );
}

/** What a type needs besides its name. @param {FormModel} model @param {() => Path} path @param {string} key @returns {HTMLElement} */
function innerFields(model, path, key) {
  const items = () => [...path(), "items"];
  const choices = slotAt(model, () => [...path(), "enum"]);
  const fields = madeFor(
    () => kindOf(model.at(path())),
    (kind) => [
      kind === "enum" &&
        listField("Choices", { ...choices, set: (all) => choices.set(all ?? []) }, () =>
          ["integer", "number"].includes(model.at([...path(), "type"])),
        ),
      kind === "object" && schemaFields(model, path, key, "field"),
      kind === "array" && kindField(model, items, `${key} items`, "Each item is"),
      kind === "array" && innerFields(model, items, `${key} items`),
    ],
  );
  return div("stack inner", fields);
}

/** @param {Form} form @param {Path} path @param {number} index @param {string} to @param {string} noun @returns {Edit[] | string} */
function renaming(form, path, index, to, noun) {
  const schema = valueAt(form, path);
  const names = namesIn(schema);
  if (to === names[index]) return [];
  // A key of digits would jump to the front.
  if (/^\d*$/.test(to)) return "A name needs a letter.";
  if (noun === "parameter" && !PARAMETER_NAME.test(to))
    return "Use up to 64 letters from a to z, digits, _, . and -.";
  if (names.includes(to)) return `There is already a ${noun} named ${to}.`;
  const place = requiredIn(schema).indexOf(names[index]);
  return [
    { op: "move", path: [...path, "properties", names[index]], to },
    ...(place < 0 ? [] : put(form, [...path, "required", place], to)),
    ...renamingInCalls(form, path, names[index], to),
  ];
}
