// Run the cases of a change on it and on what it would replace, and see what got better or worse.

import { inputsOfCase, replaceInputs } from "../shared/arguments/inputs.js";
import { loadDraft } from "../shared/drafts/drafts.js";
import { h, madeFor } from "../shared/drawing/draw.js";
import { derived, observed, whenRemoved } from "../shared/drawing/reactive.js";
import {
  chosenModel,
  modelPicker,
  runButton,
  whyNoModel,
  whyNoRuns,
} from "../shared/models/model-controls.js";
import { whyAbsent } from "../shared/parts/absence.js";
import { openDialog } from "../shared/parts/dialog.js";
import {
  button,
  div,
  emptyState,
  labelled,
  muted,
  notice,
  options,
  remark,
  select,
} from "../shared/parts/elements.js";
import { fetchedView } from "../shared/parts/fetched-view.js";
import { go, linkTo } from "../shared/state/route.js";
import { DRAFT, subjectChoices, subjectOf, usualPair } from "../shared/subjects/subjects.js";
import { askToPromote } from "../shared/writes/promote.js";
import { showInColumns } from "../try/compare/columns.js";
import { askToPublish } from "../write/publish.js";
import { filtered } from "./case-filters.js";
import { caseGrid } from "./case-grid.js";
import { caseView, outcomesView } from "./case-outcome.js";
import { CaseResults } from "./case-results.js";
import { rowsOf } from "./case-rows.js";
import { tallyOf, testSummary } from "./test-summary.js";

/** @import { Selected } from "../shared/state/selection.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { Pair, SideName } from "./case-results.js" */
/** @import { Row } from "./case-rows.js" */

const NOTHING = "nothing";

/** @param {Workspace} workspace @param {() => Selected} selected */
export function testView(workspace, selected) {
  const isFunction = () => !!selected().prompt && !selected().prompt?.path;
  const whyNot = () =>
    isFunction()
      ? emptyState("Nothing can be tested", h("p", {}, "A Python function cannot have cases."))
      : whyAbsent(workspace, selected());
  // What was picked here gives way when another label is looked at.
  const content = madeFor(
    () => !isFunction() && !!usualPair(selected()).after && selected().at,
    (isTestable) => (isTestable ? cases(workspace, selected) : h("div", {}, whyNot)),
  );
  return h("test-view", {}, content);
}

