// The moves of a plan that have not passed their cases, and a button that runs those.

import { targetOf } from "./canary-steps.js";
import { button, count, h, notice, redraw } from "./dom.js";
import { boundedList } from "./plan-view.js";
import { attempt } from "./tasks.js";

/** @import { Move, Verdict } from "../dist/client.js" */
/** @import { Plan } from "./planned-write.js" */
/** @import { Workspace } from "./workspace.js" */
/** @typedef {{stop: AbortController, progress: string, passed: number, problems: string[]}} Run */

export class UntestedNotice extends HTMLElement {
  #workspace;
  /** @type {Plan | undefined} */
  #plan;
  /** What the run is about. Its results say nothing of other versions. */
  #subject = "";
  /** @type {Run | undefined} */
  #run;
  #reasons = h("div");
  #tools = h("div", { class: "tools" });
  #results = h("div", { class: "effects", role: "status" });
  #notice = notice("warning", this.#reasons, this.#tools);

  /** @param {Workspace} workspace */
  constructor(workspace) {
    super();
    this.#workspace = workspace;
    this.append(this.#notice, this.#results);
  }

  disconnectedCallback() {
    this.#run?.stop.abort();
  }

  /** @param {Plan | undefined} plan */
  show(plan) {
    this.#plan = plan;
    const targets = plan?.receipt.changes.map((move) => [move.name, targetOf(move)]);
    const subject = plan ? JSON.stringify([targets, plan.call.draft]) : this.#subject;
    if (subject !== this.#subject) {
      this.#run?.stop.abort();
      [this.#run, this.#subject] = [undefined, subject];
    }
    this.#draw();
  }

  get #untested() {
    return this.#plan?.receipt.changes.filter(({ untested }) => untested) ?? [];
  }

  #draw() {
    const reasons = this.#untested.map(({ name, untested }) => `${name}: ${untested}`);
    const { stop, progress = "", passed = 0, problems = [] } = this.#run ?? {};
    const isRunning = !!stop && !stop.signal.aborted;
    this.#notice.hidden = !reasons.length;
    this.hidden = !this.#plan || !(reasons.length || passed || problems.length);
    redraw(this.#reasons, reasons, () => [
      h("strong", {}, "What is untested"),
      boundedList(reasons),
    ]);
    redraw(this.#tools, isRunning, () =>
      isRunning
        ? button("Stop", () => stop.abort(), { "data-key": "run" })
        : button("Run the cases", () => this.#runAll(), { "data-key": "run" }),
    );
    redraw(this.#results, [progress, passed, problems], () => [
      progress && h("p", { class: "muted" }, progress),
      passed && notice("info", `The cases of ${count(passed, "prompt")} passed.`),
      problems.length &&
        notice("error", h("strong", {}, "What did not pass"), boundedList(problems)),
    ]);
  }

  /** One prompt at a time, since the server limits how many runs go at once. */
  async #runAll() {
    /** @type {Run} */
    const run = { stop: new AbortController(), progress: "", passed: 0, problems: [] };
    const [{ signal }, draft] = [run.stop, this.#plan?.call.draft];
    this.#run = run;
    for (const move of this.#untested) {
      const { value, error } = await attempt(this.#test(move, draft, run));
      if (signal.aborted) break;
      if (value?.status === "passed") run.passed++;
      else run.problems.push(...(value ? problemsIn(value) : [`${move.name}: ${error.message}`]));
    }
    run.progress = signal.aborted ? "Stopped before all the cases had run." : "";
    run.stop.abort();
    this.#draw();
    this.#results.scrollIntoView({ block: "nearest" });
    this.#workspace.noteVerdict();
  }

  /** @param {Move} move @param {Plan["call"]["draft"]} draft @param {Run} run */
  #test(move, draft, run) {
    let [done, total] = [0, 0];
    /** @param {{suite?: {cases: unknown[]}, outcome?: unknown}} news */
    const onProgress = ({ suite, outcome }) => {
      total = suite?.cases.length ?? total;
      done += outcome ? 1 : 0;
      run.progress = `Running the cases of ${move.name}${total ? `: ${done} of ${total}` : ""}…`;
      this.#draw();
    };
    onProgress({});
    const options = { signal: run.stop.signal, onProgress };
    // A version that the write would create has no number to ask for yet.
    return move.created
      ? this.#workspace.client.test(move.name, { ...options, ...draft })
      : this.#workspace.client.test(`${move.name}@${targetOf(move)}`, options);
  }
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

customElements.define("untested-notice", UntestedNotice);
