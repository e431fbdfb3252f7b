// A prompt's labels and history, and the moves that ship or undo a version.

import { drawAbsence } from "./absence.js";
import { askToEnd } from "./canary-dialogs.js";
import { CanaryList } from "./canary-list.js";
import { canariesOf } from "./canary-search.js";
import { Comparison } from "./comparison.js";
import { button, emptyState, h, notice, pane, redraw } from "./dom.js";
import { HistoryList } from "./history-list.js";
import { confirmMove } from "./move-dialog.js";
import { describeSplit } from "./plan-view.js";
import { askToPromote, askToRestore } from "./promote.js";
import { isArchived } from "./selection.js";
import { UsageTable } from "./usage-table.js";

/** @import { Json } from "../dist/client.js" */
/** @import { Call } from "./planned-write.js" */
/** @import { Selected } from "./selection.js" */
/** @import { Workspace } from "./workspace.js" */

const OLD_NODE = "This node runs release 1. Upgrade it to ship from here.";

export class ShipView extends HTMLElement {
  #workspace;
  #name;
  #canaries;
  #comparison;
  #history;
  #usage;
  #columns;
  #notices = h("div", { class: "notices" });
  #absent = h("div");
  #tools = h("div", { class: "tools" });
  #labels = h("ul", { class: "label-rows" });

  /** @param {Workspace} workspace @param {string} name */
  constructor(workspace, name) {
    super();
    this.#workspace = workspace;
    this.#name = name;
    this.#canaries = new CanaryList(workspace, () => canariesOf(workspace, name));
    this.#comparison = new Comparison(workspace, name);
    this.#history = new HistoryList(workspace, name, (from, to) => {
      this.#comparison.choose(from, to);
      this.#comparison.scrollIntoView({ block: "nearest" });
    });
    this.#usage = new UsageTable(workspace, name);
    const past = h(
      "div",
      { class: "stack" },
      pane("Labels", this.#tools, this.#labels),
      pane("Renders", null, this.#usage),
      pane("History", null, this.#history),
    );
    this.#columns = h("div", { class: "columns narrow-first" }, past, this.#comparison);
    this.append(this.#notices, this.#absent, this.#canaries, this.#columns);
  }

  /** @param {Selected} selected */
  update(selected) {
    const [workspace, { historyError, prompt }] = [this.#workspace, selected];
    // Release 1 gives too little of a history to offer a move from.
    const isOldNode = !!selected.history && !selected.history.newest;
    const history = isOldNode ? undefined : selected.history;
    const reason = workspace.whyNot("write");
    const isAbsent = workspace.hasStore && !selected.history && !prompt;
    const archived = isArchived(selected);
    this.#columns.hidden = !history;
    drawAbsence(this.#absent, workspace, isAbsent && selected);
    const causes = [!history, isOldNode, historyError?.message, isAbsent, archived, reason];
    redraw(this.#notices, causes, () => [
      !history && !isAbsent && this.#whyNoHistory(selected),
      archived && notice("info", "This prompt is archived, so it is not served."),
      history && reason && notice("info", `This is read-only: moving a label ${reason}`),
    ]);
    if (!history) return;

    const { labels, removed, rejected, newest, canaries = {} } = history;
    const disabled = !!reason;
    redraw(this.#tools, [labels, removed, rejected, newest, canaries, disabled], () =>
      this.#buttons(history, disabled),
    );
    const movable = Object.keys({ ...labels, ...removed }).filter((label) => label !== "latest");
    /** @param {string} label */
    const rank = (label) => (label === "production" ? "" : `${Number(!labels[label])}${label}`);
    movable.sort((a, b) => rank(a).localeCompare(rank(b)));
    redraw(this.#labels, [labels, removed, canaries, disabled], () =>
      movable.length
        ? movable.map((label) => this.#labelRow(label, history, disabled))
        : h("li", { class: "muted" }, "No label points here. Promote a version to serve it."),
    );
    this.#canaries.show(this.#name, Object.keys(canaries).length > 0);
    this.#usage.update();
    this.#history.show(history);
    this.#comparison.offer(history);
  }

  /** @param {Selected} selected */
  #whyNoHistory({ history, historyError }) {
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
    if (history) return notice("warning", OLD_NODE);
    if (historyError) return notice("error", historyError.message);
    return notice("info", "A Python function has no versions.");
  }

  /** @param {Json} history @param {boolean} disabled */
  #buttons(history, disabled) {
    const [workspace, name] = [this.#workspace, this.#name];
    const primary = { class: "primary", disabled };
    if (!history.labels.latest) {
      return button("Restore…", () => askToRestore(workspace, name, history), primary);
    }
    const archive = () =>
      this.#confirm("Archive", (options) => workspace.client.archive(name, options));
    const promote = () => askToPromote(workspace, name, history, this.#comparison.chosen);
    return [button("Archive…", archive, { disabled }), button("Promote…", promote, primary)];
  }

  /** @param {string} label @param {Json} history @param {boolean} disabled */
  #labelRow(label, { labels, removed, canaries = {} }, disabled) {
    const [{ client }, name] = [this.#workspace, this.#name];
    const isHeld = Object.hasOwn(labels, label);
    const canary = Object.hasOwn(canaries, label) ? canaries[label] : undefined;
    const unlabel = () =>
      this.#confirm("Unlabel", (options) => client.unlabel(name, label, options));
    const rollBack = () =>
      canary
        ? askToEnd(this.#workspace, { name, label, version: canary.version })
        : // The dialog has its own tick for going past a canary.
          this.#confirm("Roll back", (options) =>
            client.rollback(name, { ...options, label, overwrite: true }),
          );
    /** @param {string} verb @param {() => void} ask @param {string} [look] */
    const action = (verb, ask, look) =>
      button(`${verb}…`, ask, {
        disabled,
        class: look,
        "data-key": `${verb} ${label}`,
        "aria-label": `${verb} ${label}`,
      });
    return h(
      "li",
      {},
      h("span", { class: "tag", "data-label": isHeld && label }, label),
      canary && describeSplit(labels[label], canary),
      isHeld && !canary && h("b", { class: "versions" }, `v${labels[label]}`),
      !isHeld && h("span", { class: "versions muted" }, `removed, was v${removed[label]}`),
      isHeld && !canary && action("Unlabel", unlabel, "quiet"),
      action("Roll back", rollBack),
    );
  }

  /** @param {string} verb @param {Call} call */
  #confirm(verb, call) {
    const isRollback = verb === "Roll back";
    const proposal = { verb, name: this.#name, prepare: () => call };
    confirmMove(this.#workspace, { ...proposal, onlyWarns: isRollback, isRollback });
  }
}

customElements.define("ship-view", ShipView);
