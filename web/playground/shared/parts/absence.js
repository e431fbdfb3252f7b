// Why the selection has nothing to show.

import { loadDraft } from "../drafts/drafts.js";
import { h } from "../drawing/draw.js";
import { linkTo } from "../state/route.js";
import { errorsInFile, isArchived } from "../state/selection.js";
import { askToRestore } from "../writes/promote.js";
import { button, count, emptyState, notice } from "./elements.js";
import { problemList } from "./problems.js";

/** @import { Selected } from "../state/selection.js" */
/** @import { Workspace } from "../state/workspace.js" */

/** @param {Workspace} workspace @param {Selected} selected */
export function whyAbsent(workspace, selected) {
  const { name, at, history, sourceError, historyError } = selected;
  /** @param {string} view @param {string} text */
  const link = (view, text) => h("a", { href: linkTo({ view, at: "" }) }, text);
  const errors = errorsInFile(workspace.problems, selected);
  if (errors.length) {
    return emptyState(
      "This prompt's file is broken",
      notice("error", problemList(errors)),
      h("p", {}, "It is served as soon as the file is fixed."),
    );
  }
  const failure = [sourceError, historyError].find((error) => error && error.name !== "NotFound");
  if (failure) return emptyState("This prompt cannot be read", h("p", {}, failure.message));
  if (history && isArchived(selected)) {
    const restore = () => askToRestore(workspace, name, history);
    const reason = workspace.whyNot("write");
    return emptyState(
      "This prompt is archived",
      h("p", {}, "It is not served. ", reason && `Restoring it ${reason}`),
      button("Restore…", restore, { class: "primary", disabled: !!reason }),
    );
  }
  if (history) {
    return emptyState(
      `Nothing is at ${at}`,
      h("p", {}, "Pick another label above, or ", link("ship", "promote a version"), "."),
    );
  }
  if (workspace.prompts?.has(name)) {
    return emptyState(`Nothing is at ${at}`, h("p", {}, link("try", "Show what is served"), "."));
  }
  if (loadDraft(name)) {
    return emptyState(
      "This prompt is only a draft",
      h("p", {}, "It is not served yet. ", link("write", "Go on writing"), "."),
    );
  }
  const others = workspace.problems.filter(({ severity }) => severity === "error").length;
  return emptyState(
    "There is no such prompt",
    h("p", {}, "It may have been renamed or removed. Pick another from the list."),
    others &&
      h("p", {}, `The folder has ${count(others, "error")}, which may keep it from being served.`),
  );
}
