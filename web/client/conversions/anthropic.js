// Messages as Anthropic's API takes them.

import {
  atMessage,
  isRecord,
  isString,
  onlyText,
  PDF,
  refusalOf,
  Untranslatable,
} from "./parts.js";
import { blocksOf, REASONING_TYPES } from "./reader.js";
import { hasContentOf, toTurns } from "./turns.js";

/** @import { ConversionOptions, Json, Message } from "../types.js" */
/** @import { Part } from "./parts.js" */
/** @import { Target, Turn } from "./turns.js" */

// How the names of files that are not PDFs end.
const OTHER_ENDINGS =
  `png jpg jpeg gif webp svg wav mp3 m4a ogg flac txt md csv html json xml yaml yml
  doc docx odt rtf pages epub tex rst markdown htm eml msg xls xlsx xlsm ods numbers tsv parquet
  ppt pptx odp key jsonl ndjson toml ini log sql ipynb ics vcf srt vtt py js ts java c cpp h cs go rs
  rb sh css zip tar gz tgz 7z rar mp4 mov webm avi mkv aac opus`.split(/\s+/);
/** @type {Record<string, string[]>} */
const ANTHROPIC_MIME_TYPES = {
  image: ["image/jpeg", "image/png", "image/gif", "image/webp"],
  file: [PDF],
};

/** @type {Target} */
const ANTHROPIC = {
  name: "Anthropic's API",
  hasBreakpoints: true,
  isOwn(entry) {
    const isTurn = Object.keys(entry).length === 2 && ["user", "assistant"].includes(entry.role);
    return isTurn && hasContentOf("anthropic", entry);
  },
};

/** @param {Message[]} messages @param {ConversionOptions} [options] @returns {Json} */
export function toAnthropic(messages, options) {
  /** @type {Json[][]} */
  const [system, written] = [[], []];
  /** @type {Json[]} */
  let results = [];
  const turns = toTurns(messages, ANTHROPIC, options);
  renameRepeatedCalls(turns);
  for (const turn of turns) {
    const { own, role, parts, cacheControl } = turn;
    if (role === "system" || role === "developer") {
      system.push(...anthropicBlocks(parts, role));
      markLast(system, cacheControl);
    } else {
      const message = own ? ownMessage(own) : anthropicMessage(role, parts);
      // The only message that may be empty.
      const isPrefill = own && role === "assistant" && turn.index === messages.length - 1;
      if (results.length && message.content[0]?.type === "tool_result") {
        // All the results of one turn's calls must be in one message.
        results.push(...message.content);
      } else if (!isBlank(message) || isPrefill) written.push(message);
      const last = written.length - 1;
      if (cacheControl && last >= 0) written[last] = withBreakpoint(written[last], cacheControl);
    }
    results = withoutBlanks(anthropicBlocks(turn.results, "user"));
    if (results.length) written.push({ role: "user", content: results });
  }
  const lastSaid = messages.findLastIndex(({ role }) => role !== "system" && role !== "developer");
  if (written.at(-1)?.role === "assistant" && messages[lastSaid].role === "user") {
    // Without it, the model would go on with its last answer.
    atMessage(ANTHROPIC, lastSaid, () => {
      throw new Untranslatable("blank last message from the user");
    });
  }
  if (!system.length) return { messages: written };
  const isCached = system.some((block) => block.cache_control);
  const joined = system.map(({ text }) => text).join("\n\n");
  return { system: isCached ? withoutBlanks(system) : joined, messages: written };
}

/**
 * Some servers number each turn's calls afresh, and Anthropic takes an id only once.
 * @param {Turn[]} turns
 */
function renameRepeatedCalls(turns) {
  const seen = new Set();
  for (const { parts, results, index } of turns) {
    const calls = parts.filter(({ kind }) => kind === "call");
    const ids = calls.map(({ callId }) => callId);
    const repeated = new Set(ids.filter((id) => seen.has(id)));
    for (const part of [...calls, ...results]) {
      if (repeated.has(part.callId)) part.callId += `_at_${index}`;
    }
    for (const id of ids) seen.add(id);
  }
}

/** @param {string} role @param {Part[]} parts @returns {Json} */
function anthropicMessage(role, parts) {
  const blocks = withoutBlanks(anthropicBlocks(parts, role));
  const isPlain = blocks.length === 1 && blocks[0].type === "text" && !blocks[0].cache_control;
  return { role, content: isPlain ? blocks[0].text : blocks };
}

/** @param {Json} entry */
function ownMessage(entry) {
  return isString(entry.content) ? entry : { ...entry, content: withoutBlanks(entry.content) };
}

/** @param {Json} holder A message, or a tool's result. */
function isBlank({ content }) {
  return !(isString(content) ? content.trim() : content)?.length;
}

