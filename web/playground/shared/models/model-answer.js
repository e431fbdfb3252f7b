// A model's answers, as they arrive. They are untrusted, so they are only ever text nodes.

import { parsedExactly } from "../arguments/data-tree.js";
import { h, madeFor } from "../drawing/draw.js";
import { derived } from "../drawing/reactive.js";
import { copy } from "../parts/clipboard.js";
import { dataView, toolCallsView } from "../parts/data-view.js";
import { badge, button, div, muted, notice, remark } from "../parts/elements.js";
import { factsView, stopNotice, totalOf } from "./answer-parts.js";
import { replyForm, resultsForm, resultsIn } from "./follow-ups.js";

/** @import { Workspace } from "../state/workspace.js" */
/** @import { Exchange, Turn } from "./exchange.js" */
/** @typedef {(exchange: Exchange, unsent: (string | undefined)[]) => unknown} Saver */

/**
 * @param {Workspace} workspace @param {Exchange} exchange
 * @param {() => string | undefined} whatChanged Since it was asked.
 * @param {object} [more]
 * @param {Saver} [more.onSave] Saves it as a case, with the results that are typed and not sent.
 * @param {boolean} [more.sharesReply] Whether the next message is typed elsewhere.
 */
export function modelAnswer(workspace, exchange, whatChanged, { onSave, sharesReply } = {}) {
  const change = derived(whatChanged);
  const isBlocked = () => !!change() || !workspace.isConnected;
  const mark = () => {
    if (change()) return `Out of date: the ${change()} changed`;
    return !!workspace.whyStale && exchange.call?.state === "done" && "May be out of date";
  };

  function head() {
    const { text, call, model, asked } = exchange;
    const { value, state } = call ?? {};
    const isPartial = !!text && (value ? value.stop === "length" : state !== "running");
    const version = value?.version ?? asked?.version;
    const source = [version && `v${version}`, value?.model ?? model].filter(Boolean).join(" · ");
    const warning = mark();
    return [
      h("h3", {}, isPartial ? "Partial answer" : "Answer"),
      source && h("span", { class: "muted source", title: source }, source),
      warning && badge(warning, "warn"),
    ];
  }

  function ending() {
    const { text, call, answers } = exchange;
    const { value, error, state } = call ?? {};
    if (error) return notice("error", error.message);
    const progress = text ? "Answering…" : "Waiting for the model…";
    if (!value) return state && remark(state === "running" ? progress : "Stopped.");
    return [
      stopNotice(value.stop),
      !text && !value.toolCalls.length && remark("The answer is empty."),
      factsView(totalOf(answers), answers.length),
    ];
  }

  function actions() {
    const { text, call, turns, isRunning } = exchange;
    if (isRunning || change()) return undefined;
    if (!call?.value) {
      const again = () => exchange.send();
      return turns.length && button("Try again", again, { disabled: !workspace.isConnected });
    }
    const named = { class: "quiet", "aria-label": "Copy the answer" };
    return [
      text && button("Copy", () => copy(text, "the answer"), named),
      onSave &&
        button("Save this exchange…", () => onSave(exchange, resultsIn(calls())), {
          class: "quiet",
        }),
    ];
  }

  /** @param {string[]} results */
  function sendResults(results) {
    // The form is about to go, with the focus in it.
    element.focus({ preventScroll: true });
    exchange.goOn({ results });
  }
  const calls = madeFor(
    () => (exchange.awaits === "results" ? exchange.call : undefined),
    (call) => call?.value && resultsForm(call.value, isBlocked, sendResults),
  );
  const reply = replyForm(
    "Reply",
    () => isBlocked() || exchange.awaits !== "message",
    (message) => exchange.goOn({ message }),
  );
  // It stays while its message is answered, and so keeps the focus.
  const mayReply = () =>
    exchange.awaits === "message" || exchange.turns.some((each) => each.message);

  const data = madeFor(() => exchange.call?.value?.text ?? "", structuredView);

  /** @type {HTMLElement} */
  const element = h(
    "model-answer",
    {
      tabindex: -1,
      hidden: () => !exchange.call,
      "data-state": () => exchange.call?.state,
      class: () => !!mark() && "old",
    },
    div("tools", () => exchange.call && head()),
    div("turns", () => exchange.turns.flatMap(turnView)),
    h("pre", { hidden: () => !!data() }, () => exchange.text),
    h("div", { class: "structured", hidden: () => !data() }, data),
    div("calls", calls),
    div("foot", h("div", { class: "ending", role: "status" }, ending), div("actions", actions)),
    !sharesReply && h("div", { hidden: () => !mayReply() }, reply),
  );
  return element;
}

/** Undefined unless the answer is a JSON object. @param {string} text */
function structuredView(text) {
  const value = text.trimStart().startsWith("{") ? parsedExactly(text) : undefined;
  return value && dataView(value);
}

/** @param {Turn} turn */
function turnView({ answer, results, message }) {
  /** @param {string} who @param {string} text */
  const told = (who, text) => div("told", muted(who), h("pre", {}, text));
  return [
    answer.text && (structuredView(answer.text) ?? h("pre", {}, answer.text)),
    toolCallsView(answer.toolCalls, (at) => told("Result", results?.[at] ?? "")),
    message && told("You", message),
  ];
}
