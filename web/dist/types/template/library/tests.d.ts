import type { Budget } from "../budget.js";
import type { Value } from "../values.js";
export type Test = (budget: Budget, value: Value, args: Value[]) => boolean;
/** @type {Record<string, Test>} */
export declare const TESTS: Record<string, Test>;
/** @param {Budget} budget @param {string} name @param {Value} value @param {Value[]} args */
export declare function applyTest(budget: Budget, name: string, value: Value, args: Value[]): boolean;
