// Asks before a write, showing what a dry run says it would change and break.

import { openDialog } from "./dialog.js";
import { diffView } from "./diff-view.js";
import { fill, h, labelled, notice } from "./dom.js";
import { attempt, oneAtATime } from "./tasks.js";
import { toast } from "./toast.js";

/** @import { Move, Receipt, WriteOptions, WsserverError } from "../client.js" */
/** @import { Workspace } from "./workspace.js" */

/**
 * @typedef {object} Proposal
 * @property {string} verb
 * @property {string} name
 * @property {(options: WriteOptions) => Promise<Receipt>} move
 * @property {HTMLElement[]} [fields]
 * @property {number} [revision] With one, a conflict ends the dialog; without, it plans again.
 * @property {boolean} [onlyWarns]
 */

/**
 * @param {Workspace} workspace @param {Proposal} proposal
 * @returns {Promise<{receipt?: Receipt, conflict?: WsserverError}>}
 */
export function confirmMove(workspace, { verb, name, move, fields = [], revision, onlyWarns }) {
  const effects = h("div", { class: "effects", "aria-live": "polite" });
  const failure = h("div", { role: "alert" });
  const message = h("input", { maxlength: 2000, placeholder: "Why, for the history" });
  const accept = h("input", { type: "checkbox", required: true });
  const submit = h("button", { type: "submit", class: "primary", disabled: true }, verb);
  /** @type {Awaited<ReturnType<typeof confirmMove>>} */
  let outcome = {};
  /** @type {Receipt | undefined} */
  let planned;
  let edits = 0;

  const plan = oneAtATime(async () => {
    const asked = edits;
    const { value, error } = await attempt(move({ dryRun: true, allowBreaking: true }));
    const [{ from, to, created } = /** @type {Partial<Move>} */ ({})] = value?.changes ?? [];
    const comparing =
      from && to && !created && workspace.client.diff(`${name}@${from}`, `${name}@${to}`);
    const diff = comparing ? (await attempt(comparing)).value : undefined;
    if (asked !== edits) return;
    if (error) return fill(effects, notice("error", error.message));
    planned = value;
    const { changes } = value;
    const breaks = changes.flatMap((change) => change.breaks ?? []);
    const reason =
      changes.some(({ label }) => label === "production") && workspace.whyNot("promote");
    accept.checked = false;
    submit.disabled = changes.length === 0 || !!reason;
    fill(effects, [
      ...changes.map((change) => h("p", { class: "move" }, describeMove(change))),
      changes.length === 0 && h("p", { class: "muted" }, "This would change nothing."),
      reason && notice("info", `Changing production ${reason} Another label will do.`),
      breaks.length &&
        notice(
          "warning",
          h("strong", {}, "This may break running callers"),
          h(
            "ul",
            {},
            breaks.map((each) => h("li", {}, each)),
          ),
          !onlyWarns && h("label", { class: "check" }, accept, "Go ahead anyway"),
        ),
      diff && diffView(diff),
    ]);
  });
  function planAgain() {
    edits++;
    submit.disabled = true;
    plan();
  }

  async function onSubmit() {
    submit.disabled = true;
    // The revision of the plan, so that what is done is what was shown.
    const options = { message: message.value, revision: revision ?? planned?.revision };
    const { value, error } = await attempt(move({ ...options, allowBreaking: accept.checked }));
    if (value) {
      outcome = { receipt: value };
      const ends = value.changes.map(({ label, to }) => `${label} is ${to ? `v${to}` : "removed"}`);
      toast(`${name}: ${ends.join(", ") || "nothing was left to change"}`);
    } else if (error.name === "Conflict" && revision !== undefined) {
      outcome = { conflict: error };
    } else {
      fill(failure, notice("error", error.message));
      return planAgain();
    }
    dialog.close();
  }

  const choices = h("div", { class: "choices", oninput: planAgain }, fields);
  const content = [choices, labelled("Message", message), failure, effects];
  const dialog = openDialog(`${verb} ${name}`, content, { submit, onSubmit });
  planAgain();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(outcome)));
}

/** @param {Workspace} workspace @param {string} wanted */
export function labelField(workspace, wanted) {
  const known = new Set(["production", "staging", ...(workspace.status?.labels ?? [])]);
  known.delete("latest");
  const isUsable = known.has(wanted) && !(wanted === "production" && workspace.whyNot("promote"));
  const value = isUsable ? wanted : "staging";
  const input = h("input", { value, list: "known-labels", required: true, autocomplete: "off" });
  const list = h(
    "datalist",
    { id: "known-labels" },
    [...known].map((label) => h("option", { value: label })),
  );
  return { field: h("div", {}, labelled("Label", input), list), value: () => input.value.trim() };
}

/** @param {Move} move */
export function describeMove({ label, from, to, created }) {
  return [
    h("span", { class: "tag", "data-label": label }, label),
    h(
      "span",
      { class: "versions" },
      `${from ? `v${from}` : "none"} → `,
      h("b", {}, to ? `v${to}` : "none"),
    ),
    created && h("span", { class: "muted" }, "new"),
  ];
}
