// Reads the `ModelMessage`s and `UIMessage`s of Vercel's AI SDK.
// It follows wsserver/prompt/providers/histories/ai_sdk.py.

import { isString } from "../../conversions/parts.js";
import { asText, toJson } from "../json.js";
import { fieldsOf, ifTrue, listOf, toValue } from "./data.js";
import { result, said } from "./entries.js";
import { textAsBase64 } from "./media.js";
import * as pieces from "./pieces.js";

/** @import { Json } from "../../types.js" */
/** @import { Value } from "../values.js" */
/** @import { Piece } from "./pieces.js" */

const MESSAGE_KEYS = ["role", "content", "providerOptions", "summary", "id"];
// Providers' options that are carried over, and those that say nothing to the model.
const KNOWN_OPTIONS =
  /^(cacheControl|cache_control|imageDetail|itemId|phase|thoughtSignature|annotations|citations|logprobs|promptCacheBreakpoint|cachePoint)$/;

/**
 * Undefined if it is not the SDK's. One with only text is also an entry of Chat Completions.
 * @param {Value} entry @param {(callId: string) => boolean} isAnswered @param {boolean} isLast
 */
export function readAiSdk(entry, isAnswered, isLast) {
  const message = fieldsOf(entry);
  const { role, content, parts, providerOptions, summary } = message;
  if (!["system", "user", "assistant", "tool"].includes(role)) return undefined;
  if (content !== undefined && Object.keys(message).every((key) => MESSAGE_KEYS.includes(key))) {
    const hasOwnKey = providerOptions !== undefined || typeof summary === "boolean";
    if (!hasOwnKey && !listOf(content).some(isOwnPart)) return undefined;
    const read = listOf(content).map((part) =>
      isString(part) ? { type: "text", text: part } : fieldsOf(part),
    );
    return readModelMessage(message, read, isAnswered);
  }
  const read = Array.isArray(parts) ? parts.map(fieldsOf) : undefined;
  return read?.every(({ type }) => isString(type)) ? readUiMessage(role, read, isLast) : undefined;
}

/** @param {Value} part */
function isOwnPart(part) {
  const { type } = fieldsOf(part);
  if (type === undefined) return false;
  const keys = ["providerOptions", "mediaType", "image"];
  if (type === "reasoning") keys.push("text");
  if (type === "custom") keys.push("kind");
  const isOfTool = isString(type) && /^tool-(call|result|approval-(request|response))$/.test(type);
  return isOfTool || keys.some((key) => part.has(key));
}

/** @param {Value[]} history */
export function answeredCalls(history) {
  const parts = history.flatMap((entry) => listOf(fieldsOf(entry).content)).map(fieldsOf);
  const results = parts.filter(({ type }) => type === "tool-result");
  return new Set(results.map(({ toolCallId }) => pieces.mustBeText(toolCallId)));
}

/** @param {Json} message @param {Json[]} parts @param {(callId: string) => boolean} [isAnswered] */
function readModelMessage(message, parts, isAnswered) {
  const { role } = message;
  const [results, found] = [/** @type {Json[]} */ ([]), unknownOptions(message)];
  parts.forEach((part, at) => {
    const { type, toolCallId } = part;
    const cache = ifTrue(cacheOf(part)) ?? (at === parts.length - 1 ? cacheOf(message) : null);
    if (type === "tool-result" && role === "tool") {
      const output = fieldsOf(part.output);
      const content = [...piecesOfOutput(output), ...unknownOptions(part)];
      const isError = output.type === "error-text" || output.type === "error-json";
      results.push(result(toolCallId, content, isError, ifTrue(cache) ?? ifTrue(cacheOf(output))));
    } else if (type === "tool-approval-request") {
      // Otherwise the call's result says what came of it.
      if (!isAnswered?.(pieces.mustBeText(toolCallId))) {
        found.push(pieces.refused(`${type} with no result yet`));
      }
    } else {
      // Every streamed reply has this, with only its id, model and usage.
      const isStart = type === "custom" && part.kind === "anthropic.message_start";
      if (!isStart && type !== "tool-approval-response") found.push(...piecesOf(part, cache));
    }
  });
  return [...results, ...said(role === "tool" ? "user" : role, found)];
}

/** @param {Json} part @param {Value} cache @returns {Piece[]} */
function piecesOf(part, cache) {
  const options = fieldsOf(optionsOf(part));
  const signature = ifTrue(options.thoughtSignature);
  const piece = { ...pieceOf(part, options), cache, itemId: options.itemId, signature };
  const before = signature && piece.text !== undefined ? [pieces.foreignReasoning()] : [];
  return [...before, piece, ...(part.type === "reasoning" ? [] : unknownOptions(part))];
}

/** @param {Json} part @param {Json} options @returns {Piece} */
function pieceOf(part, options) {
  const { type, text, toolName } = part;
  if (type === "text" && isString(text)) return { text, phase: options.phase };
  if (type === "reasoning") return reasoning(ifTrue(text) ?? "", fieldsOf(part.providerOptions));
  if (type === "reasoning-file") return pieces.foreignReasoning();
  if (type === "tool-result" || (type === "tool-call" && part.providerExecuted === true)) {
    return pieces.refused(`provider-executed ${type} of ${pieces.mustBeText(toolName)}`);
  }
  if (type === "tool-call") return pieces.call(part.toolCallId, toolName, part.input);
  const [kind] = pieces.mustBeText(type).split("-");
  if (kind === "image" || kind === "file") return file(part, kind, ifTrue(options.imageDetail));
  return pieces.refused(ifTrue(part.kind) ?? type);
}

