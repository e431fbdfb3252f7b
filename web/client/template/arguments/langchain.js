// Reads LangChain's messages: their text, pictures by URL, reasoning, calls and results.
// It follows wsserver/prompt/providers/histories/langchain.py.

import { isString } from "../../conversions/parts.js";
import { asText } from "../json.js";
import { fieldsOf, ifTrue, listOf } from "./data.js";
import { result, said } from "./entries.js";
import * as pieces from "./pieces.js";

/** @import { Json } from "../../types.js" */
/** @import { Value } from "../values.js" */
/** @import { Piece } from "./pieces.js" */

const ROLES = /^(human|user|ai|assistant|system|developer|tool|function)$/;
// The keys of `additional_kwargs` that only the server reads. Most others are the app's notes.
const UNREAD = /^(reasoning_content|refusal|audio|tool_outputs|function_call)$/;

/** Undefined if it is not one of LangChain's messages. @param {Value} entry */
export function readLangChain(entry) {
  const [name, fields] = nameAndFields(entry) ?? [];
  if (!isString(name)) return undefined;
  const kind = name.replace(/(Message)?(Chunk)?$/, "").toLowerCase();
  if ((kind === "chat" || kind === "generic") && isString(fields.role))
    throw pieces.unusualMessage();
  if (!ROLES.test(kind)) return undefined;
  const extra = fieldsOf(fields.additional_kwargs);
  let role = kind === "human" ? "user" : kind === "ai" ? "assistant" : kind;
  if (role === "system" && extra.__openai_role__ === "developer") role = "developer";
  const blocks = listOf(ifTrue(fields.content_blocks) ?? fields.content);
  if (role === "tool") {
    // A tool can return a list of plain data.
    const content = blocks.map((each) =>
      isString(fieldsOf(each).type) ? pieceOf(each) : { text: asText(each) },
    );
    return [result(fields.tool_call_id, content, fields.status === "error")];
  }
  const provider = fieldsOf(fields.response_metadata).model_provider;
  const found = blocks.map((block) => pieceOf(block, provider));
  if (role === "assistant") return said(role, withCalls(found, fields, extra));
  return said(role, found).map((each) => {
    const isText = !each.original && !each.content.type;
    return isText ? { ...each, name: ifTrue(fields.name) } : each;
  });
}

/** In each form that a message is written in. @param {Value} entry @returns {any[] | undefined} */
function nameAndFields(entry) {
  if (Array.isArray(entry)) {
    const [name, content] = entry;
    const isPair = entry.length === 2 && (isString(content) || Array.isArray(content));
    return isPair && ROLES.test(name) ? [name, { content }] : undefined;
  }
  const fields = fieldsOf(entry);
  const { type, id, kwargs, data, role } = fields;
  if (type === "constructor" && Array.isArray(id) && kwargs instanceof Map) {
    if (fields.lc !== 1) throw pieces.unusualMessage();
    return [id.at(-1), fieldsOf(kwargs)];
  }
  if (data instanceof Map) return [type, fieldsOf(data)];
  const isOwn = role === undefined || type === "chat" || type === "generic";
  return (isOwn && "content" in fields) || type === "ChatMessageChunk" ? [type, fields] : undefined;
}

/**
 * A call can be in the content as well, which gives its place but not its arguments.
 * @param {Piece[]} found @param {Json} fields @param {Json} extra
 */
function withCalls(found, fields, extra) {
  const hasUnread = Object.keys(extra).some((key) => UNREAD.test(key) && extra[key]);
  if (hasUnread || (extra.reasoning && isString(extra.reasoning))) throw pieces.unusualMessage();
  if (extra.reasoning instanceof Map) found.unshift(reasoning(fieldsOf(extra.reasoning)));
  const listed = [...listOf(fields.tool_calls), ...listOf(fields.invalid_tool_calls)];
  const placed = new Map(found.map(({ call }) => [call?.id, call]));
  for (const block of ifTrue(listed) ?? listOf(extra.tool_calls)) {
    const piece = callOf(fieldsOf(block));
    const same = placed.get(piece.call?.id);
    if (same) Object.assign(same, piece.call);
    else found.push(piece);
  }
  for (const piece of found) {
    /** @param {Value} byId */
    const own = (byId) => (byId instanceof Map ? byId.get(piece.call?.id) : undefined);
    piece.signature = own(extra.__gemini_function_call_thought_signatures__);
    piece.itemId = ifTrue(piece.itemId) ?? own(extra.__openai_function_call_ids__);
  }
  return found;
}

/** @param {Json} block @returns {Piece} */
function callOf(block) {
  const {
    args,
    input,
    arguments: text,
    call_id,
    id,
    name,
    extras,
  } = { ...block, ...fieldsOf(block.function) };
  const piece = pieces.call(ifTrue(call_id) ?? id, name, [args, input, text].find(ifTrue));
  return { ...piece, itemId: call_id === undefined ? fieldsOf(extras).item_id : id };
}

/** @param {Value} block @param {Value} [provider] @returns {Piece} */
function pieceOf(block, provider) {
  if (isString(block)) return { text: block };
  // A provider's own keys are beside the standard ones, or under `extras`.
  const fields = { ...fieldsOf(fieldsOf(block).extras), ...fieldsOf(block) };
  return { ...bareOf(fields, provider), cache: fields.cache_control };
}

/** @param {Json} block @param {Value} provider @returns {Piece} */
function bareOf(block, provider) {
  const { type, text, signature, image_url: image } = block;
  if (/^(input_|output_)?text$/.test(pieces.mustBeText(type)) && !signature) {
    return { text: pieces.mustBeText(text), phase: block.phase, itemId: block.id };
  }
  if (type === "thinking" && isString(signature) && (provider ?? "anthropic") === "anthropic") {
    return pieces.thinking(ifTrue(block.thinking) ?? "", signature);
  }
  if (type === "redacted_thinking") return pieces.redactedThinking(pieces.mustBeText(block.data));
  if (type === "thinking" || type === "reasoning") return reasoning(block, provider);
  if (type === "image_url") {
    const { url = image, detail } = fieldsOf(image);
    return pieces.fileAt(pieces.mustBeText(url), "image", undefined, ifTrue(detail));
  }
  const isMedia = ["source", "file", "input_audio"].some((key) => key in block);
  if (!isMedia && /^(tool_call(_chunk)?|tool_use|function_call)$/.test(type)) return callOf(block);
  throw pieces.unusualMessage();
}

/** @param {Json} block @param {Value} [provider] @returns {Piece} */
function reasoning({ id, signature, summary, encrypted_content, content, ...block }, provider) {
  const text = ifTrue(block.reasoning) ?? ifTrue(block.thinking) ?? "";
  if (isString(signature) && provider === "anthropic") return pieces.thinking(text, signature);
  if (!(isString(id) && id.startsWith("rs_"))) return pieces.foreignReasoning(text);
  const texts = listOf(summary).map((each) => fieldsOf(each).text ?? null);
  return pieces.openAIReasoning(
    id,
    text ? [text, ...texts] : texts,
    encrypted_content,
    ifTrue(content),
  );
}
