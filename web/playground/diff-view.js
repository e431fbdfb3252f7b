import { h } from "./dom.js";

/** @import { Json } from "../client.js" */

const MAX_LINES = 2000;

/** @param {Json} diff The result of wsserver/diff. */
export function diffView({ files }) {
  if (files.length === 0) return h("p", { class: "muted" }, "These are the same.");
  const views = /** @type {{path: string, diff: string}[]} */ (files).map(({ path, diff }) => {
    const lines = diff.replace(/\n$/, "").split("\n");
    const rest = lines.length - MAX_LINES;
    return h(
      "figure",
      { class: "diff" },
      h("figcaption", {}, path),
      lines
        .slice(0, MAX_LINES)
        .filter((line) => !line.startsWith("\\"))
        .map(lineView),
      rest > 0 && h("div", { class: "hunk" }, `${rest} more lines; 'wsserver diff' shows them all`),
    );
  });
  return h("div", { class: "diffs" }, views);
}

/** @param {string} line */
function lineView(line) {
  if (line.startsWith("@@"))
    return h("div", { class: "hunk" }, `From line ${line.match(/\+(\d+)/)?.[1]}`);
  return h(line.startsWith("+") ? "ins" : line.startsWith("-") ? "del" : "div", {}, line);
}
