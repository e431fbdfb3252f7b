// A model's answer, as it arrives. It is untrusted, so it is only ever a text node.

import { copy } from "./clipboard.js";
import { button, count, h, notice, redraw } from "./dom.js";
import { ModelCall } from "./model-call.js";

/** @import { Answer, DraftOptions, Json } from "../dist/client.js" */
/** @import { Workspace } from "./workspace.js" */

/**
 * @typedef {object} Question What Run would ask now.
 * @property {string} name A reference, or with `text` a name.
 * @property {Json} values
 * @property {number} [version]
 * @property {string} [text] A draft.
 * @property {DraftOptions} [origin]
 * @property {string} [digest] Of the prompt with its partials. Missing while it is not known.
 * @property {boolean} isRefused Whether the server has said that it cannot render this.
 */

export class ModelAnswer extends HTMLElement {
  #workspace;
  /** @type {ModelCall<Answer> | undefined} */
  #call;
  /** @type {(Question & {model?: string}) | undefined} */
  #asked;
  #received = "";
  #text = new Text();
  #head = h("div", { class: "tools" });
  #foot = h("div", { class: "ending", role: "status" });

  /** @param {Workspace} workspace */
  constructor(workspace) {
    super();
    this.#workspace = workspace;
    this.hidden = true;
    this.append(this.#head, h("pre", {}, this.#text), this.#foot);
  }

  get isRunning() {
    return this.#call?.state === "running";
  }

  /**
   * @param {Question} question @param {string | undefined} model
   * @param {() => void} onText @param {() => void} onEnd
   */
  ask(question, model, onText, onEnd) {
    const { name, values, text, origin } = question;
    /** @param {string} piece */
    const receive = (piece) => {
      this.#received += piece;
      onText();
    };
    /** @param {AbortSignal} signal */
    const send = (signal) =>
      this.#workspace.client.run(name, values, { ...origin, text, model, signal, onText: receive });
    this.#asked = { ...question, model };
    this.#received = this.#text.data = "";
    this.#call = new ModelCall(this.#workspace, question, send, onEnd);
  }

  stop() {
    this.#call?.stop();
  }

  /** @param {Question} question */
  show(question) {
    const [call, asked] = [this.#call, this.#asked];
    this.hidden = !call;
    if (!call || !asked) return;
    const { state, value, error } = call;
    const text = value?.text ?? this.#received;
    // Appended, so that a selection in it lasts.
    this.#text.appendData(text.slice(this.#text.length));

    const changed = this.#whatChanged(asked, question);
    const mark = changed
      ? `Out of date: the ${changed} changed`
      : this.#workspace.whyStale && state === "done" && "May be out of date";
    const isPartial = !!text && (value ? value.stop === "length" : state !== "running");
    const { model, version } = value ?? asked;
    const source = [version && `v${version}`, model].filter(Boolean).join(" · ");
    const canCopy = state === "done" && !!text && !changed;
    this.dataset.state = state;
    this.classList.toggle("old", !!mark);
    redraw(this.#head, [source, mark, isPartial, canCopy], () => [
      h("h3", {}, isPartial ? "Partial answer" : "Answer"),
      source && h("span", { class: "muted" }, source),
      mark && h("span", { class: "tag warn" }, mark),
      canCopy &&
        button("Copy", () => copy(this.#text.data, "the answer"), {
          class: "quiet",
          "aria-label": "Copy the answer",
        }),
    ]);
    redraw(this.#foot, [state, !text, value && factsOf(value), error?.message], () => {
      if (value) return endingOf(value);
      if (error) return notice("error", error.message);
      const running = text ? "Answering…" : "Waiting for the model…";
      return h("p", { class: "muted" }, state === "running" ? running : "Stopped.");
    });
  }

  /** @param {Question} asked @param {Question} now */
  #whatChanged(asked, now) {
    if (asked.text !== now.text) return "draft";
    const isSameInput = isSame(asked.values, now.values);
    // Run can be pressed before the preview has given the digest.
    if (isSameInput) asked.digest ??= now.digest;
    const digest = this.#call?.value?.digest ?? asked.digest;
    if (digest && now.digest && digest !== now.digest) return "prompt";
    if (!isSameInput) return "inputs";
    return digest && now.isRefused ? "prompt" : undefined;
  }
}

/** It runs on each frame of an answer, so it does not serialize a file. @param {any} a @param {any} b @returns {boolean} */
function isSame(a, b) {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
  return Object.keys({ ...a, ...b }).every((key) => isSame(a[key], b[key]));
}

/** @param {Answer} answer */
function endingOf(answer) {
  const { stop, text } = answer;
  const why = stop === "length" ? "it reached the limit on tokens" : `the provider said "${stop}"`;
  return [
    stop !== "end" && notice("warning", `The answer ended because ${why}.`),
    !text && h("p", { class: "muted" }, "The answer is empty."),
    h("p", { class: "facts muted" }, factsOf(answer)),
  ];
}

/** @param {Answer} answer */
function factsOf({ inputTokens, outputTokens, seconds }) {
  const facts = [
    inputTokens !== undefined && `${count(inputTokens, "token")} in`,
    outputTokens !== undefined && `${count(outputTokens, "token")} out`,
    (inputTokens ?? outputTokens) === undefined && "tokens not reported",
    `${seconds.toFixed(2)} s`,
  ];
  return facts.filter(Boolean).join("  ·  ");
}

customElements.define("model-answer", ModelAnswer);
