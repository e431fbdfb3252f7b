// Python's `%` for text, with the conversions s, r, d, i and f.

import { find, materialized } from "./containers.js";
import { ITEM_BYTES, weigh } from "./costs.js";
import { kindOf, Mismatch, numberIn, tuple, unmatched, wrongKind } from "./kinds.js";
import { exactInteger, fixed } from "./numbers.js";
import { repr, str } from "./printing.js";
import { countIn, lengthOf, substring } from "./text.js";

/** @import { Budget } from "../budget.js" */
/** @import { Value } from "../values.js" */

const FIELD = /%%|%(?:\(([^()]*)\))?([-+ 0]*)(\d*)(?:\.(\d*))?([srdif]?)/g;
// A float that is printed in full has up to this many digits.
const FLOAT_DIGITS = 309;

/** @param {Budget} budget @param {string} pattern @param {Value} values */
function pay(budget, pattern, values) {
  budget.scan(lengthOf(pattern) + countIn(pattern, "%") * ITEM_BYTES * 8);
  let widths = 0;
  for (const [, field] of pattern.matchAll(/%(?:\([^)]{0,200}\))?([^a-zA-Z%(]*)/gu)) {
    if (field.includes("*")) {
      throw new Mismatch("a format's width is written in it, and not given with '*'");
    }
    widths += FLOAT_DIGITS;
    for (const digits of field.match(/\d+/g) ?? []) widths += +digits.slice(-18);
  }
  budget.scan(widths + weigh(budget, values) * (countIn(pattern, "%(") + 1) * 6);
}

/** @param {Value} value @param {string[]} parts Of a field. */
function converted(value, [flags, width, precision, letter]) {
  let [sign, text] = ["", ""];
  const isText = letter === "s" || letter === "r";
  if (isText) {
    text = letter === "s" ? str(value) : repr(value);
    if (precision !== undefined) text = substring(text, 0, +precision);
  } else {
    const number = numberIn(value);
    if (number === undefined) throw wrongKind(`%${letter}`, value);
    const isFloat = letter === "f";
    text = isFloat ? fixed(number, +(precision ?? 6)) : `${exactInteger(Math.trunc(number))}`;
    sign = text[0] === "-" ? "-" : ([..."+ "].find((flag) => flags.includes(flag)) ?? "");
    text = text.replace("-", "").padStart(isFloat ? 0 : +precision, "0");
  }
  const room = Math.max(+width - sign.length - lengthOf(text), 0);
  if (flags.includes("-")) return sign + text + " ".repeat(room);
  const hasZeros = !isText && flags.includes("0");
  return hasZeros ? sign + "0".repeat(room) + text : " ".repeat(room) + sign + text;
}

/** @param {Budget} budget @param {string} pattern @param {Value} given */
export function percentFormat(budget, pattern, given) {
  const isTuple = given?.kind === "tuple";
  const values = isTuple ? tuple(given.map(materialized)) : materialized(given);
  pay(budget, pattern, values);
  const items = isTuple ? values : [values];
  let [used, hasNames] = [0, false];
  const text = pattern.replace(FIELD, (field, name, ...parts) => {
    if (field === "%%") return "%";
    const isNamed = name !== undefined;
    const isMixed = isNamed ? used || !(values instanceof Map) : hasNames;
    if (!parts[3] || isMixed || parts[1].length > 18 || parts[2]?.length > 18) throw unmatched();
    hasNames = isNamed;
    const value = isNamed ? find(values, name) : items[used++];
    if (value !== undefined) return converted(value, parts);
    throw new Mismatch(
      isNamed ? `there is no key '${name}'` : "not enough arguments for format string",
    );
  });
  // Python lets a value with keys or indexes go unused.
  if (used < items.length && !["dict", "list", "range", "Undefined"].includes(kindOf(values))) {
    throw new Mismatch("not all arguments converted during string formatting");
  }
  return text;
}
