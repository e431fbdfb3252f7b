// Run the cases of several versions and of the draft, and see what got better or worse.

import { drawAbsence } from "./absence.js";
import { CaseColumn } from "./case-column.js";
import { CaseGrid } from "./case-grid.js";
import { outcomeView } from "./case-outcome.js";
import { rowsOf } from "./case-rows.js";
import { count, emptyState, h, notice, options, pane, redraw } from "./dom.js";
import { loadDraft } from "./drafts.js";
import { versionChoices } from "./labels.js";
import { chosenModel, modelPicker, runButton, whyNoModel, whyNoRuns } from "./model-controls.js";
import { linkTo } from "./route.js";
import { isArchived } from "./selection.js";

/** @import { Json } from "../dist/client.js" */
/** @import { Subject } from "./case-column.js" */
/** @import { Row } from "./case-rows.js" */
/** @import { Selected } from "./selection.js" */
/** @import { Workspace } from "./workspace.js" */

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

export class TestView extends HTMLElement {
  #workspace;
  /** @type {Selected} */
  #selected;
  /** @type {Map<string, CaseColumn>} By title, in the order shown. */
  #columns = new Map();
  /** @type {Map<number, boolean>} The versions that the user has added, run or hidden. */
  #isShown = new Map();
  #grid;
  #pane;
  #absent = h("div");
  #empty = h("div");
  #tools = h("div", { class: "tools" });
  #advice = h("div", { class: "advice" });
  #failures = h("section", { class: "case-list", "aria-label": "Failures" });
  #errors = h("section", { class: "case-list", "aria-label": "Errors" });

