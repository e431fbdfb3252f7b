// What is known of the cases of a plan's moves, a button that runs them, and how they went.

import { targetOf } from "../canaries/canary-steps.js";
import { standingOf } from "../drafts/case-standing.js";
import { h } from "../drawing/draw.js";
import { derived, drawNow, effect, observed, untracked, whenRemoved } from "../drawing/reactive.js";
import { boundedList, button, count, div, notice, remark } from "../parts/elements.js";
import { Fetched } from "../state/fetched.js";
import { attempt } from "../state/tasks.js";

/** @import { Move, Verdict } from "../../../dist/client.js" */
/** @import { Workspace } from "../state/workspace.js" */
/** @import { Call, NewText, Plan } from "./planned-write.js" */
/** @typedef {{name: string, problems: string[]}} Tested With no problems, it passed. */
/** @typedef {{stopper: AbortController, isRunning: boolean, progress: string, tested: Tested[]}} GateRun */

/** @param {Workspace} workspace @param {() => Plan | undefined} plan */
export function untestedNotice(workspace, plan) {
  /** @type {{run?: GateRun}} */
  const state = observed({ run: undefined });
  const doubts = new Fetched(workspace, {
    ask: () => {
      const now = plan();
      // Where a gate has found a move untested, its finding says so.
      const drafts = now?.receipt.changes.flatMap((move) => {
        const draft = !move.untested && draftOf(now.call, move);
        return draft ? [{ name: move.name, draft }] : [];
      });
      return drafts && { inputs: drafts, epoch: [workspace.revision, workspace.verdicts] };
    },
    load: (drafts) => doubtsAbout(workspace, drafts),
  });
  const untested = () =>
    plan()?.receipt.changes.filter((move) => move.untested || doubts.value()?.has(move.name)) ?? [];
  const known = h("div", { class: "effects", role: "status" }, () => {
    const lines = [...(doubts.value() ?? [])].map(([name, doubt]) => `${name}: ${doubt}`);
    return lines.length && notice("warning", h("strong", {}, "Cases"), boundedList(lines));
  });
  // What a run is about. Its results say nothing of other versions.
  const subject = derived((last) => {
    const { receipt, call } = plan() ?? {};
    return receipt?.changes.map((move) => [move.name, targetOf(move), draftOf(call, move)]) ?? last;
  });
  const stop = () => untracked(() => state.run?.stopper.abort());

  /** One prompt at a time, since the server limits how many runs go at once. */
  async function runAll() {
    const [stopper, call] = [new AbortController(), plan()?.call];
    /** @type {GateRun} */
    const run = observed({ stopper, isRunning: true, progress: "", tested: [] });
    state.run = run;
    for (const move of untested()) {
      const { value, error } = await attempt(test(workspace, move, draftOf(call, move), run));
      if (stopper.signal.aborted) break;
      const problems = value ? problemsIn(value) : [`${move.name}: ${error.message}`];
      run.tested = [...run.tested, { name: move.name, problems }];
    }
    run.progress = stopper.signal.aborted ? "Stopped before all the cases had run." : "";
    run.isRunning = false;
    workspace.verdicts++;
    drawNow();
    results.scrollIntoView({ block: "nearest" });
  }

  // Anyone's later run can change a verdict, so a result is shown only while the plan agrees.
  const standing = derived(() => {
    const open = new Set(untested().map(({ name }) => name));
    const tested = state.run?.tested ?? [];
    return {
      passed: tested.filter(({ name, problems }) => !problems.length && !open.has(name)).length,
      problems: tested.flatMap(({ name, problems }) => (open.has(name) ? problems : [])),
    };
  });
  const tools = div("tools", () => {
    const [text, act] = state.run?.isRunning ? ["Stop", stop] : ["Run the cases", runAll];
    return untested().length && button(text, act, { "data-key": "run" });
  });
  const results = h("div", { class: "effects", role: "status" }, () => {
    const [progress, { passed, problems }] = [state.run?.progress, standing()];
    return [
      progress && remark(progress),
      passed && notice("info", `The cases of ${count(passed, "prompt")} passed.`),
      problems.length &&
        notice("error", h("strong", {}, "What did not pass"), boundedList(problems)),
    ];
  });
  const forgetRun = () => {
    subject();
    stop();
    state.run = undefined;
  };
  effect(results, forgetRun);
  whenRemoved(results, stop);
  const hidden = () => !plan() || !(untested().length || standing().passed);
  return h("untested-notice", { hidden }, known, tools, results);
}

/**
 * By name, why a new text is not known to pass its cases.
 * @param {Workspace} workspace @param {{name: string, draft: NewText}[]} drafts
 */
async function doubtsAbout(workspace, drafts) {
  /** @type {Map<string, string>} */
  const doubts = new Map();
  for (const { name, draft } of drafts) {
    const { value, error } = await attempt(standingOf(workspace, name, draft));
    if (!value) doubts.set(name, `its cases could not be looked up: ${error.message}`);
    else if (value.passed || !value.count) continue;
    else if (value.failures) doubts.set(name, `${count(value.failures, "case")} failed`);
    else if (value.errors) doubts.set(name, `${count(value.errors, "case")} could not be run`);
    else if (value.passed === false) doubts.set(name, "it failed its cases");
    else doubts.set(name, `${count(value.count, "case")} not run`);
  }
  return doubts;
}

/** @param {Call | undefined} call @param {Move} move */
function draftOf(call, { name }) {
  return call?.draftOf?.(name) ?? call?.draft;
}

/** @param {Workspace} workspace @param {Move} move @param {Call["draft"]} draft @param {GateRun} run */
function test({ client }, move, draft, run) {
  let [done, total] = [0, 0];
  /** @param {{suite?: {cases: unknown[]}, outcome?: unknown}} news */
  const onProgress = ({ suite, outcome }) => {
    total = suite?.cases.length ?? total;
    done += outcome ? 1 : 0;
    run.progress = `Running the cases of ${move.name}${total ? `: ${done} of ${total}` : ""}…`;
  };
  onProgress({});
  const options = { signal: run.stopper.signal, onProgress };
  // A version that the write would create has no number to ask for yet.
  return move.created
    ? client.test(move.name, { ...options, ...draft })
    : client.test(`${move.name}@${targetOf(move)}`, options);
}

/** @param {Verdict} verdict */
function problemsIn({ name, cases, outcomes }) {
  return outcomes
    .filter(({ status }) => status !== "passed")
    .map(({ case: index, status, reasons }) => {
      const what = status === "error" ? "could not be run" : "failed";
      return `${name}: “${cases[index].title}” ${what}: ${reasons.join("; ")}`;
    });
}
