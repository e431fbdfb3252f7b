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
    this.shapes = this.#put(this.#root, "args", args, [])?.values;
    if (this.shapes) this.#root.args[SHAPES_KEY] = this.shapes;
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
      const read2 = (
        /** @type {Blob} */
        value.arrayBuffer().then((buffer) => {
          holder[key] = form(toBase64(new Uint8Array(buffer)), value);
        })
      );
      read2.catch(() => {
      });
      this.#reads.push(read2);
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
function warn(message2) {
  console.warn(`wsserver: ${message2}`);
}
function within(milliseconds, promise) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, milliseconds);
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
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
  "wsserver/partial",
  "wsserver/missing",
  "wsserver/changed",
  "wsserver/preview",
  "wsserver/edit",
  "wsserver/suites",
  "wsserver/cases",
  "wsserver/outcomes",
  "wsserver/comparison",
  "wsserver/upload",
  "wsserver/push",
  "wsserver/publish",
  "wsserver/publishFiles",
  "wsserver/promote",
  "wsserver/rollback",
  "wsserver/revert",
  "wsserver/pause",
  "wsserver/unlabel",
  "wsserver/archive",
  "wsserver/proposals",
  "wsserver/proposal",
  "wsserver/approve",
  "wsserver/reject"
]);
var WRITE_PARAMS = {
  "wsserver/push": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "pulled", "folder", "place", "files", "prompts", "manifest", "label", "prefixes", "prune", "git"],
  "wsserver/publish": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "name", "label", "base", "preferLabel", "files", "text", "replaces", "fillFrom", "basedOn", "merged"],
  "wsserver/publishFiles": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "files", "label", "replaces", "fillFrom"],
  "wsserver/promote": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "from", "name", "label", "share", "ramp", "holdSeconds", "keys", "limits", "guard", "prune"],
  "wsserver/rollback": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "name", "label"],
  "wsserver/revert": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "target", "label", "prune"],
  "wsserver/pause": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "name", "label"],
  "wsserver/unlabel": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "name", "label"],
  "wsserver/archive": ["message", "revision", "accept", "allowBreaking", "skipTests", "overwrite", "dryRun", "diff", "plan", "writeId", "name"],
  "wsserver/approve": ["id", "message", "plan", "dryRun", "writeId"]
};

