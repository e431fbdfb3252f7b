// How far this page's last write has got: who has it, and who has not.

import { labelsOf } from "../dist/client.js";
import { button, count, h, redraw, someOf } from "./dom.js";
import { FetchedView } from "./fetched-view.js";
import { Polled } from "./polled.js";
import { linkToPage } from "./route.js";

/** @import { ListedClient, Receipt, Rollout } from "../dist/client.js" */
/** @import { Workspace } from "./workspace.js" */
/** @typedef {{revision: number, labels?: string[]}} Write */

const FIRST_POLL_MS = 100;
const LONGEST_POLL_MS = 2000;
// Clients that confirm before this round, about a second and a half in, are never named.
const PATIENT_ROUNDS = 4;
const CLIENTS_NAMED = 3;

export class RolloutBar extends HTMLElement {
  #workspace;
  /** @type {{write: Write, resets: number, rollout: Polled<Write, Rollout>, askedAt?: number} | undefined} */
  #following;
  #title = h("span", { class: "muted" });
  #report = h("div", { class: "report", role: "status" });
  #frame = new FetchedView(this.#report);
  #link = h("a", {}, "See the clients");

  /** @param {Workspace} workspace */
  constructor(workspace) {
    super();
    this.#workspace = workspace;
    this.role = "region";
    this.ariaLabel = "Progress of the last write";
    const hide = button("Hide", () => this.#end(), { class: "quiet" });
    this.append(h("div", { class: "tools" }, this.#title, this.#link, hide), this.#frame);
    workspace.addEventListener("written", (event) =>
      this.#begin(/** @type {CustomEvent<Receipt>} */ (event).detail),
    );
    workspace.addEventListener("signout", () => this.#end());
    workspace.follow(() => this.#draw());
  }

  /** @param {Receipt} receipt */
  #begin(receipt) {
    if (!receipt.changes.length) return;
    const workspace = this.#workspace;
    /** @type {Polled<Write, Rollout>} */
    const rollout = new Polled(
      workspace,
      ({ revision, labels }) => workspace.client.rollout(revision, { labels }),
      () => this.#draw(),
      (round) => Math.min(FIRST_POLL_MS * 2 ** round, LONGEST_POLL_MS),
    );
    const write = { revision: receipt.revision, labels: labelsOf(receipt) };
    this.#following = { write, resets: workspace.resets, rollout };
    this.#title.textContent = `Revision ${write.revision}`;
    const [label, other] = new Set(receipt.changes.map((move) => move.label));
    this.#link.href = linkToPage("clients", other ? {} : { label });
    this.#draw();
  }

  #end() {
    this.#following = undefined;
    this.#draw();
  }

  #draw() {
    // After a restore, the revision's number may be another write's.
    if (this.#following?.resets !== this.#workspace.resets) this.#following = undefined;
    this.hidden = !this.#following;
    if (!this.#following) return redraw(this.#report, null, () => null);
    const { write, rollout } = this.#following;
    // Once everyone has it, only a later write can change the answer, as the guard's does.
    const { revision } = this.#workspace;
    const isSettled = rollout.value?.complete && this.#following.askedAt === revision;
    if (!isSettled && !rollout.value?.replacedBy) {
      if (!document.hidden) this.#following.askedAt = revision;
      rollout.poll(write, { epoch: revision });
    }
    const { shown, round } = rollout;
    this.#frame.show(rollout);
    const isLate = round >= PATIENT_ROUNDS;
    redraw(this.#report, [write, shown, isLate], () => shown && report(shown, write, isLate));
  }
}

/** @param {Rollout} rollout @param {Write} write @param {boolean} isLate */
function report(rollout, { labels }, isLate) {
  const { complete, clients, applied, failed, waiting, waitingNodes, unconfirmed, lost } = rollout;
  if (rollout.replacedBy) {
    const { revision, author, changes } = rollout.replacedBy;
    const hasEnded = changes.some(({ canary }) => canary?.event === "ended");
    return h(
      "strong",
      { class: "tag warn" },
      hasEnded
        ? `The canary was ended in revision ${revision}, by `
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
    unconfirmed && `${count(unconfirmed, "client")} of release 1 cannot confirm.`,
    lost && `${count(lost, "client")} had lost the connection before this write.`,
  ];
  const tone = failed ? "bad" : !complete ? "warn" : clients ? "good" : "";
  return [
    h("strong", { class: `tag ${tone}` }, headline(rollout, labels)),
    ...remarks.map((remark) => remark && h("p", {}, remark)),
  ];
}

/** @param {Rollout} rollout @param {string[] | undefined} labels */
function headline({ clients, applied, unconfirmed, nameless, waitingNodes }, labels) {
  if (clients) return `${applied.toLocaleString("en")} of ${clients.toLocaleString("en")} have it`;
  // This page is itself a nameless watcher of `latest`.
  const own = !labels || labels.includes("latest") ? 1 : 0;
  const who = unconfirmed || nameless > own ? "No named client" : "No client";
  // A node that has not answered may have clients of its own.
  const watches = waitingNodes.length ? "is known to watch" : "is watching";
  const moved = labels?.filter((label) => label !== "latest");
  return `${who} ${watches} ${moved?.length ? someOf(moved) : "these labels"}`;
}

/** @param {ListedClient} client */
function describeClient({ name, host, state, error }) {
  const what = state === "failed" ? " failed" : ` is ${state}`;
  return [
    h("bdi", {}, name),
    host && " on ",
    host && h("bdi", {}, host),
    what,
    error ? ": " : ".",
    error && h("bdi", {}, error),
  ];
}

customElements.define("rollout-bar", RolloutBar);
