// Asks before a write, showing what a dry run says it would change and break.

import { describeEvent, describeResult } from "./canary-steps.js";
import { openDialog } from "./dialog.js";
import { button, count, h, labelled, notice, redraw } from "./dom.js";
import { FetchedView } from "./fetched-view.js";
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
import { toast } from "./toast.js";
import { UntestedNotice } from "./untested-notice.js";

/** @import { Json, Move, Receipt } from "../dist/client.js" */
/** @import { Choices, Prepare } from "./planned-write.js" */
/** @import { Workspace } from "./workspace.js" */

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
const PROGRESS = {
  sending: "Sent. Waiting for the reply…",
  checking: "No reply came. Finding out whether the change was made…",
};

/** @type {Map<string, string>} By title, the messages of dialogs that were left to settle a conflict. */
const interrupted = new Map();

/** @param {Workspace} workspace @param {Proposal} proposal */
export function confirmMove(workspace, proposal) {
  new MoveDialog(workspace, proposal);
}

class MoveDialog {
  #workspace;
  #client;
  #proposal;
  #write;
  #dialog;
  #inputs;
  #untested;
  #message = h("input", { maxlength: 2000, placeholder: "Why, for the history" });
  #details = h("div", { class: "effects" });
  #outcome = h("div", { class: "outcome", role: "alert" });
  #moves = h("div", { class: "moves", "aria-live": "polite" });
  #planView = new FetchedView(this.#moves);
  #ticks = h("div", { class: "checks" });
  #submit = h("button", { type: "submit", class: "primary" });
  #cancel = h("button", { type: "button" });
  #isReported = false;
  /** @type {"no" | "unsaid" | "said"} Whether a write is under way, and a toast has said so. */
  #waiting = "no";
  #stopFollowing = () => {};

