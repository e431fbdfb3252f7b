// Anything that the page asks of the server. An answer belongs to the inputs that it was asked for.
// The server is asked when the question changes, and only while something reads the answer.

import { derived, observed } from "../drawing/reactive.js";
import { attempt, isTemporary, oneAtATime } from "./tasks.js";

/** @import { WsserverError } from "../../../dist/client.js" */
/** @import { Workspace } from "./workspace.js" */

/**
 * @template Inputs
 * @typedef {object} Query
 * @property {Inputs} inputs
 * @property {string} [subject] While this stays, a value for other inputs is kept as `shown`.
 * @property {unknown} [epoch] When this changes, the same inputs may have another answer.
 * @property {boolean} [isHeld] The inputs are about to change, so it is loading, and asks nothing.
 */

/** @typedef {{key: string, subject: string, epoch: string, generation: string}} Asked */

/** @template Inputs, Value */
export class Fetched {
  /** How many waits between polls have ended. */
  round = 0;
  /** @type {(Asked & {error?: WsserverError}) | undefined} */
  lastAnswer;
  /** @type {(Asked & {value: Value}) | undefined} */
  lastSuccess;
  #workspace;
  #source;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;

  /**
   * @param {Workspace} workspace
   * @param {object} source
   * @param {() => Query<Inputs> | false | undefined} source.ask With none, the last one stands.
   * @param {(inputs: Inputs) => Promise<Value>} source.load
   * @param {() => number | false} [source.pollMs] How long after an answer to ask again, if at all.
   * @param {() => void} [source.onAnswer]
   */
  constructor(workspace, source) {
    this.#workspace = workspace;
    this.#source = source;
    observed(this);
  }

  retry() {
    this.lastAnswer = undefined;
    this.#fetch();
  }

  /** @type {() => "loading" | "current" | "stale" | "failed"} */
  state = derived(() => {
    if (!this.#workspace.isConnected) return "stale";
    if (!this.#isAnswered) return "loading";
    if (this.error()) return this.value() ? "stale" : "failed";
    return this.#workspace.whyStale ? "stale" : "current";
  });

  /** The answer for the present inputs. Only this may be copied or acted on. @type {() => Value | undefined} */
  value = derived(() => {
    const isUsable = !this.isRefused() && this.lastSuccess?.key === this.#wanted()?.key;
    return isUsable ? this.lastSuccess?.value : undefined;
  });

  /** The last value about the present subject. It needs marking unless the state is current. @type {() => Value | undefined} */
  shown = derived(() =>
    this.lastSuccess?.subject === this.#wanted()?.subject ? this.lastSuccess?.value : undefined,
  );

  /** The server's refusal of the present inputs, or why it did not answer. @type {() => WsserverError | undefined} */
  error = derived(() => {
    const error = this.lastAnswer?.key === this.#wanted()?.key ? this.lastAnswer?.error : undefined;
    const isOver =
      error && isTemporary(error) && !(this.#workspace.isConnected && this.#isAnswered);
    return isOver ? undefined : error;
  });

  /** @type {() => boolean} */
  isRefused = derived(() => {
    const error = this.error();
    return !!error && !isTemporary(error);
  });

  /** @type {() => (Asked & {inputs: Inputs, isHeld?: boolean}) | undefined} */
  #wanted = derived((last) => {
    const query = this.#source.ask();
    if (!query) return last;
    queueMicrotask(this.#fetch);
    const { inputs, subject, epoch, isHeld } = query;
    const [key, { generation }] = [JSON.stringify(inputs), this.#workspace];
    const round = JSON.stringify([epoch, this.round]);
    return { inputs, key, subject: subject ?? key, epoch: round, generation, isHeld };
  });

  get #isAnswered() {
    const [wanted, answer] = [this.#wanted(), this.lastAnswer];
    if (!wanted || wanted.isHeld) return false;
    if (wanted.key !== answer?.key || wanted.epoch !== answer.epoch) return false;
    // A message that is too large ends the connection, and would end the next one too.
    return wanted.generation === answer.generation || answer.error?.name === "LimitExceeded";
  }

  #fetch = oneAtATime(async () => {
    const [wanted, workspace] = [this.#wanted(), this.#workspace];
    if (!wanted || wanted.isHeld || this.#isAnswered || !workspace.isConnected) return;
    const [{ inputs, ...asked }, { client }] = [wanted, workspace];
    const tooLarge = workspace.sizeError(asked.key);
    const outcome = await attempt(tooLarge ? Promise.reject(tooLarge) : this.#source.load(inputs));
    if (client !== workspace.client) return;
    this.lastAnswer = { ...asked, error: outcome.error };
    if (!outcome.error) this.lastSuccess = { ...asked, value: outcome.value };
    this.#source.onAnswer?.();
    clearTimeout(this.#timer);
    const wait = this.#source.pollMs?.();
    if (wait) this.#timer = setTimeout(this.#nextRound, wait);
  });

  /** A hidden tab does not poll until it is visible again. */
  #nextRound = () => {
    if (!document.hidden) this.round++;
    else document.addEventListener("visibilitychange", this.#nextRound, { once: true });
  };
}
