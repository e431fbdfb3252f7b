/** At the end of a rendering. */
export declare function forgetTexts(): void;
/** @param {string} text */
export declare function lengthOf(text: string): number;
/** Neither end is negative. @param {string} text @param {number} start @param {number} end */
export declare function substring(text: string, start: number, end: number): string;
/** Python's `count`. @param {string} text @param {string} part */
export declare function countIn(text: string, part: string): number;
/** @param {string} text @param {boolean} [keepsEnds] */
export declare function splitLines(text: string, keepsEnds?: boolean): string[];
/** A negative `most` is all. @param {string} text @param {string} old @param {string} by @param {number} most */
export declare function replaced(text: string, old: string, by: string, most: number): string;
/**
 * Refuses text with a character whose properties depend on the version of Unicode.
 * @param {string} text @param {string} pattern Such characters; `SETTLED` stands for the ranges.
 */
export declare function checkSettled(text: string, pattern: string): string;
/** @param {string} text */
export declare function upper(text: string): string;
/** @param {string} text */
export declare function lower(text: string): string;
/** @param {string} text */
export declare function capitalize(text: string): string;
/** By code points. @param {string} left @param {string} right */
export declare function compareText(left: string, right: string): number;
