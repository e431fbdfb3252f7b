// Asks before a write, showing what a dry run says it would change and break.

import { describeEvent, describeResult } from "../canaries/canary-steps.js";
import { h, madeFor } from "../drawing/draw.js";
import { derived, effect, tracked, untracked } from "../drawing/reactive.js";
import { openDialog } from "../parts/dialog.js";
import {
  button,
  checkbox,
  count,
  div,
  labelled,
  notice,
  remark,
  submitButton,
} from "../parts/elements.js";
import { fetchedView } from "../parts/fetched-view.js";
import { toast } from "../parts/toast.js";
import {
  describeMove,
  detailsOf,
  distinctSteps,
  goesPastCanary,
  releaseDetailsOf,
  releaseSummaryOf,
  remarksOn,
  warningsOf,
} from "./plan-view.js";
import { PlannedWrite } from "./planned-write.js";
import { untestedNotice } from "./untested-notice.js";

/** @import { Json, Move, Receipt } from "../../../dist/client.js" */
/** @import { Workspace } from "../state/workspace.js" */
/** @import { Choices, Plan, Prepare } from "./planned-write.js" */

/**
 * @typedef {object} Proposal
 * @property {string} verb
 * @property {string} name The prompt, or what to call a release.
 * @property {string} [prompt] The prompt, if `name` is a phrase.
 * @property {boolean} [isRelease] Whether it is about any number of prompts.
 * @property {Prepare} prepare Makes the call, which nothing afterwards can alter.
 * @property {HTMLElement[]} [fields] Each control with a `name` gives one of the choices.
 * @property {boolean} [onlyWarns] Whether it may break callers without a tick.
 * @property {boolean} [isRollback] Whether it takes a label back, as opposed to ending a canary.
 * @property {(history: Json) => void} [onHistory] Keeps the fields as current as the plan.
 * @property {(receipt: Receipt) => void} [onDone]
 * @property {(choices: Choices) => void} [onConflict] Shows the change that is in the way.
 */

const MOVED = "Something else changed first, so this is a new plan. It has not been sent.";
const LOST = "The reply was lost, but the change was made";
const PROGRESS = {
  sending: "Sent. Waiting for the reply…",
  checking: "No reply came. Finding out whether the change was made…",
};

/** @type {Map<string, string>} By title, the messages of dialogs that were left to settle a conflict. */
const interrupted = new Map();

/** @param {Workspace} workspace @param {Proposal} proposal */
export function confirmMove(workspace, proposal) {
  const { verb, name, prompt = name, isRelease, prepare, fields, onConflict } = proposal;
  const title = `${verb} ${name}`;
  const write = new PlannedWrite(workspace, isRelease ? undefined : prompt, prepare);
  const { plan } = write;
  const isShown = () => write.state === "shown" || write.state === "moved";
  const shown = derived(() => (isShown() || write.state === "sending" ? plan.value() : undefined));
  const changes = () => shown()?.receipt.changes ?? [];
  const refusal = () => refusalOf(workspace, changes());

  const message = h("input", { maxlength: 2000, placeholder: "Why, for the history" });
  message.value = interrupted.get(title) ?? "";
  interrupted.delete(title);
  const choose = () => write.choose(choicesIn(choices));
  /** @type {HTMLElement} */
  const choices = h("div", { class: "choices", oninput: choose }, fields);
  const disabled = () => write.phase !== "deciding";
  const inputs = h("fieldset", { disabled }, choices, labelled("Message", message));

  function review() {
    interrupted.set(title, message.value);
    dialog.close();
    onConflict?.(write.choices);
  }

  const outcome = h("div", { class: "outcome", role: "alert" }, () => {
    const { state, failure, receipt } = write;
    return [
      failure && notice("error", failure),
      state === "moved" && notice("warning", MOVED),
      (state === "sending" || state === "checking") && notice("info", PROGRESS[state]),
      receipt && notice("info", `${LOST}: ${endingOf(proposal, receipt)}.`),
    ];
  });
  const moves = h("div", { class: "moves", "aria-live": "polite" }, () => {
    const [now, error] = [shown(), plan.error()];
    if (now) return summaryOf(workspace, now, isOfMany(proposal, changes()), refusal());
    // No merge gets past a canary that is in the way.
    const mayMerge = onConflict && error?.name === "Conflict" && !error.data?.canaries;
    return write.state === "refused" && mayMerge && button("Review their change", review);
  });
  // Without the revision, so that a change to another prompt leaves a long diff as it is.
  const effects = derived(() => {
    const now = shown();
    if (!now) return undefined;
    const { changes, kept, warnings } = now.receipt;
    return { receipt: { changes, kept, warnings }, undone: now.undone };
  });
  const details = div("effects", () => {
    const now = effects();
    return now && (isOfMany(proposal, now.receipt.changes) ? releaseDetailsOf : detailsOf)(now);
  });
  // Made anew for each plan, so that a tick never carries over to another.
  const ticks = div(
    "checks",
    madeFor(() => isShown() && toAccept(proposal, write), ticksFor),
  );

  const hidden = () => write.phase === "done";
  const isReady = () => isShown() && changes().length && !refusal() && workspace.isConnected;
  const dialog = openDialog(title, [inputs, untestedNotice(workspace, shown), details], {
    submit: submitButton(verb, { hidden, disabled: () => !isReady() }),
    cancel: h("button", { type: "button" }, () => (disabled() ? "Close" : "Cancel")),
    summary: [outcome, fetchedView(plan, moves, { hidden }), ticks],
    onSubmit: () => {
      const [allowBreaking, overwrite, skipTests] = ["breaking", "overwrite", "untested"].map(
        (kind) => (ticks.querySelector(`.${kind}:checked`) ? true : undefined),
      );
      write.send({ message: message.value, allowBreaking: !!allowBreaking, overwrite, skipTests });
    },
  });
  choose();
  effect(dialog, () => dialog.setAttribute("data-state", write.state));
  effect(dialog, () => {
    const history = plan.value()?.history;
    if (history) proposal.onHistory?.(history);
  });
  seeThrough(workspace, proposal, write, dialog);
}

