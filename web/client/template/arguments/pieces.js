// What a framework's message is read into. It follows wsserver/prompt/providers/histories/pieces.py.

import { isString } from "../../conversions/parts.js";
import { asText } from "../json.js";
import { needsServer } from "../refusal.js";
import { strip } from "../values.js";
import { ifTrue } from "./data.js";
import { byKind, EMPTY, readDataUrl, unusualFile } from "./media.js";

/** @import { Json } from "../../types.js" */
/** @import { Value } from "../values.js" */

/**
 * It has one of `text`, `call`, `block` and `native`. JSON leaves out a field that is undefined.
 * @typedef {object} Piece
 * @property {string} [text]
 * @property {Value} [phase]
 * @property {{id: string, name: string, arguments: string}} [call]
 * @property {Value} [signature] Of Gemini's thought, for a call.
 * @property {Json} [block] A content part.
 * @property {Json | string} [shown] What stands for the block in MCP.
 * @property {Json} [native] What only `api` takes back.
 * @property {"anthropic" | "responses"} [api]
 * @property {Value} [cache]
 * @property {Value} [itemId]
 */

export function unusualMessage() {
  return needsServer("a framework's message in an unusual form");
}

/** For a field of which the server would take any value's Python text. @param {Value} value */
export function mustBeText(value) {
  if (!isString(value)) throw unusualMessage();
  return value;
}

/** No API takes it. @param {Value} name @returns {Piece} */
export function refused(name) {
  return { block: { type: mustBeText(name) }, shown: `[${name}]` };
}

/** @returns {Piece} */
export function foreignReasoning(text = "") {
  return { block: { type: "reasoning", text }, shown: strip(`[reasoning] ${mustBeText(text)}`) };
}

/** @param {Value} text @param {string} signature @returns {Piece} */
export function thinking(text, signature) {
  return { api: "anthropic", native: { type: "thinking", thinking: text, signature } };
}

/** @param {string} data @returns {Piece} */
export function redactedThinking(data) {
  return { api: "anthropic", native: { type: "redacted_thinking", data } };
}

/** @param {Value} id @param {Value[]} texts @param {Value} encrypted @param {Value} [content] @returns {Piece} */
export function openAIReasoning(id, texts, encrypted, content) {
  const summary = texts.map((text) => ({ type: "summary_text", text }));
  const optional = { id: ifTrue(id), encrypted_content: ifTrue(encrypted), content };
  return { api: "responses", native: { type: "reasoning", summary, ...optional } };
}

/** @param {Value} id @param {Value} name @param {Value} input @returns {Piece} */
export function call(id, name, input) {
  const given = asText(ifTrue(input) ?? "{}");
  return { call: { id: mustBeText(id), name: mustBeText(name), arguments: given } };
}

/**
 * @param {string} source A URL, a data URL, or base64 in either alphabet.
 * @param {string} mimeType @param {string | undefined} name @param {Value} [detail] @returns {Piece}
 */
export function fileAt(source, mimeType, name, detail) {
  if (/^data:/i.test(source)) {
    const isVague = !mimeType.includes("/") || mimeType.includes("*");
    const stated = isVague ? source.slice("data:".length, source.indexOf(";")) : mimeType;
    return fileOf(readDataUrl(source)[0], stated, name, detail);
  }
  if (!source.includes(":")) {
    return fileOf(source.replaceAll("-", "+").replaceAll("_", "/"), mimeType, name, detail);
  }
  const [kind] = mimeType.split("/");
  const shown = { type: "resource_link", uri: source, name: name ?? source };
  if (kind === "image") return { block: imageAt(source, detail), shown };
  if (kind === "audio" || kind === "video")
    return { block: { type: `${kind} given by URL` }, shown };
  return { block: { type: "file", file: { file_url: source, filename: name } }, shown };
}

/** @param {string} base64 @param {string} mimeType @param {string} [name] @param {Value} [detail] @returns {Piece} */
export function fileOf(base64, mimeType, name, detail) {
  const shown = byKind(base64, mimeType, name && `wsserver:///${quoted(name)}`);
  if (shown === EMPTY) throw unusualFile();
  const url = `data:${(shown.resource ?? shown).mimeType};base64,${base64}`;
  if (shown.type === "image" && detail) return { block: imageAt(url, detail), shown };
  if (!(shown.resource && name)) return { block: shown, shown };
  return { block: { type: "file", file: { filename: name, file_data: url } }, shown };
}

/** @param {string} url @param {Value} detail */
function imageAt(url, detail) {
  return { type: "image_url", image_url: { url, detail } };
}

/** As Python's `quote`. @param {string} name */
function quoted(name) {
  return encodeURIComponent(name)
    .replaceAll("%2F", "/")
    .replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}
