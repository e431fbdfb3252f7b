// One partial, or the list of them all.

import { h, madeFor } from "../shared/drawing/draw.js";
import { derived, observed } from "../shared/drawing/reactive.js";
import { badge, button, count, div, emptyState, muted, remark } from "../shared/parts/elements.js";
import { pageHead, staleNotice } from "../shared/parts/page-parts.js";
import { route } from "../shared/state/route.js";
import { askForPartial } from "./new-partial.js";
import { draftedPaths, partialLink, partialPaths, userCounts } from "./partial-drafts.js";
import { partialView } from "./partial-view.js";

/** @import { Workspace } from "../shared/state/workspace.js" */

const ABOUT = "Text that prompts share. Change it once, and every prompt that uses it changes.";
const MOST_SHOWN = 200;

/** @param {Workspace} workspace */
export function partialsPage(workspace) {
  const view = madeFor(
    () => route.path,
    (path) => (path ? partialView(workspace, path) : overview(workspace)),
  );
  return h("partials-page", {}, view);
}

/** @param {Workspace} workspace */
function overview(workspace) {
  const state = observed({ typed: "" });
  const all = derived(() => partialPaths(workspace));
  const search = h("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search partials",
    hidden: () => all().length < 10 && !state.typed,
    oninput: () => {
      state.typed = search.value.trim().toLowerCase();
    },
  });
  /** @param {string} path */
  const row = (path) => {
    const users = userCounts(workspace).get(path);
    return h(
      "li",
      {},
      h("a", { href: partialLink(path) }, path),
      draftedPaths().includes(path) && badge("Draft", "warn"),
      muted(users ? `Used by ${count(users, "prompt")}` : "Not used yet"),
    );
  };
  const list = div("partial-rows", () => {
    if (!workspace.prompts) return undefined;
    if (!all().length) return emptyState("No partials yet", h("p", {}, "Press New partial."));
    const found = all().filter((path) => path.toLowerCase().includes(state.typed));
    const more = found.length - MOST_SHOWN;
    return [
      found.length ? h("ul", {}, found.slice(0, MOST_SHOWN).map(row)) : remark("Nothing matches."),
      more > 0 && remark(`Search to find the other ${count(more, "partial")}.`),
    ];
  });
  const add = button("New partial", () => askForPartial(workspace), { class: "primary" });
  return div(
    "overview",
    pageHead("Partials", ABOUT, search, add),
    h("div", { class: "alerts", role: "alert" }, () => staleNotice(workspace)),
    list,
  );
}