  /** @param {Workspace} workspace @param {Proposal} proposal */
  constructor(workspace, proposal) {
    const { verb, name, prompt = name, isRelease, prepare, fields } = proposal;
    this.#workspace = workspace;
    this.#client = workspace.client;
    this.#proposal = proposal;
    this.#write = new PlannedWrite(workspace, isRelease ? undefined : prompt, prepare, () =>
      this.#draw(),
    );
    this.#untested = new UntestedNotice(workspace);
    this.#submit.textContent = verb;
    this.#message.value = interrupted.get(this.#title) ?? "";
    interrupted.delete(this.#title);
    const choose = () => this.#write.choose(this.#choices);
    const choices = h("div", { class: "choices", oninput: choose }, fields);
    this.#inputs = h("fieldset", {}, choices, labelled("Message", this.#message));
    this.#dialog = openDialog(this.#title, [this.#inputs, this.#untested, this.#details], {
      submit: this.#submit,
      cancel: this.#cancel,
      summary: [this.#outcome, this.#planView, this.#ticks],
      onSubmit: () => {
        const allowBreaking = !!this.#ticks.querySelector(".breaking:checked");
        const overwrite = this.#ticks.querySelector(".overwrite:checked") ? true : undefined;
        const skipTests = this.#ticks.querySelector(".untested:checked") ? true : undefined;
        this.#write.send({ message: this.#message.value, allowBreaking, overwrite, skipTests });
      },
    });
    choose();
    this.#stopFollowing = workspace.follow(() => {
      if (this.#client === workspace.client) this.#write.refresh();
      else this.#end();
    });
    this.#dialog.addEventListener("close", () => this.#draw());
  }

  get #title() {
    return `${this.#proposal.verb} ${this.#proposal.name}`;
  }

  #end() {
    this.#stopFollowing();
    this.#write.cancel();
  }

  /** @returns {Choices} */
  get #choices() {
    /** @type {NodeListOf<HTMLInputElement>} */
    const controls = this.#inputs.querySelectorAll("[name]");
    const given = [...controls].filter(({ type, checked }) => type !== "checkbox" || checked);
    return Object.fromEntries(given.map(({ name, value }) => [name, value.trim()]));
  }

  #draw() {
    this.#report();
    const { state, plan, failure, receipt } = this.#write;
    // Once closed, it goes on only to find out what became of a write that was sent.
    if (!this.#dialog.open && state !== "sending" && state !== "checking") this.#end();
    if (plan.value?.history) this.#proposal.onHistory?.(plan.value.history);
    const isDeciding = !["sending", "checking", "done"].includes(state);
    const isShown = state === "shown" || state === "moved";
    const shown = isShown || state === "sending" ? plan.value : undefined;
    const changes = shown?.receipt.changes ?? [];
    const refusal = this.#refusalOf(changes);
    const isRelease = this.#isOfMany(changes);

    this.#dialog.dataset.state = state;
    this.#inputs.disabled = !isDeciding;
    this.#cancel.textContent = isDeciding ? "Cancel" : "Close";
    this.#submit.hidden = state === "done";
    this.#submit.disabled = !(isShown && changes.length && !refusal && this.#workspace.isConnected);
    // No merge gets past a canary that is in the way.
    const isEditConflict = plan.error?.name === "Conflict" && !plan.error.data?.canaries;
    const canReview = state === "refused" && isEditConflict && !!this.#proposal.onConflict;
    redraw(this.#outcome, [state, failure], () => [
      failure && notice("error", failure),
      state === "moved" && notice("warning", MOVED),
      (state === "sending" || state === "checking") && notice("info", PROGRESS[state]),
      receipt &&
        notice("info", `The reply was lost, but the change was made: ${this.#ending(receipt)}.`),
    ]);

    this.#planView.hidden = state === "done";
    this.#planView.show(plan);
    const warnings = shown
      ? warningsOf(shown, this.#workspace.status?.labels ?? [], isRelease)
      : [];
    redraw(this.#moves, [!shown, shown?.receipt.plan, refusal, warnings, canReview], () => [
      ...(isRelease
        ? releaseSummaryOf(changes)
        : changes.map((change) => h("p", { class: "move" }, describeMove(change)))),
      changes.some(({ canary }) => canary) &&
        h("p", { class: "muted" }, remarksOn(changes).join(" ")),
      shown && !changes.length && h("p", { class: "muted" }, "This would change nothing."),
      refusal && notice("info", refusal, !isRelease && " Another label will do."),
      warnings.length &&
        notice(
          "warning",
          warnings.map((each) => h("p", {}, each)),
        ),
      canReview && button("Review their change", () => this.#review()),
    ]);
    this.#untested.show(shown);
    const details = [changes, shown?.receipt.kept, shown?.receipt.warnings, shown?.undone];
    redraw(
      this.#details,
      details,
      () => shown && (isRelease ? releaseDetailsOf : detailsOf)(shown),
    );

    // Drawn again for each plan, so that a tick never carries over to another.
    const breaks = changes.flatMap((move) => move.breaks ?? []);
    const mustAccept = !this.#proposal.onlyWarns && breaks.length > 0;
    const untested = changes.flatMap((move) => move.untested ?? []);
    const goesFurther = this.#proposal.isRollback && shown && goesPastCanary(shown);
    const reasons = [breaks, untested, shown?.undone, goesFurther];
    redraw(this.#ticks, [state, shown?.receipt.plan, reasons], () => [
      state === "moved" && changes.length && tick("I have read the new plan"),
      isShown && mustAccept && tick("Go ahead anyway", "breaking"),
      isShown && shown?.undone && tick("Bring back what was rolled back", "overwrite"),
      isShown && untested.length && tick("Skip the tests", "untested"),
      isShown && goesFurther && tick("Take the base back too"),
    ]);
  }

  /** A step of one prompt's canary moves all the others of that canary. @param {Move[]} changes */
  #isOfMany(changes) {
    return this.#proposal.isRelease || changes.some(({ name }) => name !== changes[0].name);
  }

  /** @param {Move[]} changes */
  #refusalOf(changes) {
    for (const label of new Set(changes.map((each) => each.label))) {
      const reason = this.#workspace.whyNotMove(label);
      if (reason) return `Changing ${label} ${reason}`;
    }
  }

  /** @param {Receipt} receipt */
  #ending({ changes }) {
    if (!changes.length) return "nothing was left to change";
    if (!this.#isOfMany(changes)) return changes.map(describeResult).join(", ");
    const steps = distinctSteps(changes).map(describeEvent).join(", ");
    if (changes.every(({ canary }) => canary))
      return `${steps}, for ${count(changes.length, "prompt")}`;
    return `${count(changes.length, "label")} moved${steps && `, with a ${steps}`}`;
  }

  #review() {
    interrupted.set(this.#title, this.#message.value);
    this.#dialog.close();
    this.#proposal.onConflict?.(this.#choices);
  }

  /** Acts on the outcome, and tells it by a toast if the dialog has gone. */
  #report() {
    const { state, receipt, failure, wasReplyLost } = this.#write;
    const { isRelease, prompt = this.#proposal.name } = this.#proposal;
    const name = isRelease ? this.#title : prompt;
    if (this.#isReported || this.#client !== this.#workspace.client || !this.#workspace.status)
      return;
    if (receipt) {
      this.#isReported = true;
      if (!wasReplyLost) this.#dialog.close();
      if (!this.#dialog.open) toast(`${name}: ${this.#ending(receipt)}`);
      this.#workspace.dispatchEvent(new CustomEvent("written", { detail: receipt }));
      this.#proposal.onDone?.(receipt);
    } else if (this.#dialog.open) {
      this.#waiting = state === "sending" || state === "checking" ? "unsaid" : "no";
    } else if (this.#waiting !== "no" && failure) {
      this.#waiting = "no";
      toast(`${name}: ${failure}`);
    } else if (this.#waiting === "unsaid" && state === "checking") {
      this.#waiting = "said";
      toast(`${name}: ${PROGRESS.checking}`);
    }
  }
}

/** @param {string} text @param {string} [kind] */
function tick(text, kind) {
  return h(
    "label",
    { class: "check" },
    h("input", { type: "checkbox", required: true, class: kind }),
    text,
  );
}
