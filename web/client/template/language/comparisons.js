// Equality, order and `in`, as Python has them. The caller pays.

import { Opaque } from "../values.js";
import { hashed, iterableIn } from "./containers.js";
import {
  Absent,
  kindOf,
  Mismatch,
  numberIn,
  Text,
  textIn,
  truthOf,
  Undefined,
  unmatched,
} from "./kinds.js";
import { compareText } from "./text.js";

/** @import { Value } from "../values.js" */

/** @param {Value} value @param {Value} other @param {boolean} [isOrdering] */
function simplified(value, other, isOrdering) {
  if (!(value instanceof Opaque)) return textIn(value) ?? value;
  return value.comparedAs(other instanceof Text ? other.text : other, isOrdering);
}

/** Refuses the kinds that Python compares by rules of their own. @param {Value} left @param {Value} right */
function sharedKind(left, right) {
  const kinds = [kindOf(left), kindOf(right)];
  if (kinds.every((kind) => /^dict_|^range|^function|^generator/.test(kind))) throw unmatched();
  return kinds[0] === kinds[1] && kinds[0];
}

/** @param {Value} first @param {Value} second @returns {boolean} */
export function equals(first, second) {
  if (typeof first === typeof second && typeof first === "string") return first === second;
  const left = simplified(first, second);
  const right = simplified(second, first);
  if (numberIn(left) !== undefined) return numberIn(left) === numberIn(right);
  const kind = sharedKind(left, right);
  if (kind === "list" || kind === "tuple") {
    return left.length === right.length && firstDifference(left, right) < 0;
  }
  if (kind !== "dict") return kind === "Undefined" || left === right;
  return (
    left.size === right.size &&
    [...left].every(([key, item]) => right.has(key) && equals(item, right.get(key)))
  );
}

/** @param {Value[]} left @param {Value[]} right */
function firstDifference(left, right) {
  return left.findIndex((item, at) => at < right.length && !equals(item, right[at]));
}

function incomparable() {
  return new Mismatch("these kinds of value cannot be compared");
}

/** Below 0 if the first is less. @param {Value} first @param {Value} second @returns {number} */
export function order(first, second) {
  const left = simplified(first, second, true);
  const right = simplified(second, first, true);
  const [leftNumber, rightNumber] = [numberIn(left), numberIn(right)];
  if (leftNumber !== undefined && rightNumber !== undefined) return leftNumber - rightNumber;
  const kind = sharedKind(left, right);
  if (kind === "str") return compareText(left, right);
  if (kind === "list" || kind === "tuple") {
    const at = firstDifference(left, right);
    return at < 0 ? left.length - right.length : order(left[at], right[at]);
  }
  const absent = [left, right].find((each) => each instanceof Undefined);
  throw absent ? new Mismatch(absent.reason) : incomparable();
}

/** It tests the value first, as the server does, which may refuse that. @param {Value} value */
function isAbsent(value) {
  return !truthOf(value) && value instanceof Absent;
}

/** @param {Value} item @param {Value} container @returns {boolean} */
function isIn(item, container) {
  if (isAbsent(container)) return false;
  const [isItemAbsent, kind] = [isAbsent(item), kindOf(container)];
  if (kind === "str") {
    if (kindOf(item) !== "str") throw incomparable();
    return !isItemAbsent && (container.text ?? container).includes(textIn(item));
  }
  if (kind === "dict" || kind === "dict_keys") {
    if (hashed(item) === undefined) throw incomparable();
    return (container.of ?? container).has(hashed(item));
  }
  if (kind === "dict_items") throw unmatched();
  const items = iterableIn(container);
  if (!items) throw incomparable();
  for (const each of items) if (equals(item, each)) return true;
  return false;
}

/** @param {(difference: number) => boolean} holds @returns {(left: Value, right: Value) => boolean} */
function ordering(holds) {
  return (left, right) => !isAbsent(left) && !isAbsent(right) && holds(order(left, right));
}

/** @type {Record<string, (left: Value, right: Value) => boolean>} */
export const COMPARISONS = {
  eq: equals,
  ne: (left, right) => !equals(left, right),
  lt: ordering((difference) => difference < 0),
  lteq: ordering((difference) => difference <= 0),
  gt: ordering((difference) => difference > 0),
  gteq: ordering((difference) => difference >= 0),
  in: isIn,
  notin: (item, container) => !isIn(item, container),
};
