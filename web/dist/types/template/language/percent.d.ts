import type { Budget } from "../budget.js";
import type { Value } from "../values.js";
/** @param {Budget} budget @param {string} pattern @param {Value} given */
export declare function percentFormat(budget: Budget, pattern: string, given: Value): string;
