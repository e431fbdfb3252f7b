// Two versions of a prompt: their diff, and both rendered on the same inputs.

import { ArgumentForm } from "./argument-form.js";
import { Conversation } from "./conversation.js";
import { diffView } from "./diff-view.js";
import { fill, h, labelled, notice, options, pane, redraw } from "./dom.js";
import { attempt, oneAtATime } from "./tasks.js";

/** @import { Argument } from "../client.js" */
/** @import { Workspace } from "./workspace.js" */

export class Comparison extends HTMLElement {
  #workspace;
  #name;
  #form;
  #diff = h("div");
  #sides = [0, 1].map(() => ({
    select: h("select"),
    title: h("h3"),
    conversation: new Conversation(),
  }));
  #isChosen = false;
  #shown = "";

  /** @param {Workspace} workspace @param {string} name */
  constructor(workspace, name) {
    super();
    this.#workspace = workspace;
    this.#name = name;
    this.#form = new ArgumentForm(name, this.#render);
    const [before, after] = this.#sides;
    const oninput = () => this.choose(Number(before.select.value), Number(after.select.value));
    const pickers = h(
      "div",
      { class: "tools", oninput },
      labelled("From", before.select),
      labelled("To", after.select),
    );
    const sides = this.#sides.map(({ title, conversation }) => h("div", {}, title, conversation));
    this.append(
      pane("Compare", pickers, this.#diff),
      pane("Side by side", null, this.#form, h("div", { class: "sides" }, sides)),
    );
  }

  /** @param {number} newest @param {Record<string, number>} labels */
  offer(newest, labels) {
    /** @type {[string, string][]} */
    const choices = versionChoices(newest, labels);
    const { production = newest } = labels;
    const defaults = [production < newest ? production : Math.max(newest - 1, 1), newest];
    this.#sides.forEach(({ select }, side) => {
      redraw(select, choices, () =>
        options(choices, this.#isChosen ? select.value : String(defaults[side])),
      );
    });
    this.#compare();
  }

  /** @param {...number} versions */
  choose(...versions) {
    this.#isChosen = true;
    for (const [side, { select }] of this.#sides.entries()) select.value = String(versions[side]);
    this.#compare();
  }

  get #references() {
    return this.#sides.map(({ select }) => `${this.#name}@${select.value}`);
  }

  #compare = oneAtATime(async () => {
    const { client, resets, prompts } = this.#workspace;
    const [from, to] = this.#references;
    const state = `${from} ${to} ${resets} ${prompts?.has(this.#name)}`;
    if (state === this.#shown) return;
    const asking = Promise.all([client.diff(from, to), client.source(from), client.source(to)]);
    const { value, error } = await attempt(asking);
    this.#shown = value ? state : "";
    if (error) return fill(this.#diff, notice("error", error.message));
    const [diff, ...sources] = value;
    const breaks = diff.breaks.join("; ");
    fill(this.#diff, [
      breaks && notice("warning", `This would break callers: ${breaks}`),
      diffView(diff),
    ]);
    /** @type {Argument[]} */
    const declared = sources.flatMap(({ prompt }) => prompt.arguments);
    this.#form.show([...new Map(declared.map((each) => [each.name, each])).values()]);
    this.#render();
  });

  #render = oneAtATime(async () => {
    const references = this.#references;
    const asking = this.#workspace.client.batch(
      references.map((each) => [each, this.#form.values]),
    );
    const { value, error } = await attempt(asking);
    const outcomes = value ?? [error, error];
    this.#form.blame(outcomes.find((outcome) => outcome instanceof Error));
    for (const [side, { title, conversation }] of this.#sides.entries()) {
      const outcome = outcomes[side];
      title.textContent = `Version ${references[side].split("@")[1]}`;
      if (outcome instanceof Error) conversation.fail(outcome.message);
      else conversation.show(outcome);
    }
  });
}

/** @param {number} newest @param {Record<string, number>} labels @returns {[string, string][]} */
export function versionChoices(newest, labels) {
  return Array.from({ length: newest }, (_, index) => {
    const version = newest - index;
    const here = Object.keys(labels).filter(
      (label) => labels[label] === version && label !== "latest",
    );
    return [String(version), [`v${version}`, ...here.sort()].join(" · ")];
  });
}

customElements.define("version-comparison", Comparison);
