export type Value = any;
/** @typedef {any} Value */
export declare class Float {
    value: number;
    /** @param {number} value */
    constructor(value: number);
}
/**
 * A value that prints as text, and in Python is a subclass of `str` that acts as what it was: a
 * Date, a large bigint, an attachment, or data that was given for a string argument.
 *
 * It is `text` when it is printed (alone or in a list, as JSON or by `repr`), joined with `~` or
 * `join`, measured, or given to a filter or method that makes new text. `default` returns it as it
 * is. `isTrue` tests it, and `comparedAs` gives what stands for it in a comparison.
 * If it has `given`, tests of its type take it for text, and the filters `lower`, `string` and
 * `truncate` may return another such value. Without `given`, tests of its type must be refused.
 * So must all else: arithmetic, keys, indexes, loops, `in`, sorting, formatting, `int` and `float`,
 * and use as a key.
 */
export declare class Opaque {
    text: string;
    truth: boolean | undefined;
    given: any;
    /**
     * @param {string} text
     * @param {boolean} [truth] Undefined if Python refuses to test it.
     * @param {Value} [given] The data, if it was given for a string argument.
     */
    constructor(text: string, truth?: boolean, given?: Value);
    /**
     * The plain value to compare with `other`, which may be anything but an Opaque.
     * @param {Value} other @param {boolean} [isOrdering] For `<` and its like, and not `==`.
     * @returns {Value}
     */
    comparedAs(other: Value, isOrdering?: boolean): Value;
}
/** Python's truth, of the values above. @param {Value} value @returns {boolean} */
export declare function isTrue(value: Value): boolean;
/**
 * The shortest digits that say which float it is.
 * @param {number} value A finite one.
 * @param {number} lowest The lowest power of ten that is written without an exponent.
 */
export declare function floatDigits(value: number, lowest: number): string;
/** Python's `repr` of a float. @param {number} value */
export declare function floatRepr(value: number): string;
export declare const SPACE = "\\t-\\r\\x1c- \\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000";
/** Python's `isspace`: false for "". @param {string} text */
export declare function isSpace(text: string): boolean;
/** @param {string} text */
export declare function lstrip(text: string): string;
/** @param {string} text */
export declare function rstrip(text: string): string;
/** @param {string} text */
export declare function strip(text: string): string;
/** Python's `len`, in which a surrogate pair is one character. @param {string} text */
export declare function lengthOf(text: string): number;
/** @param {string} text */
export declare function utf8Length(text: string): number;
