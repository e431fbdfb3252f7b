// What the pages have in common.

import { h } from "../drawing/draw.js";
import { div, emptyState, notice, remark } from "./elements.js";

/** @import { Child, Content } from "../drawing/draw.js" */
/** @import { Workspace } from "../state/workspace.js" */

/** @param {string} title @param {string} about @param {...Child} controls */
export function pageHead(title, about, ...controls) {
  return div(
    "page-head",
    backLink(),
    h("div", {}, h("h1", {}, title), remark(about)),
    div("tools", controls),
  );
}

export function backLink() {
  return h("a", { class: "back", href: "#" }, "‹ All prompts");
}

/** @param {string} href @param {string} key @param {string | false} current @param {Content} content */
export function navLink(href, key, current, content) {
  return h("a", { href, "data-key": key, "aria-current": current }, content);
}

/** @param {Workspace} workspace */
export function staleNotice({ whyStale }) {
  const why = whyStale?.replace(/\.$/, "");
  return why && notice("warning", `${why}. What is shown may be out of date.`);
}

/** For a page whose writes this user cannot all make. @param {Workspace} workspace @param {string} reason */
export function scopeNotice({ onlyUndoes }, reason) {
  const undoing = "With the scope undo, you can take a change back once, and make no other write.";
  return notice("info", onlyUndoes ? undoing : `This is read-only: ${reason}`);
}

/** @param {string} title @param {string} advice It leads up to the command. */
export function needsStore(title, advice) {
  const command = h("code", {}, "wsserver serve --store prompts.db");
  const words = [`This server has no store. ${advice} `, command, " and push your folder to it."];
  return emptyState(title, h("p", {}, words));
}
