import type { Rendering } from "../rendering.js";
import type { Value } from "../values.js";
import type { Keywords } from "./signatures.js";
export type Application = (rendering: Rendering, name: string, value: Value, args: Value[], named: Keywords) => Value;
export declare const FILTER_NAMES: string[];
/** @type {Application} */
export declare function applyFilter(rendering: Rendering, name: string, value: any, args: any[], named: Keywords): any;
/**
 * For `map` or `join` with an `attribute`. `path` is reported for an item that lacks it.
 * @param {Rendering} rendering @param {string} name @param {Value} value
 * @param {Value[]} args @param {Keywords} named @param {string} path @returns {Value}
 */
export declare function applyToAttribute(rendering: Rendering, name: string, value: Value, args: Value[], named: Keywords, path: string): Value;
