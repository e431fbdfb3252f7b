import { Float } from "../values.js";
/** @param {number} number */
export declare function exactInteger(number: number): number;
/** @param {number} number */
export declare function finiteFloat(number: number): Float;
/** @param {number} number */
export declare function isNegative(number: number): boolean;
/** Python's `%.*f`. @param {number} number @param {number} digits */
export declare function fixed(number: number, digits: number): string;
/** Python's `//` and `%`, which round down. @param {number} left @param {number} right Not 0. */
export declare function divide(left: number, right: number): number[];
