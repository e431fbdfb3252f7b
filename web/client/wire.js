// The text of JSON-RPC messages, and the handshake that begins a socket.

import { clientError, WsserverError } from "./errors.js";
import { ERROR_CODES, METHOD_NOT_FOUND } from "./generated/methods.js";

/** @import { Json, Options } from "./types.js" */

export const OPEN_MS = 3000;
const CLOSE_MS = 1000;
export const CLOSE_CODES = { unauthorized: 1008, tooLarge: 1009 };
// A token is sent with the id 0, and the ids of all other calls count from 1.
export const HEARTBEAT_ID = -1;
export const HEARTBEAT = encode(request(HEARTBEAT_ID, "wsserver/heartbeat", {}));

/** @template Id @param {Id} id @param {string} method @param {Json} params */
export function request(id, method, params) {
  return { jsonrpc: "2.0", id, method, params };
}

/** Half of a surrogate pair, as when an emoji is cut, becomes U+FFFD. @param {unknown} message */
export function encode(message) {
  const escapes = /\\(?:\\|ud[89a-f]..)/g;
  return JSON.stringify(message).replace(escapes, (found) => (found.length > 2 ? "\ufffd" : found));
}

/**
 * Opens a socket, gives the token, and asks for a heartbeat. The outcome has the `socket`, that
 * `beat` and when it was `askedAt`; or the node's `refusal` of this client; or, with no answer, nothing.
 * @param {string} url @param {Options} options @param {AbortSignal} signal
 * @returns {Promise<{socket?: WebSocket, beat?: Json, askedAt?: number, refusal?: WsserverError}>}
 */
export function handshake(url, { token, onFrame }, signal) {
  const socket = new WebSocket(url);
  let askedAt = 0;
  return new Promise((resolve) => {
    /** @param {Awaited<ReturnType<typeof handshake>>} outcome */
    const finish = (outcome) => {
      clearTimeout(timer);
      signal.removeEventListener("abort", giveUp);
      socket.onopen = socket.onmessage = socket.onclose = socket.onerror = null;
      if (!outcome.socket) hangUp(socket);
      resolve(outcome);
    };
    const giveUp = () => finish({});
    let timer = setTimeout(giveUp, OPEN_MS);
    signal.addEventListener("abort", giveUp);
    socket.onerror = giveUp;
    socket.onclose = ({ code, reason }) =>
      finish(
        code === CLOSE_CODES.unauthorized ? { refusal: clientError("Unauthorized", reason) } : {},
      );
    socket.onopen = () => {
      clearTimeout(timer);
      timer = setTimeout(giveUp, OPEN_MS);
      askedAt = Date.now();
      socket.send(token ? authentication(token) : HEARTBEAT);
      if (token) onFrame?.("sent", authentication("(hidden)"));
    };
    socket.onmessage = ({ data }) => {
      const { id, result, error } = JSON.parse(data);
      if (id !== HEARTBEAT_ID) onFrame?.("received", data);
      if (error?.code === ERROR_CODES.Unauthorized) finish({ refusal: new WsserverError(error) });
      else if (error?.code === METHOD_NOT_FOUND) {
        // Such a server ignores the params that it lacks, so it could make a write that was not meant.
        const message = `${url} runs a release that is too old for this client; upgrade the server`;
        finish({ refusal: new WsserverError({ code: error.code, message }) });
      } else if (error) giveUp();
      else if (id === HEARTBEAT_ID) finish({ socket, beat: result, askedAt });
      else socket.send(HEARTBEAT);
    };
  });
}

/**
 * Node waits without end for a dead link to answer a close, and so could not exit. It has no public
 * way to stop that, so this ends the TCP socket where it can be found.
 * @param {WebSocket | undefined} socket
 */
export function hangUp(socket) {
  if (!socket) return;
  socket.close();
  const key = Object.getOwnPropertySymbols(socket).find((each) => each.description === "response");
  const link = key && /** @type {any} */ (socket)[key]?.socket;
  if (link) /** @type {any} */ (setTimeout(() => link.destroy(), CLOSE_MS)).unref?.();
}

/** Browsers give `randomUUID` only to pages on HTTPS or localhost. */
export function randomId() {
  return [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("-");
}

/** @param {string} token */
function authentication(token) {
  return encode(request(0, "wsserver/authenticate", { token }));
}
