// JSON as the server reads and writes it, which keeps `1.0` and the order of keys.

import { needsServer } from "./refusal.js";
import { Float, floatDigits, Opaque } from "./values.js";

/** @import { Value } from "./values.js" */

// The server has several limits on nesting, and all are above this.
const MAX_DEPTH = 200;
// Up to this count, the server does not tell apart the commas and brackets inside strings.
const FEW_VALUES = 200;

/** The depth of a container's items. @param {number} depth */
export function deeper(depth) {
  if (depth > MAX_DEPTH) throw needsServer("deeply nested data");
  return depth + 1;
}

/**
 * Compact, as orjson writes it. A key that is not text becomes its JSON.
 * @param {Value} value
 * @param {(value: any) => Value} [simplify] For an object of any other class.
 * @returns {string}
 */
export function toJson(value, simplify, depth = 0) {
  if (typeof value !== "object" || !value) return JSON.stringify(value);
  if (value instanceof Opaque) return JSON.stringify(value.text);
  if (value instanceof Float) {
    return Number.isFinite(value.value) ? floatDigits(value.value, -5) : "null";
  }
  /** @param {Value} item */
  const write = (item) => toJson(item, simplify, deeper(depth));
  if (Array.isArray(value)) return `[${Array.from(value, write)}]`;
  if (value instanceof Map) {
    const pairs = Array.from(value, ([key, item]) => {
      const name = write(key);
      return `${name[0] === '"' ? name : `"${name}"`}:${write(item)}`;
    });
    return `{${pairs}}`;
  }
  if (!simplify) throw needsServer("a value that has no JSON form");
  return write(simplify(value));
}

/** Text as it is, and anything else as JSON. @param {Value} value @returns {string} */
export function asText(value) {
  return typeof value === "string" ? value : value instanceof Opaque ? value.text : toJson(value);
}

/** An int if it is written as one. @param {string} digits @returns {number | Float} */
export function parseNumber(digits) {
  const number = Number(digits);
  if (/[.e]/i.test(digits)) return new Float(number);
  if (!Number.isSafeInteger(number)) throw needsServer("an integer over 2**53");
  // An int has no -0.
  return number + 0;
}

/** Undefined for text that orjson refuses. @param {string} text @returns {Value} */
export function parseJson(text) {
  try {
    JSON.parse(text);
  } catch {
    return undefined;
  }
  // The grammar is now known to be right, so commas and colons say nothing.
  const tokens = text.match(/"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]|[\w.+-]+/g) ?? [];
  let at = 0;
  let isRefused = false;
  /** @param {number} depth @returns {Value} */
  const read = (depth) => {
    const token = tokens[at++];
    if (token === "[" || token === "{") {
      const [items, pairs] = [/** @type {Value[]} */ ([]), token === "{" && new Map()];
      while (tokens[at] !== "]" && tokens[at] !== "}") {
        const item = read(deeper(depth));
        if (pairs) pairs.set(item, read(depth + 1));
        else items.push(item);
      }
      at++;
      return pairs || items;
    }
    const value = JSON.parse(token);
    if (typeof value === "string") isRefused ||= !value.isWellFormed();
    if (typeof value !== "number") return value;
    const number = parseNumber(token);
    isRefused ||= !Number.isFinite(value);
    return number;
  };
  const value = read(0);
  return isRefused ? undefined : value;
}

/**
 * About how many values and keys JSON text holds, or else some number over `limit`.
 * @param {string} text @param {number} limit
 */
export function countValues(text, limit) {
  /** @param {string} part */
  const marks = (part) => part.replace(/[^,:[{]+/g, "").length;
  const atMost = marks(text);
  if (atMost <= Math.min(limit, FEW_VALUES)) return atMost;
  const pieces = text.replace(/\\[\\"]/g, "").split('"');
  const strings = (pieces.length - 1) >> 1;
  return strings > limit ? strings : marks(pieces.filter((_, at) => at % 2 === 0).join(""));
}
