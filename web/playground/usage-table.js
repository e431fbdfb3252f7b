// How often each version of a prompt was rendered, and when last.

import { button, count, h, redraw, timeView } from "./dom.js";
import { FetchedView } from "./fetched-view.js";
import { Polled } from "./polled.js";
import { table } from "./table.js";

/** @import { Stats, VersionStats } from "../dist/client.js" */
/** @import { Workspace } from "./workspace.js" */

const POLL_MS = 5000;
const FIRST_ROWS = 4;
const MORE_ROWS = 50;

export class UsageTable extends HTMLElement {
  #workspace;
  #name;
  /** @type {Polled<string, Stats>} */
  #stats;
  #rows = FIRST_ROWS;
  #content = h("div");
  #frame = new FetchedView(this.#content);

  /** @param {Workspace} workspace @param {string} name */
  constructor(workspace, name) {
    super();
    this.#workspace = workspace;
    this.#name = name;
    this.#stats = new Polled(
      workspace,
      () => workspace.client.stats(name),
      () => this.update(),
      () => POLL_MS,
    );
    this.append(this.#frame);
  }

  update() {
    if (!this.isConnected) return;
    this.#stats.poll(this.#name, { epoch: this.#workspace.revision });
    const { shown } = this.#stats;
    this.#frame.show(this.#stats);
    redraw(this.#content, [shown, this.#rows], () => shown && this.#build(shown));
  }

  /** @param {Stats} stats */
  #build({ prompts, since, uncounted }) {
    const versions = prompts[0]?.versions ?? [];
    // A version that is being served matters however old it is.
    const shown = versions.filter(
      ({ labels }, index) =>
        index < this.#rows ||
        labels.some((label) => label === "production" || label.endsWith(" (canary)")),
    );
    const showMore = () => {
      this.#rows += MORE_ROWS;
      this.update();
    };
    return [
      shown.length && table("Renders", ["Version", "Renders", "Last"], shown.map(row)),
      h(
        "p",
        { class: "muted" },
        shown.length ? "Counted since " : "None since ",
        timeView(since),
        ". ",
        uncounted && `Not counted: ${count(uncounted, "replica")} of release 1. `,
        shown.length < versions.length && button("More versions", showMore, { class: "link" }),
      ),
    ];
  }
}

/** @param {VersionStats} stats */
function row({ version, digest, servers, replicas, last }) {
  const title = `${servers.toLocaleString("en")} by servers, ${replicas.toLocaleString("en")} by replicas`;
  return [
    version ? `v${version}` : digest.slice(0, 8),
    h("span", { title }, (servers + replicas).toLocaleString("en")),
    last ? timeView(last) : "never",
  ];
}

customElements.define("usage-table", UsageTable);
