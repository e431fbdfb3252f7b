// Calls of methods, those of lists and objects, and the global functions.

import { iterate, materialized, toKey, toNewKey } from "../language/containers.js";
import { ITEM_BYTES, itemsOf, weigh } from "../language/costs.js";
import {
  Absent,
  kindOf,
  Loop,
  Markup,
  Mismatch,
  Namespace,
  OWN_CODE_HINT,
  textIn,
  toInteger,
  Undefined,
  unmatched,
  View,
} from "../language/kinds.js";
import { exactInteger } from "../language/numbers.js";
import { lengthOf } from "../language/text.js";
import { Opaque } from "../values.js";
import { inOrder } from "./signatures.js";
import { payForTextMethod, TEXT_METHODS } from "./text-methods.js";

/** @import { Budget } from "../budget.js" */
/** @import { Rendering } from "../rendering.js" */
/** @import { Value } from "../values.js" */
/** @import { Keywords } from "./signatures.js" */
/** @typedef {(budget: Budget, value: Value, args: Value[], named: Keywords) => Value} Method */

/** All that the server has, since a template can ask if one is there. @type {Record<string, RegExp>} */
const METHODS_BY_KIND = {
  str: /^(count|r?(find|index|partition|split)|replace|splitlines|[lr]?strip|center|[lr]just|zfill|capitalize|casefold|lower|swapcase|title|upper|expandtabs|format|(starts|ends)with|remove(pre|suf)fix|join|is(alnum|alpha|ascii|decimal|digit|identifier|lower|numeric|space|title|upper|printable))$/,
  list: /^(copy|count|index|append|extend|insert|pop|remove|reverse|sort|clear)$/,
  dict: /^(get|items|keys|values|copy|pop|clear|update|setdefault|popitem)$/,
  tuple: /^(count|index)$/,
};
/** @type {Record<string, string>} */
const KIND_NAMES = {
  str: "text",
  list: "a list",
  dict: "an object",
  NoneType: "null",
  int: "a number",
  bool: "a number",
  float: "a number",
};

/** By its exact type, as Python picks methods. @param {Value} value */
function ownKind(value) {
  if (value instanceof Namespace || value instanceof Loop) return "other";
  return textIn(value) === undefined ? kindOf(value) : "str";
}

/** @param {Value} value @param {string} name */
export function hasMethod(value, name) {
  return METHODS_BY_KIND[ownKind(value)]?.test(name);
}

/** As `dict(*args, **named)`. @param {Budget} budget @param {Value[]} args @param {Keywords} named */
function pairsIn(budget, args, named) {
  if (args.length > 1) throw unmatched();
  const pairs = new Map();
  for (const given of args) {
    for (const pair of itemsOf(budget, given instanceof Map ? new View(given, "items") : given)) {
      const [key, item, extra] = iterate(pair);
      if (item === undefined || extra !== undefined) throw new Mismatch("an object takes pairs");
      weigh(budget, key);
      pairs.set(toNewKey(key), item);
    }
  }
  return new Map([...pairs, ...named]);
}

/** @param {string} part @returns {[number, number, Method]} */
function viewOf(part) {
  return [0, 0, (_, value) => new View(value, part)];
}

/** With the fewest and the most arguments. One that gives nothing gives null. @type {Record<string, [number, number, Method]>} */
const CONTAINER_METHODS = {
  keys: viewOf("keys"),
  values: viewOf("values"),
  items: viewOf("items"),
  get: [
    1,
    2,
    (budget, value, [key, fallback]) => {
      weigh(budget, key);
      return value.has(toKey(key)) ? value.get(toKey(key)) : fallback;
    },
  ],
  update: [
    0,
    1,
    (budget, value, args, named) => {
      const pairs = pairsIn(budget, args, named);
      budget.scan(named.size * ITEM_BYTES);
      for (const [key, item] of pairs) value.set(key, item);
    },
  ],
  append: [1, 1, (_, value, [item]) => void value.push(item)],
  extend: [
    1,
    1,
    (budget, value, [items]) => {
      for (const item of itemsOf(budget, items)) value.push(item);
    },
  ],
  pop: [
    0,
    2,
    (budget, value, args) => {
      const [key = -1, fallback] = args;
      const isList = Array.isArray(value);
      if (args.length === (isList ? 2 : 0)) throw unmatched();
      if (isList && args.length) budget.scan(value.length * 4);
      weigh(budget, key);
      const found = isList
        ? value.splice(...onlyAt(value, toInteger(key)))[0]
        : value.get(toKey(key));
      if (!isList) value.delete(toKey(key));
      if (found === undefined && fallback === undefined)
        throw new Mismatch("there is nothing to pop");
      return found === undefined ? fallback : found;
    },
  ],
};

