// Messages as OpenAI's Chat Completions and Responses APIs take them.

import { atMessage, isCall, isString, onlyText, PDF, ROLES, refusalOf, textPart } from "./parts.js";
import { hasContentOf, toTurns } from "./turns.js";

/** @import { ConversionOptions, Json, Message } from "../types.js" */
/** @import { Part } from "./parts.js" */
/** @import { Target, Turn } from "./turns.js" */

const RESPONSES_MESSAGE_KEYS = ["role", "content", "type", "id", "status", "phase"];
/** @type {Record<string, string>} */
const CHAT_AUDIO_FORMATS = {
  "audio/wav": "wav",
  "audio/x-wav": "wav",
  "audio/mpeg": "mp3",
  "audio/mp3": "mp3",
};

/** @type {Target} */
const CHAT = {
  name: "OpenAI's API",
  isOwn(entry) {
    const { role, content } = entry;
    if ("type" in entry || "status" in entry || "phase" in entry) return false;
    if ((role === "assistant" || role === "function") && content == null) return true;
    const isResult = role === "function" || (role === "tool" && "tool_call_id" in entry);
    return (ROLES.includes(role) || isResult) && hasContentOf("chat", entry);
  },
};

/** @param {Message[]} messages @param {ConversionOptions} [options] @returns {Json[]} */
export function toOpenAI(messages, options) {
  return toTurns(messages, CHAT, options).flatMap(({ own, role, parts, results }) => [
    ...(own || parts.length ? [own ?? chatMessage(role, parts)] : []),
    ...results.map((result) => ({
      role: "tool",
      tool_call_id: result.callId,
      content: chatContent(contentWithError(result), "tool", result.index),
    })),
  ]);
}

/** @param {string} role @param {Part[]} parts */
function chatMessage(role, parts) {
  const calls = parts.filter(isCall).map(({ callId: id, name, input, isCustom }) => {
    if (isCustom) return { id, type: "custom", custom: { name, input } };
    return { id, type: "function", function: { name, arguments: input } };
  });
  const said = parts.filter((part) => !isCall(part));
  const content = said.length ? chatContent(said, role) : null;
  return calls.length ? { role, content, tool_calls: calls } : { role, content };
}

/** @param {Part[]} parts @param {string} role @param {number} [index] */
function chatContent(parts, role, index) {
  return (
    onlyText(parts) ??
    parts.map((part) => atMessage(CHAT, index ?? part.index, () => chatPart(part, role)))
  );
}

/** @param {Part} part @param {string} role */
function chatPart(part, role) {
  const { kind, text, mimeType = "", base64, openAIFileId, detail } = part;
  if (kind === "text") return { type: "text", text };
  if (role !== "user") throw refusalOf(part, role);
  if (kind === "image" && !openAIFileId) {
    return { type: "image_url", image_url: { url: urlOf(part), ...(detail && { detail }) } };
  }
  if (kind === "audio" && Object.hasOwn(CHAT_AUDIO_FORMATS, mimeType)) {
    const format = CHAT_AUDIO_FORMATS[mimeType];
    return { type: "input_audio", input_audio: { data: base64, format } };
  }
  if (kind === "file" && openAIFileId) return { type: "file", file: { file_id: openAIFileId } };
  if (kind !== "file" || mimeType !== PDF) throw refusalOf(part, role);
  const filename = part.filename || "document.pdf";
  return { type: "file", file: { filename, file_data: urlOf(part) } };
}

/** @type {Target} */
const RESPONSES = {
  name: "OpenAI's Responses API",
  isOwn(entry) {
    if (!("role" in entry) || entry.type === "additional_tools") return true;
    if (!ROLES.includes(entry.role) || !hasContentOf("responses", entry)) return false;
    if (entry.type === "message") return true;
    // Chat Completions has the same part for a refusal, in a message with no type.
    if (entry.content[0]?.type === "refusal") return false;
    return Object.keys(entry).every((key) => RESPONSES_MESSAGE_KEYS.includes(key));
  },
};

/** @param {Message[]} messages @param {ConversionOptions} [options] @returns {Json[]} */
export function toOpenAIResponses(messages, options) {
  return toTurns(messages, RESPONSES, options).flatMap((turn) => {
    const items = turn.own ? [turn.own] : responsesItems(turn);
    const custom = items.filter(({ type }) => type === "custom_tool_call");
    const outputs = turn.results.map((result) => {
      const isCustom = custom.some((call) => call.call_id === result.callId);
      const type = isCustom ? "custom_tool_call_output" : "function_call_output";
      const output = responsesContent(contentWithError(result), "tool", result.index);
      return { type, call_id: result.callId, output };
    });
    return [...items, ...outputs];
  });
}

/** @param {Turn} turn @returns {Json[]} */
function responsesItems({ index, role, parts }) {
  if (role !== "assistant") {
    return parts.length ? [{ role, content: responsesContent(parts, role, index) }] : [];
  }
  // An assistant's message can have several parts only with the id that OpenAI gave it.
  return parts.map((part) => {
    const { callId: call_id, name, input } = part;
    if (!isCall(part)) return { role, content: responsesContent([part], role, part.index) };
    if (part.isCustom) return { type: "custom_tool_call", call_id, name, input };
    return { type: "function_call", call_id, name, arguments: input };
  });
}

/** @param {Part[]} parts @param {string} role @param {number | undefined} index */
function responsesContent(parts, role, index) {
  const write = () => parts.map((part) => responsesPart(part, role));
  return onlyText(parts) ?? atMessage(RESPONSES, index, write);
}

/** @param {Part} part @param {string} role */
function responsesPart(part, role) {
  const { kind, text, mimeType, base64, url, openAIFileId, filename } = part;
  if (kind === "text") return { type: "input_text", text };
  if (role !== "user" && role !== "tool") throw refusalOf(part, role);
  if (kind === "image" && !openAIFileId) {
    return { type: "input_image", image_url: urlOf(part), detail: part.detail || "auto" };
  }
  if (kind === "audio" && isString(base64)) return { type: "input_audio", audio_url: urlOf(part) };
  if (kind !== "file") throw refusalOf(part, role);
  if (openAIFileId) return { type: "input_file", file_id: openAIFileId };
  if (url) return { type: "input_file", file_url: url };
  if (!mimeType || !(filename || mimeType === PDF)) throw refusalOf(part, role);
  return { type: "input_file", filename: filename || "document.pdf", file_data: urlOf(part) };
}

/** @param {Part} media */
function urlOf({ url, mimeType, base64 }) {
  return base64 === undefined ? url : `data:${mimeType};base64,${base64}`;
}

/** OpenAI has no flag for a tool that failed. @param {Part} result */
function contentWithError({ content = [], isError }) {
  if (!isError) return content;
  if (content[0]?.kind !== "text") return [textPart("Error"), ...content];
  return [textPart(`Error: ${content[0].text}`), ...content.slice(1)];
}