  /** @param {Workspace} workspace @param {string} name */
  constructor(workspace, name) {
    super();
    this.#workspace = workspace;
    this.#selected = { name, at: "" };
    this.#grid = new CaseGrid(workspace, {
      run: (column) => this.#run([column]),
      hide: (version) => this.#setShown(version, false),
    });
    const content = [this.#advice, this.#grid, this.#empty, this.#failures, this.#errors];
    this.#pane = pane("Cases", this.#tools, ...content);
    this.append(this.#absent, this.#pane);
  }

  disconnectedCallback() {
    this.#stop();
  }

  /** @param {Selected} selected */
  update(selected) {
    this.#selected = selected;
    this.#draw();
  }

  /** @param {CaseColumn[]} columns */
  #run(columns) {
    for (const column of columns) {
      // So that its results stay when a label moves on.
      if (column.subject.version) this.#isShown.set(column.subject.version, true);
      column.start(chosenModel(this.#workspace));
    }
  }

  #stop = () => {
    for (const column of this.#columns.values()) column.stop();
  };

  /** @param {number} version @param {boolean} isShown */
  #setShown(version, isShown) {
    this.#isShown.set(version, isShown);
    this.#draw();
  }

  /** The baseline first, if there is one. @returns {Subject[]} */
  get #subjects() {
    const { name, prompt, history, text } = this.#selected;
    if (!this.#workspace.status?.models) return [];
    const draft = loadDraft(name);
    const drafts = draft ? [{ title: "Draft", labels: [], name, draft }] : [];
    if (history && !isArchived(this.#selected)) return [...this.#versions(history), ...drafts];
    const isFile = prompt && text !== undefined && !this.#workspace.hasStore;
    return [...(isFile ? [{ title: "Served", labels: [], name }] : []), ...drafts];
  }

  /** @param {Json} history @returns {Subject[]} */
  #versions({ labels, newest }) {
    const { name, prompt } = this.#selected;
    const recent = [...new Set(Object.values(labels))]
      .filter((version) => version !== labels.production)
      .sort((a, b) => b - a)
      .slice(0, LABELLED_VERSIONS);
    const others = [...recent, prompt?.version, ...this.#isShown.keys()]
      .filter((version) => version <= newest && this.#isShown.get(version) !== false)
      .sort((a, b) => a - b);
    const versions = [...new Set([labels.production, ...others])].filter(Boolean);
    return (versions.length ? versions : [labels.latest]).map((version) => ({
      title: `v${version}`,
      labels: Object.keys(labels).filter((each) => labels[each] === version && each !== "latest"),
      name: `${name}@${version}`,
      version,
    }));
  }

  #updateColumns() {
    const before = this.#columns;
    this.#columns = new Map();
    for (const subject of this.#subjects) {
      const column =
        before.get(subject.title) ?? new CaseColumn(this.#workspace, subject, this.#draw);
      column.update(subject);
      this.#columns.set(subject.title, column);
    }
    for (const [title, column] of before) if (!this.#columns.has(title)) column.stop();
    return [...this.#columns.values()];
  }

  #draw = () => {
    if (!this.isConnected) return;
    const columns = this.#updateColumns();
    this.#pane.hidden = !columns.length;
    this.#drawAbsence(columns.length === 0);
    if (!columns.length) return;

    const { title, labels } = columns[0].subject;
    const hasBaseline = title === "Served" || labels.includes("production");
    const rows = rowsOf(columns, hasBaseline);
    const isEmpty = columns.every((column) => column.isEmpty);
    const mayRun = !whyNoRuns(this.#workspace);
    this.#grid.hidden = this.#advice.hidden = isEmpty;
    this.#grid.show(columns, rows, mayRun);
    redraw(this.#empty, isEmpty, () => isEmpty && howToAdd());
    this.#drawTools(columns, mayRun);
    this.#drawAdvice(!hasBaseline && columns.length > 1);
    drawList(this.#failures, "failed", columns, rows);
    drawList(this.#errors, "error", columns, rows);
  };

  /** @param {boolean} isAbsent */
  #drawAbsence(isAbsent) {
    const [workspace, { prompt, text, historyError }] = [this.#workspace, this.#selected];
    if (!isAbsent || !prompt)
      return drawAbsence(this.#absent, workspace, isAbsent && this.#selected);
    const isOld = !workspace.status?.models;
    const why = text === undefined ? "A Python function cannot have cases." : historyError?.message;
    redraw(this.#absent, [isOld, why], () =>
      emptyState("Nothing can be tested", h("p", {}, isOld ? whyNoRuns(workspace) : why)),
    );
  }

  /** @param {CaseColumn[]} columns @param {boolean} mayRun */
  #drawTools(columns, mayRun) {
    const [workspace, { history }] = [this.#workspace, this.#selected];
    const isRunning = columns.some((column) => column.isRunning);
    // Until every column is listed, some would be left out unnoticed.
    const isListed = columns.every(({ listing }) => listing.value || listing.error);
    const disabled = !isRunning && !(mayRun && isListed && columns.some((each) => each.canRun));
    const versions = history && !isArchived(this.#selected) ? versionChoices(history) : [];
    const others = versions.filter(([version]) => !this.#columns.has(`v${version}`));
    const adder = () => {
      const choices = options([["", "Add a version…"], ...others], "");
      const select = h("select", { "aria-label": "Add a version", "data-key": "add" }, choices);
      select.addEventListener("input", () => this.#setShown(Number(select.value), true));
      return select;
    };
    const runAll = () => this.#run([...this.#columns.values()]);
    redraw(this.#tools, [isRunning, disabled, others, workspace.status?.models], () => [
      others.length && adder(),
      modelPicker(workspace, this.#draw),
      isRunning
        ? runButton("Stop all", this.#stop, {})
        : runButton("Run all", runAll, { class: "primary", disabled }),
    ]);
  }

  /** @param {boolean} lacksBaseline */
  #drawAdvice(lacksBaseline) {
    const workspace = this.#workspace;
    const { models, scope, requiresTests } = workspace.status ?? {};
    redraw(this.#advice, [lacksBaseline, models, scope, requiresTests], () => {
      const [noRuns, noModel] = [whyNoRuns(workspace), whyNoModel(workspace)];
      const echo = [" Until then, only cases with ", h("code", {}, "provider: echo"), " can pass."];
      const lack = noRuns ?? (noModel && [...noModel, ...echo]);
      return [
        lack && notice("info", h("p", {}, lack)),
        requiresTests && h("p", { class: "muted" }, GATE),
        lacksBaseline && h("p", { class: "muted" }, NO_BASELINE),
      ];
    });
  }
}

/** @param {Element} place @param {"failed" | "error"} status @param {CaseColumn[]} columns @param {Row[]} rows */
function drawList(place, status, columns, rows) {
  const about = columns.map(({ subject, isStale }) => ({ title: subject.title, isStale }));
  const found = rows.flatMap(({ cells }) =>
    cells.flatMap(({ entry }, at) =>
      entry?.outcome?.status === status ? { entry, ...about[at] } : [],
    ),
  );
  const [listed, more] = [found.slice(0, MAX_LISTED), found.length - MAX_LISTED];
  redraw(place, [listed, found.length], () =>
    found.length
      ? [
          h("h2", {}, count(found.length, status === "failed" ? "failure" : "error")),
          status === "error" && h("p", { class: "muted" }, ERRORS),
          ...listed.map(({ entry, title, isStale }) => outcomeView(entry, title, isStale)),
          more > 0 && h("p", { class: "muted" }, `Open the other ${more} from the grid.`),
        ]
      : [],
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
      ["Fill in its arguments in ", link("try", "the Try tab"), " and press “Save as a case”, or "],
      [link("write", "write one"), " in its front matter:"],
    ),
    h("pre", { class: "case-yaml" }, EXAMPLE),
  );
}

customElements.define("test-view", TestView);
