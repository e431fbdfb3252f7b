// Asks before a write, showing what a dry run says it would change, and what the server finds.

import { describeEvent, describeResult } from "../canaries/canary-steps.js";
import { h, madeFor } from "../drawing/draw.js";
import { derived, effect, tracked, untracked } from "../drawing/reactive.js";
import { openDialog } from "../parts/dialog.js";
import {
  button,
  count,
  div,
  labelled,
  notice,
  remark,
  submitButton,
  tick,
} from "../parts/elements.js";
import { fetchedView } from "../parts/fetched-view.js";
import { toast } from "../parts/toast.js";
import { obstaclesIn, ticksFor } from "./findings.js";
import {
  describeMove,
  detailsOf,
  distinctSteps,
  releaseDetailsOf,
  releaseSummaryOf,
  remarksOn,
  warningsOf,
} from "./plan-view.js";
import { identityOf, PlannedWrite } from "./planned-write.js";
import { untestedNotice } from "./untested-notice.js";

/** @import { Json, Move, Proposal, Receipt } from "../../../dist/client.js" */
/** @import { Workspace } from "../state/workspace.js" */
/** @import { Choices, Plan, Prepare } from "./planned-write.js" */

/**
 * @typedef {object} Request
 * @property {string} verb
 * @property {string} name The prompt, or what to call a release.
 * @property {string} [prompt] The prompt, if `name` is a phrase.
 * @property {boolean} [isRelease] Whether it is about any number of prompts.
 * @property {Prepare} prepare Makes the call, which nothing afterwards can alter.
 * @property {HTMLElement[]} [fields] Each control with a `name` gives one of the choices.
 * @property {(history: Json) => void} [onHistory] Keeps the fields as current as the plan.
 * @property {(receipt: Receipt) => void} [onDone]
 * @property {(proposal: Proposal) => void} [onProposed] In place of `onDone`, if it is held for approval.
 * @property {(choices: Choices) => void} [onConflict] Shows the change that is in the way.
 */

const MOVED = "Something else changed first, so this is a new plan. It has not been sent.";
const HELD =
  "This needs a second approver, so it becomes a proposal. No label moves until someone else approves it.";
const SENT = "Sent. Waiting for the reply…";
const CUT_OFF = "No reply came. Finding out whether the change was made…";

/** @type {Map<string, string>} By title, the messages of dialogs that were left to settle a conflict. */
const interrupted = new Map();

/** @param {Workspace} workspace @param {Request} request */
export function confirmMove(workspace, request) {
  const { verb, name, prompt = name, isRelease, prepare, fields, onConflict } = request;
  const title = `${verb} ${name}`;
  const write = new PlannedWrite(workspace, isRelease ? undefined : prompt, prepare);
  const { plan } = write;
  const isShown = () => write.state === "shown" || write.state === "moved";
  const shown = derived(() => (isShown() || write.state === "sending" ? plan.value() : undefined));
  const changes = () => shown()?.receipt.changes ?? [];
  const refusal = () => refusalOf(workspace, shown()?.receipt);
  // Kept while the next plan loads, so that the button does not flicker.
  const isHeld = derived((last) => (shown() ? !!shown()?.receipt.needsApproval : last));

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

  const outcome = h("div", { class: "outcome", role: "alert" }, () => [
    write.failure && notice("error", write.failure),
    write.state === "moved" && notice("warning", MOVED),
    write.state === "sending" && sendingNotice(workspace),
  ]);
  const moves = h("div", { class: "moves", "aria-live": "polite" }, () => {
    const now = shown();
    return now && summaryOf(workspace, now, isOfMany(request, changes()), refusal());
  });
  // Without the revision, so that a change to another prompt leaves a long diff as it is.
  const effects = derived(() => {
    const now = shown();
    if (!now) return undefined;
    const { changes, kept, warnings, findings } = now.receipt;
    return { changes, kept, warnings, findings };
  });
  const details = div("effects", () => {
    const now = effects();
    return now && (isOfMany(request, now.changes) ? releaseDetailsOf : detailsOf)(now);
  });
  // Made anew whenever the plan or a finding changes, so that a tick never carries over.
  const ticks = madeFor(
    () => ({ plan: identityOf(plan.value()), findings: write.findings }),
    ({ findings }) => ticksFor(findings, () => !isShown()),
  );
  const read = madeFor(
    () => write.state === "moved" && changes().length > 0 && identityOf(plan.value()),
    (isNew) => (isNew ? tick("I have read the new plan") : undefined),
  );
  const toTick = () => {
    const codes = isShown() ? ticks().unticked() : [];
    return codes.length > 0 && remark(`Still to tick, above: ${codes.join(", ")}.`);
  };

  const isAccepted = () => read()?.isTicked() !== false && !ticks().unticked().length;
  const isReady = () =>
    isShown() && changes().length && !refusal() && workspace.isConnected && isAccepted();
  const mayMerge = () => write.findings.some(({ code }) => ["discards", "conflict"].includes(code));
  const findings = div("effects findings", () => ticks().boxes);
  const content = [inputs, findings, untestedNotice(workspace, shown), details];
  const others = derived((last = "") => (shown() ? othersIn(request, changes()) : last));
  const dialog = openDialog(() => title + others(), content, {
    submit: submitButton(() => (isHeld() ? "Propose" : verb), { disabled: () => !isReady() }),
    cancel: h("button", { type: "button" }, () => (disabled() ? "Close" : "Cancel")),
    summary: [
      outcome,
      fetchedView(plan, moves, { why: () => obstaclesIn(write.findings) }),
      div("checks", () => [
        read()?.element,
        toTick(),
        onConflict && mayMerge() && button("Review their change", review),
      ]),
    ],
    onSubmit: () => isReady() && write.send(message.value, ticks().codes),
  });
  choose();
  effect(dialog, () => dialog.setAttribute("data-state", write.state));
  effect(dialog, () => {
    const history = plan.value()?.history;
    if (history) request.onHistory?.(history);
  });
  seeThrough(workspace, request, write, dialog);
}

