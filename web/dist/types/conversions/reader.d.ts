import type { Json } from "../types.js";
import type { Part } from "./parts.js";
export declare const REASONING_TYPES: string[];
/** @param {Json} entry @param {boolean} dropReasoning @returns {[role: string, parts: Part[]]} */
export declare function readEntry(entry: Json, dropReasoning: boolean): [role: string, parts: Part[]];
/** @param {unknown} content @returns {any[]} */
export declare function blocksOf(content: unknown): any[];
