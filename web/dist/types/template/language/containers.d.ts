import { Undefined } from "./kinds.js";
import type { Value } from "../values.js";
/** @import { Value } from "../values.js" */
/** Undefined if it has none. @param {Value} value @returns {number | undefined} */
export declare function sizeIn(value: Value): number | undefined;
/** Python's `len`. @param {Value} value */
export declare function sizeOf(value: Value): number;
/** Undefined if it cannot be looped over. @param {Value} value @returns {Iterable<Value> | undefined} */
export declare function iterableIn(value: Value): Iterable<Value> | undefined;
/** @param {Value} value */
export declare function iterate(value: Value): Iterable<any>;
/** For an operation that reads all of a value, and must weigh it first. @param {Value} value */
export declare function materialized(value: Value): any;
/** One thing for all the keys that Python finds equal. Undefined if it cannot be a key. @param {Value} value */
export declare function hashed(value: Value): string | number | typeof Undefined | null | undefined;
/** For finding a key. @param {Value} value */
export declare function toKey(value: Value): string | number | typeof Undefined | null;
/** For adding one. A Map could not give back a key such as `true`, which equals 1. @param {Value} value */
export declare function toNewKey(value: Value): any;
/** Undefined if there is no such key or index. @param {Value} data @param {Value} key */
export declare function find(data: Value, key: Value): any;
/** As Jinja does it: a key of Undefined is an error. @param {Value} data @param {Value} key */
export declare function lookUpAsJinja(data: Value, key: Value): any;
/** The first index, the step and the count. @param {number} length @param {Value[]} ends */
export declare function sliceIndexes(length: number, [start, stop, stride]: Value[]): number[];
/** @param {Value} value Text, a list or a tuple. @param {number[]} indexes From `sliceIndexes`. */
export declare function sliced(value: Value, [first, step, count]: number[]): any;
/** A tuple if `source` is one, and otherwise a list. @param {Value} source @param {Value[]} items */
export declare function itemsLike(source: Value, items: Value[]): any;
/** @param {Value} value @returns {Map<Value, Value>} */
export declare function toObject(value: Value): Map<Value, Value>;
