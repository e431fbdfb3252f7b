// Choosing a node, staying connected to it, and matching its replies to calls.

import { notify } from "./callbacks.js";
import { clientError, unwrap, WsserverError } from "./errors.js";
import { ERROR_CODES, REPEATABLE } from "./generated/methods.js";
import {
  CLOSE_CODES,
  encode,
  HEARTBEAT,
  HEARTBEAT_ID,
  handshake,
  hangUp,
  request,
} from "./wire.js";

/** @import { ResultOf } from "./generated/methods.js" */
/** @import { Json, Options, State } from "./types.js" */

/**
 * @typedef {object} Exchange One message, until each call in it is answered.
 * @property {number[]} ids
 * @property {string} text
 * @property {boolean} isRepeatable
 * @property {boolean} isSent
 * @property {(replies: Json[]) => void} resolve
 * @property {(error: WsserverError) => void} reject
 * @property {(frame: Json) => void} [onUpdate] Makes it a subscription, good for one socket.
 * @property {(frame: Json) => void} [onProgress] Makes it a run, which has no deadline once sent.
 * @property {() => void} [onSent] Called for each try.
 *
 * @typedef {object} Lease What the heartbeats of one socket have said.
 * @property {string} url
 * @property {number} confirmedAt Every update up to this time has been received.
 * @property {boolean} [isSending] Whether the node is still sending one.
 *
 * @typedef {object} CallOptions
 * @property {number} [within] Milliseconds, if fewer than the client's timeout.
 * @property {AbortSignal} [signal]
 * @property {Exchange["onProgress"]} [onProgress]
 * @property {Exchange["onSent"]} [onSent]
 */

const FIRST_RETRY_MS = 100;
const LONGEST_RETRY_MS = 2000;
const LONGEST_SEARCH_MS = 20_000;
// The longest time between heartbeats. A replica stays live only while they are answered.
const HEARTBEAT_MS = 3000;
const SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId";
const ERROR_KIND = { "wsserver/errorKind": true };

/** JSON-RPC over a socket that is opened again whenever it is lost. */
export class Connection {
  /** @type {State} */
  state = "connecting";
  /** @type {Set<(state: State) => void>} */
  listeners = new Set();
  /** Messages shorter than this have not been refused. */
  maxMessageLength = Number.POSITIVE_INFINITY;
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {Map<number, Exchange>} */
  #unanswered = new Map();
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
  #refusing = new Set();
  #searchMs = LONGEST_RETRY_MS;
  #searchAt = 0;
  #passedOver = 0;
  /** @type {string | undefined} */
  staleReason;
  /** @type {Set<(reason: string | undefined) => void>} */
  staleListeners = new Set();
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
  constructor(urls, { timeout = 35_000, heartbeat = 5000, ...rest }) {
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
    return this.state === "open"
      ? clientError("TimedOut", `${this.#url} did not answer in time`)
      : clientError("Unavailable", `Cannot reach ${this.#url}`);
  }

  /** Looks for another node while this one serves a revision that a replica refused. @param {number | undefined} revision */
  avoid(revision) {
    this.#avoidedRevision = revision;
    if (revision !== undefined) this.#findBetterNode();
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
        if (!(this.state === "open" && onProgress)) cancel(this.whyUnanswered());
      },
      Math.min(this.timeout, within),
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
    if (this.state === "open") this.#write(encode(request(undefined, method, params)));
  }

  another() {
    return new Connection(this.#urls, this.#options);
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
    const requests = calls.map(([method, params]) =>
      request(++this.#lastId, method, { ...params, _meta: { ...params._meta, ...ERROR_KIND } }),
    );
    const ids = requests.map(({ id }) => id);
    const text = encode(asBatch ? requests : requests[0]);
    const isRepeatable = calls.every(([method]) => REPEATABLE.has(method));
    /** @type {Promise<Json[]>} */
    const replies = new Promise((resolve, reject) => {
      const exchange = { ids, text, isRepeatable, ...listeners, isSent: false, resolve, reject };
      this.#unanswered.set(ids[0], exchange);
      this.#send(exchange);
    });
    /** @param {WsserverError} error */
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
      const { socket, beat = {}, askedAt = 0, refusal } = outcome;
      // A node that cannot follow its source is used only once every other has been tried.
      const nodes = this.#urls.length;
      const isPassedOver = this.#isUnfit(beat) && nodes > 1 && ++this.#passedOver <= nodes;
      if (socket && !isPassedOver && !this.ending) return this.#use(socket, beat, askedAt);
      if (!socket) this.#failedTries++;
      hangUp(socket);
      if (refusal) this.#onRefusal(refusal);
      else this.#lose();
    });
  }

  /** @param {WebSocket} socket @param {Json} beat Its first. @param {number} askedAt */
  #use(socket, beat, askedAt) {
    this.#socket = socket;
    this.lease = { url: this.#url, confirmedAt: 0 };
    socket.onmessage = ({ data }) => this.#receive(data);
    socket.onclose = (event) => this.#lose(event);
    // Node does not always follow an error with a close.
    socket.onerror = () => this.#after(0, () => this.#lose());
    [this.#silentMs, this.#askedAt] = [0, askedAt];
    this.#beatLater();
    this.#refusing.clear();
    [this.refusal, this.#wasLetIn] = [undefined, true];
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
    // From when it was asked: the reply may have waited for long, as while this process was frozen.
    if (!problem && !sending) lease.confirmedAt = askedAt - 1000 * age;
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
      // Counted in intervals, so that a program that blocks its event loop is not cut off.
      this.#silentMs += interval;
      if (this.#silentMs >= 2 * heartbeat) return this.#lose();
      this.#retryMs = FIRST_RETRY_MS;
      // One at a time, so that it is known when each was asked.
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
    // The same URL too, as a load balancer may lead it to another node.
    for (const url of this.#othersFirst()) {
      const { token } = this.#options;
      const outcome = await handshake(url, { token }, this.#handshakes.signal);
      const { socket, beat = {}, askedAt = 0 } = outcome;
      // Moving would end a run.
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
  #onRefusal(refusal) {
    this.#refusing.add(this.#url);
    if (this.#urls.every((url) => this.#refusing.has(url)) || this.state === "open") {
      if (!this.#wasLetIn || refusal.name !== "Unauthorized") return this.#stop(refusal);
      this.refusal = refusal;
      this.#fail(() => true, refusal);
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
    // Jitter, so that the clients of a restarted server do not all return at once.
    const pause = this.refusal ? 2 * this.#options.heartbeat : this.#retryMs;
    this.#after(pause * (0.5 + Math.random() / 2), () => this.#open());
    this.#retryMs = Math.min(this.#retryMs * 2, LONGEST_RETRY_MS);
    this.#enter(this.refusal ? "unauthorized" : "connecting");
  }

  #abandonSocket() {
    clearTimeout(this.#timer);
    const socket = this.#socket;
    this.#socket = this.lease = undefined;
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
    // As an answer, since a write whose call fails with none is in doubt.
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
}
