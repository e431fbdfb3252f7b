// Calling an application's callbacks, and waiting.

/**
 * A callback that throws is reported as uncaught, and cannot break the client.
 * @template Value @param {(value: Value) => void} callback @param {Value} value
 */
export function notify(callback, value) {
  try {
    callback(value);
  } catch (error) {
    queueMicrotask(() => {
      throw error;
    });
  }
}

/** Calls an application's callbacks, and knows how the last call went. */
export class Delivery {
  /** @type {string | undefined} It is sent to the server, so it holds no error's message. */
  failure;
  #subject;
  #onSettled;
  #started = 0;
  #running = 0;

  /** @param {string} subject @param {() => void} onSettled */
  constructor(subject, onSettled) {
    this.#subject = subject;
    this.#onSettled = onSettled;
  }

  get isBusy() {
    return this.#running > 0;
  }

  /**
   * An async callback has had its value once its promise settles. What it throws stays uncaught.
   * @template Value
   * @param {(value: Value) => unknown} callback @param {Value} value
   * @param {string} [failure] The outcome even if the callback succeeds.
   */
  deliver(callback, value, failure) {
    const number = ++this.#started;
    /** @param {string | undefined} outcome */
    const settle = (outcome) => {
      if (number === this.#started) this.failure = outcome && `${this.#subject}: ${outcome}`;
      this.#running--;
      this.#onSettled();
    };
    /** @param {unknown} error @returns {never} */
    const fail = (error) => {
      settle(
        `a callback threw ${error instanceof Error ? `${error.name}`.slice(0, 80) : "a value"}`,
      );
      throw error;
    };
    this.#running++;
    notify(() => {
      try {
        Promise.resolve(callback(value)).then(() => settle(failure), fail);
      } catch (error) {
        fail(error);
      }
    }, undefined);
  }
}

/** @param {string} message */
export function warn(message) {
  console.warn(`wsserver: ${message}`);
}

/** Waits for a promise, but no longer than this. @param {number} milliseconds @param {Promise<unknown>} promise */
export function within(milliseconds, promise) {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, milliseconds);
    promise.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** It ends early if `signal` aborts. @param {number} milliseconds @param {AbortSignal} [signal] */
export function sleep(milliseconds, signal) {
  return new Promise((resume) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resume(undefined);
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : Math.max(milliseconds, 0));
    signal?.addEventListener("abort", wake);
  });
}