/** @param {Value} text @param {Json} options */
function reasoning(text, { anthropic, openai, azure }) {
  const { signature, redactedData } = fieldsOf(anthropic);
  if (isString(signature)) return pieces.thinking(text, signature);
  if (isString(redactedData)) return pieces.redactedThinking(redactedData);
  const { itemId, reasoningEncryptedContent } = fieldsOf(openai instanceof Map ? openai : azure);
  if (!ifTrue(itemId) && !ifTrue(reasoningEncryptedContent)) return pieces.foreignReasoning(text);
  return pieces.openAIReasoning(itemId, text ? [text] : [], reasoningEncryptedContent);
}

/** @param {Json} part @param {string} kind @param {Value} detail */
function file(part, kind, detail) {
  if (part.providerReference || part.fileId) throw pieces.unusualMessage();
  const mimeType = pieces.mustBeText(ifTrue(part.mediaType) ?? kind);
  const name = ifTrue(part.filename) && pieces.mustBeText(part.filename);
  const given = [part.image, part.data, part.url].find(ifTrue);
  const { type, data, url, text } = fieldsOf(given);
  const source = [given, type === "data" && data, url].find(isString);
  if (source !== undefined) return pieces.fileAt(source, mimeType, name, detail);
  return pieces.fileOf(textAsBase64(pieces.mustBeText(type === "text" && text)), mimeType, name);
}

/** @param {Json} output @returns {Piece[]} */
function piecesOfOutput({ type, value = null, reason }) {
  if (/^(error-)?(text|json)$/.test(pieces.mustBeText(type))) return [{ text: asText(value) }];
  if (type === "execution-denied") {
    return [{ text: asText(ifTrue(reason) ?? "The user did not allow this call.") }];
  }
  if (type !== "content") throw pieces.unusualMessage();
  return listOf(value)
    .map(fieldsOf)
    .flatMap((part) => piecesOf(part, cacheOf(part)));
}

/** Of all providers together. @param {Json} holder @returns {Map<string, Value>} */
function optionsOf({ providerOptions }) {
  const sections = providerOptions instanceof Map ? [...providerOptions.values()] : [];
  return new Map(sections.flatMap((section) => (section instanceof Map ? [...section] : [])));
}

/** @param {Json} holder */
function cacheOf(holder) {
  const options = optionsOf(holder);
  return ifTrue(options.get("cacheControl")) ?? options.get("cache_control");
}

/** @param {Json} holder @returns {Piece[]} */
function unknownOptions(holder) {
  return [...optionsOf(holder)].flatMap(([key, value]) => {
    const isDirect = key === "caller" && toJson(value) === '{"type":"direct"}';
    if (!ifTrue(value) || isDirect || KNOWN_OPTIONS.test(key)) return [];
    return key === "reasoning_details"
      ? pieces.foreignReasoning()
      : pieces.refused(`option ${key}`);
  });
}

/**
 * Each step becomes a message, and then the results of its calls.
 * @param {string} role @param {Json[]} parts @param {boolean} isLast
 */
function readUiMessage(role, parts, isLast) {
  /** @type {Json[][]} */
  const steps = [[]];
  for (const part of parts) {
    if (part.type === "steering-message") throw pieces.unusualMessage();
    if (part.type === "step-start") steps.push([]);
    // The others are only for the page.
    else if (!/^(data|source)-/.test(part.type)) steps.at(-1)?.push(...modelParts(part, isLast));
  }
  return steps.flatMap((step) => [
    ...readModelMessage(
      { role },
      step.filter(({ type }) => type !== "tool-result"),
    ),
    ...readModelMessage(
      { role: "tool" },
      step.filter(({ type }) => type === "tool-result"),
    ),
  ]);
}

/** @param {Json} part @param {boolean} isLast @returns {Json[]} */
function modelParts(part, isLast) {
  const { type, state, toolCallId } = part;
  const isDynamic = type === "dynamic-tool";
  if (!isDynamic && !type.startsWith("tool-"))
    return [{ ...part, providerOptions: part.providerMetadata }];
  // The SDK leaves these out too: a call that was cut short, or one that the user passed over.
  if (state === "input-streaming" || (state === "approval-requested" && !isLast)) return [];
  const call = {
    type: "tool-call",
    toolCallId,
    toolName: isDynamic ? part.toolName : type.slice("tool-".length),
    input: ifTrue(part.input) ?? part.rawInput,
    providerExecuted: part.providerExecuted,
    providerOptions: part.callProviderMetadata,
  };
  /** @param {Json} output */
  const answered = (output) => [call, { type: "tool-result", toolCallId, output: toValue(output) }];
  if (state === "output-available") return answered({ type: "json", value: part.output });
  if (state === "output-error") return answered({ type: "error-text", value: part.errorText });
  const { approved, reason } = fieldsOf(part.approval);
  if (state === "output-denied" || approved === false)
    return answered({ type: "execution-denied", reason });
  if (part.approval?.size) return [call, { type: "tool-approval-request", toolCallId }];
  if (state !== "input-available") throw pieces.unusualMessage();
  return [call];
}
