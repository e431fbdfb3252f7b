// One version or draft in the grid: its cases, and this page's last run of them.

import { originOfDraft } from "../shared/drafts/draft-status.js";
import { observed } from "../shared/drawing/reactive.js";
import { ModelCall, throttled } from "../shared/models/model-call.js";
import { Fetched } from "../shared/state/fetched.js";
import { withKeys } from "./case-rows.js";

/** @import { DraftOptions, Outcome, Suite, Verdict } from "../../dist/client.js" */
/** @import { Draft } from "../shared/drafts/drafts.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { CaseEntry } from "./case-rows.js" */

/**
 * @typedef {object} Subject
 * @property {string} title
 * @property {string[]} labels
 * @property {string} name A reference, or with `draft` a name.
 * @property {Draft} [draft]
 * @property {number} [version]
 *
 * @typedef {{name: string, draft: Draft | undefined, resets: number}} Inputs
 * @typedef {{digest?: string, suite?: Suite, origin?: DraftOptions}} Listing
 *
 * @typedef {object} CaseRun
 * @property {ModelCall<Verdict>} call
 * @property {Map<number, Outcome>} outcomes By the index of the case.
 * @property {Suite} [suite]
 * @property {string} [text] The draft.
 * @property {string} [digest]
 */

// Someone else's run changes a recorded verdict, and no revision announces that.
const POLL_MS = 5000;

export class CaseColumn {
  /** @type {CaseRun | undefined} */
  run;
  endedRuns = 0;
  #workspace;
  #subject;

  /** @param {Workspace} workspace @param {() => Subject} subject */
  constructor(workspace, subject) {
    this.#workspace = workspace;
    this.#subject = subject;
    /** @type {Fetched<Inputs, Listing>} */
    this.listing = new Fetched(workspace, {
      ask: () => {
        const [{ name, draft }, { resets, revision }] = [subject(), workspace];
        return { inputs: { name, draft, resets }, epoch: [revision, this.endedRuns] };
      },
      load: ({ name, draft }) => list(workspace, name, draft),
      pollMs: () => !!(subject().version && this.listing.shown()?.suite) && POLL_MS,
    });
    observed(this);
  }

  get subject() {
    return this.#subject();
  }

  get isRunning() {
    return this.run?.call.state === "running";
  }

  /** Whether the server has said that there are no cases. */
  get isEmpty() {
    const value = this.listing.value();
    if (!this.subject.draft) return !!value && !value.suite;
    // A quick look, as the server's own, so that an empty grid can say how to add a case.
    if (!/tests/i.test(this.subject.draft.text)) return true;
    return !this.isStale && !!this.run?.call.error?.message.startsWith("Unknown cases");
  }

  get canRun() {
    return this.#workspace.isConnected && !!this.listing.value() && !this.isEmpty;
  }

  /** Whether what was run is no longer what this column stands for. */
  get isStale() {
    const { run, listing, subject } = this;
    if (!run) return false;
    if (run.text !== subject.draft?.text) return true;
    if (!listing.value()) return !!listing.error();
    return listing.value()?.digest !== (run.suite?.digest ?? run.digest);
  }

  /** The server lists a draft's cases only as it runs them. @returns {CaseEntry[] | undefined} */
  get entries() {
    if (this.isEmpty) return [];
    const { suite: ran, outcomes } = this.run ?? {};
    const { suite: listed } = this.listing.value() ?? {};
    const cases = (this.isStale ? (listed ?? ran) : (ran ?? listed))?.cases;
    const byKey = new Map(
      withKeys(ran?.cases ?? []).map(({ key }, at) => [key, outcomes?.get(at)]),
    );
    return cases && withKeys(cases).map((entry) => ({ ...entry, outcome: byKey.get(entry.key) }));
  }

  /** @param {string | undefined} model */
  start(model) {
    if (this.isRunning || !this.canRun) return;
    const { name, draft } = this.subject;
    const { origin, digest } = this.listing.value() ?? {};
    /** @type {Map<number, Outcome>} */
    const outcomes = new Map();
    /** @type {Suite | undefined} */
    let suite;
    const show = () => {
      if (this.run?.call === call) this.run = { ...this.run, suite, outcomes: new Map(outcomes) };
    };
    const showSoon = throttled(show);
    /** @param {{suite?: Suite, outcome?: Outcome}} progress */
    const onProgress = (progress) => {
      suite ??= progress.suite;
      if (progress.outcome) outcomes.set(progress.outcome.case, progress.outcome);
      showSoon();
    };
    const options = { ...origin, text: draft?.text, model };
    /** @param {AbortSignal} signal */
    const send = (signal) => this.#workspace.client.test(name, { ...options, signal, onProgress });
    const call = new ModelCall(this.#workspace, options, send, () => {
      this.endedRuns++;
      show();
    });
    this.run = { call, outcomes: new Map(), text: draft?.text, digest };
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
  const origin = await originOfDraft(workspace, name, draft);
  const { prompt } = await workspace.client.preview(name, draft.text, {}, origin);
  return { origin, digest: prompt.digest };
}
