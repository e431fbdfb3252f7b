// The table of cases against versions. It can be used as it fills.

import { h, madeForEach } from "../shared/drawing/draw.js";
import { derived, effect } from "../shared/drawing/reactive.js";
import { runButton, whyNoRuns } from "../shared/models/model-controls.js";
import { openDialog } from "../shared/parts/dialog.js";
import {
  button,
  count,
  div,
  labelBadge,
  muted,
  remark,
  timeView,
} from "../shared/parts/elements.js";
import { outcomeView, STATUSES } from "./case-outcome.js";

/** @import { Workspace } from "../shared/state/workspace.js" */
/** @import { CaseColumn } from "./case-column.js" */
/** @import { CaseChange, Row } from "./case-rows.js" */
/** @typedef {[text: string, tone?: string]} Line */

/** @type {Partial<Record<CaseChange, Line>>} */
const CHANGES = {
  better: ["▲ Better", "good"],
  worse: ["▼ Worse", "bad"],
  changed: ["Changed case", "warn"],
  dropped: ["Dropped", "warn"],
  new: ["New case"],
};

/**
 * @param {Workspace} workspace @param {() => CaseColumn[]} columns @param {() => Row[]} rows
 * @param {{run: (column: CaseColumn) => void, hide: (version: number) => void}} actions
 */
export function caseGrid(workspace, columns, rows, actions) {
  /** @param {CaseColumn} column */
  function heading(column) {
    const [{ title, labels, version }, { isRunning }] = [column.subject, column];
    const verb = isRunning ? "Stop" : "Run";
    const named = (/** @type {string} */ name) => ({ "aria-label": name, "data-key": name });
    const run = runButton(verb, () => (isRunning ? column.stop() : actions.run(column)), {
      ...named(`${verb} ${title}`),
      "data-key": `run ${title}`,
      disabled: !isRunning && (!!whyNoRuns(workspace) || !column.canRun),
    });
    const mayHide = columns().length > 1 && !labels.includes("production");
    const hide =
      version &&
      mayHide &&
      button("Hide", () => actions.hide(version), { class: "quiet", ...named(`Hide ${title}`) });
    const tools = div("tools", h("b", {}, title), labels.map(labelBadge), run, hide);
    return h("th", { scope: "col", "data-key": title }, tools);
  }

  /** @param {CaseColumn} column @param {number} at */
  function summary(column, at) {
    const cells = rows().map((row) => row.cells[at]);
    const { verdict, model } = column.listing.value()?.suite ?? {};
    const [word, look] = verdict?.passed ? ["passed", "good"] : ["failed", "bad"];
    const lines = [
      ...progressOf(column, cells),
      ...comparisonOf(column, cells, columns()[0]),
      ...warningOf(column),
      ...(workspace.hasStore ? recordOf(column) : []),
    ];
    return h(
      "td",
      { class: "summary", "data-heading": column.subject.title },
      lines.map(([text, tone = "muted"]) => h("p", { class: tone }, text)),
      verdict &&
        remark(
          "Recorded: ",
          h("b", { class: look }, word),
          model && model !== column.run?.suite?.model && ` on ${model}`,
          `, by ${verdict.author}, `,
          timeView(verdict.time),
        ),
    );
  }

  const states = derived(() =>
    columns().map(({ subject, entries, isStale, isRunning }) => {
      return { title: subject.title, isKnown: !!entries, isStale, isRunning };
    }),
  );
  // Each row is a view of its own, so that one more result draws only that row.
  const lines = madeForEach(
    rows,
    (_, at) => at,
    (row) =>
      h("tr", {}, () => [
        h("th", { scope: "row" }, row().title),
        ...states().map((state, at) => cellView(row().cells[at], row().title, state)),
      ]),
  );
  const head = [
    h("tr", {}, () => [h("th", { scope: "col" }, "Case"), ...columns().map(heading)]),
    h("tr", {}, () => [h("td"), ...columns().map(summary)]),
  ];
  const table = h("table", { "aria-label": "Cases" }, h("thead", {}, head), h("tbody", {}, lines));
  effect(table, () => table.style.setProperty("--versions", String(columns().length)));
  return table;
}

/**
 * @param {Row["cells"][number]} cell @param {string} rowTitle
 * @param {{title: string, isKnown: boolean, isStale: boolean, isRunning: boolean}} column
 */
