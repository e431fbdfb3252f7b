// One canary: how it fares, and the steps that it can take. Its parts are drawn apart, so that new
// figures never replace a button that is being pressed.

import { evidenceChart, sidesChart } from "./canary-chart.js";
import { askToComplete, askToEnd, askToWiden } from "./canary-dialogs.js";
import { button, count, h, notice, redraw } from "./dom.js";
import { linkTo } from "./route.js";

/** @import { CanaryStats } from "../dist/client.js" */
/** @import { Canary } from "./canary-list.js" */
/** @import { Workspace } from "./workspace.js" */

const NAMES_LINKED = 8;
const STATE_TONES = { running: "warn", ended: "bad", completed: "good" };

export class CanaryCard extends HTMLElement {
  #workspace;
  #canary;
  #isOpen;
  #title = h("div", { class: "tools", role: "status" });
  #tools = h("div", { class: "tools" });
  #members = h("p", { class: "muted" });
  #sides = h("div", { class: "sides" });
  #verdict = h("div", { class: "tools", role: "status" });
  #evidence = h("div", { class: "grounds" });
  #guard = h("div", { class: "guard" }, this.#verdict, this.#evidence);
  #figures = h("div", { class: "figures" }, this.#sides, this.#guard);
  /** For the dialogs, which cover the card. */
  #reminder = h("div", { class: "reminder" });

  /** @param {Workspace} workspace @param {Canary} canary */
  constructor(workspace, canary) {
    super();
    this.#workspace = workspace;
    this.#canary = canary;
    // A completed one stays until the label's next move, and is seldom wanted.
    this.#isOpen = canary.stats.state !== "completed";
    const head = h("div", { class: "head" }, this.#title, this.#tools);
    this.append(h("article", {}, head, this.#members, this.#figures));
  }

  /** @param {Canary} canary */
  show(canary) {
    this.#canary = canary;
    const { names, stats } = canary;
    const { label, state, percent, guard, prompts, author, revision } = stats;
    const isRunning = state === "running";
    const hasVersions = names.length === 1;
    this.#isOpen ||= isRunning;
    this.#figures.hidden = !this.#isOpen;
    this.dataset.verdict = stats.verdict;

    const subject = hasVersions
      ? `${names[0]} v${stats.candidate.version}`
      : count(names.length, "prompt");
    redraw(this.#title, [subject, state, percent, author, revision], () => [
      h("span", { class: "tag", "data-label": label }, label),
      h("h3", {}, `${subject} for ${percent}% of keys`),
      h("span", { class: `tag ${STATE_TONES[state]}` }, state),
      h(
        "span",
        { class: "muted" },
        isRunning ? "set by " : "by ",
        h("bdi", {}, author),
        ` in revision ${revision}`,
      ),
    ]);
    const reason = this.#workspace.whyNotMove(label);
    redraw(this.#tools, [isRunning, reason, this.#isOpen], () =>
      isRunning ? this.#steps(reason) : this.#toggle(),
    );
    redraw(this.#members, [names, prompts], () => prompts > 1 && membersOf(names, prompts));
    redraw(this.#sides, [stats, hasVersions], () => sidesChart(stats, hasVersions));

    const [headline, tone] = verdictOf(stats);
    redraw(this.#verdict, [headline, guard], () => [
      h("strong", {}, guard ? "Guard" : "The guard is off"),
      h("span", { class: `tag ${tone}` }, headline),
    ]);
    const isSilent = stats.verdict === "no reports";
    redraw(this.#evidence, [stats.evidence, stats.summary, guard, isRunning], () => [
      ...(isSilent ? [] : evidenceChart(stats)),
      h("p", {}, `${stats.summary}.`),
      isSilent && isRunning && h("p", { class: "muted" }, ...howToReport()),
      !guard && isRunning && notice("warning", "Nothing will roll this back by itself."),
    ]);
    redraw(
      this.#reminder,
      [stats.summary, tone, isRunning],
      () => isRunning && notice(tone ? "warning" : "info", `${stats.summary}.`),
    );
  }

  /** @param {string | undefined} reason Why this user may not take them. */
  #steps(reason) {
    const workspace = this.#workspace;
    const { label } = this.#canary.stats;
    const target = () => {
      const { names, stats } = this.#canary;
      return { name: names[0], label, version: stats.candidate.version };
    };
    /** @param {string} verb @param {() => void} ask */
    const step = (verb, ask) =>
      button(`${verb}…`, ask, {
        disabled: !!reason,
        title: reason && `Changing ${label} ${reason}`,
        "aria-label": `${verb} the canary under ${label}`,
      });
    return [
      step("Widen", () => askToWiden(workspace, target(), this.#canary.stats, this.#reminder)),
      step("Complete", () => askToComplete(workspace, target(), this.#reminder)),
      step("Roll back", () => askToEnd(workspace, target())),
    ];
  }

  #toggle() {
    const toggle = () => {
      this.#isOpen = !this.#isOpen;
      this.show(this.#canary);
    };
    return button(this.#isOpen ? "Hide the figures" : "Show the figures", toggle, {
      class: "link",
      "data-key": "figures",
    });
  }
}

/** @param {CanaryStats} stats @returns {[headline: string, tone: string]} */
function verdictOf({ verdict, candidate }) {
  if (verdict === "worse") return ["Worse", "bad"];
  if (verdict === "full") return ["No more verdicts", "warn"];
  const isKnown = verdict === "not worse" && (candidate.renders || candidate.reports);
  return isKnown ? ["Not proved worse", ""] : ["No verdict", "warn"];
}

function howToReport() {
  const call = h("code", {}, "client.report(result)");
  return ["The guard knows only what callers tell it, by ", call, "."];
}

/** @param {string[]} names Those that are known here. @param {number} total */
function membersOf(names, total) {
  const linked = names.length > 1 ? names.slice(0, NAMES_LINKED) : [];
  const links = linked.flatMap((name, index) => [
    index ? ", " : ": ",
    h("a", { href: linkTo({ name, view: "ship", at: "" }) }, name),
  ]);
  const more = linked.length && total - linked.length;
  return [
    `Its ${count(total, "prompt")} move together, and the figures are of them all`,
    ...links,
    more > 0 && ` and ${more.toLocaleString("en")} more`,
    ".",
  ];
}

customElements.define("canary-card", CanaryCard);
