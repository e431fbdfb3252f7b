// What a caller fills in.

import { h, madeFor } from "../../shared/drawing/draw.js";
import { div } from "../../shared/parts/elements.js";
import { put, valueAt } from "./edits.js";
import {
  asText,
  choiceField,
  freshName,
  listField,
  nameField,
  slotAt,
  textField,
  tickField,
  valueField,
} from "./fields.js";
import { isOptional, placeOfRequired } from "./form-variables.js";
import { renamingArgument } from "./renaming.js";
import { cardList } from "./sections.js";

/** @import { Json } from "../../../dist/client.js" */
/** @import { Path } from "./edits.js" */
/** @import { FormModel } from "./form-model.js" */

const TYPES = new Map([
  ["string", "Text"],
  ["integer", "Whole number"],
  ["number", "Number"],
  ["boolean", "Yes or no"],
  ["list", "List"],
  ["object", "Group of fields"],
  ["messages", "Conversation"],
  ["image", "Picture"],
  ["file", "File"],
  ["any", "Anything"],
]);
const NUMBERS = ["integer", "number"];
const LISTABLE = ["string", "list", ...NUMBERS];

/** @param {FormModel} model */
export function argumentsPart(model) {
  return cardList(model, {
    title: "Arguments",
    about: "What is filled in each time the prompt is used",
    noun: "argument",
    path: ["head", "arguments"],
    summary: (argument) => [asText(argument.name) || "No name", factsOf(argument)],
    fields: (path) => argumentFields(model, path),
    fresh: (declared) => {
      const taken = declared.map((each) => each?.name);
      return { value: { name: freshName("input", taken) }, index: placeOfRequired(declared) };
    },
  });
}

/** @param {Json} argument */
function factsOf(argument) {
  const { type, description } = argument;
  const fallback = [argument.default ?? []].flat().map(asText).join(", ");
  const need = fallback ? `default ${fallback}` : "optional";
  const facts = [TYPES.get(type ?? "string") ?? type, isOptional(argument) && need, description];
  return facts.filter(Boolean).join(" · ");
}

/** @param {FormModel} model @param {Path} path */
function argumentFields(model, path) {
  /** @param {string} key */
  const slot = (key) => slotAt(model, [...path, key]);
  const [name, refusal] = nameField(model, slot("name"), (form, to) =>
    renamingArgument(form, path, to, model.otherFiles()),
  );
  const type = {
    ...slot("type"),
    get: () => model.at([...path, "type"]) ?? "string",
    set: (/** @type {string} */ to) =>
      model.set([...path, "type"], to === "string" ? undefined : to),
  };
  const required = {
    ...slot("required"),
    get: () => !isOptional(model.at(path)),
    // A default is what makes some arguments optional.
    set: (/** @type {boolean} */ isRequired) =>
      model.type(required.key, (form, drop) => {
        if (isRequired !== isOptional(valueAt(form, path))) return [];
        if (!isRequired) return put(form, [...path, "required"], false);
        if (valueAt(form, [...path, "default"]) !== undefined)
          drop("the default, since a required argument has none");
        return ["required", "default"].flatMap((key) => put(form, [...path, key], undefined));
      }),
  };
  const fallback = {
    ...slot("default"),
    set: (/** @type {unknown} */ value) =>
      model.type(fallback.key, (form) => {
        const isContradicted = value !== undefined && valueAt(form, [...path, "required"]) === true;
        const others = isContradicted ? put(form, [...path, "required"], undefined) : [];
        return [...put(form, [...path, "default"], value), ...others];
      }),
  };
  const byType = madeFor(type.get, (kind) => [
    !["image", "file"].includes(kind) && valueField("Default", fallback, kind),
    LISTABLE.includes(kind) &&
      div("pair", [
        listField("The only choices", slot("choices"), () => NUMBERS.includes(kind)),
        listField("Suggestions", slot("suggestions")),
      ]),
  ]);
  return [
    div("row", name, choiceField("Type", type, [...TYPES]), tickField("Required", required)),
    refusal,
    textField("Description", slot("description")),
    h("div", { class: "stack" }, byType),
  ];
}