/**
 * Follows a write to its outcome, and tells that by a toast if the dialog has been closed.
 * @param {Workspace} workspace @param {Proposal} proposal
 * @param {PlannedWrite} write @param {HTMLDialogElement} dialog
 */
function seeThrough(workspace, proposal, write, dialog) {
  const [{ verb, name, prompt = name, isRelease }, { signOuts }] = [proposal, workspace];
  const say = (/** @type {string} */ news) =>
    toast(`${isRelease ? `${verb} ${name}` : prompt}: ${news}`);
  let [wasUnderWay, hasSaidChecking] = [false, false];

  /** @param {Receipt} receipt */
  function finish(receipt) {
    if (!write.wasReplyLost) dialog.close();
    if (!dialog.open) say(endingOf(proposal, receipt));
    if (receipt.changes.length) workspace.lastWrite = receipt;
    proposal.onDone?.(receipt);
  }

  const stop = effect(document, () => {
    const { phase, receipt, failure, isUnderWay } = write;
    const isOpen = tracked(() => dialog.open);
    const isSignedOut = signOuts !== workspace.signOuts;
    // Reading the plan keeps it being asked for, which is how a lost reply is looked into.
    write.plan.state();
    if (isSignedOut || receipt || !(isOpen || isUnderWay)) {
      write.isCancelled = true;
      stop();
    }
    if (isSignedOut) return;
    if (receipt) untracked(() => finish(receipt));
    else if (!isOpen && wasUnderWay && failure) say(failure);
    else if (!isOpen && phase === "checking" && !hasSaidChecking) {
      hasSaidChecking = true;
      say(PROGRESS.checking);
    }
    wasUnderWay = isUnderWay;
  });
}

/** @param {HTMLElement} fields @returns {Choices} */
function choicesIn(fields) {
  /** @type {NodeListOf<HTMLInputElement>} */
  const controls = fields.querySelectorAll("[name]");
  const given = [...controls].filter(({ type, checked }) => type !== "checkbox" || checked);
  return Object.fromEntries(given.map(({ name, value }) => [name, value.trim()]));
}

/** @param {Workspace} workspace @param {Plan} plan @param {boolean} isOfMany @param {string | undefined} refusal */
function summaryOf(workspace, plan, isOfMany, refusal) {
  const { changes } = plan.receipt;
  const warnings = warningsOf(plan, workspace.status?.labels ?? [], isOfMany);
  return [
    ...(isOfMany
      ? releaseSummaryOf(changes)
      : changes.map((change) => h("p", { class: "move" }, describeMove(change)))),
    changes.some(({ canary }) => canary) && remark(remarksOn(changes).join(" ")),
    !changes.length && remark("This would change nothing."),
    refusal && notice("info", refusal, !isOfMany && " Another label will do."),
    warnings.length && notice("warning", ...warnings.map((each) => h("p", {}, each))),
  ];
}

/** A step of one prompt's canary moves all the others of that canary. @param {Proposal} proposal @param {Move[]} changes */
function isOfMany({ isRelease }, changes) {
  return isRelease || changes.some(({ name }) => name !== changes[0].name);
}

/** @param {Workspace} workspace @param {Move[]} changes */
function refusalOf(workspace, changes) {
  const label = [...new Set(changes.map((each) => each.label))].find((each) =>
    workspace.whyNotMove(each),
  );
  return label && `Changing ${label} ${workspace.whyNotMove(label)}`;
}

/** @param {Proposal} proposal @param {Receipt} receipt */
function endingOf(proposal, { changes }) {
  if (!changes.length) return "nothing was left to change";
  if (!isOfMany(proposal, changes)) return changes.map(describeResult).join(", ");
  const steps = distinctSteps(changes).map(describeEvent).join(", ");
  if (changes.every(({ canary }) => canary))
    return `${steps}, for ${count(changes.length, "prompt")}`;
  return `${count(changes.length, "label")} moved${steps && `, with a ${steps}`}`;
}

/** All that the user would agree to by ticking. @param {Proposal} proposal @param {PlannedWrite} write */
function toAccept({ onlyWarns, isRollback }, write) {
  const plan = write.plan.value();
  const changes = plan?.receipt.changes ?? [];
  return {
    id: plan?.receipt.plan,
    isNewPlan: write.hasMoved && changes.length > 0,
    breaks: onlyWarns ? [] : changes.flatMap((move) => move.breaks ?? []),
    untested: changes.flatMap((move) => move.untested ?? []),
    undone: plan?.undone,
    goesFurther: isRollback && plan && goesPastCanary(plan),
  };
}

/** @param {ReturnType<typeof toAccept> | false} reasons */
function ticksFor(reasons) {
  if (!reasons) return undefined;
  /** @param {string} text @param {string} [kind] */
  const tick = (text, kind) => checkbox(text, { required: true, class: kind });
  return [
    reasons.isNewPlan && tick("I have read the new plan"),
    reasons.breaks.length && tick("Go ahead anyway", "breaking"),
    reasons.undone && tick("Bring back what was rolled back", "overwrite"),
    reasons.untested.length && tick("Skip the tests", "untested"),
    reasons.goesFurther && tick("Take the base back too"),
  ];
}
