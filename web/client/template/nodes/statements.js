// A template's text, `if`, `set` and `with`.

import { iterableIn } from "../language/containers.js";
import { Mismatch, Namespace, textIn, truthOf } from "../language/kinds.js";
import { lstrip, rstrip } from "../values.js";

/** @import { Scope, Step } from "../rendering.js" */
/** @import { Value } from "../values.js" */
/** @import { Builder, Builders, Node } from "./builder.js" */
/** @typedef {(scope: Scope, value: Value) => unknown} Assign */

/** What a value is given to, in `set`, `with` and `for`. @param {Node} node @param {Builder} build @returns {Assign} */
export function targetOf(node, build) {
  const { name, key } = node;
  if (node.is === "name") return (scope, value) => scope.set(name, value);
  const targets = /** @type {Node[] | undefined} */ (node.targets)?.map((each) =>
    targetOf(each, build),
  );
  return build.located(node, (scope, value) => {
    if (targets) return unpack(targets, scope, value);
    const holder = scope.get(name);
    if (!(holder instanceof Namespace)) {
      throw new Mismatch(`to set ${name}.${key}, make '${name}' with namespace()`);
    }
    holder.set(key, value);
  });
}

/** @param {Assign[]} targets @param {Scope} scope @param {Value} value */
function unpack(targets, scope, value) {
  const items = iterableIn(value);
  let count = 0;
  for (const item of items ?? []) {
    if (count++ === targets.length) break;
    targets[count - 1](scope, item);
  }
  if (items !== undefined && count === targets.length) return;
  const hint = textIn(value) === undefined ? "" : "; for an object's keys and values, use .items()";
  throw new Mismatch(`this takes ${targets.length} values at a time${hint}`);
}

/** @param {string | Node} part @param {Builder} build @returns {Step} */
function writerOf(part, build) {
  if (typeof part === "string") {
    const [leading, trailing] = [lstrip, rstrip].map((strip) => part.length - strip(part).length);
    return (rendering) => rendering.write(part, leading, trailing);
  }
  const value = build.one(part);
  return (rendering) => rendering.print(value(rendering));
}

/** @type {Builders} */
export const STATEMENTS = {
  text(node, build) {
    const writers = /** @type {Node[]} */ (node.parts).map((part) => writerOf(part, build));
    return (rendering) => {
      for (const write of writers) write(rendering);
    };
  },
  if(node, build) {
    const branches = /** @type {Node[]} */ (node.branches).map(({ test, body }) => ({
      test: build.one(test),
      body: build.steps(body),
    }));
    const otherwise = build.steps(node.otherwise);
    return (rendering) => {
      for (const { test, body } of branches) if (truthOf(test(rendering))) return body(rendering);
      return otherwise(rendering);
    };
  },
  set(node, build) {
    const [assign, value] = [targetOf(node.target, build), build.one(node.value)];
    return (rendering) => void assign(rendering.values, value(rendering));
  },
  with(node, build) {
    const targets = /** @type {Node[]} */ (node.targets).map((each) => targetOf(each, build));
    const [values, body] = [build.each(node.values), build.steps(node.body)];
    return (rendering) => {
      const scope = rendering.newScope();
      for (const [at, assign] of targets.entries()) assign(scope, values[at](rendering));
      return rendering.run(body, scope);
    };
  },
  do(node, build) {
    const value = build.one(node.value);
    return (rendering) => void value(rendering);
  },
  pay({ steps }) {
    return ({ budget }) => budget.spendSteps(steps);
  },
};
