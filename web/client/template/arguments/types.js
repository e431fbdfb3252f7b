// The types of arguments. It follows wsserver/prompt/arguments.py.

import { isString } from "../../conversions/parts.js";
import { clientError } from "../../errors.js";
import { asText, parseJson, parseNumber } from "../json.js";
import { Float, strip } from "../values.js";
import { toConversation } from "./conversations.js";
import { fieldsOf } from "./data.js";
import { decodedText, EMPTY, isBinary, toAttachment } from "./media.js";

/** @import { Budget } from "../budget.js" */
/** @import { Value } from "../values.js" */

/**
 * @typedef {object} Argument
 * @property {string} name
 * @property {string} type
 * @property {boolean} required
 * @property {string | null} default As JSON text.
 * @property {string[]} choices Likewise.
 * @property {Value} [parsedDefault] Set at its first use, since parsing it may be refused.
 * @property {Value[]} [parsedChoices] Likewise.
 */

/**
 * Each type's conversion, which gives undefined for a value that does not fit, and what it expects.
 * @type {Record<string, [(value: Value) => Value, string]>}
 */
const CONVERSIONS = {
  string: [(value) => (isBinary(value) ? undefined : asText(value)), "a string"],
  integer: [toInteger, "an integer"],
  number: [toNumber, "a number"],
  boolean: [toBoolean, "a boolean (true or false)"],
  list: [
    (value) => (Array.isArray(value) ? value : undefined),
    'a list, as JSON such as ["a", "b"]',
  ],
  object: [
    (value) => (value instanceof Map ? value : undefined),
    'an object, as JSON such as {"a": 1}',
  ],
  messages: [toConversation, 'a list of messages, such as [{"role": "user", "content": "Hi"}]'],
  any: [(value) => value, "JSON data"],
  image: [
    (value) => toAttachment(value, "image"),
    "a picture: the bytes of a PNG, JPEG, GIF or WebP, a data URL or a URL",
  ],
  file: [(value) => toAttachment(value, "file"), "a file: its bytes, a data URL or a URL"],
};
export const TYPES = Object.keys(CONVERSIONS);

/** @param {Value} value */
function toNumber(value) {
  if (!isString(value))
    return typeof value === "number" || value instanceof Float ? value : undefined;
  const text = strip(value);
  const isNumber = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text) && Number.isFinite(+text);
  return isNumber ? parseNumber(text) : undefined;
}

/** @param {Value} value */
function toInteger(value) {
  const number = toNumber(value);
  if (!(number instanceof Float)) return number;
  const isExact = Number.isInteger(number.value) && Math.abs(number.value) <= 2 ** 53;
  return isExact ? parseNumber(`${number.value}`) : undefined;
}

/** @param {Value} value */
function toBoolean(value) {
  const found = /^(?:(true|yes|on|1)|false|no|off|0)$/i.exec(strip(asText(value)));
  return found ? !!found[1] : undefined;
}

/**
 * `given` as the argument's type, or the error that says why it is not. A limit's error is thrown.
 * @param {Argument} argument @param {Value} given @param {Budget} budget @returns {Value}
 */
export function convert(argument, given, budget) {
  const { type, choices } = argument;
  const [conversion, expected] = CONVERSIONS[type];
  const isMedia = type === "image" || type === "file";
  let value = isMedia || !isBinary(given) ? given : bytesAsText(given);
  if (isString(value) && ["list", "object", "messages"].includes(type)) {
    budget.spendValues(value);
    value = parseJson(value);
  }
  if (value !== undefined) value = conversion(value);
  if (value === EMPTY) return invalid(argument, "a file that is not empty");
  if (value === undefined) {
    const hint = "; for a picture or a file, the prompt must declare 'type: image' or 'type: file'";
    return invalid(argument, !isMedia && isBinary(given) ? expected + hint : expected);
  }
  if (!choices.length) return value;
  argument.parsedChoices ??= choices.map(parseJson);
  const allowed = argument.parsedChoices;
  /** @param {Value} item */
  const isAllowed = (item) => allowed.some((each) => (each.value ?? each) === (item.value ?? item));
  if (type === "list" ? value.map(asText).every(isAllowed) : isAllowed(value)) return value;
  const each = type === "list" ? "a list with items from" : "one of";
  return invalid(argument, `${each}: ${allowed.map(asText).join(", ")}`);
}

/** Bytes with no name are the text that they hold, if they are UTF-8. @param {Value} block */
function bytesAsText(block) {
  const { type, resource } = fieldsOf(block);
  const { uri, blob } = fieldsOf(resource);
  return type === "resource" && uri === "wsserver:bytes" ? decodedText(blob) : block;
}

/** @param {Argument} argument @param {string} expected */
function invalid({ name }, expected) {
  const error = clientError("InvalidArguments", `Invalid argument: ${name} must be ${expected}`);
  return Object.assign(error, { data: { argument: name } });
}
