// Fill in a prompt, and see what a model would get and what it answers.

import { drawAbsence } from "./absence.js";
import { ArgumentForm } from "./argument-form.js";
import { copy } from "./clipboard.js";
import { Conversation } from "./conversation.js";
import { button, h, pane } from "./dom.js";
import { Fetched } from "./fetched.js";
import { ModelAnswer } from "./model-answer.js";
import { isRefused, RunBar } from "./run-bar.js";
import { askToSaveCase } from "./save-case.js";
import { SNIPPETS } from "./snippets.js";
import { attempt } from "./tasks.js";

/** @import { Argument, Json, Result } from "../dist/client.js" */
/** @import { Selected } from "./selection.js" */
/** @import { Example } from "./snippets.js" */
/** @import { Workspace } from "./workspace.js" */

export class TryView extends HTMLElement {
  #workspace;
  #form;
  /** @type {Fetched<{name: string, values: Json, digest: string}, Result>} */
  #rendering;
  #conversation = new Conversation();
  #absent = h("div");
  #columns;
  #copiers;
  #runBar;
  #saveCase = button("Save as a case…", () => this.#askToSave());
  #reference = "";
  #digest = "";
  /** @type {number | undefined} */
  #version;
  /** @type {Example | undefined} */
  #example;

  /** @param {Workspace} workspace @param {string} name */
  constructor(workspace, name) {
    super();
    this.#workspace = workspace;
    this.#form = new ArgumentForm(workspace, name, this.#draw, this.#complete);
    this.#rendering = new Fetched(
      workspace,
      ({ name, values }) => workspace.client.get(name, values),
      this.#draw,
    );
    this.#copiers = Object.entries(SNIPPETS).map(([kind, write]) =>
      button(kind, () => this.#example && copy(write(this.#example), `as ${kind}`), {
        "aria-label": `Copy as ${kind}`,
      }),
    );
    const copiers = h("div", { class: "segmented" }, this.#copiers);
    const tools = h("div", { class: "tools muted" }, "Copy as", copiers);
    const answer = new ModelAnswer(workspace);
    this.#runBar = new RunBar(workspace, [answer]);
    this.#columns = h(
      "div",
      { class: "columns narrow-first" },
      pane("Arguments", this.#saveCase, this.#form),
      pane("Conversation", tools, this.#conversation, this.#runBar, answer),
    );
    this.append(this.#absent, this.#columns);
  }

  /** @param {Selected} selected */
  update(selected) {
    const { name, at, prompt } = selected;
    this.#columns.hidden = !prompt;
    drawAbsence(this.#absent, this.#workspace, !prompt && selected);
    if (!prompt) return this.#runBar.stop();
    this.#reference = at === "production" ? name : `${name}@${at}`;
    this.#digest = prompt.digest;
    this.#version = prompt.version;
    this.#form.show(prompt.arguments);
    this.#draw();
  }

  #draw = () => {
    const { status, selection } = this.#workspace;
    const [name, { values, texts, files }] = [this.#reference, this.#form];
    this.#rendering.ask({ name, values, digest: this.#digest }, { subject: name });
    const result = selection.value && this.#rendering.value;
    this.#example = result && { name, texts, files, result, needsToken: status?.tokens };
    for (const copier of this.#copiers) copier.disabled = !result;
    const isBesideField = this.#form.blame(this.#rendering.error);
    const why = isBesideField && "Fix the marked argument to see the result.";
    this.#conversation.show(this.#rendering, why);
    const [digest, version] = [this.#digest, this.#version];
    const question = { name, values, digest, version, isRefused: isRefused(this.#rendering) };
    this.#runBar.show([question]);
    this.#saveCase.disabled = !selection.value || question.isRefused;
  };

  #askToSave() {
    const selected = this.#workspace.selection.value;
    if (selected) askToSaveCase(this.#workspace, selected, this.#form);
  }

  /** @param {Argument} argument @param {string} typed */
  #complete = async (argument, typed) => {
    const [workspace, { texts }] = [this.#workspace, this.#form];
    // Only a Python function can have values that its arguments do not list.
    if (!argument.suggestions && workspace.selection.shown?.prompt?.path) return [];
    if (!workspace.isConnected || workspace.sizeError(JSON.stringify([typed, texts]))) return [];
    const asking = workspace.client.complete(this.#reference, argument.name, typed, texts);
    return (await attempt(asking)).value ?? [];
  };
}

customElements.define("try-view", TryView);