// client/errors.js
var OPTION_OF_FLAG = {
  "--prefix": "prefixes: [\u2026]",
  "--token": "connect(url, { token })"
};
function withOptions(message2) {
  return message2.replace(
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
  constructor({ code, message: message2, data, kind }) {
    super(message2 && withOptions(message2));
    this.code = code;
    this.data = data;
    this.findings = data?.findings ?? [];
    this.proposal = data?.proposal;
    const [ofCode] = Object.entries(ERROR_CODES).find(([, each]) => each === code) ?? [];
    this.name = kind ?? ofCode ?? "ProtocolError";
  }
};
function clientError(kind, message2) {
  const shared = { NotFound: ERROR_CODES.InvalidArguments, SetupError: ERROR_CODES.InternalError };
  return new WsserverError({ code: { ...ERROR_CODES, ...shared }[kind], message: message2, kind });
}
function inDoubt(cause) {
  if (cause.data?.inDoubt) return cause;
  const code = cause.name === "TimedOut" ? cause.code : ERROR_CODES.Unavailable;
  const message2 = `In doubt: the history will show if this write was made. ${cause.message}`;
  return new WsserverError({ code, message: message2, data: { inDoubt: true } });
}
function unwrap({ result: result2, error }) {
  if (error) throw new WsserverError(error);
  return result2;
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
  for (const call2 of blocksOf(entry.tool_calls)) {
    const fields = [call2?.function, call2?.custom].find(isRecord);
    if (fields) checkKeys(withoutSignature(call2, dropReasoning), "function", "custom");
    yield readCall(call2?.id, fields ?? {}, fields === call2?.custom);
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
  const file2 = fromSource({ kind: "file", filename, title }, source);
  return context ? [textPart(context), file2] : [file2];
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
  for (const [index, message2] of messages.entries()) {
    const turn2 = readTurn(index, message2, target, dropReasoning);
    for (const result2 of turn2.parts.filter(({ kind }) => kind === "result")) {
      if (!turns.length) turns.push({ index, role: "user", parts: [], results: [] });
      (turnOfCall.get(result2.callId) ?? turns[turns.length - 1]).results.push(result2);
    }
    turn2.parts = turn2.parts.filter(({ kind }) => kind !== "result");
    const last = turns.at(-1);
    if (last && continues(last, turn2)) last.parts.push(...turn2.parts);
    else if (turn2.own || turn2.parts.length || turn2.cacheControl) turns.push(turn2);
    for (const callId of callIdsOf(turn2)) turnOfCall.set(callId, turns[turns.length - 1]);
  }
  keepOrder(turns);
  return turns;
}
function keepOrder(turns) {
  for (const [at, following] of turns.slice(1).entries()) {
    const turn2 = turns[at];
    const areCalls = [turn2, following].every(({ own }) => own?.type === "function_call");
    if (!areCalls && following.own?.role !== "tool") continue;
    const later = turn2.results.findIndex(({ index = 0 }) => index > following.index);
    if (later >= 0) following.results = [...turn2.results.splice(later), ...following.results];
  }
}
function readTurn(index, message2, target, dropReasoning) {
  const { cache_control: given, ...entry } = entryOf(message2);
  const marked2 = given ?? (message2.cache ? { type: "ephemeral" } : void 0);
  const cacheControl = target.hasBreakpoints ? marked2 : void 0;
  if (!target.hasBreakpoints && Array.isArray(entry.content)) {
    entry.content = entry.content.map((block) => {
      if (!isRecord(block)) return block;
      const { cache_control: _, ...rest } = block;
      return rest;
    });
  }
  const turn2 = { index, role: message2.role, parts: [], results: [] };
  if (target.isOwn(entry)) return { ...turn2, own: entry, cacheControl };
  const [role, read2] = atMessage(target, index, () => readEntry(entry, dropReasoning));
  const parts = read2.filter(({ text }) => role !== "assistant" || text?.trim() !== "").map((part) => ({ ...part, index }));
  if (!parts.length) return { ...turn2, role, cacheControl };
  parts[parts.length - 1].cacheControl ??= cacheControl;
  return { ...turn2, role, parts };
}
function entryOf({ role, content, original }) {
  if (!original) return { role, content: isString(content) ? content : [content] };
  const isWholeResponse = original.type === "message" && "model" in original;
  return isWholeResponse ? { role: original.role, content: original.content } : original;
}
function continues(last, turn2) {
  const isTranslated = [last, turn2].every(
    ({ role, parts }) => role === "assistant" && parts.length
  );
  return isTranslated && !last.results.length && [last.parts.at(-1), ...turn2.parts].some(isCall);
}
function callIdsOf({ own, role, parts }) {
  if (!own || role !== "assistant") return parts.filter(isCall).map(({ callId }) => callId);
  const calls = [own.tool_calls, own.content].filter(Array.isArray).flat();
  return [...calls.map((call2) => call2?.id), own.call_id].filter(isString);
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
  for (const turn2 of turns) {
    const { own, role, parts, cacheControl } = turn2;
    if (role === "system" || role === "developer") {
      system.push(...anthropicBlocks(parts, role));
      markLast(system, cacheControl);
    } else {
      const message2 = own ? ownMessage(own) : anthropicMessage(role, parts);
      const isPrefill = own && role === "assistant" && turn2.index === messages.length - 1;
      if (results.length && message2.content[0]?.type === "tool_result") {
        results.push(...message2.content);
      } else if (!isBlank(message2) || isPrefill) written.push(message2);
      const last = written.length - 1;
      if (cacheControl && last >= 0) written[last] = withBreakpoint(written[last], cacheControl);
    }
    results = withoutBlanks(anthropicBlocks(turn2.results, "user"));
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
  const isPlain3 = blocks.length === 1 && blocks[0].type === "text" && !blocks[0].cache_control;
  return { role, content: isPlain3 ? blocks[0].text : blocks };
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
function resultWithoutBlanks(result2) {
  const { content, is_error: isError } = result2;
  const kept = Array.isArray(content) ? { ...result2, content: withoutBlanks(content) } : result2;
  return isError && isBlank(kept) ? { ...kept, content: "Error" } : kept;
}
function withBreakpoint(message2, cacheControl) {
  if (isBlank(message2)) return message2;
  const content = blocksOf(message2.content);
  markLast(content, cacheControl);
  return { ...message2, content };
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
    ...results.map((result2) => ({
      role: "tool",
      tool_call_id: result2.callId,
      content: chatContent(contentWithError(result2), "tool", result2.index)
    }))
  ]);
}
function chatMessage(role, parts) {
  const calls = parts.filter(isCall).map(({ callId: id, name, input, isCustom }) => {
    if (isCustom) return { id, type: "custom", custom: { name, input } };
    return { id, type: "function", function: { name, arguments: input } };
  });
  const said2 = parts.filter((part) => !isCall(part));
  const content = said2.length ? chatContent(said2, role) : null;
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
  return toTurns(messages, RESPONSES, options).flatMap((turn2) => {
    const items = turn2.own ? [turn2.own] : responsesItems(turn2);
    const custom = items.filter(({ type }) => type === "custom_tool_call");
    const outputs = turn2.results.map((result2) => {
      const isCustom = custom.some((call2) => call2.call_id === result2.callId);
      const type = isCustom ? "custom_tool_call_output" : "function_call_output";
      const output = responsesContent(contentWithError(result2), "tool", result2.index);
      return { type, call_id: result2.callId, output };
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
      const call2 = (toolCallId, input) => withOptions2({ type: "tool-call", toolCallId, toolName: name, input });
      const thought = (text2 = "") => ({ type: "reasoning", text: text2 });
      if (type === "text" || type === "output_text") {
        return text.trim() ? withOptions2({ type: "text", text }) : [];
      }
      if (type === "thinking") return withOptions2(thought(block.thinking), { signature });
      if (type === "redacted_thinking") return withOptions2(thought(), { redactedData: data });
      if (type === "tool_use") return call2(block.id, block.input ?? {});
      if (type === "function_call") return call2(block.call_id, inputOf(name, block.arguments));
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
  for (const turn2 of toTurns(messages, target, { dropReasoning })) {
    const { own, role, index, results, cacheControl } = turn2;
    const isSystem = INSTRUCTIONS.includes(role);
    const list = isSystem && (isAnthropic || !written.length) ? instructions : written;
    const parts = turn2.parts.filter(isTaken);
    atMessage(target, index, () => {
      if (own) addReasoned(written, own);
      else if (isSystem) list.push(...parts.map(systemMessage));
      else if (parts.length) list.push({ role, content: parts.map((p) => partOf(p, role)) });
      else if (role === "user" && turn2.parts.length && index === messages.length - 1) {
        throw new Untranslatable("blank last message from the user");
      }
    });
    const mark = cacheControl ?? turn2.parts.find((p) => !parts.includes(p))?.cacheControl;
    if (mark && list.length) Object.assign(list[list.length - 1], marked(mark));
    const reply = written.at(-1);
    for (const part of reply?.role === "assistant" ? reply.content : []) {
      toolNames.set(part.toolCallId, part.toolName);
    }
    const content = results.map(
      (result2) => atMessage(
        target,
        result2.index,
        () => resultOf(result2, toolNames.get(result2.callId), isTaken)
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
    const call2 = { toolCallId: callId, toolName: name, input: inputOf(name, part.input) };
    return { type: "tool-call", ...call2, ...marked(cacheControl) };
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
  const: ["", (value, only2) => canonical(value) === canonical(only2)],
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
        const message2 = problemIn(value);
        return message2 ? { issues: [{ message: message2 }] } : { value };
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
function takeTools(call2, api, keys, write2) {
  const isOwn = call2.own.includes("tools");
  const known = ["name", "description", "parameters", "strict", ...keys];
  const tools = (
    /** @type {Json[]} */
    (take(call2, "tools") ?? []).map(({ ...tool }) => {
      if ("type" in tool) {
        const provider = ANTHROPIC_TYPES.test(tool.type) ? "anthropic" : "openai";
        if (provider === call2.provider || isOwn) return tool;
        throw refusal2(call2, api, `tool of type '${tool.type}'`, "tools");
      }
      for (const key of Object.keys(tool).filter((key2) => !isOwn && !known.includes(key2))) {
        if (key === "cache_control") delete tool[key];
        else throw refusal2(call2, api, `'${key}' in the tool '${tool.name}'`, "tools");
      }
      return write2({ ...tool, parameters: { type: "object", properties: {}, ...tool.parameters } });
    })
  );
  if (!tools.length) {
    take(call2, "parallel_tool_calls");
    if (!["auto", "none"].includes(take(call2, "tool_choice") ?? "auto")) {
      throw refusal2(call2, api, "'tool_choice' with no tools", "tool_choice");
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
function messagesBody(result2, options) {
  const call2 = callFor(result2.settings, "anthropic", options.model);
  const rest = call2.settings;
  const body = { model: call2.model, ...toAnthropic(result2.messages, options) };
  if (!body.messages.length) {
    throw new TypeError(`${API} needs a message besides the system's; add one from the user`);
  }
  const budget = rest.thinking?.budget_tokens;
  body.max_tokens = DEFAULT_LENGTH + (Number.isInteger(budget) ? budget : 0);
  if ("stop" in rest) body.stop_sequences = take(call2, "stop");
  const tools = takeTools(call2, API, TOOL_KEYS, (tool) => toolOf(call2, tool));
  if (tools.length) body.tools = tools;
  const choice = takeToolChoice(call2);
  if (choice) body.tool_choice = choice;
  if ("output" in rest && isRecord(rest.output_config ?? {})) {
    const schema = fitted(call2, take(call2, "output"), "output");
    rest.output_config = { format: { type: "json_schema", schema }, ...rest.output_config };
  }
  for (const key of Object.keys(rest).filter((key2) => !FIELDS.anthropic.includes(key2))) {
    if (!call2.own.includes(key)) throw refusal2(call2, API, `'${key}'`, key);
  }
  const whole = { ...body, ...rest };
  if (call2.model.includes("claude")) checkThinking(whole);
  return whole;
}
function checkThinking({ thinking: thinking2, max_tokens: length, tool_choice: choice }) {
  const most = thinking2?.budget_tokens;
  if (Number.isInteger(most) && !(most >= 1024 && most < length)) {
    throw new TypeError(
      `${API} takes no 'budget_tokens' of ${most} for 'thinking'; it must be at least 1024, and below 'max_tokens', which is ${length}`
    );
  }
  if (thinking2?.type === "enabled" && ["any", "tool"].includes(choice?.type)) {
    throw new TypeError(
      `${API} takes no 'tool_choice' that forces a tool while 'thinking' is enabled`
    );
  }
}
function toolOf(call2, { parameters, ...tool }) {
  if (call2.model.includes("claude")) {
    const where = `the tool '${tool.name}'`;
    const key = ["anyOf", "oneOf", "allOf"].find((each) => each in parameters);
    if (key) throw refusal2(call2, API, `'${key}' at the top of the parameters of ${where}`, "tools");
    const name = Object.keys(parameters.properties).find((each) => !PARAMETER_NAME.test(each));
    if (name !== void 0) {
      throw new TypeError(
        `${API} takes no parameter named '${name}' in ${where}; use up to 64 ASCII letters, digits, '_', '.' and '-'`
      );
    }
  }
  return { ...tool, input_schema: tool.strict ? fitted(call2, parameters, "tools") : parameters };
}
function takeToolChoice(call2) {
  const isSerial = take(call2, "parallel_tool_calls") === false;
  let choice = take(call2, "tool_choice") ?? (isSerial ? "auto" : void 0);
  if (isString(choice)) choice = { type: choice === "required" ? "any" : choice };
  if (!isRecord(choice) || choice.type === "none") return choice;
  return { type: "tool", ...choice, ...isSerial && { disable_parallel_tool_use: true } };
}
function fitted(call2, schema, key) {
  const what = `object with unlisted properties, or joined by allOf, in '${key}'`;
  const kept = (
    /** @type {Json} */
    forAnthropic(schema, () => refusal2(call2, API, what, key))
  );
  if (isRecursive(kept)) throw refusal2(call2, API, `recursive schema in '${key}'`, key);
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
function chatBody(result2, options) {
  const call2 = callFor(result2.settings, "openai", options.model);
  const [rest, isOpenAI] = [call2.settings, OPENAI_MODELS.test(call2.model)];
  const body = { model: call2.model, messages: toOpenAI(result2.messages, options) };
  const length = take(call2, "max_tokens");
  if (length !== void 0 && !("max_completion_tokens" in rest)) {
    body[isOpenAI ? "max_completion_tokens" : "max_tokens"] = length;
  }
  const tools = takeCheckedTools(call2, CHAT_API, [], chatTool);
  if (tools.length) body.tools = tools;
  const builtIn = tools.find(({ type }) => type !== "function" && type !== "custom");
  if (builtIn && isOpenAI) throw refusal2(call2, CHAT_API, `tool of type '${builtIn.type}'`, "tools");
  if (tools.some(({ type }) => type === "function") && reasoningBarsTools(call2)) {
    throw new TypeError(
      `${CHAT_API} takes no function tools while '${call2.model}' reasons; use the target 'openai-responses', or set \`openai: {reasoning_effort: none}\``
    );
  }
  const name = chosenTool(rest);
  if (name) rest.tool_choice = { type: "function", function: { name } };
  if ("output" in rest) {
    body.response_format = { type: "json_schema", json_schema: takeOutput(result2, call2, CHAT_API) };
  }
  check(call2, CHAT_API, [...FIELDS.openai, ...isOpenAI ? [] : OF_COMPATIBLE_SERVERS]);
  return { ...body, ...rest };
}
function responsesBody(result2, options) {
  const call2 = callFor(result2.settings, "openai", options.model);
  const rest = call2.settings;
  const body = { model: call2.model, input: toOpenAIResponses(result2.messages, options) };
  for (const key of ["max_tokens", "max_completion_tokens"]) {
    if (key in rest) body.max_output_tokens = take(call2, key);
  }
  const tools = takeCheckedTools(call2, RESPONSES_API, RESPONSES_TOOL_KEYS, responsesTool);
  if (tools.length) body.tools = tools;
  const name = chosenTool(rest);
  if (name) rest.tool_choice = { type: "function", name };
  if ("output" in rest) {
    const json_schema = takeOutput(result2, call2, RESPONSES_API);
    rest.response_format ??= { json_schema };
  }
  if (isRecord(rest.response_format?.json_schema)) {
    rest.response_format = { type: "json_schema", ...rest.response_format.json_schema };
  }
  for (const [key, [outer, inner]] of Object.entries(MOVED)) {
    if (key in rest && isRecord(rest[outer] ?? {})) {
      rest[outer] = { [inner]: take(call2, key), ...rest[outer] };
    }
  }
  check(call2, RESPONSES_API, FIELDS["openai-responses"]);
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
function takeOutput(result2, call2, api) {
  const schema = take(call2, "output");
  if (schema.type !== "object" && OPENAI_MODELS.test(call2.model)) {
    throw refusal2(call2, api, "'output' whose root is not of type object", "output");
  }
  const options = outputOptions(result2.settings, "openai");
  if (options.strict) checkStrict(call2, api, schema, "the output");
  return { schema, strict: isStrict(schema), ...options };
}
function checkStrict(call2, api, schema, what) {
  const fault = OPENAI_MODELS.test(call2.model) && neverStrict(schema);
  if (!fault) return;
  throw new TypeError(
    `${api} takes no 'strict' for ${what}, which has ${fault}; mend it, or remove 'strict'`
  );
}
function takeCheckedTools(call2, api, keys, write2) {
  return takeTools(call2, api, keys, (tool) => {
    if (tool.strict) checkStrict(call2, api, tool.parameters, `the tool '${tool.name}'`);
    return write2(tool);
  });
}
function check(call2, api, fields) {
  for (const key of Object.keys(call2.settings).filter((key2) => !fields.includes(key2))) {
    if (!call2.own.includes(key) || OF_EITHER_API.includes(key)) {
      throw refusal2(call2, api, `'${key}'`, key);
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
function settingsFor(result2, api, model) {
  const provider = api?.split("-")[0];
  const asked = merged(result2.settings, provider);
  const stripped = { ...result2, messages: [{ role: "user", content: "-" }] };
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
function toAiSdk(result2, options) {
  if (result2.settings.problem) {
    throw new TypeError(`The prompt's config is malformed: ${result2.settings.problem}`);
  }
  const model = chooseModel(result2.settings, options?.model);
  const { api, provider, name } = describe(model);
  const asked = merged(result2.settings, provider);
  const settings = settingsFor(result2, api, name);
  const conversation = toAiSdkMessages(result2.messages, api, options.dropReasoning);
  const { strict, ...naming } = outputOptions(result2.settings, provider);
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
  const missing2 = declared.filter(({ name }) => !Object.hasOwn(functions, name) || typeof functions[name] !== "function").map(({ name }) => `'${name}'`);
  if (missing2.length) {
    const names = missing2.join(", ");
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
function toRequest(result2, target, options = {}) {
  if (target === "ai-sdk") return toAiSdk(result2, options);
  const bodyOf = BODIES2.get(target);
  if (!bodyOf) {
    const targets = [...BODIES2.keys(), "ai-sdk"].join(", ");
    throw new TypeError(`Unknown target '${target}'; the targets are ${targets}`);
  }
  if (options.tools != null) {
    throw new TypeError(`The target '${target}' takes no tools, since its SDK runs no functions`);
  }
  return structuredClone(bodyOf(result2, options));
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
function keyIn(options, other) {
  let isKnown = typeof options === "object";
  for (const name in options) isKnown &&= name === "key" || name === other;
  if (!isKnown) throw new TypeError("Give the key as { key }, with no unknown option");
  return keyOf(options.key);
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
  const { roles, originals, cached, ...ours } = body._meta[META_KEY];
  const messages = (
    /** @type {Json[]} */
    body.messages.map(({ role, content }, index) => ({
      role: roles?.[index] ?? role,
      content: content.type === "text" ? content.text : content,
      ...originals?.[index] && { original: originals[index] },
      ...cached?.includes(index) && { cache: true }
    }))
  );
  const { config = {}, settings, ignored = [], missing: missing2 = [] } = ours;
  const rendered = { description: body.description, messages, config, settings, ignored, missing: missing2 };
  return makeResult(ours, rendered, ours.label ?? label, key);
}
var TRACE_ATTRIBUTES = {
  /** @this {ResultData} */
  get() {
    return traceAttributesOf(this);
  },
  configurable: true
};
function makeResult({ name, digest, version, description }, rendered, label, key) {
  const { messages, config, settings, ignored, missing: missing2 } = rendered;
  let text;
  for (const { content } of messages) {
    if (typeof content === "string") text = text === void 0 ? content : `${text}

${content}`;
  }
  const result2 = {
    name,
    digest,
    description: rendered.description ?? description,
    messages,
    text: text ?? "",
    config,
    settings: settings ?? config,
    ignored,
    missing: missing2
  };
  if (label) result2.label = label;
  if (version !== void 0) result2.version = version;
  hide(result2, "key", key);
  hide(result2, "request", toRequest.bind(void 0, result2));
  hide(result2, "toOpenAI", (options) => toOpenAI(result2.messages, options));
  hide(result2, "toOpenAIResponses", (options) => toOpenAIResponses(result2.messages, options));
  hide(result2, "toAnthropic", (options) => toAnthropic(result2.messages, options));
  return Object.defineProperty(result2, "traceAttributes", TRACE_ATTRIBUTES);
}
function hide(result2, name, value) {
  Object.defineProperty(result2, name, { value, writable: true, configurable: true });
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
var CLOSE_MS = 1e3;
var CLOSE_CODES = { unauthorized: 1008, tooLarge: 1009 };
var HEARTBEAT_ID = -1;
var HEARTBEAT = encode(request(HEARTBEAT_ID, "wsserver/heartbeat", {}));
function request(id, method, params) {
  return { jsonrpc: "2.0", id, method, params };
}
function encode(message2) {
  const escapes = /\\(?:\\|ud[89a-f]..)/g;
  return JSON.stringify(message2).replace(escapes, (found) => found.length > 2 ? "\uFFFD" : found);
}
function handshake(url, { token, onFrame }, signal) {
  const socket = new WebSocket(url);
  let askedAt = 0;
  return new Promise((resolve) => {
    const finish = (outcome) => {
      clearTimeout(timer);
      signal.removeEventListener("abort", giveUp);
      socket.onopen = socket.onmessage = socket.onclose = socket.onerror = null;
      if (!outcome.socket) hangUp(socket);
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
      askedAt = Date.now();
      socket.send(token ? authentication(token) : HEARTBEAT);
      if (token) onFrame?.("sent", authentication("(hidden)"));
    };
    socket.onmessage = ({ data }) => {
      const { id, result: result2, error } = JSON.parse(data);
      if (id !== HEARTBEAT_ID) onFrame?.("received", data);
      if (error?.code === ERROR_CODES.Unauthorized) finish({ refusal: new WsserverError(error) });
      else if (error?.code === METHOD_NOT_FOUND) {
        const message2 = `${url} runs a release that is too old for this client; upgrade the server`;
        finish({ refusal: new WsserverError({ code: error.code, message: message2 }) });
      } else if (error) giveUp();
      else if (id === HEARTBEAT_ID) finish({ socket, beat: result2, askedAt });
      else socket.send(HEARTBEAT);
    };
  });
}
function hangUp(socket) {
  if (!socket) return;
  socket.close();
  const key = Object.getOwnPropertySymbols(socket).find((each) => each.description === "response");
  const link = key && /** @type {any} */
  socket[key]?.socket;
  if (link) setTimeout(() => link.destroy(), CLOSE_MS).unref?.();
}
function randomId() {
  return [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("-");
}
function authentication(token) {
  return encode(request(0, "wsserver/authenticate", { token }));
}

// client/watch.js
var MAX_HAVE_LENGTH = 1e6;
var MAX_ERROR_LENGTH = 1e3;
var Watch = class {
  /** @type {Held} */
  #held = { revision: 0, stamp: "", prompts: /* @__PURE__ */ new Map(), candidates: /* @__PURE__ */ new Map() };
  /** @type {Set<Listener>} */
  #listeners = /* @__PURE__ */ new Set();
  /** @type {Change | undefined} */
  last;
  #connection;
  #params;
  #identity;
  #attempts = 0;
  /** @type {Lease | undefined} Of this attempt's socket. A failure while that lasts is a refusal. */
  #lease;
  /** @type {{revision: number, sent?: string} | undefined} This attempt's last update. */
  #received;
  /** Whether to ask for every prompt next time, in place of listing those that are held. */
  #omitsHave = false;
  /** @type {((error: WsserverError) => void) | undefined} */
  #cancel;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #retry;
  isStopped = false;
  #onStop;
  #keeper;
  /**
   * @param {Connection} connection @param {Json} params
   * @param {string | undefined} name The client's. @param {() => void} onStop
   * @param {Keeper} [keeper]
   */
  constructor(connection, params, name, onStop, keeper) {
    this.#keeper = keeper;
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
  /** Goes on from what was kept earlier. An attempt that has begun starts again. @param {Held} held */
  resumeFrom(held) {
    [this.#held, this.#lease] = [held, void 0];
    this.#cancel?.(clientError("Unavailable", "The watch is starting again from its cache"));
  }
  stop() {
    if (this.isStopped) return;
    this.isStopped = true;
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
    if (!received || this.isStopped) return;
    if (!listeners.length || listeners.some((each) => each.isBusy())) return;
    const error = listeners.map((each) => each.failure()).find(Boolean);
    if (received.sent === (error ?? "")) return;
    received.sent = error ?? "";
    this.#tell({ revision: received.revision, error });
  }
  /** Dropped if there is no connection: a watch that resumes confirms again. @param {Json} news */
  #tell(news) {
    const error = news.error?.slice(0, MAX_ERROR_LENGTH);
    const { id, name } = this.#identity;
    if (name) this.#connection.tell("wsserver/acknowledge", { id, ...news, error });
  }
  #follow = async () => {
    clearTimeout(this.#retry);
    const connection = this.#connection;
    if (this.isStopped || this.#cancel || connection.state === "connecting") return;
    const { revision, stamp, prompts } = this.#held;
    const have = Object.fromEntries(
      [...prompts].map(([name, each]) => [name, this.#keeper?.digestOf(each) ?? each.digest])
    );
    const client = { ...this.#identity, attempt: ++this.#attempts };
    const length = JSON.stringify([have, client, this.#params]).length + 300;
    let isWhole = this.#omitsHave || length > Math.min(MAX_HAVE_LENGTH, connection.maxMessageLength);
    const params = {
      ...this.#params,
      ...stamp && { revision, stamp },
      client,
      have: isWhole ? {} : have
    };
    this.#lease = connection.lease;
    let waitsForConnection = false;
    let frames = [];
    let isFirst = true;
    try {
      const { replies, cancel } = connection.subscribe(params, (frame) => {
        frames.push(frame);
        if (frame.more) return;
        try {
          this.#apply(frames, isWhole, isFirst);
        } catch (error) {
          this.#omitsHave = !(error instanceof WsserverError);
          const failure = clientError("InternalError", `An update could not be applied: ${error}`);
          cancel(error instanceof WsserverError ? error : failure);
        }
        [frames, isWhole, isFirst] = [[], false, false];
      });
      this.#cancel = cancel;
      unwrap((await replies)[0]);
      this.#keeper?.onEnd();
    } catch (caught) {
      const error = (
        /** @type {WsserverError} */
        caught
      );
      const mayRetry = ["Unavailable", "LimitExceeded", "InternalError"].includes(error.name);
      const isOneTooMany = error.data?.limit === "max_suspended_calls" && !this.last;
      this.#omitsHave ||= error.data?.limit === "max_message_values";
      if (this.#keeper && !this.isStopped) {
        const isRefused = this.#lease && this.#lease === connection.lease;
        this.#keeper.onEnd(isRefused ? error : connection.ending ?? connection.refusal);
        if (isRefused) this.#tell({ error: error.message });
        waitsForConnection = Boolean(isRefused) && error.name === "ProtocolError";
      }
      if (connection.ending || connection.refusal || !(mayRetry || waitsForConnection) || isOneTooMany) {
        this.#cancel = void 0;
        if (connection.ending || !connection.refusal) this.stop();
        if (!connection.isClosed) for (const each of this.#listeners) notify(each.onError, error);
      }
    }
    this.#cancel = this.#received = void 0;
    if (this.isStopped || connection.refusal || waitsForConnection) return;
    this.#retry = setTimeout(this.#follow, 100 + Math.random() * 900);
  };
  /** @param {Json[]} frames @param {boolean} isWhole @param {boolean} isFirst */
  #apply(frames, isWhole, isFirst) {
    const last = frames[frames.length - 1];
    const { revision, stamp, reset = false, problems: problems2 } = last;
    const { prompts: before, candidates: candidatesBefore } = this.#held;
    const kept = /* @__PURE__ */ new Set([...Object.keys(last.withheld ?? {}), ...last.broken ?? []]);
    const prompts = new Map(
      reset || isWhole ? [...before].filter(([name]) => kept.has(name)) : before
    );
    const received = frames.flatMap((frame) => frame.put);
    for (const name of frames.flatMap((frame) => frame.delete)) prompts.delete(name);
    for (const prompt of received) prompts.set(prompt.name, prompt);
    const candidates = new Map(reset || isFirst ? [] : candidatesBefore);
    for (const name of frames.flatMap((frame) => frame.ended ?? [])) candidates.delete(name);
    for (const each of frames.flatMap((frame) => frame.candidates ?? []))
      candidates.set(each.name, each);
    const held = { revision, stamp, prompts, candidates };
    this.#keeper?.onUpdate(frames, held, isFirst);
    const changed = new Set(
      received.filter((each) => identify(each) !== identify(before.get(each.name)))
    );
    for (const name of /* @__PURE__ */ new Set([...candidatesBefore.keys(), ...candidates.keys()])) {
      const base = prompts.get(name);
      const hasStepped = stepOf(candidatesBefore.get(name)) !== stepOf(candidates.get(name));
      if (base && hasStepped) changed.add(base);
    }
    const put = [...changed];
    const deleted = [...before.keys()].filter((name) => !prompts.has(name));
    const known = this.last;
    const change = { revision, put, deleted, reset, prompts, candidates, problems: problems2 ?? [] };
    if (!problems2 && known && !isFirst && !reset) change.problems = known.problems;
    [this.#held, this.last, this.#omitsHave] = [held, change, false];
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
function programName() {
  const path = (
    /** @type {Json} */
    globalThis.process?.argv?.[1]
  );
  return path?.split(/[\\/]/).pop().slice(0, 100) || "javascript";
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

// client/template/refusal.js
function needsServer(reason) {
  const message2 = `Only the server can render this (${reason}); use client.get`;
  return Object.assign(clientError("InvalidPrompt", message2), { data: { needsServer: true } });
}

// client/template/values.js
var Float = class {
  /** @param {number} value */
  constructor(value) {
    this.value = value;
  }
};
var Opaque = class _Opaque {
  /**
   * @param {string} text
   * @param {boolean} [truth] Undefined if Python refuses to test it.
   * @param {Value} [given] The data, if it was given for a string argument.
   */
  constructor(text, truth, given) {
    this.text = text;
    this.truth = truth;
    this.given = given;
  }
  /**
   * The plain value to compare with `other`, which may be anything but an Opaque.
   * @param {Value} other @param {boolean} [isOrdering] For `<` and its like, and not `==`.
   * @returns {Value}
   */
  comparedAs(other, isOrdering) {
    const { given, text } = this;
    if (given !== void 0 && !(other instanceof _Opaque)) {
      if (!isOrdering) return typeof other === "string" ? text : given;
      if (isNumeric(given) && isNumeric(other)) return given;
    }
    const differs = other === null || typeof other === "string" && other !== text;
    if (differs && !isOrdering) return text;
    throw needsServer("a comparison with a value that became text");
  }
};
function isNumeric(value) {
  return typeof value === "number" || typeof value === "boolean" || value instanceof Float;
}
function isTrue(value) {
  if (typeof value !== "object" || !value) return !!value;
  if (value instanceof Float) return value.value !== 0;
  if (!(value instanceof Opaque)) return (value.length ?? value.size) !== 0;
  if (value.truth === void 0) throw needsServer("a test of a number that became text");
  return value.truth;
}
function floatDigits(value, lowest) {
  const scientific = value.toExponential();
  const power = Number(scientific.split("e")[1]);
  if (power < lowest || power > 15) return scientific;
  return Object.is(value, -0) ? "-0.0" : Number.isInteger(value) ? `${value}.0` : `${value}`;
}
function floatRepr(value) {
  if (Number.isFinite(value)) return floatDigits(value, -4).replace(/e-(\d)$/, "e-0$1");
  return value > 0 ? "inf" : value < 0 ? "-inf" : "nan";
}
var SPACE = "\\t-\\r\\x1c- \\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000";
var ONLY_SPACE = new RegExp(`^[${SPACE}]+$`);
function isSpace(text) {
  const first = text.charCodeAt(0);
  return !(first > 32 && first < 133) && ONLY_SPACE.test(text);
}
function lstrip(text) {
  let start = 0;
  while (isSpace(text.charAt(start))) start++;
  return text.slice(start);
}
function rstrip(text) {
  let end = text.length;
  while (isSpace(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}
function strip(text) {
  return lstrip(rstrip(text));
}
function lengthOf(text) {
  return text.length - (text.match(/[\ud800-\udbff]/g)?.length ?? 0);
}
function utf8Length(text) {
  let length = text.length;
  for (let at = text.search(/[\x80-\uffff]/); at >= 0 && at < text.length; at++) {
    const unit = text.charCodeAt(at);
    if (unit > 127) length += unit < 2048 || (unit & 63488) === 55296 ? 1 : 2;
  }
  return length;
}

// client/template/json.js
var MAX_DEPTH = 200;
var FEW_VALUES = 200;
function deeper(depth) {
  if (depth > MAX_DEPTH) throw needsServer("deeply nested data");
  return depth + 1;
}
function toJson(value, simplify, depth = 0) {
  if (typeof value !== "object" || !value) return JSON.stringify(value);
  if (value instanceof Opaque) return JSON.stringify(value.text);
  if (value instanceof Float) {
    return Number.isFinite(value.value) ? floatDigits(value.value, -5) : "null";
  }
  const write2 = (item) => toJson(item, simplify, deeper(depth));
  if (Array.isArray(value)) return `[${Array.from(value, write2)}]`;
  if (value instanceof Map) {
    const pairs = Array.from(value, ([key, item]) => {
      const name = write2(key);
      return `${name[0] === '"' ? name : `"${name}"`}:${write2(item)}`;
    });
    return `{${pairs}}`;
  }
  if (!simplify) throw needsServer("a value that has no JSON form");
  return write2(simplify(value));
}
function asText(value) {
  return typeof value === "string" ? value : value instanceof Opaque ? value.text : toJson(value);
}
function parseNumber(digits) {
  const number = Number(digits);
  if (/[.e]/i.test(digits)) return new Float(number);
  if (!Number.isSafeInteger(number)) throw needsServer("an integer over 2**53");
  return number + 0;
}
function parseJson(text) {
  try {
    JSON.parse(text);
  } catch {
    return void 0;
  }
  const tokens = text.match(/"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]|[\w.+-]+/g) ?? [];
  let at = 0;
  let isRefused = false;
  const read2 = (depth) => {
    const token = tokens[at++];
    if (token === "[" || token === "{") {
      const [items, pairs] = [
        /** @type {Value[]} */
        [],
        token === "{" && /* @__PURE__ */ new Map()
      ];
      while (tokens[at] !== "]" && tokens[at] !== "}") {
        const item = read2(deeper(depth));
        if (pairs) pairs.set(item, read2(depth + 1));
        else items.push(item);
      }
      at++;
      return pairs || items;
    }
    const value2 = JSON.parse(token);
    if (typeof value2 === "string") isRefused ||= !value2.isWellFormed();
    if (typeof value2 !== "number") return value2;
    const number = parseNumber(token);
    isRefused ||= !Number.isFinite(value2);
    return number;
  };
  const value = read2(0);
  return isRefused ? void 0 : value;
}
function countValues(text, limit) {
  const marks = (part) => part.replace(/[^,:[{]+/g, "").length;
  const atMost = marks(text);
  if (atMost <= Math.min(limit, FEW_VALUES)) return atMost;
  const pieces = text.replace(/\\[\\"]/g, "").split('"');
  const strings = pieces.length - 1 >> 1;
  return strings > limit ? strings : marks(pieces.filter((_, at) => at % 2 === 0).join(""));
}

// client/template/arguments/data.js
function givenBy(args = {}) {
  const simple = isPlain(args) && !args.toJSON && onlyScalars(args);
  if (simple) return simple;
  const data = new ArgumentData(args);
  if (data.reading) throw needsServer("a Blob, which cannot be read at once");
  const given = toValue(data.value);
  if (given instanceof Map && (data.shapes || !given.has(SHAPES_KEY))) return given;
  throw needsServer("arguments that are not values by name");
}
function onlyScalars(args) {
  const given = /* @__PURE__ */ new Map();
  for (const name of Object.keys(args)) {
    const value = args[name];
    if (value === void 0) continue;
    const isScalar = typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
    if (!isScalar) return void 0;
    given.set(name.toWellFormed(), toValue(value));
  }
  return given;
}
function isPlain(value) {
  const parent = typeof value === "object" && value !== null && Object.getPrototypeOf(value);
  return parent === null || parent === Object.prototype;
}
function toValue(data, depth = 0) {
  if (typeof data === "string") return data.toWellFormed();
  if (typeof data === "number") {
    if (Number.isSafeInteger(data)) return data + 0;
    return Math.abs(data) > 2 ** 64 ? new Float(data) : parseNumber(`${data}`);
  }
  if (data === null || typeof data === "boolean") return data;
  if (data instanceof Opaque) return data.text;
  if (data instanceof Float && Number.isFinite(data.value)) return data;
  if (Array.isArray(data)) return Array.from(data, (item) => toValue(item, deeper(depth)) ?? null);
  const isObject = data instanceof Map || isPlain(data);
  if (typeof data?.toJSON === "function" || typeof data === "object" && !isObject) {
    throw needsServer("a value that has no JSON form");
  }
  if (!isObject) return void 0;
  const copy = /* @__PURE__ */ new Map();
  for (const [key, item] of data instanceof Map ? data : Object.entries(data)) {
    if (typeof key !== "string") throw needsServer("a key that is not text");
    const value = toValue(item, deeper(depth));
    if (value !== void 0) copy.set(key.toWellFormed(), value);
  }
  return copy;
}
function copyOf(value) {
  return Array.isArray(value) || value instanceof Map ? toValue(value) : value;
}
function restored(value, shape) {
  if (typeof shape === "string" && typeof value === "string") {
    const isDecimal = shape === "decimal" && /^[-\d.]{1,99}$/.test(value);
    const isNumber2 = shape === "decimal" || shape === "number";
    return new Opaque(value, isDecimal ? /[1-9]/.test(value) : !isNumber2 || void 0);
  }
  const { items, of, values, keys } = fieldsOf(shape);
  if (keys) throw needsServer("a key that is not text");
  if (items && Array.isArray(value)) return value.map((v, at) => restored(v, items[of?.[at] ?? 0]));
  if (!(values && value instanceof Map)) return value;
  return new Map(Array.from(value, ([key, item]) => [key, restored(item, values.get(key))]));
}
function fieldsOf(value) {
  return (
    /** @type {Record<string, Value>} */
    value instanceof Map ? Object.fromEntries(value) : {}
  );
}
function ifTrue(value) {
  return isTrue(value) ? value : void 0;
}
function listOf2(value) {
  return Array.isArray(value) ? value : value == null ? [] : [value];
}

// client/template/arguments/media.js
var EMPTY = {};
var BYTES_URI = "wsserver:bytes";
var UNKNOWN = "application/octet-stream";
var KINDS = [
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
  ["image/svg+xml", "svg"]
];
var DATA_URL2 = /^data:([\w/+.*-]{0,200})((?:;[^,;]{0,1000}){0,9});base64,/i;
var LINK = /^(?!file:)[a-z][a-z\d+.-]*:\/\/[\w.:@%-]+(\/[^?#\s\0- \x85]*)?([?#][^\s\0- \x85]*)?$/i;
var REFERENCE = /^([\w./\\:~+=%@?&#-]*|(\/|\w+:[/\\]).*|.*\.[a-z]\w{0,4})$/i;
var Attachment = class extends Opaque {
  /** @param {Json} content @param {boolean} isImage */
  constructor(content, isImage2) {
    super((content.resource ?? content).uri ?? content.mimeType, true);
    this.content = content;
    this.isImage = isImage2;
  }
};
function unusualFile() {
  return needsServer("a file or a URL in an unusual form");
}
function toAttachment(value, type) {
  const content = contentOf(value);
  if (!content || content === EMPTY) return content;
  const isLink = content.type === "resource_link";
  if (type === "image") {
    return isLink || content.type === "image" ? new Attachment(content, true) : void 0;
  }
  if (type || !isLink || content.mimeType)
    return new Attachment(content, isImage(content.mimeType));
  if (content.name !== content.uri && endingOf(content.name)) throw unusualFile();
  return new Attachment(content, true);
}
function attachmentOf(value, role) {
  let source = value instanceof Opaque ? value.text : copyOf(value);
  if (isPlainText(value)) {
    const line = strip(value);
    if (!line.includes("\n") && /[^\t -~]/.test(line)) throw unusualFile();
    if (REFERENCE.test(line)) return void 0;
    source = `data:;base64,${textAsBase64(value)}`;
  }
  const attachment = value instanceof Attachment ? value : toAttachment(source);
  if (!(attachment instanceof Attachment)) return void 0;
  const content = (
    /** @type {any} */
    structuredClone(attachment.content)
  );
  if (content.type !== "resource_link") return { role, content };
  const part = attachment.isImage ? { type: "image_url", image_url: { url: content.uri } } : { type: "input_file", file_url: content.uri };
  return { role, content, original: { role, content: [part] } };
}
function isPlainText(value) {
  return isString(value) && !/^(data:|[^\0- :]*:\/\/[^\t-\r ]*$)/i.test(strip(value));
}
function contentOf(value) {
  if (isString(value)) {
    if (isPlainText(value)) return void 0;
    return /^data:/i.test(value) ? byKind(...readDataUrl(value)) : linkTo(strip(value));
  }
  const block = fromBlock(value);
  if (!block || isString(block)) return void 0;
  const { uri, mimeType, data, blob = data } = block.resource ?? block;
  if (blob !== void 0) return byKind(blob, mimeType, uri);
  if (!block.resource?.uri) throw unusualFile();
  return block;
}
function readDataUrl(url) {
  const head = DATA_URL2.exec(url);
  if (!head) throw unusualFile();
  const name = /;name=([^;]*)/.exec(head[2])?.[1];
  const uri = name === void 0 ? name : `wsserver:///${name}`;
  return [url.slice(head[0].length), head[1].toLowerCase(), uri];
}
function linkTo(uri) {
  const found = LINK.exec(uri);
  let path;
  try {
    path = found && decodeURIComponent(found[1] ?? "");
  } catch {
  }
  if (!isString(path)) throw unusualFile();
  const name = path.split("/").pop() || uri;
  return { type: "resource_link", uri, name, ...typed(mimeTypeOf(path)) };
}
function byKind(data, declared, uri = BYTES_URI) {
  const bytes = bytesIn(data);
  if (!bytes) return EMPTY;
  const stated = declared && declared !== UNKNOWN ? declared : mimeTypeOf(uri);
  const mimeType = KINDS.find(([, , start]) => start?.test(bytes))?.[0] ?? stated;
  if (isImage(mimeType)) return { type: "image", data, mimeType };
  if (mimeType?.startsWith("audio/")) return { type: "audio", data, mimeType };
  if (!uri) throw unusualFile();
  const isPdf = mimeType === "application/pdf";
  const text = isPdf || bytes.includes("\0") ? void 0 : decodedText(data);
  const resource = {
    uri: uri === BYTES_URI ? `wsserver:///file${isPdf ? ".pdf" : ""}` : uri,
    mimeType: mimeType ?? (text ? "text/plain" : UNKNOWN),
    ...text ? { text: text.replace(/^\ufeff/, "") } : { blob: data }
  };
  return { type: "resource", resource };
}
function isImage(mimeType = "") {
  return mimeType.startsWith("image/") && mimeType !== "image/svg+xml";
}
function endingOf(path) {
  return /[^./]\.+([^./]+)$/.exec(path)?.[1].toLowerCase() ?? "";
}
function mimeTypeOf(path) {
  const ending = endingOf(path);
  return KINDS.find(([, endings]) => endings.split(" ").includes(ending))?.[0];
}
function typed(mimeType) {
  return isString(mimeType) && mimeType ? { mimeType } : {};
}
function bytesIn(base64) {
  try {
    const bytes = atob(base64);
    if (btoa(bytes) === base64) return bytes;
  } catch {
  }
  throw unusualFile();
}
function decodedText(base64) {
  const bytes = bytesIn(base64);
  const array = new Uint8Array(bytes.length).map((_, at) => bytes.charCodeAt(at));
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(array);
  } catch {
    return void 0;
  }
}
function textAsBase64(text) {
  return toBase64(new TextEncoder().encode(text));
}
function isBinary(value) {
  if (!(value instanceof Map)) return false;
  const type = value.get("type");
  if (type === "resource") return isString(fieldsOf(value.get("resource")).blob);
  const hasData = isString(value.get("data")) && isString(value.get("mimeType"));
  return hasData && (type === "image" || type === "audio");
}
function fromBlock(block) {
  const { type, text, data, mimeType, uri, name, resource, mime_type } = fieldsOf(block);
  if (mime_type !== void 0 && uri !== void 0) throw unusualFile();
  if (type === "text" && isString(text)) return text;
  if (type === "resource_link" && isString(uri) && isString(name)) {
    return { type, uri, name, ...typed(mimeType) };
  }
  if (type !== "resource") {
    if (!isBinary(block)) return void 0;
    bytesIn(data);
    return { type, data, ...typed(mimeType) };
  }
  const inner = fieldsOf(resource);
  const key = ["text", "blob"].find((each) => isString(inner[each]));
  if (!key || !isString(inner.uri)) return void 0;
  if (key === "blob") bytesIn(inner.blob);
  return { type, resource: { uri: inner.uri, ...typed(inner.mimeType), [key]: inner[key] } };
}
function sizeOf(content) {
  if (isString(content)) return lengthOf(content);
  const { uri, name, text, data, blob = data } = content.resource ?? content;
  if (blob === void 0) return lengthOf(text ?? uri + name);
  const padding = blob.endsWith("==") ? 2 : +blob.endsWith("=");
  return Math.floor((blob.length / 4 * 3 - padding) * 4 / 3);
}

// client/template/arguments/pieces.js
function unusualMessage() {
  return needsServer("a framework's message in an unusual form");
}
function mustBeText(value) {
  if (!isString(value)) throw unusualMessage();
  return value;
}
function refused(name) {
  return { block: { type: mustBeText(name) }, shown: `[${name}]` };
}
function foreignReasoning(text = "") {
  return { block: { type: "reasoning", text }, shown: strip(`[reasoning] ${mustBeText(text)}`) };
}
function thinking(text, signature) {
  return { api: "anthropic", native: { type: "thinking", thinking: text, signature } };
}
function redactedThinking(data) {
  return { api: "anthropic", native: { type: "redacted_thinking", data } };
}
function openAIReasoning(id, texts, encrypted, content) {
  const summary = texts.map((text) => ({ type: "summary_text", text }));
  const optional = { id: ifTrue(id), encrypted_content: ifTrue(encrypted), content };
  return { api: "responses", native: { type: "reasoning", summary, ...optional } };
}
function call(id, name, input) {
  const given = asText(ifTrue(input) ?? "{}");
  return { call: { id: mustBeText(id), name: mustBeText(name), arguments: given } };
}
function fileAt(source, mimeType, name, detail) {
  if (/^data:/i.test(source)) {
    const isVague = !mimeType.includes("/") || mimeType.includes("*");
    const stated = isVague ? source.slice("data:".length, source.indexOf(";")) : mimeType;
    return fileOf(readDataUrl(source)[0], stated, name, detail);
  }
  if (!source.includes(":")) {
    return fileOf(source.replaceAll("-", "+").replaceAll("_", "/"), mimeType, name, detail);
  }
  const [kind] = mimeType.split("/");
  const shown = { type: "resource_link", uri: source, name: name ?? source };
  if (kind === "image") return { block: imageAt(source, detail), shown };
  if (kind === "audio" || kind === "video")
    return { block: { type: `${kind} given by URL` }, shown };
  return { block: { type: "file", file: { file_url: source, filename: name } }, shown };
}
function fileOf(base64, mimeType, name, detail) {
  const shown = byKind(base64, mimeType, name && `wsserver:///${quoted(name)}`);
  if (shown === EMPTY) throw unusualFile();
  const url = `data:${(shown.resource ?? shown).mimeType};base64,${base64}`;
  if (shown.type === "image" && detail) return { block: imageAt(url, detail), shown };
  if (!(shown.resource && name)) return { block: shown, shown };
  return { block: { type: "file", file: { filename: name, file_data: url } }, shown };
}
function imageAt(url, detail) {
  return { type: "image_url", image_url: { url, detail } };
}
function quoted(name) {
  return encodeURIComponent(name).replaceAll("%2F", "/").replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}

// client/template/arguments/entries.js
function said(role, pieces) {
  if (role === "assistant") return answer(pieces);
  const runs = [];
  for (const piece of pieces) {
    const last = runs.at(-1);
    if (last && isText(last[0]) && isText(piece)) last.push(piece);
    else runs.push([piece]);
  }
  return runs.map(
    (run) => isText(run[0]) ? { role, content: textContent(run) } : alone(role, run[0])
  );
}
function result(id, pieces, isError, cache) {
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
function isText(piece) {
  return piece.text !== void 0;
}
function answer(pieces) {
  const blocks = pieces.filter((piece) => piece.block).map((piece) => alone("assistant", piece));
  const rest = pieces.filter(({ call: call2, native, text }) => call2 || native || strip(text ?? ""));
  const api = rest.find((piece) => piece.api)?.api;
  if (rest.some((piece) => piece.api && piece.api !== api)) throw unusualMessage();
  if (!rest.length) return blocks;
  return blocks.concat(
    !api ? forChat(rest) : api === "anthropic" ? forAnthropic2(rest) : forResponses(rest)
  );
}
function forChat(pieces) {
  const [texts, calls] = [pieces.filter(isText), pieces.filter((piece) => piece.call)];
  const written = calls.map(({ call: call2, signature }) => ({
    id: call2?.id,
    type: "function",
    function: { ...call2, id: void 0 },
    extra_content: ifTrue(signature) && { google: { thought_signature: signature } }
  }));
  return {
    role: "assistant",
    content: texts.length ? textContent(texts) : null,
    tool_calls: ifTrue(written),
    cache_control: calls.map((piece) => piece.cache).find(ifTrue)
  };
}
function forAnthropic2(pieces) {
  const content = pieces.map((piece) => {
    const { call: call2, cache } = piece;
    if (!call2) return piece.native ?? blockOf(piece);
    const input = parseJson(call2.arguments);
    if (!(input instanceof Map)) throw unusualMessage();
    return { type: "tool_use", id: call2.id, name: call2.name, input, cache_control: ifTrue(cache) };
  });
  const entry = { role: "assistant", content };
  const texts = pieces.filter(isText).map((piece) => piece.text);
  if (!texts.length || pieces.some((piece) => piece.call)) return entry;
  return { role: "assistant", content: texts.join("\n\n"), original: entry };
}
function forResponses(pieces) {
  const items = [];
  for (const item of pieces.map(itemOf)) {
    const last = items.at(-1);
    if (!item.id || mustBeText(item.id) !== last?.id || item.type !== last.type) {
      items.push(item);
      continue;
    }
    for (const [key, value] of Object.entries(item)) {
      const areLists = Array.isArray(value) && Array.isArray(last[key]);
      if (value !== void 0) last[key] = areLists ? last[key].concat(value) : value;
    }
  }
  return items;
}
function itemOf(piece) {
  const { call: call2, native, text, phase } = piece;
  const id = ifTrue(piece.itemId);
  if (call2)
    return {
      type: "function_call",
      id,
      call_id: call2.id,
      name: call2.name,
      arguments: call2.arguments
    };
  if (native)
    return Object.fromEntries(Object.entries(native).filter(([, each]) => each !== void 0));
  if (!id) return { role: "assistant", content: textContent([piece]) };
  const content = [{ type: "output_text", text, annotations: [] }];
  return {
    type: "message",
    id,
    status: "completed",
    role: "assistant",
    content,
    phase: ifTrue(phase)
  };
}
function textContent(texts) {
  return texts.length === 1 && texts[0].cache == null ? texts[0].text : texts.map(blockOf);
}
function blockOf({ text, block, cache }) {
  if (!block && text === void 0) throw unusualMessage();
  return { ...block ?? { type: "text", text }, cache_control: ifTrue(cache) };
}
function alone(role, piece) {
  const [block, content] = [blockOf(piece), piece.shown];
  if (piece.block === content && !block.cache_control) return { role, content };
  return { role, content, original: forNoApi(role, block) };
}
function forNoApi(role, block) {
  return { type: "message", role, content: [block] };
}

// client/template/arguments/ai-sdk.js
var MESSAGE_KEYS = ["role", "content", "providerOptions", "summary", "id"];
var KNOWN_OPTIONS = /^(cacheControl|cache_control|imageDetail|itemId|phase|thoughtSignature|annotations|citations|logprobs|promptCacheBreakpoint|cachePoint)$/;
function readAiSdk(entry, isAnswered, isLast) {
  const message2 = fieldsOf(entry);
  const { role, content, parts, providerOptions, summary } = message2;
  if (!["system", "user", "assistant", "tool"].includes(role)) return void 0;
  if (content !== void 0 && Object.keys(message2).every((key) => MESSAGE_KEYS.includes(key))) {
    const hasOwnKey = providerOptions !== void 0 || typeof summary === "boolean";
    if (!hasOwnKey && !listOf2(content).some(isOwnPart)) return void 0;
    const read3 = listOf2(content).map(
      (part) => isString(part) ? { type: "text", text: part } : fieldsOf(part)
    );
    return readModelMessage(message2, read3, isAnswered);
  }
  const read2 = Array.isArray(parts) ? parts.map(fieldsOf) : void 0;
  return read2?.every(({ type }) => isString(type)) ? readUiMessage(role, read2, isLast) : void 0;
}
function isOwnPart(part) {
  const { type } = fieldsOf(part);
  if (type === void 0) return false;
  const keys = ["providerOptions", "mediaType", "image"];
  if (type === "reasoning") keys.push("text");
  if (type === "custom") keys.push("kind");
  const isOfTool = isString(type) && /^tool-(call|result|approval-(request|response))$/.test(type);
  return isOfTool || keys.some((key) => part.has(key));
}
function answeredCalls(history) {
  const parts = history.flatMap((entry) => listOf2(fieldsOf(entry).content)).map(fieldsOf);
  const results = parts.filter(({ type }) => type === "tool-result");
  return new Set(results.map(({ toolCallId }) => mustBeText(toolCallId)));
}
function readModelMessage(message2, parts, isAnswered) {
  const { role } = message2;
  const [results, found] = [
    /** @type {Json[]} */
    [],
    unknownOptions(message2)
  ];
  parts.forEach((part, at) => {
    const { type, toolCallId } = part;
    const cache = ifTrue(cacheOf(part)) ?? (at === parts.length - 1 ? cacheOf(message2) : null);
    if (type === "tool-result" && role === "tool") {
      const output = fieldsOf(part.output);
      const content = [...piecesOfOutput(output), ...unknownOptions(part)];
      const isError = output.type === "error-text" || output.type === "error-json";
      results.push(result(toolCallId, content, isError, ifTrue(cache) ?? ifTrue(cacheOf(output))));
    } else if (type === "tool-approval-request") {
      if (!isAnswered?.(mustBeText(toolCallId))) {
        found.push(refused(`${type} with no result yet`));
      }
    } else {
      const isStart = type === "custom" && part.kind === "anthropic.message_start";
      if (!isStart && type !== "tool-approval-response") found.push(...piecesOf(part, cache));
    }
  });
  return [...results, ...said(role === "tool" ? "user" : role, found)];
}
function piecesOf(part, cache) {
  const options = fieldsOf(optionsOf(part));
  const signature = ifTrue(options.thoughtSignature);
  const piece = { ...pieceOf(part, options), cache, itemId: options.itemId, signature };
  const before = signature && piece.text !== void 0 ? [foreignReasoning()] : [];
  return [...before, piece, ...part.type === "reasoning" ? [] : unknownOptions(part)];
}
function pieceOf(part, options) {
  const { type, text, toolName } = part;
  if (type === "text" && isString(text)) return { text, phase: options.phase };
  if (type === "reasoning") return reasoning(ifTrue(text) ?? "", fieldsOf(part.providerOptions));
  if (type === "reasoning-file") return foreignReasoning();
  if (type === "tool-result" || type === "tool-call" && part.providerExecuted === true) {
    return refused(`provider-executed ${type} of ${mustBeText(toolName)}`);
  }
  if (type === "tool-call") return call(part.toolCallId, toolName, part.input);
  const [kind] = mustBeText(type).split("-");
  if (kind === "image" || kind === "file") return file(part, kind, ifTrue(options.imageDetail));
  return refused(ifTrue(part.kind) ?? type);
}
function reasoning(text, { anthropic, openai, azure }) {
  const { signature, redactedData } = fieldsOf(anthropic);
  if (isString(signature)) return thinking(text, signature);
  if (isString(redactedData)) return redactedThinking(redactedData);
  const { itemId, reasoningEncryptedContent } = fieldsOf(openai instanceof Map ? openai : azure);
  if (!ifTrue(itemId) && !ifTrue(reasoningEncryptedContent)) return foreignReasoning(text);
  return openAIReasoning(itemId, text ? [text] : [], reasoningEncryptedContent);
}
function file(part, kind, detail) {
  if (part.providerReference || part.fileId) throw unusualMessage();
  const mimeType = mustBeText(ifTrue(part.mediaType) ?? kind);
  const name = ifTrue(part.filename) && mustBeText(part.filename);
  const given = [part.image, part.data, part.url].find(ifTrue);
  const { type, data, url, text } = fieldsOf(given);
  const source = [given, type === "data" && data, url].find(isString);
  if (source !== void 0) return fileAt(source, mimeType, name, detail);
  return fileOf(textAsBase64(mustBeText(type === "text" && text)), mimeType, name);
}
function piecesOfOutput({ type, value = null, reason }) {
  if (/^(error-)?(text|json)$/.test(mustBeText(type))) return [{ text: asText(value) }];
  if (type === "execution-denied") {
    return [{ text: asText(ifTrue(reason) ?? "The user did not allow this call.") }];
  }
  if (type !== "content") throw unusualMessage();
  return listOf2(value).map(fieldsOf).flatMap((part) => piecesOf(part, cacheOf(part)));
}
function optionsOf({ providerOptions }) {
  const sections = providerOptions instanceof Map ? [...providerOptions.values()] : [];
  return new Map(sections.flatMap((section) => section instanceof Map ? [...section] : []));
}
function cacheOf(holder) {
  const options = optionsOf(holder);
  return ifTrue(options.get("cacheControl")) ?? options.get("cache_control");
}
function unknownOptions(holder) {
  return [...optionsOf(holder)].flatMap(([key, value]) => {
    const isDirect = key === "caller" && toJson(value) === '{"type":"direct"}';
    if (!ifTrue(value) || isDirect || KNOWN_OPTIONS.test(key)) return [];
    return key === "reasoning_details" ? foreignReasoning() : refused(`option ${key}`);
  });
}
function readUiMessage(role, parts, isLast) {
  const steps = [[]];
  for (const part of parts) {
    if (part.type === "steering-message") throw unusualMessage();
    if (part.type === "step-start") steps.push([]);
    else if (!/^(data|source)-/.test(part.type)) steps.at(-1)?.push(...modelParts(part, isLast));
  }
  return steps.flatMap((step) => [
    ...readModelMessage(
      { role },
      step.filter(({ type }) => type !== "tool-result")
    ),
    ...readModelMessage(
      { role: "tool" },
      step.filter(({ type }) => type === "tool-result")
    )
  ]);
}
function modelParts(part, isLast) {
  const { type, state: state2, toolCallId } = part;
  const isDynamic = type === "dynamic-tool";
  if (!isDynamic && !type.startsWith("tool-"))
    return [{ ...part, providerOptions: part.providerMetadata }];
  if (state2 === "input-streaming" || state2 === "approval-requested" && !isLast) return [];
  const call2 = {
    type: "tool-call",
    toolCallId,
    toolName: isDynamic ? part.toolName : type.slice("tool-".length),
    input: ifTrue(part.input) ?? part.rawInput,
    providerExecuted: part.providerExecuted,
    providerOptions: part.callProviderMetadata
  };
  const answered = (output) => [call2, { type: "tool-result", toolCallId, output: toValue(output) }];
  if (state2 === "output-available") return answered({ type: "json", value: part.output });
  if (state2 === "output-error") return answered({ type: "error-text", value: part.errorText });
  const { approved, reason } = fieldsOf(part.approval);
  if (state2 === "output-denied" || approved === false)
    return answered({ type: "execution-denied", reason });
  if (part.approval?.size) return [call2, { type: "tool-approval-request", toolCallId }];
  if (state2 !== "input-available") throw unusualMessage();
  return [call2];
}

// client/template/arguments/langchain.js
var ROLES2 = /^(human|user|ai|assistant|system|developer|tool|function)$/;
var UNREAD = /^(reasoning_content|refusal|audio|tool_outputs|function_call)$/;
function readLangChain(entry) {
  const [name, fields] = nameAndFields(entry) ?? [];
  if (!isString(name)) return void 0;
  const kind = name.replace(/(Message)?(Chunk)?$/, "").toLowerCase();
  if ((kind === "chat" || kind === "generic") && isString(fields.role))
    throw unusualMessage();
  if (!ROLES2.test(kind)) return void 0;
  const extra = fieldsOf(fields.additional_kwargs);
  let role = kind === "human" ? "user" : kind === "ai" ? "assistant" : kind;
  if (role === "system" && extra.__openai_role__ === "developer") role = "developer";
  const blocks = listOf2(ifTrue(fields.content_blocks) ?? fields.content);
  if (role === "tool") {
    const content = blocks.map(
      (each) => isString(fieldsOf(each).type) ? pieceOf2(each) : { text: asText(each) }
    );
    return [result(fields.tool_call_id, content, fields.status === "error")];
  }
  const provider = fieldsOf(fields.response_metadata).model_provider;
  const found = blocks.map((block) => pieceOf2(block, provider));
  if (role === "assistant") return said(role, withCalls(found, fields, extra));
  return said(role, found).map((each) => {
    const isText3 = !each.original && !each.content.type;
    return isText3 ? { ...each, name: ifTrue(fields.name) } : each;
  });
}
function nameAndFields(entry) {
  if (Array.isArray(entry)) {
    const [name, content] = entry;
    const isPair = entry.length === 2 && (isString(content) || Array.isArray(content));
    return isPair && ROLES2.test(name) ? [name, { content }] : void 0;
  }
  const fields = fieldsOf(entry);
  const { type, id, kwargs, data, role } = fields;
  if (type === "constructor" && Array.isArray(id) && kwargs instanceof Map) {
    if (fields.lc !== 1) throw unusualMessage();
    return [id.at(-1), fieldsOf(kwargs)];
  }
  if (data instanceof Map) return [type, fieldsOf(data)];
  const isOwn = role === void 0 || type === "chat" || type === "generic";
  return isOwn && "content" in fields || type === "ChatMessageChunk" ? [type, fields] : void 0;
}
function withCalls(found, fields, extra) {
  const hasUnread = Object.keys(extra).some((key) => UNREAD.test(key) && extra[key]);
  if (hasUnread || extra.reasoning && isString(extra.reasoning)) throw unusualMessage();
  if (extra.reasoning instanceof Map) found.unshift(reasoning2(fieldsOf(extra.reasoning)));
  const listed = [...listOf2(fields.tool_calls), ...listOf2(fields.invalid_tool_calls)];
  const placed = new Map(found.map(({ call: call2 }) => [call2?.id, call2]));
  for (const block of ifTrue(listed) ?? listOf2(extra.tool_calls)) {
    const piece = callOf(fieldsOf(block));
    const same = placed.get(piece.call?.id);
    if (same) Object.assign(same, piece.call);
    else found.push(piece);
  }
  for (const piece of found) {
    const own = (byId) => byId instanceof Map ? byId.get(piece.call?.id) : void 0;
    piece.signature = own(extra.__gemini_function_call_thought_signatures__);
    piece.itemId = ifTrue(piece.itemId) ?? own(extra.__openai_function_call_ids__);
  }
  return found;
}
function callOf(block) {
  const {
    args,
    input,
    arguments: text,
    call_id,
    id,
    name,
    extras
  } = { ...block, ...fieldsOf(block.function) };
  const piece = call(ifTrue(call_id) ?? id, name, [args, input, text].find(ifTrue));
  return { ...piece, itemId: call_id === void 0 ? fieldsOf(extras).item_id : id };
}
function pieceOf2(block, provider) {
  if (isString(block)) return { text: block };
  const fields = { ...fieldsOf(fieldsOf(block).extras), ...fieldsOf(block) };
  return { ...bareOf(fields, provider), cache: fields.cache_control };
}
function bareOf(block, provider) {
  const { type, text, signature, image_url: image } = block;
  if (/^(input_|output_)?text$/.test(mustBeText(type)) && !signature) {
    return { text: mustBeText(text), phase: block.phase, itemId: block.id };
  }
  if (type === "thinking" && isString(signature) && (provider ?? "anthropic") === "anthropic") {
    return thinking(ifTrue(block.thinking) ?? "", signature);
  }
  if (type === "redacted_thinking") return redactedThinking(mustBeText(block.data));
  if (type === "thinking" || type === "reasoning") return reasoning2(block, provider);
  if (type === "image_url") {
    const { url = image, detail } = fieldsOf(image);
    return fileAt(mustBeText(url), "image", void 0, ifTrue(detail));
  }
  const isMedia = ["source", "file", "input_audio"].some((key) => key in block);
  if (!isMedia && /^(tool_call(_chunk)?|tool_use|function_call)$/.test(type)) return callOf(block);
  throw unusualMessage();
}
function reasoning2({ id, signature, summary, encrypted_content, content, ...block }, provider) {
  const text = ifTrue(block.reasoning) ?? ifTrue(block.thinking) ?? "";
  if (isString(signature) && provider === "anthropic") return thinking(text, signature);
  if (!(isString(id) && id.startsWith("rs_"))) return foreignReasoning(text);
  const texts = listOf2(summary).map((each) => fieldsOf(each).text ?? null);
  return openAIReasoning(
    id,
    text ? [text, ...texts] : texts,
    encrypted_content,
    ifTrue(content)
  );
}

// client/template/arguments/conversations.js
var ITEM_ROLES = [
  ["tool", /^(.*_call|program|tool_search)_output$/s],
  [
    "user",
    /^(compaction_trigger|configuration_update|current_time_reminder|mcp_approval_response|reasoning_deadline)$/
  ],
  [
    "assistant",
    /^(.*_call|compaction|item_reference|mcp_approval_request|mcp_list_tools|program|reasoning)$/s
  ]
];
function toConversation(history) {
  if (!Array.isArray(history)) return void 0;
  let answered;
  const isAnswered = (id) => {
    answered ??= answeredCalls(history);
    return answered.has(id);
  };
  const entries = history.flatMap((entry, at) => {
    if (entry?.size === 2 && entry.has("role") && isString(entry.get("content"))) return [entry];
    const { kind, parts } = fieldsOf(entry);
    if (parts && (kind === "request" || kind === "response")) throw unusualMessage();
    const read2 = readLangChain(entry) ?? readAiSdk(entry, isAnswered, at === history.length - 1);
    return read2 ? toValue(read2) : [entry];
  });
  return isConversation(entries) ? entries : void 0;
}
function isConversation(value) {
  return Array.isArray(value) && value.every(isEntry);
}
function isEntry(entry) {
  if (!(entry instanceof Map)) return false;
  if (entry.has("role")) return isString(entry.get("role")) && !entry.has("additional_kwargs");
  const type = entry.get("type");
  return isString(type) && !!roleOfItem(type) && !(/_call(_output)?$/.test(type) && entry.has("args"));
}
function roleOfItem(type) {
  return ITEM_ROLES.find(([, types]) => types.test(type))?.[0];
}
function toMessage(entry) {
  const [role, content] = [entry.get("role"), entry.get("content")];
  if (role === void 0) {
    const { type, output } = fieldsOf(entry);
    const isText3 = type.endsWith("_call_output") && isString(output);
    return message(roleOfItem(type), isText3 ? output : textForm(entry), entry);
  }
  const single = isString(content) ? content : fromBlock(content);
  if (single === void 0) {
    const texts = Array.isArray(content) ? content.map(textOfPart) : void 0;
    return message(role, texts?.every(isString) ? texts.join("\n\n") : textForm(entry), entry);
  }
  if (entry.size === 2) return { role, content: single };
  const { role: _role, content: _content, original, cache = false, ...rest } = fieldsOf(entry);
  const isOurs = typeof cache === "boolean" && (original == null || isEntry(original));
  if (!isOurs || Object.keys(rest).length) return message(role, single, entry);
  return { ...message(role, single, original), ...cache && { cache } };
}
function message(role, content, original) {
  return { role, content, ...original && { original: JSON.parse(toJson(original)) } };
}
function textOfPart(part) {
  const { type, text } = fieldsOf(part);
  return ["text", "input_text", "output_text"].includes(type) && text;
}
function textForm(entry) {
  return toJson(new Map([...entry].filter(([key, value]) => key !== "role" && value !== null)));
}

// client/template/arguments/types.js
var CONVERSIONS = {
  string: [(value) => isBinary(value) ? void 0 : asText(value), "a string"],
  integer: [toInteger, "an integer"],
  number: [toNumber, "a number"],
  boolean: [toBoolean, "a boolean (true or false)"],
  list: [
    (value) => Array.isArray(value) ? value : void 0,
    'a list, as JSON such as ["a", "b"]'
  ],
  object: [
    (value) => value instanceof Map ? value : void 0,
    'an object, as JSON such as {"a": 1}'
  ],
  messages: [toConversation, 'a list of messages, such as [{"role": "user", "content": "Hi"}]'],
  any: [(value) => value, "JSON data"],
  image: [
    (value) => toAttachment(value, "image"),
    "a picture: the bytes of a PNG, JPEG, GIF or WebP, a data URL or a URL"
  ],
  file: [(value) => toAttachment(value, "file"), "a file: its bytes, a data URL or a URL"]
};
var TYPES = Object.keys(CONVERSIONS);
function toNumber(value) {
  if (!isString(value))
    return typeof value === "number" || value instanceof Float ? value : void 0;
  const text = strip(value);
  const isNumber2 = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text) && Number.isFinite(+text);
  return isNumber2 ? parseNumber(text) : void 0;
}
function toInteger(value) {
  const number = toNumber(value);
  if (!(number instanceof Float)) return number;
  const isExact = Number.isInteger(number.value) && Math.abs(number.value) <= 2 ** 53;
  return isExact ? parseNumber(`${number.value}`) : void 0;
}
function toBoolean(value) {
  const found = /^(?:(true|yes|on|1)|false|no|off|0)$/i.exec(strip(asText(value)));
  return found ? !!found[1] : void 0;
}
function convert(argument, given, budget) {
  const { type, choices } = argument;
  const [conversion, expected] = CONVERSIONS[type];
  const isMedia = type === "image" || type === "file";
  let value = isMedia || !isBinary(given) ? given : bytesAsText(given);
  if (isString(value) && ["list", "object", "messages"].includes(type)) {
    budget.spendValues(value);
    value = parseJson(value);
  }
  if (value !== void 0) value = conversion(value);
  if (value === EMPTY) return invalid(argument, "a file that is not empty");
  if (value === void 0) {
    const hint = "; for a picture or a file, the prompt must declare 'type: image' or 'type: file'";
    return invalid(argument, !isMedia && isBinary(given) ? expected + hint : expected);
  }
  if (!choices.length) return value;
  argument.parsedChoices ??= choices.map(parseJson);
  const allowed = argument.parsedChoices;
  const isAllowed = (item) => allowed.some((each2) => (each2.value ?? each2) === (item.value ?? item));
  if (type === "list" ? value.map(asText).every(isAllowed) : isAllowed(value)) return value;
  const each = type === "list" ? "a list with items from" : "one of";
  return invalid(argument, `${each}: ${allowed.map(asText).join(", ")}`);
}
function bytesAsText(block) {
  const { type, resource } = fieldsOf(block);
  const { uri, blob } = fieldsOf(resource);
  return type === "resource" && uri === "wsserver:bytes" ? decodedText(blob) : block;
}
function invalid({ name }, expected) {
  const error = clientError("InvalidArguments", `Invalid argument: ${name} must be ${expected}`);
  return Object.assign(error, { data: { argument: name } });
}

// client/template/arguments/index.js
function binder(prompt) {
  const { steps, usedAsValues, full } = prompt;
  const declared = prompt.arguments.map((each) => ({ ...each }));
  const known = /* @__PURE__ */ new Set([SHAPES_KEY, ...declared.map(({ name }) => name)]);
  return (args, budget) => {
    const given = givenBy(args);
    const bound = bind(declared, given, budget);
    const ignored = [];
    for (const name of given.keys()) if (!known.has(name)) ignored.push(name);
    budget.spendSteps(steps);
    const again = () => {
      const values = full ? new Map(bound) : bound;
      const decodedTexts = full ? begin(full, values, given, budget) : void 0;
      for (const name of usedAsValues) {
        const data = given.get(name) ?? "";
        if (typeof data !== "string")
          values.set(name, new Opaque(values.get(name), isTrue(data), data));
      }
      if (given.has(SHAPES_KEY)) restore(declared, values, given);
      return { values, ignored, decodedTexts, again };
    };
    return again();
  };
}
function bind(declared, given, budget) {
  const values = /* @__PURE__ */ new Map();
  for (const argument of declared) {
    const { name, required } = argument;
    let value = given.get(name);
    if (value == null || value === "" && !required) {
      if (required) throw missing(argument);
      if (argument.default === null) continue;
      argument.parsedDefault ??= parseJson(argument.default);
      value = copyOf(argument.parsedDefault);
    } else if (typeof value !== "string" || argument.type !== "string" || argument.choices.length) {
      value = convert(argument, value, budget);
      if (value instanceof Error) {
        const other = declared.find((each) => each.required && given.get(each.name) == null);
        throw other ? missing(other) : value;
      }
    }
    values.set(name, value);
  }
  return values;
}
function missing({ name }) {
  return clientError("InvalidArguments", `Missing required argument: ${name}`);
}
function begin({ found, structured, changesValues }, values, given, budget) {
  let texts;
  for (const name of found) {
    if (!given.has(name)) continue;
    const text = values.get(name) ?? given.get(name);
    const value = structured.includes(name) ? decoded(budget, text) : text;
    values.set(name, value);
    if (value === text || changesValues) continue;
    texts ??= /* @__PURE__ */ new Map();
    texts.set(value, text);
  }
  if (changesValues) for (const [name, value] of values) values.set(name, copyOf(value));
  return texts;
}
function restore(declared, values, given) {
  for (const { name, type } of declared) {
    const [value, shape] = [values.get(name), given.get(SHAPES_KEY).get(name)];
    const tookDefault = given.get(name) === "" && value !== "";
    if (!shape || tookDefault) continue;
    if (type === "number" && shape === "decimal") throw needsServer("an exact decimal");
    const isKept = ["list", "object", "any"].includes(type);
    if (type === "string" ? typeof given.get(name) === "string" : isKept) {
      values.set(name, restored(value, shape));
    }
  }
}
function decoded(budget, value) {
  const text = value instanceof Opaque && value.given !== void 0 ? value.text : value;
  if (typeof text !== "string" || !/^[[{]/.test(lstrip(text))) return value;
  budget.scan(lengthOf(text));
  budget.spendValues(text);
  return parseJson(text) ?? value;
}

// client/template/budget.js
var DEFAULTS = {
  max_render_bytes: 16 * 1024 * 1024,
  max_loop_steps: 1e5,
  max_message_values: 15e4
};
var BYTES_PER_STEP = 256;
var SMALL_OUTPUT = 512 * 1024;
var Budget = class {
  /** @param {Partial<Record<LimitName, number>> | null} [limits] */
  constructor(limits) {
    this.limits = limits;
    this.bytes = limits?.max_render_bytes ?? DEFAULTS.max_render_bytes;
    this.steps = limits?.max_loop_steps ?? DEFAULTS.max_loop_steps;
    this.values = limits?.max_message_values ?? DEFAULTS.max_message_values;
    this.smallOutputFloor = Math.max(this.bytes - SMALL_OUTPUT, 0);
  }
  /** @param {LimitName} limit @param {string} what */
  exceeded(limit, what) {
    const value = this.limits?.[limit] ?? DEFAULTS[limit];
    const flag = limit.replaceAll("_", "-");
    const message2 = `${what}: the limit is ${value.toLocaleString("en-US")} (--${flag})`;
    return Object.assign(clientError("LimitExceeded", message2), { data: { limit, value } });
  }
  /** @param {number} count */
  spendOutput(count2) {
    if (count2 > this.bytes) throw this.exceeded("max_render_bytes", "The result is too large");
    this.bytes -= count2;
  }
  /** @param {number} count */
  spendSteps(count2) {
    if (count2 > this.steps) {
      throw this.exceeded("max_loop_steps", "Rendering takes too many loop steps");
    }
    this.steps -= count2;
  }
  /** For JSON text that is about to be decoded. @param {string} text */
  spendValues(text) {
    const count2 = countValues(text, this.values);
    if (count2 > this.values) {
      throw this.exceeded("max_message_values", "The message has too many values");
    }
    this.values -= count2;
  }
  /** @param {number} size */
  scan(size) {
    if (size >= BYTES_PER_STEP) this.spendSteps(Math.floor(size / BYTES_PER_STEP));
  }
};

// client/template/language/text.js
var SURROGATE = /[\ud800-\udfff]/;
var LONG_TEXT = 1024;
var SETTLED = "\\0-\\u086f\\u08a0-\\u0c5b\\u0c5d-\\u0cdb\\u0cdd-\\u0cf2\\u0d00-\\u0ecd\\u0ed0-\\u1ace\\u1c90-\\u20c0\\u20d0-\\u2426\\u2440-\\u2b95\\u2b97-\\u2fd5\\u3000-\\u31e3\\u31f0-\\ua7ca\\ua7f2-\\ufbc2\\ufbd3-\\ufd8f\\ufdf0-\\uffff\\u{1d400}-\\u{1d7ff}\\u{1f000}-\\u{1f6d7}\\u{1f6dd}-\\u{1f6fc}\\u{1f7e0}-\\u{1f7f0}\\u{1f900}-\\u{1f9ff}\\u{20000}-\\u{2a6df}";
var NOT_ASCII = /[\x80-\uffff]/;
var knownOffsets = /* @__PURE__ */ new Map();
function forgetTexts() {
  if (knownOffsets.size) knownOffsets.clear();
}
function offsetsIn(text) {
  const isLong = text.length > LONG_TEXT;
  let offsets = isLong ? knownOffsets.get(text) : void 0;
  if (offsets !== void 0) return offsets;
  offsets = null;
  if (SURROGATE.test(text)) {
    const all = new Uint32Array(text.length + 1);
    let count2 = 0;
    for (const character of text) all[count2 + 1] = all[count2++] + character.length;
    offsets = all.subarray(0, count2 + 1);
  }
  if (isLong) knownOffsets.set(text, offsets);
  return offsets;
}
function lengthOf2(text) {
  const offsets = offsetsIn(text);
  return offsets ? offsets.length - 1 : text.length;
}
function substring(text, start, end) {
  const offsets = offsetsIn(text);
  return offsets ? text.slice(offsets[start] ?? text.length, offsets[end]) : text.slice(start, end);
}
function countIn(text, part) {
  if (!part) return lengthOf2(text) + 1;
  let count2 = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) count2++;
  return count2;
}
function splitLines(text, keepsEnds) {
  const breaks = "\\n-\\r\\x1c-\\x1e\\x85\\u2028\\u2029";
  const end = keepsEnds ? `(?<=[${breaks}])(?!(?<=\\r)\\n)` : `\\r\\n|[${breaks}]`;
  const lines = text.split(new RegExp(end));
  if (!lines.at(-1)) lines.pop();
  return lines;
}
function replaced(text, old, by, most) {
  let count2 = 0;
  return text.replaceAll(old || /(?:)/gu, () => most < 0 || count2++ < most ? by : old);
}
function checkSettled(text, pattern) {
  if (NOT_ASCII.test(text) && new RegExp(pattern.replace("SETTLED", SETTLED), "u").test(text)) {
    throw needsServer("a character that depends on the version of Unicode");
  }
  return text;
}
var UNSETTLED_CASE = "[\\u019b\\u0264\\ua7cb-\\ua7f1]|(?![SETTLED])\\p{CWCM}";
function upper(text) {
  return checkSettled(text, UNSETTLED_CASE).toUpperCase();
}
function lower(text) {
  if (text.includes("\u03A3")) checkSettled(text, "[\\u0295\\u10fc\\uab69\\ua7f2-\\ua7f4]|[^SETTLED]");
  return checkSettled(text, UNSETTLED_CASE).toLowerCase();
}
function capitalize(text) {
  const [first = ""] = text;
  const capital = upper(first);
  if (capital.length > first.length || /[\u01c4-\u01cc\u01f1-\u01f3\u10d0-\u10ff]/.test(first)) {
    throw needsServer("a letter with a title case of its own");
  }
  return capital + lower(text).slice(lower(first).length);
}
function compareText(left, right) {
  let at = 0;
  while (at < left.length && left[at] === right[at]) at++;
  return (left.codePointAt(at) ?? -1) - (right.codePointAt(at) ?? -1);
}

// client/template/language/kinds.js
var OWN_CODE_HINT = "If it is your app's own, apply it there, and pass the result as an argument";
var Mismatch = class extends Error {
};
var Text = class {
  /** @param {string} text @param {string[]} [paths] They are reported if it is printed. */
  constructor(text, paths) {
    this.text = text;
    this.size = text.length;
    this.paths = paths;
  }
};
var Markup = class extends Text {
};
var Absent = class extends Text {
};
var ABSENT = new Absent("");
var Undefined = class {
  size = 0;
  /** @param {string} reason For the error, if it is used. @param {string[]} [paths] */
  constructor(reason, paths) {
    this.reason = reason;
    this.paths = paths;
  }
};
var Namespace = class extends Map {
};
var Lazy = class {
  /** @param {Value[]} items */
  constructor(items) {
    this.items = items;
    this.remaining = items.values();
  }
  [Symbol.iterator]() {
    return this.remaining;
  }
};
var View = class {
  /** @param {Map<Value, Value>} of @param {string} part */
  constructor(of, part) {
    this.of = of;
    this.kind = `dict_${part}`;
  }
  get size() {
    return this.of.size;
  }
  *[Symbol.iterator]() {
    for (const pair of this.of) {
      yield this.kind === "dict_items" ? tuple(pair) : pair[this.kind === "dict_keys" ? 0 : 1];
    }
  }
};
var Loop = class {
  /** @param {(key: Value) => Value} get Undefined for a key that it lacks. */
  constructor(get) {
    this.get = get;
  }
};
function tuple(items) {
  return Object.assign(items, { kind: "tuple" });
}
function unmatched() {
  return needsServer("this use of a value");
}
function kindOf2(value) {
  if (typeof value === "string" || value instanceof Text) return "str";
  if (typeof value === "number") return "int";
  if (typeof value === "boolean") return "bool";
  if (typeof value === "function") return "function";
  if (value === null) return "NoneType";
  if (value instanceof Float) return "float";
  if (value instanceof Map) return "dict";
  if (value instanceof Undefined) return "Undefined";
  if (value instanceof Lazy) return "generator";
  if (Array.isArray(value) || value instanceof View)
    return (
      /** @type {Value} */
      value.kind ?? "list"
    );
  throw unmatched();
}
function wrongKind(what, ...values) {
  const kinds = values.map(kindOf2).join(" and ");
  const absent = values.find((each) => each instanceof Undefined);
  return new Mismatch(absent?.reason ?? `${what} cannot take ${kinds}`);
}
function textIn(value) {
  if (typeof value === "string") return value;
  return value instanceof Text || value instanceof Opaque ? value.text : void 0;
}
function numberIn(value) {
  return isInteger(value) ? +value : value instanceof Float ? value.value : void 0;
}
function isInteger(value) {
  return typeof value === "number" || typeof value === "boolean";
}
function isUndefined(value) {
  return value instanceof Absent || value instanceof Undefined;
}
function truthOf(value) {
  return value instanceof Namespace || isTrue(value);
}
function toInteger2(value) {
  if (!isInteger(value)) throw wrongKind("a count or an index", value);
  return +value;
}
function toFlag(value) {
  if (!isInteger(value) || Math.abs(value) > 1) throw unmatched();
  return !!value;
}
function toText(value) {
  if (value instanceof Markup) throw unmatched();
  if (kindOf2(value) !== "str") throw wrongKind("an operation on text", value);
  return value.text ?? value;
}
function textLike(source, text) {
  return source instanceof Markup ? new Markup(text) : text;
}
function withoutPaths(value) {
  if (!value?.paths) return value;
  if (value instanceof Undefined) return new Undefined(value.reason);
  return value instanceof Absent ? ABSENT : value.text;
}
function rowOf(table, name) {
  return Object.hasOwn(table, name) ? table[name] : void 0;
}

// client/template/language/containers.js
function sizeIn(value) {
  if (value instanceof Loop) throw unmatched();
  const text = textIn(value);
  if (text !== void 0) return lengthOf2(text);
  return Array.isArray(value) ? value.length : value?.size;
}
function sizeOf2(value) {
  const size = sizeIn(value);
  if (size === void 0) throw new Mismatch(`object of type '${kindOf2(value)}' has no len()`);
  return size;
}
function iterableIn(value) {
  const kind = kindOf2(value);
  if (kind === "str") return textIn(value);
  if (kind === "dict") return value.keys();
  if (kind === "Undefined") return [];
  return Array.isArray(value) || value instanceof View || value instanceof Lazy ? value : void 0;
}
function iterate(value) {
  const items = iterableIn(value);
  if (items === void 0) throw new Mismatch(`'${kindOf2(value)}' object is not iterable`);
  return items;
}
function materialized(value) {
  return value instanceof Lazy ? [...value] : value;
}
function hashed(value) {
  const kind = kindOf2(value);
  if (kind === "list" || kind === "dict") return void 0;
  if (kind === "Undefined") return Undefined;
  const key = textIn(value) ?? numberIn(value) ?? null;
  if (key === null && value !== null) throw unmatched();
  return key;
}
function toKey(value) {
  const key = hashed(value);
  if (key === void 0) throw new Mismatch(`unhashable type: '${kindOf2(value)}'`);
  return key;
}
function toNewKey(value) {
  if (toKey(value) !== value) throw unmatched();
  return value;
}
function find(data, key) {
  if (data instanceof Map || data instanceof Loop) return data.get(hashed(key));
  if (data instanceof Opaque || key instanceof Opaque) throw unmatched();
  if (!isInteger(key)) return void 0;
  if (Array.isArray(data)) return data.at(key);
  if (typeof data !== "string" && !(data instanceof Text)) return void 0;
  const text = (
    /** @type {string} */
    textIn(data)
  );
  const at = key < 0 ? key + lengthOf2(text) : +key;
  const character = at >= 0 && substring(text, at, at + 1);
  return character ? textLike(data, character) : void 0;
}
function lookUpAsJinja(data, key) {
  const found = find(data, key);
  if (found !== void 0) return found;
  if (data instanceof Undefined) throw new Mismatch(data.reason);
  const holder = data instanceof Loop ? "loop" : kindOf2(data);
  return new Undefined(`'${holder} object' has no attribute '${textIn(key) ?? numberIn(key)}'`);
}
function sliceIndexes(length, [start, stop, stride]) {
  const step = stride === null ? 1 : toInteger2(stride);
  if (!step) throw new Mismatch("slice step cannot be zero");
  const [lowest, highest] = step < 0 ? [-1, length - 1] : [0, length];
  const clamped = (end, isHighest) => {
    if (end === null) return isHighest ? highest : lowest;
    return toInteger2(end) < 0 ? Math.max(end + length, lowest) : Math.min(end, highest);
  };
  const first = clamped(start, step < 0);
  return [first, step, Math.max(Math.ceil((clamped(stop, step > 0) - first) / step), 0)];
}
function sliced(value, [first, step, count2]) {
  const text = textIn(value);
  if (text !== void 0 && step === 1)
    return textLike(value, substring(text, first, first + count2));
  const items = Array.from({ length: count2 }, (_, index) => {
    const at = first + index * step;
    return text === void 0 ? value[at] : substring(text, at, at + 1);
  });
  return text === void 0 ? itemsLike(value, items) : textLike(value, items.join(""));
}
function itemsLike(source, items) {
  return source.kind ? tuple(items) : items;
}
function toObject(value) {
  if (!(value instanceof Map)) throw wrongKind("an operation on an object", value);
  return value;
}

// client/template/language/costs.js
var ITEM_BYTES = 32;
var MAX_VALUE_DEPTH = 250;
var UNPAID_BYTES = 4096;
function heldBy(value) {
  if (value instanceof Map) return [value.keys(), value.values()];
  if (value instanceof Loop) throw unmatched();
  return Array.isArray(value) || value instanceof View ? [value] : void 0;
}
function measure(budget, value) {
  let [size, paid] = [0, 0];
  let level = [[value]];
  for (let depth = 0; depth <= MAX_VALUE_DEPTH; depth++) {
    const below = [];
    for (const items of level) {
      for (const each of items) {
        const held = heldBy(each);
        if (held) {
          below.push(...held);
          size += (sizeOf2(each) + 1) * ITEM_BYTES * held.length;
        } else if (typeof each === "number") {
          size += Math.floor(Math.abs(each).toString(2).length / 3);
        } else if (typeof each === "function" || each instanceof Lazy) throw unmatched();
        else size += sizeIn(each) ?? 0;
        if (size - paid > UNPAID_BYTES) {
          budget.scan(size - paid);
          paid = size;
        }
      }
    }
    if (!below.length) {
      budget.scan(size - paid);
      return [size, depth];
    }
    level = below;
  }
  throw clientError(
    "LimitExceeded",
    `A value is nested over ${MAX_VALUE_DEPTH} deep, or holds itself`
  );
}
function weigh(budget, value) {
  const text = textIn(value);
  if (text === void 0) return measure(budget, value)[0];
  const size = lengthOf2(text);
  budget.scan(size);
  return size;
}
function shallowSize(value) {
  return sizeOf2(value) * (textIn(value) === void 0 ? ITEM_BYTES : 1);
}
function itemsOf(budget, value) {
  budget.scan((sizeIn(value) ?? 0) * ITEM_BYTES);
  return [...iterate(value)];
}
function missingPathsIn(budget, value) {
  const paths = /* @__PURE__ */ new Set();
  const seen = /* @__PURE__ */ new Set();
  const queue = [value];
  for (const each of queue) {
    const held = heldBy(each);
    if (each instanceof Lazy) queue.push(each.items);
    else if (!held) for (const path of each?.paths ?? []) paths.add(path);
    else if (!seen.has(each)) {
      seen.add(each);
      budget.scan(sizeOf2(each) * ITEM_BYTES);
      for (const items of held) for (const item of items) queue.push(item);
    }
  }
  return [...paths];
}
function searchFactor(needle, text) {
  if (textIn(needle) === void 0 || textIn(text) === void 0) return 1;
  const [short, long] = [sizeOf2(needle), sizeOf2(text)];
  if (long >= 3e4) return 1;
  if (long >= 2500 && short >= 100) return 4;
  return 1 + (Math.max(Math.min(short, long - short), 0) >> 4);
}
function payForComparison(budget, left, right, isSearch) {
  const isScalar = isInteger(left) || textIn(left) !== void 0;
  const searched = isSearch && textIn(right) === void 0 && kindOf2(right);
  if (textIn(right) !== void 0) {
    budget.scan(sizeOf2(right) * (isSearch ? searchFactor(left, right) : 1));
  } else if (searched === "dict") weigh(budget, left);
  else if ((searched === "list" || searched === "tuple") && isScalar) {
    budget.scan(right.length * (4 + ((sizeIn(left) ?? 0) >> 2)));
  } else if (isSearch || !isScalar) {
    weigh(budget, left);
    weigh(budget, right);
  }
}

// client/template/language/numbers.js
function exactInteger(number) {
  if (!Number.isSafeInteger(number)) throw needsServer("an integer over 2**53");
  return number + 0;
}
function finiteFloat(number) {
  if (!Number.isFinite(number)) throw needsServer("a number that is not finite");
  return new Float(number);
}
function isNegative(number) {
  return number < 0 || Object.is(number, -0);
}
function fixed(number, digits) {
  const size = Math.abs(number);
  if (size >= 1e21 || digits < 0 || digits > 99) throw needsServer("rounding at this size");
  let text = size.toFixed(digits);
  if (size * 2 ** (digits + 1) % 2 === 1 && /[13579]$/.test(text)) {
    text = size.toFixed(digits + 1).replace(/\.?5$/, "");
  }
  return isNegative(number) ? `-${text}` : text;
}
function divide(left, right) {
  let remainder = left % right;
  let quotient = (left - remainder) / right;
  if (remainder && right < 0 !== remainder < 0) {
    remainder += right;
    quotient -= 1;
  }
  const whole = Math.floor(quotient);
  const rounded = quotient - whole > 0.5 ? whole + 1 : whole;
  return [quotient ? rounded : 0 * Math.sign(left / right), remainder || 0 * right];
}

// client/template/language/comparisons.js
function simplified(value, other, isOrdering) {
  if (!(value instanceof Opaque)) return textIn(value) ?? value;
  return value.comparedAs(other instanceof Text ? other.text : other, isOrdering);
}
function sharedKind(left, right) {
  const kinds = [kindOf2(left), kindOf2(right)];
  if (kinds.every((kind) => /^dict_|^range|^function|^generator/.test(kind))) throw unmatched();
  return kinds[0] === kinds[1] && kinds[0];
}
function equals(first, second) {
  if (typeof first === typeof second && typeof first === "string") return first === second;
  const left = simplified(first, second);
  const right = simplified(second, first);
  if (numberIn(left) !== void 0) return numberIn(left) === numberIn(right);
  const kind = sharedKind(left, right);
  if (kind === "list" || kind === "tuple") {
    return left.length === right.length && firstDifference(left, right) < 0;
  }
  if (kind !== "dict") return kind === "Undefined" || left === right;
  return left.size === right.size && [...left].every(([key, item]) => right.has(key) && equals(item, right.get(key)));
}
function firstDifference(left, right) {
  return left.findIndex((item, at) => at < right.length && !equals(item, right[at]));
}
function incomparable() {
  return new Mismatch("these kinds of value cannot be compared");
}
function order(first, second) {
  const left = simplified(first, second, true);
  const right = simplified(second, first, true);
  const [leftNumber, rightNumber] = [numberIn(left), numberIn(right)];
  if (leftNumber !== void 0 && rightNumber !== void 0) return leftNumber - rightNumber;
  const kind = sharedKind(left, right);
  if (kind === "str") return compareText(left, right);
  if (kind === "list" || kind === "tuple") {
    const at = firstDifference(left, right);
    return at < 0 ? left.length - right.length : order(left[at], right[at]);
  }
  const absent = [left, right].find((each) => each instanceof Undefined);
  throw absent ? new Mismatch(absent.reason) : incomparable();
}
function isAbsent(value) {
  return !truthOf(value) && value instanceof Absent;
}
function isIn(item, container) {
  if (isAbsent(container)) return false;
  const [isItemAbsent, kind] = [isAbsent(item), kindOf2(container)];
  if (kind === "str") {
    if (kindOf2(item) !== "str") throw incomparable();
    return !isItemAbsent && (container.text ?? container).includes(textIn(item));
  }
  if (kind === "dict" || kind === "dict_keys") {
    if (hashed(item) === void 0) throw incomparable();
    return (container.of ?? container).has(hashed(item));
  }
  if (kind === "dict_items") throw unmatched();
  const items = iterableIn(container);
  if (!items) throw incomparable();
  for (const each of items) if (equals(item, each)) return true;
  return false;
}
function ordering(holds) {
  return (left, right) => !isAbsent(left) && !isAbsent(right) && holds(order(left, right));
}
var COMPARISONS = {
  eq: equals,
  ne: (left, right) => !equals(left, right),
  lt: ordering((difference) => difference < 0),
  lteq: ordering((difference) => difference <= 0),
  gt: ordering((difference) => difference > 0),
  gteq: ordering((difference) => difference >= 0),
  in: isIn,
  notin: (item, container) => !isIn(item, container)
};

// client/template/language/printing.js
var ESCAPES = { "\n": "\\n", "\r": "\\r", "	": "\\t", "\\": "\\\\", "'": "\\'" };
var ENTITIES = { "&": "amp", "<": "lt", ">": "gt", "'": "#39", '"': "#34" };
function hexEscape(character, isJson) {
  const code = (
    /** @type {number} */
    character.codePointAt(0)
  );
  const [letter, width] = code > 65535 ? ["U", 8] : code > 255 || isJson ? ["u", 4] : ["x", 2];
  return `\\${letter}${code.toString(16).padStart(width, "0")}`;
}
function quoted2(text) {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  const special = new RegExp(`(?! )[${quote}\\\\\\p{C}\\p{Z}]`, "gu");
  checkSettled(text, "[^SETTLED]|\\p{Cn}");
  return quote + text.replace(special, (each) => ESCAPES[each] ?? hexEscape(each)) + quote;
}
function repr(value) {
  const text = textIn(value);
  if (text !== void 0) return value instanceof Markup ? `Markup(${quoted2(text)})` : quoted2(text);
  const kind = kindOf2(value);
  if (kind === "int") return `${value}`;
  if (kind === "float") return floatRepr(value.value);
  if (kind === "bool") return value ? "True" : "False";
  if (kind === "NoneType") return "None";
  if (kind === "Undefined") return kind;
  if (kind === "range" || value instanceof Namespace) throw unmatched();
  if (kind === "dict") {
    return `{${[...value].map((pair) => pair.map(repr).join(": ")).join(", ")}}`;
  }
  const items = Array.from(value, repr).join(", ");
  if (kind === "tuple") return `(${items}${value.length === 1 ? "," : ""})`;
  return kind === "list" ? `[${items}]` : `${kind}([${items}])`;
}
function str(value) {
  return textIn(value) ?? (value instanceof Undefined ? "" : repr(value));
}
function escaped(value) {
  if (value instanceof Markup) return value.text;
  return str(value).replace(/[&<>'"]/g, (each) => `&${ENTITIES[each]};`);
}
function compactJson(value) {
  return toJson(value, (each) => textIn(each) ?? (each instanceof View ? [...each] : null));
}
function asJsonText(value) {
  return textIn(value) ?? compactJson(value);
}
function jsonScalar(value) {
  if (value instanceof Float) return floatRepr(value.value);
  const simple = textIn(value) ?? value;
  return Object(simple) === simple ? void 0 : JSON.stringify(simple);
}
function spacedJson(root, indent, isJinjas, pay2) {
  let json = "";
  const put = (piece) => {
    pay2?.(piece);
    json += piece;
  };
  const margin = (depth) => indent === null ? "" : `
${" ".repeat(indent * depth)}`;
  const write2 = (value, depth) => {
    if (jsonScalar(value)) return put(
      /** @type {string} */
      jsonScalar(value)
    );
    const kind = kindOf2(value);
    if (isJinjas && !["list", "tuple", "dict"].includes(kind)) throw wrongKind("JSON", value);
    const [items, isObject] = [[...value], kind === "dict"];
    if (!items.length) return put(isObject ? "{}" : "[]");
    if (isObject && isJinjas) items.sort(([left], [right]) => order(left, right));
    const inner = margin(depth + 1);
    const comma = `,${inner || " "}`;
    for (const [at, item] of items.entries()) {
      if (isObject) {
        const before = at ? [comma] : ["{", inner];
        for (const piece of [...before, JSON.stringify(`${item[0]}`), ": "]) put(piece);
        write2(item[1], depth + 1);
      } else {
        const scalar = jsonScalar(item);
        put((at ? comma : `[${inner}`) + (scalar ?? ""));
        if (!scalar) write2(item, depth + 1);
      }
    }
    put(margin(depth));
    put(isObject ? "}" : "]");
  };
  write2(root, 0);
  return json;
}

// client/template/language/percent.js
var FIELD = /%%|%(?:\(([^()]*)\))?([-+ 0]*)(\d*)(?:\.(\d*))?([srdif]?)/g;
var FLOAT_DIGITS = 309;
function pay(budget, pattern, values) {
  budget.scan(lengthOf2(pattern) + countIn(pattern, "%") * ITEM_BYTES * 8);
  let widths = 0;
  for (const [, field] of pattern.matchAll(/%(?:\([^)]{0,200}\))?([^a-zA-Z%(]*)/gu)) {
    if (field.includes("*")) {
      throw new Mismatch("a format's width is written in it, and not given with '*'");
    }
    widths += FLOAT_DIGITS;
    for (const digits of field.match(/\d+/g) ?? []) widths += +digits.slice(-18);
  }
  budget.scan(widths + weigh(budget, values) * (countIn(pattern, "%(") + 1) * 6);
}
function converted(value, [flags, width, precision, letter]) {
  let [sign, text] = ["", ""];
  const isText3 = letter === "s" || letter === "r";
  if (isText3) {
    text = letter === "s" ? str(value) : repr(value);
    if (precision !== void 0) text = substring(text, 0, +precision);
  } else {
    const number = numberIn(value);
    if (number === void 0) throw wrongKind(`%${letter}`, value);
    const isFloat = letter === "f";
    text = isFloat ? fixed(number, +(precision ?? 6)) : `${exactInteger(Math.trunc(number))}`;
    sign = text[0] === "-" ? "-" : [..."+ "].find((flag) => flags.includes(flag)) ?? "";
    text = text.replace("-", "").padStart(isFloat ? 0 : +precision, "0");
  }
  const room = Math.max(+width - sign.length - lengthOf2(text), 0);
  if (flags.includes("-")) return sign + text + " ".repeat(room);
  const hasZeros = !isText3 && flags.includes("0");
  return hasZeros ? sign + "0".repeat(room) + text : " ".repeat(room) + sign + text;
}
function percentFormat(budget, pattern, given) {
  const isTuple = given?.kind === "tuple";
  const values = isTuple ? tuple(given.map(materialized)) : materialized(given);
  pay(budget, pattern, values);
  const items = isTuple ? values : [values];
  let [used, hasNames] = [0, false];
  const text = pattern.replace(FIELD, (field, name, ...parts) => {
    if (field === "%%") return "%";
    const isNamed = name !== void 0;
    const isMixed = isNamed ? used || !(values instanceof Map) : hasNames;
    if (!parts[3] || isMixed || parts[1].length > 18 || parts[2]?.length > 18) throw unmatched();
    hasNames = isNamed;
    const value = isNamed ? find(values, name) : items[used++];
    if (value !== void 0) return converted(value, parts);
    throw new Mismatch(
      isNamed ? `there is no key '${name}'` : "not enough arguments for format string"
    );
  });
  if (used < items.length && !["dict", "list", "range", "Undefined"].includes(kindOf2(values))) {
    throw new Mismatch("not all arguments converted during string formatting");
  }
  return text;
}

// client/template/language/arithmetic.js
function isSequence(value) {
  return textIn(value) !== void 0 || ["list", "tuple"].includes(kindOf2(value));
}
function compute(symbol, left, right, apply) {
  const [first, second] = [numberIn(left), numberIn(right)];
  if (first === void 0 || second === void 0) throw wrongKind(`'${symbol}'`, left, right);
  if (!second && "//%".includes(symbol)) throw new Mismatch("division by zero");
  const isWhole = isInteger(left) && isInteger(right) && symbol !== "/";
  return (isWhole ? exactInteger : finiteFloat)(apply(first, second));
}
function add(budget, left, right) {
  if (isSequence(left) && isSequence(right)) {
    const isSameType = left.constructor === right.constructor && left.kind === right.kind;
    budget.scan((shallowSize(left) + shallowSize(right)) * (isSameType ? 1 : 6));
    const [first, second] = [textIn(left), textIn(right)];
    if (first !== void 0 && second !== void 0) {
      const isPlain3 = typeof left === "string" || typeof right === "string";
      if (!isPlain3 && (left instanceof Opaque || right instanceof Opaque)) throw unmatched();
      const isMarkup = left instanceof Markup || right instanceof Markup;
      return isMarkup ? new Markup(escaped(left) + escaped(right)) : first + second;
    }
    if (isSameType) return itemsLike(left, left.concat(right));
  }
  return compute("+", left, right, (first, second) => first + second);
}
function multiply(budget, left, right) {
  const [repeated, times] = isInteger(left) ? [right, left] : [left, right];
  if (repeated instanceof Opaque || !isSequence(repeated) || !isInteger(times)) {
    return compute("*", left, right, (first, second) => first * second);
  }
  const count2 = Math.max(times, 0);
  budget.scan(shallowSize(repeated) * count2);
  const text = textIn(repeated);
  if (text !== void 0) return textLike(repeated, text.repeat(count2));
  const { length } = repeated;
  const items = Array.from({ length: length * count2 }, (_, at) => repeated[at % length]);
  return itemsLike(repeated, items);
}
var ARITHMETIC = {
  "+": add,
  "-": (_, left, right) => compute("-", left, right, (first, second) => first - second),
  "*": multiply,
  "/": (_, left, right) => compute("/", left, right, (first, second) => first / second),
  "//": (_, left, right) => compute("//", left, right, (...both) => divide(...both)[0]),
  "%": (budget, left, right) => kindOf2(left) === "str" ? percentFormat(budget, toText(left), right) : compute("%", left, right, (...both) => divide(...both)[1])
};
function withSign(what, value, apply) {
  const number = numberIn(value);
  if (number === void 0) throw wrongKind(what, value);
  return (isInteger(value) ? exactInteger : finiteFloat)(apply(number));
}

// client/template/library/own-filters.js
var MAX_INDENT = 1e3;
var SPACES = new RegExp(`[${SPACE}]+`, "g");
function read(budget, value) {
  const text = asJsonText(value);
  weigh(budget, text);
  return text;
}
function toWidth(width) {
  if (typeof width === "number" && width >= 0 && width <= MAX_INDENT) return width;
  throw new Mismatch(`an indent is a whole number from 0 to ${MAX_INDENT}`);
}
function indented(text, prefix, first, blank) {
  const [indentsBlank, indentsFirst] = [truthOf(blank), truthOf(first)];
  const lines = splitLines(`${text}
`);
  const isIndented = (line, at) => at ? line || indentsBlank : indentsFirst;
  return lines.map((line, at) => isIndented(line, at) ? prefix + line : line).join("\n");
}
var OWN_FILTERS = {
  default: [
    "default_value boolean",
    (_, value, fallback = "", boolean = false) => !truthOf(value) && (value instanceof Absent || truthOf(boolean)) ? fallback : value
  ],
  join: [
    "d",
    (budget, value, between = "") => {
      const count2 = textIn(value) === void 0 || value instanceof Absent ? sizeIn(value) : void 0;
      if (count2 === void 0) throw new Mismatch("'join' takes a list");
      const separator = read(budget, between);
      budget.scan(count2 * (lengthOf2(separator) + ITEM_BYTES));
      const items = Array.from(iterate(value), asJsonText);
      budget.scan(items.reduce((size, item) => size + lengthOf2(item), 0));
      return items.join(separator);
    }
  ],
  length: [
    "",
    (_, value) => {
      const size = sizeIn(value);
      if (size === void 0) throw new Mismatch("'length' takes text, a list or an object");
      return size;
    }
  ],
  lower: ["", (budget, value) => lower(read(budget, value))],
  upper: ["", (budget, value) => upper(read(budget, value))],
  trim: ["", (budget, value) => strip(read(budget, value))],
  indent: [
    "width first blank",
    (budget, value, width = 4, first = false, blank = false) => {
      const text = read(budget, value);
      const prefix = textIn(width) === void 0 ? " ".repeat(toWidth(width)) : toText(width);
      budget.scan((splitLines(text).length + 1) * (lengthOf2(prefix) + ITEM_BYTES));
      return indented(text, prefix, first, blank);
    }
  ],
  tojson: [
    "indent",
    (budget, value, indent = null) => {
      if (value instanceof Absent) return "null";
      if (indent === null) return read(budget, compactJson([value])).slice(1, -1);
      let unpaid = 0;
      const json = spacedJson(value, toWidth(indent), false, (piece) => {
        unpaid += lengthOf2(piece) + ITEM_BYTES;
        if (unpaid <= 4096) return;
        budget.scan(unpaid);
        unpaid = 0;
      });
      budget.scan(unpaid);
      return json;
    }
  ],
  fence: [
    "language",
    (budget, value, language = "") => {
      const [code, written] = [asJsonText(value), asJsonText(language)];
      budget.scan(lengthOf2(code) + lengthOf2(written));
      const tag = strip(written.replaceAll("`", "")).replace(SPACES, " ");
      const runs = Array.from(code.match(/```+/g) ?? [], (run) => run.length);
      budget.scan(runs.length * ITEM_BYTES / 4);
      const ticks = "`".repeat(runs.reduce((longest, run) => Math.max(longest, run), 2) + 1);
      return `${ticks}${tag}
${code}${code.endsWith("\n") ? "" : "\n"}${ticks}`;
    }
  ]
};

// client/template/library/text-methods.js
function payForTextMethod(budget, value, name, args) {
  const given = args.reduce((size2, each) => size2 + weigh(budget, each), 0);
  if (name.endsWith("with")) return;
  const [text, size, first] = [value.text ?? value, sizeOf2(value), textIn(args[0])];
  const growth = text === value ? 1 : 6;
  budget.scan(size * growth);
  if (first !== void 0 && name !== "join") budget.scan(size * (lengthOf2(first) >> 5));
  const count2 = sizeIn(args[0]);
  if (name === "join" && count2 !== void 0) {
    budget.scan((count2 * (size + ITEM_BYTES) + given) * growth);
  } else if (name === "replace" && first !== void 0) {
    budget.scan(countIn(text, first) * (given * growth + 8));
  } else if (name.startsWith("split")) {
    budget.scan((first === void 0 ? size >> 3 : countIn(text, first)) * ITEM_BYTES);
  }
}
function stripping(stripSpace) {
  const method = (text, characters = null) => {
    if (characters === null) return stripSpace(text);
    const [unwanted, all] = [new Set(toText(characters)), [...text]];
    const isKept = (each) => !unwanted.has(each);
    const start = stripSpace === rstrip ? 0 : all.findIndex(isKept);
    const end = stripSpace === lstrip ? all.length : all.findLastIndex(isKept) + 1;
    return start < 0 ? "" : all.slice(start, end).join("");
  };
  return ["_", method];
}
function matching(test) {
  const method = (text, ends) => {
    if (ends?.kind === "range") throw unmatched();
    return (Array.isArray(ends) ? ends : [ends]).some((each) => text[test](toText(each)));
  };
  return ["_", method];
}
function split(text, between = null, limit = -1) {
  const most = toInteger2(limit) < 0 ? Infinity : +limit;
  if (between === null) {
    const words3 = [];
    for (const word of text.matchAll(new RegExp(`[^${SPACE}]+`, "g"))) {
      if (words3.length === most) return [...words3, text.slice(word.index)];
      words3.push(word[0]);
    }
    return words3;
  }
  const separator = toText(between);
  if (!separator) throw new Mismatch("empty separator");
  const parts = text.split(separator);
  return parts.length > most ? [...parts.slice(0, most), parts.slice(most).join(separator)] : parts;
}
var TEXT_METHODS = {
  lower: ["", lower],
  upper: ["", upper],
  capitalize: ["", capitalize],
  strip: stripping(strip),
  lstrip: stripping(lstrip),
  rstrip: stripping(rstrip),
  startswith: matching("startsWith"),
  endswith: matching("endsWith"),
  split: ["sep maxsplit", split],
  splitlines: ["keepends", (text, keeps = false) => splitLines(text, toFlag(keeps))],
  replace: [
    "_ _ _",
    (text, old, by, most = -1) => replaced(text, toText(old), toText(by), toInteger2(most))
  ],
  join: ["_", (text, items) => Array.from(iterate(items), toText).join(text)],
  find: [
    "_",
    (text, part) => {
      const at = text.indexOf(toText(part));
      return at < 0 ? at : lengthOf2(text.slice(0, at));
    }
  ]
};

// client/template/library/jinja-filters.js
var QUICK = 0;
var SHALLOW = -1;
var SORTED_ITEM_BYTES = ITEM_BYTES * 8;
var MAX_DIGITS = 682;
var DIGITS = "\\d+(_\\d+)*";
var NUMBER = new RegExp(
  `^[+-]?(${DIGITS}(\\.(${DIGITS})?)?|\\.${DIGITS})(e[+-]?${DIGITS})?$`,
  "i"
);
function keysIn(path) {
  if (textIn(path) === void 0) return [path];
  return toText(path).split(".").map((key) => {
    if (/^\d+$/.test(key)) return exactInteger(+key);
    if (/^[\p{N}\p{Cn}]+$/u.test(key)) throw unmatched();
    return key;
  });
}
function getter(path) {
  const keys = path === null ? [] : keysIn(path);
  return (item) => keys.reduce((holder, key) => lookUpAsJinja(holder, key), item);
}
function sortKey(path, isCaseSensitive) {
  const [get, keepsCase] = [getter(path), truthOf(isCaseSensitive)];
  return (item) => {
    const found = get(item);
    return kindOf2(found) !== "str" || keepsCase ? found : lower(str(found));
  };
}
function withKeys(budget, value, keyOf3) {
  budget.scan(sizeOf2(value) * SORTED_ITEM_BYTES);
  return Array.from(iterate(value), (item) => [keyOf3(item), item]);
}
function sorted(keyed, reverse) {
  const sign = toFlag(reverse) ? -1 : 1;
  keyed.sort(([left], [right]) => sign * order(left, right));
  return keyed.map(([, item]) => item);
}
function extreme(sign) {
  const apply = (budget, value, isCaseSensitive = false, path = null) => {
    const keyed = withKeys(budget, value, sortKey(path, isCaseSensitive));
    if (!keyed.length) return new Undefined("No aggregated item, sequence was empty.");
    return keyed.reduce((best, each) => order(each[0], best[0]) * sign > 0 ? each : best)[1];
  };
  return ["case_sensitive attribute", 4, apply];
}
function changingCase(change) {
  return ["", 1, (_, value) => textLike(value, change(str(value)))];
}
function toNumber2(value) {
  if (value instanceof Undefined) throw new Mismatch(value.reason);
  if (value instanceof Opaque && value.given === void 0) throw unmatched();
  const text = textIn(value);
  if (text === void 0) return numberIn(value);
  const digits = strip(text);
  const isOdd = /^[+-]?(inf(inity)?|nan)$|(?!\d)[\p{Nd}\p{Cn}]/iu.test(digits);
  if (isOdd || [...""].some((each) => text.includes(each))) throw unmatched();
  return NUMBER.test(digits) ? +digits.replaceAll("_", "") : void 0;
}
function orUndefined(which, item) {
  return item === void 0 ? new Undefined(`No ${which} item, sequence was empty.`) : item;
}
var ESCAPE = ["", 2, (_, value) => new Markup(escaped(value))];
var JINJA_FILTERS = {
  default: [
    "default_value boolean",
    QUICK,
    (_, value, fallback = "", boolean = false) => value instanceof Undefined || truthOf(boolean) && !truthOf(value) ? fallback : value
  ],
  length: ["", QUICK, (_, value) => sizeOf2(value)],
  first: [
    "",
    QUICK,
    (_, value) => orUndefined("first", iterate(value)[Symbol.iterator]().next().value)
  ],
  last: [
    "",
    QUICK,
    (_, value) => {
      const isKeyed = value instanceof Map || value instanceof View;
      if (sizeOf2(value) > 100 && isKeyed) throw unmatched();
      return orUndefined("last", find(isKeyed ? [...iterate(value)] : value, -1));
    }
  ],
  items: [
    "",
    QUICK,
    (_, value) => {
      if (value instanceof Absent) return [];
      return new Lazy(value instanceof Undefined ? [] : [...new View(toObject(value), "items")]);
    }
  ],
  list: ["", SHALLOW, (_, value) => [...iterate(value)]],
  reverse: [
    "",
    SHALLOW,
    (_, value) => {
      const items = [...iterate(value)].reverse();
      return kindOf2(value) === "str" ? textLike(value, items.join("")) : new Lazy(items);
    }
  ],
  join: [
    "d attribute",
    1,
    (budget, value, between = "", path = null) => {
      const [separator, get] = [str(between), getter(path)];
      budget.scan(sizeOf2(value) * (lengthOf2(separator) + ITEM_BYTES));
      return Array.from(iterate(value), (item) => str(get(item))).join(separator);
    }
  ],
  sort: [
    "reverse case_sensitive attribute",
    4,
    (budget, value, reverse = false, isCaseSensitive = false, paths = null) => {
      const each = textIn(paths) === void 0 ? [paths] : toText(paths).split(",");
      const getters = each.map((path) => sortKey(path, isCaseSensitive));
      return sorted(
        withKeys(budget, value, (item) => getters.map((get) => get(item))),
        reverse
      );
    }
  ],
  dictsort: [
    "case_sensitive by reverse",
    4,
    (budget, value, isCaseSensitive = false, by = "key", reverse = false) => {
      if (by !== "key" && by !== "value") throw unmatched();
      const get = sortKey(+(by === "value"), isCaseSensitive);
      budget.scan(sizeOf2(value) * SORTED_ITEM_BYTES);
      const pairs = new View(toObject(value), "items");
      return sorted(
        Array.from(pairs, (pair) => [get(pair), pair]),
        reverse
      );
    }
  ],
  unique: [
    "case_sensitive attribute",
    4,
    (budget, value, isCaseSensitive = false, path = null) => {
      const firsts = /* @__PURE__ */ new Map();
      for (const [key, item] of withKeys(budget, value, sortKey(path, isCaseSensitive))) {
        if (!firsts.has(toKey(key))) firsts.set(toKey(key), item);
      }
      return new Lazy([...firsts.values()]);
    }
  ],
  max: extreme(1),
  min: extreme(-1),
  string: ["", 1, (_, value) => textIn(value) === void 0 ? str(value) : value],
  safe: ["", 1, (_, value) => new Markup(str(value))],
  e: ESCAPE,
  escape: ESCAPE,
  upper: changingCase(upper),
  capitalize: changingCase(capitalize),
  lower: [
    "",
    1,
    (_, value) => {
      const text = lower(str(value));
      return value instanceof Opaque ? new Opaque(text, value.truth, value.given) : textLike(value, text);
    }
  ],
  title: [
    "",
    32,
    (_, value) => str(value).replace(new RegExp(`[^-${SPACE}({[<]+`, "g"), (word) => {
      const [first] = word;
      return upper(first) + lower(word.slice(first.length));
    })
  ],
  trim: [
    "chars",
    1,
    (budget, value, characters) => {
      if (value instanceof Markup && characters !== void 0) throw unmatched();
      payForTextMethod(
        budget,
        str(value),
        "strip",
        characters === void 0 ? [] : [str(characters)]
      );
      return textLike(value, TEXT_METHODS.strip[1](str(value), characters));
    }
  ],
  replace: [
    "old new count",
    1,
    (budget, value, old, by, most) => {
      payForTextMethod(budget, str(value), "replace", [str(old), str(by)]);
      return replaced(str(value), str(old), str(by), toInteger2(most ?? -1));
    }
  ],
  indent: [
    "width first blank",
    2,
    (budget, value, width = 4, first = false, blank = false) => {
      const [text, isText3] = [textIn(value), textIn(width) !== void 0];
      const amount = isText3 ? sizeOf2(width) : isInteger(width) ? Math.abs(width) : 0;
      budget.scan((splitLines(text ?? "").length + 1) * (amount + ITEM_BYTES) * 6);
      if (text === void 0) throw wrongKind("'indent'", value);
      const prefix = isText3 ? toText(width) : " ".repeat(Math.max(toInteger2(width), 0));
      return textLike(value, indented(text, prefix, first, blank));
    }
  ],
  truncate: [
    "length killwords end leeway",
    2,
    (_, value, length = 255, cutsWords = false, end = "...", leeway = null) => {
      const spare = leeway ?? 5;
      if (!isInteger(length) || !isInteger(spare) || typeof end !== "string") throw unmatched();
      const kept = length - lengthOf2(end);
      if (kept < 0 || spare < 0) throw new Mismatch("'truncate' cannot take this length");
      if (sizeOf2(value) <= +length + +spare) return value;
      if (kindOf2(value) !== "str") throw unmatched();
      const text = substring(toText(value), 0, kept);
      const blank = truthOf(cutsWords) ? -1 : text.lastIndexOf(" ");
      return (blank < 0 ? text : text.slice(0, blank)) + end;
    }
  ],
  tojson: [
    "indent",
    2,
    (_, value, indent = null) => {
      const json = spacedJson(value, indent === null ? null : Math.max(indent, 0), true);
      return new Markup(json.replace(/[<>&'\x7f-\uffff]/g, (each) => hexEscape(each, true)));
    }
  ],
  abs: ["", 1, (_, value) => withSign("'abs'", value, Math.abs)],
  float: [
    "default",
    1,
    (_, value, fallback = new Float(0)) => {
      const number = toNumber2(value);
      return number === void 0 ? fallback : finiteFloat(number);
    }
  ],
  int: [
    "default base",
    1,
    (_, value, fallback = 0, base = 10) => {
      if (lengthOf2(textIn(value) ?? "") > MAX_DIGITS)
        throw new Mismatch("this is too long to be a number");
      if (base !== 10) throw unmatched();
      const number = toNumber2(value);
      return number === void 0 ? fallback : exactInteger(Math.trunc(number));
    }
  ],
  round: [
    "precision method",
    1,
    (_, value, digits = 0, method = "common") => {
      const number = numberIn(value);
      if (typeof digits !== "number" || digits < 0 || digits > 15) throw unmatched();
      if (method === "common") {
        if (number === void 0) throw wrongKind("'round'", value);
        return isInteger(value) ? number : new Float(+fixed(number, digits));
      }
      if (number === void 0 || method !== "ceil" && method !== "floor") throw unmatched();
      const scale = +`1e${digits}`;
      return new Float(
        exactInteger((method === "ceil" ? Math.ceil : Math.floor)(number * scale)) / scale
      );
    }
  ]
};

// client/template/library/signatures.js
function inOrder(parameters, args, named) {
  const names = parameters ? parameters.split(" ") : [];
  const ordered = [...args];
  for (const [name, value] of named) {
    const at = names.indexOf(name);
    if (at < args.length) return void 0;
    ordered[at] = value;
  }
  return ordered.length > names.length ? void 0 : ordered;
}

// client/template/library/tests.js
function only(args) {
  if (args.length !== 1) throw new Mismatch("this test takes one value");
  return args[0];
}
function typeTest(holds) {
  return (_, value, args) => {
    if (value instanceof Absent) return holds === isNone;
    if (value instanceof Namespace) return false;
    const isOriginal = value instanceof Opaque && value.given === void 0;
    if (args.length !== holds.length - 1 || isOriginal && holds === isNumber) throw unmatched();
    return !isOriginal && holds(value instanceof Opaque ? value.text : value, args[0]);
  };
}
var isNone = (value) => value === null;
var isNumber = (value) => numberIn(value) !== void 0;
var kindTest = (kind) => typeTest((value) => kindOf2(value) === kind);
var TESTS = {
  defined: (_, value) => !isUndefined(value),
  undefined: (_, value) => isUndefined(value),
  even: (budget, value) => equals(ARITHMETIC["%"](budget, value, 2), 0),
  odd: (budget, value) => equals(ARITHMETIC["%"](budget, value, 2), 1),
  divisibleby: (budget, value, args) => equals(ARITHMETIC["%"](budget, value, only(args)), 0),
  none: typeTest(isNone),
  number: typeTest(isNumber),
  true: typeTest((value) => value === true),
  false: typeTest((value) => value === false),
  boolean: kindTest("bool"),
  integer: kindTest("int"),
  float: kindTest("float"),
  string: kindTest("str"),
  mapping: kindTest("dict"),
  iterable: typeTest((value) => iterableIn(value) !== void 0),
  sequence: typeTest((value) => sizeIn(value) !== void 0 && !(value instanceof View)),
  sameas: typeTest((value, other) => {
    if (![value, other].some((each) => each === null || typeof each === "boolean"))
      throw unmatched();
    return value === other;
  })
};
for (const [comparison, names] of Object.entries({
  eq: "== eq equalto",
  ne: "!= ne",
  lt: "< lt lessthan",
  gt: "> gt greaterthan",
  lteq: "<= le",
  gteq: ">= ge",
  in: "in"
})) {
  for (const name of names.split(" ")) {
    TESTS[name] = (budget, value, args) => {
      const other = materialized(only(args));
      payForComparison(budget, value, other, name === "in");
      return COMPARISONS[comparison](value, other);
    };
  }
}
function applyTest(budget, name, value, args) {
  budget.scan(ITEM_BYTES * 8);
  const test = rowOf(TESTS, name);
  if (!test) throw new Mismatch(`unknown test '${name.slice(0, 80)}'. ${OWN_CODE_HINT}`);
  return test(budget, value, args);
}

// client/template/library/filters.js
var ALIASES = { d: "default", count: "length" };
var PER_ITEM = ["map", "select", "reject", "selectattr", "rejectattr"];
var STRUCTURED = [...PER_ITEM, "items", "dictsort", "sort", "join"];
var PICKING = ["first", "last", "max", "min"];
var MAKING_TEXT = ["string", "lower", "truncate"];
var FILTER_NAMES = [
  ...Object.keys({ ...ALIASES, ...OWN_FILTERS, ...JINJA_FILTERS }),
  ...PER_ITEM,
  "format"
];
function applyFilter(rendering, name, value, args, named) {
  const outcome = filtered(rendering, name, value, args, named);
  if (!rendering.hasPaths || PICKING.includes(name)) return outcome;
  if (name === "default" || name === "d") return outcome === value ? withoutPaths(value) : outcome;
  return rendering.madeFrom([value, args, named], outcome);
}
function applyToAttribute(rendering, name, value, args, named, path) {
  if (name === "map") {
    const found = Array.from(
      applyFilter(rendering, name, value, args, named),
      (each) => isUndefined(each) ? rendering.withPath(each, path) : each
    );
    return rendering.isJinja ? new Lazy(found) : found;
  }
  let items = materialized(value);
  const text = filtered(rendering, name, items, args, named);
  const attribute = named.get("attribute") ?? args[1] ?? null;
  if (attribute !== null) {
    items = applyToAttribute(
      rendering,
      "map",
      items,
      [],
      /* @__PURE__ */ new Map([["attribute", attribute]]),
      path
    );
  }
  return rendering.madeFrom(items, text);
}
function filtered(rendering, written, given, args, named) {
  const { budget, isJinja } = rendering;
  budget.spendSteps(1);
  if (!FILTER_NAMES.includes(written)) {
    throw new Mismatch(`unknown filter '${written.slice(0, 80)}'. ${OWN_CODE_HINT}`);
  }
  const name = rowOf(ALIASES, written) ?? written;
  if (STRUCTURED.includes(name)) rendering.checkNotJsonText(given);
  const isOriginal = given instanceof Opaque && given.given === void 0;
  let value = isOriginal && MAKING_TEXT.includes(name) ? given.text : given;
  const own = (!isJinja || name === "fence") && rowOf(OWN_FILTERS, name);
  const ownArgs = own && inOrder(own[0], args, named);
  if (ownArgs) {
    if (name !== "default" && name !== "length") {
      value = materialized(value);
      weigh(budget, [value, ...args, ...named.values()]);
    }
    return own[1](budget, value, ...ownArgs);
  }
  const apply = PER_ITEM.includes(name) ? perItem : jinjaFiltered;
  const outcome = apply(rendering, name, value, args, named);
  if (isJinja) return outcome;
  return outcome instanceof Lazy ? outcome.items : outcome instanceof Undefined ? ABSENT : outcome;
}
function jinjaFiltered(rendering, name, given, givenArgs, named) {
  const { budget } = rendering;
  if (name === "string" && !rendering.isJinja) {
    const text = rendering.textOf(given);
    return textIn(given) === void 0 ? text : given;
  }
  if (name === "format") {
    if (givenArgs.length && named.size) {
      throw new Mismatch("'format' takes values by position or by name, and not both");
    }
    if (!rendering.isJinja && typeof given !== "string" && textIn(given)) throw unmatched();
    return percentFormat(
      budget,
      rendering.textOf(given),
      named.size ? named : tuple([...givenArgs])
    );
  }
  const [parameters, cost, apply] = JINJA_FILTERS[name] ?? [""];
  const [value, ...args] = [given, ...givenArgs].map(
    (each) => cost === QUICK ? each : materialized(each)
  );
  const ordered = inOrder(parameters, args, named);
  if (!ordered) throw new Mismatch(`'${name}' cannot take these arguments`);
  if (cost === SHALLOW) budget.scan(sizeOf2(value) * ITEM_BYTES * 2);
  else if (cost !== QUICK) {
    const [size, depth] = measure(budget, value);
    budget.scan(size * (cost - 1));
    weigh(budget, [...args, ...named.values()]);
    const [first = null] = ordered;
    if (name === "tojson" && first !== null) {
      if (!isInteger(first)) throw unmatched();
      budget.scan(size * 8 + (1 + Math.floor(size / ITEM_BYTES) * depth * 2) * Math.abs(first));
    }
    const path = textIn(ordered[parameters.split(" ").indexOf("attribute")]);
    if (path)
      budget.scan(sizeOf2(value) * (countIn(path, ".") + countIn(path, ",")) * ITEM_BYTES * 4);
  }
  return apply(budget, value, ...ordered);
}
function getter2(rendering, path) {
  weigh(rendering.budget, path);
  const keys = keysIn(path);
  return (item) => {
    rendering.budget.scan(keys.length * ITEM_BYTES * 2);
    return keys.reduce((holder, key) => rendering.lookUp(holder, key), item);
  };
}
function knownName(name, known) {
  if (!known.includes(name)) throw needsServer("a filter or a test that only the server may have");
  return name;
}
function perItem(rendering, name, value, args, named) {
  const { budget } = rendering;
  const items = truthOf(value) ? itemsOf(budget, value) : [];
  if (name === "map" && (args.length || !named.has("attribute"))) {
    const [filter, ...rest2] = args;
    return new Lazy(
      items.map(
        (item) => applyFilter(rendering, knownName(filter, FILTER_NAMES), item, rest2, named)
      )
    );
  }
  if (name === "map") {
    const fallback = named.get("default");
    const found = items.map(getter2(rendering, named.get("attribute")));
    return new Lazy(found.map((each) => isUndefined(each) ? fallback ?? each : each));
  }
  const hasPath = name.endsWith("attr");
  if (hasPath && !args.length) throw unmatched();
  let tested = hasPath ? items.map(getter2(rendering, args[0])) : items;
  const [test, ...rest] = args.slice(+hasPath);
  if (test !== void 0 && items.length) {
    knownName(test, Object.keys(TESTS));
    tested = tested.map((each) => applyTest(budget, test, each, rest));
  }
  return new Lazy(items.filter((_, at) => truthOf(tested[at]) === name.startsWith("select")));
}

// client/template/library/methods.js
var METHODS_BY_KIND = {
  str: /^(count|r?(find|index|partition|split)|replace|splitlines|[lr]?strip|center|[lr]just|zfill|capitalize|casefold|lower|swapcase|title|upper|expandtabs|format|(starts|ends)with|remove(pre|suf)fix|join|is(alnum|alpha|ascii|decimal|digit|identifier|lower|numeric|space|title|upper|printable))$/,
  list: /^(copy|count|index|append|extend|insert|pop|remove|reverse|sort|clear)$/,
  dict: /^(get|items|keys|values|copy|pop|clear|update|setdefault|popitem)$/,
  tuple: /^(count|index)$/
};
var KIND_NAMES = {
  str: "text",
  list: "a list",
  dict: "an object",
  NoneType: "null",
  int: "a number",
  bool: "a number",
  float: "a number"
};
function ownKind(value) {
  if (value instanceof Namespace || value instanceof Loop) return "other";
  return textIn(value) === void 0 ? kindOf2(value) : "str";
}
function hasMethod(value, name) {
  return METHODS_BY_KIND[ownKind(value)]?.test(name);
}
function pairsIn(budget, args, named) {
  if (args.length > 1) throw unmatched();
  const pairs = /* @__PURE__ */ new Map();
  for (const given of args) {
    for (const pair of itemsOf(budget, given instanceof Map ? new View(given, "items") : given)) {
      const [key, item, extra] = iterate(pair);
      if (item === void 0 || extra !== void 0) throw new Mismatch("an object takes pairs");
      weigh(budget, key);
      pairs.set(toNewKey(key), item);
    }
  }
  return new Map([...pairs, ...named]);
}
function viewOf(part) {
  return [0, 0, (_, value) => new View(value, part)];
}
var CONTAINER_METHODS = {
  keys: viewOf("keys"),
  values: viewOf("values"),
  items: viewOf("items"),
  get: [
    1,
    2,
    (budget, value, [key, fallback]) => {
      weigh(budget, key);
      return value.has(toKey(key)) ? value.get(toKey(key)) : fallback;
    }
  ],
  update: [
    0,
    1,
    (budget, value, args, named) => {
      const pairs = pairsIn(budget, args, named);
      budget.scan(named.size * ITEM_BYTES);
      for (const [key, item] of pairs) value.set(key, item);
    }
  ],
  append: [1, 1, (_, value, [item]) => void value.push(item)],
  extend: [
    1,
    1,
    (budget, value, [items]) => {
      for (const item of itemsOf(budget, items)) value.push(item);
    }
  ],
  pop: [
    0,
    2,
    (budget, value, args) => {
      const [key = -1, fallback] = args;
      const isList = Array.isArray(value);
      if (args.length === (isList ? 2 : 0)) throw unmatched();
      if (isList && args.length) budget.scan(value.length * 4);
      weigh(budget, key);
      const found = isList ? value.splice(...onlyAt(value, toInteger2(key)))[0] : value.get(toKey(key));
      if (!isList) value.delete(toKey(key));
      if (found === void 0 && fallback === void 0)
        throw new Mismatch("there is nothing to pop");
      return found === void 0 ? fallback : found;
    }
  ]
};
function onlyAt(list, at) {
  return [at, at < -list.length ? 0 : 1];
}
var METHOD_NAMES = [
  ...Object.keys({ ...TEXT_METHODS, ...CONTAINER_METHODS }),
  "cycle",
  "changed"
];
function callMethod(rendering, holder, name, given, named) {
  const { budget } = rendering;
  budget.spendSteps(1);
  const own = (holder instanceof Map || holder instanceof Loop) && holder.get(name);
  if (typeof own === "function") return own(given, named);
  if (!METHOD_NAMES.includes(name))
    throw new Mismatch(`unknown method '${name}'. ${OWN_CODE_HINT}`);
  let value = holder;
  if (!hasMethod(value, name)) {
    rendering.checkNotJsonText(value);
    if (value instanceof Absent) value = /* @__PURE__ */ new Map();
    if (value instanceof Undefined) throw new Mismatch(value.reason);
    if (!hasMethod(value, name)) {
      throw new Mismatch(`${KIND_NAMES[ownKind(value)] ?? "this value"} has no method '${name}'`);
    }
  }
  const args = given.map(materialized);
  const text = textIn(value);
  if (text === void 0) {
    const [fewest, most, method2] = CONTAINER_METHODS[name];
    if (args.length < fewest || args.length > most || named.size && name !== "update") {
      throw new Mismatch(`'${name}' cannot take these arguments`);
    }
    return method2(budget, value, args, named) ?? null;
  }
  const [parameters, method] = TEXT_METHODS[name];
  const ordered = !named.has("_") && inOrder(parameters, args, named);
  const keepsType = value instanceof Markup || value instanceof Opaque && name === "lower";
  if (!ordered || keepsType) throw unmatched();
  payForTextMethod(budget, value, name, [...args, ...named.values()]);
  const outcome = method(text, ...ordered);
  const separator = name === "split" && text !== value && textIn(ordered[0]);
  if (separator && outcome.length === 1) {
    if (lengthOf2(separator) > lengthOf2(text)) return [value];
    if (/[\u0100-\uffff]/.test(separator)) throw unmatched();
  }
  return rendering.madeFrom([value, args, named], outcome);
}
var FUNCTIONS = {
  dict: pairsIn,
  namespace: (...given) => new Namespace(pairsIn(...given)),
  range(budget, args, named) {
    if (named.size || !args.length || args.length > 3) throw unmatched();
    const [start, stop, step = 1] = (args.length > 1 ? args : [0, ...args]).map(toInteger2);
    if (!step) throw new Mismatch("range() arg 3 must not be zero");
    const length = Math.max(Math.ceil(exactInteger(stop - start) / step), 0);
    budget.scan(length * ITEM_BYTES);
    const numbers = Array.from({ length }, (_, at) => start + at * step);
    return Object.assign(numbers, { kind: "range" });
  },
  joiner(_, [first], named) {
    const separator = [first, named.get("sep"), ", "].find((each) => each !== void 0);
    let calls = 0;
    return () => calls++ ? separator : "";
  }
};

// client/template/nodes/builder.js
var Builder = class {
  /** @type {Step | undefined} */
  #body;
  /** @param {any} tree @param {Builder[]} pieces Those that it names by index. @param {Builders} builders */
  constructor(tree, pieces, builders) {
    this.tree = tree;
    this.pieces = pieces;
    this.builders = builders;
  }
  /** A partial is built once, for all that reach it. */
  get body() {
    this.#body ??= this.template(this.tree);
    return this.#body;
  }
  /** @param {Node} node @returns {Expression} */
  one(node) {
    const build = this.builders[node.is];
    if (!build) throw needsServer(`node:${node.is}`);
    return this.located(node, build(node, this));
  }
  /** @param {Node[]} nodes */
  each(nodes) {
    return nodes.map((node) => this.one(node));
  }
  /** @param {Record<string, Node>} nodes @returns {[string, Expression][]} */
  byName(nodes) {
    return Object.entries(nodes).map(([name, node]) => [name, this.one(node)]);
  }
  /** One step for all, which stops at `break` or `continue` and returns it. @param {Node[]} nodes @returns {Step} */
  steps(nodes) {
    const steps = this.each(nodes);
    if (steps.length === 1) return steps[0];
    return (rendering) => {
      for (const step of steps) {
        const jump = step(rendering);
        if (jump) return jump;
      }
    };
  }
  /** @param {Node} template It has `body` and `blocks`. @returns {Step} */
  template({ body, blocks }) {
    const run = this.steps(body);
    const offered = Object.keys(blocks).map((name) => ({ name, block: this.steps(blocks[name]) }));
    if (!offered.length) return run;
    return (rendering) => {
      rendering.blocks ??= /* @__PURE__ */ new Map();
      for (const { name, block } of offered) {
        rendering.blocks.set(name, [...rendering.blocks.get(name) ?? [], block]);
      }
      run(rendering);
    };
  }
  /**
   * If the node has a line, a Mismatch inside it becomes the caller's error at that line.
   * @template {(first: any, second?: any, third?: any) => any} Work
   * @param {Node} node @param {Work} work @returns {Work}
   */
  located({ line }, work) {
    if (!line) return work;
    return (
      /** @type {Work} */
      ((first, second, third) => {
        try {
          return work(first, second, third);
        } catch (error) {
          if (!(error instanceof Mismatch)) throw error;
          const [place, reason] = [`${this.tree.file}:${line}`, substring(error.message, 0, 300)];
          const message2 = `Invalid arguments for the template at ${place}: ${reason}`;
          throw clientError("InvalidArguments", message2);
        }
      })
    );
  }
};

// client/template/nodes/expressions.js
function valuesOf(expressions, rendering) {
  return expressions.map((expression) => expression(rendering));
}
var OPERATIONS = {
  "~": (rendering, values) => values.map((value) => rendering.textOf(value)).join(""),
  negate: (_, [value]) => withSign("'-'", value, (number) => -number),
  plus: (_, [value]) => withSign("'+'", value, Number),
  format: ({ budget }, [pattern, ...values]) => ARITHMETIC["%"](budget, pattern, tuple(values)),
  object({ budget }, values) {
    const keys = values.filter((_, at) => at % 2 === 0);
    for (const key of keys) weigh(budget, key);
    return new Map(keys.map((key, at) => [toNewKey(key), values[at * 2 + 1]]));
  },
  slice({ budget, isJinja }, [value, ...ends]) {
    const isText3 = textIn(value) !== void 0;
    if (!isText3 && kindOf2(value) === "range") throw unmatched();
    if (!isText3 && !Array.isArray(value)) {
      if (!isJinja) return ABSENT;
      throw value instanceof Map ? new Mismatch("an object cannot be sliced") : wrongKind("a slice", value);
    }
    const indexes = sliceIndexes(sizeOf2(value), ends);
    budget.scan(indexes[2] * (isText3 ? 1 : ITEM_BYTES));
    return sliced(value, indexes);
  }
};
for (const [symbol, apply] of Object.entries(ARITHMETIC)) {
  OPERATIONS[symbol] = ({ budget }, [left, right]) => apply(budget, left, right);
}
function sequenceOf(node, build, make) {
  const nodes = (
    /** @type {Node[]} */
    node.items
  );
  const items = build.each(nodes);
  const isConstant = nodes.every(({ is }) => is === "constant" || is === "float");
  let made;
  return (rendering) => {
    if (!isConstant) return make(valuesOf(items, rendering));
    made ??= make(valuesOf(items, rendering));
    return made;
  };
}
function onlyByName() {
  throw new Mismatch("a method is called where it is named, as in text.upper()");
}
function keyOf2(rendering, holder, key, { path, printed }) {
  if (rendering.isJinja && !isInteger(key)) rendering.checkNotJsonText(holder);
  const value = rendering.lookUp(holder, key);
  if (value !== ABSENT && !(value instanceof Undefined && !value.paths)) return value;
  if (holder instanceof Absent) return holder;
  if (path && printed) rendering.noteMissing(path);
  else if (rendering.isJinja && hasMethod(holder, textIn(key) ?? "")) return onlyByName;
  else if (path && rendering.isFull) return rendering.withPath(value, path);
  return value;
}
var EXPRESSIONS = {
  name({ name }) {
    return (rendering) => rendering.read(name);
  },
  constant({ value }) {
    return () => value;
  },
  float({ digits }) {
    return () => finiteFloat(+digits);
  },
  list(node, build) {
    const make = sequenceOf(node, build, (items) => items);
    if (!node.isConstant) return make;
    return (rendering) => {
      if (!rendering.isFull) return make(rendering);
      rendering.budget.scan(node.items.length * 4);
      return [...make(rendering)];
    };
  },
  tuple(node, build) {
    return sequenceOf(node, build, tuple);
  },
  attribute(node, build) {
    const [data, key] = [build.one(node.of), node.key];
    return (rendering) => {
      const holder = data(rendering);
      const found = holder?.constructor === Map ? holder.get(key) : void 0;
      return found === void 0 ? keyOf2(rendering, holder, key, node) : found;
    };
  },
  item(node, build) {
    const [data, index] = build.each([node.of, node.key]);
    return (rendering) => {
      const holder = data(rendering);
      const key = index(rendering);
      if (rendering.isFull || textIn(key)) weigh(rendering.budget, key);
      return keyOf2(rendering, holder, key, node);
    };
  },
  not(node, build) {
    const value = build.one(node.value);
    return (rendering) => !truthOf(value(rendering));
  },
  and(node, build) {
    const [left, right] = build.each([node.left, node.right]);
    return (rendering) => {
      const tested = left(rendering);
      return truthOf(tested) ? right(rendering) : node.printed ? withoutPaths(tested) : tested;
    };
  },
  or(node, build) {
    const [left, right] = build.each([node.left, node.right]);
    return (rendering) => {
      const tested = left(rendering);
      return truthOf(tested) ? tested : right(rendering);
    };
  },
  choose(node, build) {
    const [test, value] = build.each([node.test, node.value]);
    const otherwise = node.otherwise ? build.one(node.otherwise) : (rendering) => rendering.absent("an 'if' with no 'else' gave no value");
    return (rendering) => (truthOf(test(rendering)) ? value : otherwise)(rendering);
  },
  compare(node, build) {
    const first = build.one(node.first);
    const chain = (
      /** @type {[string, Node][]} */
      node.rest.map(([name, operand]) => ({
        compare: COMPARISONS[name],
        isSearch: name.endsWith("in"),
        operand: build.one(operand)
      }))
    );
    return (rendering) => {
      let left = first(rendering);
      for (const { compare, isSearch, operand } of chain) {
        const right = isSearch ? materialized(operand(rendering)) : operand(rendering);
        if (typeof right !== "number") {
          const { budget, isFull } = rendering;
          if (isFull) payForComparison(budget, left, right, isSearch);
          else {
            const size = lengthOf2(textIn(right) ?? asText(right));
            budget.scan(isSearch ? size * searchFactor(left, right) : size);
          }
        }
        if (!compare(left, right)) return false;
        left = right;
      }
      return true;
    };
  },
  operation(node, build) {
    const [operate, operands] = [OPERATIONS[node.operator], build.each(node.operands)];
    return (rendering) => {
      const values = valuesOf(operands, rendering);
      return rendering.madeFrom(values, operate(rendering, values));
    };
  }
};

// client/template/nodes/macros.js
function blockFunction(rendering, name, generation) {
  return () => {
    const block = rendering.blocks?.get(name)?.[generation];
    if (!block) throw new Mismatch(`there is no such block '${name}' to call`);
    return rendering.capture(block, blockScope(rendering, name, generation, rendering.root));
  };
}
function blockScope(rendering, name, generation, outer) {
  return rendering.newScope(outer).set("super", blockFunction(rendering, name, generation + 1));
}
var MACROS = {
  captured(node, build) {
    const body = build.steps(node.body);
    return (rendering) => rendering.capture(body, rendering.newScope());
  },
  macro(node, build) {
    const { name, parameters, special } = (
      /** @type {Record<string, string[]>} */
      node
    );
    const [defaults, body] = [build.byName(node.defaults), build.steps(node.body)];
    const callers = special.filter((each) => each === "caller");
    return (rendering) => {
      const outer = rendering.values;
      return (args, named) => {
        rendering.budget.spendSteps(node.steps);
        const given = new Map(parameters.slice(0, args.length).map((key, at) => [key, args[at]]));
        for (const key of [...parameters.slice(args.length), ...callers]) {
          if (named.has(key)) given.set(key, named.get(key));
          named.delete(key);
        }
        if (args.length > parameters.length && !special.includes("varargs")) {
          throw new Mismatch(`the macro '${name}' takes at most ${parameters.length} values`);
        }
        if (named.size && !special.includes("kwargs")) {
          throw new Mismatch(`the macro '${name}' cannot be given '${[...named.keys()][0]}'`);
        }
        const scope = rendering.newScope(outer);
        for (const key of [...parameters, ...special]) scope.delete(key);
        if (special.includes("varargs")) scope.set("varargs", tuple(args.slice(parameters.length)));
        if (special.includes("kwargs")) scope.set("kwargs", named);
        for (const [key, value] of given) scope.set(key, value);
        return rendering.capture(() => {
          for (const [key, value] of defaults)
            if (!given.has(key)) scope.set(key, value(rendering));
          body(rendering);
        }, scope);
      };
    };
  },
  block({ name, scoped, required }) {
    return (rendering) => {
      const generations = rendering.blocks?.get(name) ?? [];
      if (generations.length <= required)
        throw new Mismatch(`no template fills the block '${name}'`);
      const outer = scoped ? rendering.values : rendering.root;
      rendering.run(generations[0], blockScope(rendering, name, 0, outer));
    };
  }
};

// client/template/nodes/calls.js
function operandsOf(node, build) {
  const [positional, byName] = [build.each(node.args), build.byName(node.named)];
  const [more, moreNamed, caller] = [node.more, node.moreNamed, node.caller].map(
    (each) => each && build.one(each)
  );
  return (rendering) => {
    let args = valuesOf(positional, rendering);
    const named = new Map(byName.map(([name, value]) => [name, value(rendering)]));
    if (more) args = args.concat(itemsOf(rendering.budget, more(rendering)));
    if (moreNamed) {
      const given = moreNamed(rendering);
      const keys = itemsOf(rendering.budget, given);
      if (!(given instanceof Map) || keys.some((key) => typeof key !== "string")) {
        throw new Mismatch("'**' takes an object");
      }
      for (const [name, value] of given) named.set(name, value);
    }
    if (caller) named.set("caller", caller(rendering));
    return [args, named];
  };
}
var CALLS = {
  "own-filter"(node, build) {
    const [value, operands] = [build.one(node.value), build.each(node.args)];
    const [, apply] = OWN_FILTERS[node.name];
    return (rendering) => {
      if (!rendering.isFull) {
        return apply(rendering.budget, value(rendering), ...valuesOf(operands, rendering));
      }
      const args = valuesOf(operands, rendering);
      return applyFilter(rendering, node.name, value(rendering), args, /* @__PURE__ */ new Map());
    };
  },
  filter(node, build) {
    const [{ name, path }, value, operands] = [
      node,
      build.one(node.value),
      operandsOf(node, build)
    ];
    return (rendering) => path ? applyToAttribute(rendering, name, value(rendering), ...operands(rendering), path) : applyFilter(rendering, name, value(rendering), ...operands(rendering));
  },
  test(node, build) {
    const [value, operands] = [build.one(node.value), operandsOf(node, build)];
    return (rendering) => {
      const [tested, [args, named]] = [value(rendering), operands(rendering)];
      return applyTest(rendering.budget, node.name, tested, [...args, ...named.values()]);
    };
  },
  method(node, build) {
    const [holder, operands] = [build.one(node.of), operandsOf(node, build)];
    return (rendering) => {
      const given = operands(rendering);
      return callMethod(rendering, holder(rendering), node.name, ...given);
    };
  },
  call(node, build) {
    const [{ name }, operands] = [node, operandsOf(node, build)];
    const global = rowOf(FUNCTIONS, name);
    return (rendering) => {
      const given = operands(rendering);
      rendering.budget.spendSteps(1);
      let found = rendering.values.get(name);
      if (name === "loop" && found instanceof Map) throw unmatched();
      if (name === "loop" && found instanceof Loop) found = found.get("recurse");
      if (typeof found === "function") return found(...given);
      if (global) return global(rendering.budget, ...given);
      throw new Mismatch(`'${name}' is not a macro here. ${OWN_CODE_HINT}`);
    };
  },
  "block-call"(node, build) {
    const operands = operandsOf(node, build);
    return (rendering) => {
      operands(rendering);
      return blockFunction(rendering, node.name, 0)();
    };
  }
};

// client/template/nodes/statements.js
function targetOf(node, build) {
  const { name, key } = node;
  if (node.is === "name") return (scope, value) => scope.set(name, value);
  const targets = (
    /** @type {Node[] | undefined} */
    node.targets?.map(
      (each) => targetOf(each, build)
    )
  );
  return build.located(node, (scope, value) => {
    if (targets) return unpack(targets, scope, value);
    const holder = scope.get(name);
    if (!(holder instanceof Namespace)) {
      throw new Mismatch(`to set ${name}.${key}, make '${name}' with namespace()`);
    }
    holder.set(key, value);
  });
}
function unpack(targets, scope, value) {
  const items = iterableIn(value);
  let count2 = 0;
  for (const item of items ?? []) {
    if (count2++ === targets.length) break;
    targets[count2 - 1](scope, item);
  }
  if (items !== void 0 && count2 === targets.length) return;
  const hint = textIn(value) === void 0 ? "" : "; for an object's keys and values, use .items()";
  throw new Mismatch(`this takes ${targets.length} values at a time${hint}`);
}
function writerOf(part, build) {
  if (typeof part === "string") {
    const [leading, trailing] = [lstrip, rstrip].map((strip2) => part.length - strip2(part).length);
    return (rendering) => rendering.write(part, leading, trailing);
  }
  const value = build.one(part);
  return (rendering) => rendering.print(value(rendering));
}
var STATEMENTS = {
  text(node, build) {
    const writers = (
      /** @type {Node[]} */
      node.parts.map((part) => writerOf(part, build))
    );
    return (rendering) => {
      for (const write2 of writers) write2(rendering);
    };
  },
  if(node, build) {
    const branches = (
      /** @type {Node[]} */
      node.branches.map(({ test, body }) => ({
        test: build.one(test),
        body: build.steps(body)
      }))
    );
    const otherwise = build.steps(node.otherwise);
    return (rendering) => {
      for (const { test, body } of branches) if (truthOf(test(rendering))) return body(rendering);
      return otherwise(rendering);
    };
  },
  set(node, build) {
    const [assign, value] = [targetOf(node.target, build), build.one(node.value)];
    return (rendering) => void assign(rendering.values, value(rendering));
  },
  with(node, build) {
    const targets = (
      /** @type {Node[]} */
      node.targets.map((each) => targetOf(each, build))
    );
    const [values, body] = [build.each(node.values), build.steps(node.body)];
    return (rendering) => {
      const scope = rendering.newScope();
      for (const [at, assign] of targets.entries()) assign(scope, values[at](rendering));
      return rendering.run(body, scope);
    };
  },
  do(node, build) {
    const value = build.one(node.value);
    return (rendering) => void value(rendering);
  },
  pay({ steps }) {
    return ({ budget }) => budget.spendSteps(steps);
  }
};

// client/template/nodes/loops.js
function counters(index, length) {
  return {
    index: index + 1,
    index0: index,
    revindex: length - index,
    revindex0: length - index - 1,
    first: index === 0,
    last: index === length - 1,
    length
  };
}
function itemsToLoopOver(rendering, given) {
  const { isJinja, isFull, budget } = rendering;
  if (isJinja) rendering.checkNotJsonText(given);
  else if (given === null || given instanceof Absent) return [];
  const kind = kindOf2(given);
  if (kind === "list") return given;
  if (kind === "str" && !isJinja || iterableIn(given) === void 0) {
    throw new Mismatch("'for' takes a list or an object");
  }
  return isFull ? itemsOf(budget, given) : [...given.keys()];
}
var Turns = class {
  /** @type {Value[]} Those that have passed, whether or not their turn has come. */
  passed = [];
  index = -1;
  #read = 0;
  #hasEnded = false;
  /** @param {Value[]} items @param {(item: Value, at: number) => boolean} passes */
  constructor(items, passes) {
    this.items = items;
    this.passes = passes;
  }
  /** Whether there are this many turns. @param {number} count */
  reach(count2) {
    while (this.passed.length < count2 && !this.#hasEnded) {
      const at = this.#read++;
      const item = this.items[at];
      this.#hasEnded = at >= this.items.length;
      if (!this.#hasEnded && this.passes(item, at)) this.passed.push(item);
    }
    return this.passed.length >= count2;
  }
};
function loopOf(turns, isFiltered, shared) {
  const { index, passed } = turns;
  return new Loop((key) => {
    if (key === "last") return !turns.reach(turns.index + 2);
    if (key === "nextitem")
      return turns.reach(turns.index + 2) ? passed[turns.index + 1] : void 0;
    if (key === "previtem") return passed[index - 1];
    if (key === "cycle") {
      return (values) => {
        if (!values.length) throw new Mismatch("'cycle' takes at least one value");
        return values[index % values.length];
      };
    }
    if (isFiltered && ["length", "revindex", "revindex0"].includes(key)) turns.reach(Infinity);
    const { length } = isFiltered ? passed : turns.items;
    return rowOf(counters(index, length), key) ?? rowOf(shared, key);
  });
}
function sharedByTurns({ budget }, depth) {
  let last = null;
  const changed = (values) => {
    payForComparison(budget, values, values);
    const before = last;
    last = values;
    return !equals(before, values);
  };
  return { depth: depth + 1, depth0: depth, changed };
}
function repetition(node, build) {
  const { usesLoop, stepsPerTurn } = node;
  const [collection, assign] = [build.one(node.items), targetOf(node.target, build)];
  const [body, otherwise] = [build.steps(node.body), build.steps(node.otherwise)];
  const test = node.test && build.one(node.test);
  const itemsIn = build.located(node, itemsToLoopOver);
  function repeatFully(rendering, given, outer, depth) {
    const { budget } = rendering;
    const [items, scope] = [itemsIn(rendering, given), rendering.newScope(outer)];
    const tested = test && rendering.newScope(outer);
    const [paidCount, stepsEach] = [items.length, stepsPerTurn + usesLoop];
    budget.spendSteps(paidCount * stepsEach);
    const turns = new Turns(items, (item, at) => {
      if (at >= paidCount) budget.spendSteps(stepsEach);
      if (!test) return true;
      assign(tested, item);
      return truthOf(rendering.run(test, tested));
    });
    const shared = sharedByTurns(rendering, depth);
    if (node.recursive) {
      shared.recurse = (args) => {
        if (args.length !== 1) throw new Mismatch("'loop' takes one list");
        return rendering.capture(() => repeatFully(rendering, args[0], outer, depth + 1), outer);
      };
    }
    let hasRun = false;
    while (turns.reach(turns.index + 2)) {
      const values = node.setsVariables ? rendering.newScope(scope) : scope;
      assign(values, turns.passed[++turns.index]);
      if (usesLoop) values.set("loop", loopOf(turns, !!test, shared));
      const jump = rendering.run(body, values);
      hasRun ||= !(jump && rendering.isJinja);
      if (jump === "break") break;
    }
    if (hasRun) return;
    budget.spendSteps(node.stepsOtherwise);
    return rendering.run(otherwise, rendering.newScope(outer));
  }
  return (rendering) => {
    const { values } = rendering;
    if (rendering.isFull) return repeatFully(rendering, collection(rendering), values, 0);
    const items = itemsIn(rendering, collection(rendering));
    if (!items.length) return otherwise(rendering);
    rendering.budget.spendSteps(items.length * stepsPerTurn);
    const { name } = node.target;
    const shadowed = [values.get(name), values.get("loop")];
    for (const [index, item] of items.entries()) {
      values.set(name, item);
      if (usesLoop) values.set("loop", new Map(Object.entries(counters(index, items.length))));
      body(rendering);
    }
    values.set(name, shadowed[0]).set("loop", shadowed[1]);
  };
}
var LOOPS = {
  for: repetition,
  break: () => () => "break",
  continue: () => () => "continue"
};

// client/template/nodes/markers.js
var NOT_IN_A_VALUE = "a marker cannot be inside a macro, or anything else whose output is a value";
var PLAIN_TEXT_HINT = "; to attach text that looks like a path or an id, pass a Resource or a data URL";
function guarded(marker) {
  return (node, build) => {
    const step = marker(node, build);
    return (rendering) => {
      if (node.guarded && rendering.captures) throw new Mismatch(NOT_IN_A_VALUE);
      step(rendering);
    };
  };
}
function stillAConversation(entries) {
  const copy = parseJson(toJson(entries));
  if (!isConversation(copy)) throw new Mismatch("this is no longer a list of messages");
  return copy;
}
var MARKERS = {
  role: guarded(({ role, cache }) => (rendering) => {
    rendering.endMessage();
    rendering.endCached();
    rendering.role = role;
    if (!cache) return;
    if (!rendering.setsCache) for (const message2 of rendering.messages) delete message2.cache;
    rendering.setsCache = true;
    rendering.cachedFrom = rendering.messages.length;
  }),
  attach: guarded((node, build) => {
    const { content, size } = build.pieces[node.piece].tree;
    return (rendering) => {
      rendering.endMessage();
      const copy = { ...content, ...content.resource && { resource: { ...content.resource } } };
      rendering.add({ role: rendering.role, content: copy }, size);
    };
  }),
  "attach-value": guarded((node, build) => {
    const find2 = build.one(node.value);
    return (rendering) => {
      const value = find2(rendering);
      if (value === null || isUndefined(value)) return rendering.notePrinted(value);
      if (value instanceof Text) throw unmatched();
      if (rendering.isFull) weigh(rendering.budget, value);
      const message2 = attachmentOf(value, rendering.role);
      if (!message2) {
        const hint = isPlainText(value) ? PLAIN_TEXT_HINT : "";
        throw new Mismatch(`${node.path} is not a picture, a file or a URL${hint}`);
      }
      rendering.endMessage();
      rendering.add(message2, sizeOf(message2.content));
    };
  }),
  messages: guarded(({ name }) => (rendering) => {
    rendering.endMessage();
    let entries = rendering.read(name);
    if (!truthOf(entries)) return;
    if (rendering.isFull) {
      weigh(rendering.budget, entries);
      entries = stillAConversation(entries);
    }
    rendering.budget.spendSteps(entries.length);
    for (const entry of entries) {
      const message2 = toMessage(entry);
      if (rendering.setsCache) delete message2.cache;
      rendering.add(message2, lengthOf2(toJson(entry)));
    }
  })
};

// client/template/nodes/partials.js
function runApart(rendering, body, shares) {
  const { root, blocks } = rendering;
  const scope = shares ? rendering.newScope() : /* @__PURE__ */ new Map();
  rendering.root = scope;
  rendering.blocks = void 0;
  rendering.run(body, scope);
  Object.assign(rendering, { root, blocks });
  return scope;
}
var PARTIALS = {
  include({ piece, shares }, build) {
    const body = piece === null ? build.steps([]) : build.pieces[piece].body;
    return (rendering) => void (rendering.isFull ? runApart(rendering, body, shares) : body(rendering));
  },
  import({ piece, shares, exported, wanted }, build) {
    const { body } = build.pieces[piece];
    return (rendering) => {
      const [module, { values }] = [new Namespace(), rendering];
      rendering.capture(() => {
        const scope = runApart(rendering, body, shares);
        for (const name of exported) if (scope.has(name)) module.set(name, scope.get(name));
      }, values);
      for (const [here, there] of wanted) {
        values.set(here, there === null ? module : rendering.lookUp(module, there));
      }
    };
  },
  extends(node, build) {
    const [setUp, parent] = [build.steps(node.setUp), build.pieces[node.piece].body];
    return (rendering) => {
      rendering.capture(setUp, rendering.values);
      parent(rendering);
    };
  }
};

// client/template/rendering.js
var MESSAGE_OVERHEAD = 64;
var MAX_MISSING = 20;
var MAX_CALL_DEPTH = 64;
function tooDeep() {
  const message2 = `The template's calls nest too deeply: the limit is ${MAX_CALL_DEPTH}`;
  return clientError("LimitExceeded", message2);
}
var Rendering = class {
  role = "user";
  /** @type {Message[]} */
  messages = [];
  // Written since the last message. It is a rope until it has been paid for.
  text = "";
  // How much at each end of `text` is the template's own white space. A value is never trimmed.
  leading = 0;
  trailing = 0;
  /** While a role marker with `cache` is in force: how many messages came before it. */
  cachedFrom = Infinity;
  setsCache = false;
  /** Whether any value holds the path of a missing key. Until one does, none is searched. */
  hasPaths = false;
  /** How deep it is in macros, and others whose output becomes a value. */
  captures = 0;
  /** @type {Map<string, Step[]> | undefined} Each block by its name: the child's first. */
  blocks;
  /**
   * @param {{values: Scope, decodedTexts?: Map<Value, Value>}} bound
   * @param {Budget} budget
   * @param {{full: object | null, dialect: string}} tree
   * @param {string[]} missing
   */
  constructor({ values, decodedTexts }, budget, { full, dialect }, missing2) {
    this.values = values;
    this.root = values;
    this.decodedTexts = decodedTexts;
    this.budget = budget;
    this.missing = missing2;
    this.isFull = !!full;
    this.isJinja = dialect === "jinja";
    this.given = full ? [...values.values()] : void 0;
  }
  /** @param {string} name */
  read(name) {
    const value = this.values.get(name);
    return value === void 0 ? this.absent(`'${name}' is undefined`) : value;
  }
  /** @param {string} reason */
  absent(reason) {
    return this.isJinja ? new Undefined(reason) : ABSENT;
  }
  /** The caller weighs the key. @param {Value} data @param {Value} key */
  lookUp(data, key) {
    const found = this.isJinja ? lookUpAsJinja(data, key) : find(data, key);
    return found === void 0 ? ABSENT : found;
  }
  /** A value as it prints, paid for. @param {Value} given @returns {string} */
  textOf(given) {
    if (!this.isFull) {
      const text = asText(given);
      weigh(this.budget, text);
      return text;
    }
    const value = this.decodedTexts?.get(given) ?? materialized(given);
    weigh(this.budget, value);
    return this.isJinja ? str(value) : asJsonText(value);
  }
  /** @param {Value} value */
  print(value) {
    if (value === ABSENT) return;
    let text = value;
    if (typeof value !== "string") {
      if (this.hasPaths) this.notePrinted(value);
      text = this.textOf(value);
    }
    this.text += text;
    if (text) this.trailing = 0;
  }
  /** The template's own text. @param {string} text @param {number} leading @param {number} trailing */
  write(text, leading, trailing) {
    if (this.leading === this.text.length) this.leading += leading;
    this.trailing = trailing === text.length ? this.trailing + trailing : trailing;
    this.text += text;
  }
  /** The text written since the last call, less the template's blank lines around it. */
  takeText() {
    const { text, leading, trailing, budget } = this;
    this.text = "";
    this.leading = this.trailing = 0;
    const room = budget.bytes - budget.smallOutputFloor;
    if (text.length > 2 * budget.bytes) budget.spendOutput(text.length);
    const isSmall = text.length < room || lengthOf2(text) < room;
    budget.spendOutput(isSmall ? utf8Length(text) : utf8Length(JSON.stringify(text)) - 2);
    if (leading === text.length) return "";
    const start = leading && text.lastIndexOf("\n", leading - 1) + 1;
    const end = text.indexOf("\n", text.length - trailing);
    return end < 0 ? text.slice(start) : text.slice(start, end);
  }
  endMessage() {
    const content = this.takeText();
    if (content) this.messages.push({ role: this.role, content });
  }
  /** @param {Message} message @param {number} size */
  add(message2, size) {
    this.budget.spendOutput(size + MESSAGE_OVERHEAD);
    this.messages.push(message2);
  }
  endCached() {
    const { messages } = this;
    if (messages.length > this.cachedFrom) messages[messages.length - 1].cache = true;
    this.cachedFrom = Infinity;
  }
  /** @param {string} path */
  noteMissing(path) {
    if (this.missing.length < MAX_MISSING && !this.missing.includes(path)) this.missing.push(path);
  }
  /** @param {Value} value */
  notePrinted(value) {
    for (const path of missingPathsIn(this.budget, value)) this.noteMissing(path);
  }
  /** What a look-up gave for a missing key, as a value that names it. @param {Value} absent @param {string} path */
  withPath(absent, path) {
    this.hasPaths = true;
    return absent instanceof Undefined ? new Undefined(absent.reason, [path]) : new Absent("", [path]);
  }
  /** If an outcome is text, it takes on its operands' paths. @param {Value} operands @param {Value} outcome */
  madeFrom(operands, outcome) {
    if (!this.hasPaths) return outcome;
    if (outcome instanceof Markup || outcome instanceof Opaque) this.notePrinted(operands);
    const paths = typeof outcome === "string" ? missingPathsIn(this.budget, operands) : [];
    return paths.length ? new Text(outcome, paths.slice(0, MAX_MISSING)) : outcome;
  }
  /**
   * For a value that is used as a list or an object. The server decodes JSON text here if it is the
   * very string that it was given, which JavaScript cannot tell from an equal one.
   * @param {Value} value
   */
  checkNotJsonText(value) {
    const text = textIn(value);
    if (text && this.given?.includes(value) && /^[[{]/.test(lstrip(text))) {
      throw needsServer("JSON text in place of a list or an object");
    }
  }
  /** A copy, so that what is set in it stays in it. @param {Scope} [values] @returns {Scope} */
  newScope(values = this.values) {
    this.budget.scan(values.size * 2);
    return new Map(values);
  }
  /** @template Outcome @param {(rendering: Rendering) => Outcome} step @param {Scope} values */
  run(step, values) {
    const outer = this.values;
    this.values = values;
    const outcome = step(this);
    this.values = outer;
    return outcome;
  }
  /** Run a step, and return what it writes. @param {Step} step @param {Scope} values */
  capture(step, values) {
    const { text, leading, trailing, budget } = this;
    budget.spendSteps(2);
    if (this.captures++ === MAX_CALL_DEPTH) throw tooDeep();
    this.text = "";
    this.run(step, values);
    const written = this.text;
    if (written.length > 512 * (budget.steps + 1)) budget.scan(written.length);
    weigh(budget, written);
    Object.assign(this, { text, leading, trailing }).captures--;
    return written;
  }
};

// client/template/index.js
var BUILDERS = {
  ...STATEMENTS,
  ...LOOPS,
  ...MACROS,
  ...PARTIALS,
  ...MARKERS,
  ...EXPRESSIONS,
  ...CALLS
};
var FEATURES = Object.entries({
  dialect: ["native", "jinja"],
  type: "string integer number boolean list object messages any image file".split(" "),
  node: [...Object.keys(BUILDERS), "unpack", "key"],
  operator: Object.keys(OPERATIONS),
  filter: FILTER_NAMES,
  test: Object.keys(TESTS),
  method: METHOD_NAMES,
  function: Object.keys(FUNCTIONS)
}).flatMap(([kind, names]) => names.map((name) => `${kind}:${name}`));
function load(digest, pieceOf3, shared) {
  const tree = JSON.parse(pieceOf3(digest));
  const pieces = (
    /** @type {string[]} */
    tree.pieces.map((each) => {
      const piece = shared.get(each) ?? load(each, pieceOf3, shared);
      shared.set(each, piece);
      return piece;
    })
  );
  return new Builder(tree, pieces, BUILDERS);
}
function rendererOf(piece) {
  const { tree } = piece;
  const { config, settings } = tree;
  const bind2 = binder(tree);
  const describe2 = tree.description && piece.template(tree.description);
  const configSize = config && utf8Length(config + (settings ?? ""));
  return (args, limits) => {
    const budget = new Budget(limits);
    const bound = bind2(args, budget);
    let rendering = new Rendering(bound, budget, tree, []);
    let description;
    try {
      if (describe2) {
        describe2(rendering);
        description = rendering.takeText();
        if (tree.full) rendering = new Rendering(bound.again(), budget, tree, rendering.missing);
      }
      piece.body(rendering);
      rendering.endMessage();
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      if (/stack/.test(error.message)) throw tooDeep();
      budget.spendOutput(Infinity);
    } finally {
      forgetTexts();
    }
    rendering.endCached();
    if (config) budget.spendOutput(configSize);
    const parsed2 = config ? JSON.parse(config) : {};
    const rendered = {
      messages: rendering.messages,
      config: parsed2,
      settings: config && settings ? JSON.parse(settings) : parsed2,
      ignored: bound.ignored,
      missing: rendering.missing
    };
    if (describe2) rendered.description = description;
    return rendered;
  };
}
function compile(digest, pieceOf3, shared) {
  let render;
  return (args, limits) => {
    render ??= rendererOf(load(digest, pieceOf3, shared));
    return render(args, limits);
  };
}

// client/replica/file.js
function fileStore(place, check2) {
  const { process } = (
    /** @type {Json} */
    globalThis
  );
  const [fs, paths, urls] = ["fs", "path", "url"].map((name) => process?.getBuiltinModule?.(name));
  if (!fs) throw new TypeError("A cache can be a path only in Node 22; give a key-value store");
  const path = paths.resolve(typeof place === "string" ? place : urls.fileURLToPath(place));
  function read2(target) {
    let text;
    try {
      if (!fs.statSync(target).isFile()) throw new Error("it is not a file");
      text = fs.readFileSync(target, "utf8");
    } catch (error) {
      const { code, message: message2 } = (
        /** @type {Json} */
        error
      );
      if (code === "ENOENT") return;
      throw clientError("SetupError", `Cannot read the cache ${path}: ${message2}`);
    }
    check2(text);
    return text;
  }
  async function set(text) {
    const target = await fs.promises.realpath(path).catch(() => path);
    read2(target);
    await fs.promises.mkdir(paths.dirname(target), { recursive: true });
    const draft = paths.join(paths.dirname(target), `.wsserver-${randomId()}`);
    try {
      await fs.promises.writeFile(draft, text, { mode: 384, flag: "wx", flush: true });
      await fs.promises.rename(draft, target);
    } finally {
      await fs.promises.rm(draft, { force: true });
    }
  }
  return { get: () => read2(path), set };
}

// client/replica/snapshot.js
var BUNDLE_FORMAT = 1;
var isText2 = (value) => typeof value === "string";
function readBundle(bundle, label) {
  if (!Number.isInteger(bundle?.format)) {
    throw clientError("SetupError", "This is no bundle; give the parsed JSON of `wsserver bundle`");
  }
  if (bundle.format > BUNDLE_FORMAT) {
    throw clientError("SetupError", `The bundle has format ${bundle.format}; upgrade this client`);
  }
  if (label && bundle.label && bundle.label !== label) {
    throw clientError("SetupError", `The bundle is of the label ${bundle.label}, not of ${label}`);
  }
  try {
    const features = bundle.features;
    const lacking = features.map((names) => names.filter((name) => !FEATURES.includes(name)));
    const prompts = (
      /** @type {Json[]} */
      bundle.prompts.map((entry) => {
        const needs = entry.needs ?? lacking[entry.features];
        return { ...entry, needs: needs.length ? needs : void 0, isBundled: true };
      })
    );
    const { prefixes, canaries } = bundle;
    if (!prefixes.every(isText2) || typeof canaries !== "object") throw new TypeError();
    return { ...snapshotOf({ ...bundle, prompts, candidates: [] }), prefixes, canaries };
  } catch {
    throw clientError("SetupError", "The bundle is damaged; make it again with `wsserver bundle`");
  }
}
function snapshotOf({ revision, stamp, time, limits, prompts, candidates, contents }) {
  const isWhole = ({ name, digest, needs, program, pieces }) => name && digest && (needs || pieces?.includes(program) && pieces.every((each) => contents[each]));
  const isDated = Number.isInteger(revision) && isText2(stamp) && Date.parse(time);
  const isLimited = limits.max_render_bytes > 0 && limits.max_loop_steps > 0;
  if (!(isDated && isLimited && prompts.every(isWhole) && candidates.every(isWhole))) {
    throw new TypeError("A part is missing");
  }
  const byName = (entries) => new Map(entries.map((entry) => [entry.name, entry]));
  const held = { prompts: byName(prompts), candidates: byName(candidates), heldBack: /* @__PURE__ */ new Map() };
  return { revision, stamp, time, limits, contents, ...held };
}
function isNewer(bundled, cached) {
  const isSame = bundled.revision === cached.revision && bundled.stamp === cached.stamp;
  return !isSame && Date.parse(bundled.time) > Date.parse(cached.time);
}
function mix({ prefixes, canaries, ...bundled }, cached) {
  const prompts = new Map(bundled.prompts);
  const candidates = /* @__PURE__ */ new Map();
  let { time } = bundled;
  for (const [name, entry] of cached.prompts) {
    const isOutside = !prefixes.some((prefix) => name.startsWith(prefix));
    if (isOutside) time = cached.time;
    else if (prompts.get(name)?.digest !== entry.digest) continue;
    if (isOutside || !entry.needs) prompts.set(name, entry);
    const candidate = cached.candidates.get(name);
    if (candidate && (isOutside || !canaries || canaries[name] === candidate.canary.salt)) {
      candidates.set(name, candidate);
    }
  }
  const { limits } = canaries ? bundled : cached;
  const contents = { ...bundled.contents, ...cached.contents };
  return { ...bundled, prompts, candidates, time, limits, contents, isMixed: true };
}
function hasFiles({ prompts, heldBack }) {
  return heldBack.size > 0 || [...prompts.values()].some(({ needs }) => !needs?.includes("python"));
}
function afterUpdate(before, frames, held) {
  const { time, limits, withheld = {}, broken = [] } = frames[frames.length - 1];
  const { prompts, candidates } = (
    /** @type {Snapshot} */
    /** @type {unknown} */
    held
  );
  const received = joinParts(frames.flatMap((frame) => frame.contents ?? []));
  const contents = {};
  for (const entry of [...prompts.values(), ...candidates.values()]) {
    const { name, pieces = [], canary } = (
      /** @type {CandidateEntry} */
      entry
    );
    for (const digest of pieces.concat(canary?.chosen ?? [])) {
      contents[digest] = received.get(digest) ?? before?.contents[digest] ?? "";
      if (!contents[digest]) throw new Error(`A piece of ${name} is missing`);
    }
  }
  const heldBack = new Map(Object.entries(withheld));
  for (const name of broken) {
    if (prompts.has(name)) heldBack.set(name, `The file of ${name} on the server is broken`);
  }
  return {
    ...held,
    prompts,
    candidates,
    time,
    limits: limits ?? before?.limits,
    contents,
    heldBack
  };
}
function joinParts(parts) {
  const texts = /* @__PURE__ */ new Map();
  const decoder = new TextDecoder();
  for (const { digest, start, text, base64 = "" } of parts) {
    const binary = atob(base64);
    const bytes = new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
    const earlier = start ? texts.get(digest) : "";
    texts.set(digest, text ?? earlier + decoder.decode(bytes, { stream: true }));
  }
  return texts;
}

// client/replica/cache.js
var MARK = "wsserver JavaScript cache 1\n";
var STORE_MS = 3e3;
var Cache = class {
  #label;
  #title;
  /** @type {{get(): unknown, set(text: string): unknown}} */
  #store;
  /** @type {Snapshot | undefined} */
  #unsaved;
  /** @type {Promise<void> | undefined} */
  #saving;
  /** What the store is known to hold. */
  #storedState = "";
  #warning = "";
  /** @param {string | URL | Store} place @param {string} label @param {string} server */
  constructor(place, label, server) {
    this.#label = label;
    const isPath = typeof place === "string" || place instanceof URL;
    const key = `wsserver:${label}:${server}`;
    this.#title = isPath ? String(place) : key;
    this.#store = isPath ? fileStore(place, (text) => this.#checkIsOurs(text)) : entryOf2(place, key);
  }
  /**
   * Rejects with SetupError for a file that must be left alone.
   * @param {Bundle} [bundled] @returns {Promise<Snapshot | undefined>} With its changes, if it is newer.
   */
  async load(bundled) {
    let text;
    try {
      text = await this.#store.get();
    } catch (error) {
      if (error instanceof WsserverError) throw error;
      this.#warn(`Cannot read the cache ${this.#title}: ${error}`);
    }
    if (text == null) return;
    const saved = parse(String(text));
    if (!saved) {
      this.#warn(`The cache ${this.#title} is damaged, and will be written again`);
      return;
    }
    if (saved.features.some((each) => !FEATURES.includes(each))) return;
    const cached = snapshotOf(saved);
    if (bundled && isNewer(bundled, cached)) return mix(bundled, cached);
    this.#storedState = stateOf(cached);
    return hasFiles(cached) ? cached : void 0;
  }
  /** Snapshots that pass during a save are skipped. @param {Snapshot} snapshot */
  save(snapshot) {
    this.#unsaved = snapshot;
    this.#saving ??= this.#keepSaving();
  }
  async flush() {
    if (this.#saving) await within(STORE_MS, this.#saving);
  }
  async #keepSaving() {
    await void 0;
    while (this.#unsaved) {
      const snapshot = this.#unsaved;
      this.#unsaved = void 0;
      if (stateOf(snapshot) === this.#storedState) continue;
      this.#storedState = "";
      try {
        await within(STORE_MS, Promise.resolve(this.#store.set(this.#textOf(snapshot))));
        this.#warning = "";
      } catch (error) {
        this.#warn(`Cannot write the cache ${this.#title}: ${error}`);
      }
    }
    this.#saving = void 0;
  }
  /** @param {Snapshot} snapshot */
  #textOf({ heldBack, ...snapshot }) {
    const body = JSON.stringify({
      label: this.#label,
      features: FEATURES,
      ...snapshot,
      prompts: [...snapshot.prompts.values()].filter(({ isBundled }) => !isBundled),
      candidates: [...snapshot.candidates.values()]
    });
    return `${MARK}${checksumOf(body)}
${body}
${MARK}`;
  }
  /** Throws unless a file with this text may be replaced. @param {string} text */
  #checkIsOurs(text) {
    const [start] = text.slice(0, MARK.length).split(/[\0\ufffd]/);
    const isStub = MARK.startsWith(start) && !/[^\0\ufffd]/.test(text.slice(start.length));
    if (!(start === MARK || text.endsWith(`}
${MARK}`) || isStub)) {
      throw clientError("SetupError", `${this.#title} is not a cache that this client can read`);
    }
    const label = parse(text)?.label ?? this.#label;
    if (label !== this.#label) {
      const message2 = `${this.#title} is the cache of the label ${label}, not of ${this.#label}`;
      throw clientError("SetupError", message2);
    }
  }
  /** @param {string} message */
  #warn(message2) {
    if (message2 !== this.#warning) warn(message2);
    this.#warning = message2;
  }
};
function parse(text) {
  const [, checksum, body = ""] = text.split("\n", 3);
  return checksum === checksumOf(body) ? JSON.parse(body) : void 0;
}
function entryOf2(store, key) {
  const get = store.getItem ?? store.get;
  const set = store.setItem ?? store.set ?? store.put;
  if (typeof get !== "function" || typeof set !== "function") {
    throw new TypeError(
      "A cache is a path, or has get and set, get and put, or getItem and setItem"
    );
  }
  return {
    get: () => get.call(store, key),
    set: (text) => set.call(store, key, text)
  };
}
function stateOf({ revision, stamp, limits, prompts, candidates }) {
  const entries = [...prompts.values(), ...candidates.values()];
  return JSON.stringify([
    revision,
    stamp,
    limits,
    entries.map((each) => each.program ?? each.digest)
  ]);
}
function checksumOf(text) {
  let sum = 2166136261;
  for (let at = 0; at < text.length; at++) sum = Math.imul(sum ^ text.charCodeAt(at), 16777619);
  return String(sum >>> 0);
}

// client/replica/follower.js
var LIVE_MS = 9e3;
var CACHE_WAIT_MS = 500;
var POLL_MS = 5;
var MOST_REASONS_SHOWN = 10;
var Follower = class {
  /** @type {Snapshot} Unset only until `start` has resolved. */
  snapshot;
  #connection;
  #name;
  #cache;
  #onStop;
  /** @type {Watch | undefined} */
  #watch;
  /** @type {Lease | undefined} Of the socket whose updates are being applied. */
  #lease;
  /** Without that, when the snapshot was last known to be current. */
  #currentAt = 0;
  #heldBackSince = 0;
  #hasUpdated = false;
  #isClosed = false;
  /** @type {WsserverError | undefined} Why the last watch ended, until the next update. */
  #failure;
  /**
   * @param {Connection} connection @param {string} name The client's.
   * @param {ReplicaOptions} options @param {() => void} onStop
   */
  constructor(connection, name, { label = "production", cache, fallback }, onStop) {
    this.#onStop = onStop;
    this.label = label;
    this.#connection = connection;
    this.#name = name;
    this.snapshot = /** @type {Snapshot} */
    fallback == null ? void 0 : readBundle(fallback, label);
    this.#cache = cache == null ? void 0 : new Cache(cache, label, connection.server);
  }
  /** Resolves once there are prompts to serve. */
  async start() {
    const connection = this.#connection;
    const hasFallback = Boolean(this.snapshot);
    if (hasFallback) this.#startFrom(this.snapshot);
    const loading = this.#cache?.load(
      /** @type {Bundle} */
      this.snapshot
    ).then((cached) => {
      if (cached && !this.#hasUpdated) this.#startFrom(cached);
    });
    if (loading) await within(CACHE_WAIT_MS, loading);
    if (!this.#isClosed) this.#follow();
    if (hasFallback) return;
    await this.#until(() => this.snapshot, connection.timeout);
    const hasAnswer = () => this.#hasUpdated || this.#failure || connection.isUnreachable;
    if (this.snapshot) await this.#until(hasAnswer, OPEN_MS);
    if (this.#hasUpdated) return this.#cache?.flush();
    if (this.snapshot && !this.#watch?.isStopped && !this.#isClosed) return;
    throw this.#failure ?? connection.ending ?? connection.whyUnanswered();
  }
  /** @param {number} timeout */
  catchUp(timeout) {
    return this.#until(() => !this.staleness(), timeout);
  }
  async close() {
    this.onEnd();
    [this.#isClosed, this.#failure] = [true, clientError("Unavailable", "The replica is closed")];
    this.#watch?.stop();
    await this.#cache?.flush();
    this.#onStop();
  }
  /**
   * It goes by the wall clock, so it holds when no timer has run, as in a process that was frozen.
   * @returns {Staleness | undefined}
   */
  staleness() {
    const connection = this.#connection;
    const lease = this.#lease;
    if (!lease || lease !== connection.lease) {
      const cause = this.#failure ?? connection.ending ?? connection.refusal;
      const reason2 = connection.isUnreachable ? connection.whyUnanswered().message : "It is waiting for the server's prompts";
      return { since: this.#lastCurrentAt(), reason: cause?.message ?? reason2 };
    }
    const hasLapsed = Math.abs(Date.now() - lease.confirmedAt) > LIVE_MS;
    const what = lease.isSending ? "An update is still arriving from" : "No heartbeat from";
    const reason = connection.staleReason ?? (hasLapsed ? `${what} ${lease.url}` : this.#whyHeldBack());
    return reason ? { since: this.#lastCurrentAt(), reason } : void 0;
  }
  /** The server sends a prompt again unless it is given its digest. @param {Json} entry */
  digestOf({ digest, needs, isBundled }) {
    return needs || isBundled || this.snapshot.isMixed ? "" : digest;
  }
  /** Throws to refuse the update. @param {Json[]} frames @param {Held} held @param {boolean} isFirst */
  onUpdate(frames, held, isFirst) {
    const before = (
      /** @type {Snapshot | undefined} */
      this.snapshot
    );
    const { trees, reset, revision } = frames[frames.length - 1];
    if (isFirst && !trees) {
      const message2 = "The server is too old for a JavaScript replica; upgrade the server";
      throw clientError("ProtocolError", message2);
    }
    const after = afterUpdate(before, frames, held);
    if (reset && before && hasFiles(before) && !hasFiles(after)) {
      const message2 = `The server has none of the prompts of the label ${this.label}`;
      throw Object.assign(clientError("Unavailable", message2), {
        data: { emptyAtRevision: revision }
      });
    }
    if (!before && !hasFiles(after))
      warn(`No prompt has the label ${this.label}, so its replica is empty`);
    for (const [name, reason] of after.heldBack) {
      if (before?.heldBack.get(name) !== reason) warn(`${reason}. The replica keeps what it had.`);
    }
    this.#heldBackSince = after.heldBack.size ? this.#heldBackSince || Date.now() : 0;
    if (this.#failure?.data?.emptyAtRevision !== void 0) this.#connection.avoid(void 0);
    [this.snapshot, this.#failure, this.#hasUpdated] = [after, void 0, true];
    [this.#lease, this.#currentAt] = [this.#connection.lease, Date.now()];
    this.#cache?.save(after);
  }
  /** A watch has ended, and another may follow. @param {WsserverError} [error] Unless it lost its socket. */
  onEnd(error) {
    [this.#currentAt, this.#lease] = [this.#lastCurrentAt(), void 0];
    if (this.#isClosed) return;
    if (error && this.snapshot && error.message !== this.#failure?.message) {
      warn(`Cannot follow ${this.label}: ${error.message}`);
    }
    const emptyAt = error?.data?.emptyAtRevision;
    if (emptyAt !== void 0) this.#connection.avoid(emptyAt);
    this.#failure = error;
  }
  get #hasEnded() {
    return this.#isClosed || this.#watch?.isStopped || this.#failure?.name === "ProtocolError";
  }
  #follow() {
    const params = { label: this.label, canaries: true, features: ["tree", "keys", ...FEATURES] };
    this.#watch = new Watch(this.#connection, params, this.#name, () => {
    }, this);
    if (this.snapshot) this.#watch.resumeFrom(this.snapshot);
    this.#watch.listen({
      onChange: () => {
      },
      onError: () => {
      },
      isBusy: () => false,
      failure: () => this.#whyHeldBack() || void 0
    });
  }
  /** @param {Snapshot} snapshot */
  #startFrom(snapshot) {
    [this.snapshot, this.#currentAt] = [snapshot, Date.parse(snapshot.time)];
    this.#watch?.resumeFrom(snapshot);
  }
  #lastCurrentAt() {
    return Math.min(this.#lease?.confirmedAt || this.#currentAt, this.#heldBackSince || Infinity);
  }
  #whyHeldBack() {
    return [...this.snapshot.heldBack.values()].slice(0, MOST_REASONS_SHOWN).join("; ");
  }
  /**
   * It polls, since workerd does not let one request's event resume another's wait.
   * @param {() => unknown} condition @param {number} milliseconds
   */
  async #until(condition, milliseconds) {
    const end = performance.now() + milliseconds;
    while (!condition() && !this.#hasEnded && performance.now() < end) await sleep(POLL_MS);
  }
};

// client/replica/sha256.js
var constants;
var encoder = new TextEncoder();
var scratch = new Uint8Array(512);
var words2 = new Int32Array(64);
var state = new Int32Array(8);
function bucketOf(salt, key) {
  const [high, low] = hash(`${salt}:${key}`);
  return ((high >>> 0) % 1e4 * 2 ** 32 + (low >>> 0)) % 1e4;
}
function digestOf(text) {
  return Array.from(hash(text), (word) => (word >>> 0).toString(16).padStart(8, "0")).join("");
}
function hash(text) {
  constants ??= makeConstants();
  const room = 3 * text.length + 72;
  const bytes = room > scratch.length ? new Uint8Array(room) : scratch;
  const length = encoder.encodeInto(text, bytes).written;
  const end = length + 72 & ~63;
  bytes.fill(0, length, end);
  bytes[length] = 128;
  for (let at = end, bits = 8 * length; bits; bits = Math.floor(bits / 256)) bytes[--at] = bits;
  for (let at = 0; at < 8; at++) state[at] = constants[at];
  for (let at = 0; at < end; at += 64) compress(bytes, at, constants);
  return state;
}
function compress(bytes, at, constants2) {
  let a = state[0];
  let b = state[1];
  let c = state[2];
  let d = state[3];
  let e = state[4];
  let f = state[5];
  let g = state[6];
  let h = state[7];
  for (let round = 0; round < 64; round++, at += 4) {
    if (round < 16) {
      words2[round] = bytes[at] << 24 | bytes[at + 1] << 16 | bytes[at + 2] << 8 | bytes[at + 3];
    } else {
      const x = words2[round - 15];
      const y = words2[round - 2];
      const mixed = (turn(x, 7) ^ turn(x, 18) ^ x >>> 3) + (turn(y, 17) ^ turn(y, 19) ^ y >>> 10);
      words2[round] = words2[round - 16] + words2[round - 7] + mixed;
    }
    const choice = (turn(e, 6) ^ turn(e, 11) ^ turn(e, 25)) + (e & f ^ ~e & g);
    const majority = (turn(a, 2) ^ turn(a, 13) ^ turn(a, 22)) + (a & b ^ a & c ^ b & c);
    const sum = h + choice + constants2[8 + round] + words2[round] | 0;
    h = g;
    g = f;
    f = e;
    e = d + sum | 0;
    d = c;
    c = b;
    b = a;
    a = sum + majority | 0;
  }
  state[0] += a;
  state[1] += b;
  state[2] += c;
  state[3] += d;
  state[4] += e;
  state[5] += f;
  state[6] += g;
  state[7] += h;
}
function turn(word, bits) {
  return word >>> bits | word << 32 - bits;
}
function makeConstants() {
  const primes = [];
  for (let number = 2; primes.length < 64; number++) {
    if (primes.every((prime) => number % prime)) primes.push(number);
  }
  const roots = [...primes.slice(0, 8).map(Math.sqrt), ...primes.map(Math.cbrt)];
  return Int32Array.from(roots, (root) => root % 1 * 2 ** 32);
}

// client/replica/replica.js
function fromBundle(data, options = {}) {
  const snapshot = readBundle(data, options.label);
  const { label } = (
    /** @type {Json} */
    data
  );
  const stale = { since: Date.parse(snapshot.time), reason: "It is a bundle, with no connection" };
  const source = {
    snapshot,
    label: options.label ?? label ?? "production",
    servesAnyLabel: !label
  };
  return new Replica({ ...source, staleness: () => stale });
}
var Replica = class {
  #source;
  #reporter;
  /** @type {WeakMap<Entry, {render: ReturnType<typeof compile>, countedAs: string}>} */
  #compiled = /* @__PURE__ */ new WeakMap();
  /** @type {WeakMap<Snapshot, Map<string, any>>} So that a partial, or a set of chosen keys, is built once. */
  #shared = /* @__PURE__ */ new WeakMap();
  /** @param {Source} source @param {Reporter} [reporter] */
  constructor(source, reporter) {
    this.#source = source;
    this.#reporter = reporter;
  }
  get label() {
    return this.#source.label;
  }
  get revision() {
    return this.#source.snapshot.revision;
  }
  /** If true, it holds every change that was made over 10 seconds ago. */
  get isLive() {
    return !this.#source.staleness();
  }
  /** When it was last known to be current. Undefined while it is live. */
  get staleSince() {
    const stale = this.#source.staleness();
    return stale && new Date(stale.since);
  }
  /** Why it is not live, for people. Undefined while it is. */
  get staleReason() {
    return this.#source.staleness()?.reason;
  }
  /** The names of the prompts that only `client.get` can render, for some keys or for all. */
  get needsServer() {
    const { prompts, candidates } = this.#source.snapshot;
    const needing = [...prompts.values(), ...candidates.values()].filter(({ needs }) => needs);
    return [...new Set(needing.map(({ name }) => name))].sort();
  }
  /** @returns {Prompt[]} Every prompt, by name. */
  list() {
    const listed = [...this.#source.snapshot.prompts.values()].map((entry) => {
      const { program, pieces, features, needs, isBundled, ...prompt } = (
        /** @type {Json} */
        entry
      );
      return (
        /** @type {Prompt} */
        structuredClone(prompt)
      );
    });
    return listed.sort((a, b) => a.name < b.name ? -1 : 1);
  }
  /**
   * Waits until it is live, as after a start from a fallback. It never rejects.
   * @param {{timeout?: number}} [options] In milliseconds.
   * @returns {Promise<boolean>} Whether it is.
   */
  async whenLive({ timeout = 3e3 } = {}) {
    await this.#source.catchUp?.(timeout);
    return this.isLive;
  }
  /** Stops following, as closing the client does. The promise settles once the cache is saved. */
  async close() {
    await this.#source.close?.();
  }
  /**
   * Gives what `client.get` would, and throws what that would reject with.
   * @param {string} name Or `name@label`, or `name@version`, of one that it holds.
   * @param {Json} [args] @param {GetOptions} [options]
   * @returns {Result}
   */
  render(name, args = {}, options = {}) {
    const key = keyIn(options);
    const { snapshot } = this.#source;
    let entry = snapshot.prompts.get(name);
    let label = this.label;
    if (!entry) [entry, label] = this.#find(name);
    const candidate = label ? snapshot.candidates.get(entry.name) : void 0;
    let side;
    if (candidate) {
      const { salt, share, since, chosen } = candidate.canary;
      const isChosen = chosen && key && this.#isChosen(snapshot, chosen, salt, key);
      if (isChosen || key && bucketOf(salt, key) < share) entry = candidate;
      const drawn = entry === candidate ? "candidate" : key ? "base" : "keyless";
      side = `["${salt}",${since},"${isChosen ? "chosen" : drawn}"]`;
    }
    const { render, countedAs } = this.#compiled.get(entry) ?? this.#compile(entry, snapshot);
    let rendered;
    try {
      rendered = render(args ?? {}, snapshot.limits);
    } catch (error) {
      if (side && key && error instanceof WsserverError && !error.data?.needsServer) {
        this.#reporter?.count(countedAs, side);
        this.#reporter?.add(
          { name: entry.name, version: entry.version, label },
          { key, ok: false }
        );
      }
      throw error;
    }
    this.#reporter?.count(countedAs, side);
    return makeResult(entry, rendered, label, key);
  }
  /** @param {string} reference @returns {[entry: Entry, label: string | undefined]} */
  #find(reference) {
    const { snapshot, label, servesAnyLabel } = this.#source;
    const [name, ...rest] = String(reference).split("@");
    const selector = rest.join("@");
    const entry = snapshot.prompts.get(name);
    if (!entry) {
      const reason = snapshot.heldBack.get(name);
      if (reason) throw clientError("InvalidPrompt", reason);
      throw clientError("NotFound", `Unknown prompt: ${name}`);
    }
    for (const each of [entry, snapshot.candidates.get(name)]) {
      if (each?.version && selector === String(each.version)) return [each, void 0];
    }
    if (selector === label || servesAnyLabel && /^\D/.test(selector)) return [entry, selector];
    const message2 = `Unknown label: this replica holds only ${label}; use client.get for ${reference}`;
    throw clientError("NotFound", message2);
  }
  /** @param {Snapshot} snapshot @param {string} list Its digest. @param {string} salt @param {string} key */
  #isChosen(snapshot, list, salt, key) {
    const shared = this.#sharedIn(snapshot);
    if (!shared.has(list)) shared.set(list, new Set(snapshot.contents[list].split(" ")));
    return shared.get(list).has(digestOf(`${salt}:${digestOf(key)}`).slice(0, 16));
  }
  /** @param {Snapshot} snapshot */
  #sharedIn(snapshot) {
    const shared = this.#shared.get(snapshot) ?? /* @__PURE__ */ new Map();
    this.#shared.set(snapshot, shared);
    return shared;
  }
  /** @param {Entry} entry @param {Snapshot} snapshot */
  #compile(entry, snapshot) {
    const { name, digest, needs, program } = entry;
    if (needs) throw needsServer(`${name} needs ${needs.join(", ")}`);
    const render = compile(program, readerOf(entry, snapshot.contents), this.#sharedIn(snapshot));
    const compiled = { render, countedAs: JSON.stringify([name, digest]) };
    this.#compiled.set(entry, compiled);
    return compiled;
  }
};
function readerOf({ name, pieces = [], isBundled }, contents) {
  const texts = /* @__PURE__ */ new Map();
  for (const digest of pieces) texts.set(digest, contents[digest]);
  return (digest) => {
    const text = String(texts.get(digest));
    if (digestOf(text) === digest) return text;
    const copy = isBundled ? "The bundle" : "The replica's copy";
    throw clientError("InvalidPrompt", `${copy} is damaged: ${name} does not match its digest`);
  };
}

// client/metrics.js
var MARKS = [
  "usage",
  "totalUsage",
  "usage_metadata",
  "response_metadata",
  "choices",
  "toolCalls"
];
function readMetrics(metrics, response) {
  if (metrics != null && !isPlain2(metrics))
    throw new TypeError("Give a report's metrics as { score: 0.9 }");
  const [tokens, model = null] = response == null ? [] : usageOf(response);
  const all = { ...tokens, .../** @type {Json} */
  metrics };
  const names = Object.keys(all);
  if (names.length > 16) throw new TypeError("A report has at most 16 metrics, with its tokens");
  const values = names.map((name) => {
    if (!/^[a-z][a-z0-9_]{0,39}$/.test(name) || name === "failures") {
      throw new TypeError(
        `Invalid metric "${name}": a name has up to 40 of a-z, 0-9 and _, starts with a letter, and is not "failures"`
      );
    }
    const value = all[name];
    const isNumber2 = ["number", "boolean", "bigint"].includes(typeof value);
    if (isNumber2 && Math.abs(Number(value)) <= 1e12) return Number(value);
    throw new TypeError(`The metric ${name} must be a finite number from -1e12 to 1e12`);
  });
  return [names, values, model];
}
function isPlain2(value) {
  return Object.prototype.toString.call(value) === "[object Object]";
}
function usageOf(response) {
  const isEvent = /^(message_stop$|response\.)/.test(response.type);
  const reply = Object(isEvent ? response.message ?? response.response : response);
  const isMarked = MARKS.some((mark) => mark in reply) || reply.object === "response";
  const usage = isMarked && !("fullStream" in reply) && (reply.totalUsage ?? reply.usage ?? reply.usage_metadata ?? reply);
  if (!usage || usage.then) {
    throw new TypeError(
      "A report's response is a model's finished reply. Await a call first; for a stream, read it and give its final message"
    );
  }
  const cached = (usage.cache_read_input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0);
  const given = usage.input_tokens == null ? usage.prompt_tokens ?? usage.inputTokens : usage.input_tokens + cached;
  const made = usage.output_tokens ?? usage.completion_tokens ?? usage.outputTokens;
  if (!(given || made) || usage.unmeasured_requests) return [];
  const about = reply.response_metadata ?? (reply.steps?.at(-1) ?? reply).response;
  const model = [
    reply.model,
    reply.model_name,
    about?.model_name,
    about?.model,
    about?.modelId
  ].find((each) => typeof each === "string" && /^\P{C}{1,200}$/u.test(each));
  return [
    { ...given != null && { input_tokens: given }, ...made != null && { output_tokens: made } },
    model
  ];
}

// client/reports.js
var REPORT_MS = 1e3;
var LONG_CALL = 32e3;
var FAILURE_REPORT_MS = 100;
var ENTRIES_PER_REPORT = 200;
var MAX_UNSENT_OUTCOMES = 2e4;
var BUCKETS = 1e4;
var Reporter = class {
  /** @type {Counts} */
  #renders = /* @__PURE__ */ new Map();
  /** @type {Counts} */
  #sides = /* @__PURE__ */ new Map();
  /** @type {Counts} */
  #outcomes = /* @__PURE__ */ new Map();
  /** @type {[param: string, unsent: Counts][]} Outcomes go last, so that no failure precedes its render. */
  #unsent = [
    ["renders", this.#renders],
    ["sides", this.#sides],
    ["outcomes", this.#outcomes]
  ];
  #bucketsKept = BUCKETS;
  /** Since the last attempt to send. */
  #hasFailure = false;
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
  /** @param {string} prompt Its name and digest. @param {string} [side] Its canary's salt, step and side. */
  count(prompt, side) {
    this.#keep(this.#renders, prompt, [1]);
    if (side) this.#keep(this.#sides, side, [1]);
    if (!this.#next) this.#sendWithin(REPORT_MS);
  }
  /** @param {Partial<ResultData> | string} result @param {ReportOptions} options */
  add(result2, options) {
    const { ok, key } = checked(options);
    const [names, values, model] = readMetrics(options.metrics, options.response);
    const [, name, number] = typeof result2 === "string" ? /^([^@]{1,255})@(\d{1,9})$/.exec(result2) ?? [] : [];
    const rendered = typeof result2 === "string" ? { name, version: Number(number) } : result2 ?? {};
    if (!rendered.name) throw new TypeError("A report takes a result, or a version, as greet@7");
    const given = keyOf(key ?? rendered.key) ?? null;
    if (rendered.version === void 0) return;
    if (key === void 0 && typeof result2 === "object" && !("key" in result2)) {
      this.#warnOnce("A copy of a result has no key, so give `key` to report()");
    }
    const isFeedback = typeof result2 === "string" && names.length > 0 && !("ok" in options) && !options.response;
    const inputTokens = model ? values[names.indexOf("input_tokens")] : 0;
    const outcome = [
      rendered.name,
      rendered.version,
      rendered.label ?? null,
      given,
      isFeedback ? null : ok,
      names,
      model,
      // A long call can have another price for each token, and the server prices a sum's mean call.
      inputTokens > LONG_CALL ? Math.ceil(inputTokens / 1e3) : 0
    ];
    if (this.#connection.ending) return this.#warnOnce("The client is closed, so reports are lost");
    if (this.#isKept(given)) this.#keep(this.#outcomes, JSON.stringify(outcome), [1, ...values]);
    this.#makeRoom();
    this.#hasFailure ||= !ok;
    this.#sendWithin(ok ? REPORT_MS : FAILURE_REPORT_MS);
  }
  /** Sends what is left. For outcomes, as of a job that only reports, it connects if it must. */
  async close() {
    clearTimeout(this.#next?.timer);
    const reports = [];
    const hasOutcomes = this.#outcomes.size > 0;
    for (const [param, unsent] of this.#unsent) {
      while (unsent.size) reports.push(reportOf(param, take2(unsent)));
    }
    if (this.#connection.state === "open" || this.#connection.ending || !hasOutcomes) {
      for (const report of reports) this.#connection.tell("wsserver/report", report);
      return;
    }
    const last = this.#connection.another();
    try {
      for (const report of reports) {
        this.#warnOfUnknown(await last.call("wsserver/report", report, { within: OPEN_MS }));
      }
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
  /** @param {Counts} unsent @param {string} what @param {number[]} sums */
  #keep(unsent, what, sums) {
    const held = unsent.get(what);
    if (held) for (let at = 0; at < sums.length; at++) held[at] += sums[at];
    else unsent.set(what, sums);
  }
  // It keeps a sample of the keys, with all their reports. To drop the latest, or successes sooner
  // than failures, would favour the side that answers faster, or change the rate of failures.
  #makeRoom() {
    while (this.#outcomes.size > MAX_UNSENT_OUTCOMES) {
      this.#warnOnce("Too many reports are unsent, so those of some keys are dropped");
      this.#bucketsKept >>= 1;
      for (const outcome of this.#outcomes.keys()) {
        if (!this.#isKept(JSON.parse(outcome)[3])) this.#outcomes.delete(outcome);
      }
    }
  }
  /** @param {string | null} key */
  #isKept(key) {
    return this.#bucketsKept === BUCKETS || (key ? bucketOf("", key) : 0) < this.#bucketsKept;
  }
  /** @param {number} milliseconds */
  #sendWithin(milliseconds) {
    const at = performance.now() + milliseconds;
    if (this.#connection.ending || this.#isSending || this.#next && this.#next.at <= at) return;
    clearTimeout(this.#next?.timer);
    this.#next = { at, timer: setTimeout(() => this.#send(), milliseconds) };
  }
  async #send() {
    [this.#next, this.#isSending, this.#hasFailure] = [void 0, true, false];
    for (const [param, unsent] of this.#unsent) {
      let reports = Math.ceil(unsent.size / ENTRIES_PER_REPORT);
      while (reports-- && this.#connection.state === "open") await this.#sendSome(param, unsent);
    }
    this.#isSending = false;
    if (this.#hasFailure) this.#sendWithin(FAILURE_REPORT_MS);
    else if (this.#unsent.some(([, unsent]) => unsent.size)) this.#sendWithin(REPORT_MS);
  }
  /** @param {string} param @param {Counts} unsent */
  async #sendSome(param, unsent) {
    const some = take2(unsent);
    if (unsent === this.#outcomes) this.#bucketsKept = BUCKETS;
    try {
      this.#warnOfUnknown(await this.#connection.call("wsserver/report", reportOf(param, some)));
    } catch (caught) {
      const error = (
        /** @type {WsserverError} */
        caught
      );
      if (isTemporary(error)) for (const [what, sums] of some) this.#keep(unsent, what, sums);
      else this.#warnOnce(`The server does not count this client's reports. ${error.message}`);
    }
  }
  /** @param {{unknown?: string[]}} reported */
  #warnOfUnknown({ unknown = [] }) {
    for (const each of unknown) this.#warnOnce(`Unknown version: ${each}, so its reports are lost`);
  }
  /** @param {string} message */
  #warnOnce(message2) {
    if (!this.#warnings.has(message2)) warn(message2);
    this.#warnings.add(message2);
  }
};
function checked(options) {
  const isObject = typeof options === "object" && options !== null;
  if (!(isPlain2(options) || isObject && "ok" in options))
    throw new TypeError("Give a report's outcome as { ok }");
  const unknown = Object.keys(options).find((name) => !/^(ok|key|metrics|response)$/.test(name));
  if (unknown !== void 0)
    throw new TypeError(
      `A report has no option "${unknown}"; it takes ok, key, metrics and response`
    );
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
function reportOf(param, some) {
  const entries = some.map(([what, [count2, ...sums]]) => {
    const entry = JSON.parse(what);
    const [names, model] = entry.splice(5);
    const metrics = sums.map((sum, at) => [names[at], [count2, sum]]);
    return [...entry, count2, ...sums.length ? [Object.fromEntries(metrics), model] : []];
  });
  return { [param]: entries };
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

// client/canary-options.js
var SECONDS_IN = { s: 1, m: 60, h: 3600, d: 86400, w: 604800 };
function canaryParams({ percent, ramp, hold, limits, keys }) {
  if (percent !== void 0 && ramp !== void 0) {
    throw new TypeError("A ramp sets the share at each step, so it takes no percent");
  }
  if (percent === 100 && [keys, limits, hold].some((each) => each !== void 0)) {
    throw new TypeError("keys, limits and hold are for a canary, and 100 percent is for everyone");
  }
  const hashes = keys === void 0 ? void 0 : hashesOf(keys);
  return {
    share: percent === void 0 || percent === 0 && hashes?.length ? percent : shareOf(percent),
    ramp: ramp === void 0 ? void 0 : sharesOf(ramp),
    holdSeconds: hold === void 0 ? void 0 : secondsOf(hold),
    limits: typeof limits === "string" ? [limits] : limits,
    keys: hashes
  };
}
function shareOf(percent) {
  if (percent === 100) return void 0;
  const share = typeof percent === "number" ? Math.round(percent * 100) : 0;
  if (share > 0 && share < 1e4 && Math.abs(share / 100 - Number(percent)) < 1e-9) return share;
  throw new TypeError("percent is a number from 0.01 to 100, with up to two decimals");
}
function sharesOf(percents) {
  const all = Array.isArray(percents) ? percents : [];
  const steps = all.at(-1) === 100 ? all.slice(0, -1) : all;
  if (steps.length && steps.every((each, at) => each > (steps[at - 1] ?? 0) && each < 100)) {
    return steps.map(shareOf);
  }
  throw new TypeError("ramp is an array of rising percents below 100, such as [5, 25, 50]");
}
function secondsOf(hold) {
  if (typeof hold === "number" && hold >= 0) return Math.ceil(hold);
  const span = typeof hold === "string" && /^(\d{1,7}) ?([smhdw])$/.exec(hold.trim());
  if (span) return Number(span[1]) * SECONDS_IN[span[2]];
  throw new TypeError('hold is a number of seconds, or text with its unit, such as "10m"');
}
function hashesOf(keys) {
  const isMany = typeof keys === "object" && keys?.[Symbol.iterator];
  const hashes = Array.from(isMany ? keys : [keys], (key) => {
    const text = keyOf(key);
    if (text === void 0) throw new TypeError("A chosen key cannot be empty");
    return digestOf(text);
  });
  return [...new Set(hashes)].sort();
}

// client/writes.js
var RESEND_MS = 200;
var OPTION_FOR = { share: "percent", holdSeconds: "hold" };
var INCONCLUSIVE = ["Unauthorized", "LimitExceeded", "InternalError", "ProtocolError"];
async function write(connection, method, given, options, extra) {
  if (extra.some((each) => each !== void 0)) {
    throw new TypeError("A write takes all its options in one object, and nothing after that");
  }
  const names = WRITE_PARAMS[method].filter((name) => !(name in given));
  const known = ["queue", ...names.map((name) => OPTION_FOR[name] ?? name)];
  const { queue, percent, ramp, hold, limits, keys, ...chosen } = checked2(options ?? {}, known);
  const canary = canaryParams({ percent, ramp, hold, limits, keys });
  const params = { ...chosen, ...given, ...canary };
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
    const isLost = name !== "keys" && (JSON.stringify(value) ?? "null") === "null";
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

// client/client.js
var Client = class {
  #connection;
  #name;
  #isCounted;
  #reporter;
  /** @type {Map<string, Watch>} */
  #watches = /* @__PURE__ */ new Map();
  /** @type {Set<Follower>} */
  #followers = /* @__PURE__ */ new Set();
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
  /** It is closed at once. The promise never rejects, and settles when the last reports have gone and caches are saved. */
  async close() {
    for (const watch of this.#watches.values()) watch.stop();
    const saved = [...this.#followers].map((follower) => follower.close());
    const reported = this.#reporter.close();
    this.#connection.close();
    await Promise.all([reported, ...saved]);
  }
  /**
   * A local copy that follows a label, and renders without the server. With a `fallback`, or a
   * `cache` that has been written, it can also start with no server.
   * @param {ReplicaOptions} [options]
   * @returns {Promise<Replica>}
   */
  async replica(options = {}) {
    const isUnknown = (key) => !["label", "cache", "fallback"].includes(key);
    const slip = typeof options === "object" ? Object.keys(options).find(isUnknown) : options;
    if (slip !== void 0) {
      throw new TypeError(`A replica takes { label, cache, fallback }, and not "${slip}"`);
    }
    const forget = () => void this.#followers.delete(follower);
    const follower = new Follower(this.#connection, this.#name ?? programName(), options, forget);
    this.#followers.add(follower);
    try {
      await follower.start();
    } catch (error) {
      await follower.close();
      throw error;
    }
    return new Replica(follower, this.#isCounted ? this.#reporter : void 0);
  }
  /**
   * @param {string} name Or `name@label`, or `name@version`.
   * @param {Json} [args] @param {GetOptions} [options]
   */
  async get(name, args = {}, options = {}) {
    const key = keyIn(options);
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
    const [names, key] = [gets.map(([name]) => name), keyIn(options)];
    const data = gets.map(([, args]) => new ArgumentData(args ?? {}));
    for (const { reading } of data) if (reading) await reading;
    const calls = names.map((name, at) => getCall(name, data[at].value, this.#isCounted, key));
    const replies = calls.length ? await this.#connection.exchange(calls, true) : [];
    return replies.map(
      ({ result: result2, error }, index) => error ? new WsserverError(error) : toResult(result2, labelIn(names[index]), key)
    );
  }
  /**
   * Tells how a result worked out. It is sent later, so it neither waits nor fails in an outage.
   * @param {ResultData | string} result Or the version that was rendered, as `greet@7`.
   * @param {ReportOptions} [options]
   */
  report(result2, options = {}) {
    this.#reporter.add(result2, options);
  }
  /**
   * Has one of the server's models answer a prompt.
   * @param {string} name @param {Json} [args]
   * @param {ModelOptions & DraftOptions & {turns?: EarlierTurn[], onText?: (piece: string) => void, onModel?: (model: string) => void}} [options]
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
   * @param {ModelOptions & DraftOptions & {repeat?: number, casesOf?: string, on?: string, reuse?: boolean, onProgress?: (progress: {suite?: Suite, outcome?: Outcome}) => void}} [options]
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
   * The cases of a version or a draft, with their inputs and assertions.
   * @param {string} name @param {DraftOptions & {text?: string}} [options]
   */
  cases(name, options) {
    return this.#connection.call("wsserver/cases", { ...options, name });
  }
  /**
   * The stored test results of a version or a draft, beside those of what it would replace.
   * @param {string} name @param {string} [against]
   * @param {DraftOptions & {text?: string, model?: string, outcomes?: boolean}} [options]
   */
  comparison(name, against, options) {
    return this.#connection.call("wsserver/comparison", { ...options, name, against });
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
  async complete(name, argument, typed2 = "", others = {}) {
    const { completion } = await this.#connection.call("completion/complete", {
      ref: { type: "ref/prompt", name },
      argument: { name: argument, value: typed2 },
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
    const key = keyIn(given, "onError");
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
   * The text of a partial, and the prompts that use it.
   * @param {string} path @param {{label?: string, fillFrom?: string}} [options]
   */
  partial(path, options) {
    return this.#connection.call("wsserver/partial", { ...options, path });
  }
  /**
   * Renders text that is in no file. With `files` and no text, it takes the prompt's own.
   * @param {string} name @param {string | undefined} text @param {Json} [args]
   * @param {DraftOptions} [options]
   * @returns {Promise<{prompt: Prompt, problems: Problem[], paths: string[], files?: string[], result?: Result, error?: WsserverError}>}
   */
  async preview(name, text, args, options) {
    const data = new ArgumentData(args);
    if (data.reading) await data.reading;
    const params = { name, text, arguments: data.value, ...options };
    const reply = await this.#connection.call("wsserver/preview", params);
    const { prompt, problems: problems2, paths, files, result: result2, error } = reply;
    const found = { prompt, problems: problems2, paths, ...files && { files } };
    if (error) return { ...found, error: new WsserverError(error) };
    return { ...found, result: toResult(result2) };
  }
  /**
   * Reads a prompt's file as a form, after any edits. It stores nothing.
   * @param {string} text @param {Edit[]} [edits]
   */
  edit(text, edits) {
    return this.#connection.call("wsserver/edit", { text, edits });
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
   * @param {WriteOptions & DraftOptions & {basedOn?: number, merged?: number[]} & EditOptions} [options]
   * @param {...never} extra
   */
  publish(name, text, options, ...extra) {
    return write(this.#connection, "wsserver/publish", { name, text }, options, extra);
  }
  /**
   * Changes partials, and so every prompt that uses one, in one revision.
   * @param {Record<string, string>} files The new text of each, by path.
   * @param {WriteOptions & EditOptions} [options]
   * @param {...never} extra
   */
  publishFiles(files, options, ...extra) {
    return write(this.#connection, "wsserver/publishFiles", { files }, options, extra);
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
  /** Stops a ramp from widening. @param {string} name @param {WriteOptions} [options] @param {...never} extra */
  pause(name, options, ...extra) {
    return write(this.#connection, "wsserver/pause", { name }, options, extra);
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
  reject(id, message2) {
    return this.#connection.call("wsserver/reject", { id, message: message2 });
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
var HEARTBEAT_MS = 3e3;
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
  /** @type {Lease | undefined} While there is a socket. */
  lease;
  /** @type {number | undefined} */
  #avoidedRevision;
  #options;
  #handshakes = new AbortController();
  #lastId = 0;
  #retryMs = FIRST_RETRY_MS;
  #failedTries = 0;
  #silentMs = 0;
  /** When the heartbeat that is unanswered was sent, or 0. */
  #askedAt = 0;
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
  /** The host and path of its first URL, which stand for all its nodes. */
  get server() {
    const { host, pathname } = new URL(this.#urls[0]);
    return host + pathname;
  }
  /** Whether every node has been tried in vain since the last connection. */
  get isUnreachable() {
    return this.#failedTries >= this.#urls.length;
  }
  /** The error of a wait that has run out. */
  whyUnanswered() {
    return this.state === "open" ? clientError("TimedOut", `${this.#url} did not answer in time`) : clientError("Unavailable", `Cannot reach ${this.#url}`);
  }
  /** Looks for another node while this one serves a revision that a replica refused. @param {number | undefined} revision */
  avoid(revision) {
    this.#avoidedRevision = revision;
    if (revision !== void 0) this.#findBetterNode();
  }
  /**
   * The response to each call. Any but a run or a subscription is sent again if it is cut off.
   * @param {[string, Json][]} calls
   * @param {boolean} asBatch
   * @param {CallOptions} [options]
   * @returns {Promise<Json[]>}
   */
  async exchange(calls, asBatch, { within: within2 = Infinity, signal, onProgress, onSent } = {}) {
    signal?.throwIfAborted();
    const { replies, cancel } = this.#begin(calls, asBatch, { onProgress, onSent });
    const abort = () => cancel(signal?.reason);
    signal?.addEventListener("abort", abort);
    const timer = setTimeout(
      () => {
        if (!(this.state === "open" && onProgress)) cancel(this.whyUnanswered());
      },
      Math.min(this.timeout, within2)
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
      const { socket, beat = {}, askedAt = 0, refusal: refusal3 } = outcome;
      const nodes = this.#urls.length;
      const isPassedOver = this.#isUnfit(beat) && nodes > 1 && ++this.#passedOver <= nodes;
      if (socket && !isPassedOver && !this.ending) return this.#use(socket, beat, askedAt);
      if (!socket) this.#failedTries++;
      hangUp(socket);
      if (refusal3) this.#onRefusal(refusal3);
      else this.#lose();
    });
  }
  /** @param {WebSocket} socket @param {Json} beat Its first. @param {number} askedAt */
  #use(socket, beat, askedAt) {
    this.#socket = socket;
    this.lease = { url: this.#url, confirmedAt: 0 };
    socket.onmessage = ({ data }) => this.#receive(data);
    socket.onclose = (event) => this.#lose(event);
    socket.onerror = () => this.#after(0, () => this.#lose());
    [this.#silentMs, this.#askedAt] = [0, askedAt];
    this.#beatLater();
    this.#refusing.clear();
    [this.refusal, this.#wasLetIn] = [void 0, true];
    this.#passedOver = this.#failedTries = 0;
    this.#enter("open");
    for (const exchange of this.#unanswered.values()) this.#send(exchange);
    this.#onHeartbeat(beat);
  }
  /** @param {Json} beat */
  #isUnfit({ problem, revision = -1 }) {
    return problem || revision === this.#avoidedRevision;
  }
  /** @param {Json | undefined} beat Undefined if it was refused, as for a rate limit. */
  #onHeartbeat(beat) {
    const [lease, askedAt] = [this.lease, this.#askedAt];
    this.#askedAt = 0;
    if (!beat || !lease) return;
    const { problem, sending, age } = beat;
    lease.isSending = sending;
    if (!problem && !sending) lease.confirmedAt = askedAt - 1e3 * age;
    if (this.#isUnfit(beat)) this.#findBetterNode();
    else this.#searchMs = LONGEST_RETRY_MS;
    if (problem === this.staleReason) return;
    this.staleReason = problem;
    for (const listener of [...this.staleListeners]) notify(listener, problem);
  }
  /** Browsers hide WebSocket's own pings, so this is a call. Any frame at all ends a silence. */
  #beatLater() {
    const { heartbeat } = this.#options;
    const interval = Math.min(heartbeat, HEARTBEAT_MS);
    this.#after(interval, () => {
      this.#silentMs += interval;
      if (this.#silentMs >= 2 * heartbeat) return this.#lose();
      this.#retryMs = FIRST_RETRY_MS;
      if (!this.#askedAt) this.#socket?.send(HEARTBEAT);
      this.#askedAt ||= Date.now();
      this.#beatLater();
    });
  }
  /** Moves to a node that can follow its store, if there is one. Until then this one serves. */
  async #findBetterNode() {
    if (this.ending || Date.now() < this.#searchAt) return;
    const current = this.#socket;
    this.#searchAt = Number.POSITIVE_INFINITY;
    for (const url of this.#othersFirst()) {
      const { token } = this.#options;
      const outcome = await handshake(url, { token }, this.#handshakes.signal);
      const { socket, beat = {}, askedAt = 0 } = outcome;
      const isRunning = [...this.#unanswered.values()].some(({ onProgress }) => onProgress);
      if (this.#isUnfit(beat) || this.#socket !== current || isRunning) hangUp(socket);
      else if (socket) {
        this.#lose();
        this.#url = url;
        this.#use(socket, beat, askedAt);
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
    this.#socket = this.lease = void 0;
    if (!socket) return;
    socket.onmessage = socket.onclose = socket.onerror = null;
    hangUp(socket);
  }
  /** @param {string} text */
  #receive(text) {
    this.#silentMs = 0;
    const document = JSON.parse(text);
    if (document.id === HEARTBEAT_ID && document.error?.code !== ERROR_CODES.Unauthorized) {
      return this.#onHeartbeat(document.result);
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
  #enter(state2) {
    if (state2 === this.state) return;
    this.state = state2;
    for (const listener of [...this.listeners]) notify(listener, state2);
  }
};

// client/index.js
function connect(url, options = {}) {
  const isServed = import.meta.url?.startsWith("http");
  const home = isServed && new URL(".", import.meta.url).href.replace(/\/dist\/$/, "/");
  const settings = url == null && !isServed ? (
    /** @type {Json} */
    globalThis.process?.env
  ) : {};
  const token = (options.token ?? settings?.WSSERVER_TOKEN)?.trim();
  const urls = [url ?? (home || settings?.WSSERVER_URL?.trim() || "localhost:8080")].flat().flatMap((each) => String(each).split(/\s*,\s*(?=\w+:\/\/)/)).map((each) => each.includes("://") ? each.replace(/^http/i, "ws") : `ws://${each}`);
  if (!urls.length) throw new TypeError("Give at least one server's URL");
  if (typeof (options.name ?? "") !== "string") throw new TypeError("A client's name is a string");
  return new Client(new Connection(urls, { ...options, token }), options);
}
export {
  Client,
  WsserverError,
  connect,
  fromBundle,
  labelsOf
};
