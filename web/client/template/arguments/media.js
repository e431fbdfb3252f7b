// Pictures and files that a caller gives as arguments. It follows wsserver/prompt/media.py.
// Content is an MCP block here, so bytes stay in base64.

import { toBase64 } from "../../arguments.js";
import { isString } from "../../conversions/parts.js";
import { needsServer } from "../refusal.js";
import { lengthOf, Opaque, strip } from "../values.js";
import { copyOf, fieldsOf } from "./data.js";

/** @import { Json, Message } from "../../types.js" */
/** @import { Value } from "../values.js" */

/** Stands for a file of no bytes, which no provider takes. */
export const EMPTY = {};
const BYTES_URI = "wsserver:bytes";
const UNKNOWN = "application/octet-stream";
/** @type {[mimeType: string, endings: string, start?: RegExp][]} */
const KINDS = [
  ["image/png", "png", /^\x89PNG\r\n\cZ\n/],
  ["image/jpeg", "jpg jpeg", /^\xff\xd8\xff/],
  ["image/gif", "gif", /^GIF8[79]a/],
  ["image/webp", "webp", /^RIFF....WEBP/s],
  ["audio/wav", "wav", /^RIFF....WAVE/s],
  ["audio/mpeg", "mp3", /^(ID3[\cB-\cD]|\xff[\xfb\xf3\xf2])/],
  ["audio/mp4", "m4a"],
  ["audio/ogg", "ogg"],
  ["audio/flac", "flac"],
  ["application/pdf", "pdf", /^%PDF-/],
  ["text/plain", "txt"],
  ["text/markdown", "md"],
  ["text/csv", "csv"],
  ["text/html", "html"],
  ["application/json", "json"],
  ["application/xml", "xml"],
  ["application/yaml", "yaml yml"],
  ["image/svg+xml", "svg"],
];
// These two take only the usual forms, which the server is sure to read in the same way.
const DATA_URL = /^data:([\w/+.*-]{0,200})((?:;[^,;]{0,1000}){0,9});base64,/i;
const LINK =
  /^(?!file:)[a-z][a-z\d+.-]*:\/\/[\w.:@%-]+(\/[^?#\s\0- \x85]*)?([?#][^\s\0- \x85]*)?$/i;
// One line that is more likely a mistaken path, URL, id or base64 than a document.
const REFERENCE = /^([\w./\\:~+=%@?&#-]*|(\/|\w+:[/\\]).*|.*\.[a-z]\w{0,4})$/i;

/** To a template it is only a short text. */
class Attachment extends Opaque {
  /** @param {Json} content @param {boolean} isImage */
  constructor(content, isImage) {
    super((content.resource ?? content).uri ?? content.mimeType, true);
    this.content = content;
    this.isImage = isImage;
  }
}

export function unusualFile() {
  return needsServer("a file or a URL in an unusual form");
}

/**
 * Undefined or EMPTY for a value that does not fit.
 * @param {Value} value @param {"image" | "file"} [type] None for an item of a list or an object.
 */
export function toAttachment(value, type) {
  const content = contentOf(value);
  if (!content || content === EMPTY) return content;
  const isLink = content.type === "resource_link";
  if (type === "image") {
    return isLink || content.type === "image" ? new Attachment(content, true) : undefined;
  }
  if (type || !isLink || content.mimeType)
    return new Attachment(content, isImage(content.mimeType));
  // A URL is a picture's, unless it has one of the many endings that the server knows.
  if (content.name !== content.uri && endingOf(content.name)) throw unusualFile();
  return new Attachment(content, true);
}

/**
 * The message that attaches a value. Undefined if it is not a picture, a file or a URL.
 * @param {Value} value @param {string} role @returns {Message | undefined}
 */
export function attachmentOf(value, role) {
  let source = value instanceof Opaque ? value.text : copyOf(value);
  if (isPlainText(value)) {
    const line = strip(value);
    if (!line.includes("\n") && /[^\t -~]/.test(line)) throw unusualFile();
    if (REFERENCE.test(line)) return undefined;
    source = `data:;base64,${textAsBase64(value)}`;
  }
  const attachment = value instanceof Attachment ? value : toAttachment(source);
  if (!(attachment instanceof Attachment)) return undefined;
  const content = /** @type {any} */ (structuredClone(attachment.content));
  if (content.type !== "resource_link") return { role, content };
  // MCP has only a link for a URL, so the providers' form of it goes along.
  const part = attachment.isImage
    ? { type: "image_url", image_url: { url: content.uri } }
    : { type: "input_file", file_url: content.uri };
  return { role, content, original: { role, content: [part] } };
}

/** Text that is surely no URL of any kind. @param {Value} value @returns {boolean} */
export function isPlainText(value) {
  return isString(value) && !/^(data:|[^\0- :]*:\/\/[^\t-\r ]*$)/i.test(strip(value));
}

/** @param {Value} value @returns {Json | undefined} */
function contentOf(value) {
  if (isString(value)) {
    if (isPlainText(value)) return undefined;
    return /^data:/i.test(value) ? byKind(...readDataUrl(value)) : linkTo(strip(value));
  }
  const block = fromBlock(value);
  if (!block || isString(block)) return undefined;
  const { uri, mimeType, data, blob = data } = block.resource ?? block;
  if (blob !== undefined) return byKind(blob, mimeType, uri);
  if (!block.resource?.uri) throw unusualFile();
  return block;
}

/** @param {string} url @returns {[base64: string, mimeType: string, uri?: string]} */
export function readDataUrl(url) {
  const head = DATA_URL.exec(url);
  if (!head) throw unusualFile();
  const name = /;name=([^;]*)/.exec(head[2])?.[1];
  const uri = name === undefined ? name : `wsserver:///${name}`;
  return [url.slice(head[0].length), head[1].toLowerCase(), uri];
}

/** @param {string} uri */
function linkTo(uri) {
  const found = LINK.exec(uri);
  let path;
  try {
    path = found && decodeURIComponent(found[1] ?? "");
  } catch {
    // The server would replace what is not UTF-8.
  }
  if (!isString(path)) throw unusualFile();
  const name = path.split("/").pop() || uri;
  return { type: "resource_link", uri, name, ...typed(mimeTypeOf(path)) };
}

/**
 * The content's own start goes first, since providers refuse a picture whose stated type is wrong.
 * @param {string} data In base64. @param {string} [declared] @returns {Json}
 */
export function byKind(data, declared, uri = BYTES_URI) {
  const bytes = bytesIn(data);
  if (!bytes) return EMPTY;
  const stated = declared && declared !== UNKNOWN ? declared : mimeTypeOf(uri);
  const mimeType = KINDS.find(([, , start]) => start?.test(bytes))?.[0] ?? stated;
  if (isImage(mimeType)) return { type: "image", data, mimeType };
  if (mimeType?.startsWith("audio/")) return { type: "audio", data, mimeType };
  if (!uri) throw unusualFile();
  const isPdf = mimeType === "application/pdf";
  const text = isPdf || bytes.includes("\0") ? undefined : decodedText(data);
  const resource = {
    uri: uri === BYTES_URI ? `wsserver:///file${isPdf ? ".pdf" : ""}` : uri,
    mimeType: mimeType ?? (text ? "text/plain" : UNKNOWN),
    ...(text ? { text: text.replace(/^\ufeff/, "") } : { blob: data }),
  };
  return { type: "resource", resource };
}

/** No provider takes SVG as a picture. @param {string} [mimeType] */
function isImage(mimeType = "") {
  return mimeType.startsWith("image/") && mimeType !== "image/svg+xml";
}

/** @param {string} path */
function endingOf(path) {
  return /[^./]\.+([^./]+)$/.exec(path)?.[1].toLowerCase() ?? "";
}

/** @param {string} path */
function mimeTypeOf(path) {
  const ending = endingOf(path);
  return KINDS.find(([, endings]) => endings.split(" ").includes(ending))?.[0];
}

/** @param {Value} mimeType */
function typed(mimeType) {
  return isString(mimeType) && mimeType ? { mimeType } : {};
}

/** One character for each byte. Decoders differ on all but standard base64. @param {string} base64 */
function bytesIn(base64) {
  try {
    const bytes = atob(base64);
    if (btoa(bytes) === base64) return bytes;
  } catch {
    // It is refused below.
  }
  throw unusualFile();
}

/** Undefined if the bytes are not UTF-8. @param {string} base64 */
export function decodedText(base64) {
  const bytes = bytesIn(base64);
  const array = new Uint8Array(bytes.length).map((_, at) => bytes.charCodeAt(at));
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(array);
  } catch {
    return undefined;
  }
}

/** @param {string} text */
export function textAsBase64(text) {
  return toBase64(new TextEncoder().encode(text));
}

/** Whether it is the JSON form of a picture or a file, which would print as base64. @param {Value} value */
export function isBinary(value) {
  if (!(value instanceof Map)) return false;
  const type = value.get("type");
  if (type === "resource") return isString(fieldsOf(value.get("resource")).blob);
  const hasData = isString(value.get("data")) && isString(value.get("mimeType"));
  return hasData && (type === "image" || type === "audio");
}

/**
 * The content in an MCP block, as a message holds it. Undefined if it is not one.
 * @param {Value} block @returns {any}
 */
export function fromBlock(block) {
  const { type, text, data, mimeType, uri, name, resource, mime_type } = fieldsOf(block);
  // These are the fields of Python's classes.
  if (mime_type !== undefined && uri !== undefined) throw unusualFile();
  if (type === "text" && isString(text)) return text;
  if (type === "resource_link" && isString(uri) && isString(name)) {
    return { type, uri, name, ...typed(mimeType) };
  }
  if (type !== "resource") {
    if (!isBinary(block)) return undefined;
    bytesIn(data);
    return { type, data, ...typed(mimeType) };
  }
  const inner = fieldsOf(resource);
  const key = ["text", "blob"].find((each) => isString(inner[each]));
  if (!key || !isString(inner.uri)) return undefined;
  if (key === "blob") bytesIn(inner.blob);
  return { type, resource: { uri: inner.uri, ...typed(inner.mimeType), [key]: inner[key] } };
}

/** About how many bytes a message's content takes on the wire. @param {any} content */
export function sizeOf(content) {
  if (isString(content)) return lengthOf(content);
  const { uri, name, text, data, blob = data } = content.resource ?? content;
  if (blob === undefined) return lengthOf(text ?? uri + name);
  const padding = blob.endsWith("==") ? 2 : +blob.endsWith("=");
  return Math.floor((((blob.length / 4) * 3 - padding) * 4) / 3);
}
