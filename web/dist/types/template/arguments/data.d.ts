import type { Value } from "../values.js";
/** @import { Value } from "../values.js" */
/** By name, with their shapes if they have any. @param {any} args @returns {Map<string, Value>} */
export declare function givenBy(args?: any): Map<string, Value>;
/**
 * A copy, as if it were written as JSON and read again. Undefined for what JSON leaves out.
 * @param {any} data It may hold both plain objects and a template's values.
 * @returns {Value}
 */
export declare function toValue(data: any, depth?: number): Value;
/** For a template that changes lists or objects. @param {Value} value @returns {Value} */
export declare function copyOf(value: Value): Value;
/**
 * A copy in which text that stands for something else is Opaque.
 * @param {Value} value @param {Value} shape As ArgumentData found it. @returns {Value}
 */
export declare function restored(value: Value, shape: Value): Value;
/** A dict's items, for reading by name. Any other value has none. @param {Value} value */
export declare function fieldsOf(value: Value): Record<string, Value>;
/** Undefined if Python takes it for false, so that `??` is Python's `or`. @param {Value} value */
export declare function ifTrue(value: Value): any;
/** @param {Value} value @returns {Value[]} */
export declare function listOf(value: Value): Value[];
