import type { Json, OnError, Result } from "./types.js";
import type { Watch } from "./watch.js";
/** @import { WsserverError } from "./errors.js" */
/** @import { Json, OnError, Result } from "./types.js" */
/** @import { Watch } from "./watch.js" */
/**
 * @param {string} name Or `name@label`, or `name@version`.
 * @param {object} options
 * @param {string | undefined} options.key
 * @param {() => boolean} options.hasEnded Whether the client has stopped for good.
 * @param {(label: string | undefined) => Watch} options.watchOf
 * @param {() => Promise<Json>} options.get Has the server render it.
 * @param {(result: Result) => unknown} options.callback
 * @param {OnError} options.onError
 * @returns {() => void} What stops it.
 */
export declare function followPrompt(name: string, { key, hasEnded, watchOf, get, callback, onError }: {
    key: string | undefined;
    hasEnded: () => boolean;
    watchOf: (label: string | undefined) => Watch;
    get: () => Promise<Json>;
    callback: (result: Result) => unknown;
    onError: OnError;
}): () => void;