function cellView({ entry, change }, rowTitle, { title, isKnown, isStale, isRunning }) {
  const [note, tone] = (change && CHANGES[change]) ?? [];
  let status;
  if (entry?.outcome) {
    const [word, look] = STATUSES[entry.outcome.status];
    const open = () => openDialog(`A case of ${title}`, [outcomeView(entry, title, isStale)]);
    status = button(word, open, { class: `tag ${isStale ? "old" : look}`, "data-key": title });
  } else if (entry) status = muted(isRunning && !isStale ? "Running…" : "Not run");
  else if (!note) status = muted(isKnown ? "No such case" : "Unknown");
  return h(
    "td",
    { "data-change": change },
    div(
      "tools",
      status,
      isStale && entry?.outcome && muted("Out of date"),
      note && h("span", { class: tone ?? "muted" }, note),
      entry && entry.title !== rowTitle && muted(`as “${entry.title}”`),
    ),
  );
}

/** @param {CaseColumn} column @param {Row["cells"]} cells @returns {Line[]} */
function progressOf({ run, listing, subject, isEmpty, isStale }, cells) {
  const failure = listing.error();
  const total = cells.filter(({ entry }) => entry).length;
  /** @type {Line[]} */
  const lines = failure ? [[failure.message, "bad"]] : [];
  if (isEmpty) return [...lines, ["No cases"]];
  if (!run) {
    if (failure) return lines;
    if (!listing.value())
      return [[listing.state() === "stale" ? "Waiting for the server…" : "Loading…"]];
    return [[subject.draft ? "Its cases are listed when it runs" : count(total, "case")]];
  }
  const { state, error } = run.call;
  if (isStale) {
    return [...lines, [`Out of date: the ${subject.draft ? "draft" : "prompt"} changed`, "warn"]];
  }
  const statuses = [...run.outcomes.values()].map(({ status }) => status);
  const [passed, failed, errors] = Object.keys(STATUSES).map(
    (status) => statuses.filter((each) => each === status).length,
  );
  const tally = [
    `${passed} of ${total} passed`,
    failed && `${failed} failed`,
    errors && count(errors, "error"),
  ];
  const tone = failed ? "bad" : errors ? "warn" : state === "done" ? "good" : "muted";
  if (run.suite) lines.push([tally.filter(Boolean).join(", "), `tally ${tone}`]);
  if (run.suite?.model) lines.push([`On ${run.suite.model}`]);
  if (state === "running") lines.push(["Running…"]);
  if (state === "stopped") lines.push(["Stopped before the end", "warn"]);
  if (error) lines.push([error.message, "bad"]);
  return lines;
}

/** @param {CaseColumn} column @param {Row["cells"]} cells @param {CaseColumn} baseline @returns {Line[]} */
function comparisonOf({ run, isStale }, cells, baseline) {
  const total = (/** @type {CaseChange} */ change) =>
    cells.filter((c) => c.change === change).length;
  /** @type {CaseChange[]} */
  const kinds = ["worse", "better", "changed", "dropped", "new"];
  const parts = kinds.filter(total).map((kind) => `${total(kind)} ${kind}`);
  if (total("same") && !total("worse")) parts.unshift("none worse");
  if (run && total("unjudged")) parts.push(`${total("unjudged")} not compared`);
  if (isStale || !parts.length) return [];
  const against = baseline.subject.version ? "production" : "what is served";
  const [mine, theirs] = [run?.suite?.model, baseline.run?.suite?.model];
  const other = mine && theirs && mine !== theirs ? `, which ran on ${theirs}` : "";
  const tone = total("worse") ? "bad" : total("better") ? "good" : undefined;
  return [[`Against ${against}${other}: ${parts.join(", ")}`, tone]];
}

/** Why a pass may not count. @param {CaseColumn} column @returns {Line[]} */
function warningOf({ run, listing, isStale }) {
  const { warning } = (!isStale && run?.suite) || listing.value()?.suite || {};
  return warning ? [[`${warning[0].toUpperCase()}${warning.slice(1)}.`, "warn"]] : [];
}

/** What the listing's own verdict does not say. @param {CaseColumn} column @returns {Line[]} */
function recordOf({ run, listing, subject, isStale }) {
  const [verdict, listed] = [!isStale && run?.call.value, listing.value()?.suite];
  if (!verdict) return listed && !listed.verdict ? [["No verdict is recorded"]] : [];
  if (!verdict.recorded) {
    const why = verdict.status === "passed" ? "another failed meanwhile" : "of its errors";
    return [[`This run is not recorded, because ${why}`]];
  }
  if (verdict.warning) return [[`This run is recorded only for ${verdict.model}`]];
  return subject.draft ? [[`Recorded for this exact text: ${verdict.status}`]] : [];
}
