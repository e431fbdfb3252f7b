// A conversation with a model: its answer to a prompt, and to whatever it is told after that.

import { isSame, observed } from "../drawing/reactive.js";
import { ModelCall, throttled } from "./model-call.js";

/** @import { Answer, DraftOptions, Json } from "../../../dist/client.js" */
/** @import { Workspace } from "../state/workspace.js" */

/**
 * @typedef {object} Question What Run would ask now.
 * @property {string} name A reference, or with a draft a name.
 * @property {Json} values
 * @property {number} [version]
 * @property {string} [text] A draft.
 * @property {DraftOptions} [origin]
 * @property {string} [digest] Of the prompt with its partials. Missing while it is not known.
 * @property {boolean} isRefused Whether the server has said that it cannot render this.
 *
 * @typedef {{results?: string[], message?: string}} Told
 * @typedef {Told & {answer: Answer}} Turn
 */

export class Exchange {
  /** @type {Question | undefined} */
  asked;
  /** @type {string | undefined} The model that was picked, if any. */
  picked;
  /** @type {string | undefined} The model that answers, once it is known. */
  model;
  /** @type {Turn[]} Those before the present call. */
  turns = [];
  /** @type {ModelCall<Answer> | undefined} */
  call;
  received = "";
  /** Called when more is about to be drawn. */
  onGrowth = () => {};
  #workspace;

  /** @param {Workspace} workspace */
  constructor(workspace) {
    this.#workspace = workspace;
    observed(this);
  }

  get isRunning() {
    return this.call?.state === "running";
  }

  get text() {
    return this.call?.value?.text ?? this.received;
  }

  /** Every finished answer, in order. */
  get answers() {
    return [...this.turns.map(({ answer }) => answer), this.call?.value ?? []].flat();
  }

  /** What the last answer can be followed by. @returns {"results" | "message" | undefined} */
  get awaits() {
    const { text, toolCalls } = this.call?.value ?? {};
    if (toolCalls?.length) return "results";
    return text?.trim() ? "message" : undefined;
  }

  /** @param {Question} question @param {string | undefined} model */
  start(question, model) {
    this.stop();
    Object.assign(this, { asked: question, picked: model, model, turns: [] });
    this.send();
  }

  /** @param {Told} told */
  goOn(told) {
    if (!this.call?.value) return;
    this.turns = [...this.turns, { answer: this.call.value, ...told }];
    this.send();
  }

  /** Asks for the answer that follows the turns so far. */
  send() {
    const { name, values, text, origin } = /** @type {Question} */ (this.asked);
    let received = "";
    const show = () => {
      if (this.call !== call) return;
      this.received = received;
      this.onGrowth();
    };
    const showSoon = throttled(show);
    const onText = (/** @type {string} */ piece) => {
      received += piece;
      showSoon();
    };
    const onModel = (/** @type {string} */ chosen) => {
      if (this.call === call) this.model = chosen;
    };
    const turns = this.turns.map(({ answer, ...told }) => {
      return { text: answer.text, toolCalls: answer.toolCalls, ...told };
    });
    const options = { ...origin, text, model: this.model, turns: turns.length ? turns : undefined };
    /** @param {AbortSignal} signal */
    const run = (signal) =>
      this.#workspace.client.run(name, values, { ...options, signal, onText, onModel });
    const call = new ModelCall(this.#workspace, [values, options], run, show);
    Object.assign(this, { call, received });
  }

  stop() {
    this.call?.stop();
  }

  /** What is no longer as it was asked, if anything. @param {Question} now */
  changeFrom(now) {
    const { asked } = this;
    if (!asked) return undefined;
    const [isSameText, isSameInput] = [asked.text === now.text, isSame(asked.values, now.values)];
    // Run can be pressed before the preview has given the digest.
    if (isSameText && isSameInput && asked.name === now.name) asked.digest ??= now.digest;
    const digest = this.answers[0]?.digest ?? asked.digest;
    // A draft that has been published is still the same prompt.
    if (!isSameText && !(digest && digest === now.digest)) return now.text ? "draft" : "prompt";
    const isOther = digest && now.digest ? digest !== now.digest : asked.name !== now.name;
    if (isOther) return "prompt";
    if (!isSameInput) return "inputs";
    return digest && now.isRefused ? "prompt" : undefined;
  }
}
