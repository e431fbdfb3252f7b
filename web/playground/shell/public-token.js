import { h } from "../shared/drawing/draw.js";
import { button, emptyState } from "../shared/parts/elements.js";

/** @import { Workspace } from "../shared/state/workspace.js" */

/** In place of the playground, for a token with the scope `use`. @param {Workspace} workspace */
export function publicTokenPage(workspace) {
  const reach = () =>
    `It has the scope use, so it only lists and gets what ${workspace.status?.label} serves. ` +
    "The playground shows templates and history, which takes the scope read.";
  const other = button("Sign out and use another", () => workspace.signOut(), { class: "primary" });
  return h("main", {}, emptyState("This token is for public pages", h("p", {}, reach), other));
}
