// The partials, at the foot of the list of prompts. With none, it shows nothing.

import { h } from "../shared/drawing/draw.js";
import { derived } from "../shared/drawing/reactive.js";
import { badge, figure, muted } from "../shared/parts/elements.js";
import { navLink } from "../shared/parts/page-parts.js";
import { linkToPage, route } from "../shared/state/route.js";
import { partialSettler } from "./copies.js";
import { draftedPaths, partialLink, partialPaths } from "./partial-drafts.js";

/** @import { Workspace } from "../shared/state/workspace.js" */

const SHOWN = 4;

/** @param {Workspace} workspace */
export function partialList(workspace) {
  const all = derived(() => partialPaths(workspace));
  // A draft is never out of sight, as it goes out with the next prompt that uses it.
  const shown = () => {
    const others = all().filter((path) => !draftedPaths().includes(path));
    return [
      ...draftedPaths(),
      ...others.slice(0, Math.max(SHOWN - draftedPaths().length, 0)),
    ].sort();
  };
  /** @param {string} path */
  const isOpen = (path) => route.page === "partials" && route.path === path && "page";
  /** @param {string} path */
  const row = (path) =>
    navLink(partialLink(path), path, isOpen(path), [
      h("span", {}, path),
      draftedPaths().includes(path) && badge("Draft", "warn"),
    ]);
  const links = h("div", { class: "links" }, () => [
    navLink(linkToPage("partials"), "all", isOpen(""), [
      h("strong", {}, "Partials"),
      muted(figure(all().length)),
    ]),
    ...shown().map(row),
  ]);
  return h("partial-list", { hidden: () => !all().length }, links, partialSettler(workspace));
}
