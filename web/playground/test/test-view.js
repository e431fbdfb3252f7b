// Run the cases of several versions and of the draft, and see what got better or worse.

import { loadDraft } from "../shared/drafts/drafts.js";
import { h, madeForEach } from "../shared/drawing/draw.js";
import { derived, effect, observed, whenRemoved } from "../shared/drawing/reactive.js";
import {
  chosenModel,
  modelPicker,
  runButton,
  whyNoModel,
  whyNoRuns,
} from "../shared/models/model-controls.js";
import { whyAbsent } from "../shared/parts/absence.js";
import {
  count,
  div,
  emptyState,
  notice,
  options,
  pane,
  remark,
  select,
} from "../shared/parts/elements.js";
import { linkTo } from "../shared/state/route.js";
import { isArchived } from "../shared/state/selection.js";
import { versionChoices } from "../shared/writes/labels.js";
import { CaseColumn } from "./case-column.js";
import { caseGrid } from "./case-grid.js";
import { outcomeView } from "./case-outcome.js";
import { rowsOf } from "./case-rows.js";

/** @import { Selected } from "../shared/state/selection.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { Subject } from "./case-column.js" */
/** @import { Row } from "./case-rows.js" */

// Besides production and the selection. Each column that runs costs money.
const LABELLED_VERSIONS = 2;
const MAX_LISTED = 50;
const EXAMPLE = `tests:
  - description: No refund is promised
    vars:
      question: Can I get a refund?
    assert:
      - type: not-contains
        value: guarantee`;
const GATE =
  "On this server, a protected label moves to a version with cases only once they have passed on its default model.";
const NO_BASELINE = "Nothing is at production, so there is nothing to compare with.";
const ERRORS =
  "These could not be judged, as when a provider fails. They are neither passes nor failures.";

/** @param {Workspace} workspace @param {() => Selected} selected */
export function testView(workspace, selected) {
  /** @type {{isShown: Map<number, boolean>}} The versions that the user has added, run or hidden. */
  const state = observed({ isShown: new Map() });
  /** @param {number} version @param {boolean} isShown */
  const setShown = (version, isShown) => {
    state.isShown = new Map(state.isShown).set(version, isShown);
  };
  const columns = madeForEach(
    () => subjectsOf(workspace, selected(), state.isShown),
    ({ title }) => title,
    (subject) => new CaseColumn(workspace, subject),
  );
  const hasBaseline = () => {
    const { title, labels } = columns()[0]?.subject ?? {};
    return title === "Served" || !!labels?.includes("production");
  };
  const rows = derived(() => rowsOf(columns(), hasBaseline()));
  const isEmpty = derived(() => columns().every((column) => column.isEmpty));

  /** @param {CaseColumn} column */
  function run(column) {
    // So that its results stay when a label moves on.
    if (column.subject.version) setShown(column.subject.version, true);
    column.start(chosenModel(workspace));
  }

  /** @type {CaseColumn[]} */
  let known = [];
  /** @param {CaseColumn[]} kept */
  function stopAllBut(kept) {
    for (const column of known) if (!kept.includes(column)) column.stop();
  }

  function tools() {
    const [{ history }, all] = [selected(), columns()];
    // Until every column is listed, some would be left out unnoticed.
    const isListed = all.every(({ listing }) => listing.value() || listing.error());
    const disabled = !!whyNoRuns(workspace) || !isListed || !all.some((each) => each.canRun);
    const versions = history && !isArchived(selected()) ? versionChoices(history) : [];
    const others = versions.filter(
      ([version]) => !all.some(({ subject }) => subject.title === `v${version}`),
    );
    const choices = options([["", "Add a version…"], ...others], "");
    const more = { "aria-label": "Add a version", "data-key": "add" };
    return [
      others.length && select((version) => setShown(Number(version), true), choices, more),
      modelPicker(workspace),
      all.some((column) => column.isRunning)
        ? runButton("Stop all", () => stopAllBut([]), {})
        : runButton("Run all", () => all.forEach(run), { class: "primary", disabled }),
    ];
  }

  function advice() {
    const noModel = whyNoModel(workspace);
    const echo = [" Until then, only cases with ", h("code", {}, "provider: echo"), " can pass."];
    const lack = whyNoRuns(workspace) ?? (noModel && [...noModel, ...echo]);
    return [
      lack && notice("info", h("p", {}, lack)),
      workspace.status?.requiresTests && remark(GATE),
      !hasBaseline() && columns().length > 1 && remark(NO_BASELINE),
    ];
  }

  const grid = caseGrid(workspace, columns, rows, {
    run,
    hide: (version) => setShown(version, false),
  });
  const cases = pane("Cases", div("tools", tools), [
    h("div", { class: "advice", hidden: isEmpty }, advice),
    h("case-grid", { hidden: isEmpty }, grid),
    h("div", {}, () => columns().length && isEmpty() && howToAdd()),
    caseList("failed", columns, rows),
    caseList("error", columns, rows),
  ]);
  effect(cases, () => {
    cases.hidden = !columns().length;
    stopAllBut(columns());
    known = columns();
  });
  whenRemoved(cases, () => stopAllBut([]));
  const absent = h("div", {}, () => !columns().length && whyUntestable(workspace, selected()));
  return h("test-view", {}, absent, cases);
}

