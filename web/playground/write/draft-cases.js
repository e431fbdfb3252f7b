// Whether a draft has cases, and how they went on exactly its present content.

import { derived, observed } from "../shared/drawing/reactive.js";
import { ModelCall } from "../shared/models/model-call.js";
import { modelsOf } from "../shared/models/model-controls.js";
import { Fetched } from "../shared/state/fetched.js";

/** @import { DraftOptions, Json, Verdict } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

/**
 * @typedef {{digest: string, text: string, origin: DraftOptions}} Subject
 * @typedef {{count: number, needsModel: boolean, passed?: boolean}} Standing
 */

/** @type {WeakMap<Workspace, Map<string, boolean>>} By digest, for a folder, which records no verdicts. */
const passedInFolder = new WeakMap();

export class DraftCases {
  /** @type {{call: ModelCall<Verdict>, digest: string} | undefined} */
  #run;
  runs = 0;
  done = 0;
  #workspace;
  #name;
  #subject;

  /** @param {Workspace} workspace @param {string} name @param {() => Subject | undefined} subject Missing while it is not known. */
  constructor(workspace, name, subject) {
    this.#workspace = workspace;
    this.#name = name;
    this.#subject = subject;
    /** @type {Fetched<Subject | null, Standing>} */
    this.standing = new Fetched(workspace, {
      ask: () => ({
        inputs: subject() ?? null,
        isHeld: !subject(),
        subject: name,
        epoch: [workspace.revision, workspace.verdicts],
      }),
      load: (inputs) => standingOf(workspace, name, /** @type {Subject} */ (inputs)),
    });
    observed(this);
  }

  /** While the next text is being read, that of the last. */
  get count() {
    return this.standing.shown()?.count ?? 0;
  }

  get canRun() {
    const { count, needsModel } = this.standing.shown() ?? {};
    return !!count && (!needsModel || modelsOf(this.#workspace).length > 0);
  }

  /** Undefined if this content has no verdict. */
  get passed() {
    return this.standing.value()?.passed;
  }

  /** This page's run, while it goes on or is about the present content. */
  call = derived(() => {
    const run = this.runs ? this.#run : undefined;
    const isRelevant = run?.call.state === "running" || run?.digest === this.#subject()?.digest;
    return isRelevant ? run?.call : undefined;
  });

  start() {
    const [subject, workspace] = [this.#subject(), this.#workspace];
    if (!subject || this.call()?.state === "running") return;
    const options = { ...subject.origin, text: subject.text };
    const onProgress = (/** @type {Json} */ { outcome }) => {
      if (outcome) this.done++;
    };
    /** @type {ModelCall<Verdict>} */
    const call = new ModelCall(
      workspace,
      options,
      (signal) => workspace.client.test(this.#name, { ...options, signal, onProgress }),
      () => {
        const { digest, status } = call.value ?? {};
        if (digest && status !== "error") verdictsOf(workspace).set(digest, status === "passed");
        workspace.verdicts++;
      },
    );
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

/** @param {Workspace} workspace @param {string} name @param {Subject} subject @returns {Promise<Standing>} */
async function standingOf(workspace, name, { digest, text, origin }) {
  // Most prompts have no cases, and need not be sent again at each keystroke.
  if (!/tests/i.test(text)) return { count: 0, needsModel: false };
  const { client, hasStore } = workspace;
  const { cases } = await client.cases(name, { ...origin, text });
  const known = { count: cases.length, needsModel: cases.some(({ echo }) => !echo) };
  if (!cases.length || !hasStore) return { ...known, passed: verdictsOf(workspace).get(digest) };
  const { after } = await client.comparison(name, undefined, { ...origin, text, outcomes: true });
  return { ...known, passed: after.verdict?.passed };
}
