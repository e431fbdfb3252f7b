// The methods of text that a template can call.

import { iterate, sizeIn, sizeOf } from "../language/containers.js";
import { ITEM_BYTES, weigh } from "../language/costs.js";
import { Mismatch, textIn, toFlag, toInteger, toText, unmatched } from "../language/kinds.js";
import {
  capitalize,
  countIn,
  lengthOf,
  lower,
  replaced,
  splitLines,
  upper,
} from "../language/text.js";
import { lstrip, rstrip, SPACE, strip } from "../values.js";

/** @import { Budget } from "../budget.js" */
/** @import { Value } from "../values.js" */
/** @typedef {(text: string, ...args: Value[]) => Value} Method */

/** @param {Budget} budget @param {Value} value @param {string} name @param {Value[]} args */
export function payForTextMethod(budget, value, name, args) {
  const given = args.reduce((size, each) => size + weigh(budget, each), 0);
  if (name.endsWith("with")) return;
  const [text, size, first] = [value.text ?? value, sizeOf(value), textIn(args[0])];
  // Text from `tojson` or `escape` escapes what it is given.
  const growth = text === value ? 1 : 6;
  budget.scan(size * growth);
  if (first !== undefined && name !== "join") budget.scan(size * (lengthOf(first) >> 5));
  const count = sizeIn(args[0]);
  if (name === "join" && count !== undefined) {
    budget.scan((count * (size + ITEM_BYTES) + given) * growth);
  } else if (name === "replace" && first !== undefined) {
    budget.scan(countIn(text, first) * (given * growth + 8));
  } else if (name.startsWith("split")) {
    budget.scan((first === undefined ? size >> 3 : countIn(text, first)) * ITEM_BYTES);
  }
}

/** @param {(text: string) => string} stripSpace @returns {[string, Method]} */
function stripping(stripSpace) {
  /** @type {Method} */
  const method = (text, characters = null) => {
    if (characters === null) return stripSpace(text);
    const [unwanted, all] = [new Set(toText(characters)), [...text]];
    const isKept = (/** @type {string} */ each) => !unwanted.has(each);
    const start = stripSpace === rstrip ? 0 : all.findIndex(isKept);
    const end = stripSpace === lstrip ? all.length : all.findLastIndex(isKept) + 1;
    return start < 0 ? "" : all.slice(start, end).join("");
  };
  return ["_", method];
}

/** @param {"startsWith" | "endsWith"} test @returns {[string, Method]} */
function matching(test) {
  /** @type {Method} */
  const method = (text, ends) => {
    if (ends?.kind === "range") throw unmatched();
    return (Array.isArray(ends) ? ends : [ends]).some((each) => text[test](toText(each)));
  };
  return ["_", method];
}

/** @type {Method} */
function split(text, between = null, limit = -1) {
  const most = toInteger(limit) < 0 ? Infinity : +limit;
  if (between === null) {
    const words = [];
    for (const word of text.matchAll(new RegExp(`[^${SPACE}]+`, "g"))) {
      if (words.length === most) return [...words, text.slice(word.index)];
      words.push(word[0]);
    }
    return words;
  }
  const separator = toText(between);
  if (!separator) throw new Mismatch("empty separator");
  const parts = text.split(separator);
  return parts.length > most ? [...parts.slice(0, most), parts.slice(most).join(separator)] : parts;
}

/** A parameter that cannot be given by name is `_`. @type {Record<string, [parameters: string, Method]>} */
export const TEXT_METHODS = {
  lower: ["", lower],
  upper: ["", upper],
  capitalize: ["", capitalize],
  strip: stripping(strip),
  lstrip: stripping(lstrip),
  rstrip: stripping(rstrip),
  startswith: matching("startsWith"),
  endswith: matching("endsWith"),
  split: ["sep maxsplit", split],
  splitlines: ["keepends", (text, keeps = false) => splitLines(text, toFlag(keeps))],
  replace: [
    "_ _ _",
    (text, old, by, most = -1) => replaced(text, toText(old), toText(by), toInteger(most)),
  ],
  join: ["_", (text, items) => Array.from(iterate(items), toText).join(text)],
  find: [
    "_",
    (text, part) => {
      const at = text.indexOf(toText(part));
      return at < 0 ? at : lengthOf(text.slice(0, at));
    },
  ],
};
