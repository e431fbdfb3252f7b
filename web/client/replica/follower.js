// Keeps a replica's snapshot current through a watch, and knows when it is not.

import { sleep, warn, within } from "../callbacks.js";
import { clientError } from "../errors.js";
import { FEATURES } from "../template/index.js";
import { Watch } from "../watch.js";
import { OPEN_MS } from "../wire.js";
import { Cache } from "./cache.js";
import { afterUpdate, hasFiles, readBundle } from "./snapshot.js";

/** @import { Connection, Lease } from "../connection.js" */
/** @import { WsserverError } from "../errors.js" */
/** @import { Json, ReplicaOptions } from "../types.js" */
/** @import { Held } from "../watch.js" */
/** @import { Staleness } from "./replica.js" */
/** @import { Bundle, Snapshot } from "./snapshot.js" */

// A snapshot is live for this long after the source was last seen to have nothing newer.
const LIVE_MS = 9000;
// A cache that takes longer is still used, if it answers before the server does.
const CACHE_WAIT_MS = 500;
const POLL_MS = 5;
const MOST_REASONS_SHOWN = 10;

export class Follower {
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
    this.snapshot = /** @type {Snapshot} */ (
      fallback == null ? undefined : readBundle(fallback, label)
    );
    this.#cache = cache == null ? undefined : new Cache(cache, label, connection.server);
  }

  /** Resolves once there are prompts to serve. */
  async start() {
    const connection = this.#connection;
    const hasFallback = Boolean(this.snapshot);
    if (hasFallback) this.#startFrom(this.snapshot);
    const loading = this.#cache?.load(/** @type {Bundle} */ (this.snapshot)).then((cached) => {
      if (cached && !this.#hasUpdated) this.#startFrom(cached);
    });
    if (loading) await within(CACHE_WAIT_MS, loading);
    if (!this.#isClosed) this.#follow();
    if (hasFallback) return;
    await this.#until(() => this.snapshot, connection.timeout);
    // With a cache, it waits only for a server that is there.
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
      const reason = connection.isUnreachable
        ? connection.whyUnanswered().message
        : "It is waiting for the server's prompts";
      return { since: this.#lastCurrentAt(), reason: cause?.message ?? reason };
    }
    const hasLapsed = Math.abs(Date.now() - lease.confirmedAt) > LIVE_MS;
    const what = lease.isSending ? "An update is still arriving from" : "No heartbeat from";
    const reason =
      connection.staleReason ?? (hasLapsed ? `${what} ${lease.url}` : this.#whyHeldBack());
    return reason ? { since: this.#lastCurrentAt(), reason } : undefined;
  }

  /** The server sends a prompt again unless it is given its digest. @param {Json} entry */
  digestOf({ digest, needs, isBundled }) {
    return needs || isBundled || this.snapshot.isMixed ? "" : digest;
  }

  /** Throws to refuse the update. @param {Json[]} frames @param {Held} held @param {boolean} isFirst */
  onUpdate(frames, held, isFirst) {
    const before = /** @type {Snapshot | undefined} */ (this.snapshot);
    const { trees, reset, revision } = frames[frames.length - 1];
    if (isFirst && !trees) {
      const message = "The server is too old for a JavaScript replica; upgrade the server";
      throw clientError("ProtocolError", message);
    }
    const after = afterUpdate(before, frames, held);
    // The server makes this check too, but cannot when the list of what is held was too long to send.
    if (reset && before && hasFiles(before) && !hasFiles(after)) {
      const message = `The server has none of the prompts of the label ${this.label}`;
      throw Object.assign(clientError("Unavailable", message), {
        data: { emptyAtRevision: revision },
      });
    }
    if (!before && !hasFiles(after))
      warn(`No prompt has the label ${this.label}, so its replica is empty`);
    for (const [name, reason] of after.heldBack) {
      if (before?.heldBack.get(name) !== reason) warn(`${reason}. The replica keeps what it had.`);
    }
    this.#heldBackSince = after.heldBack.size ? this.#heldBackSince || Date.now() : 0;
    if (this.#failure?.data?.emptyAtRevision !== undefined) this.#connection.avoid(undefined);
    [this.snapshot, this.#failure, this.#hasUpdated] = [after, undefined, true];
    [this.#lease, this.#currentAt] = [this.#connection.lease, Date.now()];
    this.#cache?.save(after);
  }

  /** A watch has ended, and another may follow. @param {WsserverError} [error] Unless it lost its socket. */
  onEnd(error) {
    [this.#currentAt, this.#lease] = [this.#lastCurrentAt(), undefined];
    if (this.#isClosed) return;
    if (error && this.snapshot && error.message !== this.#failure?.message) {
      warn(`Cannot follow ${this.label}: ${error.message}`);
    }
    const emptyAt = error?.data?.emptyAtRevision;
    if (emptyAt !== undefined) this.#connection.avoid(emptyAt);
    this.#failure = error;
  }

  get #hasEnded() {
    return this.#isClosed || this.#watch?.isStopped || this.#failure?.name === "ProtocolError";
  }

  #follow() {
    const params = { label: this.label, canaries: true, features: ["tree", "keys", ...FEATURES] };
    this.#watch = new Watch(this.#connection, params, this.#name, () => {}, this);
    if (this.snapshot) this.#watch.resumeFrom(this.snapshot);
    this.#watch.listen({
      onChange: () => {},
      onError: () => {},
      isBusy: () => false,
      failure: () => this.#whyHeldBack() || undefined,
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
}
