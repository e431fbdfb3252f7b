import type { Builders } from "./builder.js";
/** @type {Builders} */
export declare const MARKERS: Builders;
