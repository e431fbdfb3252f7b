// Jinja's filters. The caller pays for reading their values; each pays here for what it adds.

import { withSign } from "../language/arithmetic.js";
import { order } from "../language/comparisons.js";
import { find, iterate, lookUpAsJinja, sizeOf, toKey, toObject } from "../language/containers.js";
import { ITEM_BYTES } from "../language/costs.js";
import {
  Absent,
  isInteger,
  kindOf,
  Lazy,
  Markup,
  Mismatch,
  numberIn,
  textIn,
  textLike,
  toFlag,
  toInteger,
  toText,
  truthOf,
  Undefined,
  unmatched,
  View,
  wrongKind,
} from "../language/kinds.js";
import { exactInteger, finiteFloat, fixed } from "../language/numbers.js";
import { escaped, hexEscape, spacedJson, str } from "../language/printing.js";
import {
  capitalize,
  lengthOf,
  lower,
  replaced,
  splitLines,
  substring,
  upper,
} from "../language/text.js";
import { Float, Opaque, SPACE, strip } from "../values.js";
import { indented } from "./own-filters.js";
import { payForTextMethod, TEXT_METHODS } from "./text-methods.js";

/** @import { Budget } from "../budget.js" */
/** @import { Value } from "../values.js" */
/** @typedef {(budget: Budget, ...values: Value[]) => Value} Apply */
/** @typedef {[parameters: string, cost: number, apply: Apply]} Filter */

// A cost is one of these, or how many times as slow as a scan Python's filter is.
export const QUICK = 0;
export const SHALLOW = -1;

const SORTED_ITEM_BYTES = ITEM_BYTES * 8;
const MAX_DIGITS = 682;
const DIGITS = "\\d+(_\\d+)*";
const NUMBER = new RegExp(
  `^[+-]?(${DIGITS}(\\.(${DIGITS})?)?|\\.${DIGITS})(e[+-]?${DIGITS})?$`,
  "i",
);

/** The keys in a path such as `user.tags.0`. @param {Value} path @returns {Value[]} */
export function keysIn(path) {
  if (textIn(path) === undefined) return [path];
  return toText(path)
    .split(".")
    .map((key) => {
      if (/^\d+$/.test(key)) return exactInteger(+key);
      if (/^[\p{N}\p{Cn}]+$/u.test(key)) throw unmatched();
      return key;
    });
}

/** @param {Value} path @returns {(item: Value) => Value} */
function getter(path) {
  const keys = path === null ? [] : keysIn(path);
  return (item) => keys.reduce((holder, key) => lookUpAsJinja(holder, key), item);
}

/** What an item is compared by. @param {Value} path @param {Value} isCaseSensitive @returns {(item: Value) => Value} */
function sortKey(path, isCaseSensitive) {
  const [get, keepsCase] = [getter(path), truthOf(isCaseSensitive)];
  return (item) => {
    const found = get(item);
    return kindOf(found) !== "str" || keepsCase ? found : lower(str(found));
  };
}

/** @param {Budget} budget @param {Value} value @param {(item: Value) => Value} keyOf @returns {Value[][]} */
function withKeys(budget, value, keyOf) {
  budget.scan(sizeOf(value) * SORTED_ITEM_BYTES);
  return Array.from(iterate(value), (item) => [keyOf(item), item]);
}

/** @param {Value[][]} keyed @param {Value} reverse */
function sorted(keyed, reverse) {
  const sign = toFlag(reverse) ? -1 : 1;
  keyed.sort(([left], [right]) => sign * order(left, right));
  return keyed.map(([, item]) => item);
}

/** @param {number} sign @returns {Filter} */
function extreme(sign) {
  /** @type {Apply} */
  const apply = (budget, value, isCaseSensitive = false, path = null) => {
    const keyed = withKeys(budget, value, sortKey(path, isCaseSensitive));
    if (!keyed.length) return new Undefined("No aggregated item, sequence was empty.");
    return keyed.reduce((best, each) => (order(each[0], best[0]) * sign > 0 ? each : best))[1];
  };
  return ["case_sensitive attribute", 4, apply];
}

/** @param {(text: string) => string} change @returns {Filter} */
function changingCase(change) {
  return ["", 1, (_, value) => textLike(value, change(str(value)))];
}

