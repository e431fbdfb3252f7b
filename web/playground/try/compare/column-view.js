// One column: a version or the draft, on a model, with what it is sent and what it answers.

import { hasFault } from "../../shared/arguments/argument-form.js";
import { h } from "../../shared/drawing/draw.js";
import { derived, effect } from "../../shared/drawing/reactive.js";
import { modelAnswer } from "../../shared/models/model-answer.js";
import { modelOptions, modelsOf } from "../../shared/models/model-controls.js";
import { conversation } from "../../shared/parts/conversation.js";
import {
  button,
  div,
  firstClickOnly,
  options,
  remark,
  select,
} from "../../shared/parts/elements.js";
import { Fetched } from "../../shared/state/fetched.js";
import { optionsOf, subjectChoices } from "../../shared/subjects/subjects.js";
import { exchangeSaver } from "../exchange-case.js";

/** @import { Json, Prompt, Result } from "../../../dist/client.js" */
/** @import { ArgumentForm } from "../../shared/arguments/argument-form.js" */
/** @import { Question } from "../../shared/models/exchange.js" */
/** @import { Selected } from "../../shared/state/selection.js" */
/** @import { Workspace } from "../../shared/state/workspace.js" */
/** @import { CallOptions, Subject } from "../../shared/subjects/subjects.js" */
/** @import { Column } from "./columns.js" */

/**
 * @param {Workspace} workspace @param {() => Selected} selected @param {Column} column
 * @param {object} board
 * @param {ArgumentForm} board.form
 * @param {() => number} board.number From 1.
 * @param {() => boolean} board.showsPrompts
 * @param {() => (() => void) | undefined} board.remover Missing for the last one left.
 */
export function columnView(workspace, selected, column, { form, number, showsPrompts, remover }) {
  const { exchange } = column;
  /** @type {() => Subject} */
  const subject = derived((last) => column.subjectIn(selected()) ?? last);
  /** @type {() => string | undefined} */
  const model = () => column.modelIn(workspace, selected(), rendering.shown()?.config);

  /** @type {Fetched<Subject, {prompt?: Prompt, options: CallOptions}>} */
  const source = new Fetched(workspace, {
    ask: () => ({
      inputs: subject(),
      subject: subject().key,
      epoch: workspace.revision,
      isHeld: !!subject().draft?.unapplied,
    }),
    load: (asked) => sourceOf(workspace, selected(), asked),
  });
  /** @type {Fetched<{name: string, options: CallOptions | undefined, values: Json}, Result>} */
  const rendering = new Fetched(workspace, {
    ask: () => {
      const [{ name, key }, found, failure] = [subject(), source.value(), source.error()];
      const inputs = { name, options: found?.options, values: form.values() };
      // The history can have a version a moment before this node serves it.
      const epoch = [workspace.revision, failure?.message];
      return { inputs, subject: key, epoch, isHeld: !found && !failure };
    },
    load: async ({ name, options, values }) => {
      if (!options) throw source.error();
      const { text, ...origin } = options;
      if (text === undefined) return workspace.client.get(name, values);
      const { result, error } = await workspace.client.preview(name, text, values, origin);
      return result ?? Promise.reject(error);
    },
  });

  /** @returns {Question} */
  const question = () => {
    const [{ name, version, draft }, found] = [subject(), source.value()];
    const { text: _, ...origin } = found?.options ?? {};
    const digest = source.state() === "loading" ? undefined : found?.prompt?.digest;
    const isRefused = rendering.isRefused();
    return { name, version, text: draft?.text, origin, values: form.values(), digest, isRefused };
  };
  const change = derived(() => {
    const isOtherModel = !!exchange.asked && exchange.picked !== model();
    return exchange.changeFrom(question()) ?? (isOtherModel ? "model" : undefined);
  });

  /** What was only the usual stays as it is shown. @param {{key?: string, model?: string}} picked */
  const pick = (picked) => Object.assign(column, { model: model() ?? "" }, picked);
  const keepChoice = () => pick({ key: subject().key });

  function head() {
    const [name, remove] = [`column ${number()}`, remover()];
    const versions = options(subjectChoices(selected()), subject().key);
    const named = (/** @type {string} */ what) => ({
      "aria-label": `${what} ${name}`,
      "data-key": what,
    });
    return [
      select((key) => pick({ key }), versions, { ...named("Version in"), class: "version" }),
      modelsOf(workspace).length &&
        select((model) => pick({ model }), modelOptions(workspace, model()), named("Model in")),
      remove && button("×", firstClickOnly(remove), { ...named("Remove"), class: "quiet remove" }),
    ];
  }

  const onSave = exchangeSaver(workspace, selected, form, rendering.value);
  const why = () => {
    const { name, message } = rendering.error() ?? {};
    if (name === "InvalidPrompt" && subject().draft)
      return `Fix the draft in Write first. ${message}`;
    return hasFault(form.values()) && form.advice();
  };
  const isPromptShown = () => showsPrompts() || !!rendering.error() || !!why();
  const isWaiting = () => !exchange.call && !isPromptShown();
  const element = h(
    "section",
    { class: "column", "aria-label": () => `Column ${number()}: ${subject().title}` },
    div("column-head", head),
    h("div", { hidden: () => !isPromptShown() }, conversation(rendering, why)),
    h(
      "div",
      {},
      h("div", { class: "awaited", hidden: () => !isWaiting() }, remark("Not run yet")),
      modelAnswer(workspace, exchange, change, { onSave, sharesReply: true }),
    ),
  );
  // A draft that has run and is then published stays, as its version.
  effect(
    element,
    () => exchange.asked && source.state() === "current" && !change() && keepChoice(),
  );
  return {
    element,
    exchange,
    rendering,
    model,
    change,
    declared: () => source.shown()?.prompt?.arguments,
    isListed: () => !!(source.value() || source.error()),
    canRun: () => !!source.value() && !rendering.isRefused() && !hasFault(form.values()),
    run() {
      keepChoice();
      exchange.start(question(), model());
    },
  };
}

/** @param {Workspace} workspace @param {Selected} selected @param {Subject} subject */
async function sourceOf(workspace, selected, subject) {
  const [{ client }, { name }] = [workspace, subject];
  // A Python function has no source.
  if (selected.prompt && !selected.prompt.path) return { prompt: selected.prompt, options: {} };
  const options = await optionsOf(workspace, subject);
  const { text, ...origin } = options;
  const asking = text === undefined ? client.source(name) : client.preview(name, text, {}, origin);
  return { prompt: /** @type {Prompt} */ ((await asking).prompt), options };
}
