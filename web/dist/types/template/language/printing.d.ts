import type { Value } from "../values.js";
/** Python's escape for it. @param {string} character @param {boolean} [isJson] */
export declare function hexEscape(character: string, isJson?: boolean): string;
/** @param {Value} value @returns {string} */
export declare function repr(value: Value): string;
/** Python's `str`. @param {Value} value */
export declare function str(value: Value): string;
/** @param {Value} value */
export declare function escaped(value: Value): string;
/** Compact, with text in quotes. @param {Value} value */
export declare function compactJson(value: Value): string;
/** How our own dialect prints. @param {Value} value */
export declare function asJsonText(value: Value): string;
/**
 * As Python's `json` writes it, in the same pieces, since our `tojson` pays for each.
 * @param {Value} root
 * @param {number | null} indent
 * @param {boolean} isJinjas Then keys are sorted, and a range or a view is an error.
 * @param {(piece: string) => void} [pay]
 */
export declare function spacedJson(root: Value, indent: number | null, isJinjas: boolean, pay?: (piece: string) => void): string;
