// The canaries of a prompt or of a label, kept current. With none, it is hidden.

import { CanaryCard } from "./canary-card.js";
import { count, h, pane, redraw, someOf } from "./dom.js";
import { FetchedView } from "./fetched-view.js";
import { Polled } from "./polled.js";
import { isPassing } from "./tasks.js";

/** @import { CanaryStats } from "../dist/client.js" */
/** @import { Workspace } from "./workspace.js" */
/** @typedef {{names: string[], stats: CanaryStats}} Canary `stats` has the first name's versions. */

const POLL_MS = 1500;
// Reports that were on their way still count after the end.
const FINISHED_POLL_MS = 10_000;
// Each costs a call at every poll.
export const MOST_CHARTED = 5;

export class CanaryList extends HTMLElement {
  #workspace;
  /** @type {Polled<string, Canary[]>} */
  #canaries;
  #subject = "";
  #isExpected = false;
  /** @type {Map<string, CanaryCard>} */
  #cards = new Map();
  #list = h("div", { class: "effects" });
  #more = h("p", { class: "muted" });
  #frame = new FetchedView(this.#list, this.#more);

  /** @param {Workspace} workspace @param {(subject: string) => Promise<Canary[]>} load */
  constructor(workspace, load) {
    super();
    this.#workspace = workspace;
    this.#canaries = new Polled(
      workspace,
      load,
      () => this.#draw(),
      () => (this.#canaries.shown?.some(isRunning) ? POLL_MS : FINISHED_POLL_MS),
    );
    this.hidden = true;
    this.append(pane("Canaries", null, this.#frame));
  }

  /** @param {string} subject @param {boolean} [isExpected] Whether one is known to be running. */
  show(subject, isExpected = false) {
    [this.#subject, this.#isExpected] = [subject, isExpected];
    this.#draw();
  }

  #draw() {
    if (!this.isConnected) return;
    const [workspace, fetched] = [this.#workspace, this.#canaries];
    const hasFailed = !!fetched.error && isPassing(fetched.error);
    const about = { epoch: workspace.revision };
    // Only a revision can start one.
    if (fetched.shown?.length || hasFailed) fetched.poll(this.#subject, about);
    else fetched.ask(this.#subject, about);
    this.#frame.show(fetched);
    const all = fetched.shown ?? [];
    this.hidden = !(all.length || this.#isExpected || hasFailed);

    const [known, cards] = [this.#cards, new Map()];
    for (const canary of all.slice(0, MOST_CHARTED)) {
      const key = `${canary.names[0]}@${canary.stats.label}`;
      const card = known.get(key) ?? new CanaryCard(workspace, canary);
      card.show(canary);
      cards.set(key, card);
    }
    this.#cards = cards;
    redraw(this.#list, [...cards.keys()], () => [...cards.values()]);
    const rest = all.slice(MOST_CHARTED).map(({ names, stats }) => `${names[0]}@${stats.label}`);
    redraw(
      this.#more,
      rest,
      () => rest.length && `And ${count(rest.length, "other")}: ${someOf(rest)}.`,
    );
  }
}

/** @param {Canary} canary */
export function isRunning({ stats }) {
  return stats.state === "running";
}

customElements.define("canary-list", CanaryList);
