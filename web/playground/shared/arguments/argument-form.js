// A form made from a prompt's arguments. Its values are remembered by prompt, for every view.

import { fill, h, madeFor } from "../drawing/draw.js";
import { derived, effect, observed } from "../drawing/reactive.js";
import { button, checkbox, div, muted, options, remark, select } from "../parts/elements.js";
import { oneAtATime } from "../state/tasks.js";
import { casePicker } from "./case-picker.js";
import { heldFile, toBlock } from "./chosen-files.js";
import { dataField, isData } from "./data-field.js";
import { faultsOf, parsed, parsedExactly, treeOf } from "./data-tree.js";
import { fileField } from "./file-field.js";
import { asText, dataKey, setArgument, setTyped, typedFor } from "./inputs.js";

/** @import { Argument, Json, WsserverError } from "../../../dist/client.js" */
/** @import { Workspace } from "../state/workspace.js" */
/** @import { ChosenFile } from "./chosen-files.js" */
/** @typedef {(argument: Argument, typed: string) => Promise<string[]>} Completer */

const MAX_SUGGESTIONS = 8;
const FILE_TYPES = ["image", "file"];
// For the prompt's name, its digest and the like, which `Fetched` counts with the arguments.
const CALL_BYTES = 512;
/** @type {Record<string, string>} What a required argument gets while blank, so that the prompt shows. */
const BLANKS = { string: "", list: "[]", object: "{}", messages: "[]", any: "" };
/** @type {Record<string, string>} */
const TYPE_NAMES = {
  integer: "whole number",
  boolean: "yes or no",
  object: "fields",
  messages: "conversation",
};
const PLAIN_PATH = /^\w+(\[\d+\]|\.\w+)+$/;

/** Whether the fields of some argument hold no value that could be sent. @param {Json} values A form's. */
export function hasFault(values) {
  return Object.values(values).includes(undefined);
}

export class ArgumentForm {
  /** Rises when all the values are replaced. */
  fills = 0;
  #workspace;
  #name;
  #source;

  /**
   * @param {Workspace} workspace @param {string} name
   * @param {object} source
   * @param {() => Argument[] | undefined} source.declared While they are not known, the last stay.
   * @param {() => WsserverError | undefined} source.error It shows beside the field that it names.
   * @param {() => string[] | undefined} [source.missing] The keys that the prompt printed, and the data lacks.
   * @param {Completer} [source.complete]
   */
  constructor(workspace, name, source) {
    this.#workspace = workspace;
    this.#name = name;
    this.#source = source;
    observed(this);
    const fields = madeFor(
      () => ({ declared: this.#declared(), fills: this.fills }),
      ({ declared }) =>
        declared?.length === 0
          ? [remark("This prompt takes no arguments.")]
          : declared?.map((argument, index) => this.#field(argument, `argument-${index}`)),
    );
    const picker = casePicker(workspace, name, () => this.fills++);
    this.element = h("argument-form", {}, () => [picker, ...(fields() ?? [])]);
  }

  /** @type {() => Argument[] | undefined} */
  #declared = derived((last) => this.#source.declared() ?? last);

  /** The arguments of a call. One whose fields have a fault is undefined. @type {() => Json} */
  values = derived(() => {
    const blocks = Object.entries(this.files()).map(([name, file]) => [name, toBlock(file)]);
    return { ...this.texts(), ...Object.fromEntries(blocks) };
  });

  /** @returns {Record<string, ChosenFile>} */
  files() {
    const entries = this.#declared()?.flatMap(({ name, type }) => {
      const file = FILE_TYPES.includes(type) && heldFile(this.#name, name);
      return file ? [[name, file]] : [];
    });
    return Object.fromEntries(entries ?? []);
  }

  /** All but the files. Each is text, as MCP hosts send it, unless its argument takes any type. @returns {Json} */
  texts() {
    const files = this.files();
    const entries = this.#declared()?.flatMap(({ name, type, required, choices }) => {
      if (Object.hasOwn(files, name)) return [];
      const typed = this.#typed(name, type);
      if (isData(type) && faultsOf(treeOf(typed)).length) return [[name, undefined]];
      if (typed) return [[name, type === "any" ? asData(typed) : typed]];
      return required && type in BLANKS && !choices ? [[name, BLANKS[type]]] : [];
    });
    return Object.fromEntries(entries ?? []);
  }

