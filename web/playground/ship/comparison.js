// Two versions of a prompt: their diff, and both rendered and answered on the same inputs.

import { ArgumentForm } from "../shared/arguments/argument-form.js";
import { h } from "../shared/drawing/draw.js";
import { derived } from "../shared/drawing/reactive.js";
import { runBarAndAnswers } from "../shared/models/run-bar.js";
import { conversation } from "../shared/parts/conversation.js";
import { diffView } from "../shared/parts/diff-view.js";
import { div, labelled, notice, options, pane, select } from "../shared/parts/elements.js";
import { fetchedView } from "../shared/parts/fetched-view.js";
import { Fetched } from "../shared/state/fetched.js";
import { versionChoices } from "../shared/writes/labels.js";
import { notesView } from "../shared/writes/plan-view.js";

/** @import { Argument, Json } from "../../dist/client.js" */
/** @import { FileDiff } from "../shared/parts/diff-view.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */
/** @typedef {{breaks: string[], notes: string[], files: FileDiff[], declared: Argument[]}} Compared */

/**
 * @param {Workspace} workspace @param {string} name @param {() => Json} history
 * @param {{versions?: number[]}} choice Observed: the two that the user has picked, if any.
 */
export function comparison(workspace, name, history, choice) {
  const versions = derived(() => {
    const { newest, labels } = history();
    const { production = newest } = labels;
    const usual = [production < newest ? production : Math.max(newest - 1, 1), newest];
    return (choice.versions ?? usual).map((version) => Math.min(version, newest));
  });
  /** @param {number} side */
  const referenceOf = (side) => `${name}@${versions()[side]}`;
  const isArchived = () => !history().labels.latest;
  const difference = new Fetched(workspace, {
    ask: () => ({ inputs: { references: [0, 1].map(referenceOf), resets: workspace.resets } }),
    load: ({ references }) => compare(workspace, references),
  });
  /** @type {ArgumentForm} */
  const form = new ArgumentForm(workspace, name, {
    declared: () => difference.shown()?.declared,
    error: () => sides.map(({ rendering }) => rendering.error()).find(Boolean),
  });

  const sides = ["From", "To"].map((title, side) => {
    const rendering = new Fetched(workspace, {
      ask: () => {
        const [reference, { resets }] = [referenceOf(side), workspace];
        const inputs = { reference, values: form.values(), resets };
        // The history can have a version a moment before this node serves it.
        const epoch = [isArchived(), workspace.revision];
        return { inputs, subject: `${reference} ${resets}`, epoch };
      },
      load: ({ reference, values }) => workspace.client.get(reference, values),
    });
    const choose = (/** @type {string} */ value) => {
      choice.versions = versions().with(side, Number(value));
    };
    const choices = () => options(versionChoices(history()), String(versions()[side]));
    const why = () => isArchived() && "An archived prompt is not rendered.";
    const heading = h("h3", {}, () => `Version ${versions()[side]}`);
    const question = () => ({
      name: referenceOf(side),
      version: versions()[side],
      values: form.values(),
      digest: rendering.value()?.digest,
      isRefused: rendering.isRefused(),
    });
    const element = h("div", {}, heading, conversation(rendering, why));
    return { rendering, question, element, picker: labelled(title, select(choose, choices)) };
  });

  const diff = h("div", {}, () => {
    const { breaks, notes, files } = difference.shown() ?? {};
    const warning = breaks?.length && `This would break callers: ${breaks.join("; ")}`;
    return div(
      "effects",
      warning && notice("warning", warning),
      notesView(notes),
      files && diffView(files),
    );
  });
  const [pickers, rendered] = [sides.map((each) => each.picker), sides.map((each) => each.element)];
  const [bar, ...answers] = runBarAndAnswers(
    workspace,
    sides.map((each) => each.question),
  );
  return h(
    "version-comparison",
    {},
    pane("Compare", div("tools", pickers), fetchedView(difference, diff)),
    pane("Side by side", null, [
      form.element,
      div("sides", rendered),
      bar,
      div("answers", answers),
    ]),
  );
}

/** @param {Workspace} workspace @param {string[]} references @returns {Promise<Compared>} */
async function compare({ client }, [from, to]) {
  const [{ breaks, notes, files }, ...sources] = await Promise.all([
    client.diff(from, to),
    client.source(from),
    client.source(to),
  ]);
  /** @type {Argument[]} */
  const all = sources.flatMap(({ prompt }) => prompt.arguments);
  return {
    breaks,
    notes,
    files,
    declared: [...new Map(all.map((each) => [each.name, each])).values()],
  };
}
