// The parts of a template that run later, or elsewhere: macros and blocks.

import { Mismatch, tuple } from "../language/kinds.js";

/** @import { Keywords } from "../library/signatures.js" */
/** @import { Rendering, Scope } from "../rendering.js" */
/** @import { Value } from "../values.js" */
/** @import { Builders } from "./builder.js" */

/** For `self.name()`, and with a later generation, for `super()`. @param {Rendering} rendering @param {string} name @param {number} generation */
export function blockFunction(rendering, name, generation) {
  return () => {
    const block = rendering.blocks?.get(name)?.[generation];
    if (!block) throw new Mismatch(`there is no such block '${name}' to call`);
    return rendering.capture(block, blockScope(rendering, name, generation, rendering.root));
  };
}

/** @param {Rendering} rendering @param {string} name @param {number} generation @param {Scope} outer @returns {Scope} */
function blockScope(rendering, name, generation, outer) {
  return rendering.newScope(outer).set("super", blockFunction(rendering, name, generation + 1));
}

/** @type {Builders} */
export const MACROS = {
  captured(node, build) {
    const body = build.steps(node.body);
    return (rendering) => rendering.capture(body, rendering.newScope());
  },
  macro(node, build) {
    const { name, parameters, special } = /** @type {Record<string, string[]>} */ (node);
    const [defaults, body] = [build.byName(node.defaults), build.steps(node.body)];
    const callers = special.filter((each) => each === "caller");
    return (rendering) => {
      // Not a copy: a macro sees what is set beside it later, such as the next macro.
      const outer = rendering.values;
      return (/** @type {Value[]} */ args, /** @type {Keywords} */ named) => {
        rendering.budget.spendSteps(node.steps);
        const given = new Map(parameters.slice(0, args.length).map((key, at) => [key, args[at]]));
        for (const key of [...parameters.slice(args.length), ...callers]) {
          if (named.has(key)) given.set(key, named.get(key));
          named.delete(key);
        }
        if (args.length > parameters.length && !special.includes("varargs")) {
          throw new Mismatch(`the macro '${name}' takes at most ${parameters.length} values`);
        }
        if (named.size && !special.includes("kwargs")) {
          throw new Mismatch(`the macro '${name}' cannot be given '${[...named.keys()][0]}'`);
        }
        const scope = rendering.newScope(outer);
        for (const key of [...parameters, ...special]) scope.delete(key);
        if (special.includes("varargs")) scope.set("varargs", tuple(args.slice(parameters.length)));
        if (special.includes("kwargs")) scope.set("kwargs", named);
        for (const [key, value] of given) scope.set(key, value);
        return rendering.capture(() => {
          for (const [key, value] of defaults)
            if (!given.has(key)) scope.set(key, value(rendering));
          body(rendering);
        }, scope);
      };
    };
  },
  block({ name, scoped, required }) {
    return (rendering) => {
      // A macro that holds a block may be called from another template.
      const generations = rendering.blocks?.get(name) ?? [];
      if (generations.length <= required)
        throw new Mismatch(`no template fills the block '${name}'`);
      const outer = scoped ? rendering.values : rendering.root;
      rendering.run(generations[0], blockScope(rendering, name, 0, outer));
    };
  },
};
