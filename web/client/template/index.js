// Renders a prompt from its tree: the same text as the server's, or a refusal.

import { binder } from "./arguments/index.js";
import { Budget } from "./budget.js";
import { forgetTexts } from "./language/text.js";
import { FILTER_NAMES } from "./library/filters.js";
import { FUNCTIONS, METHOD_NAMES } from "./library/methods.js";
import { TESTS } from "./library/tests.js";
import { Builder } from "./nodes/builder.js";
import { CALLS } from "./nodes/calls.js";
import { EXPRESSIONS, OPERATIONS } from "./nodes/expressions.js";
import { LOOPS } from "./nodes/loops.js";
import { MACROS } from "./nodes/macros.js";
import { MARKERS } from "./nodes/markers.js";
import { PARTIALS } from "./nodes/partials.js";
import { STATEMENTS } from "./nodes/statements.js";
import { Rendering, tooDeep } from "./rendering.js";
import { utf8Length } from "./values.js";

/** @import { Json, Message } from "../types.js" */
/**
 * @typedef {object} Rendered
 * @property {string} [description] Only if the template has one for its result.
 * @property {Message[]} messages
 * @property {Json} config
 * @property {Json} settings
 * @property {string[]} ignored
 * @property {string[]} missing
 */
/** @typedef {(args: any, limits?: any) => Rendered} Render */
/** @typedef {{get(digest: string): any, set(digest: string, piece: any): unknown}} Shared */

const BUILDERS = {
  ...STATEMENTS,
  ...LOOPS,
  ...MACROS,
  ...PARTIALS,
  ...MARKERS,
  ...EXPRESSIONS,
  ...CALLS,
};

/** What this client can run, by the names in wsserver/prompt/features.py. */
export const FEATURES = Object.entries({
  dialect: ["native", "jinja"],
  type: "string integer number boolean list object messages any image file".split(" "),
  node: [...Object.keys(BUILDERS), "unpack", "key"],
  operator: Object.keys(OPERATIONS),
  filter: FILTER_NAMES,
  test: Object.keys(TESTS),
  method: METHOD_NAMES,
  function: Object.keys(FUNCTIONS),
}).flatMap(([kind, names]) => names.map((name) => `${kind}:${name}`));

/** @param {string} digest @param {(digest: string) => string} pieceOf @param {Shared} shared @returns {Builder} */
function load(digest, pieceOf, shared) {
  const tree = JSON.parse(pieceOf(digest));
  const pieces = /** @type {string[]} */ (tree.pieces).map((each) => {
    const piece = shared.get(each) ?? load(each, pieceOf, shared);
    shared.set(each, piece);
    return piece;
  });
  return new Builder(tree, pieces, BUILDERS);
}

/** @param {Builder} piece @returns {Render} */
function rendererOf(piece) {
  const { tree } = piece;
  const { config, settings } = tree;
  const bind = binder(tree);
  const describe = tree.description && piece.template(tree.description);
  const configSize = config && utf8Length(config + (settings ?? ""));
  return (args, limits) => {
    const budget = new Budget(limits);
    const bound = bind(args, budget);
    let rendering = new Rendering(bound, budget, tree, []);
    let description;
    try {
      if (describe) {
        describe(rendering);
        description = rendering.takeText();
        if (tree.full) rendering = new Rendering(bound.again(), budget, tree, rendering.missing);
      }
      piece.body(rendering);
      rendering.endMessage();
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      // The runtime's own limits, on the stack and on text, are far above the server's.
      if (/stack/.test(error.message)) throw tooDeep();
      budget.spendOutput(Infinity);
    } finally {
      forgetTexts();
    }
    rendering.endCached();
    if (config) budget.spendOutput(configSize);
    // Parsed each time, so that no caller can change the config that the next one gets.
    const parsed = config ? JSON.parse(config) : {};
    /** @type {Rendered} */
    const rendered = {
      messages: rendering.messages,
      config: parsed,
      settings: config && settings ? JSON.parse(settings) : parsed,
      ignored: bound.ignored,
      missing: rendering.missing,
    };
    if (describe) rendered.description = description;
    return rendered;
  };
}

/**
 * Nothing is read or built until the first call. The caller has checked that the prompt needs only
 * FEATURES.
 * @param {string} digest Of the prompt's piece.
 * @param {(digest: string) => string} pieceOf Gives a piece's JSON.
 * @param {Shared} shared Keeps partials by digest. A prompt holds its own, so it may be weak.
 * @returns {Render}
 */
export function compile(digest, pieceOf, shared) {
  /** @type {Render | undefined} */
  let render;
  return (args, limits) => {
    render ??= rendererOf(load(digest, pieceOf, shared));
    return render(args, limits);
  };
}
