// A prompt's cases: each has inputs, and checks on the answer.

import { faultsOf, treeOf } from "../../shared/arguments/data-tree.js";
import { h, madeFor, madeForEach } from "../../shared/drawing/draw.js";
import { derived } from "../../shared/drawing/reactive.js";
import { count, div, firstClickOnly, remark } from "../../shared/parts/elements.js";
import { otherKeys } from "./details.js";
import { isMapping, put, valueAt } from "./edits.js";
import {
  asText,
  byKey,
  choiceField,
  focusOn,
  lineField,
  listField,
  numberField,
  slotAt,
  structureField,
  textField,
  tickField,
  valueField,
} from "./fields.js";
import { argumentsOf } from "./form-variables.js";
import { addButton, cardList, iconButton, removeWithUndo } from "./sections.js";
import { toolNames } from "./tools.js";

/** @import { Json } from "../../../dist/client.js" */
/** @import { Content } from "../../shared/drawing/draw.js" */
/** @import { Path } from "./edits.js" */
/** @import { FormModel } from "./form-model.js" */
/** @typedef {"text" | "list" | "tool" | "limit" | "nothing"} Operand */

/** @type {Map<string, [words: string, operand: Operand]>} */
const CHECKS = new Map([
  ["icontains", ["contains", "text"]],
  ["not-icontains", ["does not contain", "text"]],
  ["llm-rubric", ["is judged by a model to", "text"]],
  ["equals", ["is exactly", "text"]],
  ["starts-with", ["starts with", "text"]],
  ["contains", ["contains, in the same case", "text"]],
  ["not-contains", ["does not contain, in the same case", "text"]],
  ["icontains-any", ["contains any of", "list"]],
  ["icontains-all", ["contains all of", "list"]],
  ["tool-call", ["calls the tool", "tool"]],
  ["not-tool-call", ["does not call the tool", "tool"]],
  ["is-json", ["is JSON", "nothing"]],
  ["regex", ["matches the pattern", "text"]],
  ["expression", ["meets the condition", "text"]],
  ["latency", ["takes at most, in ms", "limit"]],
  ["cost", ["costs at most, in US$", "limit"]],
]);
const CHOICES = [...CHECKS].map(
  ([type, [words]]) => /** @type {[string, string]} */ ([type, words]),
);
const CASE_KEYS = ["description", "vars", "assert", "tool_results", "provider"];

/** @param {FormModel} model */
export function casesPart(model) {
  return cardList(model, {
    title: "Cases",
    about: "Examples that every version is tested on",
    noun: "case",
    path: ["head", "tests"],
    summary: summaryOf,
    fields: (path) => {
      const fields = madeFor(
        () => typeof model.at(path) === "string",
        (isFile) =>
          isFile ? remark("These cases are in a file of their own.") : caseFields(model, path),
      );
      return div("stack", fields);
    },
    fresh: (cases) => ({ value: { description: `Case ${cases.length + 1}` } }),
  });
}

/** @param {Json | string} item @param {number} index @returns {[string, string]} */
function summaryOf(item, index) {
  if (typeof item === "string") return [item, "A file of cases"];
  const inputs = isMapping(item.vars) ? Object.values(item.vars).map(asText) : [];
  const checks = count(Array.isArray(item.assert) ? item.assert.length : 0, "check");
  const facts = [checks, ...inputs].join(" · ").slice(0, 200);
  return [asText(item.description ?? "") || `Case ${index + 1}`, facts];
}

/** @param {FormModel} model @param {Path} path */
function caseFields(model, path) {
  /** @param {string} key @param {() => [string, string][]} declared */
  const fieldsUnder = (key, declared) => {
    /** @type {Map<string, string>} Those that only the case has. One stays when it is emptied. */
    const extras = new Map();
    const types = derived(() => {
      const given = model.at([...path, key]);
      const others = Object.entries(isMapping(given) ? given : {});
      const all = new Map(declared());
      for (const [name, value] of others) {
        if (!all.has(name)) extras.set(name, typeOf(value) ?? "string");
        else if (all.get(name) !== "messages") all.set(name, typeOf(value) ?? all.get(name) ?? "");
      }
      return new Map([...all, ...[...extras].filter(([name]) => !all.has(name))]);
    });
    const fields = madeForEach(
      () => [...types()],
      (entry) => entry.join(),
      (entry) => valueField(entry()[0], slotAt(model, [...path, key, entry()[0]]), entry()[1]),
    );
    return { fields, isEmpty: () => !types().size };
  };
  const inputs = fieldsUnder("vars", () =>
    argumentsOf(model.form()).flatMap(({ name, type }) => (name ? [[name, type ?? "string"]] : [])),
  );
  const results = fieldsUnder("tool_results", () =>
    toolNames(model.form()).map((name) => [name, "string"]),
  );
  /** @param {string} title @param {typeof inputs} part */
  const group = (title, { fields, isEmpty }) =>
    h(
      "fieldset",
      { class: "group named", hidden: isEmpty },
      h("legend", {}, title),
      div("stack", fields),
    );
  const provider = slotAt(model, [...path, "provider"]);
  const echo = {
    ...provider,
    get: () => provider.get() === "echo",
    set: (/** @type {boolean} */ isEcho) =>
      model.type(provider.key, (form, drop) => {
        const at = [...path, "provider"];
        if ((valueAt(form, at) ?? "echo") === "echo")
          return put(form, at, isEcho ? "echo" : undefined);
        if (!isEcho) return [];
        drop("the case's own model");
        return put(form, at, "echo");
      }),
  };
  return [
    lineField("What it tests", slotAt(model, [...path, "description"])),
    group("Given", inputs),
    group("If called, each tool answers", results),
    checkList(model, [...path, "assert"], echo.get),
    tickField("Check the prompt's own text, with no model", echo),
    otherKeys(model, path, CASE_KEYS),
  ];
}

