// Reads an entry of any API into parts.

import { isRecord, isString, PDF, ROLES, textPart, Untranslatable } from "./parts.js";

/** @import { Json } from "../types.js" */
/** @import { Part } from "./parts.js" */

// Keys that say how an API made or stores something, and nothing to the model.
const BOOKKEEPING = [
  ...["type", "id", "status", "phase", "index", "annotations", "citations", "logprobs", "_meta"],
  ...["parsed", "parsed_arguments", "parsed_output", "cache_control", "prompt_cache_breakpoint"],
];
const REASONING_KEYS = ["reasoning", "reasoning_content", "reasoning_details", "thinking_blocks"];
export const REASONING_TYPES = ["reasoning", "thinking", "redacted_thinking"];
const SIGNATURE_KEYS = ["thought_signature", "extra_content", "provider_specific_fields"];
const TEXT_TYPE = /^(text\/.*|application\/(.*[+-])?(json|xml|yaml))$/;
const DATA_URL = /^data:([^;,]*)[^,]*;base64,/i;

/** @param {Json} entry @param {boolean} dropReasoning @returns {[role: string, parts: Part[]]} */
export function readEntry(entry, dropReasoning) {
  const { role, type } = entry;
  if (role === "tool") {
    const callId = entry.tool_call_id;
    if (!isString(callId)) throw new Untranslatable("tool message without a tool_call_id");
    checkKeys(entry, "role", "tool_call_id", "content", "name");
    return ["user", [{ kind: "result", callId, content: readBlocks(entry.content) }]];
  }
  if (ROLES.includes(role)) return [role, [...readMessage(entry, dropReasoning)]];
  if ("role" in entry) throw new Untranslatable(`role '${role}'`);
  if (type === "function_call" || type === "custom_tool_call") {
    return ["assistant", [readCall(entry.call_id, entry, type === "custom_tool_call")]];
  }
  if (/^(function|custom_tool)_call_output$/.test(type) && isString(entry.call_id)) {
    checkKeys(entry, "call_id", "output", "name");
    return ["user", [{ kind: "result", callId: entry.call_id, content: readBlocks(entry.output) }]];
  }
  if (type !== "reasoning") throw new Untranslatable(`'${type}' item`);
  checkReasoning(dropReasoning);
  return ["assistant", []];
}

/** @param {Json} entry @param {boolean} dropReasoning @returns {Generator<Part>} */
function* readMessage(entry, dropReasoning) {
  const { role, content, refusal } = entry;
  if (REASONING_KEYS.some((key) => !isEmpty(entry[key]))) checkReasoning(dropReasoning);
  const more = role === "assistant" ? ["tool_calls", "refusal"] : role === "user" ? [] : ["name"];
  checkKeys(withoutSignature(entry, dropReasoning), "role", "content", ...more, ...REASONING_KEYS);
  if (role !== "assistant" && content == null) {
    throw new Untranslatable(`${role} message without content`);
  }
  for (const block of blocksOf(content)) {
    const { type, id, name, input = {}, cache_control: cacheControl } = block ?? {};
    if (REASONING_TYPES.includes(type)) checkReasoning(dropReasoning);
    else if (type === "tool_use" && role === "assistant" && isString(id) && isString(name)) {
      checkKeys(block, "name", "input");
      yield { kind: "call", callId: id, name, input: JSON.stringify(input), cacheControl };
    } else if (type === "tool_result" && role === "user" && isString(block.tool_use_id)) {
      yield readToolResult(block);
    } else yield* readBlock(block);
  }
  if (isString(refusal)) yield textPart(refusal);
  for (const call of blocksOf(entry.tool_calls)) {
    const fields = [call?.function, call?.custom].find(isRecord);
    if (fields) checkKeys(withoutSignature(call, dropReasoning), "function", "custom");
    yield readCall(call?.id, fields ?? {}, fields === call?.custom);
  }
}

