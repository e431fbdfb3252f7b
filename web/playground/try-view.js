// Fill in a prompt, and see what a model would get.

import { ArgumentForm } from "./argument-form.js";
import { copy } from "./clipboard.js";
import { Conversation } from "./conversation.js";
import { button, emptyState, h, pane, redraw } from "./dom.js";
import { loadDraft } from "./drafts.js";
import { linkTo } from "./route.js";
import { SNIPPETS } from "./snippets.js";
import { attempt, oneAtATime } from "./tasks.js";

/** @import { Argument } from "../client.js" */
/** @import { Example } from "./snippets.js" */
/** @import { Selected, Workspace } from "./workspace.js" */

export class TryView extends HTMLElement {
  #workspace;
  #form;
  #conversation = new Conversation();
  #absent = h("div");
  #columns;
  #copiers;
  #reference = "";
  #rendered = "";
  /** @type {Example | undefined} */
  #example;

  /** @param {Workspace} workspace @param {string} name */
  constructor(workspace, name) {
    super();
    this.#workspace = workspace;
    this.#form = new ArgumentForm(name, this.#render, this.#complete);
    this.#copiers = Object.entries(SNIPPETS).map(([kind, write]) =>
      button(kind, () => this.#example && copy(write(this.#example), `as ${kind}`), {
        "aria-label": `Copy as ${kind}`,
      }),
    );
    const copiers = h("div", { class: "segmented" }, this.#copiers);
    const tools = h("div", { class: "tools muted" }, "Copy as", copiers);
    this.#columns = h(
      "div",
      { class: "columns narrow-first" },
      pane("Arguments", null, this.#form),
      pane("Conversation", tools, this.#conversation),
    );
    this.append(this.#absent, this.#columns);
  }

  /** @param {Selected} selected */
  update(selected) {
    const { name, at, prompt, history } = selected;
    this.#columns.hidden = !prompt;
    redraw(this.#absent, [!prompt, at, history?.labels], () => !prompt && absence(selected));
    if (!prompt) return;
    this.#reference = at === "production" ? name : `${name}@${at}`;
    this.#form.show(prompt.arguments);
    const state = `${this.#reference} ${prompt.digest} ${this.#workspace.client.state}`;
    if (state !== this.#rendered) this.#render();
    this.#rendered = state;
  }

  #render = oneAtATime(async () => {
    const { client, status } = this.#workspace;
    const [name, values] = [this.#reference, this.#form.values];
    const { value: result, error } = await attempt(client.get(name, values));
    const isBesideField = this.#form.blame(error);
    this.#example = result && { name, values, result, needsToken: status?.tokens };
    for (const copier of this.#copiers) copier.disabled = !result;
    if (result) this.#conversation.show(result);
    else
      this.#conversation.fail(
        isBesideField ? "Mend the marked argument to see the result." : error.message,
      );
  });

  /** @param {Argument} argument @param {string} typed */
  #complete = async (argument, typed) => {
    const { client, selected } = this.#workspace;
    // Only a Python function can have values that its arguments do not list.
    if (!argument.suggestions && selected?.prompt?.path) return [];
    const asking = client.complete(this.#reference, argument.name, typed, this.#form.values);
    return (await attempt(asking)).value ?? [];
  };
}

/** @param {Selected} selected */
export function absence({ name, at, history }) {
  /** @param {string} view @param {string} text */
  const link = (view, text) => h("a", { href: linkTo({ view, at: "" }) }, text);
  if (history?.labels.latest) {
    return emptyState(
      `Nothing is at ${at}`,
      h("p", {}, "Pick another label above, or ", link("ship", "promote a version"), "."),
    );
  }
  if (history) {
    return emptyState(
      "This prompt is archived",
      h("p", {}, "It is not served. To bring it back, ", link("ship", "promote a version"), "."),
    );
  }
  if (loadDraft(name)) {
    return emptyState(
      "This prompt is only a draft",
      h("p", {}, "It is not served yet. ", link("write", "Go on writing"), "."),
    );
  }
  return emptyState(
    "There is no such prompt",
    h("p", {}, "It may have been renamed or removed. Pick another from the list."),
  );
}

customElements.define("try-view", TryView);
