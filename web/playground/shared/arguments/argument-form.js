// A form made from a prompt's arguments. Its values are remembered by prompt, for every view.

import { fill, h, madeFor } from "../drawing/draw.js";
import { derived, effect, observed } from "../drawing/reactive.js";
import { button, checkbox, div, muted, options, remark, select } from "../parts/elements.js";
import { recall, remember } from "../state/storage.js";
import { oneAtATime } from "../state/tasks.js";
import { carryFiles, heldFile, toBlock } from "./chosen-files.js";
import { fileField } from "./file-field.js";

/** @import { Argument, Json, WsserverError } from "../../../dist/client.js" */
/** @import { Workspace } from "../state/workspace.js" */
/** @import { ChosenFile } from "./chosen-files.js" */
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

export class ArgumentForm {
  /** @type {Map<string, string>} By argument. */
  typed;
  #workspace;
  #name;
  #source;

  /**
   * @param {Workspace} workspace @param {string} name
   * @param {object} source
   * @param {() => Argument[] | undefined} source.declared While they are not known, the last stay.
   * @param {() => WsserverError | undefined} source.error It shows beside the field that it names.
   * @param {Completer} [source.complete]
   */
  constructor(workspace, name, source) {
    this.#workspace = workspace;
    this.#name = name;
    this.#source = source;
    this.typed = new Map(recall(keyOf(name)));
    observed(this);
    const fields = madeFor(this.#declared, (declared) =>
      declared?.length === 0
        ? remark("This prompt takes no arguments.")
        : declared?.map((argument, index) => this.#field(argument, `argument-${index}`)),
    );
    this.element = h("argument-form", {}, fields);
  }

  /** @type {() => Argument[] | undefined} */
  #declared = derived((last) => this.#source.declared() ?? last);

  /** The arguments of a call. @type {() => Json} */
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

  /** All but the files, as text, which is how MCP hosts send them. @returns {Record<string, string>} */
  texts() {
    const files = this.files();
    const entries = this.#declared()?.flatMap(({ name, type, required, choices }) => {
      if (Object.hasOwn(files, name)) return [];
      const typed = this.typed.get(name) ?? "";
      // Blank is a value for a required text, so the prompt shows before anything is typed.
      return typed || (required && type === "string" && !choices) ? [[name, typed]] : [];
    });
    return Object.fromEntries(entries ?? []);
  }

  /** What to say in place of an error that is beside a field. */
  advice = () =>
    !!this.#declared()?.some(({ name }) => this.#errorOf(name)) &&
    "Fix the marked argument to see the result.";

  /** @param {string} name */
  #errorOf(name) {
    const error = this.#source.error();
    const blamed =
      error?.data?.argument ?? error?.message.match(/^Missing required argument: (.*)/)?.[1];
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
    const traits = [type !== "string" && type, required ? "required" : "optional"].filter(Boolean);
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
    const typed = this.typed.get(name) ?? "";
    if (FILE_TYPES.includes(type)) return this.#fileField(argument, typed);
    const fallback = argument.default === undefined ? "" : asText(argument.default);
    const choices = (argument.choices ?? (type === "boolean" ? [true, false] : [])).map(asText);
    if (choices.length && type === "list") return this.#checkboxes(argument, choices, typed);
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
    this.typed = new Map(this.typed).set(name, value);
    remember(keyOf(this.#name), [...this.typed]);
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