/** @param {unknown} callId @param {Json} fields @param {boolean} isCustom @returns {Part} */
function readCall(callId, fields, isCustom) {
  const key = isCustom ? "input" : "arguments";
  checkKeys(fields, "call_id", "name", key);
  const { name, [key]: input } = fields;
  if (!(isString(callId) && isString(name) && isString(input))) {
    throw new Untranslatable("tool call without an id, a name and arguments");
  }
  return { kind: "call", callId, name, input, isCustom };
}

/** @param {Json} block @returns {Part} */
function readToolResult(block) {
  checkKeys(block, "tool_use_id", "content", "is_error");
  const { tool_use_id: callId, status, cache_control: cacheControl } = block;
  if (status === "running") throw new Untranslatable("result of a tool that is still running");
  const isError = Boolean(block.is_error) || status === "failed";
  return { kind: "result", callId, content: readBlocks(block.content), isError, cacheControl };
}

/** @param {unknown} content @returns {any[]} */
export function blocksOf(content) {
  if (isString(content)) return [{ type: "text", text: content }];
  return content == null ? [] : [content].flat();
}

/** @param {unknown} content */
function readBlocks(content) {
  return blocksOf(content).flatMap(readBlock);
}

/** @param {any} block @returns {Part[]} */
function readBlock(block) {
  if (!isString(block?.type)) {
    throw new Untranslatable("content that is neither text nor parts with a type");
  }
  const parts =
    block.type === "document" ? readDocument(block) : asTextIfDocument(readTextOrMedia(block));
  parts[parts.length - 1].cacheControl = block.cache_control;
  return parts;
}

/** A file that holds UTF-8 text becomes that text, after its title. @param {Part} part @returns {Part[]} */
function asTextIfDocument(part) {
  const { kind, mimeType = "", base64, title } = part;
  if (kind !== "file" || base64 === undefined || !TEXT_TYPE.test(mimeType)) return [part];
  try {
    const bytes = Uint8Array.from(atob(base64), (each) => each.charCodeAt(0));
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    return text.includes("\0") ? [part] : [...(title ? [title] : []), text].map(textPart);
  } catch {
    // It is not base64, or not UTF-8.
    return [part];
  }
}

/** @param {Json} block @returns {Part} */
function readTextOrMedia(block) {
  const { type, text, detail, image_url: image, input_audio: audio, resource } = block;
  if (["text", "input_text", "output_text"].includes(type) && isString(text)) {
    checkKeys(block, "text");
    return textPart(text);
  }
  if (type === "refusal" && isString(block.refusal)) return textPart(block.refusal);
  if (type === "image_url" && isString(image?.url)) {
    return atUrl({ kind: "image", detail: image.detail }, image.url);
  }
  if (type === "input_image" && isString(image)) return atUrl({ kind: "image", detail }, image);
  if (type === "input_image" && isString(block.file_id)) {
    return { kind: "image", openAIFileId: block.file_id, detail };
  }
  if (type === "file" && isRecord(block.file)) return readOpenAIFile(block.file);
  if (type === "input_file") return readOpenAIFile(block);
  if (type === "input_audio" && isString(audio?.data) && isString(audio.format)) {
    const mimeType = audio.format === "mp3" ? "audio/mpeg" : `audio/${audio.format}`;
    return { kind: "audio", mimeType, base64: audio.data };
  }
  if (type === "input_audio" && isString(block.audio_url)) {
    checkKeys(block, "audio_url");
    return atUrl({ kind: "audio" }, block.audio_url);
  }
  if (type === "image" && "source" in block) {
    checkKeys(block, "source");
    return fromSource({ kind: "image" }, block.source);
  }
  if (["image", "audio"].includes(type) && isString(block.data) && isString(block.mimeType)) {
    return { kind: type, mimeType: block.mimeType, base64: block.data };
  }
  if (type === "resource" && isString(resource?.text)) return textPart(resource.text);
  if (type === "resource" && isString(resource?.uri) && isString(resource.blob)) {
    const { mimeType, blob: base64, uri } = resource;
    return byMimeType({ kind: "file", mimeType, base64, filename: filenameIn(uri) });
  }
  if (type === "resource_link" && isString(block.uri) && isString(block.name)) {
    return textPart(`${block.name}: ${block.uri}`);
  }
  throw new Untranslatable(`'${type}' part like this one`);
}

