// Who runs what: the nodes, and the named clients of each.

import { button, count, emptyState, h, labelled, pane, redraw } from "./dom.js";
import { FetchedView } from "./fetched-view.js";
import { offer, pageHead, staleNotice } from "./page-parts.js";
import { Polled } from "./polled.js";
import { linkToPage, replaceAddress } from "./route.js";
import { table } from "./table.js";

/** @import { Clients, ListedClient, ListedNode } from "../dist/client.js" */
/** @import { Workspace } from "./workspace.js" */

const POLL_MS = 1000;
const FIRST_LIMIT = 100;
const LAST_LIMIT = 1000;
/** @type {Record<string, {tone: string, meaning: string}>} Those in trouble first. */
const STATES = {
  failed: { tone: "bad", meaning: "It received an update, and could not apply it" },
  silent: { tone: "bad", meaning: "It has not been heard from, so what it serves is not known" },
  behind: { tone: "warn", meaning: "It has not yet applied the newest update" },
  unconfirmed: { tone: "", meaning: "It runs release 1, which cannot confirm an update" },
  current: { tone: "good", meaning: "It has applied the newest update" },
  gone: { tone: "", meaning: "It stopped, or lost its connection, in the last few minutes" },
};

export class ClientsPage extends HTMLElement {
  #workspace;
  /** @type {Polled<{label?: string, limit: number}, Clients>} */
  #listing;
  #limit = FIRST_LIMIT;
  #label = h("select");
  #alerts = h("div", { class: "alerts", role: "alert" });
  #counts = h("div", { class: "tools counts" });
  #clients = h("div");
  #more = h("div", { class: "tools muted" });
  #nodes = h("div");
  #panes = h(
    "div",
    {},
    pane("Clients", this.#counts, this.#clients, this.#more),
    pane("Nodes", null, this.#nodes),
  );
  #frame = new FetchedView(this.#panes);

  /** @param {Workspace} workspace */
  constructor(workspace) {
    super();
    this.#workspace = workspace;
    this.#listing = new Polled(
      workspace,
      (options) => workspace.client.clients(options),
      () => this.update(),
      () => POLL_MS,
    );
    this.#label.oninput = () => replaceAddress(linkToPage("clients", { label: this.#label.value }));
    const head = pageHead(
      "Clients",
      "Who runs what, on every node.",
      labelled("Label", this.#label),
    );
    this.append(head, this.#alerts, this.#frame);
  }

  update() {
    if (!this.isConnected) return;
    const workspace = this.#workspace;
    const { label } = workspace.route;
    this.#listing.poll({ label: label || undefined, limit: this.#limit }, { subject: label });
    const { shown } = this.#listing;
    this.#frame.show(this.#listing);
    redraw(this.#alerts, workspace.whyStale, () => staleNotice(workspace));

    // A client may watch a label that no prompt has.
    const watched = shown?.clients.map((client) => client.label) ?? [];
    const labels = new Set(["", label, ...(workspace.status?.labels ?? []), ...watched]);
    offer(
      this.#label,
      [...labels].sort().map((each) => [each, each || "All labels"]),
      label,
    );
    this.#panes.hidden = !shown;
    if (shown) this.#draw(shown, label);
  }

  /** @param {Clients} listing @param {string} label */
  #draw({ clients, counts, nameless, nodes }, label) {
    redraw(this.#counts, [counts, nameless], () => [
      ...Object.keys(STATES).map((state) => counts[state] > 0 && stateTag(state, counts[state])),
      nameless && h("span", { class: "muted" }, `${nameless.toLocaleString("en")} with no name`),
    ]);
    redraw(this.#clients, [clients, label], () =>
      clients.length ? clientTable(clients) : howToName(label),
    );
    const total = Object.values(counts).reduce((sum, each) => sum + each, 0);
    redraw(this.#more, [total, clients.length, this.#limit], () =>
      this.#rest(clients.length, total),
    );
    redraw(this.#nodes, nodes, () => nodeTable(nodes));
  }

  /** @param {number} listed @param {number} total */
  #rest(listed, total) {
    if (listed >= total) return [];
    const showMore = () => {
      this.#limit = LAST_LIMIT;
      this.update();
    };
    return [
      h(
        "span",
        {},
        `The first ${listed.toLocaleString("en")} of ${count(total, "client")}, those in trouble first.`,
      ),
      this.#limit < LAST_LIMIT
        ? button("Show more", showMore)
        : h("span", {}, h("code", {}, "wsserver clients"), " lists them all."),
    ];
  }
}

/** @param {string} state @param {number} [number] How many are in it. */
function stateTag(state, number) {
  const { tone = "", meaning } = STATES[state] ?? {};
  const text = number ? `${number.toLocaleString("en")} ${state}` : state;
  return h("span", { class: `tag ${tone}`, title: meaning }, text);
}

/** A client's own words, whose direction must not reorder the text around them. @param {string} [text] */
function ownWords(text) {
  return h("bdi", {}, text ?? "unknown");
}

/** @param {ListedClient[]} clients */
function clientTable(clients) {
  const rows = clients.map(
    ({ name, state, error, host, pid, token, label, revision, release, node }) => [
      [ownWords(name), error && h("p", { class: "failure" }, ownWords(error))],
      stateTag(state),
      label,
      String(revision ?? "unknown"),
      [ownWords(host), pid !== undefined && h("span", { class: "muted" }, ` pid\u00a0${pid}`)],
      token,
      ownWords(release),
      node,
    ],
  );
  const headings = ["Name", "State", "Label", "Revision", "Host", "Token", "Release", "Node"];
  return table("Clients", headings, rows);
}

/** @param {ListedNode[]} nodes */
function nodeTable(nodes) {
  const rows = nodes.map(({ name, state, revision, release }) => [
    name,
    stateTag(state),
    String(revision),
    release,
  ]);
  return table("Nodes", ["Name", "State", "Revision", "Release"], rows);
}

/** @param {string} label */
function howToName(label) {
  return emptyState(
    `No named client is watching${label && ` ${label}`}`,
    h("p", {}, "A client is listed once it has a name, and holds a replica or a watch."),
    h("p", {}, "Python: ", h("code", {}, 'connect(url, name="support-api")')),
    h("p", {}, "JavaScript: ", h("code", {}, 'connect(url, { name: "support-api" })')),
  );
}

customElements.define("clients-page", ClientsPage);
