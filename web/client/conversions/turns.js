// Puts messages in the order that every API needs: each call's result straight after the call.

import { atMessage, isCall, isRecord, isString } from "./parts.js";
import { readEntry } from "./reader.js";

/** @import { ConversionOptions, Json, Message } from "../types.js" */
/** @import { Part } from "./parts.js" */

/**
 * @typedef {object} Turn
 * @property {number} index
 * @property {string} role
 * @property {Json} [own] The entry, if the API takes it unchanged. Then there are no parts.
 * @property {Part[]} parts
 * @property {Part[]} results Translated results that must come straight after this turn.
 * @property {Json} [cacheControl] A breakpoint at its end, when no part holds it.
 *
 * @typedef {{name: string, isOwn: (entry: Json) => boolean, hasBreakpoints?: boolean}} Target
 */

const MEDIA_TYPES = [
  ...["image", "document", "image_url", "file"],
  ...["input_image", "input_file", "input_audio"],
];

/** @param {Message[]} messages @param {Target} target @param {ConversionOptions} [options] */
export function toTurns(messages, target, { dropReasoning = false } = {}) {
  /** @type {Turn[]} */
  const turns = [];
  /** @type {Map<unknown, Turn>} */
  const turnOfCall = new Map();
  for (const [index, message] of messages.entries()) {
    const turn = readTurn(index, message, target, dropReasoning);
    for (const result of turn.parts.filter(({ kind }) => kind === "result")) {
      if (!turns.length) turns.push({ index, role: "user", parts: [], results: [] });
      (turnOfCall.get(result.callId) ?? turns[turns.length - 1]).results.push(result);
    }
    turn.parts = turn.parts.filter(({ kind }) => kind !== "result");
    const last = turns.at(-1);
    if (last && continues(last, turn)) last.parts.push(...turn.parts);
    else if (turn.own || turn.parts.length || turn.cacheControl) turns.push(turn);
    for (const callId of callIdsOf(turn)) turnOfCall.set(callId, turns[turns.length - 1]);
  }
  keepOrder(turns);
  return turns;
}

/**
 * A translated result does not overtake the rest of a reply's calls, or an earlier result.
 * @param {Turn[]} turns
 */
function keepOrder(turns) {
  for (const [at, following] of turns.slice(1).entries()) {
    const turn = turns[at];
    const areCalls = [turn, following].every(({ own }) => own?.type === "function_call");
    if (!areCalls && following.own?.role !== "tool") continue;
    const later = turn.results.findIndex(({ index = 0 }) => index > following.index);
    if (later >= 0) following.results = [...turn.results.splice(later), ...following.results];
  }
}

/**
 * @param {number} index @param {Message} message @param {Target} target
 * @param {boolean} dropReasoning @returns {Turn}
 */
function readTurn(index, message, target, dropReasoning) {
  const { cache_control: given, ...entry } = entryOf(message);
  const marked = given ?? (message.cache ? { type: "ephemeral" } : undefined);
  const cacheControl = target.hasBreakpoints ? marked : undefined;
  if (!target.hasBreakpoints && Array.isArray(entry.content)) {
    entry.content = entry.content.map((block) => {
      if (!isRecord(block)) return block;
      const { cache_control: _, ...rest } = block;
      return rest;
    });
  }
  const turn = { index, role: message.role, parts: [], results: [] };
  if (target.isOwn(entry)) return { ...turn, own: entry, cacheControl };
  const [role, read] = atMessage(target, index, () => readEntry(entry, dropReasoning));
  // Models often put blank text before a tool call, and Anthropic refuses it.
  const parts = read
    .filter(({ text }) => role !== "assistant" || text?.trim() !== "")
    .map((part) => ({ ...part, index }));
  if (!parts.length) return { ...turn, role, cacheControl };
  parts[parts.length - 1].cacheControl ??= cacheControl;
  return { ...turn, role, parts };
}

/** @param {Message} message @returns {Json} */
function entryOf({ role, content, original }) {
  if (!original) return { role, content: isString(content) ? content : [content] };
  const isWholeResponse = original.type === "message" && "model" in original;
  return isWholeResponse ? { role: original.role, content: original.content } : original;
}

/**
 * The Responses API makes an item of each call, where the others have one message for all.
 * @param {Turn} last @param {Turn} turn
 */
function continues(last, turn) {
  const isTranslated = [last, turn].every(
    ({ role, parts }) => role === "assistant" && parts.length,
  );
  return isTranslated && !last.results.length && [last.parts.at(-1), ...turn.parts].some(isCall);
}

/** @param {Turn} turn */
function callIdsOf({ own, role, parts }) {
  if (!own || role !== "assistant") return parts.filter(isCall).map(({ callId }) => callId);
  const calls = [own.tool_calls, own.content].filter(Array.isArray).flat();
  return [...calls.map((call) => call?.id), own.call_id].filter(isString);
}

/** The APIs that take this content part as it is. @param {any} part @returns {string[]} */
function apisOf(part) {
  const type = part?.type;
  if (!isString(type)) return [];
  if (type === "text" && "citations" in part) return ["anthropic"];
  if (type === "text") return "prompt_cache_breakpoint" in part ? ["chat"] : ["chat", "anthropic"];
  if (type === "refusal") return ["chat", "responses"];
  if (type === "file" || (type === "input_audio" && "input_audio" in part)) return ["chat"];
  if (["resource", "resource_link", "audio"].includes(type)) return [];
  if (type === "image" && "mimeType" in part) return [];
  if (type.endsWith("_url")) return ["chat"];
  return /^(input|output)_/.test(type) ? ["responses"] : ["anthropic"];
}

/** @param {string} api @param {Json} entry */
export function hasContentOf(api, { role, content }) {
  if (!Array.isArray(content)) return isString(content);
  if (!content.length || !content.every((part) => apisOf(part).includes(api))) return false;
  return role === "user" || !content.some(({ type }) => MEDIA_TYPES.includes(type));
}