/** The type of field that a value needs, whatever its argument's. @param {unknown} value */
function typeOf(value) {
  // Fields that hold a mistake are kept as text until it is mended.
  const unfinished = typeof value === "string" ? treeOf(value) : undefined;
  if (unfinished?.items.length && faultsOf(unfinished).length) return unfinished.kind;
  if (isMapping(value)) return "object";
  if (!Array.isArray(value)) return undefined;
  return value.length && value.every((item) => item?.role) ? "messages" : "list";
}

/** @param {FormModel} model @param {Path} path @param {() => boolean} isEcho */
function checkList(model, path, isEcho) {
  const length = derived(() => (Array.isArray(model.at(path)) ? model.at(path).length : 0));
  const rows = madeForEach(
    () => [...Array(length()).keys()],
    (index) => index,
    (index) => checkRow(model, [...path, index()]),
  );
  const add = () => {
    const at = [...path, length()];
    model.change([{ op: "insert", path: at, value: { type: "icontains" } }]);
    focusOn(byKey(...at, "type"));
  };
  return h("fieldset", { class: "group" }, [
    h("legend", {}, () => `It passes if the ${isEcho() ? "prompt" : "answer"}`),
    div("stack", () => (length() ? rows() : remark("is anything at all."))),
    addButton(model, "Check", add, { "aria-label": "Add a check" }),
  ]);
}

/** @param {FormModel} model @param {Path} path */
function checkRow(model, path) {
  /** @param {...string} keys */
  const slot = (...keys) => slotAt(model, [...path, ...keys]);
  const type = slot("type");
  /** @param {string} to */
  const set = (to) =>
    model.type(type.key, (form, drop) => {
      const [old, operand] = [valueAt(form, path), CHECKS.get(to)?.[1]];
      const retyping = put(form, [...path, "type"], to);
      if (operand === CHECKS.get(old?.type)?.[1]) return retyping;
      const values = [old?.value ?? []].flat();
      const kept = isMapping(old?.value) ? [] : keptBy(operand, values);
      if (old?.threshold != null) drop("the check's limit");
      if (kept.length < values.length)
        drop(kept.length ? "all but the first value" : "the check's value");
      return [
        ...retyping,
        ...put(form, [...path, "value"], operand === "list" && kept.length ? kept : kept[0]),
        ...put(form, [...path, "threshold"], undefined),
      ];
    });
  const operand = () => {
    const [kind, value] = [CHECKS.get(type.get())?.[1] ?? "text", model.at([...path, "value"])];
    if (kind === "tool" || kind === "limit") return kind;
    return typeOf(value) ?? (typeof value === "string" ? "text" : kind);
  };
  /** @type {Record<string, () => Content>} */
  const operands = {
    text: () => textField("Value", slot("value")),
    list: () => listField("Values", slot("value")),
    object: () => structureField("Value", slot("value"), "object"),
    messages: () => structureField("Value", slot("value"), "list"),
    limit: () => numberField("Limit", slot("threshold")),
    tool: () => toolOperand(model, [...path, "value"]),
    nothing: () => undefined,
  };
  const remove = () => removeWithUndo(model, [{ op: "remove", path }], "this check");
  return div("check-row", [
    choiceField("Check", { ...type, set }, CHOICES),
    div(
      "stack",
      madeFor(operand, (kind) => operands[kind]()),
    ),
    iconButton("✕", "Remove this check", firstClickOnly(remove), { hidden: model.isReadOnly }),
  ]);
}

/** Those of a check's values that another kind has room for. @param {Operand | undefined} operand @param {unknown[]} values */
function keptBy(operand, values) {
  if (operand === "list") return values;
  return operand === "text" ? values.slice(0, 1) : [];
}

/** @param {FormModel} model @param {Path} path */
function toolOperand(model, path) {
  const isShort = () => typeof model.at(path) === "string";
  const fields = madeFor(isShort, (short) => {
    const name = slotAt(model, short ? path : [...path, "name"]);
    // Tools from a shared file are not known here, so any name can be typed.
    const list = `tools-${path.join("-")}`;
    return [
      lineField("Tool", name, { list, class: "name", placeholder: "Its name" }),
      h("datalist", { id: list }, () =>
        toolNames(model.form()).map((value) => h("option", { value })),
      ),
      !short && structureField("With these values", slotAt(model, [...path, "args"]), "object"),
    ];
  });
  return div("stack", fields);
}
