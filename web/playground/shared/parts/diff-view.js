import { h } from "../drawing/draw.js";
import { button, count, div, remark } from "./elements.js";

/** @typedef {{path: string, diff: string}} FileDiff */

const LINES_AT_A_TIME = 2000;

/** @param {FileDiff[]} files As wsserver/diff gives them. */
export function diffView(files) {
  if (files.length === 0) return remark("These are the same.");
  const views = files.map(({ path, diff }) => {
    const lines = diff.replace(/\n$/, "").split("\n");
    const shown = linesView(lines.filter((line) => !line.startsWith("\\")));
    return h("figure", { class: "diff" }, h("figcaption", {}, path), shown);
  });
  return div("diffs", views);
}

/** @param {string[]} lines @returns {HTMLElement[]} */
function linesView(lines) {
  const [first, rest] = [
    lines.slice(0, LINES_AT_A_TIME).map(lineView),
    lines.slice(LINES_AT_A_TIME),
  ];
  if (!rest.length) return first;
  const show = (/** @type {Event} */ { target }) =>
    /** @type {Element} */ (target).parentElement?.replaceWith(...linesView(rest));
  const more = [
    `${count(rest.length, "more line")} `,
    button("Show more", show, { class: "link" }),
  ];
  return [...first, div("hunk", more)];
}

/** @param {string} line */
function lineView(line) {
  if (line.startsWith("@@")) return div("hunk", `From line ${line.match(/\+(\d+)/)?.[1]}`);
  return h(line.startsWith("+") ? "ins" : line.startsWith("-") ? "del" : "div", {}, line);
}
