// How a proposal reads, wherever it is mentioned.

import { h } from "../drawing/draw.js";
import { badge, count, figure, notice, timeView } from "../parts/elements.js";
import { linkToPage } from "../state/route.js";

/** @import { Move, Proposal, ProposalState, Revision } from "../../../dist/client.js" */
/** @import { Workspace } from "../state/workspace.js" */

/** @type {Record<ProposalState, string>} */
const TONES = { open: "warn", stale: "", approved: "good", rejected: "bad" };
const MOST_LINKED = 5;

/** @param {number} id */
export function proposalLink(id, text = `proposal ${id}`) {
  return h("a", { href: linkToPage("proposals", { id }) }, text);
}

/** @param {Proposal} proposal */
export function stateBadge({ state }) {
  return badge(state, TONES[state]);
}

/** @param {string} name */
export function person(name) {
  return h("bdi", {}, name);
}

/** What follows "Proposal 3" in a sentence. @param {Proposal} proposal */
export function describeState({ state, stale, decision }) {
  if (state === "open") return [" is waiting for approval."];
  if (!decision) return [" is stale: ", h("bdi", {}, stale), "."];
  const { by, message } = decision;
  return [` was ${state} by `, person(by), ...(message ? [": ", h("bdi", {}, message)] : ["."])];
}

/**
 * Who made a write of the history, and when.
 * @param {Pick<Revision, "action" | "author" | "approver" | "proposal" | "time">} write
 */
export function creditOf({ action, author, approver, proposal, time }) {
  const who = [`${action} by `, person(author)];
  if (approver) who.push(", approved by ", person(approver));
  if (proposal) who.push(approver ? " in " : ", saved for ", proposalLink(proposal));
  return [...who, " · ", timeView(time)];
}

/**
 * The open proposals that have such a move among their first.
 * @param {Workspace} workspace @param {(move: Move) => boolean} isOfInterest
 */
export function waitingNotice(workspace, isOfInterest) {
  const found = workspace.openProposals().filter(({ changes }) => changes.some(isOfInterest));
  const links = found.slice(0, MOST_LINKED).flatMap(({ id }) => [", ", proposalLink(id)]);
  const more = found.length - MOST_LINKED;
  const start = `${count(found.length, "write")} ${found.length > 1 ? "are" : "is"} waiting for approval: `;
  const end = more > 0 ? ` and ${figure(more)} more.` : ".";
  return found.length > 0 && notice("info", start, links.slice(1), end);
}
