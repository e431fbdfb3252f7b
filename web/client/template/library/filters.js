// Applies a filter in the full language: picks ours or Jinja's, and pays for it.

import { materialized, sizeOf } from "../language/containers.js";
import { ITEM_BYTES, itemsOf, measure, weigh } from "../language/costs.js";
import {
  ABSENT,
  isInteger,
  isUndefined,
  Lazy,
  Mismatch,
  OWN_CODE_HINT,
  rowOf,
  textIn,
  truthOf,
  tuple,
  Undefined,
  unmatched,
  withoutPaths,
} from "../language/kinds.js";
import { percentFormat } from "../language/percent.js";
import { countIn } from "../language/text.js";
import { needsServer } from "../refusal.js";
import { Opaque } from "../values.js";
import { JINJA_FILTERS, keysIn, QUICK, SHALLOW } from "./jinja-filters.js";
import { OWN_FILTERS } from "./own-filters.js";
import { inOrder } from "./signatures.js";
import { applyTest, TESTS } from "./tests.js";

/** @import { Rendering } from "../rendering.js" */
/** @import { Value } from "../values.js" */
/** @import { Keywords } from "./signatures.js" */
/** @typedef {(rendering: Rendering, name: string, value: Value, args: Value[], named: Keywords) => Value} Application */

/** @type {Record<string, string>} */
const ALIASES = { d: "default", count: "length" };
const PER_ITEM = ["map", "select", "reject", "selectattr", "rejectattr"];
// These show that their value is a list or an object.
const STRUCTURED = [...PER_ITEM, "items", "dictsort", "sort", "join"];
// These give one of their items, and make no text from the others.
const PICKING = ["first", "last", "max", "min"];
// These would hand on a value that only prints as text, where Jinja's give text.
const MAKING_TEXT = ["string", "lower", "truncate"];

export const FILTER_NAMES = [
  ...Object.keys({ ...ALIASES, ...OWN_FILTERS, ...JINJA_FILTERS }),
  ...PER_ITEM,
  "format",
];

/** @type {Application} */
export function applyFilter(rendering, name, value, args, named) {
  const outcome = filtered(rendering, name, value, args, named);
  if (!rendering.hasPaths || PICKING.includes(name)) return outcome;
  if (name === "default" || name === "d") return outcome === value ? withoutPaths(value) : outcome;
  return rendering.madeFrom([value, args, named], outcome);
}

/**
 * For `map` or `join` with an `attribute`. `path` is reported for an item that lacks it.
 * @param {Rendering} rendering @param {string} name @param {Value} value
 * @param {Value[]} args @param {Keywords} named @param {string} path @returns {Value}
 */
export function applyToAttribute(rendering, name, value, args, named, path) {
  if (name === "map") {
    const found = Array.from(applyFilter(rendering, name, value, args, named), (each) =>
      isUndefined(each) ? rendering.withPath(each, path) : each,
    );
    return rendering.isJinja ? new Lazy(found) : found;
  }
  let items = materialized(value);
  const text = filtered(rendering, name, items, args, named);
  const attribute = named.get("attribute") ?? args[1] ?? null;
  if (attribute !== null) {
    items = applyToAttribute(
      rendering,
      "map",
      items,
      [],
      new Map([["attribute", attribute]]),
      path,
    );
  }
  return rendering.madeFrom(items, text);
}

/** @type {Application} */
function filtered(rendering, written, given, args, named) {
  const { budget, isJinja } = rendering;
  budget.spendSteps(1);
  if (!FILTER_NAMES.includes(written)) {
    throw new Mismatch(`unknown filter '${written.slice(0, 80)}'. ${OWN_CODE_HINT}`);
  }
  const name = rowOf(ALIASES, written) ?? written;
  if (STRUCTURED.includes(name)) rendering.checkNotJsonText(given);
  const isOriginal = given instanceof Opaque && given.given === undefined;
  let value = isOriginal && MAKING_TEXT.includes(name) ? given.text : given;
  const own = (!isJinja || name === "fence") && rowOf(OWN_FILTERS, name);
  const ownArgs = own && inOrder(own[0], args, named);
  if (ownArgs) {
    if (name !== "default" && name !== "length") {
      value = materialized(value);
      weigh(budget, [value, ...args, ...named.values()]);
    }
    return own[1](budget, value, ...ownArgs);
  }
  const apply = PER_ITEM.includes(name) ? perItem : jinjaFiltered;
  const outcome = apply(rendering, name, value, args, named);
  if (isJinja) return outcome;
  return outcome instanceof Lazy ? outcome.items : outcome instanceof Undefined ? ABSENT : outcome;
}

