// Runs one prompt, or several side by side. The bar goes above their answers, and stays in view.

import { h } from "../drawing/draw.js";
import { derived, drawNow, effect, whenRemoved } from "../drawing/reactive.js";
import { modelAnswer } from "./model-answer.js";
import { chosenModel, modelPicker, runButton, whyNoModel, whyNoRuns } from "./model-controls.js";

/** @import { Workspace } from "../state/workspace.js" */
/** @import { Question } from "./model-answer.js" */

/**
 * Leaving the page stops the calls.
 * @param {Workspace} workspace @param {(() => Question)[]} questions
 * @param {() => boolean} [mustStop]
 * @returns The bar, and then an answer for each question.
 */
export function runBarAndAnswers(workspace, questions, mustStop) {
  const answers = questions.map((question) => modelAnswer(workspace, question, follow));
  const lack = () => whyNoRuns(workspace) ?? whyNoModel(workspace);
  const isRefused = derived(() => questions.some((question) => question().isRefused));

  function run() {
    for (const answer of answers) answer.ask(chosenModel(workspace));
    drawAndReveal();
  }

  function stop() {
    for (const answer of answers) answer.stop();
  }

  /** Follows a growing answer, unless the user has scrolled away from its end. */
  function follow() {
    if (!coveredAnswer()) drawAndReveal();
  }

  function drawAndReveal() {
    drawNow();
    coveredAnswer()?.scrollIntoView({ block: "end" });
  }

  /** The lowest answer whose end is below the part of the page that shows. @returns {HTMLElement | undefined} */
  function coveredAnswer() {
    const edge = visibleBottomOf(bar);
    const endOf = (/** @type {Element} */ answer) => answer.getBoundingClientRect().bottom;
    const covered = answers.map(({ element }) => element).filter((each) => endOf(each) > edge);
    return covered.sort((a, b) => endOf(b) - endOf(a))[0];
  }

  const bar = h("run-bar", { class: () => !!lack() && "lacking" }, () => {
    const why = lack();
    return [
      answers.some((answer) => answer.isRunning())
        ? runButton("Stop", stop, {})
        : runButton(questions.length > 1 ? "Run both" : "Run", run, {
            class: !why && "primary",
            disabled: !!why || !workspace.isConnected || isRefused(),
            "aria-describedby": why && "why-no-run",
          }),
      why ? h("p", { id: "why-no-run", class: "muted" }, why) : modelPicker(workspace),
    ];
  });
  effect(bar, () => mustStop?.() && stop());
  whenRemoved(bar, stop);
  return [bar, ...answers.map(({ element }) => element)];
}

/** Which ancestor scrolls depends on the window's width. @param {Element} element */
function visibleBottomOf(element) {
  let edge = innerHeight;
  for (let outer = element.parentElement; outer; outer = outer.parentElement) {
    if (getComputedStyle(outer).overflowY === "visible") continue;
    edge = Math.min(edge, outer.getBoundingClientRect().bottom);
  }
  return edge;
}
