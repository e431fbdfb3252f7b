// Filters, tests, and calls of macros, methods and functions.

import { itemsOf } from "../language/costs.js";
import { Loop, Mismatch, OWN_CODE_HINT, rowOf, unmatched } from "../language/kinds.js";
import { applyFilter, applyToAttribute } from "../library/filters.js";
import { callMethod, FUNCTIONS } from "../library/methods.js";
import { OWN_FILTERS } from "../library/own-filters.js";
import { applyTest } from "../library/tests.js";
import { valuesOf } from "./expressions.js";
import { blockFunction } from "./macros.js";

/** @import { Keywords } from "../library/signatures.js" */
/** @import { Rendering } from "../rendering.js" */
/** @import { Value } from "../values.js" */
/** @import { Builder, Builders, Node } from "./builder.js" */

/** @param {Node} node @param {Builder} build @returns {(rendering: Rendering) => [Value[], Keywords]} */
function operandsOf(node, build) {
  const [positional, byName] = [build.each(node.args), build.byName(node.named)];
  const [more, moreNamed, caller] = [node.more, node.moreNamed, node.caller].map(
    (each) => each && build.one(each),
  );
  return (rendering) => {
    let args = valuesOf(positional, rendering);
    const named = new Map(byName.map(([name, value]) => [name, value(rendering)]));
    if (more) args = args.concat(itemsOf(rendering.budget, more(rendering)));
    if (moreNamed) {
      const given = moreNamed(rendering);
      const keys = itemsOf(rendering.budget, given);
      if (!(given instanceof Map) || keys.some((key) => typeof key !== "string")) {
        throw new Mismatch("'**' takes an object");
      }
      for (const [name, value] of given) named.set(name, value);
    }
    if (caller) named.set("caller", caller(rendering));
    return [args, named];
  };
}

/** @type {Builders} */
export const CALLS = {
  "own-filter"(node, build) {
    const [value, operands] = [build.one(node.value), build.each(node.args)];
    const [, apply] = OWN_FILTERS[node.name];
    return (rendering) => {
      if (!rendering.isFull) {
        return apply(rendering.budget, value(rendering), ...valuesOf(operands, rendering));
      }
      const args = valuesOf(operands, rendering);
      return applyFilter(rendering, node.name, value(rendering), args, new Map());
    };
  },
  filter(node, build) {
    const [{ name, path }, value, operands] = [
      node,
      build.one(node.value),
      operandsOf(node, build),
    ];
    return (rendering) =>
      path
        ? applyToAttribute(rendering, name, value(rendering), ...operands(rendering), path)
        : applyFilter(rendering, name, value(rendering), ...operands(rendering));
  },
  test(node, build) {
    const [value, operands] = [build.one(node.value), operandsOf(node, build)];
    return (rendering) => {
      const [tested, [args, named]] = [value(rendering), operands(rendering)];
      return applyTest(rendering.budget, node.name, tested, [...args, ...named.values()]);
    };
  },
  method(node, build) {
    const [holder, operands] = [build.one(node.of), operandsOf(node, build)];
    return (rendering) => {
      const given = operands(rendering);
      return callMethod(rendering, holder(rendering), node.name, ...given);
    };
  },
  call(node, build) {
    const [{ name }, operands] = [node, operandsOf(node, build)];
    const global = rowOf(FUNCTIONS, name);
    return (rendering) => {
      const given = operands(rendering);
      rendering.budget.spendSteps(1);
      let found = rendering.values.get(name);
      if (name === "loop" && found instanceof Map) throw unmatched();
      if (name === "loop" && found instanceof Loop) found = found.get("recurse");
      if (typeof found === "function") return found(...given);
      if (global) return global(rendering.budget, ...given);
      throw new Mismatch(`'${name}' is not a macro here. ${OWN_CODE_HINT}`);
    };
  },
  "block-call"(node, build) {
    const operands = operandsOf(node, build);
    return (rendering) => {
      operands(rendering);
      return blockFunction(rendering, node.name, 0)();
    };
  },
};
