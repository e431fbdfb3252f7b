// Who moved which label, when and why.

import { targetOf } from "./canary-steps.js";
import { button, h, redraw, timeView } from "./dom.js";
import { describeMove } from "./plan-view.js";
import { attempt } from "./tasks.js";
import { toast } from "./toast.js";

/** @import { Json, Move } from "../dist/client.js" */
/** @import { Workspace } from "./workspace.js" */
/** @typedef {Move & {revision: number, time: string, author: string, action: string, message?: string}} Entry */

export class HistoryList extends HTMLElement {
  #workspace;
  #name;
  #compare;
  #newest = "";

  /** @param {Workspace} workspace @param {string} name @param {(from: number, to: number) => void} compare */
  constructor(workspace, name, compare) {
    super();
    this.#workspace = workspace;
    this.#name = name;
    this.#compare = compare;
  }

  /** The older pages that were asked for stay until there is something new. @param {Json} page */
  show(page) {
    const newest = JSON.stringify(page.changes[0]);
    if (newest !== this.#newest) this.#draw(page.changes, page.nextCursor);
    this.#newest = newest;
  }

  /** @param {Entry[]} entries @param {string | undefined} cursor */
  #draw(entries, cursor) {
    const more = async () => {
      const { value, error } = await attempt(
        this.#workspace.client.history(this.#name, { cursor }),
      );
      if (error) toast(error.message);
      else this.#draw([...entries, ...value.changes], value.nextCursor);
    };
    redraw(this, entries, () => [
      h(
        "ol",
        {},
        entries.map((entry) => this.#entry(entry)),
      ),
      cursor && button("Show older", more),
    ]);
  }

  /** @param {Entry} entry */
  #entry(entry) {
    const { from, time, author, action, message, revision, label } = entry;
    const to = targetOf(entry);
    const more = {
      class: "link",
      "data-key": `${revision} ${label}`,
      "aria-label": `Diff of revision ${revision}`,
    };
    return h(
      "li",
      {},
      h(
        "p",
        { class: "move" },
        describeMove(entry),
        from && to && button("Diff", () => this.#compare(from, to), more),
      ),
      message && h("p", { class: "message" }, message),
      h("p", { class: "muted" }, `${action} by ${author} · `, timeView(time)),
    );
  }
}

customElements.define("history-list", HistoryList);
