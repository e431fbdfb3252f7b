import type { Value } from "../values.js";
/** @param {Value} first @param {Value} second @returns {boolean} */
export declare function equals(first: Value, second: Value): boolean;
/** Below 0 if the first is less. @param {Value} first @param {Value} second @returns {number} */
export declare function order(first: Value, second: Value): number;
/** @type {Record<string, (left: Value, right: Value) => boolean>} */
export declare const COMPARISONS: Record<string, (left: Value, right: Value) => boolean>;
