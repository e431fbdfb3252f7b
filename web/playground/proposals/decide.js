// The dialogs that approve and reject a proposal.

import { h } from "../shared/drawing/draw.js";
import { observed } from "../shared/drawing/reactive.js";
import { openDialog } from "../shared/parts/dialog.js";
import { count, labelled, notice, submitButton } from "../shared/parts/elements.js";
import { toast } from "../shared/parts/toast.js";
import { attempt } from "../shared/state/tasks.js";
import { sendingNotice } from "../shared/writes/move-dialog.js";
import { outlineOf } from "./outline.js";

/** @import { Proposal } from "../../dist/client.js" */
/** @import { Child } from "../shared/drawing/draw.js" */
/** @import { Fetched } from "../shared/state/fetched.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

/**
 * @typedef {object} Choice
 * @property {"Approve" | "Reject"} verb
 * @property {Child[]} effect
 * @property {"Comment" | "Reason"} field A reason must be given.
 * @property {(now: Proposal) => boolean} isAllowed
 * @property {(message: string) => Promise<() => void>} send It gives what to do afterwards.
 */

/** @param {Workspace} workspace @param {Fetched<number, Proposal>} proposal */
export function askToApprove(workspace, proposal) {
  // The plan that is shown now, whatever the server says later.
  const shown = /** @type {Proposal} */ (proposal.value());
  const { id, plan } = shown;
  ask(workspace, proposal, {
    verb: "Approve",
    effect: [h("p", {}, "This takes effect at once, exactly as proposed."), ...outlineOf(shown)],
    field: "Comment",
    isAllowed: ({ mayApprove }) => mayApprove,
    send: async (message) => {
      const receipt = await workspace.client.approve(id, { message, plan, queue: false });
      return () => {
        workspace.lastWrite = receipt;
        toast(`Approved proposal ${id}: ${count(receipt.changes.length, "label")} moved`);
      };
    },
  });
}

/** @param {Workspace} workspace @param {Fetched<number, Proposal>} proposal */
export function askToReject(workspace, proposal) {
  const { id } = /** @type {Proposal} */ (proposal.value());
  ask(workspace, proposal, {
    verb: "Reject",
    effect: [h("p", {}, "This closes it for good, and moves no label.")],
    field: "Reason",
    isAllowed: ({ mayReject }) => mayReject,
    send: async (message) => {
      await workspace.client.reject(id, message);
      return () => toast(`Rejected proposal ${id}`);
    },
  });
}

/** @param {Workspace} workspace @param {Fetched<number, Proposal>} proposal @param {Choice} choice */
function ask(workspace, proposal, { verb, effect, field, isAllowed, send }) {
  const state = observed({ isSending: false, failure: "" });
  const disabled = () => state.isSending;
  const message = h("input", { maxlength: 2000, required: field === "Reason", disabled });
  const isReady = () => {
    const now = proposal.value();
    return !!now && isAllowed(now) && workspace.isConnected && !state.isSending;
  };

  async function onSubmit() {
    if (!isReady()) return;
    const { signOuts } = workspace;
    [state.isSending, state.failure] = [true, ""];
    const { value: finish, error } = await attempt(send(message.value));
    if (signOuts !== workspace.signOuts) return;
    // A failed test makes a proposal stale with no new revision.
    proposal.retry();
    if (finish) {
      dialog.close();
      return finish();
    }
    [state.isSending, state.failure] = [false, error.proposal?.whyNot ?? error.message];
    if (!dialog.open) toast(state.failure);
  }

  const outcome = h("div", { class: "outcome", role: "alert" }, () => {
    if (state.isSending) return sendingNotice(workspace);
    const now = proposal.value();
    // Once the server has said how the proposal stands, a doubt about the last try is over.
    const why = now && !isAllowed(now) ? now.whyNot : state.failure;
    return why && notice("warning", why[0].toUpperCase() + why.slice(1));
  });
  // The second half of a double click on the page's button may land on this one.
  const onclick = (/** @type {MouseEvent} */ event) => event.detail > 1 && event.preventDefault();
  const title = `${verb} proposal ${proposal.value()?.id}`;
  const dialog = openDialog(title, [...effect, labelled(field, message)], {
    submit: submitButton(verb, { disabled: () => !isReady(), onclick }),
    cancel: h("button", { type: "button" }, () => (state.isSending ? "Close" : "Cancel")),
    summary: [outcome],
    onSubmit,
  });
}
