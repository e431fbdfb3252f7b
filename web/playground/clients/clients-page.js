// Who runs what: the nodes, and the named clients of each.

import { h } from "../shared/drawing/draw.js";
import { derived, observed } from "../shared/drawing/reactive.js";
import {
  badge,
  button,
  count,
  div,
  emptyState,
  figure,
  labelled,
  muted,
  options,
  pane,
  select,
} from "../shared/parts/elements.js";
import { fetchedView } from "../shared/parts/fetched-view.js";
import { pageHead, staleNotice } from "../shared/parts/page-parts.js";
import { table } from "../shared/parts/table.js";
import { Fetched } from "../shared/state/fetched.js";
import { linkToPage, replaceAddress, route } from "../shared/state/route.js";

/** @import { ListedClient, ListedNode } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

const POLL_MS = 1000;
const FIRST_LIMIT = 100;
const LAST_LIMIT = 1000;
/** @type {Record<string, {tone: string, meaning: string}>} Those in trouble first. */
const STATES = {
  failed: { tone: "bad", meaning: "It received an update, and could not apply it" },
  silent: { tone: "bad", meaning: "It has not been heard from, so what it serves is not known" },
  behind: { tone: "warn", meaning: "It has not yet applied the newest update" },
  lost: { tone: "warn", meaning: "It went without a word, and may still serve old prompts" },
  unconfirmed: { tone: "", meaning: "It watches without saying who it is, so it confirms nothing" },
  current: { tone: "good", meaning: "It has applied the newest update" },
  closed: { tone: "", meaning: "It stopped on purpose, in the last few minutes" },
};

/** @param {Workspace} workspace */
export function clientsPage(workspace) {
  const state = observed({ limit: FIRST_LIMIT });
  const listing = new Fetched(workspace, {
    ask: () => ({
      inputs: { label: route.label || undefined, limit: state.limit },
      subject: route.label,
    }),
    load: (options) => workspace.client.clients(options),
    pollMs: () => POLL_MS,
  });
  const clients = derived(() => listing.shown()?.clients ?? []);

  function labelOptions() {
    // A client may watch a label that no prompt has.
    const watched = clients().map(({ label }) => label);
    const labels = new Set(["", route.label, ...(workspace.status?.labels ?? []), ...watched]);
    return options(
      [...labels].sort().map((each) => each || ["", "All labels"]),
      route.label,
    );
  }

  function counts() {
    const { counts: byState, lost = 0, nameless } = listing.shown() ?? {};
    /** @type {Record<string, number>} */
    const counts = { ...byState, lost, closed: (byState?.gone ?? 0) - lost };
    const tags = Object.keys(STATES).map((each) => counts[each] && stateTag(each, counts[each]));
    return [...tags, nameless && muted(`${figure(nameless)} with no name`)];
  }

  function unlisted() {
    const total = Object.values(listing.shown()?.counts ?? {}).reduce((sum, each) => sum + each, 0);
    if (clients().length >= total) return undefined;
    const words = `The first ${figure(clients().length)} of ${count(total, "client")}, those in trouble first.`;
    return [
      h("span", {}, words),
      state.limit < LAST_LIMIT
        ? button("Show more", () => Object.assign(state, { limit: LAST_LIMIT }))
        : h("span", {}, h("code", {}, "wsserver clients"), " lists them all."),
    ];
  }

  const picker = select((label) => replaceAddress(linkToPage("clients", { label })), labelOptions);
  const panes = [
    pane(
      "Clients",
      div("tools counts", counts),
      h("div", {}, () => (clients().length ? clientTable(clients()) : howToName(route.label))),
      div("tools muted", unlisted),
    ),
    pane(
      "Nodes",
      null,
      h("div", {}, () => nodeTable(listing.shown()?.nodes ?? [])),
    ),
  ];
  return h(
    "clients-page",
    {},
    pageHead("Clients", "Who runs what, on every node.", labelled("Label", picker)),
    h("div", { class: "alerts", role: "alert" }, () => staleNotice(workspace)),
    fetchedView(listing, h("div", { hidden: () => !listing.shown() }, panes)),
  );
}

/** @param {string} state @param {number} [number] How many are in it. */
function stateTag(state, number) {
  const { tone, meaning } = STATES[state] ?? {};
  return badge(number ? `${figure(number)} ${state}` : state, tone, meaning);
}

/** A client's own words, whose direction must not reorder the text around them. @param {string} [text] */
function ownWords(text) {
  return h("bdi", {}, text ?? "unknown");
}

/** @param {ListedClient[]} clients */
function clientTable(clients) {
  const rows = clients.map(
    ({ name, state, closed, error, host, pid, token, label, revision, release, node }) => [
      [
        ownWords(name),
        closed === false && div("muted", "May still serve old prompts"),
        error && h("p", { class: "failure" }, ownWords(error)),
      ],
      stateTag(state !== "gone" ? state : closed ? "closed" : "lost"),
      label,
      String(revision ?? "unknown"),
      [ownWords(host), pid !== undefined && muted(` pid\u00a0${pid}`)],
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
  const rows = nodes.map((node) => [
    node.name,
    stateTag(node.state),
    `${node.revision}`,
    node.release,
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
