// A prompt's labels and history, and the moves that ship or undo a version.

import { Comparison, versionChoices } from "./comparison.js";
import { button, emptyState, h, labelled, notice, options, pane, redraw } from "./dom.js";
import { HistoryList } from "./history-list.js";
import { confirmMove, labelField } from "./move-dialog.js";
import { absence } from "./try-view.js";

/** @import { Move } from "../client.js" */
/** @import { Selected, Workspace } from "./workspace.js" */

export class ShipView extends HTMLElement {
  #workspace;
  #name;
  #comparison;
  #history;
  #columns;
  #notices = h("div", { class: "notices" });
  #tools = h("div", { class: "tools" });
  #labels = h("ul", { class: "label-rows" });

  /** @param {Workspace} workspace @param {string} name */
  constructor(workspace, name) {
    super();
    this.#workspace = workspace;
    this.#name = name;
    this.#comparison = new Comparison(workspace, name);
    this.#history = new HistoryList(workspace, name, (from, to) => {
      this.#comparison.choose(from, to);
      this.#comparison.scrollIntoView({ block: "nearest" });
    });
    const past = h(
      "div",
      { class: "stack" },
      pane("Labels", this.#tools, this.#labels),
      pane("History", null, this.#history),
    );
    this.#columns = h("div", { class: "columns narrow-first" }, past, this.#comparison);
    this.append(this.#notices, this.#columns);
  }

  /** @param {Selected} selected */
  update(selected) {
    const { history, historyError, prompt } = selected;
    const reason = this.#workspace.whyNot("write");
    this.#columns.hidden = !history;
    redraw(this.#notices, [!history, historyError?.message, !prompt, reason], () =>
      history
        ? reason && notice("info", `This is read-only: moving a label ${reason}`)
        : this.#whyNoHistory(selected),
    );
    if (!history) return;

    /** @type {Record<string, number>} */
    const labels = history.labels;
    /** @type {Move[]} */
    const changes = history.changes;
    const newest =
      labels.latest ?? Math.max(...changes.flatMap(({ from = 1, to = 1 }) => [from, to]));
    const disabled = !!reason;
    const { name } = selected;
    redraw(this.#tools, [labels, newest, disabled], () => [
      labels.latest &&
        button("Archive…", () => this.#confirm("Archive", (o) => this.#client.archive(name, o)), {
          disabled,
        }),
      button("Promote…", () => this.#promote(newest, labels), { class: "primary", disabled }),
    ]);
    const movable = Object.keys(labels)
      .filter((label) => label !== "latest")
      .sort();
    redraw(this.#labels, [labels, disabled], () =>
      movable.length
        ? movable.map((label) => this.#labelRow(label, labels[label], disabled))
        : h("li", { class: "muted" }, "No label points here. Promote a version to serve it."),
    );
    this.#history.show(history);
    this.#comparison.offer(newest, labels);
  }

  get #client() {
    return this.#workspace.client;
  }

  /** @param {Selected} selected */
  #whyNoHistory(selected) {
    const { historyError, prompt } = selected;
    if (!this.#workspace.hasStore) {
      const command = h("code", {}, "wsserver serve --store prompts.db");
      const advice = h(
        "p",
        {},
        "This server has no store. For history, labels and rollback, run ",
        command,
        " and push your folder to it.",
      );
      return emptyState("Versions need a store", advice);
    }
    if (historyError && historyError.name !== "NotFound")
      return notice("error", historyError.message);
    return prompt ? notice("info", "A Python function has no versions.") : absence(selected);
  }

  /** @param {string} label @param {number} version @param {boolean} disabled */
  #labelRow(label, version, disabled) {
    const name = this.#name;
    /** @param {string} verb @param {Parameters<typeof confirmMove>[1]["move"]} move */
    const action = (verb, move) =>
      button(`${verb}…`, () => this.#confirm(verb, move), {
        disabled,
        "data-key": `${verb} ${label}`,
        "aria-label": `${verb} ${label}`,
      });
    return h(
      "li",
      {},
      h("span", { class: "tag", "data-label": label }, label),
      h("b", { class: "versions" }, `v${version}`),
      action("Roll back", (options) => this.#client.rollback(name, { ...options, label })),
      action("Unlabel", (options) => this.#client.unlabel(name, label, options)),
    );
  }

  /** @param {string} verb @param {Parameters<typeof confirmMove>[1]["move"]} move @param {HTMLElement[]} [fields] */
  #confirm(verb, move, fields) {
    confirmMove(this.#workspace, {
      verb,
      name: this.#name,
      move,
      fields,
      onlyWarns: verb === "Roll back",
    });
  }

  /** @param {number} newest @param {Record<string, number>} labels */
  #promote(newest, labels) {
    const version = h("select", {}, options(versionChoices(newest, labels), String(newest)));
    const label = labelField(this.#workspace, "production");
    this.#confirm(
      "Promote",
      (options) => this.#client.promote(`${this.#name}@${version.value}`, label.value(), options),
      [labelled("Version", version), label.field],
    );
  }
}

customElements.define("ship-view", ShipView);
