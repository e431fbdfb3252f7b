// A form made from a prompt's arguments. Its values are remembered by prompt, for every view.

import { carryFiles, heldFile, toBlock } from "./chosen-files.js";
import { button, fill, h, options, redraw } from "./dom.js";
import { FileField } from "./file-field.js";
import { recall, remember } from "./memory.js";
import { oneAtATime } from "./tasks.js";

/** @import { Argument, Json, WsserverError } from "../dist/client.js" */
/** @import { ChosenFile } from "./chosen-files.js" */
/** @import { Workspace } from "./workspace.js" */
/** @typedef {(argument: Argument, typed: string) => Promise<string[]>} Completer */

const MAX_SUGGESTIONS = 8;
const FILE_TYPES = ["image", "file"];
// For the prompt's name, its digest and the like, which `Fetched` counts with the arguments.
const CALL_BYTES = 512;
/** @type {Record<string, string>} */
const EXAMPLES = {
  list: '["a", "b"]',
  object: '{"key": "value"}',
  messages: '[{"role": "user", "content": "Hi"}]',
};

export class ArgumentForm extends HTMLElement {
  #workspace;
  #name;
  #onInput;
  #complete;
  /** @type {Argument[]} */
  #arguments = [];
  /** @type {Map<string, string>} */
  #typed;

  /**
   * @param {Workspace} workspace @param {string} name @param {() => void} onInput
   * @param {Completer} [complete]
   */
  constructor(workspace, name, onInput, complete = suggestionsFor) {
    super();
    this.#workspace = workspace;
    this.#name = name;
    this.#typed = new Map(recall(keyOf(name)));
    this.#onInput = onInput;
    this.#complete = complete;
  }

  /** The arguments of a call. @returns {Json} */
  get values() {
    const blocks = Object.entries(this.files).map(([name, file]) => [name, toBlock(file)]);
    return { ...this.texts, ...Object.fromEntries(blocks) };
  }

