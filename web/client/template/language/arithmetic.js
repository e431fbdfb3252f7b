// Python's arithmetic. Each operator pays before it works.

import { Opaque } from "../values.js";
import { itemsLike } from "./containers.js";
import { shallowSize } from "./costs.js";
import {
  isInteger,
  kindOf,
  Markup,
  Mismatch,
  numberIn,
  textIn,
  textLike,
  toText,
  unmatched,
  wrongKind,
} from "./kinds.js";
import { divide, exactInteger, finiteFloat } from "./numbers.js";
import { percentFormat } from "./percent.js";
import { escaped } from "./printing.js";

/** @import { Budget } from "../budget.js" */
/** @import { Value } from "../values.js" */
/** @typedef {(budget: Budget, left: Value, right: Value) => Value} Operator */

/** @param {Value} value */
function isSequence(value) {
  return textIn(value) !== undefined || ["list", "tuple"].includes(kindOf(value));
}

/**
 * @param {string} symbol @param {Value} left @param {Value} right
 * @param {(left: number, right: number) => number} apply
 */
function compute(symbol, left, right, apply) {
  const [first, second] = [numberIn(left), numberIn(right)];
  if (first === undefined || second === undefined) throw wrongKind(`'${symbol}'`, left, right);
  if (!second && "//%".includes(symbol)) throw new Mismatch("division by zero");
  const isWhole = isInteger(left) && isInteger(right) && symbol !== "/";
  return (isWhole ? exactInteger : finiteFloat)(apply(first, second));
}

/** @type {Operator} */
function add(budget, left, right) {
  if (isSequence(left) && isSequence(right)) {
    const isSameType = left.constructor === right.constructor && left.kind === right.kind;
    budget.scan((shallowSize(left) + shallowSize(right)) * (isSameType ? 1 : 6));
    const [first, second] = [textIn(left), textIn(right)];
    if (first !== undefined && second !== undefined) {
      const isPlain = typeof left === "string" || typeof right === "string";
      if (!isPlain && (left instanceof Opaque || right instanceof Opaque)) throw unmatched();
      const isMarkup = left instanceof Markup || right instanceof Markup;
      return isMarkup ? new Markup(escaped(left) + escaped(right)) : first + second;
    }
    if (isSameType) return itemsLike(left, left.concat(right));
  }
  return compute("+", left, right, (first, second) => first + second);
}

/** @type {Operator} */
function multiply(budget, left, right) {
  const [repeated, times] = isInteger(left) ? [right, left] : [left, right];
  if (repeated instanceof Opaque || !isSequence(repeated) || !isInteger(times)) {
    return compute("*", left, right, (first, second) => first * second);
  }
  const count = Math.max(times, 0);
  budget.scan(shallowSize(repeated) * count);
  const text = textIn(repeated);
  if (text !== undefined) return textLike(repeated, text.repeat(count));
  const { length } = repeated;
  const items = Array.from({ length: length * count }, (_, at) => repeated[at % length]);
  return itemsLike(repeated, items);
}

/** `**` is left out, since JavaScript's powers of floats differ in the last digit. @type {Record<string, Operator>} */
export const ARITHMETIC = {
  "+": add,
  "-": (_, left, right) => compute("-", left, right, (first, second) => first - second),
  "*": multiply,
  "/": (_, left, right) => compute("/", left, right, (first, second) => first / second),
  "//": (_, left, right) => compute("//", left, right, (...both) => divide(...both)[0]),
  "%": (budget, left, right) =>
    kindOf(left) === "str"
      ? percentFormat(budget, toText(left), right)
      : compute("%", left, right, (...both) => divide(...both)[1]),
};

/** For `-`, `+` and `abs`. @param {string} what @param {Value} value @param {(number: number) => number} apply */
export function withSign(what, value, apply) {
  const number = numberIn(value);
  if (number === undefined) throw wrongKind(what, value);
  return (isInteger(value) ? exactInteger : finiteFloat)(apply(number));
}
