// Renames an argument or a tool wherever its file uses it, or says why that cannot be done.

import { NAME, withNameReplaced, withVariableRenamed } from "../variables.js";
import { isMapping, put, valueAt } from "./edits.js";
import { argumentsOf, isVerbatim, ownNames } from "./form-variables.js";

/** @import { Edit, Form } from "../../../dist/client.js" */
/** @import { Path } from "./edits.js" */
/** @import { OtherFile } from "./other-files.js" */

const RESERVED = /^(loop|[tT]rue|[fF]alse|[nN]one|not|and|or|in|is|if|else)$/;
const TOOL_NAME = /^[\w-]{1,64}$/;
const NAMES_A_FILE = /\{%[-+]?\s*(include|import|from|extends)\b|file:\/\//;
const CHOSEN_TOOL = ["head", "config", "tool_choice"];

/**
 * @param {Form} form @param {Path} path The argument's. @param {string} to
 * @param {OtherFile[] | undefined} files @returns {Edit[] | string}
 */
export function renamingArgument(form, path, to, files) {
  const from = valueAt(form, [...path, "name"]) ?? "";
  if (to === from) return [];
  if (!NAME.test(to)) return "Use letters, digits and _, and start with a letter.";
  if (RESERVED.test(to)) return `Templates have their own meaning for ${to}.`;
  const names = argumentsOf(form).map(({ name }) => name);
  if (names.includes(to)) return `There is already an argument named ${to}.`;
  const own = ownNames(form);
  if (own.includes(to)) return `A message already sets ${to}.`;
  const naming = put(form, [...path, "name"], to);
  // If two arguments have this name, its uses stay with the other one.
  if (!NAME.test(from) || names.indexOf(from) !== names.lastIndexOf(from)) return naming;
  if (own.includes(from)) return `A message also sets ${from}, so rename it in Source.`;
  if (!files && mayReadFiles(form))
    return "The files that this prompt uses have not been read yet. Fix any error, and try again.";
  const user = files?.find((file) => usesName(form, file, from));
  if (user) return `${user.path} uses ${from} too, and cannot be changed from here.`;

  const uses = usesRenamed(form, from, to);
  // An argument that nothing uses yet may take a name that is waiting for one.
  if (!uses.length) return naming;
  if (usesRenamed(form, to, from).length) return `A message or a case already uses ${to}.`;
  const rival = files?.find((file) => !file.isDraft && usesName(form, file, to));
  return rival ? `${rival.path} already uses ${to}.` : [...naming, ...uses];
}

/** @param {Form} form @param {Path} path Of its name. @param {string} to @param {string[]} taken @returns {Edit[] | string} */
export function renamingTool(form, path, to, taken) {
  const from = valueAt(form, path) ?? "";
  if (to === from) return [];
  if (!TOOL_NAME.test(to)) return "Use up to 64 letters from a to z, digits, _ and -.";
  if (taken.includes(to)) return `There is already a tool named ${to}.`;
  const cases = casesIn(form);
  const results = cases.flatMap((at) => keyRenamed(form, [...at, "tool_results"], from, to));
  if (
    results.length &&
    cases.some((at) => valueAt(form, [...at, "tool_results", to]) !== undefined)
  )
    return `A case already has an answer for ${to}.`;
  const mentions = checksIn(form).flatMap((at) => {
    if (!/^(not-)?tool-call/.test(valueAt(form, [...at, "type"]))) return [];
    return isMapping(valueAt(form, [...at, "value"]))
      ? [[...at, "value", "name"]]
      : [[...at, "value"]];
  });
  const places = [[...CHOSEN_TOOL, "name"], [...CHOSEN_TOOL, "function", "name"], ...mentions];
  const rename = (/** @type {string} */ text) => (text === from ? to : text);
  return [
    ...put(form, path, to),
    ...places.flatMap((at) => rewritten(form, at, rename)),
    ...results,
  ];
}

/**
 * Renames a parameter, or a field of one, in the checks on calls of its tool.
 * @param {Form} form @param {Path} schema The object that has it. @param {string} from @param {string} to
 */
export function renamingInCalls(form, schema, from, to) {
  if (schema[2] !== "tools") return [];
  const toolEnd = schema[4] === "function" ? 5 : 4;
  const tool = valueAt(form, [...schema.slice(0, toolEnd), "name"]);
  /** @param {Path} at @param {Path} steps What is left of the way to `schema`. @returns {Edit[]} */
  const under = (at, [step, ...rest]) => {
    if (step === undefined) return keyRenamed(form, at, from, to);
    if (step === "items") return itemsAt(form, at).flatMap((item) => under(item, rest));
    return under([...at, rest[0]], rest.slice(1));
  };
  return checksIn(form)
    .filter((at) => /^(not-)?tool-call$/.test(valueAt(form, [...at, "type"])))
    .filter((at) => valueAt(form, [...at, "value", "name"]) === tool)
    .flatMap((at) => under([...at, "value", "args"], schema.slice(toolEnd + 1)));
}

/** @param {Form} form @param {string} from @param {string} to @returns {Edit[]} */
function usesRenamed(form, from, to) {
  /** @param {Path} at */
  const inTemplate = (at) => rewritten(form, at, (text) => withVariableRenamed(text, from, to));
  const inBlocks = (isVerbatim(form) ? [] : form.blocks).flatMap((_, index) => [
    ...["text", "target"].flatMap((key) => inTemplate(["blocks", index, key])),
    ...rewritten(form, ["blocks", index, "argument"], (name) => (name === from ? to : name)),
  ]);
  const inChecks = checksIn(form).flatMap((at) => {
    if (!/^(not-)?expression$/.test(valueAt(form, [...at, "type"])))
      return inTemplate([...at, "value"]);
    // There, `output` is the answer.
    if (from === "output") return [];
    return rewritten(form, [...at, "value"], (code) => withNameReplaced(code, from, to));
  });
  const inVars = casesIn(form).flatMap((at) => [
    ...Object.entries(valueAt(form, [...at, "vars"]) ?? {}).flatMap(([name, value]) =>
      isFilledIn(form, name, value) ? inTemplate([...at, "vars", name]) : [],
    ),
    ...keyRenamed(form, [...at, "vars"], from, to),
  ]);
  return [...inBlocks, ...inTemplate(["head", "result_description"]), ...inChecks, ...inVars];
}

/** Texts are templates, also in a list that stands for a case each. Data is not. @param {Form} form @param {string} name @param {unknown} value */
function isFilledIn(form, name, value) {
  const type = argumentsOf(form).find((each) => each.name === name)?.type;
  if (!Array.isArray(value)) return typeof value === "string";
  return typeof value[0] === "string" && !["list", "messages"].includes(type);
}

/** A file of cases is not parsed here, so whatever may be a use counts. @param {Form} form @param {OtherFile} file @param {string} name */
function usesName(form, { path, text }, name) {
  const word = `(?<![\\p{L}\\p{N}_])${name}(?![\\p{L}\\p{N}_])`;
  const has = (/** @type {string} */ pattern) => new RegExp(pattern, "iu").test(text);
  if (withVariableRenamed(text, name, "") !== text || has(`<!--\\s*messages\\s*:\\s*${word}`))
    return true;
  if (!hasCaseFiles(form) || !/\.(csv|ya?ml|jsonl?)$/i.test(path)) return false;
  // A condition names a variable with no braces. Else it is a heading or a key.
  if (text.includes("expression")) return has(word);
  return has(/\.csv$/i.test(path) ? `^.*${word}` : `${word}["']?\\s*:`);
}

/** @param {Form} form */
function mayReadFiles(form) {
  return hasCaseFiles(form) || NAMES_A_FILE.test(JSON.stringify(form));
}

/** @param {Form} form */
function hasCaseFiles(form) {
  return casesIn(form).some((at) => typeof valueAt(form, at) === "string");
}

/** @param {Form} form */
function casesIn(form) {
  return [["head", "defaultTest"], ...itemsAt(form, ["head", "tests"])];
}

/** @param {Form} form */
function checksIn(form) {
  return casesIn(form).flatMap((at) => itemsAt(form, [...at, "assert"]));
}

/** @param {Form} form @param {Path} path @returns {Path[]} */
function itemsAt(form, path) {
  const items = valueAt(form, path);
  return Array.isArray(items) ? items.map((_, index) => [...path, index]) : [];
}

/** @param {Form} form @param {Path} path @param {string} from @param {string} to @returns {Edit[]} */
function keyRenamed(form, path, from, to) {
  const pairs = valueAt(form, path);
  return isMapping(pairs) && Object.hasOwn(pairs, from)
    ? [{ op: "move", path: [...path, from], to }]
    : [];
}

/** For each text at `path` or under it. @param {Form} form @param {Path} path @param {(text: string) => string} rewrite @returns {Edit[]} */
function rewritten(form, path, rewrite) {
  const value = valueAt(form, path);
  if (typeof value === "string")
    return rewrite(value) === value ? [] : put(form, path, rewrite(value));
  const inner = isMapping(value)
    ? Object.keys(value).map((key) => [...path, key])
    : itemsAt(form, path);
  return inner.flatMap((at) => rewritten(form, at, rewrite));
}
