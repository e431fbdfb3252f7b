// Lengths, keys, indexes and slices, as Python has them.

import { Opaque } from "../values.js";
import {
  isInteger,
  kindOf,
  Lazy,
  Loop,
  Mismatch,
  numberIn,
  Text,
  textIn,
  textLike,
  toInteger,
  tuple,
  Undefined,
  unmatched,
  View,
  wrongKind,
} from "./kinds.js";
import { lengthOf, substring } from "./text.js";

/** @import { Value } from "../values.js" */

/** Undefined if it has none. @param {Value} value @returns {number | undefined} */
export function sizeIn(value) {
  if (value instanceof Loop) throw unmatched();
  const text = textIn(value);
  if (text !== undefined) return lengthOf(text);
  return Array.isArray(value) ? value.length : value?.size;
}

/** Python's `len`. @param {Value} value */
export function sizeOf(value) {
  const size = sizeIn(value);
  if (size === undefined) throw new Mismatch(`object of type '${kindOf(value)}' has no len()`);
  return size;
}

/** Undefined if it cannot be looped over. @param {Value} value @returns {Iterable<Value> | undefined} */
export function iterableIn(value) {
  const kind = kindOf(value);
  if (kind === "str") return textIn(value);
  if (kind === "dict") return value.keys();
  if (kind === "Undefined") return [];
  return Array.isArray(value) || value instanceof View || value instanceof Lazy ? value : undefined;
}

/** @param {Value} value */
export function iterate(value) {
  const items = iterableIn(value);
  if (items === undefined) throw new Mismatch(`'${kindOf(value)}' object is not iterable`);
  return items;
}

/** For an operation that reads all of a value, and must weigh it first. @param {Value} value */
export function materialized(value) {
  return value instanceof Lazy ? [...value] : value;
}

/** One thing for all the keys that Python finds equal. Undefined if it cannot be a key. @param {Value} value */
export function hashed(value) {
  const kind = kindOf(value);
  if (kind === "list" || kind === "dict") return undefined;
  if (kind === "Undefined") return Undefined;
  const key = textIn(value) ?? numberIn(value) ?? null;
  if (key === null && value !== null) throw unmatched();
  return key;
}

/** For finding a key. @param {Value} value */
export function toKey(value) {
  const key = hashed(value);
  if (key === undefined) throw new Mismatch(`unhashable type: '${kindOf(value)}'`);
  return key;
}

/** For adding one. A Map could not give back a key such as `true`, which equals 1. @param {Value} value */
export function toNewKey(value) {
  if (toKey(value) !== value) throw unmatched();
  return value;
}

/** Undefined if there is no such key or index. @param {Value} data @param {Value} key */
export function find(data, key) {
  if (data instanceof Map || data instanceof Loop) return data.get(hashed(key));
  if (data instanceof Opaque || key instanceof Opaque) throw unmatched();
  if (!isInteger(key)) return undefined;
  if (Array.isArray(data)) return data.at(key);
  if (typeof data !== "string" && !(data instanceof Text)) return undefined;
  const text = /** @type {string} */ (textIn(data));
  const at = key < 0 ? key + lengthOf(text) : +key;
  const character = at >= 0 && substring(text, at, at + 1);
  return character ? textLike(data, character) : undefined;
}

/** As Jinja does it: a key of Undefined is an error. @param {Value} data @param {Value} key */
export function lookUpAsJinja(data, key) {
  const found = find(data, key);
  if (found !== undefined) return found;
  if (data instanceof Undefined) throw new Mismatch(data.reason);
  const holder = data instanceof Loop ? "loop" : kindOf(data);
  return new Undefined(`'${holder} object' has no attribute '${textIn(key) ?? numberIn(key)}'`);
}

/** The first index, the step and the count. @param {number} length @param {Value[]} ends */
export function sliceIndexes(length, [start, stop, stride]) {
  const step = stride === null ? 1 : toInteger(stride);
  if (!step) throw new Mismatch("slice step cannot be zero");
  const [lowest, highest] = step < 0 ? [-1, length - 1] : [0, length];
  /** @param {Value} end @param {boolean} isHighest */
  const clamped = (end, isHighest) => {
    if (end === null) return isHighest ? highest : lowest;
    return toInteger(end) < 0 ? Math.max(end + length, lowest) : Math.min(end, highest);
  };
  const first = clamped(start, step < 0);
  return [first, step, Math.max(Math.ceil((clamped(stop, step > 0) - first) / step), 0)];
}

/** @param {Value} value Text, a list or a tuple. @param {number[]} indexes From `sliceIndexes`. */
export function sliced(value, [first, step, count]) {
  const text = textIn(value);
  if (text !== undefined && step === 1)
    return textLike(value, substring(text, first, first + count));
  const items = Array.from({ length: count }, (_, index) => {
    const at = first + index * step;
    return text === undefined ? value[at] : substring(text, at, at + 1);
  });
  return text === undefined ? itemsLike(value, items) : textLike(value, items.join(""));
}

/** A tuple if `source` is one, and otherwise a list. @param {Value} source @param {Value[]} items */
export function itemsLike(source, items) {
  return source.kind ? tuple(items) : items;
}

/** @param {Value} value @returns {Map<Value, Value>} */
export function toObject(value) {
  if (!(value instanceof Map)) throw wrongKind("an operation on an object", value);
  return value;
}
