// The revisions that moved a label, each with the button that undoes it.

import { button, count, h, redraw, timeView } from "./dom.js";
import { Fetched } from "./fetched.js";
import { FetchedView } from "./fetched-view.js";
import { describeMove } from "./plan-view.js";
import { askToRevert } from "./release-dialogs.js";

/** @import { Move, Revision } from "../dist/client.js" */
/** @import { Workspace } from "./workspace.js" */

const PAGE = 10;
const MOVES_SHOWN = 3;
const NO_REVERT =
  "The end of a canary cannot be reverted. To try again, promote with a percentage.";

export class RevisionList extends HTMLElement {
  #workspace;
  /** @type {Fetched<{label: string, before?: number}, {revisions: Revision[]}>} */
  #page;
  #label = "";
  /** @type {number | undefined} */
  #before;
  /** @type {Set<number>} The revisions on this page whose moves are all shown. */
  #expanded = new Set();
  #content = h("div");
  #frame = new FetchedView(this.#content);

  /** @param {Workspace} workspace */
  constructor(workspace) {
    super();
    this.#workspace = workspace;
    // One more than is shown tells whether there are older ones.
    this.#page = new Fetched(
      workspace,
      (options) => workspace.client.revisions({ ...options, limit: PAGE + 1 }),
      () => this.#draw(),
    );
    this.append(this.#frame);
  }

  /** @param {string} label */
  show(label) {
    if (label === this.#label) return this.#draw();
    this.#label = label;
    this.#turnTo(undefined);
  }

  /** @param {number | undefined} before */
  #turnTo(before) {
    this.#before = before;
    this.#expanded.clear();
    this.#draw();
  }

  #draw() {
    const [workspace, label, before] = [this.#workspace, this.#label, this.#before];
    this.#page.ask({ label, before }, { subject: label, epoch: workspace.revision });
    this.#frame.show(this.#page);
    const found = this.#page.shown?.revisions;
    const disabled = !!workspace.whyNotMove(label);
    redraw(this.#content, [found, label, !before, disabled, [...this.#expanded]], () => {
      if (!found) return null;
      const entries = found.slice(0, PAGE).map((each) => this.#entry(each, disabled));
      return [
        entries.length
          ? h("ol", {}, entries)
          : h("p", { class: "muted" }, `Nothing has moved ${label}.`),
        h(
          "div",
          { class: "tools" },
          before && button("Newest", () => this.#turnTo(undefined)),
          found.length > PAGE && button("Older", () => this.#turnTo(found[PAGE - 1].revision)),
        ),
      ];
    });
  }

  /** @param {Revision} entry @param {boolean} disabled */
  #entry({ revision, time, author, action, message, count: total, changes }, disabled) {
    const hasEndedCanary = changes.some(({ canary }) => canary?.event === "ended");
    const revert = button("Revert…", () => askToRevert(this.#workspace, revision), {
      disabled: disabled || hasEndedCanary,
      "data-key": `revert ${revision}`,
      "aria-label": `Revert revision ${revision}`,
    });
    const isExpanded = this.#expanded.has(revision);
    const toggle = () => {
      if (!this.#expanded.delete(revision)) this.#expanded.add(revision);
      this.#draw();
    };
    const moves = isExpanded ? changes : changes.slice(0, MOVES_SHOWN);
    const more = {
      class: "link",
      "data-key": `moves ${revision}`,
      "aria-expanded": String(isExpanded),
    };
    const rest = total - moves.length;
    return h(
      "li",
      {},
      h("div", { class: "tools" }, h("strong", {}, `Revision ${revision}`), revert),
      message && h("p", { class: "message" }, message),
      h("p", { class: "muted" }, `${action} by ${author} · `, timeView(time)),
      moves.map(moveLine),
      hasEndedCanary && h("p", { class: "muted" }, NO_REVERT),
      changes.length > MOVES_SHOWN &&
        h(
          "p",
          { class: "muted" },
          rest > 0 && `And ${count(rest, "more move")}. `,
          button(isExpanded ? "Show fewer" : "Show them", toggle, more),
        ),
    );
  }
}

/** @param {Move} move */
function moveLine(move) {
  return h("p", { class: "move" }, h("span", {}, move.name), describeMove(move));
}

customElements.define("revision-list", RevisionList);
