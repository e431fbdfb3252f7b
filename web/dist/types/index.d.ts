import { Client } from "./client.js";
export { WsserverError } from "./errors.js";
export * from "./generated/results.js";
export { fromBundle } from "./replica/replica.js";
export { labelsOf } from "./rollout.js";
export * from "./types.js";
export { Client };
import type { Options } from "./types.js";
export type Exchange = import("./connection.js").Exchange;
export type Replica = import("./replica/replica.js").Replica;
export type Listener = import("./watch.js").Listener;
export type Part = import("./conversions/parts.js").Part;
export type Turn = import("./conversions/turns.js").Turn;
export type Target = import("./conversions/turns.js").Target;
/** @import { Json, Options } from "./types.js" */
/**
 * @typedef {import("./connection.js").Exchange} Exchange
 * @typedef {import("./replica/replica.js").Replica} Replica
 * @typedef {import("./watch.js").Listener} Listener
 * @typedef {import("./conversions/parts.js").Part} Part
 * @typedef {import("./conversions/turns.js").Turn} Turn
 * @typedef {import("./conversions/turns.js").Target} Target
 */
/**
 * Connects in the background, and again whenever the connection is lost.
 * @param {string | URL | (string | URL)[]} [url] By default, the server that this module came from,
 *   or in Node WSSERVER_URL; `token` is then by default WSSERVER_TOKEN.
 *   Several are nodes of one store, and the client uses the first that works.
 * @param {Options} [options]
 * @returns {Client}
 */
export declare function connect(url?: string | URL | (string | URL)[], options?: Options): Client;
