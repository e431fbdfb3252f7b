// Following what a label serves, and confirming each update to the server.

import { notify } from "./callbacks.js";
import { clientError, unwrap, WsserverError } from "./errors.js";
import { RELEASE } from "./generated/methods.js";
import { randomId } from "./wire.js";

/** @import { Connection, Lease } from "./connection.js" */
/** @import { Candidate, Change, Json, Prompt } from "./types.js" */

/**
 * @typedef {object} Listener One user of a watch.
 * @property {(change: Change) => unknown} onChange
 * @property {(error: WsserverError) => void} onError
 * @property {() => boolean} isBusy Whether it is still applying a change.
 * @property {() => string | undefined} failure Why it could not apply its last one.
 */

/**
 * @typedef {object} Held What a watch has been sent.
 * @property {number} revision
 * @property {string} stamp
 * @property {ReadonlyMap<string, Prompt>} prompts
 * @property {ReadonlyMap<string, any>} candidates
 *
 * @typedef {object} Keeper Takes the contents of a replica's watch.
 * @property {(prompt: Prompt) => string} digestOf What to tell the server that it has.
 * @property {(frames: Json[], held: Held, isFirst: boolean) => void} onUpdate Throws to refuse it.
 * @property {(error?: WsserverError) => void} onEnd Of each attempt. A lost socket is no error.
 */

const MAX_HAVE_LENGTH = 1_000_000;
const MAX_ERROR_LENGTH = 1000;

/** What one label serves, kept current across connections for all who listen. */
export class Watch {
  /** @type {Held} */
  #held = { revision: 0, stamp: "", prompts: new Map(), candidates: new Map() };
  /** @type {Set<Listener>} */
  #listeners = new Set();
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
      // Later, so that a listener which is only being replaced keeps the watch.
      queueMicrotask(() => {
        if (this.#listeners.size) queueMicrotask(() => this.acknowledge());
        else this.stop();
      });
    };
  }

  /** Goes on from what was kept earlier. An attempt that has begun starts again. @param {Held} held */
  resumeFrom(held) {
    [this.#held, this.#lease] = [held, undefined];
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
      [...prompts].map(([name, each]) => [name, this.#keeper?.digestOf(each) ?? each.digest]),
    );
    const client = { ...this.#identity, attempt: ++this.#attempts };
    const length = JSON.stringify([have, client, this.#params]).length + 300;
    let isWhole =
      this.#omitsHave || length > Math.min(MAX_HAVE_LENGTH, connection.maxMessageLength);
    const params = {
      ...this.#params,
      ...(stamp && { revision, stamp }),
      client,
      have: isWhole ? {} : have,
    };
    this.#lease = connection.lease;
    let waitsForConnection = false;
    /** @type {Json[]} */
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
      const error = /** @type {WsserverError} */ (caught);
      const mayRetry = ["Unavailable", "LimitExceeded", "InternalError"].includes(error.name);
      const isOneTooMany = error.data?.limit === "max_suspended_calls" && !this.last;
      this.#omitsHave ||= error.data?.limit === "max_message_values";
      if (this.#keeper && !this.isStopped) {
        const isRefused = this.#lease && this.#lease === connection.lease;
        this.#keeper.onEnd(isRefused ? error : (connection.ending ?? connection.refusal));
        if (isRefused) this.#tell({ error: error.message });
        // A server that is too old has been upgraded only once the socket has been lost.
        waitsForConnection = Boolean(isRefused) && error.name === "ProtocolError";
      }
      if (
        connection.ending ||
        connection.refusal ||
        !(mayRetry || waitsForConnection) ||
        isOneTooMany
      ) {
        this.#cancel = undefined;
        // It goes on if the client is let in again.
        if (connection.ending || !connection.refusal) this.stop();
        if (!connection.isClosed) for (const each of this.#listeners) notify(each.onError, error);
      }
    }
    this.#cancel = this.#received = undefined;
    if (this.isStopped || connection.refusal || waitsForConnection) return;
    this.#retry = setTimeout(this.#follow, 100 + Math.random() * 900);
  };

  /** @param {Json[]} frames @param {boolean} isWhole @param {boolean} isFirst */
  #apply(frames, isWhole, isFirst) {
    const last = frames[frames.length - 1];
    const { revision, stamp, reset = false, problems } = last;
    const { prompts: before, candidates: candidatesBefore } = this.#held;
    // The server has no good version of these to send, so a replica keeps its own.
    const kept = new Set([...Object.keys(last.withheld ?? {}), ...(last.broken ?? [])]);
    const prompts = new Map(
      reset || isWhole ? [...before].filter(([name]) => kept.has(name)) : before,
    );
    /** @type {Prompt[]} */
    const received = frames.flatMap((frame) => frame.put);
    for (const name of frames.flatMap((frame) => frame.delete)) prompts.delete(name);
    for (const prompt of received) prompts.set(prompt.name, prompt);
    // The first update of each watch has every candidate.
    const candidates = new Map(reset || isFirst ? [] : candidatesBefore);
    for (const name of frames.flatMap((frame) => frame.ended ?? [])) candidates.delete(name);
    for (const each of frames.flatMap((frame) => frame.candidates ?? []))
      candidates.set(each.name, each);
    const held = { revision, stamp, prompts, candidates };
    this.#keeper?.onUpdate(frames, held, isFirst);
    const changed = new Set(
      received.filter((each) => identify(each) !== identify(before.get(each.name))),
    );
    for (const name of new Set([...candidatesBefore.keys(), ...candidates.keys()])) {
      const base = prompts.get(name);
      const hasStepped = stepOf(candidatesBefore.get(name)) !== stepOf(candidates.get(name));
      if (base && hasStepped) changed.add(base);
    }
    const put = [...changed];
    const deleted = [...before.keys()].filter((name) => !prompts.has(name));
    const known = this.last;
    /** @type {Change} */
    const change = { revision, put, deleted, reset, prompts, candidates, problems: problems ?? [] };
    if (!problems && known && !isFirst && !reset) change.problems = known.problems;
    [this.#held, this.last, this.#omitsHave] = [held, change, false];
    const isWanted =
      put.length + deleted.length > 0 ||
      reset ||
      JSON.stringify(change.problems) !== JSON.stringify(known?.problems) ||
      (this.#params.everyRevision && revision !== known?.revision);
    // Unset while the listeners are called, so that the first to finish confirms nothing.
    this.#received = undefined;
    if (isWanted) for (const { onChange } of [...this.#listeners]) onChange(change);
    this.#received = { revision };
    this.acknowledge();
  }
}

/** @param {{digest: string, version?: number} | undefined} prompt */
export function identify(prompt) {
  return prompt ? `${prompt.digest} ${prompt.version}` : "absent";
}

/** It differs after each step of a canary. @param {Candidate | undefined} candidate */
export function stepOf(candidate) {
  return candidate && JSON.stringify(Object.values(candidate.canary));
}

/** What a replica is listed as if its client has no name: in Node, the program's file. */
export function programName() {
  const path = /** @type {Json} */ (globalThis).process?.argv?.[1];
  return path?.split(/[\\/]/).pop().slice(0, 100) || "javascript";
}

/** @returns {{pid?: number, host?: string}} Empty in a browser. */
function describeProcess() {
  const { process } = /** @type {Json} */ (globalThis);
  try {
    return { pid: process?.pid, host: process?.getBuiltinModule?.("node:os").hostname() };
  } catch {
    // A sandbox may forbid asking for the host's name.
    return { pid: process.pid };
  }
}
