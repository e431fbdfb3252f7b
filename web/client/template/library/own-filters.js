// Our own dialect's filters. Each pays for the text that it reads or adds, before the work.

import { iterate, sizeIn } from "../language/containers.js";
import { ITEM_BYTES, weigh } from "../language/costs.js";
import { Absent, Mismatch, textIn, toText, truthOf } from "../language/kinds.js";
import { asJsonText, compactJson, spacedJson } from "../language/printing.js";
import { lengthOf, lower, splitLines, upper } from "../language/text.js";
import { SPACE, strip } from "../values.js";

/** @import { Budget } from "../budget.js" */
/** @import { Value } from "../values.js" */

const MAX_INDENT = 1000;
const SPACES = new RegExp(`[${SPACE}]+`, "g");

/** @param {Budget} budget @param {Value} value */
function read(budget, value) {
  const text = asJsonText(value);
  weigh(budget, text);
  return text;
}

/** @param {Value} width @returns {number} */
function toWidth(width) {
  if (typeof width === "number" && width >= 0 && width <= MAX_INDENT) return width;
  throw new Mismatch(`an indent is a whole number from 0 to ${MAX_INDENT}`);
}

/** Jinja's `indent`. @param {string} text @param {string} prefix @param {Value} first @param {Value} blank */
export function indented(text, prefix, first, blank) {
  const [indentsBlank, indentsFirst] = [truthOf(blank), truthOf(first)];
  const lines = splitLines(`${text}\n`);
  const isIndented = (/** @type {string} */ line, /** @type {number} */ at) =>
    at ? line || indentsBlank : indentsFirst;
  return lines.map((line, at) => (isIndented(line, at) ? prefix + line : line)).join("\n");
}

/** @type {Record<string, [parameters: string, apply: (budget: Budget, ...values: Value[]) => Value]>} */
export const OWN_FILTERS = {
  default: [
    "default_value boolean",
    (_, value, fallback = "", boolean = false) =>
      !truthOf(value) && (value instanceof Absent || truthOf(boolean)) ? fallback : value,
  ],
  join: [
    "d",
    (budget, value, between = "") => {
      const count =
        textIn(value) === undefined || value instanceof Absent ? sizeIn(value) : undefined;
      if (count === undefined) throw new Mismatch("'join' takes a list");
      const separator = read(budget, between);
      budget.scan(count * (lengthOf(separator) + ITEM_BYTES));
      const items = Array.from(iterate(value), asJsonText);
      budget.scan(items.reduce((size, item) => size + lengthOf(item), 0));
      return items.join(separator);
    },
  ],
  length: [
    "",
    (_, value) => {
      const size = sizeIn(value);
      if (size === undefined) throw new Mismatch("'length' takes text, a list or an object");
      return size;
    },
  ],
  lower: ["", (budget, value) => lower(read(budget, value))],
  upper: ["", (budget, value) => upper(read(budget, value))],
  trim: ["", (budget, value) => strip(read(budget, value))],
  indent: [
    "width first blank",
    (budget, value, width = 4, first = false, blank = false) => {
      const text = read(budget, value);
      const prefix = textIn(width) === undefined ? " ".repeat(toWidth(width)) : toText(width);
      budget.scan((splitLines(text).length + 1) * (lengthOf(prefix) + ITEM_BYTES));
      return indented(text, prefix, first, blank);
    },
  ],
  tojson: [
    "indent",
    (budget, value, indent = null) => {
      if (value instanceof Absent) return "null";
      if (indent === null) return read(budget, compactJson([value])).slice(1, -1);
      // Indenting multiplies the size of nested data, so it is charged piece by piece.
      let unpaid = 0;
      const json = spacedJson(value, toWidth(indent), false, (piece) => {
        unpaid += lengthOf(piece) + ITEM_BYTES;
        if (unpaid <= 4096) return;
        budget.scan(unpaid);
        unpaid = 0;
      });
      budget.scan(unpaid);
      return json;
    },
  ],
  fence: [
    "language",
    (budget, value, language = "") => {
      const [code, written] = [asJsonText(value), asJsonText(language)];
      budget.scan(lengthOf(code) + lengthOf(written));
      // A line break or a backtick in the tag would end the opening fence.
      const tag = strip(written.replaceAll("`", "")).replace(SPACES, " ");
      const runs = Array.from(code.match(/```+/g) ?? [], (run) => run.length);
      budget.scan((runs.length * ITEM_BYTES) / 4);
      const ticks = "`".repeat(runs.reduce((longest, run) => Math.max(longest, run), 2) + 1);
      return `${ticks}${tag}\n${code}${code.endsWith("\n") ? "" : "\n"}${ticks}`;
    },
  ],
};
