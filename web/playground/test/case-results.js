// The cases of one version or draft, and how it and another did on them. The server holds the
// outcomes and compares them, as for `wsserver test --against`. This adds the runs in progress.

import { derived, observed } from "../shared/drawing/reactive.js";
import { ModelCall, throttled } from "../shared/models/model-call.js";
import { Fetched } from "../shared/state/fetched.js";
import { optionsOf } from "../shared/subjects/subjects.js";

/** @import { Cases, DescribedCase, Outcome, Suite, Verdict } from "../../dist/client.js" */
/** @import { Compared } from "../shared/models/compared-cases.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { CallOptions, Subject } from "../shared/subjects/subjects.js" */

/**
 * @typedef {"before" | "after"} SideName
 * @typedef {{before?: Subject, after: Subject, model?: string}} Pair
 * @typedef {{pair: Pair, options: CallOptions, cases: DescribedCase[], compared?: Compared, endedRuns: number}} Known
 *
 * @typedef {object} Run
 * @property {ModelCall<Verdict>} call
 * @property {string} subject What was run, on which cases and model.
 * @property {Map<string, Outcome[]>} outcomes By the digest of the case.
 * @property {boolean} isFresh Whether it asks the model even where outcomes are stored.
 * @property {number} [ended] How many runs had ended, once this one had.
 */

// Someone else's run changes outcomes and verdicts, and no revision announces that.
const POLL_MS = 5000;
const POLL_MS_PER_CASE = 50;
// The server saves a stopped run's outcomes a moment after it is told to stop.
const CATCH_UP_MS = 500;

export class CaseResults {
  /** @type {Partial<Record<SideName, Run>>} */
  runs = {};
  endedRuns = 0;
  #workspace;
  #stoppedAt = 0;
  /** @type {Cases | undefined} */
  #listed;

  /** @param {Workspace} workspace @param {() => Pair} pair */
  constructor(workspace, pair) {
    this.#workspace = workspace;
    /** @type {Fetched<Pair, Known>} */
    this.known = new Fetched(workspace, {
      ask: () => {
        const { before, after, model } = pair();
        const epoch = [workspace.revision, workspace.verdicts, this.endedRuns];
        const subject = [before?.key, after.key, model].join();
        return { inputs: pair(), subject, epoch, isHeld: !!after.draft?.unapplied };
      },
      load: (asked) => this.#load(asked),
      pollMs: () => {
        if (performance.now() - this.#stoppedAt < 4 * CATCH_UP_MS) return CATCH_UP_MS;
        const { length } = this.known.shown()?.cases ?? [];
        return length > 0 && Math.max(POLL_MS, length * POLL_MS_PER_CASE);
      },
    });
    observed(this);
  }

  get isRunning() {
    return Object.values(this.runs).some(({ call }) => call.state === "running");
  }

  /** @type {() => SideName[]} Those that have a column. */
  sides = derived(() => (this.known.shown()?.pair.before ? ["before", "after"] : ["after"]));

  /** This page's last run of what that side now shows. @param {SideName} name */
  runOf(name) {
    const [run, known] = [this.runs[name], this.known.shown()];
    return known && run?.subject === subjectIn(known, name) ? run : undefined;
  }

  /** Whether the server's comparison lacks something of a run. @param {SideName} name */
  isAhead(name) {
    const run = this.runOf(name);
    return !!run && !(run.ended && run.ended <= (this.known.shown()?.endedRuns ?? 0));
  }

  /** Undefined if the case does not fit that side. @param {SideName} name @param {string} digest */
  outcomesOf(name, digest) {
    const [stored, run] = [
      this.known.shown()?.compared?.[name]?.outcomes?.[digest],
      this.runOf(name),
    ];
    if (!stored || !run) return stored;
    const live = run.outcomes.get(digest);
    if (this.isAhead(name)) return live ?? (run.isFresh && !run.ended ? [] : stored);
    // The server keeps no error of a provider, and cuts the answers of a large run.
    if (!stored.length)
      return live?.filter((each) => each.status === "error" && !each.byPrompt) ?? [];
    return live && isCutFrom(stored, live) ? live : stored;
  }

  /** @param {SideName} name @param {{isFresh: boolean}} how */
  start(name, { isFresh }) {
    const known = this.known.value();
    if (!known) return;
    this.runs[name]?.call.stop();
    const { before, after, model } = known.pair;
    /** @type {Map<string, Outcome[]>} */
    const outcomes = new Map();
    /** @type {Suite | undefined} */
    let suite;
    /** @param {Partial<Run>} [more] */
    const show = (more) => {
      const run = this.runs[name];
      if (run?.call !== call) return;
      this.runs = { ...this.runs, [name]: { ...run, outcomes: new Map(outcomes), ...more } };
    };
    const showSoon = throttled(show);
    /** @param {{suite?: Suite, outcome?: Outcome}} progress */
    const onProgress = ({ suite: head, outcome }) => {
      suite ??= head;
      const digest = outcome && suite?.cases[outcome.case].digest;
      if (!digest) return;
      // Two cases that check the same count once.
      const others = (outcomes.get(digest) ?? []).filter((each) => each.case === outcome.case);
      outcomes.set(digest, [...others, outcome]);
      showSoon();
    };
    const on = name === "before" ? before?.name : undefined;
    const options = { ...known.options, on, model, reuse: !isFresh };
    /** @param {AbortSignal} signal */
    const send = (signal) =>
      this.#workspace.client.test(after.name, { ...options, signal, onProgress });
    const call = new ModelCall(this.#workspace, options, send, () => {
      if (call.state !== "done") this.#stoppedAt = performance.now();
      show({ ended: ++this.endedRuns });
      this.#workspace.verdicts++;
    });
    const run = { call, subject: subjectIn(known, name), outcomes: new Map(), isFresh };
    this.runs = { ...this.runs, [name]: run };
  }

  stop() {
    for (const { call } of Object.values(this.runs)) call.stop();
  }

  /** @param {Pair} pair @returns {Promise<Known>} */
  async #load(pair) {
    const [{ before, after, model }, { client }, { endedRuns }] = [pair, this.#workspace, this];
    const options = await optionsOf(this.#workspace, after);
    const compared = /** @type {Compared | undefined} */ (
      await client
        .comparison(after.name, before?.name, { ...options, model, outcomes: true })
        .catch(ifNoCases)
    );
    if (!compared?.after) return { pair, options, compared, endedRuns, cases: [] };
    if (this.#listed?.digest !== compared.after.digest)
      this.#listed = await client.cases(after.name, options);
    return { pair, options, compared, endedRuns, cases: this.#listed.cases };
  }
}

/** @param {Known} known @param {SideName} name */
function subjectIn({ compared }, name) {
  return [compared?.[name]?.digest, compared?.[name]?.model, compared?.after?.digest].join();
}

/** @param {Outcome[]} stored @param {Outcome[]} live */
function isCutFrom(stored, live) {
  return (
    stored.length === live.length &&
    stored.every(
      ({ status, seconds }, at) => status === live[at].status && seconds === live[at].seconds,
    )
  );
}

/** @param {Error} error */
function ifNoCases(error) {
  if (!error.message.startsWith("Unknown cases")) throw error;
}
