// A model's answer, as it arrives. It is untrusted, so it is only ever a text node.

import { h } from "../drawing/draw.js";
import { derived, isSame, observed } from "../drawing/reactive.js";
import { copy } from "../parts/clipboard.js";
import { badge, button, div, muted, notice, remark } from "../parts/elements.js";
import { factsView, stopNotice, toolCallsView } from "./answer-parts.js";
import { ModelCall, throttled } from "./model-call.js";

/** @import { Answer, DraftOptions, Json } from "../../../dist/client.js" */
/** @import { Workspace } from "../state/workspace.js" */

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

/**
 * @param {Workspace} workspace @param {() => Question} question
 * @param {() => void} onGrowth Called when more is about to be drawn.
 */
export function modelAnswer(workspace, question, onGrowth) {
  /** @type {{call?: ModelCall<Answer>, asked?: Question, model?: string, received: string}} */
  const state = observed({ call: undefined, asked: undefined, model: undefined, received: "" });
  const text = () => state.call?.value?.text ?? state.received;
  const change = derived(
    () => state.asked && whatChanged(state.asked, question(), state.call?.value),
  );
  const mark = () => {
    if (change()) return `Out of date: the ${change()} changed`;
    return !!workspace.whyStale && state.call?.state === "done" && "May be out of date";
  };

  /** @param {string | undefined} model */
  function ask(model) {
    const asked = question();
    const { name, values, text, origin } = asked;
    let received = "";
    const show = () => {
      if (state.call !== call) return;
      state.received = received;
      onGrowth();
    };
    const showSoon = throttled(show);
    const onText = (/** @type {string} */ piece) => {
      received += piece;
      showSoon();
    };
    const onModel = (/** @type {string} */ chosen) => {
      if (state.call === call) state.model = chosen;
    };
    /** @param {AbortSignal} signal */
    const send = (signal) =>
      workspace.client.run(name, values, { ...origin, text, model, signal, onText, onModel });
    const call = new ModelCall(workspace, asked, send, show);
    Object.assign(state, { call, asked, model, received });
  }

  function head() {
    const { value, state: phase } = state.call ?? {};
    const isPartial = !!text() && (value ? value.stop === "length" : phase !== "running");
    const { model, version } = value ?? { model: state.model, version: state.asked?.version };
    const source = [version && `v${version}`, model].filter(Boolean).join(" · ");
    const [warning, more] = [mark(), { class: "quiet", "aria-label": "Copy the answer" }];
    return [
      h("h3", {}, isPartial ? "Partial answer" : "Answer"),
      source && muted(source),
      warning && badge(warning, "warn"),
      phase === "done" &&
        text() &&
        !change() &&
        button("Copy", () => copy(text(), "the answer"), more),
    ];
  }

  function foot() {
    const { value, error, state: phase } = state.call ?? {};
    if (value) return endingOf(value);
    if (error) return notice("error", error.message);
    const progress = text() ? "Answering…" : "Waiting for the model…";
    return phase && remark(phase === "running" ? progress : "Stopped.");
  }

  const element = h(
    "model-answer",
    {
      hidden: () => !state.call,
      "data-state": () => state.call?.state,
      class: () => !!mark() && "old",
    },
    div("tools", () => state.call && head()),
    h("pre", {}, text),
    h("div", { class: "calls" }, () => toolCallsView(state.call?.value?.toolCalls)),
    h("div", { class: "ending", role: "status" }, foot),
  );
  return {
    element,
    ask,
    stop: () => state.call?.stop(),
    isRunning: () => state.call?.state === "running",
  };
}

/** @param {Question} asked @param {Question} now @param {Answer | undefined} answer */
function whatChanged(asked, now, answer) {
  if (asked.text !== now.text) return "draft";
  const isSameInput = isSame(asked.values, now.values);
  // Run can be pressed before the preview has given the digest.
  if (isSameInput) asked.digest ??= now.digest;
  const digest = answer?.digest ?? asked.digest;
  if (digest && now.digest && digest !== now.digest) return "prompt";
  if (!isSameInput) return "inputs";
  return digest && now.isRefused ? "prompt" : undefined;
}

/** @param {Answer} answer */
function endingOf(answer) {
  const { stop, text, toolCalls } = answer;
  return [
    stopNotice(stop),
    !text && !toolCalls.length && remark("The answer is empty."),
    factsView(answer),
  ];
}
