import type { Scope } from "../rendering.js";
import type { Value } from "../values.js";
import type { Builder, Builders, Node } from "./builder.js";
export type Assign = (scope: Scope, value: Value) => unknown;
/** @import { Scope, Step } from "../rendering.js" */
/** @import { Value } from "../values.js" */
/** @import { Builder, Builders, Node } from "./builder.js" */
/** @typedef {(scope: Scope, value: Value) => unknown} Assign */
/** What a value is given to, in `set`, `with` and `for`. @param {Node} node @param {Builder} build @returns {Assign} */
export declare function targetOf(node: Node, build: Builder): Assign;
/** @type {Builders} */
export declare const STATEMENTS: Builders;
