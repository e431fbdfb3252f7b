import type { Json } from "../types.js";
import type { Call } from "./merging.js";
/**
 * `write` gives a function the API's shape, which has these `keys` beside the usual ones.
 * @param {Call} call @param {string} api @param {string[]} keys @param {(tool: Json) => Json} write
 */
export declare function takeTools(call: Call, api: string, keys: string[], write: (tool: Json) => Json): Json[];
