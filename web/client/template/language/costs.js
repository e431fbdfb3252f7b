// What handling a value costs. Each charge is the server's, so that both refuse the same calls.

import { clientError } from "../../errors.js";
import { iterate, sizeIn, sizeOf } from "./containers.js";
import { isInteger, kindOf, Lazy, Loop, textIn, unmatched, View } from "./kinds.js";
import { lengthOf } from "./text.js";

/** @import { Budget } from "../budget.js" */
/** @import { Value } from "../values.js" */

export const ITEM_BYTES = 32;
const MAX_VALUE_DEPTH = 250;
const UNPAID_BYTES = 4096;

/** Undefined for what is no container. @param {Value} value @returns {Iterable<Value>[] | undefined} */
function heldBy(value) {
  if (value instanceof Map) return [value.keys(), value.values()];
  if (value instanceof Loop) throw unmatched();
  return Array.isArray(value) || value instanceof View ? [value] : undefined;
}

/**
 * Its size and depth. It pays as it goes, since a value may hold another twice, or itself.
 * What it accepts can be printed and compared without further checks.
 * @param {Budget} budget @param {Value} value
 */
export function measure(budget, value) {
  let [size, paid] = [0, 0];
  /** @type {Iterable<Value>[]} */
  let level = [[value]];
  for (let depth = 0; depth <= MAX_VALUE_DEPTH; depth++) {
    const below = [];
    for (const items of level) {
      for (const each of items) {
        const held = heldBy(each);
        if (held) {
          below.push(...held);
          size += (sizeOf(each) + 1) * ITEM_BYTES * held.length;
        } else if (typeof each === "number") {
          size += Math.floor(Math.abs(each).toString(2).length / 3);
        } else if (typeof each === "function" || each instanceof Lazy) throw unmatched();
        else size += sizeIn(each) ?? 0;
        if (size - paid > UNPAID_BYTES) {
          budget.scan(size - paid);
          paid = size;
        }
      }
    }
    if (!below.length) {
      budget.scan(size - paid);
      return [size, depth];
    }
    level = below;
  }
  throw clientError(
    "LimitExceeded",
    `A value is nested over ${MAX_VALUE_DEPTH} deep, or holds itself`,
  );
}

/** Pay for reading all of a value. @param {Budget} budget @param {Value} value */
export function weigh(budget, value) {
  const text = textIn(value);
  if (text === undefined) return measure(budget, value)[0];
  const size = lengthOf(text);
  budget.scan(size);
  return size;
}

/** Of text, or of a list's own items, without what they hold. @param {Value} value */
export function shallowSize(value) {
  return sizeOf(value) * (textIn(value) === undefined ? ITEM_BYTES : 1);
}

/** A new list. @param {Budget} budget @param {Value} value */
export function itemsOf(budget, value) {
  budget.scan((sizeIn(value) ?? 0) * ITEM_BYTES);
  return [...iterate(value)];
}

/** Of the keys that the value, or anything in it, was made from. @param {Budget} budget @param {Value} value */
export function missingPathsIn(budget, value) {
  /** @type {Set<string>} */
  const paths = new Set();
  const seen = new Set();
  const queue = [value];
  for (const each of queue) {
    const held = heldBy(each);
    if (each instanceof Lazy) queue.push(each.items);
    else if (!held) for (const path of each?.paths ?? []) paths.add(path);
    else if (!seen.has(each)) {
      seen.add(each);
      budget.scan(sizeOf(each) * ITEM_BYTES);
      for (const items of held) for (const item of items) queue.push(item);
    }
  }
  return [...paths];
}

/** How many times over Python's `needle in text` may read the text. @param {Value} needle @param {Value} text */
export function searchFactor(needle, text) {
  if (textIn(needle) === undefined || textIn(text) === undefined) return 1;
  const [short, long] = [sizeOf(needle), sizeOf(text)];
  if (long >= 30_000) return 1;
  if (long >= 2500 && short >= 100) return 4;
  return 1 + (Math.max(Math.min(short, long - short), 0) >> 4);
}

/** In the full language. @param {Budget} budget @param {Value} left @param {Value} right @param {boolean} [isSearch] */
export function payForComparison(budget, left, right, isSearch) {
  const isScalar = isInteger(left) || textIn(left) !== undefined;
  const searched = isSearch && textIn(right) === undefined && kindOf(right);
  if (textIn(right) !== undefined) {
    budget.scan(sizeOf(right) * (isSearch ? searchFactor(left, right) : 1));
  } else if (searched === "dict") weigh(budget, left);
  else if ((searched === "list" || searched === "tuple") && isScalar) {
    budget.scan(right.length * (4 + ((sizeIn(left) ?? 0) >> 2)));
  } else if (isSearch || !isScalar) {
    weigh(budget, left);
    weigh(budget, right);
  }
}