/** Undefined where Python's `float` raises. @param {Value} value */
function toNumber(value) {
  if (value instanceof Undefined) throw new Mismatch(value.reason);
  if (value instanceof Opaque && value.given === undefined) throw unmatched();
  const text = textIn(value);
  if (text === undefined) return numberIn(value);
  // Python also reads other scripts' digits, and "inf", but strips less here than elsewhere.
  const digits = strip(text);
  const isOdd = /^[+-]?(inf(inity)?|nan)$|(?!\d)[\p{Nd}\p{Cn}]/iu.test(digits);
  if (isOdd || [..."\x1c\x1d\x1e\x1f"].some((each) => text.includes(each))) throw unmatched();
  return NUMBER.test(digits) ? +digits.replaceAll("_", "") : undefined;
}

/** @param {string} which @param {Value} item */
function orUndefined(which, item) {
  return item === undefined ? new Undefined(`No ${which} item, sequence was empty.`) : item;
}

/** @type {Filter} */
const ESCAPE = ["", 2, (_, value) => new Markup(escaped(value))];

/** One that gives an iterator in Jinja gives a Lazy. @type {Record<string, Filter>} */
export const JINJA_FILTERS = {
  default: [
    "default_value boolean",
    QUICK,
    (_, value, fallback = "", boolean = false) =>
      value instanceof Undefined || (truthOf(boolean) && !truthOf(value)) ? fallback : value,
  ],
  length: ["", QUICK, (_, value) => sizeOf(value)],
  first: [
    "",
    QUICK,
    (_, value) => orUndefined("first", iterate(value)[Symbol.iterator]().next().value),
  ],
  last: [
    "",
    QUICK,
    (_, value) => {
      // JavaScript can reach an object's last key only by reading them all, which nothing pays for.
      const isKeyed = value instanceof Map || value instanceof View;
      if (sizeOf(value) > 100 && isKeyed) throw unmatched();
      return orUndefined("last", find(isKeyed ? [...iterate(value)] : value, -1));
    },
  ],
  items: [
    "",
    QUICK,
    (_, value) => {
      if (value instanceof Absent) return [];
      return new Lazy(value instanceof Undefined ? [] : [...new View(toObject(value), "items")]);
    },
  ],
  list: ["", SHALLOW, (_, value) => [...iterate(value)]],
  reverse: [
    "",
    SHALLOW,
    (_, value) => {
      const items = [...iterate(value)].reverse();
      return kindOf(value) === "str" ? textLike(value, items.join("")) : new Lazy(items);
    },
  ],
  join: [
    "d attribute",
    1,
    (budget, value, between = "", path = null) => {
      const [separator, get] = [str(between), getter(path)];
      budget.scan(sizeOf(value) * (lengthOf(separator) + ITEM_BYTES));
      return Array.from(iterate(value), (item) => str(get(item))).join(separator);
    },
  ],
  sort: [
    "reverse case_sensitive attribute",
    4,
    (budget, value, reverse = false, isCaseSensitive = false, paths = null) => {
      const each = textIn(paths) === undefined ? [paths] : toText(paths).split(",");
      const getters = each.map((path) => sortKey(path, isCaseSensitive));
      return sorted(
        withKeys(budget, value, (item) => getters.map((get) => get(item))),
        reverse,
      );
    },
  ],
  dictsort: [
    "case_sensitive by reverse",
    4,
    (budget, value, isCaseSensitive = false, by = "key", reverse = false) => {
      if (by !== "key" && by !== "value") throw unmatched();
      const get = sortKey(+(by === "value"), isCaseSensitive);
      budget.scan(sizeOf(value) * SORTED_ITEM_BYTES);
      const pairs = new View(toObject(value), "items");
      return sorted(
        Array.from(pairs, (pair) => [get(pair), pair]),
        reverse,
      );
    },
  ],
  unique: [
    "case_sensitive attribute",
    4,
    (budget, value, isCaseSensitive = false, path = null) => {
      const firsts = new Map();
      for (const [key, item] of withKeys(budget, value, sortKey(path, isCaseSensitive))) {
        if (!firsts.has(toKey(key))) firsts.set(toKey(key), item);
      }
      return new Lazy([...firsts.values()]);
    },
  ],
  max: extreme(1),
  min: extreme(-1),

  string: ["", 1, (_, value) => (textIn(value) === undefined ? str(value) : value)],
  safe: ["", 1, (_, value) => new Markup(str(value))],
  e: ESCAPE,
  escape: ESCAPE,
  upper: changingCase(upper),
  capitalize: changingCase(capitalize),
  lower: [
    "",
    1,
    (_, value) => {
      const text = lower(str(value));
      return value instanceof Opaque
        ? new Opaque(text, value.truth, value.given)
        : textLike(value, text);
    },
  ],
  title: [
    "",
    32,
    (_, value) =>
      str(value).replace(new RegExp(`[^-${SPACE}({[<]+`, "g"), (word) => {
        const [first] = word;
        return upper(first) + lower(word.slice(first.length));
      }),
  ],
  trim: [
    "chars",
    1,
    (budget, value, characters) => {
      if (value instanceof Markup && characters !== undefined) throw unmatched();
      payForTextMethod(
        budget,
        str(value),
        "strip",
        characters === undefined ? [] : [str(characters)],
      );
      return textLike(value, TEXT_METHODS.strip[1](str(value), characters));
    },
  ],
  replace: [
    "old new count",
    1,
    (budget, value, old, by, most) => {
      payForTextMethod(budget, str(value), "replace", [str(old), str(by)]);
      return replaced(str(value), str(old), str(by), toInteger(most ?? -1));
    },
  ],
  indent: [
    "width first blank",
    2,
    (budget, value, width = 4, first = false, blank = false) => {
      const [text, isText] = [textIn(value), textIn(width) !== undefined];
      const amount = isText ? sizeOf(width) : isInteger(width) ? Math.abs(width) : 0;
      budget.scan((splitLines(text ?? "").length + 1) * (amount + ITEM_BYTES) * 6);
      if (text === undefined) throw wrongKind("'indent'", value);
      const prefix = isText ? toText(width) : " ".repeat(Math.max(toInteger(width), 0));
      return textLike(value, indented(text, prefix, first, blank));
    },
  ],
  truncate: [
    "length killwords end leeway",
    2,
    (_, value, length = 255, cutsWords = false, end = "...", leeway = null) => {
      const spare = leeway ?? 5;
      if (!isInteger(length) || !isInteger(spare) || typeof end !== "string") throw unmatched();
      const kept = length - lengthOf(end);
      if (kept < 0 || spare < 0) throw new Mismatch("'truncate' cannot take this length");
      if (sizeOf(value) <= +length + +spare) return value;
      if (kindOf(value) !== "str") throw unmatched();
      const text = substring(toText(value), 0, kept);
      const blank = truthOf(cutsWords) ? -1 : text.lastIndexOf(" ");
      return (blank < 0 ? text : text.slice(0, blank)) + end;
    },
  ],
  tojson: [
    "indent",
    2,
    (_, value, indent = null) => {
      const json = spacedJson(value, indent === null ? null : Math.max(indent, 0), true);
      return new Markup(json.replace(/[<>&'\x7f-\uffff]/g, (each) => hexEscape(each, true)));
    },
  ],

  abs: ["", 1, (_, value) => withSign("'abs'", value, Math.abs)],
  float: [
    "default",
    1,
    (_, value, fallback = new Float(0)) => {
      const number = toNumber(value);
      return number === undefined ? fallback : finiteFloat(number);
    },
  ],
  int: [
    "default base",
    1,
    (_, value, fallback = 0, base = 10) => {
      if (lengthOf(textIn(value) ?? "") > MAX_DIGITS)
        throw new Mismatch("this is too long to be a number");
      if (base !== 10) throw unmatched();
      const number = toNumber(value);
      return number === undefined ? fallback : exactInteger(Math.trunc(number));
    },
  ],
  round: [
    "precision method",
    1,
    (_, value, digits = 0, method = "common") => {
      const number = numberIn(value);
      if (typeof digits !== "number" || digits < 0 || digits > 15) throw unmatched();
      if (method === "common") {
        if (number === undefined) throw wrongKind("'round'", value);
        return isInteger(value) ? number : new Float(+fixed(number, digits));
      }
      if (number === undefined || (method !== "ceil" && method !== "floor")) throw unmatched();
      const scale = +`1e${digits}`;
      return new Float(
        exactInteger((method === "ceil" ? Math.ceil : Math.floor)(number * scale)) / scale,
      );
    },
  ],
};
