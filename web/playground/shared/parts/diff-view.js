import { h } from "../drawing/draw.js";
import { changedWords } from "./changed-words.js";
import { button, count, div, remark } from "./elements.js";

/** @import { Piece } from "./changed-words.js" */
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
  const [shown, rest] = [lines.slice(0, LINES_AT_A_TIME), lines.slice(LINES_AT_A_TIME)];
  const marked = markedLines(shown);
  const first = shown.map((line, at) => lineView(line, marked.get(at)));
  if (!rest.length) return first;
  const show = (/** @type {Event} */ { target }) =>
    /** @type {Element} */ (target).parentElement?.replaceWith(...linesView(rest));
  const more = [
    `${count(rest.length, "more line")} `,
    button("Show more", show, { class: "link" }),
  ];
  return [...first, div("hunk", more)];
}

/** By index, each line that has replaced another or been replaced, in pieces. @param {string[]} lines */
function markedLines(lines) {
  /** @type {Map<number, Piece[]>} */
  const marked = new Map();
  const signs = lines.map((line) => line[0] ?? " ").join("");
  for (const { index, 1: removed, 2: added } of signs.matchAll(/(?<!-)(-+)(\++)/g)) {
    for (let step = 0; step < Math.min(removed.length, added.length); step++) {
      const [before, after] = [index + step, index + removed.length + step];
      const pieces = changedWords(lines[before].slice(1), lines[after].slice(1));
      if (pieces) marked.set(before, pieces[0]).set(after, pieces[1]);
    }
  }
  return marked;
}

/** @param {string} line @param {Piece[]} [pieces] */
function lineView(line, pieces) {
  if (line.startsWith("@@")) return div("hunk", `From line ${line.match(/\+(\d+)/)?.[1]}`);
  const words = pieces?.map(({ text, isChanged }) => (isChanged ? h("mark", {}, text) : text));
  const tag = line.startsWith("+") ? "ins" : line.startsWith("-") ? "del" : "div";
  return h(tag, {}, words ? [line[0], ...words] : line);
}
