// Binds a caller's values to a prompt's arguments, as the server would after a `get`.

import { SHAPES_KEY } from "../../arguments.js";
import { clientError } from "../../errors.js";
import { parseJson } from "../json.js";
import { needsServer } from "../refusal.js";
import { isTrue, lengthOf, lstrip, Opaque } from "../values.js";
import { copyOf, givenBy, restored } from "./data.js";
import { convert } from "./types.js";

export { isConversation, toMessage } from "./conversations.js";
export { copyOf } from "./data.js";
export { attachmentOf, isPlainText, sizeOf } from "./media.js";
export { TYPES } from "./types.js";

/** @import { Budget } from "../budget.js" */
/** @import { Value } from "../values.js" */
/** @import { Argument } from "./types.js" */

/** @typedef {Map<string, Value>} Values */

/**
 * @typedef {object} Bound
 * @property {Values} values Without those that are absent.
 * @property {string[]} ignored The names that were given, and are not declared.
 * @property {Map<Value, string>} [decodedTexts] The JSON text that a list or a dict was given as.
 * @property {() => Bound} again The values anew, for the body after a description.
 */

/**
 * @typedef {object} Prompt The part of a prompt's tree that says how it takes arguments.
 * @property {Argument[]} arguments
 * @property {number} steps
 * @property {string[]} usedAsValues
 * @property {{found: string[], structured: string[], changesValues: boolean} | null} full
 */

/**
 * The function that it returns also spends the prompt's fixed steps.
 * @param {Prompt} prompt @returns {(args: unknown, budget: Budget) => Bound}
 */
export function binder(prompt) {
  const { steps, usedAsValues, full } = prompt;
  const declared = prompt.arguments.map((each) => ({ ...each }));
  const known = new Set([SHAPES_KEY, ...declared.map(({ name }) => name)]);
  return (args, budget) => {
    const given = givenBy(args);
    const bound = bind(declared, given, budget);
    /** @type {string[]} */
    const ignored = [];
    for (const name of given.keys()) if (!known.has(name)) ignored.push(name);
    budget.spendSteps(steps);
    /** @returns {Bound} */
    const again = () => {
      const values = full ? new Map(bound) : bound;
      const decodedTexts = full ? begin(full, values, given, budget) : undefined;
      for (const name of usedAsValues) {
        const data = given.get(name) ?? "";
        if (typeof data !== "string")
          values.set(name, new Opaque(values.get(name), isTrue(data), data));
      }
      if (given.has(SHAPES_KEY)) restore(declared, values, given);
      return { values, ignored, decodedTexts, again };
    };
    return again();
  };
}

/** @param {Argument[]} declared @param {Values} given @param {Budget} budget */
function bind(declared, given, budget) {
  /** @type {Values} */
  const values = new Map();
  for (const argument of declared) {
    const { name, required } = argument;
    let value = given.get(name);
    if (value == null || (value === "" && !required)) {
      if (required) throw missing(argument);
      if (argument.default === null) continue;
      argument.parsedDefault ??= parseJson(argument.default);
      value = copyOf(argument.parsedDefault);
    } else if (typeof value !== "string" || argument.type !== "string" || argument.choices.length) {
      value = convert(argument, value, budget);
      if (value instanceof Error) {
        // A missing argument is reported first, wherever it is declared.
        const other = declared.find((each) => each.required && given.get(each.name) == null);
        throw other ? missing(other) : value;
      }
    }
    values.set(name, value);
  }
  return values;
}

/** @param {Argument} argument */
function missing({ name }) {
  return clientError("InvalidArguments", `Missing required argument: ${name}`);
}

/**
 * Prepares `values` for a template of the full language, and returns the texts that it decoded.
 * @param {NonNullable<Prompt["full"]>} full @param {Values} values @param {Values} given @param {Budget} budget
 */
function begin({ found, structured, changesValues }, values, given, budget) {
  let texts;
  // As in Jinja, null and "" are values like any other for a name that is not declared.
  for (const name of found) {
    if (!given.has(name)) continue;
    const text = values.get(name) ?? given.get(name);
    const value = structured.includes(name) ? decoded(budget, text) : text;
    values.set(name, value);
    if (value === text || changesValues) continue;
    texts ??= new Map();
    texts.set(value, text);
  }
  if (changesValues) for (const [name, value] of values) values.set(name, copyOf(value));
  return texts;
}

/** Marks the values that became text. @param {Argument[]} declared @param {Values} values @param {Values} given */
function restore(declared, values, given) {
  for (const { name, type } of declared) {
    const [value, shape] = [values.get(name), given.get(SHAPES_KEY).get(name)];
    const tookDefault = given.get(name) === "" && value !== "";
    if (!shape || tookDefault) continue;
    if (type === "number" && shape === "decimal") throw needsServer("an exact decimal");
    // Any other type has made a value of its own from it.
    const isKept = ["list", "object", "any"].includes(type);
    if (type === "string" ? typeof given.get(name) === "string" : isKept) {
      values.set(name, restored(value, shape));
    }
  }
}

/**
 * The list or dict in a host's JSON text. Any other value is returned as it is.
 * @param {Budget} budget @param {Value} value @returns {Value}
 */
export function decoded(budget, value) {
  const text = value instanceof Opaque && value.given !== undefined ? value.text : value;
  if (typeof text !== "string" || !/^[[{]/.test(lstrip(text))) return value;
  budget.scan(lengthOf(text));
  budget.spendValues(text);
  return parseJson(text) ?? value;
}
