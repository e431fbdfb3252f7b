// One write, from its dry run to its outcome. It sends the plan that was shown, at most once, and
// only when told to.

import { targetOf } from "../canaries/canary-steps.js";
import { isSame, observed } from "../drawing/reactive.js";
import { Fetched } from "../state/fetched.js";
import { attempt, isTemporary, randomId } from "../state/tasks.js";

/** @import { DraftOptions, Json, Receipt, WriteOptions } from "../../../dist/client.js" */
/** @import { Workspace } from "../state/workspace.js" */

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
  /** @type {"deciding" | "sending" | "checking" | "done"} */
  phase = "deciding";
  /** @type {Choices} */
  choices = {};
  tries = 0;
  /** Whether the plan differs from the first that was shown for these choices. */
  hasMoved = false;
  wasReplyLost = false;
  /** Once it is set, nothing more is sent. */
  isCancelled = false;
  #workspace;
  #writeId = randomId();
  /** @type {string | undefined} */
  #firstPlan;
  /** @type {Sent | undefined} A write that got no reply. */
  #lost;

  /**
   * @param {Workspace} workspace @param {string | undefined} name Its prompt, if it is about one.
   * @param {Prepare} prepare
   */
  constructor(workspace, name, prepare) {
    this.#workspace = workspace;
    this.plan = new Fetched(workspace, {
      ask: () => {
        if (this.isCancelled || this.phase === "sending" || this.phase === "done") return undefined;
        const inputs = { choices: this.choices, tries: this.tries };
        return { inputs, epoch: [workspace.revision, workspace.verdicts] };
      },
      load: async ({ choices }) => {
        const lost = this.#lost;
        const { value, error } = await attempt(this.#makePlan(name, prepare, choices));
        // Afterwards, so that no plan can build on our own write unnoticed, however late that lands.
        if (lost) await this.#findOut(lost);
        if (error) throw error;
        return value;
      },
      onAnswer: () => {
        const id = this.phase === "deciding" ? identityOf(this.plan.value()) : undefined;
        this.#firstPlan ??= id;
        this.hasMoved ||= !!id && id !== this.#firstPlan;
      },
    });
    observed(this);
  }

  /** @returns {"planning" | "refused" | "shown" | "moved" | "sending" | "checking" | "done"} */
  get state() {
    if (this.phase !== "deciding") return this.phase;
    if (!this.plan.value()) return this.plan.error() ? "refused" : "planning";
    return this.hasMoved ? "moved" : "shown";
  }

  /** Whether it has been sent, and its outcome is not yet known. */
  get isUnderWay() {
    return this.phase === "sending" || this.phase === "checking";
  }

  /** @param {Choices} choices */
  choose(choices) {
    if (isSame(choices, this.choices)) return;
    [this.choices, this.#firstPlan, this.hasMoved, this.failure] = [choices, undefined, false, ""];
  }

  /** @param {{message: string, allowBreaking: boolean, overwrite?: boolean, skipTests?: boolean}} confirmation */
  async send(confirmation) {
    const plan = this.plan.value();
    if (!plan || this.phase !== "deciding" || !this.#workspace.isConnected) return;
    const { plan: id, revision } = plan.receipt;
    const options = { ...confirmation, plan: id, revision, writeId: this.#writeId };
    const sent = { call: plan.call, options };
    [this.phase, this.failure] = ["sending", ""];
    const { value, error } = await attempt(this.#call(sent));
    if (value) [this.phase, this.receipt] = ["done", value];
    else if (isTemporary(error))
      [this.phase, this.#lost, this.wasReplyLost] = ["checking", sent, true];
    else
      [this.phase, this.failure] = [
        "deciding",
        error.name === "Untested" ? UNTESTED : error.message,
      ];
    this.tries++;
  }

  /** @param {Sent} sent */
  async #call({ call, options }) {
    if (this.isCancelled) throw new DOMException("Cancelled", "AbortError");
    return call({ ...options, queue: false });
  }

  /** @param {string | undefined} name @param {Prepare} prepare @param {Choices} choices @returns {Promise<Plan>} */
  async #makePlan(name, prepare, choices) {
    const call = await prepare(choices);
    const [outcome, past] = await Promise.all([
      this.#dryRun(call),
      name ? attempt(this.#workspace.client.history(name)) : undefined,
    ]);
    if (past?.error && past.error.name !== "NotFound") throw past.error;
    return { call, ...outcome, history: past?.value };
  }

  /** Waives the rules that a tick can waive, so that the user sees what they would agree to. @param {Call} call */
  async #dryRun(call) {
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
    if (value?.replayed) [this.phase, this.receipt] = ["done", value];
    else if (this.phase === "checking" && lost === this.#lost) {
      this.phase = "deciding";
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
