// What can follow `is`.

import { ARITHMETIC } from "../language/arithmetic.js";
import { COMPARISONS, equals } from "../language/comparisons.js";
import { iterableIn, materialized, sizeIn } from "../language/containers.js";
import { ITEM_BYTES, payForComparison } from "../language/costs.js";
import {
  Absent,
  isUndefined,
  kindOf,
  Mismatch,
  Namespace,
  numberIn,
  OWN_CODE_HINT,
  rowOf,
  unmatched,
  View,
} from "../language/kinds.js";
import { Opaque } from "../values.js";

/** @import { Budget } from "../budget.js" */
/** @import { Value } from "../values.js" */
/** @typedef {(budget: Budget, value: Value, args: Value[]) => boolean} Test */

/** @param {Value[]} args */
function only(args) {
  if (args.length !== 1) throw new Mismatch("this test takes one value");
  return args[0];
}

/** @param {(value: Value, other: Value) => boolean} holds @returns {Test} */
function typeTest(holds) {
  return (_, value, args) => {
    if (value instanceof Absent) return holds === isNone;
    if (value instanceof Namespace) return false;
    const isOriginal = value instanceof Opaque && value.given === undefined;
    if (args.length !== holds.length - 1 || (isOriginal && holds === isNumber)) throw unmatched();
    // A date is of no type here, and data that was given for a string is text.
    return !isOriginal && holds(value instanceof Opaque ? value.text : value, args[0]);
  };
}

/** @param {Value} value */
const isNone = (value) => value === null;
/** @param {Value} value */
const isNumber = (value) => numberIn(value) !== undefined;
/** @param {string} kind */
const kindTest = (kind) => typeTest((value) => kindOf(value) === kind);

/** @type {Record<string, Test>} */
export const TESTS = {
  defined: (_, value) => !isUndefined(value),
  undefined: (_, value) => isUndefined(value),
  even: (budget, value) => equals(ARITHMETIC["%"](budget, value, 2), 0),
  odd: (budget, value) => equals(ARITHMETIC["%"](budget, value, 2), 1),
  divisibleby: (budget, value, args) => equals(ARITHMETIC["%"](budget, value, only(args)), 0),
  none: typeTest(isNone),
  number: typeTest(isNumber),
  true: typeTest((value) => value === true),
  false: typeTest((value) => value === false),
  boolean: kindTest("bool"),
  integer: kindTest("int"),
  float: kindTest("float"),
  string: kindTest("str"),
  mapping: kindTest("dict"),
  iterable: typeTest((value) => iterableIn(value) !== undefined),
  sequence: typeTest((value) => sizeIn(value) !== undefined && !(value instanceof View)),
  sameas: typeTest((value, other) => {
    // Whether two equal numbers or texts are one object is up to Python.
    if (![value, other].some((each) => each === null || typeof each === "boolean"))
      throw unmatched();
    return value === other;
  }),
};

for (const [comparison, names] of Object.entries({
  eq: "== eq equalto",
  ne: "!= ne",
  lt: "< lt lessthan",
  gt: "> gt greaterthan",
  lteq: "<= le",
  gteq: ">= ge",
  in: "in",
})) {
  for (const name of names.split(" ")) {
    TESTS[name] = (budget, value, args) => {
      const other = materialized(only(args));
      payForComparison(budget, value, other, name === "in");
      return COMPARISONS[comparison](value, other);
    };
  }
}

/** @param {Budget} budget @param {string} name @param {Value} value @param {Value[]} args */
export function applyTest(budget, name, value, args) {
  budget.scan(ITEM_BYTES * 8);
  const test = rowOf(TESTS, name);
  if (!test) throw new Mismatch(`unknown test '${name.slice(0, 80)}'. ${OWN_CODE_HINT}`);
  return test(budget, value, args);
}
