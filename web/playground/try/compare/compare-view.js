// Versions, the draft and models side by side, on the same inputs.

import { ArgumentForm } from "../../shared/arguments/argument-form.js";
import { h, madeFor, madeForEach } from "../../shared/drawing/draw.js";
import { derived, drawNow, effect, observed } from "../../shared/drawing/reactive.js";
import { replyForm } from "../../shared/models/follow-ups.js";
import { modelsOf } from "../../shared/models/model-controls.js";
import { runBar } from "../../shared/models/run-bar.js";
import { whyAbsent } from "../../shared/parts/absence.js";
import { button, div, pane } from "../../shared/parts/elements.js";
import { recall, remember } from "../../shared/state/storage.js";
import { usualPair } from "../../shared/subjects/subjects.js";
import { columnView } from "./column-view.js";
import { boardOf, Column, defaultsIn, MAX_COLUMNS } from "./columns.js";

/** @import { Selected } from "../../shared/state/selection.js" */
/** @import { Workspace } from "../../shared/state/workspace.js" */

/** @param {Workspace} workspace @param {() => Selected} selected */
export function compareView(workspace, selected) {
  const content = madeFor(
    () => !!usualPair(selected()).after,
    (isPresent) =>
      isPresent ? board(workspace, selected) : h("div", {}, () => whyAbsent(workspace, selected())),
  );
  return h("compare-view", {}, content);
}

/** @param {Workspace} workspace @param {() => Selected} selected */
function board(workspace, selected) {
  const held = boardOf(workspace, selected().name);
  const state = observed({ showsPrompts: recall("shows prompts") });
  const canRun = () => modelsOf(workspace).length > 0 && !workspace.whyNot("write");
  const showsPrompts = () => !canRun() || !!state.showsPrompts;

  /** @type {() => ReturnType<typeof columnView>[]} */
  const views = madeForEach(
    () => held.columns,
    (column) => column,
    (current) => {
      const column = current();
      const number = () => held.columns.indexOf(column) + 1;
      const remover = () => (held.columns.length > 1 ? () => remove(column) : undefined);
      return columnView(workspace, selected, column, { form, number, showsPrompts, remover });
    },
  );
  /** @type {ArgumentForm} */
  const form = new ArgumentForm(workspace, selected().name, {
    declared: () => {
      if (!views().every((each) => each.isListed())) return undefined;
      const all = views().flatMap((each) => each.declared() ?? []);
      return [...new Map(all.map((each) => [each.name, each])).values()];
    },
    error: () =>
      views()
        .map(({ rendering }) => rendering.error())
        .find((each) => each && each.name !== "InvalidPrompt"),
    missing: () => [
      ...new Set(views().flatMap(({ rendering }) => rendering.shown()?.missing ?? [])),
    ],
  });

  /** A model that the last column's version is not yet on, if there is one. */
  function add() {
    const [last, models] = [held.columns[held.columns.length - 1], modelsOf(workspace)];
    const key = last.subjectIn(selected())?.key;
    const used = views()
      .filter((_, at) => held.columns[at].subjectIn(selected())?.key === key)
      .flatMap(
        ({ model, exchange, rendering }) =>
          model() ?? exchange.model ?? defaultsIn(models, rendering.shown()?.config),
      );
    const model = models.find((each) => !used.includes(each)) ?? "";
    held.columns = [...held.columns, new Column(workspace, last.side, last.key, model)];
    focusOn(held.columns.length - 1);
  }

  /** @param {Column} column */
  function remove(column) {
    const at = held.columns.indexOf(column);
    column.exchange.stop();
    held.columns = held.columns.toSpliced(at, 1);
    focusOn(Math.max(at - 1, 0));
  }

  /** @param {number} at */
  function focusOn(at) {
    drawNow();
    views()[at].element.querySelector("select")?.focus();
  }

  function togglePrompts() {
    state.showsPrompts = !state.showsPrompts;
    remember("shows prompts", state.showsPrompts);
  }

  const runnable = () => views().filter((each) => each.canRun());
  const bar = runBar(workspace, () => views().map(({ exchange }) => exchange), {
    verb: () => ["Run", "Run both"][held.columns.length - 1] ?? "Run all",
    run: () => {
      for (const each of runnable()) each.run();
      drawNow();
      columns.scrollIntoView({ block: "nearest" });
    },
    // Until every column is listed, some would be left out unnoticed.
    isRefused: () => !runnable().length || !views().every((each) => each.isListed()),
  });
  const tools = div(
    "tools",
    button("Show the prompts", togglePrompts, {
      "aria-pressed": () => String(showsPrompts()),
      hidden: () => !canRun(),
    }),
    button("Add a column", add, { disabled: () => held.columns.length >= MAX_COLUMNS }),
  );

  const columns = div("side-by-side", () => views().map(({ element }) => element));
  effect(columns, () => columns.style.setProperty("--columns", String(held.columns.length)));
  return h(
    "div",
    {},
    pane("Inputs", null, form.element),
    h(
      "section",
      { class: "pane", "aria-label": "Side by side" },
      div("board-head", bar, tools),
      columns,
      sharedReply(workspace, views),
    ),
  );
}

/** One message for every column, so that their conversations stay alike. @param {Workspace} workspace @param {() => ReturnType<typeof columnView>[]} views */
function sharedReply(workspace, views) {
  const live = derived(() => views().filter((each) => each.exchange.call && !each.change()));
  const ready = () => live().filter(({ exchange }) => exchange.awaits === "message");
  const isBusy = () => live().some(({ exchange }) => exchange.isRunning);
  const hasReplied = () =>
    live().some(({ exchange }) => exchange.turns.some((each) => each.message));
  const form = replyForm(
    "Reply",
    () => !workspace.isConnected || isBusy() || !ready().length,
    (message) => {
      for (const { exchange } of ready()) exchange.goOn({ message });
    },
  );
  const reach = () => {
    const numbers = ready().map((each) => views().indexOf(each) + 1);
    if (isBusy() || !numbers.length || numbers.length === views().length) return undefined;
    return `It goes only to column${numbers.length > 1 ? "s" : ""} ${numbers.join(", ")}.`;
  };
  const hidden = () => !ready().length && !hasReplied();
  return h("div", { class: "shared-reply", hidden }, form, h("p", { class: "muted" }, reach));
}
