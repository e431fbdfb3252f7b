import type { Budget } from "../budget.js";
import type { Value } from "../values.js";
/** @import { Budget } from "../budget.js" */
/** @import { Value } from "../values.js" */
export declare const ITEM_BYTES = 32;
/**
 * Its size and depth. It pays as it goes, since a value may hold another twice, or itself.
 * What it accepts can be printed and compared without further checks.
 * @param {Budget} budget @param {Value} value
 */
export declare function measure(budget: Budget, value: Value): number[];
/** Pay for reading all of a value. @param {Budget} budget @param {Value} value */
export declare function weigh(budget: Budget, value: Value): number;
/** Of text, or of a list's own items, without what they hold. @param {Value} value */
export declare function shallowSize(value: Value): number;
/** A new list. @param {Budget} budget @param {Value} value */
export declare function itemsOf(budget: Budget, value: Value): any[];
/** Of the keys that the value, or anything in it, was made from. @param {Budget} budget @param {Value} value */
export declare function missingPathsIn(budget: Budget, value: Value): string[];
/** How many times over Python's `needle in text` may read the text. @param {Value} needle @param {Value} text */
export declare function searchFactor(needle: Value, text: Value): number;
/** In the full language. @param {Budget} budget @param {Value} left @param {Value} right @param {boolean} [isSearch] */
export declare function payForComparison(budget: Budget, left: Value, right: Value, isSearch?: boolean): void;
