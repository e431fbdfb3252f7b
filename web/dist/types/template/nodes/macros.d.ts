import type { Rendering } from "../rendering.js";
import type { Builders } from "./builder.js";
/** @import { Keywords } from "../library/signatures.js" */
/** @import { Rendering, Scope } from "../rendering.js" */
/** @import { Value } from "../values.js" */
/** @import { Builders } from "./builder.js" */
/** For `self.name()`, and with a later generation, for `super()`. @param {Rendering} rendering @param {string} name @param {number} generation */
export declare function blockFunction(rendering: Rendering, name: string, generation: number): () => string;
/** @type {Builders} */
export declare const MACROS: Builders;
