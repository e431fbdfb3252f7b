// The values that a template can hold besides JSON data, and how to tell one kind from another.
//
// A tuple or a range is an Array with a `kind`. A macro is a function of a list and a Map.

import { needsServer } from "../refusal.js";
import { Float, isTrue, Opaque } from "../values.js";

/** @import { Value } from "../values.js" */

export const OWN_CODE_HINT =
  "If it is your app's own, apply it there, and pass the result as an argument";

/** Values that an operation cannot take. The nearest node with a line reports it. */
export class Mismatch extends Error {}

/** Text that was made from keys that the data lacks, or one of the kinds below. */
export class Text {
  /** @param {string} text @param {string[]} [paths] They are reported if it is printed. */
  constructor(text, paths) {
    this.text = text;
    this.size = text.length;
    this.paths = paths;
  }
}

/** What `tojson` and `escape` give. It escapes any text that is added to it. */
export class Markup extends Text {}

/** In our own dialect, an optional argument with no value, or a key that data lacks. */
export class Absent extends Text {}
export const ABSENT = new Absent("");

/** The same in Jinja's dialect. */
export class Undefined {
  size = 0;

  /** @param {string} reason For the error, if it is used. @param {string[]} [paths] */
  constructor(reason, paths) {
    this.reason = reason;
    this.paths = paths;
  }
}

/** The one kind of object whose keys `set` can assign. An imported template is one too. */
export class Namespace extends Map {}

/** What Jinja's `map` and `select` give: always true, with no length, and good for one pass. */
export class Lazy {
  /** @param {Value[]} items */
  constructor(items) {
    this.items = items;
    this.remaining = items.values();
  }

  [Symbol.iterator]() {
    return this.remaining;
  }
}

/** An object's keys, values or items. It follows changes to the object. */
export class View {
  /** @param {Map<Value, Value>} of @param {string} part */
  constructor(of, part) {
    this.of = of;
    this.kind = `dict_${part}`;
  }

  get size() {
    return this.of.size;
  }

  *[Symbol.iterator]() {
    for (const pair of this.of) {
      yield this.kind === "dict_items" ? tuple(pair) : pair[this.kind === "dict_keys" ? 0 : 1];
    }
  }
}

/** `loop` in the full language. Only its keys can be read. */
export class Loop {
  /** @param {(key: Value) => Value} get Undefined for a key that it lacks. */
  constructor(get) {
    this.get = get;
  }
}

/** @param {Value[]} items @returns {Value} */
export function tuple(items) {
  return Object.assign(items, { kind: "tuple" });
}

/** For a use that Python may allow, but that has no exact match here. */
export function unmatched() {
  return needsServer("this use of a value");
}

/** Python's name for its type. Refuses a value that may act as any. @param {Value} value @returns {string} */
export function kindOf(value) {
  if (typeof value === "string" || value instanceof Text) return "str";
  if (typeof value === "number") return "int";
  if (typeof value === "boolean") return "bool";
  if (typeof value === "function") return "function";
  if (value === null) return "NoneType";
  if (value instanceof Float) return "float";
  if (value instanceof Map) return "dict";
  if (value instanceof Undefined) return "Undefined";
  if (value instanceof Lazy) return "generator";
  if (Array.isArray(value) || value instanceof View)
    return /** @type {Value} */ (value).kind ?? "list";
  throw unmatched();
}

/** The error for values whose kinds do not suit. @param {string} what @param {Value[]} values */
export function wrongKind(what, ...values) {
  const kinds = values.map(kindOf).join(" and ");
  const absent = values.find((each) => each instanceof Undefined);
  return new Mismatch(absent?.reason ?? `${what} cannot take ${kinds}`);
}

/** Undefined unless Python holds it as a `str`. @param {Value} value @returns {string | undefined} */
export function textIn(value) {
  if (typeof value === "string") return value;
  return value instanceof Text || value instanceof Opaque ? value.text : undefined;
}

/** Undefined unless it is a number or a boolean. @param {Value} value @returns {number | undefined} */
export function numberIn(value) {
  return isInteger(value) ? +value : value instanceof Float ? value.value : undefined;
}

/** As in Python, a boolean is one too. @param {Value} value @returns {boolean} */
export function isInteger(value) {
  return typeof value === "number" || typeof value === "boolean";
}

/** @param {Value} value */
export function isUndefined(value) {
  return value instanceof Absent || value instanceof Undefined;
}

/** @param {Value} value */
export function truthOf(value) {
  return value instanceof Namespace || isTrue(value);
}

/** An argument that must be an integer. @param {Value} value */
export function toInteger(value) {
  if (!isInteger(value)) throw wrongKind("a count or an index", value);
  return +value;
}

/** Versions of Python differ on what else they take for a flag. @param {Value} value */
export function toFlag(value) {
  if (!isInteger(value) || Math.abs(value) > 1) throw unmatched();
  return !!value;
}

/** An argument that must be text. @param {Value} value @returns {string} */
export function toText(value) {
  if (value instanceof Markup) throw unmatched();
  if (kindOf(value) !== "str") throw wrongKind("an operation on text", value);
  return value.text ?? value;
}

/** New text, which is escaped if `source` was. @param {Value} source @param {string} text */
export function textLike(source, text) {
  return source instanceof Markup ? new Markup(text) : text;
}

/** For a value that the template has tested, so that printing it reports nothing. @param {Value} value */
export function withoutPaths(value) {
  if (!value?.paths) return value;
  if (value instanceof Undefined) return new Undefined(value.reason);
  return value instanceof Absent ? ABSENT : value.text;
}

/** A table's own row, whatever the name. @template Row @param {Record<string, Row>} table @param {string} name */
export function rowOf(table, name) {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}
