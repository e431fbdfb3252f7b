import type { Budget } from "../budget.js";
import type { Value } from "../values.js";
export type Operator = (budget: Budget, left: Value, right: Value) => Value;
/** `**` is left out, since JavaScript's powers of floats differ in the last digit. @type {Record<string, Operator>} */
export declare const ARITHMETIC: Record<string, Operator>;
/** For `-`, `+` and `abs`. @param {string} what @param {Value} value @param {(number: number) => number} apply */
export declare function withSign(what: string, value: Value, apply: (number: number) => number): number | import("../values.js").Float;
