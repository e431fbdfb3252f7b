// What the server makes of the text in the editor.

import { ArgumentForm } from "./argument-form.js";
import { Conversation } from "./conversation.js";
import { attempt, oneAtATime } from "./tasks.js";

/** @import { Problem } from "../client.js" */
/** @import { Workspace } from "./workspace.js" */

export class DraftPreview extends HTMLElement {
  #workspace;
  #name;
  #onProblems;
  #form;
  #conversation = new Conversation();
  /** @type {{text: string, base?: string}} */
  #draft = { text: "" };
  #shown = "";

  /** @param {Workspace} workspace @param {string} name @param {(problems: Problem[]) => void} onProblems */
  constructor(workspace, name, onProblems) {
    super();
    this.#workspace = workspace;
    this.#name = name;
    this.#onProblems = onProblems;
    this.#form = new ArgumentForm(name, this.#render);
    this.append(this.#form, this.#conversation);
  }

  /** @param {string} text @param {string | undefined} base */
  show(text, base) {
    const { client, revision } = this.#workspace;
    const state = `${client.state} ${revision} ${base} ${text}`;
    if (state === this.#shown) return;
    [this.#shown, this.#draft] = [state, { text, base }];
    this.#render();
  }

  /** @type {() => Promise<void>} */
  #render = oneAtATime(async () => {
    const [{ text, base }, values] = [this.#draft, this.#form.values];
    const asking = this.#workspace.client.preview(this.#name, text, values, { base });
    const { value, error } = await attempt(asking);
    this.#onProblems(value?.problems ?? error?.data?.problems ?? []);
    if (error) {
      const isBroken = error.name === "InvalidPrompt";
      return this.#conversation.fail(
        isBroken ? "Mend the draft's error to see the result." : error.message,
      );
    }
    this.#form.show(value.prompt.arguments);
    // Only now is it known which of the remembered inputs this text takes.
    if (JSON.stringify(values) !== JSON.stringify(this.#form.values)) return void this.#render();
    const isBesideField = this.#form.blame(value.error);
    if (value.result) this.#conversation.show(value.result);
    else
      this.#conversation.fail(
        isBesideField ? "Mend the marked argument to see the result." : `${value.error?.message}`,
      );
  });
}

customElements.define("draft-preview", DraftPreview);
