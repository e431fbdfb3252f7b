// Small tools for work that waits on the server.

/** @import { WsserverError } from "../client.js" */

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
