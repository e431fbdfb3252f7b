// Writes a message's pieces as a conversation's entries.
// It follows wsserver/prompt/providers/histories/entries.py.

import { parseJson } from "../json.js";
import { strip } from "../values.js";
import { ifTrue } from "./data.js";
import { mustBeText, unusualMessage } from "./pieces.js";

/** @import { Json } from "../../types.js" */
/** @import { Value } from "../values.js" */
/** @import { Piece } from "./pieces.js" */

/** A picture or a file gets a message of its own. @param {string} role @param {Piece[]} pieces @returns {Json[]} */
export function said(role, pieces) {
  if (role === "assistant") return answer(pieces);
  /** @type {Piece[][]} */
  const runs = [];
  for (const piece of pieces) {
    const last = runs.at(-1);
    if (last && isText(last[0]) && isText(piece)) last.push(piece);
    else runs.push([piece]);
  }
  return runs.map((run) =>
    isText(run[0]) ? { role, content: textContent(run) } : alone(role, run[0]),
  );
}

/** @param {Value} id @param {Piece[]} pieces @param {boolean} isError @param {Value} [cache] @returns {Json} */
export function result(id, pieces, isError, cache) {
  mustBeText(id);
  if (!isError && pieces.every(isText)) {
    const content = pieces.length ? textContent(pieces) : "";
    return { role: "tool", tool_call_id: id, content, cache_control: cache };
  }
  const block = { type: "tool_result", tool_use_id: id, content: pieces.map(blockOf) };
  const original = forNoApi("user", { ...block, is_error: ifTrue(isError), cache_control: cache });
  const text = pieces.map((piece) => piece.text ?? "[file]").join("\n\n");
  return { role: "tool", content: isError ? `Error: ${text}` : text, original };
}

/** @param {Piece} piece */
function isText(piece) {
  return piece.text !== undefined;
}

/** In the shape of the API whose reasoning it holds. @param {Piece[]} pieces */
function answer(pieces) {
  const blocks = pieces.filter((piece) => piece.block).map((piece) => alone("assistant", piece));
  const rest = pieces.filter(({ call, native, text }) => call || native || strip(text ?? ""));
  const api = rest.find((piece) => piece.api)?.api;
  if (rest.some((piece) => piece.api && piece.api !== api)) throw unusualMessage();
  if (!rest.length) return blocks;
  return blocks.concat(
    !api ? forChat(rest) : api === "anthropic" ? forAnthropic(rest) : forResponses(rest),
  );
}

/** @param {Piece[]} pieces */
function forChat(pieces) {
  const [texts, calls] = [pieces.filter(isText), pieces.filter((piece) => piece.call)];
  const written = calls.map(({ call, signature }) => ({
    id: call?.id,
    type: "function",
    function: { ...call, id: undefined },
    extra_content: ifTrue(signature) && { google: { thought_signature: signature } },
  }));
  return {
    role: "assistant",
    content: texts.length ? textContent(texts) : null,
    tool_calls: ifTrue(written),
    cache_control: calls.map((piece) => piece.cache).find(ifTrue),
  };
}

/** @param {Piece[]} pieces */
function forAnthropic(pieces) {
  const content = pieces.map((piece) => {
    const { call, cache } = piece;
    if (!call) return piece.native ?? blockOf(piece);
    const input = parseJson(call.arguments);
    if (!(input instanceof Map)) throw unusualMessage();
    return { type: "tool_use", id: call.id, name: call.name, input, cache_control: ifTrue(cache) };
  });
  const entry = { role: "assistant", content };
  const texts = pieces.filter(isText).map((piece) => piece.text);
  if (!texts.length || pieces.some((piece) => piece.call)) return entry;
  return { role: "assistant", content: texts.join("\n\n"), original: entry };
}

/** @param {Piece[]} pieces */
function forResponses(pieces) {
  /** @type {Json[]} */
  const items = [];
  for (const item of pieces.map(itemOf)) {
    const last = items.at(-1);
    if (!item.id || mustBeText(item.id) !== last?.id || item.type !== last.type) {
      items.push(item);
      continue;
    }
    // Frameworks make a part of each summary and each text of one item.
    for (const [key, value] of Object.entries(item)) {
      const areLists = Array.isArray(value) && Array.isArray(last[key]);
      if (value !== undefined) last[key] = areLists ? last[key].concat(value) : value;
    }
  }
  return items;
}

/** @param {Piece} piece @returns {Json} */
function itemOf(piece) {
  const { call, native, text, phase } = piece;
  const id = ifTrue(piece.itemId);
  if (call)
    return {
      type: "function_call",
      id,
      call_id: call.id,
      name: call.name,
      arguments: call.arguments,
    };
  // Without the fields that are undefined, so that one which is added later comes last.
  if (native)
    return Object.fromEntries(Object.entries(native).filter(([, each]) => each !== undefined));
  if (!id) return { role: "assistant", content: textContent([piece]) };
  const content = [{ type: "output_text", text, annotations: [] }];
  return {
    type: "message",
    id,
    status: "completed",
    role: "assistant",
    content,
    phase: ifTrue(phase),
  };
}

/** @param {Piece[]} texts */
function textContent(texts) {
  return texts.length === 1 && texts[0].cache == null ? texts[0].text : texts.map(blockOf);
}

/** @param {Piece} piece */
function blockOf({ text, block, cache }) {
  if (!block && text === undefined) throw unusualMessage();
  return { ...(block ?? { type: "text", text }), cache_control: ifTrue(cache) };
}

/** @param {string} role @param {Piece} piece @returns {Json} */
function alone(role, piece) {
  const [block, content] = [blockOf(piece), piece.shown];
  if (piece.block === content && !block.cache_control) return { role, content };
  return { role, content, original: forNoApi(role, block) };
}

/** No API takes this unchanged, so each reads and checks it. @param {string} role @param {Json} block */
function forNoApi(role, block) {
  return { type: "message", role, content: [block] };
}
