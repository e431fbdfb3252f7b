// The wsserver client, for browsers and Node: all that the package exports.

import { Client } from "./client.js";
import { Connection } from "./connection.js";

export { WsserverError } from "./errors.js";
export * from "./generated/results.js";
export { fromBundle } from "./replica/replica.js";
export { labelsOf } from "./rollout.js";
export * from "./types.js";
export { Client };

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
export function connect(url, options = {}) {
  // In workerd, and in a CommonJS bundle, a module has no URL.
  const isServed = import.meta.url?.startsWith("http");
  // A server has this module at /client.js, and for its playground at /dist/client.js.
  const home = isServed && new URL(".", import.meta.url).href.replace(/\/dist\/$/, "/");
  // The token goes only where the environment meant it to, and never to a URL given here.
  const settings = url == null && !isServed ? /** @type {Json} */ (globalThis).process?.env : {};
  const token = (options.token ?? settings?.WSSERVER_TOKEN)?.trim();
  const urls = [url ?? (home || settings?.WSSERVER_URL?.trim() || "localhost:8080")]
    .flat()
    .flatMap((each) => String(each).split(/\s*,\s*(?=\w+:\/\/)/))
    .map((each) => (each.includes("://") ? each.replace(/^http/i, "ws") : `ws://${each}`));
  if (!urls.length) throw new TypeError("Give at least one server's URL");
  if (typeof (options.name ?? "") !== "string") throw new TypeError("A client's name is a string");
  return new Client(new Connection(urls, { ...options, token }), options);
}
