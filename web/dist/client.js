// The wsserver client, for browsers and Node. It has no dependencies.
// Generated from web/client/ by `python -m tests.generate`. Do not edit.

// client/arguments.js
var SIGNATURES = [
  [/^iVBORw0KGg/, "image/png"],
  [/^\/9j\//, "image/jpeg"],
  [/^R0lGOD/, "image/gif"],
  [/^UklGR.{6}XRUJQ/, "image/webp"],
  [/^JVBERi/, "application/pdf"]
];
var SHAPES_KEY = "wsserver/shapes";
var DECIMAL = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;
var ArgumentData = class {
  /** @type {Json} */
  #root = {};
  /** @type {Promise<void>[]} One for each Blob, whose bytes cannot be had at once. */
  #reads = [];
  /** @type {Set<object>} */
  #ancestors = /* @__PURE__ */ new Set();
  /** @param {unknown} args */
  constructor(args) {
    const shapes = this.#put(this.#root, "args", args, [])?.values;
    if (shapes) this.#root.args[SHAPES_KEY] = shapes;
  }
  /** @returns {Json} Whole once `reading` has settled. */
  get value() {
    return this.#root.args;
  }
  /** Undefined if there is nothing to wait for, so that calls are still sent in their order. */
  get reading() {
    return this.#reads.length ? Promise.all(this.#reads) : void 0;
  }
  /**
   * @param {Json} holder @param {string | number} key @param {any} value @param {string[]} path
   * @returns {any} Its shape, if JSON does not say it all.
   */
  #put(holder, key, value, path) {
    const kind = kindOf(value);
    const bytes = bytesOf(value, kind);
    const form = path.length === 1 ? bytesBlock : dataUrl;
    if (bytes) holder[key] = form(toBase64(bytes));
    else if (kind === "Blob" || kind === "File") {
      holder[key] = null;
      const read = (
        /** @type {Blob} */
        value.arrayBuffer().then((buffer) => {
          holder[key] = form(toBase64(new Uint8Array(buffer)), value);
        })
      );
      read.catch(() => {
      });
      this.#reads.push(read);
    } else {
      const isWrapped = typeof value === "object" && typeof value?.toJSON === "function";
      if (kind === "Date" && Number.isNaN(value.getTime()))
        throw refusal(path, "a Date is invalid");
      const [data, shape] = this.#copy(isWrapped ? value.toJSON() : value, path);
      holder[key] = data;
      if (!isWrapped || typeof data !== "string") return shape;
      return kind === "Date" ? "datetime" : DECIMAL.test(data) ? "decimal" : "object";
    }
  }
  /** @param {any} value @param {string[]} path @returns {[data: unknown, shape?: unknown]} */
  #copy(value, path) {
    if (typeof value === "bigint") {
      return Number.isSafeInteger(Number(value)) ? [Number(value)] : [String(value), "number"];
    }
    if (typeof value === "number" && !Number.isFinite(value)) {
      throw refusal(path, `${value} is not a number that JSON has; pass null, or text`);
    }
    if (typeof value !== "object" || value === null) return [value];
    const kind = kindOf(value);
    if (["String", "Number", "Boolean"].includes(kind)) return this.#copy(value.valueOf(), path);
    if (this.#ancestors.has(value)) throw refusal(path, "a value contains itself");
    const isList = Array.isArray(value) || kind === "Set" || ArrayBuffer.isView(value);
    const entries = isList ? [...value].entries() : kind === "Map" ? value : Object.entries(value);
    if (Array.isArray(entries) && hidesItsData(value, kind, entries.length)) {
      const name = kind === "Object" && value.constructor?.name || kind;
      throw refusal(path, `this ${name} has no JSON form; pass its data`);
    }
    const copy = isList ? [] : /* @__PURE__ */ Object.create(null);
    this.#ancestors.add(value);
    const [values, keys] = [/* @__PURE__ */ Object.create(null), /* @__PURE__ */ Object.create(null)];
    for (const [key, item] of entries) {
      if (Object(key) === key) throw refusal(path, "a Map has an object as a key");
      if (key in copy) throw refusal(path, "two keys of a Map have the same text");
      const shape = this.#put(copy, key, item, [...path, String(key)]);
      if (shape) values[key] = shape;
      if (!isList && typeof key !== "string") keys[key] = "json";
    }
    this.#ancestors.delete(value);
    if (Object.keys(keys).length) return [copy, { values, keys }];
    if (!Object.keys(values).length) return [copy];
    return [copy, isList ? shapeOfList(values, copy.length) : { values }];
  }
};
function refusal(path, problem) {
  return new TypeError(`In ${path.join(".") || "the arguments"}, ${problem}`);
}
function shapeOfList(shapes, length) {
  const indexes = /* @__PURE__ */ new Map();
  const of = Array.from({ length }, (_, at) => {
    const text = JSON.stringify(shapes[at] ?? null);
    if (!indexes.has(text)) indexes.set(text, indexes.size);
    return indexes.get(text);
  });
  const items = [...indexes.keys()].map((text) => JSON.parse(text));
  return items.length > 1 ? { items, of } : { items };
}
function hidesItsData(value, kind, fieldCount) {
  const isStream = Symbol.asyncIterator in value || typeof value.pipe === "function";
  if (isStream || kind === "Promise") return true;
  return !fieldCount && (kind !== "Object" || inheritsMembers(value));
}
function inheritsMembers(value) {
  const parent = Object.getPrototypeOf(value);
  if (!parent || !Object.getPrototypeOf(parent)) return false;
  return Reflect.ownKeys(parent).some((key) => key !== "constructor") || inheritsMembers(parent);
}
function kindOf(value) {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}
function bytesOf(value, kind) {
  if (kind === "ArrayBuffer") return new Uint8Array(value);
  if (kind !== "Uint8Array" && kind !== "DataView") return void 0;
  return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
}
function toBase64(bytes) {
  const step = 3 * 4096;
  let encoded = "";
  for (let at = 0; at < bytes.length; at += step) {
    encoded += btoa(Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + step)));
  }
  return encoded;
}
function bytesBlock(blob, { name, type } = {}) {
  const uri = name ? `wsserver:///${encodeURIComponent(name)}` : "wsserver:bytes";
  return { type: "resource", resource: { uri, ...type && { mimeType: type }, blob } };
}
function dataUrl(base64, { type } = {}) {
  const sniffed = SIGNATURES.find(([start]) => start.test(base64))?.[1];
  return `data:${sniffed ?? (type || "application/octet-stream")};base64,${base64}`;
}

// client/callbacks.js
function notify(callback, value) {
  try {
    callback(value);
  } catch (error) {
    queueMicrotask(() => {
      throw error;
    });
  }
}
var Delivery = class {
  /** @type {string | undefined} It is sent to the server, so it holds no error's message. */
  failure;
  #subject;
  #onSettled;
  #started = 0;
  #running = 0;
  /** @param {string} subject @param {() => void} onSettled */
  constructor(subject, onSettled) {
    this.#subject = subject;
    this.#onSettled = onSettled;
  }
  get isBusy() {
    return this.#running > 0;
  }
  /**
   * An async callback has had its value once its promise settles. What it throws stays uncaught.
   * @template Value
   * @param {(value: Value) => unknown} callback @param {Value} value
   * @param {string} [failure] The outcome even if the callback succeeds.
   */
  deliver(callback, value, failure) {
    const number = ++this.#started;
    const settle = (outcome) => {
      if (number === this.#started) this.failure = outcome && `${this.#subject}: ${outcome}`;
      this.#running--;
      this.#onSettled();
    };
    const fail = (error) => {
      settle(
        `a callback threw ${error instanceof Error ? `${error.name}`.slice(0, 80) : "a value"}`
      );
      throw error;
    };
    this.#running++;
    notify(() => {
      try {
        Promise.resolve(callback(value)).then(() => settle(failure), fail);
      } catch (error) {
        fail(error);
      }
    }, void 0);
  }
};
function sleep(milliseconds, signal) {
  return new Promise((resume) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resume(void 0);
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : Math.max(milliseconds, 0));
    signal?.addEventListener("abort", wake);
  });
}

// client/generated/methods.ts
var RELEASE = "0.3.0";
var MAX_ROLLOUT_LABELS = 1e3;
var METHOD_NOT_FOUND = -32601;
var ERROR_CODES = {
  InvalidArguments: -32602,
  InvalidPrompt: 4022,
  Unauthorized: 4001,
  Forbidden: 4003,
  Conflict: 4009,
  BreakingChange: 4012,
  Untested: 4028,
  ApprovalRequired: 4023,
  ModelError: 5002,
  LimitExceeded: 4013,
  Unavailable: 5003,
  TimedOut: 5004,
  ProtocolError: -32600,
  InternalError: -32603
};
var REPEATABLE = /* @__PURE__ */ new Set([
  "prompts/get",
  "prompts/list",
  "completion/complete",
  "tools/list",
  "tools/call",
  "initialize",
  "ping",
  "server/discover",
  "notifications/initialized",
  "notifications/cancelled",
  "wsserver/authenticate",
  "wsserver/status",
  "wsserver/report",
  "wsserver/clients",
  "wsserver/rollout",
  "wsserver/stats",
  "wsserver/revisions",
  "wsserver/compare",
  "wsserver/pull",
  "wsserver/history",
  "wsserver/diff",
  "wsserver/ancestor",
  "wsserver/archived",
  "wsserver/source",
  "wsserver/missing",
  "wsserver/changed",
  "wsserver/preview",
  "wsserver/suites",
  "wsserver/outcomes",
  "wsserver/comparison",
  "wsserver/upload",
  "wsserver/push",
  "wsserver/publish",
  "wsserver/promote",
  "wsserver/rollback",
  "wsserver/revert",
  "wsserver/unlabel",
  "wsserver/archive",
  "wsserver/proposals",
  "wsserver/proposal",
  "wsserver/approve",
  "wsserver/reject"
]);
var WRITE_PARAMS = {
  "wsserver/push": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "pulled", "folder", "place", "files", "prompts", "manifest", "label", "prefixes", "prune", "git"],
  "wsserver/publish": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "name", "text", "label", "base", "preferLabel", "basedOn", "merged"],
  "wsserver/promote": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "from", "name", "label", "share", "guard", "prune"],
  "wsserver/rollback": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "name", "label"],
  "wsserver/revert": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "target", "label", "prune"],
  "wsserver/unlabel": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "name", "label"],
  "wsserver/archive": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "name"],
  "wsserver/approve": ["id", "message", "plan", "dryRun", "writeId"]
};

// client/errors.js
var OPTION_OF_FLAG = {
  "--prefix": "prefixes: [\u2026]",
  "--token": "connect(url, { token })"
};
function withOptions(message) {
  return message.replace(
    /\bpass (?:((?: ?--accept [\w-]+)+)|(--[\w-]+))/g,
    (advice, accepts, flag) => {
      const codes = accepts?.match(/(?<=--accept )[\w-]+/g);
      const option = codes ? `accept: ["${codes.join('", "')}"]` : OPTION_OF_FLAG[flag];
      return option ? `${advice} (in JavaScript, ${option})` : advice;
    }
  );
}
var WsserverError = class extends Error {
  /** @param {{code: number, message: string, data?: any, kind?: string}} error */
  constructor({ code, message, data, kind }) {
    super(message && withOptions(message));
    this.code = code;
    this.data = data;
    this.findings = data?.findings ?? [];
    this.proposal = data?.proposal;
    const [ofCode] = Object.entries(ERROR_CODES).find(([, each]) => each === code) ?? [];
    this.name = kind ?? ofCode ?? "ProtocolError";
  }
};
function clientError(kind, message) {
  return new WsserverError({ code: ERROR_CODES[kind], message });
}
function inDoubt(cause) {
  if (cause.data?.inDoubt) return cause;
  const code = cause.name === "TimedOut" ? cause.code : ERROR_CODES.Unavailable;
  const message = `In doubt: the history will show if this write was made. ${cause.message}`;
  return new WsserverError({ code, message, data: { inDoubt: true } });
}
function unwrap({ result, error }) {
  if (error) throw new WsserverError(error);
  return result;
}
function isTemporary({ name, data }) {
  return ["Unavailable", "TimedOut"].includes(name) || Boolean(data?.retryAfter);
}

