// What is wrong with a draft, each with the way to its place, and a fix where the server has one.

import { saveDraft } from "../shared/drafts/drafts.js";
import { h } from "../shared/drawing/draw.js";
import { button } from "../shared/parts/elements.js";

/** @import { Problem } from "../../dist/client.js" */
/** @import { Draft } from "../shared/drafts/drafts.js" */

/**
 * @param {string} name
 * @param {object} source
 * @param {() => Problem[]} source.problems
 * @param {() => string} source.file
 * @param {() => Draft | undefined} source.edited
 * @param {(line: number) => {title: string, show: () => void}} source.placeOf
 */
export function diagnostics(name, { problems, file, edited, placeOf }) {
  /** @param {Problem} problem */
  function item(problem) {
    const { line, severity, message, fix } = problem;
    if (problem.file !== file())
      return h("li", { class: severity }, h("code", {}, `${problem.file}:${line}`), " ", message);
    const { title, show } = placeOf(line);
    const mend = () => {
      const draft = edited();
      const text = draft && !draft.unapplied && mended(draft.text, problem);
      if (text) saveDraft(name, { ...draft, text });
      show();
    };
    return h("li", { class: severity }, [
      button(title, show, { class: "link" }),
      ` ${message} `,
      fix && button("Fix it", mend, { "aria-label": `Fix it: write ${fix.new}` }),
    ]);
  }
  const list = () => problems().length && h("ul", { class: "problems" }, problems().map(item));
  return h("div", { class: "diagnostics", "aria-live": "polite" }, list);
}

/** Undefined if the line has changed since the problem was found. @param {string} text @param {Problem} problem */
function mended(text, { line, fix }) {
  const lines = text.split("\n");
  if (!fix || !lines[line - 1]?.includes(fix.old)) return undefined;
  lines[line - 1] = lines[line - 1].replace(fix.old, () => fix.new);
  return lines.join("\n");
}
