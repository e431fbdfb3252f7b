import type { Json } from "../types.js";
/**
 * The function that it returns gives a value's first problem, if there is one.
 * @param {Json} root @param {string} name For the error, if the schema cannot be checked.
 * @returns {(value: unknown) => string | undefined}
 */
export declare function checkerOf(root: Json, name: string): (value: unknown) => string | undefined;
export type Fits = (value: unknown, schema: unknown) => boolean;
export type Rule = [type: string, holds: (value: any, wanted: any, fits: Fits) => boolean];
/**
 * The SDK's provider for Anthropic drops whatever stands beside a `$ref`, such as a description.
 * @param {any} schema @param {boolean} isRoot @returns {any}
 */
export declare function withBareReferences(schema: any, isRoot?: boolean): any;
