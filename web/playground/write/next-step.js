// Where a prompt stands, and the one button that leads on: test, publish, then promote.

import { h } from "../shared/drawing/draw.js";
import { derived, whenRemoved } from "../shared/drawing/reactive.js";
import { copy } from "../shared/parts/clipboard.js";
import { button, count, div, someOf } from "../shared/parts/elements.js";
import { proposalLink } from "../shared/proposals/proposal-parts.js";
import { linkTo } from "../shared/state/route.js";
import { isUndone } from "../shared/writes/labels.js";
import { askToPromoteTogether } from "./promote-together.js";

/** @import { Attributes, Content } from "../shared/drawing/draw.js" */
/** @import { Selected } from "../shared/state/selection.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { DraftCases } from "./draft-cases.js" */

/**
 * @typedef {[text: string, act: () => void, more?: Attributes]} Action
 * @typedef {{words: Content, tone?: "good" | "bad", action?: Action, isUnsure?: boolean}} Step With no action, saving is next.
 *
 * @typedef {object} Source
 * @property {() => Selected} selected
 * @property {() => boolean} hasDraft
 * @property {() => string | undefined} obstacle Why the draft cannot be tested or published.
 * @property {DraftCases} cases
 * @property {HTMLElement} target The choice of the draft's label.
 * @property {() => void} discard
 * @property {() => void} save Publishes, or with a folder downloads.
 */

/** @param {Workspace} workspace @param {Source} source */
export function nextStepBar(workspace, source) {
  const { selected, hasDraft, obstacle, cases, target, discard, save } = source;
  const { hasStore } = workspace;
  /** @type {() => Step} */
  const step = derived(() => {
    if (!hasDraft()) return (hasStore && releaseStep(workspace, selected())) || restStep(hasStore);
    const why = obstacle();
    return why ? { words: why } : testStep(workspace, cases);
  });
  const words = h("p", { role: "status", class: () => step().tone }, () => step().words);
  const tools = div("tools", () => {
    const { action, isUnsure } = step();
    const isReady = !hasStore || (hasDraft() && !obstacle());
    const saving = {
      class: !action && !isUnsure && hasDraft() && !obstacle() && "primary",
      disabled: !isReady,
    };
    return [
      hasDraft() && button("Discard", discard, { class: "quiet" }),
      button(hasStore ? "Publish…" : "Download", save, saving),
      action &&
        button(action[0], action[1], { class: "primary", "data-key": "next", ...action[2] }),
    ];
  });
  const bar = h("section", { class: "next-step", "aria-label": "Next step" }, target, words, tools);
  whenRemoved(bar, () => cases.stop());
  return bar;
}

/** @param {boolean} hasStore @returns {Step} */
function restStep(hasStore) {
  const end = hasStore ? "publish it" : "save it over the file";
  return { words: `Type to start a draft. Nothing changes for anyone until you ${end}.` };
}

/** @param {Workspace} workspace @param {DraftCases} cases @returns {Step} */
function testStep({ isConnected, hasStore }, cases) {
  const [call, total] = [cases.call(), cases.count];
  const names = cases.suites.map(({ name }) => name);
  const isAlone = names.every((name) => name === cases.name);
  const noun = total === 1 ? "case" : `${total} cases`;
  const all = isAlone ? `its ${noun}` : `the ${noun} of ${someOf(names)}`;
  const broken = cases.present?.find(({ problem }) => problem);
  if (broken)
    return {
      words: `Its partials break ${broken.name}: ${broken.problem}`,
      tone: "bad",
      isUnsure: true,
    };
  if (call?.state === "running") {
    /** @param {{detail?: number}} [click] The second of a double click would stop what it began. */
    const stop = (click) => (click?.detail ?? 0) < 2 && cases.stop();
    return {
      words: `Testing: ${cases.done} of ${total} done…`,
      action: ["Stop", stop, { class: "" }],
    };
  }
  // Until the server has read the draft, it may turn out to have cases.
  const isUnsure = cases.isUnread;
  if (!total) return { words: "This draft is only in your browser.", isUnsure };
  if (!cases.canRun) return { words: `This server has no model, so it cannot run ${all}.` };
  if (cases.hasPassed) {
    const next = hasStore ? "publish" : "download";
    return { words: `It passed ${all}, and is ready to ${next}.`, tone: "good" };
  }
  const disabled = !isConnected || !cases.present;
  /** @param {string} text @returns {Action} */
  const testing = (text) => [text, () => cases.start(), { disabled }];
  const trouble = troubleOf(cases, isAlone);
  if (!trouble)
    return { words: `This draft has not been tested on ${all}.`, action: testing("Test") };
  const place = trouble.name === cases.name ? {} : { name: trouble.name, at: "" };
  const why = h("a", { href: linkTo({ ...place, view: "test" }) }, "See why");
  return { words: [trouble.words, " ", why], tone: "bad", action: testing("Test again") };
}

/** What went wrong, and the first prompt that has it. @param {DraftCases} cases @param {boolean} isAlone */
function troubleOf(cases, isAlone) {
  const { value: verdicts = [], error } = cases.call() ?? {};
  if (error) return { name: cases.name, words: `The cases could not be run: ${error.message}` };
  const worst =
    verdicts.find(({ status }) => status === "failed") ??
    verdicts.find(({ status }) => status === "error");
  if (!worst) {
    const names =
      cases.present?.flatMap(({ name, passed }) => (passed === false ? name : [])) ?? [];
    const words = isAlone ? "It failed its cases." : `It failed the cases of ${someOf(names)}.`;
    return names.length ? { name: names[0], words } : undefined;
  }
  const titles = verdicts.flatMap(({ name, cases, outcomes }) => {
    const bad = outcomes.filter(({ status }) => status === worst.status);
    const indexes = [...new Set(bad.map((outcome) => outcome.case))];
    return indexes.map((index) => `“${cases[index].title}”${isAlone ? "" : ` in ${name}`}`);
  });
  const what = worst.status === "failed" ? "failed" : "could not be run";
  const words = `${count(titles.length, "case")} ${what}: ${worst.halt ?? someOf(titles)}.`;
  return { name: worst.name, words };
}

/** For a version that is published, and newer than what clients get. @param {Workspace} workspace @param {Selected} selected @returns {Step | undefined} */
function releaseStep(workspace, { name, prompt, history }) {
  const [version, live] = [prompt?.version, history?.labels.production];
  if (!version || !history || version <= (live ?? 0) || isUndone(history, version))
    return undefined;
  if (history.canaries.production?.version === version)
    return { words: `v${version} is being tried on a part of production.` };
  const proposal = workspace
    .openProposals()
    .find(({ changes }) =>
      changes.some(
        (move) => move.name === name && move.label === "production" && move.to === version,
      ),
    );
  if (proposal)
    return { words: [`v${version} waits for a review, in `, proposalLink(proposal.id), "."] };

  const gap = live
    ? `production still has v${live}`
    : "clients find nothing until it is in production";
  const words = `v${version} is published, but ${gap}.`;
  if (workspace.whyNotMove("production")) {
    const link = new URL(linkTo({ view: "ship", at: String(version) }), location.href).href;
    const ask = () => copy(link, "a link to send to someone who can promote it");
    return { words: `${words} Someone else must promote it.`, action: ["Ask for review", ask] };
  }
  const isHeld = workspace.status?.requiresApproval && workspace.isProtected("production");
  const promote = () => askToPromoteTogether(workspace, name, history, version);
  return { words, action: [isHeld ? "Ask for review…" : "Promote to production…", promote] };
}
