import { h } from "../drawing/draw.js";

/** @import { Child } from "../drawing/draw.js" */

/**
 * Each cell carries its heading, which a phone shows beside it.
 * @param {string} name @param {string[]} headings @param {(Child | Child[])[][]} rows
 */
export function table(name, headings, rows) {
  const head = headings.map((heading) => h("th", { scope: "col" }, heading));
  const body = rows.map((cells) =>
    h(
      "tr",
      {},
      cells.map((cell, column) => h("td", { "data-heading": headings[column] }, cell)),
    ),
  );
  return h(
    "table",
    { "aria-label": name },
    h("thead", {}, h("tr", {}, head)),
    h("tbody", {}, body),
  );
}
