import type { Budget } from "../budget.js";
import type { Value } from "../values.js";
/** Jinja's `indent`. @param {string} text @param {string} prefix @param {Value} first @param {Value} blank */
export declare function indented(text: string, prefix: string, first: Value, blank: Value): string;
/** @type {Record<string, [parameters: string, apply: (budget: Budget, ...values: Value[]) => Value]>} */
export declare const OWN_FILTERS: Record<string, [parameters: string, apply: (budget: Budget, ...values: Value[]) => Value]>;
