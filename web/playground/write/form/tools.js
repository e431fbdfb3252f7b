// The tools that a model may call, and the fields of its answer.

import { madeFor } from "../../shared/drawing/draw.js";
import { derived } from "../../shared/drawing/reactive.js";
import { button, count, div, firstClickOnly } from "../../shared/parts/elements.js";
import { isMapping, put, valueAt, withEdits } from "./edits.js";
import { asText, choiceField, freshName, nameField, slotAt, textField } from "./fields.js";
import { renamingTool } from "./renaming.js";
import { addField, namesIn, schemaFields } from "./schema-fields.js";
import {
  addButton,
  card,
  cardList,
  leftToSource,
  ownSwitch,
  removeWithUndo,
  section,
} from "./sections.js";

/** @import { Edit, Form } from "../../../dist/client.js" */
/** @import { Path } from "./edits.js" */
/** @import { FormModel } from "./form-model.js" */
/** @import { Part } from "./sections.js" */

const TOOLS = ["head", "config", "tools"];
const CHOICE = ["head", "config", "tool_choice"];
const OUTPUT = ["head", "config", "output"];
// The second is Anthropic's name, and the third is MCP's.
const PARAMETERS = ["parameters", "input_schema", "inputSchema"];
/** @type {[string, string][]} */
const MODES = [
  ["", "If it wants to"],
  ["required", "Always"],
  ["none", "Never"],
];

/** The names of the tools that are written in the prompt's own file. @param {Form | undefined} form @returns {string[]} */
export function toolNames(form) {
  const tools = valueAt(form, TOOLS);
  return Array.isArray(tools) ? tools.flatMap((tool) => definitionOf(tool)?.name || []) : [];
}

/** Undefined for a file's path, or a provider's own tool. @param {any} tool */
function definitionOf(tool) {
  if (!isMapping(tool)) return undefined;
  if (isMapping(tool.function)) return tool.function;
  return !tool.type || tool.type === "function" || tool.input_schema ? tool : undefined;
}

/** @param {FormModel} model @returns {Part} */
export function toolsPart(model) {
  return cardList(model, {
    title: "Tools",
    about: "What the model can ask your app to do",
    noun: "tool",
    path: TOOLS,
    summary: (tool) => {
      const { name, description } = definitionOf(tool) ?? {};
      if (typeof tool === "string") return [tool, "Defined elsewhere"];
      return [
        asText(name ?? tool.name ?? tool.type) || "No name",
        asText(description ?? tool.type),
      ];
    },
    fields: (path) => toolFields(model, path),
    fresh: () => ({ value: { name: freshName("tool", toolNames(model.form())) } }),
    removing: (index) => removing(model, index),
    after: toolChoice(model),
  });
}

/** @param {FormModel} model @param {Path} path */
function toolFields(model, path) {
  const layout = () => {
    const [tool, definition] = [model.at(path), definitionOf(model.at(path))];
    const parameters = PARAMETERS.find((key) => definition?.[key]) ?? PARAMETERS[0];
    return definition && { at: definition === tool ? path : [...path, "function"], parameters };
  };
  const fields = madeFor(layout, (found) => {
    if (!found) return leftToSource("This tool is not defined here.");
    const { at, parameters } = found;
    const name = [...at, "name"];
    return [
      ...nameField(model, slotAt(model, name), (form, to) =>
        renamingTool(form, name, to, toolNames(form)),
      ),
      textField("Description", slotAt(model, [...at, "description"]), {
        placeholder: "What it does, and when the model should call it",
      }),
      schemaFields(model, () => [...at, parameters], path.join(" "), "parameter"),
    ];
  });
  return div("stack", fields);
}

/** A choice of tool goes with the last tool that it could mean. @param {FormModel} model @param {number} index @returns {Edit[]} */
function removing(model, index) {
  const form = /** @type {Form} */ (model.form());
  const tools = valueAt(form, TOOLS);
  const isLast = tools.length === 1;
  const isChosen = valueAt(form, [...CHOICE, "name"]) === (definitionOf(tools[index])?.name ?? "");
  const choice = isLast || isChosen ? put(form, CHOICE, undefined) : [];
  if (isLast) return [...choice, ...put(withEdits(form, choice), TOOLS, undefined)];
  return [...choice, { op: "remove", path: [...TOOLS, index] }];
}

/** @param {FormModel} model */
function toolChoice(model) {
  const slot = slotAt(model, CHOICE);
  const get = () => {
    const choice = slot.get();
    const name = choice?.name ?? choice?.function?.name;
    return name ? `call ${name}` : choice === "auto" ? "" : choice;
  };
  const set = (text = "") =>
    slot.set(text.startsWith("call ") ? { name: text.slice("call ".length) } : text || undefined);
  /** @returns {[string, string][]} */
  const named = () => toolNames(model.form()).map((name) => [`call ${name}`, `Always ${name}`]);
  const field = choiceField(
    "The model calls one",
    { ...slot, get, set },
    derived(() => [...MODES, ...named()]),
  );
  field.classList.add("inline");
  return field;
}

/** @param {FormModel} model @returns {Part} */
export function outputPart(model) {
  const remove = () =>
    removeWithUndo(
      model,
      put(/** @type {Form} */ (model.form()), OUTPUT, undefined),
      "the output's fields",
    );
  const key = OUTPUT.join(" ");
  const open = ownSwitch();
  /** @returns {[string, string]} */
  const summary = () => {
    const [schema, names] = [model.at(OUTPUT), namesIn(model.at(OUTPUT))];
    return typeof schema === "string"
      ? [schema, ""]
      : [count(names.length, "field"), names.join(", ")];
  };
  const fields = () => [
    schemaFields(model, () => OUTPUT, key, "field"),
    button("Answer in plain text instead", firstClickOnly(remove), {
      class: "quiet last",
      hidden: model.isReadOnly,
    }),
  ];
  const add = () => {
    open.set(true);
    addField(model, OUTPUT, key, "field");
  };
  const element = section("Output", "The model answers with these fields, as data", [
    div("cards", card({ key, summary, fields, open })),
  ]);
  const starter = addButton(model, "Output fields", add, {
    "aria-label": "Add output fields",
    hidden: false,
  });
  return { element, starter, isUsed: derived(() => model.at(OUTPUT) !== undefined) };
}
