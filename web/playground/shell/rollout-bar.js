// How far this page's last write has got: who has it, and who has not.

import { labelsOf } from "../../dist/client.js";
import { h, madeFor } from "../shared/drawing/draw.js";
import { button, count, div, figure, muted, someOf } from "../shared/parts/elements.js";
import { fetchedView } from "../shared/parts/fetched-view.js";
import { describeState, proposalLink } from "../shared/proposals/proposal-parts.js";
import { Fetched } from "../shared/state/fetched.js";
import { linkToPage } from "../shared/state/route.js";

/** @import { ListedClient, Receipt, Rollout } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

const FIRST_POLL_MS = 100;
const LONGEST_POLL_MS = 2000;
// Clients that confirm before this round, about a second and a half in, are never named.
const PATIENT_ROUNDS = 4;
const CLIENTS_NAMED = 3;

/** @param {Workspace} workspace */
export function rolloutBar(workspace) {
  const content = madeFor(
    () => workspace.lastWrite,
    (last) =>
      last && ("proposed" in last ? fateOf(workspace, last.proposed) : progressOf(workspace, last)),
  );
  const hidden = () => !workspace.lastWrite;
  return h(
    "rollout-bar",
    { role: "region", "aria-label": "Progress of the last write", hidden },
    content,
  );
}

/** @param {Workspace} workspace */
function hideButton(workspace) {
  const hide = () => {
    workspace.lastWrite = undefined;
  };
  return button("Hide", hide, { class: "quiet" });
}

/** For a write that became a proposal. @param {Workspace} workspace @param {number} id */
function fateOf(workspace, id) {
  const proposal = workspace.followProposal(id);
  const words = h("div", { class: "report", role: "status" }, () => {
    const shown = proposal.shown();
    return shown && h("p", {}, h("strong", {}, `Proposal ${id}`), describeState(shown));
  });
  const tools = div("tools", proposalLink(id, `Open proposal ${id}`), hideButton(workspace));
  return [tools, fetchedView(proposal, words)];
}

/** @param {Workspace} workspace @param {Receipt} receipt */
function progressOf(workspace, receipt) {
  const labels = labelsOf(receipt);
  /** @type {Fetched<number, Rollout>} */
  const rollout = new Fetched(workspace, {
    // Once everyone has it, only a later write can change the answer, as the guard's does.
    ask: () => ({ inputs: receipt.revision, epoch: workspace.revision }),
    load: async (revision) => {
      const known = rollout.value();
      return known?.replacedBy ? known : workspace.client.rollout(revision, { labels });
    },
    pollMs: () => {
      const { complete, replacedBy } = rollout.value() ?? {};
      return (
        !complete && !replacedBy && Math.min(FIRST_POLL_MS * 2 ** rollout.round, LONGEST_POLL_MS)
      );
    },
  });
  const [label, other] = new Set(receipt.changes.map((move) => move.label));
  const link = h("a", { href: linkToPage("clients", other ? {} : { label }) }, "See the clients");
  const words = h("div", { class: "report", role: "status" }, () => {
    const shown = rollout.shown();
    return shown && report(shown, labels, rollout.round >= PATIENT_ROUNDS);
  });
  const tools = [muted(`Revision ${receipt.revision}`), link, hideButton(workspace)];
  return [div("tools", tools), fetchedView(rollout, words)];
}

/** @param {Rollout} rollout @param {string[] | undefined} labels @param {boolean} isLate */
function report(rollout, labels, isLate) {
  const { complete, clients, applied, failed, waiting, waitingNodes, unconfirmed, lost } = rollout;
  if (rollout.replacedBy) {
    const { revision, author, changes } = rollout.replacedBy;
    const event = changes.find(({ canary }) => canary)?.canary?.event;
    const isAsPlanned = author === "ramp" && event !== "ended";
    return h(
      "strong",
      { class: `tag ${isAsPlanned ? "" : "warn"}` },
      isAsPlanned || event === "ended"
        ? `The canary was ${event} in revision ${revision}, by `
        : `Replaced by revision ${revision}, from `,
      h("bdi", {}, author),
    );
  }
  const nodes = waitingNodes.filter(({ state }) => isLate || state === "silent");
  const named = isLate || failed ? waiting.slice(0, CLIENTS_NAMED) : [];
  const unnamed = named.length && clients - applied - named.length;
  const remarks = [
    ...named.map(describeClient),
    unnamed > 0 && `${count(unnamed, "more client")} without it.`,
    nodes.length &&
      `Waiting for ${count(nodes.length, "node")}: ${someOf(nodes.map(({ name, state }) => `${name} (${state})`))}.`,
    unconfirmed && `${count(unconfirmed, "client")} cannot confirm.`,
    lost && describeLost(rollout),
  ];
  const tone = failed ? "bad" : !complete || lost ? "warn" : clients ? "good" : "";
  return [
    h("strong", { class: `tag ${tone}` }, headline(rollout, labels)),
    ...remarks.map((words) => words && h("p", {}, words)),
  ];
}

/** @param {Rollout} rollout @param {string[] | undefined} labels */
function headline({ clients, applied, unconfirmed, nameless, waitingNodes }, labels) {
  if (clients) return `${figure(applied)} of ${figure(clients)} have it`;
  // This page is itself a nameless watcher of `latest`.
  const own = !labels || labels.includes("latest") ? 1 : 0;
  const who = unconfirmed || nameless > own ? "No named client" : "No client";
  // A node that has not answered may have clients of its own.
  const watches = waitingNodes.length ? "is known to watch" : "is watching";
  const moved = labels?.filter((label) => label !== "latest");
  return `${who} ${watches} ${moved?.length ? someOf(moved) : "these labels"}`;
}

/** @param {Rollout} rollout */
function describeLost({ lost, lostClients }) {
  const named = lostClients.slice(0, CLIENTS_NAMED);
  return [
    `${count(lost, "client")} had lost the connection before this write, and may still serve old prompts`,
    ...named.flatMap(({ name }, index) => [index ? ", " : ": ", h("bdi", {}, name)]),
    lost > named.length ? ` and ${figure(lost - named.length)} more.` : ".",
  ];
}

/** @param {ListedClient} client */
function describeClient({ name, host, state, error }) {
  const what = state === "failed" ? " failed" : ` is ${state === "gone" ? "lost" : state}`;
  return [
    h("bdi", {}, name),
    host && " on ",
    host && h("bdi", {}, host),
    what,
    error ? ": " : ".",
    error && h("bdi", {}, error),
  ];
}
