// What keeps every draft up to date, on every page.

import { h } from "../drawing/draw.js";
import { editApplier } from "./form-edits.js";
import { proposalFollowers } from "./proposed-drafts.js";
import { fileFollowers } from "./saved-drafts.js";

/** It works for as long as it is in the page. @param {import("../state/workspace.js").Workspace} workspace */
export function draftSettler(workspace) {
  const parts = [editApplier, proposalFollowers, fileFollowers].map((make) => make(workspace));
  return h("div", { hidden: true }, parts);
}
