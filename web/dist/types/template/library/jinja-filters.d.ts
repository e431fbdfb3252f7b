import type { Budget } from "../budget.js";
import type { Value } from "../values.js";
export type Apply = (budget: Budget, ...values: Value[]) => Value;
export type Filter = [parameters: string, cost: number, apply: Apply];
/** @import { Budget } from "../budget.js" */
/** @import { Value } from "../values.js" */
/** @typedef {(budget: Budget, ...values: Value[]) => Value} Apply */
/** @typedef {[parameters: string, cost: number, apply: Apply]} Filter */
export declare const QUICK = 0;
export declare const SHALLOW = -1;
/** The keys in a path such as `user.tags.0`. @param {Value} path @returns {Value[]} */
export declare function keysIn(path: Value): Value[];
/** One that gives an iterator in Jinja gives a Lazy. @type {Record<string, Filter>} */
export declare const JINJA_FILTERS: Record<string, Filter>;
