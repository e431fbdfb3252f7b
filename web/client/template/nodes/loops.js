// `for`, `break` and `continue`.

import { equals } from "../language/comparisons.js";
import { iterableIn } from "../language/containers.js";
import { itemsOf, payForComparison } from "../language/costs.js";
import { Absent, kindOf, Loop, Mismatch, rowOf, truthOf } from "../language/kinds.js";
import { targetOf } from "./statements.js";

/** @import { Rendering, Scope, Step } from "../rendering.js" */
/** @import { Value } from "../values.js" */
/** @import { Builder, Builders, Node } from "./builder.js" */

/** @param {number} index @param {number} length */
function counters(index, length) {
  return {
    index: index + 1,
    index0: index,
    revindex: length - index,
    revindex0: length - index - 1,
    first: index === 0,
    last: index === length - 1,
    length,
  };
}

/** @param {Rendering} rendering @param {Value} given @returns {Value[]} */
function itemsToLoopOver(rendering, given) {
  const { isJinja, isFull, budget } = rendering;
  if (isJinja) rendering.checkNotJsonText(given);
  else if (given === null || given instanceof Absent) return [];
  const kind = kindOf(given);
  // Not a copy of a list, since the loop may add to it.
  if (kind === "list") return given;
  if ((kind === "str" && !isJinja) || iterableIn(given) === undefined) {
    throw new Mismatch("'for' takes a list or an object");
  }
  return isFull ? itemsOf(budget, given) : [...given.keys()];
}

/** As in Jinja, an item is tested only when it is needed, and so after the turns before it. */
class Turns {
  /** @type {Value[]} Those that have passed, whether or not their turn has come. */
  passed = [];
  index = -1;
  #read = 0;
  #hasEnded = false;

  /** @param {Value[]} items @param {(item: Value, at: number) => boolean} passes */
  constructor(items, passes) {
    this.items = items;
    this.passes = passes;
  }

  /** Whether there are this many turns. @param {number} count */
  reach(count) {
    while (this.passed.length < count && !this.#hasEnded) {
      const at = this.#read++;
      const item = this.items[at];
      this.#hasEnded = at >= this.items.length;
      if (!this.#hasEnded && this.passes(item, at)) this.passed.push(item);
    }
    return this.passed.length >= count;
  }
}

/** @param {Turns} turns @param {boolean} isFiltered @param {Record<string, Value>} shared */
function loopOf(turns, isFiltered, shared) {
  const { index, passed } = turns;
  return new Loop((key) => {
    // These look ahead from the newest turn, even if this `loop` was kept from an earlier one.
    if (key === "last") return !turns.reach(turns.index + 2);
    if (key === "nextitem")
      return turns.reach(turns.index + 2) ? passed[turns.index + 1] : undefined;
    if (key === "previtem") return passed[index - 1];
    if (key === "cycle") {
      return (/** @type {Value[]} */ values) => {
        if (!values.length) throw new Mismatch("'cycle' takes at least one value");
        return values[index % values.length];
      };
    }
    if (isFiltered && ["length", "revindex", "revindex0"].includes(key)) turns.reach(Infinity);
    const { length } = isFiltered ? passed : turns.items;
    return rowOf(counters(index, length), key) ?? rowOf(shared, key);
  });
}

/** @param {Rendering} rendering @param {number} depth @returns {Record<string, Value>} */
function sharedByTurns({ budget }, depth) {
  /** @type {Value[] | null} */
  let last = null;
  /** @param {Value[]} values */
  const changed = (values) => {
    payForComparison(budget, values, values);
    const before = last;
    last = values;
    return !equals(before, values);
  };
  return { depth: depth + 1, depth0: depth, changed };
}

/** @param {Node} node @param {Builder} build @returns {Step} */
function repetition(node, build) {
  const { usesLoop, stepsPerTurn } = node;
  const [collection, assign] = [build.one(node.items), targetOf(node.target, build)];
  const [body, otherwise] = [build.steps(node.body), build.steps(node.otherwise)];
  const test = node.test && build.one(node.test);
  const itemsIn = build.located(node, itemsToLoopOver);

  /** @param {Rendering} rendering @param {Value} given @param {Scope} outer @param {number} depth @returns {ReturnType<Step>} */
  function repeatFully(rendering, given, outer, depth) {
    const { budget } = rendering;
    const [items, scope] = [itemsIn(rendering, given), rendering.newScope(outer)];
    // Apart, since a turn may look ahead.
    const tested = test && rendering.newScope(outer);
    const [paidCount, stepsEach] = [items.length, stepsPerTurn + usesLoop];
    budget.spendSteps(paidCount * stepsEach);
    const turns = new Turns(items, (item, at) => {
      if (at >= paidCount) budget.spendSteps(stepsEach);
      if (!test) return true;
      assign(tested, item);
      return truthOf(rendering.run(test, tested));
    });
    const shared = sharedByTurns(rendering, depth);
    if (node.recursive) {
      shared.recurse = (/** @type {Value[]} */ args) => {
        if (args.length !== 1) throw new Mismatch("'loop' takes one list");
        return rendering.capture(() => repeatFully(rendering, args[0], outer, depth + 1), outer);
      };
    }
    let hasRun = false;
    while (turns.reach(turns.index + 2)) {
      // What one turn sets, the next does not see.
      const values = node.setsVariables ? rendering.newScope(scope) : scope;
      assign(values, turns.passed[++turns.index]);
      if (usesLoop) values.set("loop", loopOf(turns, !!test, shared));
      const jump = rendering.run(body, values);
      hasRun ||= !(jump && rendering.isJinja);
      if (jump === "break") break;
    }
    if (hasRun) return;
    budget.spendSteps(node.stepsOtherwise);
    return rendering.run(otherwise, rendering.newScope(outer));
  }

  return (rendering) => {
    const { values } = rendering;
    if (rendering.isFull) return repeatFully(rendering, collection(rendering), values, 0);
    const items = itemsIn(rendering, collection(rendering));
    if (!items.length) return otherwise(rendering);
    rendering.budget.spendSteps(items.length * stepsPerTurn);
    const { name } = node.target;
    const shadowed = [values.get(name), values.get("loop")];
    for (const [index, item] of items.entries()) {
      values.set(name, item);
      if (usesLoop) values.set("loop", new Map(Object.entries(counters(index, items.length))));
      body(rendering);
    }
    values.set(name, shadowed[0]).set("loop", shadowed[1]);
  };
}

/** @type {Builders} */
export const LOOPS = {
  for: repetition,
  break: () => () => "break",
  continue: () => () => "continue",
};
