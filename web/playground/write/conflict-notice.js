// A change that a draft lacks, and the three ways to settle it. Each can be undone.

import { replaceDraft } from "../shared/drafts/drafts.js";
import { appliedDraft } from "../shared/drafts/form-edits.js";
import { h } from "../shared/drawing/draw.js";
import { diffView } from "../shared/parts/diff-view.js";
import { button, div, notice } from "../shared/parts/elements.js";
import { replaceRoute } from "../shared/state/route.js";
import { diffTexts } from "./line-diff.js";
import { merge } from "./merge.js";

/** @import { Conflict, DraftStatus } from "../shared/drafts/draft-status.js" */
/** @import { Base } from "../shared/drafts/drafts.js" */

// The lineage that a draft keeps. Older parents are reached through the versions themselves.
const MAX_MERGED = 8;

/**
 * @param {string} name @param {string} file
 * @param {{status: DraftStatus, base?: Base, from: string}} [open] `from` is the text that their change is shown against.
 */
export function conflictNotice(name, file, open) {
  if (!open?.status.theirs || !open.status.conflict) return undefined;
  const { parents, theirs, conflict } = open.status;
  const { ancestor, change } = conflict;
  /** @param {"merged" | "kept"} cause */
  const settle = async (cause) => {
    const mine = await appliedDraft(name);
    if (!mine) return;
    // A draft that leaves their version out does not build on it, and must not tell a store so.
    if (cause === "kept" && theirs.version) {
      return replaceDraft(name, { ...mine, passedOver: theirs.digest }, cause);
    }
    const text = cause === "merged" ? merge(ancestor, mine.text, theirs.text) : mine.text;
    const merged = parents.slice(0, MAX_MERGED);
    const { label, proposals } = mine;
    replaceDraft(name, { text, label, base: theirs, merged, proposals }, cause);
  };
  const takeTheirs = () => {
    replaceDraft(name, undefined, "taken");
    if (theirs.version) replaceRoute({ at: theirs.label });
  };
  const why = change?.message ? ` (${change.message})` : "";
  return notice(
    "warning",
    h("p", {}, h("strong", {}, headline(name, open.base, theirs, conflict)), " Your text is safe."),
    change &&
      h("p", {}, `It moved to v${theirs.version} in a ${change.action} by ${change.author}${why}.`),
    div(
      "tools",
      button("Merge their change into my draft", () => settle("merged")),
      button("Keep my draft as it is", () => settle("kept")),
      button("Take theirs", takeTheirs),
    ),
    h("p", {}, ancestor === undefined ? "From your draft to theirs:" : "Their change:"),
    diffView(diffTexts(file, open.from, theirs.text)),
  );
}

/** @param {string} name @param {Base | undefined} base @param {Base} theirs @param {Conflict} conflict */
function headline(name, base, { version, label }, { ancestor, hasGoneBack }) {
  const where = version ? `${name}@${label}` : "The file";
  if (!base) return `Someone else has also written a prompt named ${name}.`;
  if (hasGoneBack)
    return `${where} has gone back from v${base.version}, which your draft builds on.`;
  if (ancestor === undefined) return `${where} shares no earlier version with your draft.`;
  if (!version || base.label === label) return `${where} changed while you were editing.`;
  return `${where} has changes that your draft lacks.`;
}
