// Runs a prompt. The bar goes above its answer, and stays in view.

import { hasFault } from "../arguments/argument-form.js";
import { h } from "../drawing/draw.js";
import { derived, drawNow, effect, whenRemoved } from "../drawing/reactive.js";
import { Exchange } from "./exchange.js";
import { modelAnswer } from "./model-answer.js";
import { chosenModel, modelPicker, runButton, whyNoModel, whyNoRuns } from "./model-controls.js";

/** @import { Content } from "../drawing/draw.js" */
/** @import { Workspace } from "../state/workspace.js" */
/** @import { Question } from "./exchange.js" */
/** @import { Saver } from "./model-answer.js" */

/**
 * Leaving the page stops the calls.
 * @param {Workspace} workspace @param {(() => Question)[]} questions
 * @param {() => boolean} [mustStop] @param {Saver} [onSave]
 * @returns The bar, and then an answer for each question.
 */
export function runBarAndAnswers(workspace, questions, mustStop, onSave) {
  const exchanges = questions.map(() => new Exchange(workspace));
  const answers = exchanges.map((exchange, at) => {
    exchange.onGrowth = follow;
    return modelAnswer(workspace, exchange, () => exchange.changeFrom(questions[at]()), { onSave });
  });

  function run() {
    for (const [at, each] of exchanges.entries())
      each.start(questions[at](), chosenModel(workspace));
    drawAndReveal();
  }

  /** Follows a growing answer, unless the user has scrolled away from its end. */
  function follow() {
    if (!coveredAnswer()) drawAndReveal();
  }

  function drawAndReveal() {
    drawNow();
    coveredAnswer()?.scrollIntoView({ block: "end" });
  }

  /** One whose end is below the part of the page that shows. @returns {HTMLElement | undefined} */
  function coveredAnswer() {
    const edge = visibleBottomOf(bar);
    return answers.findLast((each) => each.getBoundingClientRect().bottom > edge);
  }

  const bar = runBar(workspace, () => exchanges, {
    verb: () => "Run",
    run,
    isRefused: derived(() => questions.some((each) => each().isRefused || hasFault(each().values))),
    tools: () => modelPicker(workspace),
  });
  effect(bar, () => mustStop?.() && stopAll(exchanges));
  return [bar, ...answers];
}

/**
 * Run or Stop, or else what is lacking. The calls stop when it leaves the page.
 * @param {Workspace} workspace @param {() => Exchange[]} exchanges
 * @param {{verb: () => string, run: () => void, isRefused: () => boolean, tools?: () => Content}} parts
 */
export function runBar(workspace, exchanges, { verb, run, isRefused, tools }) {
  const lack = () => whyNoRuns(workspace) ?? whyNoModel(workspace);
  const stop = () => stopAll(exchanges());
  const isRunning = () => exchanges().some((each) => each.isRunning);
  const look = () => (lack() ? "lacking" : isRunning() && "running");
  const bar = h("run-bar", { class: look }, () => {
    const why = lack();
    const control = isRunning()
      ? runButton("Stop", stop, {})
      : runButton(verb(), run, {
          class: !why && "primary",
          disabled: !!why || !workspace.isConnected || isRefused(),
          "aria-describedby": why && "why-no-run",
        });
    return [control, why ? h("p", { id: "why-no-run", class: "muted" }, why) : tools?.()].flat();
  });
  whenRemoved(bar, stop);
  return bar;
}

/** @param {Exchange[]} exchanges */
function stopAll(exchanges) {
  for (const exchange of exchanges) exchange.stop();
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