  /** The same as data, as a case has them. @returns {Json} */
  data() {
    const texts = this.texts();
    const entries = this.declared()
      .filter(({ name }) => Object.hasOwn(texts, name))
      .map(({ name, type }) => {
        const isText = ["string", "any", ...FILE_TYPES].includes(type);
        return [name, isText ? texts[name] : asData(texts[name])];
      });
    return Object.fromEntries(entries);
  }

  declared() {
    return this.#declared() ?? [];
  }

  /** For the type `any`, it is JSON. @param {string} name @param {string} type */
  #typed(name, type) {
    const all = typedFor(this.#name);
    const text = all.get(name) ?? "";
    return type === "any" ? (all.get(dataKey(name)) ?? (text && JSON.stringify(text))) : text;
  }

  /** What to say in place of an error that is beside a field. */
  advice = () =>
    (hasFault(this.values()) || this.declared().some(({ name }) => this.#errorOf(name))) &&
    "Fix the marked argument to see the result.";

  /** @param {string} name */
  #errorOf(name) {
    const error = this.#source.error();
    const blamed =
      error?.data?.argument ?? error?.message.match(/^Missing required argument: (.*)/)?.[1];
    // Fields that have a fault say so themselves.
    if (blamed === name && name in this.values() && this.values()[name] === undefined)
      return undefined;
    return blamed === name ? error?.message.replace("Invalid argument: ", "") : undefined;
  }

  /** @param {Argument} argument @param {string} id */
  #field(argument, id) {
    const { name, type, required, description } = argument;
    const suggestions = div("suggestions");
    const control = this.#control(argument, suggestions);
    control.id = id;
    control.dataset.key = name;
    control.setAttribute("aria-labelledby", `${id}-name`);
    control.setAttribute("aria-describedby", `${id}-about ${id}-error`);
    effect(control, () => control.setAttribute("aria-invalid", String(!!this.#errorOf(name))));
    const traits = [
      !["string", "any"].includes(type) && (TYPE_NAMES[type] ?? type),
      required ? "required" : "optional",
    ].filter(Boolean);
    return div(
      "field",
      div("field-head", h("label", { for: id, id: `${id}-name` }, name), muted(traits.join(" · "))),
      h("p", { id: `${id}-about`, class: "muted" }, description),
      control,
      suggestions,
      h("p", { id: `${id}-error`, class: "field-error", "aria-live": "polite" }, () =>
        this.#errorOf(name),
      ),
    );
  }

  /** @param {Argument} argument @param {HTMLElement} suggestions @returns {HTMLElement} */
  #control(argument, suggestions) {
    const { name, type } = argument;
    const typed = typedFor(this.#name).get(name) ?? "";
    if (FILE_TYPES.includes(type)) return this.#fileField(argument, typed);
    const fallback = argument.default === undefined ? "" : asText(argument.default);
    const choices = (argument.choices ?? (type === "boolean" ? [true, false] : [])).map(asText);
    if (choices.length && type === "list") return this.#checkboxes(argument, choices, typed);
    if (isData(type) && !choices.length) return this.#dataField(argument, suggestions);
    if (choices.length) {
      const blank = fallback ? `Default (${fallback})` : argument.required ? "Choose…" : "None";
      // A remembered value that is no longer a choice stays in sight, beside its error.
      const values = [...new Set(["", ...choices, typed])];
      const content = options(
        values.map((value) => value || ["", blank]),
        typed,
      );
      return select((value) => this.#set(name, value), content);
    }

    const attributes = { placeholder: fallback || undefined, spellcheck: "false" };
    const isNumber = type === "integer" || type === "number";
    const field = isNumber ? h("input", attributes) : h("textarea", { ...attributes, rows: 1 });
    field.value = typed;
    /** @param {string} value */
    const pick = (value) => {
      field.value = value;
      field.focus();
      field.dispatchEvent(new Event("input"));
    };
    const suggest = oneAtATime(async () => {
      const { complete = suggestionsFor } = this.#source;
      const found = field.value.length > 100 ? [] : await complete(argument, field.value);
      const values = found.filter((value) => value !== field.value).slice(0, MAX_SUGGESTIONS);
      fill(suggestions, () =>
        values.map((value) => button(value, () => pick(value), { "data-key": `pick ${value}` })),
      );
    });
    field.addEventListener("input", () => {
      this.#set(name, field.value);
      suggest();
    });
    suggest();
    return field;
  }

  /** @param {Argument} argument @param {HTMLElement} hint */
  #dataField({ name, type, default: fallback }, hint) {
    const text = () => this.#typed(name, type);
    const usual = [fallback ?? []].flat().map(asText).join(", ");
    effect(hint, () => fill(hint, () => usual && !text() && muted(`Left empty, it is: ${usual}`)));
    const onInput = (/** @type {string} */ json) => {
      const value = parsed(json);
      this.#set(name, typeof value === "string" && type === "any" ? value : json);
      if (type === "any") setTyped(this.#name, dataKey(name), json);
    };
    return dataField({ label: name, type, text, onInput, lacking: () => this.#lacking(name) });
  }

  /** @param {string} name @returns {string[][]} */
  #lacking(name) {
    const declared = this.declared();
    const holders = declared.filter(({ type }) => isData(type) && type !== "messages");
    return (this.#source.missing?.() ?? []).flatMap((path) => {
      const [root, ...keys] = PLAIN_PATH.test(path) ? path.replace(/\[\d+\]/g, "").split(".") : [];
      // A loop's variable stands for an item, and of which list is sure only if there is one.
      const isItem = !declared.some((each) => each.name === root) && holders.length === 1;
      const isOwn =
        root === name || (isItem && holders[0].name === name && holders[0].type === "list");
      return isOwn && keys.length ? [keys] : [];
    });
  }

  /** @param {Argument} argument @param {string} url */
  #fileField(argument, url) {
    const room = () => {
      const others = JSON.stringify({ ...this.values(), [argument.name]: "" });
      return this.#workspace.messageRoom - CALL_BYTES - new Blob([others]).size;
    };
    return fileField(this.#name, argument, url, room, (typed) => this.#set(argument.name, typed));
  }

  /** @param {Argument} argument @param {string[]} choices @param {string} typed */
  #checkboxes({ name, default: fallback }, choices, typed) {
    const ticked = itemsIn(typed);
    // A ticked value that is no longer a choice stays in sight, so that it can be unticked.
    const labels = [...new Set([...choices, ...ticked])].map((value) => {
      const text = choices.includes(value) ? value : `${value} (no longer a choice)`;
      return checkbox(text, {
        value,
        checked: ticked.includes(value),
        "data-key": `${name} ${value}`,
      });
    });
    const oninput = () => {
      const chosen = labels.flatMap(
        (label) => label.querySelector(":checked")?.getAttribute("value") ?? [],
      );
      this.#set(name, chosen.length ? JSON.stringify(chosen) : "");
    };
    const defaults = [fallback ?? []].flat().map(asText).join(", ");
    const hint = defaults && muted(`With none ticked: ${defaults}`);
    return h("div", { role: "group", class: "checks", oninput }, labels, hint);
  }

  /** @param {string} name @param {string} value */
  #set(name, value) {
    setArgument(this.#name, name, value);
    if (typedFor(this.#name).has(dataKey(name))) {
      setTyped(this.#name, dataKey(name), value && JSON.stringify(value));
    }
  }
}

/** What parsing would alter stays text. @param {string} typed */
function asData(typed) {
  const value = parsedExactly(typed);
  return value === undefined ? typed : value;
}

/** It may have been typed while the argument had another type. @param {string} typed */
function itemsIn(typed) {
  try {
    return [JSON.parse(typed)].flat().map(asText);
  } catch {
    return typed ? [typed] : [];
  }
}

/** A draft is on no server, so its suggestions are matched here. @type {Completer} */
async function suggestionsFor({ suggestions = [] }, typed) {
  return suggestions.filter((value) => value.toLowerCase().includes(typed.toLowerCase()));
}
