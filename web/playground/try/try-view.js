// Fill in a prompt, and see what a model would get and what it answers.

import { ArgumentForm, hasFault } from "../shared/arguments/argument-form.js";
import { asText } from "../shared/arguments/inputs.js";
import { h } from "../shared/drawing/draw.js";
import { runBarAndAnswers } from "../shared/models/run-bar.js";
import { whyAbsent } from "../shared/parts/absence.js";
import { copy } from "../shared/parts/clipboard.js";
import { conversation } from "../shared/parts/conversation.js";
import { button, div, pane } from "../shared/parts/elements.js";
import { Fetched } from "../shared/state/fetched.js";
import { attempt } from "../shared/state/tasks.js";
import { exchangeSaver } from "./exchange-case.js";
import { askToSaveCase } from "./save-case.js";
import { SNIPPETS } from "./snippets.js";

/** @import { Argument } from "../../dist/client.js" */
/** @import { Selected } from "../shared/state/selection.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

/** @param {Workspace} workspace @param {() => Selected} selected */
export function tryView(workspace, selected) {
  const { selection } = workspace;
  const isAbsent = () => !selected().prompt;
  const reference = () => {
    const { name, at } = selected();
    return at === "production" ? name : `${name}@${at}`;
  };
  /** @type {ArgumentForm} */
  const form = new ArgumentForm(workspace, selected().name, {
    declared: () => selected().prompt?.arguments,
    error: () => rendering.error(),
    missing: () => rendering.shown()?.missing,
    complete,
  });
  const rendering = new Fetched(workspace, {
    ask: () => {
      const [name, { prompt }] = [reference(), selected()];
      return (
        prompt && { inputs: { name, values: form.values(), digest: prompt.digest }, subject: name }
      );
    },
    load: ({ name, values }) => workspace.client.get(name, values),
  });
  const isFaulty = () => hasFault(form.values());
  const result = () => (isFaulty() ? undefined : selection.value() && rendering.value());

  /** @param {Argument} argument @param {string} typed @returns {Promise<string[]>} */
  async function complete(argument, typed) {
    const texts = Object.fromEntries(
      Object.entries(form.texts()).map(([key, value]) => [key, asText(value)]),
    );
    // Only a Python function can have values that its arguments do not list.
    if (!argument.suggestions && selected().prompt?.path) return [];
    if (!workspace.isConnected || workspace.sizeError(JSON.stringify([typed, texts]))) return [];
    const asking = workspace.client.complete(reference(), argument.name, typed, texts);
    return (await attempt(asking)).value ?? [];
  }

  const copiers = Object.entries(SNIPPETS).map(([kind, write]) => {
    const copyIt = () => {
      const [shown, needsToken] = [result(), workspace.status?.tokens];
      const call = { name: reference(), texts: form.texts(), files: form.files(), needsToken };
      if (shown) copy(write({ ...call, result: shown }), `as ${kind}`);
    };
    return button(kind, copyIt, { "aria-label": `Copy as ${kind}`, disabled: () => !result() });
  });
  const tools = div("tools muted", "Copy as", div("segmented", copiers));
  const saveInputs = () =>
    askToSaveCase(workspace, selected(), { vars: form.data(), files: Object.keys(form.files()) });
  const saveCase = button("Save as a case…", saveInputs, {
    disabled: () => !selection.value() || rendering.isRefused() || isFaulty(),
  });
  const question = () => {
    const { digest, version } = selected().prompt ?? {};
    const isRefused = rendering.isRefused();
    return { name: reference(), values: form.values(), digest, version, isRefused };
  };
  const onSave = exchangeSaver(workspace, selected, form, result);
  const run = runBarAndAnswers(workspace, [question], isAbsent, onSave);
  return h(
    "try-view",
    {},
    h("div", {}, () => isAbsent() && whyAbsent(workspace, selected())),
    h(
      "div",
      { class: "columns narrow-first", hidden: isAbsent },
      pane("Arguments", saveCase, form.element),
      pane("Conversation", tools, conversation(rendering, form.advice), run),
    ),
  );
}
