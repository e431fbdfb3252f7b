// Two versions of a prompt: their diff, and both rendered and answered on the same inputs.

import { ArgumentForm } from "./argument-form.js";
import { Conversation } from "./conversation.js";
import { diffView } from "./diff-view.js";
import { h, labelled, notice, options, pane, redraw } from "./dom.js";
import { Fetched } from "./fetched.js";
import { FetchedView } from "./fetched-view.js";
import { versionChoices } from "./labels.js";
import { ModelAnswer } from "./model-answer.js";
import { isRefused, RunBar } from "./run-bar.js";

/** @import { Argument, Json, Result } from "../dist/client.js" */
/** @import { Workspace } from "./workspace.js" */
/** @typedef {{breaks: string[], files: {path: string, diff: string}[], declared: Argument[]}} Difference */

export class Comparison extends HTMLElement {
  #workspace;
  #name;
  #form;
  #sides;
  #runBar;
  /** @type {Fetched<{references: string[], resets: number}, Difference>} */
  #difference;
  #diff = h("div");
  #diffView = new FetchedView(this.#diff);
  #isChosen = false;
  #isArchived = false;

  /** @param {Workspace} workspace @param {string} name */
  constructor(workspace, name) {
    super();
    this.#workspace = workspace;
    this.#name = name;
    this.#form = new ArgumentForm(workspace, name, this.#draw);
    this.#difference = new Fetched(
      workspace,
      ({ references }) => compare(workspace, references),
      this.#draw,
    );
    this.#sides = [0, 1].map(() => ({
      select: h("select"),
      title: h("h3"),
      conversation: new Conversation(),
      answer: new ModelAnswer(workspace),
      /** @type {Fetched<{reference: string, values: Json, resets: number}, Result>} */
      rendering: new Fetched(
        workspace,
        ({ reference, values }) => workspace.client.get(reference, values),
        this.#draw,
      ),
    }));
    const [before, after] = this.#sides;
    const oninput = () => this.choose(Number(before.select.value), Number(after.select.value));
    const pickers = h(
      "div",
      { class: "tools", oninput },
      labelled("From", before.select),
      labelled("To", after.select),
    );
    const sides = this.#sides.map(({ title, conversation }) => h("div", {}, title, conversation));
    const answers = this.#sides.map(({ answer }) => answer);
    this.#runBar = new RunBar(workspace, answers);
    this.append(
      pane("Compare", pickers, this.#diffView),
      pane(
        "Side by side",
        null,
        this.#form,
        h("div", { class: "sides" }, sides),
        this.#runBar,
        h("div", { class: "answers" }, answers),
      ),
    );
  }

  /** The version on the right, if the user has picked one. */
  get chosen() {
    return this.#isChosen ? Number(this.#sides[1].select.value) : undefined;
  }

  /** @param {Json} history */
  offer(history) {
    const { newest, labels } = history;
    const choices = versionChoices(history);
    const { production = newest } = labels;
    const defaults = [production < newest ? production : Math.max(newest - 1, 1), newest];
    this.#isArchived = !labels.latest;
    this.#sides.forEach(({ select }, side) => {
      redraw(select, choices, () =>
        options(choices, this.#isChosen ? select.value : String(defaults[side])),
      );
    });
    this.#draw();
  }

  /** @param {...number} versions */
  choose(...versions) {
    this.#isChosen = true;
    for (const [side, { select }] of this.#sides.entries()) select.value = String(versions[side]);
    this.#draw();
  }

  #draw = () => {
    const { resets } = this.#workspace;
    const references = this.#sides.map(({ select }) => `${this.#name}@${select.value}`);
    this.#difference.ask({ references, resets });
    this.#diffView.show(this.#difference);
    const { breaks, files, declared } = this.#difference.shown ?? {};
    redraw(this.#diff, [breaks, files], () => [
      breaks?.length && notice("warning", `This would break callers: ${breaks.join("; ")}`),
      files && diffView(files),
    ]);
    if (declared) this.#form.show(declared);

    const { values } = this.#form;
    for (const [side, { select, title, conversation, rendering }] of this.#sides.entries()) {
      const reference = references[side];
      const about = { subject: `${reference} ${resets}`, epoch: this.#isArchived };
      rendering.ask({ reference, values, resets }, about);
      title.textContent = `Version ${select.value}`;
      conversation.show(rendering, this.#isArchived && "An archived prompt is not rendered.");
    }
    this.#form.blame(this.#sides.map(({ rendering }) => rendering.error).find(Boolean));
    const questions = this.#sides.map(({ select, rendering }, side) => ({
      name: references[side],
      version: Number(select.value),
      values,
      digest: rendering.value?.digest,
      isRefused: isRefused(rendering),
    }));
    this.#runBar.show(questions);
  };
}

/** @param {Workspace} workspace @param {string[]} references @returns {Promise<Difference>} */
async function compare({ client }, [from, to]) {
  const asking = [client.diff(from, to), client.source(from), client.source(to)];
  const [{ breaks, files }, ...sources] = await Promise.all(asking);
  /** @type {Argument[]} */
  const all = sources.flatMap(({ prompt }) => prompt.arguments);
  return { breaks, files, declared: [...new Map(all.map((each) => [each.name, each])).values()] };
}

customElements.define("version-comparison", Comparison);
