// Anything that the page asks of the server. An answer belongs to the inputs that it was asked for.

import { attempt, isPassing, oneAtATime } from "./tasks.js";

/** @import { WsserverError } from "../dist/client.js" */
/** @import { Workspace } from "./workspace.js" */
/** @typedef {{key: string, subject: string, epoch: string, era: string}} Question */

/** @template Inputs, Value */
export class Fetched {
  #workspace;
  #load;
  #onChange;
  /** @type {(Question & {inputs: Inputs}) | undefined} */
  #wanted;
  /** @type {(Question & {error?: WsserverError}) | undefined} */
  #answered;
  /** @type {(Question & {value: Value}) | undefined} */
  #good;

  /** @param {Workspace} workspace @param {(inputs: Inputs) => Promise<Value>} load @param {() => void} onChange */
  constructor(workspace, load, onChange) {
    this.#workspace = workspace;
    this.#load = load;
    this.#onChange = onChange;
  }

  /**
   * Call it before each drawing. It asks the server only if something differs.
   * @param {Inputs} inputs
   * @param {object} [more]
   * @param {string} [more.subject] While this stays, a value for other inputs is kept as `shown`.
   * @param {unknown} [more.epoch] When this changes, the same inputs may have another answer.
   */
  ask(inputs, { subject, epoch } = {}) {
    const [key, { era }] = [JSON.stringify(inputs), this.#workspace];
    this.#wanted = { inputs, key, subject: subject ?? key, epoch: JSON.stringify([epoch]), era };
    this.#fetch();
  }

  retry() {
    this.#answered = undefined;
    this.#fetch();
    this.#onChange();
  }

  /** @returns {"loading" | "current" | "stale" | "failed"} */
  get state() {
    if (!this.#workspace.isConnected) return "stale";
    if (!this.#isAnswered) return "loading";
    if (this.error) return this.value ? "stale" : "failed";
    return this.#workspace.whyStale ? "stale" : "current";
  }

  /** The answer for the present inputs. Only this may be copied or acted on. */
  get value() {
    const isRefused = this.error && !isPassing(this.error);
    return !isRefused && this.#good?.key === this.#wanted?.key ? this.#good?.value : undefined;
  }

  /** The last value about the present subject. It needs marking unless the state is current. */
  get shown() {
    return this.#good?.subject === this.#wanted?.subject ? this.#good?.value : undefined;
  }

  /** The server's refusal of the present inputs, or why it did not answer. */
  get error() {
    const error = this.#answered?.key === this.#wanted?.key ? this.#answered?.error : undefined;
    const isOver = error && isPassing(error) && !(this.#workspace.isConnected && this.#isAnswered);
    return isOver ? undefined : error;
  }

  get #isAnswered() {
    const [wanted, answered] = [this.#wanted, this.#answered];
    if (!wanted || wanted.key !== answered?.key || wanted.epoch !== answered.epoch) return false;
    // A message that is too large ends the connection, and would end the next one too.
    return wanted.era === answered.era || answered.error?.name === "LimitExceeded";
  }

  #fetch = oneAtATime(async () => {
    const [wanted, workspace] = [this.#wanted, this.#workspace];
    if (!wanted || this.#isAnswered || !workspace.isConnected) return;
    const { client } = workspace;
    const tooLarge = workspace.sizeError(wanted.key);
    const outcome = await attempt(tooLarge ? Promise.reject(tooLarge) : this.#load(wanted.inputs));
    if (client !== workspace.client) return;
    this.#answered = { ...wanted, error: outcome.error };
    if (!outcome.error) this.#good = { ...wanted, value: outcome.value };
    this.#onChange();
  });
}
