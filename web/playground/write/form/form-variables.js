// The variables that a form's texts use, and the arguments that they call for.

import { variablesIn } from "../variables.js";
import { isMapping } from "./edits.js";

/** @import { Argument, Block, Edit, Form, Json } from "../../../dist/client.js" */
/** @import { Use } from "../variables.js" */

/** @type {WeakMap<Block, {used: Use[], own: string[]}>} A block that is not edited stays the same object. */
const scanned = new WeakMap();

/** @param {Block} block */
function scan(block) {
  const found = scanned.get(block) ?? variablesOfBlock(block);
  scanned.set(block, found);
  return found;
}

/** @param {Block} block @returns {{used: Use[], own: string[]}} */
function variablesOfBlock({ kind, text = "", argument, target = "" }) {
  if (kind === "message" || kind === "source") return variablesIn(text);
  const used =
    kind === "history"
      ? [{ name: argument ?? "", type: "messages", isOptional: true }]
      : variablesIn(target).used.map(({ name }) => ({ name, type: "file" }));
  return { used: used.filter(({ name }) => name), own: [] };
}

/** @param {Form} form */
export function isVerbatim({ head }) {
  return String(head.template).toLowerCase() === "false";
}

/** @param {Form | undefined} form @returns {Json[]} */
export function argumentsOf(form) {
  const declared = form?.head.arguments;
  return Array.isArray(declared) ? declared.filter(isMapping) : [];
}

/** The names that the template sets itself, as in a loop. @param {Form} form */
export function ownNames(form) {
  return form.blocks.flatMap((block) => scan(block).own);
}

/** For each block, the variables that it is the first to use, and that are no arguments. @param {Form} form */
export function undeclaredIn(form) {
  const known = new Set([...argumentsOf(form).map(({ name }) => name), ...ownNames(form)]);
  const takesAny = isVerbatim(form) || form.unfit.arguments;
  return form.blocks.map((block) =>
    takesAny ? [] : scan(block).used.filter(({ name }) => !known.has(name) && known.add(name)),
  );
}

/**
 * The arguments of a file that declares none.
 * @param {Form} form @param {Argument[]} compiled What the server last found, in partials too.
 * @returns {Json[]}
 */
export function impliedBy(form, compiled) {
  if (isVerbatim(form)) return [];
  const own = ownNames(form);
  const hasOthers =
    form.head.template ||
    form.head.result_description ||
    form.blocks.some(({ text }) => text && /\{%[-+]?\s*(include|extends)/.test(text));
  const found = (hasOthers ? compiled : []).map(({ name, type, required }) => ({
    name,
    ...(type !== "string" && { type }),
    ...(!required && { required }),
  }));
  const printed = form.blocks
    .flatMap((block) => scan(block).used)
    .filter(({ name, isBare }) => isBare && !own.includes(name))
    .map(({ name }) => ({ name }));
  return [...new Map([...printed, ...found].map((each) => [each.name, each])).values()];
}

/** Required arguments come first, since some hosts pass them by position. @param {Json[]} declared */
export function placeOfRequired(declared) {
  const place = declared.findIndex(isOptional);
  return place < 0 ? declared.length : place;
}

/** @param {Json} argument */
export function isOptional(argument) {
  return String(argument?.required) === "false" || argument?.default != null;
}

/** @param {Form | undefined} form @param {Use} use @returns {Edit} */
export function declaring(form, { name, type, isOptional }) {
  const declared = argumentsOf(form);
  const value = {
    name,
    ...(type !== "string" && { type }),
    ...(isOptional && { required: false }),
  };
  const index = isOptional ? declared.length : placeOfRequired(declared);
  return { op: "insert", path: ["head", "arguments", index], value };
}