/** @param {Workspace} workspace */
export function sendingNotice({ isConnected }) {
  return notice("info", isConnected ? SENT : CUT_OFF);
}

/**
 * Follows a write to its outcome, and tells that by a toast if the dialog has been closed.
 * @param {Workspace} workspace @param {Request} request
 * @param {PlannedWrite} write @param {HTMLDialogElement} dialog
 */
function seeThrough(workspace, request, write, dialog) {
  const [{ verb, name, prompt = name, isRelease }, { signOuts }] = [request, workspace];
  const say = (/** @type {string} */ news) => {
    const others = othersIn(request, (write.receipt ?? write.plan.value()?.receipt)?.changes ?? []);
    toast(`${isRelease ? `${verb} ${name}` : prompt + others}: ${news}`);
  };
  let wasUnderWay = false;

  /** @param {Receipt} receipt */
  function finish(receipt) {
    dialog.close();
    say(endingOf(request, receipt));
    if (receipt.changes.length) workspace.lastWrite = receipt;
    request.onDone?.(receipt);
  }

  /** @param {Proposal} proposal */
  function wait(proposal) {
    dialog.close();
    workspace.lastWrite = { proposed: proposal.id };
    request.onProposed?.(proposal);
  }

  const stop = effect(document, () => {
    const [{ receipt, proposal, failure }, isUnderWay] = [write, write.phase === "sending"];
    const isOpen = tracked(() => dialog.open);
    const isSignedOut = signOuts !== workspace.signOuts;
    if (isSignedOut || receipt || proposal || !(isOpen || isUnderWay)) {
      write.isCancelled = true;
      stop();
    }
    if (isSignedOut) return;
    if (receipt) untracked(() => finish(receipt));
    else if (proposal) untracked(() => wait(proposal));
    else if (!isOpen && wasUnderWay && failure) say(failure);
    else if (!isOpen && isUnderWay && !workspace.isConnected) say(CUT_OFF);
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
  const warnings = warningsOf(plan.receipt, workspace.status?.labels ?? [], isOfMany);
  return [
    ...(isOfMany
      ? releaseSummaryOf(changes)
      : changes.map((change) => h("p", { class: "move" }, describeMove(change)))),
    changes.some(({ canary }) => canary) && remark(remarksOn(changes).join(" ")),
    !changes.length && remark("This would change nothing."),
    refusal &&
      notice(
        "info",
        refusal,
        !isOfMany && !workspace.status?.requiresApproval && " Another label will do.",
      ),
    !refusal && plan.receipt.needsApproval && notice("info", HELD),
    warnings.length && notice("warning", ...warnings.map((each) => h("p", {}, each))),
  ];
}

/** A step of one prompt's canary moves all the others of that canary. @param {Request} request @param {Move[]} changes */
function isOfMany({ isRelease }, changes) {
  return isRelease || changes.some(({ name }) => name !== changes[0].name);
}

/** What follows the prompt's name, if the write moves others too. @param {Request} request @param {Move[]} changes */
function othersIn({ name, prompt = name, isRelease }, changes) {
  const others = new Set(changes.map((move) => move.name).filter((each) => each !== prompt));
  return isRelease || !others.size ? "" : ` and ${count(others.size, "other prompt")}`;
}

/** With the scope `undo`, the dry run itself is refused. @param {Workspace} workspace @param {Receipt} [plan] */
function refusalOf(workspace, plan) {
  if (!plan || plan.needsApproval || workspace.onlyUndoes) return undefined;
  const labels = [...new Set(plan.changes.map((each) => each.label))];
  const label = labels.find((each) => workspace.whyNotMoveAlone(each));
  const what = workspace.status?.requiresApproval
    ? "An undoing is never a proposal. Changing"
    : "Changing";
  return label && `${what} ${label} ${workspace.whyNotMoveAlone(label)}`;
}

/** @param {Request} request @param {Receipt} receipt */
function endingOf(request, { changes }) {
  if (!changes.length) return "nothing was left to change";
  if (!isOfMany(request, changes)) return changes.map(describeResult).join(", ");
  const steps = distinctSteps(changes).map(describeEvent).join(", ");
  if (changes.every(({ canary }) => canary))
    return `${steps}, for ${count(changes.length, "prompt")}`;
  return `${count(changes.length, "label")} moved${steps && `, with a ${steps}`}`;
}
