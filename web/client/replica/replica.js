// A local copy of what a label serves, which renders without the server.

import { clientError, WsserverError } from "../errors.js";
import { keyIn, makeResult } from "../result.js";
import { compile } from "../template/index.js";
import { needsServer } from "../template/refusal.js";
import { bucketOf, digestOf } from "./sha256.js";
import { readBundle } from "./snapshot.js";

/** @import { Reporter } from "../reports.js" */
/** @import { GetOptions, Json, Prompt, Result } from "../types.js" */
/** @import { Entry, Snapshot } from "./snapshot.js" */

/**
 * @typedef {{since: number, reason: string}} Staleness
 *
 * @typedef {object} Source Where a replica's prompts come from.
 * @property {string} label
 * @property {boolean} [servesAnyLabel] As a folder does.
 * @property {Snapshot} snapshot
 * @property {() => Staleness | undefined} staleness
 * @property {(timeout: number) => Promise<unknown>} [catchUp]
 * @property {() => Promise<void>} [close]
 */

/**
 * A replica with no connection, for tests and for the edge. It starts no timer, and is never live.
 * @param {object} data The parsed JSON that `wsserver bundle` prints.
 * @param {{label?: string}} [options] A bundle of another label is a SetupError.
 * @returns {Replica}
 */
export function fromBundle(data, options = {}) {
  const snapshot = readBundle(data, options.label);
  const { label } = /** @type {Json} */ (data);
  const stale = { since: Date.parse(snapshot.time), reason: "It is a bundle, with no connection" };
  const source = {
    snapshot,
    label: options.label ?? label ?? "production",
    servesAnyLabel: !label,
  };
  return new Replica({ ...source, staleness: () => stale });
}

/** Made by `client.replica()` or `fromBundle()`. It still renders once it is closed. */
export class Replica {
  #source;
  #reporter;
  /** @type {WeakMap<Entry, {render: ReturnType<typeof compile>, countedAs: string}>} */
  #compiled = new WeakMap();
  /** @type {WeakMap<Snapshot, Map<string, any>>} So that a partial, or a set of chosen keys, is built once. */
  #shared = new WeakMap();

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
      const { program, pieces, features, needs, isBundled, ...prompt } = /** @type {Json} */ (
        entry
      );
      return /** @type {Prompt} */ (structuredClone(prompt));
    });
    return listed.sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  /**
   * Waits until it is live, as after a start from a fallback. It never rejects.
   * @param {{timeout?: number}} [options] In milliseconds.
   * @returns {Promise<boolean>} Whether it is.
   */
  async whenLive({ timeout = 3000 } = {}) {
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
    /** @type {string | undefined} */
    let label = this.label;
    if (!entry) [entry, label] = this.#find(name);
    const candidate = label ? snapshot.candidates.get(entry.name) : undefined;
    let side;
    if (candidate) {
      const { salt, share, since, chosen } = candidate.canary;
      const isChosen = chosen && key && this.#isChosen(snapshot, chosen, salt, key);
      if (isChosen || (key && bucketOf(salt, key) < share)) entry = candidate;
      const drawn = entry === candidate ? "candidate" : key ? "base" : "keyless";
      side = `["${salt}",${since},"${isChosen ? "chosen" : drawn}"]`;
    }
    const { render, countedAs } = this.#compiled.get(entry) ?? this.#compile(entry, snapshot);
    let rendered;
    try {
      rendered = render(args ?? {}, snapshot.limits);
    } catch (error) {
      // What the server would not have failed at is no failure of this version.
      if (side && key && error instanceof WsserverError && !error.data?.needsServer) {
        this.#reporter?.count(countedAs, side);
        this.#reporter?.add(
          { name: entry.name, version: entry.version, label },
          { key, ok: false },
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
      if (each?.version && selector === String(each.version)) return [each, undefined];
    }
    if (selector === label || (servesAnyLabel && /^\D/.test(selector))) return [entry, selector];
    const message = `Unknown label: this replica holds only ${label}; use client.get for ${reference}`;
    throw clientError("NotFound", message);
  }

  /** @param {Snapshot} snapshot @param {string} list Its digest. @param {string} salt @param {string} key */
  #isChosen(snapshot, list, salt, key) {
    const shared = this.#sharedIn(snapshot);
    if (!shared.has(list)) shared.set(list, new Set(snapshot.contents[list].split(" ")));
    return shared.get(list).has(digestOf(`${salt}:${digestOf(key)}`).slice(0, 16));
  }

  /** @param {Snapshot} snapshot */
  #sharedIn(snapshot) {
    const shared = this.#shared.get(snapshot) ?? new Map();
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
}

/**
 * It holds only the entry's own pieces, since a compiled prompt may outlast its snapshot by far.
 * @param {Entry} entry @param {Snapshot["contents"]} contents
 */
function readerOf({ name, pieces = [], isBundled }, contents) {
  const texts = new Map();
  for (const digest of pieces) texts.set(digest, contents[digest]);
  return (/** @type {string} */ digest) => {
    const text = String(texts.get(digest));
    if (digestOf(text) === digest) return text;
    const copy = isBundled ? "The bundle" : "The replica's copy";
    throw clientError("InvalidPrompt", `${copy} is damaged: ${name} does not match its digest`);
  };
}
