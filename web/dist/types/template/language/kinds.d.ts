import type { Value } from "../values.js";
/** @import { Value } from "../values.js" */
export declare const OWN_CODE_HINT = "If it is your app's own, apply it there, and pass the result as an argument";
/** Values that an operation cannot take. The nearest node with a line reports it. */
export declare class Mismatch extends Error {
}
/** Text that was made from keys that the data lacks, or one of the kinds below. */
export declare class Text {
    text: string;
    size: number;
    paths: string[] | undefined;
    /** @param {string} text @param {string[]} [paths] They are reported if it is printed. */
    constructor(text: string, paths?: string[]);
}
/** What `tojson` and `escape` give. It escapes any text that is added to it. */
export declare class Markup extends Text {
}
/** In our own dialect, an optional argument with no value, or a key that data lacks. */
export declare class Absent extends Text {
}
export declare const ABSENT: Absent;
/** The same in Jinja's dialect. */
export declare class Undefined {
    reason: string;
    paths: string[] | undefined;
    size: number;
    /** @param {string} reason For the error, if it is used. @param {string[]} [paths] */
    constructor(reason: string, paths?: string[]);
}
/** The one kind of object whose keys `set` can assign. An imported template is one too. */
export declare class Namespace extends Map {
}
/** What Jinja's `map` and `select` give: always true, with no length, and good for one pass. */
export declare class Lazy {
    items: any[];
    remaining: ArrayIterator<any>;
    /** @param {Value[]} items */
    constructor(items: Value[]);
    [Symbol.iterator](): ArrayIterator<any>;
}
/** An object's keys, values or items. It follows changes to the object. */
export declare class View {
    of: Map<any, any>;
    kind: string;
    /** @param {Map<Value, Value>} of @param {string} part */
    constructor(of: Map<Value, Value>, part: string);
    get size(): number;
    [Symbol.iterator](): Generator<any, void, unknown>;
}
/** `loop` in the full language. Only its keys can be read. */
export declare class Loop {
    get: (key: Value) => Value;
    /** @param {(key: Value) => Value} get Undefined for a key that it lacks. */
    constructor(get: (key: Value) => Value);
}
/** @param {Value[]} items @returns {Value} */
export declare function tuple(items: Value[]): Value;
/** For a use that Python may allow, but that has no exact match here. */
export declare function unmatched(): import("../../errors.js").WsserverError & {
    data: {
        needsServer: boolean;
    };
};
/** Python's name for its type. Refuses a value that may act as any. @param {Value} value @returns {string} */
export declare function kindOf(value: Value): string;
/** The error for values whose kinds do not suit. @param {string} what @param {Value[]} values */
export declare function wrongKind(what: string, ...values: Value[]): Mismatch;
/** Undefined unless Python holds it as a `str`. @param {Value} value @returns {string | undefined} */
export declare function textIn(value: Value): string | undefined;
/** Undefined unless it is a number or a boolean. @param {Value} value @returns {number | undefined} */
export declare function numberIn(value: Value): number | undefined;
/** As in Python, a boolean is one too. @param {Value} value @returns {boolean} */
export declare function isInteger(value: Value): boolean;
/** @param {Value} value */
export declare function isUndefined(value: Value): value is Absent | Undefined;
/** @param {Value} value */
export declare function truthOf(value: Value): boolean;
/** An argument that must be an integer. @param {Value} value */
export declare function toInteger(value: Value): number;
/** Versions of Python differ on what else they take for a flag. @param {Value} value */
export declare function toFlag(value: Value): boolean;
/** An argument that must be text. @param {Value} value @returns {string} */
export declare function toText(value: Value): string;
/** New text, which is escaped if `source` was. @param {Value} source @param {string} text */
export declare function textLike(source: Value, text: string): string | Markup;
/** For a value that the template has tested, so that printing it reports nothing. @param {Value} value */
export declare function withoutPaths(value: Value): any;
/** A table's own row, whatever the name. @template Row @param {Record<string, Row>} table @param {string} name */
export declare function rowOf<Row>(table: Record<string, Row>, name: string): Row | undefined;
