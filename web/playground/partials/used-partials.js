// A row of links to the partials that a text includes.

import { h } from "../shared/drawing/draw.js";
import { derived } from "../shared/drawing/reactive.js";
import { badge, button, muted } from "../shared/parts/elements.js";
import { labelInView } from "./copies.js";
import { isGoodPath, startPartial } from "./new-partial.js";
import { draftOfPartial, partialLink } from "./partial-drafts.js";

/** @import { Problem } from "../../dist/client.js" */
/** @import { Workspace } from "../shared/state/workspace.js" */

const INCLUDE = /\{%[-+]?\s*(?:include|import|from|extends)\s+(["'])(?:\.\/)?([^"'\n]{1,1024})\1/g;
// How the server says that a draft names a file which nothing holds.
const MISSING = "a draft can use only the files";

/** @param {string} text */
export function includedIn(text) {
  return [...new Set(Array.from(text.matchAll(INCLUDE), (found) => found[2]))];
}

/**
 * @param {Workspace} workspace @param {() => string | undefined} text @param {() => Problem[]} problems
 * @param {() => string} [labelOfText]
 */
export function usedPartials(
  workspace,
  text,
  problems,
  labelOfText = () => labelInView(workspace),
) {
  const paths = derived(() => includedIn(text() ?? ""));
  /** @param {string} path */
  function entry(path) {
    const [draft, label] = [draftOfPartial(path), labelOfText()];
    const isMissing = problems().some(
      ({ message }) => message.includes(MISSING) && message.includes(path),
    );
    if (draft || !isMissing || !isGoodPath(path)) {
      const link = h("a", { href: partialLink(path, draft?.label ?? label) }, path);
      return h("span", {}, link, draft && badge("Draft", "warn", "It is published with this"));
    }
    const create = () => {
      startPartial(path, label);
      location.hash = partialLink(path);
    };
    return button(`Create ${path}`, create, { class: "link" });
  }
  return h("used-partials", { hidden: () => !paths().length }, () => [
    muted("Includes"),
    ...paths().map(entry),
  ]);
}
