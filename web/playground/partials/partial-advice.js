// What the page of a partial says when things are not as usual.

import { h } from "../shared/drawing/draw.js";
import { copy } from "../shared/parts/clipboard.js";
import { diffView } from "../shared/parts/diff-view.js";
import { button, div, emptyState, notice, someOf } from "../shared/parts/elements.js";
import { diffTexts } from "../write/line-diff.js";
import { isGoodPath, startPartial } from "./new-partial.js";
import { partialLink } from "./partial-drafts.js";

/** @import { PartialCopy, Problem } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

const MOST_COPIES_SHOWN = 5;

/** @param {string} path */
export function unusedAdvice(path) {
  const line = `{% include "${path}" %}`;
  return notice(
    "info",
    h("p", {}, "No prompt uses this yet. Put this line in a message, where the text should go."),
    div(
      "tools",
      h("code", {}, line),
      button("Copy the line", () => copy(line, "the line")),
    ),
  );
}

/** Each error once, with the prompts that it breaks. @param {string} path @param {Map<string, Problem>} byPrompt */
export function errorNotices(path, byPrompt) {
  const wordsOf = (/** @type {Problem} */ { file, line, message }) => {
    // That advice is for a prompt's own file.
    const what = message.replace(/; add it under 'arguments'.*/, "; add it to each prompt first");
    return `${file === path ? "Line " : `${file}, line `}${line}: ${what}`;
  };
  return [...Map.groupBy(byPrompt, ([, problem]) => wordsOf(problem))].map(([words, entries]) => {
    const lead = h("strong", {}, `This breaks ${someOf(entries.map(([name]) => name))}.`);
    return notice("error", h("p", {}, lead), h("p", {}, words));
  });
}

/** @param {string} path @param {PartialCopy[]} copies The first is the one in the editor. */
export function otherCopies(path, [shown, ...others]) {
  if (!others.length) return undefined;
  /** @param {PartialCopy} other */
  const difference = ({ text, users }) =>
    h(
      "details",
      {},
      h("summary", {}, `How it differs in ${someOf(users.map(({ name }) => name))}`),
      diffView(diffTexts(path, shown.text, text)),
    );
  const words = "Some prompts have another text of this. Publishing gives them all the one here.";
  return notice("warning", h("p", {}, words), others.slice(0, MOST_COPIES_SHOWN).map(difference));
}

/** @param {Workspace} workspace @param {string} path @param {string} label @param {string[]} labels Those that have it. */
export function absence(workspace, path, label, labels) {
  const elsewhere = labels.filter((each) => each !== "latest");
  const links = elsewhere.map((each) =>
    h("a", { href: partialLink(path, each) }, `Open in ${each}`),
  );
  const where = workspace.hasStore ? ` in ${label}` : "";
  // A folder may hold a file that no prompt uses, and a new one would be saved over it.
  const mayCreate =
    workspace.hasStore && !labels.length && isGoodPath(path) && !workspace.whyNot("write");
  const create = button("Create it", () => startPartial(path, label), { class: "primary" });
  return emptyState(`No prompt${where} uses ${path}`, ...links, mayCreate && create);
}

/**
 * A download has the original's name only if it can replace it.
 * @param {Workspace} workspace @param {string} path @param {boolean} isUnsettled
 * @returns {{fileName: string, warning?: string, advice?: string}}
 */
export function howToSave({ hasStore, problems, whyStale }, path, isUnsettled) {
  const fileName = path.slice(path.lastIndexOf("/") + 1);
  if (hasStore) return { fileName };
  const isBroken = problems.some(({ file, severity }) => file === path && severity === "error");
  const danger =
    (isBroken && `${path} is broken on disk. Saving this over it would lose the changes there.`) ||
    (isUnsettled && "Settle the conflict before you save this over the file.") ||
    (whyStale && "The file may have changed since the server last answered.");
  if (!danger) {
    const advice = `To keep this draft, download it and save it as ${path} in the served folder. This server never writes there.`;
    return { fileName, advice };
  }
  const other = fileName.replace(/(\.[^.]*)?$/, ".copy$1");
  return { fileName: other, warning: `${danger} A download is named ${other}.` };
}
