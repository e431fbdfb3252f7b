// The cases of all that a draft would publish, and how they went on exactly its present content.

import { referenceTo } from "../partials/user-checks.js";
import { promptsMovedBy, standingOf } from "../shared/drafts/case-standing.js";
import { derived, observed } from "../shared/drawing/reactive.js";
import { ModelCall } from "../shared/models/model-call.js";
import { modelsOf } from "../shared/models/model-controls.js";
import { Fetched } from "../shared/state/fetched.js";
import { attempt } from "../shared/state/tasks.js";

/** @import { DraftOptions, Json, Verdict } from "../../dist/client.js" */
/** @import { Standing } from "../shared/drafts/case-standing.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { NewText } from "../shared/writes/planned-write.js" */

/**
 * @typedef {{digest: string, text: string, origin: DraftOptions, partials: Record<string, string>}} Subject
 * @typedef {Standing & {name: string, draft: NewText, problem?: string}} Suite One prompt's cases.
 */

/** @type {WeakMap<Workspace, Map<string, boolean>>} By digest, for a folder, which records no verdicts. */
const passedInFolder = new WeakMap();

export class DraftCases {
  /** @type {{call: ModelCall<Verdict[]>, digest: string} | undefined} */
  #run;
  runs = 0;
  done = 0;
  #workspace;
  #own;
  #others;
  #subject;

  /** @param {Workspace} workspace @param {string} name @param {() => Subject | undefined} subject Missing while it is not known. */
  constructor(workspace, name, subject) {
    this.#workspace = workspace;
    this.name = name;
    this.#subject = subject;
    const epoch = () => [workspace.revision, workspace.verdicts];
    /** @type {Fetched<Subject | null, Suite>} */
    this.#own = new Fetched(workspace, {
      ask: () => ({ inputs: subject() ?? null, isHeld: !subject(), subject: name, epoch: epoch() }),
      load: (inputs) => ownSuite(workspace, name, /** @type {Subject} */ (inputs)),
    });
    // Apart from the draft's own, so that typing does not ask about the others again.
    /** @type {Fetched<{files: Record<string, string>, label?: string}, Suite[]>} */
    this.#others = new Fetched(workspace, {
      ask: () => {
        const now = subject();
        const inputs = now && { files: now.partials, label: now.origin.label };
        return inputs && { inputs, subject: name, epoch: epoch() };
      },
      load: async ({ files, label }) =>
        workspace.hasStore && label ? otherSuites(workspace, name, files, label) : [],
    });
    observed(this);
  }

  /** Those of the draft, and of each prompt that its partials would move. Missing until known. */
  get present() {
    return withCases(this.#own.value(), this.#others.value());
  }

  /** While the next text is being read, those of the last. */
  get suites() {
    return withCases(this.#own.shown(), this.#others.shown()) ?? [];
  }

  get isUnread() {
    return [this.#own, this.#others].some((each) => !each.shown() && !each.error());
  }

  get count() {
    return this.suites.reduce((sum, { count }) => sum + count, 0);
  }

  get canRun() {
    return modelsOf(this.#workspace).length > 0 || !this.suites.some((each) => each.needsModel);
  }

  get hasPassed() {
    return !!this.present?.every(({ passed }) => passed);
  }

  /** This page's run, while it goes on or is about the present content. */
  call = derived(() => {
    const run = this.runs ? this.#run : undefined;
    const isRelevant = run?.call.state === "running" || run?.digest === this.#subject()?.digest;
    return isRelevant ? run?.call : undefined;
  });

  start() {
    const [subject, workspace, suites] = [this.#subject(), this.#workspace, this.present];
    if (!subject || !suites || this.call()?.state === "running") return;
    const onProgress = (/** @type {Json} */ { outcome }) => {
      if (outcome) this.done++;
    };
    /** One prompt at a time, since the server limits how many runs go at once. @param {AbortSignal} signal */
    async function testEach(signal) {
      const verdicts = [];
      for (const { name, draft } of suites ?? []) {
        const verdict = await workspace.client.test(name, { ...draft, signal, onProgress });
        const { digest, status } = verdict;
        if (status !== "error") verdictsOf(workspace).set(digest, status === "passed");
        verdicts.push(verdict);
      }
      return verdicts;
    }
    const options = { ...subject.origin, text: subject.text };
    /** @type {ModelCall<Verdict[]>} */
    const call = new ModelCall(workspace, options, testEach, () => workspace.verdicts++);
    [this.#run, this.done] = [{ call, digest: subject.digest }, 0];
    this.runs++;
  }

  stop() {
    this.#run?.call.stop();
  }
}

/** @param {Workspace} workspace */
function verdictsOf(workspace) {
  const verdicts = passedInFolder.get(workspace) ?? new Map();
  passedInFolder.set(workspace, verdicts);
  return verdicts;
}

/** @param {Suite | undefined} own @param {Suite[] | undefined} others */
function withCases(own, others) {
  return own && others && [own, ...others].filter(({ count, problem }) => count || problem);
}

/** @param {Workspace} workspace @param {string} name @param {Subject} subject @returns {Promise<Suite>} */
async function ownSuite(workspace, name, { digest, text, origin }) {
  const draft = { ...origin, text };
  const suite = { ...(await standingOf(workspace, name, draft)), name, draft };
  return workspace.hasStore ? suite : { ...suite, passed: verdictsOf(workspace).get(digest) };
}

/** @param {Workspace} workspace @param {string} own @param {Record<string, string>} files @param {string} label */
async function otherSuites(workspace, own, files, label) {
  /** @type {Suite[]} */
  const suites = [];
  for (const user of await promptsMovedBy(workspace, files, label)) {
    if (user.name === own) continue;
    const [{ name }, draft] = [user, { files, label, base: referenceTo(user) }];
    const { value, error } = await attempt(standingOf(workspace, name, draft));
    const problem = error?.data?.problems?.[0].message;
    if (error && !problem) throw error;
    suites.push({ count: 0, needsModel: false, ...value, name, draft, problem });
  }
  return suites;
}
