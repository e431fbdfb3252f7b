// One version or draft in the grid: its cases, and this page's last run of them.

import { keyed } from "./case-rows.js";
import { originOf } from "./draft-origin.js";
import { ModelCall, throttled } from "./model-call.js";
import { Polled } from "./polled.js";

/** @import { DraftOptions, Outcome, Suite, Verdict } from "../dist/client.js" */
/** @import { Entry } from "./case-rows.js" */
/** @import { Draft } from "./drafts.js" */
/** @import { Workspace } from "./workspace.js" */

/**
 * @typedef {object} Subject
 * @property {string} title
 * @property {string[]} labels
 * @property {string} name A reference, or with `draft` a name.
 * @property {Draft} [draft]
 * @property {number} [version]
 *
 * @typedef {{name: string, draft?: Draft, resets: number}} Inputs
 * @typedef {{digest?: string, suite?: Suite, origin?: DraftOptions}} Listing
 *
 * @typedef {object} Run
 * @property {ModelCall<Verdict>} call
 * @property {Map<number, Outcome>} outcomes By the index of the case.
 * @property {Suite} [suite]
 * @property {string} [text] The draft.
 * @property {string} [digest]
 */

// Someone else's run changes a recorded verdict, and no revision announces that.
const POLL_MS = 5000;

export class CaseColumn {
  /** @type {Subject} */
  subject;
  /** @type {Polled<Inputs, Listing>} */
  listing;
  /** @type {Run | undefined} */
  run;
  #workspace;
  #onChange;
  #endedRuns = 0;

  /** @param {Workspace} workspace @param {Subject} subject @param {() => void} onChange It calls `update`. */
  constructor(workspace, subject, onChange) {
    this.#workspace = workspace;
    this.subject = subject;
    this.#onChange = onChange;
    const load = (/** @type {Inputs} */ { name, draft }) => list(workspace, name, draft);
    this.listing = new Polled(workspace, load, onChange, () => POLL_MS);
  }

  /** @param {Subject} subject */
  update(subject) {
    this.subject = subject;
    const { name, draft, version } = subject;
    const { resets, revision } = this.#workspace;
    const [inputs, about] = [{ name, draft, resets }, { epoch: [revision, this.#endedRuns] }];
    if (version && this.listing.shown?.suite) this.listing.poll(inputs, about);
    else this.listing.ask(inputs, about);
  }

  get isRunning() {
    return this.run?.call.state === "running";
  }

  /** Whether the server has said that there are no cases. */
  get isEmpty() {
    const { value } = this.listing;
    if (!this.subject.draft) return !!value && !value.suite;
    // A quick look, as the server's own, so that an empty grid can say how to add a case.
    if (!/tests/i.test(this.subject.draft.text)) return true;
    return !this.isStale && !!this.run?.call.error?.message.startsWith("Unknown cases");
  }

  get canRun() {
    return this.#workspace.isConnected && !!this.listing.value && !this.isEmpty;
  }

  /** Whether what was run is no longer what this column stands for. */
  get isStale() {
    const { run, listing, subject } = this;
    if (!run) return false;
    if (run.text !== subject.draft?.text) return true;
    if (!listing.value) return !!listing.error;
    return listing.value.digest !== (run.suite?.digest ?? run.digest);
  }

  /** The server lists a draft's cases only as it runs them. @returns {Entry[] | undefined} */
  get entries() {
    if (this.isEmpty) return [];
    const { suite: ran, outcomes } = this.run ?? {};
    const { suite: listed } = this.listing.value ?? {};
    const cases = (this.isStale ? (listed ?? ran) : (ran ?? listed))?.cases;
    const byKey = new Map(keyed(ran?.cases ?? []).map(({ key }, at) => [key, outcomes?.get(at)]));
    return cases && keyed(cases).map((entry) => ({ ...entry, outcome: byKey.get(entry.key) }));
  }

  /** @param {string | undefined} model */
  start(model) {
    if (this.isRunning || !this.canRun) return;
    const { name, draft } = this.subject;
    const { origin, digest } = this.listing.value ?? {};
    const drawSoon = throttled(this.#onChange);
    /** @param {{suite?: Suite, outcome?: Outcome}} progress */
    const onProgress = ({ suite, outcome }) => {
      run.suite ??= suite;
      if (outcome) run.outcomes.set(outcome.case, outcome);
      drawSoon();
    };
    const options = { ...origin, text: draft?.text, model };
    const call = new ModelCall(
      this.#workspace,
      options,
      (signal) => this.#workspace.client.test(name, { ...options, signal, onProgress }),
      () => {
        this.#endedRuns++;
        this.#onChange();
      },
    );
    /** @type {Run} */
    const run = { call, outcomes: new Map(), text: draft?.text, digest };
    this.run = run;
    this.#onChange();
  }

  stop() {
    this.run?.call.stop();
  }
}

/** @param {Workspace} workspace @param {string} name @param {Draft | undefined} draft @returns {Promise<Listing>} */
async function list(workspace, name, draft) {
  if (!draft) {
    const [suite] = await workspace.client.suites({ name });
    return { suite, digest: suite?.digest };
  }
  const origin = await originOf(workspace, name, draft);
  const { prompt } = await workspace.client.preview(name, draft.text, {}, origin);
  return { origin, digest: prompt.digest };
}
