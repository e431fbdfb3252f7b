import type { Builders } from "./builder.js";
/** @type {Builders} */
export declare const PARTIALS: Builders;
