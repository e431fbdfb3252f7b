import type { Json } from "../types.js";
/** Whether OpenAI's strict mode takes it as it is. In doubt it does not. @param {Json} schema */
export declare function isStrict(schema: Json): boolean;
/** What it has that OpenAI's strict mode is known to refuse. @param {Json} schema */
export declare function neverStrict(schema: Json): string | undefined;
/** @param {Json} schema */
export declare function isRecursive(schema: Json): boolean;
/** @param {Json} root @param {string} reference */
export declare function follow(root: Json, reference: string): Json | undefined;
/**
 * Anthropic has only a strict mode. So each object is closed, and a constraint that the API refuses
 * moves to the description, as in Anthropic's own SDKs.
 * @param {unknown} schema
 * @param {() => Error} openObject For an object that can have keys which the schema does not list.
 * @returns {unknown}
 */
export declare function forAnthropic(schema: unknown, openObject: () => Error): unknown;
