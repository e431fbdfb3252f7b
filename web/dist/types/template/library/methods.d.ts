import type { Budget } from "../budget.js";
import type { Rendering } from "../rendering.js";
import type { Value } from "../values.js";
import type { Keywords } from "./signatures.js";
export type Method = (budget: Budget, value: Value, args: Value[], named: Keywords) => Value;
/** @param {Value} value @param {string} name */
export declare function hasMethod(value: Value, name: string): boolean;
export declare const METHOD_NAMES: string[];
/** @param {Rendering} rendering @param {Value} holder @param {string} name @param {Value[]} given @param {Keywords} named */
export declare function callMethod(rendering: Rendering, holder: Value, name: string, given: Value[], named: Keywords): any;
/** @type {Record<string, (budget: Budget, args: Value[], named: Keywords) => Value>} */
export declare const FUNCTIONS: Record<string, (budget: Budget, args: Value[], named: Keywords) => Value>;
