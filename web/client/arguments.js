// A program's values as JSON data, for a prompt's arguments.

/** @import { Json } from "./types.js" */

/** @type {[RegExp, string][]} How the base64 of each kind of file begins. */
const SIGNATURES = [
  [/^iVBORw0KGg/, "image/png"],
  [/^\/9j\//, "image/jpeg"],
  [/^R0lGOD/, "image/gif"],
  [/^UklGR.{6}XRUJQ/, "image/webp"],
  [/^JVBERi/, "application/pdf"],
];

// Beside the arguments: what each value was, where JSON has made text of it.
export const SHAPES_KEY = "wsserver/shapes";
const DECIMAL = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;

/** A copy of a call's arguments that JSON can hold. Throws TypeError for a value with no such form. */
export class ArgumentData {
  /** @type {Json} */
  #root = {};
  /** @type {Promise<void>[]} One for each Blob, whose bytes cannot be had at once. */
  #reads = [];
  /** @type {Set<object>} */
  #ancestors = new Set();

  /** @param {unknown} args */
  constructor(args) {
    /** @type {Json | undefined} Of the arguments that have one, by name. */
    this.shapes = this.#put(this.#root, "args", args, [])?.values;
    if (this.shapes) this.#root.args[SHAPES_KEY] = this.shapes;
  }

  /** @returns {Json} Whole once `reading` has settled. */
  get value() {
    return this.#root.args;
  }

  /** Undefined if there is nothing to wait for, so that calls are still sent in their order. */
  get reading() {
    return this.#reads.length ? Promise.all(this.#reads) : undefined;
  }

  /**
   * @param {Json} holder @param {string | number} key @param {any} value @param {string[]} path
   * @returns {any} Its shape, if JSON does not say it all.
   */
  #put(holder, key, value, path) {
    const kind = kindOf(value);
    const bytes = bytesOf(value, kind);
    const form = path.length === 1 ? bytesBlock : dataUrl;
    if (bytes) holder[key] = form(toBase64(bytes));
    else if (kind === "Blob" || kind === "File") {
      holder[key] = null;
      const read = /** @type {Blob} */ (value).arrayBuffer().then((buffer) => {
        holder[key] = form(toBase64(new Uint8Array(buffer)), value);
      });
      // Another argument may be refused before this is awaited.
      read.catch(() => {});
      this.#reads.push(read);
    } else {
      const isWrapped = typeof value === "object" && typeof value?.toJSON === "function";
      if (kind === "Date" && Number.isNaN(value.getTime()))
        throw refusal(path, "a Date is invalid");
      const [data, shape] = this.#copy(isWrapped ? value.toJSON() : value, path);
      holder[key] = data;
      if (!isWrapped || typeof data !== "string") return shape;
      return kind === "Date" ? "datetime" : DECIMAL.test(data) ? "decimal" : "object";
    }
  }

  /** @param {any} value @param {string[]} path @returns {[data: unknown, shape?: unknown]} */
  #copy(value, path) {
    if (typeof value === "bigint") {
      return Number.isSafeInteger(Number(value)) ? [Number(value)] : [String(value), "number"];
    }
    if (typeof value === "number" && !Number.isFinite(value)) {
      throw refusal(path, `${value} is not a number that JSON has; pass null, or text`);
    }
    if (typeof value !== "object" || value === null) return [value];
    const kind = kindOf(value);
    if (["String", "Number", "Boolean"].includes(kind)) return this.#copy(value.valueOf(), path);
    if (this.#ancestors.has(value)) throw refusal(path, "a value contains itself");
    const isList = Array.isArray(value) || kind === "Set" || ArrayBuffer.isView(value);
    const entries = isList ? [...value].entries() : kind === "Map" ? value : Object.entries(value);
    if (Array.isArray(entries) && hidesItsData(value, kind, entries.length)) {
      const name = (kind === "Object" && value.constructor?.name) || kind;
      throw refusal(path, `this ${name} has no JSON form; pass its data`);
    }
    const copy = isList ? [] : Object.create(null);
    this.#ancestors.add(value);
    /** @type {[Json, Json]} */
    const [values, keys] = [Object.create(null), Object.create(null)];
    for (const [key, item] of entries) {
      if (Object(key) === key) throw refusal(path, "a Map has an object as a key");
      if (key in copy) throw refusal(path, "two keys of a Map have the same text");
      const shape = this.#put(copy, key, item, [...path, String(key)]);
      if (shape) values[key] = shape;
      if (!isList && typeof key !== "string") keys[key] = "json";
    }
    this.#ancestors.delete(value);
    if (Object.keys(keys).length) return [copy, { values, keys }];
    if (!Object.keys(values).length) return [copy];
    return [copy, isList ? shapeOfList(values, copy.length) : { values }];
  }
}

/** @param {string[]} path @param {string} problem */
function refusal(path, problem) {
  return new TypeError(`In ${path.join(".") || "the arguments"}, ${problem}`);
}

/** Rows mostly have one shape, which is then sent once. @param {Json} shapes @param {number} length */
function shapeOfList(shapes, length) {
  /** @type {Map<string, number>} */
  const indexes = new Map();
  const of = Array.from({ length }, (_, at) => {
    const text = JSON.stringify(shapes[at] ?? null);
    if (!indexes.has(text)) indexes.set(text, indexes.size);
    return indexes.get(text);
  });
  const items = [...indexes.keys()].map((text) => JSON.parse(text));
  return items.length > 1 ? { items, of } : { items };
}

/**
 * Whether an object's own fields are not what it stands for.
 * @param {any} value @param {string} kind @param {number} fieldCount
 */
function hidesItsData(value, kind, fieldCount) {
  const isStream = Symbol.asyncIterator in value || typeof value.pipe === "function";
  if (isStream || kind === "Promise") return true;
  return !fieldCount && (kind !== "Object" || inheritsMembers(value));
}

/** Such as getters of private fields. Those of Object do not count. @param {object} value @returns {boolean} */
function inheritsMembers(value) {
  const parent = Object.getPrototypeOf(value);
  if (!parent || !Object.getPrototypeOf(parent)) return false;
  return Reflect.ownKeys(parent).some((key) => key !== "constructor") || inheritsMembers(parent);
}

/** Unlike `instanceof`, it knows another realm's values, as in Jest. @param {unknown} value */
function kindOf(value) {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

/** @param {any} value @param {string} kind */
function bytesOf(value, kind) {
  if (kind === "ArrayBuffer") return new Uint8Array(value);
  if (kind !== "Uint8Array" && kind !== "DataView") return undefined;
  return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
}

/** @param {Uint8Array} bytes */
export function toBase64(bytes) {
  // A multiple of three, so that no piece is padded, and few enough to be one call's arguments.
  const step = 3 * 4096;
  let encoded = "";
  for (let at = 0; at < bytes.length; at += step) {
    encoded += btoa(Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + step)));
  }
  return encoded;
}

/** @param {string} blob @param {{name?: string, type?: string}} [source] */
function bytesBlock(blob, { name, type } = {}) {
  const uri = name ? `wsserver:///${encodeURIComponent(name)}` : "wsserver:bytes";
  return { type: "resource", resource: { uri, ...(type && { mimeType: type }), blob } };
}

/** @param {string} base64 @param {{type?: string}} [source] */
function dataUrl(base64, { type } = {}) {
  const sniffed = SIGNATURES.find(([start]) => start.test(base64))?.[1];
  return `data:${sniffed ?? (type || "application/octet-stream")};base64,${base64}`;
}