// client/conversions/parts.js
var PDF = "application/pdf";
var ROLES = ["system", "developer", "user", "assistant"];
var Untranslatable = class extends Error {
};
function atMessage(target, index, action) {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof Untranslatable)) throw error;
    throw new TypeError(`messages[${index}]: ${target.name} takes no ${error.message}`);
  }
}
function isString(value) {
  return typeof value === "string";
}
function isRecord(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
function textPart(text) {
  return { kind: "text", text };
}
function isCall(part) {
  return part?.kind === "call";
}
function refusalOf({ kind, url, mimeType, base64 }, role) {
  const reference = `${kind} given by ${url ? "URL" : "an OpenAI file id"}`;
  let what = base64 === void 0 ? reference : mimeType || "binary content";
  if (what.startsWith("text/") && role === "user") what += " that is not UTF-8";
  return new Untranslatable(`${what} in ${role === "assistant" ? "an" : "a"} ${role} message`);
}
function onlyText(parts) {
  return parts.length > 1 ? void 0 : parts.length ? parts[0].text : "";
}

// client/conversions/reader.js
var BOOKKEEPING = [
  ...["type", "id", "status", "phase", "index", "annotations", "citations", "logprobs", "_meta"],
  ...["parsed", "parsed_arguments", "parsed_output", "cache_control", "prompt_cache_breakpoint"]
];
var REASONING_KEYS = ["reasoning", "reasoning_content", "reasoning_details", "thinking_blocks"];
var REASONING_TYPES = ["reasoning", "thinking", "redacted_thinking"];
var SIGNATURE_KEYS = ["thought_signature", "extra_content", "provider_specific_fields"];
var TEXT_TYPE = /^(text\/.*|application\/(.*[+-])?(json|xml|yaml))$/;
var DATA_URL = /^data:([^;,]*)[^,]*;base64,/i;
function readEntry(entry, dropReasoning) {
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
function* readMessage(entry, dropReasoning) {
  const { role, content, refusal: refusal3 } = entry;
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
  if (isString(refusal3)) yield textPart(refusal3);
  for (const call of blocksOf(entry.tool_calls)) {
    const fields = [call?.function, call?.custom].find(isRecord);
    if (fields) checkKeys(withoutSignature(call, dropReasoning), "function", "custom");
    yield readCall(call?.id, fields ?? {}, fields === call?.custom);
  }
}
function readCall(callId, fields, isCustom) {
  const key = isCustom ? "input" : "arguments";
  checkKeys(fields, "call_id", "name", key);
  const { name, [key]: input } = fields;
  if (!(isString(callId) && isString(name) && isString(input))) {
    throw new Untranslatable("tool call without an id, a name and arguments");
  }
  return { kind: "call", callId, name, input, isCustom };
}
function readToolResult(block) {
  checkKeys(block, "tool_use_id", "content", "is_error");
  const { tool_use_id: callId, status, cache_control: cacheControl } = block;
  if (status === "running") throw new Untranslatable("result of a tool that is still running");
  const isError = Boolean(block.is_error) || status === "failed";
  return { kind: "result", callId, content: readBlocks(block.content), isError, cacheControl };
}
function blocksOf(content) {
  if (isString(content)) return [{ type: "text", text: content }];
  return content == null ? [] : [content].flat();
}
function readBlocks(content) {
  return blocksOf(content).flatMap(readBlock);
}
function readBlock(block) {
  if (!isString(block?.type)) {
    throw new Untranslatable("content that is neither text nor parts with a type");
  }
  const parts = block.type === "document" ? readDocument(block) : asTextIfDocument(readTextOrMedia(block));
  parts[parts.length - 1].cacheControl = block.cache_control;
  return parts;
}
function asTextIfDocument(part) {
  const { kind, mimeType = "", base64, title } = part;
  if (kind !== "file" || base64 === void 0 || !TEXT_TYPE.test(mimeType)) return [part];
  try {
    const bytes = Uint8Array.from(atob(base64), (each) => each.charCodeAt(0));
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    return text.includes("\0") ? [part] : [...title ? [title] : [], text].map(textPart);
  } catch {
    return [part];
  }
}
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
function filenameIn(uri) {
  const name = uri.includes("/") ? uri.slice(uri.lastIndexOf("/") + 1) : void 0;
  try {
    return name && decodeURIComponent(name);
  } catch {
    return name;
  }
}
function readDocument(block) {
  checkKeys(block, "source", "title", "context");
  const { source } = block;
  const [title, context] = [block.title, block.context].map((each) => String(each || ""));
  const content = source?.type === "text" ? source.data : source?.content;
  if (content !== void 0) {
    const body = readBlocks(content);
    const notes = [title, context].filter(Boolean).map(textPart);
    return [...notes, ...body.length ? body : [textPart("")]];
  }
  const filename = title && (/\.pdf$/i.test(title) ? title : `${title}.pdf`);
  const file = fromSource({ kind: "file", filename, title }, source);
  return context ? [textPart(context), file] : [file];
}
function fromSource(media, source) {
  if (source?.type === "base64" && isString(source.media_type) && isString(source.data)) {
    return { ...media, mimeType: source.media_type, base64: source.data };
  }
  if (source?.type === "url" && isString(source.url)) return atUrl(media, source.url);
  throw new Untranslatable(`${media.kind} from Anthropic's file store, or with no source`);
}
function readOpenAIFile({ filename, file_id: id, file_url: url, file_data: data }) {
  const media = { kind: "file", filename, title: filename };
  if (isString(id)) return { ...media, openAIFileId: id };
  if (isString(url)) return byMimeType(atUrl(media, url));
  if (!isString(data)) throw new Untranslatable("file without data, a URL or an id");
  if (DATA_URL.test(data)) return byMimeType(atUrl(media, data));
  return { ...media, mimeType: data.startsWith("JVBERi") ? PDF : void 0, base64: data };
}
function atUrl(media, url) {
  const found = DATA_URL.exec(url);
  if (found)
    return { ...media, mimeType: found[1].toLowerCase(), base64: url.slice(found[0].length) };
  if (/^data:/i.test(url)) throw new Untranslatable("data URL that is not base64");
  return { ...media, url };
}
function byMimeType(media) {
  const [kind] = String(media.mimeType).split("/");
  return kind === "image" || kind === "audio" ? { ...media, kind } : media;
}
function checkKeys(fields, ...translated) {
  for (const [key, value] of Object.entries(fields)) {
    if (isEmpty(value) || key === "caller" && value.type === "direct") continue;
    if (!translated.includes(key) && !BOOKKEEPING.includes(key))
      throw new Untranslatable(`'${key}'`);
  }
}
function withoutSignature(fields, dropReasoning) {
  const all = Object.entries(fields);
  const kept = all.filter((each) => !(SIGNATURE_KEYS.includes(each[0]) && isSignature(each)));
  if (kept.length < all.length) checkReasoning(dropReasoning);
  return Object.fromEntries(kept);
}
function isSignature([key, value]) {
  const inner = isRecord(value) ? Object.entries(value) : [];
  if (inner.length === 1) return isSignature(inner[0]);
  return /^thought_signatures?$/.test(key) && !isEmpty(value);
}
function checkReasoning(dropReasoning) {
  if (dropReasoning) return;
  throw new Untranslatable("reasoning from another API; to leave it out, pass dropReasoning: true");
}
function isEmpty(value) {
  return !value || typeof value === "object" && !Object.keys(value).length;
}

// client/conversions/turns.js
var MEDIA_TYPES = [
  ...["image", "document", "image_url", "file"],
  ...["input_image", "input_file", "input_audio"]
];
function toTurns(messages, target, { dropReasoning = false } = {}) {
  const turns = [];
  const turnOfCall = /* @__PURE__ */ new Map();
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
function keepOrder(turns) {
  for (const [at, following] of turns.slice(1).entries()) {
    const turn = turns[at];
    const areCalls = [turn, following].every(({ own }) => own?.type === "function_call");
    if (!areCalls && following.own?.role !== "tool") continue;
    const later = turn.results.findIndex(({ index = 0 }) => index > following.index);
    if (later >= 0) following.results = [...turn.results.splice(later), ...following.results];
  }
}
function readTurn(index, message, target, dropReasoning) {
  const { cache_control: given, ...entry } = entryOf(message);
  const marked2 = given ?? (message.cache ? { type: "ephemeral" } : void 0);
  const cacheControl = target.hasBreakpoints ? marked2 : void 0;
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
  const parts = read.filter(({ text }) => role !== "assistant" || text?.trim() !== "").map((part) => ({ ...part, index }));
  if (!parts.length) return { ...turn, role, cacheControl };
  parts[parts.length - 1].cacheControl ??= cacheControl;
  return { ...turn, role, parts };
}
function entryOf({ role, content, original }) {
  if (!original) return { role, content: isString(content) ? content : [content] };
  const isWholeResponse = original.type === "message" && "model" in original;
  return isWholeResponse ? { role: original.role, content: original.content } : original;
}
function continues(last, turn) {
  const isTranslated = [last, turn].every(
    ({ role, parts }) => role === "assistant" && parts.length
  );
  return isTranslated && !last.results.length && [last.parts.at(-1), ...turn.parts].some(isCall);
}
function callIdsOf({ own, role, parts }) {
  if (!own || role !== "assistant") return parts.filter(isCall).map(({ callId }) => callId);
  const calls = [own.tool_calls, own.content].filter(Array.isArray).flat();
  return [...calls.map((call) => call?.id), own.call_id].filter(isString);
}
function apisOf(part) {
  const type = part?.type;
  if (!isString(type)) return [];
  if (type === "text" && "citations" in part) return ["anthropic"];
  if (type === "text") return "prompt_cache_breakpoint" in part ? ["chat"] : ["chat", "anthropic"];
  if (type === "refusal") return ["chat", "responses"];
  if (type === "file" || type === "input_audio" && "input_audio" in part) return ["chat"];
  if (["resource", "resource_link", "audio"].includes(type)) return [];
  if (type === "image" && "mimeType" in part) return [];
  if (type.endsWith("_url")) return ["chat"];
  return /^(input|output)_/.test(type) ? ["responses"] : ["anthropic"];
}
function hasContentOf(api, { role, content }) {
  if (!Array.isArray(content)) return isString(content);
  if (!content.length || !content.every((part) => apisOf(part).includes(api))) return false;
  return role === "user" || !content.some(({ type }) => MEDIA_TYPES.includes(type));
}

// client/conversions/anthropic.js
var OTHER_ENDINGS = `png jpg jpeg gif webp svg wav mp3 m4a ogg flac txt md csv html json xml yaml yml
  doc docx odt rtf pages epub tex rst markdown htm eml msg xls xlsx xlsm ods numbers tsv parquet
  ppt pptx odp key jsonl ndjson toml ini log sql ipynb ics vcf srt vtt py js ts java c cpp h cs go rs
  rb sh css zip tar gz tgz 7z rar mp4 mov webm avi mkv aac opus`.split(/\s+/);
var ANTHROPIC_MIME_TYPES = {
  image: ["image/jpeg", "image/png", "image/gif", "image/webp"],
  file: [PDF]
};
var ANTHROPIC = {
  name: "Anthropic's API",
  hasBreakpoints: true,
  isOwn(entry) {
    const isTurn = Object.keys(entry).length === 2 && ["user", "assistant"].includes(entry.role);
    return isTurn && hasContentOf("anthropic", entry);
  }
};
function toAnthropic(messages, options) {
  const [system, written] = [[], []];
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
      const isPrefill = own && role === "assistant" && turn.index === messages.length - 1;
      if (results.length && message.content[0]?.type === "tool_result") {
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
    atMessage(ANTHROPIC, lastSaid, () => {
      throw new Untranslatable("blank last message from the user");
    });
  }
  if (!system.length) return { messages: written };
  const isCached = system.some((block) => block.cache_control);
  const joined = system.map(({ text }) => text).join("\n\n");
  return { system: isCached ? withoutBlanks(system) : joined, messages: written };
}
function renameRepeatedCalls(turns) {
  const seen = /* @__PURE__ */ new Set();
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
function anthropicMessage(role, parts) {
  const blocks = withoutBlanks(anthropicBlocks(parts, role));
  const isPlain = blocks.length === 1 && blocks[0].type === "text" && !blocks[0].cache_control;
  return { role, content: isPlain ? blocks[0].text : blocks };
}
function ownMessage(entry) {
  return isString(entry.content) ? entry : { ...entry, content: withoutBlanks(entry.content) };
}
function isBlank({ content }) {
  return !(isString(content) ? content.trim() : content)?.length;
}
function withoutBlanks(blocks) {
  const kept = [];
  for (const block of blocks) {
    const isBlankText = block?.type === "text" && isString(block.text) && !block.text.trim();
    if (isBlankText) markLast(kept, block.cache_control);
    else kept.push(block?.type === "tool_result" ? resultWithoutBlanks(block) : block);
  }
  return kept;
}
function resultWithoutBlanks(result) {
  const { content, is_error: isError } = result;
  const kept = Array.isArray(content) ? { ...result, content: withoutBlanks(content) } : result;
  return isError && isBlank(kept) ? { ...kept, content: "Error" } : kept;
}
function withBreakpoint(message, cacheControl) {
  if (isBlank(message)) return message;
  const content = blocksOf(message.content);
  markLast(content, cacheControl);
  return { ...message, content };
}
function markLast(blocks, cacheControl) {
  const at = blocks.findLastIndex(({ type }) => !REASONING_TYPES.includes(type));
  if (!cacheControl || at < 0) return;
  blocks[at] = { ...blocks[at], cache_control: blocks[at].cache_control ?? cacheControl };
}
function anthropicBlocks(parts, role) {
  return parts.map((part) => atMessage(ANTHROPIC, part.index, () => anthropicBlock(part, role)));
}
function anthropicBlock(part, role) {
  const { kind, text, name, callId = "", content = [], cacheControl } = part;
  const id = callId.replace(
    /[^a-zA-Z0-9_-]/gu,
    (found) => `_${found.codePointAt(0)?.toString(16)}_`
  );
  let block;
  if (kind === "text") block = { type: "text", text };
  else if (kind === "call") block = { type: "tool_use", id, name, input: parseInput(part) };
  else if (kind === "result") {
    const plain = content.some((each) => each.cacheControl) ? void 0 : onlyText(content);
    const written = plain ?? content.map((each) => anthropicBlock(each, "tool"));
    block = { type: "tool_result", tool_use_id: id, ...written && { content: written } };
    if (part.isError) block.is_error = true;
  } else block = anthropicMedia(part, role);
  return cacheControl ? { ...block, cache_control: cacheControl } : block;
}
function anthropicMedia(media, role) {
  const { kind, url, mimeType = "", base64: data, title } = media;
  const mimeTypes = ANTHROPIC_MIME_TYPES[kind];
  const isTaken = mimeTypes && (url || mimeTypes.includes(mimeType));
  if (!isTaken || role !== "user" && role !== "tool") throw refusalOf(media, role);
  const path = url?.split(/[?#]/, 1)[0].replace(/^[^/]*\/\/[^/]*/, "");
  if (kind === "file" && url && [path, media.filename].some(rulesOutPdf)) {
    throw new Untranslatable("file given by URL that is not a PDF");
  }
  const source = url ? { type: "url", url } : { type: "base64", media_type: mimeType, data };
  if (kind === "image") return { type: "image", source };
  return { type: "document", source, ...title && { title } };
}
function rulesOutPdf(name) {
  return OTHER_ENDINGS.some((ending) => String(name).toLowerCase().endsWith(`.${ending}`));
}
function parseInput({ name, input = "", isCustom }) {
  if (isCustom) throw new Untranslatable("call of a custom tool, whose input is free text");
  let parsed2;
  try {
    parsed2 = JSON.parse(input.trim() || "{}");
  } catch {
  }
  const tokens = parsed2 ? input.match(/"[^"\\]*(?:\\.[^"\\]*)*"|\d[\d.eE+-]*/g) ?? [] : [];
  if (!isRecord(parsed2) || tokens.some((token) => Number(token) === Infinity)) {
    throw new Untranslatable(`call of '${name}' whose arguments are not a JSON object`);
  }
  if (tokens.some((token) => /^\d+$/.test(token) && !Number.isSafeInteger(Number(token)))) {
    throw new Untranslatable(`call of '${name}' with an integer that JavaScript would round`);
  }
  return parsed2;
}

// client/conversions/openai.js
var RESPONSES_MESSAGE_KEYS = ["role", "content", "type", "id", "status", "phase"];
var CHAT_AUDIO_FORMATS = {
  "audio/wav": "wav",
  "audio/x-wav": "wav",
  "audio/mpeg": "mp3",
  "audio/mp3": "mp3"
};
var CHAT = {
  name: "OpenAI's API",
  isOwn(entry) {
    const { role, content } = entry;
    if ("type" in entry || "status" in entry || "phase" in entry) return false;
    if ((role === "assistant" || role === "function") && content == null) return true;
    const isResult = role === "function" || role === "tool" && "tool_call_id" in entry;
    return (ROLES.includes(role) || isResult) && hasContentOf("chat", entry);
  }
};
function toOpenAI(messages, options) {
  return toTurns(messages, CHAT, options).flatMap(({ own, role, parts, results }) => [
    ...own || parts.length ? [own ?? chatMessage(role, parts)] : [],
    ...results.map((result) => ({
      role: "tool",
      tool_call_id: result.callId,
      content: chatContent(contentWithError(result), "tool", result.index)
    }))
  ]);
}
function chatMessage(role, parts) {
  const calls = parts.filter(isCall).map(({ callId: id, name, input, isCustom }) => {
    if (isCustom) return { id, type: "custom", custom: { name, input } };
    return { id, type: "function", function: { name, arguments: input } };
  });
  const said = parts.filter((part) => !isCall(part));
  const content = said.length ? chatContent(said, role) : null;
  return calls.length ? { role, content, tool_calls: calls } : { role, content };
}
function chatContent(parts, role, index) {
  return onlyText(parts) ?? parts.map((part) => atMessage(CHAT, index ?? part.index, () => chatPart(part, role)));
}
function chatPart(part, role) {
  const { kind, text, mimeType = "", base64, openAIFileId, detail } = part;
  if (kind === "text") return { type: "text", text };
  if (role !== "user") throw refusalOf(part, role);
  if (kind === "image" && !openAIFileId) {
    return { type: "image_url", image_url: { url: urlOf(part), ...detail && { detail } } };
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
var RESPONSES = {
  name: "OpenAI's Responses API",
  isOwn(entry) {
    if (!("role" in entry) || entry.type === "additional_tools") return true;
    if (!ROLES.includes(entry.role) || !hasContentOf("responses", entry)) return false;
    if (entry.type === "message") return true;
    if (entry.content[0]?.type === "refusal") return false;
    return Object.keys(entry).every((key) => RESPONSES_MESSAGE_KEYS.includes(key));
  }
};
function toOpenAIResponses(messages, options) {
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
function responsesItems({ index, role, parts }) {
  if (role !== "assistant") {
    return parts.length ? [{ role, content: responsesContent(parts, role, index) }] : [];
  }
  return parts.map((part) => {
    const { callId: call_id, name, input } = part;
    if (!isCall(part)) return { role, content: responsesContent([part], role, part.index) };
    if (part.isCustom) return { type: "custom_tool_call", call_id, name, input };
    return { type: "function_call", call_id, name, arguments: input };
  });
}
function responsesContent(parts, role, index) {
  const write2 = () => parts.map((part) => responsesPart(part, role));
  return onlyText(parts) ?? atMessage(RESPONSES, index, write2);
}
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
function urlOf({ url, mimeType, base64 }) {
  return base64 === void 0 ? url : `data:${mimeType};base64,${base64}`;
}
function contentWithError({ content = [], isError }) {
  if (!isError) return content;
  if (content[0]?.kind !== "text") return [textPart("Error"), ...content];
  return [textPart(`Error: ${content[0].text}`), ...content.slice(1)];
}

// client/requests/ai-sdk-replies.js
function isReasoned(api, { id, type, role, content }) {
  const types = Array.isArray(content) ? content.map((block) => block?.type) : [void 0];
  if (api === "anthropic") {
    return role === "assistant" && types.some((each) => /^(redacted_)?thinking$/.test(each));
  }
  if (api !== "openai-responses" || !isString(id)) return false;
  if (type === "message") return types.every((each) => each === "output_text");
  return type === "reasoning" || type === "function_call";
}
function reasonedParts(entry, keepsId) {
  const item = { itemId: keepsId ? entry.id : void 0, phase: entry.phase ?? void 0 };
  return (
    /** @type {Json[]} */
    (entry.role ? entry.content : [entry]).flatMap((block) => {
      const { type, text, name, signature, data, cache_control: cacheControl } = block ?? {};
      const withOptions2 = (part, anthropic, openai) => ({
        ...part,
        providerOptions: {
          anthropic: { cacheControl, ...anthropic },
          openai: { ...item, ...openai }
        }
      });
      const call = (toolCallId, input) => withOptions2({ type: "tool-call", toolCallId, toolName: name, input });
      const thought = (text2 = "") => ({ type: "reasoning", text: text2 });
      if (type === "text" || type === "output_text") {
        return text.trim() ? withOptions2({ type: "text", text }) : [];
      }
      if (type === "thinking") return withOptions2(thought(block.thinking), { signature });
      if (type === "redacted_thinking") return withOptions2(thought(), { redactedData: data });
      if (type === "tool_use") return call(block.id, block.input ?? {});
      if (type === "function_call") return call(block.call_id, inputOf(name, block.arguments));
      if (type !== "reasoning" || block.content?.length) {
        throw new Untranslatable(`'${type}' part like this one`);
      }
      const encrypted = { reasoningEncryptedContent: block.encrypted_content };
      const summaries = (
        /** @type {Json[]} */
        block.summary?.length ? block.summary : [{}]
      );
      return summaries.map((summary) => withOptions2(thought(summary.text), {}, encrypted));
    })
  );
}
function inputOf(name, input) {
  try {
    const parsed2 = JSON.parse(input?.trim() || "{}");
    if (isRecord(parsed2)) return parsed2;
  } catch {
  }
  throw new Untranslatable(`call of '${name}' whose arguments are not a JSON object`);
}

// client/requests/ai-sdk-messages.js
var INSTRUCTIONS = ["system", "developer"];
function toAiSdkMessages(messages, api, dropReasoning) {
  const isAnthropic = api === "anthropic";
  const isOwn = (entry) => isReasoned(api, entry);
  const isTaken = ({ text }) => !isAnthropic || text?.trim() !== "";
  const target = { name: "The AI SDK", isOwn, hasBreakpoints: isAnthropic };
  const [instructions, written] = [[], []];
  const toolNames = /* @__PURE__ */ new Map();
  for (const turn of toTurns(messages, target, { dropReasoning })) {
    const { own, role, index, results, cacheControl } = turn;
    const isSystem = INSTRUCTIONS.includes(role);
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
    const content = results.map(
      (result) => atMessage(
        target,
        result.index,
        () => resultOf(result, toolNames.get(result.callId), isTaken)
      )
    );
    if (content.length) written.push({ role: "tool", content });
  }
  if (!written.length) throw new TypeError("ai-sdk needs a user message, and this prompt has none");
  return {
    ...instructions.length > 0 && { instructions },
    messages: written,
    ...written.some(({ role }) => role === "system") && { allowSystemInMessages: true }
  };
}
function addReasoned(written, entry) {
  const last = written.at(-1);
  if (last?.role !== "assistant") written.push({ role: "assistant", content: [] });
  const content = written[written.length - 1].content;
  const hasReasoning = [entry, ...content].some(({ type }) => type === "reasoning");
  content.push(...reasonedParts(entry, hasReasoning));
}
function marked(cacheControl) {
  return cacheControl && { providerOptions: { anthropic: { cacheControl } } };
}
function systemMessage(part) {
  if (part.kind !== "text") throw refusalOf(part, "system");
  return { role: "system", content: part.text, ...marked(part.cacheControl) };
}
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
    ...filename && { filename },
    providerOptions: { anthropic: { cacheControl, title }, openai: { imageDetail: detail } }
  };
}
function dataOf({ base64, mimeType, url, openAIFileId }) {
  if (base64 !== void 0) return mimeType ? { type: "data", data: base64 } : void 0;
  if (openAIFileId) return { type: "reference", reference: { openai: openAIFileId } };
  return url && URL.canParse(url) ? { type: "url", url: new URL(url) } : void 0;
}
function resultOf({ callId, content: all = [], isError, cacheControl }, toolName, isTaken) {
  const content = all.filter(isTaken);
  if (!toolName) throw new Untranslatable("tool result that answers no call");
  const media = content.find(({ kind }) => kind !== "text");
  if (isError && media) throw refusalOf(media, "failed tool's");
  const text = isError ? content.map((p) => p.text).join("\n\n") || "Error" : onlyText(content);
  const output = text === void 0 ? { type: "content", value: content.map((part) => partOf(part, "tool")) } : { type: isError ? "error-text" : "text", value: text };
  const mark = cacheControl ?? all.find((part) => part.cacheControl)?.cacheControl;
  return { type: "tool-result", toolCallId: callId, toolName, output, ...marked(mark) };
}

// client/requests/schemas.js
var FORMATS = "date-time time date duration email hostname ipv4 ipv6 uuid".split(" ");
var TYPING = ["type", "anyOf", "$ref"];
var NAMED = ["properties", "$defs", "definitions"];
var LISTING = ["anyOf", "oneOf", "allOf", "prefixItems"];
var OF_BOTH = [...TYPING, ...NAMED, "title", "description", "enum", "const", "items", "required"];
var OF_OPENAI = [
  ...OF_BOTH,
  ...["$schema", "additionalProperties", "format", "pattern", "minItems", "maxItems", "multipleOf"],
  ...["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"]
];
var OF_ANTHROPIC = [...OF_BOTH, "allOf", "default"];
var DEFINITION = /^#(\/(\$defs|definitions)\/[^/]+)?$/;
var LOOKAROUND = /\(\?<?[=!]/;
var BEYOND_ANTHROPIC = /\(\?<?[=!]|\\[1-9bB]/;
var NEVER_STRICT = ["oneOf", "allOf", "not", "if", "dependentRequired", "dependentSchemas"];
var MOST_LEVELS = 10;
var MOST_ENTRIES = { enum: 1e3, properties: 5e3 };
function isStrict(schema) {
  const isSmall = Object.entries(MOST_ENTRIES).every(([key, most]) => count(schema, key) <= most);
  return isSmall && schema.type === "object" && !("anyOf" in schema) && isStrictAt(schema, 1);
}
function neverStrict(schema) {
  for (const each of schemasIn(schema, NAMED)) {
    const key = NEVER_STRICT.find((key2) => key2 in each);
    if (key) return `'${key}'`;
    if (!hasType(each, "object")) continue;
    if (each.additionalProperties !== false) {
      return "an object that lacks `additionalProperties: false`";
    }
    const required = new Set(listOf(each.required));
    const name = Object.keys(recordOf(each.properties)).find((name2) => !required.has(name2));
    if (name !== void 0) return `the optional property '${name}'`;
  }
  return void 0;
}
function schemasIn(schema, named) {
  if (!isRecord(schema)) return [];
  const inner = [
    ...named.flatMap((key) => Object.values(recordOf(schema[key]))),
    ...LISTING.flatMap((key) => listOf(schema[key])),
    ...[schema.items, schema.additionalProperties]
  ];
  return [schema, ...inner.flatMap((each) => schemasIn(each, named))];
}
function isRecursive(schema) {
  const [entered, left] = [/* @__PURE__ */ new Set(), /* @__PURE__ */ new Set()];
  function loops(reference) {
    if (entered.has(reference)) return !left.has(reference);
    entered.add(reference);
    const held = schemasIn(follow(schema, reference), ["properties"]);
    if (held.some((each) => "$ref" in each && loops(each.$ref))) return true;
    left.add(reference);
    return false;
  }
  return loops("#");
}
function follow(root, reference) {
  const [start, ...keys] = decodeURIComponent(reference).split("/");
  if (start !== "#") return void 0;
  return keys.reduce((at, key) => at?.[key.replaceAll("~1", "/").replaceAll("~0", "~")], root);
}
function count(value, key) {
  const entries = (of) => of && typeof of === "object" ? Object.values(of) : [];
  return entries(value).reduce((sum, each) => sum + count(each, key), entries(value?.[key]).length);
}
function isStrictAt(schema, level) {
  if (!isRecord(schema) || !TYPING.some((key) => key in schema)) return false;
  const keys = Object.keys(schema);
  if (!keys.every((key) => OF_OPENAI.includes(key))) return false;
  if ("$ref" in schema) return keys.length === 1 && DEFINITION.test(schema.$ref);
  const isObject = hasType(schema, "object");
  if (isObject) {
    if (!isRecord(schema.properties) || schema.additionalProperties !== false) return false;
    const [names, required] = [Object.keys(schema.properties), new Set(listOf(schema.required))];
    const areRequired = names.length === required.size && names.every((n) => required.has(n));
    if (!areRequired || level > MOST_LEVELS) return false;
  }
  const inner = [
    ...NAMED.flatMap((key) => Object.values(recordOf(schema[key]))),
    ...listOf(schema.anyOf),
    ...hasType(schema, "array") ? [schema.items] : []
  ];
  return FORMATS.includes(schema.format ?? "date") && !LOOKAROUND.test(schema.pattern) && inner.every((each) => isStrictAt(each, isObject ? level + 1 : level));
}
function forAnthropic(schema, openObject) {
  if (!isRecord(schema)) return schema;
  const parts = [schema, ...listOf(schema.allOf).map(recordOf)];
  if (parts.filter((part) => "properties" in part || "$ref" in part).length > 1) throw openObject();
  const fitted2 = (inner) => forAnthropic(inner, openObject);
  const [kept, described] = [{}, /* @__PURE__ */ Object.create(null)];
  for (const [key, value] of Object.entries(schema)) {
    if (NAMED.includes(key)) {
      const entries = Object.entries(recordOf(value));
      kept[key] = Object.fromEntries(entries.map(([name, each]) => [name, fitted2(each)]));
    } else if (["anyOf", "oneOf", "allOf"].includes(key)) {
      kept[key === "oneOf" ? "anyOf" : key] = listOf(value).map(fitted2);
    } else if (key === "items") kept[key] = fitted2(value);
    else if (anthropicTakes(key, value)) kept[key] = value;
    else if (!["$schema", "$id", "additionalProperties"].includes(key)) described[key] = value;
  }
  if (hasType(schema, "object")) {
    if ((schema.additionalProperties ?? !("properties" in schema)) !== false) throw openObject();
    kept.additionalProperties = false;
  }
  if (Object.keys(described).length) {
    kept.description = `${kept.description ?? ""}

${JSON.stringify(described)}`.trimStart();
  }
  return kept;
}
function anthropicTakes(key, value) {
  if (key === "format") return value === "uri" || FORMATS.includes(value);
  if (key === "minItems") return value === 0 || value === 1;
  if (key === "pattern") return !BEYOND_ANTHROPIC.test(value);
  return OF_ANTHROPIC.includes(key);
}
var hasType = ({ type }, name) => type === name || listOf(type).includes(name);
var listOf = (value) => Array.isArray(value) ? value : [];
var recordOf = (value) => isRecord(value) ? value : {};

// client/requests/ai-sdk-schema.js
var UNCHECKED = ["unevaluatedProperties", "unevaluatedItems", "$dynamicRef", "$recursiveRef"];
var HOLD_SCHEMAS = [
  ...["items", "prefixItems", "additionalItems", "contains", "additionalProperties"],
  ...["propertyNames", "allOf", "anyOf", "oneOf", "not", "if", "then", "else"]
];
var NAME_SCHEMAS = [
  ...["properties", "patternProperties", "dependentSchemas", "dependencies"],
  ...["$defs", "definitions"]
];
function checkerOf(root, name) {
  function inspect(schema) {
    if (!isRecord(schema)) return;
    const keyword = UNCHECKED.find((key) => key in schema);
    if (keyword) throw new TypeError(`${name}: ai-sdk takes no schema with '${keyword}'`);
    if ("$ref" in schema && follow(root, schema.$ref) === void 0) {
      throw new TypeError(`${name}: the schema does not hold '${schema.$ref}'`);
    }
    for (const pattern of [schema.pattern ?? "", ...Object.keys(schema.patternProperties ?? {})]) {
      try {
        matches("", pattern);
      } catch {
        throw new TypeError(`${name}: JavaScript cannot read the pattern '${pattern}'`);
      }
    }
    for (const key of HOLD_SCHEMAS) [schema[key]].flat().forEach(inspect);
    for (const key of NAME_SCHEMAS) Object.values(schema[key] ?? {}).forEach(inspect);
  }
  inspect(root);
  return (value) => problems(value, root, root, "$").next().value;
}
function* problems(value, schema, root, path) {
  if (schema === false) yield `${path} is not allowed`;
  if (!isRecord(schema)) return;
  const fits = (each, inner) => Boolean(problems(each, inner, root, path).next().done);
  for (const [keyword, wanted] of Object.entries(schema)) {
    const [type, holds] = RULES.get(keyword) ?? [];
    if (holds && (!type || hasType2(value, type)) && !holds(value, wanted, fits)) {
      yield `${path} does not meet ${keyword}: ${JSON.stringify(wanted)}`;
    }
  }
  const also = [...schema.allOf ?? []];
  if ("$ref" in schema) also.push(follow(root, schema.$ref));
  if ("if" in schema) also.push(fits(value, schema.if) ? schema.then : schema.else);
  if (Array.isArray(value)) {
    const isOldTuple = Array.isArray(schema.items);
    const first = isOldTuple ? schema.items : schema.prefixItems ?? [];
    const rest = isOldTuple ? schema.additionalItems : schema.items;
    for (const [at, item] of value.entries()) {
      yield* problems(item, first[at] ?? rest, root, `${path}[${at}]`);
    }
    if ("contains" in schema) {
      const { minContains = 1, maxContains = Infinity } = schema;
      const count2 = value.filter((item) => fits(item, schema.contains)).length;
      if (count2 < minContains || count2 > maxContains) yield `${path} does not meet contains`;
    }
  } else if (isRecord(value)) {
    for (const [key, item] of Object.entries(value)) {
      for (const inner of schemasOfKey(schema, key)) {
        yield* problems(item, inner, root, `${path}.${key}`);
      }
      for (const keyword of ["dependentRequired", "dependentSchemas", "dependencies"]) {
        const needed = schema[keyword]?.[key];
        also.push(Array.isArray(needed) ? { required: needed } : needed);
      }
    }
  }
  for (const inner of also) yield* problems(value, inner, root, path);
}
function schemasOfKey({ properties = {}, patternProperties = {}, additionalProperties }, key) {
  const found = Object.keys(patternProperties).filter((pattern) => matches(key, pattern)).map((pattern) => patternProperties[pattern]);
  if (Object.hasOwn(properties, key)) found.push(properties[key]);
  return found.length ? found : [additionalProperties];
}
var KEYWORDS = {
  type: ["", (value, types) => [types].flat().some((type) => hasType2(value, type))],
  enum: ["", (value, choices) => choices.map(canonical).includes(canonical(value))],
  const: ["", (value, only) => canonical(value) === canonical(only)],
  not: ["", (value, schema, fits) => !fits(value, schema)],
  anyOf: ["", (value, schemas, fits) => [...schemas].some((each) => fits(value, each))],
  oneOf: ["", (value, all, fits) => [...all].filter((each) => fits(value, each)).length === 1],
  minimum: ["number", (value, limit) => value >= limit],
  maximum: ["number", (value, limit) => value <= limit],
  exclusiveMinimum: ["number", (value, limit) => value > limit],
  exclusiveMaximum: ["number", (value, limit) => value < limit],
  // Rounded, since 0.07 / 0.01 is 7.000000000000001.
  multipleOf: ["number", (value, step) => Number.isInteger(+(value / step).toPrecision(15))],
  minLength: ["string", (value, limit) => [...value].length >= limit],
  maxLength: ["string", (value, limit) => [...value].length <= limit],
  pattern: ["string", matches],
  minItems: ["array", (value, limit) => value.length >= limit],
  maxItems: ["array", (value, limit) => value.length <= limit],
  uniqueItems: ["array", (value, is) => !is || new Set(value.map(canonical)).size === value.length],
  required: ["object", (value, keys) => [...keys].every((key) => Object.hasOwn(value, key))],
  minProperties: ["object", (value, limit) => Object.keys(value).length >= limit],
  maxProperties: ["object", (value, limit) => Object.keys(value).length <= limit],
  propertyNames: ["object", (value, rule, fits) => Object.keys(value).every((k) => fits(k, rule))]
};
var RULES = new Map(Object.entries(KEYWORDS));
function hasType2(value, type) {
  if (type === "integer") return Number.isSafeInteger(value);
  if (type === "number") return Number.isFinite(value);
  return type === (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
}
function matches(text, pattern) {
  try {
    return new RegExp(pattern, "u").test(text);
  } catch {
    return new RegExp(pattern).test(text);
  }
}
function canonical(value) {
  return JSON.stringify(
    value,
    (_, each) => isRecord(each) ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => a < b ? -1 : 1)) : each
  );
}
function withBareReferences(schema, isRoot = true) {
  const inner = (each) => withBareReferences(each, false);
  if (Array.isArray(schema)) return schema.map(inner);
  if (!isRecord(schema)) return schema;
  const copy = { ...schema };
  for (const key of HOLD_SCHEMAS) if (key in copy) copy[key] = inner(copy[key]);
  for (const key of NAME_SCHEMAS.filter((each) => isRecord(copy[each]))) {
    const entries = Object.entries(copy[key]).map(([name, each]) => [name, inner(each)]);
    copy[key] = Object.fromEntries(entries);
  }
  const { $ref, ...beside } = copy;
  const needsWrapping = $ref && !isRoot && Object.keys(beside).length && !beside.anyOf;
  return needsWrapping ? { anyOf: [{ $ref }], ...beside } : copy;
}

// client/requests/ai-sdk-output.js
var ADD_PROPERTIES = ["allOf", "anyOf", "oneOf", "$ref", "if"];
function inputSchemaOf(schema, name) {
  const isOpen = ADD_PROPERTIES.some((keyword) => keyword in schema);
  const problemIn = checkerOf(isOpen ? schema : { additionalProperties: false, ...schema }, name);
  const copy = () => structuredClone(schema);
  const asWritten = {
    [/* @__PURE__ */ Symbol.for("vercel.ai.schema")]: true,
    jsonSchema: copy(),
    /** @param {unknown} value */
    validate(value) {
      const problem = problemIn(value);
      return problem ? { success: false, error: new TypeError(problem) } : { success: true, value };
    }
  };
  return {
    ...asWritten,
    "~standard": {
      version: 1,
      vendor: "wsserver",
      jsonSchema: { input: copy, output: copy },
      validate(value) {
        const message = problemIn(value);
        return message ? { issues: [{ message }] } : { value };
      }
    }
  };
}
function outputOf(schema, naming) {
  const problemIn = checkerOf(schema, "output");
  return {
    name: "object",
    responseFormat: Promise.resolve({
      type: "json",
      name: "output",
      ...naming,
      schema: structuredClone(schema)
    }),
    async parseCompleteOutput({ text }) {
      const value = parsed(text);
      const problem = value === void 0 ? "it is not JSON" : problemIn(value);
      if (!problem) return value;
      const error = new TypeError(`The model's answer does not fit the output schema: ${problem}`);
      throw Object.assign(error, { text });
    },
    async parsePartialOutput({ text }) {
      const partial = parsed(completed(text));
      return partial === void 0 ? void 0 : { partial };
    },
    createElementStreamTransform: () => void 0
  };
}
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return void 0;
  }
}
var TOKEN = /("(?:[^"\\]|\\u[\da-f]{4}|\\[^u])*)("|\\[^"]*$|$)|[{}[\],:]|[^\s"{}[\],:]+/gi;
function completed(text) {
  const closers = [];
  let [end, quote, previous] = [0, "", ""];
  for (const { 0: token, 1: string, 2: stringEnd, index } of text.matchAll(TOKEN)) {
    const isKey = closers.at(-1) === "}" && previous !== ":";
    previous = token;
    if (token === "{" || token === "[") closers.push(token === "{" ? "}" : "]");
    else if (token === "}" || token === "]") closers.pop();
    else if (isKey || !string && parsed(token) === void 0) continue;
    quote = string && stringEnd !== '"' ? '"' : "";
    end = index + (quote ? string : token).length;
  }
  return text.slice(0, end) + quote + closers.reverse().join("");
}

// client/requests/fields.js
var words = (text) => text.trim().split(/\s+/);
var FIELDS = {
  openai: words(`
    model messages audio frequency_penalty function_call functions logit_bias logprobs
    max_completion_tokens max_tokens metadata modalities moderation n parallel_tool_calls
    prediction presence_penalty prompt_cache_key prompt_cache_options prompt_cache_retention
    reasoning_effort response_format safety_identifier seed service_tier stop store temperature
    tool_choice tools top_logprobs top_p user verbosity web_search_options stream stream_options`),
  "openai-responses": words(`
    model input access_programs background background_options context_management conversation
    image include instructions max_output_tokens max_tool_calls metadata moderation
    parallel_tool_calls previous_response_id prompt prompt_cache_key prompt_cache_options
    prompt_cache_retention reasoning safety_identifier service_tier storage_routing store
    temperature text tool_choice tools top_logprobs top_p truncation user stream stream_options`),
  anthropic: words(`
    model messages system max_tokens cache_control container diagnostics inference_geo metadata
    output_config service_tier speed stop_sequences temperature thinking tool_choice tools top_k
    top_p stream`)
};
var NEVER_SENT = words(`
    messages input system instructions prompt conversation n previousresponseid stream streamoptions
    background backgroundoptions extraheaders extraquery headers defaultheaders defaultquery timeout
    apikey authtoken baseurl apibase maxretries organization project userprofileid workspaceid
    extrabody betas anthropicbeta url apiversion authorization proto`);
function isNeverSent(key) {
  return NEVER_SENT.includes(key.toLowerCase().replace(/[-_]/g, ""));
}

// client/requests/merging.js
var PROVIDERS = ["openai", "anthropic"];
var SHARED = ["output", ...Object.values(FIELDS).flat()];
function splitModel(model) {
  const provider = PROVIDERS.find((each) => model.toLowerCase().startsWith(`${each}:`));
  return [provider, provider ? model.slice(provider.length + 1) : model];
}
function sectionOf(settings, provider) {
  return provider && isRecord(settings[provider]) ? settings[provider] : {};
}
function merged(settings, provider) {
  const shared = Object.entries(settings).filter(([key]) => SHARED.includes(key));
  const { output_options: _, ...own } = sectionOf(settings, provider);
  const both = Object.entries({ ...Object.fromEntries(shared), ...own });
  return Object.fromEntries(
    both.filter(([key, value]) => value != null && !PROVIDERS.includes(key) && !isNeverSent(key))
  );
}
function outputOptions(settings, provider) {
  const section = sectionOf(settings, provider);
  return { name: "output", ...("output" in section ? section : settings).output_options };
}
function reachesAServer(tool) {
  if (!tool || typeof tool !== "object") return false;
  const isOne = ["mcp", "allowlist"].includes(tool.type) || isString(tool.server_url);
  return isOne || Object.values(tool).some(reachesAServer);
}
function callFor(settings, provider, model) {
  if (settings.problem) {
    throw new TypeError(`The prompt's config is malformed: ${settings.problem}`);
  }
  const { model: written, ...rest } = merged(settings, provider);
  for (const [key, value] of Object.entries(rest)) {
    const builtIn = key === "tools" ? value.filter((t) => "type" in t) : [];
    if (key.toLowerCase().replace(/[-_]/g, "") === "mcpservers" || reachesAServer(builtIn)) {
      throw new TypeError(
        `The prompt's '${key}' names a remote server, which would be sent the conversation; the app adds such a server to the request itself`
      );
    }
  }
  const chosen = model || written;
  const [named = provider, name] = splitModel(isString(chosen) ? chosen : "");
  const how = `set config.${provider}.model, or pass a model to request()`;
  if (!name) throw new TypeError(`The prompt names no model for ${provider}; ${how}`);
  if (named !== provider) {
    throw new TypeError(`The model '${chosen}' is not for ${provider}; ${how}`);
  }
  return { provider, model: name, settings: rest, own: Object.keys(sectionOf(settings, provider)) };
}
function take({ settings }, key) {
  const value = settings[key];
  delete settings[key];
  return value;
}
function refusal2({ provider, own }, api, what, key) {
  const how = own.includes(key) ? `change config.${provider}.${key}` : `move config.${key} to the section of the provider that takes it, or override it, as in \`${provider}: {${key}: null}\``;
  return new TypeError(`${api} takes no ${what}; ${how}`);
}

// client/requests/tools.js
var ANTHROPIC_TYPES = /_\d{8}$|^tool_search_tool_|^mcp_toolset$/;
function takeTools(call, api, keys, write2) {
  const isOwn = call.own.includes("tools");
  const known = ["name", "description", "parameters", "strict", ...keys];
  const tools = (
    /** @type {Json[]} */
    (take(call, "tools") ?? []).map(({ ...tool }) => {
      if ("type" in tool) {
        const provider = ANTHROPIC_TYPES.test(tool.type) ? "anthropic" : "openai";
        if (provider === call.provider || isOwn) return tool;
        throw refusal2(call, api, `tool of type '${tool.type}'`, "tools");
      }
      for (const key of Object.keys(tool).filter((key2) => !isOwn && !known.includes(key2))) {
        if (key === "cache_control") delete tool[key];
        else throw refusal2(call, api, `'${key}' in the tool '${tool.name}'`, "tools");
      }
      return write2({ ...tool, parameters: { type: "object", properties: {}, ...tool.parameters } });
    })
  );
  if (!tools.length) {
    take(call, "parallel_tool_calls");
    if (!["auto", "none"].includes(take(call, "tool_choice") ?? "auto")) {
      throw refusal2(call, api, "'tool_choice' with no tools", "tool_choice");
    }
  }
  return tools;
}

// client/requests/anthropic.js
var API = "Anthropic's API";
var DEFAULT_LENGTH = 4096;
var PARAMETER_NAME = /^[\w.-]{1,64}$/;
var TOOL_KEYS = [
  ...["allowed_callers", "cache_control", "defer_loading"],
  ...["eager_input_streaming", "input_examples"]
];
function messagesBody(result, options) {
  const call = callFor(result.settings, "anthropic", options.model);
  const rest = call.settings;
  const body = { model: call.model, ...toAnthropic(result.messages, options) };
  if (!body.messages.length) {
    throw new TypeError(`${API} needs a message besides the system's; add one from the user`);
  }
  const budget = rest.thinking?.budget_tokens;
  body.max_tokens = DEFAULT_LENGTH + (Number.isInteger(budget) ? budget : 0);
  if ("stop" in rest) body.stop_sequences = take(call, "stop");
  const tools = takeTools(call, API, TOOL_KEYS, (tool) => toolOf(call, tool));
  if (tools.length) body.tools = tools;
  const choice = takeToolChoice(call);
  if (choice) body.tool_choice = choice;
  if ("output" in rest && isRecord(rest.output_config ?? {})) {
    const schema = fitted(call, take(call, "output"), "output");
    rest.output_config = { format: { type: "json_schema", schema }, ...rest.output_config };
  }
  for (const key of Object.keys(rest).filter((key2) => !FIELDS.anthropic.includes(key2))) {
    if (!call.own.includes(key)) throw refusal2(call, API, `'${key}'`, key);
  }
  const whole = { ...body, ...rest };
  if (call.model.includes("claude")) checkThinking(whole);
  return whole;
}
function checkThinking({ thinking, max_tokens: length, tool_choice: choice }) {
  const most = thinking?.budget_tokens;
  if (Number.isInteger(most) && !(most >= 1024 && most < length)) {
    throw new TypeError(
      `${API} takes no 'budget_tokens' of ${most} for 'thinking'; it must be at least 1024, and below 'max_tokens', which is ${length}`
    );
  }
  if (thinking?.type === "enabled" && ["any", "tool"].includes(choice?.type)) {
    throw new TypeError(
      `${API} takes no 'tool_choice' that forces a tool while 'thinking' is enabled`
    );
  }
}
function toolOf(call, { parameters, ...tool }) {
  if (call.model.includes("claude")) {
    const where = `the tool '${tool.name}'`;
    const key = ["anyOf", "oneOf", "allOf"].find((each) => each in parameters);
    if (key) throw refusal2(call, API, `'${key}' at the top of the parameters of ${where}`, "tools");
    const name = Object.keys(parameters.properties).find((each) => !PARAMETER_NAME.test(each));
    if (name !== void 0) {
      throw new TypeError(
        `${API} takes no parameter named '${name}' in ${where}; use up to 64 ASCII letters, digits, '_', '.' and '-'`
      );
    }
  }
  return { ...tool, input_schema: tool.strict ? fitted(call, parameters, "tools") : parameters };
}
function takeToolChoice(call) {
  const isSerial = take(call, "parallel_tool_calls") === false;
  let choice = take(call, "tool_choice") ?? (isSerial ? "auto" : void 0);
  if (isString(choice)) choice = { type: choice === "required" ? "any" : choice };
  if (!isRecord(choice) || choice.type === "none") return choice;
  return { type: "tool", ...choice, ...isSerial && { disable_parallel_tool_use: true } };
}
function fitted(call, schema, key) {
  const what = `object with unlisted properties, or joined by allOf, in '${key}'`;
  const kept = (
    /** @type {Json} */
    forAnthropic(schema, () => refusal2(call, API, what, key))
  );
  if (isRecursive(kept)) throw refusal2(call, API, `recursive schema in '${key}'`, key);
  return kept;
}

// client/requests/openai.js
var CHAT_API = "OpenAI's Chat Completions API";
var RESPONSES_API = "OpenAI's Responses API";
var OPENAI_MODELS = /^(ft:)?(gpt-(?!oss)|chatgpt-|chat-latest|codex-|o\d)/;
var GPT_VERSION = /^(?:ft:)?gpt-(\d)(?:\.(\d\d?))?\b/;
var OF_COMPATIBLE_SERVERS = ["top_k", "thinking", "reasoning", "cache_control"];
var OF_EITHER_API = [...FIELDS.openai, ...FIELDS["openai-responses"]];
var RESPONSES_TOOL_KEYS = ["allowed_callers", "async", "defer_loading", "output_schema"];
var MOVED = {
  reasoning_effort: ["reasoning", "effort"],
  verbosity: ["text", "verbosity"],
  response_format: ["text", "format"]
};
function chatBody(result, options) {
  const call = callFor(result.settings, "openai", options.model);
  const [rest, isOpenAI] = [call.settings, OPENAI_MODELS.test(call.model)];
  const body = { model: call.model, messages: toOpenAI(result.messages, options) };
  const length = take(call, "max_tokens");
  if (length !== void 0 && !("max_completion_tokens" in rest)) {
    body[isOpenAI ? "max_completion_tokens" : "max_tokens"] = length;
  }
  const tools = takeCheckedTools(call, CHAT_API, [], chatTool);
  if (tools.length) body.tools = tools;
  const builtIn = tools.find(({ type }) => type !== "function" && type !== "custom");
  if (builtIn && isOpenAI) throw refusal2(call, CHAT_API, `tool of type '${builtIn.type}'`, "tools");
  if (tools.some(({ type }) => type === "function") && reasoningBarsTools(call)) {
    throw new TypeError(
      `${CHAT_API} takes no function tools while '${call.model}' reasons; use the target 'openai-responses', or set \`openai: {reasoning_effort: none}\``
    );
  }
  const name = chosenTool(rest);
  if (name) rest.tool_choice = { type: "function", function: { name } };
  if ("output" in rest) {
    body.response_format = { type: "json_schema", json_schema: takeOutput(result, call, CHAT_API) };
  }
  check(call, CHAT_API, [...FIELDS.openai, ...isOpenAI ? [] : OF_COMPATIBLE_SERVERS]);
  return { ...body, ...rest };
}
function responsesBody(result, options) {
  const call = callFor(result.settings, "openai", options.model);
  const rest = call.settings;
  const body = { model: call.model, input: toOpenAIResponses(result.messages, options) };
  for (const key of ["max_tokens", "max_completion_tokens"]) {
    if (key in rest) body.max_output_tokens = take(call, key);
  }
  const tools = takeCheckedTools(call, RESPONSES_API, RESPONSES_TOOL_KEYS, responsesTool);
  if (tools.length) body.tools = tools;
  const name = chosenTool(rest);
  if (name) rest.tool_choice = { type: "function", name };
  if ("output" in rest) {
    const json_schema = takeOutput(result, call, RESPONSES_API);
    rest.response_format ??= { json_schema };
  }
  if (isRecord(rest.response_format?.json_schema)) {
    rest.response_format = { type: "json_schema", ...rest.response_format.json_schema };
  }
  for (const [key, [outer, inner]] of Object.entries(MOVED)) {
    if (key in rest && isRecord(rest[outer] ?? {})) {
      rest[outer] = { [inner]: take(call, key), ...rest[outer] };
    }
  }
  check(call, RESPONSES_API, FIELDS["openai-responses"]);
  return { ...body, ...rest };
}
function reasoningBarsTools({ model, settings: { reasoning_effort: effort } }) {
  const [, major = 0, minor = 0] = GPT_VERSION.exec(model) ?? [];
  return effort !== "none" && (+major > 5 || +major === 5 && +minor >= (effort ? 4 : 6));
}
function chatTool(tool) {
  const strict = !("strict" in tool) && isStrict(tool.parameters);
  return { type: "function", function: { ...tool, ...strict && { strict } } };
}
function responsesTool(tool) {
  return { type: "function", ...tool, strict: tool.strict ?? isStrict(tool.parameters) };
}
function chosenTool({ tool_choice: choice }) {
  return isRecord(choice) && Object.keys(choice).length === 1 ? choice.name : void 0;
}
function takeOutput(result, call, api) {
  const schema = take(call, "output");
  if (schema.type !== "object" && OPENAI_MODELS.test(call.model)) {
    throw refusal2(call, api, "'output' whose root is not of type object", "output");
  }
  const options = outputOptions(result.settings, "openai");
  if (options.strict) checkStrict(call, api, schema, "the output");
  return { schema, strict: isStrict(schema), ...options };
}
function checkStrict(call, api, schema, what) {
  const fault = OPENAI_MODELS.test(call.model) && neverStrict(schema);
  if (!fault) return;
  throw new TypeError(
    `${api} takes no 'strict' for ${what}, which has ${fault}; mend it, or remove 'strict'`
  );
}
function takeCheckedTools(call, api, keys, write2) {
  return takeTools(call, api, keys, (tool) => {
    if (tool.strict) checkStrict(call, api, tool.parameters, `the tool '${tool.name}'`);
    return write2(tool);
  });
}
function check(call, api, fields) {
  for (const key of Object.keys(call.settings).filter((key2) => !fields.includes(key2))) {
    if (!call.own.includes(key) || OF_EITHER_API.includes(key)) {
      throw refusal2(call, api, `'${key}'`, key);
    }
  }
}

// client/requests/ai-sdk-settings.js
var BODIES = { openai: chatBody, "openai-responses": responsesBody, anthropic: messagesBody };
var NOT_SETTINGS = ["model", "messages", "input", "tools", "tool_choice", "output"];
var FORMATS2 = ["response_format", "text.format", "output_config.format"];
function namesIn(text) {
  return new Map(
    text.split(/\s+/).map((word) => {
      const [path, name = path.replace(/_(.)/g, (_, at) => at.toUpperCase())] = word.split(":");
      return [path, name];
    })
  );
}
var OF_THE_CALL = namesIn(`max_tokens:maxOutputTokens max_completion_tokens:maxOutputTokens
  max_output_tokens temperature top_p top_k seed stop:stopSequences stop_sequences
  presence_penalty frequency_penalty`);
var OF_OPENAI2 = `parallel_tool_calls store metadata user service_tier safety_identifier
  prompt_cache_key prompt_cache_retention`;
var OF_THE_PROVIDER = {
  openai: namesIn(`${OF_OPENAI2} reasoning_effort verbosity:textVerbosity logit_bias prediction`),
  "openai-responses": namesIn(`${OF_OPENAI2} reasoning.effort:reasoningEffort
    reasoning.summary:reasoningSummary text.verbosity:textVerbosity include instructions
    max_tool_calls truncation`),
  anthropic: namesIn(`thinking.type thinking.budget_tokens thinking.display metadata.user_id
    output_config.effort:effort cache_control service_tier speed inference_geo`)
};
function settingsFor(result, api, model) {
  const provider = api?.split("-")[0];
  const asked = merged(result.settings, provider);
  const stripped = { ...result, messages: [{ role: "user", content: "-" }] };
  const body = api ? BODIES[api](
    /** @type {ResultData} */
    stripped,
    { model: `${provider}:${model}` }
  ) : asked;
  const [settings, options] = [{}, {}];
  function put(path, value) {
    if (NOT_SETTINGS.includes(path) || asked.output && FORMATS2.includes(path)) return;
    const shared = provider === "openai" && path === "top_k" ? void 0 : OF_THE_CALL.get(path);
    const [outer, inner] = api && OF_THE_PROVIDER[api].get(path)?.split(".") || [];
    if (shared) settings[shared] = value;
    else if (outer) options[outer] = inner ? { ...options[outer], [inner]: value } : value;
    else if (isRecord(value) && !path.includes(".")) {
      for (const [key, each] of Object.entries(value)) put(`${path}.${key}`, each);
    } else throw new TypeError(`ai-sdk takes no '${path}' for the model '${model}'`);
  }
  for (const [key, value] of Object.entries(structuredClone(body))) put(key, value);
  if (body.tool_choice?.disable_parallel_tool_use) options.disableParallelToolUse = true;
  if (options.thinking?.budgetTokens) settings.maxOutputTokens -= options.thinking.budgetTokens;
  return { ...settings, providerOptions: provider ? { [provider]: options } : {} };
}

// client/requests/ai-sdk.js
var MOST_STEPS = 20;
var TOOL_KEYS2 = ["name", "description", "parameters", "strict", "cache_control"];
function toAiSdk(result, options) {
  if (result.settings.problem) {
    throw new TypeError(`The prompt's config is malformed: ${result.settings.problem}`);
  }
  const model = chooseModel(result.settings, options?.model);
  const { api, provider, name } = describe(model);
  const asked = merged(result.settings, provider);
  const settings = settingsFor(result, api, name);
  const conversation = toAiSdkMessages(result.messages, api, options.dropReasoning);
  const { strict, ...naming } = outputOptions(result.settings, provider);
  if (asked.output && provider !== "anthropic") {
    settings.providerOptions.openai ??= {};
    settings.providerOptions.openai.strictJsonSchema = strict ?? isStrict(asked.output);
  }
  const output = provider === "anthropic" ? withBareReferences(asked.output) : asked.output;
  return {
    model,
    ...settings,
    ...conversation,
    ...asked.tools?.length && {
      tools: toolsOf(asked.tools, options.tools ?? {}, provider),
      stopWhen: ({ steps }) => steps.length >= MOST_STEPS,
      ...toolChoiceOf(asked.tool_choice)
    },
    ...output && { output: outputOf(output, naming) },
    // A message's URL goes to the provider. The SDK would fetch some from the app's own network.
    experimental_download: async (files) => files.map(() => null)
  };
}
function chooseModel(settings, given) {
  if (!given) {
    throw new TypeError("ai-sdk needs a provider; pass one to request(), as in {model: openai}");
  }
  if (typeof given !== "function") return given;
  const names = [void 0, ...PROVIDERS].map((provider2) => merged(settings, provider2).model);
  const first = names.find(isString);
  if (!first) throw new TypeError("The prompt names no model; set config.model, or pass a model");
  const [, tried] = splitModel(first);
  const model = given(tried);
  const { provider, owner } = describe(model);
  if (provider) {
    const name = callFor(settings, provider, void 0).model;
    return name === tried ? model : given(name);
  }
  if (names[0] === tried) return model;
  throw new TypeError(`The prompt names no model for ${owner}; pass a model to request()`);
}
function describe(model) {
  const { provider: id, modelId: name } = isString(model) ? { provider: "gateway", modelId: model } : model;
  if (!isString(id)) throw new TypeError("ai-sdk's model must be a provider, a model or a string");
  const path = id === "gateway" ? name.split("/", 1) : id.split(".");
  let api;
  if (path.includes("anthropic")) api = "anthropic";
  else if (["openai", "azure"].includes(path[0])) {
    api = path.includes("chat") ? "openai" : "openai-responses";
  }
  return { api, provider: api?.split("-")[0], name, owner: path[0] };
}
function toolsOf(declared, functions, provider) {
  for (const tool of declared) {
    if (tool.type) throw new TypeError(`ai-sdk takes no built-in tool of type '${tool.type}'`);
    const key = Object.keys(tool).find((each) => !TOOL_KEYS2.includes(each));
    if (key) throw new TypeError(`ai-sdk takes no '${key}' in the tool '${tool.name}'`);
  }
  const missing = declared.filter(({ name }) => !Object.hasOwn(functions, name) || typeof functions[name] !== "function").map(({ name }) => `'${name}'`);
  if (missing.length) {
    const names = missing.join(", ");
    throw new TypeError(`The prompt's tools need a function for ${names}; pass it in tools`);
  }
  const entries = declared.map(({ name, description, parameters, strict, cache_control }) => {
    const schema = { type: "object", properties: {}, ...parameters };
    const tool = {
      description,
      inputSchema: inputSchemaOf(schema, `The tool '${name}'`),
      execute: functions[name],
      strict: strict ?? (provider === "openai" && isStrict(schema) || void 0),
      ...cache_control && { providerOptions: { anthropic: { cacheControl: cache_control } } }
    };
    return [name, tool];
  });
  return Object.fromEntries(entries);
}
function toolChoiceOf(choice) {
  if (choice === void 0) return {};
  if (choice === "auto" || choice === "none") return { toolChoice: choice };
  if (choice !== "required" && Object.keys(choice).join() !== "name") {
    throw new TypeError(`ai-sdk takes no 'tool_choice' like ${JSON.stringify(choice)}`);
  }
  const toolChoice = choice === "required" ? choice : { type: "tool", toolName: choice.name };
  return { prepareStep: (step) => step.stepNumber ? {} : { toolChoice } };
}

// client/requests/index.js
var BODIES2 = /* @__PURE__ */ new Map([
  ["openai", chatBody],
  ["openai-responses", responsesBody],
  ["anthropic", messagesBody]
]);
function toRequest(result, target, options = {}) {
  if (target === "ai-sdk") return toAiSdk(result, options);
  const bodyOf = BODIES2.get(target);
  if (!bodyOf) {
    const targets = [...BODIES2.keys(), "ai-sdk"].join(", ");
    throw new TypeError(`Unknown target '${target}'; the targets are ${targets}`);
  }
  if (options.tools != null) {
    throw new TypeError(`The target '${target}' takes no tools, since its SDK runs no functions`);
  }
  return structuredClone(bodyOf(result, options));
}

// client/result.js
var META_KEY = "wsserver/prompt";
var NEWEST_PROTOCOL = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {}
};
var MAX_KEY_LENGTH = 1024;
function keyOf(key) {
  if (key == null || key === "") return void 0;
  const isKey = typeof key === "string" || typeof key === "bigint" || Number.isSafeInteger(key);
  if (isKey && String(key).length <= MAX_KEY_LENGTH) return String(key);
  throw new TypeError(`A key is an integer, or text of up to ${MAX_KEY_LENGTH} characters`);
}
function getCall(name, args, isCounted, key) {
  const ours = { ...!isCounted && { counted: false }, ...key && { key } };
  const _meta = isCounted && !key ? NEWEST_PROTOCOL : { ...NEWEST_PROTOCOL, [META_KEY]: ours };
  return ["prompts/get", { name, arguments: args, _meta }];
}
function labelIn(reference) {
  const selector = reference.split("@")[1] || "production";
  return /^\d{1,9}$/.test(selector) ? void 0 : selector;
}
function toResult(body, label, key) {
  const { roles, originals, cached, revision: _, ...ours } = body._meta[META_KEY];
  const messages = (
    /** @type {Json[]} */
    body.messages.map(({ role, content }, index) => ({
      role: roles?.[index] ?? role,
      content: content.type === "text" ? content.text : content,
      ...originals?.[index] && { original: originals[index] },
      ...cached?.includes(index) && { cache: true }
    }))
  );
  const texts = messages.map(({ content }) => content).filter((each) => typeof each === "string");
  const text = texts.join("\n\n");
  const known = { ...label && { label }, ...ours, description: body.description };
  const result = { config: {}, ignored: [], missing: [], ...known, messages, text };
  result.settings ??= result.config;
  const method = (convert) => ({
    value: (options) => convert(result.messages, options),
    writable: true,
    configurable: true
  });
  return Object.defineProperties(result, {
    key: { value: key, writable: true, configurable: true },
    request: {
      value: (target, options) => toRequest(result, target, options),
      writable: true,
      configurable: true
    },
    toOpenAI: method(toOpenAI),
    toOpenAIResponses: method(toOpenAIResponses),
    toAnthropic: method(toAnthropic),
    traceAttributes: { get: () => traceAttributesOf(result), configurable: true }
  });
}
function traceAttributesOf({ name, version, label, digest }) {
  return {
    "gen_ai.prompt.name": name,
    ...version !== void 0 && { "gen_ai.prompt.version": String(version) },
    ...label && { "wsserver.prompt.label": label },
    "wsserver.prompt.digest": digest
  };
}

// client/wire.js
var OPEN_MS = 3e3;
var CLOSE_CODES = { unauthorized: 1008, tooLarge: 1009 };
var HEARTBEAT_ID = -1;
var HEARTBEAT = encode(request(HEARTBEAT_ID, "wsserver/heartbeat", {}));
function request(id, method, params) {
  return { jsonrpc: "2.0", id, method, params };
}
function encode(message) {
  const escapes = /\\(?:\\|ud[89a-f]..)/g;
  return JSON.stringify(message).replace(escapes, (found) => found.length > 2 ? "\uFFFD" : found);
}
function handshake(url, { token, onFrame }, signal) {
  const socket = new WebSocket(url);
  return new Promise((resolve) => {
    const finish = (outcome) => {
      clearTimeout(timer);
      signal.removeEventListener("abort", giveUp);
      socket.onopen = socket.onmessage = socket.onclose = socket.onerror = null;
      if (!outcome.socket) socket.close();
      resolve(outcome);
    };
    const giveUp = () => finish({});
    let timer = setTimeout(giveUp, OPEN_MS);
    signal.addEventListener("abort", giveUp);
    socket.onerror = giveUp;
    socket.onclose = ({ code, reason }) => finish(
      code === CLOSE_CODES.unauthorized ? { refusal: clientError("Unauthorized", reason) } : {}
    );
    socket.onopen = () => {
      clearTimeout(timer);
      timer = setTimeout(giveUp, OPEN_MS);
      socket.send(token ? authentication(token) : HEARTBEAT);
      if (token) onFrame?.("sent", authentication("(hidden)"));
    };
    socket.onmessage = ({ data }) => {
      const { id, result, error } = JSON.parse(data);
      if (id !== HEARTBEAT_ID) onFrame?.("received", data);
      if (error?.code === ERROR_CODES.Unauthorized) finish({ refusal: new WsserverError(error) });
      else if (error?.code === METHOD_NOT_FOUND) {
        const message = `${url} runs a release that is too old for this client; upgrade the server`;
        finish({ refusal: new WsserverError({ code: error.code, message }) });
      } else if (error) giveUp();
      else if (id === HEARTBEAT_ID) finish({ socket, problem: result.problem });
      else socket.send(HEARTBEAT);
    };
  });
}
function randomId() {
  return [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("-");
}
function authentication(token) {
  return encode(request(0, "wsserver/authenticate", { token }));
}

// client/watch.js
var MAX_HAVE_LENGTH = 1e6;
var Watch = class {
  /** @type {Map<string, Prompt>} */
  #prompts = /* @__PURE__ */ new Map();
  /** @type {Map<string, Candidate>} */
  #candidates = /* @__PURE__ */ new Map();
  /** @type {Set<Listener>} */
  #listeners = /* @__PURE__ */ new Set();
  /** @type {Change | undefined} */
  last;
  #connection;
  #params;
  #identity;
  #attempts = 0;
  /** @type {{revision: number, sent?: string} | undefined} This attempt's last update. */
  #received;
  /** @type {{revision?: number, stamp?: string}} */
  #position = {};
  /** @type {((error: WsserverError) => void) | undefined} */
  #cancel;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #retry;
  #isStopped = false;
  #onStop;
  /**
   * @param {Connection} connection @param {Json} params
   * @param {string | undefined} name The client's. @param {() => void} onStop
   */
  constructor(connection, params, name, onStop) {
    this.#connection = connection;
    this.#identity = { id: randomId(), name, release: RELEASE, ...describeProcess() };
    this.#params = params;
    this.#onStop = onStop;
    connection.listeners.add(this.#follow);
    queueMicrotask(this.#follow);
  }
  /** The watch stops with its last listener. @param {Listener} listener @returns {() => void} What removes it. */
  listen(listener) {
    this.#listeners.add(listener);
    const known = this.last;
    queueMicrotask(() => {
      if (!known || !this.#listeners.has(listener)) return;
      listener.onChange({ ...known, put: [...known.prompts.values()], deleted: [], reset: false });
      if (this.#connection.refusal) notify(listener.onError, this.#connection.refusal);
    });
    return () => {
      this.#listeners.delete(listener);
      queueMicrotask(() => {
        if (this.#listeners.size) queueMicrotask(() => this.acknowledge());
        else this.stop();
      });
    };
  }
  stop() {
    if (this.#isStopped) return;
    this.#isStopped = true;
    this.#onStop();
    if (this.#attempts) this.#tell({ closed: true });
    this.#connection.listeners.delete(this.#follow);
    clearTimeout(this.#retry);
    this.#cancel?.(clientError("Unavailable", "The watch is closed"));
  }
  /** Confirms the last update once every listener has had it, and again if the outcome changes. */
  acknowledge() {
    const received = this.#received;
    const listeners = [...this.#listeners];
    if (!received || this.#isStopped) return;
    if (!listeners.length || listeners.some((each) => each.isBusy())) return;
    const error = listeners.map((each) => each.failure()).find(Boolean);
    if (received.sent === (error ?? "")) return;
    received.sent = error ?? "";
    this.#tell({ revision: received.revision, error });
  }
  /** Dropped if there is no connection: a watch that resumes confirms again. @param {Json} news */
  #tell(news) {
    const { id, name } = this.#identity;
    if (name) this.#connection.tell("wsserver/acknowledge", { id, ...news });
  }
  #follow = async () => {
    clearTimeout(this.#retry);
    const connection = this.#connection;
    if (this.#isStopped || this.#cancel || connection.state === "connecting") return;
    const have = Object.fromEntries([...this.#prompts].map(([name, { digest }]) => [name, digest]));
    const client = { ...this.#identity, attempt: ++this.#attempts };
    const length = JSON.stringify([have, client]).length + 300;
    let isWhole = length > Math.min(MAX_HAVE_LENGTH, connection.maxMessageLength);
    const params = { ...this.#params, ...this.#position, client, have: isWhole ? {} : have };
    let frames = [];
    let isFirst = true;
    try {
      const { replies, cancel } = connection.subscribe(params, (frame) => {
        frames.push(frame);
        if (frame.more) return;
        this.#apply(frames, isWhole, isFirst);
        [frames, isWhole, isFirst] = [[], false, false];
      });
      this.#cancel = cancel;
      unwrap((await replies)[0]);
    } catch (caught) {
      const error = (
        /** @type {WsserverError} */
        caught
      );
      const mayRetry = ["Unavailable", "LimitExceeded", "InternalError"].includes(error.name);
      const isOneTooMany = error.data?.limit === "max_suspended_calls" && !this.last;
      if (connection.ending || connection.refusal || !mayRetry || isOneTooMany) {
        this.#cancel = void 0;
        if (connection.ending || !connection.refusal) this.stop();
        if (!connection.isClosed) for (const each of this.#listeners) notify(each.onError, error);
      }
    }
    this.#cancel = this.#received = void 0;
    if (this.#isStopped || connection.refusal) return;
    this.#retry = setTimeout(this.#follow, 100 + Math.random() * 900);
  };
  /** @param {Json[]} frames @param {boolean} isWhole @param {boolean} isFirst */
  #apply(frames, isWhole, isFirst) {
    const { revision, stamp, reset = false, problems: problems2 } = frames[frames.length - 1];
    const before = this.#prompts;
    const prompts = new Map(reset || isWhole ? [] : before);
    const received = frames.flatMap((frame) => frame.put);
    for (const name of frames.flatMap((frame) => frame.delete)) prompts.delete(name);
    for (const prompt of received) prompts.set(prompt.name, prompt);
    const candidatesBefore = this.#candidates;
    const candidates = new Map(reset || isFirst ? [] : candidatesBefore);
    for (const name of frames.flatMap((frame) => frame.ended ?? [])) candidates.delete(name);
    for (const each of frames.flatMap((frame) => frame.candidates ?? []))
      candidates.set(each.name, each);
    const changed = new Set(
      received.filter((each) => identify(each) !== identify(before.get(each.name)))
    );
    for (const name of /* @__PURE__ */ new Set([...candidatesBefore.keys(), ...candidates.keys()])) {
      const base = prompts.get(name);
      const hasStepped = stepOf(candidatesBefore.get(name)) !== stepOf(candidates.get(name));
      if (base && hasStepped) changed.add(base);
    }
    const put = [...changed];
    this.#candidates = candidates;
    const deleted = [...before.keys()].filter((name) => !prompts.has(name));
    const known = this.last;
    const change = { revision, put, deleted, reset, prompts, candidates, problems: problems2 ?? [] };
    if (!problems2 && known && !isFirst && !reset) change.problems = known.problems;
    [this.#prompts, this.last, this.#position] = [prompts, change, { revision, stamp }];
    const isWanted = put.length + deleted.length > 0 || reset || JSON.stringify(change.problems) !== JSON.stringify(known?.problems) || this.#params.everyRevision && revision !== known?.revision;
    this.#received = void 0;
    if (isWanted) for (const { onChange } of [...this.#listeners]) onChange(change);
    this.#received = { revision };
    this.acknowledge();
  }
};
function identify(prompt) {
  return prompt ? `${prompt.digest} ${prompt.version}` : "absent";
}
function stepOf(candidate) {
  return candidate && JSON.stringify(Object.values(candidate.canary));
}
function describeProcess() {
  const { process } = (
    /** @type {Json} */
    globalThis
  );
  try {
    return { pid: process?.pid, host: process?.getBuiltinModule?.("node:os").hostname() };
  } catch {
    return { pid: process.pid };
  }
}

// client/live.js
function followPrompt(name, { key, hasEnded, watchOf, get, callback, onError }) {
  const [bare, selector] = name.split("@");
  const isVersion = /^\d+$/.test(selector ?? "");
  let shown;
  let wanted = "";
  let delivered;
  let [isAsking, isStopped] = [false, false];
  const watch = watchOf(isVersion ? "latest" : selector);
  const delivery = new Delivery(name, () => watch.acknowledge());
  const refresh = async () => {
    if (isAsking) return;
    isAsking = true;
    while (!isStopped && !hasEnded() && shown !== wanted) {
      const [asked, atLeast] = [wanted, watch.last?.revision ?? 0];
      let isBehind = false;
      const got = await get().then(
        (body) => {
          isBehind = body._meta[META_KEY].revision < atLeast;
          return toResult(body, labelIn(name), key);
        },
        (error) => error
      );
      if (isStopped || hasEnded() || asked !== wanted) continue;
      if (!isBehind && matchesWatch(got, asked, isVersion)) {
        const before = delivered;
        [shown, delivered] = [asked, got instanceof Error ? void 0 : identify(got)];
        if (!(got instanceof Error)) {
          if (delivered !== before) delivery.deliver(callback, got);
        } else if (got.name === "NotFound") delivery.deliver(onError, got);
        else delivery.deliver(onError, got, `rendering failed with ${got.name}`);
      } else {
        await sleep(100 + Math.random() * 400);
      }
    }
    isAsking = false;
    watch.acknowledge();
  };
  const stop = watch.listen({
    onChange: ({ prompts, candidates }) => {
      wanted = isVersion && prompts.has(bare) ? "present" : identify(prompts.get(bare));
      const candidate = key === void 0 || isVersion ? void 0 : candidates.get(bare);
      if (candidate) wanted += `,${identify(candidate)},${stepOf(candidate)}`;
      refresh();
    },
    onError,
    isBusy: () => shown !== wanted || delivery.isBusy,
    failure: () => delivery.failure
  });
  return () => {
    isStopped = true;
    stop();
  };
}
function matchesWatch(got, watched, isVersion) {
  if (!(got instanceof Error)) return isVersion || watched.split(",").includes(identify(got));
  if (got.name === "NotFound") return isVersion || watched === "absent";
  return !isTemporary(got) && got.name !== "Unauthorized";
}

// client/reports.js
var REPORT_MS = 1e3;
var FAILURE_REPORT_MS = 100;
var ENTRIES_PER_REPORT = 200;
var MAX_UNSENT_OUTCOMES = 1e4;
var Reporter = class {
  /** @type {Map<string, number>} How often each was reported, by its JSON. */
  #successes = /* @__PURE__ */ new Map();
  /** @type {Map<string, number>} */
  #failures = /* @__PURE__ */ new Map();
  /** @type {{at: number, timer: ReturnType<typeof setTimeout>} | undefined} */
  #next;
  #isSending = false;
  /** @type {Set<string>} */
  #warnings = /* @__PURE__ */ new Set();
  #connection;
  /** @param {Connection} connection */
  constructor(connection) {
    this.#connection = connection;
  }
  /** @param {ResultData | string} result @param {GetOptions & {ok?: boolean}} options */
  add(result, options) {
    const { ok, key } = checked(options);
    const [, name, number] = typeof result === "string" ? /^([^@]{1,255})@(\d{1,9})$/.exec(result) ?? [] : [];
    const rendered = typeof result === "string" ? { name, version: Number(number) } : result ?? {};
    if (!rendered.name) throw new TypeError("A report takes a result, or a version, as greet@7");
    const given = keyOf(key ?? rendered.key) ?? null;
    if (rendered.version === void 0) return;
    if (key === void 0 && typeof result === "object" && !("key" in result)) {
      this.#warnOnce("A copy of a result has no key, so give `key` to report()");
    }
    const outcome = [rendered.name, rendered.version, rendered.label ?? null, given, ok];
    if (this.#connection.ending) return this.#warnOnce("The client is closed, so reports are lost");
    this.#keep(ok ? this.#successes : this.#failures, JSON.stringify(outcome), 1);
    this.#sendWithin(ok ? REPORT_MS : FAILURE_REPORT_MS);
  }
  /** Sends what is left. With no connection, as in a job that only reports, it tries a new one. */
  async close() {
    clearTimeout(this.#next?.timer);
    const reports = [];
    for (const unsent of [this.#successes, this.#failures]) {
      while (unsent.size) reports.push(reportOf(take2(unsent)));
    }
    if (this.#connection.state === "open" || this.#connection.ending || !reports.length) {
      for (const report of reports) this.#connection.tell("wsserver/report", report);
      return;
    }
    const last = this.#connection.another();
    try {
      for (const report of reports) await last.call("wsserver/report", report, { within: OPEN_MS });
    } catch (error) {
      const reason = (
        /** @type {WsserverError} */
        error.message
      );
      this.#warnOnce(`The client closed with reports that it could not send. ${reason}`);
    } finally {
      last.close();
    }
  }
  /** @param {Map<string, number>} unsent @param {string} outcome @param {number} count */
  #keep(unsent, outcome, count2) {
    if (unsent.has(outcome) || unsent.size < MAX_UNSENT_OUTCOMES) {
      unsent.set(outcome, (unsent.get(outcome) ?? 0) + count2);
    } else this.#warnOnce("Too many reports are unsent, so more are dropped");
  }
  /** @param {number} milliseconds */
  #sendWithin(milliseconds) {
    const at = performance.now() + milliseconds;
    if (this.#connection.ending || this.#isSending || this.#next && this.#next.at <= at) return;
    clearTimeout(this.#next?.timer);
    this.#next = { at, timer: setTimeout(() => this.#send(), milliseconds) };
  }
  async #send() {
    [this.#next, this.#isSending] = [void 0, true];
    for (const unsent of [this.#successes, this.#failures]) {
      let reports = Math.ceil(unsent.size / ENTRIES_PER_REPORT);
      while (reports-- && this.#connection.state === "open") await this.#sendSome(unsent);
    }
    this.#isSending = false;
    if (this.#failures.size) this.#sendWithin(FAILURE_REPORT_MS);
    else if (this.#successes.size) this.#sendWithin(REPORT_MS);
  }
  /** @param {Map<string, number>} unsent */
  async #sendSome(unsent) {
    const some = take2(unsent);
    try {
      await this.#connection.call("wsserver/report", reportOf(some));
    } catch (caught) {
      const error = (
        /** @type {WsserverError} */
        caught
      );
      if (isTemporary(error))
        for (const [outcome, count2] of some) this.#keep(unsent, outcome, count2);
      else this.#warnOnce(`The server does not count this client's reports. ${error.message}`);
    }
  }
  /** @param {string} message */
  #warnOnce(message) {
    if (!this.#warnings.has(message)) console.warn(`wsserver: ${message}`);
    this.#warnings.add(message);
  }
};
function checked(options) {
  const isObject = typeof options === "object" && options !== null;
  const isPlain = Object.prototype.toString.call(options) === "[object Object]";
  if (!(isPlain || isObject && "ok" in options))
    throw new TypeError("Give a report's outcome as { ok }");
  const unknown = Object.keys(options).find((name) => name !== "ok" && name !== "key");
  if (unknown !== void 0)
    throw new TypeError(`A report has no option "${unknown}"; it takes ok and key`);
  const ok = "ok" in options ? options.ok : true;
  if (typeof ok !== "boolean")
    throw new TypeError(`A report's ok is true or false, not ${ok === null ? ok : typeof ok}`);
  return { ok, key: options.key };
}
function take2(unsent) {
  const some = [];
  for (const entry of unsent) {
    unsent.delete(entry[0]);
    if (some.push(entry) === ENTRIES_PER_REPORT) break;
  }
  return some;
}
function reportOf(some) {
  return { outcomes: some.map(([outcome, count2]) => [...JSON.parse(outcome), count2]) };
}

// client/rollout.js
var FIRST_POLL_MS = 25;
var LONGEST_POLL_MS = 500;
var LEAST_ANSWER_MS = 1e3;
async function waitForRollout(connection, receipt, { timeout = 3e4, onProgress, signal, label } = {}) {
  if (receipt.plan)
    throw new TypeError("A dry run changes nothing, so there is nothing to wait for");
  const labels = label && !receipt.changes.length ? [label] : labelsOf(receipt);
  const params = { revision: receipt.revision, labels };
  const deadline = performance.now() + timeout;
  const left = () => deadline - performance.now();
  let last;
  for (let gap = FIRST_POLL_MS; ; gap = Math.min(gap * 2, LONGEST_POLL_MS)) {
    try {
      const options = { within: Math.max(left(), LEAST_ANSWER_MS), signal };
      const rollout = await connection.call("wsserver/rollout", params, options);
      if (onProgress && JSON.stringify(rollout) !== JSON.stringify(last))
        notify(onProgress, rollout);
      last = rollout;
      if (isSettled(rollout)) return rollout;
    } catch (error) {
      const mayRetry = error instanceof WsserverError && isTemporary(error) && !connection.ending;
      if (!mayRetry || !last && left() <= 0) throw error;
    }
    if (last && !(left() > 0)) return last;
    await sleep(Math.min(gap, left()), signal);
  }
}
function labelsOf({ changes }) {
  const moved = changes.flatMap(({ label, created }) => created ? [label, "latest"] : label);
  const labels = [...new Set(moved)];
  return labels.length && labels.length <= MAX_ROLLOUT_LABELS ? labels : void 0;
}
function isSettled({ complete, replacedBy, waitingNodes, clients, applied, failed }) {
  if (replacedBy) return true;
  return complete || failed > 0 && applied + failed >= clients && !waitingNodes.length;
}

// client/stats.js
function joinStats(pages) {
  const whole = /* @__PURE__ */ new Map();
  for (const part of pages.flatMap((page) => page.prompts)) {
    const first = whole.get(part.name);
    if (first) first.versions.push(...part.versions);
    else whole.set(part.name, part);
  }
  for (const prompt of whole.values()) {
    const versions = new Map(prompt.versions.map((each) => [each.digest, each])).values();
    prompt.versions = [...versions].sort((a, b) => (b.version ?? 0) - (a.version ?? 0));
  }
  return { ...pages[pages.length - 1], prompts: [...whole.values()] };
}

// client/writes.js
var RESEND_MS = 200;
var INCONCLUSIVE = ["Unauthorized", "LimitExceeded", "InternalError", "ProtocolError"];
async function write(connection, method, given, options, extra) {
  if (extra.some((each) => each !== void 0)) {
    throw new TypeError("A write takes all its options in one object, and nothing after that");
  }
  const names = WRITE_PARAMS[method].filter((name) => !(name in given));
  const known = ["queue", ...names.map((name) => name === "share" ? "percent" : name)];
  const { queue, percent, ...chosen } = checked2(options ?? {}, known);
  const params = { ...chosen, ...given, share: shareOf(percent) };
  if (queue === false && connection.state === "connecting") {
    throw clientError("Unavailable", "There is no connection, so the write was not sent");
  }
  if (chosen.dryRun) return connection.call(method, params);
  return sendUntilKnown(connection, method, { ...params, writeId: chosen.writeId ?? randomId() });
}
async function sendUntilKnown(connection, method, params) {
  const deadline = performance.now() + connection.timeout;
  let doubts = 0;
  for (; ; ) {
    try {
      const options = { within: deadline - performance.now(), onSent: () => doubts++ };
      const [reply] = await connection.exchange([[method, params]], false, options);
      if (!reply.error?.data?.inDoubt) doubts--;
      return unwrap(reply);
    } catch (caught) {
      const error = (
        /** @type {WsserverError} */
        caught
      );
      if (!doubts || !(isTemporary(error) || INCONCLUSIVE.includes(error.name))) throw error;
      const isLate = deadline - performance.now() < 2 * RESEND_MS;
      if (!isTemporary(error) || connection.ending || isLate) throw inDoubt(error);
    }
    await sleep(RESEND_MS * (0.5 + Math.random()));
  }
}
function checked2(options, known) {
  const kind = Object.prototype.toString.call(options).slice("[object ".length, -1);
  if (kind !== "Object") {
    const isShare = kind === "Number" && known.includes("percent");
    const likely = isShare ? "percent" : known.includes("label") ? "label" : "message";
    throw new TypeError(`A write's options are an object, such as { ${likely}: \u2026 }, not a ${kind}`);
  }
  for (const name of Object.keys(options).filter((each) => !known.includes(each))) {
    const likely = nearest(/^(share|pct|canary)/i.test(name) ? "percent" : name, known);
    const hint = likely ? `did you mean ${likely}?` : `it takes ${known.join(", ")}`;
    throw new TypeError(`This write has no option ${name}; ${hint}`);
  }
  const entries = known.map((name) => [name, options[name]]);
  for (const [name, value] of entries.filter(([, value2]) => value2 != null)) {
    const isLost = (JSON.stringify(value) ?? "null") === "null";
    if (isLost || name === "queue" && typeof value !== "boolean") {
      throw new TypeError(`The option ${name} cannot be ${String(value)}`);
    }
  }
  return Object.fromEntries(entries);
}
function nearest(word, known) {
  const pairsOf = (text) => {
    const letters = ` ${text.toLowerCase().replace(/[_-]/g, "")} `;
    return Array.from(letters.slice(1), (letter, at) => letters[at] + letter);
  };
  const wanted = pairsOf(word);
  const scores = known.map(pairsOf).map((pairs) => {
    const shared = pairs.filter((pair) => wanted.includes(pair));
    return 2 * shared.length / (pairs.length + wanted.length);
  });
  return known[scores.indexOf(Math.max(0.5, ...scores))];
}
function shareOf(percent) {
  if (percent === void 0 || percent === 100) return void 0;
  const share = typeof percent === "number" ? Math.round(percent * 100) : 0;
  if (share > 0 && share < 1e4 && Math.abs(share / 100 - Number(percent)) < 1e-9) return share;
  throw new TypeError("percent is a number from 0.01 to 100, with up to two decimals");
}

// client/client.js
var Client = class {
  #connection;
  #name;
  #isCounted;
  #reporter;
  /** @type {Map<string, Watch>} */
  #watches = /* @__PURE__ */ new Map();
  /** @param {Connection} connection @param {Options} options */
  constructor(connection, { name, counted = true }) {
    this.#name = name || void 0;
    this.#isCounted = counted;
    this.#reporter = new Reporter(connection);
    this.#connection = connection;
  }
  /** @returns {State} */
  get state() {
    return this.#connection.state;
  }
  /** @param {(state: State) => void} callback @returns {() => void} What stops it. */
  onState(callback) {
    this.#connection.listeners.add(callback);
    return () => void this.#connection.listeners.delete(callback);
  }
  /** @returns {string | undefined} Why the node may be serving old prompts. */
  get staleReason() {
    return this.#connection.staleReason;
  }
  /** @param {(reason: string | undefined) => void} callback @returns {() => void} What stops it. */
  onStale(callback) {
    this.#connection.staleListeners.add(callback);
    return () => void this.#connection.staleListeners.delete(callback);
  }
  /** It is closed at once. The promise never rejects, and settles when the last reports have gone. */
  close() {
    for (const watch of this.#watches.values()) watch.stop();
    const reported = this.#reporter.close();
    this.#connection.close();
    return reported;
  }
  /**
   * @param {string} name Or `name@label`, or `name@version`.
   * @param {Json} [args] @param {GetOptions} [options]
   */
  async get(name, args = {}, options = {}) {
    const key = keyOf(options.key);
    return toResult(await this.#get(name, args, key), labelIn(name), key);
  }
  /** @param {string} name @param {Json} args @param {string | undefined} key */
  async #get(name, args, key) {
    const data = new ArgumentData(args);
    if (data.reading) await data.reading;
    return this.#connection.call(...getCall(name, data.value, this.#isCounted, key));
  }
  /**
   * Several gets in one message. A member that fails leaves its error in its place.
   * @param {[name: string, args?: Json][]} gets @param {GetOptions} [options]
   * @returns {Promise<(Result | WsserverError)[]>}
   */
  async batch(gets, options = {}) {
    const [names, key] = [gets.map(([name]) => name), keyOf(options.key)];
    const data = gets.map(([, args]) => new ArgumentData(args ?? {}));
    for (const { reading } of data) if (reading) await reading;
    const calls = names.map((name, at) => getCall(name, data[at].value, this.#isCounted, key));
    const replies = calls.length ? await this.#connection.exchange(calls, true) : [];
    return replies.map(
      ({ result, error }, index) => error ? new WsserverError(error) : toResult(result, labelIn(names[index]), key)
    );
  }
  /**
   * Tells how a result worked out. It is sent later, so it neither waits nor fails in an outage.
   * @param {ResultData | string} result Or the version that was rendered, as `greet@7`.
   * @param {GetOptions & {ok?: boolean}} [options]
   */
  report(result, options = {}) {
    this.#reporter.add(result, options);
  }
  /**
   * Has one of the server's models answer a prompt.
   * @param {string} name @param {Json} [args]
   * @param {ModelOptions & DraftOptions & {onText?: (piece: string) => void, onModel?: (model: string) => void}} [options]
   */
  async run(name, args = {}, { onText, onModel, signal, ...options } = {}) {
    const data = new ArgumentData(args);
    if (data.reading) await data.reading;
    const params = { ...options, name, arguments: data.value, stream: !!(onText || onModel) };
    const onProgress = ({ text, model }) => {
      if (model && onModel) notify(onModel, model);
      if (text && onText) notify(onText, text);
    };
    return this.#connection.call("wsserver/run", params, { signal, onProgress });
  }
  /**
   * Has the server run the cases of one prompt, and record the verdict.
   * @param {string} name
   * @param {ModelOptions & DraftOptions & {repeat?: number, casesOf?: string, reuse?: boolean, onProgress?: (progress: {suite?: Suite, outcome?: Outcome}) => void}} [options]
   */
  test(name, { onProgress, signal, ...options } = {}) {
    const params = { ...options, name, stream: !!onProgress };
    const forward = ({ _meta, ...progress }) => onProgress && notify(onProgress, progress);
    return this.#connection.call("wsserver/test", params, { signal, onProgress: forward });
  }
  /**
   * The prompts of a label that have cases; or with `name`, that one version if it has any.
   * @param {{label?: string, name?: string}} [options]
   * @returns {Promise<Suite[]>}
   */
  async suites(options = {}) {
    return (await this.#pages("wsserver/suites", options)).flatMap((page) => page.suites);
  }
  /**
   * The stored test results of a version, beside those of the one that it would replace.
   * @param {string} name @param {string} [against]
   */
  comparison(name, against) {
    return this.#connection.call("wsserver/comparison", { name, against });
  }
  /** @returns {Promise<Prompt[]>} What `production` serves, by name. */
  async list() {
    const listed = (await this.#pages("prompts/list", {})).flatMap((page) => page.prompts);
    return listed.map(({ _meta, ...prompt }) => ({ ...prompt, ..._meta[META_KEY] }));
  }
  /**
   * @param {string} name @param {string} argument @param {Record<string, string>} [others]
   * @returns {Promise<string[]>}
   */
  async complete(name, argument, typed = "", others = {}) {
    const { completion } = await this.#connection.call("completion/complete", {
      ref: { type: "ref/prompt", name },
      argument: { name: argument, value: typed },
      context: { arguments: others }
    });
    return completion.values;
  }
  /**
   * Calls back with all that a label serves, and then with each change.
   * @param {(change: Change) => unknown} callback
   * @param {{label?: string, everyRevision?: boolean, onError?: OnError}} [options]
   * @returns {() => void} What stops it.
   */
  watch(callback, { label, everyRevision = false, onError = console.error } = {}) {
    const watch = this.#watchOf(label, everyRevision);
    const delivery = new Delivery(
      `The watch of ${label ?? "production"}`,
      () => watch.acknowledge()
    );
    return watch.listen({
      onChange: (change) => delivery.deliver(callback, change),
      onError,
      isBusy: () => delivery.isBusy,
      failure: () => delivery.failure
    });
  }
  /**
   * @param {string | undefined} label Without one, production or the token's own.
   * @param {boolean} everyRevision
   */
  #watchOf(label, everyRevision) {
    const key = JSON.stringify([label, everyRevision]);
    const params = { label, everyRevision, contents: false, canaries: true };
    const forget = () => this.#watches.delete(key);
    const watch = this.#watches.get(key) ?? new Watch(this.#connection, params, this.#name, forget);
    this.#watches.set(key, watch);
    return watch;
  }
  /**
   * Calls back with the rendered prompt, and again each time that it has really changed.
   * @param {string} name @param {Json} args
   * @param {(result: Result) => unknown} callback
   * @param {OnError | (GetOptions & {onError?: OnError})} [options] Or `onError` alone. That gets
   *   errors such as NotFound, when the prompt goes.
   * @returns {() => void} What stops it.
   */
  live(name, args, callback, options = {}) {
    const given = typeof options === "function" ? { onError: options } : options;
    const key = keyOf(given.key);
    return followPrompt(name, {
      key,
      hasEnded: () => Boolean(this.#connection.ending),
      watchOf: (label) => this.#watchOf(label, false),
      get: () => this.#get(name, args, key),
      callback,
      onError: given.onError ?? console.error
    });
  }
  status() {
    return this.#connection.call("wsserver/status", {});
  }
  /** @param {string | HistoryOptions} [name] Or the options alone. @param {HistoryOptions} [options] */
  async history(name, options) {
    const params = typeof name === "object" ? { ...name, ...options } : { name, ...options };
    const { label, author, since } = params;
    const from = since instanceof Date ? since.toISOString() : since?.toString();
    const page = await this.#connection.call("wsserver/history", { ...params, since: from });
    if ((label ?? author ?? since) != null && !page.filtered) {
      throw clientError("ProtocolError", "The server is too old to filter the history; upgrade it");
    }
    return page;
  }
  /**
   * The newest version that two others descend from, if one is known.
   * @param {string} name @param {number} a @param {number} b
   */
  ancestor(name, a, b) {
    return this.#connection.call("wsserver/ancestor", { name, a, b });
  }
  /** The archived prompts, each with its newest version. */
  async archived() {
    return (await this.#pages("wsserver/archived", {})).flatMap((page) => page.prompts);
  }
  /** @param {string} from @param {string} to */
  diff(from, to) {
    return this.#connection.call("wsserver/diff", { from, to });
  }
  /**
   * The prompts that two labels disagree on.
   * @param {string} from @param {string} to
   */
  compare(from, to) {
    return this.#connection.call("wsserver/compare", { from, to });
  }
  /** The writes, the newest first. @param {{label?: string, before?: number, limit?: number}} [options] */
  revisions(options = {}) {
    return this.#connection.call("wsserver/revisions", options);
  }
  /** Who runs what, on every node. @param {{label?: string, limit?: number}} [options] */
  clients(options = {}) {
    return this.#connection.call("wsserver/clients", options);
  }
  /** Who has applied a revision. @param {number} revision @param {{labels?: string[]}} [options] */
  rollout(revision, options) {
    return this.#connection.call("wsserver/rollout", { ...options, revision });
  }
  /**
   * Waits until every node, and every named client of the receipt's labels, has applied a write.
   * The result is not `complete` if time runs out, or only failed clients are left. It rides out
   * lost connections, and rejects if the server never answered, or with the reason of `signal`.
   * @param {Receipt} receipt @param {WaitOptions} [options]
   */
  wait(receipt, options) {
    return waitForRollout(this.#connection, receipt, options);
  }
  /**
   * How often each version was rendered.
   * @param {string} [name]
   * @param {{versions?: number}} [options] Of each prompt, only this many, and those with a label.
   */
  async stats(name, { versions } = {}) {
    return joinStats(await this.#pages("wsserver/stats", { name, versions }));
  }
  /** @param {string} name */
  source(name) {
    return this.#connection.call("wsserver/source", { name });
  }
  /**
   * Renders text that is in no file.
   * @param {string} name @param {string} text @param {Json} [args]
   * @param {DraftOptions} [options]
   * @returns {Promise<{prompt: Prompt, problems: Problem[], result?: Result, error?: WsserverError}>}
   */
  async preview(name, text, args, options) {
    const data = new ArgumentData(args);
    if (data.reading) await data.reading;
    const params = { name, text, arguments: data.value, ...options };
    const reply = await this.#connection.call("wsserver/preview", params);
    const { prompt, problems: problems2, result, error } = reply;
    if (error) return { prompt, problems: problems2, error: new WsserverError(error) };
    return { prompt, problems: problems2, result: toResult(result) };
  }
  /**
   * @param {Record<string, string | {base64: string}>} files By path. They must fit one message.
   * @param {WriteOptions & {prune?: boolean, prefixes?: string[]}} [options]
   * @param {...never} extra
   */
  push(files, options, ...extra) {
    return write(this.#connection, "wsserver/push", { files }, options, extra);
  }
  /**
   * @param {{label?: string, prefixes?: string[]}} [options]
   * @returns {Promise<Record<string, string | {base64: string}>>} Every file, by path.
   */
  async pull(options = {}) {
    const pages = await this.#pages("wsserver/pull", options);
    const contents = /* @__PURE__ */ new Map();
    for (const { digest, text, base64 } of pages.flatMap((page) => page.contents)) {
      const earlier = (
        /** @type {{base64: string} | undefined} */
        contents.get(digest)
      );
      contents.set(digest, text ?? { base64: (earlier?.base64 ?? "") + base64 });
    }
    const files = /* @__PURE__ */ Object.create(null);
    for (const { name, path, source, files: reached } of pages.flatMap((page) => page.prompts)) {
      for (const [each, digest] of path ? [[path, source], ...Object.entries(reached)] : []) {
        files[each] ??= contents.get(digest);
        if (files[each] !== contents.get(digest)) {
          throw clientError(
            "Conflict",
            `${name} and another prompt hold different copies of ${each}`
          );
        }
      }
    }
    return files;
  }
  /**
   * @param {string} name @param {string} text
   * @param {WriteOptions & DraftOptions & {basedOn?: number, merged?: number[]}} [options]
   * @param {...never} extra
   */
  publish(name, text, options, ...extra) {
    return write(this.#connection, "wsserver/publish", { name, text }, options, extra);
  }
  /** @param {string} name As `name@staging`. @param {string} label @param {WriteOptions & CanaryOptions} [options] @param {...never} extra */
  promote(name, label, options, ...extra) {
    return write(
      this.#connection,
      "wsserver/promote",
      { name, from: void 0, label },
      options,
      extra
    );
  }
  /**
   * @param {string} from @param {string} label
   * @param {WriteOptions & CanaryOptions & {prune?: boolean}} [options]
   * @param {...never} extra
   */
  promoteAll(from, label, options, ...extra) {
    return write(
      this.#connection,
      "wsserver/promote",
      { name: void 0, from, label },
      options,
      extra
    );
  }
  /** @param {string} name @param {WriteOptions} [options] @param {...never} extra */
  rollback(name, options, ...extra) {
    return write(this.#connection, "wsserver/rollback", { name }, options, extra);
  }
  /**
   * Undoes all the moves of a revision, as one write. With no revision, it undoes the last change
   * to `label`, by default `production`. Doing so twice changes nothing more.
   * @param {[revision: number, options?: RevertOptions] | [options?: RevertOptions]} given
   */
  async revert(...given) {
    const hasRevision = given.length > 0 && !(given[0] && typeof given[0] === "object");
    const [target, options, ...extra] = (
      /** @type {[unknown, Json?, ...unknown[]]} */
      hasRevision ? given : [void 0, ...given]
    );
    const isSlip = hasRevision ? !Number.isInteger(target) && !(target == null && options?.label) : options?.revision != null;
    if (isSlip) {
      throw new TypeError("Give a revision's number, as revert(12); or else revert({ label })");
    }
    return write(this.#connection, "wsserver/revert", { target }, options, extra);
  }
  /** @param {string} name @param {string} label @param {WriteOptions} [options] @param {...never} extra */
  unlabel(name, label, options, ...extra) {
    return write(this.#connection, "wsserver/unlabel", { name, label }, options, extra);
  }
  /** @param {string} name @param {WriteOptions} [options] @param {...never} extra */
  archive(name, options, ...extra) {
    return write(this.#connection, "wsserver/archive", { name }, options, extra);
  }
  /** The open proposals, the newest first. @param {{all?: boolean}} [options] */
  async proposals(options = {}) {
    return (await this.#pages("wsserver/proposals", options)).flatMap((page) => page.proposals);
  }
  /** Only 50 of them. `nextCursor` leads to the next 50. @param {{all?: boolean, cursor?: string}} [options] */
  proposalPage(options = {}) {
    return this.#connection.call("wsserver/proposals", options);
  }
  /**
   * With its findings, and the diffs and verdicts of 20 moves. `nextCursor` leads to the next 20.
   * @param {number} id @param {{cursor?: string}} [options]
   */
  proposal(id, options) {
    return this.#connection.call("wsserver/proposal", { ...options, id });
  }
  /**
   * @param {number} id
   * @param {Pick<WriteOptions, "message" | "plan" | "dryRun" | "writeId" | "queue">} [options]
   * @param {...never} extra
   */
  approve(id, options, ...extra) {
    return write(this.#connection, "wsserver/approve", { id }, options, extra);
  }
  /** @param {number} id @param {string} message Why. */
  reject(id, message) {
    return this.#connection.call("wsserver/reject", { id, message });
  }
  /** @template {keyof ResultOf} Method @param {Method} method @param {Json} params */
  async #pages(method, params) {
    const pages = [];
    let cursor;
    do {
      pages.push(await this.#connection.call(method, { ...params, cursor }));
      cursor = /** @type {Json} */
      pages.at(-1).nextCursor;
    } while (cursor);
    return pages;
  }
};

// client/connection.js
var FIRST_RETRY_MS = 100;
var LONGEST_RETRY_MS = 2e3;
var LONGEST_SEARCH_MS = 2e4;
var SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId";
var ERROR_KIND = { "wsserver/errorKind": true };
var Connection = class _Connection {
  /** @type {State} */
  state = "connecting";
  /** @type {Set<(state: State) => void>} */
  listeners = /* @__PURE__ */ new Set();
  /** Messages shorter than this have not been refused. */
  maxMessageLength = Number.POSITIVE_INFINITY;
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {Map<number, Exchange>} */
  #unanswered = /* @__PURE__ */ new Map();
  /** @type {WsserverError | undefined} Why the connection has stopped for good. */
  ending;
  /** @type {WsserverError | undefined} Why a client that was once let in is now kept out. */
  refusal;
  #wasLetIn = false;
  /** Whether it was the program that stopped it. */
  isClosed = false;
  /** @type {string} The one in use, or being tried. */
  #url;
  /** @type {string[]} */
  #urls;
  /** @type {Set<string>} Those that have refused this client since the last connection. */
  #refusing = /* @__PURE__ */ new Set();
  #searchMs = LONGEST_RETRY_MS;
  #searchAt = 0;
  #passedOver = 0;
  /** @type {string | undefined} */
  staleReason;
  /** @type {Set<(reason: string | undefined) => void>} */
  staleListeners = /* @__PURE__ */ new Set();
  #options;
  #handshakes = new AbortController();
  #lastId = 0;
  #retryMs = FIRST_RETRY_MS;
  #isPingUnanswered = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} The next attempt, deadline or heartbeat. */
  #timer;
  /** @param {string[]} urls @param {Options} options */
  constructor(urls, { timeout = 35e3, heartbeat = 5e3, ...rest }) {
    [this.#urls, this.#url] = [urls, urls[0]];
    this.#options = { timeout, heartbeat, ...rest };
    this.#open();
  }
  get timeout() {
    return this.#options.timeout;
  }
  /**
   * The response to each call. Any but a run or a subscription is sent again if it is cut off.
   * @param {[string, Json][]} calls
   * @param {boolean} asBatch
   * @param {CallOptions} [options]
   * @returns {Promise<Json[]>}
   */
  async exchange(calls, asBatch, { within = Infinity, signal, onProgress, onSent } = {}) {
    signal?.throwIfAborted();
    const { replies, cancel } = this.#begin(calls, asBatch, { onProgress, onSent });
    const abort = () => cancel(signal?.reason);
    signal?.addEventListener("abort", abort);
    const timer = setTimeout(
      () => {
        const isOpen = this.state === "open";
        if (isOpen && onProgress) return;
        if (isOpen) cancel(clientError("TimedOut", `${this.#url} did not answer in time`));
        else cancel(clientError("Unavailable", `Cannot reach ${this.#url}`));
      },
      Math.min(this.timeout, within)
    );
    try {
      return await replies;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
  }
  /**
   * @template {keyof ResultOf} Method
   * @param {Method} method @param {Json} params @param {CallOptions} [options]
   * @returns {Promise<ResultOf[Method]>}
   */
  async call(method, params, options) {
    return unwrap((await this.exchange([[method, params]], false, options))[0]);
  }
  /** @param {Json} params @param {(frame: Json) => void} onUpdate */
  subscribe(params, onUpdate) {
    return this.#begin([["wsserver/watch", params]], false, { onUpdate });
  }
  /** Sends a notification, if it can at once. @param {string} method @param {Json} params */
  tell(method, params) {
    if (this.state === "open") this.#write(encode(request(void 0, method, params)));
  }
  another() {
    return new _Connection(this.#urls, this.#options);
  }
  close() {
    this.isClosed = true;
    this.#stop(clientError("Unavailable", "The client is closed"));
  }
  /** @param {WsserverError} error */
  #stop(error) {
    if (this.ending) return;
    this.ending = error;
    this.#handshakes.abort();
    this.#abandonSocket();
    this.#fail(() => true, error);
    this.#enter(error.name === "Unauthorized" ? "unauthorized" : "closed");
  }
  /**
   * @param {[string, Json][]} calls @param {boolean} asBatch
   * @param {Pick<Exchange, "onUpdate" | "onProgress" | "onSent">} listeners
   */
  #begin(calls, asBatch, listeners) {
    if (this.ending || this.refusal) throw this.ending ?? this.refusal;
    const requests = calls.map(
      ([method, params]) => request(++this.#lastId, method, { ...params, _meta: { ...params._meta, ...ERROR_KIND } })
    );
    const ids = requests.map(({ id }) => id);
    const text = encode(asBatch ? requests : requests[0]);
    const isRepeatable = calls.every(([method]) => REPEATABLE.has(method));
    const replies = new Promise((resolve, reject) => {
      const exchange = { ids, text, isRepeatable, ...listeners, isSent: false, resolve, reject };
      this.#unanswered.set(ids[0], exchange);
      this.#send(exchange);
    });
    const cancel = (error) => {
      for (const requestId of this.#unanswered.get(ids[0])?.isSent ? ids : []) {
        this.tell("notifications/cancelled", { requestId });
      }
      this.#fail((exchange) => exchange.ids === ids, error);
    };
    return { replies, cancel };
  }
  #open() {
    handshake(this.#url, this.#options, this.#handshakes.signal).then((outcome) => {
      const { socket, problem, refusal: refusal3 } = outcome;
      const nodes = this.#urls.length;
      const isPassedOver = problem && nodes > 1 && ++this.#passedOver <= nodes;
      if (socket && !isPassedOver && !this.ending) return this.#use(socket, problem);
      socket?.close();
      if (refusal3) this.#onRefusal(refusal3);
      else this.#lose();
    });
  }
  /** @param {WebSocket} socket @param {string} [problem] */
  #use(socket, problem) {
    this.#socket = socket;
    socket.onmessage = ({ data }) => this.#receive(data);
    socket.onclose = (event) => this.#lose(event);
    socket.onerror = () => this.#after(0, () => this.#lose());
    this.#isPingUnanswered = false;
    this.#after(this.#options.heartbeat, () => this.#beat());
    this.#refusing.clear();
    [this.refusal, this.#wasLetIn] = [void 0, true];
    this.#passedOver = 0;
    this.#enter("open");
    for (const exchange of this.#unanswered.values()) this.#send(exchange);
    this.#onHeartbeat(problem);
  }
  /** @param {string | undefined} problem */
  #onHeartbeat(problem) {
    if (problem) this.#findBetterNode();
    else this.#searchMs = LONGEST_RETRY_MS;
    if (problem === this.staleReason) return;
    this.staleReason = problem;
    for (const listener of [...this.staleListeners]) notify(listener, problem);
  }
  /** Browsers hide WebSocket's own pings, so this is a call. Any frame at all answers it. */
  #beat() {
    if (this.#isPingUnanswered) return this.#lose();
    this.#isPingUnanswered = true;
    this.#retryMs = FIRST_RETRY_MS;
    this.#socket?.send(HEARTBEAT);
    this.#after(this.#options.heartbeat, () => this.#beat());
  }
  /** Moves to a node that can follow its store, if there is one. Until then this one serves. */
  async #findBetterNode() {
    if (this.ending || Date.now() < this.#searchAt) return;
    const current = this.#socket;
    this.#searchAt = Number.POSITIVE_INFINITY;
    for (const url of this.#othersFirst()) {
      const { token } = this.#options;
      const { socket, problem } = await handshake(url, { token }, this.#handshakes.signal);
      const isRunning = [...this.#unanswered.values()].some(({ onProgress }) => onProgress);
      if (problem || this.#socket !== current || isRunning) socket?.close();
      else if (socket) {
        this.#lose();
        this.#url = url;
        this.#use(socket);
      }
      if (this.#socket !== current) break;
    }
    this.#searchAt = Date.now() + this.#searchMs * (0.5 + Math.random() / 2);
    this.#searchMs = Math.min(this.#searchMs * 1.5, LONGEST_SEARCH_MS);
  }
  #othersFirst() {
    const after = this.#urls.indexOf(this.#url) + 1;
    return [...this.#urls.slice(after), ...this.#urls.slice(0, after)];
  }
  /**
   * One node alone may have an old copy of the tokens, or be the last to be upgraded. And a token
   * that has worked may work again, as when its file is restored.
   * @param {WsserverError} refusal
   */
  #onRefusal(refusal3) {
    this.#refusing.add(this.#url);
    if (this.#urls.every((url) => this.#refusing.has(url)) || this.state === "open") {
      if (!this.#wasLetIn || refusal3.name !== "Unauthorized") return this.#stop(refusal3);
      this.refusal = refusal3;
      this.#fail(() => true, refusal3);
    }
    this.#lose();
  }
  /** @param {CloseEvent} [event] */
  #lose(event) {
    if (this.ending) return;
    if (event?.code === CLOSE_CODES.unauthorized) {
      return this.#onRefusal(clientError("Unauthorized", event.reason));
    }
    this.#abandonSocket();
    if (event?.code === CLOSE_CODES.tooLarge) {
      const sent = [...this.#unanswered.values()].filter(({ isSent }) => isSent);
      const longest = sent.reduce((most, { text }) => Math.max(most, text.length), 0);
      this.maxMessageLength = Math.min(this.maxMessageLength, longest / 2);
      const error = { code: ERROR_CODES.LimitExceeded, message: event.reason };
      for (const { ids, text } of sent) if (text.length === longest) this.#refuse(ids, error);
    }
    const cutOff = clientError("Unavailable", "The connection was lost, which ended the run");
    this.#fail(({ isSent, isRepeatable }) => isSent && !isRepeatable, cutOff);
    for (const exchange of this.#unanswered.values()) exchange.isSent = false;
    [this.#url] = this.#othersFirst();
    const pause = this.refusal ? 2 * this.#options.heartbeat : this.#retryMs;
    this.#after(pause * (0.5 + Math.random() / 2), () => this.#open());
    this.#retryMs = Math.min(this.#retryMs * 2, LONGEST_RETRY_MS);
    this.#enter(this.refusal ? "unauthorized" : "connecting");
  }
  #abandonSocket() {
    clearTimeout(this.#timer);
    const socket = this.#socket;
    this.#socket = void 0;
    if (!socket) return;
    socket.onmessage = socket.onclose = socket.onerror = null;
    socket.close();
  }
  /** @param {string} text */
  #receive(text) {
    this.#isPingUnanswered = false;
    const document = JSON.parse(text);
    if (document.id === HEARTBEAT_ID && document.error?.code !== ERROR_CODES.Unauthorized) {
      return this.#onHeartbeat(document.result?.problem);
    }
    this.#options.onFrame?.("received", text);
    const replies = [document].flat();
    const [{ id, error, method, params }] = replies;
    if (method) {
      const exchange = this.#unanswered.get(params?._meta?.[SUBSCRIPTION]);
      (exchange?.onUpdate ?? exchange?.onProgress)?.(params);
    } else if (error?.code === ERROR_CODES.Unauthorized) {
      this.#refuse(this.#unanswered.get(id)?.ids ?? [], error);
      this.#onRefusal(new WsserverError(error));
    } else if (id == null && error?.data?.limit === "max_batch_calls") {
      this.#fail(({ ids }) => ids.length > error.data.value, new WsserverError(error));
    } else if (id == null && error?.data?.firstId) {
      this.#fail(({ ids }) => ids[0] === error.data.firstId, new WsserverError(error));
    } else {
      this.#unanswered.get(id)?.resolve(replies);
      this.#unanswered.delete(id);
    }
  }
  /** @param {Exchange} exchange */
  #send(exchange) {
    if (this.state !== "open" || exchange.isSent) return;
    exchange.isSent = true;
    exchange.onSent?.();
    this.#write(exchange.text);
  }
  /** @param {string} text */
  #write(text) {
    this.#socket?.send(text);
    this.#options.onFrame?.("sent", text);
  }
  /** For a message that the server certainly did not act on. @param {number[]} ids @param {ConstructorParameters<typeof WsserverError>[0]} error */
  #refuse(ids, error) {
    const exchange = this.#unanswered.get(ids[0]);
    this.#unanswered.delete(ids[0]);
    if (exchange?.onSent) exchange.resolve([{ error }]);
    else exchange?.reject(new WsserverError(error));
  }
  /** @param {(exchange: Exchange) => boolean} isHit @param {WsserverError} error */
  #fail(isHit, error) {
    for (const [id, exchange] of this.#unanswered) {
      if (!isHit(exchange)) continue;
      this.#unanswered.delete(id);
      exchange.reject(error);
    }
  }
  /** @param {number} milliseconds @param {() => void} action */
  #after(milliseconds, action) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, milliseconds);
  }
  /** @param {State} state */
  #enter(state) {
    if (state === this.state) return;
    this.state = state;
    for (const listener of [...this.listeners]) notify(listener, state);
  }
};

// client/index.js
function connect(url, options = {}) {
  const home = new URL(".", import.meta.url).href.replace(/\/dist\/$/, "/");
  const isServed = home.startsWith("http");
  const settings = url == null && !isServed ? (
    /** @type {Json} */
    globalThis.process?.env
  ) : {};
  const token = (options.token ?? settings?.WSSERVER_TOKEN)?.trim();
  const urls = [url ?? (isServed ? home : settings?.WSSERVER_URL?.trim() || "localhost:8080")].flat().flatMap((each) => String(each).split(/\s*,\s*(?=\w+:\/\/)/)).map((each) => each.includes("://") ? each.replace(/^http/i, "ws") : `ws://${each}`);
  if (!urls.length) throw new TypeError("Give at least one server's URL");
  if (typeof (options.name ?? "") !== "string") throw new TypeError("A client's name is a string");
  return new Client(new Connection(urls, { ...options, token }), options);
}
export {
  Client,
  WsserverError,
  connect,
  labelsOf
};
