// What a conversation's entries hold, in a form that belongs to no API.
//
// This folder follows wsserver/prompt/providers, which explains the rules, and
// tests/providers/cases.json holds both to them.

/** @import { Json } from "../types.js" */

/**
 * @typedef {object} Part
 * @property {"text" | "image" | "audio" | "file" | "call" | "result"} kind
 * @property {number} [index] Of the message that it came from.
 * @property {Json} [cacheControl]
 * @property {string} [text]
 * @property {string} [mimeType]
 * @property {string} [base64]
 * @property {string} [url]
 * @property {string} [openAIFileId]
 * @property {string} [filename]
 * @property {string} [title]
 * @property {string} [detail]
 * @property {string} [callId]
 * @property {string} [name]
 * @property {string} [input] A call's arguments: JSON, or free text for a custom tool.
 * @property {boolean} [isCustom]
 * @property {Part[]} [content] A result's.
 * @property {boolean} [isError]
 */

export const PDF = "application/pdf";
export const ROLES = ["system", "developer", "user", "assistant"];

/** Its message completes "This API takes no …". */
export class Untranslatable extends Error {}

/**
 * Runs `action`, and names the message and the API in what it refuses.
 * @template Value @param {{name: string}} target @param {number | undefined} index @param {() => Value} action
 */
export function atMessage(target, index, action) {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof Untranslatable)) throw error;
    throw new TypeError(`messages[${index}]: ${target.name} takes no ${error.message}`);
  }
}

/** @param {unknown} value @returns {value is string} */
export function isString(value) {
  return typeof value === "string";
}

/** @param {unknown} value @returns {value is Json} */
export function isRecord(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** @param {string} text @returns {Part} */
export function textPart(text) {
  return { kind: "text", text };
}

/** @param {Part | undefined} part */
export function isCall(part) {
  return part?.kind === "call";
}

/** @param {Part} media @param {string} role */
export function refusalOf({ kind, url, mimeType, base64 }, role) {
  const reference = `${kind} given by ${url ? "URL" : "an OpenAI file id"}`;
  let what = base64 === undefined ? reference : mimeType || "binary content";
  if (what.startsWith("text/") && role === "user") what += " that is not UTF-8";
  return new Untranslatable(`${what} in ${role === "assistant" ? "an" : "a"} ${role} message`);
}

/** The string that can stand for these parts, if there is one. @param {Part[]} parts */
export function onlyText(parts) {
  return parts.length > 1 ? undefined : parts.length ? parts[0].text : "";
}
