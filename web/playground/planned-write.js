// One write, from its dry run to its outcome. It sends the plan that was shown, at most once, and
// only when told to.

import { targetOf } from "./canary-steps.js";
import { Fetched } from "./fetched.js";
import { attempt, isPassing, randomId } from "./tasks.js";

/** @import { DraftOptions, Json, Receipt, WriteOptions } from "../dist/client.js" */
/** @import { Workspace } from "./workspace.js" */

/**
 * @typedef {Record<string, string>} Choices The values of the dialog's fields.
 * @typedef {WriteOptions & {overwrite?: boolean}} Options
 * @typedef {DraftOptions & {text: string}} NewText What a publish would make a version of.
 * @typedef {((options: Options) => Promise<Receipt>) & {draft?: NewText}} Call
 * @typedef {(choices: Choices) => Call | Promise<Call>} Prepare
 * @typedef {{call: Call, options: Options}} Sent
 *
 * @typedef {object} Plan
 * @property {Call} call
 * @property {Receipt} receipt
 * @property {string[]} [undone] The rollbacks that it would undo, which takes `overwrite`.
 * @property {Json} [history] Of its prompt, if it is about one.
 */

// The server looks for an earlier write before it applies any rule, so these mean that there is none.
const REFUSALS = ["Conflict", "NotFound", "InvalidArguments", "BreakingChange", "Untested"];
// The server's own message advises a flag.
const UNTESTED = "Nothing was changed: since this plan was made, its cases no longer have a pass.";

export class PlannedWrite {
  /** @type {Fetched<{choices: Choices, tries: number}, Plan>} */
  plan;
  /** Why the last try changed nothing. */
  failure = "";
  /** @type {Receipt | undefined} */
  receipt;
  #workspace;
  #onChange;
  /** @type {"deciding" | "sending" | "checking" | "done"} */
  #phase = "deciding";
  /** @type {Choices} */
  #choices = {};
  #tries = 0;
  #writeId = randomId();
  /** @type {string | undefined} The first plan that was shown for these choices. */
  #firstPlan;
  #hasMoved = false;
  /** @type {Sent | undefined} A write that got no reply. */
  #lost;
  #isCancelled = false;

  /**
   * @param {Workspace} workspace @param {string | undefined} name Its prompt, if it is about one.
   * @param {Prepare} prepare @param {() => void} onChange
   */
  constructor(workspace, name, prepare, onChange) {
    this.#workspace = workspace;
    this.#onChange = onChange;
    /** @param {{choices: Choices, tries: number}} inputs */
    const load = async ({ choices }) => {
      const lost = this.#lost;
      const { value, error } = await attempt(this.#dryRun(name, prepare, choices));
      // Afterwards, so that no plan can build on our own write unnoticed, however late that lands.
      if (lost) await this.#findOut(lost);
      if (error) throw error;
      return value;
    };
    this.plan = new Fetched(workspace, load, () => {
      const id = this.#phase === "deciding" ? identityOf(this.plan.value) : undefined;
      this.#firstPlan ??= id;
      this.#hasMoved ||= !!id && id !== this.#firstPlan;
      onChange();
    });
  }

  /** @returns {"planning" | "refused" | "shown" | "moved" | "sending" | "checking" | "done"} */
  get state() {
    if (this.#phase !== "deciding") return this.#phase;
    if (!this.plan.value) return this.plan.error ? "refused" : "planning";
    return this.#hasMoved ? "moved" : "shown";
  }

  get wasReplyLost() {
    return !!this.#lost;
  }

  /** @param {Choices} choices */
  choose(choices) {
    if (JSON.stringify(choices) !== JSON.stringify(this.#choices)) {
      [this.#choices, this.#firstPlan, this.#hasMoved] = [choices, undefined, false];
      this.failure = "";
    }
    this.refresh();
  }

  /** Plans again if the server's state has changed. */
  refresh() {
    if (!this.#isCancelled && this.#phase !== "sending" && this.#phase !== "done") {
      const inputs = { choices: this.#choices, tries: this.#tries };
      this.plan.ask(inputs, { epoch: [this.#workspace.revision, this.#workspace.verdicts] });
    }
    this.#onChange();
  }

  /** Nothing is sent after this. */
  cancel() {
    this.#isCancelled = true;
  }

  /** @param {{message: string, allowBreaking: boolean, overwrite?: boolean, skipTests?: boolean}} confirmation */
  async send(confirmation) {
    const plan = this.plan.value;
    if (!plan || this.#phase !== "deciding" || !this.#workspace.isConnected) return;
    const { plan: id, revision } = plan.receipt;
    const options = { ...confirmation, plan: id, revision, writeId: this.#writeId };
    const sent = { call: plan.call, options };
    [this.#phase, this.failure] = ["sending", ""];
    this.#onChange();
    const { value, error } = await attempt(this.#call(sent));
    if (value) [this.#phase, this.receipt] = ["done", value];
    else if (isPassing(error)) [this.#phase, this.#lost] = ["checking", sent];
    else
      [this.#phase, this.failure] = [
        "deciding",
        error.name === "Untested" ? UNTESTED : error.message,
      ];
    this.#tries++;
    this.refresh();
  }

  /** @param {Sent} sent */
  async #call({ call, options }) {
    if (this.#isCancelled) throw new DOMException("Cancelled", "AbortError");
    return call({ ...options, queue: false });
  }

  /** @param {string | undefined} name @param {Prepare} prepare @param {Choices} choices @returns {Promise<Plan>} */
  async #dryRun(name, prepare, choices) {
    const call = await prepare(choices);
    const [outcome, past] = await Promise.all([
      this.#rehearse(call),
      name ? attempt(this.#workspace.client.history(name)) : undefined,
    ]);
    if (past?.error && past.error.name !== "NotFound") throw past.error;
    return { call, ...outcome, history: past?.value };
  }

  /** Waives the rules that a tick can waive, so that the user sees what they would agree to. @param {Call} call */
  async #rehearse(call) {
    const options = { dryRun: true, allowBreaking: true, skipTests: true, diff: true };
    const { value, error } = await attempt(this.#call({ call, options }));
    if (value) return { receipt: value };
    if (!error.data?.undone) throw error;
    const receipt = await this.#call({ call, options: { ...options, overwrite: true } });
    return { receipt, undone: error.data.undone };
  }

  /** @param {Sent} lost */
  async #findOut(lost) {
    const options = { ...lost.options, dryRun: true };
    const { value, error } = await attempt(this.#call({ ...lost, options }));
    if (error && !REFUSALS.includes(error.name)) throw error;
    if (value?.replayed) [this.#phase, this.receipt] = ["done", value];
    else if (this.#phase === "checking" && lost === this.#lost) {
      this.#phase = "deciding";
      this.failure = "No reply came, and the server has not made the change.";
    }
  }
}

/** With the labels on each target, since those are why it was chosen. @param {Plan | undefined} plan */
function identityOf(plan) {
  if (!plan) return undefined;
  const targets = plan.receipt.changes.map(targetOf);
  const vouching = Object.entries(plan.history?.labels ?? {}).filter(
    ([label, version]) => label !== "latest" && targets.includes(version),
  );
  return JSON.stringify([plan.receipt.plan, vouching.sort(), plan.undone]);
}
