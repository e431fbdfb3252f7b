import type { Json } from "../types.js";
/** @import { Json } from "../types.js" */
/**
 * OpenAI's reasoning is an item of its own, and the items after it must keep their ids.
 * @param {string | undefined} api @param {Json} entry
 */
export declare function isReasoned(api: string | undefined, { id, type, role, content }: Json): boolean;
/**
 * @param {Json} entry @param {boolean} keepsId The SDK sends an id in place of the item.
 * @returns {Json[]}
 */
export declare function reasonedParts(entry: Json, keepsId: boolean): Json[];
/** @param {string | undefined} name @param {string | undefined} input A call's arguments. */
export declare function inputOf(name: string | undefined, input: string | undefined): Json;
