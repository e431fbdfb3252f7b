// A replica's snapshot in a file or a key-value store: a line with a checksum and a line of JSON,
// between two lines that name the format.

import { warn, within } from "../callbacks.js";
import { clientError, WsserverError } from "../errors.js";
import { FEATURES } from "../template/index.js";
import { fileStore } from "./file.js";
import { hasFiles, isNewer, mix, snapshotOf } from "./snapshot.js";

/** @import { Json, Store } from "../types.js" */
/** @import { Bundle, Snapshot } from "./snapshot.js" */

// Python's cache holds files in place of trees. Each client refuses the other's by this line.
const MARK = "wsserver JavaScript cache 1\n";
// How long anything waits for a store that may hang.
const STORE_MS = 3000;

export class Cache {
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
    // Clients of several servers may share one store, as they do a page's localStorage.
    const key = `wsserver:${label}:${server}`;
    this.#title = isPath ? String(place) : key;
    this.#store = isPath
      ? fileStore(place, (text) => this.#checkIsOurs(text))
      : entryOf(place, key);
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
    // A later release wrote it, and its trees may use more than this one can run.
    if (saved.features.some((/** @type {string} */ each) => !FEATURES.includes(each))) return;
    const cached = snapshotOf(saved);
    if (bundled && isNewer(bundled, cached)) return mix(bundled, cached);
    this.#storedState = stateOf(cached);
    // One that was saved from a new, empty store must not beat a fallback.
    return hasFiles(cached) ? cached : undefined;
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
    // So that the update is confirmed first.
    await undefined;
    while (this.#unsaved) {
      const snapshot = this.#unsaved;
      this.#unsaved = undefined;
      // Each request of a Worker has a replica, and most find nothing new to write.
      if (stateOf(snapshot) === this.#storedState) continue;
      this.#storedState = "";
      try {
        await within(STORE_MS, Promise.resolve(this.#store.set(this.#textOf(snapshot))));
        this.#warning = "";
      } catch (error) {
        this.#warn(`Cannot write the cache ${this.#title}: ${error}`);
      }
    }
    this.#saving = undefined;
  }

  /** @param {Snapshot} snapshot */
  #textOf({ heldBack, ...snapshot }) {
    const body = JSON.stringify({
      label: this.#label,
      features: FEATURES,
      ...snapshot,
      prompts: [...snapshot.prompts.values()].filter(({ isBundled }) => !isBundled),
      candidates: [...snapshot.candidates.values()],
    });
    return `${MARK}${checksumOf(body)}\n${body}\n${MARK}`;
  }

  /** Throws unless a file with this text may be replaced. @param {string} text */
  #checkIsOurs(text) {
    // A crash can leave a file cut short, or with NULs or 0xFF in place of any of its blocks.
    const [start] = text.slice(0, MARK.length).split(/[\0\ufffd]/);
    const isStub = MARK.startsWith(start) && !/[^\0\ufffd]/.test(text.slice(start.length));
    if (!(start === MARK || text.endsWith(`}\n${MARK}`) || isStub)) {
      throw clientError("SetupError", `${this.#title} is not a cache that this client can read`);
    }
    const label = parse(text)?.label ?? this.#label;
    if (label !== this.#label) {
      const message = `${this.#title} is the cache of the label ${label}, not of ${this.#label}`;
      throw clientError("SetupError", message);
    }
  }

  /** @param {string} message */
  #warn(message) {
    if (message !== this.#warning) warn(message);
    this.#warning = message;
  }
}

/** Undefined if it is damaged. @param {string} text @returns {Json | undefined} */
function parse(text) {
  const [, checksum, body = ""] = text.split("\n", 3);
  return checksum === checksumOf(body) ? JSON.parse(body) : undefined;
}

/** @param {Json} store @param {string} key */
function entryOf(store, key) {
  const get = store.getItem ?? store.get;
  const set = store.setItem ?? store.set ?? store.put;
  if (typeof get !== "function" || typeof set !== "function") {
    throw new TypeError(
      "A cache is a path, or has get and set, get and put, or getItem and setItem",
    );
  }
  return {
    get: () => get.call(store, key),
    set: (/** @type {string} */ text) => set.call(store, key, text),
  };
}

/** It differs whenever what would be saved does, but for the time. @param {Snapshot} snapshot */
function stateOf({ revision, stamp, limits, prompts, candidates }) {
  const entries = [...prompts.values(), ...candidates.values()];
  return JSON.stringify([
    revision,
    stamp,
    limits,
    entries.map((each) => each.program ?? each.digest),
  ]);
}

/** FNV-1a. It is for damage alone, and a save must not hold up the program. @param {string} text */
function checksumOf(text) {
  let sum = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) sum = Math.imul(sum ^ text.charCodeAt(at), 0x01000193);
  return String(sum >>> 0);
}
