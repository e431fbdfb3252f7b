// A draft that was proposed stays a draft until its proposal is approved.

import { h, madeForEach } from "../drawing/draw.js";
import { effect, untracked } from "../drawing/reactive.js";
import { button, div, notice } from "../parts/elements.js";
import { describeState, proposalLink } from "../proposals/proposal-parts.js";
import { draftNames, loadDraft, saveDraft, settlePublished } from "./drafts.js";

/** @import { Proposal } from "../../../dist/client.js" */
/** @import { Workspace } from "../state/workspace.js" */
/** @import { Draft, Proposed } from "./drafts.js" */

// For one draft, which can be edited and proposed again while the last proposal is open.
const MAX_FOLLOWED = 5;

/** @param {string} name @param {Draft} sent @param {Proposal} proposal */
export function noteProposed(name, { text, base }, { id, plan, changes }) {
  // A partial's draft has no move of its own.
  const { label, to } = changes.find((each) => each.name === name) ?? changes[0];
  const draft = loadDraft(name);
  const others = draft?.proposals?.filter((each) => each.id !== id) ?? [];
  const proposed = { id, plan, from: base?.version, as: { text, label, version: to } };
  if (draft) saveDraft(name, { ...draft, proposals: [proposed, ...others].slice(0, MAX_FOLLOWED) });
}

/** While it is in the page, it settles each draft whose proposal is approved. @param {Workspace} workspace */
export function proposalFollowers(workspace) {
  const all = () =>
    [...draftNames()].flatMap((name) =>
      (loadDraft(name)?.proposals ?? []).map((proposed) => ({ name, proposed })),
    );
  const followers = madeForEach(
    all,
    ({ proposed }) => `${proposed.id} ${proposed.plan}`,
    (current) => {
      const [{ name, proposed }, element] = [current(), h("span", {})];
      const proposal = follow(workspace, proposed);
      const settle = () => {
        settlePublished(name, proposed.from, proposed.as);
        forget(name, proposed);
      };
      effect(element, () => proposal()?.state === "approved" && untracked(settle));
      return element;
    },
  );
  return h("div", {}, followers);
}

/** @param {Workspace} workspace @param {string} name */
export function proposedNotices(workspace, name) {
  return madeForEach(
    () => loadDraft(name)?.proposals ?? [],
    ({ id, plan }) => `${id} ${plan}`,
    (current) => {
      const proposal = follow(workspace, current());
      return div("proposed", () => noticeOf(name, current(), proposal()));
    },
  );
}

/** @param {string} name @param {Proposed} proposed @param {Proposal | undefined} proposal */
function noticeOf(name, proposed, proposal) {
  if (!proposal || proposal.state === "approved") return undefined;
  const news = h(
    "p",
    {},
    proposalLink(proposal.id, `Proposal ${proposal.id}`),
    describeState(proposal),
  );
  if (proposal.state !== "open") {
    const dismiss = button("Dismiss", () => forget(name, proposed), { class: "quiet" });
    return notice("warning", news, div("tools", h("span", {}, "Your draft is kept."), dismiss));
  }
  const isEdited = loadDraft(name)?.unapplied || loadDraft(name)?.text !== proposed.as.text;
  const advice = isEdited ? "Your later edits are not in it." : "Your draft stays here until then.";
  return notice("info", news, h("p", {}, advice));
}

/** In another store, or after a restore, the same number can be another proposal. @param {Workspace} workspace @param {Proposed} proposed */
function follow(workspace, { id, plan }) {
  const fetched = workspace.followProposal(id);
  return () => (fetched.value()?.plan === plan ? fetched.value() : undefined);
}

/** @param {string} name @param {Proposed} proposed */
function forget(name, { id }) {
  const draft = loadDraft(name);
  const proposals = draft?.proposals?.filter((each) => each.id !== id);
  if (draft) saveDraft(name, { ...draft, proposals });
}
