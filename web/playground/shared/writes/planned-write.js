// One write, from its dry run to its outcome. It sends the plan that was shown, when told to.

import { targetOf } from "../canaries/canary-steps.js";
import { isSame, observed } from "../drawing/reactive.js";
import { someOf } from "../parts/elements.js";
import { Fetched } from "../state/fetched.js";
import { attempt } from "../state/tasks.js";
import { DRY_RUN, describeFinding } from "./findings.js";

/** @import { DraftOptions, Finding, Json, Proposal, Receipt, WriteOptions } from "../../../dist/client.js" */
/** @import { Workspace } from "../state/workspace.js" */

/**
 * @typedef {Record<string, string>} Choices The values of the dialog's fields.
 * @typedef {DraftOptions & {text?: string}} NewText What a publish would make a version of.
 * @typedef {{draft?: NewText, draftOf?: (name: string) => NewText}} Drafts For one prompt, or each.
 * @typedef {((options: WriteOptions) => Promise<Receipt>) & Drafts} Call
 * @typedef {(choices: Choices) => Call | Promise<Call>} Prepare
 *
 * @typedef {object} Plan
 * @property {Call} call
 * @property {Receipt} receipt
 * @property {Json} [history] Of its prompt, if it is about one.
 */

export class PlannedWrite {
  /** @type {Fetched<{choices: Choices, tries: number}, Plan>} */
  plan;
  /** Why the last try failed. */
  failure = "";
  /** @type {Receipt | undefined} */
  receipt;
  /** @type {Proposal | undefined} In place of a receipt, if the write was held for approval. */
  proposal;
  /** @type {"deciding" | "sending" | "done"} */
  phase = "deciding";
  /** @type {Choices} */
  choices = {};
  tries = 0;
  /** Whether the plan differs from the first that was shown for these choices. */
  hasMoved = false;
  /** Once it is set, no more plans are asked for. */
  isCancelled = false;
  #workspace;
  /** @type {string | undefined} */
  #firstPlan;
  /** @type {Finding[] | undefined} Those of the first plan after the last try. */
  #findingsAtFailure;

  /**
   * @param {Workspace} workspace @param {string | undefined} name Its prompt, if it is about one.
   * @param {Prepare} prepare
   */
  constructor(workspace, name, prepare) {
    this.#workspace = workspace;
    this.plan = new Fetched(workspace, {
      ask: () => {
        if (this.isCancelled || this.phase !== "deciding") return undefined;
        const inputs = { choices: this.choices, tries: this.tries };
        return { inputs, epoch: [workspace.revision, workspace.verdicts] };
      },
      load: ({ choices }) => this.#makePlan(name, prepare, choices),
      onAnswer: () => {
        const id = this.phase === "deciding" ? identityOf(this.plan.value()) : undefined;
        this.#firstPlan ??= id;
        this.hasMoved ||= !!id && id !== this.#firstPlan;
        if (id) this.#dropOutdatedFailure();
      },
    });
    observed(this);
  }

  /** @returns {"planning" | "refused" | "shown" | "moved" | "sending" | "done"} */
  get state() {
    if (this.phase !== "deciding") return this.phase;
    if (!this.plan.value()) return this.plan.error() ? "refused" : "planning";
    return this.hasMoved ? "moved" : "shown";
  }

  /** @returns {Finding[]} One that cannot be accepted makes even the dry run an error. */
  get findings() {
    return this.plan.value()?.receipt.findings ?? this.plan.error()?.findings ?? [];
  }

  /** @param {Choices} choices */
  choose(choices) {
    if (isSame(choices, this.choices)) return;
    [this.choices, this.#firstPlan, this.hasMoved, this.failure] = [choices, undefined, false, ""];
  }

  /** @param {string} message @param {string[]} accept */
  async send(message, accept) {
    const plan = this.plan.value();
    if (!plan || this.phase !== "deciding") return;
    const { plan: id, revision } = plan.receipt;
    [this.phase, this.failure] = ["sending", ""];
    const { value, error } = await attempt(
      plan.call({ message, accept, plan: id, revision, queue: false }),
    );
    if (value) [this.phase, this.receipt] = ["done", value];
    else if (error.name === "ApprovalRequired")
      [this.phase, this.proposal] = ["done", error.proposal];
    else {
      // The server's own message advises a flag.
      const refused = error.findings?.filter(({ code }) => !accept.includes(code));
      const why =
        refused?.length && `Nothing was changed: ${someOf(refused.map(describeFinding))}.`;
      [this.phase, this.failure] = ["deciding", why || error.message];
    }
    this.#findingsAtFailure = undefined;
    this.tries++;
  }

  /** Once the server finds something else, the words of the failure may contradict it. */
  #dropOutdatedFailure() {
    this.#findingsAtFailure ??= this.findings;
    if (!isSame(this.#findingsAtFailure, this.findings)) this.failure = "";
  }

  /** @param {string | undefined} name @param {Prepare} prepare @param {Choices} choices @returns {Promise<Plan>} */
  async #makePlan(name, prepare, choices) {
    const call = await prepare(choices);
    const [receipt, past] = await Promise.all([
      call({ ...DRY_RUN, diff: true }),
      name ? attempt(this.#workspace.client.history(name)) : undefined,
    ]);
    if (past?.error && past.error.name !== "NotFound") throw past.error;
    return { call, receipt, history: past?.value };
  }
}

/** With the labels on each target, since those are why it was chosen. @param {Plan | undefined} plan */
export function identityOf(plan) {
  if (!plan) return undefined;
  const targets = plan.receipt.changes.map(targetOf);
  const vouching = Object.entries(plan.history?.labels ?? {}).filter(
    ([label, version]) => label !== "latest" && targets.includes(version),
  );
  return JSON.stringify([plan.receipt.plan, plan.receipt.needsApproval, vouching.sort()]);
}
