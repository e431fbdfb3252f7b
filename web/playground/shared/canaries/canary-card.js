// One canary: how it fares, and the steps that it can take.

import { h } from "../drawing/draw.js";
import { effect, observed } from "../drawing/reactive.js";
import {
  badge,
  button,
  count,
  div,
  figure,
  labelBadge,
  muted,
  notice,
  remark,
} from "../parts/elements.js";
import { linkTo } from "../state/route.js";
import { chosenFigures, evidenceChart, sidesChart } from "./canary-chart.js";
import { askToComplete, askToEnd, askToPause, askToResume, askToWiden } from "./canary-dialogs.js";
import { describeRamp, describeReach } from "./canary-steps.js";
import { metricChart } from "./metric-chart.js";
import { rampChart } from "./ramp-chart.js";

/** @import { CanaryStats, Ramp } from "../../../dist/client.js" */
/** @import { Content } from "../drawing/draw.js" */
/** @import { Workspace } from "../state/workspace.js" */
/** @import { Canary } from "./canary-list.js" */

const NAMES_LINKED = 8;
const STATE_TONES = { running: "warn", ended: "bad", completed: "good" };

/** @param {Workspace} workspace @param {() => Canary} canary */
export function canaryCard(workspace, canary) {
  const stats = () => canary().stats;
  const isRunning = () => stats().state === "running";
  // A completed one stays until the label's next move, and is seldom wanted.
  const view = observed({ isOpen: stats().state !== "completed" });
  const toggle = () => {
    view.isOpen = !view.isOpen;
  };
  /** For the dialogs, which cover the card. */
  const reminder = () => div("reminder", () => isRunning() && reminderOf(stats()));

  function tools() {
    const text = view.isOpen ? "Hide the figures" : "Show the figures";
    if (!isRunning()) return button(text, toggle, { class: "link", "data-key": "figures" });
    const { label, candidate, ramp } = stats();
    const target = { name: canary().names[0], label, version: candidate.version };
    const whyNotMove = workspace.whyNotMove(label);
    const whyNotEnd = workspace.onlyUndoes ? undefined : workspace.whyNotMoveAlone(label);
    /** @param {string} verb @param {string | undefined} reason @param {() => void} ask */
    const step = (verb, reason, ask) =>
      button(`${verb}…`, ask, {
        // The focus stays on the button when it turns into the other.
        "data-key": verb === "Resume" ? "Pause" : verb,
        disabled: !!reason,
        title: reason && `Changing ${label} ${reason}`,
        "aria-label": `${verb} the canary under ${label}`,
      });
    return [
      ramp?.paused
        ? step("Resume", whyNotMove, () => askToResume(workspace, target, reminder()))
        : ramp && step("Pause", whyNotEnd, () => askToPause(workspace, target)),
      step("Widen", whyNotMove, () => askToWiden(workspace, target, stats(), reminder())),
      step("Complete", whyNotMove, () => askToComplete(workspace, target, reminder())),
      step("Roll back", whyNotEnd, () => askToEnd(workspace, target)),
    ];
  }

  const figures = h("div", { class: "figures", hidden: () => !view.isOpen }, () => {
    const { percent, ramp, metrics = [], chosen } = stats();
    const hasMetrics =
      metrics.length > 1 || metrics.some(({ base, candidate }) => base || candidate);
    return [
      ramp && part("ramp", rampOf(stats(), ramp)),
      // With only chosen keys there is nothing to compare.
      percent && hasMetrics && part("metrics", metricChart(metrics)),
      percent && part("sides", sidesChart(stats(), canary().names.length === 1)),
      percent && part("guard", guardOf(stats())),
      chosen && part("chosen", chosenFigures(chosen)),
    ];
  });
  effect(figures, () => isRunning() && Object.assign(view, { isOpen: true }));
  const title = h("div", { class: "tools", role: "status" }, () => titleOf(canary()));
  const members = () => stats().prompts > 1 && membersOf(canary().names, stats().prompts);
  const head = div("head", title, div("tools", tools));
  const article = h("article", {}, head, remark(members), figures);
  return h("canary-card", { "data-verdict": () => stats().verdict }, article);
}

/** @param {string} kind @param {Content} content */
function part(kind, content) {
  return h("div", { class: kind, "data-key": kind }, content);
}

/** @param {CanaryStats} stats @param {Ramp} ramp */
function rampOf(stats, ramp) {
  const news = newsOf(stats);
  return [
    div(
      "tools",
      h("strong", {}, "Ramp"),
      muted(describeRamp(ramp)),
      stats.state === "running" && ramp.paused && badge("paused", "warn"),
    ),
    rampChart(stats, ramp),
    news && h("p", {}, news),
  ];
}

/** What a ramp waits for, or why it finished. @param {CanaryStats} stats */
function newsOf({ ramp, state, waitingFor, steps }) {
  const text =
    state === "running" ? waitingFor && `Waiting for: ${waitingFor}` : steps?.at(-1)?.message;
  return ramp && text?.replace(/[^.?!]$/u, "$&.");
}

/** @param {CanaryStats} stats */
function guardOf(stats) {
  const { state, guard, verdict, summary, evidence } = stats;
  const isRunning = state === "running";
  // Evidence can come from an earlier share, and reports can be waiting to be saved.
  const isSilent = verdict === "no reports" && evidence === 1 && !summary.includes("not saved");
  const headline = [
    h("strong", {}, guard ? "Guard" : "The guard is off"),
    badge(...verdictOf(stats)),
  ];
  return [
    h("div", { class: "tools", role: "status" }, headline),
    ...(isSilent ? [] : evidenceChart(stats)),
    newsOf(stats) !== `${summary}.` && h("p", {}, `${summary}.`),
    isSilent && isRunning && remark(howToReport()),
    !guard && isRunning && notice("warning", "Nothing will roll this back by itself."),
  ];
}

/** @param {CanaryStats} stats */
function reminderOf(stats) {
  const lines = [`${stats.summary}.`, newsOf(stats)];
  const tone = ["bad", "warn"].includes(verdictOf(stats)[1]) ? "warning" : "info";
  return notice(tone, ...lines.map((line) => line && h("p", {}, line)));
}

/** @param {Canary} canary */
function titleOf({ names, stats }) {
  const { label, state, percent, chosen, candidate, author, revision } = stats;
  const subject =
    names.length === 1 ? `${names[0]} v${candidate.version}` : count(names.length, "prompt");
  return [
    labelBadge(label),
    h("h3", {}, `${subject} for ${describeReach({ percent, keys: chosen?.keys }, "% of keys")}`),
    badge(state, STATE_TONES[state]),
    muted(
      state === "running" ? "set by " : "by ",
      h("bdi", {}, author),
      ` in revision ${revision}`,
    ),
  ];
}

/** @param {CanaryStats} stats @returns {[headline: string, tone: string]} */
function verdictOf({ verdict, summary, metrics }) {
  if (verdict === "worse") return ["Worse", "bad"];
  if (metrics?.some(({ standing }) => standing === "past")) return ["Past a limit", "bad"];
  if (summary.startsWith("No verdict")) return ["No verdict", "warn"];
  const verdicts = new Set(metrics?.map((each) => each.verdict));
  if (verdicts.has("worse")) return ["Worse in a metric", "warn"];
  if (summary.includes(" past ")) return ["May be past a limit", "warn"];
  return verdicts.has("better") ? ["Better", "good"] : ["Not proved worse", ""];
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
    more > 0 && ` and ${figure(more)} more`,
    ".",
  ];
}
