// A value as text: by Python's `str`, or as JSON. The caller has weighed it.

import { toJson } from "../json.js";
import { Float, floatRepr } from "../values.js";
import { order } from "./comparisons.js";
import {
  kindOf,
  Markup,
  Namespace,
  textIn,
  Undefined,
  unmatched,
  View,
  wrongKind,
} from "./kinds.js";
import { checkSettled } from "./text.js";

/** @import { Value } from "../values.js" */

/** @type {Record<string, string>} */
const ESCAPES = { "\n": "\\n", "\r": "\\r", "\t": "\\t", "\\": "\\\\", "'": "\\'" };
/** @type {Record<string, string>} */
const ENTITIES = { "&": "amp", "<": "lt", ">": "gt", "'": "#39", '"': "#34" };

/** Python's escape for it. @param {string} character @param {boolean} [isJson] */
export function hexEscape(character, isJson) {
  const code = /** @type {number} */ (character.codePointAt(0));
  const [letter, width] = code > 0xffff ? ["U", 8] : code > 0xff || isJson ? ["u", 4] : ["x", 2];
  return `\\${letter}${code.toString(16).padStart(width, "0")}`;
}

/** @param {string} text */
function quoted(text) {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  const special = new RegExp(`(?! )[${quote}\\\\\\p{C}\\p{Z}]`, "gu");
  checkSettled(text, "[^SETTLED]|\\p{Cn}");
  return quote + text.replace(special, (each) => ESCAPES[each] ?? hexEscape(each)) + quote;
}

/** @param {Value} value @returns {string} */
export function repr(value) {
  const text = textIn(value);
  if (text !== undefined) return value instanceof Markup ? `Markup(${quoted(text)})` : quoted(text);
  const kind = kindOf(value);
  if (kind === "int") return `${value}`;
  if (kind === "float") return floatRepr(value.value);
  if (kind === "bool") return value ? "True" : "False";
  if (kind === "NoneType") return "None";
  if (kind === "Undefined") return kind;
  if (kind === "range" || value instanceof Namespace) throw unmatched();
  if (kind === "dict") {
    return `{${[...value].map((pair) => pair.map(repr).join(": ")).join(", ")}}`;
  }
  const items = Array.from(value, repr).join(", ");
  if (kind === "tuple") return `(${items}${value.length === 1 ? "," : ""})`;
  return kind === "list" ? `[${items}]` : `${kind}([${items}])`;
}

/** Python's `str`. @param {Value} value */
export function str(value) {
  return textIn(value) ?? (value instanceof Undefined ? "" : repr(value));
}

/** @param {Value} value */
export function escaped(value) {
  if (value instanceof Markup) return value.text;
  return str(value).replace(/[&<>'"]/g, (each) => `&${ENTITIES[each]};`);
}

/** Compact, with text in quotes. @param {Value} value */
export function compactJson(value) {
  return toJson(value, (each) => textIn(each) ?? (each instanceof View ? [...each] : null));
}

/** How our own dialect prints. @param {Value} value */
export function asJsonText(value) {
  return textIn(value) ?? compactJson(value);
}

/** Undefined for a container. @param {Value} value */
function jsonScalar(value) {
  if (value instanceof Float) return floatRepr(value.value);
  const simple = textIn(value) ?? value;
  return Object(simple) === simple ? undefined : JSON.stringify(simple);
}

/**
 * As Python's `json` writes it, in the same pieces, since our `tojson` pays for each.
 * @param {Value} root
 * @param {number | null} indent
 * @param {boolean} isJinjas Then keys are sorted, and a range or a view is an error.
 * @param {(piece: string) => void} [pay]
 */
export function spacedJson(root, indent, isJinjas, pay) {
  let json = "";
  /** @param {string} piece */
  const put = (piece) => {
    pay?.(piece);
    json += piece;
  };
  /** @param {number} depth */
  const margin = (depth) => (indent === null ? "" : `\n${" ".repeat(indent * depth)}`);
  /** @param {Value} value @param {number} depth */
  const write = (value, depth) => {
    if (jsonScalar(value)) return put(/** @type {string} */ (jsonScalar(value)));
    const kind = kindOf(value);
    if (isJinjas && !["list", "tuple", "dict"].includes(kind)) throw wrongKind("JSON", value);
    const [items, isObject] = [[...value], kind === "dict"];
    if (!items.length) return put(isObject ? "{}" : "[]");
    if (isObject && isJinjas) items.sort(([left], [right]) => order(left, right));
    const inner = margin(depth + 1);
    const comma = `,${inner || " "}`;
    for (const [at, item] of items.entries()) {
      if (isObject) {
        const before = at ? [comma] : ["{", inner];
        for (const piece of [...before, JSON.stringify(`${item[0]}`), ": "]) put(piece);
        write(item[1], depth + 1);
      } else {
        const scalar = jsonScalar(item);
        put((at ? comma : `[${inner}`) + (scalar ?? ""));
        if (!scalar) write(item, depth + 1);
      }
    }
    put(margin(depth));
    put(isObject ? "}" : "]");
  };
  write(root, 0);
  return json;
}