/**
 * What the columns stand for, the baseline first if there is one.
 * @param {Workspace} workspace @param {Selected} selected @param {Map<number, boolean>} isShown
 * @returns {Subject[]}
 */
function subjectsOf({ hasStore }, selected, isShown) {
  const { name, prompt, history, text } = selected;
  const draft = loadDraft(name);
  const drafts = draft ? [{ title: "Draft", labels: [], name, draft }] : [];
  if (!history || isArchived(selected)) {
    const isFile = prompt && text !== undefined && !hasStore;
    return [...(isFile ? [{ title: "Served", labels: [], name }] : []), ...drafts];
  }
  const { labels, newest } = history;
  const recent = [...new Set(Object.values(labels))]
    .filter((version) => version !== labels.production)
    .sort((a, b) => b - a)
    .slice(0, LABELLED_VERSIONS);
  const others = [...recent, prompt?.version, ...isShown.keys()]
    .filter((version) => version <= newest && isShown.get(version) !== false)
    .sort((a, b) => a - b);
  const versions = [...new Set([labels.production, ...others])].filter(Boolean);
  const stored = (versions.length ? versions : [labels.latest]).map((version) => ({
    title: `v${version}`,
    labels: Object.keys(labels).filter((each) => labels[each] === version && each !== "latest"),
    name: `${name}@${version}`,
    version,
  }));
  return [...stored, ...drafts];
}

/** @param {Workspace} workspace @param {Selected} selected */
function whyUntestable(workspace, selected) {
  const { prompt, text, historyError } = selected;
  if (!prompt) return whyAbsent(workspace, selected);
  const why = text === undefined ? "A Python function cannot have cases." : historyError?.message;
  return emptyState("Nothing can be tested", h("p", {}, why));
}

/** @param {"failed" | "error"} status @param {() => CaseColumn[]} columns @param {() => Row[]} rows */
function caseList(status, columns, rows) {
  const found = derived(() => {
    const about = columns().map(({ subject, isStale }) => ({ title: subject.title, isStale }));
    return rows().flatMap(({ cells }) =>
      cells.flatMap(({ entry }, at) =>
        entry?.outcome?.status === status ? { entry, ...about[at] } : [],
      ),
    );
  });
  const [name, noun] = status === "failed" ? ["Failures", "failure"] : ["Errors", "error"];
  return h("section", { class: "case-list", "aria-label": name }, () => {
    const { length } = found();
    if (!length) return undefined;
    return [
      h("h2", {}, count(length, noun)),
      status === "error" && remark(ERRORS),
      ...found()
        .slice(0, MAX_LISTED)
        .map(({ entry, title, isStale }) => outcomeView(entry, title, isStale)),
      length > MAX_LISTED && remark(`Open the other ${length - MAX_LISTED} from the grid.`),
    ];
  });
}

function howToAdd() {
  /** @param {string} view @param {string} text */
  const link = (view, text) => h("a", { href: linkTo({ view }) }, text);
  return emptyState(
    "This prompt has no cases",
    h(
      "p",
      {},
      ["Fill in its arguments in ", link("try", "the Try tab"), " and press “Save as a case”, or "],
      [link("write", "write one"), " in its front matter:"],
    ),
    h("pre", { class: "case-yaml" }, EXAMPLE),
  );
}