  /** @returns {Record<string, ChosenFile>} */
  get files() {
    const entries = this.#arguments.flatMap(({ name, type }) => {
      const file = FILE_TYPES.includes(type) && heldFile(this.#name, name);
      return file ? [[name, file]] : [];
    });
    return Object.fromEntries(entries);
  }

  /** All but the files, as text, which is how MCP hosts send them. @returns {Record<string, string>} */
  get texts() {
    const { files } = this;
    const entries = this.#arguments.flatMap(({ name, type, required, choices }) => {
      if (Object.hasOwn(files, name)) return [];
      const typed = this.#typed.get(name) ?? "";
      // Blank is a value for a required text, so the prompt shows before anything is typed.
      return typed || (required && type === "string" && !choices) ? [[name, typed]] : [];
    });
    return Object.fromEntries(entries);
  }

  /** @param {Argument[]} declared */
  show(declared) {
    this.#arguments = declared;
    redraw(this, declared, () =>
      declared.length
        ? declared.map((argument, index) => this.#field(argument, `argument-${index}`))
        : h("p", { class: "muted" }, "This prompt takes no arguments."),
    );
  }

  /** Puts an error beside its field, and says whether it had one. @param {WsserverError} [error] */
  blame(error) {
    const name =
      error?.data?.argument ?? error?.message.match(/^Missing required argument: (.*)/)?.[1];
    this.#arguments.forEach((argument, index) => {
      const message = argument.name === name ? (error?.message ?? "") : "";
      this.querySelector(`#argument-${index}`)?.setAttribute("aria-invalid", String(!!message));
      const place = /** @type {Element} */ (this.querySelector(`#argument-${index}-error`));
      redraw(place, message, () => message.replace("Invalid argument: ", ""));
    });
    return this.#arguments.some((argument) => argument.name === name);
  }

  /** @param {Argument} argument @param {string} id */
  #field(argument, id) {
    const { name, type, required, description } = argument;
    const suggestions = h("div", { class: "suggestions" });
    const control = this.#control(argument, suggestions);
    control.id = id;
    control.dataset.key = name;
    control.setAttribute("aria-labelledby", `${id}-name`);
    control.setAttribute("aria-describedby", `${id}-about ${id}-error`);
    const traits = [type !== "string" && type, required ? "required" : "optional"].filter(Boolean);
    return h(
      "div",
      { class: "field" },
      h(
        "div",
        { class: "field-head" },
        h("label", { for: id, id: `${id}-name` }, name),
        h("span", { class: "muted" }, traits.join(" · ")),
      ),
      h("p", { id: `${id}-about`, class: "muted" }, description),
      control,
      suggestions,
      h("p", { id: `${id}-error`, class: "field-error", "aria-live": "polite" }),
    );
  }

  /** @param {Argument} argument @param {HTMLElement} suggestions @returns {HTMLElement} */
  #control(argument, suggestions) {
    const { name, type } = argument;
    const typed = this.#typed.get(name) ?? "";
    if (FILE_TYPES.includes(type)) return this.#fileField(argument, typed);
    const fallback = argument.default === undefined ? "" : asText(argument.default);
    const choices = (argument.choices ?? (type === "boolean" ? [true, false] : [])).map(asText);
    if (choices.length && type === "list") return this.#checkboxes(argument, choices, typed);
    if (choices.length) {
      const blank = fallback ? `Default (${fallback})` : argument.required ? "Choose…" : "None";
      // A remembered value that is no longer a choice stays in sight, beside its error.
      const values = [...new Set(["", ...choices, typed])];
      const select = h(
        "select",
        {},
        options(
          values.map((value) => [value, value || blank]),
          typed,
        ),
      );
      select.addEventListener("input", () => this.#set(name, select.value));
      return select;
    }

    const attributes = { placeholder: fallback || EXAMPLES[type], spellcheck: "false" };
    const isNumber = type === "integer" || type === "number";
    const field = isNumber
      ? h("input", attributes)
      : h("textarea", { ...attributes, class: "code" });
    field.value = typed;
    /** @param {string} value */
    const pick = (value) => {
      field.value = value;
      field.focus();
      field.dispatchEvent(new Event("input"));
    };
    const suggest = oneAtATime(async () => {
      const found = field.value.length > 100 ? [] : await this.#complete(argument, field.value);
      const values = found.filter((value) => value !== field.value).slice(0, MAX_SUGGESTIONS);
      fill(
        suggestions,
        values.map((value) => button(value, () => pick(value), { "data-key": false })),
      );
    });
    field.addEventListener("input", () => {
      this.#set(name, field.value);
      suggest();
    });
    suggest();
    return field;
  }

  /** @param {Argument} argument @param {string} url */
  #fileField(argument, url) {
    return new FileField(argument, url, {
      prompt: this.#name,
      room: () => {
        const others = JSON.stringify({ ...this.values, [argument.name]: "" });
        return this.#workspace.messageRoom - CALL_BYTES - new Blob([others]).size;
      },
      onChange: (typed) => {
        // Each, since holding one file can drop another.
        for (const field of this.querySelectorAll("file-field")) {
          /** @type {FileField} */ (field).draw();
        }
        this.#set(argument.name, typed);
      },
    });
  }

  /** @param {Argument} argument @param {string[]} choices @param {string} typed */
  #checkboxes({ name, default: fallback }, choices, typed) {
    const ticked = itemsIn(typed);
    // A ticked value that is no longer a choice stays in sight, so that it can be unticked.
    const boxes = [...new Set([...choices, ...ticked])].map((value) => {
      const checked = ticked.includes(value);
      return h("input", { type: "checkbox", value, checked, "data-key": `${name} ${value}` });
    });
    const oninput = () => {
      const chosen = boxes.filter((box) => box.checked).map((box) => box.value);
      this.#set(name, chosen.length ? JSON.stringify(chosen) : "");
    };
    const labels = boxes.map((box) =>
      h(
        "label",
        { class: "check" },
        box,
        box.value,
        !choices.includes(box.value) && " (no longer a choice)",
      ),
    );
    const defaults = [fallback ?? []].flat().map(asText).join(", ");
    const hint = defaults && h("span", { class: "muted" }, `With none ticked: ${defaults}`);
    return h("div", { role: "group", class: "checks", oninput }, labels, hint);
  }

  /** @param {string} name @param {string} value */
  #set(name, value) {
    this.#typed.set(name, value);
    remember(keyOf(this.#name), [...this.#typed]);
    this.#onInput();
  }
}

/** @param {string} from @param {string} to */
export function carryInputs(from, to) {
  const inputs = recall(keyOf(from));
  if (inputs) remember(keyOf(to), inputs);
  carryFiles(from, to);
}

/** @param {string} name */
function keyOf(name) {
  return `inputs ${name}`;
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

/** @param {unknown} value */
function asText(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

customElements.define("argument-form", ArgumentForm);
