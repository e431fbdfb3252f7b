// A caller's JavaScript values, as the server would have read them from a call.

import { ArgumentData, SHAPES_KEY } from "../../arguments.js";
import { deeper, parseNumber } from "../json.js";
import { needsServer } from "../refusal.js";
import { Float, isTrue, Opaque } from "../values.js";

/** @import { Value } from "../values.js" */

/** By name, with their shapes if they have any. @param {any} args @returns {Map<string, Value>} */
export function givenBy(args = {}) {
  const simple = isPlain(args) && !args.toJSON && onlyScalars(args);
  if (simple) return simple;
  const data = new ArgumentData(args);
  if (data.reading) throw needsServer("a Blob, which cannot be read at once");
  const given = toValue(data.value);
  if (given instanceof Map && (data.shapes || !given.has(SHAPES_KEY))) return given;
  throw needsServer("arguments that are not values by name");
}

/** Most calls have nothing else, and then need no ArgumentData. @param {Record<string, unknown>} args */
function onlyScalars(args) {
  const given = new Map();
  for (const name of Object.keys(args)) {
    const value = args[name];
    if (value === undefined) continue;
    const isScalar =
      typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
    if (!isScalar) return undefined;
    given.set(name.toWellFormed(), toValue(value));
  }
  return given;
}

/** @param {unknown} value */
function isPlain(value) {
  const parent = typeof value === "object" && value !== null && Object.getPrototypeOf(value);
  return parent === null || parent === Object.prototype;
}

/**
 * A copy, as if it were written as JSON and read again. Undefined for what JSON leaves out.
 * @param {any} data It may hold both plain objects and a template's values.
 * @returns {Value}
 */
export function toValue(data, depth = 0) {
  if (typeof data === "string") return data.toWellFormed();
  if (typeof data === "number") {
    // JSON has no -0.
    if (Number.isSafeInteger(data)) return data + 0;
    // The server reads an integer of over 64 bits as a float.
    return Math.abs(data) > 2 ** 64 ? new Float(data) : parseNumber(`${data}`);
  }
  if (data === null || typeof data === "boolean") return data;
  if (data instanceof Opaque) return data.text;
  if (data instanceof Float && Number.isFinite(data.value)) return data;
  if (Array.isArray(data)) return Array.from(data, (item) => toValue(item, deeper(depth)) ?? null);
  const isObject = data instanceof Map || isPlain(data);
  if (typeof data?.toJSON === "function" || (typeof data === "object" && !isObject)) {
    throw needsServer("a value that has no JSON form");
  }
  if (!isObject) return undefined;
  const copy = new Map();
  for (const [key, item] of data instanceof Map ? data : Object.entries(data)) {
    if (typeof key !== "string") throw needsServer("a key that is not text");
    const value = toValue(item, deeper(depth));
    if (value !== undefined) copy.set(key.toWellFormed(), value);
  }
  return copy;
}

/** For a template that changes lists or objects. @param {Value} value @returns {Value} */
export function copyOf(value) {
  return Array.isArray(value) || value instanceof Map ? toValue(value) : value;
}

/**
 * A copy in which text that stands for something else is Opaque.
 * @param {Value} value @param {Value} shape As ArgumentData found it. @returns {Value}
 */
export function restored(value, shape) {
  if (typeof shape === "string" && typeof value === "string") {
    // The server reads a decimal only up to some length and exponent.
    const isDecimal = shape === "decimal" && /^[-\d.]{1,99}$/.test(value);
    const isNumber = shape === "decimal" || shape === "number";
    return new Opaque(value, isDecimal ? /[1-9]/.test(value) : !isNumber || undefined);
  }
  const { items, of, values, keys } = fieldsOf(shape);
  if (keys) throw needsServer("a key that is not text");
  if (items && Array.isArray(value)) return value.map((v, at) => restored(v, items[of?.[at] ?? 0]));
  if (!(values && value instanceof Map)) return value;
  return new Map(Array.from(value, ([key, item]) => [key, restored(item, values.get(key))]));
}

/** A dict's items, for reading by name. Any other value has none. @param {Value} value */
export function fieldsOf(value) {
  return /** @type {Record<string, Value>} */ (
    value instanceof Map ? Object.fromEntries(value) : {}
  );
}

/** Undefined if Python takes it for false, so that `??` is Python's `or`. @param {Value} value */
export function ifTrue(value) {
  return isTrue(value) ? value : undefined;
}

/** @param {Value} value @returns {Value[]} */
export function listOf(value) {
  return Array.isArray(value) ? value : value == null ? [] : [value];
}
