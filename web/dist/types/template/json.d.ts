import { Float } from "./values.js";
import type { Value } from "./values.js";
/** The depth of a container's items. @param {number} depth */
export declare function deeper(depth: number): number;
/**
 * Compact, as orjson writes it. A key that is not text becomes its JSON.
 * @param {Value} value
 * @param {(value: any) => Value} [simplify] For an object of any other class.
 * @returns {string}
 */
export declare function toJson(value: Value, simplify?: (value: any) => Value, depth?: number): string;
/** Text as it is, and anything else as JSON. @param {Value} value @returns {string} */
export declare function asText(value: Value): string;
/** An int if it is written as one. @param {string} digits @returns {number | Float} */
export declare function parseNumber(digits: string): number | Float;
/** Undefined for text that orjson refuses. @param {string} text @returns {Value} */
export declare function parseJson(text: string): Value;
/**
 * About how many values and keys JSON text holds, or else some number over `limit`.
 * @param {string} text @param {number} limit
 */
export declare function countValues(text: string, limit: number): number;
