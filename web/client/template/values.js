// Python's values, as a template holds them.
//
//   None  null       int    a safe integer; a larger one is refused     list  Array
//   bool  boolean    float  Float, so that 1.0 is not 1                 dict  Map
//   str   a string with no half of a surrogate pair, or an Opaque

import { needsServer } from "./refusal.js";

/** @typedef {any} Value */

export class Float {
  /** @param {number} value */
  constructor(value) {
    this.value = value;
  }
}

/**
 * A value that prints as text, and in Python is a subclass of `str` that acts as what it was: a
 * Date, a large bigint, an attachment, or data that was given for a string argument.
 *
 * It is `text` when it is printed (alone or in a list, as JSON or by `repr`), joined with `~` or
 * `join`, measured, or given to a filter or method that makes new text. `default` returns it as it
 * is. `isTrue` tests it, and `comparedAs` gives what stands for it in a comparison.
 * If it has `given`, tests of its type take it for text, and the filters `lower`, `string` and
 * `truncate` may return another such value. Without `given`, tests of its type must be refused.
 * So must all else: arithmetic, keys, indexes, loops, `in`, sorting, formatting, `int` and `float`,
 * and use as a key.
 */
export class Opaque {
  /**
   * @param {string} text
   * @param {boolean} [truth] Undefined if Python refuses to test it.
   * @param {Value} [given] The data, if it was given for a string argument.
   */
  constructor(text, truth, given) {
    this.text = text;
    this.truth = truth;
    this.given = given;
  }

  /**
   * The plain value to compare with `other`, which may be anything but an Opaque.
   * @param {Value} other @param {boolean} [isOrdering] For `<` and its like, and not `==`.
   * @returns {Value}
   */
  comparedAs(other, isOrdering) {
    const { given, text } = this;
    if (given !== undefined && !(other instanceof Opaque)) {
      if (!isOrdering) return typeof other === "string" ? text : given;
      if (isNumeric(given) && isNumeric(other)) return given;
    }
    const differs = other === null || (typeof other === "string" && other !== text);
    if (differs && !isOrdering) return text;
    throw needsServer("a comparison with a value that became text");
  }
}

/** As in Python, a boolean is a number too. @param {Value} value */
function isNumeric(value) {
  return typeof value === "number" || typeof value === "boolean" || value instanceof Float;
}

/** Python's truth, of the values above. @param {Value} value @returns {boolean} */
export function isTrue(value) {
  if (typeof value !== "object" || !value) return !!value;
  if (value instanceof Float) return value.value !== 0;
  if (!(value instanceof Opaque)) return (value.length ?? value.size) !== 0;
  if (value.truth === undefined) throw needsServer("a test of a number that became text");
  return value.truth;
}

/**
 * The shortest digits that say which float it is.
 * @param {number} value A finite one.
 * @param {number} lowest The lowest power of ten that is written without an exponent.
 */
export function floatDigits(value, lowest) {
  const scientific = value.toExponential();
  const power = Number(scientific.split("e")[1]);
  if (power < lowest || power > 15) return scientific;
  return Object.is(value, -0) ? "-0.0" : Number.isInteger(value) ? `${value}.0` : `${value}`;
}

/** Python's `repr` of a float. @param {number} value */
export function floatRepr(value) {
  if (Number.isFinite(value)) return floatDigits(value, -4).replace(/e-(\d)$/, "e-0$1");
  return value > 0 ? "inf" : value < 0 ? "-inf" : "nan";
}

// Unlike JavaScript's white space, it has U+001C to U+001F and U+0085, and lacks U+FEFF.
export const SPACE =
  "\\t-\\r\\x1c- \\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000";
const ONLY_SPACE = new RegExp(`^[${SPACE}]+$`);

/** Python's `isspace`: false for "". @param {string} text */
export function isSpace(text) {
  const first = text.charCodeAt(0);
  return !(first > 32 && first < 0x85) && ONLY_SPACE.test(text);
}

/** @param {string} text */
export function lstrip(text) {
  let start = 0;
  while (isSpace(text.charAt(start))) start++;
  return text.slice(start);
}

/** @param {string} text */
export function rstrip(text) {
  let end = text.length;
  while (isSpace(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

/** @param {string} text */
export function strip(text) {
  return lstrip(rstrip(text));
}

/** Python's `len`, in which a surrogate pair is one character. @param {string} text */
export function lengthOf(text) {
  return text.length - (text.match(/[\ud800-\udbff]/g)?.length ?? 0);
}

/** @param {string} text */
export function utf8Length(text) {
  let length = text.length;
  for (let at = text.search(/[\x80-\uffff]/); at >= 0 && at < text.length; at++) {
    const unit = text.charCodeAt(at);
    // Each half of a surrogate pair stands for two bytes.
    if (unit > 0x7f) length += unit < 0x800 || (unit & 0xf800) === 0xd800 ? 1 : 2;
  }
  return length;
}
