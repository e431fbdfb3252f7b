// What every view that calls a model shows: the choice of model, Run or Stop, and what is lacking.

import { h } from "../drawing/draw.js";
import { observed } from "../drawing/reactive.js";
import { button, labelled, options, select } from "../parts/elements.js";
import { recall, remember } from "../state/storage.js";

/** @import { Attributes, Child } from "../drawing/draw.js" */
/** @import { Workspace } from "../state/workspace.js" */

const choice = observed({ model: recall("model") });

/** @param {Workspace} workspace @returns {string[]} */
export function modelsOf({ status }) {
  return status?.models ?? [];
}

/** Undefined leaves it to the server. @param {Workspace} workspace */
export function chosenModel(workspace) {
  return modelsOf(workspace).find((each) => each === choice.model);
}

/** @param {Workspace} workspace */
export function modelPicker(workspace) {
  const models = modelsOf(workspace);
  // Even one is a choice, since a prompt may name another.
  if (!models.length) return undefined;
  const choices = options([["", "The prompt's default"], ...models], chosenModel(workspace) ?? "");
  const choose = (/** @type {string} */ model) => {
    choice.model = model;
    remember("model", model);
  };
  return labelled("Model", select(choose, choices, { "data-key": "model" }));
}

/** Why this user can run nothing here, not even a case that needs no model. @param {Workspace} workspace */
export function whyNoRuns(workspace) {
  const reason = workspace.whyNot("write");
  return reason && `Running ${reason}`;
}

/** @param {Workspace} workspace @returns {Child[] | undefined} */
export function whyNoModel(workspace) {
  if (modelsOf(workspace).length) return undefined;
  const flag = (/** @type {string} */ provider) => h("code", {}, `--model ${provider}:NAME`);
  const advice = "This server has no model. To add one, start it with ";
  return [advice, flag("openai"), " or ", flag("anthropic"), "."];
}

/** Run and Stop share a place, and the focus. @param {string} text @param {() => void} act @param {Attributes} more */
export function runButton(text, act, more) {
  // A double click would otherwise stop what it began, or begin again what it stopped.
  return button(text, ({ detail }) => detail < 2 && act(), { "data-key": "run", ...more });
}
