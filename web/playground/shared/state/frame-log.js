// The last frames that were sent and received, with no token in them.

import { observed } from "../drawing/reactive.js";

const MAX_FRAMES = 200;
/** Beyond this many characters in all, the oldest long frames are cut. The newest never is. */
const MAX_TOTAL_LENGTH = 20_000_000;
/** What a frame is cut to. */
export const START_LENGTH = 20_000;

/**
 * @typedef {object} Frame
 * @property {number} number
 * @property {"sent" | "received"} direction
 * @property {Date} time
 * @property {string} summary
 * @property {string} text Shorter than `length` once it has been cut.
 * @property {number} length
 * @property {boolean} isJson
 * @property {boolean} isError
 * @property {number} [milliseconds] Since the request that it answers.
 */

export class FrameLog {
  /** @type {Frame[]} */
  frames = [];
  /** How many have made way for newer ones. */
  dropped = 0;
  /** @type {string | undefined} */
  secret;
  #count = 0;
  /** @type {Map<unknown, {method: string, at: number, isOmitted: boolean}>} */
  #asked = new Map();
  #isOmitting = false;

  constructor() {
    observed(this);
  }

  /**
   * @param {"sent" | "received"} direction @param {string} whole
   * @param {"page" | "console"} [socket]
   */
  add(direction, whole, socket = "page") {
    const now = performance.now();
    const text = this.#redact(whole);
    const messages = parse(text);
    const first = messages?.[0] ?? {};
    // The console sends one message on each socket, so its reply needs no id to be matched.
    const key = socket === "console" ? socket : (first.id ?? first.error?.data?.firstId);
    const isReply = direction === "received" && first.method === undefined;
    const asked = isReply ? this.#asked.get(key) : undefined;
    const method = nameOf(messages) ?? asked?.method ?? "message";
    if (isReply) this.#asked.delete(key);
    const isOmitted = asked?.isOmitted ?? this.#isOmitting;
    if (direction === "sent" && key !== undefined)
      this.#asked.set(key, { method, at: now, isOmitted });
    if (this.#asked.size > MAX_FRAMES) this.#asked.delete(this.#asked.keys().next().value);
    if (isOmitted) return;

    const detail = first.error?.message ?? first.params?.name;
    this.#append({
      number: ++this.#count,
      direction,
      time: new Date(),
      summary: startOf(typeof detail === "string" ? `${method}  ${detail}` : method, 200),
      text,
      length: text.length,
      isJson: !!messages,
      isError: !!messages?.some((message) => message?.error),
      milliseconds: asked && now - asked.at,
    });
  }

  /** Leaves out the call that `send` makes at once, and its reply. @template T @param {() => T} send */
  omitting(send) {
    this.#isOmitting = true;
    try {
      return send();
    } finally {
      this.#isOmitting = false;
    }
  }

  clear() {
    this.frames = [];
    this.dropped = 0;
  }

  /** @param {Frame} newest */
  #append(newest) {
    const older = this.frames.slice(1 - MAX_FRAMES);
    this.dropped += this.frames.length - older.length;
    let total = older.reduce((sum, { text }) => sum + text.length, newest.length);
    const kept = older.map((frame) => {
      if (total <= MAX_TOTAL_LENGTH || frame.text.length <= START_LENGTH) return frame;
      total -= frame.text.length - START_LENGTH;
      return { ...frame, text: startOf(frame.text, START_LENGTH) };
    });
    this.frames = [...kept, newest];
  }

  /** @param {string} text */
  #redact(text) {
    const hidden = text
      .replace(/("token"\s*:\s*")[^"\\]*(?:\\.[^"\\]*){0,1000}/g, "$1(hidden)")
      .replace(/wss_[\w-]{20,}/g, "(hidden)");
    return this.secret ? hidden.replaceAll(this.secret, "(hidden)") : hidden;
  }
}

/** The console can send anything. @param {string} text @returns {any[] | undefined} */
function parse(text) {
  try {
    return [JSON.parse(text)].flat();
  } catch {
    return undefined;
  }
}

/** @param {any[] | undefined} messages @returns {string | undefined} */
function nameOf(messages) {
  if (!messages) return "not JSON";
  if (messages.length > 1) return `batch of ${messages.length}`;
  const method = messages[0]?.method;
  return typeof method === "string" ? startOf(method, 200) : undefined;
}

/** A copy, since a slice would keep the whole alive. @param {string} text @param {number} length */
function startOf(text, length) {
  return structuredClone(text.slice(0, length));
}
