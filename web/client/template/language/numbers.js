// Numbers that Python would make, or a refusal where a double cannot hold the same one.

import { needsServer } from "../refusal.js";
import { Float } from "../values.js";

/** @param {number} number */
export function exactInteger(number) {
  if (!Number.isSafeInteger(number)) throw needsServer("an integer over 2**53");
  // An int has no -0.
  return number + 0;
}

/** @param {number} number */
export function finiteFloat(number) {
  if (!Number.isFinite(number)) throw needsServer("a number that is not finite");
  return new Float(number);
}

/** @param {number} number */
export function isNegative(number) {
  return number < 0 || Object.is(number, -0);
}

/** Python's `%.*f`. @param {number} number @param {number} digits */
export function fixed(number, digits) {
  const size = Math.abs(number);
  if (size >= 1e21 || digits < 0 || digits > 99) throw needsServer("rounding at this size");
  let text = size.toFixed(digits);
  // A half goes to the even digit, where `toFixed` takes the larger one.
  if ((size * 2 ** (digits + 1)) % 2 === 1 && /[13579]$/.test(text)) {
    text = size.toFixed(digits + 1).replace(/\.?5$/, "");
  }
  return isNegative(number) ? `-${text}` : text;
}

/** Python's `//` and `%`, which round down. @param {number} left @param {number} right Not 0. */
export function divide(left, right) {
  let remainder = left % right;
  let quotient = (left - remainder) / right;
  if (remainder && right < 0 !== remainder < 0) {
    remainder += right;
    quotient -= 1;
  }
  const whole = Math.floor(quotient);
  const rounded = quotient - whole > 0.5 ? whole + 1 : whole;
  return [quotient ? rounded : 0 * Math.sign(left / right), remainder || 0 * right];
}
