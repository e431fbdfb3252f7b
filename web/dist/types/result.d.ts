import type { Json, Result } from "./types.js";
/** @import { Json, Result, ResultData } from "./types.js" */
export declare const META_KEY = "wsserver/prompt";
/** Undefined for no key. The error never holds the key. @param {unknown} key */
export declare function keyOf(key: unknown): string | undefined;
/**
 * A slip here would give every key the base.
 * @param {import("./types.js").GetOptions} options @param {string} [other] The name of one more option.
 */
export declare function keyIn(options: import("./types.js").GetOptions, other?: string): string | undefined;
/**
 * @param {string} name @param {Json} args @param {boolean} isCounted @param {string} [key]
 * @returns {["prompts/get", Json]}
 */
export declare function getCall(name: string, args: Json, isCounted: boolean, key?: string): ["prompts/get", Json];
/** Undefined if it names a version. @param {string} reference */
export declare function labelIn(reference: string): string | undefined;
/** @param {Json} body @param {string} [label] @param {string} [key] @returns {Result} */
export declare function toResult(body: Json, label?: string, key?: string): Result;
/**
 * A plain object, whose methods and key are not enumerable. Every local render pays for this.
 * @param {Json} prompt @param {Json} rendered @param {string} [label] @param {string} [key]
 * @returns {Result}
 */
export declare function makeResult({ name, digest, version, description }: Json, rendered: Json, label?: string, key?: string): Result;
