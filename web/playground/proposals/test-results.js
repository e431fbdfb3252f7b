// How both sides of a move did on the new version's cases. The server compares them.

import { h } from "../shared/drawing/draw.js";
import { observed, whenRemoved } from "../shared/drawing/reactive.js";
import { casesView, figuresView } from "../shared/models/compared-cases.js";
import { runButton, whyNoRuns } from "../shared/models/model-controls.js";
import { badge, count, div, muted, notice, timeView } from "../shared/parts/elements.js";
import { fetchedView } from "../shared/parts/fetched-view.js";
import { person } from "../shared/proposals/proposal-parts.js";
import { Fetched } from "../shared/state/fetched.js";
import { attempt } from "../shared/state/tasks.js";

/** @import { ListedSuite } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { Compared } from "../shared/models/compared-cases.js" */
/** @typedef {{name: string, before?: number, after?: number}} Sides */
/** @typedef {{stopper: AbortController, version?: number, done: number}} Run */

/** @param {Workspace} workspace @param {() => Sides} sides @param {() => ListedSuite[]} suites */
export function testResults(workspace, sides, suites) {
  /** @type {Fetched<Sides, Compared>} */
  const compared = new Fetched(workspace, {
    ask: () => suites().length > 0 && { inputs: sides(), epoch: [suites(), workspace.verdicts] },
    load: async ({ name, before, after }) => {
      const against = before ? `${name}@${before}` : undefined;
      return /** @type {Compared} */ (
        await workspace.client.comparison(`${name}@${after}`, against)
      );
    },
  });
  /** @type {{run?: Run, problem?: string}} */
  const state = observed({ run: undefined, problem: undefined });

  /** @param {number | undefined} version */
  async function run(version) {
    const [{ name, after }, stopper] = [sides(), new AbortController()];
    [state.run, state.problem] = [{ stopper, version, done: 0 }, undefined];
    const { value, error } = await attempt(
      workspace.client.test(`${name}@${version}`, {
        casesOf: `${name}@${after}`,
        reuse: true,
        signal: stopper.signal,
        onProgress: ({ outcome }) => {
          if (outcome && state.run) state.run = { ...state.run, done: state.run.done + 1 };
        },
      }),
    );
    // A provider's error is not stored, so only this run can tell of it.
    const unjudged = value?.outcomes.find(
      ({ status, byPrompt }) => status === "error" && !byPrompt,
    );
    const why = stopper.signal.aborted ? undefined : (error?.message ?? unjudged?.reasons[0]);
    [state.run, state.problem] = [undefined, why && `Not all were judged on v${version}: ${why}`];
    workspace.verdicts++;
  }

  /** @param {number | undefined} version @param {Compared["after"]} side */
  function sideView(version, side) {
    const suite = suites().find((each) => each.version === version);
    const [{ verdict } = {}, isRunning] = [suite, state.run?.version === version];
    // The gate needs a verdict even for cases that ask no model.
    const isWanted = side?.unrun || (suite && !verdict && version === sides().after);
    const [text, act] = isRunning
      ? ["Stop", () => state.run?.stopper.abort()]
      : [`Run v${version}`, () => run(version)];
    const disabled =
      !isRunning && (!!state.run || !!whyNoRuns(workspace) || !workspace.isConnected);
    return h(
      "li",
      { class: "tools", "data-key": version },
      h("b", { class: "versions" }, `v${version}`),
      verdict && (verdict.passed ? badge("Passed", "good") : badge("Failed", "bad")),
      side?.model && badge(side.model),
      side?.unrun && badge(`${count(side.unrun, "case")} not run`, "warn"),
      (isRunning || isWanted) && runButton(text, act, { disabled, title: whyNoRuns(workspace) }),
      isRunning && muted(`${state.run?.done} done…`),
      verdict && muted("run by ", person(verdict.author), " · ", timeView(verdict.time)),
      !verdict && muted(suite ? "Its own cases have no verdict." : "It has no cases of its own."),
      suite?.warning && muted(suite.warning),
    );
  }

  const content = div("effects", () => {
    const [shown, { before, after }] = [compared.shown(), sides()];
    if (!shown) return undefined;
    const both = [before && sideView(before, shown.before), sideView(after, shown.after)];
    return [
      h("ul", { class: "sides" }, both),
      figuresView(shown, [`v${before}`, `v${after}`]),
      ...casesView(shown),
    ];
  });
  const problem = h(
    "div",
    { role: "alert" },
    () => state.problem && notice("error", state.problem),
  );
  whenRemoved(problem, () => state.run?.stopper.abort());
  return h(
    "test-results",
    {},
    h("h4", {}, "Tests"),
    h("p", { class: "muted", hidden: () => suites().length > 0 }, "There are no cases."),
    fetchedView(compared, content, { hidden: () => !suites().length }),
    problem,
  );
}
