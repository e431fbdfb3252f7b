// What a draft of a partial does to each prompt that uses it: whether it compiles, and its cases pass.

import { promptsMovedBy } from "../shared/drafts/case-standing.js";
import { derived, effect, isSame, observed, whenRemoved } from "../shared/drawing/reactive.js";
import { Fetched } from "../shared/state/fetched.js";
import { attempt } from "../shared/state/tasks.js";

/** @import { Problem, Verdict } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { User } from "./partial-users.js" */

/**
 * @typedef {{files: Record<string, string>, label: string, users: User[]}} Subject
 * @typedef {{verdict?: Verdict, failure?: string}} Tested With neither, it has no cases.
 * @typedef {{running: string, results: Map<string, Tested>, total?: number}} Run
 * @typedef {ReturnType<typeof userChecks>} UserChecks
 */

// A publish compiles them all. While someone types, this many are compiled at each pause.
const MOST_COMPILED = 25;
const PAUSE_MS = 400;

/** @param {User} user */
export function referenceTo({ name, version }) {
  return version ? `${name}@${version}` : name;
}

/** An edit stops a run of the cases, and takes its results away. @param {Workspace} workspace @param {Node} owner @param {() => Subject | undefined} subject */
export function userChecks(workspace, owner, subject) {
  const atPause = observed({ subject: subject() });
  const compiled = new Fetched(workspace, {
    ask: () =>
      atPause.subject && { inputs: atPause.subject, subject: "", epoch: workspace.revision },
    load: (inputs) => compileEach(workspace, inputs),
  });
  const isPresent = derived(() => !!subject() && isSame(subject(), atPause.subject));

  /** @type {Run} */
  const run = observed({ running: "", results: new Map(), total: undefined });
  let stopper = new AbortController();
  function stop() {
    stopper.abort();
    run.running = "";
  }

  /** One prompt at a time, since the server limits how many runs go at once. */
  async function test() {
    const now = subject();
    if (!now) return;
    const { users: own, ...draft } = now;
    stopper = new AbortController();
    // Whoever tests again wants new answers.
    const [{ signal }, reuse] = [stopper, !run.results.size];
    [run.results, run.running] = [new Map(), own[0].name];
    const { value: users = [] } = await attempt(everyUser(workspace, now));
    if (signal.aborted) return;
    run.total = users.length || undefined;
    for (const user of users) {
      run.running = user.name;
      const options = { ...draft, base: referenceTo(user), reuse, signal };
      const { value, error } = await attempt(workspace.client.test(user.name, options));
      if (signal.aborted) return;
      const failure = error?.message.startsWith("Unknown cases") ? undefined : error?.message;
      run.results = new Map(run.results).set(user.name, { verdict: value, failure });
      if (value) workspace.verdicts++;
    }
    run.running = "";
  }

  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  // A folder has no versions, so its revision tells that a prompt may have changed.
  const moment = derived(() => ({ now: subject(), at: !workspace.hasStore && workspace.revision }));
  effect(owner, () => {
    const { now } = moment();
    stop();
    run.results = new Map();
    clearTimeout(timer);
    timer = setTimeout(() => Object.assign(atPause, { subject: now }), PAUSE_MS);
  });
  whenRemoved(owner, stop);
  return {
    run,
    test,
    stop,
    /** By name, the error that the present text gives each prompt. Missing until that is known. */
    broken: () => (isPresent() ? compiled.value()?.broken : undefined),
    mayHaveCases: () => !!subject() && compiled.shown()?.hasNoCases !== true,
    hasTestedAll: () => run.results.size === run.total,
  };
}

/** @param {Workspace} workspace @param {Subject} subject */
async function everyUser(workspace, { files, label, users }) {
  // The draft of a partial that this one includes goes out with it, and may have other users.
  const moved = Object.keys(files).length > 1 ? await promptsMovedBy(workspace, files, label) : [];
  return [...new Map([...users, ...moved].map((user) => [user.name, user])).values()];
}

/** @param {Workspace} workspace @param {Subject} subject */
async function compileEach(workspace, subject) {
  const [{ client }, { files, label }] = [workspace, subject];
  const users = await everyUser(workspace, subject);
  /** @type {Map<string, Problem>} */
  const broken = new Map();
  let hasNoCases = users.length <= MOST_COMPILED;
  for (const user of users.slice(0, MOST_COMPILED)) {
    const options = { files, label, base: referenceTo(user) };
    const { value, error } = await attempt(client.cases(user.name, options));
    if (error?.data?.problems) broken.set(user.name, error.data.problems[0]);
    else if (error) throw error;
    hasNoCases &&= value?.cases.length === 0;
  }
  return { broken, hasNoCases };
}