/** The API refuses blank text. Its breakpoint moves to the block before it. @param {Json[]} blocks */
function withoutBlanks(blocks) {
  /** @type {Json[]} */
  const kept = [];
  for (const block of blocks) {
    const isBlankText = block?.type === "text" && isString(block.text) && !block.text.trim();
    if (isBlankText) markLast(kept, block.cache_control);
    else kept.push(block?.type === "tool_result" ? resultWithoutBlanks(block) : block);
  }
  return kept;
}

/** The API also refuses a failure with no content. @param {Json} result */
function resultWithoutBlanks(result) {
  const { content, is_error: isError } = result;
  const kept = Array.isArray(content) ? { ...result, content: withoutBlanks(content) } : result;
  return isError && isBlank(kept) ? { ...kept, content: "Error" } : kept;
}

/** @param {Json} message @param {Json} cacheControl */
function withBreakpoint(message, cacheControl) {
  if (isBlank(message)) return message;
  const content = blocksOf(message.content);
  markLast(content, cacheControl);
  return { ...message, content };
}

/**
 * Replaces the block, which may be the caller's. Thinking cannot hold a breakpoint.
 * @param {Json[]} blocks @param {Json | undefined} cacheControl
 */
function markLast(blocks, cacheControl) {
  const at = blocks.findLastIndex(({ type }) => !REASONING_TYPES.includes(type));
  if (!cacheControl || at < 0) return;
  blocks[at] = { ...blocks[at], cache_control: blocks[at].cache_control ?? cacheControl };
}

/** @param {Part[]} parts @param {string} role */
function anthropicBlocks(parts, role) {
  return parts.map((part) => atMessage(ANTHROPIC, part.index, () => anthropicBlock(part, role)));
}

/** @param {Part} part @param {string} role @returns {Json} */
function anthropicBlock(part, role) {
  const { kind, text, name, callId = "", content = [], cacheControl } = part;
  // Escaped rather than replaced, so that two ids stay different.
  const id = callId.replace(
    /[^a-zA-Z0-9_-]/gu,
    (found) => `_${found.codePointAt(0)?.toString(16)}_`,
  );
  /** @type {Json} */
  let block;
  if (kind === "text") block = { type: "text", text };
  else if (kind === "call") block = { type: "tool_use", id, name, input: parseInput(part) };
  else if (kind === "result") {
    const plain = content.some((each) => each.cacheControl) ? undefined : onlyText(content);
    const written = plain ?? content.map((each) => anthropicBlock(each, "tool"));
    block = { type: "tool_result", tool_use_id: id, ...(written && { content: written }) };
    if (part.isError) block.is_error = true;
  } else block = anthropicMedia(part, role);
  return cacheControl ? { ...block, cache_control: cacheControl } : block;
}

/** @param {Part} media @param {string} role */
function anthropicMedia(media, role) {
  const { kind, url, mimeType = "", base64: data, title } = media;
  const mimeTypes = ANTHROPIC_MIME_TYPES[kind];
  const isTaken = mimeTypes && (url || mimeTypes.includes(mimeType));
  if (!isTaken || (role !== "user" && role !== "tool")) throw refusalOf(media, role);
  const path = url?.split(/[?#]/, 1)[0].replace(/^[^/]*\/\/[^/]*/, "");
  if (kind === "file" && url && [path, media.filename].some(rulesOutPdf)) {
    throw new Untranslatable("file given by URL that is not a PDF");
  }
  const source = url ? { type: "url", url } : { type: "base64", media_type: mimeType, data };
  if (kind === "image") return { type: "image", source };
  return { type: "document", source, ...(title && { title }) };
}

/** Whether a file's name ends as that of another kind does. @param {unknown} name */
function rulesOutPdf(name) {
  return OTHER_ENDINGS.some((ending) => String(name).toLowerCase().endsWith(`.${ending}`));
}

/** @param {Part} call */
function parseInput({ name, input = "", isCustom }) {
  if (isCustom) throw new Untranslatable("call of a custom tool, whose input is free text");
  let parsed;
  try {
    parsed = JSON.parse(input.trim() || "{}");
  } catch {
    // Refused below.
  }
  const tokens = parsed ? (input.match(/"[^"\\]*(?:\\.[^"\\]*)*"|\d[\d.eE+-]*/g) ?? []) : [];
  if (!isRecord(parsed) || tokens.some((token) => Number(token) === Infinity)) {
    throw new Untranslatable(`call of '${name}' whose arguments are not a JSON object`);
  }
  if (tokens.some((token) => /^\d+$/.test(token) && !Number.isSafeInteger(Number(token)))) {
    throw new Untranslatable(`call of '${name}' with an integer that JavaScript would round`);
  }
  return parsed;
}
