// What shows while no prompt is selected, and what to do on a server that has none.

import { h } from "../shared/drawing/draw.js";
import { button, emptyState, muted } from "../shared/parts/elements.js";
import { linkToPage } from "../shared/state/route.js";
import { askForName } from "./new-prompt.js";

/** @import { Workspace } from "../shared/state/workspace.js" */

const IN_A_STORE = [
  ["Write it", "It stays a draft in this browser while you try it."],
  ["Publish it", "It becomes a version in staging, for others to check."],
  ["Promote it", "Applications get what is in production, at once."],
];
const IN_A_FOLDER = [
  ["Write it", "It stays a draft in this browser while you try it."],
  ["Download it", "Save the file in the served folder, and applications get it at once."],
];

/** @param {Workspace} workspace */
export function welcome(workspace) {
  const { prompts, status, hasStore } = workspace;
  if (!prompts || !status) {
    const advice = h("p", {}, "If this lasts, check that the server is running.");
    return emptyState("Connecting…", advice);
  }
  if (!prompts.size) return firstSteps(workspace);
  const release = h("a", { href: linkToPage("release") }, "See what changed in production");
  return emptyState(
    "Pick a prompt",
    h("p", {}, "Choose one from the list, or press ", h("kbd", {}, "/"), " to search."),
    hasStore && release,
  );
}

/** @param {Workspace} workspace */
export function firstSteps(workspace) {
  const [{ hasStore }, reason] = [workspace, workspace.whyNot("write")];
  if (reason) return emptyState("No prompts yet", h("p", {}, `Writing the first one ${reason}`));
  const steps = (hasStore ? IN_A_STORE : IN_A_FOLDER).map(([step, outcome]) =>
    h("li", {}, h("strong", {}, step), muted(outcome)),
  );
  const otherWay = hasStore
    ? ["Or bring a folder of them, with ", h("code", {}, "wsserver push DIR"), "."]
    : ["Any Markdown file in the served folder appears here."];
  return emptyState(
    "No prompts yet",
    h("ol", { class: "first-steps" }, steps),
    button("Write the first prompt", () => askForName(workspace), { class: "primary" }),
    h("p", {}, otherWay),
  );
}