/** @param {Workspace} workspace @param {() => Selected} selected */
function cases(workspace, selected) {
  /** @type {{before?: string, after?: string}} The keys that were picked. */
  const picked = observed({ before: undefined, after: undefined });
  /** @type {() => Pair} */
  const pair = derived((last) => {
    const [now, usual] = [selected(), usualPair(selected())];
    const after = subjectOf(now, picked.after) ?? subjectOf(now, usual.after);
    const key = picked.before ?? usual.before ?? String(now.history?.labels.production);
    const before = key === after?.key ? undefined : subjectOf(now, key);
    return after ? { before, after, model: chosenModel(workspace) } : last;
  });
  const results = new CaseResults(workspace, pair);
  const rows = derived(() => rowsOf(results));
  const isEmpty = () => !!results.known.shown() && !rows().length;
  const mayRun = () =>
    workspace.isConnected && !whyNoRuns(workspace) && !!results.known.value()?.cases.length;

  function pickers() {
    const [{ before, after }, all] = [pair(), subjectChoices(selected())];
    const earlier = all.filter(([key]) => key !== DRAFT && key !== after.key);
    /** @param {SideName} side @param {[string, string][]} choices @param {string} chosen */
    const picker = (side, choices, chosen) =>
      select((key) => Object.assign(picked, { [side]: key }), options(choices, chosen), {
        "data-key": side,
      });
    return [
      labelled("Test", picker("after", all, after.key)),
      earlier.length &&
        labelled(
          "Against",
          picker("before", [...earlier, [NOTHING, "Nothing"]], before?.key ?? NOTHING),
        ),
      !isEmpty() && modelPicker(workspace),
    ];
  }

  /** Only what has no outcome yet is paid for. */
  function runTheRest() {
    for (const side of results.sides()) results.start(side, { isFresh: false });
  }

  function actions() {
    if (results.isRunning) return runButton("Stop", () => results.stop(), {});
    const { compared } = results.known.shown() ?? {};
    if (isEmpty()) return undefined;
    const needsVerdict = workspace.hasStore && !compared?.after?.verdict;
    const isDue = !compared || compared.before?.unrun || compared.after?.unrun || needsVerdict;
    const disabled = !mayRun();
    if (isDue) return runButton("Run the cases", runTheRest, { class: "primary", disabled });
    const again = () => results.start("after", { isFresh: true });
    // Cases that need no model are judged whenever they are shown.
    if (!compared?.after?.model) return nextStep(workspace, selected(), results);
    return [runButton("Run again", again, { disabled }), nextStep(workspace, selected(), results)];
  }

  /** @param {SideName} side */
  function heading(side) {
    const { pair: shown, compared } = results.known.shown() ?? {};
    const [tally, tone] = tallyOf(rows(), side);
    const [title, model] = [shown?.[side]?.title, compared?.[side]?.model];
    const again = () => results.start(side, { isFresh: true });
    const mayRepeat = side === "before" && model && !compared?.before?.unrun && !results.isRunning;
    const named = { class: "link", disabled: !mayRun() };
    return [
      div("tools", h("b", {}, title), model && muted(model)),
      div(
        "tools",
        h("span", { class: `tally ${tone}` }, tally),
        mayRepeat && runButton(`Run ${title} again`, again, named),
      ),
    ];
  }

  /** @param {() => Row} row */
  function open(row) {
    const [{ title, described }, { before, after }] = [row(), pair()];
    if (!described) return;
    const tryIt = () => {
      replaceInputs(selected().name, inputsOfCase(described));
      if (before) showInColumns(workspace, selected().name, [before.key, after.key]);
      dialog.close();
      go({ view: "compare" });
    };
    const sides = div("case-sides", () =>
      results
        .sides()
        .map((side) =>
          outcomesView(pair()[side]?.title ?? "", row().cells[side]?.outcomes, described),
        ),
    );
    const trier =
      described.arguments && div("tools", button("Try these inputs side by side", tryIt));
    const dialog = openDialog(title, [div("case-about", caseView(described)), sides, trier]);
    dialog.classList.add("case-dialog");
    whenRemoved(element, () => dialog.close());
  }

  function advice() {
    const noModel = whyNoModel(workspace);
    const needsModel = results.known.shown()?.cases.some(({ echo }) => !echo);
    const lack = whyNoRuns(workspace) ?? (needsModel && noModel);
    return lack && !isEmpty() && notice("info", h("p", {}, lack));
  }

  const { filters, shown } = filtered(rows, () => results.sides().length > 1);
  const hidden = () => !rows().length;
  const body = h(
    "div",
    { class: "effects", hidden },
    testSummary(workspace, results),
    filters,
    caseGrid(shown, results.sides, { heading, open }),
    h("div", {}, () => !shown().length && remark("No case matches.")),
  );
  const isBroken = () => results.known.error()?.name === "InvalidPrompt" && !!pair().after.draft;
  const why = () => isBroken() && `Fix the draft in Write first. ${results.known.error()?.message}`;
  const element = h(
    "section",
    { class: "pane", "aria-label": "Cases" },
    div("pane-head", div("tools", pickers), div("tools", actions)),
    div("advice", advice),
    fetchedView(results.known, body, { why }),
    h("div", {}, () => isEmpty() && howToAdd()),
  );
  whenRemoved(element, () => results.stop());
  return element;
}

/** Once the cases have passed. @param {Workspace} workspace @param {Selected} selected @param {CaseResults} results */
function nextStep(workspace, { name, history }, results) {
  const { pair, compared } = results.known.value() ?? {};
  const { verdict, warning } = compared?.after ?? {};
  if (!pair || !verdict?.passed || warning || workspace.whyNot("write")) return undefined;
  const [{ version }, draft, primary] = [pair.after, loadDraft(name), { class: "primary" }];
  if (!version)
    return draft && button("Publish…", () => askToPublish(workspace, name, draft), primary);
  const isNext =
    history && version !== history.labels.production && !workspace.whyNotMove("production");
  return (
    isNext && button("Promote…", () => askToPromote(workspace, name, history, version), primary)
  );
}

function howToAdd() {
  /** @param {string} view @param {string} text */
  const link = (view, text) => h("a", { href: linkTo({ view }) }, text);
  return emptyState(
    "This prompt has no cases",
    h(
      "p",
      {},
      "A case is a set of inputs, with what a good answer must do. Cases show whether an edit makes the prompt better or worse.",
    ),
    h(
      "p",
      {},
      "Fill in the arguments in ",
      link("try", "the Try tab"),
      " and press “Save as a case”, or ",
      link("write", "add one in Write"),
      ".",
    ),
  );
}
