// Small tools for work that waits on the server.

import { WsserverError } from "../../../dist/client.js";

/**
 * Runs `work` one at a time. Any number of calls during a run become one more run after it, so
 * answers cannot arrive out of order, and fast typing queues nothing.
 * @param {() => Promise<void>} work
 * @returns {() => Promise<void>}
 */
export function oneAtATime(work) {
  let [isRunning, isWanted] = [false, false];
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isWanted) {
        isWanted = false;
        await work();
      }
    } finally {
      isRunning = false;
    }
  };
}

/**
 * @template Value
 * @param {Promise<Value>} call
 * @returns {Promise<{value: Value, error?: undefined} | {value?: undefined, error: WsserverError}>}
 */
export function attempt(call) {
  return call.then(
    (value) => ({ value }),
    (error) => ({ error }),
  );
}

/** Whether the server failed to answer, as opposed to refusing. @param {Error} error */
export function isTemporary({ name }) {
  return ["Unavailable", "TimedOut", "InternalError"].includes(name);
}

/** The page's own refusal of what was typed into a dialog. @param {string} message */
export function invalidChoice(message) {
  return new WsserverError({ code: -32602, message });
}

/** Browsers give `randomUUID` only to pages on HTTPS or localhost. */
export function randomId() {
  return [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("-");
}
