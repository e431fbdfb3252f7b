// A call that may cost money. Unlike a `Fetched`, it is made once, and never again by itself.

import { observed } from "../drawing/reactive.js";
import { attempt } from "../state/tasks.js";

/** @import { WsserverError } from "../../../dist/client.js" */
/** @import { Workspace } from "../state/workspace.js" */

const MAX_REST_MS = 1000;

/** @template Value */
export class ModelCall {
  /** @type {"running" | "done" | "stopped" | "failed"} */
  state = "running";
  /** @type {Value | undefined} */
  value;
  /** @type {WsserverError | undefined} */
  error;
  #stopper = new AbortController();

  /**
   * @param {Workspace} workspace @param {unknown} inputs All that the call sends.
   * @param {(signal: AbortSignal) => Promise<Value>} send @param {() => void} onEnd
   */
  constructor(workspace, inputs, send, onEnd) {
    observed(this);
    const { signal } = this.#stopper;
    const tooLarge = workspace.sizeError(JSON.stringify(inputs));
    attempt(tooLarge ? Promise.reject(tooLarge) : send(signal)).then(({ value, error }) => {
      this.state = signal.aborted ? "stopped" : error ? "failed" : "done";
      if (!signal.aborted) Object.assign(this, { value, error });
      onEnd();
    });
  }

  stop() {
    this.#stopper.abort();
  }
}

/**
 * Any number of calls become one drawing. After a slow one it rests, since the browser would
 * otherwise spend its time drawing, and fall behind the socket.
 * @param {() => void} draw
 */
export function throttled(draw) {
  let [isWaiting, restsUntil] = [false, 0];
  const inFrame = () => {
    const began = performance.now();
    isWaiting = false;
    draw();
    // A timer runs after the frame, so its layout is counted too.
    setTimeout(() => {
      restsUntil = performance.now() + Math.min(3 * (performance.now() - began), MAX_REST_MS);
    });
  };
  const whenRested = () => {
    const left = restsUntil - performance.now();
    if (left > 0) setTimeout(whenRested, left);
    else requestAnimationFrame(inFrame);
  };
  return () => {
    if (isWaiting) return;
    isWaiting = true;
    setTimeout(whenRested);
  };
}
