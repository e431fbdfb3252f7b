// What the results come to: each side's tally, what changed, and whether a pass counts.

import { h } from "../shared/drawing/draw.js";
import { changeBadges, figuresView } from "../shared/models/compared-cases.js";
import { div, notice, remark, timeView } from "../shared/parts/elements.js";
import { statusOf } from "./case-rows.js";

/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { CaseResults, SideName } from "./case-results.js" */
/** @import { Row } from "./case-rows.js" */

const GATE =
  "A protected label moves only to a version whose cases have passed on its default model.";

/** @param {Row[]} rows @param {SideName} side @returns {[text: string, tone: string]} */
export function tallyOf(rows, side) {
  const fitting = rows.map(({ cells }) => cells[side]?.outcomes).filter(Boolean);
  const statuses = fitting.map(statusOf);
  const [passed, failed, errors, unrun] = ["passed", "failed", "error", undefined].map(
    (status) => statuses.filter((each) => each === status).length,
  );
  if (unrun === fitting.length) return [unrun ? "Not run" : "No case fits", "muted"];
  const parts = [
    `${passed} of ${fitting.length} passed`,
    errors && `${errors} could not be run`,
    unrun && `${unrun} not run`,
  ];
  return [
    parts.filter(Boolean).join(", "),
    failed ? "bad" : errors ? "warn" : unrun ? "muted" : "good",
  ];
}

/** @param {Workspace} workspace @param {CaseResults} results */
export function testSummary(workspace, results) {
  const changes = () => {
    const { compared, pair } = results.known.shown() ?? {};
    const isBusy = results.sides().some((side) => results.isAhead(side));
    const isJudged = compared?.cases.some(({ change }) => change !== "unjudged");
    if (!compared || !pair?.before || isBusy || !isJudged) return undefined;
    return h("p", { class: "tools" }, `Against ${pair.before.title}:`, changeBadges(compared));
  };
  const figures = () => {
    const { compared, pair } = results.known.shown() ?? {};
    const isBusy = results.sides().some((side) => results.isAhead(side));
    return (
      compared &&
      pair?.before &&
      !isBusy &&
      figuresView(compared, [pair.before.title, pair.after.title])
    );
  };
  const words = () => [
    changes(),
    ...results.sides().flatMap((side) => endingOf(results, side)),
    ...recordOf(workspace, results),
  ];
  return h(
    "test-summary",
    {},
    h("div", { class: "effects", role: "status" }, words),
    div("figures", figures),
  );
}

/** How a run that did not finish ended. @param {CaseResults} results @param {SideName} side */
function endingOf(results, side) {
  const [{ state, error, value } = {}, pair] = [
    results.runOf(side)?.call,
    results.known.shown()?.pair,
  ];
  const why = state === "stopped" ? "Stopped before the end." : (error?.message ?? value?.halt);
  return why
    ? [notice(state === "stopped" ? "warning" : "error", `${pair?.[side]?.title}: ${why}`)]
    : [];
}

/** @param {Workspace} workspace @param {CaseResults} results */
function recordOf({ hasStore, status }, results) {
  const { verdict, warning, model } = results.known.shown()?.compared?.after ?? {};
  const ran = results.runOf("after")?.call.value;
  const doubt = warning && notice("warning", `${warning[0].toUpperCase()}${warning.slice(1)}.`);
  if (!hasStore || results.isAhead("after")) return [doubt];
  if (warning) return [doubt, verdict && remark(`This result is recorded only for ${model}.`)];
  const why =
    ran?.status === "passed" ? "another run failed meanwhile" : "some cases could not be run";
  const [word, tone] = verdict?.passed ? ["passed", "good"] : ["failed", "bad"];
  return [
    ran && !ran.recorded && remark(`This run is not recorded, because ${why}.`),
    verdict
      ? remark(
          "Recorded: ",
          h("b", { class: tone }, word),
          `, by ${verdict.author}, `,
          timeView(verdict.time),
        )
      : remark("No verdict is recorded yet."),
    status?.requiresTests && !verdict?.passed && remark(GATE),
  ];
}