/** @param {string} uri */
function filenameIn(uri) {
  const name = uri.includes("/") ? uri.slice(uri.lastIndexOf("/") + 1) : undefined;
  try {
    return name && decodeURIComponent(name);
  } catch {
    // It has a percent sign of its own.
    return name;
  }
}

/** @param {Json} block @returns {Part[]} */
function readDocument(block) {
  checkKeys(block, "source", "title", "context");
  const { source } = block;
  const [title, context] = [block.title, block.context].map((each) => String(each || ""));
  const content = source?.type === "text" ? source.data : source?.content;
  if (content !== undefined) {
    const body = readBlocks(content);
    const notes = [title, context].filter(Boolean).map(textPart);
    return [...notes, ...(body.length ? body : [textPart("")])];
  }
  const filename = title && (/\.pdf$/i.test(title) ? title : `${title}.pdf`);
  const file = fromSource({ kind: "file", filename, title }, source);
  return context ? [textPart(context), file] : [file];
}

/** @param {Part} media @param {any} source @returns {Part} */
function fromSource(media, source) {
  if (source?.type === "base64" && isString(source.media_type) && isString(source.data)) {
    return { ...media, mimeType: source.media_type, base64: source.data };
  }
  if (source?.type === "url" && isString(source.url)) return atUrl(media, source.url);
  throw new Untranslatable(`${media.kind} from Anthropic's file store, or with no source`);
}

/** @param {Json} fields @returns {Part} */
function readOpenAIFile({ filename, file_id: id, file_url: url, file_data: data }) {
  /** @type {Part} */
  const media = { kind: "file", filename, title: filename };
  if (isString(id)) return { ...media, openAIFileId: id };
  if (isString(url)) return byMimeType(atUrl(media, url));
  if (!isString(data)) throw new Untranslatable("file without data, a URL or an id");
  if (DATA_URL.test(data)) return byMimeType(atUrl(media, data));
  return { ...media, mimeType: data.startsWith("JVBERi") ? PDF : undefined, base64: data };
}

/** @param {Part} media @param {string} url @returns {Part} */
function atUrl(media, url) {
  const found = DATA_URL.exec(url);
  if (found)
    return { ...media, mimeType: found[1].toLowerCase(), base64: url.slice(found[0].length) };
  if (/^data:/i.test(url)) throw new Untranslatable("data URL that is not base64");
  return { ...media, url };
}

/** @param {Part} media @returns {Part} */
function byMimeType(media) {
  const [kind] = String(media.mimeType).split("/");
  return kind === "image" || kind === "audio" ? { ...media, kind } : media;
}

/** @param {Json} fields @param {string[]} translated */
function checkKeys(fields, ...translated) {
  for (const [key, value] of Object.entries(fields)) {
    if (isEmpty(value) || (key === "caller" && value.type === "direct")) continue;
    if (!translated.includes(key) && !BOOKKEEPING.includes(key))
      throw new Untranslatable(`'${key}'`);
  }
}

/** Gemini signs its reasoning on a call or a message. @param {Json} fields @param {boolean} dropReasoning */
function withoutSignature(fields, dropReasoning) {
  const all = Object.entries(fields);
  const kept = all.filter((each) => !(SIGNATURE_KEYS.includes(each[0]) && isSignature(each)));
  if (kept.length < all.length) checkReasoning(dropReasoning);
  return Object.fromEntries(kept);
}

/** @param {[string, unknown]} field @returns {boolean} */
function isSignature([key, value]) {
  const inner = isRecord(value) ? Object.entries(value) : [];
  if (inner.length === 1) return isSignature(inner[0]);
  return /^thought_signatures?$/.test(key) && !isEmpty(value);
}

/** @param {boolean} dropReasoning */
function checkReasoning(dropReasoning) {
  if (dropReasoning) return;
  throw new Untranslatable("reasoning from another API; to leave it out, pass dropReasoning: true");
}

/** @param {unknown} value */
function isEmpty(value) {
  return !value || (typeof value === "object" && !Object.keys(value).length);
}
