// What every view that calls a model shows: the choice of model, Run or Stop, and what is lacking.

import { h } from "../drawing/draw.js";
import { observed } from "../drawing/reactive.js";
import { button, firstClickOnly, labelled, options, select } from "../parts/elements.js";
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

/** @param {Workspace} workspace @param {string | undefined} chosen */
export function modelOptions(workspace, chosen) {
  return options([["", "The prompt's default"], ...modelsOf(workspace)], chosen ?? "");
}

/** @param {Workspace} workspace */
export function modelPicker(workspace) {
  // Even one is a choice, since a prompt may name another.
  if (!modelsOf(workspace).length) return undefined;
  const choices = modelOptions(workspace, chosenModel(workspace));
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
  const advice = "This server has no model. Ask whoever runs it to start it with ";
  const key = [", and that provider's key in ", h("code", {}, "OPENAI_API_KEY"), " or "];
  const last = h("code", {}, "ANTHROPIC_API_KEY");
  return [advice, flag("openai"), " or ", flag("anthropic"), ...key, last, "."];
}

/** Run and Stop share a place, and the focus. @param {string} text @param {() => void} act @param {Attributes} more */
export function runButton(text, act, more) {
  return button(text, firstClickOnly(act), { "data-key": "run", ...more });
}
