// What stands inside `{{ }}`, or after `if` and `in`, except for calls.

import { asText } from "../json.js";
import { ARITHMETIC, withSign } from "../language/arithmetic.js";
import { COMPARISONS } from "../language/comparisons.js";
import { materialized, sizeOf, sliced, sliceIndexes, toNewKey } from "../language/containers.js";
import { ITEM_BYTES, payForComparison, searchFactor, weigh } from "../language/costs.js";
import {
  ABSENT,
  Absent,
  isInteger,
  kindOf,
  Mismatch,
  textIn,
  truthOf,
  tuple,
  Undefined,
  unmatched,
  withoutPaths,
  wrongKind,
} from "../language/kinds.js";
import { finiteFloat } from "../language/numbers.js";
import { lengthOf } from "../language/text.js";
import { hasMethod } from "../library/methods.js";

/** @import { Expression, Rendering } from "../rendering.js" */
/** @import { Value } from "../values.js" */
/** @import { Builder, Builders, Node } from "./builder.js" */

/** @param {Expression[]} expressions @param {Rendering} rendering */
export function valuesOf(expressions, rendering) {
  return expressions.map((expression) => expression(rendering));
}

/** @type {Record<string, (rendering: Rendering, values: Value[]) => Value>} */
export const OPERATIONS = {
  "~": (rendering, values) => values.map((value) => rendering.textOf(value)).join(""),
  negate: (_, [value]) => withSign("'-'", value, (number) => -number),
  plus: (_, [value]) => withSign("'+'", value, Number),
  format: ({ budget }, [pattern, ...values]) => ARITHMETIC["%"](budget, pattern, tuple(values)),
  object({ budget }, values) {
    const keys = values.filter((_, at) => at % 2 === 0);
    for (const key of keys) weigh(budget, key);
    return new Map(keys.map((key, at) => [toNewKey(key), values[at * 2 + 1]]));
  },
  slice({ budget, isJinja }, [value, ...ends]) {
    const isText = textIn(value) !== undefined;
    if (!isText && kindOf(value) === "range") throw unmatched();
    if (!isText && !Array.isArray(value)) {
      if (!isJinja) return ABSENT;
      throw value instanceof Map
        ? new Mismatch("an object cannot be sliced")
        : wrongKind("a slice", value);
    }
    const indexes = sliceIndexes(sizeOf(value), ends);
    budget.scan(indexes[2] * (isText ? 1 : ITEM_BYTES));
    return sliced(value, indexes);
  },
};
for (const [symbol, apply] of Object.entries(ARITHMETIC)) {
  OPERATIONS[symbol] = ({ budget }, [left, right]) => apply(budget, left, right);
}

/**
 * One of constants is made only once, since nothing pays for its items.
 * @param {Node} node @param {Builder} build @param {(items: Value[]) => Value} make
 * @returns {Expression}
 */
function sequenceOf(node, build, make) {
  const nodes = /** @type {Node[]} */ (node.items);
  const items = build.each(nodes);
  const isConstant = nodes.every(({ is }) => is === "constant" || is === "float");
  /** @type {Value} */
  let made;
  return (rendering) => {
    if (!isConstant) return make(valuesOf(items, rendering));
    made ??= make(valuesOf(items, rendering));
    return made;
  };
}

function onlyByName() {
  throw new Mismatch("a method is called where it is named, as in text.upper()");
}

/** @param {Rendering} rendering @param {Value} holder @param {Value} key @param {Node} node */
function keyOf(rendering, holder, key, { path, printed }) {
  if (rendering.isJinja && !isInteger(key)) rendering.checkNotJsonText(holder);
  const value = rendering.lookUp(holder, key);
  if (value !== ABSENT && !(value instanceof Undefined && !value.paths)) return value;
  if (holder instanceof Absent) return holder;
  if (path && printed) rendering.noteMissing(path);
  else if (rendering.isJinja && hasMethod(holder, textIn(key) ?? "")) return onlyByName;
  else if (path && rendering.isFull) return rendering.withPath(value, path);
  return value;
}

/** @type {Builders} */
export const EXPRESSIONS = {
  name({ name }) {
    return (rendering) => rendering.read(name);
  },
  constant({ value }) {
    return () => value;
  },
  float({ digits }) {
    return () => finiteFloat(+digits);
  },
  list(node, build) {
    const make = sequenceOf(node, build, (items) => items);
    if (!node.isConstant) return make;
    return (rendering) => {
      if (!rendering.isFull) return make(rendering);
      // A copy, since the template may add to it.
      rendering.budget.scan(node.items.length * 4);
      return [...make(rendering)];
    };
  },
  tuple(node, build) {
    return sequenceOf(node, build, tuple);
  },
  attribute(node, build) {
    const [data, key] = [build.one(node.of), node.key];
    return (rendering) => {
      const holder = data(rendering);
      const found = holder?.constructor === Map ? holder.get(key) : undefined;
      return found === undefined ? keyOf(rendering, holder, key, node) : found;
    };
  },
  item(node, build) {
    const [data, index] = build.each([node.of, node.key]);
    return (rendering) => {
      const holder = data(rendering);
      const key = index(rendering);
      if (rendering.isFull || textIn(key)) weigh(rendering.budget, key);
      return keyOf(rendering, holder, key, node);
    };
  },
  not(node, build) {
    const value = build.one(node.value);
    return (rendering) => !truthOf(value(rendering));
  },
  and(node, build) {
    const [left, right] = build.each([node.left, node.right]);
    return (rendering) => {
      const tested = left(rendering);
      return truthOf(tested) ? right(rendering) : node.printed ? withoutPaths(tested) : tested;
    };
  },
  or(node, build) {
    const [left, right] = build.each([node.left, node.right]);
    return (rendering) => {
      const tested = left(rendering);
      return truthOf(tested) ? tested : right(rendering);
    };
  },
  choose(node, build) {
    const [test, value] = build.each([node.test, node.value]);
    /** @type {Expression} */
    const otherwise = node.otherwise
      ? build.one(node.otherwise)
      : (rendering) => rendering.absent("an 'if' with no 'else' gave no value");
    return (rendering) => (truthOf(test(rendering)) ? value : otherwise)(rendering);
  },
  compare(node, build) {
    const first = build.one(node.first);
    const chain = /** @type {[string, Node][]} */ (node.rest).map(([name, operand]) => ({
      compare: COMPARISONS[name],
      isSearch: name.endsWith("in"),
      operand: build.one(operand),
    }));
    return (rendering) => {
      let left = first(rendering);
      for (const { compare, isSearch, operand } of chain) {
        const right = isSearch ? materialized(operand(rendering)) : operand(rendering);
        if (typeof right !== "number") {
          const { budget, isFull } = rendering;
          if (isFull) payForComparison(budget, left, right, isSearch);
          else {
            // No comparison reads more than the whole of its right side.
            const size = lengthOf(textIn(right) ?? asText(right));
            budget.scan(isSearch ? size * searchFactor(left, right) : size);
          }
        }
        if (!compare(left, right)) return false;
        left = right;
      }
      return true;
    };
  },
  operation(node, build) {
    const [operate, operands] = [OPERATIONS[node.operator], build.each(node.operands)];
    return (rendering) => {
      const values = valuesOf(operands, rendering);
      return rendering.madeFrom(values, operate(rendering, values));
    };
  },
};
