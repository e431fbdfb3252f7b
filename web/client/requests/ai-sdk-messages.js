// Writes the `instructions` and `messages` of a call in Vercel's AI SDK.

import { atMessage, onlyText, PDF, refusalOf, Untranslatable } from "../conversions/parts.js";
import { toTurns } from "../conversions/turns.js";
import { inputOf, isReasoned, reasonedParts } from "./ai-sdk-replies.js";

/** @import { Json, Message } from "../types.js" */
/** @import { Part } from "../conversions/parts.js" */

const INSTRUCTIONS = ["system", "developer"];

/**
 * @param {Message[]} messages
 * @param {string | undefined} api The request target that the model speaks, if any.
 * @param {boolean} [dropReasoning]
 * @returns {{instructions?: any[], messages: any[], allowSystemInMessages?: boolean}}
 */
export function toAiSdkMessages(messages, api, dropReasoning) {
  const isAnthropic = api === "anthropic";
  const isOwn = (/** @type {Json} */ entry) => isReasoned(api, entry);
  // Anthropic refuses blank text.
  const isTaken = (/** @type {Part} */ { text }) => !isAnthropic || text?.trim() !== "";
  const target = { name: "The AI SDK", isOwn, hasBreakpoints: isAnthropic };
  /** @type {Json[][]} */
  const [instructions, written] = [[], []];
  /** @type {Map<unknown, string>} */
  const toolNames = new Map();
  for (const turn of toTurns(messages, target, { dropReasoning })) {
    const { own, role, index, results, cacheControl } = turn;
    const isSystem = INSTRUCTIONS.includes(role);
    // As in a request for Anthropic's own SDK, which has one place for all system text.
    const list = isSystem && (isAnthropic || !written.length) ? instructions : written;
    const parts = turn.parts.filter(isTaken);
    atMessage(target, index, () => {
      if (own) addReasoned(written, own);
      else if (isSystem) list.push(...parts.map(systemMessage));
      else if (parts.length) list.push({ role, content: parts.map((p) => partOf(p, role)) });
      else if (role === "user" && turn.parts.length && index === messages.length - 1) {
        throw new Untranslatable("blank last message from the user");
      }
    });
    const mark = cacheControl ?? turn.parts.find((p) => !parts.includes(p))?.cacheControl;
    if (mark && list.length) Object.assign(list[list.length - 1], marked(mark));
    const reply = written.at(-1);
    for (const part of reply?.role === "assistant" ? reply.content : []) {
      toolNames.set(part.toolCallId, part.toolName);
    }
    const content = results.map((result) =>
      atMessage(target, result.index, () =>
        resultOf(result, toolNames.get(result.callId), isTaken),
      ),
    );
    if (content.length) written.push({ role: "tool", content });
  }
  if (!written.length) throw new TypeError("ai-sdk needs a user message, and this prompt has none");
  return {
    ...(instructions.length > 0 && { instructions }),
    messages: written,
    ...(written.some(({ role }) => role === "system") && { allowSystemInMessages: true }),
  };
}

/** @param {Json[]} written @param {Json} entry */
function addReasoned(written, entry) {
  const last = written.at(-1);
  if (last?.role !== "assistant") written.push({ role: "assistant", content: [] });
  /** @type {Json[]} */
  const content = written[written.length - 1].content;
  const hasReasoning = [entry, ...content].some(({ type }) => type === "reasoning");
  content.push(...reasonedParts(entry, hasReasoning));
}

/** @param {Json | undefined} cacheControl */
function marked(cacheControl) {
  return cacheControl && { providerOptions: { anthropic: { cacheControl } } };
}

/** @param {Part} part */
function systemMessage(part) {
  if (part.kind !== "text") throw refusalOf(part, "system");
  return { role: "system", content: part.text, ...marked(part.cacheControl) };
}

/** @param {Part} part @param {string} role @returns {Json} */
function partOf(part, role) {
  const { kind, text, callId, name, cacheControl, title, detail, filename } = part;
  if (kind === "text") return { type: "text", text, ...marked(cacheControl) };
  if (kind === "call") {
    if (part.isCustom) throw new Untranslatable("call of a custom tool, whose input is free text");
    const call = { toolCallId: callId, toolName: name, input: inputOf(name, part.input) };
    return { type: "tool-call", ...call, ...marked(cacheControl) };
  }
  const data = dataOf(part);
  if (!data || role === "assistant") throw refusalOf(part, role);
  return {
    type: "file",
    data,
    mediaType: part.mimeType ?? (kind === "file" ? PDF : kind),
    ...(filename && { filename }),
    providerOptions: { anthropic: { cacheControl, title }, openai: { imageDetail: detail } },
  };
}

/** @param {Part} media */
function dataOf({ base64, mimeType, url, openAIFileId }) {
  if (base64 !== undefined) return mimeType ? { type: "data", data: base64 } : undefined;
  if (openAIFileId) return { type: "reference", reference: { openai: openAIFileId } };
  return url && URL.canParse(url) ? { type: "url", url: new URL(url) } : undefined;
}

/** @param {Part} result @param {string | undefined} toolName @param {(part: Part) => boolean} isTaken */
function resultOf({ callId, content: all = [], isError, cacheControl }, toolName, isTaken) {
  const content = all.filter(isTaken);
  if (!toolName) throw new Untranslatable("tool result that answers no call");
  const media = content.find(({ kind }) => kind !== "text");
  if (isError && media) throw refusalOf(media, "failed tool's");
  // Anthropic refuses a failure with no content.
  const text = isError ? content.map((p) => p.text).join("\n\n") || "Error" : onlyText(content);
  const output =
    text === undefined
      ? { type: "content", value: content.map((part) => partOf(part, "tool")) }
      : { type: isError ? "error-text" : "text", value: text };
  const mark = cacheControl ?? all.find((part) => part.cacheControl)?.cacheControl;
  return { type: "tool-result", toolCallId: callId, toolName, output, ...marked(mark) };
}
