import type { Expression, Rendering } from "../rendering.js";
import type { Value } from "../values.js";
import type { Builders } from "./builder.js";
/** @import { Expression, Rendering } from "../rendering.js" */
/** @import { Value } from "../values.js" */
/** @import { Builder, Builders, Node } from "./builder.js" */
/** @param {Expression[]} expressions @param {Rendering} rendering */
export declare function valuesOf(expressions: Expression[], rendering: Rendering): any[];
/** @type {Record<string, (rendering: Rendering, values: Value[]) => Value>} */
export declare const OPERATIONS: Record<string, (rendering: Rendering, values: Value[]) => Value>;
/** @type {Builders} */
export declare const EXPRESSIONS: Builders;
