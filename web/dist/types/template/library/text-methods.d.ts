import type { Budget } from "../budget.js";
import type { Value } from "../values.js";
export type Method = (text: string, ...args: Value[]) => Value;
/** @import { Budget } from "../budget.js" */
/** @import { Value } from "../values.js" */
/** @typedef {(text: string, ...args: Value[]) => Value} Method */
/** @param {Budget} budget @param {Value} value @param {string} name @param {Value[]} args */
export declare function payForTextMethod(budget: Budget, value: Value, name: string, args: Value[]): void;
/** A parameter that cannot be given by name is `_`. @type {Record<string, [parameters: string, Method]>} */
export declare const TEXT_METHODS: Record<string, [parameters: string, Method]>;
