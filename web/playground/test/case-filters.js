// Narrows the grid to some of its cases.

import { h } from "../shared/drawing/draw.js";
import { derived, observed } from "../shared/drawing/reactive.js";
import { button, figure } from "../shared/parts/elements.js";
import { statusOf } from "./case-rows.js";

/** @import { Row } from "./case-rows.js" */

const SEARCHED_FROM = 8;
/** @type {Record<string, (row: Row) => boolean>} */
const FILTERS = {
  All: () => true,
  Worse: ({ change }) => change === "worse",
  Better: ({ change }) => change === "better",
  "Not passed": ({ cells }) => ["failed", "error"].includes(statusOf(cells.after?.outcomes) ?? ""),
};

/** @param {() => Row[]} rows @param {() => boolean} isCompared */
export function filtered(rows, isCompared) {
  const state = observed({ filter: "All", words: "" });
  const names = () =>
    Object.keys(FILTERS).filter((each) => isCompared() || !["Worse", "Better"].includes(each));
  const filter = () => (names().includes(state.filter) ? state.filter : "All");
  const buttons = () =>
    names().map((name) => {
      const total = figure(rows().filter(FILTERS[name]).length);
      const more = { "aria-pressed": String(name === filter()), "data-key": name };
      return button(`${name} ${total}`, () => Object.assign(state, { filter: name }), more);
    });
  const search = h("input", {
    type: "search",
    placeholder: "Search inputs and answers",
    "aria-label": "Search the cases",
    hidden: () => rows().length < SEARCHED_FROM && !state.words,
    oninput: () => Object.assign(state, { words: search.value.trim().toLowerCase() }),
  });
  const group = h("div", { class: "segmented", role: "group", "aria-label": "Show" }, buttons);
  return {
    filters: h(
      "div",
      { class: "tools filters", hidden: () => rows().length < 2 && filter() === "All" },
      group,
      search,
    ),
    shown: derived(() =>
      rows().filter(
        (row) => FILTERS[filter()](row) && (!state.words || mentions(row, state.words)),
      ),
    ),
  };
}

/** @param {Row} row @param {string} words In lower case. */
function mentions({ title, described, cells }, words) {
  const said = Object.values(cells).flatMap(({ outcomes = [] }) =>
    outcomes.map(({ answer }) => answer),
  );
  const given = [
    described?.arguments ?? {},
    described?.assertions?.map(({ value }) => value) ?? [],
  ];
  const texts = [title, ...said, ...given.flatMap((each) => Object.values(each))];
  return texts.some((each) =>
    (typeof each === "string" ? each : JSON.stringify(each))?.toLowerCase().includes(words),
  );
}
