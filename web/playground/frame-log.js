// The last frames that were sent and received, with no token in them.

const MAX_FRAMES = 200;
const MAX_LENGTH = 20_000;

/**
 * @typedef {object} Frame
 * @property {number} number
 * @property {"sent" | "received"} direction
 * @property {Date} time
 * @property {string} summary
 * @property {string} text Cut short if it is long.
 * @property {number} length
 * @property {boolean} isError
 * @property {number} [milliseconds] Since the request that it answers.
 */

export class FrameLog extends EventTarget {
  /** @type {Frame[]} */
  frames = [];
  /** @type {string | undefined} */
  secret;
  #count = 0;
  /** @type {Map<string, {method: string, at: number}>} */
  #asked = new Map();

  /** @param {"sent" | "received"} direction @param {string} whole @param {string} [socket] */
  add(direction, whole, socket = "page") {
    const text = this.#redact(whole);
    const messages = parse(text);
    const first = messages[0] ?? {};
    const key = `${socket} ${JSON.stringify(first.id)}`;
    const asked = direction === "received" ? this.#asked.get(key) : undefined;
    const named = typeof first.method === "string" ? first.method : asked?.method;
    const method = messages.length > 1 ? `batch of ${messages.length}` : (named ?? "message");
    this.#asked.delete(key);
    if (direction === "sent") this.#asked.set(key, { method, at: performance.now() });
    if (this.#asked.size > MAX_FRAMES) this.#asked.delete(this.#asked.keys().next().value ?? "");

    const detail = first.error?.message ?? first.params?.name;
    this.frames.push({
      number: ++this.#count,
      direction,
      time: new Date(),
      summary: (typeof detail === "string" ? `${method}  ${detail}` : method).slice(0, 200),
      // A copy, since a slice would keep the whole of a long frame alive.
      text: structuredClone(text.slice(0, MAX_LENGTH)),
      length: whole.length,
      isError: messages.some((message) => message?.error),
      milliseconds: asked && performance.now() - asked.at,
    });
    if (this.frames.length > MAX_FRAMES) this.frames.shift();
    this.dispatchEvent(new Event("change"));
  }

  clear() {
    this.frames = [];
    this.dispatchEvent(new Event("change"));
  }

  /** @param {string} text */
  #redact(text) {
    const hidden = text
      .replace(/("token"\s*:\s*")[^"]*/g, "$1(hidden)")
      .replace(/wss_[\w-]{20,}/g, "(hidden)");
    return this.secret ? hidden.replaceAll(this.secret, "(hidden)") : hidden;
  }
}

/** The console can send anything. @param {string} text @returns {any[]} */
function parse(text) {
  try {
    return [JSON.parse(text)].flat();
  } catch {
    return [];
  }
}
