// Where a partial stands, and the one button that leads on: test, publish, then promote.

import { h } from "../shared/drawing/draw.js";
import { whenRemoved } from "../shared/drawing/reactive.js";
import { button, count, div } from "../shared/parts/elements.js";
import { linkTo } from "../shared/state/route.js";
import { partialLink } from "./partial-drafts.js";

/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { Step } from "../write/next-step.js" */
/** @import { User } from "./partial-users.js" */
/** @import { UserChecks } from "./user-checks.js" */

/**
 * @typedef {object} Source
 * @property {() => boolean} hasDraft
 * @property {() => string} label
 * @property {() => User[]} users
 * @property {() => string | undefined} includer A partial whose draft includes this one.
 * @property {() => string | undefined} obstacle Why the draft cannot be tested or published.
 * @property {UserChecks} checks
 * @property {() => (() => void) | undefined} promotion
 * @property {() => void} discard
 * @property {() => void} save Publishes, or with a folder downloads.
 */

/** @param {Workspace} workspace @param {Source} source */
export function partialStepBar(workspace, source) {
  const { hasDraft, users, obstacle, discard, save } = source;
  const { hasStore } = workspace;
  const step = () => (hasDraft() ? draftStep(workspace, source) : restStep(workspace, source));
  const isServed = () => users().some(({ isDraft }) => !isDraft);
  const isReady = () => !hasStore || (hasDraft() && isServed() && !obstacle());
  const tools = div("tools", () => {
    const { action } = step();
    const saving = { class: !action && isReady() && hasDraft() && "primary", disabled: !isReady() };
    return [
      hasDraft() && button("Discard", discard, { class: "quiet" }),
      (isReady() || !action) && button(hasStore ? "Publish…" : "Download", save, saving),
      action &&
        button(action[0], action[1], { class: "primary", "data-key": "next", ...action[2] }),
    ];
  });

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (isReady() && tools.checkVisibility() && !document.querySelector("dialog[open]")) save();
  }
  addEventListener("keydown", onKey);
  whenRemoved(tools, () => removeEventListener("keydown", onKey));

  const words = h("p", { role: "status", class: () => step().tone }, () => step().words);
  return h("section", { class: "next-step", "aria-label": "Next step" }, words, tools);
}

/** @param {Workspace} workspace @param {Source} source @returns {Step} */
function restStep(workspace, { promotion, label }) {
  const promote = promotion();
  if (!promote) {
    const end = workspace.hasStore ? "publish it" : "save it over the file";
    return { words: `Type to start a draft. Nothing changes for anyone until you ${end}.` };
  }
  const words = `This is published in ${label()}, but production still has the earlier text.`;
  if (workspace.whyNotMove("production"))
    return { words: `${words} Someone else must promote it.` };
  const isHeld = workspace.status?.requiresApproval && workspace.isProtected("production");
  return { words, action: [isHeld ? "Ask for review…" : "Promote to production…", promote] };
}

/** @param {Workspace} workspace @param {Source} source @returns {Step} */
function draftStep({ hasStore, isConnected }, { users, includer, obstacle, checks }) {
  const [why, first] = [obstacle(), users().at(0)];
  if (why) return { words: why };
  if (hasStore && (!first || first.isDraft)) {
    const name = first?.name ?? includer();
    if (!name) return { words: "It can be published once a prompt includes it." };
    const link = first ? linkTo({ name, view: "write", at: "" }) : partialLink(name);
    const words = `It is published with the draft of ${name}, which includes it.`;
    return { words, action: [`Go on with ${name}`, () => location.assign(link)] };
  }
  const { running, results } = checks.run;
  if (running)
    return { words: `Testing ${running}…`, action: ["Stop", checks.stop, { class: "" }] };
  if (!checks.mayHaveCases()) return { words: "This draft is only in your browser." };

  /** @param {string} text @returns {Step["action"]} */
  const testing = (text) => [text, checks.test, { disabled: !isConnected }];
  const bad = [...results.values()].filter(
    ({ verdict, failure }) => failure || (verdict && verdict.status !== "passed"),
  );
  if (bad.length) {
    const words = `The cases of ${count(bad.length, "prompt")} did not pass.`;
    return { words, tone: "bad", action: testing("Test again") };
  }
  if (!checks.hasTestedAll()) {
    return { words: "This draft has not been tested on its prompts.", action: testing("Test") };
  }
  if (![...results.values()].some(({ verdict }) => verdict)) {
    return { words: "None of its prompts has cases." };
  }
  const next = hasStore ? "publish" : "download";
  return { words: `It passed every case, and is ready to ${next}.`, tone: "good" };
}