/** For `splice`, which would take the first item for an index before it. @param {Value[]} list @param {number} at @returns {[number, number]} */
function onlyAt(list, at) {
  return [at, at < -list.length ? 0 : 1];
}

// Those of `loop` are keys that hold a function.
export const METHOD_NAMES = [
  ...Object.keys({ ...TEXT_METHODS, ...CONTAINER_METHODS }),
  "cycle",
  "changed",
];

/** @param {Rendering} rendering @param {Value} holder @param {string} name @param {Value[]} given @param {Keywords} named */
export function callMethod(rendering, holder, name, given, named) {
  const { budget } = rendering;
  budget.spendSteps(1);
  const own = (holder instanceof Map || holder instanceof Loop) && holder.get(name);
  if (typeof own === "function") return own(given, named);
  if (!METHOD_NAMES.includes(name))
    throw new Mismatch(`unknown method '${name}'. ${OWN_CODE_HINT}`);
  let value = holder;
  if (!hasMethod(value, name)) {
    rendering.checkNotJsonText(value);
    if (value instanceof Absent) value = new Map();
    if (value instanceof Undefined) throw new Mismatch(value.reason);
    if (!hasMethod(value, name)) {
      throw new Mismatch(`${KIND_NAMES[ownKind(value)] ?? "this value"} has no method '${name}'`);
    }
  }
  const args = given.map(materialized);
  const text = textIn(value);
  if (text === undefined) {
    const [fewest, most, method] = CONTAINER_METHODS[name];
    if (args.length < fewest || args.length > most || (named.size && name !== "update")) {
      throw new Mismatch(`'${name}' cannot take these arguments`);
    }
    return method(budget, value, args, named) ?? null;
  }
  const [parameters, method] = TEXT_METHODS[name];
  const ordered = !named.has("_") && inOrder(parameters, args, named);
  const keepsType = value instanceof Markup || (value instanceof Opaque && name === "lower");
  if (!ordered || keepsType) throw unmatched();
  payForTextMethod(budget, value, name, [...args, ...named.values()]);
  const outcome = method(text, ...ordered);
  const separator = name === "split" && text !== value && textIn(ordered[0]);
  if (separator && outcome.length === 1) {
    // Python gives back the value itself if the separator is longer, or is stored in wider units.
    if (lengthOf(separator) > lengthOf(text)) return [value];
    if (/[\u0100-\uffff]/.test(separator)) throw unmatched();
  }
  return rendering.madeFrom([value, args, named], outcome);
}

/** @type {Record<string, (budget: Budget, args: Value[], named: Keywords) => Value>} */
export const FUNCTIONS = {
  dict: pairsIn,
  namespace: (...given) => new Namespace(pairsIn(...given)),
  range(budget, args, named) {
    if (named.size || !args.length || args.length > 3) throw unmatched();
    const [start, stop, step = 1] = (args.length > 1 ? args : [0, ...args]).map(toInteger);
    if (!step) throw new Mismatch("range() arg 3 must not be zero");
    const length = Math.max(Math.ceil(exactInteger(stop - start) / step), 0);
    budget.scan(length * ITEM_BYTES);
    const numbers = Array.from({ length }, (_, at) => start + at * step);
    return Object.assign(numbers, { kind: "range" });
  },
  joiner(_, [first], named) {
    const separator = [first, named.get("sep"), ", "].find((each) => each !== undefined);
    let calls = 0;
    return () => (calls++ ? separator : "");
  },
};
