import type { Value } from "../values.js";
export type Keywords = Map<string, Value>;
/** @import { Value } from "../values.js" */
/** @typedef {Map<string, Value>} Keywords */
/**
 * Undefined if they do not fit. One that was not given is undefined, and so takes its default.
 * @param {string} parameters Their names, with a space between them.
 * @param {Value[]} args @param {Keywords} named
 */
export declare function inOrder(parameters: string, args: Value[], named: Keywords): any[] | undefined;