/** @type {Application} */
function jinjaFiltered(rendering, name, given, givenArgs, named) {
  const { budget } = rendering;
  if (name === "string" && !rendering.isJinja) {
    const text = rendering.textOf(given);
    return textIn(given) === undefined ? text : given;
  }
  if (name === "format") {
    if (givenArgs.length && named.size) {
      throw new Mismatch("'format' takes values by position or by name, and not both");
    }
    // Our own dialect prints text as it is, so it keeps its own rules for `%`.
    if (!rendering.isJinja && typeof given !== "string" && textIn(given)) throw unmatched();
    return percentFormat(
      budget,
      rendering.textOf(given),
      named.size ? named : tuple([...givenArgs]),
    );
  }
  const [parameters, cost, apply] = JINJA_FILTERS[name] ?? [""];
  const [value, ...args] = [given, ...givenArgs].map((each) =>
    cost === QUICK ? each : materialized(each),
  );
  const ordered = inOrder(parameters, args, named);
  if (!ordered) throw new Mismatch(`'${name}' cannot take these arguments`);
  if (cost === SHALLOW) budget.scan(sizeOf(value) * ITEM_BYTES * 2);
  else if (cost !== QUICK) {
    const [size, depth] = measure(budget, value);
    budget.scan(size * (cost - 1));
    weigh(budget, [...args, ...named.values()]);
    const [first = null] = ordered;
    if (name === "tojson" && first !== null) {
      if (!isInteger(first)) throw unmatched();
      budget.scan(size * 8 + (1 + Math.floor(size / ITEM_BYTES) * depth * 2) * Math.abs(first));
    }
    const path = textIn(ordered[parameters.split(" ").indexOf("attribute")]);
    if (path)
      budget.scan(sizeOf(value) * (countIn(path, ".") + countIn(path, ",")) * ITEM_BYTES * 4);
  }
  return apply(budget, value, ...ordered);
}

/** @param {Rendering} rendering @param {Value} path @returns {(item: Value) => Value} */
function getter(rendering, path) {
  weigh(rendering.budget, path);
  const keys = keysIn(path);
  return (item) => {
    rendering.budget.scan(keys.length * ITEM_BYTES * 2);
    return keys.reduce((holder, key) => rendering.lookUp(holder, key), item);
  };
}

/** A name that is a value may be one that only the server has. @param {Value} name @param {string[]} known */
function knownName(name, known) {
  if (!known.includes(name)) throw needsServer("a filter or a test that only the server may have");
  return name;
}

/** For `map`, `select` and their like. @type {Application} */
function perItem(rendering, name, value, args, named) {
  const { budget } = rendering;
  const items = truthOf(value) ? itemsOf(budget, value) : [];
  if (name === "map" && (args.length || !named.has("attribute"))) {
    const [filter, ...rest] = args;
    return new Lazy(
      items.map((item) =>
        applyFilter(rendering, knownName(filter, FILTER_NAMES), item, rest, named),
      ),
    );
  }
  if (name === "map") {
    const fallback = named.get("default");
    const found = items.map(getter(rendering, named.get("attribute")));
    return new Lazy(found.map((each) => (isUndefined(each) ? (fallback ?? each) : each)));
  }
  const hasPath = name.endsWith("attr");
  if (hasPath && !args.length) throw unmatched();
  let tested = hasPath ? items.map(getter(rendering, args[0])) : items;
  const [test, ...rest] = args.slice(+hasPath);
  if (test !== undefined && items.length) {
    knownName(test, Object.keys(TESTS));
    tested = tested.map((each) => applyTest(budget, test, each, rest));
  }
  return new Lazy(items.filter((_, at) => truthOf(tested[at]) === name.startsWith("select")));
}
