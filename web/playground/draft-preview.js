// What the server makes of the text in the editor.

import { WsserverError } from "../dist/client.js";
import { ArgumentForm } from "./argument-form.js";
import { Conversation } from "./conversation.js";
import { Fetched } from "./fetched.js";
import { ModelAnswer } from "./model-answer.js";
import { isRefused, RunBar } from "./run-bar.js";

/** @import { Json, Problem, Prompt, Result } from "../dist/client.js" */
/** @import { Workspace } from "./workspace.js" */
/** @typedef {{base?: string, label?: string, preferLabel?: boolean}} Origin Of the partials. */

export class DraftPreview extends HTMLElement {
  /** @type {Problem[]} While the next are loading, these are the last text's. */
  problems = [];
  #workspace;
  #name;
  #form;
  #runBar;
  /** @type {Fetched<{text: string, values: Json, origin: Origin}, Result & {prompt: Prompt, problems: Problem[]}>} */
  #rendering;
  #conversation = new Conversation();

  /** @param {Workspace} workspace @param {string} name @param {() => void} onChange It calls `show`. */
  constructor(workspace, name, onChange) {
    super();
    this.#workspace = workspace;
    this.#name = name;
    this.#form = new ArgumentForm(workspace, name, onChange);
    this.#rendering = new Fetched(
      workspace,
      async ({ text, values, origin }) => {
        const { result, error, ...found } = await workspace.client.preview(
          name,
          text,
          values,
          origin,
        );
        if (result) return { ...result, ...found };
        const { code, message, data, name: kind } = /** @type {WsserverError} */ (error);
        throw new WsserverError({ code, message, kind, data: { ...data, ...found } });
      },
      onChange,
    );
    const answer = new ModelAnswer(workspace);
    this.#runBar = new RunBar(workspace, [answer]);
    this.append(this.#form, this.#conversation, this.#runBar, answer);
  }

  stopRun() {
    this.#runBar.stop();
  }

  /** Whether the server has refused the present text. */
  get isBroken() {
    return this.#rendering.error?.name === "InvalidPrompt";
  }

  /** @param {string} text @param {Origin} origin */
  show(text, origin) {
    const rendering = this.#rendering;
    // First, as the last answer says which of the remembered inputs the text takes.
    const prompt = (rendering.value ?? rendering.error?.data)?.prompt;
    if (prompt) this.#form.show(prompt.arguments);
    const about = { subject: origin.label ?? "", epoch: this.#workspace.revision };
    const { values } = this.#form;
    rendering.ask({ text, values, origin }, about);

    const { state, value, error } = rendering;
    if (state !== "loading") this.problems = (value ?? error?.data)?.problems ?? [];
    const field = this.#form.blame(error) && "Fix the marked argument to see the result.";
    const why = this.isBroken ? "Fix the draft's error to see the result." : field;
    this.#conversation.show(rendering, why);
    const digest = state === "loading" ? undefined : value?.prompt.digest;
    this.#runBar.show([
      { name: this.#name, text, origin, values, digest, isRefused: isRefused(rendering) },
    ]);
  }
}

customElements.define("draft-preview", DraftPreview);
