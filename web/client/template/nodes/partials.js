// `include`, `import` and `extends`.

import { Namespace } from "../language/kinds.js";

/** @import { Rendering, Step } from "../rendering.js" */
/** @import { Builders } from "./builder.js" */

/**
 * With its own variables and blocks. Returns those variables.
 * @param {Rendering} rendering @param {Step} body
 * @param {boolean} shares Whether it starts from the caller's variables.
 */
function runApart(rendering, body, shares) {
  const { root, blocks } = rendering;
  const scope = shares ? rendering.newScope() : new Map();
  rendering.root = scope;
  rendering.blocks = undefined;
  rendering.run(body, scope);
  Object.assign(rendering, { root, blocks });
  return scope;
}

/** @type {Builders} */
export const PARTIALS = {
  include({ piece, shares }, build) {
    const body = piece === null ? build.steps([]) : build.pieces[piece].body;
    return (rendering) =>
      void (rendering.isFull ? runApart(rendering, body, shares) : body(rendering));
  },
  import({ piece, shares, exported, wanted }, build) {
    const { body } = build.pieces[piece];
    return (rendering) => {
      const [module, { values }] = [new Namespace(), rendering];
      rendering.capture(() => {
        const scope = runApart(rendering, body, shares);
        for (const name of exported) if (scope.has(name)) module.set(name, scope.get(name));
      }, values);
      for (const [here, there] of wanted) {
        values.set(here, there === null ? module : rendering.lookUp(module, there));
      }
    };
  },
  extends(node, build) {
    const [setUp, parent] = [build.steps(node.setUp), build.pieces[node.piece].body];
    return (rendering) => {
      // After `extends`, a template sets things up and writes nothing.
      rendering.capture(setUp, rendering.values);
      parent(rendering);
    };
  },
};
